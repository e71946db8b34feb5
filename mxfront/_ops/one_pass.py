"""The gradient of an elementwise operator in one pass over memory, in eager code.

A rule is written with operators, each of which would make an array. Where they all have formulas,
the rule is traced into one program. That stands in for it unless the backward pass is recorded.
"""

import copy
from collections.abc import Callable, Sequence
from functools import partial, partialmethod
from math import prod
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.locks import cached_property
from mxfront._core.modes import modes
from mxfront._ops.attribute_types import Ints
from mxfront._ops.derivative import Derivative, Ops
from mxfront._ops.formulas import FORMULA, Term, Writer
from mxfront._ops.fused import _fused_elementwise
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import find

_LEAST = 1024  # Elements. With fewer, tracing takes longer than many calls would save.


class _UntraceableError(Exception):
    """The rule does something that a program cannot."""


class _Traced:
    """A value as a rule takes it. A stand-in has no term."""

    def __init__(self, tracer: "_Tracer", term: Term | None) -> None:
        self.tracer, self.term = tracer, term

    def _sign(self, name: str, other: Any) -> "_Traced":
        if isinstance(other, _Traced):
            return self.tracer.call(f"broadcast_{name}", self, other)
        return self.tracer.call(f"_{name}_scalar", self, scalar=other)

    def _reflected(self, name: str, other: float) -> "_Traced":
        return self.tracer.call(f"_r{name}_scalar", self, scalar=other)

    def __neg__(self) -> "_Traced":
        return self.tracer.call("negative", self)

    __add__ = __radd__ = partialmethod(_sign, "plus")
    __mul__ = __rmul__ = partialmethod(_sign, "mul")
    __sub__, __rsub__ = partialmethod(_sign, "minus"), partialmethod(_reflected, "minus")
    __truediv__, __rtruediv__ = partialmethod(_sign, "div"), partialmethod(_reflected, "div")
    __pow__ = partialmethod(_sign, "power")
    __lt__, __le__ = partialmethod(_sign, "lesser"), partialmethod(_sign, "lesser_equal")
    __gt__, __ge__ = partialmethod(_sign, "greater"), partialmethod(_sign, "greater_equal")
    __eq__, __ne__ = partialmethod(_sign, "equal"), partialmethod(_sign, "not_equal")
    __hash__ = object.__hash__


class _Tracer:
    """The `F` of a rule that is being traced."""

    def __init__(self, shape: Ints) -> None:
        self.writer, self.calls = Writer(shape), 0

    def __getattr__(self, name: str) -> Callable[..., _Traced]:
        return partial(self.call, name)

    def call(self, name: str, *arguments: Any, **attrs: Any) -> _Traced:
        op, self.calls = find(name), self.calls + 1
        if name == "zeros_like":
            return _Traced(self, self.writer.number(0))
        terms = [each.term for each in arguments if isinstance(each, _Traced)]
        attrs.update(zip(op.attributes, arguments[len(terms) :], strict=False))
        known = [term for term in terms if term]
        if op not in FORMULA or len(known) < len(terms):
            raise _UntraceableError
        if not (result := self.writer.operation(bind(op, attrs), known)):
            raise _UntraceableError
        return _Traced(self, result)


class _InOnePass:
    """A rule for an operation with one output, given the shapes of its inputs and of that."""

    def __init__(self, derivative: Derivative, shapes: Sequence[Ints]) -> None:
        self._rule, self._places, self._shapes = derivative.rule, derivative.arguments, shapes

    def __call__(self, F: Ops, *arguments: Any) -> Any:
        if modes.recording or not self._program:
            return self._rule(F, *arguments)
        operation, reads = self._program
        inputs = [arguments[i] if j is None else arguments[i][j] for i, j in reads]
        if all(isinstance(x, array.Array) and x._type is np.float32 for x in inputs):
            return dispatch.invoke(operation, inputs)[0]
        return self._rule(F, *arguments)

    @cached_property
    def _program(self) -> tuple[Operation, list[tuple[int, int | None]]] | None:
        """The fused operation, and for each of its inputs an argument and a position in that."""
        count, tracer = len(self._shapes), _Tracer(self._shapes[-1])
        shapes = [*self._shapes, *[None] * count, self._shapes[-1]]  # As in a rule's pool.
        reads: list[tuple[int, int | None]] = []

        def traced(shape: Ints | None, read: tuple[int, int | None]) -> _Traced:
            reads.append(read)
            term = None if shape is None else tracer.writer.input(len(reads) - 1, len(shape))
            return _Traced(tracer, term)

        arguments = [
            [traced(shape, (i, j)) for j, shape in enumerate([*shapes, None][place])]
            if isinstance(place, slice)
            else traced(shapes[place], (i, None)) if place >= 0
            else None
            for i, place in enumerate(self._places)
        ]  # fmt: skip
        try:
            result = self._rule(tracer, *arguments)
        except _UntraceableError:
            return None
        if tracer.calls < 2 or not (isinstance(result, _Traced) and result.term):
            return None
        steps = tracer.writer.program(result.term)
        used = [step[1] for step in steps if step[0] == "input"]
        program = tuple(("input", used.index(s[1]), s[2]) if s[0] == "input" else s for s in steps)
        return bind(_fused_elementwise, {"program": program}), [reads[i] for i in used]


def in_one_pass(
    derivatives: list[Derivative],
    operation: Operation,
    shapes: Sequence[Any],
    dtypes: Sequence[Any],
) -> list[Derivative]:
    """Return an operation's rules, made to take one pass each where that is possible and pays."""
    if operation.op not in FORMULA or operation.num_outputs > 1 or set(dtypes) != {np.float32}:
        return derivatives
    if prod(shapes[-1]) < _LEAST:
        return derivatives
    quicker = list(map(copy.copy, derivatives))
    for derivative in quicker:
        derivative.rule = _InOnePass(derivative, shapes)
    return quicker
