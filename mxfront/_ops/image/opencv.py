"""Resizing, padding and decoding, by OpenCV, whose pixels MXNet's users have.

MXNet's `_cvimread` is no operator here, so that a graph cannot name a file to read.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Floats, Ints
from mxfront._ops.derivative import refuse_gradient
from mxfront._ops.exporting import ONNX, Model, Tensor, Unexportable
from mxfront._ops.image.layout import picture
from mxfront._ops.inference import Shape, fixed_dtype, from_ranked
from mxfront._ops.nn.exporting import is_fixed, moved
from mxfront._ops.registry import Array, op
from mxfront._ops.vision import taps_onnx

_MOST_PIXELS = 1 << 30  # OpenCV's own limit on what it decodes.
_MOST_CHANNELS = 128  # Its limit on an array, except that it resizes by area only 4.
_AREA = 3
_JPEG, _SCAN, _END, PNG = b"\xff\xd8", b"\xff\xda", b"\xff\xd9", b"\x89PNG"
_JFIF = (_JPEG + b"\xff\xe0", b"JFIF\0")
_METHODS = "0 (nearest), 1 (linear), 2 (cubic), 3 (area) or 4 (Lanczos)"


@contextmanager
def _opencv() -> Iterator[Any]:
    try:
        import cv2
    except ImportError as error:
        raise ImportError("this operator needs OpenCV: pip install 'mxfront[image]'") from error
    try:
        yield cv2
    except cv2.error as error:
        raise ValueError(f"OpenCV refused: {str(error).strip()}") from None


def decoded(content: bytes, mode: int) -> Any:
    """Return the pixels of a picture file, as OpenCV's `mode` asks, or raise ValueError."""

    def decode(data: bytes) -> Any:
        with _opencv() as cv2:
            pixels = cv2.imdecode(np.frombuffer(data, np.uint8), mode) if data else None
        if pixels is None:
            raise ValueError("expected a picture file, got bytes that OpenCV cannot decode")
        return pixels

    ended = content.endswith(_END) or content.rfind(_END) > content.rfind(_SCAN)
    if ended or not content.startswith(_JPEG):
        return decode(content)
    # Only the end marker is missing if it makes no difference what stands before it.
    body = content.removesuffix(_END[:1])
    pixels = decode(body + _END)
    if not np.array_equal(pixels, decode(body + b"\xb5\x6d\xd3" * 16 + _END)):
        raise ValueError(f"the JPEG is cut short: its {len(content):,} bytes lack some pixels")
    return pixels


def _by_channels(function: Callable[[Array], Any], data: Array, out: Array, most: int) -> None:
    """Fill `out` with a function of a picture, which takes at `most` so many channels at once."""
    for first in range(0, data.shape[-1], most):
        group = ..., slice(first, first + most)
        out[group] = np.atleast_3d(function(data[group]))


def _sized(data: Shape, height: int | None, width: int | None) -> Shape:
    known = [size for size in (height, width) if size is not None]
    if min(known, default=1) < 1 or (height or 1) * (width or 1) > _MOST_PIXELS:
        raise ValueError(f"expected from 1 to 2**30 pixels, got {width} by {height}")
    return (*picture(data)[:-3], height, width, data[-1])


