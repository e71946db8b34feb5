"""What a graph took for granted about Python's names and objects, and whether that still holds."""

import operator
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from types import CellType, MethodType
from typing import Any

import numpy as np

from mxfront._ir.values import record_of

PLAIN = (int, float, complex, str, np.generic, type(None))


@dataclass(frozen=True, eq=False, slots=True)
class Assumption:
    """Something that was read while a graph was made: how to read it, and what it was."""

    name: str
    read: Callable[[], Any]
    value: Any = True


def reader(function: Any, name: str) -> Callable[[], Any]:
    """Return what looks up a name outside a function. Raise KeyError if there is none now."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    scope, built_in = function.__globals__, function.__builtins__
    if name in cells:
        if cells[name] == CellType():  # It is empty.
            raise KeyError(name)
        return partial(getattr, cells[name], "cell_contents")
    if name in scope:
        return partial(scope.__getitem__, name)
    return partial(scope.get, name, built_in[name])


def assumed(
    name: str, read: Callable[[], Any], value: Any, held: Container[int] | None = None
) -> Iterator[Assumption]:
    """Yield that `read` gives `value`, and that no container within that changes.

    With `held`, the graph reads NumPy's arrays as it runs, and the containers with those ids.
    """
    yield Assumption(name, read, value)
    for each in parts_of(value):
        if isinstance(each, np.ndarray) and held is not None:
            yield Assumption(name, partial(_has_shape, each, each.shape))
        elif isinstance(each, np.ndarray):
            yield Assumption(name, partial(_has_bytes, each, each.tobytes()))
        elif isinstance(each, list | dict | set) and id(each) not in (held or ()):
            yield Assumption(name, partial(_has_items, each, _items(each)))


def parts_of(value: Any) -> Iterator[Any]:
    """Yield a value, and once each, all that its containers and frozen dataclasses hold."""
    todo, seen = [value], {id(value)}
    for each in todo:
        yield each
        for item in _items(each):
            if id(item) not in seen:
                seen.add(id(item))
                todo.append(item)


def _items(value: Any) -> tuple[Any, ...]:
    if isinstance(value, tuple | list | set):
        return tuple(value)
    if isinstance(value, dict):
        return (*value, *value.values())
    record = record_of(type(value))
    return tuple([getattr(value, name) for name in record.fields]) if record else ()


def _has_items(container: Any, items: tuple[Any, ...]) -> bool:
    now = _items(container)
    return len(now) == len(items) and all(map(operator.is_, now, items))


def _has_shape(values: Any, earlier: tuple[int, ...]) -> bool:
    return bool(values.shape == earlier)


def _has_bytes(values: Any, earlier: bytes) -> bool:
    return bool(values.tobytes() == earlier)


def broken(assumptions: Iterable[Assumption]) -> str | None:
    """Return the name of something that has changed, if anything has."""
    for each in assumptions:
        try:
            now = each.read()
        except (LookupError, AttributeError, ValueError):
            return each.name
        if now is not each.value and not _is_same(now, each.value):
            return each.name
    return None


def _is_same(now: Any, earlier: Any) -> bool:
    if isinstance(now, MethodType):  # It is bound anew at each reading.
        return bool(now == earlier)
    return isinstance(now, PLAIN) and repr(now) == repr(earlier)


def distinct(lists: Iterable[Iterable[Assumption]]) -> list[Assumption]:
    """Return the assumptions of several lists, each once."""
    return list({each: None for listed in lists for each in listed})
