"""Arrays that are made of nested lists, which may hold recorded arrays."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.dtypes import INEXACT
from mxfront._core.modes import QUIET, modes
from mxfront._ops.plan import StandIn
from mxfront.ndarray._calls import F, is_recorded
from mxfront.ndarray._scopes import is_mapped, unwatched, would_lose_gradient

_MAX_DEPTH = 64  # NumPy's limit on the number of axes.


def holds_gradient(value: object, depth: int = 0) -> bool:
    """Say whether a value is an array that the tape must follow, or lists or tuples with one.

    That is a recorded array of real or complex numbers, or any that `vmap` maps.
    """
    if isinstance(value, array.Array):
        return is_recorded(value) and (value._type in INEXACT or is_mapped(value))
    if not isinstance(value, list | tuple) or depth > _MAX_DEPTH:
        return False
    return any(holds_gradient(item, depth + 1) for item in value)


def arrays_in(value: object, depth: int = 0) -> Iterator[Any]:
    """Yield a value if it is an array, or else the arrays in its lists and tuples."""
    if isinstance(value, array.Array):
        yield value
    elif isinstance(value, list | tuple) and depth <= _MAX_DEPTH:
        for item in value:
            yield from arrays_in(item, depth + 1)


def is_read_as_numbers(value: object) -> bool:
    """Declare that a value is taken as plain numbers, and say whether that loses a gradient."""
    return holds_gradient(value) and would_lose_gradient(arrays_in(value), of_any_tape=True)


def assembled(nested: Any, make: Callable[[], Any]) -> Any:
    """Return the array that `make` builds of `nested`, with gradients flowing to its items."""
    if not (modes.recording and holds_gradient(nested)):
        return make()
    with unwatched():
        result = make()
    if result._type in INEXACT or modes.traces:
        like = StandIn(result.shape, result._type)
        joined = F.reshape_like(F.Concat(*_pieces(nested, result), dim=0), like)
        take_place(result, joined if result._type in INEXACT else F.BlockGrad(joined))
    return result


def take_place(fresh: array.Array, recorded: array.Array) -> None:
    """Put a new array where another of its shape and dtype is on the tape."""
    fresh._base, fresh._entry = None, recorded._entry


def _pieces(nested: Any, result: array.Array) -> Iterator[Any]:
    """Yield the items as vectors, on the tape where those are."""
    if not holds_gradient(nested):
        with unwatched():
            values = np.asarray(nested._view if isinstance(nested, array.Array) else nested)
        values = QUIET.copy().run(values.astype, result._type).ravel()
        yield array.wrap(values, result._dialect, result._context)
    elif isinstance(nested, array.Array):
        like = StandIn((nested.size,), result._type)
        yield F.reshape_like(
            nested if nested._type is like._type else F._cast_like(nested, like), like
        )
    else:
        for item in nested:
            yield from _pieces(item, result)
