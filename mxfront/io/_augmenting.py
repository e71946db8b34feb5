"""What `ImageRecordIter` does to a decoded picture. All of it is OpenCV and NumPy, on uint8."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mxfront._ops.image.colour import _COMPONENTS, _brightness, _contrast, _saturation
from mxfront._ops.registry import Array
from mxfront.io._epochs import Options

_CROP_ATTEMPTS = 10


@dataclass(kw_only=True)
class ResizeOptions(Options):
    """What every reader of pictures takes to size them."""

    data_shape: int | Sequence[int]
    inter_method: int = 1
    resize: int = -1


@dataclass(kw_only=True)
class AugmentOptions(ResizeOptions):
    """The steps' arguments, in the order of the steps."""

    rotate: int = -1
    rotate_list: str = ""
    max_rotate_angle: int = 0
    max_shear_ratio: float = 0
    min_random_scale: float = 1
    max_random_scale: float = 1
    min_aspect_ratio: float | None = None
    max_aspect_ratio: float = 0
    min_img_size: float = 0
    max_img_size: float = 1e10
    fill_value: int = 255
    pad: int = 0

    rand_crop: bool = False
    random_resized_crop: bool = False
    min_random_area: float = 1
    max_random_area: float = 1
    min_crop_size: int = -1
    max_crop_size: int = -1

    brightness: float = 0
    contrast: float = 0
    saturation: float = 0
    random_h: int = 0
    random_s: int = 0
    random_l: int = 0
    pca_noise: float = 0

    mirror: bool = False
    rand_mirror: bool = False


def _pixels(values: Array) -> Array:
    return np.rint(values).clip(0, 255).astype(np.uint8)


