"""Blocks that prepare and augment images.

An image is (height, width, channels) up to `ToTensor`, and (channels, height, width) after it.
A size is (width, height), or one number for both.
"""

import random
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from mxfront import image
from mxfront.gluon.block import Block, HybridBlock
from mxfront.gluon.nn.basic_layers import HybridSequential, Sequential
from mxfront.ndarray import NDArray

_Size = int | Sequence[int]


def _pair(size: Any) -> Any:
    return (size, size) if np.isscalar(size) else size


class Compose(Sequential):
    """Applies `transforms` in turn. Neighbouring HybridBlocks become one `HybridSequential`."""

    def __init__(self, transforms: Iterable[Any]) -> None:
        super().__init__()
        for hybrid, neighbours in groupby(transforms, lambda step: isinstance(step, HybridBlock)):
            steps = list(neighbours)
            if hybrid and len(steps) > 1:
                self.add(HybridSequential())
                self[-1].add(*steps)
            else:
                self.add(*steps)


class RandomApply(Sequential):
    """Applies the transform `transforms` with probability `p`."""

    def __init__(self, transforms: Callable[[Any], Any], p: float = 0.5) -> None:
        super().__init__()
        self.transforms, self.p = transforms, p

    def forward(self, x: NDArray) -> NDArray:
        return self.transforms(x) if random.random() < self.p else x


class Cast(HybridBlock):
    """Converts to `dtype`."""

    def __init__(self, dtype: DTypeLike = "float32") -> None:
        super().__init__()
        self._dtype = dtype

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.cast(x, dtype=self._dtype)


class _ImageOperator(HybridBlock):
    """One operator of `F.image`, with fixed attributes."""

    def __init__(self, operator: str, **attributes: object) -> None:
        super().__init__()
        self._operator, self._attributes = operator, attributes

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return getattr(F.image, self._operator)(x, **self._attributes)


class ToTensor(_ImageOperator):
    """Moves the channels before the rows, and scales 0 to 255 into float32 from 0 to 1."""

    def __init__(self) -> None:
        super().__init__("to_tensor")


class Normalize(_ImageOperator):
    """`(x - mean) / std` on a tensor. Each is a number, or has one for every channel."""

    def __init__(
        self, mean: float | Sequence[float] = 0.0, std: float | Sequence[float] = 1.0
    ) -> None:
        super().__init__("normalize", mean=mean, std=std)


class Resize(_ImageOperator):
    """Scales to `size`. With `keep_ratio`, a single number is the length of the shorter side."""

    def __init__(self, size: _Size, keep_ratio: bool = False, interpolation: int = 1) -> None:
        super().__init__("resize", size=size, keep_ratio=keep_ratio, interp=interpolation)


class CropResize(_ImageOperator):
    """Cuts out the box whose top left corner is (`x`, `y`), and scales it if there is a `size`."""

    def __init__(
        self,
        x: int,
        y: int,
        width: int,
        height: int,
        size: _Size | None = None,
        interpolation: int | None = None,
    ) -> None:
        super().__init__("crop", x=x, y=y, width=width, height=height)
        self._size, self._interpolation = size, 1 if interpolation is None else interpolation

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        box = super().hybrid_forward(F, x)
        if not self._size:
            return box
        return F.image.resize(box, size=self._size, interp=self._interpolation)


class CenterCrop(Block):
    """Cuts `size` out of the middle. From a smaller image, it cuts what fits and scales it up."""

    def __init__(self, size: _Size, interpolation: int = 1) -> None:
        super().__init__()
        self._arguments = _pair(size), interpolation

    def forward(self, x: NDArray) -> Any:
        return image.center_crop(x, *self._arguments)[0]


class RandomResizedCrop(Block):
    """Cuts out a random box and scales it to `size`.

    `scale` bounds the box's share of the area, and `ratio` its width over its height.
    """

    def __init__(
        self,
        size: _Size,
        scale: tuple[float, float] = (0.08, 1.0),
        ratio: tuple[float, float] = (3 / 4, 4 / 3),
        interpolation: int = 1,
    ) -> None:
        super().__init__()
        self._arguments = _pair(size), scale, ratio, interpolation

    def forward(self, x: NDArray) -> Any:
        return image.random_size_crop(x, *self._arguments)[0]


class Rotate(Block):
    """Turns a float32 tensor anticlockwise.

    `zoom_in` leaves no empty corner, and `zoom_out` keeps the whole image in view.
    """

    def __init__(
        self, rotation_degrees: float | NDArray, zoom_in: bool = False, zoom_out: bool = False
    ) -> None:
        super().__init__()
        self._arguments = rotation_degrees, zoom_in, zoom_out

    def forward(self, x: NDArray) -> Any:
        return image.imrotate(x, *self._arguments)


class RandomRotation(Block):
    """With probability `rotate_with_proba`, does as `Rotate` by an angle within `angle_limits`."""

    def __init__(
        self,
        angle_limits: tuple[float, float],
        zoom_in: bool = False,
        zoom_out: bool = False,
        rotate_with_proba: float = 1.0,
    ) -> None:
        super().__init__()
        least, most = angle_limits
        if least >= most:
            raise ValueError(f"angle_limits: expected (least, most), got {angle_limits}")
        if not 0 <= rotate_with_proba <= 1:
            raise ValueError(f"rotate_with_proba: expected 0 to 1, got {rotate_with_proba}")
        self._arguments, self._chance = (angle_limits, zoom_in, zoom_out), rotate_with_proba

    def forward(self, x: NDArray) -> Any:
        if np.random.random() >= self._chance:  # noqa: NPY002
            return x
        return image.random_rotate(x, *self._arguments)


class RandomFlipLeftRight(_ImageOperator):
    """Reverses the columns, half of the time."""

    def __init__(self) -> None:
        super().__init__("random_flip_left_right")


class RandomFlipTopBottom(_ImageOperator):
    """Reverses the rows, half of the time."""

    def __init__(self) -> None:
        super().__init__("random_flip_top_bottom")


class _Jitter(_ImageOperator):
    """An operator whose factor is drawn within `spread` of 1, and is never negative."""

    def __init__(self, operator: str, spread: float) -> None:
        super().__init__(operator, min_factor=max(1 - spread, 0), max_factor=1 + spread)


class RandomBrightness(_Jitter):
    """Scales the brightness by a random factor within `brightness` of 1."""

    def __init__(self, brightness: float) -> None:
        super().__init__("random_brightness", brightness)


class RandomContrast(_Jitter):
    """Scales the contrast by a random factor within `contrast` of 1."""

    def __init__(self, contrast: float) -> None:
        super().__init__("random_contrast", contrast)


class RandomSaturation(_Jitter):
    """Scales the saturation by a random factor within `saturation` of 1."""

    def __init__(self, saturation: float) -> None:
        super().__init__("random_saturation", saturation)


class RandomHue(_Jitter):
    """Shifts the hue at random, by up to `hue` of the colour circle either way."""

    def __init__(self, hue: float) -> None:
        super().__init__("random_hue", hue)


class RandomColorJitter(_ImageOperator):
    """Varies brightness, contrast, saturation and hue, in random order."""

    def __init__(
        self, brightness: float = 0, contrast: float = 0, saturation: float = 0, hue: float = 0
    ) -> None:
        spreads = {"brightness": brightness, "contrast": contrast, "saturation": saturation}
        super().__init__("random_color_jitter", hue=hue, **spreads)


class RandomLighting(_ImageOperator):
    """Adds noise of deviation `alpha` along the principal axes of ImageNet's colours."""

    def __init__(self, alpha: float) -> None:
        super().__init__("random_lighting", alpha_std=alpha)
