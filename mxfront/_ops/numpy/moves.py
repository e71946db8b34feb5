"""NumPy's functions that only move elements.

A size of 0 and the shape () are real, and every `axis` is counted from the front.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._ops import keys, keys_onnx
from mxfront._ops.attribute_types import AnyDType, Bounds, Ints, Nested, Number
from mxfront._ops.axes_onnx import one_side
from mxfront._ops.composites import primitive
from mxfront._ops.derivative import Ops, Value, Values
from mxfront._ops.exporting import ONNX, unchanged
from mxfront._ops.inference import (
    Shape,
    broadcast,
    dtype_like,
    fixed_dtype,
    from_complete,
    from_ranked,
    normal_axis,
    product,
    same_shape,
    shape_like,
    with_size,
)
from mxfront._ops.numpy import moves_onnx
from mxfront._ops.places import VIEWS, own_view
from mxfront._ops.plan import OutOfRangeError, StandIn
from mxfront._ops.rearranging import padded_shape
from mxfront._ops.reductions import batched_position
from mxfront._ops.registry import Array, Function, Operator
from mxfront._ops.rules import (
    BATCHED,
    RESHAPES,
    SIMPLER,
    Batch,
    always,
    first_input,
    on_axes,
    same_elements,
    stacked,
    stretching,
)
from mxfront._ops.selecting import Mode, added_rows, batched_take, take

_NO_BYTES = np.dtype([])

CopyingMode: TypeAlias = Literal["edge", "reflect", "symmetric", "wrap"]
_ComputingMode: TypeAlias = Literal[
    CopyingMode, "empty", "linear_ramp", "maximum", "mean", "median", "minimum"
]


def _by_index(move: Function, *args: Any, **kwargs: Any) -> Any:
    try:
        return move(*args, **kwargs)
    except IndexError as error:
        raise OutOfRangeError(*error.args) from None
    except TypeError as error:  # The places are no integers.
        raise ValueError(*error.args) from None


def hollow(shape: Sequence[Any]) -> Array:
    """Return a NumPy array that takes no memory, to learn what a function does to a shape."""
    return np.empty(shape, _NO_BYTES)


def _reshaped(data: Shape, *, shape: Ints) -> Shape:
    if product(data) != product(shape):
        raise ValueError(f"cannot give {data} the shape {shape}")
    return shape


@primitive(infer=from_complete(_reshaped), axisless=True)
def _to_shape(data: Array, *, shape: Ints) -> Array:
    """Give the elements another shape."""
    return data.reshape(shape)


_to_shape.gradient(lambda F, grad, data_like: F.reshape_like(grad, data_like))
RESHAPES[_to_shape] = always(True)


@primitive(
    infer=lambda inputs, outputs, *, shape: ([shape], [shape]),
    dtype=lambda inputs, outputs, *, dtype: ([dtype], [dtype]),
    axisless=True,
)
def _expect(data: Array, *, shape: Ints, dtype: AnyDType, numpy: bool = True) -> Array:
    """Give an input of a graph that was lowered for one shape and dtype, and refuse any other."""
    return data


_expect.gradient(lambda F, grad: grad)
SIMPLER[_expect] = first_input


def _stretched(data: Shape, *, shape: Ints) -> Shape:
    if broadcast(data, shape) != shape:
        raise ValueError(f"cannot broadcast {data} to {shape}")
    return shape


@primitive(infer=from_complete(_stretched), axisless=True, broadcasts=True)
def _stretch(data: Array, *, shape: Ints) -> Array:
    """Broadcast to a shape."""
    return np.broadcast_to(data, shape)


_stretch.gradient(lambda F, grad: grad)
VIEWS[_stretch] = own_view


def _picked(data: Shape, *indices: Shape, key: Nested) -> Shape:
    def shape_with(size: int) -> Shape:
        """Return the shape for empty index arrays, which spare NumPy all work but the checks."""
        stand_ins = [np.zeros((0, size), np.int64)] * len(indices)
        return tuple(hollow(data)[keys.decode(key, stand_ins)].shape)

    try:
        one, other = shape_with(1), shape_with(2)
    except IndexError as error:
        raise ValueError(*error.args) from None
    if not indices:
        return one
    last = next(axis for axis, size in enumerate(one) if size != other[axis])
    return (*one[: last - 1], *broadcast(*indices), *one[last + 1 :])


@primitive(infer=from_complete(_picked), dtype=dtype_like(0), axisless=True)
def _pick(data: Array, *indices: Array, key: Nested) -> Any:
    """Like `_index`, for index arrays of integers, whose values do not decide the shape."""
    return _by_index(data.__getitem__, keys.decode(key, indices))


VIEWS[_pick] = lambda *given: own_view(*given) if len(given) == 3 else None


@_pick.gradient
def _(F: Any, grad: Any, data_like: Any, indices: Any, *, key: Any) -> Any:
    return F._place(grad, data_like, *indices, key=key)


def _mover(shape: Function, data_dependent: bool = False) -> Callable[[Function], Operator]:
    """Declare a kernel that fills its result from `data`, and from `values` if it has those.

    Its other inputs are `places`. To learn where each element came from, the gradient moves the
    elements' numbers in the same way.
    """

    def declare(kernel: Function) -> Operator:
        infer, dtype = from_complete(shape), dtype_like(0)
        op = primitive(infer=infer, dtype=dtype, axisless=True, data_dependent=data_dependent)(
            kernel
        )

        def moved_back(F: Ops, grad: Value, like: Value, inputs: list[Any], attrs: Any) -> Value:
            sources = getattr(F, op.name)(*inputs, **{key: attrs[key] for key in op.attributes})
            return F._collect(grad, like, sources)

        def alone(F: Ops, grad: Value, data_like: Value, places: Values, **attrs: Any) -> Value:
            return moved_back(F, grad, data_like, [F._numbered(data_like), *places], attrs)

        def both(
            F: Ops, grad: Value, data_like: Value, values_like: Value, places: Values, **attrs: Any
        ) -> Any:
            old, new = F._numbered(data_like), F._numbered(values_like)
            return (
                moved_back(F, grad, data_like, [old, F.zeros_like(new), *places], attrs),
                moved_back(F, grad, values_like, [F.zeros_like(old), new, *places], attrs),
            )

        op.gradient(*op.inputs)(both if "values" in op.inputs else alone)
        return op

    return declare


@primitive(infer=same_shape, dtype=fixed_dtype(np.int64), differentiable=False)
def _numbered(like: Array) -> Array:
    """Number the elements, from 1."""
    return np.arange(1, like.size + 1).reshape(like.shape)


@_mover(lambda data, numbers: numbers)
def _by_number(data: Array, *places: Array) -> Any:
    """Give the elements that have some numbers, and 0 for the number 0."""
    return _by_index(np.append(data.dtype.type(0), data).take, *places)


@primitive(infer=shape_like(1), dtype=dtype_like(0), axisless=True)
def _collect(data: Array, like: Array, numbers: Array) -> Array:
    """Add elements to zeros of the shape of `like`: the adjoint of `_by_number`."""
    sums: Array = _by_index(added_rows, data, numbers, like.size + 1, 1)
    return sums[1:].reshape(like.shape)


_collect.gradient(lambda F, grad, numbers: F._by_number(grad, numbers))


@primitive(
    infer=from_ranked(lambda data, indices, *, axis: with_size(data, axis, *indices)),
    dtype=dtype_like(0),
    axisless=True,
)
def _take(data: Array, indices: Array, *, axis: int, mode: Mode) -> Any:
    """Like `take`, but to "raise" an index may count from the end, or else it is an IndexError."""
    whole, size = indices.astype(np.intp, copy=False), data.shape[axis]
    if mode == "wrap" and size and not -size <= whole.min(initial=0) <= whole.max(initial=0) < size:
        whole = whole % size  # NumPy wraps an index lap by lap, which for a large one never ends.
    return _by_index(data.take, whole, axis, mode=mode)


@_take.gradient
def _(F: Ops, grad: Value, data_like: Value, indices: Value, *, axis: int, mode: Mode) -> Value:
    return F._untake(grad, data_like, indices, axis=axis, mode="clip" if mode == "clip" else "wrap")


def _taken_along(data: Shape, indices: Shape, *, axis: int) -> Shape:
    if len(data) != len(indices):
        raise ValueError(f"expected indices with the axes of {data}, got {indices}")
    return broadcast(with_size(data, axis, 1), indices)


@_mover(_taken_along)
def _take_along_axis(data: Array, *places: Array, axis: int) -> Any:
    """Pick along an axis, with indices of their own for each position on the other axes."""
    return _by_index(np.take_along_axis, data, *places, axis)


@_mover(lambda data, counts, *, axis: with_size(data, axis, None), data_dependent=True)
def _repeat_each(data: Array, *places: Array, axis: int) -> Any:
    """Repeat each slice along an axis as often as its count says."""
    return _by_index(data.repeat, *places, axis)


def _key(places: tuple[Array, ...], span: Bounds) -> Any:
    """Return the index array, if there is one, or else a slice."""
    return places[0] if places else _by_index(slice, *span)


@_mover(lambda data, *places, axis, size: with_size(data, axis, size), data_dependent=True)
def _delete(
    data: Array, *places: Array, axis: int, span: Bounds = (), size: int | None = None
) -> Any:
    """Leave out some slices along an axis, so that `size` remain.

    Without `size`, a place that is negative or beyond the axis is ignored.
    """
    if size is None and places and places[0].dtype != np.bool_:
        places = (places[0][(places[0] >= 0) & (places[0] < data.shape[axis])],)
    return _by_index(np.delete, data, _key(places, span), axis)


def _inserted(data: Shape, values: Shape, *places: Shape, axis: int, span: Bounds) -> Shape:
    size: Any = data[normal_axis(axis, len(data))]
    count = product(places[0]) if places else len(range(size)[_key((), span)])
    if count == 1:  # One place takes all the slices that the values have.
        values = (1,) * (len(data) - len(values)) + values
        if places == ((),):
            values = np.moveaxis(hollow(values), 0, axis).shape
        count = values[axis]
    block = with_size(data, axis, count)
    if product(broadcast(values, block)) != product(block):
        raise ValueError(f"cannot broadcast {values} to {block}")
    return with_size(data, axis, size + count)


@_mover(_inserted)
def _insert(data: Array, values: Array, *places: Array, axis: int, span: Bounds = ()) -> Any:
    """Put values before some slices along an axis."""
    return _by_index(np.insert, data, _key(places, span), values, axis)


@_mover(lambda data, values, mask: data)
def _assign_masked(data: Array, values: Array, *places: Array, axis: int) -> Array:
    """Return a copy with `values` where a mask, which begins at an axis, is not 0."""
    result = data.copy()
    _by_index(result.__setitem__, (*[slice(None)] * min(axis, data.ndim), places[0] != 0), values)
    return result


def _padded(data: Shape, *fills: Shape, widths: Ints) -> Shape:
    return padded_shape(data, mode="constant", pad_width=widths)


def _pairs(sides: tuple[Any, ...]) -> Any:
    """Return values for before and after each axis as `np.pad` takes them; if it can, just two."""
    return sides[:2] if sides[2:] == sides[:-2] else np.reshape(sides, (-1, 2))


@_mover(_padded)
def _pad_filling(data: Array, values: Array, *places: Array, widths: Ints) -> Array:
    """Widen each axis with constants, which are broadcast to two for each: before, and after."""
    return np.pad(data, _pairs(widths), constant_values=values)


@_mover(_padded)
def _pad_copying(data: Array, *places: Array, widths: Ints, mode: CopyingMode) -> Array:
    """Widen each axis with its own elements. `widths` has two for each: before, and after."""
    return np.pad(data, _pairs(widths), mode)


@primitive(infer=from_complete(_padded))
def _pad_computing(
    data: Array,
    *,
    widths: Ints,
    mode: _ComputingMode,
    reflect_type: Literal["even", "odd"] | None = None,
    stat_length: Ints | None = None,
    end_values: tuple[Number, ...] | None = None,
) -> Any:
    """Like `_pad_copying`, with values that are computed. It has no gradient."""
    pairs = {"pad_width": widths, "stat_length": stat_length, "end_values": end_values}
    given: dict[str, Any] = {key: _pairs(x) for key, x in pairs.items() if x}
    if reflect_type:
        given["reflect_type"] = reflect_type
    return np.pad(data, mode=mode, **given)


@primitive(infer=same_shape)
def _roll(data: Array, *, shift: Ints, axis: Ints | None = None) -> Array:
    """Shift elements round in a circle, along some axes or by default the flattened array."""
    return np.roll(data, shift, axis)


_roll.gradient(lambda F, grad, *, shift, axis: F._roll(grad, shift=[-n for n in shift], axis=axis))


@primitive(infer=from_complete(lambda data, *, k, axes: np.rot90(hollow(data), k, axes).shape))
def _rotate(data: Array, *, k: int, axes: Ints) -> Array:
    """Turn by `k` right angles, from the first of two axes towards the second."""
    return np.rot90(data, k, axes)  # type: ignore[arg-type]


_rotate.gradient(lambda F, grad, *, k, axes: F._rotate(grad, k=-k, axes=axes))


@primitive(infer=same_shape)
def _one_side(data: Array, *, k: int, upper: bool) -> Array:
    """Put zeros on one side of each matrix's diagonal that is `k` above the main one."""
    if data.ndim < 2:
        raise ValueError(f"expected matrices, got the shape {data.shape}")
    return (np.triu if upper else np.tril)(data, k)


