"""A symbol as a list of layers, for whatever tabulates or draws it."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from mxfront._ir.serialization import to_json
from mxfront.symbol import Symbol

Shape: TypeAlias = tuple[int, ...]


class Layer(NamedTuple):
    """A node of a graph."""

    name: str
    op: str  # "null" for a variable.
    attributes: dict[str, str]
    inputs: list[tuple[int, int]]  # A layer's position, and which of its outputs.
    outputs: list[Any]  # Something known of each, such as its shape.

    @property
    def is_variable(self) -> bool:
        return self.op == "null"


def layers_of(internals: Symbol, facts: Sequence[Any]) -> list[Layer]:
    """Return the layers of `symbol.get_internals()`, given a fact about each of its outputs."""
    # MXNet's JSON leaves most control characters unescaped.
    graph = json.loads(to_json(internals._graph, to_show=True), strict=False)
    layers = [
        Layer(n["name"], n["op"], n.get("attrs", {}), [(e[0], e[1]) for e in n["inputs"]], [])
        for n in graph["nodes"]
    ]
    for head, fact in zip(graph["heads"], facts, strict=True):
        layers[head[0]].outputs.append(fact)
    return layers


def size_of(shape: Shape | None) -> int:
    """Return the number of elements, or 0 if that is unknown."""
    return math.prod(shape) if shape and min(shape) > 0 else 0


def count_text(shapes: Iterable[Shape], spec: str = ",") -> str:
    """Say how many elements there are in all, as far as that is known."""
    sizes = [size_of(shape) for shape in shapes]
    if all(sizes):
        return f"{sum(sizes):{spec}}"
    return f"at least {sum(sizes):{spec}}" if any(sizes) else "?"
