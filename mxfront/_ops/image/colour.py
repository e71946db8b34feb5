"""Changes to the colours of RGB or grey pictures. A batch shares one random choice.

A uint8 result is clipped to 0..255, and any other is not.
"""

from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Floats
from mxfront._ops.derivative import refuse_gradient
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.image.layout import same_picture
from mxfront._ops.inference import Claims, Shapes
from mxfront._ops.random_state import generator
from mxfront._ops.registry import Array, Operator, Routine, op

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601
# Each row is a principal component of ImageNet's RGB values, times its eigenvalue.
_COMPONENTS = np.array(
    [
        [-31.47355, -32.211166, -32.366455],
        [3.4478447, -0.021573, -3.330871],
        [0.4602332, -0.934472, 0.4825044],
    ]
)


def _colour_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    claims = same_picture(inputs, outputs)
    shape = claims[0][0]
    if shape and shape[-1] not in (1, 3, None):
        raise ValueError(f"expected 1 or 3 channels along the last axis, got shape {shape}")
    return claims


def _grey(pixels: Array) -> Array:
    return pixels if pixels.shape[-1] == 1 else (pixels @ _LUMA)[..., None]


def _brightness(pixels: Array, factor: float) -> Array:
    return pixels * factor


def _contrast(pixels: Array, factor: float) -> Any:
    count = max(pixels.shape[-3] * pixels.shape[-2], 1)
    return pixels * factor + _grey(pixels).sum((-3, -2), keepdims=True) * ((1 - factor) / count)


def _saturation(pixels: Array, factor: float) -> Any:
    grey = _grey(pixels)
    return grey + (pixels - grey) * factor


def _hue(pixels: Array, turns: float) -> Any:
    if pixels.shape[-1] == 1:
        return pixels
    red, green, blue = np.moveaxis(pixels, -1, 0)
    top = np.maximum(np.maximum(red, green), blue)
    chroma = top - np.minimum(np.minimum(red, green), blue)
    # Hues are counted in sixths of a turn: red is at 0, green at 2 and blue at 4.
    scaled = np.select(
        [top == red, top == green],
        [green - blue, blue - red + 2 * chroma],
        red - green + 4 * chroma,
    )
    hue = scaled / np.where(chroma == 0, 1, chroma) + 6 * turns
    distance = np.abs((hue[..., None] + np.array([3, 1, 5], pixels.dtype)) % 6 - 3)
    return top[..., None] - chroma[..., None] * (distance - 1).clip(0, 1)


def _lighting(pixels: Array, shifts: Array) -> Array:
    return pixels if pixels.shape[-1] == 1 else pixels + shifts.astype(pixels.dtype)


# Each change, the amount that changes nothing, and what it does.
_JITTERS = {
    "brightness": (_brightness, 1, "Multiply every value by a factor"),
    "contrast": (_contrast, 1, "Multiply each value's distance from the mean grey by a factor"),
    "saturation": (_saturation, 1, "Multiply each pixel's distance from its grey by a factor"),
    "hue": (_hue, 0, "Rotate every hue by a fraction of a turn"),
}


def _changed(data: Array, change: str, amount: Any) -> Any:
    function = _lighting if change == "lighting" else _JITTERS[change][0]
    result = function(data.astype(np.result_type(data, np.float32), copy=False), amount)
    return (result.clip(0, 255) if data.dtype == np.uint8 else result).astype(data.dtype)


def _between(low: float, high: float) -> float:
    return low + (high - low) * generator().random()


def _declare(name: str, words: str) -> Operator:
    @op(
        name=f"_image_random_{name}",
        doc=f"{words}, drawn evenly from `min_factor` to `max_factor`.",
        infer=_colour_shapes,
        random=True,
    )
    def jitter(
        data: Array, *, min_factor: float, max_factor: float, changed: Routine = _changed
    ) -> Any:
        return changed(data, name, _between(min_factor, max_factor))

    refuse_gradient(jitter)
    return jitter


@op(infer=_colour_shapes, random=True)
def _image_random_color_jitter(
    data: Array,
    *,
    brightness: float,
    contrast: float,
    saturation: float,
    hue: float,
    changed: Routine = _changed,
) -> Array:
    """Change each of the four by up to the given amount either way, in a random order."""
    steps = list(zip(_JITTERS, (brightness, contrast, saturation, hue), strict=True))
    generator().shuffle(steps)
    for name, reach in steps:
        if reach > 0:
            data = changed(data, name, _JITTERS[name][1] + _between(-reach, reach))
    return data


def _lighting_shapes(inputs: Shapes, outputs: Shapes, *, alpha: Floats) -> Claims:
    if len(alpha) != 3:
        raise ValueError(f"expected 3 values for alpha, got {len(alpha)}")
    return _colour_shapes(inputs, outputs)


@op(infer=_lighting_shapes)
def _image_adjust_lighting(data: Array, *, alpha: Floats, changed: Routine = _changed) -> Any:
    """Add the principal components of ImageNet's colours, weighted by `alpha`."""
    return changed(data, "lighting", alpha @ _COMPONENTS)


@ONNX.rule(_image_adjust_lighting)
def _(W: Model, data: Tensor, *, alpha: Floats) -> Tensor:
    if data.shape[-1] == 1:
        return data
    result = W.cast(data, np.result_type(data.dtype, np.float32).type) + alpha @ _COMPONENTS
    return W.Clip(result, 0, 255) if data.dtype is np.uint8 else result


@op(infer=_colour_shapes, random=True)
def _image_random_lighting(
    data: Array, *, alpha_std: float = 0.05, changed: Routine = _changed
) -> Any:
    """Like `adjust_lighting`, with normal weights of standard deviation `alpha_std`."""
    return changed(data, "lighting", alpha_std * generator().standard_normal(3) @ _COMPONENTS)


CHANGERS = [_declare(name, words) for name, (_, _, words) in _JITTERS.items()]
CHANGERS += [_image_random_color_jitter, _image_adjust_lighting, _image_random_lighting]

refuse_gradient(_image_random_color_jitter)
_image_adjust_lighting.gradient(lambda F, grad: grad)
_image_random_lighting.gradient(lambda F, grad: grad)
