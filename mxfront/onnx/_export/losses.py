"""The outputs of a checkpoint that served only its training."""

from collections.abc import Container

from mxfront._ir.graph import Entry, Graph
from mxfront._ops.exporting import MARKS_LOSS
from mxfront.onnx._export.walking import needed_by


def without_losses(graph: Graph, given: Container[str]) -> Graph:
    """Drop each loss that needs a variable which is not given, and which only losses read."""
    others = [head for head in graph.heads if not _is_loss(head)]
    if len(others) in (0, len(graph.heads)):
        return graph
    read = set(needed_by(Graph(others)))
    labels = {node for node in graph.inputs if node not in read and node.name not in given}
    return Graph(
        [x for x in graph.heads if not _is_loss(x) or labels.isdisjoint(needed_by(Graph([x])))]
    )


def _is_loss(head: Entry) -> bool:
    operation = head[0].operation
    return operation is not None and operation.op in MARKS_LOSS
