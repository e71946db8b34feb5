"""Letting a batch normalisation take over the residual and the rectifier that follow it."""

from collections import Counter

from mxfront._ir.graph import Entry, Node
from mxfront._ir.view.graph import Graph
from mxfront._ops.nn.normalized import NORMALIZED
from mxfront._ops.rules import EPILOGUE, RECTIFIER, Step
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.tuner import Tuner

_ADDITION = Step("shift", commutes=True)


@define_pass(needs=[TYPES])
def fuse_normalizations(graph: Graph) -> Graph:
    """Extend each normalisation while its output has one reader that it can take over."""
    return _Extender(graph).run_if_any(NORMALIZED)


class _Extender(Tuner):
    def enter(self, variant: None) -> None:
        super().enter(variant)
        self._reads = Counter([*self.body.heads, *(e for n in self.body.nodes for e in n.inputs)])

    def tuned(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        if not self.all_floats([*node.inputs, (node, 0)]):
            return None
        op, attrs = node.operation.op, node.operation.attrs
        if op in RECTIFIER and (more := RECTIFIER[op](attrs)):
            return self._extended(node.inputs[0], inputs[0], [], more)
        if op in EPILOGUE and EPILOGUE[op](attrs) == _ADDITION and len(inputs) == 2:
            if self.shape(inputs[0]) != self.shape(inputs[1]):
                return None
            for own, other in ((1, 0), (0, 1)):
                if found := self._extended(node.inputs[own], inputs[own], [inputs[other]], {}):
                    return found
        return None

    def _extended(
        self, old: Entry, new: Entry, residual: list[Entry], more: dict[str, object]
    ) -> list[Entry] | None:
        operation, inputs = self.source(new) or (None, ())
        if not operation or operation.op is not NORMALIZED or self._reads[old] > 1:
            return None
        attrs = operation.attrs
        if attrs["then"] or (attrs["adds"] and more.get("then") != "relu"):
            return None
        if residual:
            # It will run later than it did, which would reorder the updates of shared statistics.
            if any(self._reads[inputs[position]] > 1 for position in operation.mutated):
                return None
            more = {"adds": True}
        return [self(NORMALIZED, *inputs, *residual, **operation.given | more)]
