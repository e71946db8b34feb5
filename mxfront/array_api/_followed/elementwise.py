"""NumPy's ufuncs as operators, with NumPy's dtypes."""

import math
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.dtypes import FLOATS
from mxfront._core.errors import MXNetError
from mxfront._core.modes import QUIET, modes
from mxfront._ops.numpy.elementwise import STANDARD
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Function, find
from mxfront.array_api._array import DIALECT, Array
from mxfront.array_api._followed.operands import (
    made,
    operand,
    promoted,
    scalar_or_operand,
)
from mxfront.numpy._array import PYTHON_NUMBERS
from mxfront.numpy._function import ShapeError

_COMPLEX = (np.complex64, np.complex128)


def _run(operation: Operation, *inputs: Any) -> Any:
    try:
        return (modes.lowering or dispatch).invoke(operation, inputs)[0]
    except MXNetError as error:  # A misfit is a ValueError.
        raise ShapeError(*error.args) if type(error) is MXNetError else error from None


def _gradient_free(name: str) -> Function:
    """Return NumPy's function of some name, as one of arrays that gives a result off the tape."""
    is_ufunc = f"standard {name}" not in STANDARD
    attrs = {"function": name if is_ufunc else f"standard {name}"}
    step, of_complex = bind(find("_step_ufunc"), attrs), bind(find("_complex_ufunc"), attrs)

    def compute(*inputs: Any) -> Any:
        if is_ufunc and not (modes.lowering or inputs[0]._contiguous):
            # Dispatch would first copy it, which takes longer than most of these functions do.
            views = [x._view for x in inputs]
            return made(QUIET.copy().run(step.attrs["function"], *views), inputs[0]._context)
        is_complex = inputs[0]._type in _COMPLEX or inputs[-1]._type in _COMPLEX
        result = _run(of_complex if is_complex else step, *inputs)
        if modes.recording:
            result._entry = None
        return result

    return compute


def _unary(name: str, core: str | None = None, **attrs: str) -> Function:
    """Return a function that is an operator of the `core` for real floats, and else NumPy's."""
    by_numpy, operation = _gradient_free(name), core and bind(find(core), attrs)

    def function(x: Array, /) -> Any:
        x = operand(x)
        if operation and x._type in FLOATS:
            return (modes.lowering or dispatch).invoke(operation, (x,))[0]
        return by_numpy(x)

    return function


def _binary(name: str, core: str | None = None) -> Function:
    """Like `_unary`, for two operands, of which one may be a Python scalar."""
    by_numpy, operation, ufunc = (
        _gradient_free(name),
        core and bind(find(core), {}),
        getattr(np, name),
    )

    def function(x1: Any, x2: Any, /) -> Any:
        lhs, rhs = scalar_or_operand(x1), scalar_or_operand(x2)
        if operation and (_is_real_float(lhs) or _is_real_float(rhs)):
            if getattr(lhs, "_type", 0) is not getattr(rhs, "_type", 1):
                lhs, rhs = promoted(lhs, rhs)  # It refuses to make a recorded array complex.
            if lhs._type in FLOATS:
                return _run(operation, lhs, rhs)
        if type(lhs) in PYTHON_NUMBERS:
            lhs = operand(lhs) if type(rhs) in PYTHON_NUMBERS else _beside(lhs, rhs, ufunc)
        return by_numpy(lhs, _beside(rhs, lhs, ufunc) if type(rhs) in PYTHON_NUMBERS else rhs)

    return function


def _is_real_float(x: Any) -> bool:
    return type(x) is float or getattr(x, "_type", None) in FLOATS


def _beside(number: Any, other: Array, ufunc: np.ufunc) -> Any:
    """Return a Python scalar as an array that does the same as it does beside another."""
    number = bool(number) if ufunc.__name__.startswith("logical") else number
    try:
        values = QUIET.copy().run(np.array, number, np.result_type(other._type, number))
    except OverflowError:  # NumPy raises it again, unless the result is a test or a float.
        dtype = QUIET.copy().run(ufunc, np.zeros(0, other._type), number).dtype
        limit = math.inf if number > 0 else -math.inf
        values = np.array(limit) if dtype.kind == "b" else QUIET.copy().run(np.array, number, dtype)
    return array.wrap(values, DIALECT, other._context)


# For each ufunc, the operator that serves for real floats. None: there is no gradient.
_UNARY = {
    **{name: name for name in (
        "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctanh", "ceil", "cos", "cosh", "exp",
        "expm1", "floor", "log", "log1p", "log2", "log10", "negative", "reciprocal", "sin", "sinh",
        "sqrt", "square", "tan", "tanh", "trunc",
    )},
    **dict.fromkeys(("invert", "isfinite", "isinf", "isnan", "logical_not", "signbit")),
    "absolute": "abs", "conjugate": "_copy", "positive": "_copy",
}  # fmt: skip
_BINARY = {
    **dict.fromkeys((
        "bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift", "equal", "greater",
        "greater_equal", "less", "less_equal", "not_equal", "logical_and", "logical_or",
        "logical_xor",
    )),
    "add": "broadcast_add", "subtract": "broadcast_sub", "multiply": "broadcast_mul",
    "divide": "broadcast_div", "hypot": "broadcast_hypot", "maximum": "broadcast_maximum",
    "minimum": "broadcast_minimum", "arctan2": "_arctan2", "copysign": "_copysign",
    "logaddexp": "_logaddexp", "floor_divide": "_standard_floor_divide",
    "nextafter": "_standard_nextafter", "power": "_standard_pow",
    "remainder": "_standard_remainder",
}  # fmt: skip

BY_UFUNC: dict[np.ufunc, Function] = {
    **{getattr(np, name): _unary(name, core) for name, core in _UNARY.items()},
    **{getattr(np, name): _binary(name, core) for name, core in _BINARY.items()},
    np.sign: _unary("sign", "_step_ufunc", function="sign"),
}
