"""The one way by which an optimizer's arithmetic reaches a weight and its states."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from mxfront._core.accel import array, native_kernels
from mxfront._core.errors import MXNetError
from mxfront._core.modes import QUIET
from mxfront._ops.registry import Array, Operator
from mxfront._ops.updates import common
from mxfront.ndarray import NDArray

if TYPE_CHECKING:
    from mxfront._backends.cpu.updates import Steps

_native = cache(native_kernels)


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
    if one_pass := OnePass.over(operator, [weight, grad, *states], 1):
        one_pass.take([one_pass.numbers(attrs)])
        return
    _check(weight, grad, states)
    views = weight._view, grad._view, *[state._view for state in states]
    array.write([weight, *states], QUIET.copy().run, _store, operator, attrs, *views)


class OnePass:
    """An operator's step on several weights, which is one call of a C kernel."""

    __slots__ = ("_defaults", "_steps", "_views", "_written")

    _defaults: dict[str, Any]
    _steps: "Steps"
    _views: list[Array]
    _written: list[NDArray]

    @classmethod
    def over(cls, operator: Operator, arrays: list[NDArray], count: int) -> "OnePass | None":
        """Return the pass, if the kernel takes these arrays.

        They are `count` weights, then their gradients, and then each of their states likewise.
        """
        steps, views = _compiled(operator), [each._view for each in arrays]
        if steps is None or not _native().can_update(views, count):
            return None
        self = cls()
        self._defaults, self._steps, self._views = operator.defaults, steps, views
        self._written = arrays[:count] + arrays[2 * count :]
        return self

    def numbers(self, attrs: dict[str, Any]) -> Any:
        """Return the operator's attributes in the kernel's form."""
        return self._steps.numbers(self._defaults | attrs)

    def take(self, numbers: list[Any]) -> None:
        """Take the step, given the `numbers` of each weight."""
        array.write(self._written, self._steps.take, numbers, self._views)


@cache
def _compiled(operator: Operator) -> "Steps | None":
    if _native() is None:
        return None
    from mxfront._backends.cpu.updates import STEPS

    return STEPS.get(operator)


def squared_length(values: NDArray) -> float:
    """Return the sum of the squares of an array's elements."""
    is_compiled = values._type is np.float32 and _native()
    measure: Callable[[Array], float] = (is_compiled or common).squared_length
    return measure(values._view)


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
