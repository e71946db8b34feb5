"""The one way by which an optimizer's arithmetic reaches a weight and its states."""

from collections.abc import Callable, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np

from mxfront._accel import accelerators, array
from mxfront._modes import QUIET
from mxfront.base import MXNetError
from mxfront.ndarray import NDArray
from mxfront.ops import registry

_is_contiguous = attrgetter("_contiguous")


def fused(
    name: str, weight: NDArray, grad: NDArray, states: Sequence[NDArray], attrs: dict[str, Any]
) -> None:
    """Take the step of the update operator `name`, in place.

    It goes straight to the kernel: `mx.nd` would bind and plan anew for every learning rate.
    """
    in_c = _compiled(name)
    written = [weight, *states]
    is_compact = all(map(_is_contiguous, (grad, *written)))
    if in_c is None or weight._type is not np.float32 or not is_compact:
        step(registry.find(name), weight, grad, states, attrs)
        return
    check(weight, grad, states)
    array.write(written, in_c, attrs, weight._view, grad._view, *[state._view for state in states])


@cache
def _compiled(name: str) -> Callable[..., Any] | None:
    if accelerators()["kernels"] != "cython":
        return None
    from mxfront.ops.tuned.updates import in_place

    return in_place(registry.find(name))


def step(
    kernel: Callable[..., Any],
    weight: NDArray,
    grad: NDArray,
    states: Sequence[NDArray],
    attrs: dict[str, Any],
) -> None:
    """Take the step of a NumPy function that updates the states and returns the new weight."""
    check(weight, grad, states)
    views = weight._view, grad._view, [state._view for state in states]
    array.write([weight, *states], QUIET.copy().run, _store, kernel, *views, attrs)


def check(weight: NDArray, grad: NDArray, states: Sequence[NDArray]) -> None:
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


def _store(kernel: Callable[..., Any], weight: Any, grad: Any, states: Any, attrs: Any) -> None:
    weight[...] = kernel(weight, grad, *states, **attrs)


def _kind(values: NDArray) -> str:
    return f"shape {values.shape} and dtype {np.dtype(values.dtype)}"
