"""Keeping images channel-last from one layer to the next.

Each layer comes wrapped in two transpositions. The second is pushed down past every operator that
can work channel-last too, until it cancels the next layer's first or reaches the graph's edge.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.view.graph import Graph
from mxfront._ops.attribute_types import Ints
from mxfront._ops.formulas import FORMULA, program_of
from mxfront._ops.operation import Operation, bind
from mxfront._ops.quantization.linear import DEQUANTIZE, QUANTIZE
from mxfront._ops.registry import find
from mxfront._ops.reshaping import SwapAxis, transpose
from mxfront._ops.rules import CHANNELS_LAST, IGNORES_ORDER, RESHAPES, order_of, to_first, to_last
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.tuner import Tuner


@define_pass(needs=[TYPES])
def choose_layouts(graph: Graph, *, past_reshapes: bool = False) -> Graph:
    """Cancel the transpositions between layers. Going `past_reshapes` fixes the graph's sizes."""
    return _Chooser(graph, past_reshapes).run_if_any(transpose)


class _Chooser(Tuner):
    def __init__(self, graph: Graph, past_reshapes: bool) -> None:
        super().__init__(graph)
        self._past_reshapes = past_reshapes

    def enter(self, variant: None) -> None:
        super().enter(variant)
        self._orders: dict[Entry, Ints] = {}  # Of the axes, for each new transposition.

    def tuned(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        if node.operation.op in IGNORES_ORDER and inputs[0] in self._orders:
            return outputs_of(self.node(node.operation, inputs[0][0].inputs))
        if not self._takes(node, [*inputs, *outputs_of(node)]):
            return None
        shapes = tuple([self.shape(entry) for entry in (*inputs, (node, 0))])
        rank = len(shapes[-1])
        if node.operation.op is transpose:
            return [self._transposed(inputs[0], order_of(node.operation.attrs, rank))]
        if node.operation.op is SwapAxis and inputs[0] in self._orders:
            first, second = (node.operation.attrs[key] % rank for key in ("dim1", "dim2"))
            swaps = {first: second, second: first}
            return [self._transposed(inputs[0], tuple(swaps.get(i, i) for i in range(rank)))]
        if self._past_reshapes and inputs and (reshaped := self._reshaped(node, inputs[0], shapes)):
            return [reshaped]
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

    def _takes(self, node: Node, entries: Sequence[Entry]) -> bool:
        if node.operation.op not in (QUANTIZE, DEQUANTIZE):
            return self.all_floats(entries)
        return all(map(self.dtype, entries)) and all(self.shape(entries[0]))

    def _reshaped(self, node: Node, data: Entry, shapes: Sequence[Ints]) -> Entry | None:
        """Reshape before a transposition in place of after it, as a channel shuffle allows."""
        rule, order = RESHAPES.get(node.operation.op), self._orders.get(data)
        if not (rule and order and rule(node.operation.attrs, shapes[0])):
            return None
        axes, places = _regrouped(order, shapes[0], shapes[-1])
        moved = [order[axis] for axis in axes if shapes[0][axis] > 1]
        if moved == sorted(moved):
            data = data[0].inputs[0]
        elif len(places) > 2 and places == to_first(len(places)):
            data = self._transposed(data, axes)
        else:
            return None
        shape = tuple(size for _, size in sorted(zip(places, shapes[-1], strict=True)))
        return self._transposed(self(find("Reshape"), data, shape=shape), places)

    def _transposed(self, entry: Entry, order: Ints) -> Entry:
        if earlier := self._orders.get(entry):
            entry, order = entry[0].inputs[0], tuple(earlier[axis] for axis in order)
        if order != tuple(range(len(order))):
            entry = self(transpose, entry, axes=order)
            self._orders[entry] = order
        return entry


def _regrouped(order: Ints, source: Ints, target: Ints) -> tuple[Ints, Ints]:
    """Split the reshape of a transposed value into a transposition, a reshape and another.

    Old and new axes fall into groups with the same elements. The first order puts those groups as
    they lay before the value was transposed, and the second puts them back.
    """
    groups: list[tuple[list[int], list[int]]] = []
    old = new = 0
    while old < len(source) or new < len(target):
        group = [old][: len(source) - old], [new][: len(target) - new]
        old, new = old + len(group[0]), new + len(group[1])
        while excess := math.prod(source[:old]) - math.prod(target[:new]):
            group[excess > 0].append(new if excess > 0 else old)
            old, new = old + (excess < 0), new + (excess > 0)
        groups.append(group)
    groups.sort(key=lambda group: min((order[axis] for axis in group[0]), default=len(order)))
    olds, news = ([axis for group in groups for axis in group[side]] for side in (0, 1))
    return tuple(olds), tuple(map(news.index, range(len(target))))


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
