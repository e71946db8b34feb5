"""Searching, sorting, and the distinct elements of an array."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from mxfront._core.namespaces import export_own
from mxfront.array_api._array import Array
from mxfront.array_api._function import alike, differentiable, gradient_free, is_taped
from mxfront.array_api._manipulation import take_along_axis
from mxfront.numpy._function import F


@gradient_free
def argmax(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Any:
    """Return the index of the first largest element along an axis, or of all."""
    return np.argmax(x, axis, keepdims=keepdims)


@gradient_free
def argmin(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Any:
    """Return the index of the first smallest element along an axis, or of all."""
    return np.argmin(x, axis, keepdims=keepdims)


@gradient_free
def nonzero(x: Array, /) -> tuple[Any, ...]:
    """Return the indices of the elements that are not zero: an array for each axis."""
    return np.nonzero(x)


@gradient_free
def searchsorted(
    x1: Array, x2: Array, /, *, side: Literal["left", "right"] = "left", sorter: Any = None
) -> Any:
    """Return where each of `x2` would go in the sorted vector `x1`."""
    return np.searchsorted(x1, x2, side, sorter)


@differentiable
def where(condition: Any, x1: Any = None, x2: Any = None, /) -> Any:
    """Choose from `x1` where the condition holds, and elsewhere from `x2`.

    Beyond the standard, a condition alone gives `nonzero`, which scikit-learn relies on.
    """
    if x1 is None and x2 is None:
        return nonzero(condition)
    if x1 is None or x2 is None:
        raise TypeError("where: expected both x1 and x2")
    return np.where(condition, *alike(x1, x2))


@gradient_free
def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Any:
    """Return the indices that sort along an axis. If `stable`, equal elements keep their order."""
    if not descending:
        return np.argsort(x, axis, stable=stable)
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, stable=stable), axis)


@differentiable
def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Any:
    """Return a copy that is sorted along an axis."""
    if is_taped(x):
        order = argsort(x, axis=axis, descending=descending, stable=stable)
        return take_along_axis(x, order, axis=axis)
    if not descending:
        return np.sort(x, axis, stable=stable)
    return np.flip(np.sort(np.flip(x, axis), axis, stable=stable), axis)


class UniqueAllResult(NamedTuple):
    values: Any
    indices: Any
    inverse_indices: Any
    counts: Any


class UniqueCountsResult(NamedTuple):
    values: Any
    counts: Any


class UniqueInverseResult(NamedTuple):
    values: Any
    inverse_indices: Any


def _distinct(x: Any, find: Callable[[Any], Any], fields: tuple[str, ...]) -> list[Any]:
    """Return some fields of what `find` gives. A value's gradient goes to its first occurrence."""
    if not is_taped(x):
        return list(find(x))
    found = dict(zip(UniqueAllResult._fields[1:], F._standard_unique(x.detach()), strict=True))
    return [x.reshape(-1)[found["indices"]], *(found[field] for field in fields[1:])]


@differentiable
def unique_all(x: Array, /) -> UniqueAllResult:
    """Return the distinct values, where each first is, which each element is, and their counts."""
    return UniqueAllResult(*_distinct(x, np.unique_all, UniqueAllResult._fields))


@differentiable
def unique_counts(x: Array, /) -> UniqueCountsResult:
    """Return the distinct values, and how often each occurs."""
    return UniqueCountsResult(*_distinct(x, np.unique_counts, UniqueCountsResult._fields))


@differentiable
def unique_inverse(x: Array, /) -> UniqueInverseResult:
    """Return the distinct values, and for each element the index of its own."""
    return UniqueInverseResult(*_distinct(x, np.unique_inverse, UniqueInverseResult._fields))


@differentiable
def unique_values(x: Array, /) -> Any:
    """Return the distinct values, sorted. Each NaN counts as one."""
    return unique_all(x).values if is_taped(x) else np.unique(x, equal_nan=False)


export_own(globals())
