"""MXNet's exception classes, the types that programs test against, and its data folder."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from mxfront._pickling import is_private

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


class MXNetError(RuntimeError):
    """An operator, a graph or a file was given something that it cannot work with."""

    def __reduce__(self) -> Any:
        return _reduce_error(self)


def _reduce_error(error: Exception) -> Any:
    """Pickle an error of a private class as its message and its public bases."""
    if not is_private(type(error).__module__):
        return Exception.__reduce__(error)
    public = [kind for kind in type(error).__mro__ if not is_private(kind.__module__)]
    bases = [kind for kind in public if not any(kind in each.__mro__[1:] for each in public)]
    return _error_of, (tuple(bases), str(error)), vars(error)


def _error_of(bases: tuple[type[Exception], ...], message: str) -> Any:
    members = {"__reduce__": _reduce_error, "__str__": Exception.__str__}
    return type(bases[0].__name__, bases, members | {"__module__": "mxfront._errors"})(message)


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
