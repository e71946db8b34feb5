"""The table of element types. Inside the package a dtype is its NumPy scalar class."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from mxfront._core.errors import MXNetError

DType: TypeAlias = type[np.generic]

# A dtype's position is its code in MXNet's files, and in the accelerators.
DTYPES: tuple[DType, ...] = (
    np.float32,
    np.float64,
    np.float16,
    np.uint8,
    np.int32,
    np.int8,
    np.int64,
    np.bool_,
)
FLOATS = frozenset(DTYPES[:3])
COMPLEX = frozenset((np.complex64, np.complex128))
INEXACT = FLOATS | COMPLEX  # Those that have gradients.
BY_DESCRIPTOR: dict[np.dtype[Any], DType] = {np.dtype(dtype): dtype for dtype in DTYPES}
# Only `mx.np` and the array API have these, and no file holds them.
ALL_DTYPES = (*DTYPES, np.int16, np.uint16, np.uint32, np.uint64, np.complex64, np.complex128)
ALL_BY_DESCRIPTOR: dict[np.dtype[Any], DType] = {np.dtype(dtype): dtype for dtype in ALL_DTYPES}


class UnsupportedDType(KeyError, MXNetError):
    """A dtype outside the table. MXNet raises either class, depending on the function."""

    def __str__(self) -> str:
        return f"expected one of the dtypes {', '.join(map(name_of, DTYPES))}, got {self.args[0]}"


def descriptor_of(value: Any) -> np.dtype[Any]:
    """Return NumPy's dtype for what it takes as one. An array of ours stands for its own."""
    descriptor: np.dtype[Any] = np.dtype(getattr(value, "_type", value))
    return descriptor


def as_dtype(value: Any, among: Mapping[np.dtype[Any], DType] = BY_DESCRIPTOR) -> DType:
    """Return the entry for anything that stands for a dtype; by default, among MXNet's."""
    descriptor = descriptor_of(value)
    try:
        return among[descriptor]
    except KeyError:
        raise UnsupportedDType(descriptor) from None


def as_any_dtype(value: Any) -> DType:
    """Like `as_dtype`, among those of NumPy's dialects."""
    return as_dtype(value, ALL_BY_DESCRIPTOR)


def name_of(dtype: DType) -> str:
    """Return a dtype's name as MXNet spells it."""
    return np.dtype(dtype).name


def cast_scalar(value: Any, dtype: DType) -> Any:
    """Convert a number as a C cast does: fractions are cut off and integers wrap round."""
    if dtype in FLOATS or issubclass(dtype, np.complexfloating):
        return dtype(value)
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        value %= 2**64
    return np.array(value).astype(dtype)[()]
