"""Operators that repeat, pad, mirror or regroup elements. Each is linear, and has an adjoint."""

from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._core.dtypes import cast_scalar
from mxfront._ops import axes_onnx
from mxfront._ops.accumulation import added_up
from mxfront._ops.attribute_types import Ints, Number
from mxfront._ops.axes_onnx import diagonal, flat, flipped, on_diagonal, unsqueezed
from mxfront._ops.derivative import adjoint_of
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import (
    Claims,
    Shape,
    Shapes,
    from_ranked,
    normal_axes,
    normal_axis,
    product,
    same_shape,
    with_size,
)
from mxfront._ops.keys_onnx import numbered
from mxfront._ops.operation import Operation
from mxfront._ops.places import VIEWS
from mxfront._ops.registry import Array, Attrs, Operator, op
from mxfront._ops.rules import (
    ADDS_ZEROS,
    BATCHED,
    BY_SAMPLE,
    CHANNELS_LAST,
    KEEPS_AXES,
    Batch,
    Margins,
    moved_axes,
    moved_axis,
    on_axes,
    stacked,
    to_last,
)
from mxfront._ops.slicing import along

_PadMode: TypeAlias = Literal["constant", "edge", "reflect"]


def _aligned(shape: Shape, reps: Ints) -> list[tuple[int, Any]]:
    """Pair each count with a size, matching them from the right."""
    missing = len(shape) - len(reps)
    return list(zip((1,) * missing + reps, (1,) * -missing + shape, strict=True))


def tiles_shape(shape: Ints, reps: Ints) -> Ints:
    """Return the shape of a tiled array, with each axis split into tiles and the place in one."""
    return tuple(size for pair in _aligned(shape, reps) for size in pair)


def _tiled_shape(data: Shape, *, reps: Ints) -> Shape:
    if min(reps, default=0) < 0:
        raise ValueError(f"expected no negative counts in reps, got {reps}")
    return tuple(map(product, _aligned(data, reps)))


@op(infer=from_ranked(_tiled_shape), methods=["tile"])
def tile(data: Array, *, reps: Ints) -> Array:
    """Repeat the whole array `reps[i]` times along each axis i, matched from the right."""
    return np.tile(data, reps)


@adjoint_of(tile)
def _untile(data: Array, like: Array, *, reps: Ints) -> Any:
    """Add up the tiles."""
    sizes = tiles_shape(like.shape, reps)
    return added_up(data.reshape(sizes), tuple(range(0, len(sizes), 2))).reshape(like.shape)


@VIEWS.rule(tile)
def _(operation: Operation, shape: Ints, data: Array) -> Array:
    sizes = tiles_shape(data.shape, operation.attrs["reps"])
    tile = np.expand_dims(data[(None,) * (len(shape) - data.ndim)], tuple(range(0, len(sizes), 2)))
    return np.broadcast_to(tile, sizes)


@CHANNELS_LAST.rule(tile)
def _(attrs: Attrs, rank: int) -> Attrs:
    reps = ((1,) * rank + attrs["reps"])[-rank:]
    return {"reps": tuple(reps[axis] for axis in to_last(rank))}


def repeats_shape(shape: Ints, *, repeats: int, axis: int | None) -> tuple[Ints, int]:
    """Return the shape of a repeated array with an axis for the repetitions, and that axis."""
    at = len(shape) if axis is None or not shape else normal_axis(axis, len(shape)) + 1
    return (*shape[:at], repeats, *shape[at:]), at


def _repeated_shape(data: Shape, *, repeats: int, axis: int | None) -> Shape:
    if axis is None:
        return (product((*data, repeats)),)
    data = data or (1,)  # As in NumPy, an array without axes counts as a vector.
    return with_size(data, axis, product((data[normal_axis(axis, len(data))], repeats)))


@op(infer=from_ranked(_repeated_shape), methods=["repeat"])
def repeat(data: Array, *, repeats: int, axis: int | None = None) -> Array:
    """Repeat each element along `axis`; with no axis, give a vector."""
    return data.repeat(repeats, axis)


@adjoint_of(repeat)
def _unrepeat(data: Array, like: Array, *, repeats: int, axis: int | None = None) -> Any:
    """Add up each element's repetitions."""
    sizes, at = repeats_shape(like.shape, repeats=repeats, axis=axis)
    return added_up(data.reshape(sizes), at)


@VIEWS.rule(repeat)
def _(operation: Operation, shape: Ints, data: Array) -> Array:
    sizes, at = repeats_shape(data.shape, **operation.attrs)
    return np.broadcast_to(np.expand_dims(data, at), sizes)


CHANNELS_LAST[repeat] = moved_axis("axis")


def _reverse_shapes(inputs: Shapes, outputs: Shapes, *, axis: Ints) -> Claims:
    if inputs[0] is not None:
        normal_axes(axis, len(inputs[0]))
    return same_shape(inputs, outputs)


