"""Indexing by any NumPy key as an operator, so that it can be recorded and differentiated.

A key travels as an attribute: a tuple of integers, None, `(start, stop, step)` for a slice,
"..." for the ellipsis, and "array" for each index array, which is an input. With `flat`,
the key applies to the flattened array.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mxfront._ops.accumulation import scatter_dtype
from mxfront._ops.attribute_types import Nested
from mxfront._ops.derivative import Ops, Value, Values
from mxfront._ops.inference import dtype_like, shape_like
from mxfront._ops.registry import Array, op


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


def _keyed(data: Array, flat: bool) -> Array:
    return data.reshape(-1) if flat else data


@op(dtype=dtype_like(0))
def _index(data: Array, *indices: Array, key: Nested, flat: bool = False) -> Any:
    """Return `data[key]`."""
    return _keyed(data, flat)[decode(key, indices)]


@op(infer=shape_like(1), dtype=dtype_like(0))
def _place(data: Array, like: Array, *indices: Array, key: Nested, flat: bool = False) -> Array:
    """Add `data` at `key` to zeros of the shape of `like`: the adjoint of `_index`."""
    result = np.zeros(like.shape, scatter_dtype(data, indices))
    target, decoded = _keyed(result, flat), decode(key, indices)
    values = data.reshape(np.shape(target[decoded]))
    if indices:
        np.add.at(target, decoded, values.astype(result.dtype, copy=False))
    else:
        target[decoded] = values
    return result


@op(infer=shape_like(0), dtype=dtype_like(0))
def _put(data: Array, values: Array, *indices: Array, key: Nested, flat: bool = False) -> Array:
    """Return a copy of `data` with `values` at `key`, which selects no element twice."""
    result = data.copy()
    target, decoded = _keyed(result, flat), decode(key, indices)
    target[decoded] = values.reshape(np.shape(target[decoded]))
    return result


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


@_put.gradient("values")
def _(
    F: Ops, grad: Value, values_like: Value, indices: Values, *, key: Nested, flat: bool
) -> Value:
    return F.reshape_like(F._index(grad, *indices, key=key, flat=flat), values_like)
