"""The discrete Fourier transform of the last axis. Real and imaginary parts alternate."""

import math

import numpy as np

from mxfront._ops import axes_onnx
from mxfront._ops.attribute_types import Ignored
from mxfront._ops.derivative import adjoint_of
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Shape, from_ranked, product, same_float, with_size
from mxfront._ops.registry import Array, op


def _halved(data: Shape) -> Shape:
    if not data or (data[-1] or 0) % 2:
        raise ValueError(f"expected an even size at the last axis, got the shape {data}")
    return with_size(data, -1, data[-1] and data[-1] // 2)


@op(infer=from_ranked(lambda data: with_size(data, -1, product((*data[-1:], 2)))), dtype=same_float)
def _contrib_fft(data: Array, *, compute_size: Ignored = None) -> Array:
    """Transform real rows of n elements into n pairs of a real and an imaginary part."""
    spectrum = np.fft.fft(data)
    return spectrum.view(spectrum.real.dtype)


@adjoint_of(_contrib_fft, infer=from_ranked(_halved), dtype=same_float)
def _contrib_ifft(data: Array, *, compute_size: Ignored = None) -> Array:
    """Return the real part of the inverse transform, not divided by n."""
    return np.fft.ifft(data[..., ::2] + 1j * data[..., 1::2], norm="forward").real


@ONNX.rule(_contrib_fft)
def _(W: Model, data: Tensor) -> Tensor:
    *batch, size = data.shape
    rows = W.reshape(axes_onnx.widened(W, data), [math.prod(batch), size, 1])
    return W.reshape(W.DFT(rows, axis=1), [*batch, size * 2])


@ONNX.rule(_contrib_ifft)
def _(W: Model, data: Tensor) -> Tensor:
    batch, size = data.shape[:-1], data.shape[-1] // 2
    pairs = W.reshape(axes_onnx.widened(W, data), [math.prod(batch), size, 2])
    real = W.Gather(W.DFT(pairs, axis=1, inverse=1), 0, axis=2)
    return W.reshape(real * W.cast(size, real.dtype), [*batch, size])