_one_side.gradient(lambda F, grad, *, k, upper: F._one_side(grad, k=k, upper=upper))


@BATCHED.rule(_roll)
def _(batch: Batch) -> Any:
    return (on_axes("axis") if batch.attrs["axis"] else batched_position)(batch)


@BATCHED.rule(_pad_copying)
def _(batch: Batch) -> Any:
    return batch.again(batch.full(0), widths=(0, 0, *batch.attrs["widths"]))


@BATCHED.rule(_collect)
def _(batch: Batch) -> Any:
    size = math.prod(batch.shapes[1]) + 1  # Each example has a place for the number 0.
    starts = np.arange(batch.size).reshape(-1, *[1] * len(batch.shapes[2])) * size
    places = batch.F.broadcast_add(batch.inputs[2], batch.constant(starts))
    like = StandIn((batch.size, size), batch.inputs[0]._type)
    sums = batch.F._place(batch.full(0), like, places, key=("array",), flat=True)
    return batch.F.slice_axis(sums, axis=1, begin=1, end=None)


BATCHED[_to_shape] = BATCHED[_expect] = same_elements
BATCHED[_stretch], BATCHED[_pick], BATCHED[_take] = stretching, keys.batched_read, batched_take
BATCHED[_take_along_axis], BATCHED[_rotate] = on_axes("axis"), on_axes("axes")
BATCHED[_one_side] = stacked

ONNX[_to_shape] = lambda W, data, *, shape: W.reshape(data, shape)
ONNX[_stretch] = lambda W, data, *, shape: W.expand(data, shape)
ONNX[_expect], ONNX[_pick], ONNX[_take] = unchanged, keys_onnx.read, ONNX[take]
ONNX[_take_along_axis], ONNX[_repeat_each] = moves_onnx.taken_along, moves_onnx.repeated
ONNX[_delete], ONNX[_pad_copying] = moves_onnx.deleted, moves_onnx.padded
ONNX[_roll], ONNX[_rotate] = moves_onnx.rolled, moves_onnx.rotated
ONNX[_one_side] = lambda W, data, *, k, upper: one_side(W, data, k, upper)
ONNX[_assign_masked] = lambda W, data, values, mask, *, axis: keys_onnx.filled(
    W, data, values, W.cast(mask, np.bool_), key=[*[(None,) * 3] * min(axis, data.ndim), "array"]
)
for _op in (_insert, _pad_filling):
    ONNX[_op] = lambda W, *inputs, attrs, op=_op: moves_onnx.by_numbers(op, W, inputs, attrs)
