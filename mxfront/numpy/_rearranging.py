"""Repeating, reversing, padding, inserting and deleting elements; diagonals and triangles."""

import math
from typing import Any, get_args

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._core.namespaces import export_own
from mxfront._ir.lowering import OpenNumber, has_open
from mxfront._ops.numpy.moves import CopyingMode, hollow
from mxfront._ops.registry import Function
from mxfront._ops.slicing import along
from mxfront.numpy._array import ARRAYS, NUMBERS, cast, from_values
from mxfront.numpy._function import F, Operand, Out, ShapeError, Tensor, function
from mxfront.numpy._methods import Axes, Sizes
from mxfront.numpy._moving import (
    OutOfRange,
    S,
    broadcast_shapes,
    checked,
    integers,
    lined_up,
    normal_axis,
    values_of,
    viewed,
    whole,
    with_axes,
)
from mxfront.numpy._plain import plain, refuse_recorded
from mxfront.symbol import Symbol

_COPYING_MODES = get_args(CopyingMode)


def _are_positive(counts: Any) -> bool:
    """Say whether counts are such as MXNet's operators take."""
    items = counts if isinstance(counts, tuple | list) else [counts]
    return bool(items) and all(isinstance(count, int) and count > 0 for count in items)


@function(
    keeps_dtype=True, saved_as=lambda A, reps: S.tile(A, reps=reps) if _are_positive(reps) else None
)
def tile(A: Tensor, reps: Sizes) -> Tensor:
    """Repeat the whole array, along each of its last axes as often as `reps` says."""
    return F.tile(A, reps=reps if _are_positive(reps) else integers(reps).tolist())


def _core_repeat(a: Tensor, repeats: Any, axis: int | None = None) -> Any:
    simple = isinstance(repeats, int) and repeats > 0
    return S.repeat(a, repeats=repeats, axis=axis) if simple else None


@function(keeps_dtype=True, data_dependent=True, saved_as=_core_repeat)
def repeat(a: Tensor, repeats: Operand, axis: int | None = None) -> Tensor:
    """Repeat each element along an axis, or by default of the flattened array."""
    a, axis = lined_up(with_axes(a), axis)
    if isinstance(repeats, ARRAYS):
        return F._repeat_each(a, whole(repeats), axis=axis)
    return F.repeat(a, repeats=int(repeats), axis=axis)


