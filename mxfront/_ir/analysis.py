"""Sizes across calls: which functions preserve dimensions, and where a body waits for a size."""

from typing import Any, TypeAlias

from mxfront._ir import control
from mxfront._ir.functions import Function, called_from, callees, reachable
from mxfront._ir.graph import Entry, Node
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.inference import same_shape
from mxfront._ops.operation import Operation
from mxfront._ops.rules import SINGLE_ELEMENT

# The parameters whose shapes broadcast to a value's own. The empty set is a single element, and
# None is any other shape.
Mark: TypeAlias = frozenset[int] | None

_OPEN: Any = object()  # The mark of a recursive call that is not yet known to return.
_SINGLE: frozenset[int] = frozenset()
_BROADCASTING = frozenset(operators.broadcasting for operators in BINARY.values())


def targets(operation: Operation) -> list[Function]:
    """Return the functions of which a node calls one, if it is a call."""
    if operation.op in control.LOWERED:
        return [control.LOWERED[operation.op](operation)]
    return list(callees(operation).values()) if operation.op in (control.CALL, control.IF) else []


def arguments(node: Node) -> tuple[Entry, ...]:
    """Return the inputs that a call passes on."""
    return node.inputs[1:] if node.operation.op is control.IF else node.inputs


def marks(function: Function) -> tuple[Mark, ...]:
    """Return, for each result, the parameters whose shape it has. Sizes pass over such a call."""
    if "marks" not in function.derived:
        _mark(reachable([function], known=lambda other: "marks" in other.derived))
    found: tuple[Mark, ...] = function.derived["marks"]
    return found


def call_marks(operation: Operation) -> list[Mark]:
    """Return the `marks` that hold whichever function a call chooses."""
    if operation.op in control.LOWERED:
        return [None] * operation.num_outputs
    each = zip(*map(marks, targets(operation)), strict=True)
    return [_joined(found[0], found[-1]) for found in each]


def _mark(functions: list[Function]) -> None:
    """Find the greatest fixed point. A mark changes at most twice, so this takes linear time."""
    current = {function: (_OPEN,) * function.num_results for function in functions}
    callers: dict[Function, set[Function]] = {function: set() for function in functions}
    for function in functions:
        for callee in called_from(function.graph.nodes):
            callers.get(callee, set()).add(function)
    waiting = dict.fromkeys(reversed(functions))  # An ordered set, taken from its end.
    while waiting:
        function, _ = waiting.popitem()
        found = tuple(map(_joined, current[function], _body_marks(function, current)))
        if found != current[function]:
            current[function] = found
            waiting.update(dict.fromkeys(callers[function]))
    for function, found in current.items():
        function.derived["marks"] = tuple(None if m is _OPEN else m or None for m in found)


def _joined(first: Any, second: Any) -> Any:
    if first is _OPEN or second is _OPEN:
        return second if first is _OPEN else first
    return first if first == second else None


def _broadcast(parts: list[Any]) -> Any:
    if None in parts or _OPEN in parts:
        return None if None in parts else _OPEN
    return _SINGLE.union(*parts)


def _body_marks(function: Function, current: dict[Function, Any]) -> list[Any]:
    known: dict[Entry, Any] = {(n, 0): frozenset({i}) for i, n in enumerate(function.parameters)}
    for node in function.graph.nodes:
        operation = node.operation
        if operation is None:
            continue
        found: list[Any] = []
        if operation.op in (control.CALL, control.IF):
            given = [known.get(entry) for entry in arguments(node)]
            each = [
                [
                    mark if mark is None or mark is _OPEN else _broadcast([given[i] for i in mark])
                    for mark in current.get(callee) or callee.derived["marks"]
                ]
                for callee in targets(operation)
            ]
            found = list(map(_joined, each[0], each[-1]))
        else:
            found = [_operator_mark(operation, [known.get(entry) for entry in node.inputs])]
        known.update(((node, output), mark) for output, mark in enumerate(found))
    return [known.get(entry) for entry in function.results]


def _operator_mark(operation: Operation, inputs: list[Any]) -> Any:
    op, attrs = operation.op, operation.attrs
    if op in _BROADCASTING:
        return _broadcast(inputs)
    if op is control.APPLY and attrs["primitive"] == "in_place":
        return _broadcast(inputs)  # The `+=` of a number takes the other operand's shape.
    if op is control.APPLY and attrs["primitive"] in ("after", "assign"):
        return inputs[-1 if attrs["primitive"] == "after" else 0]
    if op.infer_shapes is same_shape:
        return next((mark for mark in inputs if mark is not None), None)
    if op.traits.get("keeps_shape"):
        return inputs[0]
    if op is control.CONSTANT:
        return _SINGLE if isinstance(attrs["value"].value, int | float) else None
    return _SINGLE if op in SINGLE_ELEMENT and SINGLE_ELEMENT[op](attrs) else None


def splits(function: Function) -> frozenset[Node]:
    """Return the nodes before which a body is split, to be compiled further at run time.

    Each is the first operator that needs a size which only running an earlier node reveals: that
    of an operator such as `boolean_mask`, or of a call that does not preserve dimensions.
    """
    found: set[Node] = set()
    unsized: set[Entry] = set()
    for node in function.graph.nodes:
        operation = node.operation
        if operation is None:
            continue
        waits = not unsized.isdisjoint(node.inputs)
        outputs = [(node, output) for output in range(operation.num_outputs)]
        if targets(operation):
            pairs = zip(outputs, call_marks(operation), strict=True)
            unsized.update(entry for entry, mark in pairs if waits or mark is None)
        elif operation.op not in control.INSTRUCTIONS:
            if waits:
                found.add(node)
                unsized.clear()
            if operation.op.infer_shapes is None or operation.op.traits.get("data_dependent"):
                unsized.update(outputs)
    return frozenset(found)
