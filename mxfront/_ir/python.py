"""What Python's statements do at run time: loops, unpacking, `raise`, `with` and `def`."""

from collections.abc import Callable, ItemsView, ValuesView
from types import CellType, FunctionType, GeneratorType
from typing import Any

import numpy as np

from mxfront._core.accel import array

SETTABLE = ("shape", "real", "imag", "flat")
_SEQUENCES = (array.Array, tuple, list, range, str, np.ndarray, np.flatiter)


def field_setter(name: str) -> Callable[[Any, Any], None]:
    """Return what assigns to an attribute of an array."""
    if name not in SETTABLE:
        raise LookupError(name)
    return lambda data, value: setattr(data, name, value)


class _Entries:
    """The items or the values of a dict by position, each as it is when it is read."""

    def __init__(self, view: Any) -> None:
        self._view, self._keys = view, list(view.mapping)

    def __len__(self) -> int:
        if len(self._view) != len(self._keys):
            raise RuntimeError("dictionary changed size during iteration")
        return len(self._keys)

    def __getitem__(self, position: int) -> Any:
        value = self._view.mapping[key := self._keys[position]]
        return (key, value) if isinstance(self._view, ItemsView) else value


def as_sequence(items: Any) -> Any:
    """Return what gives by position the items that iterating would give."""
    if isinstance(items, _SEQUENCES):
        return items
    if isinstance(items, ItemsView | ValuesView) and hasattr(items, "mapping"):
        return _Entries(items)
    if isinstance(items, GeneratorType) or type(items).__name__ in ("count", "cycle", "repeat"):
        raise TypeError("a graph cannot loop over a generator: pass a list")
    return items if hasattr(items, "_dialect") else list(items)


def throw(error: Any, *cause: Any) -> None:
    """Do what `raise` does."""
    if cause:
        raise error from cause[0]
    raise error


def entering(*names: str) -> Callable[..., Any]:
    """Return what enters `np.errstate` with some keywords. See `effects.sets_errstate`."""

    def enter(*values: Any) -> Any:
        manager = np.errstate(**dict(zip(names, values, strict=True)))
        manager.__enter__()
        return manager

    return enter


def closure_maker(*names: str) -> Callable[..., Any]:
    """Return what gives a nested function the values of some names that it captures."""

    def closure(function: FunctionType, *values: Any) -> FunctionType:
        code, given = function.__code__, dict(zip(names, map(CellType, values), strict=True))
        cells = tuple(map(given.get, code.co_freevars, function.__closure__ or ()))
        return FunctionType(code, function.__globals__, None, function.__defaults__, cells)

    return closure


def unpacker(count: int) -> Callable[[Any], Any]:
    """Return what checks the number of some items, which can then be read by position."""

    def unpack(data: Any) -> Any:
        data = as_sequence(data)
        if len(data) != count:
            raise ValueError(f"expected {count} values to unpack, got {len(data)}")
        return data

    return unpack
