"""The dtype in which mixed operands meet.

The higher kind wins (bool, integer, float, complex), and within a kind the wider dtype. So unlike
in NumPy, integers never widen floats. A number, Python's or NumPy's, has a kind but no width.

Within a call such as `numpy.dot(x, y)`, the rules are NumPy's.
"""

from collections.abc import Sequence
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np

from mxfront._core.dtypes import DType, cast_scalar
from mxfront._core.modes import QUIET
from mxfront.numpy._array import NUMBERS, cast, dtype_of, from_values

AS_NUMPY = ContextVar("AS_NUMPY", default=False)  # Whether NumPy's rules hold.

_LEVELS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 2}
_OF_NUMBERS = {bool: np.bool_, int: np.int64, float: np.float32, complex: np.complex64}


def kind_of(dtype: DType) -> str:
    """Return NumPy's letter for a dtype's kind."""
    return np.dtype(dtype).kind


def as_number(value: Any) -> Any:
    """Return any number as one of Python's own classes."""
    value = value.item() if isinstance(value, np.generic) else value
    for kind in _OF_NUMBERS:
        if isinstance(value, kind):
            return kind(value)
    raise TypeError(f"expected a number, got {type(value).__name__}")


@cache
def _met(*types: Any) -> DType:
    strong = [each for each in types if each not in _OF_NUMBERS]
    level = max((_LEVELS[kind_of(each)] for each in strong), default=-1)
    strong += [
        _OF_NUMBERS[each]
        for each in types
        if each is complex or (each in _OF_NUMBERS and _LEVELS[kind_of(each)] > level)
    ]
    level = max(_LEVELS[kind_of(each)] for each in strong)
    return dtype_of(np.result_type(*(each for each in strong if _LEVELS[kind_of(each)] == level)))


@cache
def _met_as_in_numpy(*types: Any) -> DType:
    return dtype_of(np.result_type(*(each() if each in _OF_NUMBERS else each for each in types)))


def common_dtype(*operands: Any) -> DType:
    """Return the dtype that arrays and numbers take together."""
    types: list[Any] = [type(as_number(x)) if isinstance(x, NUMBERS) else x._type for x in operands]
    return _met_as_in_numpy(*types) if AS_NUMPY.get() else _met(*types)


def inexact(dtype: DType) -> DType:
    """Return the dtype for a result that may be a fraction."""
    if issubclass(dtype, np.inexact):
        return dtype
    return np.float64 if AS_NUMPY.get() else np.float32


def in_dtype(operands: Sequence[Any], dtype: DType) -> list[Any]:
    """Return arrays and numbers as arrays of one dtype."""
    ctx = next((x._context for x in operands if not isinstance(x, NUMBERS)), None)
    return [
        from_values(QUIET.copy().run(cast_scalar, x, dtype), ctx)
        if isinstance(x, NUMBERS)
        else cast(x, dtype)
        for x in operands
    ]


def promoted(*operands: Any) -> list[Any]:
    """Return arrays and numbers as arrays of their common dtype."""
    return in_dtype(operands, common_dtype(*operands))


def floating(x: Any) -> Any:
    """Return an array of integers or bools as float32, and any other as it is."""
    return cast(x, inexact(x._type))


def widened(x: Any) -> Any:
    """Return an array of float16 as float32, and any other as it is."""
    return cast(x, np.float32) if x._type is np.float16 else x
