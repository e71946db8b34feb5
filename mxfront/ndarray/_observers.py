"""The `dispatch` accelerator tells one observer of each operation. This shares that place out."""

from collections.abc import Callable
from typing import Any, TypeAlias

from mxfront._core.accel import dispatch
from mxfront._core.locks import fork_safe_lock

Observer: TypeAlias = Callable[[Any, list[Any], int], None]

_observers: dict[Observer, None] = {}
_lock = fork_safe_lock()


def switch(observer: Observer, *, on: bool) -> None:
    """Start or stop telling `observer` of operations, as `dispatch.observe` describes."""
    with _lock:
        if on:
            _observers[observer] = None
        else:
            _observers.pop(observer, None)
        listeners = tuple(_observers)

        def tell_all(operation: Any, outputs: list[Any], start: int) -> None:
            for listener in listeners:
                listener(operation, outputs, start)

        dispatch.observe(tell_all if len(listeners) > 1 else next(iter(listeners), None))
