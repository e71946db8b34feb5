"""NumPy's ufuncs as operators, with NumPy's dtypes."""

import math
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.dtypes import COMPLEX, FLOATS, INEXACT
from mxfront._core.errors import MXNetError
from mxfront._core.modes import QUIET, modes
from mxfront._ops.arithmetic import BINARY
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
from mxfront.array_api._mirroring import mirrored
from mxfront.numpy._array import PYTHON_NUMBERS
from mxfront.numpy._function import ShapeError
from mxfront.numpy._plain import refuse_recorded


def _run(operation: Operation, *inputs: Any) -> Any:
    try:
        return (modes.lowering or dispatch).invoke(operation, inputs)[0]
    except MXNetError as error:  # A misfit is a ValueError.
        raise ShapeError(*error.args) if type(error) is MXNetError else error from None


def gradient_free(name: str) -> Function:
    """Return NumPy's function of some name, for arrays whose gradient it does not pass on."""
    is_ufunc = f"standard {name}" not in STANDARD
    attrs = {"function": name if is_ufunc else f"standard {name}"}
    step, of_complex = bind(find("_step_ufunc"), attrs), bind(find("_complex_ufunc"), attrs)
    is_test = all(loop.endswith("?") or "O" in loop for loop in getattr(np, name).types)

    def compute(*inputs: Any) -> Any:
        is_complex = not is_test and (inputs[0]._type in COMPLEX or inputs[-1]._type in COMPLEX)
        if is_complex and not modes.lowering:
            refuse_recorded(name, inputs)
        if modes.lowering or modes.traces:
            return _run(of_complex if is_complex else step, *inputs)
        views = [x._view for x in inputs]
        return made(QUIET.copy().run(step.attrs["function"], *views), inputs[0]._context)

    return compute


def _unary(name: str, core: str | None = None, **attrs: str) -> Function:
    """Return a function that is an operator of the `core` for real floats, and else NumPy's."""
    by_numpy, operation = gradient_free(name), core and bind(find(core), attrs)
    of_complex = _OF_COMPLEX.get(name, core if name in _HOLOMORPHIC else None)
    operations: dict[Any, Any] = dict.fromkeys(FLOATS if core else (), operation)
    operations |= dict.fromkeys(
        COMPLEX if of_complex else (), of_complex and bind(find(of_complex), {})
    )
    has_special_cases = f"standard {name}" in STANDARD

    def function(x: Array, /) -> Any:
        x = operand(x)
        chosen = operations.get(x._type)
        if chosen is None or (has_special_cases and modes.lowering and x._type in COMPLEX):
            return by_numpy(x)
        return (modes.lowering or dispatch).invoke(chosen, (x,))[0]

    return function


def _binary(name: str, core: str | None = None) -> Function:
    """Like `_unary`, for two operands, of which one may be a Python scalar."""
    by_numpy, operation = gradient_free(name), core and bind(find(core), {})
    ufunc, dtypes = getattr(np, name), INEXACT if name in _HOLOMORPHIC else FLOATS

    def function(x1: Any, x2: Any, /) -> Any:
        lhs, rhs = scalar_or_operand(x1), scalar_or_operand(x2)
        if operation and (_is_inexact(lhs) or _is_inexact(rhs)):
            if getattr(lhs, "_type", 0) is not getattr(rhs, "_type", 1):
                lhs, rhs = promoted(lhs, rhs)
            if lhs._type in dtypes:
                return _run(operation, lhs, rhs)
        if type(lhs) in PYTHON_NUMBERS:
            lhs = operand(lhs) if type(rhs) in PYTHON_NUMBERS else _beside(lhs, rhs, ufunc)
        return by_numpy(lhs, _beside(rhs, lhs, ufunc) if type(rhs) in PYTHON_NUMBERS else rhs)

    return function


def _is_inexact(x: Any) -> bool:
    return type(x) in (float, complex) or getattr(x, "_type", None) in INEXACT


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
_HOLOMORPHIC = frozenset((
    *(_UNARY.keys() - {"ceil", "floor", "trunc"} - {name for name in _UNARY if not _UNARY[name]}),
    "add", "subtract", "multiply", "divide", "power",
))  # fmt: skip
_OF_COMPLEX = {"absolute": "_magnitude", "conjugate": "_conjugate"}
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
}
_real_sign, _any_power = _unary("sign", "_step_ufunc", function="sign"), BY_UFUNC[np.power]
_SQUARE = bind(find("square"), {})


def _sign(x: Any) -> Any:
    if modes.lowering or (x := operand(x))._type not in COMPLEX:
        return _real_sign(x)
    size = abs(x)
    return x / (size + (size == 0))


def _power(x1: Any, x2: Any) -> Any:
    if type(x1) is not Array or type(x2) not in (int, float) or x1._type not in FLOATS:
        return _any_power(x1, x2)
    # These have far cheaper gradients than a power of two arrays.
    return _run(_SQUARE if x2 == 2 else bind(BINARY["power"].scalar, {"scalar": x2}), x1)


BY_UFUNC |= {np.sign: _sign, np.power: _power}


def _of_doubles(ufunc: np.ufunc) -> Function:
    operation, strided = bind(find(str(_BINARY[ufunc.__name__])), {}), mirrored(ufunc)

    def function(x1: Any, x2: Any) -> Any:
        if type(x1) is not Array:
            if type(x2) is not Array or type(x1) not in _DOUBLES:
                return None
            x1 = array.wrap(np.array(x1, np.float64), DIALECT, x2._context)
        elif type(x2) is not Array:
            if type(x2) not in _DOUBLES:
                return None
            x2 = array.wrap(np.array(x2, np.float64), DIALECT, x1._context)
        if not x1._type is x2._type is np.float64:
            return None
        if (x1._contiguous or x1.size < _MANY) and (x2._contiguous or x2.size < _MANY):
            return _run(operation, x1, x2)
        result = strided(array.alias(x1), array.alias(x2))  # An operator would copy them first.
        dispatch.record(operation, (x1, x2), (result,))
        return result

    return function


_MANY = 4096
_DOUBLES = (float, int, np.float64)
# The commonest calls, with nothing to convert. Each gives None for any other operands.
QUICK: dict[np.ufunc, Function] = {
    ufunc: _of_doubles(ufunc) for ufunc in (np.add, np.subtract, np.multiply, np.divide)
}
QUICK[np.power] = lambda x1, x2: (
    _power(x1, x2) if type(x1) is Array and type(x2) in (int, float) else None
)
QUICK |= {
    ufunc: lambda x, function=function: function(x) if type(x) is Array else None
    for ufunc, function in BY_UFUNC.items()
    if ufunc.nin == 1
}
