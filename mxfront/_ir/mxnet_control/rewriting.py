"""A node's subgraphs for others: their types for the passes, and a form that can be saved."""

from itertools import chain

from mxfront._ir import control
from mxfront._ir.functions import Function, callees, with_callees
from mxfront._ir.graph import Node
from mxfront._ir.mxnet_control.lowering import _blank_rows
from mxfront._ir.mxnet_control.operators import WIRING
from mxfront._ir.serialization import FOR_MXNET
from mxfront._ops.inference import DTypes, Shapes
from mxfront._ops.operation import Operation


def _ends(operation: Operation, shapes: Shapes, dtypes: DTypes) -> dict[Function, control.Ends]:
    wiring = WIRING[operation.op](**operation.attrs)
    facts = wiring.step_shapes(shapes)[0], list(chain(*wiring.dtypes(dtypes, ())))
    return {
        function: control.Ends(*[tuple(known[i] for i in end) for end in ends for known in facts])
        for function, *ends in wiring.subgraphs
    }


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


control.SUBGRAPH_ENDS.update(dict.fromkeys(WIRING, _ends))
FOR_MXNET.update(dict.fromkeys(WIRING, _storable))
# In a loop's gradient. The loop takes no step there, so its own first outputs are the same.
FOR_MXNET[_blank_rows] = lambda node: _storable(Node(node.operation.attrs["loop"], node.inputs))
