"""Indexing by any NumPy key as an operator, so that it can be recorded and differentiated.

A key travels as an attribute: a tuple of integers, None, `(start, stop, step)` for a slice,
"..." for the ellipsis, and "array" for each index array, which is an input. With `flat`,
the key applies to the flattened array.

A *window* is the key `("window", shape, steps)`. It selects the elements of the flattened array
that lie those steps apart, from the position that is its one index array. Any view is a window,
and a loop over elements or rows needs only one operation.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from mxfront._ops import keys_onnx
from mxfront._ops.accumulation import scatter_dtype
from mxfront._ops.attribute_types import Ints, Nested
from mxfront._ops.derivative import Ops, Value, Values
from mxfront._ops.exporting import ONNX
from mxfront._ops.inference import (
    NOTHING,
    Claims,
    Shapes,
    dtype_like,
    fixed_dtype,
    shape_like,
)
from mxfront._ops.registry import Array, Function, Operator, Table, op
from mxfront._ops.rules import BATCHED, Batch

WINDOW = "window"
ELEMENT = (WINDOW, (), ())

# For an operator that returns a changed copy of its first input: a kernel that changes that input.
IN_PLACE: Table[Callable[..., None]] = Table()


def encode(key: Iterable[Any]) -> tuple[Any, ...]:
    """Return a key as an attribute."""
    return tuple(map(_encode_item, key))


def _encode_item(item: Any) -> Any:
    if isinstance(item, slice):
        return item.start, item.stop, item.step
    if isinstance(item, np.ndarray):
        return "array"
    return "..." if item is Ellipsis else item


def decode(key: Iterable[Any], arrays: Iterable[Array]) -> tuple[Any, ...]:
    """Return the key that `encode` was given, with `arrays` as its index arrays."""
    remaining = iter(arrays)
    return tuple(
        slice(*item) if isinstance(item, tuple)
        else next(remaining) if item == "array"
        else ... if item == "..."
        else item
        for item in key
    )  # fmt: skip


def is_window(key: Nested) -> bool:
    """Say whether a key is a window."""
    return bool(key) and key[0] == WINDOW


@lru_cache(1024)
def _reach(shape: Ints, steps: Ints) -> tuple[int, int]:
    """Return how far a window's elements lie before its start, and after."""
    spans = [(size - 1) * step for size, step in zip(shape, steps, strict=True)]
    return -sum(span for span in spans if span < 0), sum(span for span in spans if span > 0)


def _selection(data: Array, indices: Sequence[Array], key: Nested, flat: bool) -> tuple[Array, Any]:
    """Return a view of `data`, and NumPy's key for the selected elements of that."""
    if not is_window(key):
        return data.reshape(-1) if flat else data, decode(key, indices)
    _, shape, steps = key
    start, item = indices[0].item(), data.itemsize
    if 0 in shape:
        return np.empty(shape, data.dtype), ...
    before, after = _reach(shape, steps)
    if not before <= start < data.size - after:
        raise ValueError(f"expected a window within {data.size} elements, got {key} at {start}")
    return np.ndarray(shape, data.dtype, data, start * item, [n * item for n in steps]), ...


def _window_shape(inputs: Shapes, outputs: Shapes, *, key: Nested) -> Claims:
    return ((), [key[1]]) if is_window(key) else NOTHING


@op(infer=_window_shape, dtype=dtype_like(0), data_dependent=True)
def _index(data: Array, *indices: Array, key: Nested, flat: bool = False) -> Any:
    """Return `data[key]`."""
    view, decoded = _selection(data, indices, key, flat)
    return view[decoded]


def _add(data: Array, values: Array, *indices: Array, key: Nested, flat: bool) -> None:
    view, decoded = _selection(data, indices, key, flat)
    part = view[decoded]
    if isinstance(part, np.ndarray) and (decoded is ... or not indices):
        part += values.reshape(part.shape)
    else:
        np.add.at(view, decoded, values.reshape(part.shape).astype(data.dtype, copy=False))


def _assign(data: Array, values: Array, *indices: Array, key: Nested, flat: bool) -> None:
    view, decoded = _selection(data, indices, key, flat)
    view[decoded] = values.reshape(view[decoded].shape)


@op(infer=shape_like(1), dtype=dtype_like(0))
def _place(data: Array, like: Array, *indices: Array, key: Nested, flat: bool = False) -> Array:
    """Add `data` at `key` to zeros of the shape of `like`: the adjoint of `_index`."""
    result = np.zeros(like.shape, scatter_dtype(data, indices))
    (_add if indices and not is_window(key) else _assign)(
        result, data, *indices, key=key, flat=flat
    )
    return result


def _changing(name: str, change: Function, doc: str) -> Operator:
    def kernel(data: Array, values: Array, *indices: Array, key: Nested, flat: bool = False) -> Any:
        result = data.copy()
        change(result, values, *indices, key=key, flat=flat)
        return result

    operator = op(name=name, doc=doc, infer=shape_like(0), dtype=dtype_like(0))(kernel)
    IN_PLACE[operator] = change
    return operator


_put = _changing("_put", _assign, "Return a copy with `values` at `key`, which names none twice.")
_add_at = _changing("_add_at", _add, "Return a copy to which `values` are added at `key`.")


@_index.gradient
def _(F: Ops, grad: Value, data_like: Value, indices: Values, *, key: Nested, flat: bool) -> Value:
    return F._place(grad, data_like, *indices, key=key, flat=flat)


@_place.gradient
def _(F: Ops, grad: Value, data_like: Value, indices: Values, *, key: Nested, flat: bool) -> Value:
    return F.reshape_like(F._index(grad, *indices, key=key, flat=flat), data_like)


