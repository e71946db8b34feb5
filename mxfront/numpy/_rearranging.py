"""Repeating, reversing, padding, inserting and deleting elements; diagonals and triangles."""

from typing import Any

import numpy as np

from mxfront.ndarray import NDArray
from mxfront.numpy._array import cast, from_values
from mxfront.numpy._function import F, Operand, Tensor, function
from mxfront.numpy._moving import S, checked, integers, moved, normal_axis, on_tape, saved_as
from mxfront.numpy._plain import plain
from mxfront.ops.registry import Function
from mxfront.ops.slicing import along
from mxfront.symbol import Symbol

__all__ = [
    "delete",
    "diag",
    "diagflat",
    "diagonal",
    "flip",
    "fliplr",
    "flipud",
    "insert",
    "pad",
    "repeat",
    "resize",
    "roll",
    "rot90",
    "tile",
    "tril",
    "triu",
]

_COPYING_MODES = ("edge", "reflect", "symmetric", "wrap")


def _are_positive(counts: Any) -> bool:
    """Say whether counts are such as the core's operators take."""
    items = counts if isinstance(counts, tuple | list) else [counts]
    return bool(items) and all(isinstance(count, int) and count > 0 for count in items)


@saved_as(lambda A, reps: S.tile(A, reps=reps) if _are_positive(reps) else None)
@function(keeps_dtype=True)
def tile(A: Tensor, reps: Any) -> Any:
    """Repeat the whole array, along each of its last axes as often as `reps` says."""
    if _are_positive(reps):
        return F.tile(A, reps=reps)
    return moved(lambda values: np.tile(values, integers(reps).tolist()), A)


def _core_repeat(a: Any, repeats: Any, axis: int | None = None) -> Any:
    simple = isinstance(repeats, int) and repeats > 0
    return S.repeat(a, repeats=repeats, axis=axis) if simple else None


@saved_as(_core_repeat)
@function(keeps_dtype=True, data_dependent=True)
def repeat(a: Tensor, repeats: Operand, axis: int | None = None) -> Any:
    """Repeat each element along an axis, or by default of the flattened array."""
    if _are_positive(repeats) and a.ndim and a.size:
        return F.repeat(a, repeats=repeats, axis=axis and normal_axis(axis, a.ndim))
    return moved(lambda values: np.repeat(values, integers(repeats), axis), a)


@function(keeps_dtype=True)
def resize(a: Tensor, new_shape: Any) -> Any:
    """Fill a new shape with the elements in order, starting again as often as needed."""
    return moved(lambda values: np.resize(values, new_shape), a)


@function("_np_roll", "_npi_roll", keeps_dtype=True)
def roll(a: Tensor, shift: Any, axis: Any = None) -> Any:
    """Shift elements round in a circle, along some axes or by default the flattened array."""
    if on_tape(a) and a.size and isinstance(shift, int) and isinstance(axis, int):
        axis = normal_axis(axis, a.ndim)
        cut = -shift % a.shape[axis]
        return F.Concat(a[along(axis, slice(cut, None))], a[along(axis, slice(cut))], dim=axis)
    return moved(lambda values: np.roll(values, integers(shift), axis), a)


@function("_npi_flip", keeps_dtype=True)
def _flip(m: Tensor, axis: Any, out: Any = None) -> Any:
    axes = range(m.ndim) if axis is None else axis
    axes = checked(np.lib.array_utils.normalize_axis_tuple, axes, m.ndim)
    return F.reverse(m, axis=axes) if axes else F._copy(m)


def flip(m: Any, axis: Any = None, out: Any = None) -> Any:
    """Reverse the order along some axes; by default, all."""
    return _flip(m, axis, out)


def flipud(m: Any) -> Any:
    """Reverse the first axis."""
    return flip(m, 0)


def fliplr(m: Any) -> Any:
    """Reverse the second axis."""
    return flip(m, 1)


@function("_npi_rot90", keeps_dtype=True)
def _rot90(m: Tensor, k: int = 1, axes: Any = (0, 1)) -> Any:
    return moved(lambda values: np.rot90(values, k, axes), m)


def rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> Any:
    """Turn by `k` right angles, from the first of two axes towards the second."""
    return _rot90(m, k, axes)


def _like(value: Any, target: Any) -> Any:
    """Return an operand as an array of another's dtype."""
    if isinstance(value, NDArray):
        return cast(value, target._type)
    return from_values(np.asarray(value).astype(target._type), target._context)


def _framed(x: Any, pad_width: Any) -> Any:
    """Pad with zeros, by an operator whose gradient is a plain slice."""
    frame = from_values(checked(np.pad, x._view, pad_width), x._context)
    before = np.broadcast_to(pad_width, (x.ndim, 2))[:, 0]
    return F._frame_like(x, frame, offset=tuple(before.tolist()))


