"""What only complex numbers need: their parts, their magnitude, and Fourier transforms.

The gradient of a real result at `z = x + iy` is `d/dx - i d/dy`. That is the one convention under
which the rule of every holomorphic operator is the same as for real numbers.
"""

from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._ops.composites import primitive
from mxfront._ops.derivative import Ops, Value
from mxfront._ops.inference import Claims, DTypes, Shape, from_ranked, same_shape, with_size
from mxfront._ops.registry import Array
from mxfront._ops.rules import BATCHED, on_axes, stacked

Norm: TypeAlias = Literal["backward", "ortho", "forward"]
# The scale that a transform has under one norm, its inverse has under this.
OPPOSITE = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def _real_dtype(inputs: DTypes, outputs: DTypes) -> Claims:
    return (), [inputs[0] and np.zeros(0, inputs[0]).real.dtype.type]


def _complex_dtype(inputs: DTypes, outputs: DTypes) -> Claims:
    return (), [inputs[0] and np.result_type(inputs[0], np.complex64).type]


@primitive(infer=same_shape)
def _conjugate(data: Array) -> Any:
    """Negate the imaginary parts."""
    return np.conjugate(data)


_conjugate.gradient(lambda F, grad: F._conjugate(grad))


@primitive(infer=from_ranked(lambda data: (*data, 2)), dtype=_real_dtype)
def _pairs(data: Array) -> Array:
    """Give the real and the imaginary part of each element, along a new last axis."""
    return data[..., None].view(data.real.dtype)


@primitive(infer=from_ranked(lambda data: data[:-1]), dtype=_complex_dtype, axisless=True)
def _from_pairs(data: Array, *, result_dtype: Any) -> Any:
    """Undo `_pairs`."""
    return data.astype(np.finfo(result_dtype).dtype, copy=False).view(result_dtype).squeeze(-1)


_pairs.gradient(lambda F, grad: F._conjugate(F._from_pairs(grad)))
_from_pairs.gradient(lambda F, grad: F._pairs(F._conjugate(grad)))


@primitive(infer=same_shape, dtype=_real_dtype)
def _magnitude(data: Array) -> Any:
    """Give |z|. At 0, its gradient is 0."""
    return np.abs(data)


@_magnitude.gradient
def _(F: Ops, grad: Value, data: Value, out: Value) -> Value:
    return F._cast_like(grad / (out + (out == 0)), data) * F._conjugate(data)


BATCHED.update(dict.fromkeys((_conjugate, _pairs, _from_pairs, _magnitude), stacked))


@primitive(infer=same_shape)
def _fft(data: Array, *, axis: int, norm: Norm, inverse: bool) -> Any:
    """Give the discrete Fourier transform of complex numbers along an axis, or its inverse."""
    return (np.fft.ifft if inverse else np.fft.fft)(data, None, axis, norm)


# Its matrix is symmetric.
_fft.gradient(
    lambda F, grad, *, axis, norm, inverse: F._fft(grad, axis=axis, norm=norm, inverse=inverse)
)


def _halved(data: Shape, *, axis: int, n: int) -> Shape:
    return with_size(data, axis, n // 2 + 1)


@primitive(infer=from_ranked(_halved), dtype=_complex_dtype)
def _rfft(data: Array, *, axis: int, norm: Norm, n: int) -> Any:
    """Give the first half of the transform of `n` real numbers."""
    return np.fft.rfft(data, n, axis, norm)


@primitive(infer=from_ranked(lambda data, *, axis, n: with_size(data, axis, n)), dtype=_real_dtype)
def _irfft(data: Array, *, axis: int, norm: Norm, n: int) -> Any:
    """Undo `_rfft`."""
    return np.fft.irfft(data, n, axis, norm)


@primitive(infer=same_shape)
def _scale_mirrored(data: Array, *, axis: int, n: int, factor: float) -> Array:
    """Scale the terms of half a transform that the other half repeats."""
    result = data.copy()
    result.swapaxes(0, axis)[1 : (n + 1) // 2] *= factor
    return result


@_scale_mirrored.gradient
def _(F: Ops, grad: Value, *, axis: int, n: int, factor: float) -> Value:
    return F._scale_mirrored(grad, axis=axis, n=n, factor=factor)


@_rfft.gradient
def _(F: Ops, grad: Value, *, axis: int, norm: Norm, n: int) -> Value:
    halved = F._scale_mirrored(F._conjugate(grad), axis=axis, n=n, factor=0.5)
    return F._irfft(halved, axis=axis, norm=OPPOSITE[norm], n=n)


@_irfft.gradient
def _(F: Ops, grad: Value, *, axis: int, norm: Norm, n: int) -> Value:
    half = F._conjugate(F._rfft(grad, axis=axis, norm=OPPOSITE[norm], n=n))
    return F._scale_mirrored(half, axis=axis, n=n, factor=2)


BATCHED.update(dict.fromkeys((_fft, _rfft, _irfft, _scale_mirrored), on_axes("axis")))
