"""The plain evaluator, against which the VM and every pass are tested."""

from collections.abc import Mapping
from typing import Any

from mxfront._core.accel import array, dispatch
from mxfront._ir import analysis, control
from mxfront._ir.graph import Graph, Node
from mxfront._ir.spelling import as_spelt, in_numpy_dialect, is_view
from mxfront._ir.values import PRIMITIVES
from mxfront._ops.composites import COMPOSITE
from mxfront._ops.operation import Operation
from mxfront._vm.compiler import fallback_for


def evaluate(graph: Graph, inputs: Mapping[Node, Any]) -> list[Any]:
    """Return a graph's outputs, running it node by node and keeping every value.

    A call is Python's own, unless it ends its function.
    """
    while True:
        values: dict[Node, list[Any]] = {}
        for node in graph.nodes:
            operation = node.operation
            if operation is None:
                values[node] = [inputs[node]]
                continue
            args = [values[source][output] for source, output in node.inputs]
            functions = analysis.targets(operation)
            if not functions:
                values[node] = _results(operation, args)
                continue
            function = (
                functions[-1] if operation.op is control.IF and not args.pop(0) else functions[0]
            )
            bound = dict(zip(function.parameters, args, strict=True))
            if list(graph.heads) == [(node, output) for output in range(operation.num_outputs)]:
                graph, inputs = function.graph, bound
                break
            values[node] = evaluate(function.graph, bound)
        else:
            return [values[node][output] for node, output in graph.heads]


def _results(operation: Operation, args: list[Any]) -> list[Any]:
    attrs = operation.attrs
    if operation.op is control.CONSTANT:
        return [attrs["value"].value]
    if operation.op is control.APPLY:
        return [PRIMITIVES[attrs["primitive"]].make(*attrs["detail"])(*args)]
    if operation.op in control.RUNS:
        return [control.RUNS[operation.op](operation)(*args)]
    if operation.op in COMPOSITE:
        result = COMPOSITE[operation.op](operation)(*args)
        return result if isinstance(result, list) else [result]
    if (spelt := as_spelt(operation)) and (is_view(operation) or any(map(in_numpy_dialect, args))):
        return [spelt(*args)]
    if all(isinstance(arg, array.Array) for arg in args):
        return dispatch.invoke(operation, args)
    return [fallback_for(operation)(*args)]
