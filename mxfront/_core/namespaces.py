"""What a public module exports."""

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
