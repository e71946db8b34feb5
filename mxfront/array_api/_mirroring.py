"""NumPy's modules, with each function and class made to take and give our arrays."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from inspect import isroutine
from operator import getitem
from types import ModuleType
from typing import Any, Self

import numpy as np

from mxfront._core.accel import numeric

_ROOT = "mxfront.array_api"
_UFUNC_METHODS = ("accumulate", "at", "outer", "reduce", "reduceat")
# These only pass their arguments on to a user's function, which should get them as they are.
_CALLERS = ("assert_raises", "assert_warns", "assert_no_")
_SUBSCRIPTED = tuple(map(type, (np.r_, np.c_, np.mgrid, np.ogrid)))


def _named_after(theirs: Any, ours: Any) -> Any:
    ours.__name__ = getattr(theirs, "__name__", type(theirs).__name__)
    ours.__qualname__, ours.__doc__ = getattr(theirs, "__qualname__", ours.__name__), theirs.__doc__
    return ours


def method(theirs: Any) -> Any:
    """Return our form of a method of one of NumPy's classes."""
    return _named_after(theirs, numeric.Method(theirs))


class function(numeric.Function):
    """One of NumPy's functions, for our arrays."""

    def __init__(self, theirs: Any) -> None:
        super().__init__(theirs)
        _named_after(theirs, self)

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        return self  # With this, `help` and `inspect` take it for a function.

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce__(self) -> tuple[Any, ...]:
        return mirrored, (self.__wrapped__,)


class _AnyUfunc(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return type(instance) in (cls, np.ufunc)


class ufunc(function, metaclass=_AnyUfunc):
    """One of NumPy's ufuncs, for our arrays."""

    def __init__(self, theirs: np.ufunc) -> None:
        super().__init__(theirs)
        vars(self).update({name: mirrored(getattr(theirs, name)) for name in _UFUNC_METHODS})

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __eq__(self, other: object) -> bool:
        return self.__wrapped__ is getattr(other, "__wrapped__", other)

    def __hash__(self) -> int:
        return hash(self.__wrapped__)


class _Subscripted:
    """What is called with brackets, such as `r_`."""

    def __init__(self, theirs: Any) -> None:
        self._theirs, self.__doc__ = theirs, theirs.__doc__

    def __getitem__(self, key: Any) -> Any:
        return numeric.hand_off(getitem, (self._theirs, key))


def _made_for(theirs: Any) -> Any:
    return ufunc(theirs) if isinstance(theirs, np.ufunc) else function(theirs)


_kept_for = lru_cache(maxsize=4096)(_made_for)


def mirrored(theirs: Any) -> Any:
    """Return our form of one of NumPy's functions."""
    owner = getattr(theirs, "__self__", theirs)
    is_users = type(owner) is np.ufunc and owner.__name__.endswith("(vectorized)")
    return _made_for(theirs) if is_users else _kept_for(theirs)  # A user's function must not leak.


@cache
def mirrored_class(theirs: type, module: str) -> Any:
    """Return a subclass whose methods take and give our arrays."""
    names = [name for name in vars(theirs) if not name.startswith("_") or name == "__call__"]
    methods = {name: getattr(theirs, name) for name in names}
    members = {name: method(each) for name, each in methods.items() if callable(each)}
    return type(
        theirs.__name__, (theirs,), members | {"__module__": module, "__doc__": theirs.__doc__}
    )


def mirror(source: ModuleType, scope: dict[str, Any]) -> None:
    """Give a module, by its `globals()`, the names of one of NumPy's that it does not define."""

    def load(name: str) -> Any:
        if name.startswith("__") and name != "__config__":
            raise AttributeError(f"module {scope['__name__']!r} has no attribute {name!r}")
        thing = getattr(source, name)
        if isinstance(thing, ModuleType):
            if name.startswith("_") or not thing.__name__.startswith("numpy."):
                return thing
            thing = import_module(f"{scope['__name__']}.{name}")
        elif isinstance(thing, _SUBSCRIPTED):
            thing = _Subscripted(thing)
        elif thing is np.vectorize:
            thing = mirrored_class(thing, _ROOT)
        elif (isroutine(thing) or isinstance(thing, np.ufunc)) and not name.startswith(_CALLERS):
            thing = mirrored(thing)
        return scope.setdefault(name, thing)

    public = getattr(source, "__all__", None) or [name for name in vars(source) if name[0] != "_"]
    scope.update(__getattr__=load, __all__=list(public))
    scope.setdefault("__path__", [])  # So that its submodules can be imported.
    scope["__dir__"] = lambda: sorted({*scope, *public})


class _Finder:
    """Imports NumPy's submodules under our name, but for those that have a file here."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        parts = name.removeprefix(f"{_ROOT}.").split(".")
        if not name.startswith(f"{_ROOT}.") or any(part.startswith("_") for part in parts):
            return None
        with suppress(ModuleNotFoundError):
            import_module(".".join(["numpy", *parts]))
        source: Any = np
        for part in parts:
            source = getattr(source, part, None)
        if not isinstance(source, ModuleType):
            return None
        return ModuleSpec(name, self, loader_state=source, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        pass

    def exec_module(self, module: Any) -> None:
        mirror(module.__spec__.loader_state, vars(module))


sys.meta_path.append(_Finder())
