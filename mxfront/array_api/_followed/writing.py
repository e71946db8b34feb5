"""NumPy's functions that write to their first argument, as assignments to its elements."""

from typing import Any

import numpy as np

from mxfront._ops.registry import Function
from mxfront.array_api._followed.operands import operand, scalar_or_operand, xp


def _copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    src = scalar_or_operand(src)
    np.copyto(
        np.empty(0, dst.dtype),
        np.empty(0, src.dtype) if np.ndim(src) or hasattr(src, "dtype") else src,
        casting,
    )
    dst[...] = src if where is True else xp.where(where, src, dst)


def _repeated(values: Any, count: int) -> Any:
    """Return the first elements of an array, starting over as often as it takes."""
    values = operand(values).ravel()
    return values if len(values) == count else values[np.arange(count) % len(values)]


def _put(a: Any, ind: Any, v: Any, mode: str = "raise") -> None:
    places = operand(xp.take(xp.arange(a.size), xp.ravel(ind), mode=mode))
    if operand(v).size:
        a[xp.unravel_index(places, a.shape)] = _repeated(v, places.size)


def _putmask(a: Any, /, mask: Any, values: Any) -> None:
    if operand(values).size:
        chosen = xp.reshape(mask, a.shape)
        a[...] = xp.where(chosen, _repeated(values, a.size).reshape(a.shape), a)


def _place(arr: Any, mask: Any, vals: Any) -> None:
    _put(arr, xp.flatnonzero(xp.reshape(mask, arr.shape)), vals)


def _fill_diagonal(a: Any, val: Any, wrap: bool = False) -> None:
    marks = np.zeros(a.shape, bool)
    np.fill_diagonal(marks, True, wrap)
    _place(a, marks, val)


WRITERS: dict[Any, Function] = {
    np.copyto: _copyto,
    np.put: _put,
    np.putmask: _putmask,
    np.place: _place,
    np.fill_diagonal: _fill_diagonal,
}
