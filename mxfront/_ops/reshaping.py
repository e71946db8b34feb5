"""Operators that rearrange or stretch axes."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Axes, Bound, Ints
from mxfront._ops.axes_onnx import is_open, squeezed, swapped, unsqueezed
from mxfront._ops.exporting import ONNX, Model, Tensor, Unexportable, same_as
from mxfront._ops.inference import (
    NOTHING,
    Claims,
    Shape,
    Shapes,
    Size,
    dtype_like,
    fixed_dtype,
    from_ranked,
    given_shape,
    is_complete,
    normal_axes,
    normal_axis,
    product,
    with_size,
)
from mxfront._ops.places import VIEWS, own_view
from mxfront._ops.registry import Array, Attrs, Function, Operator, op
from mxfront._ops.rules import (
    BATCHED,
    BY_SAMPLE,
    CHANNELS_LAST,
    RESHAPES,
    Batch,
    always,
    moved_axes,
    on_axes,
    order_of,
    same_elements,
    stretching,
    to_last,
    unless_vector,
)

KEEP, INFER, KEEP_REST, MERGE, SPLIT = 0, -1, -2, -3, -4


def _only_reshapes(operator: Operator) -> Operator:
    """Give an operator that only changes the shape its rules. Its gradient is the way back."""
    operator.gradient(_RESTORE[operator.inputs[0]])
    RESHAPES[operator], BATCHED[operator] = always(True), same_elements
    if len(operator.inputs) == 1:
        BY_SAMPLE[operator] = unless_vector
    return operator


_RESTORE: dict[str, Function] = {
    "data": lambda F, grad, data_like: F.reshape_like(grad, data_like),
    "lhs": lambda F, grad, lhs_like: F.reshape_like(grad, lhs_like),
}


def _decoded(source: Shape, codes: Ints, split: Function) -> Iterator[Size]:
    """Yield the sizes that `codes` stand for, leaving INFER as it is."""
    rest, pending = list(source), list(codes)

    def take() -> Size:
        if not rest:
            raise ValueError(f"the shape {codes} reads more axes than {source} has")
        return rest.pop(0)

    while pending:
        code = pending.pop(0)
        if is_open(code) or code > KEEP or code == INFER:
            del rest[:1]
            yield code
        elif code == KEEP:
            yield take()
        elif code == KEEP_REST:
            yield from rest
            rest.clear()
        elif code == MERGE:
            yield product([take(), take()])
        elif code == SPLIT:
            whole, parts = take(), tuple(pending[:2])
            del pending[:2]
            if len(parts) < 2 or any(not is_open(n) and n < INFER for n in parts):
                raise ValueError(f"expected two sizes after -4, got {parts}")
            yield from split(parts, whole)
        else:
            raise ValueError(f"expected sizes, or codes from -4 to 0, got {code}")


def _filled(sizes: Shape, total: Size) -> Shape:
    """Return `sizes` with INFER replaced, once they are known to hold `total` elements."""
    if sizes.count(INFER) > 1:
        raise ValueError(f"expected at most one -1, got {sizes}")
    rest = product(size for size in sizes if size != INFER)
    if total is None or rest is None:
        return tuple(None if size == INFER else size for size in sizes)
    filled = tuple(total // (rest or 1) if size == INFER else size for size in sizes)
    if product(filled) != total:
        raise ValueError(f"cannot arrange {total} elements as {sizes}")
    return filled


def decode_shape(
    source: Shape, codes: Ints, reverse: bool = False, split: Function = _filled
) -> Shape:
    """Return the sizes that MXNet's reshape codes give, with any -1 still to be filled."""
    step = -1 if reverse else 1
    return tuple(_decoded(source[::step], codes[::step], split))[::step]


def _codes_of_2015(target_shape: Ints, keep_highest: bool) -> Ints:
    """Return the codes for the form in which 0 asks for the size that is left."""
    codes = tuple(size or INFER for size in target_shape)
    return (KEEP, *codes[1:]) if keep_highest and codes else codes


def _solved(partial: Shape | None, whole: Shape | None) -> Shape | None:
    """Fill in the one unknown size of a shape that has as many elements as `whole`."""
    if partial is None or partial.count(None) != 1 or not is_complete(whole) or 0 in partial:
        return None
    return _filled(tuple(INFER if size is None else size for size in partial), product(whole or ()))


