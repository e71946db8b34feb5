"""Taking out of a graph what depends on its weights alone, so that it is computed only once."""

import math
from collections.abc import Container
from typing import NamedTuple

from mxfront._ir import control
from mxfront._ir import graph as ir
from mxfront._ir.effects import is_pure
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.view.graph import Graph
from mxfront._ir.view.keys import promised
from mxfront._ops.nn.batch_norm import FACTORS
from mxfront._ops.nn.fused_layer import LAYER
from mxfront._ops.quantization.integers import INTEGER_LAYER
from mxfront._ops.quantization.linear import DEQUANTIZE
from mxfront._ops.rules import HAS_SETTINGS, WEIGHTS
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.tuner import Tuner

_LAYERS = (LAYER, INTEGER_LAYER)
_OF_THE_DATA = ("data", "residual", "out")  # How those roles start.


class Hoisted(NamedTuple):
    """New variables, and the graph whose heads are their values.

    If there are `CHECKS`, the last of those values has the flag of each.
    """

    variables: list[Node]
    graph: ir.Graph


# By the number of each layer that folds: an output that says if its weights do not allow that.
CHECKS = promised("checks", dict[int, Entry])
HOISTED = promised("hoisted", Hoisted)


def preparable(body: ir.Graph, pinned: Container[Node]) -> set[Node]:
    """Return the nodes that pure operators, none of them a layer, compute from variables."""
    found: set[Node] = set()
    for node in body.nodes:
        is_plain = node.operation is None or (node.operation.op not in _LAYERS and is_pure(node))
        if is_plain and node not in pinned and all(source in found for source, _ in node.inputs):
            found.add(node)
    return found


@define_pass(needs=[TYPES, CHECKS], gives=[HOISTED])
def hoist(graph: Graph) -> Graph:
    """Replace the values that layers and normalisations derive from weights with variables."""
    hoister = _Hoister(graph)
    rest = hoister.run_if_any(LAYER, FACTORS, *WEIGHTS, *HAS_SETTINGS)
    used = set(rest._ir.inputs)
    kept = {entry: variable for entry, variable in hoister.variables.items() if variable in used}
    if checks := list(graph[CHECKS].values()):
        kept[control.operate("Concat", checks, dim=0)[0]] = Node(None, (), "flags")
    rest[HOISTED] = Hoisted(list(kept.values()), ir.Graph(tuple(kept)))
    return rest


class _Hoister(Tuner):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.variables: dict[Entry, Node] = {}

    def enter(self, variant: None) -> None:
        super().enter(variant)
        self._ready = set() if self.function else preparable(self.body, self.pinned)
        self._settings: set[Node] = set()  # What comes of single numbers alone.
        for node in filter(self._ready.__contains__, self.body.nodes):
            is_number = self.dtype((node, 0)) and math.prod(self.shape((node, 0))) == 1
            if all(x in self._settings for x, _ in node.inputs) if node.operation else is_number:
                self._settings.add(node)

    def tuned(self, node: Node, inputs: list[Entry]) -> list[Entry]:
        roles = node.operation.attrs["roles"] if node.operation.op in _LAYERS else ()
        weights = WEIGHTS.get(node.operation.op, ())
        for i, (source, _) in enumerate(node.inputs):
            is_derived = source in self._ready and source.operation is not None
            is_weight = not roles[i].startswith(_OF_THE_DATA) if roles else i in weights
            is_weight = is_weight or (is_derived and not roles and self._is_stored(source, node))
            is_setting = source in self._settings and node.operation.op in HAS_SETTINGS
            if is_derived and (is_weight or is_setting or source.operation.op is FACTORS):
                inputs[i] = self._variable_for(node.inputs[i])
        return outputs_of(self.copy(node, inputs))

    def _is_stored(self, source: Node, reader: Node) -> bool:
        """Say whether a node dequantises a weight: by channels, or as a vector or a table."""
        entries = *source.inputs[:2], (reader, 0)
        if source.operation.op is not DEQUANTIZE or not all(map(self.dtype, entries)):
            return False
        size, scales, result = (math.prod(self.shape(entry)) for entry in entries)
        is_operand = len(reader.inputs) > 1 and result != size
        return scales > 1 or (is_operand and len(self.shape(entries[0])) <= 2)

    def _variable_for(self, entry: Entry) -> Entry:
        if entry not in self.variables:
            self.variables[entry] = Node(None, (), f"{entry[0].name}_prepared{len(self.variables)}")
            if entry in self.types:
                self.types[self.variables[entry], 0] = self.types[entry]
        return self.variables[entry], 0
