"""Tuples, lists and other data, which a model does not have: it has just the leaves."""

import dataclasses
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from mxfront._ir.lowering import Placeholder
from mxfront.onnx._export.numbers import Number

ABSENT: Any = object()  # What a path has for data that only another path gives.


class Unusable(NamedTuple):
    """A value that a model cannot hold. That matters only if it is read."""

    reason: str


def _parts(value: Any) -> tuple[Hashable, Sequence[Any]]:
    """Return the form and the fields of data. A leaf has no form."""
    if isinstance(value, tuple | list) and not isinstance(value, Unusable):
        return (type(value), len(value)), value
    if type(value) is dict:
        return (dict, *value), list(value.values())
    if isinstance(value, slice):
        return slice, [value.start, value.stop, value.step]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return type(value), [getattr(value, each.name) for each in dataclasses.fields(value)]
    return None, ()


def _like(model: Any, fields: list[Any]) -> Any:
    if type(model) is dict:
        return dict(zip(model, fields, strict=True))
    return type(model)(fields) if type(model) in (tuple, list) else type(model)(*fields)


def mapped(function: Callable[..., Any], *values: Any) -> Any:
    """Apply a function to the leaves in the same places. It gets whole data where forms differ."""
    present = [value for value in values if value is not ABSENT]
    forms, fields = zip(*map(_parts, present), strict=True)
    if forms[0] is None or len(set(forms)) > 1:
        return function(*values)
    columns = [[ABSENT] * len(fields[0]) if x is ABSENT else _parts(x)[1] for x in values]
    new = [mapped(function, *row) for row in zip(*columns, strict=True)]
    is_same = all(a is b for a, b in zip(new, fields[0], strict=True))
    return present[0] if is_same else _like(present[0], new)


def contents(value: Any) -> list[Any]:
    """Return a value and all that it holds, at any depth."""
    return [value, *(each for field in _parts(value)[1] for each in contents(field))]


def leaves(value: Any) -> list[Any]:
    """Return those of the contents that are no data."""
    return [each for each in contents(value) if _parts(each)[0] is None]


def is_readable(value: Any) -> bool:
    """Say whether a leaf is one that the model computes, and has a known value."""
    return is_dynamic(value) and not isinstance(getattr(value, "_output", None), Unusable)


def is_dynamic(value: Any) -> bool:
    """Say whether a leaf is one that the model computes."""
    return isinstance(value, Placeholder | Number)
