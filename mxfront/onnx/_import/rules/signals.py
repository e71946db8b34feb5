"""Fourier transforms. ONNX keeps a complex number as a pair, along the last axis."""

from typing import Any

import numpy as np

from mxfront._ops.inference import normal_axis
from mxfront._ops.nn.common import require_positive
from mxfront.numpy._function import F
from mxfront.onnx._import.reading import dtype_of
from mxfront.onnx._import.rules.rearranging import padded
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, cast, positions


@rule("DFT", stays=True)
def _transformed(
    data: Tensor, length: int | None = None, axis: int = -2, *, inverse: bool, onesided: bool
) -> Any:
    axis, parts = normal_axis(axis, data.ndim), data.shape[-1]
    if axis == data.ndim - 1 or parts not in ([1 + inverse] if onesided else [1, 2]):
        raise ValueError(f"cannot transform axis {axis} of {data.shape} with onesided={onesided}")
    size, is_half = data.shape[axis], onesided and inverse
    n = length if length is not None else 2 * (size - 1) if is_half else size
    require_positive(dft_length=n)
    wide = cast(data, np.float32) if data._type is np.float16 else data
    wide = padded(wide, (0, (n // 2 + 1 if is_half else n) - size), axes=(axis,))
    where = {"axis": axis, "norm": "backward"}
    if is_half:
        result = F.expand_dims(F._irfft(F._from_pairs(wide), n=n, **where), axis=-1)
    elif onesided:
        result = F._pairs(F._rfft(F.squeeze(wide, axis=-1), n=n, **where))
    else:
        numbers = F._from_pairs(padded(wide, (0, 2 - parts), axes=(-1,)))
        result = F._pairs(F._fft(numbers, inverse=inverse, **where))
    return cast(result, data._type)


@rule("STFT", stays=True)
def _(
    signal: Tensor,
    step: int,
    window: Tensor | None = None,
    size: int | None = None,
    *,
    onesided: bool,
) -> Any:
    signal = F.expand_dims(signal, axis=-1) if signal.ndim == 2 else signal  # PyTorch writes so.
    _, length, _ = signal.shape
    size = size if size is not None else length if window is None else len(window)
    require_positive(frame_step=step, frame_length=size)
    if size > length:
        raise ValueError(f"expected a signal of at least {size} samples, got {length}")
    grid = (length - size) // step + 1, size
    frames = F.take(signal, positions(grid, 0) * step + positions(grid, 1), axis=1)
    frames = frames if window is None else frames * F.expand_dims(window, axis=1)
    return _transformed(frames, inverse=False, onesided=onesided)


@rule("MelWeightMatrix")
def _(
    bands: int, length: int, rate: int, lower: float, upper: float, *, output_datatype: int
) -> Any:
    """The triangles' corners are whole bins, which stop one step short of the upper edge."""
    require_positive(num_mel_bins=bands, dft_length=length, sample_rate=rate)
    if not 0 <= lower <= upper <= rate:
        raise ValueError(f"expected rising edges from 0 to {rate} Hz, got {lower} and {upper}")
    low, high = (2595 * np.log10(1 + hertz / 700) for hertz in (lower, upper))
    mels = positions([bands + 2], 0, np.float64) * float((high - low) / (bands + 2)) + float(low)
    corners = F.floor((10 ** (mels / 2595) - 1) * 700 * (length + 1) / rate)
    left, centre, right = corners[:-2], corners[1:-1], corners[2:]
    offsets = positions([length // 2 + 1, bands], 0, np.float64) - centre
    widths = F._maximum_scalar(F._select(offsets < 0, centre - left, right - centre), scalar=1)
    return cast(F.relu(1 - abs(offsets) / widths), dtype_of(output_datatype))
