"""A graph's gradient as another graph."""

from collections.abc import Sequence

from mxfront.base import MXNetError
from mxfront.ir import control
from mxfront.ir.functions import called_from
from mxfront.ir.gradient import differentiate
from mxfront.ir.graph import Graph, Node
from mxfront.ir.passes.constants import fold_constants
from mxfront.ir.passes.dead_code import eliminate_dead_code
from mxfront.ir.passes.inlining import inline
from mxfront.ir.passes.rebuilding import is_instruction
from mxfront.ir.passes.subscripts import lower_subscripts
from mxfront.ir.passes.writes import without_writes
from mxfront.ir.spelling import ALIKE, COMPARISONS, Spelling, has_spellings, spelling_of
from mxfront.ops.arithmetic import BINARY
from mxfront.ops.operation import bind

MAX_ROUNDS = 16  # Of simplifying: each may decide branches, and so reveal more calls.

_PROMOTING = {BINARY[name].broadcasting: name for name in ("add", "multiply", "divide")}


def _flattened(graph: Graph) -> Graph:
    for _ in range(MAX_ROUNDS):
        if not any(map(is_instruction, graph.nodes)):
            break
        folded = fold_constants(inline(graph, keep_effects=False))
        graph = eliminate_dead_code(folded)
        if _branches(graph) == _branches(folded):
            break
    return graph


def _branches(graph: Graph) -> int:
    return sum(node.operation.op is control.IF for node in graph.nodes if node.operation)


def _carries_gradient(node: Node, packs_data: bool) -> bool:
    if node.operation.op is not control.APPLY:
        return bool(node.operation.op.traits.get("differentiable", True))
    is_field = packs_data and control.primitive_of(node) == "field"  # Data may have a "size" too.
    return is_field or not control.describes(node)


def _active(graph: Graph, variables: Sequence[Node]) -> set[Node]:
    """Return the nodes through which a gradient flows, from the heads to `variables`."""
    varied = set(variables)
    for node in graph.nodes:
        sources = [source for source, _ in node.inputs if source in varied]
        if sources and _carries_gradient(node, any(map(is_instruction, sources))):
            varied.add(node)
    active = varied & {node for node, _ in graph.heads}
    for node in reversed(graph.nodes):
        if node in active:
            active.update(source for source, _ in node.inputs if source in varied)
    return active


def _refusal(node: Node) -> MXNetError:
    op = node.operation.op
    if op is control.APPLY:
        what = f"the Python operation {node.operation.attrs['primitive']!r}"
    elif op is control.CALL:
        what = f"the loop or recursion in {next(called_from([node]))}"
    else:
        what = "a branch" if op is control.IF else op.name
    return MXNetError(
        f"cannot build a graph for the gradient through {what}; run the graph under "
        "autograd.record(), which differentiates all control flow"
    )


def _respelt(node: Node, spelling: Spelling) -> None:
    node.operation = bind(node.operation.op, node.operation.given | spelling.attribute())


def _for_all_dialects(forward: Graph, whole: Graph, active: set[Node]) -> None:
    """Have a new gradient graph give the right values in NumPy's dialects too, or else raise."""
    for node in active:
        spelling = spelling_of(node.operation)
        if spelling and spelling.name not in ALIKE | COMPARISONS:
            # The gradient need not read the node's result, so all that reads its input refuses.
            for user in whole.nodes:
                if user is node or node.inputs[0] in user.inputs:
                    _respelt(user, Spelling("refused", spelling.name))
    for node in set(whole.nodes) - set(forward.nodes):
        if node.operation and node.operation.op in _PROMOTING and not spelling_of(node.operation):
            # The other operand may be a mask, or of another dtype.
            _respelt(node, Spelling("sign", _PROMOTING[node.operation.op]))


def gradient(graph: Graph, variables: Sequence[Node], *, training: bool) -> Graph:
    """Return a graph that gives, for each variable, the gradient of the sum of all outputs."""
    graph = lower_subscripts(without_writes(_flattened(graph)), variables)
    active = _active(graph, variables)
    for node in graph.nodes:
        if node in active and is_instruction(node):
            raise _refusal(node)
    seeds = [control.operate("ones_like", [head])[0] for head in graph.heads]
    whole = Graph(differentiate(graph, variables, seeds, training, active))
    if not has_spellings(graph.nodes):
        return whole
    _for_all_dialects(graph, whole, active)
    pairs = zip(whole.heads, variables, strict=True)
    return Graph([control.operate("_cast_like", [head, (each, 0)])[0] for head, each in pairs])
