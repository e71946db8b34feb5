"""`graph.lower`: the lowering that precedes every run, as a pass for users."""

from mxfront._core import dialects
from mxfront._ir import control
from mxfront._ir.functions import bodies_of
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.inference import uses_numpy
from mxfront._ir.typing import Type
from mxfront._ir.view.facts import DTYPE, SHAPE
from mxfront._ir.view.graph import Graph
from mxfront._passes import lowering
from mxfront._passes.manager import define_pass, successor
from mxfront._passes.rewriter import Rewriter


@define_pass(needs=[SHAPE, DTYPE])
def lower(graph: Graph) -> Graph:
    """Replace the nodes of `mx.np` by the operators that they call on inputs of the known types.

    The result is for those types alone, so it reads each input through a check, `_expect`.
    """
    if not any(map(uses_numpy, bodies_of(graph._ir))):
        return graph
    dialect = dialects.numpy()._array.DIALECT
    source = successor(graph, graph._ir)
    types = {
        value._entry: Type(value.shape, value.dtype, dialect=dialect) for value in graph.inputs
    }
    source[lowering.TYPES] = dict(types)
    return _Guard(lowering.lower(source), types).run()


class _Guard(Rewriter):
    def __init__(self, graph: Graph, types: dict[Entry, Type]) -> None:
        super().__init__(graph)
        self._checked: dict[Entry, Entry] = {}
        written = self.effects.volatile(graph._ir)  # A check copies, and so would lose a write.
        for entry, (shape, dtype, *_) in types.items():
            if entry[0] not in written:
                outputs = control.operate("_expect", [entry], shape=shape, dtype=dtype, numpy=True)
                self._checked[entry] = outputs[0]

    def visit(self, node: Node, inputs: list[Entry]) -> list[Entry]:
        return outputs_of(self.copy(node, [self._checked.get(entry, entry) for entry in inputs]))
