"""Running the functions that NumPy writes in Python, with our functions in place of its own.

`np.gradient`, `np.cov` and many more only call other functions, so they need no second version.
If one turns to code that cannot be followed, converting its arrays raises.
"""

from contextvars import ContextVar
from functools import cache
from inspect import isbuiltin
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from mxfront._ops.registry import Function
from mxfront.array_api._array import Array
from mxfront.array_api._mirroring import mirrored

# What reads, writes or reports must not run twice, as it would if the first attempt failed.
_WITH_EFFECTS = ("npyio", "format", "arrayprint", "testing")
_RUNNING: ContextVar[tuple[Any, ...]] = ContextVar("RUNNING", default=())


class _Names(dict[str, Any]):
    """The globals of one of NumPy's modules, each made ours when it is first read."""

    def __init__(self, theirs: dict[str, Any]) -> None:
        super().__init__(__name__=theirs["__name__"], __builtins__=theirs["__builtins__"])
        self._theirs = theirs

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, _ours(self._theirs[name]))


class _Module:
    """One of NumPy's modules, likewise."""

    def __init__(self, theirs: ModuleType) -> None:
        self._theirs = theirs

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, _ours(getattr(self._theirs, name)))


def _is_numpys(name: str | None) -> bool:
    return (name or "").partition(".")[0] == "numpy"


def _ours(value: Any) -> Any:
    if isinstance(value, ModuleType):
        return _Module(value) if _is_numpys(value.__name__) else value
    if isinstance(value, np.ufunc) or hasattr(value, "_implementation"):
        return mirrored(value)
    if (isbuiltin(value) or type(value) is FunctionType) and _is_numpys(value.__module__):
        public = getattr(np, value.__name__, None)
        if value is public or value is getattr(public, "_implementation", None):
            return mirrored(public)
        return mirrored(value) if isbuiltin(value) else _rebound(value)
    return Array if value is np.ndarray else value


@cache
def _rebound(theirs: FunctionType) -> FunctionType:
    names = _Names(theirs.__globals__)
    ours = FunctionType(theirs.__code__, names, None, theirs.__defaults__, theirs.__closure__)
    ours.__kwdefaults__ = theirs.__kwdefaults__
    return ours


def can_rebind(function: Function) -> bool:
    """Say whether NumPy has a function in Python, and has not come back to it through a method."""
    code = getattr(function, "_implementation", function)
    if type(code) is not FunctionType or function in _RUNNING.get():
        return False
    module = code.__globals__["__name__"]
    return _is_numpys(module) and not any(part in module for part in _WITH_EFFECTS)


def rebound(function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Call such a function, so that what it calls is followed."""
    token = _RUNNING.set((*_RUNNING.get(), function))
    try:
        return _rebound(getattr(function, "_implementation", function))(*args, **kwargs)
    finally:
        _RUNNING.reset(token)
