"""Comparing arrays, with tolerances that suit their dtypes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from mxfront._ops.registry import Array
from mxfront.ndarray.ndarray import NDArray

Tolerance: TypeAlias = float | Mapping[Any, float] | None

_FLOATS = tuple(map(np.dtype, ("float16", "float32", "float64")))
_EXACT = dict.fromkeys(map(np.dtype, "?bBhHiIqQ"), 0.0)


def default_rtols() -> dict[Any, float]:
    """Return the relative tolerance of each dtype."""
    return dict(zip(_FLOATS, (1e-2, 1e-4, 1e-5), strict=True)) | _EXACT


def default_atols() -> dict[Any, float]:
    """Return the absolute tolerance of each dtype."""
    return dict(zip(_FLOATS, (1e-1, 1e-3, 1e-20), strict=True)) | _EXACT


def default_numeric_eps() -> dict[Any, float]:
    """Return the step of finite differences for each dtype."""
    return dict(zip(_FLOATS, (2.0**-6, 2.0**-9, 2.0**-14), strict=True))


def effective_dtype(dat: ArrayLike) -> np.dtype[Any]:
    """Return the dtype in which an array was computed, which on a CPU is its own."""
    return np.asarray(dat).dtype


def get_tolerance(dat: ArrayLike, tol: Tolerance, default_tol: Mapping[Any, float]) -> float:
    """Return `tol` if it is a number, or else what it or `default_tol` has for an array's dtype."""
    if tol is not None and not isinstance(tol, Mapping):
        return tol
    table = {np.dtype(key): value for key, value in (*default_tol.items(), *(tol or {}).items())}
    return table[effective_dtype(dat)]


def get_tols(x: ArrayLike, y: ArrayLike, rtol: Tolerance, atol: Tolerance) -> tuple[float, float]:
    """Return the relative and absolute tolerances of the less precise of two arrays."""
    return (
        max(get_tolerance(each, rtol, default_rtols()) for each in (x, y)),
        max(get_tolerance(each, atol, default_atols()) for each in (x, y)),
    )


def get_rtol(rtol: float | None = None, dtype: DTypeLike = np.float64) -> float:
    """Return `rtol`, or the default of a dtype."""
    return default_rtols()[np.dtype(dtype)] if rtol is None else rtol


def get_atol(atol: float | None = None, dtype: DTypeLike = np.float64) -> float:
    """Return `atol`, or the default of a dtype."""
    return default_atols()[np.dtype(dtype)] if atol is None else atol


def get_etol(etol: float | None = None) -> float:
    """Return `etol`, the share of elements that may differ, or 0."""
    return etol or 0


def same(a: ArrayLike, b: ArrayLike) -> bool:
    """Say whether two arrays have equal shapes and values."""
    return np.array_equal(np.asarray(a), np.asarray(b))


def same_array(array1: NDArray, array2: NDArray) -> bool:
    """Say whether two arrays are the same memory, in the same shape."""
    return np.asarray(array1).__array_interface__ == np.asarray(array2).__array_interface__


def _close(a: ArrayLike, b: ArrayLike, rtol: Tolerance, atol: Tolerance, equal_nan: bool) -> Array:
    a, b = np.asarray(a), np.asarray(b)
    rtol, atol = get_tols(a, b, rtol, atol)
    if not rtol and not atol and a.dtype.kind != "f":  # `isclose` would round large integers.
        return np.asarray(a == b)
    return np.asarray(np.isclose(a, b, rtol, atol, equal_nan))


def _check_shapes(a: ArrayLike, b: ArrayLike, use_broadcast: bool) -> None:
    if not use_broadcast and np.shape(a) != np.shape(b):
        raise AssertionError(f"the shapes differ: {np.shape(a)} and {np.shape(b)}")


def almost_equal(
    a: ArrayLike,
    b: ArrayLike,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    equal_nan: bool = False,
    use_broadcast: bool = True,
) -> bool:
    """Say whether |a - b| <= atol + rtol * |b| everywhere. A tolerance may be a dict by dtype."""
    _check_shapes(a, b, use_broadcast)
    return bool(_close(a, b, rtol, atol, equal_nan).all())


def assert_almost_equal(
    a: ArrayLike,
    b: ArrayLike,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    names: Sequence[str] = ("a", "b"),
    equal_nan: bool = False,
    use_broadcast: bool = True,
    mismatches: Sequence[int] = (10, 10),
) -> None:
    """Raise AssertionError unless `almost_equal`, listing the `mismatches[0]` worst elements."""
    _check_shapes(a, b, use_broadcast)
    assert_almost_equal_with_err(a, b, rtol, atol, 0, names, equal_nan, mismatches)


def assert_almost_equal_with_err(
    a: ArrayLike,
    b: ArrayLike,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    etol: float | None = None,
    names: Sequence[str] = ("a", "b"),
    equal_nan: bool = False,
    mismatches: Sequence[int] = (10, 10),
) -> None:
    """Like `assert_almost_equal`, but a share `etol` of the elements may differ."""
    close = _close(a, b, rtol, atol, equal_nan)
    if np.count_nonzero(~close) <= get_etol(etol) * close.size:
        return
    rtol, atol = get_tols(a, b, rtol, atol)
    a, b = np.broadcast_arrays(np.asarray(a), np.asarray(b))
    with np.errstate(all="ignore"):
        gaps = np.abs(a[~close].astype(float) - b[~close])
    worst = np.argwhere(~close)[np.argsort(-gaps, kind="stable")[: mismatches[0]]]
    heading = (
        f"{names[0]} and {names[1]} differ in {len(gaps)} of {close.size} elements, "
        f"beyond rtol={rtol:g} and atol={atol:g}. The largest differences:"
    )
    places = map(tuple, worst.tolist())
    lines = (f"  at {place}: {names[0]} = {a[place]}, {names[1]} = {b[place]}" for place in places)
    raise AssertionError("\n".join([heading, *lines]))


def assert_almost_equal_ignore_nan(
    a: ArrayLike,
    b: ArrayLike,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    names: Sequence[str] = ("a", "b"),
) -> None:
    """Like `assert_almost_equal`, leaving out the places where either array is NaN."""
    a, b = np.asarray(a), np.asarray(b)
    missing = np.isnan(a) | np.isnan(b)
    assert_almost_equal(np.where(missing, 0, a), np.where(missing, 0, b), rtol, atol, names)


def assert_allclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-7, atol: float = 0, equal_nan: bool = True
) -> None:
    """Like `assert_almost_equal`, with the defaults of NumPy's function of this name."""
    assert_almost_equal(a, b, rtol, atol, equal_nan=equal_nan)


def compare_ndarray_tuple(t1: Any, t2: Any, rtol: Tolerance = None, atol: Tolerance = None) -> None:
    """Assert that two nested tuples of arrays are almost equal, wherever neither has None."""
    if isinstance(t1, tuple) and t2 is not None:
        for first, second in zip(t1, t2, strict=True):
            compare_ndarray_tuple(first, second, rtol, atol)
    elif t1 is not None and t2 is not None:
        assert_almost_equal(t1, t2, rtol, atol)


def assert_exception(
    f: Callable[..., Any],
    exception_type: type[BaseException] | tuple[type[BaseException], ...],
    *args: Any,
    **kwargs: Any,
) -> None:
    """Raise AssertionError unless `f(*args, **kwargs)` raises `exception_type`."""
    try:
        f(*args, **kwargs)
    except exception_type:
        return
    raise AssertionError(f"expected {exception_type}, but nothing was raised")
