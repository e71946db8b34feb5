"""The standard's `fft` extension. Only the shifts have gradients, since no complex array has."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._core.namespaces import export_own
from mxfront._ops.registry import Function
from mxfront.array_api._creation import asarray
from mxfront.array_api._function import gradient_free
from mxfront.array_api._manipulation import roll
from mxfront.numpy._methods import named

_Norm: TypeAlias = Literal["backward", "ortho", "forward"]
_Ints: TypeAlias = Sequence[int] | None


def _like(compute: Function, function: Function) -> Function:
    return named(function, compute.__name__, f"Like `numpy.fft.{compute.__name__}`.")


def _along_axis(compute: Function) -> Function:
    def transform(
        x: Any, /, *, n: int | None = None, axis: int = -1, norm: _Norm = "backward"
    ) -> Any:
        return compute(x, n, axis, norm)

    return gradient_free(_like(compute, transform))


def _along_axes(compute: Function) -> Function:
    def transform(
        x: Any, /, *, s: _Ints = None, axes: _Ints = None, norm: _Norm = "backward"
    ) -> Any:
        return compute(x, s, range(-len(s), 0) if axes is None and s is not None else axes, norm)

    return gradient_free(_like(compute, transform))


def _frequencies(compute: Function) -> Function:
    def frequencies(n: int, /, *, d: float = 1.0, dtype: Any = None, device: Any = None) -> Any:
        return asarray(compute(n, float(d)), dtype=dtype, device=device)

    return _like(compute, frequencies)


def _shift(model: Function, sign: int) -> Function:
    def shift(x: Any, /, *, axes: int | _Ints = None) -> Any:
        chosen = np.lib.array_utils.normalize_axis_tuple(
            range(x.ndim) if axes is None else axes, x.ndim
        )
        return roll(x, tuple(sign * (x.shape[axis] // 2) for axis in chosen), axis=chosen)

    return _like(model, shift)


fft, ifft = _along_axis(np.fft.fft), _along_axis(np.fft.ifft)
rfft, irfft = _along_axis(np.fft.rfft), _along_axis(np.fft.irfft)
hfft, ihfft = _along_axis(np.fft.hfft), _along_axis(np.fft.ihfft)
fftn, ifftn = _along_axes(np.fft.fftn), _along_axes(np.fft.ifftn)
rfftn, irfftn = _along_axes(np.fft.rfftn), _along_axes(np.fft.irfftn)
fftfreq, rfftfreq = _frequencies(np.fft.fftfreq), _frequencies(np.fft.rfftfreq)
fftshift, ifftshift = _shift(np.fft.fftshift, 1), _shift(np.fft.ifftshift, -1)


export_own(globals())
