"""A fused chain of ufuncs as one step on the tape, whose gradient is a fused chain again.

A `program` has a step `(ufunc's name, whether it varies, *operands)` for each link. An operand is
the position of an input or, counting on from the last of those, of an earlier step. The gradient
comes from the rules of the ufuncs' operators, which here run on values that stay pending.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial, partialmethod
from typing import Any

import numpy as np

from mxfront._core.accel import dispatch, numeric
from mxfront._core.modes import QUIET
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.attribute_types import AnyDType, Ints, Nested
from mxfront._ops.composites import primitive
from mxfront._ops.derivative import NEEDED, Ops
from mxfront._ops.formulas import FORMULA
from mxfront._ops.inference import NOTHING, Claims, Shapes, dtype_attribute, is_complete
from mxfront._ops.operation import bind
from mxfront._ops.registry import Array, Attrs, Function, Operator, find
from mxfront._ops.signatures import parameters_of, wanted_by
from mxfront.array_api._followed.elementwise import _BINARY, _UNARY
from mxfront.array_api._mirroring import mirrored

# The operator whose rules serve for each function that a chain may have.
OPERATORS = {name: find(core) for name, core in (_UNARY | _BINARY).items() if core}
OPERATORS |= {"where": find("_select"), "scalar_power": BINARY["power"].scalar}
# What each name in a program stands for.
_FUNCTIONS: dict[str, Function] = {
    **{name: each for name, each in vars(np).items() if isinstance(each, np.ufunc)},
    "where": np.where,
    "scalar_power": np.power,
}

_asarray, _broadcast_to, _sum = map(mirrored, (np.asarray, np.broadcast_to, np.sum))


def _shape(inputs: Shapes, outputs: Shapes, *, summed: Ints, keepdims: bool) -> Claims:
    if not all(map(is_complete, inputs)):
        return NOTHING
    sizes = enumerate(np.broadcast_shapes(*inputs))  # type: ignore[arg-type]
    return (), [tuple(1 if i in summed else n for i, n in sizes if keepdims or i not in summed)]


@primitive(infer=_shape, dtype=dtype_attribute, axisless=True)
def _formula(
    *operands: Array, program: Nested, varied: Ints, summed: Ints, keepdims: bool, dtype: AnyDType
) -> Any:
    """Run a chain of ufuncs, and sum its result over some axes."""
    values = list(operands)
    for name, _, *reads in program:
        if name not in _FUNCTIONS:
            raise ValueError(f"expected the name of a ufunc, got {name!r:.40}")
        values.append(_FUNCTIONS[name](*map(values.__getitem__, reads)))
    return np.sum(values[-1], summed, keepdims=keepdims)


def record(inputs: list[Any], result: Any, **attrs: object) -> None:
    """Put on the tape that `_formula` gave a result."""
    dispatch.record(bind(_formula, attrs | {"dtype": result._type}), inputs, [result])


class _Lazy:
    """An array or a pending one, as gradient rules take it."""

    def __init__(self, values: Any) -> None:
        self.values = values

    def _sign(self, name: str, *others: Any) -> "_Lazy":
        return _apply(name, self, *others)

    def _reflected(self, name: str, other: Any) -> "_Lazy":
        return _apply(name, other, self)

    def __pow__(self, other: Any) -> "_Lazy":
        return self if other == 1 else _Lazy(numeric.defer_power(self.values, _bare(other)))

    __add__ = __radd__ = partialmethod(_sign, "add")
    __mul__ = __rmul__ = partialmethod(_sign, "multiply")
    __sub__, __rsub__ = partialmethod(_sign, "subtract"), partialmethod(_reflected, "subtract")
    __truediv__, __rtruediv__ = partialmethod(_sign, "divide"), partialmethod(_reflected, "divide")
    __lt__, __le__ = partialmethod(_sign, "less"), partialmethod(_sign, "less_equal")
    __gt__, __ge__ = partialmethod(_sign, "greater"), partialmethod(_sign, "greater_equal")
    __eq__, __ne__ = partialmethod(_sign, "equal"), partialmethod(_sign, "not_equal")  # type: ignore[assignment]
    __neg__ = partialmethod(_sign, "negative")


def _bare(value: Any) -> Any:
    return value.values if type(value) is _Lazy else value


def _apply(name: str, *operands: Any) -> _Lazy:
    return _Lazy(numeric.defer(mirrored(_FUNCTIONS[name]), *map(_bare, operands)))


class _LazyOperators:
    """The `F` of the rules. What is no ufunc and has no formula in them runs as the operator."""

    def __init__(self, F: Ops) -> None:
        self._F = F

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name in _FUNCTIONS or name == "_select":
            return partial(_apply, "where" if name == "_select" else name)
        if name == "zeros_like":
            return lambda values: 0.0
        if name == "sigmoid":
            return lambda x: 1 / (1 + self.exp(-x))
        if name.endswith("_gradient"):
            return partial(FORMULA[find(name)], self)
        return partial(self._run, getattr(self._F, name))

    @staticmethod
    def _run(operator: Function, *operands: Any, **attrs: object) -> _Lazy:
        return _Lazy(
            operator(*(_asarray(numeric.settle_value(_bare(x))) for x in operands), **attrs)
        )


@cache
def _rules(op: Operator) -> list[tuple[int, Function, tuple[int, ...]]]:
    """Return an operator's rules: the input of each, and the inputs that it reads. -1 is `out`."""
    places = {"out": -1} | {name: position for position, name in enumerate(op.inputs)}
    return [
        (places[name], rule, tuple(map(places.__getitem__, parameters_of(rule).positional[2:])))
        for (name,), rule in op.gradients
    ]


