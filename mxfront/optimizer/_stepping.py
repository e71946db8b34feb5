"""The one way by which an optimizer's arithmetic reaches a weight and its states."""

from collections.abc import Sequence
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np

from mxfront._core.accel import accelerators, array
from mxfront._core.errors import MXNetError
from mxfront._core.modes import QUIET
from mxfront._ops.registry import Array, Function, Operator
from mxfront.ndarray import NDArray

_is_contiguous = attrgetter("_contiguous")


def step(
    operator: Operator,
    weight: NDArray,
    grad: NDArray,
    states: Sequence[NDArray],
    attrs: dict[str, Any],
) -> None:
    """Take the step of an update operator, in place.

    It goes straight to the kernel: `mx.nd` would bind and plan anew for every learning rate.
    """
    _check(weight, grad, states)
    written = [weight, *states]
    views = weight._view, grad._view, *[state._view for state in states]
    in_c = _compiled(operator)
    if in_c and weight._type is np.float32 and all(map(_is_contiguous, (grad, *written))):
        array.write(written, in_c, attrs, *views)
    else:
        array.write(written, QUIET.copy().run, _store, operator, attrs, *views)


@cache
def _compiled(operator: Operator) -> Function | None:
    if accelerators()["kernels"] != "cython":
        return None
    from mxfront._backends.cpu.updates import in_place

    return in_place(operator)


def _store(operator: Operator, attrs: dict[str, Any], weight: Array, *others: Array) -> None:
    weight[...] = operator(weight, *others, **attrs)


def _check(weight: NDArray, grad: NDArray, states: Sequence[NDArray]) -> None:
    """Raise unless the gradient and the states have the shape and dtype of a float weight."""
    shape, dtype = weight.shape, weight._type
    for other in (grad, *states):
        if other.shape != shape or other._type is not dtype:
            raise MXNetError(
                f"cannot update a weight of {_kind(weight)} with "
                f"{'a gradient' if other is grad else 'an optimizer state'} of {_kind(other)}"
            )
    if not issubclass(dtype, np.floating):
        raise MXNetError(f"cannot update a weight of {_kind(weight)}: expected a float dtype")


def _kind(values: NDArray) -> str:
    return f"shape {values.shape} and dtype {np.dtype(values.dtype)}"
