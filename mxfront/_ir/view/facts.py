"""The keys that inference fills: shapes, dtypes, and layouts such as "NCHW"."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mxfront._core.dtypes import name_of
from mxfront._ir.graph import Graph, Node
from mxfront._ir.inference import infer_dtypes, infer_shapes, uses_numpy
from mxfront._ir.view.keys import DenseKey, Key
from mxfront._ops.inference import Shape, same_shape
from mxfront._ops.operation import Operation
from mxfront._ops.reshaping import transpose
from mxfront._ops.rules import KEEPS_AXES


def _shape_text(shape: Shape) -> str:
    return str(shape).replace("None", "?")


SHAPE: DenseKey[Shape | None] = Key("shape", tuple[int | None, ...], "output", show=_shape_text)
DTYPE: DenseKey[type[np.generic] | None] = Key[Any]("dtype", type, "output", show=name_of)
LAYOUT: DenseKey[str | None] = Key("layout", str, "output")

SHAPE._derive = lambda view: infer_shapes(view._ir, view._shapes, int(not uses_numpy(view._ir)))
DTYPE._derive = lambda view: infer_dtypes(view._ir, view._dtypes)
LAYOUT._derive = lambda view: infer_layouts(view._ir, view[SHAPE])

_BY_RANK = {3: "NCW", 4: "NCHW", 5: "NCDHW"}


def infer_layouts(graph: Graph, shapes: Sequence[Shape | None]) -> list[str | None]:
    """Spread layouts from the operators that have one. Of two claims, the producer's stands."""
    layouts: list[str | None] = [None] * graph.numbering.size
    steps = list(zip(graph.nodes, graph.numbering.slots, strict=True))
    for node, slots in [*steps, *reversed(steps), *steps]:
        for slot, layout in _claims(node, slots, layouts, shapes):
            shape = shapes[slot]
            if layout and not layouts[slot] and (shape is None or len(shape) == len(layout)):
                layouts[slot] = layout
    return layouts


def _claims(
    node: Node, slots: Sequence[int], layouts: Sequence[str | None], shapes: Sequence[Shape | None]
) -> list[tuple[int, str | None]]:
    operation, count = node.operation, len(node.inputs)
    if operation is None:
        return [(slots[0], (node.annotations or {}).get("__layout__"))]
    if not count:
        return []
    op, data, result = operation.op, slots[0], slots[count]
    if op is transpose:
        return _transposed(operation.attrs["axes"], data, result, layouts)
    if own := _own_layout(operation, shapes[data]):
        return [(data, own), (result, own)]
    if op.traits.get("broadcasts"):
        # An operand that may have fewer axes than the result tells nothing, and learns nothing.
        rank = len(shapes[result] or ())
        alike = [slot for slot in slots if rank and len(shapes[slot] or ()) == rank]
    elif op.infer_shapes is same_shape or (op in KEEPS_AXES and op.variadic):
        alike = list(slots[: count + 1])
    elif op in KEEPS_AXES or op.traits.get("keeps_shape") or _slides_a_window(operation):
        alike = [data, result]
    else:
        return []
    shared = next(filter(None, [layouts[slot] for slot in alike]), None)
    return [(slot, shared) for slot in alike]


def _slides_a_window(operation: Operation) -> bool:
    return "layout" in operation.attrs and "kernel" in operation.attrs


def _own_layout(operation: Operation, shape: Shape | None) -> str | None:
    if not _slides_a_window(operation):
        return None
    rank = len(shape) if shape else len(operation.attrs["kernel"]) + 2
    layout: str | None = operation.attrs["layout"] or _BY_RANK.get(rank)
    return layout


def _transposed(
    axes: Sequence[int] | None, data: int, result: int, layouts: Sequence[str | None]
) -> list[tuple[int, str | None]]:
    before, after = layouts[data], layouts[result]
    rank = len(before or after or "")
    if not rank or (axes and len(axes) != rank):
        return []
    order = [axis % rank for axis in axes or reversed(range(rank))]
    if before:
        return [(result, "".join(before[axis] for axis in order))]
    return [(data, "".join(letter for _, letter in sorted(zip(order, str(after), strict=True))))]
