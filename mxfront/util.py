"""Small helpers that libraries built on MXNet import."""

import os
from collections.abc import Callable
from typing import TypeVar

from mxfront import context
from mxfront._core import pickling as _pickling
from mxfront._core.numpy_mode import is_np_array as is_np_array
from mxfront._core.numpy_mode import is_np_shape as is_np_shape
from mxfront._core.numpy_mode import np_array as np_array
from mxfront._core.numpy_mode import np_shape as np_shape
from mxfront._core.numpy_mode import reset_np as reset_np
from mxfront._core.numpy_mode import set_np as set_np
from mxfront._core.numpy_mode import set_np_shape as set_np_shape
from mxfront._core.numpy_mode import use_np as use_np
from mxfront._core.numpy_mode import use_np_array as use_np_array
from mxfront._core.numpy_mode import use_np_shape as use_np_shape

_Decorated = TypeVar("_Decorated")


def makedirs(d: str | os.PathLike[str]) -> None:
    """Make a folder and those above it, unless it is there already."""
    os.makedirs(d, exist_ok=True)


def getenv(name: str) -> str | None:
    """Return an environment variable, or None."""
    return os.environ.get(name)


def setenv(name: str, value: str | None) -> None:
    """Set an environment variable; None unsets it."""
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


def get_gpu_count() -> int:
    """Return the number of usable GPUs."""
    return context.num_gpus()


def get_gpu_memory(gpu_dev_id: int) -> tuple[int, int]:
    """Return a GPU's free and total bytes."""
    return context.gpu_memory_info(gpu_dev_id)


def set_module(module: str | None) -> Callable[[_Decorated], _Decorated]:
    """Return a decorator that makes a function or a class claim to be from `module`."""

    def decorate(target: _Decorated) -> _Decorated:
        target.__module__ = module or target.__module__
        return target

    return decorate


_pickling.publish(globals())
