"""Writes, which ONNX does not have. A placeholder that is written to gets another tensor.

Any other that may lie on the same memory then has no known value, and cannot be read.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from mxfront._ir.lowering import Placeholder
from mxfront._ops.exporting import Unexportable
from mxfront.onnx._export.data import Unusable, contents, leaves
from mxfront.onnx._export.tensor import Tensor

STALE = Unusable("it reads an array after a write through another view of the same memory")
_IMMUTABLE = (int, float, complex, np.generic, str, tuple)


class Memory:
    """Which placeholders may share memory."""

    def __init__(self) -> None:
        self._families: dict[int, list[Any]] = {}
        self._outside: dict[int, Any] = {}
        self.writes = 0
        self.before: dict[int, Any] = {}  # What the latest write replaced, by placeholder.

    def family(self, x: Placeholder) -> list[Any]:
        """Return those that may share memory with one, itself included."""
        return self._families.setdefault(id(x), [x])

    def unite(self, x: Placeholder, other: Placeholder) -> None:
        """Note that two may share memory."""
        small, large = sorted((self.family(x), self.family(other)), key=len)
        if small is not large:
            large += small
            self._families.update(dict.fromkeys(map(id, small), large))

    def viewing(self, result: Any, source: Any) -> Any:
        """Return a result, whose arrays may be views of another value."""
        for view in filter(is_memory, leaves(result)) if is_memory(source) else ():
            self.unite(view, source)
        return result

    def is_stale(self, x: Any) -> bool:
        """Say whether a write to another placeholder has made one unreadable."""
        return x._output is STALE

    def protected(self, value: Any) -> Any:
        """Return a value from outside the function, to which a write would outlast the call."""
        changeable = (x for x in contents(value) if not isinstance(x, _IMMUTABLE))
        self._outside.update((id(each), each) for each in changeable)
        return value

    def check_is_own(self, value: Any) -> None:
        """Refuse to change what is from outside."""
        family = self.family(value) if isinstance(value, Placeholder) else [value]
        if any(id(each) in self._outside for each in family):
            raise Unexportable(
                "it changes something outside the function, and a model has no state"
            )

    def write(self, x: Any, value: Tensor | Unusable) -> None:
        """Give a placeholder another value."""
        self.check_is_own(x)
        self.writes += 1
        self.before = {id(each): each._output for each in self.family(x)}
        for each in self.family(x):
            each._output = STALE
        x._output = value


def is_memory(value: Any) -> bool:
    """Say whether a value is an array that can be written to, as NumPy's elements cannot."""
    return isinstance(value, Placeholder) and bool(value.ndim or not value._dialect.strided_views)


@contextmanager
def undone(data: Any) -> Iterator[list[Any]]:
    """Take back the writes to the arrays in some data, for a path that may not run. Yield those."""
    arrays = list({id(x): x for x in contents(data) if isinstance(x, Placeholder)}.values())
    values = [x._output for x in arrays]
    try:
        with unchanged(data):
            yield arrays
    finally:
        for x, value in zip(arrays, values, strict=True):
            x._output = value


@contextmanager
def unchanged(data: Any) -> Iterator[None]:
    """Refuse a change to a list or a dict in some data, and take it back."""
    pairs = [(each, each.copy()) for each in contents(data) if type(each) in (list, dict, set)]
    try:
        yield
        if any(_items(new) != _items(old) for new, old in pairs):
            raise Unexportable("it changes a list or a dict in a branch or a loop of the model")
    finally:
        for new, old in pairs:
            new.clear()
            (new.extend if type(new) is list else new.update)(old)


def _items(container: Any) -> list[int]:
    return list(map(id, [*container, *(container.values() if type(container) is dict else ())]))
