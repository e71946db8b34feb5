"""The standard's dtypes, which are NumPy's, and what the namespace says of them and itself."""

import builtins
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.devices import Context, cpu, current_context
from mxfront._core.dtypes import ALL_DTYPES
from mxfront._core.namespaces import export_own
from mxfront.array_api._array import Array
from mxfront.array_api._function import context_of, converted, operand
from mxfront.numpy._array import ARRAYS, PYTHON_NUMBERS
from mxfront.numpy._methods import DTypeArg

bool = np.dtype(np.bool_)
int8, int16, int32, int64 = (np.dtype(f"int{bits}") for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64))
float32, float64 = np.dtype(np.float32), np.dtype(np.float64)
complex64, complex128 = np.dtype(np.complex64), np.dtype(np.complex128)

_STANDARD = {each.name: each for each in map(np.dtype, ALL_DTYPES) if each != np.float16}
_MAX_RANK = 64
_DEFAULTS = {
    "real floating": float64,
    "complex floating": complex128,
    "integral": int64,
    "indexing": int64,
}


class _FloatLimits(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: Any


class _IntegerLimits(NamedTuple):
    bits: int
    max: int
    min: int
    dtype: Any


def _descriptor(value: Any) -> Any:
    is_array = isinstance(value, (*ARRAYS, np.ndarray, np.generic))
    return np.dtype(value.dtype if is_array else value)


def astype(x: Array, dtype: DTypeArg, /, *, copy: builtins.bool = True, device: Any = None) -> Any:
    """Return the elements in another dtype. Without `copy`, the array itself may serve."""
    source = operand(x)
    result = converted(source, np.dtype(dtype)).as_in_context(context_of(device or source.ctx))
    return result.copy() if copy and result is source else result


def can_cast(from_: Any, to: Any, /) -> builtins.bool:
    """Say whether promotion can take a dtype, or an array's, to another."""
    return np.can_cast(_descriptor(from_), to)


def finfo(type: Any, /) -> _FloatLimits:
    """Return the limits of a floating dtype, or of an array's, as Python numbers."""
    info = np.finfo(_descriptor(type))
    limits = map(float, (info.eps, info.max, info.min, info.smallest_normal))
    return _FloatLimits._make((info.bits, *limits, info.dtype))


def iinfo(type: Any, /) -> _IntegerLimits:
    """Return the limits of an integer dtype, or of an array's."""
    info = np.iinfo(_descriptor(type))
    return _IntegerLimits(info.bits, info.max, info.min, info.dtype)


def isdtype(dtype: Any, kind: Any) -> builtins.bool:
    """Say whether a dtype is of a kind, such as "real floating", or of one in a tuple."""
    return np.isdtype(dtype, kind)


def result_type(*arrays_and_dtypes: Any) -> Any:
    """Return the dtype to which arrays, dtypes and Python scalars are promoted."""
    return np.result_type(
        *(x if type(x) in PYTHON_NUMBERS else _descriptor(x) for x in arrays_and_dtypes)
    )


class __array_namespace_info__:
    """The capabilities, devices and dtypes of the namespace."""

    def capabilities(self) -> dict[str, Any]:
        """Return which of the standard's optional features there are."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": _MAX_RANK,
        }

    def default_device(self) -> Context:
        """Return the device on which arrays are made."""
        return current_context()

    def devices(self) -> list[Context]:
        """Return the devices. Every CPU context names the same memory, so one stands for all."""
        return [cpu()]

    def default_dtypes(self, *, device: Any = None) -> dict[str, Any]:
        """Return the dtype that each kind of value gets where none is given."""
        context_of(device)
        return dict(_DEFAULTS)

    def dtypes(self, *, device: Any = None, kind: Any = None) -> dict[str, Any]:
        """Return the standard's dtypes by name: all, or those of a kind as `isdtype` takes it."""
        context_of(device)
        return {name: x for name, x in _STANDARD.items() if kind is None or np.isdtype(x, kind)}


export_own(globals(), *_STANDARD)
