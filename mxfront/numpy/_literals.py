"""Python's floats, alone or in lists, as operands: float32, unless the call is in float64."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mxfront.ndarray._nested import assembled
from mxfront.numpy._array import ARRAYS, PYTHON_NUMBERS, asarray, from_values, in_dialect
from mxfront.numpy._promotion import AS_NUMPY

_DOUBLES = (np.float64, np.complex128)


def _is_double(value: Any) -> bool:
    """Say whether a value is an array of double precision, or a list that holds one."""
    if type(value) is list or type(value) is tuple:
        return not PYTHON_NUMBERS.issuperset(map(type, value)) and any(map(_is_double, value))
    if isinstance(value, ARRAYS):
        return value._type in _DOUBLES
    return isinstance(value, np.ndarray) and value.dtype.type in _DOUBLES


def unrounded(value: Any) -> Any:
    """Like `asarray`, but Python's floats become float64."""
    result = asarray(value)
    if isinstance(value, ARRAYS) or result._type is not np.float32:
        return result
    return assembled(value, lambda: from_values(np.array(value), result._context))


def as_operand(value: Any, arguments: Mapping[str, Any]) -> Any:
    """Return one of a call's arguments as an array, given all of them by name."""
    if isinstance(value, ARRAYS):
        return in_dialect(value)
    if isinstance(value, np.ndarray):
        return asarray(value)
    dtype = arguments.get("dtype")
    asks_double = AS_NUMPY.get() or (dtype is not None and np.dtype(dtype).type in _DOUBLES)
    is_double = asks_double or any(map(_is_double, arguments.values()))
    return unrounded(value) if is_double else asarray(value)
