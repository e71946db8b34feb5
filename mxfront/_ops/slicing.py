"""Operators that cut a regular block out of an array, or replace one."""

from typing import Any, TypeAlias

import numpy as np

from mxfront._core.dtypes import cast_scalar
from mxfront._ops import keys_onnx
from mxfront._ops.attribute_types import Bounds, Ints, Last, Number
from mxfront._ops.derivative import Gradients, Ops, Value, Values, adjoint_of, calling
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import (
    Claims,
    Shape,
    Shapes,
    dtype_like,
    from_ranked,
    merge_shapes,
    normal_axes,
    normal_axis,
    shape_like,
)
from mxfront._ops.keys import encode
from mxfront._ops.layouts import in_either_layout, set_last
from mxfront._ops.places import VIEWS, own_view
from mxfront._ops.registry import Array, Attrs, op
from mxfront._ops.rules import (
    BATCHED,
    BY_SAMPLE,
    CHANNELS_LAST,
    KEEPS_AXES,
    moved_axis,
    on_axes,
    to_first,
    to_last,
    unless_axis_0,
)

Block: TypeAlias = tuple[slice, ...]

WHOLE = slice(None)


def cut_shape(data: Shape, block: Block) -> Shape:
    """Return the shape of `data[block]`."""
    if len(block) > len(data):
        raise ValueError(
            f"expected at most {len(data)} ranges for the shape {data}, got {len(block)}"
        )
    sizes = zip(data, block, strict=False)
    return (*(size and len(range(size)[cut]) for size, cut in sizes), *data[len(block) :])


def block_of(*, begin: Bounds, end: Bounds, step: Bounds) -> Block:
    """Return the key that per-axis bounds stand for."""
    if len(begin) != len(end) or len(step or ()) not in (0, len(begin)):
        raise ValueError(f"expected begin, end and step of one length, got {begin}, {end}, {step}")
    return tuple(map(slice, begin, end, step or [None] * len(begin)))


def along(axis: int, cut: slice) -> tuple[Any, ...]:
    """Return the key that applies `cut` to one axis, counted from either end."""
    return (*[WHOLE] * axis, cut) if axis >= 0 else (..., cut, *[WHOLE] * (-1 - axis))


def _slice_shape(data: Shape, *, begin: Bounds, end: Bounds, step: Bounds) -> Shape:
    return cut_shape(data, block_of(begin=begin, end=end, step=step))


@op(name="slice", infer=from_ranked(_slice_shape), aliases=["crop"], methods=["slice"])
def slice_block(data: Array, *, begin: Bounds, end: Bounds, step: Bounds = ()) -> Array:
    """Take `begin[i]:end[i]:step[i]` of each leading axis i."""
    return data[block_of(begin=begin, end=end, step=step)]


@slice_block.gradient
def _(F: Ops, grad: Value, data_like: Value, *, begin: Bounds, end: Bounds, step: Bounds) -> Value:
    return F._place(grad, data_like, key=encode(block_of(begin=begin, end=end, step=step)))


@CHANNELS_LAST.rule(slice_block)
def _(attrs: Attrs, rank: int) -> Attrs:
    block = [*block_of(**attrs), *[WHOLE] * rank]
    begin, end, step = zip(*encode(block[axis] for axis in to_last(rank)), strict=True)
    return {"begin": begin, "end": end, "step": step}


KEEPS_AXES[slice_block] = True
BATCHED[slice_block] = lambda batch: batch.F._index(
    batch.full(0), key=encode((WHOLE, *block_of(**batch.attrs)))
)


def _slice_axis_shape(data: Shape, *, axis: int, begin: int, end: int | None) -> Shape:
    axis = normal_axis(axis, len(data))
    size = data[axis]
    if size is None and begin >= 0 and end is not None and end >= begin:
        return (*data[:axis], end - begin, *data[axis + 1 :])
    if size is not None and not (-size <= begin <= size and -size <= (end or 0) <= size):
        raise ValueError(f"expected a range within axis {axis} of {data}, got {begin}:{end}")
    return cut_shape(data, along(axis, slice(begin, end)))


