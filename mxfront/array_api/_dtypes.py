"""The standard's dtypes, which are NumPy's, and the functions about them."""

import builtins
from typing import Any, NamedTuple

import numpy as np

from mxfront.array_api._array import Array
from mxfront.array_api._function import SCALARS, context_of, converted, operand
from mxfront.numpy._array import ARRAYS

__all__ = [
    "astype",
    "bool",
    "can_cast",
    "complex64",
    "complex128",
    "finfo",
    "float32",
    "float64",
    "iinfo",
    "int8",
    "int16",
    "int32",
    "int64",
    "isdtype",
    "result_type",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]

bool = np.dtype(np.bool_)
int8, int16, int32, int64 = (np.dtype(f"int{bits}") for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64))
float32, float64 = np.dtype(np.float32), np.dtype(np.float64)
complex64, complex128 = np.dtype(np.complex64), np.dtype(np.complex128)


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


def astype(x: Array, dtype: Any, /, *, copy: builtins.bool = True, device: Any = None) -> Any:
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
    return np.result_type(*(x if type(x) in SCALARS else _descriptor(x) for x in arrays_and_dtypes))