def _resize_shape(data: Shape, *, size: Ints, keep_ratio: bool) -> Shape:
    if len(size) not in (1, 2):
        raise ValueError(f"expected one size or (width, height), got {size}")
    if len(size) == 2 or not keep_ratio:
        return _sized(data, size[-1], size[0])
    height, width = picture(data)[-3:-1]
    if height is None or width is None:
        return _sized(data, None, None)
    shorter = min(height, width)
    return _sized(data, height * size[0] // shorter, width * size[0] // shorter)


def _resized(data: Array, shape: Ints, interp: int) -> Array:
    if not 0 <= interp <= 6:  # 5 and 6 are the bit-exact forms of 1 and 0.
        raise ValueError(f"expected {_METHODS} for interp, got {interp}")
    if data.dtype not in (np.uint8, np.float32, np.float64) and interp != 0:
        raise ValueError(f"expected uint8, float32 or float64 to interpolate, got {data.dtype}")
    result = np.empty(shape, data.dtype)
    with _opencv() as cv2:
        resize = partial(cv2.resize, dsize=(shape[-2], shape[-3]), interpolation=interp)
        most = 4 if interp == _AREA else _MOST_CHANNELS
        for index in np.ndindex(shape[:-3]):
            _by_channels(resize, data[index], result[index], most)
    return result


@op(infer=from_ranked(_resize_shape))
def _image_resize(
    data: Array, *, size: Ints = (), keep_ratio: bool = False, interp: int = 1, result_shape: Ints
) -> Array:
    """Resize to `size`: (width, height), a square's side or, with `keep_ratio`, the shorter side.

    `interp` is 0 (nearest), 1 (linear), 2 (cubic), 3 (area) or 4 (Lanczos).
    """
    return _resized(data, result_shape, interp)


@op(infer=from_ranked(lambda data, *, w, h: _sized(data, h, w)))
def _cvimresize(data: Array, *, w: int, h: int, interp: int = 1, result_shape: Ints) -> Array:
    """Resize a picture to width `w` and height `h`. `interp` is as for `image.resize`."""
    return _resized(data, result_shape, interp)


def _exported_resize(W: Model, data: Tensor, sizes: Any, interp: int) -> Tensor:
    if interp == 0:
        for axis, old, new in zip((-3, -2), data.shape[-3:-1], sizes, strict=True):
            step = 1 / (W.cast(new, np.float64) / W.cast(old, np.float64))  # As OpenCV rounds it.
            pixels = W.cast(W.cast(W.arange(new), np.float64) * step, np.int64)
            data = W.Gather(data, pixels, axis=axis)
        return data
    if interp > 2 or data.dtype not in (np.float32, np.float64):
        raise Unexportable("ONNX has OpenCV's pixels only for interp=0, or for 1 and 2 on floats")
    # As planes, since ONNX Runtime would cancel the transposes and then refuse the layout.
    planes = W.reshape(moved(W, data, -1, 0), [-1, 1, *data.shape[-3:-1]])
    mode = "linear" if interp == 1 else "cubic"
    planes = taps_onnx.resized(W, planes, mode, "half_pixel", sizes=sizes)
    return moved(W, W.reshape(planes, [data.shape[-1], *data.shape[:-3], *sizes]), 0, -1)


@ONNX.rule(_image_resize)
def _(W: Model, data: Tensor, *, size: Ints, keep_ratio: bool, interp: int) -> Tensor:
    sizes, old = [size[-1], size[0]], data.shape[-3:-1]
    if keep_ratio and len(size) == 1:
        sizes = [side * size[0] // (min(old) if is_fixed(*old) else W.Min(*old)) for side in old]
    return _exported_resize(W, data, sizes, interp)


ONNX[_cvimresize] = lambda W, data, *, w, h, interp: _exported_resize(W, data, [h, w], interp)


def _border_shape(data: Shape, *, top: int, bot: int, left: int, right: int) -> Shape:
    if len(data) != 3 or 0 in data or min(top, bot, left, right) < 0:
        raise ValueError(
            f"expected a picture of 3 axes and borders of at least 0, got shape {data} and "
            f"{(top, bot, left, right)}"
        )
    return _sized(data, data[0] and data[0] + top + bot, data[1] and data[1] + left + right)


@op(infer=from_ranked(_border_shape))
def _cvcopyMakeBorder(
    data: Array,
    *,
    top: int,
    bot: int,
    left: int,
    right: int,
    type: int = 0,
    value: float = 0.0,
    values: Floats = (),
    result_shape: Ints,
) -> Array:
    """Pad a picture. `type` is one of OpenCV's borders: 0 fills with `value`, or `values`."""
    if data.dtype == np.int64:
        raise ValueError("expected a dtype that OpenCV has, got int64")
    result, sides = np.empty(result_shape, data.dtype), (top, bot, left, right)
    with _opencv() as cv2:
        _by_channels(
            lambda part: cv2.copyMakeBorder(part, *sides, type, value=values or (value,) * 4),
            data,
            result,
            _MOST_CHANNELS,
        )
    return result


@op(dtype=fixed_dtype(np.uint8), differentiable=False)
def _cvimdecode(buf: Array, *, flag: int = 1, to_rgb: bool = True) -> Array:
    """Decode the bytes of a picture file: grey if `flag` is 0, and else RGB, or BGR."""
    if buf.dtype != np.uint8 or not buf.size:
        raise ValueError(f"expected some bytes as uint8, got {buf.size} of {buf.dtype}")
    if flag < 0:
        raise ValueError(f"expected 0 (grey) or 1 (colour) for flag, got {flag}")
    content = buf.tobytes()
    # MXNet turns a picture by its Exif tag only where its own reader cannot find the size.
    as_stored = content.startswith(PNG) or (content[:4], content[6:11]) == _JFIF
    with _opencv() as cv2:
        mode = cv2.IMREAD_COLOR if flag else cv2.IMREAD_GRAYSCALE
        pixels = decoded(content, mode | (cv2.IMREAD_IGNORE_ORIENTATION if as_stored else 0))
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if flag and to_rgb else np.atleast_3d(pixels)


for _operator in (_image_resize, _cvimresize, _cvcopyMakeBorder):
    refuse_gradient(_operator)
