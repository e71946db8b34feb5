"""`mx.sym.np`: the functions of `mx.np`, making symbols even where they are given none."""

from collections.abc import Callable
from functools import wraps
from types import FunctionType, ModuleType
from typing import Any

from mxfront import numpy as _np
from mxfront._core.modes import ModeScope
from mxfront.numpy._symbol import _Symbol as _Symbol


def _making_symbols(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        with ModeScope(symbolic=True):
            return function(*args, **kwargs)

    return call


class _Symbolic(ModuleType):
    """Stands for a module of functions on arrays."""

    def __init__(self, module: ModuleType) -> None:
        super().__init__(module.__name__)
        self.__module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        value = getattr(self.__module, name)
        if isinstance(value, ModuleType):
            return _Symbolic(value)
        return _making_symbols(value) if isinstance(value, FunctionType) else value

    def __dir__(self) -> list[str]:
        return dir(self.__module)


__getattr__, __dir__ = _Symbolic(_np).__getattr__, _Symbolic(_np).__dir__
