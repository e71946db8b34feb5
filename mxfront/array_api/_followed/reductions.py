"""Reductions with all of NumPy's options, and the methods of ufuncs."""

import functools
import itertools
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from mxfront._core.dtypes import FLOATS, INEXACT
from mxfront._ops.registry import Function
from mxfront.array_api._followed.operands import F, converted, operand, stored, xp
from mxfront.array_api._mirroring import mirrored
from mxfront.numpy._array import ARRAYS

_ABSENT: Any = np._NoValue
_OPERATORS = {np.add: "sum", np.multiply: "prod", np.maximum: "_amax", np.minimum: "_amin"}
_TESTS = {np.logical_and: "all", np.logical_or: "any"}
_SCANS = {np.add: np.cumsum, np.multiply: np.cumprod}


def _terms(ufunc: np.ufunc, array: Any, dtype: Any) -> Any:
    """Return an array in the dtype in which a ufunc reduces it."""
    a = operand(array)
    if dtype is None and a._type in INEXACT and ufunc not in _TESTS:
        return a
    return converted(a, ufunc.reduce(np.ones(1, a._type), dtype=dtype).dtype)


def _axes(a: Any, axis: Any) -> tuple[int, ...]:
    if axis is None or (not a.ndim and axis in (0, -1)):
        return tuple(range(a.ndim))
    return normalize_axis_tuple(axis, a.ndim)


def _by_operator(name: str, a: Any, axes: tuple[int, ...], keepdims: bool, **attrs: str) -> Any:
    if not axes:  # To an operator, that would mean all.
        return a.copy()
    return getattr(F, name)(a, axis=axes, keepdims=keepdims, **attrs)


def _reduce(
    ufunc: np.ufunc, array: Any, axis: Any = 0, dtype: Any = None, out: Any = None,
    keepdims: Any = False, initial: Any = _ABSENT, where: Any = True,
) -> Any:  # fmt: skip
    a, keepdims = _terms(ufunc, array, dtype), keepdims is not _ABSENT and bool(keepdims)
    axes = _axes(a, axis)
    start = None if initial is _ABSENT or initial is None else converted(operand(initial), a.dtype)
    if where is not True and where is not _ABSENT:
        neutral = start if ufunc in (np.maximum, np.minimum) else ufunc.identity
        if neutral is None:
            raise ValueError(f"{ufunc.__name__} has no identity, so `where` needs `initial`")
        a = converted(xp.where(xp.broadcast_to(where, a.shape), a, neutral), a.dtype)
    if not a.size:
        options: Any = {} if start is None else {"initial": 0}
        nothing = ufunc.reduce(a._view, axes, keepdims=keepdims, **options)
        return stored(operand(nothing) if start is None else xp.full_like(nothing, start), out)
    if ufunc in _TESTS:
        result = _by_operator("_count", a, axes, keepdims, function=_TESTS[ufunc])
    elif ufunc in _OPERATORS:
        result = _by_operator(_OPERATORS[ufunc], a, axes, keepdims)
    else:
        ufunc.reduce(np.ones((1,) * a.ndim, a._type), axes)  # It refuses axes that need an order.
        kept = [size for i, size in enumerate(a.shape) if i not in axes]
        rows = xp.moveaxis(a, axes, range(len(axes))).reshape(-1, *kept)
        result = operand(functools.reduce(mirrored(ufunc), [*[start] * (start is not None), *rows]))
        return stored((xp.expand_dims(result, axes) if keepdims else result).copy(), out)
    return stored(result if start is None else mirrored(ufunc)(start, result), out)


def _over_all(ufunc: np.ufunc, has_dtype: bool) -> Function:
    """Return the function for a ufunc's `reduce`, which by default is over all axes."""
    if has_dtype:
        return lambda a, axis=None, *args, **kwargs: _reduce(ufunc, a, axis, *args, **kwargs)
    return lambda a, axis=None, *args, **kwargs: _reduce(ufunc, a, axis, None, *args, **kwargs)


def _mean(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: Any = False,
    *, where: Any = True,
) -> Any:  # fmt: skip
    a, keepdims = operand(a), keepdims is not _ABSENT and bool(keepdims)
    wanted = dtype or (a.dtype if a._type in INEXACT else np.float64)
    if (where is True or where is _ABSENT) and np.dtype(wanted).type in INEXACT:
        return stored(_by_operator("mean", converted(a, wanted), _axes(a, axis), keepdims), out)
    count = xp.sum(xp.broadcast_to(where, a.shape), axis, keepdims=keepdims)
    total = _reduce(np.add, a, axis, wanted, None, keepdims, where=where)
    return stored(converted(operand(total / count), wanted), out)


