"""Rearranging, joining and picking elements."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from mxfront._core.namespaces import export_own
from mxfront._ops.numpy.moves import hollow
from mxfront.array_api._array import Array, reshaped, viewed_by
from mxfront.array_api._function import alike, converted, differentiable, is_taped, operand

Axes: TypeAlias = int | tuple[int, ...]


def reshape(x: Array, /, shape: tuple[int, ...], *, copy: bool | None = None) -> Any:
    """Return the elements in another shape: a view, if the strides and `copy` allow one."""
    return operand(x).reshape(shape) if copy is None else reshaped(operand(x), shape, "C", copy)


def _hollow(x: Any) -> Any:
    return hollow(x.shape if is_taped(x) else np.shape(x))


def expand_dims(x: Array, /, axis: int = 0) -> Any:
    """Return a view with a new axis of size 1."""
    return reshape(x, np.expand_dims(_hollow(x), axis).shape)


def squeeze(x: Array, /, axis: Axes) -> Any:
    """Return a view without some axes of size 1."""
    return reshape(x, np.squeeze(_hollow(x), axis).shape)


@differentiable
def broadcast_to(x: Array, /, shape: tuple[int, ...]) -> Any:
    """Return a copy that is stretched to a shape."""
    return np.broadcast_to(x, shape)


def broadcast_arrays(*arrays: Any) -> list[Any]:
    """Return the arrays in their common shape. One that has it already is not copied."""
    shape = np.broadcast_shapes(*(x.shape for x in arrays))
    return [(reshape if x.shape == shape else broadcast_to)(x, shape) for x in arrays]


@differentiable
def concat(arrays: Sequence[Any], /, *, axis: int | None = 0) -> Any:
    """Join arrays along an axis; with None, their flattened elements."""
    return np.concatenate(alike(*arrays), axis)


@differentiable
def stack(arrays: Sequence[Any], /, *, axis: int = 0) -> Any:
    """Join arrays of one shape along a new axis."""
    return np.stack(alike(*arrays), axis)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Any, ...]:
    """Return views of the slices along an axis, without that axis."""
    return tuple(moveaxis(x, axis, 0))


def flip(x: Array, /, *, axis: Axes | None = None) -> Any:
    """Return a view in reverse order along some axes; by default, all."""
    return viewed_by(np.flip, operand(x), axis)


def moveaxis(x: Array, source: Axes, destination: Axes, /) -> Any:
    """Return a view with some axes in new positions, and the others in their order."""
    return viewed_by(np.moveaxis, operand(x), source, destination)


def permute_dims(x: Array, /, axes: tuple[int, ...]) -> Any:
    """Return a view with the axes in another order."""
    return viewed_by(np.transpose, operand(x), tuple(axes))


def _positions(values: Any) -> Any:
    """Return indices or counts as int64. NumPy refuses uint64, and a key of bools is a mask."""
    if not is_taped(values):
        values = np.asarray(values)
    if values.size and values.dtype.kind not in "biu":
        raise TypeError(f"expected integers, got {values.dtype}")
    return converted(values, np.int64) if is_taped(values) else values.astype(np.int64, copy=False)


@differentiable
def repeat(x: Array, repeats: Any, /, *, axis: int | None = None) -> Any:
    """Repeat each element, as often as one count or its own says."""
    return np.repeat(x, repeats if type(repeats) is int else _positions(repeats), axis)


@differentiable
def roll(x: Array, /, shift: Axes, *, axis: Axes | None = None) -> Any:
    """Shift elements along some axes. Those that leave at one end enter at the other."""
    return np.roll(x, shift, axis)


@differentiable
def tile(x: Array, repetitions: tuple[int, ...], /) -> Any:
    """Repeat the whole array along each axis."""
    return np.tile(x, repetitions)


@differentiable
def take(x: Array, indices: Any, /, *, axis: int | None = None) -> Any:
    """Return the slices at some indices of an axis. Negative ones count from its end."""
    return np.take(x, _positions(indices) if is_taped(x) else indices, axis)


@differentiable
def take_along_axis(x: Array, indices: Any, /, *, axis: int = -1) -> Any:
    """Pick from each line along an axis by that line's own indices."""
    return np.take_along_axis(x, indices, axis)


export_own(globals())
