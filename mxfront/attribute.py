"""Attributes that every symbol made in a `with` block receives."""

from collections import defaultdict
from collections.abc import Mapping
from typing import ClassVar, Self

from mxfront._core.scopes import Innermost, Scoped, ScopeStack

__all__ = ["AttrScope"]


class AttrScope(metaclass=Scoped):
    """Gives string attributes to new symbols. Scopes nest, and the inner value wins."""

    current: ClassVar[Innermost["AttrScope"]]
    _current: ClassVar[ScopeStack["AttrScope"]]
    _subgraph_names: ClassVar[dict[str, int]] = defaultdict(int)  # How often each has been used.

    def __init__(self, **kwargs: str) -> None:
        for key, value in kwargs.items():
            if not isinstance(value, str):
                raise ValueError(f"AttrScope: expected a string for {key}, got {value!r}")
        self._attr = kwargs

    def get(self, attr: Mapping[str, str] | None) -> dict[str, str]:
        """Return this scope's attributes, overlaid with `attr`."""
        return {**self._attr, **(attr or {})}

    def __enter__(self) -> Self:
        self._attr = _stack.entered[-1].get(self._attr)
        _stack.entered.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _stack.entered.pop()


_stack = ScopeStack(AttrScope)
AttrScope._current = _stack
AttrScope.current = Innermost(_stack)
