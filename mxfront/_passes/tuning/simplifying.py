"""Replacing operators by simpler ones that give the same, and computing equal nodes once."""

from typing import Any

import numpy as np

from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.view.graph import Graph
from mxfront._ops.registry import Table
from mxfront._ops.rules import ABSORBS_ZEROS, SIMPLER
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.padding import absorbed
from mxfront._passes.tuning.tuner import Tuner


@define_pass(needs=[TYPES])
def simplify(graph: Graph, *, rules: Table[Any] = SIMPLER) -> Graph:
    """Apply some rules to float32 nodes of which only the first output is read."""
    return _Simplifier(graph, rules).run()


class _Simplifier(Tuner):
    def __init__(self, graph: Graph, rules: Table[Any]) -> None:
        super().__init__(graph)
        self._rules = rules

    def enter(self, variant: None) -> None:
        super().enter(variant)
        entries = [*self.body.heads, *(entry for node in self.body.nodes for entry in node.inputs)]
        self._needed_whole = {node for node, output in entries if output}

    def tuned(self, node: Node, inputs: list[Entry]) -> list[Entry]:
        copy, rule = self.copy(node, inputs), self._rules.get(node.operation.op)
        if rule and node not in self._needed_whole and self._suits_rules(node):
            may_pad = node.operation.op in ABSORBS_ZEROS and self.source(inputs[0])
            padded = absorbed(copy) if may_pad else None
            whole = padded if padded and self.all_floats(padded.inputs) else copy
            if simpler := rule(self, whole.inputs, whole.operation.attrs):
                return [simpler]
        return outputs_of(self.shared(copy))

    def _suits_rules(self, node: Node) -> bool:
        if not all(self.dtype(entry) and all(self.shape(entry)) for entry in node.inputs):
            return False
        dtypes = [np.dtype(self.dtype(entry)) for entry in node.inputs]
        return self.all_floats([(node, 0)]) and all(
            each == np.float32 or each.kind in ("biu" if position else "b")
            for position, each in enumerate(dtypes)
        )
