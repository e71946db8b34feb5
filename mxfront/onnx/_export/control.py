"""Calls, branches and loops of graph functions.

In a graph, all three are calls, and a loop is a function that ends by calling itself. So the
walker keeps the *ways on*: each function that may come next, with the test for that and the
arguments. It takes them in order, and writes each once. A cycle among them becomes a `Loop`.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, TypeAlias

from mxfront._core.accel import array
from mxfront._ir import control
from mxfront._ir.functions import Function, callees
from mxfront._ir.graph import Node, outputs_of
from mxfront._ops.exporting import Unexportable
from mxfront._ops.operation import Operation
from mxfront.onnx._export.builtins import as_number
from mxfront.onnx._export.joining import Joining
from mxfront.onnx._export.library import NeedsOpset
from mxfront.onnx._export.loops import Ways, looped
from mxfront.onnx._export.model import Model
from mxfront.onnx._export.numbers import Number
from mxfront.onnx._export.walking import Abandoned, Raised, needed_by

Inside: TypeAlias = frozenset[Function] | None  # The functions within the innermost loop.

MOST_STEPS = 2_000  # Of a loop that cannot be a `Loop`, and is written out.
MOST_DEPTH = 50  # Of calls that are no tail calls.
_MOST_DOUBTFUL = 50  # Of those steps, where each is under a test.
_MOST_PEELED = 2  # Steps that are written out, in the hope that the types settle.


def _tail(function: Function) -> Node | None:
    """Return the call that gives all of a function's results."""
    node = function.results[0][0]
    is_call = node.operation and node.operation.op in (control.CALL, control.IF)
    return node if is_call and list(function.results) == outputs_of(node) else None


class Control(Joining):
    """A walker for every kind of node."""

    def __init__(self, model: Model, dialect: array.Dialect) -> None:
        super().__init__(model, dialect)
        self._calls: list[tuple[Operation, object]] = []  # Each with the subgraph that it is in.
        self._reach = cache(_reach)

    def outputs(self, operation: Operation, inputs: list[Any]) -> list[Any]:
        if operation.op not in (control.CALL, control.IF):
            return super().outputs(operation, inputs)
        nodes = self.model.nodes
        if any(own is operation and place is not nodes for own, place in self._calls):
            raise Unexportable("it calls itself to a depth that only a run can tell")
        if len(self._calls) >= MOST_DEPTH:
            raise Unexportable(f"its calls go more than {MOST_DEPTH} deep")
        self._calls.append((operation, nodes))
        try:
            ways = self._advanced(self._ways(operation, inputs), None)
        finally:
            self._calls.pop()
        if not ways:
            raise Raised
        return list(ways[None][1])

    def _ways(self, operation: Operation, inputs: Sequence[Any]) -> Ways:
        if operation.op is control.CALL:
            return {operation.attrs["function"]: (True, tuple(inputs))}
        test, args = as_number(inputs[0], bool), tuple(inputs[1:])
        then, otherwise = operation.attrs["then"], operation.attrs["otherwise"]
        if not isinstance(test, Number) or then is otherwise:
            return {then if then is otherwise or test else otherwise: (True, args)}
        return {then: (test, args), otherwise: (Number(~test.tensor), args)}

    def _entered(self, function: Function, args: Sequence[Any]) -> Ways:
        """Write a function up to its tail call."""
        tail = _tail(function)
        known: dict[Node, Sequence[Any]] = {
            p: [x] for p, x in zip(function.parameters, args, strict=True)
        }
        try:
            self.values([node for node in needed_by(function.graph) if node is not tail], known)
        except Raised:
            return {}
        given = self.results(function, known, tail.inputs if tail else function.results)
        return self._ways(tail.operation, given) if tail else {None: (True, tuple(given))}

    def _advanced(self, ways: Ways, inside: Inside) -> Ways:
        """Take ways on until each one returns, or leaves the functions `inside`."""
        peeled: Counter[Function] = Counter()
        failures: dict[Function, str] = {}

        def step(function: Function, args: Sequence[Any]) -> Ways:
            if function in self._reach(function, inside):
                if (
                    peeled[function] <= _MOST_PEELED
                    and (found := self._loop(function, args, inside, failures)) is not None
                ):
                    return found
                peeled[function] += 1
                if peeled[function] > (MOST_STEPS if len(ways) == 1 else _MOST_DOUBTFUL):
                    raise Unexportable(f"{function} cannot be a loop: {failures[function]}")
            return self._entered(function, args)

        while ready := [f for f in ways if f and (inside is None or f in inside)]:
            reach = {f: self._reach(f, inside) for f in ready}
            first = next(f for f in ready if all(f not in reach[g] or g in reach[f] for g in ready))
            test, args = ways[first]
            rest = {key: way for key, way in ways.items() if key is not first}
            if not rest:
                ways = step(first, args)
                continue
            other, (_, others_args) = next(iter(rest.items()))
            if len(rest) == 1 and other in reach and other not in reach[first]:
                otherwise = partial(step, other, others_args)
            else:
                otherwise = partial(dict, rest if len(rest) > 1 else {other: (True, others_args)})
            ways = self.either(test, list(ways.values()), partial(step, first, args), otherwise)
        return ways

    def _loop(
        self, header: Function, args: Sequence[Any], inside: Inside, failures: dict[Function, str]
    ) -> Ways | None:
        """Return the ways out of a loop; or note why it cannot be written, as it starts now."""
        cycle = (f for f in self._reach(header, inside) if header in self._reach(f, inside))
        body = frozenset(f for f in cycle if inside is None or f in inside) - {header}
        earlier = dict(self.refusals)
        try:
            return looped(
                self, header, args, lambda own: self._advanced(self._entered(header, own), body)
            )
        except Abandoned:
            new = [refusal for node, refusal in self.refusals.items() if node not in earlier]
            if not new or any(each.opset for each in new):
                raise
            failures[header], self.refusals = new[0].reason, earlier
        except NeedsOpset:
            raise
        except Unexportable as error:
            failures[header] = str(error)
        return None


def _reach(function: Function, inside: Inside) -> set[Function]:
    """Return the functions that may follow one, by way of those `inside`."""
    found: set[Function] = set()
    waiting = [function]
    while waiting:
        tail = _tail(waiting.pop())
        new = set(callees(tail.operation if tail else None).values()) - found
        found |= new
        waiting += new if inside is None else new & inside
    return found
