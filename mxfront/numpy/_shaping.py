"""Changing an array's shape, and the order of its axes."""

from typing import Any

import numpy as np

from mxfront._core.dtypes import BY_DESCRIPTOR
from mxfront._core.modes import modes
from mxfront._core.namespaces import export_own
from mxfront._ir.lowering import has_open
from mxfront._ops.numpy.moves import hollow
from mxfront._ops.registry import Function
from mxfront.numpy._function import F, Out, ShapeError, Tensor, Tensors, function
from mxfront.numpy._methods import Axes, DTypeArg, Sizes, named
from mxfront.numpy._moving import S, broadcast_shapes, checked, shape_after, values_of, viewed

_KEEP = -2  # In `broadcast_to`, MXNet's code for the size that an axis has.


@function("_np_copy", keeps_dtype=True)
def copy(a: Tensor, out: Out = None) -> Tensor:
    """Return a copy, through which gradients flow."""
    return F._copy(a)


@function(
    "_npi_astype",
    saved_as=lambda a, dtype: S.Cast(a, dtype=dtype) if dtype in BY_DESCRIPTOR.values() else None,
)
def _astype(a: Tensor, dtype: DTypeArg) -> Tensor:
    return F._convert(a, dtype=dtype)


@function("_np_reshape", "_npi_reshape", keeps_dtype=True)
def reshape(a: Tensor, newshape: Sizes, order: str = "C", out: Out = None) -> Tensor:
    """Return a copy with another shape, in which one size may be -1."""
    if modes.lowering and has_open((a.shape, newshape)):
        sizes = np.atleast_1d(values_of(newshape)).tolist()
        shape = tuple(size if has_open(size) else max(size, -1) for size in sizes)
    else:
        shape = checked(hollow(a.shape).reshape, values_of(newshape)).shape
    if order == "F":
        return transpose(viewed(transpose(a), shape[::-1]))
    if order not in ("C", "A"):
        raise ShapeError(f"reshape: expected the order 'C', 'F' or 'A', got {order!r}")
    return F._to_shape(a, shape=shape)


def ravel(x: Tensor, order: str = "C") -> Tensor:
    """Return a copy with one axis."""
    return reshape(x, -1, "C" if order == "K" else order)


def _reshaped(a: Tensor, change: Function, *args: Any) -> Tensor:
    """Return a copy with the shape that a NumPy function gives."""
    return F._to_shape(a, shape=shape_after(change, a.shape, *args))


@function("_np_squeeze", "_npi_squeeze", keeps_dtype=True)
def squeeze(a: Tensor, axis: Axes = None, out: Out = None) -> Tensor:
    """Remove the given axes of size 1, or all of them."""
    if modes.lowering and has_open(a.shape):
        return F.squeeze(a, axis=axis)
    return _reshaped(a, np.squeeze, tuple(axis) if isinstance(axis, list) else axis)


@function(
    keeps_dtype=True,
    saved_as=lambda a, axis: S.expand_dims(a, axis=axis) if isinstance(axis, int) else None,
)
def expand_dims(a: Tensor, axis: Axes) -> Tensor:
    """Insert axes of size 1 at the given positions of the result."""
    return _reshaped(a, np.expand_dims, axis)


def _at_least(widen: Function) -> Function:
    def each(arys: Tensors) -> Any:
        return [_reshaped(a, widen) for a in arys]

    name = widen.__name__
    several = function(f"_np_{name}", outputs=lambda num_args, **_: num_args)(each)

    def public(*arys: Any) -> Any:
        results = several(arys)
        return results[0] if len(results) == 1 else results

    return named(public, name, f"Give each array axes of size 1 until it has at least {name[-2]}.")


atleast_1d, atleast_2d, atleast_3d = map(_at_least, (np.atleast_1d, np.atleast_2d, np.atleast_3d))


def _permuted(a: Tensor, permute: Function, *args: Any) -> Tensor:
    """Return a copy with the axes in the order in which a NumPy function puts them."""
    numbered = np.empty(range(a.ndim))  # It has no elements, and each size names its axis.
    order = checked(permute, numbered, *args).shape
    return F.transpose(a, axes=order) if a.ndim > 1 else F._copy(a)


@function("_np_transpose", "_npi_transpose", keeps_dtype=True)
def transpose(a: Tensor, axes: Axes = None) -> Tensor:
    """Return a copy with the axes in another order; by default, reversed."""
    return _permuted(a, np.transpose, axes)


permute_dims = transpose


def matrix_transpose(x: Tensor) -> Tensor:
    """Exchange the last two axes."""
    return swapaxes(x, -1, -2)


@function(keeps_dtype=True, saved_as=lambda a, axis1, axis2: S.SwapAxis(a, dim1=axis1, dim2=axis2))
def swapaxes(a: Tensor, axis1: int, axis2: int) -> Tensor:
    """Exchange two axes."""
    return _permuted(a, np.swapaxes, axis1, axis2)


@function("_np_moveaxis", keeps_dtype=True)
def moveaxis(a: Tensor, source: Sizes, destination: Sizes) -> Tensor:
    """Move axes to new positions. The others keep their order."""
    return _permuted(a, np.moveaxis, source, destination)


@function(keeps_dtype=True)
def rollaxis(a: Tensor, axis: int, start: int = 0) -> Tensor:
    """Move an axis to just before the one at `start`."""
    return _permuted(a, np.rollaxis, axis, start)


@function(keeps_dtype=True)
def broadcast_to(array: Tensor, shape: Sizes) -> Tensor:
    """Return a copy that is stretched to `shape`, in which -2 keeps an axis as it is."""
    sizes = np.atleast_1d(values_of(shape)).tolist()
    for axis in range(-min(len(sizes), array.ndim), 0):
        if sizes[axis] == _KEEP:
            sizes[axis] = array.shape[axis]
    return F._stretch(array, shape=tuple(sizes))


@function("_npi_broadcast_arrays", outputs=lambda num_args, **_: num_args)
def _broadcast_arrays(args: Tensors) -> Any:
    shape = broadcast_shapes(*(each.shape for each in args))
    return [each if each.shape == shape else broadcast_to(each, shape) for each in args]


def broadcast_arrays(*args: Any) -> Any:
    """Return the arrays stretched to their common shape."""
    return _broadcast_arrays(args)


export_own(globals())
