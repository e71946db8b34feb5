"""A graph's gradient as another graph."""

from collections.abc import Sequence

from mxfront._core.collector import collector_paused
from mxfront._ir import control
from mxfront._ir.activity import Kind
from mxfront._ir.effects import is_instruction, may_write
from mxfront._ir.functions import Function, Record, bodies_of
from mxfront._ir.gradient import differentiate
from mxfront._ir.graph import Graph, Node
from mxfront._ir.view import graph as view
from mxfront._ops.inference import is_complete
from mxfront._passes.constants import fold_constants
from mxfront._passes.dead_code import eliminate_dead_code
from mxfront._passes.inlining import inline
from mxfront._passes.manager import define_pass, successor

MAX_ROUNDS = 16  # Of simplifying: each may decide branches, and so reveal more calls.


def _flattened(graph: Graph) -> Graph:
    for _ in range(MAX_ROUNDS):
        if not any(map(is_instruction, graph.nodes)):
            break
        folded = fold_constants(inline(graph, keep_effects=False))
        graph = eliminate_dead_code(folded)._ir
        if _branches(graph) == _branches(folded._ir):
            break
    return graph


def _branches(graph: Graph) -> int:
    return sum(node.operation.op is control.IF for node in graph.nodes if node.operation)


def _writes(graph: Graph) -> bool:
    nodes = (node for body in bodies_of(graph) for node in body.nodes)
    return any(control.primitive_of(node) and may_write(node.operation) for node in nodes)


def _has_open_sizes(graph: Graph) -> bool:
    """Say whether inference has to complete some operator, as a `zeros` of unknown batch size."""
    sources = (node for body in bodies_of(graph) for node in body.nodes if not node.inputs)
    operations = {node.operation for node in sources if node.operation and not is_instruction(node)}
    shapes = (each.deduce_shapes([None] * each.num_outputs, 1, True)[0] for each in operations)
    return not all(map(is_complete, shapes))


def _from_tape(graph: Graph, variables: Sequence[Node], **attributes: bool) -> Graph:
    """Differentiate a whole graph as one `_record` node, which has these attributes."""
    inputs = list(dict.fromkeys([*variables, *graph.inputs]))
    parameters = control.parameters(*[node.name for node in inputs])
    heads = graph.copied({old: (new, 0) for old, new in zip(inputs, parameters, strict=True)})
    function = Function("graph", parameters, len(heads)).define(heads)
    varied = list(map(inputs.index, variables))
    tape, results = control.record(function, [(node, 0) for node in inputs], varied, **attributes)
    ones = [control.apply("gradient_ones", [result]) for result in results]
    found = control.apply("pull_back", [tape, *ones])
    gradients = [control.apply("gradient_at", [found], position) for position in varied]
    pairs = zip(variables, gradients, strict=True)
    return Graph([control.operate("_fit", [(node, 0), own], final=True)[0] for node, own in pairs])


@collector_paused()
def _gradient(graph: Graph, variables: Sequence[Node], *, training: bool, arrays: bool) -> Graph:
    """Return a graph that gives, for each variable, the gradient of the sum of all outputs.

    `arrays` says that all inputs are arrays, as a symbol's are.
    """
    infers = arrays and _has_open_sizes(graph)
    if _writes(graph):  # Only a run shows which names a write reaches.
        return _from_tape(graph, variables, copies=True, infers=infers)
    # A call on symbols of `mx.np` stays, since it tells inference their dialect.
    if not any(node.operation and "numpy" in node.operation.given for node in graph.nodes):
        graph = _flattened(graph)
    if infers and any(map(is_instruction, graph.nodes)):  # Sizes cannot pass their gradients.
        return _from_tape(graph, variables, infers=True)
    kinds = None if arrays else dict.fromkeys(variables, Kind.NUMERIC)
    return Graph(differentiate(graph, variables, None, training, kinds))


@define_pass
def gradient(
    graph: view.Graph, *, wrt: Sequence[str] | None = None, training: bool = False
) -> view.Graph:
    """Give the gradient of the sum of all outputs, for each input that `wrt` names.

    The default is every input but the auxiliary states. Run the result in the mode that `training`
    names: the gradients of Dropout and BatchNorm depend on it.
    """
    variables = graph._ir.arguments
    if wrt is not None:
        by_name = {value.name: value.node._ir for value in graph.inputs}
        names = [wrt] if isinstance(wrt, str) else wrt
        if unknown := [name for name in names if name not in by_name]:
            known = ", ".join(list(by_name)[:20])
            raise ValueError(f"there is no input {unknown[0]!r}; the first ones are {known}")
        variables = [by_name[name] for name in names]
    if not variables:
        raise ValueError("expected an input to differentiate by, got none")
    record = Record("tuple") if len(variables) > 1 else None
    function = Function(f"{graph._function}_gradient", graph._ir.inputs, len(variables), record)
    body = _gradient(graph._ir, variables, training=training, arrays=not graph._function)
    return successor(graph, body, function)
