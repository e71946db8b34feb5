"""A function's nodes as a list of steps, with the small functions that it calls spliced in."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from mxfront._core.accel import numeric
from mxfront._ir import analysis, control, values
from mxfront._ir.effects import may_write
from mxfront._ir.functions import Function, called_from, reachable
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.spelling import as_spelt, number_of, spelling_of

_MOST_SPLICED = 300  # Nodes, with those of the functions that a function calls.
_MOST_ITEMS = 30  # In a key, which has a bit for each.
_ATTRIBUTES = ("shape", "size", "ndim", "T", "real", "imag")
_SIGNS = values.SIGNS | {"negative": operator.neg, "abs": operator.abs}


class NotNumPy(Exception):
    """A function has a node that only the rest of the VM can run."""


class Kind(IntEnum):
    """What a step does. `function` does the same for any objects, given the sources."""

    BINARY = 0  # The sign in row `detail`.
    AUGMENTED = 1  # Its `+=`, on what nothing else refers to.
    IN_PLACE = 2  # Its `+=`.
    UNARY = 3
    GET = (
        4  # The sources are the data and the key. Each bit of `detail` is a slice, which has three.
    )
    SET = 5  # Likewise, with the value before the key.
    LIBRARY = 6  # Call `function`. The last sources belong to `keywords`.
    METHOD = 7  # Likewise with `ours`, if the first source is our array.
    BUILTIN = 8
    MATH = 9
    TUPLE = 10
    APPLY = 11
    MOVE = 12
    JUMP = 13  # Go to the instruction `detail`.
    JUMP_UNLESS = 14
    JUMP_IF = 15
    CALL = 16  # Enter the procedure `detail`, whose name is `function`.
    TAIL_CALL = 17
    RETURN = 18
    CHOICE = 19  # Run one of two `arms`. Assembly turns it into jumps.


@dataclass(eq=False)
class Value:
    """What one register holds for a while."""

    is_constant: bool = False
    constant: Any = None


class Body(NamedTuple):
    """Steps, and the values that they end with."""

    steps: list["Step"]
    results: Sequence[Value]


@dataclass(eq=False)
class Step:
    """An instruction, whose sources and targets are values until assembly makes them registers."""

    kind: Kind
    sources: Sequence[Any]
    function: Any = None
    detail: Any = 0
    keywords: tuple[str, ...] = ()
    ours: Any = None
    targets: Sequence[Any] = field(default_factory=lambda: [Value()])
    arms: Sequence[Body] = ()
    writes: bool = False
    defers: bool = False
    name: str = ""  # Of the method, attribute or primitive, or of what it packs.
    expired: Sequence[int] = ()  # The positions of the sources that nothing reads later.

    def reads(self) -> Iterator[Value]:
        """Yield its sources, and those within its arms."""
        yield from self.sources
        for arm in self.arms:
            yield from (value for step in arm.steps for value in step.reads())
            yield from arm.results


class Block(NamedTuple):
    """A function's body. If that ends in a call, `results` are what it passes to the `callees`.

    Of two callees, the first is for a `condition` that is true.
    """

    steps: list[Step]
    results: Sequence[Value]
    callees: Sequence[Function] = ()
    condition: Value | None = None


class Reader:
    """Reads the functions that one function reaches."""

    def __init__(self, root: Function) -> None:
        self._sizes: dict[Function, int] = {}  # Of those to splice in. None is part of a loop.
        for function in reachable([root]):
            callees = list(called_from(function.graph.nodes))
            size = len(function.graph.nodes) + sum(
                self._sizes.get(f, _MOST_SPLICED) for f in callees
            )
            if size < _MOST_SPLICED:
                self._sizes[function] = size

    def block(self, function: Function, parameters: Sequence[Value]) -> Block:
        """Return a function's steps, and the call that ends it if that is not spliced in."""
        last = function.results[0][0]
        callees = analysis.targets(last.operation) if last.operation else []
        if self._splices(callees) or list(function.results) != outputs_of(last):
            return Block(*self._body(function, parameters, function.results))
        steps, given = self._body(function, parameters, last.inputs, last)
        is_choice = len(callees) == 2
        return Block(steps, given[is_choice:], callees, given[0] if is_choice else None)

    def _splices(self, callees: Sequence[Function]) -> bool:
        return all(callee in self._sizes for callee in callees)

    def _body(
        self,
        function: Function,
        parameters: Sequence[Value],
        ends: Sequence[Entry],
        last: Any = None,
    ) -> Body:
        steps: list[Step] = []
        found: dict[Node, Sequence[Value]] = {
            node: [value] for node, value in zip(function.parameters, parameters, strict=True)
        }
        for node in function.graph.nodes:
            if node.operation is not None and node is not last:
                sources = [found[source][output] for source, output in node.inputs]
                found[node] = self._add(node, sources, steps)
        return Body(steps, [found[source][output] for source, output in ends])

    def _add(self, node: Node, sources: list[Value], steps: list[Step]) -> Sequence[Value]:
        """Add the steps of a node, and return its outputs."""
        operation = node.operation
        if operation.op is control.CONSTANT:
            return [_constant(operation.attrs["value"].value)]
        if control.primitive_of(node) == "after":
            return sources[-1:]
        if operation.op is control.CALL:
            body = self._called(operation.attrs["function"], sources)
            steps += body.steps
            return body.results
        if operation.op is control.IF:
            arms = [self._called(callee, sources[1:]) for callee in analysis.targets(operation)]
            targets = [Value() for _ in arms[0].results]
            writes = any(step.writes for arm in arms for step in arm.steps)
            steps.append(Step(Kind.CHOICE, sources[:1], targets=targets, arms=arms, writes=writes))
            return targets
        step = (_primitive if operation.op is control.APPLY else _spelt)(operation, sources)
        step.writes = may_write(operation)
        if name := control.primitive_of(node):
            step.name = (
                operation.attrs["detail"][0] if name in ("method", "field", "pack") else name
            )
        steps.append(step)
        return step.targets or sources[:1]

    def _called(self, callee: Function, sources: Sequence[Value]) -> Body:
        if callee in self._sizes:
            return self._body(callee, sources, callee.results)
        targets = [Value() for _ in callee.results]
        call = Step(Kind.CALL, sources, callee.name, callee, targets=targets, writes=True)
        return Body([call], targets)


