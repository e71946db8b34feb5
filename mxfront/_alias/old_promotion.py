"""How NumPy 1.23, MXNet's NumPy, chose the dtype in which numbers and arrays combine.

Among numbers alone, Python's counted as int64 and float64. Beside an array of its own kind or a
higher one, a number counted as the smallest dtype that held its value, whatever its type.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

_LEVELS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 2}
_OPERANDS = (np.ndarray, np.generic, int, float, complex, list, tuple)
# Python's numbers in these ranges leave an array of such a kind its dtype, then as today.
_HARMLESS = {("f", float): 65000, ("f", int): 127, ("i", int): 127}


def promoted(operands: Sequence[Any]) -> Sequence[Any]:
    """Return the operands, each number in the dtype that makes today's NumPy choose as 1.23 did."""
    if len(operands) == 2 and _agree(*operands):
        return operands
    if not all(isinstance(each, _OPERANDS) for each in operands):
        return operands
    values = [np.asarray(each) for each in operands]
    if not all(each.dtype.kind in _LEVELS for each in values):
        return operands
    arrays = [each.dtype for each in values if each.ndim]
    numbers = [each for each in values if not each.ndim]
    if not numbers:
        return operands
    dtypes = [each.dtype for each in numbers]
    if arrays and _level(dtypes) <= _level(arrays):
        signed = any(each.kind == "i" for each in (*arrays, *map(np.min_scalar_type, numbers)))
        dtypes = [_smallest(each, signed) for each in numbers]
    dtype = np.result_type(*arrays, *dtypes)
    return [
        each if value.ndim else np.asanyarray(each).astype(dtype)
        for each, value in zip(operands, values, strict=True)
    ]


def _agree(first: Any, second: Any) -> bool:
    """Say, for the commonest pairs, that both NumPys treat them alike."""
    if type(first) is not np.ndarray:
        first, second = second, first
    if type(first) is not np.ndarray or not first.ndim:
        return False
    if type(second) is np.ndarray:
        return second.ndim > 0
    limit = _HARMLESS.get((first.dtype.kind, type(second)))
    return limit is not None and -limit < second < limit


def _level(dtypes: list[np.dtype[Any]]) -> int:
    return max(_LEVELS[dtype.kind] for dtype in dtypes)


def _smallest(number: Any, signed: bool) -> np.dtype[Any]:
    if signed and number.dtype.kind in "iu" and 0 <= number < 2**63:
        return np.min_scalar_type(-1 - int(number))
    return np.min_scalar_type(number)
