"""The same node over other subgraphs: ones that know their shapes, and ones that can be saved."""

from collections.abc import Sequence
from typing import Any

from mxfront.ir import control
from mxfront.ir.functions import Function, callees, with_callees
from mxfront.ir.graph import Node
from mxfront.ir.inference import infer_dtypes, infer_shapes
from mxfront.ir.mxnet_control.operators import WIRING
from mxfront.ir.mxnet_control.wiring import Subgraph, within
from mxfront.ir.serialization import FOR_MXNET
from mxfront.ops.operation import Operation


def _informed(operation: Operation, shapes: Sequence[Any], dtypes: Sequence[Any]) -> Operation:
    wiring = WIRING[operation.op](**operation.attrs)
    bodies = {
        subgraph.function: _informed_body(subgraph, wiring.step_shapes(shapes)[0], dtypes)
        for subgraph in wiring.subgraphs
        if control.needs_informing(subgraph.function.graph)
    }
    return with_callees(operation, bodies)


def _informed_body(subgraph: Subgraph, shapes: Sequence[Any], dtypes: Sequence[Any]) -> Function:
    function, parameters, results = subgraph
    found = [
        within(infer, function, [known[i] for i in parameters], [known[i] for i in results])
        for infer, known in ((infer_shapes, shapes), (infer_dtypes, dtypes))
    ]
    copies = {node: node for node in function.parameters}
    for node, slots in zip(function.graph.nodes, function.graph.numbering.slots, strict=True):
        if (operation := node.operation) is not None:
            if not node.inputs or operation.op in control.INFORMED:
                operation = control.informed(operation, *([own[i] for i in slots] for own in found))
            inputs = tuple([(copies[source], output) for source, output in node.inputs])
            copies[node] = Node(operation, inputs, node.name, node.annotations)
    return function.like(function.parameters).define([(copies[n], i) for n, i in function.results])


def _storable(node: Node) -> Node:
    """A stored subgraph takes its variables in the order of first use, which a pass may change."""
    wrappers = {}
    for function in callees(node.operation).values():
        if list(function.parameters) != function.graph.inputs:
            own = control.parameters(*[parameter.name for parameter in function.parameters])
            results = control.call(function, [(parameter, 0) for parameter in own])
            wrappers[function] = function.like(own).define(results)
    if not wrappers:
        return node
    return Node(with_callees(node.operation, wrappers), node.inputs, node.name, node.annotations)


control.INFORMED.update(dict.fromkeys(WIRING, _informed))
FOR_MXNET.update({op.name: _storable for op in WIRING})
# In a loop's gradient. The loop takes no step there, so its own first outputs are the same.
FOR_MXNET["_blank_rows"] = lambda node: _storable(Node(node.operation.attrs["loop"], node.inputs))