def _reshape_shapes(
    inputs: Shapes, outputs: Shapes, *, shape: Ints, target_shape: Ints, **attrs: Any
) -> Claims:
    (source,) = inputs
    if source is None:
        return NOTHING
    shape = shape or _codes_of_2015(target_shape, attrs["keep_highest"])
    if not shape and attrs["symbolic"]:
        return [_solved(source, outputs[0])], ()
    result = _filled(decode_shape(source, shape, attrs["reverse"]), product(source))
    return [_solved(source, outputs[0]) or _solved(source, result)], [result]


@_only_reshapes
@op(infer=_reshape_shapes, aliases=["reshape"], methods=["reshape"])
def Reshape(
    data: Array,
    *,
    shape: Ints = (),
    reverse: bool = False,
    target_shape: Ints = (),
    keep_highest: bool = False,
    result_shape: Ints,
) -> Array:
    """Give the same elements another shape.

    In `shape`, 0 keeps an axis, -1 takes the size that is left, -2 keeps all remaining axes, -3
    merges two, and -4 splits one into the next two sizes. With `reverse` the codes are matched
    to the axes from the right.
    """
    return data.reshape(result_shape)


def _reshape_like_shape(
    lhs: Shape, rhs: Shape, *, lhs_begin: Bound, lhs_end: Bound, rhs_begin: Bound, rhs_end: Bound
) -> Shape:
    begin, end, _ = slice(lhs_begin, lhs_end).indices(len(lhs))
    sizes = _filled(rhs[rhs_begin:rhs_end], product(lhs[begin:end]))
    return (*lhs[:begin], *sizes, *lhs[max(begin, end) :])


@_only_reshapes
@op(infer=from_ranked(_reshape_like_shape), dtype=dtype_like(0), methods=["reshape_like"])
def reshape_like(
    lhs: Array,
    rhs: Array,
    *,
    lhs_begin: Bound = None,
    lhs_end: Bound = None,
    rhs_begin: Bound = None,
    rhs_end: Bound = None,
    result_shape: Ints,
) -> Array:
    """Give `lhs` the shape of `rhs`, or replace a range of its axes by a range of the other's."""
    return lhs.reshape(result_shape)


@_only_reshapes
@op(
    infer=from_ranked(lambda data: (*(data[:1] or (1,)), product(data[1:]))),
    aliases=["flatten"],
    methods=["flatten"],
)
def Flatten(data: Array, *, result_shape: Ints) -> Array:
    """Merge all axes but the first, giving a matrix."""
    return data.reshape(result_shape)


def _expand_dims_shapes(inputs: Shapes, outputs: Shapes, *, axis: int) -> Claims:
    (source,), (result,) = inputs, outputs
    if source is None:
        return ([with_size(result, axis)], ()) if result else NOTHING
    at = normal_axis(axis, len(source) + 1)
    told = with_size(result, at) if result and len(result) == len(source) + 1 else None
    return [told], [(*source[:at], 1, *source[at:])]


@_only_reshapes
@op(infer=_expand_dims_shapes, methods=["expand_dims"])
def expand_dims(data: Array, *, axis: int, result_shape: Ints) -> Array:
    """Insert an axis of size 1 at position `axis` of the result."""
    return data.reshape(result_shape)


def _squeezed(data: Shape, *, axis: Axes) -> Shape | None:
    if axis is None:
        return tuple(size for size in data if size != 1) if is_complete(data) else None
    axes = normal_axes(axis, len(data))
    if any(data[i] not in (1, None) for i in axes):
        raise ValueError(f"expected size 1 at the axes {axis}, got the shape {data}")
    return tuple(size for i, size in enumerate(data) if i not in axes)


@_only_reshapes
@op(infer=from_ranked(_squeezed), methods=["squeeze"])
def squeeze(data: Array, *, axis: Axes = None, result_shape: Ints) -> Array:
    """Remove the given axes of size 1, or all of them."""
    return data.reshape(result_shape)


def _view(data: Array, *, shape: Ints) -> Array:
    """Give the same memory another shape. Only passes make this."""
    return data.reshape(shape)


VIEW = Operator(_view, {"infer": given_shape, "shares_input": True, "axisless": True})


def _order(rank: int, axes: Ints) -> Ints:
    if axes and len(axes) != rank:
        raise ValueError(f"expected {rank} axes, got {axes}")
    return normal_axes(axes, rank) or tuple(reversed(range(rank)))


def _inverse(order: Ints) -> Ints:
    return tuple(sorted(range(len(order)), key=lambda i: order[i] % len(order)))


