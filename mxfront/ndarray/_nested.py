"""Arrays that are made of nested lists, which may hold recorded arrays."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.dtypes import FLOATS
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes, switched
from mxfront._ops.plan import StandIn
from mxfront.ndarray._calls import F, is_recorded

_MAX_DEPTH = 64  # NumPy's limit on the number of axes.


def holds_gradient(value: object, depth: int = 0) -> bool:
    """Say whether a value is a recorded array of floats, or lists or tuples with one in them."""
    if isinstance(value, array.Array):
        return value._type in FLOATS and is_recorded(value)
    if not isinstance(value, list | tuple) or depth > _MAX_DEPTH:
        return False
    return any(holds_gradient(item, depth + 1) for item in value)


def assembled(nested: Any, make: Callable[[], Any]) -> Any:
    """Return the array that `make` builds of `nested`, with gradients flowing to its items."""
    if not (modes.recording and holds_gradient(nested)):
        return make()
    with switched(recording=False, training=None):
        result = make()
    if result._view.dtype.kind == "c":
        raise MXNetError("complex numbers have no gradient: convert under autograd.pause()")
    if result._type in FLOATS:
        take_place(result, F.reshape_like(F.Concat(*_pieces(nested, result), dim=0), result))
    return result


def take_place(fresh: array.Array, recorded: array.Array) -> None:
    """Put a new array where another of its shape and dtype is on the tape."""
    fresh._base, fresh._entry = None, recorded._entry


def _pieces(nested: Any, result: array.Array) -> Iterator[Any]:
    """Yield vectors that are as long as the items, and on the tape where those are."""
    if not holds_gradient(nested):
        with switched(recording=False, training=None):
            size = np.size(nested._view if isinstance(nested, array.Array) else nested)
        yield array.wrap(np.zeros(size, result._type), result._dialect, result._context)
    elif isinstance(nested, array.Array):
        yield F.reshape_like(F._cast_like(nested, result), StandIn((nested.size,), result._type))
    else:
        for item in nested:
            yield from _pieces(item, result)
