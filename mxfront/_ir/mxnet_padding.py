"""Padding in the only form that MXNet reads: one value per axis, which goes on both sides."""

from typing import Any

from mxfront._ir.graph import Entry, Node
from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn.windows import Window, channel_axis, declared_window, legalized
from mxfront._ops.operation import bind
from mxfront._ops.registry import find
from mxfront._ops.rules import UNEVEN_PADDING


def evenly_padded(node: Node) -> Node | None:
    """Return the node, an equivalent that MXNet loads, or None if there is none."""
    attrs = node.operation.attrs
    pad, rank = attrs["pad"], len(attrs["kernel"])
    named = node.operation.text.get("pad") in ("SAME", "VALID")
    if not named and (len(pad) in (0, rank) or attrs.get("global_pool")):
        return node
    if attrs.get("global_pool") or not any(pad):
        return _with(node, pad=(0,) * rank)
    try:
        window = declared_window(
            attrs["kernel"], attrs["stride"], attrs.get("dilate", ()), pad, None
        )
    except ValueError:
        return node  # Inference reports it, here and in MXNet.
    if window.is_per_side and window.leading == window.trailing:
        return _with(node, pad=window.leading)
    way = UNEVEN_PADDING[node.operation.op](attrs, window.padding)
    return _cut_after(node, window) if way == "cut" else _padded_first(node, window, way)


def _with(node: Node, data: Entry | None = None, **changes: Any) -> Node:
    operation = bind(node.operation.op, node.operation.given | changes)
    return Node(operation, (data or node.inputs[0], *node.inputs[1:]), node.name, node.annotations)


def _beside(node: Node, name: str, data: Entry, **attrs: Any) -> Entry:
    """Return the output of a further operator, named after the node that it serves."""
    label = node.name and f"{node.name}_{name.lower()}"
    return Node(bind(find(name), attrs), (data,), label, node.annotations), 0


def _for_every_size(window: Window) -> Window | None:
    """Return a window with padding per side that gives the same result at every size, if any."""
    if window.is_per_side:
        return window
    # "SAME" pads most where a size is one past a multiple of the stride, and least at a multiple.
    # Trailing padding that no place reaches does no harm, but the leading side must not vary.
    most, least = legalized(window, (1,) * len(window.kernel)), legalized(window, window.stride)
    return most if most.leading == least.leading else None


def _parted(window: Window) -> tuple[Ints, list[tuple[int, int]]]:
    """Return the padding that both sides of each axis have, and what each has beyond that."""
    sides = list(zip(window.leading, window.trailing, strict=True))
    return tuple(map(min, sides)), [(max(a - b, 0), max(b - a, 0)) for a, b in sides]


def _padded_first(node: Node, declared: Window, fill: float | None) -> Node | None:
    """Move the uneven part of the padding to a `Pad` of `fill`. With None, no `Pad` will do."""
    window = _for_every_size(declared)
    if window is None:
        return None
    shared, extra = _parted(window)
    if window.leading == window.trailing:
        return _with(node, pad=shared)
    # MXNet pads only arrays of four or five axes, and never their first two.
    first = channel_axis(node.operation.attrs.get("layout")) == 1
    axes = [(0, 0), (0, 0), *extra] if first else [(0, 0), *extra, (0, 0)]
    lifted = len(axes) == 3 or not first
    if fill is None or len(axes) + lifted > 5:
        return None
    data, widths = node.inputs[0], sum(axes, (0, 0) * lifted)
    if lifted:
        data = _beside(node, "expand_dims", data, axis=0)
    data = _beside(node, "Pad", data, mode="constant", pad_width=widths, constant_value=fill)
    if lifted:
        data = _beside(node, "squeeze", data, axis=0)
    return _with(node, data, pad=shared)


def _cut_after(node: Node, window: Window) -> Node | None:
    """Cut the uneven part of the padding from the output."""
    attrs = node.operation.attrs
    if any(attrs["target_shape"]):
        return _with(node, pad=(0,) * len(window.kernel)) if window.is_per_side else None
    changes: dict[str, Any] = {}
    if not window.is_per_side:
        if any(attrs["adj"]):
            return node  # Refused by inference, too.
        window = legalized(window, window.stride)
        gaps = zip(window.stride, window.spans, strict=True)
        changes["adj"] = tuple(max(step - span, 0) for step, span in gaps)
    shared, extra = _parted(window)
    even = _with(node, pad=shared, **changes)
    if window.leading == window.trailing:
        return even
    even.name = node.name and f"{node.name}_uncut"
    whole = (None,) * (2 if channel_axis(attrs["layout"]) == 1 else 1)
    cuts = {
        "begin": (*whole, *(leading for leading, _ in extra)),
        "end": (*whole, *(-trailing or None for _, trailing in extra)),
    }
    return Node(bind(find("slice"), cuts), ((even, 0),), node.name, node.annotations)
