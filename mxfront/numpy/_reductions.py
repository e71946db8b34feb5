"""Sums, extremes and moments over axes."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from mxfront._core.dtypes import DType
from mxfront._core.namespaces import export_own
from mxfront.numpy._array import cast, dtype_of
from mxfront.numpy._binary import add, maximum, multiply, subtract
from mxfront.numpy._elementwise import absolute, isnan, sqrt, square, where
from mxfront.numpy._function import F, Operand, Out, ShapeError, Tensor, function
from mxfront.numpy._methods import Axes, DTypeArg, named
from mxfront.numpy._moving import axes_of, viewed
from mxfront.numpy._promotion import inexact, kind_of, total_dtype


def _count(a: Tensor, axis: Axes) -> int:
    return math.prod(a.shape[i] for i in axes_of(a, axis))


def _reduced(name: str, a: Tensor, axis: Axes, keepdims: Any) -> Tensor:
    """Apply one of the core's reductions, to which no axes would mean all."""
    axes = () if not a.ndim and axis in (0, -1) else axes_of(a, axis)
    if not axes:
        return F._copy(a)
    return getattr(F, name)(a, axis=axes, keepdims=bool(keepdims))


def _widened(a: Tensor, dtype: DType) -> Tensor:
    """Return an array in a dtype that loses nothing before a result is rounded to `dtype`."""
    if a._type is dtype:
        return a
    return cast(a, dtype_of(np.result_type(a._type, dtype)))


def _total(name: str, a: Tensor, axis: Axes, dtype: DTypeArg, keepdims: Any) -> Tensor:
    wanted = total_dtype(a, dtype)
    terms = _widened(a, wanted) if issubclass(wanted, np.inexact) else cast(a, wanted)
    return cast(_reduced(name, terms, axis, keepdims), wanted)


def _started(result: Any, combine: Callable[..., Any], initial: Any) -> Tensor:
    return result if initial is None else cast(combine(result, initial), result._type)


@function("_np_sum")
def sum(
    a: Tensor,
    axis: Axes = None,
    dtype: DTypeArg = None,
    keepdims: bool = False,
    initial: Operand = None,
    out: Out = None,
) -> Tensor:
    """Add up the elements over some axes; by default, all. Only bools change their dtype."""
    return _started(_total("sum", a, axis, dtype, keepdims), add, initial)


@function("_np_prod")
def prod(
    a: Tensor,
    axis: Axes = None,
    dtype: DTypeArg = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Operand = None,
) -> Tensor:
    """Multiply the elements over some axes; by default, all."""
    return _started(_total("prod", a, axis, dtype, keepdims), multiply, initial)


@function()
def mean(
    a: Tensor, axis: Axes = None, dtype: DTypeArg = None, out: Out = None, keepdims: bool = False
) -> Tensor:
    """Average the elements over some axes; by default, all. Integers give float32."""
    wanted = inexact(a._type) if dtype is None else dtype_of(dtype)
    if issubclass(a._type, np.inexact) or kind_of(wanted) in "fc":
        terms = cast(a, np.float64) if a.dtype.kind in "biu" else a
        return cast(_reduced("mean", _widened(terms, wanted), axis, keepdims), wanted)
    return cast(cast(sum(a, axis, wanted, keepdims), np.float64) / _count(a, axis), wanted)


def _spread(name: str, doc: str) -> Any:
    root, skips_nans = name.endswith("std"), name.startswith("nan")

    def body(
        a: Tensor,
        axis: Axes = None,
        dtype: DTypeArg = None,
        out: Out = None,
        ddof: int = 0,
        keepdims: bool = False,
    ) -> Tensor:
        wanted = inexact(a._type) if dtype is None else dtype_of(dtype)
        terms = _widened(_widened(a, np.float32), inexact(wanted))
        if skips_nans:
            deviations = where(isnan(a), 0, terms - _mean_of_numbers(terms, a, axis, True))
        else:
            deviations = terms - _reduced("mean", terms, axis, True)
        squares = square(absolute(deviations) if terms.dtype.kind == "c" else deviations)
        if skips_nans:
            variance = _mean_of_numbers(squares, a, axis, keepdims, ddof)
        else:
            freedom = _count(a, axis) - ddof
            variance = _reduced("sum", squares, axis, keepdims) / ((freedom + abs(freedom)) / 2)
        result = sqrt(variance) if root else variance
        return result if dtype is None and a.dtype.kind == "c" else cast(result, wanted)

    return function()(named(body, name, doc))


