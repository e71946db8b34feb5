"""Bilinear sampling at given points, and the spatial transformers that are built on it."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Ignored, Ints
from mxfront._ops.derivative import Ops, Value, Values, adjoint_of
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Claims, Shapes, same_float
from mxfront._ops.nn.common import either, of_rank
from mxfront._ops.nn.exporting import lying_along, wide
from mxfront._ops.registry import Array, Routine, op
from mxfront._ops.vision import taps_onnx
from mxfront._ops.vision.common import (
    SPARE,
    SPARE_SHAPE,
    image_shape,
    op_with_spares,
    require_sides,
)
from mxfront._ops.vision.taps import Border, bilinear_taps, blocks, matrix_of, table_of

_POINT_COST = 8  # Elements of scratch memory for the taps of one point.


def sampled(
    data: Array, points: Array, sizes: Ints, border: Border, slopes: Ints, is_adjoint: bool
) -> Array:
    """Read (plane, channel, pixel) at (plane, x or y, point), or apply the adjoint of that."""
    (planes, channels, _), area, count = data.shape, sizes[0] * sizes[1], points.shape[2]
    result = np.empty((planes, channels, area if is_adjoint else count), widened(data[:0]).dtype)
    for run in blocks(planes, count * _POINT_COST):
        x, y = widened(points[run]).swapaxes(0, 1)
        taps = bilinear_taps(x, y, sizes, border, slopes)
        taps.pixels[...] += area * np.arange(len(x))[:, None, None]
        matrix = matrix_of(taps, len(x) * area)
        table = (matrix.T if is_adjoint else matrix) @ table_of(data[run]).reshape(-1, channels)
        result[run] = table.reshape(len(x), result.shape[2], channels).mT
    return result


def _sample_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    batch, channels, _, _ = image_shape(inputs[0])
    _, groups, _, count = of_rank(inputs[1], 4, "points")
    if groups == 0 or (channels and groups and channels % groups):
        raise ValueError(f"cannot divide {channels} channels into {groups} groups")
    each = channels // groups if channels and groups else None
    return [None, (batch, groups, 2, count)], [(batch, groups, each, count)]


@op(infer=_sample_shapes, dtype=same_float)
def _interpolate(
    data: Array,
    points: Array,
    *,
    border: Border = "zeros",
    slopes: Ints = (0, 0),
    read: Routine = sampled,
) -> Any:
    """Read images between their pixels, giving (batch, group, channel / group, point).

    `points` is (batch, group, 2, point), with x and then y in pixels for each group of channels.
    A 1 in `slopes` asks for the derivative by x or by y instead.
    """
    batch, groups, _, count = points.shape
    each, sizes = data.shape[1] // groups, data.shape[2:]
    planes = data.reshape(batch * groups, each, sizes[0] * sizes[1])
    values = read(planes, points.reshape(len(planes), 2, count), sizes, border, slopes, False)
    return values.reshape(batch, groups, each, count)


@adjoint_of(_interpolate, dtype=same_float)
def _splat(
    data: Array,
    points: Array,
    like: Array,
    *,
    border: Border = "zeros",
    slopes: Ints = (0, 0),
    read: Routine = sampled,
) -> Any:
    """Share out values among the pixels round their points: the adjoint of `_interpolate`."""
    batch, groups, each, count = data.shape
    values = data.reshape(batch * groups, each, count)
    flat = points.reshape(len(values), 2, count)
    return read(values, flat, like.shape[2:], border, slopes, True).reshape(like.shape)


def by_slope(F: Ops, slopes: Ints, weighted: Callable[[Ints], Value]) -> Values | None:
    """Call `weighted` with the slopes that are one order higher in x, and then in y.

    Interpolation is linear along each axis, so a second derivative along one is zero.
    """
    by_x, by_y = slopes
    if by_x and by_y:
        return None
    if not by_x and not by_y:
        return [weighted((1, 0)), weighted((0, 1))]
    mixed = weighted((1, 1))
    return [F.zeros_like(mixed), mixed] if by_x else [mixed, F.zeros_like(mixed)]


@_interpolate.gradient("points")
def points_gradient(
    F: Ops, grad: Value, data: Value, points: Value, *, border: Border, slopes: Ints = (0, 0)
) -> Value | None:
    """Return the gradient of the points at which `_interpolate` reads `data`."""

    def weighted(higher: Ints) -> Value:
        change = F._interpolate(data, points, border=border, slopes=higher)
        return F.sum(grad * change, axis=2, keepdims=True)

    parts = by_slope(F, slopes, weighted)
    return F.Concat(*parts, dim=2) if parts else None


@_splat.gradient("points")
def _(
    F: Ops, grad: Value, data: Value, points: Value, *, border: Border, slopes: Ints
) -> Value | None:
    return points_gradient(F, data, grad, points, border=border, slopes=slopes)


@op(infer=lambda inputs, outputs: ((), [(2, 1, 1)]), differentiable=False)
def _grid_unit(like: Array) -> Any:
    """Return how many pixels, along x and y, one unit of a grid from -1 to 1 spans."""
    return (np.array(like.shape[:-3:-1], widened(like[:0]).dtype).reshape(2, 1, 1) - 1) / 2


@op(
    infer=lambda inputs, outputs, *, target_shape: ((), [(*target_shape, 3)]),
    differentiable=False,
)
def _grid_basis(like: Array, *, target_shape: Ints) -> Array:
    """Return (x, y, 1) for each place of an even grid from -1 to 1."""
    height, width = target_shape
    basis = np.ones((height, width, 3), widened(like[:0]).dtype)
    basis[..., 0], basis[..., 1] = np.linspace(-1, 1, width), np.linspace(-1, 1, height)[:, None]
    return basis


def _affine_grid(matrices: Array, target_shape: Ints) -> Array:
    basis = _grid_basis(matrices, target_shape=target_shape).reshape(-1, 3)
    grid: Array = widened(matrices).reshape(-1, 3) @ basis.T
    return grid.reshape(-1, 2, *target_shape)


def _affine_gradient(F: Ops, grad: Value, like: Value, target_shape: Ints) -> Value:
    basis = F.Reshape(F._grid_basis(like, target_shape=target_shape), shape=(-3, 3))
    return F.reshape_like(F.dot(F.Reshape(grad, shape=(0, 0, -3)), basis), like)


def _grid_shapes(
    inputs: Shapes, outputs: Shapes, *, transform_type: str, target_shape: Ints
) -> Claims:
    if transform_type == "affine":
        require_sides("target_shape", target_shape)
        batch = of_rank(inputs[0], 2, "data")[0]
        return [(batch, 6)], [(batch, 2, *target_shape), SPARE_SHAPE]
    batch, _, *sizes = image_shape(inputs[0])
    return [(batch, 2, *sizes)], [(batch, 2, *sizes), SPARE_SHAPE]


@op_with_spares("grid_dst", infer=_grid_shapes)
def GridGenerator(
    data: Array, *, transform_type: Literal["affine", "warp"], target_shape: Ints = (0, 0)
) -> tuple[Array, ...]:
    """Make a grid (batch, 2, height, width) for `BilinearSampler`.

    For "affine", each row of `data` is a 2 by 3 matrix, which maps an even grid of `target_shape`.
    For "warp", `data` has the grid's shape, and says by how many pixels to move along x and y.
    """
    if transform_type == "affine":
        return _affine_grid(data, target_shape), SPARE
    flow = widened(data)
    return (flow + np.indices(data.shape[2:], flow.dtype)[::-1]) / _grid_unit(data) - 1, SPARE


@GridGenerator.gradient
def _(F: Ops, grad: Value, data_like: Value, *, transform_type: str, target_shape: Ints) -> Value:
    if transform_type == "affine":
        return _affine_gradient(F, grad, data_like, target_shape)
    return grad / F._grid_unit(data_like)


def _sampler_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    data, grid = image_shape(inputs[0]), of_rank(inputs[1], 4, "grid")
    batch = either(data[0], grid[0])
    return [(batch, *data[1:]), (batch, 2, *grid[2:])], [(batch, data[1], *grid[2:]), SPARE_SHAPE]


@op_with_spares("tmp", infer=_sampler_shapes)
def BilinearSampler(
    data: Array, grid: Array, *, cudnn_off: Ignored = None, read: Routine = sampled
) -> tuple[Array, ...]:
    """Read images at the points of a grid, interpolating between pixels and zeros outside.

    `data` is (batch, channel, height, width). `grid` is (batch, 2, rows, columns) and holds x and
    then y, with -1 at the first pixel and 1 at the last. The output has the grid's sizes.
    """
    batch, _, rows, columns = grid.shape
    points = ((widened(grid) + 1) * _grid_unit(data)).reshape(batch, 1, 2, rows * columns)
    return _interpolate(data, points, read=read).reshape(*data.shape[:2], rows, columns), SPARE


def _as_one_group(F: Ops, images: Value) -> Value:
    return F.expand_dims(F.Reshape(images, shape=(0, 0, -3)), axis=1)


def _sampled_data_gradient(F: Ops, grad: Value, grid: Value, data_like: Value) -> Value:
    points = _as_one_group(F, (grid + 1) * F._grid_unit(data_like))
    return F._splat(_as_one_group(F, grad), points, data_like)


def _grid_gradient(F: Ops, grad: Value, data: Value, grid: Value) -> Value:
    unit = F._grid_unit(data)
    points = _as_one_group(F, (grid + 1) * unit)
    moved = points_gradient(F, _as_one_group(F, grad), data, points, border="zeros")
    return F.reshape_like(moved, grid) * unit


BilinearSampler.gradient("data")(_sampled_data_gradient)
BilinearSampler.gradient("grid")(_grid_gradient)


def _transformer_shapes(inputs: Shapes, outputs: Shapes, *, target_shape: Ints) -> Claims:
    require_sides("target_shape", target_shape)
    data = image_shape(inputs[0])
    batch = either(data[0], of_rank(inputs[1], 2, "loc")[0])
    results = [(batch, data[1], *target_shape), SPARE_SHAPE, SPARE_SHAPE]
    return [(batch, *data[1:]), (batch, 6)], results


@op_with_spares("grid_dst", "grid_src", infer=_transformer_shapes)
def SpatialTransformer(
    data: Array,
    loc: Array,
    *,
    target_shape: Ints = (0, 0),
    transform_type: Literal["affine"],
    sampler_type: Literal["bilinear"],
    cudnn_off: Ignored = None,
    read: Routine = sampled,
) -> tuple[Array, ...]:
    """Resample each image through its affine map: `GridGenerator` and then `BilinearSampler`."""
    return *BilinearSampler(data, _affine_grid(loc, target_shape), read=read), SPARE


@SpatialTransformer.gradient("data")
def _(F: Ops, grad: Value, loc: Value, data_like: Value, *, target_shape: Ints) -> Value:
    grid = F.GridGenerator(loc, transform_type="affine", target_shape=target_shape)
    return _sampled_data_gradient(F, grad, grid, data_like)


@SpatialTransformer.gradient("loc")
def _(F: Ops, grad: Value, data: Value, loc: Value, *, target_shape: Ints) -> Value:
    grid = F.GridGenerator(loc, transform_type="affine", target_shape=target_shape)
    return _affine_gradient(F, _grid_gradient(F, grad, data, grid), loc, target_shape)


def _exported_unit(W: Model, size: Any, like: Tensor) -> Tensor:
    return W.cast(size - 1, like.dtype) / 2


@ONNX.rule(GridGenerator)
def _(W: Model, data: Tensor, *, transform_type: str, target_shape: Ints) -> Tensor:
    data = wide(W, data)
    if transform_type == "affine":
        basis = _grid_basis(np.zeros(0, data.dtype), target_shape=target_shape).reshape(-1, 3)
        return W.reshape(
            W.MatMul(W.reshape(data, [-1, 3]), basis.T), [data.shape[0], 2, *target_shape]
        )
    parts = []
    for channel, size in enumerate(data.shape[:1:-1]):
        pixels = lying_along(W, W.cast(W.arange(size), data.dtype), 3 - channel, 4)
        flow = W.slice(data, 1, channel, channel + 1)
        parts.append((flow + pixels) / _exported_unit(W, size, data) - 1)
    return W.Concat(*parts, axis=1)


@ONNX.rule(BilinearSampler)
def _(W: Model, data: Tensor, grid: Tensor) -> Tensor:
    data, grid = wide(W, data), wide(W, grid)
    if W.has("GridSample") and data.dtype is np.float32:
        grid = W.Where(abs(grid) < 4, grid, 4)  # ONNX Runtime misreads NaN and very far points.
        return W.GridSample(data, W.transpose(grid, [0, 2, 3, 1]), align_corners=1)
    x, y = (
        (W.Gather(grid, i, axis=1) + 1) * _exported_unit(W, data.shape[3 - i], data) for i in (0, 1)
    )
    table, planes = taps_onnx.table_of(W, data), lying_along(W, W.arange(data.shape[0]), 0, 3)
    values, _ = taps_onnx.interpolated(W, table, planes, y, x, data, "zeros")
    return W.transpose(values, [0, 3, 1, 2])


@ONNX.rule(SpatialTransformer)
def _(W: Model, data: Tensor, loc: Tensor, *, target_shape: Ints) -> Tensor:
    grid = W.apply(GridGenerator, wide(W, loc), transform_type="affine", target_shape=target_shape)
    return W.apply(BilinearSampler, wide(W, data), grid)