@op(infer=from_ranked(_slice_axis_shape), methods=["slice_axis"])
def slice_axis(data: Array, *, axis: int, begin: int, end: int | None) -> Any:
    """Take `begin:end` of one axis."""
    return data[along(axis, slice(begin, end))]


@slice_axis.gradient
def _(F: Ops, grad: Value, data_like: Value, *, axis: int, begin: int, end: int | None) -> Value:
    return F._place(grad, data_like, key=encode(along(axis, slice(begin, end))))


CHANNELS_LAST[slice_axis] = moved_axis("axis")
BY_SAMPLE[slice_axis] = unless_axis_0("axis")
KEEPS_AXES[slice_axis] = True
BATCHED[slice_axis] = on_axes("axis")


def _assign_shapes(
    inputs: Shapes, outputs: Shapes, *, begin: Bounds, end: Bounds, step: Bounds
) -> Claims:
    whole = merge_shapes(inputs[0], outputs[0])
    block = None if whole is None else _slice_shape(whole, begin=begin, end=end, step=step)
    return [whole, block], [whole]


@op(infer=_assign_shapes, aliases=["_crop_assign"])
def _slice_assign(
    lhs: Array, rhs: Array, *, begin: Bounds, end: Bounds, step: Bounds = ()
) -> Array:
    """Return a copy of `lhs` in which `rhs` replaces the block that `slice` would take."""
    result = lhs.copy()
    result[block_of(begin=begin, end=end, step=step)] = rhs
    return result


@op(infer=_assign_shapes, aliases=["_crop_assign_scalar"])
def _slice_assign_scalar(
    data: Array, *, scalar: Number = 0, begin: Bounds, end: Bounds, step: Bounds = ()
) -> Any:
    """Return a copy in which `scalar` fills the block that `slice` would take."""
    value = cast_scalar(scalar, data.dtype.type)
    return _slice_assign(data, value, begin=begin, end=end, step=step)


_slice_assign.gradient(calling(_slice_assign_scalar, "grad", scalar=0))
_slice_assign.gradient("rhs")(calling(slice_block, "grad"))
_slice_assign_scalar.gradient(calling(_slice_assign_scalar, "grad", scalar=0))


