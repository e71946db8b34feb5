"""What a transformation returns."""

import functools
from collections.abc import Callable
from types import MethodType
from typing import Any

from mxfront._ops.registry import Function


class Transformed:
    """A transformation of `function`. A call is `apply(function, args, kwargs)`."""

    def __init__(self, name: str, apply: Callable[..., Any], function: Function) -> None:
        if not callable(function):
            raise TypeError(f"{name}: expected a function, got {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._name, self._apply, self.function = name, apply, function

    def of(self, other: Function) -> "Transformed":
        """Return the same transformation of another function."""
        return Transformed(self._name, self._apply, other)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._apply(self.function, args, kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __repr__(self) -> str:
        return f"{self._name}({self.function!r})"