var = _spread("var", "Return the sum of squared deviations, over their number less `ddof`.")
std = _spread("std", "Return the standard deviation, which is the square root of `var`.")
nanvar = _spread("nanvar", "Like `var`, passing over NaNs.")
nanstd = _spread("nanstd", "Like `std`, passing over NaNs.")


def _extreme(name: str, a: Tensor, axis: Axes, keepdims: bool) -> Tensor:
    if not a.size and not _count(a, axis):
        raise ShapeError(f"{name}: no elements to choose from in the shape {a.shape}")
    return _reduced(name, a, axis, keepdims)


@function("_np_max", keeps_dtype=True)
def max(a: Tensor, axis: Axes = None, keepdims: bool = False, out: Out = None) -> Tensor:
    """Return the greatest element over some axes. Each of a tie gets the whole gradient."""
    return _extreme("max", a, axis, keepdims)


@function("_np_min", keeps_dtype=True)
def min(a: Tensor, axis: Axes = None, keepdims: bool = False, out: Out = None) -> Tensor:
    """Return the least element over some axes. Each of a tie gets the whole gradient."""
    return _extreme("min", a, axis, keepdims)


amax, amin = max, min


def ptp(a: Tensor, axis: Axes = None, out: Out = None, keepdims: bool = False) -> Tensor:
    """Return the greatest element less the least."""
    return subtract(max(a, axis, keepdims), min(a, axis, keepdims), out)


def _counted(name: str, a: Tensor, axis: Any, keepdims: bool) -> Tensor:
    if axis is not None:
        if name.startswith("arg"):
            axis = operator.index(axis)
        if not (axis := () if not a.ndim and axis in (0, -1) else axes_of(a, axis)):
            a, axis, keepdims = viewed(a, (*a.shape, 1)), a.ndim, False
    return F._count(a, function=name, axis=axis, keepdims=bool(keepdims))


@function("_np_any")
def any(a: Tensor, axis: Axes = None, keepdims: bool = False, out: Out = None) -> Tensor:
    """Say whether any element is not 0."""
    return _counted("any", a, axis, keepdims)


@function("_np_all")
def all(a: Tensor, axis: Axes = None, keepdims: bool = False, out: Out = None) -> Tensor:
    """Say whether no element is 0."""
    return _counted("all", a, axis, keepdims)


alltrue = all


@function()
def count_nonzero(a: Tensor, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """Count the elements that are not 0."""
    return _counted("count_nonzero", a, axis, keepdims)


@function()
def argmax(a: Tensor, axis: int | None = None, out: Out = None, *, keepdims: bool = False) -> Any:
    """Return the position of the first greatest element, as int64."""
    return _counted("argmax", a, axis, keepdims)


@function()
def argmin(a: Tensor, axis: int | None = None, out: Out = None, *, keepdims: bool = False) -> Any:
    """Return the position of the first least element, as int64."""
    return _counted("argmin", a, axis, keepdims)


@function()
def nansum(
    a: Tensor, axis: Axes = None, dtype: DTypeArg = None, out: Out = None, keepdims: bool = False
) -> Tensor:
    """Like `sum`, passing over NaNs."""
    return sum(where(isnan(a), False, a), axis, dtype, keepdims)


@function()
def nanprod(
    a: Tensor, axis: Axes = None, dtype: DTypeArg = None, out: Out = None, keepdims: bool = False
) -> Tensor:
    """Like `prod`, passing over NaNs."""
    return prod(where(isnan(a), True, a), axis, dtype, keepdims=keepdims)


def _mean_of_numbers(terms: Tensor, a: Tensor, axis: Axes, keepdims: bool, ddof: Any = 0) -> Tensor:
    """Average the terms at the places where `a` is not NaN."""
    missing = isnan(a)
    count = maximum(sum(~missing, axis, keepdims=keepdims) - ddof, 0)
    return sum(where(missing, 0, terms), axis, keepdims=keepdims) / cast(count, terms._type)


@function()
def nanmean(
    a: Tensor, axis: Axes = None, dtype: DTypeArg = None, out: Out = None, keepdims: bool = False
) -> Tensor:
    """Like `mean`, passing over NaNs."""
    wanted = inexact(a._type) if dtype is None else dtype_of(dtype)
    terms = _widened(_widened(a, np.float32), wanted)
    return cast(_mean_of_numbers(terms, a, axis, keepdims), wanted)


export_own(globals())
