"""Checking what all code that reads a graph takes for granted."""

from mxfront._core.errors import MXNetError
from mxfront._ir.functions import functions_of
from mxfront._ir.graph import Graph, at_node


def _verify_body(body: Graph) -> None:
    for node in body.nodes:
        try:
            if node.operation:
                node.operation.input_names(len(node.inputs))
        except MXNetError as error:
            raise at_node(node.name, error) from None
    for node, output in (*body.heads, *(entry for user in body.nodes for entry in user.inputs)):
        if output >= (node.operation.num_outputs if node.operation else 1):
            raise at_node(node.name, MXNetError(f"there is no output {output}"))


def verify(graph: Graph) -> None:
    """Raise MXNetError unless all nodes are well connected, and no body has a free variable."""
    _verify_body(graph)
    for function in functions_of(graph):
        _verify_body(function.graph)
        if free := set(function.graph.inputs) - set(function.parameters):
            raise MXNetError(f"{function} reads {free.pop().name!r}, which is no parameter of it")