def _constant(value: Any) -> Value:
    return Value(True, value)


def _sign(kind: Kind, sign: Any, sources: Sequence[Value], function: Any = None) -> Step:
    return Step(kind, sources, function or sign, numeric.SIGN_FUNCTIONS.index(sign))


def _method(name: str, keywords: Sequence[str], sources: Sequence[Value]) -> Step:
    function = values.PRIMITIVES["method"].make(name, tuple(keywords))
    ours = numeric.method_named(name)
    return Step(Kind.METHOD if ours else Kind.APPLY, sources, function, 0, tuple(keywords), ours)


def _spelt(operation: Any, sources: list[Value]) -> Step:
    """Return the step of an operator that the source has as a sign or a method."""
    spelling = spelling_of(operation)
    if spelling is None or operation.num_visible != 1:
        raise NotNumPy
    form, name, args, keywords = spelling
    if form == "method":
        fixed = map(_constant, (*args, *dict(keywords).values()))
        return _method(name, list(dict(keywords)), [*sources, *fixed])
    if "scalar" in operation.attrs:
        scalar = _constant(number_of(operation))
        sources = [scalar, *sources] if form == "reflected" else [*sources, scalar]
    if form != "augmented":
        return _sign(Kind.BINARY if len(sources) == 2 else Kind.UNARY, _SIGNS[name], sources)
    spelt: Any = as_spelt(operation)
    function = spelt if operation.arity == 2 else lambda target, _: spelt(target)
    return _sign(Kind.AUGMENTED, _SIGNS[name], sources, function)


def _keyed(kind: Kind, template: Sequence[Any], first: list[Value], rest: list[Value]) -> Step:
    remaining = iter(rest)
    flat = (bound for item in template for bound in (item if isinstance(item, tuple) else [item]))
    key = [next(remaining) if x == "value" else _constant(... if x == "..." else x) for x in flat]
    slices = sum(isinstance(item, tuple) << position for position, item in enumerate(template))
    return Step(kind, [*first, *key], detail=slices, targets=[Value()] * (kind is Kind.GET))


def _call(function: Callable[..., Any], sources: list[Value], keywords: Sequence[str] = ()) -> Step:
    for kind, table in ((Kind.BUILTIN, numeric.BUILTINS), (Kind.MATH, numeric.MATH)):
        if sources and not keywords and any(function is each for each in table):
            return Step(kind, sources, function, table.index(function))
    if any(function is each for each in numeric.SIGN_FUNCTIONS):
        return _sign(Kind.BINARY if len(sources) == 2 else Kind.UNARY, function, sources)
    return Step(Kind.LIBRARY, sources, function, keywords=tuple(keywords))


def _primitive(operation: Any, sources: list[Value]) -> Step:
    name, detail = operation.attrs["primitive"], operation.attrs["detail"]
    function = values.PRIMITIVES[name].make(*detail)
    match name, detail:
        case "subscript", _ if 0 < len(detail) <= _MOST_ITEMS:
            return _keyed(Kind.GET, detail, sources[:1], sources[1:])
        case "assign", _ if 0 < len(detail) <= _MOST_ITEMS:
            return _keyed(Kind.SET, detail, sources[:2], sources[2:])
        case "field", [int(position)]:
            return _keyed(Kind.GET, [position], sources, [])
        case "field", [str(attribute)] if attribute in _ATTRIBUTES:
            return Step(Kind.APPLY, sources, operator.attrgetter(attribute))
        case "pack", ["tuple", *_]:
            return Step(Kind.TUPLE, sources)
        case "in_place", [sign]:
            return _sign(
                Kind.IN_PLACE, _SIGNS.get(sign) or getattr(operator, sign), sources, function
            )
        case "method", [method, keywords]:
            return _method(method, keywords, sources)
        case "function", [path, keywords]:
            return _call(values._array_function(path), sources, keywords)
    return _call(function, sources)
