"""A graph as an SVG picture, laid out here so that no other program is needed.

Nodes stand in one column, in order. A variable with one use stands to the right of its reader, and
a value that skips rows runs down a lane on the left. So nothing overlaps, and the cost is linear.
"""

import heapq
import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from mxfront._ir.view.keys import Key
from mxfront._ir.view.printer import SPLIT, Listing, listings, plain, shortened

if TYPE_CHECKING:
    from mxfront._ir.view.graph import Graph, Node

_CHARACTER, _LINE, _PADDING, _GAP, _LANE = 7.3, 16, 6, 22, 12  # In pixels, for the font below.
_COLUMNS, _LONGEST_LINE = 48, 100  # In characters.
_STYLE = (
    "text{font:12px monospace;fill:#1c2430;white-space:pre}.name{font-weight:bold}"
    ".attribute{fill:#5a6472}.fact{fill:#0b5394}.split{fill:#b3261e}"
    "rect{fill:#eef3fb;stroke:#7d93b5}.input{fill:#f6f6f0;stroke:#b0b0a0}"
    ".result{fill:#e8f5e9;stroke:#4c8c50}.page{fill:#fff;stroke:none}"
    ".edge{fill:none;stroke:#5a6472;marker-end:url(#arrow)}"
)


class _Box(NamedTuple):
    style: str
    lines: list[tuple[str, str]]  # Each with its style.

    @property
    def width(self) -> float:
        return max(len(text) for _, text in self.lines) * _CHARACTER + 2 * _PADDING

    @property
    def height(self) -> float:
        return len(self.lines) * _LINE + _PADDING


def _box(style: str, lines: Sequence[tuple[str, str]]) -> _Box:
    return _Box(style, [(kind, shortened(plain(text), _LONGEST_LINE)) for kind, text in lines])


def _node_box(listing: Listing, node: "Node") -> _Box:
    lines = [("split", SPLIT)] if listing.splits_before(node) else []
    lines.append(("name", f"{node.name}: {node.op}" if node.op else node.name))
    # Wrapping must not part an attribute, so its own spaces are made unbreakable.
    words = " ".join(plain(each).replace(" ", "\0") for each in listing.attributes(node))
    wrapped = textwrap.wrap(words, _COLUMNS, break_long_words=False, break_on_hyphens=False)
    lines += [("attribute", line.replace("\0", " ")) for line in wrapped]
    if facts := listing.facts(node):
        together = " ".join(facts)
        lines += [("fact", f) for f in ([together] if len(together) <= _COLUMNS else facts)]
    return _box("operator" if node.op else "input", lines)


def _lanes(spans: dict[int, int]) -> dict[int, int]:
    """Give each span of rows, from a key to its value, the innermost lane that is free."""
    lanes: dict[int, int] = {}
    free: list[int] = []
    busy: list[tuple[int, int]] = []
    for start, end in sorted(spans.items()):
        while busy and busy[0][0] <= start:
            heapq.heappush(free, heapq.heappop(busy)[1])
        lanes[start] = heapq.heappop(free) if free else len(busy)
        heapq.heappush(busy, (end, lanes[start]))
    return lanes


class _Canvas:
    """A picture that grows downwards."""

    def __init__(self) -> None:
        self.root = Element("svg", xmlns="http://www.w3.org/2000/svg")
        self.right, self.bottom = 0.0, float(_GAP)
        self._add("style").text = _STYLE
        self._add("rect", "page", width="100%", height="100%")
        arrow = self._add("marker", id="arrow", markerWidth=7, markerHeight=6, refX=7, refY=3)
        arrow.set("orient", "auto")
        SubElement(arrow, "path", d="M0 0L7 3L0 6z", fill="#5a6472")

    def _add(self, tag: str, style: str = "", **values: Any) -> Element:
        texts = {k: f"{v:.0f}" if isinstance(v, float) else str(v) for k, v in values.items()}
        return SubElement(self.root, tag, texts | ({"class": style} if style else {}))

    def _put(self, box: _Box, x: float, y: float, width: float) -> None:
        self._add("rect", box.style, x=x, y=y, width=width, height=box.height, rx=4)
        for row, (style, text) in enumerate(box.lines, 1):
            self._add("text", style, x=x + _PADDING, y=y + row * _LINE - 1).text = text
        self.right = max(self.right, x + width)

    def _edge(self, x: float, y: float, *steps: tuple[str, float]) -> None:
        rest = "".join(f"{direction}{place:.0f}" for direction, place in steps)
        self._add("path", "edge", d=f"M{x:.0f} {y:.0f}{rest}")

    def draw(self, listing: Listing) -> None:
        """Add a graph or a function's body."""
        graph = listing.graph
        heading = _box("page", [("name", listing.heading())])
        self._put(heading, _GAP, self.bottom, heading.width)
        self.bottom += heading.height + _PADDING

        reads = [value.node for node in graph.nodes for value in node.inputs]
        uses = Counter([*reads, *(value.node for value in graph.outputs)])
        firsts = {node.inputs[0].node for node in graph.nodes if node.inputs}
        aside = {node for node in reads if not node.op and uses[node] == 1 and node not in firsts}
        column = [node for node in graph.nodes if node not in aside]
        row_of = {node: row for row, node in enumerate(column)}
        boxes = [_node_box(listing, node) for node in column]
        boxes.append(_box("result", [("name", f"return {v.name}") for v in graph.outputs]))
        sources = [
            list(dict.fromkeys(value.node for value in values))
            for values in (*(node.inputs for node in column), graph.outputs)
        ]
        edges = [(row_of[n], row) for row, own in enumerate(sources) for n in own if n in row_of]
        lanes = _lanes({start: end for start, end in edges if end > start + 1})

        left = float(2 * _GAP + _LANE * max(lanes.values(), default=0))
        width, tops = max(box.width for box in boxes), []
        for box, own in zip(boxes, sources, strict=True):
            tops.append(top := self.bottom)
            self._put(box, left, top, width)
            right, y = left + width, top
            for side in [_node_box(listing, node) for node in own if node in aside]:
                turns = ("H", right + _GAP), ("V", top + _LINE / 2), ("H", right)
                self._edge(right + 2 * _GAP, y + _LINE / 2, *turns)
                self._put(side, right + 2 * _GAP, y, side.width)
                y += side.height + _PADDING
            self.bottom = max(y, top + box.height) + _GAP
        for start, end in edges:
            below = tops[start] + boxes[start].height
            if end == start + 1:
                self._edge(left + width / 2, below, ("V", tops[end]))
            else:
                lane = left - _GAP - _LANE * lanes[start]
                turns = ("H", lane), ("V", tops[end] + _PADDING), ("H", left)
                self._edge(left, below - _PADDING, *turns)


def svg(graph: "Graph", keys: Sequence[Key[Any]]) -> str:
    """Return a picture of a graph and its functions."""
    canvas = _Canvas()
    for listing in listings(graph, keys):
        canvas.draw(listing)
    width, height = f"{canvas.right + _GAP:.0f}", f"{canvas.bottom:.0f}"
    canvas.root.attrib |= {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    return tostring(canvas.root, encoding="unicode") + "\n"
