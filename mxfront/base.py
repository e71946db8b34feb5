"""MXNet's exception classes, the types that programs test against, and its data folder."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from mxfront._core import errors as _errors
from mxfront._core import pickling as _pickling
from mxfront._core.errors import MXNetError

__all__ = [
    "MXNetError",
    "NotImplementedForSymbol",
    "NotSupportedForSparseNDArray",
    "classproperty",
    "data_dir",
    "data_dir_default",
    "integer_types",
    "mx_real_t",
    "numeric_types",
    "py_str",
    "string_types",
]

_first_folder = ""  # Where code with a relative file name was loaded from, before any `chdir`.
with suppress(FileNotFoundError):
    _first_folder = os.getcwd()

string_types = (str,)
integer_types = (int, np.integer)
numeric_types = (float, int, np.generic)
mx_real_t = np.float32


class _Unavailable(MXNetError):
    """A function, also known as `alias`, was called on something that cannot serve it."""

    _needs: str

    def __init__(self, function: Callable[..., Any], alias: str | None = None, *args: Any) -> None:
        super().__init__(function, alias, *args)
        self.function = function.__name__
        self.alias = alias

    def __str__(self) -> str:
        return f"'{self.alias or self.function}' needs {self._needs}"


class NotImplementedForSymbol(_Unavailable):
    """Something that needs an array's values was asked of a Symbol, which has none."""

    _needs = "an NDArray: a Symbol holds no values"


class NotSupportedForSparseNDArray(_Unavailable):
    """Something that only a dense array can do was asked of a sparse one."""

    _needs = "a dense array"


class classproperty:
    """A read-only property whose function receives the class."""

    def __init__(self, func: Any) -> None:
        self._getter = func if isinstance(func, classmethod | staticmethod) else classmethod(func)

    def __get__(self, instance: object, owner: type) -> Any:
        return self._getter.__get__(instance, owner)()


def py_str(x: bytes) -> str:
    """Decode UTF-8."""
    return x.decode()


def data_dir_default() -> str:
    """Return this system's usual folder for downloaded models and data sets."""
    if sys.platform == "win32":
        return os.path.join(os.environ["APPDATA"], "mxnet")
    return os.path.expanduser("~/.mxnet")


def data_dir() -> str:
    """Return the folder for downloaded models and data sets: `MXNET_HOME`, if that is set."""
    return os.environ.get("MXNET_HOME") or data_dir_default()


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


_pickling.publish(globals(), _errors._error_of)