@op(infer=_reverse_shapes, aliases=["flip"], methods=["flip"])
def reverse(data: Array, *, axis: Ints) -> Array:
    """Reverse the order of the elements along the given axes."""
    return np.flip(data, axis)


reverse.gradient(lambda F, grad, *, axis: F.reverse(grad, axis=axis))
CHANNELS_LAST[reverse] = moved_axes("axis")


def sides_of(pad_width: Ints) -> list[tuple[int, int]]:
    return list(zip(pad_width[::2], pad_width[1::2], strict=True))


def padded_shape(data: Shape, *, mode: _PadMode, pad_width: Ints) -> Shape:
    """Return the shape that `Pad` gives."""
    if len(pad_width) != 2 * len(data) or min(pad_width, default=0) < 0:
        raise ValueError(f"expected two widths of 0 or more per axis of {data}, got {pad_width}")
    axes = list(zip(data, sides_of(pad_width), strict=True))
    if mode == "reflect" and any(size and max(sides) >= size for size, sides in axes):
        raise ValueError(f"expected widths below the sizes {data} to reflect, got {pad_width}")
    return tuple(None if size is None else size + sum(sides) for size, sides in axes)


@op(infer=from_ranked(padded_shape), aliases=["pad"], methods=["pad"])
def Pad(
    data: Array, *, mode: _PadMode, pad_width: Ints, constant_value: Number = 0, result_shape: Ints
) -> Array:
    """Extend each axis with a constant, the edge's value, or a reflection about the edge.

    `pad_width` has the widths before and after the first axis, then the second, and so on.
    """
    if mode != "constant":
        return np.pad(data, sides_of(pad_width), mode)
    result, fill = np.empty(result_shape, data.dtype), cast_scalar(constant_value, data.dtype.type)
    starts = pad_width[::2]
    for axis, (at, n) in enumerate(zip(starts, data.shape, strict=True)):
        result[along(axis, slice(at))] = result[along(axis, slice(at + n, None))] = fill
    result[tuple(slice(at, at + n) for at, n in zip(starts, data.shape, strict=True))] = data
    return result


@ADDS_ZEROS.rule(Pad)
def _(operation: Operation) -> Margins | None:
    attrs, widths = operation.attrs, operation.attrs["pad_width"]
    adds_zeros = attrs["mode"] == "constant" and attrs["constant_value"] == 0
    return (widths[::2], widths[1::2]) if adds_zeros and min(widths, default=0) >= 0 else None


@CHANNELS_LAST.rule(Pad)
def _(attrs: Attrs, rank: int) -> Attrs:
    sides = sides_of(attrs["pad_width"])
    return {"pad_width": tuple(width for axis in to_last(rank) for width in sides[axis])}


BY_SAMPLE[Pad] = lambda attrs, rank: not any(attrs["pad_width"][:2])
KEEPS_AXES[Pad] = True


@adjoint_of(Pad)
def _unpad(data: Array, like: Array, *, mode: _PadMode, pad_width: Ints) -> Array:
    """Cut off the padding, adding each part of it to the element that it repeated."""
    for axis, (size, (before, after)) in enumerate(
        zip(like.shape, sides_of(pad_width), strict=True)
    ):
        head, inner, tail = np.split(data, [before, before + size], axis)
        data = inner
        if mode == "constant" or not before + after:
            continue
        data = inner.copy()
        if mode == "edge":
            data[along(axis, slice(1))] += added_up(head, axis, keepdims=True)
            data[along(axis, slice(-1, None))] += added_up(tail, axis, keepdims=True)
        else:
            data[along(axis, slice(1, before + 1))] += np.flip(head, axis)
            data[along(axis, slice(-1 - after, -1))] += np.flip(tail, axis)
    return data


