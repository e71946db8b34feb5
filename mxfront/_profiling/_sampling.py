"""Sampling this process and its forks, with the best sampler that can run.

A Python that the program starts loads this without mxfront, so its imports are relative.
"""

import io
import os
import re
import signal
import site
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from mmap import mmap
from typing import Any

from . import _tree

# Out of step with the system's tick. In a virtual machine a sample can cost 80 microseconds.
INTERVAL_NANOSECONDS = 3_671_000
_NATIVE_TREE_BYTES, _PYTHON_TREE_BYTES = 1 << 26, 1 << 23
_HERE = os.path.dirname(os.path.abspath(__file__))
# Frames in these belong to whoever called them.
_RUNTIME = (b"libpython", b"libc.", b"libc-", b"libm.", b"libm-", b"libpthread", b"ld-")
# Compiling their caller would not shorten these.
_BUILTINS = (
    *(sorted, list.sort, list.index, list.count, list.remove, print),
    *(str.split, str.splitlines, str.join, str.replace, str.translate, str.format),
    *vars(re.Pattern).values(),
)


class Sampling:
    """Writes a tree for this process, and one for each fork, into a folder."""

    def __init__(self, folder: str, is_main: bool) -> None:
        self._folder = folder
        self._work = _tree.mapped(os.path.join(folder, "work"), _tree.WORK.size)
        self.sampler = "python"
        if os.environ.get("MXFRONT_SAMPLER") != "python":
            with suppress(ImportError, OSError):
                self._start_native(is_main)
                self.sampler = "native"
        if self.sampler == "native":
            self._prepare_native()
        else:
            self._start_python(is_main)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._start_in_fork)

    def start(self, is_main: bool) -> None:
        """Start a new tree, after `stop` or a fork."""
        (self._start_native if self.sampler == "native" else self._start_python)(is_main)

    def _new_tree(self, size: int) -> mmap:
        return _tree.mapped(os.path.join(self._folder, f"{os.urandom(8).hex()}.tree"), size)

    def _start_native(self, is_main: bool) -> None:
        from . import _sampler

        installed = (*site.getsitepackages(), site.getusersitepackages(), "/lib", "/usr/lib")
        installed += (os.path.dirname(os.__file__), os.path.dirname(_HERE))
        folders = tuple(os.fsencode(folder + os.sep) for folder in installed)
        tree = self._new_tree(_NATIVE_TREE_BYTES)
        _sampler.start(
            tree, self._work, INTERVAL_NANOSECONDS, is_main, _RUNTIME, folders, _BUILTINS
        )
        self.stop: Callable[[], None] = _sampler.stop

    def _prepare_native(self) -> None:
        from . import _sampler

        def watch(*_: object) -> None:
            sys.setprofile(None)
            _sampler.watch_thread()

        # Python has no other way to run something at the start of each thread.
        threading.setprofile(watch)
        _shield_from(_sampler.SIGNAL)

    def _start_python(self, is_main: bool) -> None:
        from ._python_sampler import Sampler

        tree = self._new_tree(_PYTHON_TREE_BYTES)
        self.stop = Sampler(tree, self._work, is_main).stop

    def _start_in_fork(self) -> None:
        with suppress(OSError):  # The folder is gone if the profile is over.
            self.start(is_main=False)


def _shield_from(number: int) -> None:
    """Hold a signal back during the calls that Python does not resume after one."""

    def shielded(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            signal.pthread_sigmask(signal.SIG_BLOCK, [number])
            try:
                return function(*arguments)
            finally:
                signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])

        return call

    signal.pause = shielded(signal.pause)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        # Under PYTHONUNBUFFERED, the rest of a write that is cut short would be lost.
        if isinstance(raw := stream.buffer, io.FileIO):
            vars(raw)["write"] = shielded(raw.write)
