"""Python's operators on arrays, in the cases that the `dispatch` accelerator hands back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.operation import Operation, bind
from mxfront.ndarray._calls import F, store

_NUMBERS = (float, int, np.number, np.bool_)
_OPERANDS = (array.Array, *_NUMBERS)
_BETWEEN_ARRAYS = {name: bind(operators.broadcasting, {}) for name, operators in BINARY.items()}


def operation_for(
    this: Any, name: str, other: Any, reflected: bool
) -> tuple[Operation, tuple[Any, ...]]:
    """Return the operation and the inputs that combine an array with an array or a number."""
    if isinstance(other, _NUMBERS):
        op = BINARY[name].reflected if reflected else BINARY[name].scalar
        return bind(op, {"scalar": other}), (this,)
    return _BETWEEN_ARRAYS[name], (other, this) if reflected else (this, other)


def combine(this: Any, name: str, other: Any, reflected: bool, in_place: bool = False) -> Any:
    """Apply a function of two operands to an array and an array or number."""
    if not isinstance(other, _OPERANDS):
        raise TypeError(f"{name}: expected an NDArray or a number, got {type(other).__name__}")
    operation, inputs = operation_for(this, name, other, reflected)
    return store(operation, inputs, this) if in_place else dispatch.invoke(operation, inputs)[0]


def combine_in_place(this: Any, name: str, other: Any) -> Any:
    """Like `combine`, with the result written to `this`."""
    return combine(this, name, other, reflected=False, in_place=True)


def method(name: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    """Return the special method for a function of two operands."""
    return lambda self, other: combine(self, name, other, reflected)


def bitwise_method(name: str, ufunc: np.ufunc) -> Callable[[Any, Any], Any]:
    """Return `&`, `|` or `^`: bitwise on integers, and logical on floats, which masks here are."""

    def bitwise(self: Any, other: Any) -> Any:
        logical = combine(self, name, other, False)  # It also checks the operands.
        if self._view.dtype.kind in "iu":
            ufunc(self._view, getattr(other, "_view", other), out=logical._view)
        return logical

    return bitwise


def floor_divide(lhs: Any, rhs: Any) -> Any:
    """Return `lhs // rhs`, of which at least one is an array."""
    remainder = lhs % rhs
    if remainder._view.dtype.kind != "f":
        truncated = lhs / rhs
        return truncated - (lhs - truncated * rhs != remainder)
    quotient = (lhs - remainder) / rhs  # A whole number, but for rounding.
    whole = F.floor(quotient)
    return whole + (quotient - whole > 0.5)
