"""Merging elementwise operators, so that their intermediate values never reach memory."""

from collections.abc import Container, Mapping, Sequence
from functools import cache, lru_cache
from math import prod
from typing import Any

import numpy as np

from mxfront._ir import graph as ir
from mxfront._ir.graph import Entry, Node
from mxfront._ir.spelling import may_share
from mxfront._ir.typing import UNKNOWN, Type
from mxfront._ir.view.graph import Graph
from mxfront._ops.attribute_types import Ints
from mxfront._ops.formulas import FORMULA, Term, Writer, program_of
from mxfront._ops.fused import _fused_elementwise
from mxfront._ops.nn.fused_layer import LAYER
from mxfront._ops.operation import Operation, bind
from mxfront._ops.plan import Plan, StandIn
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.tuner import Tuner

_MOST_OPERANDS = 96  # Of all operators in a group. It keeps a program's blocks in the cache.
# The cost of starting a fused program, and one of the VM's small loops, in elements of such a loop.
_PROGRAM_COST = 8192
_LOOP_COST = 256


@define_pass(needs=[TYPES])
def fuse_elementwise(graph: Graph) -> Graph:
    """Merge float32 operators that have formulas into `_fused_elementwise` nodes.

    An operator joins its consumers' group if they all have the same one and it has their shape, so
    nothing is computed twice. No group reaches across a write.
    """
    return _Fuser(graph).run()


class _Fuser(Tuner):
    def enter(self, variant: None) -> None:
        super().enter(variant)
        self._shapes = fusible(self.body, self.types)
        writers = filter(self.effects.writes, self.body.nodes) if self.pinned else ()
        self._groups = _groups(self.body, self._shapes, set(writers))
        self._inputs: dict[Node, Sequence[Entry]] = {}

    def visit(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        self._inputs[node], members = inputs, self._groups.get(node)
        if not members or not (_pays(members, self._shapes) or _follows_layer(members)):
            return None
        operation, operands = _fused(members, self._shapes, self._inputs)
        return [(self.copy(node, operands, operation), 0)]


def _follows_layer(members: Sequence[Node]) -> bool:
    """Say whether several operators read only a layer's result, which may take them over."""
    sources = {source for node in members for source, _ in node.inputs}.difference(members)
    return len(members) > 1 and [x.operation and x.operation.op for x in sources] == [LAYER]


def _pays(members: Sequence[Node], shapes: Mapping[Node, tuple[Ints, ...]]) -> bool:
    if len(members) * (_LOOP_COST + prod(shapes[members[0]][-1])) > _PROGRAM_COST:
        return True
    return len(members) > 1 and not all(_has_loop(n.operation, shapes[n]) for n in members)


@lru_cache(maxsize=1024)
def _has_loop(operation: Operation, shapes: tuple[Ints, ...]) -> bool:
    inputs = [StandIn(shape, np.float32) for shape in shapes[:-1]]
    return Plan(operation, inputs, 1, False).loop is not None


def fusible(graph: ir.Graph, types: Mapping[Entry, Type]) -> dict[Node, tuple[Ints, ...]]:
    """Return the nodes that have a formula, with the shapes of their inputs and their output."""
    found, written = {}, cache(program_of)
    for node in graph.nodes:
        if node.operation and node.operation.op in FORMULA and len(node.inputs) <= _MOST_OPERANDS:
            known = [types.get(entry, UNKNOWN) for entry in (*node.inputs, (node, 0))]
            own: Any = tuple([each.shape for each in known])
            is_float = all(each.dtype is np.float32 for each in known)
            # A view, as from `detach`, has to stay one: it may be written through.
            if is_float and not may_share(node.operation) and written(node.operation, own):
                found[node] = own
    return found


def _groups(
    graph: ir.Graph, shapes: Mapping[Node, tuple[Ints, ...]], writers: Container[Node]
) -> dict[Node, list[Node]]:
    """Return the members of each group, consumers first, by the one that gives its result."""
    groups: dict[Node, list[Node]] = {}
    operands: dict[Node, int] = {}  # Of the groups that no write separates from the node at hand.
    # The group of a node's consumers so far, or None once they differ or one is in no group.
    consumers: dict[Node, Node | None] = {node: None for node, _ in graph.heads}
    for node in reversed(graph.nodes):
        root = None
        if node in writers:
            operands.clear()
        if node in shapes:
            root = consumers[node]
            if (
                root is None
                or root not in operands
                or shapes[root][-1] != shapes[node][-1]
                or operands[root] + len(node.inputs) > _MOST_OPERANDS
            ):
                root = node
            groups.setdefault(root, []).append(node)
            operands[root] = operands.get(root, 0) + len(node.inputs)
        for source, _ in node.inputs:
            consumers[source] = root if consumers.get(source, root) is root else None
    return groups


def _fused(
    members: Sequence[Node],
    shapes: Mapping[Node, tuple[Ints, ...]],
    new_inputs: Mapping[Node, Sequence[Entry]],
) -> tuple[Operation, list[Entry]]:
    root = members[0]
    writer = Writer(shapes[root][-1])
    results: dict[Node, Term] = {}
    positions: dict[Entry, int] = {}
    for node in reversed(members):
        terms = [
            results.get(old) or writer.input(positions.setdefault(new, len(positions)), len(shape))
            for (old, _), new, shape in zip(
                node.inputs, new_inputs[node], shapes[node], strict=False
            )
        ]
        result = writer.operation(node.operation, terms)
        assert result is not None
        results[node] = result
    operation = bind(_fused_elementwise, {"program": writer.program(results[root])})
    return operation, list(positions)