class Resizing:
    """What augmentations share: resizing as `inter_method` says, and shifting colours."""

    def __init__(self, options: ResizeOptions, cv2: ModuleType) -> None:
        self._options, self._cv2 = options, cv2
        self._channels, self._height, self._width = options.sizes("data_shape")
        known = options.inter_method in (*range(5), 9, 10)
        options.require("inter_method", known, "0 to 4, 9 or 10")

    def _method(self, picture: Array, random: Random, width: float, height: float) -> int:
        method = self._options.inter_method
        if method == 9:  # Cubic to enlarge, area to shrink, and else linear.
            directions = tuple(np.sign(np.subtract((height, width), picture.shape[:2])))
            return {(1, 1): 2, (-1, -1): 3}.get(directions, 1)
        return random.randint(0, 4) if method == 10 else method

    def _resized(self, picture: Array, random: Random, width: int, height: int) -> Any:
        method = self._method(picture, random, width, height)
        return self._cv2.resize(picture, (width, height), interpolation=method)

    def _with_shorter_side(self, picture: Array, random: Random) -> Array:
        if (shorter := self._options.resize) > 0:
            height, width = picture.shape[:2]
            size = (side * shorter // min(height, width) for side in (width, height))
            picture = self._resized(picture, random, *size)
        return picture

    def _shifted(self, picture: Array, shifts: ArrayLike) -> Any:
        """Add to the hue, the lightness and the saturation."""
        cv2 = self._cv2
        shifted = (cv2.cvtColor(picture, cv2.COLOR_RGB2HLS) + shifts).clip(0, (180, 255, 255))
        return cv2.cvtColor(shifted.astype(np.uint8), cv2.COLOR_HLS2RGB)


class Augmentation(Resizing):
    """The steps that some options ask for: resize, warp, pad, crop, recolour and mirror."""

    _options: AugmentOptions

    def __init__(self, options: AugmentOptions, cv2: ModuleType) -> None:
        super().__init__(options, cv2)
        least, most = options.min_aspect_ratio, options.max_aspect_ratio
        self._ratios = (1 - most, 1 + most) if least is None else (least, most)
        self._scales = (options.min_random_scale, options.max_random_scale)
        self._stretches = (1, 1) if options.random_resized_crop else self._ratios
        self._angles = [int(angle) for angle in options.rotate_list.split(",") if angle]
        if not self._angles and options.rotate > 0:
            self._angles = [options.rotate]
        turns = bool(self._angles) or options.max_rotate_angle > 0
        stretches = options.max_shear_ratio > 0 or self._stretches != (1, 1)
        is_limited = (options.min_img_size, options.max_img_size) != (0, 1e10)
        self._warps = turns or stretches or is_limited or self._scales != (1, 1)
        self._crop_sizes = (options.min_crop_size, options.max_crop_size)
        limits = (options.brightness, options.contrast, options.saturation)
        jitters = zip((_brightness, _contrast, _saturation), limits, strict=True)
        self._jitters = [(change, limit) for change, limit in jitters if limit > 0]
        self._shifts = (options.random_h, options.random_l, options.random_s)

        require = options.require
        require("max_aspect_ratio", min(self._ratios) >= 0, "a range of positive ratios")
        if self._crop_sizes != (-1, -1):
            ordered = 0 < options.min_crop_size <= options.max_crop_size
            require("min_crop_size", ordered, "from 1 to max_crop_size")
        if options.random_resized_crop:
            alone = self._scales == (1, 1) and self._crop_sizes == (-1, -1)
            require("random_resized_crop", alone, "no random scale or crop size to go with it")
        if any(self._shifts) or options.pca_noise > 0 or self._jitters:
            require("data_shape", self._channels == 3, "3 channels, as changes of colour need,")

    def __call__(self, picture: Array, random: Random) -> Array:
        """Return an RGB picture as (height, width, channels) of `data_shape`."""
        options = self._options
        picture = self._with_shorter_side(picture, random)
        if self._warps:
            picture = self._warped(picture, random)
        if options.pad > 0:
            border, fill = (options.pad,) * 4, (options.fill_value,) * 4
            picture = self._cv2.copyMakeBorder(picture, *border, 0, value=fill)
        picture = self._recoloured(self._cropped(picture, random), random)
        if options.mirror or (options.rand_mirror and random.random() < 0.5):
            picture = picture[:, ::-1]
        return np.atleast_3d(picture)

    def _warped(self, picture: Array, random: Random) -> Any:
        """Turn, stretch and shear about the centre, onto a canvas that follows the scale."""
        options = self._options
        limit = options.max_rotate_angle
        degrees = random.choice(self._angles) if self._angles else random.randint(-limit, limit)
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        scale, ratio = random.uniform(*self._scales), random.uniform(*self._stretches)
        shear = random.uniform(-1, 1) * options.max_shear_ratio
        stretch = np.diag([1, ratio]) * (2 * scale / (1 + ratio))
        linear = np.array([[1, shear], [0, 1]]) @ stretch @ np.array([[cos, sin], [-sin, cos]])
        old = np.array(picture.shape[1::-1])
        new = np.clip(scale * old, max(options.min_img_size, 1), options.max_img_size)
        return self._cv2.warpAffine(
            picture,
            np.column_stack([linear, (new - linear @ old) / 2]).astype(np.float32),
            (int(new[0]), int(new[1])),
            flags=self._method(picture, random, *new),
            borderValue=(options.fill_value,) * 4,
        )

    def _cropped(self, picture: Array, random: Random) -> Any:
        options, (height, width) = self._options, picture.shape[:2]
        target = self._width, self._height
        if options.random_resized_crop and (cut := self._random_cut(random, width, height)):
            return self._resized(_part(picture, *cut, random), random, *target)
        placing = random if options.rand_crop else None
        if self._crop_sizes != (-1, -1):
            if options.max_crop_size > min(height, width):
                raise ValueError(f"its {width} by {height} pixels are less than max_crop_size")
            side = random.randint(*self._crop_sizes)
            return self._resized(_part(picture, side, side, placing), random, *target)
        if height < self._height:
            width, height = width * self._height // height, self._height
            picture = self._resized(picture, random, max(width, 1), height)
        if width < self._width:
            picture = self._resized(picture, random, self._width, height * self._width // width)
        return _part(picture, *target, placing)

    def _random_cut(self, random: Random, width: int, height: int) -> tuple[int, int] | None:
        """Draw a size by its area and proportions; None if ten tries do not fit, or none vary."""
        areas = self._options.min_random_area, self._options.max_random_area
        for _ in range(_CROP_ATTEMPTS if (*areas, *self._ratios) != (1, 1, 1, 1) else 0):
            area, ratio = random.uniform(*areas) * width * height, random.uniform(*self._ratios)
            sides = [round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))]
            random.shuffle(sides)
            if 0 < sides[0] <= width and 0 < sides[1] <= height:
                return sides[0], sides[1]
        return None

    def _recoloured(self, picture: Array, random: Random) -> Array:
        for change, limit in random.sample(self._jitters, len(self._jitters)):
            picture = _pixels(change(picture.astype(np.float32), 1 + random.uniform(-limit, limit)))
        if any(self._shifts):
            # A mix of two draws makes the largest shifts rare, and gives MXNet's spread.
            draws = [0.8 * random.uniform(-1, 1) + 0.2 * random.uniform(-1, 1) for _ in range(3)]
            picture = self._shifted(picture, np.rint(np.multiply(draws, self._shifts)))
        if (spread := self._options.pca_noise) > 0:
            weights = np.array([random.gauss(0, spread) for _ in range(3)], np.float32)
            picture = _pixels(picture + weights @ _COMPONENTS)
        return picture


def _part(picture: Array, width: int, height: int, random: Random | None) -> Array:
    """Return a part of this size: from anywhere if there is a `random`, and else the middle."""
    spare = picture.shape[0] - height, picture.shape[1] - width
    top, left = (random.randint(0, room) if random else room // 2 for room in spare)
    return picture[top : top + height, left : left + width]