@function(keeps_dtype=True)
def resize(a: Tensor, new_shape: Sizes) -> Tensor:
    """Fill a new shape with the elements in order, starting again as often as needed."""
    shape = broadcast_shapes(values_of(new_shape))
    size, elements = math.prod(shape), viewed(a, (a.size,))
    if not a.size:
        return viewed(F.Pad(elements, mode="constant", pad_width=(0, size)), shape)
    return viewed(F.tile(elements, reps=-(-size // a.size))[:size], shape)


@function("_np_roll", "_npi_roll", keeps_dtype=True)
def roll(a: Tensor, shift: Sizes, axis: Axes = None) -> Tensor:
    """Shift elements round in a circle, along some axes or by default the flattened array."""
    if axis is not None:
        axis = [normal_axis(each, a.ndim) for each in (axis if np.iterable(axis) else [axis])]
    return F._roll(a, shift=shift if type(shift) is int else integers(shift).tolist(), axis=axis)


@function("_npi_flip", keeps_dtype=True)
def _flip(m: Tensor, axis: Axes, out: Out = None) -> Tensor:
    axes = range(m.ndim) if axis is None else axis
    axes = checked(np.lib.array_utils.normalize_axis_tuple, axes, m.ndim)
    return F.reverse(m, axis=axes) if axes else F._copy(m)


def flip(m: Tensor, axis: Axes = None, out: Out = None) -> Tensor:
    """Reverse the order along some axes; by default, all."""
    return _flip(m, axis, out)


def flipud(m: Tensor) -> Tensor:
    """Reverse the first axis."""
    return flip(m, 0)


def fliplr(m: Tensor) -> Tensor:
    """Reverse the second axis."""
    return flip(m, 1)


@function("_npi_rot90", keeps_dtype=True)
def _rot90(m: Tensor, k: int = 1, axes: Axes = (0, 1)) -> Tensor:
    return F._rotate(m, k=k, axes=axes)


def rot90(m: Tensor, k: int = 1, axes: Axes = (0, 1)) -> Tensor:
    """Turn by `k` right angles, from the first of two axes towards the second."""
    return _rot90(m, k, axes)


def _like(value: Any, target: Any) -> Tensor:
    """Return an operand as an array of another's dtype."""
    if isinstance(value, ARRAYS):
        return cast(value, target._type)
    return from_values(np.asarray(value).astype(target._type), target._context)


def _sides(value: Any, rank: int) -> list[Any]:
    """Return what an argument of `pad` gives for before and after each axis, in one list."""
    if isinstance(value, NUMBERS):
        return [value] * (2 * rank)
    sides = np.empty((rank, 2), (given := np.asarray(values_of(value))).dtype)
    checked(np.copyto, sides, given)
    return sides.ravel().tolist()


@function("_npi_pad", keeps_dtype=True)
def _pad(
    x: Tensor, pad_width: Any, mode: str = "constant", constant_value: Operand = 0,
    reflect_type: str = "even", options: Any = (),
) -> Tensor:  # fmt: skip
    if not x.ndim:
        return F._copy(x)
    if isinstance(pad_width, dict):
        by_axis = {normal_axis(axis, x.ndim): width for axis, width in pad_width.items()}
        pad_width = [_sides(by_axis.get(axis, 0), 1) for axis in range(x.ndim)]
    widths = _sides(pad_width, x.ndim)
    if not all(isinstance(width, int | np.integer | OpenNumber) for width in widths):
        raise TypeError(f"pad: expected integers for pad_width, got {pad_width}")
    if mode == "constant" and not options:
        if isinstance(constant_value, int | float):
            return F.Pad(x, mode=mode, pad_width=widths, constant_value=constant_value)
        return F._pad_filling(x, _like(constant_value, x), widths=widths)
    rest = {key: _sides(value, x.ndim) for key, value in options if value is not None}
    if mode in _COPYING_MODES and not rest and reflect_type == "even":
        return F._pad_copying(x, widths=widths, mode=mode)
    refuse_recorded("pad", [x] if x._type in FLOATS else [])
    odd = None if reflect_type == "even" else reflect_type
    return F._pad_computing(x, widths=widths, mode=mode, reflect_type=odd, **rest)


def pad(x: Any, pad_width: Any = None, mode: str | Function = "constant", **kwargs: Any) -> Tensor:
    """Widen each axis at both ends. Modes that compute values, like "mean", have no gradient."""
    if callable(mode):
        return checked(plain, np.pad, x, pad_width, mode, **kwargs)
    known = kwargs.keys() & {"constant_value", "reflect_type"}
    attrs: dict[str, Any] = {key: kwargs.pop(key) for key in known}
    if mode == "constant" and "constant_values" in kwargs:
        attrs["constant_value"] = kwargs.pop("constant_values")
    if kwargs:
        attrs["options"] = tuple(kwargs.items())
    return _pad(x, pad_width, mode, **attrs)


def _places(obj: Any) -> dict[str, Any]:
    """Return MXNet's attributes, or its input, for the places at which to insert or delete."""
    if isinstance(obj, slice):
        return {"start": obj.start, "stop": obj.stop, "step": obj.step or 1}
    if isinstance(obj, (*ARRAYS, Symbol)):
        return {"obj": obj}
    return {"int_ind": integers(obj).tolist()}


@function("_npi_delete", keeps_dtype=True, data_dependent=True)
def _delete(
    arr: Tensor, obj: Tensor = None, axis: int | None = None, int_ind: Any = None,
    start: int | None = None, stop: int | None = None, step: int | None = None,
) -> Tensor:  # fmt: skip
    arr, axis = lined_up(arr, axis)
    size = arr.shape[axis]
    if obj is not None:
        return F._delete(arr, whole(obj), axis=axis)
    if int_ind is None:
        left = size - len(checked(range(size).__getitem__, slice(start, stop, step)))
        return F._delete(arr, axis=axis, span=(start, stop, step), size=left)
    places = integers(int_ind)
    gone = set(np.flatnonzero(places) if places.dtype == bool else places.ravel().tolist())
    if places.dtype != bool and not all(-size <= place < size for place in gone):
        raise OutOfRange(f"delete: expected places within an axis of size {size}")
    left = size - len({place % size for place in gone})
    return F._delete(arr, from_values(places, arr._context), axis=axis, size=left)


def delete(arr: Tensor, obj: Any, axis: int | None = None) -> Tensor:
    """Leave out some places along an axis, or by default of the flattened array.

    Places that come in an array of ours are ignored if they are negative or beyond the axis.
    """
    return _delete(arr, axis=axis, **_places(obj))


def _inserted(
    arr: Tensor, values: Tensor = None, obj: Tensor = None, val: Any = None,
    axis: int | None = None, int_ind: Any = None,
    start: int | None = None, stop: int | None = None, step: int | None = None,
) -> Tensor:  # fmt: skip
    arr, axis = lined_up(arr, axis)
    new = _like(val if values is None else values, arr)
    if obj is not None:
        places = F._find(obj, function="flatnonzero") if obj._type is np.bool_ else whole(obj)
    elif int_ind is not None:
        given = integers(int_ind)
        places = from_values(np.flatnonzero(given) if given.dtype == bool else given, arr._context)
    else:
        return F._insert(arr, new, axis=axis, span=(start, stop, step))
    return F._insert(arr, new, places, axis=axis)


_insert_scalar, _insert_slice, _insert_tensor = (
    function(f"_npi_insert_{kind}", keeps_dtype=True, data_dependent=kind == "tensor")(_inserted)
    for kind in ("scalar", "slice", "tensor")
)


def insert(arr: Tensor, obj: Any, values: Any, axis: int | None = None) -> Tensor:
    """Put values before some places along an axis, or by default of the flattened array."""
    role = "val" if isinstance(values, int | float | complex | np.generic) else "values"
    places = _places(obj)
    node = (
        _insert_tensor if "obj" in places else _insert_slice if "step" in places else _insert_scalar
    )
    return node(arr, axis=axis, **{role: values}, **places)


@function("_np_diag", "_npi_diag", keeps_dtype=True)
def diag(array: Tensor, k: int = 0) -> Tensor:
    """Return a matrix's diagonal that is `k` above the main one, or put a vector there."""
    if array.ndim not in (1, 2):
        raise ShapeError(f"diag: expected a vector or a matrix, got the shape {array.shape}")
    return F.diag(array, k=k) if array.ndim == 1 else diagonal(array, k)


@function("_np_diagflat", "_npi_diagflat", keeps_dtype=True)
def diagflat(array: Tensor, k: int = 0) -> Tensor:
    """Return a matrix with all the elements on the diagonal that is `k` above the main one."""
    return F.diag(viewed(array, (array.size,)), k=k)


@function("_np_diagonal", "_npi_diagonal", keeps_dtype=True)
def diagonal(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """Replace two axes by a last one, which runs along their diagonal."""
    if not has_open(a.shape):
        shape = checked(hollow(a.shape).diagonal, offset, axis1, axis2).shape
        if not shape[-1]:
            return F._to_shape(a[along(axis1 % a.ndim, slice(0))], shape=shape)
    return F.diag(a, k=offset, axis1=axis1, axis2=axis2)


def _triangle(m: Tensor, k: int, upper: bool) -> Tensor:
    if not m.ndim:
        raise TypeError("expected an array with axes, to take a triangle of")
    return F._one_side(m if m.ndim > 1 else F._stretch(m, shape=m.shape * 2), k=k, upper=upper)


@function(keeps_dtype=True)
def tril(m: Tensor, k: int = 0) -> Tensor:
    """Put zeros above the diagonal that is `k` above the main one."""
    return _triangle(m, k, upper=False)


@function(keeps_dtype=True)
def triu(m: Tensor, k: int = 0) -> Tensor:
    """Put zeros below the diagonal that is `k` above the main one."""
    return _triangle(m, k, upper=True)


export_own(globals())
