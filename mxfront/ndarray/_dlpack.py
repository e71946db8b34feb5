"""Exchanging memory with other libraries through DLPack. NumPy makes and reads the capsules."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from mxfront._core.devices import cpu
from mxfront._core.dtypes import as_dtype
from mxfront._ops.registry import Array
from mxfront.ndarray._array import NDArray, from_values

_VERSION = (1, 0)


def _writable(values: Array) -> Array:
    """Return the memory of a NumPy array, without its read-only flag."""
    interface = values.__array_interface__ | {"data": (values.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=values))


def _capsule_of(source: Any) -> Any:
    if type(source).__name__ == "PyCapsule":
        return source
    if not hasattr(source, "__dlpack__"):
        raise ValueError(
            f"from_dlpack: expected an array or a capsule, got {type(source).__name__}"
        )
    try:
        return source.__dlpack__(max_version=_VERSION)
    except TypeError:  # The protocol's way to find a producer from before version 1.
        return source.__dlpack__()


def from_dlpack(dlpack: object, *, copy: bool | None = None) -> NDArray:
    """Return an array on the memory of another library's CPU array, or of a DLPack capsule.

    Memory that is read-only or not C-contiguous is copied, unless `copy` is False, which then
    raises BufferError. With `copy=True` it always is.
    """
    capsule = _capsule_of(dlpack)
    is_unversioned = '"dltensor"' in repr(capsule)
    values = np.from_dlpack(SimpleNamespace(__dlpack__=lambda **options: capsule))
    if is_unversioned:  # It cannot say "read-only", so NumPy presumes that, and MXNet does not.
        values = _writable(values)
    values = values.view(as_dtype(values.dtype))
    if copy or not values.flags.carray:
        if copy is False:
            raise BufferError("from_dlpack: only writable, C-contiguous memory can be shared")
        return from_values(values.copy(), cpu())
    result = from_values(values, cpu())
    result._storage.borrowed = True
    return result


def to_dlpack_for_read(data: NDArray) -> Any:
    """Return a DLPack capsule on an array's memory, which it keeps alive."""
    return data.__dlpack__()


def to_dlpack_for_write(data: NDArray) -> Any:
    """The same as `to_dlpack_for_read`: no work is ever pending, so the two need not differ."""
    return data.__dlpack__()
