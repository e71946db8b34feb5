"""`graph.lower` and `graph.partition`: steps that precede a run, as passes for users."""

from collections.abc import Sequence
from typing import Any

from mxfront._core import dialects
from mxfront._ir import control, offload
from mxfront._ir.functions import bodies_of
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.inference import uses_numpy
from mxfront._ir.typing import Type
from mxfront._ir.view.facts import DTYPE, SHAPE
from mxfront._ir.view.graph import Graph
from mxfront._passes import lowering, partitioning
from mxfront._passes.inference import infer
from mxfront._passes.manager import Pass, define_pass, run_passes, successor
from mxfront._passes.rewriter import Rewriter


@define_pass(needs=[SHAPE, DTYPE])
def lower(graph: Graph) -> Graph:
    """Replace the nodes of `mx.np` by the operators that they call on inputs of the known types.

    The result is for those types alone, so it reads each input through a check, `_expect`.
    """
    if not any(map(uses_numpy, bodies_of(graph._ir))):
        return graph
    return _lowered(graph)


@define_pass(needs=[SHAPE])
def partition(graph: Graph, *, backend: str | None = None, **options: Any) -> Graph:
    """Cut a graph as prediction on a `backend` would; by default, on those of `optimize_for`.

    Each part becomes a call of a function that is named after its backend, and each other node has
    the reason as `STAYED`. It needs the inputs' shapes, and like `lower`, is for those alone.
    """
    mark = None if backend is None else offload.chosen(backend, options)
    if options and backend is None:
        raise TypeError(f"expected a backend for the option {min(options)!r}")
    return _lowered(infer(graph), [partitioning.partition.using(mark=mark)])


def _lowered(graph: Graph, then: Sequence[Pass] = ()) -> Graph:
    is_numpy = any(map(uses_numpy, bodies_of(graph._ir)))
    dialect = dialects.numpy()._array.DIALECT if is_numpy else None
    source = successor(graph, graph._ir)
    types = {
        value._entry: Type(value.shape, value.dtype, dialect=dialect) for value in graph.inputs
    }
    source[lowering.TYPES] = dict(types)
    result = run_passes(source, [lowering.lower, *then])
    return _Guard(result, types).run() if is_numpy else result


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
