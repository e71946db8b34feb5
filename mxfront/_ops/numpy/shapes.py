"""Reshaping, stretching and indexing on NumPy's terms: a size of 0 and the shape () are real."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mxfront._ops import keys
from mxfront._ops.attribute_types import AnyDType, Ints, Nested
from mxfront._ops.composites import primitive
from mxfront._ops.inference import Shape, broadcast, dtype_like, from_complete, product
from mxfront._ops.plan import OutOfRangeError
from mxfront._ops.registry import Array
from mxfront._ops.rules import RESHAPES, SIMPLER, always, first_input

_NO_BYTES = np.dtype([])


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
    try:
        return data[keys.decode(key, indices)]
    except IndexError as error:
        raise OutOfRangeError(*error.args) from None


@_pick.gradient
def _(F: Any, grad: Any, data_like: Any, indices: Any, *, key: Any) -> Any:
    return F._place(grad, data_like, *indices, key=key)
