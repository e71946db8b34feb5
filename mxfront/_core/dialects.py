"""Passing arrays and symbols between `mx.nd` and `mx.np`, which loads on first use."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

from mxfront._core.modes import modes

_Tensor = TypeVar("_Tensor")

numpy: Callable[[], ModuleType]  # It returns `mx.np`.


def install(load_numpy: Callable[[], ModuleType]) -> None:
    """Receive the function that imports `mx.np`."""
    global numpy
    numpy = load_numpy


def is_numpy(value: Any) -> bool:
    """Say whether a value is an array or a symbol of `mx.np`."""
    return hasattr(value, "_is_numpy")


def as_dialect(tensor: _Tensor, is_np: bool) -> _Tensor:
    """Return an array or a symbol as one of `mx.np`, or else of `mx.nd` or `mx.sym`."""
    source: Any = tensor
    result: _Tensor = source.as_np_ndarray() if is_np else source.as_nd_ndarray()
    return result


def like(tensor: _Tensor, model: Any) -> _Tensor:
    """Return an array or a symbol as one of `mx.np`, if `model` is one."""
    return as_dialect(tensor, True) if is_numpy(model) else tensor


def in_mode(tensor: _Tensor) -> _Tensor:
    """Return an array or a symbol as one of `mx.np`, if this thread is in NumPy mode."""
    return as_dialect(tensor, True) if modes.np_array else tensor
