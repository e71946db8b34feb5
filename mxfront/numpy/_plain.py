"""Letting NumPy compute on our arrays, without losing a gradient or a write unnoticed."""

from collections.abc import Callable, Iterable
from functools import cache, partial, wraps
from importlib import import_module
from types import ModuleType
from typing import Any, get_origin

import numpy as np

from mxfront._core.accel import array
from mxfront._core.dtypes import INEXACT
from mxfront._core.errors import MXNetError
from mxfront._core.exports import exported
from mxfront._core.modes import QUIET, modes
from mxfront._ops.registry import Function
from mxfront.ndarray._calls import F
from mxfront.ndarray._nested import holds_gradient
from mxfront.ndarray._results import Result
from mxfront.ndarray._scopes import look_at, would_lose_gradient
from mxfront.numpy._array import DIALECT, from_values, in_dialect

# NumPy's functions that write to their first argument, and its name. `at` is the ufuncs' method.
_WRITING_TO_FIRST = {
    "at": "a", "copyto": "dst", "fill_diagonal": "a", "place": "arr", "put": "a",
    "put_along_axis": "arr", "putmask": "a",
}  # fmt: skip


class NoGradientError(MXNetError):
    """A call on a recorded array that only NumPy can do."""


def plain(compute: Function, *args: Any, **kwargs: Any) -> Any:
    """Call a NumPy function on arrays, for a result that has no gradient.

    While recording, that is an error if an input is on the tape, and the function gives floats or
    writes to an argument.
    """
    seen: list[Any] = []
    name = getattr(compute, "__name__", "this function")

    def unwrapped(value: Any) -> Any:
        if isinstance(value, array.Array):
            seen.append(value)
            look_at(value)
            return exported(value)  # The function may write to it.
        return type(value)(map(unwrapped, value)) if type(value) in (list, tuple) else value

    def wrapped(value: Any) -> Any:
        if isinstance(value, list | tuple):
            items = list(map(wrapped, value))
            return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
        is_numpys = isinstance(value, np.ndarray | np.generic)
        is_inexact = value.dtype.kind in "fc" if is_numpys else type(value) is float
        if is_inexact:
            refuse_recorded(name, seen)
        if not is_numpys or value.dtype.kind not in "biufc":
            return value
        if isinstance(value, np.ndarray) and type(value) not in (np.ndarray, Result):
            return value  # An array of ours has no place for a mask, say.
        shared = any(np.may_share_memory(value, each._view) for each in seen)
        return from_values(value.copy() if shared else value, seen[0]._context if seen else None)

    given, named = [*map(unwrapped, args)], {key: unwrapped(value) for key, value in kwargs.items()}
    out = kwargs.get("out")
    if name in _WRITING_TO_FIRST:
        out = args[:1] or kwargs.get(_WRITING_TO_FIRST[name])
    elif type(compute) is np.ufunc:
        out = args[compute.nin :] or out
    if out is None:
        return wrapped(QUIET.copy().run(compute, *given, **named))
    targets = targets_of(out)
    if not targets or any(x._type in INEXACT for x in targets):
        refuse_recorded(name, seen)
    return wrapped(array.write(targets, partial(QUIET.copy().run, compute, *given, **named)))


def refuse_recorded(name: str, operands: Iterable[Any]) -> None:
    """Raise if a function that has no gradient would have to be recorded."""
    if would_lose_gradient(operands, of_any_tape=True):
        advice = "give it arrays' detach()" if modes.scopes else "call it under autograd.pause()"
        raise NoGradientError(f"{name} has no gradient here: {advice}")


def targets_of(out: Any) -> list[Any]:
    """Return the arrays of ours that an `out` argument names."""
    if isinstance(out, array.Array):
        return [out]
    return [x for x in out if isinstance(x, array.Array)] if isinstance(out, list | tuple) else []


def as_in_numpy(theirs: Function, /, *args: Any, **kwargs: Any) -> Any:
    """Call a function that `mx.np` lacks. Where gradients are needed, `array_api` may have them."""
    if not (modes.recording and holds_gradient([*args, *kwargs.values()])):
        return plain(theirs, *args, **kwargs)
    dialect = import_module("mxfront.array_api._array").DIALECT
    function = import_module("mxfront.array_api._mirroring").mirrored(theirs)
    named = {name: _in(dialect, value) for name, value in kwargs.items()}
    result, targets = function(*_in(dialect, args), **named), targets_of(kwargs.get("out"))
    return targets[0] if len(targets) == 1 else _in(DIALECT, result)


def _in(dialect: array.Dialect, value: Any) -> Any:
    """Return a value with its arrays in a dialect: views, or for `mx.np` copies of views."""
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))([_in(dialect, item) for item in value])
    if isinstance(value, np.generic) and dialect is DIALECT:
        return from_values(value)
    if not isinstance(value, array.Array):
        return value
    is_view = value._base is not None or not value._contiguous
    return in_dialect(F._copy(value) if is_view and dialect is DIALECT else value, dialect)


def borrowed(theirs: Function) -> Function:
    """Return one of NumPy's functions as one that takes and gives our arrays."""
    return wraps(theirs)(lambda *args, **kwargs: as_in_numpy(theirs, *args, **kwargs))


def with_ufunc_methods(ours: Function, theirs: object) -> Function:
    """Give a function `reduce`, `outer` and the like, if NumPy's is a ufunc and so has them."""
    if isinstance(theirs, np.ufunc):
        for name in ("accumulate", "at", "outer", "reduce", "reduceat"):
            setattr(ours, name, borrowed(getattr(theirs, name)))
    return ours


def borrowed_from(module: ModuleType, scope: dict[str, Any]) -> Callable[[str], Any]:
    """Return the `__getattr__` of a module of ours that has whatever else one of NumPy's has."""

    def get(name: str) -> Any:
        is_listed = name in getattr(module, "__all__", ())  # Submodules may load only when named.
        value = getattr(module, name) if is_listed else vars(module).get(name)
        is_module = isinstance(value, ModuleType)
        if name.startswith("_") or value is None or (is_module and not is_listed):
            raise AttributeError(f"module {scope['__name__']!r} has no attribute {name!r}")
        if isinstance(value, ModuleType):
            return _borrowed_module(value, f"{scope['__name__']}.{name}")
        if isinstance(value, type) or get_origin(value) or not callable(value):
            return value
        return with_ufunc_methods(borrowed(value), value)

    return get


@cache
def _borrowed_module(module: ModuleType, name: str) -> ModuleType:
    ours = ModuleType(name, module.__doc__)
    vars(ours).update(__getattr__=borrowed_from(module, vars(ours)), __dir__=module.__dir__)
    return ours
