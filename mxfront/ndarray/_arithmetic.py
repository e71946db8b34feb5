"""Python's operators on arrays, in the cases that the `dispatch` accelerator hands back."""

from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.operation import Operation, bind
from mxfront.ndarray._calls import F, store
from mxfront.ndarray._scopes import look_at

_NUMBERS = (float, int, np.number, np.bool_)
_OPERANDS = (array.Array, *_NUMBERS)
_BETWEEN_ARRAYS = {name: bind(operators.broadcasting, {}) for name, operators in BINARY.items()}
_LOGICAL = {f"bitwise_{word}": f"logical_{word}" for word in ("and", "or", "xor")}
_ALWAYS_OURS = BINARY.keys() - {"modulo", "power"}  # Even beside an array of `mx.np`.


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


def sign(this: Any, name: str, other: Any, reflected: bool) -> Any:
    """Like `combine`, with the signs that no one function of `BINARY` does."""
    if name not in _ALWAYS_OURS and type(other) is not type(this) and isinstance(other, type(this)):
        return other._combine(name, this, not reflected)  # The other dialect's rules win.
    if name in BINARY:
        return combine(this, name, other, reflected)
    lhs, rhs = (other, this) if reflected else (this, other)
    if name == "floor_divide":
        return floor_divide(lhs, rhs)
    if name == "matmul" and isinstance(other, array.Array):
        return F._matmul(lhs, rhs)
    return _bitwise(this, name, other) if name in _LOGICAL else NotImplemented


def _bitwise(this: Any, name: str, other: Any) -> Any:
    """Return `&`, `|` or `^`: bitwise on integers, and logical on floats, which masks here are."""
    logical = combine(this, _LOGICAL[name], other, False)  # It also checks the operands.
    if this._view.dtype.kind in "iu":
        look_at(this, other)
        getattr(np, name)(this._view, getattr(other, "_view", other), out=logical._view)
    return logical


def floor_divide(lhs: Any, rhs: Any) -> Any:
    """Return `lhs // rhs`, of which at least one is an array."""
    remainder = lhs % rhs
    if remainder._view.dtype.kind != "f":
        truncated = lhs / rhs
        return truncated - (lhs - truncated * rhs != remainder)
    quotient = (lhs - remainder) / rhs  # A whole number, but for rounding.
    whole = F.floor(quotient)
    return whole + (quotient - whole > 0.5)