def _links(
    program: Nested, count: int, varied: Ints
) -> Iterator[tuple[int, int, Function, list[int], int | None]]:
    """Yield, backwards: a step, a varying operand, its rule, what that reads, and any exponent."""
    varying = {*varied, *(place for place, step in enumerate(program, count) if step[1])}
    for place, (name, varies, *operands) in reversed(list(enumerate(program, count))):
        for position, rule, reads in _rules(OPERATORS[name]) if varies else ():
            if operands[position] in varying:
                exponent = operands[1] if name == "scalar_power" else None
                yield (
                    place,
                    operands[position],
                    rule,
                    [[*operands, place][i] for i in reads],
                    exponent,
                )


def _needed(attrs: Attrs, count: int) -> set[int]:
    """Return the inputs that the gradient reads, and `count` if it reads the result."""
    program = attrs["program"]
    last = count + len(program) - 1
    links = _links(program, count, attrs["varied"])
    needed = {each for *_, reads, exponent in links for each in (*reads, exponent)}
    has_result = last in needed and not attrs["summed"]
    for place in range(last - has_result, count - 1, -1):
        needed.update(program[place - count][2:] if place in needed else ())
    return {each for each in range(count) if each in needed} | ({count} if has_result else set())


NEEDED[_formula] = _needed


@_formula.gradient("operands")
def _(
    F: Ops, grad: Any, out: Any, operands: Any, operands_like: Any, *,
    program: Nested, varied: Ints, summed: Ints,
) -> list[Any]:  # fmt: skip
    shapes = [like.shape for like in operands_like]
    whole = np.broadcast_shapes(*shapes)
    if summed:
        grad = grad.reshape([1 if axis in summed else size for axis, size in enumerate(whole)])
    values = [*operands, *[None] * (len(program) - 1), out]
    terms = QUIET.copy().run(_pulled_back, F, grad, values, program, varied)
    gradients: list[Any] = [None] * len(shapes)
    # The largest come first, since the others are often just their sums.
    for position in sorted(terms, key=lambda each: shapes[each] != whole):
        gradients[position] = QUIET.copy().run(_summed_to, terms[position], shapes[position], whole)
    return gradients


def _pulled_back(F: Ops, grad: Any, values: list[Any], program: Nested, varied: Ints) -> Any:
    """Return the pending gradient of each varied input, before any sum over its repetitions."""
    count, lazy = len(values) - len(program), _LazyOperators(F)
    value = partial(_recomputed, values, program)
    totals = {len(values) - 1: _Lazy(grad)}
    for place, operand, rule, reads, exponent in _links(program, count, varied):
        if place in totals:
            attrs = {} if exponent is None else wanted_by(rule, {"scalar": values[exponent].item()})
            term = rule(lazy, totals[place], *map(value, reads), **attrs)
            if term is not None:
                totals[operand] = totals[operand] + term if operand in totals else term
    return {place: total.values for place, total in totals.items() if place < count}


def _recomputed(values: list[Any], program: Nested, place: int) -> _Lazy:
    if values[place] is None:
        name, _, *operands = program[place - len(values)]
        values[place] = _apply(name, *(_recomputed(values, program, i) for i in operands)).values
    return _Lazy(values[place])


def _summed_to(term: Any, shape: Sequence[int], whole: tuple[int, ...]) -> Any:
    if getattr(term, "sizes", None) != whole and getattr(term, "shape", None) != whole:
        term = _apply("multiply", term, _broadcast_to(np.True_, whole)).values
    if shape == whole:
        return numeric.settle_value(term)
    added = len(whole) - len(shape)
    axes = tuple(axis for axis in range(len(whole)) if axis < added or shape[axis - added] == 1)
    return numeric.defer(_sum, term, axes, keepdims=True).reshape(shape)
