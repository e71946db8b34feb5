"""The error that operators, graphs and files raise."""

from typing import Any

from mxfront._core.pickling import is_private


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
