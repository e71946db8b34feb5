"""The dtype in which mixed operands meet.

The higher kind wins (bool, integer, float, complex), and within a kind the wider dtype. So unlike
in NumPy, integers never widen floats. A number, Python's or NumPy's, has a kind but no width.
Python's floats that must become arrays are float32, unless the call is in float64.

Within a call such as `numpy.dot(x, y)`, the rules are NumPy's.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from mxfront._core.dtypes import DType, cast_scalar
from mxfront._core.modes import AS_NUMPY, QUIET, modes
from mxfront._ir.lowering import OpenNumber, has_open
from mxfront.ndarray._nested import assembled
from mxfront.numpy._array import (
    ARRAYS,
    DIALECT,
    NUMBERS,
    PYTHON_NUMBERS,
    asarray,
    cast,
    dtype_of,
    from_values,
    in_dialect,
)

_LEVELS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 2}
_DOUBLES = (np.float64, np.complex128)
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


def total_dtype(a: Any, dtype: Any) -> DType:
    """Return the dtype of a sum or product: by default the array's own, but int64 for bools."""
    if dtype is not None:
        return dtype_of(dtype)
    return np.int64 if a._type is np.bool_ else a._type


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


def _is_double(value: Any) -> bool:
    """Say whether a value is an array of double precision, or a list that holds one."""
    if type(value) is list or type(value) is tuple:
        return not PYTHON_NUMBERS.issuperset(map(type, value)) and any(map(_is_double, value))
    if isinstance(value, ARRAYS):
        return value._type in _DOUBLES
    return isinstance(value, np.ndarray) and value.dtype.type in _DOUBLES


def unrounded(value: Any) -> Any:
    """Like `asarray`, but Python's floats become float64."""
    if modes.lowering and has_open(value):
        return modes.lowering.as_array(value, DIALECT)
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
    if isinstance(value, OpenNumber):
        partners = [x for x in arguments.values() if isinstance(x, ARRAYS)]
        return value.beside(in_dialect(partners[-1])) if partners else asarray(value)
    dtype = arguments.get("dtype")
    asks_double = AS_NUMPY.get() or (dtype is not None and np.dtype(dtype).type in _DOUBLES)
    is_double = asks_double or any(map(_is_double, arguments.values()))
    return unrounded(value) if is_double else asarray(value)