def _regrouping(name: str, inverse: str, to_space: bool, doc: str) -> Operator:
    def shape(data: Shape, *, block_size: int) -> Shape:
        if len(data) != 4 or block_size < 1:
            raise ValueError(f"expected 4 axes and a positive block_size, got {data}, {block_size}")
        deep, wide = (1, block_size**2, 1, 1), (1, 1, block_size, block_size)
        axes = list(zip(data, *((deep, wide) if to_space else (wide, deep)), strict=True))
        if any(size and size % less for size, less, _ in axes):
            raise ValueError(f"expected a shape that divides in blocks of {block_size}, got {data}")
        return tuple(size and size // less * more for size, less, more in axes)

    def view(data: Array, block_size: int, result_shape: Ints) -> Array:
        batch, channels = (result_shape if to_space else data.shape)[:2]
        height, width = (data.shape if to_space else result_shape)[2:]
        if to_space:
            blocks = data.reshape(batch, block_size, block_size, channels, height, width)
            return blocks.transpose(0, 3, 4, 1, 5, 2)
        blocks = data.reshape(batch, channels, height, block_size, width, block_size)
        return blocks.transpose(0, 3, 5, 1, 2, 4)

    def kernel(data: Array, *, block_size: int, result_shape: Ints) -> Array:
        return view(data, block_size, result_shape).reshape(result_shape)

    def in_onnx(W: Model, data: Tensor, *, block_size: int) -> Tensor:
        if data.dtype not in (np.int64, np.uint64):  # Those would go through doubles.
            return (W.DepthToSpace if to_space else W.SpaceToDepth)(data, blocksize=block_size)
        places = in_onnx(W, W.cast(numbered(W, data), np.float64), block_size=block_size)
        return W.Gather(flat(W, data), W.cast(places, np.int64))

    operator = op(name=name, doc=doc, infer=from_ranked(shape), methods=[name])(kernel)
    operator.gradient(lambda F, grad, *, block_size: getattr(F, inverse)(grad, block_size))
    ONNX[operator] = in_onnx
    VIEWS[operator] = lambda operation, shape, data: view(
        data, operation.attrs["block_size"], shape
    )
    return operator


_regrouping("depth_to_space", "space_to_depth", True, "Spread channels into blocks of pixels.")
_regrouping("space_to_depth", "depth_to_space", False, "Gather blocks of pixels into channels.")


def _diag_shape(data: Shape, *, k: int, axis1: int, axis2: int) -> Shape:
    if len(data) == 1:
        return (None if data[0] is None else data[0] + abs(k),) * 2
    axes = normal_axes((axis1, axis2), len(data))
    rest = tuple(size for i, size in enumerate(data) if i not in axes)
    rows, columns = data[axis1], data[axis2]
    if rows is None or columns is None:
        return (*rest, None)
    if k and not -rows < k < columns:
        raise ValueError(f"expected a diagonal of a {rows} by {columns} matrix, got k={k}")
    return (*rest, min(rows + min(k, 0), columns - max(k, 0)))


@op(infer=from_ranked(_diag_shape), methods=["diag"])
def diag(data: Array, *, k: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """Put a vector on a matrix's k-th diagonal, or take that of two axes as a new last axis."""
    return np.diag(data, k) if data.ndim == 1 else data.diagonal(k, axis1, axis2).copy()


@adjoint_of(diag)
def _undiag(data: Array, like: Array, *, k: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """Return the elements to where `diag` took them from."""
    if like.ndim == 1:
        return data.diagonal(k).copy()
    result, steps = np.zeros(like.shape, data.dtype), np.arange(data.shape[-1])
    np.moveaxis(result, (axis1, axis2), (-2, -1))[..., steps - min(k, 0), steps + max(k, 0)] = data
    return result


@BATCHED.rule(tile, _untile)
def _(batch: Batch) -> Any:
    return stacked(batch) if len(batch.attrs["reps"]) <= min(map(len, batch.shapes)) else None


@BATCHED.rule(diag, _undiag)
def _(batch: Batch) -> Any:
    is_of_vector = len(batch.shapes[len(batch.inputs) - 1]) == 1
    return None if is_of_vector else on_axes("axis1", "axis2")(batch)


BATCHED[reverse] = BATCHED[repeat] = BATCHED[_unrepeat] = on_axes("axis")
BATCHED[Pad] = lambda batch: batch.again(batch.full(0), pad_width=(0, 0, *batch.attrs["pad_width"]))


@ONNX.rule(tile)
def _(W: Model, data: Tensor, *, reps: Ints) -> Tensor:
    data = unsqueezed(W, data, range(len(reps) - data.ndim))
    pairs = _aligned(data.shape, reps)
    tiled = W.Tile(data, [count for count, _ in pairs]) if reps else data
    return W.shaped(tiled, [size * count for count, size in pairs])


@ONNX.rule(repeat)
def _(W: Model, data: Tensor, *, repeats: int, axis: int | None) -> Tensor:
    data, axis = axes_onnx.along(W, data, axis)
    sizes, at = repeats_shape(data.shape, repeats=repeats, axis=axis)
    copies = W.expand(unsqueezed(W, data, [at]), sizes)
    return W.reshape(copies, with_size(data.shape, axis, data.shape[axis] * repeats))


@ONNX.rule(Pad)
def _(W: Model, data: Tensor, *, mode: _PadMode, pad_width: Ints, constant_value: float) -> Tensor:
    value = constant_value if mode == "constant" else None
    return W.Pad(data, pad_width[::2] + pad_width[1::2], value, mode=mode) if data.ndim else data


@ONNX.rule(diag)
def _(W: Model, data: Tensor, *, k: int, axis1: int, axis2: int) -> Tensor:
    return on_diagonal(W, data, k) if data.ndim == 1 else diagonal(W, data, k, (axis1, axis2))


ONNX[reverse] = lambda W, data, *, axis: flipped(W, data, axis)
