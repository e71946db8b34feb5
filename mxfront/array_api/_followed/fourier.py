"""NumPy's Fourier transforms, as transforms along one axis at a time."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from mxfront._core.dtypes import COMPLEX
from mxfront._ops.inference import with_size
from mxfront._ops.numpy.complexes import OPPOSITE
from mxfront._ops.registry import Function
from mxfront._ops.slicing import along
from mxfront.array_api._followed.operands import F, converted, operand, xp


def _opposite(norm: str | None) -> str:
    if (norm or "backward") not in OPPOSITE:
        raise ValueError(f"expected 'backward', 'ortho' or 'forward' for norm, got {norm!r}")
    return OPPOSITE[norm or "backward"]


def _prepared(a: Any, size: int, axis: int, least: Any) -> Any:
    """Return an array in a dtype to transform, cut or filled up with zeros to a size."""
    if size < 1:
        raise ValueError(f"expected at least 1 point to transform, got {size}")
    a = converted(a, np.result_type(least, a.dtype if a.dtype.kind in "fc" else np.float64))
    if size > a.shape[axis]:
        zeros = xp.zeros(with_size(a.shape, axis, size - a.shape[axis]), a.dtype)
        return xp.concatenate([a, zeros], axis)
    return a if size == a.shape[axis] else a[along(axis, slice(size))]


def _along_axis(transform: Function) -> Function:
    def function(a: Any, n: int | None = None, axis: int = -1, norm: str | None = None) -> Any:
        a = operand(a)
        return transform(a, n, normalize_axis_index(axis, a.ndim), _opposite(_opposite(norm)))

    return function


def _complex(inverse: bool) -> Function:
    def transform(a: Any, n: int | None, axis: int, norm: str) -> Any:
        data = _prepared(a, a.shape[axis] if n is None else n, axis, np.complex64)
        return F._fft(data, axis=axis, norm=norm, inverse=inverse)

    return _along_axis(transform)


@_along_axis
def _rfft(a: Any, n: int | None, axis: int, norm: str) -> Any:
    if a._type in COMPLEX:
        raise TypeError(f"rfft: expected real numbers, got {a.dtype}")
    n = a.shape[axis] if n is None else n
    return F._rfft(_prepared(a, n, axis, np.float32), axis=axis, norm=norm, n=n)


@_along_axis
def _irfft(a: Any, n: int | None, axis: int, norm: str) -> Any:
    n = 2 * (a.shape[axis] - 1) if n is None else n
    return F._irfft(_prepared(a, n and n // 2 + 1, axis, np.complex64), axis=axis, norm=norm, n=n)


# The transforms over several axes, and the Hermitian ones, are NumPy's own compositions of these.
FOURIER: dict[Any, Function] = {
    np.fft.fft: _complex(False),
    np.fft.ifft: _complex(True),
    np.fft.rfft: _rfft,
    np.fft.irfft: _irfft,
}
