"""Arithmetic, comparisons, casts, and functions of one number."""

from functools import partial, reduce
from typing import Any, Literal

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._ops.arithmetic import BINARY
from mxfront.numpy._function import F
from mxfront.onnx._import.idioms import as_layer, as_log_softmax
from mxfront.onnx._import.reading import dtype_named, dtype_of
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, cast

_FUNCTIONS = {
    **{name: name.lower() for name in ("Abs", "Ceil", "Erf", "Exp", "Expm1", "Floor", "Log")},
    **{name: name.lower() for name in ("Log1p", "Reciprocal", "Sqrt")},
    **{name: name.lower() for name in ("Cos", "Cosh", "Sin", "Sinh", "Tan")},
    **{f"A{name}": f"arc{name}" for name in ("cos", "cosh", "sin", "sinh", "tan", "tanh")},
    "Neg": "negative",
    "Round": "_around",
    "Sign": "sign",
}
# NumPy's functions that have no gradient.
_TESTS = {
    "And": "logical_and",
    "Or": "logical_or",
    "Xor": "logical_xor",
    "Equal": "equal",
    "Greater": "greater",
    "GreaterOrEqual": "greater_equal",
    "Less": "less",
    "LessOrEqual": "less_equal",
    **{f"Bitwise{name}": f"bitwise_{name.lower()}" for name in ("And", "Or", "Xor")},
}
_UNARY_TESTS = {"Not": "logical_not", "BitwiseNot": "invert", "IsNaN": "isnan"}


def combined(name: str, lhs: Tensor, rhs: Tensor) -> Any:
    """Apply a function of `BINARY`. An operand that is one fixed number becomes an attribute."""
    operators = BINARY[name]
    for op, data, other in ((operators.scalar, lhs, rhs), (operators.reflected, rhs, lhs)):
        keeps_rank = not other._shape or len(data._shape or ()) >= other.ndim
        if other.number is not None and keeps_rank and data._type is other._type is not np.bool_:
            return F[op](data, scalar=other.number)
    return F[operators.broadcasting](lhs, rhs)


def _binary(function: Any, A: Tensor, B: Tensor, *, broadcast: bool = False, axis: int = -1) -> Any:
    """Before opset 7, `B` could lie along the axes of `A` from any one on."""
    if broadcast and axis != -1:
        for _ in range(A.ndim - axis % A.ndim - B.ndim):
            B = F.expand_dims(B, axis=-1)
    return function(A, B)


def _power(base: Tensor, exponent: Tensor) -> Tensor:
    dtype = np.float64 if exponent._type in FLOATS and base._type not in FLOATS else base._type
    return cast(combined("power", cast(base, dtype), cast(exponent, dtype)), base._type)


def _unary(function: Any, data: Tensor) -> Any:
    return function(data)


def _joined(name: str, *inputs: Tensor) -> Tensor:
    return reduce(partial(combined, name), inputs)


for _name, _ours in {"Mul": "multiply", "Div": "divide"}.items():
    rule(_name, folds=True)(partial(_binary, partial(combined, _ours)))
rule("Add", folds=True)(partial(_binary, lambda A, B: as_layer(combined("add", A, B))))
rule("Sub", folds=True)(partial(_binary, lambda A, B: as_log_softmax(combined("subtract", A, B))))
rule("Pow", folds=True)(partial(_binary, _power))
for _name, _ours in {"Sum": "add", "Max": "maximum", "Min": "minimum"}.items():
    rule(_name, folds=True)(partial(_joined, _ours))
for _name, _ours in _FUNCTIONS.items():
    rule(_name, folds=True)(partial(_unary, getattr(F, _ours)))
for _form, _table in ((_binary, _TESTS), (_unary, _UNARY_TESTS)):
    for _name, _ours in _table.items():
        rule(_name, folds=True)(partial(_form, partial(F._step_ufunc, function=_ours)))


@rule("Mean", folds=True)
def _(*inputs: Tensor) -> Any:
    return _joined("add", *inputs) / len(inputs)


@rule("Mod", folds=True)
def _(A: Tensor, B: Tensor, *, fmod: bool) -> Any:
    return (F._fmod if fmod else F._standard_remainder)(A, B)


@rule("BitShift", folds=True)
def _(X: Tensor, Y: Tensor, *, direction: Literal["LEFT", "RIGHT"]) -> Any:
    return F._step_ufunc(X, Y, function=f"{direction.lower()}_shift")


@rule("IsInf", folds=True)
def _(data: Tensor, *, detect_negative: bool, detect_positive: bool) -> Any:
    return ((data == -np.inf) & detect_negative) | ((data == np.inf) & detect_positive)


@rule("Where", folds=True)
def _(condition: Tensor, X: Tensor, Y: Tensor) -> Any:
    return F._select(condition, X, Y)


@rule("Clip", folds=True)
def _(data: Tensor, min: Tensor | None = None, max: Tensor | None = None) -> Any:
    low, high = (x if x is None else cast(x, data._type) for x in (min, max))
    if low is not None and high is not None:
        a_min, a_max = low.number, high.number
        if None not in (a_min, a_max) and a_min <= a_max:
            return F.clip(data, a_min=a_min, a_max=a_max)
    for name, bound in (("maximum", low), ("minimum", high)):
        if bound is not None:
            data = combined(name, data, F.squeeze(bound) if bound.ndim else bound)
    return data


# `saturate` and `round_mode` are for dtypes that we lack.
@rule("Cast", moves=True)
def _(data: Tensor, *, to: Any, saturate: Any = None, round_mode: Any = None) -> Tensor:
    return cast(data, dtype_named(to) if isinstance(to, str) else dtype_of(to))


@rule("BitCast", folds=True)
def _(data: Tensor, *, to: int) -> Any:
    return F._same_bits(data, dtype=np.dtype(dtype_of(to)).name)


@rule("CastLike", moves=True)
def _(data: Tensor, like: Tensor, *, saturate: Any = None, round_mode: Any = None) -> Tensor:
    return cast(data, like._type)
