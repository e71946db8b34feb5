"""Limiting the threads of the kernels, together with those of other libraries."""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import threadpoolctl

from mxfront._core.accel import native_kernels

# What libraries read as they load.
_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


class _Controller(threadpoolctl.LibController):  # type: ignore[misc]
    """The kernels' pool, as threadpoolctl sees it."""

    user_api = internal_api = "mxfront"
    filename_prefixes = ("kernels.",)
    check_symbols = ("mxfront_thread_pool",)

    def get_num_threads(self) -> Any:
        return native_kernels().configure()[1]

    def set_num_threads(self, num_threads: int) -> None:
        native_kernels().configure(threads=num_threads)

    def get_version(self) -> Any:
        return import_module("mxfront").__version__


def show_to_threadpoolctl() -> None:
    """Load the kernels, since threadpoolctl finds only what is loaded, and tell it of them."""
    native_kernels()
    threadpoolctl.register(_Controller)


def count() -> int:
    """Return how many threads the calling thread's work may use."""
    if kernels := native_kernels():
        return int(kernels.configure()[1])
    setting = os.environ.get("OMP_NUM_THREADS", "")
    return (setting.isdecimal() and int(setting)) or os.cpu_count() or 1


def confine_process() -> None:
    """Keep a process that has just been forked to one core, whatever libraries it uses."""
    os.environ.update(dict.fromkeys(_SETTINGS, "1"))
    threadpoolctl.threadpool_limits(1)
    if opencv := sys.modules.get("cv2"):
        opencv.setNumThreads(0)  # With 1 it would wait for threads that the fork left behind.


def confine_thread() -> None:
    """Keep the kernels that this thread calls to one core."""
    if kernels := native_kernels():
        kernels.work_alone()


_opencv_counts: list[int] = []  # What each `confine_opencv` that is in force found.


def confine_opencv() -> Callable[[], None]:
    """Keep OpenCV, whose setting all threads share, to one core. Return what undoes that."""
    try:
        opencv = import_module("cv2")
    except ImportError:
        return lambda: None
    _opencv_counts.append(opencv.getNumThreads())
    opencv.setNumThreads(0)
    return lambda: opencv.setNumThreads(_opencv_counts.pop())
