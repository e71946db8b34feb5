"""How the arrays of NumPy 1.23, MXNet's NumPy, behaved: their methods, and their promotion."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

_LEVELS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 2}
_OPERANDS = (np.ndarray, np.generic, int, float, complex, list, tuple)
# Python's numbers in these ranges leave an array of such a kind its dtype, then as today.
_HARMLESS = {("f", float): 65000, ("f", int): 127, ("i", int): 127}
# Taken now, since `--old-numpy` puts the functions below in their place.
_get_truth, _set_item = np.ndarray.__bool__, np.ndarray.__setitem__


def _conversion(name: str) -> Callable[[Any], Any]:
    """Return a conversion to a number, such as `__float__`, that takes one element in any shape."""
    convert = getattr(np.ndarray, name)

    def method(self: Any) -> Any:
        values = np.asarray(self)
        return convert(values.reshape(()) if values.size == 1 else values)

    return method


def wrapped(values: Any, dtype: Any) -> Any:
    """Return Python's integers in an integer dtype, where those out of range wrap round."""
    wide = np.asarray(values)
    if wide.dtype.kind not in "iu":
        raise OverflowError(f"a number is too large to convert to {np.dtype(dtype)}")
    return wide.astype(dtype)


def _set_wrapped_item(self: Any, key: Any, value: Any) -> None:
    try:
        _set_item(self, key, value)
    except OverflowError:
        _set_item(self, key, wrapped(value, self.dtype))


def _itemset(self: Any, *args: Any) -> None:
    *index, value = args
    if not index and self.size != 1:
        raise ValueError("itemset: expected an index, since the array has not just one element")
    key = index[0] if len(index) == 1 else tuple(index) or 0
    if not isinstance(key, tuple):
        key = np.unravel_index(range(self.size)[key], self.shape)
    self[key] = value


SCALAR_METHODS: dict[str, Callable[..., Any]] = {
    "tostring": lambda self, order="C": self.tobytes(order),
    "ptp": lambda self, axis=None, out=None, keepdims=False: np.ptp(self, axis, out, keepdims),
}
ARRAY_METHODS: dict[str, Callable[..., Any]] = {
    **SCALAR_METHODS,
    **{name: _conversion(name) for name in ("__float__", "__int__", "__complex__")},
    "__bool__": lambda self: self.size > 0 and _get_truth(self),
    "__setitem__": _set_wrapped_item,
    "itemset": _itemset,
    "newbyteorder": lambda self, order="S": self.view(self.dtype.newbyteorder(order)),
}


def promoted(operands: Sequence[Any]) -> Sequence[Any]:
    """Return the operands, each number in the dtype that makes today's NumPy choose as 1.23 did.

    Among numbers alone, Python's counted as int64 and float64. Beside an array of its own kind or a
    higher one, a number counted as the smallest dtype that held its value, whatever its type.
    """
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
