"""Functions of one array, element by element, and those that choose between elements."""

import math
from functools import partial
from types import NoneType
from typing import Any

import numpy as np

from mxfront._core.accel import dispatch
from mxfront._core.dtypes import FLOATS
from mxfront._ops.registry import Function
from mxfront.numpy._array import NUMBERS, asarray
from mxfront.numpy._binary import maximum, minimum
from mxfront.numpy._function import F, Operand, Out, Tensor, function
from mxfront.numpy._methods import namespace
from mxfront.numpy._plain import plain
from mxfront.numpy._promotion import as_number, floating, in_dtype, promoted
from mxfront.numpy._ufuncs import check_options, on_complex, stepwise, unary

__all__ = [
    "abs", "absolute", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctanh", "around",
    "bitwise_not", "cbrt", "ceil", "clip", "cos", "cosh", "deg2rad", "degrees", "exp", "exp2",
    "expm1", "fabs", "fix", "floor", "invert", "isfinite", "isinf", "isnan", "isneginf",
    "isposinf", "log", "log1p", "log2", "log10", "logical_not", "nan_to_num", "negative",
    "positive", "rad2deg", "radians", "reciprocal", "rint", "round", "round_", "sign", "signbit",
    "sin", "sinh", "sqrt", "square", "tan", "tanh", "trunc", "where",
]  # fmt: skip

# The core has these only for real numbers. On complex ones, NumPy's serves or refuses.
_ONLY_REAL = ("sign", "floor", "ceil", "trunc", "fix", "cbrt", "degrees", "radians")


def _like_core(name: str, result: str, core: str | None = None, fractions: bool = True) -> Any:
    """Declare a function that the core has. With `fractions`, integers give float32."""
    core = core or name
    operator, at_once = getattr(F, core), dispatch.at_once

    def compute(x: Tensor) -> Tensor:
        if x._type in FLOATS:
            return operator(x) if (result := at_once(core, x)) is None else result
        if x.dtype.kind == "c":
            if name in _ONLY_REAL:
                return on_complex(name, x)
            return F._magnitude(x) if name == "absolute" else operator(x)
        return operator(floating(x) if fractions else x)

    return unary(name, f"Return {result}.", compute)


_exact = partial(_like_core, fractions=False)

negative = _exact("negative", "-x")
positive = _exact("positive", "a copy", "_copy")
abs = fabs = absolute = _exact("absolute", "|x|", "abs")
sign = _exact("sign", "-1, 0 or 1, as x is negative, zero or positive")
square = _exact("square", "x * x")
reciprocal = _exact("reciprocal", "1 / x; for integers, rounded towards zero")
floor = _exact("floor", "x rounded down")
ceil = _exact("ceil", "x rounded up")
trunc = _exact("trunc", "x rounded towards zero")
fix = _exact("fix", "x rounded towards zero")

sqrt = _like_core("sqrt", "the square root")
cbrt = _like_core("cbrt", "the cube root")
exp = _like_core("exp", "e to the power x")
exp2 = unary("exp2", "Return 2 to the power x.", lambda x: 2 ** floating(x))
expm1 = _like_core("expm1", "exp(x) - 1, precise near 0")
log = _like_core("log", "the natural logarithm")
log2 = _like_core("log2", "the logarithm to base 2")
log10 = _like_core("log10", "the logarithm to base 10")
log1p = _like_core("log1p", "log(1 + x), precise near 0")

sin = _like_core("sin", "the sine")
cos = _like_core("cos", "the cosine")
tan = _like_core("tan", "the tangent")
arcsin = _like_core("arcsin", "the inverse sine")
arccos = _like_core("arccos", "the inverse cosine")
arctan = _like_core("arctan", "the inverse tangent")
sinh = _like_core("sinh", "the hyperbolic sine")
cosh = _like_core("cosh", "the hyperbolic cosine")
tanh = _like_core("tanh", "the hyperbolic tangent")
arcsinh = _like_core("arcsinh", "the inverse of sinh")
arccosh = _like_core("arccosh", "the inverse of cosh")
arctanh = _like_core("arctanh", "the inverse of tanh")
rad2deg = degrees = _like_core("degrees", "radians as degrees")
deg2rad = radians = _like_core("radians", "degrees as radians")


def _test(name: str, claim: str, compute: Function | None = None) -> Any:
    return unary(name, f"Say where x {claim}.", compute or partial(stepwise, name), mask=True)


isnan = _test("isnan", "is NaN")
isinf = _test("isinf", "is infinite")
isposinf = _test("isposinf", "is infinite and positive", lambda x: x == math.inf)
isneginf = _test("isneginf", "is infinite and negative", lambda x: x == -math.inf)
isfinite = _test("isfinite", "is neither infinite nor NaN")
signbit = _test("signbit", "has a minus sign")
logical_not = _test("logical_not", "is 0")
invert = bitwise_not = unary("bitwise_not", "Return ~x.", partial(stepwise, "invert"))