@_put.gradient("data")
def _(
    F: Ops, grad: Value, values_like: Value, indices: Values, *, key: Nested, flat: bool
) -> Value:
    return F._put(grad, F.zeros_like(values_like), *indices, key=key, flat=flat)


_add_at.gradient("data")(lambda F, grad: grad)


@_put.gradient("values")
@_add_at.gradient("values")
def _(
    F: Ops, grad: Value, values_like: Value, indices: Values, *, key: Nested, flat: bool
) -> Value:
    return F.reshape_like(F._index(grad, *indices, key=key, flat=flat), values_like)


def positions_in(shape: Ints, steps: Ints, key: tuple[Any, ...]) -> Array:
    """Return how far the elements that NumPy's key selects lie from an array's first."""
    total: Array = np.broadcast_to(0, shape)[key]
    grid: Any = np.indices(shape, sparse=True)
    for counts, step in zip(grid, steps, strict=True):
        total = total + np.broadcast_to(counts * step, shape)[key]
    return np.asarray(total)


def steps_of(shape: Ints) -> Ints:
    """Return the steps of a contiguous array, in elements."""
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@op(dtype=fixed_dtype(np.int64), differentiable=False)
def _locate(*indices: Array, key: Nested, shape: Ints, apart: int) -> Array:
    """Return the positions that a key selects in an array of some shape, for a batch of keys.

    The index arrays are of integers, and have the batch as their first axis. Each example's
    positions come `apart` further than those of the one before.
    """
    decoded = decode(key, [np.zeros(each.shape[1:], np.intp) for each in indices])
    steps = steps_of(shape)
    first = positions_in(shape, steps, decoded)
    block = np.broadcast_shapes(*(each.shape[1:] for each in indices))
    # NumPy puts the axes of the index arrays in their place if these are adjacent, and else first.
    picks = [i for i, item in enumerate(key) if item == "array" or isinstance(item, int)]
    left_out = len(shape) - sum(item not in (None, "...") for item in key)
    widths = [left_out if item == "..." else 1 for item in key]
    before = sum(widths[: picks[0]]) if picks[-1] - picks[0] < len(picks) else 0
    total = first + (np.arange(len(indices[0])) * apart).reshape(-1, *[1] * first.ndim)
    axis, remaining = 0, iter(indices)
    for item, width in zip(key, widths, strict=True):
        if item == "array":
            index = next(remaining).astype(np.int64, copy=False)
            if ((index < -shape[axis]) | (index >= shape[axis])).any():
                raise IndexError(f"an index is out of bounds for axis {axis} of {shape}")
            ahead = [1] * (before + len(block) + 1 - index.ndim)
            behind = [1] * (first.ndim - before - len(block))
            moves = index % shape[axis] * steps[axis]
            total += moves.reshape(len(index), *ahead, *index.shape[1:], *behind)
        axis += 0 if item is None else width
    return total


def _batched_key(batch: Batch, first: int, shape: Ints, is_shared: bool) -> tuple[list[Any], Any]:
    """Return the index arrays and the attributes that apply each example's key to a whole batch.

    The index arrays are the inputs from `first` on, and `shape` is that of an example's array. If
    that `is_shared` by all the examples, the key is for that one array.
    """
    key, indices, size = batch.attrs["key"], list(batch.inputs[first:]), math.prod(shape)
    if is_window(key):
        return indices, {"key": (WINDOW, (batch.size, *key[1]), (size, *key[2]))}
    shape = (size,) if batch.attrs.get("flat") else shape
    if any(batch.mapped[first:]):
        every = map(batch.full, range(first, len(batch.inputs)))
        positions = batch.F._locate(*every, key=key, shape=shape, apart=0 if is_shared else size)
    elif not indices and not batch.attrs.get("flat"):
        return [], {"key": ((None, None, None), *key)}
    else:  # Index arrays may come from an outer batch, so only operators may read them.
        numbers = batch.constant(np.arange(size).reshape(shape))
        own = batch.F._index(numbers, *indices, key=key)
        starts = (np.arange(batch.size) * size).reshape(-1, *[1] * own.ndim)
        positions = batch.F.broadcast_add(own, batch.constant(starts))
    return [positions], {"key": ("array",), "flat": True}


def _is_irregular(batch: Batch, first: int) -> bool:
    """Say whether a mask or a window comes with indices that differ between the examples."""
    has_mask = any(x._type is np.bool_ for x in batch.inputs[first:])
    return any(batch.mapped[first:]) and (has_mask or is_window(batch.attrs["key"]))


@BATCHED.rule(_index)
def batched_read(batch: Batch) -> Any:
    """The batching rule of an operator that reads its first input by a key."""
    if _is_irregular(batch, 1):
        return None
    indices, attrs = _batched_key(batch, 1, batch.shapes[0], not batch.mapped[0])
    return batch.F._index(batch.inputs[0], *indices, **attrs)


@BATCHED.rule(_place)
def _(batch: Batch) -> Any:
    if _is_irregular(batch, 2):
        return None
    indices, attrs = _batched_key(batch, 2, batch.shapes[1], False)
    return batch.again(batch.full(0), batch.like(1), *indices, **attrs)


@BATCHED.rule(_put, _add_at)
def _(batch: Batch) -> Any:
    if _is_irregular(batch, 2):
        return None
    indices, attrs = _batched_key(batch, 2, batch.shapes[0], False)
    return batch.again(batch.full(0), batch.full(1), *indices, **attrs)


ONNX[_index], ONNX[_put], ONNX[_add_at] = keys_onnx.read, keys_onnx.put, keys_onnx.added
ONNX[_place] = lambda W, data, like, *indices, key, attrs: keys_onnx.added(
    W, W.full(like.shape, 0, data.dtype), data, *indices, key=key, attrs=attrs
)
