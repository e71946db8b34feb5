"""What passes that look at formulas and their readers ask about a graph."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from mxfront._ir.graph import Entry, Node
from mxfront._ir.spelling import may_share
from mxfront._ops.formulas import FORMULA, Program, Step, program_of
from mxfront._ops.fused import _fused_elementwise
from mxfront._passes.tuning.tuner import Tuner


def peeled(
    program: Program, primitives: dict[str, str], operand: Callable[[Step, str], Any]
) -> tuple[Step, dict[str, Any]]:
    """Take steps off a formula's end, each of which may be absent. `primitives` has them by role.

    `operand` says what a step's other side gives for a role, or None. Return the step that is
    left, and what it gave.
    """
    step, found = program[-1], {}
    for role, primitive in primitives.items():
        sides = [program[i] for i in step[1:]] if step[0] == primitive else []
        for inner, leaf in (sides, sides[::-1]) if sides else ():
            if (value := operand(leaf, role)) is not None:
                step, found[role] = inner, value
                break
    return step, found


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
