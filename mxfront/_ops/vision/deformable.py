"""Convolutions whose taps move by learnt offsets."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Ignored, Ints, Padding
from mxfront._ops.derivative import Gradients, Ops, Value
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Claims, Shape, Shapes, product, same_float
from mxfront._ops.nn.common import either, of_rank, require_positive
from mxfront._ops.nn.convolution import Convolution
from mxfront._ops.nn.exporting import lying_along, wide
from mxfront._ops.nn.patches import im2col
from mxfront._ops.nn.windows import Window, legalized, window_counts, window_of
from mxfront._ops.nn.windows_onnx import sides
from mxfront._ops.registry import Array, Attrs, Routine, op, variant_of
from mxfront._ops.rules import UNEVEN_PADDING, always
from mxfront._ops.vision import taps_onnx
from mxfront._ops.vision.common import image_shape
from mxfront._ops.vision.sampling import points_gradient, sampled
from mxfront._ops.vision.taps import Border, blocks


def _window(attrs: Attrs) -> Window:
    if len(attrs["kernel"]) != 2:
        raise ValueError(f"expected 2 sizes for kernel, got {attrs['kernel']}")
    return window_of(attrs)


def _shapes(inputs: Shapes, outputs: Shapes, **attrs: Any) -> Claims:
    window = _window(attrs)
    filters, groups, moving = attrs["num_filter"], attrs["num_group"], attrs["num_deformable_group"]
    require_positive(num_filter=filters, num_group=groups, num_deformable_group=moving)
    batch, channels, *sizes = image_shape(inputs[0])
    if filters % groups or (channels and (channels % groups or channels % moving)):
        raise ValueError(
            f"expected num_group ({groups}) to divide num_filter ({filters}), and both it and "
            f"num_deformable_group ({moving}) to divide the channels ({channels})"
        )
    batch = either(batch, of_rank(inputs[1], 4, "offset")[0])
    counts, taps = window_counts(window, tuple(sizes)), moving * window.kernel[0] * window.kernel[1]
    masks = [(batch, taps, *counts)] * (len(inputs) - (3 if attrs["no_bias"] else 4))
    weight = (filters, channels and channels // groups, *window.kernel)
    known = [(batch, channels, *sizes), (batch, 2 * taps, *counts), *masks, weight, (filters,)]
    return known, [(batch, filters, *counts)]


def _points(offset: Array, sizes: Shape, groups: int, attrs: Attrs) -> Array:
    """Return (batch, group, 2, tap, place): the x and y that each tap of each window reads."""
    window = legalized(_window(attrs), sizes)
    batch, _, rows, columns = offset.shape
    stride, dilate, pad = np.array([window.stride, window.dilate, window.leading])[..., None, None]
    taps, places = (np.indices(grid).reshape(2, -1) for grid in (window.kernel, (rows, columns)))
    regular = taps[:, :, None] * dilate + places[:, None] * stride - pad
    moves = widened(offset).reshape(batch, groups, taps.shape[1], 2, rows * columns).swapaxes(2, 3)
    points: Array = moves + regular.astype(moves.dtype)
    return points[:, :, ::-1]


def _points_shapes(
    inputs: Shapes, outputs: Shapes, *, kernel: Ints, num_deformable_group: int
) -> Claims:
    batch, _, *counts = of_rank(inputs[0], 4, "offset")
    return (), [(batch, num_deformable_group, 2, product([*kernel, *counts]))]


def _points_inputs(*, pad: Padding) -> tuple[str, ...]:
    return ("offset", "like") if pad == "SAME" else ("offset",)


@op(infer=_points_shapes, dtype=same_float, inputs=_points_inputs)
@variant_of(im2col)
def _deformed_points(
    offset: Array, like: Array | None = None, *, num_deformable_group: int = 1, **attrs: Any
) -> Array:
    """Return the points that a deformable convolution reads, as `_interpolate` takes them.

    Only "SAME" needs `like`, which has the shape of the images.
    """
    sizes = (None, None) if like is None else like.shape[2:]
    return _points(offset, sizes, num_deformable_group, attrs).reshape(attrs["result_shape"])


@_deformed_points.gradient
def _offset_gradient(F: Ops, grad: Value, offset_like: Value, *, kernel: Ints) -> Value:
    by_tap = F.Reshape(grad, shape=(0, 0, 0, -4, kernel[0] * kernel[1], -1))
    y_first = F.slice(by_tap, begin=(None,) * 3, end=(None,) * 3, step=(1, 1, -1))
    return F.reshape_like(F.SwapAxis(y_first, dim1=2, dim2=3), offset_like)


def _border(mask: Array | Value | None) -> Border:
    return "cells" if mask is None else "zeros"


def _convolve(inputs: Sequence[Any], attrs: Attrs, read: Routine, multiply: Routine) -> Array:
    """Run either operator. Only a block of the sampled columns exists at any time."""
    data, offset, mask, weight, bias = inputs
    groups, sizes = attrs["num_group"], data.shape[2:]
    points = _points(offset, sizes, attrs["num_deformable_group"], attrs)
    batch, moving, _, taps, places = points.shape
    filters = widened(weight).reshape(groups, len(weight) // groups, -1)
    result = np.empty((batch, len(weight), places), filters.dtype)
    for image in range(batch):
        planes = data[image].reshape(moving, -1, sizes[0] * sizes[1])
        for run in blocks(places, taps * data.shape[1]):
            chosen = points[image, ..., run].reshape(moving, 2, -1)
            columns = read(planes, chosen, sizes, _border(mask), (0, 0), False)
            if mask is not None:
                factors = mask[image].reshape(moving, taps, places)[..., run]
                columns *= factors.reshape(moving, 1, -1)
            filtered = multiply(filters, columns.reshape(groups, filters.shape[2], -1))
            result[image, :, run] = filtered.reshape(len(weight), -1)
    if bias is not None:
        result += bias[:, None]
    return result.reshape(batch, len(weight), *offset.shape[2:])


def _layer_inputs(*names: str) -> Any:
    return lambda *, no_bias: names if no_bias else (*names, "bias")


@op(infer=_shapes, dtype=same_float, inputs=_layer_inputs("data", "offset", "weight"))
@variant_of(Convolution, without=("cudnn_tune", "cudnn_off"), before="workspace")
def _contrib_DeformableConvolution(
    data: Array,
    offset: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    num_deformable_group: int = 1,
    layout: Literal["NCHW"] | None = None,
    attrs: Attrs,
    read: Routine = sampled,
    multiply: Routine = np.matmul,
    **_: Any,
) -> Array:
    """Convolve images, with each tap of each window moved by its own offset.

    `offset` has the output's height and width. Its channels run over `num_deformable_group`
    groups of the data's channels, then the kernel's taps, then y and x. Taps read between pixels
    by interpolation, and read 0 outside [0, size). All else is as in `Convolution`.
    """
    return _convolve((data, offset, None, weight, bias), attrs, read, multiply)


@op(infer=_shapes, dtype=same_float, inputs=_layer_inputs("data", "offset", "mask", "weight"))
@variant_of(_contrib_DeformableConvolution, before="layout")
def _contrib_ModulatedDeformableConvolution(
    data: Array,
    offset: Array,
    mask: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    im2col_step: Ignored = None,
    attrs: Attrs,
    read: Routine = sampled,
    multiply: Routine = np.matmul,
    **_: Any,
) -> Array:
    """Like `DeformableConvolution`, with each tap also multiplied by its own factor in `mask`.

    `mask` has one channel where `offset` has two. Here images fade into the zeros round them.
    """
    return _convolve((data, offset, mask, weight, bias), attrs, read, multiply)


@ONNX.rule(_contrib_DeformableConvolution, _contrib_ModulatedDeformableConvolution)
def _(W: Model, *inputs: Tensor, no_bias: bool, num_deformable_group: int, attrs: Attrs) -> Tensor:
    data, offset, *others = (wide(W, x) for x in inputs)
    *masks, weight, bias = [*others, None] if no_bias else others
    window, (batch, _, *counts) = _window(attrs), offset.shape
    taps, leading = np.indices(window.kernel).reshape(2, -1, 1, 1), sides(W, window, data)
    shape = [batch, num_deformable_group, taps.shape[1], *counts]
    moves, points = W.reshape(offset, [*shape[:3], 2, *counts]), []
    for i in (0, 1):
        starts = lying_along(W, W.arange(counts[i]), i, 2) * window.stride[i] - leading[i]
        regular = W.cast(starts + taps[i] * window.dilate[i], data.dtype)
        points.append(W.Gather(moves, i, axis=3) + regular)
    table = taps_onnx.table_of(W, data, num_deformable_group)
    planes = W.reshape(W.arange(batch * num_deformable_group), [*shape[:2], 1, 1, 1])
    border = _border(masks[0] if masks else None)
    columns, _ = taps_onnx.interpolated(W, table, planes, points[0], points[1], data, border)
    for mask in masks:
        columns *= W.reshape(mask, [*shape, 1])
    columns = W.transpose(columns, [0, 1, 5, 2, 3, 4])
    columns = W.reshape(columns, [batch, data.shape[1] * taps.shape[1], *counts])
    filters = W.reshape(weight, [attrs["num_filter"], -1, 1, 1])
    return W.Conv(columns, filters, bias, group=attrs["num_group"])


UNEVEN_PADDING[_contrib_DeformableConvolution] = always(None)
UNEVEN_PADDING[_contrib_ModulatedDeformableConvolution] = always(None)


@_contrib_ModulatedDeformableConvolution.gradient("data", "offset", "weight", "mask")
def _gradients(
    F: Ops, grad: Value, data: Value, offset: Value, mask: Value | None, weight: Value, **attrs: Any
) -> Gradients:
    """Return the gradients of data, offset, weight and, if there is one, mask."""
    groups, moving, border = attrs["num_group"], attrs["num_deformable_group"], _border(mask)
    like = [data] if attrs["pad"] == "SAME" else []
    geometry = {name: attrs[name] for name in _deformed_points.attributes}
    points = F._deformed_points(offset, *like, **geometry)
    columns: Value = F._interpolate(data, points, border=border)
    by_group = F.Reshape(grad, shape=(0, -4, groups, -1, -3))
    filters = F.Reshape(F.Flatten(weight), shape=(-4, groups, -1, 0))
    unfiltered = F._matmul(F.SwapAxis(filters, dim1=1, dim2=2), by_group)
    of_columns: Value = F.reshape_like(unfiltered, columns)
    of_mask = []
    if mask is not None:
        factors = F.Reshape(F.Reshape(mask, shape=(0, -4, moving, -1, -3)), shape=(0, 0, -3))
        factors = F.expand_dims(factors, axis=2)
        of_mask = [F.reshape_like(F.sum(of_columns * columns, axis=2), mask)]
        columns, of_columns = columns * factors, of_columns * factors
    of_points = points_gradient(F, of_columns, data, points, border=border)
    assert of_points is not None  # Only a third derivative vanishes.
    of_filters = F._matmul_factor(by_group, F.reshape_like(columns, unfiltered), filters, left=True)
    return (
        F._splat(of_columns, points, data, border=border),
        _offset_gradient(F, of_points, offset, kernel=attrs["kernel"]),
        F.reshape_like(of_filters, weight),
        *of_mask,
    )


@_contrib_DeformableConvolution.gradient("data", "offset", "weight")
def _(F: Ops, grad: Value, data: Value, offset: Value, weight: Value, **attrs: Any) -> Gradients:
    return _gradients(F, grad, data, offset, None, weight, **attrs)


@_contrib_DeformableConvolution.gradient("bias")
@_contrib_ModulatedDeformableConvolution.gradient("bias")
def _(F: Ops, grad: Value) -> Value:
    return F.sum(grad, axis=1, exclude=True)
