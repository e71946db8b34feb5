"""Locks that a forked child can take, whatever the parent's other threads were doing."""

import os
import threading
from typing import Any
from weakref import WeakSet

_locks: WeakSet[Any] = WeakSet()


def fork_safe_lock() -> "threading.RLock":
    """Return a re-entrant lock that a forked child finds free, unless the forking thread has it."""
    lock = threading.RLock()
    _locks.add(lock)
    return lock


def _free_locks() -> None:
    for lock in list(_locks):
        if lock.acquire(blocking=False):
            lock.release()
        else:  # Its holder does not exist in this process.
            lock._at_fork_reinit()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_locks)