rint = unary("rint", "Round to the nearest integer, and halves to even.", F._around)


@function("_npi_around", keeps_dtype=True)
def _rounded(x: Tensor, decimals: int = 0, out: Out = None) -> Tensor:
    return F._around(x, decimals=decimals)


def around(x: Tensor, decimals: int = 0, out: Out = None, **kwargs: Any) -> Tensor:
    """Round to some number of decimals, and halves to even."""
    check_options("around", kwargs)
    if isinstance(x, NUMBERS) and out is None:
        return np.round(as_number(x), decimals)
    return _rounded(x, decimals, out)


round = round_ = around


@function("_npi_clip")
def _clipped(a: Tensor, a_min: Operand, a_max: Operand, out: Out = None) -> Tensor:
    if a._type in FLOATS and type(a_min) in (int, float) and type(a_max) in (int, float):
        return F.clip(a, a_min=a_min, a_max=a_max)
    result = a
    for limit, bound, side in ((a_min, maximum, -1), (a_max, minimum, 1)):
        if not _beyond_reach(a, limit, side):
            result = bound(result, limit)
    return F._copy(a) if result is a else result


def _beyond_reach(a: Tensor, limit: Any, side: int) -> bool:
    """Say whether a limit is a number that no element of an array's dtype passes."""
    if not isinstance(limit, int | float):
        return False
    if a.dtype.kind not in "iu":
        return limit == side * math.inf
    return bool(limit >= np.iinfo(a.dtype).max if side > 0 else limit <= np.iinfo(a.dtype).min)


def clip(a: Tensor, a_min: Any, a_max: Any, out: Any = None) -> Tensor:
    """Limit every element to [a_min, a_max]. One of the limits may be None."""
    if a_min is None and a_max is None:
        raise ValueError("clip: expected at least one limit")
    if isinstance(a, NUMBERS) and all(isinstance(x, (*NUMBERS, NoneType)) for x in (a_min, a_max)):
        return np.clip(as_number(a), a_min, a_max, out=out)
    low, high = (as_number(x) if isinstance(x, NUMBERS) else x for x in (a_min, a_max))
    return _clipped(a, -math.inf if low is None else low, math.inf if high is None else high, out)


@function("_npi_where")
def _where(condition: Tensor, x: Operand, y: Operand) -> Any:
    return F._select(condition, *promoted(x, y))


@function("_npi_where_lscalar")
def _where_lscalar(condition: Tensor, y: Tensor, scalar: Any) -> Tensor:
    return _where(condition, scalar, y)


@function("_npi_where_rscalar")
def _where_rscalar(condition: Tensor, x: Tensor, scalar: Any) -> Tensor:
    return _where(condition, x, scalar)


@function("_npi_where_scalar2")
def _where_scalar2(condition: Tensor, x: Any, y: Any) -> Tensor:
    return _where(condition, x * 1.0, y)  # MXNet gives float32 for any two numbers.


def where(condition: Tensor, x: Tensor = None, y: Tensor = None) -> Any:
    """Take x where `condition` holds, and y elsewhere. With neither, return `nonzero`."""
    if x is None and y is None:
        return namespace().nonzero(condition)
    if x is None or y is None:
        raise ValueError("where: expected both x and y, or neither")
    if isinstance(condition, NUMBERS):
        return x if condition else y
    if isinstance(x, NUMBERS) and isinstance(y, NUMBERS):
        return _where_scalar2(condition, as_number(x), as_number(y))
    if isinstance(x, NUMBERS):
        return _where_lscalar(condition, y, as_number(x))
    if isinstance(y, NUMBERS):
        return _where_rscalar(condition, x, as_number(y))
    return _where(condition, x, y)


@function("_npi_nan_to_num", keeps_dtype=True)
def _finite(
    x: Tensor, copy: bool, nan: Operand, posinf: Operand = None, neginf: Operand = None,
    out: Out = None,
) -> Tensor:  # fmt: skip
    if x.dtype.kind == "c":
        return plain(np.nan_to_num, x, True, nan, posinf, neginf)
    if x._type not in FLOATS:
        return F._copy(x)
    limits, result = np.finfo(x.dtype), x
    highest = limits.max if posinf is None else posinf
    lowest = limits.min if neginf is None else neginf
    _, *fills = in_dtype((x, nan, highest, lowest), x._type)
    for test, fill in zip((isnan, isposinf, isneginf), fills, strict=True):
        result = F._select(test(x), fill, result)
    return result


def nan_to_num(
    x: Tensor,
    copy: bool = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
    **kwargs: Any,
) -> Tensor:
    """Replace NaN, and infinities by default with the dtype's extremes; without `copy`, in x."""
    check_options("nan_to_num", kwargs)
    if isinstance(x, NUMBERS):
        return np.nan_to_num(as_number(x), nan=nan, posinf=posinf, neginf=neginf)
    out = None if copy or not hasattr(x, "_view") else asarray(x)
    return _finite(x, True, nan, posinf, neginf, out)
