"""Finding the part of a batch that is best taken through a network at once.

A large batch's images take much memory, and overflow even the last cache between one layer and the
next, while each further part has to read all the weights again.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mxfront._core.errors import MXNetError
from mxfront._ir.effects import is_pure
from mxfront._ir.graph import Graph, Node
from mxfront._ir.inference import infer_shapes
from mxfront._ops.formulas import FORMULA
from mxfront._ops.inference import Shape, is_complete
from mxfront._ops.rules import BY_SAMPLE

_CACHED = 1 << 24  # The elements of the largest value. Chains keep most of the large ones unmade.


class Split(NamedTuple):
    """The variables whose first axis is the batch, its size, and that of a part."""

    variables: set[Node]
    batch: int
    size: int


def split_of(graph: Graph, given: Mapping[Node, Shape | None]) -> Split | None:
    """Return how to cut the batch, if that is safe and pays."""
    try:
        shapes: list[Any] = infer_shapes(graph, given)
    except MXNetError:  # Arrays are more lenient than inference, and report their own faults.
        return None
    if not all(map(is_complete, shapes)) or max(map(math.prod, shapes)) <= _CACHED:
        return None
    data = graph.heads[0][0]
    while data.inputs:
        data = data.inputs[0][0]
    batch, *rest = shapes[graph.slot_of[data]] or (1,) if data.operation is None else (1,)
    if batch < 2 or not (single := _for_one_sample(graph, shapes, data, (1, *rest))):
        return None
    batched = {slot for slot, shape in enumerate(shapes) if shape != single[slot]}
    if not (
        all(shapes[s] == (batch, *single[s][1:]) and single[s][0] == 1 for s in batched)
        and batched.issuperset(graph.numbering.heads)
        and all(map(_keeps_samples_apart(shapes, batched), graph.nodes, graph.numbering.slots))
    ):
        return None
    images = [math.prod(single[slot]) for slot in batched]
    weights = sum(math.prod(shapes[s]) for s in graph.slot_of.values() if s not in batched)
    # About a third of the values are left once layers have taken over their successors.
    size = max(_CACHED // max(images), math.ceil(3 * weights / sum(images)), 1)
    variables = {node for node, slot in graph.slot_of.items() if slot in batched}
    return Split(variables, batch, -(-batch // -(-batch // size))) if size < batch else None


def _for_one_sample(
    graph: Graph, shapes: Sequence[Any], data: Node, shape: Any
) -> list[Any] | None:
    """Return the shapes that follow from one sample's. Those left open stay as they are."""
    try:
        single = infer_shapes(graph, {data: shape})
        given = {
            n: single[s] if is_complete(single[s]) else shapes[s] for n, s in graph.slot_of.items()
        }
        single = single if all(map(is_complete, single)) else infer_shapes(graph, given)
    except MXNetError:  # The size of the batch is written into the graph.
        return None
    return single if all(map(is_complete, single)) else None


def _keeps_samples_apart(shapes: Sequence[Any], batched: set[int]) -> Any:
    def check(node: Node, slots: Sequence[int]) -> bool:
        operation, count = node.operation, len(node.inputs)
        if operation is None:
            return True
        rule = BY_SAMPLE.get(operation.op)
        if batched.isdisjoint(slots[:count]):
            # Every part runs it again, and has to get the same.
            repeats = is_pure(node) or (rule and rule(operation.attrs, len(shapes[slots[0]])))
            return bool(repeats) and batched.isdisjoint(slots)
        if slots[count] not in batched:
            return False
        rank = len(shapes[slots[0]])
        if rule:
            return slots[0] in batched and rule(operation.attrs, rank)
        ranks = {len(shapes[slot]) for slot in slots if slot in batched}
        return operation.op in FORMULA and len(ranks) == 1 and min(ranks) > 1

    return check
