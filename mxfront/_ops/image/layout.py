"""Cropping and flipping pictures, and making a network's input of them."""

from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Floats
from mxfront._ops.derivative import Ops, Value, adjoint_of, calling, refuse_gradient
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import (
    Claims,
    Shape,
    Shapes,
    fixed_dtype,
    from_ranked,
    same_dtype,
    same_shape,
    shape_like,
)
from mxfront._ops.nn.exporting import (
    moved,
)
from mxfront._ops.random_state import generator
from mxfront._ops.registry import Array, op
from mxfront._ops.slicing import _cut_like, _frame_like


def picture(shape: Shape) -> Shape:
    """Return a shape, once it is known to be that of a picture or a batch."""
    if len(shape) not in (3, 4):
        raise ValueError(f"expected a picture of 3 axes or a batch of 4, got shape {shape}")
    return shape


def same_picture(inputs: Shapes, outputs: Shapes) -> Claims:
    """The input and the output are pictures, or batches, of one shape."""
    claims = same_shape(inputs, outputs)
    if claims[0][0] is not None:
        picture(claims[0][0])
    return claims


def _channels_first(data: Shape) -> Shape:
    *batch, height, width, channels = picture(data)
    return (*batch, channels, height, width)


@op(infer=from_ranked(_channels_first), dtype=fixed_dtype(np.float32))
def _image_to_tensor(data: Array) -> Array:
    """Put the channels before height and width, and divide by 255, giving float32."""
    return np.divide(np.moveaxis(data, -1, -3), 255, dtype=np.float32, order="C")


ONNX[_image_to_tensor] = lambda W, data: W.cast(moved(W, data, -1, -3), np.float32) / 255


@_image_to_tensor.gradient
def _(F: Ops, grad: Value, data_like: Value) -> Value:
    turned = F.SwapAxis(F.SwapAxis(grad, dim1=-3, dim2=-2), dim1=-2, dim2=-1)
    return F._cast_like(turned, data_like) / 255


def _normalize_shapes(inputs: Shapes, outputs: Shapes, *, mean: Floats, std: Floats) -> Claims:
    claims = same_picture(inputs, outputs)
    channels = claims[0][0] and claims[0][0][-3]
    for name, values in (("mean", mean), ("std", std)):
        if channels is not None and len(values) not in (1, channels):
            raise ValueError(f"expected 1 or {channels} values for {name}, got {len(values)}")
    return claims


@op(infer=_normalize_shapes)
def _image_normalize(data: Array, *, mean: Floats = (0.0,), std: Floats = (1.0,)) -> Any:
    """Subtract each channel's `mean` and divide by its `std`. Channels come before height."""
    precision = np.result_type(data, np.float32)
    result = data - np.array(mean, precision)[:, None, None]
    result /= np.array(std, precision)[:, None, None]
    return result


_image_normalize.gradient(lambda F, grad, *, std: F._image_normalize(grad, std=std))


@ONNX.rule(_image_normalize)
def _(W: Model, data: Tensor, *, mean: Floats, std: Floats) -> Tensor:
    data = W.cast(data, np.result_type(data.dtype, np.float32).type)
    return (data - np.array(mean)[:, None, None]) / np.array(std)[:, None, None]


def _crop_shape(data: Shape, *, x: int, y: int, width: int, height: int) -> Shape:
    *batch, rows, columns, channels = picture(data)
    for start, size, limit in ((y, height, rows), (x, width, columns)):
        if start < 0 or size < 1 or (limit is not None and start + size > limit):
            raise ValueError(
                f"expected a box inside a picture {columns} wide and {rows} high, "
                f"got one {width} wide and {height} high at ({x}, {y})"
            )
    return (*batch, height, width, channels)


@op(infer=from_ranked(_crop_shape))
def _image_crop(data: Array, *, x: int, y: int, width: int, height: int) -> Array:
    """Return the box whose top left corner is in column `x` and row `y`."""
    return data[..., y : y + height, x : x + width, :]


@ONNX.rule(_image_crop)
def _(W: Model, data: Tensor, *, x: int, y: int, width: int, height: int) -> Tensor:
    return W.slice(W.slice(data, -3, y, y + height), -2, x, x + width)


@op(infer=shape_like(1))
def _uncrop(data: Array, like: Array, *, x: int, y: int) -> Any:
    """Return zeros in the shape of `like`, with `data` at column `x` and row `y`."""
    return _frame_like(data, like, offset=(y, x, 0))


@adjoint_of(_uncrop, dtype=same_dtype)
def _crop_like(data: Array, like: Array, *, x: int, y: int) -> Any:
    """Return the box of the shape of `like` at column `x` and row `y`."""
    return _cut_like(data, like, offset=(y, x, 0))


_image_crop.gradient(calling(_uncrop, "grad", "data_like"))


def _flipped(data: Array, axis: int) -> Array:
    if axis != -2 or data.shape[-1] > 4:
        return np.flip(data, axis)
    result = np.empty_like(data)
    for channel in range(data.shape[-1]):  # NumPy is slow over a short inner axis.
        result[..., channel] = data[..., ::-1, channel]
    return result


def _declare_flips(way: str, axis: int, words: str) -> None:
    @op(name=f"_image_flip_{way}", doc=f"Flip a picture {words}.", infer=same_picture)
    def flip(data: Array) -> Array:
        return _flipped(data, axis)

    @op(
        name=f"_image_random_flip_{way}",
        doc=f"Flip a picture {words}, half of the time.",
        infer=same_picture,
        random=True,
    )
    def random_flip(data: Array) -> Array:
        return _flipped(data, axis) if generator().random() < 0.5 else data

    flip.gradient(lambda F, grad: getattr(F, flip.name)(grad))
    ONNX[flip] = lambda W, data: W.slice(data, axis, None, None, -1)
    refuse_gradient(random_flip)


_declare_flips("left_right", -2, "from left to right")
_declare_flips("top_bottom", -3, "upside down")
