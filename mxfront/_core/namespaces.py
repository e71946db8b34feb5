"""What a public module exports, and what it loads on first use."""

from importlib import import_module
from types import FunctionType
from typing import Any


def export_own(namespace: dict[str, Any], *others: str) -> None:
    """Set a module's `__all__` to the public classes and functions that it defines, and `others`.

    The module is given as its `globals()`. Type checkers see no `__all__`, so a star import gives
    them these names too.
    """
    own = [
        name
        for name, thing in namespace.items()
        if isinstance(thing, type | FunctionType) and thing.__module__ == namespace["__name__"]
    ]
    namespace["__all__"] = sorted([*others, *(name for name in own if not name.startswith("_"))])


def load_lazily(namespace: dict[str, Any], *submodules: str, **homes: str) -> None:
    """Have a module import its `submodules` on first use, and further names from their `homes`."""

    def load(name: str) -> object:
        if name in submodules:
            return import_module(f"{namespace['__name__']}.{name}")
        if name in homes:
            return getattr(import_module(homes[name]), name)
        raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")

    namespace.update(__getattr__=load, __dir__=lambda: sorted({*namespace, *submodules, *homes}))
