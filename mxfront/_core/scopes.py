"""The `with` behaviour that contexts, name managers and attribute scopes have in common."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class ScopeStack(threading.local, Generic[T]):
    """The scopes that this thread has entered, above a default of its own."""

    def __init__(self, default: Callable[[], T]) -> None:
        self.entered = [default()]

    @property
    def value(self) -> T:
        """The innermost scope. Programs set it as `Context._default_ctx.value`."""
        return self.entered[-1]

    @value.setter
    def value(self, scope: T) -> None:
        self.entered[-1] = scope


class Innermost(Generic[T]):
    """An attribute of a `Scoped` class that stands for this thread's innermost scope."""

    def __init__(self, stack: ScopeStack[T]) -> None:
        self.stack = stack

    def __get__(self, instance: object, owner: type) -> T:
        return self.stack.entered[-1]


class Scoped(type):
    """Makes assigning to a class's `Innermost` attribute replace this thread's scope."""

    def __setattr__(cls, name: str, value: Any) -> None:
        attribute = vars(cls).get(name)
        if isinstance(attribute, Innermost):
            attribute.stack.value = value
        else:
            super().__setattr__(name, value)
