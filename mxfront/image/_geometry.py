"""Decoding, resizing, cropping and rotating. A size is (width, height)."""

import math
import os
import random
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from mxfront._core.dialects import in_mode
from mxfront._core.errors import MXNetError
from mxfront._ops.registry import Array
from mxfront.ndarray import _internal, op
from mxfront.ndarray._array import NDArray
from mxfront.ndarray.ndarray import array
from mxfront.ndarray.utils import _cvimread

Size = Sequence[int]
Span = float | Sequence[float]  # One number, or the least and the most.
Box = tuple[int, int, int, int]  # Left, top, width, height.

_LINEAR, _CUBIC, _AREA, _LANCZOS, _BY_DIRECTION, _AT_RANDOM = 1, 2, 3, 4, 9, 10
_CROP_ATTEMPTS = 10


def imread(filename: str | os.PathLike[str], *args: Any, **kwargs: Any) -> NDArray:
    """Read a picture file as (height, width, channels). The options are those of `imdecode`."""
    try:
        picture: NDArray = _cvimread(filename, *args, **kwargs)
    except MXNetError as error:
        raise MXNetError(f"cannot read the picture {filename}: {error}") from None
    return in_mode(picture)


def imdecode(buf: bytes | Array | NDArray, *args: Any, **kwargs: Any) -> NDArray:
    """Decode a picture file's bytes: grey with `flag=0`, and BGR with `to_rgb=False`."""
    if isinstance(buf, bytes | bytearray | memoryview | np.ndarray):
        buf = array(np.frombuffer(buf, np.uint8), dtype=np.uint8)
    elif not isinstance(buf, NDArray):
        raise ValueError(f"expected bytes or an array of them, got {type(buf).__name__}")
    return in_mode(_internal._cvimdecode(buf, *args, **kwargs))


def imresize(src: NDArray, w: int, h: int, *args: Any, **kwargs: Any) -> NDArray:
    """Resize a picture. `interp` is 0 (nearest), 1 (linear), 2 (cubic), 3 (area) or 4 (Lanczos)."""
    return _internal._cvimresize(src, w, h, *args, **kwargs)


def copyMakeBorder(
    src: NDArray, top: int, bot: int, left: int, right: int, *args: Any, **kwargs: Any
) -> NDArray:
    """Pad a picture. `type` is one of OpenCV's borders: 0 fills with `value`, or `values`."""
    return _internal._cvcopyMakeBorder(src, top, bot, left, right, *args, **kwargs)


def _get_interp_method(interp: int, sizes: Size = ()) -> int:
    """Resolve 9 (what suits `sizes`: old height and width, then new) and 10 (any, at random)."""
    if interp == _AT_RANDOM:
        return random.randint(0, _LANCZOS)
    if interp == _BY_DIRECTION:
        if not sizes:
            return _CUBIC
        directions = tuple(np.sign(np.subtract(sizes[2:], sizes[:2])))
        return {(1, 1): _CUBIC, (-1, -1): _AREA}.get(directions, _LINEAR)
    if interp not in range(_LANCZOS + 1):
        raise ValueError(f"expected 0 to 4, 9 or 10 for interp, got {interp!r}")
    return interp


def _resized(src: NDArray, size: Size, interp: int) -> NDArray:
    """Resize a picture, with `interp` as for `_get_interp_method`."""
    method = _get_interp_method(interp, (*src.shape[:2], size[1], size[0]))
    return imresize(src, size[0], size[1], interp=method)


def scale_down(src_size: Size, size: Size) -> tuple[int, int]:
    """Shrink `size`, keeping its proportions, until it fits within `src_size`."""
    fitted: list[float] = list(size)
    for axis in (1, 0):
        if fitted[axis] > src_size[axis]:
            fitted[1 - axis] = fitted[1 - axis] * src_size[axis] / fitted[axis]
            fitted[axis] = src_size[axis]
    return int(fitted[0]), int(fitted[1])


