"""Augmenters: changes to a picture that are set up once. They draw from Python's `random`.

As in MXNet, brightness, contrast, saturation, lighting and normalisation work in place.
"""

import json
import math
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from mxfront._ops.registry import Array
from mxfront.image import _geometry
from mxfront.image._geometry import Size, Span
from mxfront.ndarray import op
from mxfront.ndarray._array import NDArray
from mxfront.ndarray.ndarray import array

Statistic = NDArray | ArrayLike | None  # A mean or a deviation, for each channel or for all.

_LUMA = np.array([0.299, 0.587, 0.114])  # ITU-R BT.601
_LUMINANCE = np.array([0.21, 0.72, 0.07])  # ITU-R BT.709
_TO_YIQ = np.array([_LUMA, [0.596, -0.274, -0.321], [0.211, -0.523, 0.311]])
_FROM_YIQ = np.array([[1, 0.956, 0.621], [1, -0.272, -0.647], [1, -1.107, 1.705]])

# Statistics of ImageNet's RGB values.
_IMAGENET = {"mean": np.array([123.68, 116.28, 103.53]), "std": np.array([58.395, 57.12, 57.375])}
_EIGENVALUES = np.array([55.46, 4.794, 1.148])
_EIGENVECTORS = np.array(
    [[-0.5675, 0.7192, 0.4009], [-0.5808, -0.0045, -0.814], [-0.5836, -0.6948, 0.4203]]
)


def color_normalize(src: NDArray, mean: Statistic, std: Statistic = None) -> NDArray:
    """Subtract `mean` from a picture and divide by `std`, in place. Either may be None."""
    if mean is not None:
        src -= mean
    if std is not None:
        src /= std
    return src


class _Configured:
    """Something that can describe itself by the arguments that made it."""

    def __init__(self, **kwargs: Any) -> None:
        self._kwargs = {
            name: np.asarray(value).tolist() if isinstance(value, NDArray | np.ndarray) else value
            for name, value in kwargs.items()
        }

    def dumps(self) -> Any:
        """Return the class's name and its arguments, as JSON."""
        return json.dumps([type(self).__name__.lower(), self._kwargs])


class Augmenter(_Configured):
    """The base of augmenters, which are called with a picture and return one."""

    def __call__(self, src: NDArray) -> NDArray:
        raise NotImplementedError(f"{type(self).__name__} must define __call__")


class SequentialAug(Augmenter):
    """Applies some augmenters in turn."""

    def __init__(self, ts: list[Augmenter]) -> None:
        super().__init__()
        self.ts = ts

    def dumps(self) -> Any:
        return [type(self).__name__.lower(), [step.dumps() for step in self.ts]]

    def __call__(self, src: NDArray) -> NDArray:
        for step in self.ts:
            src = step(src)
        return src


class RandomOrderAug(SequentialAug):
    """Applies some augmenters in a new order each time."""

    def __call__(self, src: NDArray) -> NDArray:
        random.shuffle(self.ts)
        return super().__call__(src)


class _ToSize(Augmenter):
    def __init__(self, size: Any, interp: int = 2) -> None:
        super().__init__(size=size, interp=interp)
        self.size, self.interp = size, interp


class ResizeAug(_ToSize):
    """Makes the shorter side `size`."""

    def __call__(self, src: NDArray) -> NDArray:
        return _geometry.resize_short(src, self.size, self.interp)


class ForceResizeAug(_ToSize):
    """Resizes to (width, height), whatever the proportions."""

    def __call__(self, src: NDArray) -> NDArray:
        return _geometry._resized(src, self.size, self.interp)


class RandomCropAug(_ToSize):
    """Cuts out (width, height) from anywhere."""

    def __call__(self, src: NDArray) -> NDArray:
        return _geometry.random_crop(src, self.size, self.interp)[0]


class CenterCropAug(_ToSize):
    """Cuts out (width, height) from the middle."""

    def __call__(self, src: NDArray) -> NDArray:
        return _geometry.center_crop(src, self.size, self.interp)[0]


class RandomSizedCropAug(Augmenter):
    """Crops as `random_size_crop` does."""

    def __init__(
        self, size: Size, area: Span, ratio: Sequence[float], interp: int = 2, **kwargs: Any
    ) -> None:
        super().__init__(size=size, area=area, ratio=ratio, interp=interp)
        self.size, self.ratio, self.interp = size, ratio, interp
        self.area = _geometry._area_range(area, kwargs)

    def __call__(self, src: NDArray) -> NDArray:
        return _geometry.random_size_crop(src, self.size, self.area, self.ratio, self.interp)[0]


def _factor(limit: float) -> float:
    return 1 + random.uniform(-limit, limit)


def _mixed(src: NDArray, matrix: ArrayLike) -> NDArray:
    """Multiply each pixel, as a column, by a matrix."""
    return op.dot(src, array(np.transpose(matrix), src.context))


def _scale_about(src: NDArray, grey: NDArray, factor: float) -> NDArray:
    src *= factor
    src += grey * (1 - factor)
    return src


class BrightnessJitterAug(Augmenter):
    """Multiplies by a factor within `brightness` of 1."""

    def __init__(self, brightness: float) -> None:
        super().__init__(brightness=brightness)
        self.brightness = brightness

    def __call__(self, src: NDArray) -> NDArray:
        src *= _factor(self.brightness)
        return src


class ContrastJitterAug(Augmenter):
    """Scales the distance from the picture's mean grey, by a factor within `contrast` of 1."""

    def __init__(self, contrast: float) -> None:
        super().__init__(contrast=contrast)
        self.contrast = contrast

    def __call__(self, src: NDArray) -> NDArray:
        return _scale_about(src, _mixed(src, [_LUMA]).mean(), _factor(self.contrast))


