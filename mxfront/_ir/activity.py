"""Where a gradient flows in a body, and which operators' rules hold there.

A rule is for arrays, and for the operator as `mx.nd` has it. A function's values may be numbers or
data too, and its signs and methods those of another dialect.
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum

import numpy as np

from mxfront._core.accel import array
from mxfront._ir import control
from mxfront._ir.graph import Entry, Graph, Node
from mxfront._ir.rules import FIT
from mxfront._ir.spelling import ALIKE, spelling_of
from mxfront._ir.values import ON_NUMBERS
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.composites import COMPOSITE
from mxfront._ops.operation import Operation
from mxfront._ops.registry import find

READS = ("field", "subscript")  # The primitives that give a part of their first input.

# Primitives through none of whose inputs a gradient flows, and through only the first.
_INERT = ("range", "dtype", "eq", "ne", "gradient_ones", "gradient_any")
_FROM_FIRST = (*READS, "gradient_part", "gradient_whole", "gradient_or_zeros", "gradient_if")
# Their rules are only arithmetic, which holds for numbers and for mixed dtypes too.
_ARITHMETIC = {
    find("negative"),
    *(op for name in ("add", "subtract", "multiply", "divide") for op in BINARY[name]),
}
_ON_TUPLES = {BINARY["add"].broadcasting, BINARY["multiply"].broadcasting, find("_mul_scalar")}


class Kind(IntEnum):
    """What a value is sure to be. Each says more than the one before."""

    ANY = 0
    NUMERIC = 1  # An array or a number.
    ARRAY = 2


class Activity:
    """The analysis of one body, given the kinds of its inputs and those that are varied.

    `nodes` are those through which a gradient flows, from the heads to the varied inputs.
    """

    def __init__(self, body: Graph, kinds: Mapping[Node, Kind], varied: Sequence[Node]) -> None:
        self._kinds = {(node, 0): kind for node, kind in kinds.items()}
        self._varied = set(varied)
        operators = [node for node in body.nodes if node.operation]
        for node in operators:
            if not (node.operation.op in ON_NUMBERS or _is_open(node.operation)):
                self._kinds.update(dict.fromkeys(node.inputs, Kind.ARRAY))  # Or else it raises.
        for node in operators:
            if self.flowing(node):
                self._varied.add(node)
            for output in range(node.operation.num_outputs):
                self._kinds.setdefault((node, output), self._result_kind(node))
        self.nodes = self._varied & {node for node, _ in body.heads}
        for node in reversed(operators):
            if node in self.nodes:
                self.nodes.update(node.inputs[position][0] for position in self.flowing(node))

    def kind(self, entry: Entry) -> Kind:
        """Return what a value is sure to be."""
        return self._kinds.get(entry, Kind.ANY)

    def flowing(self, node: Node) -> list[int]:
        """Return the positions of the inputs to which a node passes a gradient."""
        op, primitive = node.operation.op, control.primitive_of(node)
        positions = range(len(node.inputs))
        if op is control.IF or op is FIT:
            positions = positions[1:]
        elif primitive in _INERT or not (
            op.traits.get("differentiable", True) or _differs_in_numpy(node.operation)
        ):
            return []
        elif control.describes(node):  # But data may have a field named "size" too.
            is_data = primitive == "field" and self.kind(node.inputs[0]) is not Kind.ARRAY
            positions = positions[:is_data]
        elif primitive in _FROM_FIRST:
            positions = positions[:1]
        return [position for position in positions if node.inputs[position][0] in self._varied]

    def on_arrays(self, node: Node) -> bool:
        """Say whether all inputs of a node are sure to be arrays."""
        return all(self.kind(entry) is Kind.ARRAY for entry in node.inputs)

    def has_rules(self, node: Node) -> bool:
        """Say whether the rules of a node's operator hold, whatever a run gives it."""
        operation = node.operation
        if _is_open(operation) or _differs_in_numpy(operation):
            return False
        is_polynomial = operation.op is BINARY["power"].scalar and operation.attrs["scalar"] >= 1
        if operation.op in _ARITHMETIC or (is_polynomial and not operation.attrs["scalar"] % 1):
            return self._result_kind(node) is not Kind.ANY
        may_promote = spelling_of(operation) and operation.op in ON_NUMBERS and node.inputs[1:]
        return self.on_arrays(node) and not may_promote

    def _result_kind(self, node: Node) -> Kind:
        op, primitive = node.operation.op, control.primitive_of(node)
        kinds = list(map(self.kind, node.inputs))
        if op is control.CONSTANT:
            is_array = isinstance(node.operation.attrs["value"].value, array.Array)
            return Kind.ARRAY if is_array else Kind.ANY
        if op is FIT:
            return kinds[0]
        if primitive in ("gradient_or_zeros", "gradient_ones", "sequence"):
            return kinds[-1]
        if op in control.INSTRUCTIONS:
            is_part = primitive in READS and kinds[0] is Kind.ARRAY and not control.describes(node)
            return Kind.ARRAY if is_part else Kind.ANY
        if op not in ON_NUMBERS or Kind.ARRAY in kinds:
            return Kind.ARRAY
        may_be_tuple = op in _ON_TUPLES and Kind.ANY in [kinds[i] for i in self.flowing(node)]
        return Kind.ANY if may_be_tuple else Kind.NUMERIC


def _is_open(operation: Operation) -> bool:
    """Say whether only a run shows the operators behind a node."""
    return operation.op in control.INSTRUCTIONS or operation.op in COMPOSITE


def _differs_in_numpy(operation: Operation) -> bool:
    """Say whether a node is a method that NumPy's dialects have too, with another meaning."""
    spelling = spelling_of(operation)
    if spelling is None or spelling.form != "method":
        return False
    if spelling.name in ALIKE:
        # To a reduction of `mx.nd`, no axes are all axes, and the third argument is `exclude`.
        return bool(operation.attrs.get("axis") == () or operation.attrs.get("exclude"))
    return hasattr(np.ndarray, spelling.name)
