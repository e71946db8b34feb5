"""Turning `+=` into new values, which have gradient rules."""

from collections.abc import Sequence

from mxfront.base import MXNetError
from mxfront.ir import control
from mxfront.ir.functions import called_from, reachable
from mxfront.ir.graph import Entry, Graph, Node
from mxfront.ir.passes.rebuilding import is_instruction, mapped, outputs_of
from mxfront.ir.spelling import Spelling, may_share
from mxfront.ir.values import SIGNS, WRITES
from mxfront.ops.arithmetic import BINARY

_REFUSAL = (
    "cannot build a graph for the gradient through a write to an array; run the graph under "
    "autograd.record(), which differentiates writes"
)


def without_writes(graph: Graph) -> Graph:
    """Return an inlined graph without its writes. Raise if one can be seen by another name."""
    inside = (node for each in reachable(called_from(graph.nodes)) for node in each.graph.nodes)
    if any(control.primitive_of(node) in WRITES for node in inside):
        raise MXNetError(_REFUSAL)
    overwritten: set[Entry] = set()
    shared: set[Entry] = set()

    def visit(node: Node, copy: Node) -> Sequence[Entry] | None:
        primitive = control.primitive_of(node)
        if primitive == "after":
            return copy.inputs[-1:]
        if primitive == "assign" or not overwritten.isdisjoint(copy.inputs):
            raise MXNetError(_REFUSAL)
        if primitive == "in_place":
            (name,) = node.operation.attrs["detail"]
            if copy.inputs[0] in shared or name not in SIGNS:
                raise MXNetError(_REFUSAL)
            overwritten.add(copy.inputs[0])
            spelt = Spelling("augmented", name).attribute()
            return control.operate(BINARY[name].broadcasting, copy.inputs, **spelt)
        if may_share(node.operation) or (is_instruction(node) and not control.describes(node)):
            shared.update([*copy.inputs, *outputs_of(copy)])
        return None

    heads = mapped(graph, visit)
    if not overwritten.isdisjoint(heads):
        raise MXNetError(_REFUSAL)
    return Graph(heads)