def _transpose_shapes(inputs: Shapes, outputs: Shapes, *, axes: Ints) -> Claims:
    (source,), (result,) = inputs, outputs
    return (
        [result and tuple(result[i] for i in _inverse(_order(len(result), axes)))],
        [source and tuple(source[i] for i in _order(len(source), axes))],
    )


@op(infer=_transpose_shapes, methods=["transpose"])
def transpose(data: Array, *, axes: Ints = ()) -> Array:
    """Put the axes in the order `axes`; by default, reverse them."""
    return data.transpose(axes or None)


transpose.gradient(lambda F, grad, *, axes: F.transpose(grad, axes=_inverse(axes)))
BY_SAMPLE[transpose] = lambda attrs, rank: order_of(attrs, rank)[0] == 0


@BATCHED.rule(transpose)
def _(batch: Batch) -> Any:
    order = order_of(batch.attrs, len(batch.shapes[0]))
    return batch.again(batch.full(0), axes=(0, *(axis + 1 for axis in order)))


@RESHAPES.rule(transpose)
def _moves_only_ones(attrs: Attrs, shape: Ints) -> bool:
    moved = [axis for axis in order_of(attrs, len(shape)) if shape[axis] != 1]
    return moved == sorted(moved)


def _swapped(data: Shape, *, dim1: int, dim2: int) -> Shape:
    first, second = (data[normal_axis(axis, len(data))] for axis in (dim1, dim2))
    return with_size(with_size(data, dim1, second), dim2, first)


@op(infer=from_ranked(_swapped), aliases=["swapaxes"], methods=["swapaxes"])
def SwapAxis(data: Array, *, dim1: int = 0, dim2: int = 0) -> Array:
    """Exchange two axes."""
    return data.swapaxes(dim1, dim2)


SwapAxis.gradient(lambda F, grad, *, dim1, dim2: F.SwapAxis(grad, dim1=dim1, dim2=dim2))
VIEWS[transpose] = VIEWS[SwapAxis] = own_view
BATCHED[SwapAxis] = on_axes("dim1", "dim2")


def _stretched(data: Shape, axes: Ints, sizes: Shape) -> Shape:
    if len(axes) != len(sizes):
        raise ValueError(f"expected a size for each of the axes {axes}, got {sizes}")
    result = data
    for axis, size in zip(normal_axes(axes, len(data)), sizes, strict=True):
        if size is not None and data[axis] not in (1, size, None):
            raise ValueError(f"cannot broadcast axis {axis} of {data} to size {size}")
        result = with_size(result, axis, size)
    return result


def _broadcast_to_shape(data: Shape, *, shape: Ints) -> Shape:
    if len(shape) < len(data):
        raise ValueError(f"cannot broadcast {data} to {shape}")
    data = (1,) * (len(shape) - len(data)) + data
    axes = tuple(i for i, size in enumerate(shape) if size != KEEP)
    return _stretched(data, axes, tuple(shape[i] for i in axes))


@from_ranked
def _broadcast_like_shape(lhs: Shape, rhs: Shape, *, lhs_axes: Axes, rhs_axes: Axes) -> Shape:
    if lhs_axes is None and rhs_axes is None:
        if len(lhs) > len(rhs):
            raise ValueError(f"cannot broadcast {lhs} to {rhs}")
        return _stretched((1,) * (len(rhs) - len(lhs)) + lhs, tuple(range(len(rhs))), rhs)
    if not lhs_axes or not rhs_axes:
        raise ValueError(f"expected both lhs_axes and rhs_axes, got {lhs_axes} and {rhs_axes}")
    return _stretched(lhs, lhs_axes, tuple(rhs[normal_axis(i, len(rhs))] for i in rhs_axes))


@op(infer=from_ranked(_broadcast_to_shape), methods=["broadcast_to"], broadcasts=True)
def broadcast_to(data: Array, *, shape: Ints = (), result_shape: Ints) -> Array:
    """Stretch axes of size 1 to `shape`, in which 0 keeps an axis as it is."""
    return np.broadcast_to(data, result_shape)


@op(
    infer=from_ranked(lambda data, *, axis, size: _stretched(data, axis, size)),
    aliases=["broadcast_axes"],
    methods=["broadcast_axes"],
    broadcasts=True,
)
def broadcast_axis(data: Array, *, axis: Ints = (), size: Ints = (), result_shape: Ints) -> Array:
    """Stretch the given axes of size 1 to the given sizes."""
    return np.broadcast_to(data, result_shape)


