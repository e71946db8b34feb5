"""What passes that look at formulas and their readers ask about a graph."""

from collections import defaultdict

from mxfront._ir.graph import Entry, Node
from mxfront._ir.spelling import may_share
from mxfront._ops.formulas import FORMULA, Program, program_of
from mxfront._ops.fused import _fused_elementwise
from mxfront._passes.tuning.tuner import Tuner


class FusedReader(Tuner):
    """A tuner that knows the old graph's `readers`, of which None is the caller, and formulas."""

    gives_new_arrays = True

    def enter(self, variant: None) -> None:
        super().enter(variant)
        self.readers: dict[Entry, set[Node | None]] = defaultdict(set)
        for head in self.body.heads:
            self.readers[head].add(None)
        for node in self.body.nodes:
            for entry in node.inputs:
                self.readers[entry].add(node)

    def program(self, node: Node) -> Program | None:
        """Return the steps of an elementwise node of float32, whether it is fused or not."""
        operation, entries = node.operation, (*node.inputs, (node, 0))
        is_fused = operation.op is _fused_elementwise
        if not (is_fused or operation.op in FORMULA) or may_share(operation):
            return None
        if not self.all_floats(entries):
            return None
        given: Program | None = operation.attrs.get("program")
        return given if is_fused else program_of(operation, list(map(self.shape, entries)))