@function("_npi_pad", keeps_dtype=True)
def _pad(
    x: Tensor, pad_width: Any, mode: str = "constant", constant_value: Operand = 0,
    reflect_type: str = "even", options: Any = (),
) -> Any:  # fmt: skip
    if not x.ndim:
        return F._copy(x)
    if mode == "constant" and not options:
        fill = _like(constant_value, x)
        if on_tape(x) and not (on_tape(fill) or fill._view.any()):
            return _framed(x, pad_width)
        return moved(lambda values, c: np.pad(values, pad_width, constant_values=c), x, fill)
    rest = dict(options) | ({} if reflect_type == "even" else {"reflect_type": reflect_type})
    if mode in _COPYING_MODES and not rest:
        return moved(lambda values: np.pad(values, pad_width, mode), x)  # type: ignore[call-overload]
    return checked(plain, np.pad, x, pad_width, mode, **rest)


def pad(x: Any, pad_width: Any = None, mode: str = "constant", **kwargs: Any) -> Any:
    """Widen each axis at both ends. Modes that compute values, like "mean", have no gradient."""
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
    if isinstance(obj, NDArray | Symbol):
        return {"obj": obj}
    return {"int_ind": integers(obj).tolist()}


def _key(obj: Any, int_ind: Any, *bounds: int | None) -> Any:
    """Return what `_places` was given."""
    if obj is not None:
        return integers(obj)
    return slice(*bounds) if int_ind is None else int_ind


@function("_npi_delete", keeps_dtype=True, data_dependent=True)
def _delete(
    arr: Tensor, obj: Tensor = None, axis: int | None = None, int_ind: Any = None,
    start: int | None = None, stop: int | None = None, step: int | None = None,
) -> Any:  # fmt: skip
    key = _key(obj, int_ind, start, stop, step)
    if obj is not None and key.dtype != bool:
        size = arr.size if axis is None else arr.shape[normal_axis(axis, arr.ndim)]
        key = key[(key >= 0) & (key < size)]
    return moved(lambda values: np.delete(values, key, axis), arr)


def delete(arr: Any, obj: Any, axis: int | None = None) -> Any:
    """Leave out some places along an axis, or by default of the flattened array.

    Places that come in an array of ours are ignored if they are negative or beyond the axis.
    """
    return _delete(arr, axis=axis, **_places(obj))


def _inserted(
    arr: Tensor, values: Tensor = None, obj: Tensor = None, val: Any = None,
    axis: int | None = None, int_ind: Any = None,
    start: int | None = None, stop: int | None = None, step: int | None = None,
) -> Any:  # fmt: skip
    key = _key(obj, int_ind, start, stop, step)
    new = _like(val if values is None else values, arr)
    return moved(lambda old, new: np.insert(old, key, new, axis), arr, new)


_insert_scalar, _insert_slice, _insert_tensor = (
    function(f"_npi_insert_{kind}", keeps_dtype=True, data_dependent=kind == "tensor")(_inserted)
    for kind in ("scalar", "slice", "tensor")
)


def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Any:
    """Put values before some places along an axis, or by default of the flattened array."""
    role = "val" if isinstance(values, int | float | complex | np.generic) else "values"
    places = _places(obj)
    node = (
        _insert_tensor if "obj" in places else _insert_slice if "step" in places else _insert_scalar
    )
    return node(arr, axis=axis, **{role: values}, **places)


@function("_np_diag", "_npi_diag", keeps_dtype=True)
def diag(array: Tensor, k: int = 0) -> Any:
    """Return a matrix's diagonal that is `k` above the main one, or put a vector there."""
    return moved(lambda values: np.diag(values, k), array)


@function("_np_diagflat", "_npi_diagflat", keeps_dtype=True)
def diagflat(array: Tensor, k: int = 0) -> Any:
    """Return a matrix with all the elements on the diagonal that is `k` above the main one."""
    return moved(lambda values: np.diagflat(values, k), array)


@function("_np_diagonal", "_npi_diagonal", keeps_dtype=True)
def diagonal(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    """Replace two axes by a last one, which runs along their diagonal."""
    return moved(lambda values: np.diagonal(values, offset, axis1, axis2), a)


def _triangle(keep: Function, m: Any, k: int) -> Any:
    if not on_tape(m) or m.ndim < 2:
        return moved(lambda values: keep(values, k), m)
    mask = np.broadcast_to(keep(np.ones(m.shape[-2:], bool), k), m.shape)
    return F.where(from_values(mask, m._context), m, F.zeros_like(m))


@function(keeps_dtype=True)
def tril(m: Tensor, k: int = 0) -> Any:
    """Put zeros above the diagonal that is `k` above the main one."""
    return _triangle(np.tril, m, k)


@function(keeps_dtype=True)
def triu(m: Tensor, k: int = 0) -> Any:
    """Put zeros below the diagonal that is `k` above the main one."""
    return _triangle(np.triu, m, k)
