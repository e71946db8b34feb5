"""Locks that a forked child can take, whatever the parent's other threads were doing."""

import functools
import logging  # noqa: F401  # Loaded first, it locks itself for a fork only after our wait.
import os
import threading
import time
from collections.abc import Callable
from importlib import _bootstrap
from typing import Any, TypeVar
from weakref import WeakSet

_Value = TypeVar("_Value")

_LOADED_ON_FIRST_USE = ("mxfront", "numpy", "scipy", "cv2")
_PATIENCE_SECONDS = 10

_locks: WeakSet[Any] = WeakSet()


def fork_safe_lock() -> "threading.RLock":
    """Return a re-entrant lock that a forked child finds free, unless the forking thread has it."""
    lock = threading.RLock()
    free_in_children(lock)
    return lock


def free_in_children(lock: Any) -> None:
    """Make a lock that another library made as safe as one from `fork_safe_lock`."""
    _locks.add(lock)


def cached_property(compute: Callable[[Any], _Value]) -> "functools.cached_property[_Value]":
    """Like the standard library's, which holds a lock while it computes until Python 3.12."""
    cached = functools.cached_property(compute)
    if hasattr(cached, "lock"):
        free_in_children(cached.lock)
    return cached


def _finish_imports() -> None:
    """Wait for the modules that other threads are loading: a child would wait for ever."""
    # The limit is for an import that needs a lock which another library has taken for the fork.
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while _is_importing_elsewhere() and time.monotonic() < deadline:
        time.sleep(0.001)


def _is_importing_elsewhere() -> bool:
    importing: Any = _bootstrap
    return any(
        getattr(reference(), "owner", None) not in (None, threading.get_ident())
        for name, reference in importing._module_locks.copy().items()
        if name.partition(".")[0] in _LOADED_ON_FIRST_USE
    )


def _free_locks() -> None:
    for lock in list(_locks):
        if lock.acquire(blocking=False):
            lock.release()
        else:  # Its holder does not exist in this process.
            lock._at_fork_reinit()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_finish_imports, after_in_child=_free_locks)