def resize_short(src: NDArray, size: int, interp: int = 2) -> NDArray:
    """Resize a picture in proportion, so that its shorter side is `size`."""
    sides = src.shape[1::-1]
    return _resized(src, [side * size // min(sides) for side in sides], interp)


def fixed_crop(
    src: NDArray, x0: int, y0: int, w: int, h: int, size: Size | None = None, interp: int = 2
) -> NDArray:
    """Cut out a rectangle, and resize it to `size` if that is given."""
    part: NDArray = src[y0 : y0 + h, x0 : x0 + w]
    return part if size is None or tuple(size) == (w, h) else _resized(part, size, interp)


def _crop_anywhere(src: NDArray, cut: Size, size: Size, interp: int) -> tuple[NDArray, Box]:
    left, top = (random.randint(0, src.shape[1 - axis] - cut[axis]) for axis in (0, 1))
    box = (left, top, cut[0], cut[1])
    return fixed_crop(src, *box, size, interp), box


def random_crop(src: NDArray, size: Size, interp: int = 2) -> tuple[NDArray, Box]:
    """Return a part of this size from anywhere, and its box. A small picture is enlarged."""
    return _crop_anywhere(src, scale_down(src.shape[1::-1], size), size, interp)


def center_crop(src: NDArray, size: Size, interp: int = 2) -> tuple[NDArray, Box]:
    """Return the middle part of this size, and its box. A small picture is enlarged."""
    width, height = scale_down(src.shape[1::-1], size)
    box = ((src.shape[1] - width) // 2, (src.shape[0] - height) // 2, width, height)
    return fixed_crop(src, *box, size, interp), box


def _area_range(area: Span, options: dict[str, Span]) -> Span:
    """Return `area`, or the option `min_area`, which is its older name."""
    if unknown := options.keys() - {"min_area"}:
        raise AssertionError(f"unexpected arguments: {', '.join(sorted(unknown))}")
    return options.get("min_area", area)


def random_size_crop(
    src: NDArray, size: Size, area: Span, ratio: Sequence[float], interp: int = 2, **kwargs: Any
) -> tuple[NDArray, Box]:
    """Return a random part resized to `size`, and its box; the middle if ten tries do not fit.

    `area` is the range of its share of the picture, or the least share, and `ratio` is the range
    of its width over its height.
    """
    area = _area_range(area, kwargs)
    least, most = area if np.iterable(area) else (area, 1.0)
    height, width = src.shape[:2]
    for _ in range(_CROP_ATTEMPTS):
        pixels = random.uniform(least, most) * (height * width)
        stretch = math.exp(random.uniform(*map(math.log, ratio)))
        cut = round(math.sqrt(pixels * stretch)), round(math.sqrt(pixels / stretch))
        if 0 < cut[0] <= width and 0 < cut[1] <= height:
            return _crop_anywhere(src, cut, size, interp)
    return center_crop(src, size, interp)


def imrotate(
    src: NDArray, rotation_degrees: Any, zoom_in: bool = False, zoom_out: bool = False
) -> NDArray:
    """Turn a float32 (channels, height, width) picture, or a batch with one angle or one each.

    `zoom_in` enlarges it until no corner is empty, and `zoom_out` shrinks it until all of it shows.
    """
    if zoom_in and zoom_out:
        raise ValueError("expected zoom_in or zoom_out, got both")
    if src.dtype != np.float32:
        raise TypeError(f"expected a float32 picture to rotate, got {np.dtype(src.dtype)}")
    if src.ndim not in (3, 4):
        raise ValueError(f"expected a picture of 3 axes or a batch of 4, got shape {src.shape}")
    batch = src if src.ndim == 4 else op.expand_dims(src, axis=0)
    if isinstance(rotation_degrees, Real):
        rotation_degrees = [rotation_degrees] * len(batch)
    elif src.ndim == 3:
        raise TypeError("expected one number as the angle of one picture")
    if len(rotation_degrees) != len(batch):
        raise ValueError(f"expected {len(batch)} angles, got {len(rotation_degrees)}")

    angles = np.radians(np.asarray(rotation_degrees, np.float64)).reshape(-1, 1, 1)
    cos, sin = np.cos(angles), np.sin(angles)
    height, width = src.shape[-2:]
    # The box round the turned picture is this many times as large as the picture.
    growth = abs(cos) + abs(sin) * max(height / width, width / height)
    zoom = growth if zoom_out else 1 / growth if zoom_in else 1
    half_height, half_width = (height - 1) / 2, (width - 1) / 2
    y, x = np.arange(height)[:, None] - half_height, np.arange(width) - half_width
    grid = [
        (x * cos - y * sin) * zoom / (half_width or 1),
        (x * sin + y * cos) * zoom / (half_height or 1),
    ]
    turned = op.BilinearSampler(batch, array(np.stack(grid, axis=1), src.context))
    return turned if src.ndim == 4 else turned[0]


def random_rotate(
    src: NDArray, angle_limits: Sequence[float], zoom_in: bool = False, zoom_out: bool = False
) -> NDArray:
    """Turn each picture as `imrotate` does, by an angle that `np.random` draws from a range."""
    count = None if src.ndim == 3 else len(src)
    angles = np.random.uniform(angle_limits[0], angle_limits[1], count)  # noqa: NPY002
    return imrotate(src, angles, zoom_in, zoom_out)
