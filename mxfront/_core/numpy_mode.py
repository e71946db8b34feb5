"""The two switches of NumPy mode, which belong to a thread, and their scopes and decorators."""

import inspect
from functools import partial, wraps
from typing import Any, TypeVar

from mxfront._core.modes import Modes, ModeScope, modes

_Target = TypeVar("_Target")

_EVERY_THREAD = 2


def is_np_shape() -> bool:
    """Say whether 0 and () are real in a shape, so that -1 and None stand for unknown."""
    return modes.np_shape


def is_np_array() -> bool:
    """Say whether Gluon makes arrays of `mx.np`."""
    return modes.np_array


def set_np_shape(active: bool | int) -> bool:
    """Switch NumPy's shape semantics, and return the earlier setting. 2 is on for every thread."""
    if not active and modes.np_array:
        raise ValueError("NumPy arrays need NumPy shapes: npx.reset_np() switches off both")
    earlier = modes.np_shape
    Modes.np_shape, modes.np_shape = active == _EVERY_THREAD, bool(active)
    return earlier


def set_np(shape: bool = True, array: bool = True) -> None:
    """Set both switches of NumPy mode."""
    if array and not shape:
        raise ValueError("NumPy arrays need NumPy shapes: array=True needs shape=True")
    modes.np_array = bool(array)
    set_np_shape(shape)


def reset_np() -> None:
    """Leave NumPy mode."""
    set_np(shape=False, array=False)


def np_shape(active: bool = True) -> ModeScope:
    """Return a scope in which NumPy's shape semantics are on, or off."""
    return ModeScope(np_shape=bool(active))


def np_array(active: bool = True) -> ModeScope:
    """Return a scope in which Gluon makes arrays of `mx.np`, or does not."""
    return ModeScope(np_array=bool(active))


def use_np_shape(func: _Target) -> _Target:
    """Make a function, or the methods of a class, run within `np_shape()`."""
    return _decorated(func, np_shape=True)


def use_np_array(func: _Target) -> _Target:
    """Make a function, or the methods of a class, run within `np_array()`."""
    return _decorated(func, np_array=True)


def use_np(func: _Target) -> _Target:
    """Make a function, or the methods of a class, run in NumPy mode."""
    return _decorated(func, np_shape=True, np_array=True)


def _decorated(target: _Target, **wanted: bool) -> _Target:
    if not callable(target):
        raise TypeError(f"expected a function or a class to decorate, got {type(target).__name__}")
    scoped = partial(_scoped, wanted)
    if not isinstance(target, type):
        result: _Target = scoped(target)
        return result
    for name in dir(target):
        member = inspect.getattr_static(target, name)
        if isinstance(member, property):
            accessors = (each and scoped(each) for each in (member.fget, member.fset, member.fdel))
            setattr(target, name, property(*accessors, doc=member.__doc__))
        elif isinstance(member, staticmethod | classmethod) and not name.startswith("__"):
            setattr(target, name, type(member)(scoped(member.__func__)))
        elif inspect.isfunction(member):
            own = name in vars(target)
            setattr(target, name, scoped(member if own else _inherited(target, name, member)))
    return target


def _inherited(cls: Any, name: str, method: Any) -> Any:
    """Return a method that defers to the next class's, whichever that is at the time."""

    @wraps(method)
    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(super(cls, self), name)(*args, **kwargs)

    return call


def _scoped(wanted: dict[str, bool], function: Any) -> Any:
    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if modes.np_shape and modes.np_array:
            return function(*args, **kwargs)
        with ModeScope(**wanted):
            return function(*args, **kwargs)

    return call
