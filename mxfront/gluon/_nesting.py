"""A block's arguments and results, as a flat list and a form.

A form is a list of forms, or a number: 0 for an array or a symbol, -1 for None, and n for a symbol
with n > 1 outputs. Saved models hold forms, so the numbers are MXNet's.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from mxfront.ndarray import NDArray
from mxfront.symbol import Symbol

_ONE, _NONE = 0, -1
_TENSORS, _LISTS = (NDArray, Symbol), (list, tuple)


def flatten(args: Any, inout_str: str) -> tuple[list[Any], Any]:
    """Return the leaves of nested lists and tuples, and their form. `inout_str` names them."""
    if type(args) is tuple and len(args) == 1 and isinstance(args[0], NDArray):  # Most calls.
        return [args[0]], [_ONE]
    leaves: list[Any] = []

    def form_of(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [form_of(item) for item in value]
        if value is not None and not isinstance(value, NDArray | Symbol):
            raise ValueError(
                f"a hybridized block's {inout_str} must be arrays, symbols or None, alone or in "
                f"nested lists; got {type(value).__name__}"
            )
        leaves.append(value)
        if value is None:
            return _NONE
        return len(value) if isinstance(value, Symbol) and len(value) > 1 else _ONE

    return leaves, form_of(args)


def regroup(args: Sequence[Any], fmt: Any) -> Any:
    """Undo `flatten`, given an item for each output of a symbol."""
    return _filled(fmt, iter(args))


def _filled(form: Any, leaves: Iterator[Any]) -> Any:
    if isinstance(form, list):
        return [_filled(item, leaves) for item in form]
    return next(leaves) if form in (_ONE, _NONE) else list(islice(leaves, form))


def regroup_outputs(outputs: Sequence[Any], form: Any) -> Any:
    """Like `regroup`, with no item for a None."""
    if form == _ONE:
        return outputs[0]
    present = iter(outputs)

    def filled(part: Any) -> Any:
        if isinstance(part, list):
            return [filled(item) for item in part]
        return None if part == _NONE else _filled(part, present)

    return filled(form)


def without_trailing_nones(form: list[Any]) -> list[Any]:
    """Return the form of arguments as if the last ones that are None had been left out."""
    while form and form[-1] == _NONE:
        form = form[:-1]
    return form


def tensors_in(values: Sequence[Any]) -> Iterator[NDArray | Symbol]:
    """Yield the arrays and symbols in nested lists that may hold anything."""
    for value in values:
        if isinstance(value, _TENSORS):
            yield value
        elif isinstance(value, _LISTS):
            yield from tensors_in(value)


def nested(convert: Callable[[Any], Any], value: Any) -> Any:
    """Convert the arrays and symbols in nested lists and tuples that may hold anything."""
    if isinstance(value, _TENSORS):
        return convert(value)
    if type(value) in _LISTS:
        return type(value)([nested(convert, item) for item in value])
    return value
