"""Automatic names for symbols."""

from typing import ClassVar, Self

from mxfront._core.scopes import Innermost, Scoped, ScopeStack

__all__ = ["NameManager", "Prefix"]


class NameManager(metaclass=Scoped):
    """Numbers the unnamed symbols of each kind from 0, for the span of a `with` block."""

    current: ClassVar[Innermost["NameManager"]]
    _current: ClassVar[ScopeStack["NameManager"]]

    def __init__(self) -> None:
        self._counter: dict[str, int] = {}

    def get(self, name: str | None, hint: str) -> str:
        """Return `name`, or if there is none, `hint` followed by its next number."""
        if name:
            return name
        number = self._counter.get(hint, 0)
        self._counter[hint] = number + 1
        return f"{hint}{number}"

    def __enter__(self) -> Self:
        _stack.entered.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _stack.entered.pop()


class Prefix(NameManager):
    """Puts `prefix` before the name of every operator made in a `with` block."""

    def __init__(self, prefix: str) -> None:
        super().__init__()
        self._prefix = prefix

    def get(self, name: str | None, hint: str) -> str:
        """Return the given or automatic name, behind the prefix."""
        return self._prefix + super().get(name, hint)


_stack = ScopeStack(NameManager)
NameManager._current = _stack
NameManager.current = Innermost(_stack)