class SaturationJitterAug(Augmenter):
    """Scales each pixel's distance from its own grey, by a factor within `saturation` of 1."""

    def __init__(self, saturation: float) -> None:
        super().__init__(saturation=saturation)
        self.saturation = saturation

    def __call__(self, src: NDArray) -> NDArray:
        return _scale_about(src, _mixed(src, [_LUMA]), _factor(self.saturation))


class HueJitterAug(Augmenter):
    """Turns the colours round the grey axis, by up to `hue` half turns."""

    def __init__(self, hue: float) -> None:
        super().__init__(hue=hue)
        self.hue = hue

    def __call__(self, src: NDArray) -> NDArray:
        angle = random.uniform(-self.hue, self.hue) * math.pi
        cos, sin = math.cos(angle), math.sin(angle)
        return _mixed(src, _FROM_YIQ @ [[1, 0, 0], [0, cos, -sin], [0, sin, cos]] @ _TO_YIQ)


class ColorJitterAug(RandomOrderAug):
    """Jitters brightness, contrast and saturation, in a random order."""

    def __init__(self, brightness: float, contrast: float, saturation: float) -> None:
        kinds = (BrightnessJitterAug, ContrastJitterAug, SaturationJitterAug)
        limits = zip(kinds, (brightness, contrast, saturation), strict=True)
        super().__init__([kind(limit) for kind, limit in limits if limit > 0])


class LightingAug(Augmenter):
    """Adds principal components of colour, with normal weights that `np.random` draws."""

    def __init__(self, alphastd: float, eigval: Array, eigvec: Array) -> None:
        super().__init__(alphastd=alphastd, eigval=eigval, eigvec=eigvec)
        self.alphastd, self.eigval, self.eigvec = alphastd, eigval, eigvec

    def __call__(self, src: NDArray) -> NDArray:
        weights = np.random.normal(0, self.alphastd, 3) * self.eigval  # noqa: NPY002
        src += array(self.eigvec @ weights, src.context)
        return src


class ColorNormalizeAug(Augmenter):
    """Normalises as `color_normalize` does, in place."""

    def __init__(self, mean: Statistic, std: Statistic) -> None:
        super().__init__(mean=mean, std=std)
        self.mean, self.std = (None if value is None else array(value) for value in (mean, std))

    def __call__(self, src: NDArray) -> NDArray:
        return color_normalize(src, self.mean, self.std)


class _ByChance(Augmenter):
    def __init__(self, p: float) -> None:
        super().__init__(p=p)
        self.p = p


class RandomGrayAug(_ByChance):
    """Makes the picture grey, in three channels, with probability `p`."""

    def __call__(self, src: NDArray) -> NDArray:
        return _mixed(src, [_LUMINANCE] * 3) if random.random() < self.p else src


class HorizontalFlipAug(_ByChance):
    """Mirrors the picture with probability `p`."""

    def __call__(self, src: NDArray) -> NDArray:
        return op.flip(src, axis=1) if random.random() < self.p else src


class CastAug(Augmenter):
    """Converts to a dtype."""

    def __init__(self, typ: DTypeLike = "float32") -> None:
        super().__init__(type=typ)
        self.typ = typ

    def __call__(self, src: NDArray) -> NDArray:
        return src.astype(self.typ)


def _statistic(name: str, value: Statistic) -> Statistic:
    """Return the "mean" or "std" of the channels as it was given, or ImageNet's for True."""
    if value is True:
        return _IMAGENET[name]
    if value is not None and np.shape(value)[:1] not in ((1,), (3,)):
        raise AssertionError(f"expected True, or 1 or 3 values, for {name}, got {value!r:.80}")
    return value


def _colour_steps(
    jitter: tuple[float, float, float],
    hue: float,
    noise: float,
    grey: float,
    mean: Statistic,
    std: Statistic,
) -> list[Augmenter]:
    """Return the cast to float32, and those changes of colour after it that are asked for."""
    mean, std = _statistic("mean", mean), _statistic("std", std)
    steps = [
        (True, CastAug()),
        (any(jitter), ColorJitterAug(*jitter)),
        (hue, HueJitterAug(hue)),
        (noise > 0, LightingAug(noise, _EIGENVALUES, _EIGENVECTORS)),
        (grey > 0, RandomGrayAug(grey)),
        (mean is not None or std is not None, ColorNormalizeAug(mean, std)),
    ]
    return [step for wanted, step in steps if wanted]


def CreateAugmenter(
    data_shape: Size,
    resize: int = 0,
    rand_crop: bool = False,
    rand_resize: bool = False,
    rand_mirror: bool = False,
    mean: Statistic = None,
    std: Statistic = None,
    brightness: float = 0,
    contrast: float = 0,
    saturation: float = 0,
    hue: float = 0,
    pca_noise: float = 0,
    rand_gray: float = 0,
    inter_method: int = 2,
) -> list[Augmenter]:
    """Return the usual steps to a float32 picture of `data_shape`: (channels, height, width).

    `mean=True` and `std=True` stand for ImageNet's.
    """
    if rand_resize and not rand_crop:
        raise AssertionError("expected rand_crop to go with rand_resize")
    size = data_shape[2], data_shape[1]
    steps = [
        (resize > 0, ResizeAug(resize, inter_method)),
        (rand_resize, RandomSizedCropAug(size, 0.08, (3 / 4, 4 / 3), inter_method)),
        (not rand_resize, (RandomCropAug if rand_crop else CenterCropAug)(size, inter_method)),
        (rand_mirror, HorizontalFlipAug(0.5)),
    ]
    jitter = brightness, contrast, saturation
    colours = _colour_steps(jitter, hue, pca_noise, rand_gray, mean, std)
    return [step for wanted, step in steps if wanted] + colours