def _variance(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, ddof: Any = 0,
    keepdims: Any = False, *, where: Any = True, mean: Any = None, correction: Any = None,
) -> Any:  # fmt: skip
    centre = _mean(a, axis, dtype, None, True, where=where) if mean is None else mean
    deviations = operand(a) - centre
    squares = xp.square(deviations if deviations._type in FLOATS else abs(deviations))
    total = operand(xp.sum(squares, axis, keepdims=keepdims, where=where))
    count = squares.size // max(total.size, 1)
    if where is not True:
        count = xp.sum(xp.broadcast_to(where, squares.shape), axis, keepdims=keepdims)
    freedom = xp.maximum(count - (ddof if correction is None else correction), 0)
    return stored(total / converted(operand(freedom), total.dtype), out)


def _deviation(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, *args: Any, **kwargs: Any
) -> Any:
    return stored(xp.sqrt(_variance(a, axis, dtype, None, *args, **kwargs)), out)


def _accumulate(
    ufunc: np.ufunc, array: Any, axis: Any = 0, dtype: Any = None, out: Any = None
) -> Any:
    a = _terms(ufunc, array, dtype)
    axis = normalize_axis_index(axis, a.ndim)
    if ufunc in _SCANS:
        return stored((F._np_cumsum if ufunc is np.add else F._cumprod)(a, axis=axis), out)
    steps = list(itertools.accumulate(xp.moveaxis(a, axis, 0), mirrored(ufunc)))
    return stored(xp.stack(steps, axis) if steps else a.copy(), out)


def _scan(ufunc: np.ufunc) -> Function:
    def scan(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        a = operand(a)
        return _accumulate(
            ufunc, a.ravel() if axis is None or not a.ndim else a, axis or 0, dtype, out
        )

    return scan


def _reduceat(
    ufunc: np.ufunc, array: Any, indices: Any, axis: int = 0, dtype: Any = None, out: Any = None
) -> Any:
    rows, starts = xp.moveaxis(operand(array), axis, 0), list(map(int, indices))
    if not all(0 <= start < len(rows) for start in starts):
        raise IndexError(f"{ufunc.__name__}.reduceat: expected indices below {len(rows)}")
    runs = (rows[i : max(j, i + 1)] for i, j in zip(starts, [*starts[1:], len(rows)], strict=True))
    return stored(xp.stack([_reduce(ufunc, run, 0, dtype) for run in runs], axis), out)


def _outer(ufunc: np.ufunc, first: Any, second: Any, /, **kwargs: Any) -> Any:
    first, second = operand(first), operand(second)
    return mirrored(ufunc)(first.reshape(first.shape + (1,) * second.ndim), second, **kwargs)


def _at(ufunc: np.ufunc, a: Any, indices: Any, *others: Any) -> None:
    if isinstance(a, np.ndarray):
        return ufunc.at(
            a, *(np.asarray(x) if isinstance(x, ARRAYS) else x for x in (indices, *others))
        )
    places = operand(xp.arange(a.size).reshape(a.shape)[indices])
    values = [xp.broadcast_to(operand(x), places.shape) for x in others]
    if ufunc in (np.add, np.subtract) and a._type is not np.bool_:
        terms = converted(values[0] if ufunc is np.add else -values[0], a.dtype)
        a[...] = F._add_at(a, terms, places, key=("array",), flat=True)
        return None
    for place, *operands in zip(places.ravel(), *(x.ravel() for x in values), strict=True):
        key = np.unravel_index(int(place), a.shape)
        a[key] = mirrored(ufunc)(a[key], *operands)
    return None


def _ptp(a: Any, axis: Any = None, out: Any = None, keepdims: Any = False) -> Any:
    a = operand(a)
    return stored(a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims), out)


def _trace(
    a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
) -> Any:
    return _reduce(np.add, xp.diagonal(a, offset, axis1, axis2), -1, dtype, out)


UFUNC_METHODS: dict[str, Function] = {
    "accumulate": _accumulate,
    "at": _at,
    "outer": _outer,
    "reduce": _reduce,
    "reduceat": _reduceat,
}
REDUCTIONS: dict[Any, Function] = {
    np.sum: _over_all(np.add, True),
    np.prod: _over_all(np.multiply, True),
    **dict.fromkeys((np.max, np.amax), _over_all(np.maximum, False)),
    **dict.fromkeys((np.min, np.amin), _over_all(np.minimum, False)),
    np.all: _over_all(np.logical_and, False),
    np.any: _over_all(np.logical_or, False),
    np.ptp: _ptp,
    np.mean: _mean,
    np.var: _variance,
    np.std: _deviation,
    np.cumsum: _scan(np.add),
    np.cumprod: _scan(np.multiply),
    np.trace: _trace,
}
