"""im2col and col2im: the patches under a sliding window as columns, and back."""

import math
from typing import Any

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Ints, Padding
from mxfront._ops.derivative import adjoint_of, calling
from mxfront._ops.exporting import ONNX, Model, Tensor, Unexportable
from mxfront._ops.inference import Claims, Shape, Shapes, from_ranked, product, same_dtype
from mxfront._ops.nn.common import of_rank
from mxfront._ops.nn.exporting import padded
from mxfront._ops.nn.windows import declared_window, legalized, per_axis, window_counts, window_of
from mxfront._ops.nn.windows_onnx import sides
from mxfront._ops.registry import Array, Attrs, op, variant_of
from mxfront._ops.rules import UNEVEN_PADDING, always


def _columns_shape(data: Shape, **attrs: Any) -> Shape:
    window, kernel = window_of(attrs), attrs["kernel"]
    batch, channels, *sizes = of_rank(data, len(kernel) + 2, "data")
    return batch, product([channels, *kernel]), product(window_counts(window, tuple(sizes)))


@op(infer=from_ranked(_columns_shape))
def im2col(
    data: Array,
    *,
    kernel: Ints,
    stride: Ints = (),
    dilate: Ints = (),
    pad: Padding = (),
    result_shape: Ints,
) -> Array:
    """Return the patches that a convolution would see, as (batch, channel * kernel, place)."""
    window = legalized(declared_window(kernel, stride, dilate, pad, None), data.shape[2:])
    return window.patches(window.padded(data), window.counts(data.shape[2:])).reshape(result_shape)


def _folded(columns: Array, attrs: Attrs, shape: Ints) -> Array:
    columns, window = widened(columns), legalized(window_of(attrs), shape[2:])
    image = np.zeros((*shape[:2], *window.padded_sizes(shape[2:])), columns.dtype)
    patches = window.patches(image, window.counts(shape[2:]))
    terms = columns.reshape(patches.shape)
    for tap in window.taps() if terms.size else ():
        patches[tap] += terms[tap]  # Patches overlap, but the places of one tap do not.
    return window.unpadded(image, shape[2:])


def _image_shapes(inputs: Shapes, outputs: Shapes, **attrs: Any) -> Claims:
    kernel = window_of(attrs).kernel
    sizes = per_axis("output_size", attrs["output_size"] or (0,), len(kernel), 1)
    batch, rows, _ = of_rank(inputs[0], 3, "data")
    if (rows or 0) % math.prod(kernel):
        raise ValueError(f"expected a multiple of {math.prod(kernel)} rows, got shape {inputs[0]}")
    image = batch, rows and rows // math.prod(kernel), *sizes
    return [_columns_shape(image, **attrs)], [image]


@op(infer=_image_shapes)
@variant_of(im2col, before="kernel")
def col2im(data: Array, *, output_size: Ints, result_shape: Ints, **attrs: Any) -> Array:
    """Add columns like those of `im2col` into an image, whose spatial sizes are `output_size`."""
    return _folded(data, attrs, result_shape)


col2im.gradient(calling(im2col, "grad"))
UNEVEN_PADDING[im2col], UNEVEN_PADDING[col2im] = always(0), always(None)


@ONNX.rule(im2col)
def _(W: Model, data: Tensor, *, attrs: Attrs) -> Tensor:
    window, (batch, channels) = window_of(attrs), data.shape[:2]
    patches, places = padded(W, data, sides(W, window, data)), 1
    for axis, size in reversed(list(enumerate(patches.shape[2:]))):
        count, taps = (
            (size - window.spans[axis]) // window.stride[axis] + 1,
            np.arange(window.kernel[axis]),
        )
        pixels = W.arange(count) * window.stride[axis] + taps[:, None] * window.dilate[axis]
        patches, places = W.Gather(patches, pixels, axis=2 + axis), places * count
    patches = W.transpose(patches, [0, 1, *range(2, patches.ndim, 2), *range(3, patches.ndim, 2)])
    return W.reshape(patches, [batch, channels * math.prod(window.kernel), places])


@ONNX.rule(col2im)
def _(W: Model, data: Tensor, *, output_size: Ints, attrs: Attrs) -> Tensor:
    if data.dtype not in FLOATS:
        raise Unexportable("ONNX Runtime adds up patches only of floats")
    kernel, stride, dilate, padding = legalized(window_of(attrs), output_size)
    if len(kernel) != 2 and max(dilate) > 1:
        raise Unexportable("ONNX Runtime misplaces dilated patches unless they have 2 axes")
    return W.Col2Im(data, output_size, kernel, strides=stride, dilations=dilate, pads=padding)


def _like_shapes(inputs: Shapes, outputs: Shapes, **attrs: Any) -> Claims:
    like = inputs[1]
    return [like and _columns_shape(like, **attrs)], [like]


@adjoint_of(im2col, infer=_like_shapes, dtype=same_dtype)
@variant_of(im2col, without=["result_shape"])
def _col2im_like(data: Array, like: Array, **attrs: Any) -> Array:
    """Like `col2im`, for an image of the shape of `like`."""
    return _folded(data, attrs, like.shape)
