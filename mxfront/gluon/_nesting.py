"""A block's arguments and results, as a flat list and a form.

A form is a list of forms, or a number: 0 for an array or a symbol, -1 for None, and n for a symbol
with n > 1 outputs. Saved models hold forms, so the numbers are MXNet's.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias

from mxfront._core.dialects import is_numpy
from mxfront.gluon._types import Tensor
from mxfront.ndarray import NDArray
from mxfront.symbol import Symbol

Form: TypeAlias = int | list["Form"]

ONE, _NONE = 0, -1
_TENSORS, _LISTS = (NDArray, Symbol), (list, tuple)


def flatten(args: object, inout_str: str) -> tuple[list[Any], Form]:
    """Return the leaves of nested lists and tuples, and their form. `inout_str` names them."""
    leaves: list[Any] = []
    return leaves, _form(args, leaves, inout_str)


def _form(value: object, leaves: list[Any], role: str) -> Form:
    if isinstance(value, _LISTS):
        return [_form(item, leaves, role) for item in value]
    if value is not None and not isinstance(value, _TENSORS):
        raise ValueError(
            f"a hybridized block's {role} must be arrays, symbols or None, alone or in nested "
            f"lists; got {type(value).__name__}"
        )
    leaves.append(value)
    if value is None:
        return _NONE
    return len(value) if isinstance(value, Symbol) and len(value) > 1 else ONE


def regroup(args: Iterable[object], fmt: Form | None) -> Any:
    """Undo `flatten`, given an item for each output of a symbol. The Nones may be left out."""
    return _filled(fmt, iter([each for each in args if each is not None]))


def _filled(form: Form | None, leaves: Iterator[object]) -> object:
    if isinstance(form, list):
        return [_filled(item, leaves) for item in form]
    if form == _NONE:
        return None
    return next(leaves) if form == ONE else list(islice(leaves, form))


def without_trailing_nones(form: Form | None) -> Form | None:
    """Return the form of arguments as if the last ones that are None had been left out."""
    while isinstance(form, list) and form[-1:] == [_NONE]:
        form = form[:-1]
    return form


def tensors_in(values: Iterable[object]) -> list[Any]:
    """Return the arrays and symbols in nested lists that may hold anything."""
    found: list[Tensor] = []
    for value in values:
        if isinstance(value, _TENSORS):
            found.append(value)
        elif isinstance(value, _LISTS):
            found += tensors_in(value)
    return found


def to_numpy(tensor: Tensor) -> Any:
    """Return an array or a symbol as one of `mx.np`. An array of `mx.array_api` counts as one."""
    return tensor if is_numpy(tensor) else tensor.as_np_ndarray()


def nested(convert: Callable[[Tensor], Tensor], value: Any) -> Any:
    """Convert the arrays and symbols in nested lists and tuples that may hold anything."""
    if isinstance(value, _TENSORS):
        return convert(value)
    if type(value) in _LISTS:
        return type(value)([nested(convert, item) for item in value])
    return value
