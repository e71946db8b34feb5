"""The gradients of evenly spaced numbers, whose bounds may be recorded arrays.

`make` gives the values, in whatever dialect and by whatever rounding.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._core.modes import modes
from mxfront.ndarray._nested import arrays_in, holds_gradient, take_place
from mxfront.ndarray._scopes import look_at, unwatched
from mxfront.numpy._array import asarray, cast, from_values
from mxfront.numpy._shaping import broadcast_to, moveaxis


def counted(make: Callable[[], Any], start: Any, step: Any, axis: int = 0) -> Any:
    """Return what `make` gives, with the gradient of `start + i * step` along an axis."""
    if not modes.recording:
        return make()
    look_at(*arrays_in((start, step)))  # They may decide the size.
    with unwatched():
        result = make()
    if holds_gradient((start, step)) and result._type in FLOATS:
        shape = np.moveaxis(result._view, axis, 0).shape
        counts = from_values(np.arange(float(shape[0])).reshape(-1, *[1] * len(shape[1:])))
        line = broadcast_to(_wide(start) + counts * _wide(step), shape)
        take_place(result, cast(moveaxis(line, 0, axis), result._type))
    return result


def spaced(make: Callable[[], Any], start: Any, stop: Any, steps: int, axis: int = 0) -> Any:
    """Return what `make` gives, with the gradient of going from `start` to `stop` in steps."""
    if not (modes.recording and holds_gradient((start, stop))):
        return make()
    return counted(make, start, (_wide(stop) - _wide(start)) / max(steps, 1), axis)


def _wide(bound: Any) -> Any:
    return cast(asarray(bound), np.float64)