@op(infer=_broadcast_like_shape, dtype=dtype_like(0), methods=["broadcast_like"], broadcasts=True)
def broadcast_like(
    lhs: Array, rhs: Array, *, lhs_axes: Axes = None, rhs_axes: Axes = None, result_shape: Ints
) -> Array:
    """Stretch `lhs` to the shape of `rhs`, or its `lhs_axes` to the sizes of `rhs_axes`."""
    return np.broadcast_to(lhs, result_shape)


for _operator in (broadcast_to, broadcast_axis, broadcast_like):
    _operator.gradient(lambda F, grad: grad)
    BATCHED[_operator], VIEWS[_operator] = stretching, own_view


@CHANNELS_LAST.rule(broadcast_to)
def _(attrs: Attrs, rank: int) -> Attrs:
    return {"shape": tuple(attrs["shape"][axis] for axis in to_last(rank))}


CHANNELS_LAST[broadcast_axis] = moved_axes("axis")

_measure = partial(op, dtype=fixed_dtype(np.int64), differentiable=False)


@_measure(infer=from_ranked(lambda data: (len(data),)), methods=["shape_array"])
def shape_array(data: Array) -> Array:
    """Return the shape as an int64 vector."""
    return np.array(data.shape)


@_measure(infer=lambda inputs, outputs: ((), [()]), methods=["size_array"])
def size_array(data: Array) -> Array:
    """Return the number of elements, as int64."""
    return np.array(data.size)


def _is_code(size: Any, code: int) -> bool:
    return not is_open(size) and size == code


@ONNX.rule(Reshape)
def _(W: Model, data: Tensor, *, shape: Ints, reverse: bool, attrs: Attrs) -> Tensor:
    def split(parts: Any, whole: Any) -> list[Any]:
        return [whole // parts[1 - i] if _is_code(n, INFER) else n for i, n in enumerate(parts)]

    codes = shape or _codes_of_2015(attrs["target_shape"], attrs["keep_highest"])
    if not codes and data.fixed.count(1) < data.ndim:
        raise Unexportable("it leaves its shape to inference")
    return W.reshape(data, decode_shape(data.shape, codes, reverse, split))


@ONNX.rule(reshape_like)
def _(W: Model, lhs: Tensor, rhs: Tensor, *, attrs: Attrs) -> Tensor:
    begin, end, _ = slice(attrs["lhs_begin"], attrs["lhs_end"]).indices(lhs.ndim)
    sizes = rhs.shape[attrs["rhs_begin"] : attrs["rhs_end"]]
    return W.reshape(lhs, [*lhs.shape[:begin], *sizes, *lhs.shape[max(begin, end) :]])


@ONNX.rule(squeeze)
def _(W: Model, data: Tensor, *, axis: Axes) -> Tensor:
    if axis is None and None in data.fixed:
        raise Unexportable("an open size may be 1, so it must name the axes to remove")
    return squeezed(
        W, data, [i for i, n in enumerate(data.fixed) if n == 1] if axis is None else axis
    )


def _expanded(W: Model, data: Tensor, axes: Iterable[int], sizes: Iterable[Any]) -> Tensor:
    shape = list(data.shape)
    for axis, size in zip(axes, sizes, strict=True):
        shape[axis] = size
    return W.expand(data, shape)


@ONNX.rule(broadcast_to)
def _(W: Model, data: Tensor, *, shape: Ints) -> Tensor:
    pairs = zip((1,) * (len(shape) - data.ndim) + data.shape, shape, strict=True)
    return W.expand(data, [own if _is_code(size, KEEP) else size for own, size in pairs])


@ONNX.rule(broadcast_like)
def _(W: Model, lhs: Tensor, rhs: Tensor, *, lhs_axes: Axes, rhs_axes: Axes) -> Tensor:
    if lhs_axes and rhs_axes:
        return _expanded(W, lhs, lhs_axes, [rhs.shape[axis] for axis in rhs_axes])
    return W.expand(lhs, rhs.shape)


ONNX[Flatten] = lambda W, data: W.Flatten(data, axis=min(data.ndim, 1))
ONNX[expand_dims] = lambda W, data, *, axis: unsqueezed(W, data, [axis])
ONNX[transpose] = lambda W, data, *, axes: W.transpose(data, _order(data.ndim, axes))
ONNX[SwapAxis] = lambda W, data, *, dim1, dim2: swapped(W, data, dim1, dim2)
ONNX[broadcast_axis] = lambda W, data, *, axis, size: _expanded(W, data, axis, size)
ONNX[VIEW] = lambda W, data, *, shape: W.reshape(data, shape)
ONNX[shape_array], ONNX[size_array] = same_as("Shape"), same_as("Size")
