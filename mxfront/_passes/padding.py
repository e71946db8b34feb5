"""Folding explicit zero padding into the operator that reads it."""

from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.view.graph import Graph
from mxfront._ops.rules import ABSORBS_ZEROS, ADDS_ZEROS
from mxfront._passes.manager import define_pass
from mxfront._passes.rewriter import Rewriter


def absorbed(node: Node) -> Node | None:
    """Return a node that adds the zeros itself, if its first input is a padding that it can do."""
    source = node.inputs[0][0]
    adds = ADDS_ZEROS.get(source.operation.op) if source.operation else None
    margins = adds(source.operation) if adds else None
    operation = ABSORBS_ZEROS[node.operation.op](node.operation, margins) if margins else None
    if operation is None:
        return None
    return Node(operation, (source.inputs[0], *node.inputs[1:]), node.name, node.annotations)


@define_pass
def fold_padding(graph: Graph) -> Graph:
    """Let convolutions read past zero padding of their spatial axes, and add it themselves."""
    return _Absorber(graph).run()


class _Absorber(Rewriter):
    def enter(self, variant: None) -> None:
        self._pinned = self.effects.pinned(self.body)  # Overwritten data is read where it was.

    def visit(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        if node.operation.op not in ABSORBS_ZEROS:
            return None
        copy = self.copy(node, inputs)
        while (node := node.inputs[0][0]) not in self._pinned and (wider := absorbed(copy)):
            copy = wider
        return outputs_of(copy)