def window(whole: Ints, part: Ints, offset: Ints, centred: bool) -> Block:
    """Return where `part` lies in `whole`: in the middle, or at `offset` on the last axes."""
    spare = [outer - inner for outer, inner in zip(whole, part, strict=True)]
    starts = [n // 2 for n in spare] if centred else [0] * (len(whole) - len(offset)) + [*offset]
    if not all(0 <= start <= n for start, n in zip(starts, spare, strict=True)):
        raise ValueError(f"expected a block within {whole}, got {part} at {tuple(starts)}")
    return tuple(slice(start, start + size) for start, size in zip(starts, part, strict=True))


@op(infer=shape_like(1), dtype=dtype_like(0))
def _cut_like(data: Array, like: Array, *, offset: Ints = (), centred: bool = False) -> Array:
    """Take a block of the shape of `like`."""
    return data[window(data.shape, like.shape, offset, centred)]


@adjoint_of(_cut_like)
def _frame_like(data: Array, like: Array, *, offset: Ints = (), centred: bool = False) -> Array:
    """Surround with zeros up to the shape of `like`: the adjoint of `_cut_like`."""
    result = np.zeros(like.shape, data.dtype)
    result[window(like.shape, data.shape, offset, centred)] = data
    return result


def _slice_like_shape(data: Shape, like: Shape, *, axes: Ints) -> Shape:
    cut = normal_axes(axes, len(data))
    if max(cut) >= len(like) if cut else len(data) != len(like):
        raise ValueError(f"expected {like} to have the axes {cut or 'all'} of {data}")
    result = tuple(like[i] if not cut or i in cut else size for i, size in enumerate(data))
    if any(a is not None and (b or 0) > a for a, b in zip(data, result, strict=True)):
        raise ValueError(f"expected a block within {data}, got {result}")
    return result


def _sliced_in_layout(data: Shape, like: Shape, *, axes: Ints, _last: bool) -> Shape:
    if not _last:
        return _slice_like_shape(data, like, axes=axes)
    # Passes turn only the inputs that have the result's rank.
    rank = len(data)
    data, like = (
        tuple(s[i] for i in to_first(rank)) if len(s) == rank else s for s in (data, like)
    )
    result = _slice_like_shape(data, like, axes=axes)
    return tuple(result[axis] for axis in to_last(rank))


@op(infer=from_ranked(_sliced_in_layout), dtype=dtype_like(0), methods=["slice_like"])
def slice_like(
    data: Array, shape_like: Array, *, axes: Ints = (), _last: Last = False, result_shape: Ints
) -> Array:
    """Keep as much of the start of `axes` (default: all) as `shape_like` has of them."""
    return data[tuple(map(slice, result_shape))]


slice_like.gradient(lambda F, grad, data_like: F._frame_like(grad, data_like))
CHANNELS_LAST[slice_like] = set_last
VIEWS[slice_block] = VIEWS[slice_axis] = VIEWS[slice_like] = own_view


def _crop_shape(data: Shape, *like: Shape, offset: Ints, h_w: Ints) -> Shape:
    if len(like) > 1 or any(len(shape) != 4 for shape in (data, *like)):
        raise ValueError(f"expected one or two arrays with 4 axes, got the shapes {(data, *like)}")
    if len(offset) != 2 or not (like or (len(h_w) == 2 and min(h_w) > 0)):
        raise ValueError(f"expected pairs for offset and a positive h_w, got {offset} and {h_w}")
    return (*data[:2], *(like[0][2:] if like else h_w))


@op(infer=in_either_layout(from_ranked(_crop_shape)))
def Crop(
    *data: Array,
    num_args: int,
    offset: Ints = (0, 0),
    h_w: Ints = (0, 0),
    center_crop: bool = False,
    _last: Last = False,
    result_shape: Ints,
) -> Array:
    """Cut images to the height and width of a second input or `h_w`, at `offset` or centred."""
    return data[0][window(data[0].shape, result_shape, offset + (0,) * _last, center_crop)]


CHANNELS_LAST[Crop] = set_last


@Crop.gradient
def _(F: Ops, grad: Value, data_like: Values, **attrs: Any) -> Gradients:
    offset = attrs["offset"] + (0,) * attrs["_last"]
    return [F._frame_like(grad, data_like[0], offset, attrs["center_crop"]), None][: len(data_like)]


def _key(attrs: Attrs) -> tuple[Any, ...]:
    return encode(block_of(begin=attrs["begin"], end=attrs["end"], step=attrs["step"]))


@ONNX.rule(slice_like)
def _(W: Model, data: Tensor, shape_like: Tensor, *, axes: Ints) -> Tensor:
    cut, shape = normal_axes(axes, data.ndim) or range(data.ndim), data.shape
    return _block(W, data, [shape_like.shape[i] if i in cut else n for i, n in enumerate(shape)])


@ONNX.rule(Crop)
def _(W: Model, *data: Tensor, offset: Ints, h_w: Ints, center_crop: bool) -> Tensor:
    shape = [*data[0].shape[:2], *(data[1].shape[2:] if data[1:] else h_w)]
    return _block(W, data[0], shape, offset, center_crop)


def _block(W: Model, x: Tensor, shape: Any, offset: Ints = (), centred: bool = False) -> Tensor:
    starts = (0,) * (x.ndim - len(offset)) + offset
    for axis, (whole, size, start) in enumerate(zip(x.shape, shape, starts, strict=True)):
        if size is not whole:
            start = (whole - size) // 2 if centred else start
            x = W.slice(x, axis, start, size + start)
    return W.shaped(x, shape)


ONNX[slice_block] = lambda W, data, *, attrs: keys_onnx.read(W, data, key=_key(attrs))
ONNX[slice_axis] = lambda W, data, *, axis, begin, end: W.slice(data, axis, begin, end)
ONNX[_slice_assign] = lambda W, lhs, rhs, *, attrs: keys_onnx.put(W, lhs, rhs, key=_key(attrs))
ONNX[_slice_assign_scalar] = lambda W, data, *, scalar, attrs: keys_onnx.filled(
    W, data, W.cast(scalar, data.dtype), key=_key(attrs)
)
