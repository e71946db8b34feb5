"""Functions that a block calls around its own call."""

from collections.abc import Callable
from typing import Any, Self


class HookHandle:
    """Removes a hook again: by `detach`, or at the end of a `with` block."""

    __module__ = "mxfront.gluon.utils"

    def __init__(self) -> None:
        self._hooks: dict[HookHandle, Callable[..., Any]] | None = None

    def attach(self, hooks_dict: dict[Any, Callable[..., Any]], hook: Callable[..., Any]) -> None:
        """Add `hook` to a block's hooks."""
        if self._hooks is not None:
            raise AssertionError("this handle has a hook already")
        self._hooks = hooks_dict
        hooks_dict[self] = hook

    def detach(self) -> None:
        """Remove the hook, if it is still there."""
        if self._hooks is not None:
            self._hooks.pop(self, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.detach()
