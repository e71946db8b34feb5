"""Keeping images channel-last from one layer to the next.

Each layer comes wrapped in two transpositions. The second is pushed down past every operator that
can work channel-last too, until it cancels the next layer's first or reaches the graph's edge.
"""

import math
from functools import lru_cache

from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.view.graph import Graph
from mxfront._ops.attribute_types import Ints
from mxfront._ops.formulas import FORMULA, program_of
from mxfront._ops.operation import Operation, bind
from mxfront._ops.reshaping import transpose
from mxfront._ops.rules import CHANNELS_LAST, order_of, to_first, to_last
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.tuner import Tuner


@define_pass(needs=[TYPES])
def choose_layouts(graph: Graph) -> Graph:
    """Cancel the transpositions between layers."""
    return _Chooser(graph).run_if_any(transpose)


class _Chooser(Tuner):
    def enter(self, variant: None) -> None:
        super().enter(variant)
        self._orders: dict[Entry, Ints] = {}  # Of the axes, for each new transposition.

    def tuned(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        if not self.all_floats([*inputs, *outputs_of(node)]):
            return None
        shapes = tuple([self.shape(entry) for entry in (*inputs, (node, 0))])
        rank = len(shapes[-1])
        if node.operation.op is transpose:
            return [self._transposed(inputs[0], order_of(node.operation.attrs, rank))]
        if rank not in (3, 4, 5) or to_first(rank) not in map(self._orders.get, inputs):
            return None
        operation = _channel_last(node.operation, shapes)
        if operation is None:
            return None
        pairs = zip(inputs, shapes, strict=False)
        turned = [self._transposed(x, to_last(rank)) if len(s) == rank else x for x, s in pairs]
        outputs = outputs_of(self.node(operation, turned))
        back = to_first(rank)
        return [self._transposed(x, back) if len(self.shape(x)) == rank else x for x in outputs]

    def _transposed(self, entry: Entry, order: Ints) -> Entry:
        if earlier := self._orders.get(entry):
            entry, order = entry[0].inputs[0], tuple(earlier[axis] for axis in order)
        if order != tuple(range(len(order))):
            entry = self(transpose, entry, axes=order)
            self._orders[entry] = order
        return entry


@lru_cache(maxsize=1024)
def _channel_last(operation: Operation, shapes: tuple[Ints, ...]) -> Operation | None:
    """Return the operation that does the same on channel-last images, if there is one."""
    rank = len(shapes[-1])
    if rule := CHANNELS_LAST.get(operation.op):
        changes = rule(operation.attrs, rank) if len(shapes[0]) == rank else None
        return None if changes is None else bind(operation.op, operation.given | changes)
    if operation.op not in FORMULA or any(len(s) != rank and math.prod(s) > 1 for s in shapes):
        return None
    # A formula serves in any layout, unless it depends on the shape.
    turned = [tuple(s[axis] for axis in to_last(rank)) if len(s) == rank else s for s in shapes]
    program = program_of(operation, shapes)
    return operation if program and program == program_of(operation, turned) else None
