"""Computing now what does not depend on a graph's inputs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.errors import MXNetError
from mxfront._core.modes import switched
from mxfront._ir import control
from mxfront._ir.effects import is_instruction
from mxfront._ir.functions import bodies_of
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.spelling import may_share, spelling_of
from mxfront._ir.values import ON_NUMBERS, PRIMITIVES
from mxfront._ir.view.graph import Graph
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.inference import is_complete
from mxfront._ops.operation import Operation
from mxfront._passes.manager import define_pass
from mxfront._passes.rewriter import Rewriter

MAX_ELEMENTS = 1 << 16  # Of an array that is computed.
MAX_EXPONENT = 1 << 10  # Python's integers have no bound of their own.

_WITH_NUMBER = {ops.broadcasting: ops for ops in BINARY.values() if ops.broadcasting in ON_NUMBERS}
_FAILURES = (MXNetError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def _is_number(value: Any) -> bool:
    return type(value) is float or (type(value) in (int, bool) and abs(value) < 1 << 63)


def _is_literal(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_number, value))
    return value is None or type(value) is str or _is_number(value)


def _on_arrays(operation: Operation, values: Sequence[Any]) -> Sequence[Any] | None:
    count, unknown = len(values), [None] * operation.num_outputs
    shapes: Any = operation.deduce_shapes([*(x.shape for x in values), *unknown], 1, True)[count:]
    dtypes = operation.deduce_dtypes([*(x.dtype for x in values), *unknown])
    # What is left open here, the rest of the graph or the data decides.
    if None in dtypes or not all(is_complete(s) and math.prod(s) <= MAX_ELEMENTS for s in shapes):
        return None
    return dispatch.invoke(operation, values)


def _computed(operation: Operation, values: Sequence[Any]) -> Sequence[Any] | None:
    op, attrs = operation.op, operation.attrs
    if op is control.CONSTANT:  # A held array may be changed later, or carry a gradient.
        result = attrs["value"].value
    elif op is control.APPLY and all(map(_is_literal, values)):
        result = PRIMITIVES[attrs["primitive"]].make(*attrs["detail"])(*values)
    elif op in control.INSTRUCTIONS or op in control.LOWERED or operation.reads_mode:
        return None
    elif all(isinstance(value, array.Array) for value in values):
        return _on_arrays(operation, values)
    elif op in ON_NUMBERS and all(map(_is_number, values)):
        if op in BINARY["power"] and max(*values, attrs.get("scalar", 0)) > MAX_EXPONENT:
            return None
        result = ON_NUMBERS[op](operation)(*values)
    else:
        return None
    return [result] if _is_literal(result) else None


def _filled(value: Any) -> Entry | None:
    """Return a node of MXNet's own for an array whose elements are all the same."""
    view = value._view
    if not (view.ndim and view.size) or view.dtype == bool:
        return None
    first = view.flat[0].item()
    # MXNet reads the value as a double.
    if not abs(first) <= 1 << 53 or view.tobytes() != np.full_like(view, first).tobytes():
        return None
    return control.operate("_full", [], shape=view.shape, dtype=view.dtype.name, value=first)[0]


class _Folder(Rewriter):
    """`_known` has the values of new entries, whether or not they were replaced."""

    def __init__(self, graph: Graph, embed: bool) -> None:
        super().__init__(graph)
        self._embed = embed

    def enter(self, variant: None) -> None:
        body = self.body
        self._volatile, self._tainted = self.effects.volatile(body), self.effects.tainted(body)
        self._known: dict[Entry, Any] = {}
        # An array that reaches the user must be a new one at every run.
        self._escaping = set(body.heads)
        for node in body.nodes:
            if is_instruction(node) or may_share(node.operation):
                self._escaping.update(node.inputs)

    def visit(self, node: Node, inputs: list[Entry]) -> Sequence[Entry] | None:
        copy = self.copy(node, inputs)
        known = self._known
        if not self.effects.acts(node) and all(entry in known for entry in copy.inputs):
            try:
                values = _computed(node.operation, [known[entry] for entry in copy.inputs])
            except _FAILURES:  # The error belongs to the run, which may never come here.
                return None
            if values and not (node in self._volatile and isinstance(values[0], array.Array)):
                entries = [self._standing_for(node, copy, i, v) for i, v in enumerate(values)]
                known.update(zip(entries, values, strict=True))
                return entries
        if node.operation.op is control.APPLY:
            return None if node in self._tainted else self._unpacked(copy)
        return self._with_condition(copy) or self._with_number(copy)

    def _standing_for(self, node: Node, copy: Node, output: int, value: Any) -> Entry:
        if not node.inputs:
            return copy, output
        if not isinstance(value, array.Array):
            return control.constant(value)
        if filled := _filled(value):
            return filled
        if not self._embed:
            return copy, output
        held = control.constant(value)
        return control.operate("_copy", [held])[0] if (node, output) in self._escaping else held

    def _with_condition(self, node: Node) -> Sequence[Entry] | None:
        """Turn a branch's known array into a bool, by which dead-code elimination decides it."""
        value = self._known.get(node.inputs[0]) if node.operation.op is control.IF else None
        if not isinstance(value, array.Array) or value._view.size != 1:
            return None
        inputs = (control.constant(bool(value)), *node.inputs[1:])
        return outputs_of(Node(node.operation, inputs, node.name, node.annotations))

    def _with_number(self, node: Node) -> Sequence[Entry] | None:
        """Make an operand that is a known number into an attribute."""
        if operators := _WITH_NUMBER.get(node.operation.op):
            for position, op in ((1, operators.scalar), (0, operators.reflected)):
                number = self._known.get(node.inputs[position])
                if _is_number(number) and type(number) is not bool and op in ON_NUMBERS:
                    spelling = spelling_of(node.operation)
                    if spelling and not position:
                        spelling = spelling._replace(form="reflected")
                    spelt = spelling.attribute() if spelling else {}
                    return control.operate(op, [node.inputs[1 - position]], scalar=number, **spelt)
        return None

    def _unpacked(self, node: Node) -> Sequence[Entry] | None:
        """Read data straight from the node that packs it."""
        source = node.inputs[0][0].operation if node.inputs else None
        if source is None or source.op is not control.APPLY or source.attrs["primitive"] != "pack":
            return None
        parts, (kind, *form) = node.inputs[0][0].inputs, source.attrs["detail"]
        if kind == "list" and self.effects.anything_writes:
            return None
        positions: dict[Any, int] = {name: i for i, name in enumerate(form[1] if form[1:] else ())}
        if kind != "dataclass":
            positions |= {i: i for i in range(len(parts))}
        match node.operation.attrs["primitive"], node.operation.attrs["detail"]:
            case "unpack", (count,) if kind != "dataclass" and count == len(parts):
                return node.inputs
            case "sequence", () if kind != "dataclass":
                return node.inputs
            case "field", (which,) if which in positions:
                return [parts[positions[which]]]
        return None


@define_pass
def fold_constants(graph: Graph, *, embed: bool = False) -> Graph:
    """Replace the nodes whose values are known by those values.

    MXNet has no node for an array of differing elements. So one is stored only with `embed`, or in
    a graph that needs the extension format anyway.
    """
    operations = {node.operation for body in bodies_of(graph._ir) for node in body.nodes}
    embed = embed or any(each and each.op in control.INSTRUCTIONS for each in operations)
    with switched(recording=False, training=None):
        return _Folder(graph, embed).run()
