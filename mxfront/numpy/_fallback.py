"""NumPy itself, for the functions and submodules that `mx.np` lacks."""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any, get_origin

from mxfront.numpy._ufuncs import borrowed, with_ufunc_methods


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
