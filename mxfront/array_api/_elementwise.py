"""Functions of one or two arrays, element by element."""

import math
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.dtypes import FLOATS
from mxfront._core.errors import MXNetError
from mxfront._core.modes import QUIET, modes
from mxfront._core.namespaces import export_own
from mxfront._ops.numpy.elementwise import STANDARD
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Function, find
from mxfront.array_api._array import BY_UFUNC, DIALECT, Array
from mxfront.array_api._function import (
    converted,
    made,
    operand,
    promoted,
    scalar_or_operand,
)
from mxfront.numpy._array import PYTHON_NUMBERS
from mxfront.numpy._function import ShapeError
from mxfront.numpy._methods import named

_COMPLEX = (np.complex64, np.complex128)


def _declared(function: Function, name: str, result: str) -> Function:
    if isinstance(ufunc := getattr(np, name), np.ufunc):
        BY_UFUNC[ufunc] = function
    return named(function, name, f"Return {result}.")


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


def _unary(name: str, result: str, core: str | None = None, **attrs: str) -> Function:
    """Return a function that is an operator of the `core` for real floats, and else NumPy's."""
    by_numpy, operation = _gradient_free(name), core and bind(find(core), attrs)

    def function(x: Array, /) -> Any:
        x = operand(x)
        if operation and x._type in FLOATS:
            return (modes.lowering or dispatch).invoke(operation, (x,))[0]
        return by_numpy(x)

    return _declared(function, name, result)


def _binary(name: str, result: str, core: str | None = None) -> Function:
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

    return _declared(function, name, result)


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


abs = _unary("abs", "|x|", "abs")
acos = _unary("acos", "the inverse cosine", "arccos")
acosh = _unary("acosh", "the inverse of cosh", "arccosh")
asin = _unary("asin", "the inverse sine", "arcsin")
asinh = _unary("asinh", "the inverse of sinh", "arcsinh")
atan = _unary("atan", "the inverse tangent", "arctan")
atanh = _unary("atanh", "the inverse of tanh", "arctanh")
bitwise_invert = _unary("bitwise_invert", "~x")
ceil = _unary("ceil", "x rounded up", "ceil")
conj = _unary("conj", "the complex conjugate", "_copy")
cos = _unary("cos", "the cosine", "cos")
cosh = _unary("cosh", "the hyperbolic cosine", "cosh")
exp = _unary("exp", "e to the power x", "exp")
expm1 = _unary("expm1", "exp(x) - 1, precise near 0", "expm1")
floor = _unary("floor", "x rounded down", "floor")
imag = _unary("imag", "the imaginary part", "zeros_like")
isfinite = _unary("isfinite", "whether x is neither infinite nor NaN")
isinf = _unary("isinf", "whether x is infinite")
isnan = _unary("isnan", "whether x is NaN")
log = _unary("log", "the natural logarithm", "log")
log1p = _unary("log1p", "log(1 + x), precise near 0", "log1p")
log2 = _unary("log2", "the logarithm to base 2", "log2")
log10 = _unary("log10", "the logarithm to base 10", "log10")
logical_not = _unary("logical_not", "not x")
negative = _unary("negative", "-x", "negative")
positive = _unary("positive", "+x", "_copy")
real = _unary("real", "the real part", "_copy")
reciprocal = _unary("reciprocal", "1 / x", "reciprocal")
round = _unary("round", "the nearest integer; of two, the even one", "_around")
sign = _unary("sign", "x / |x|, or 0 at 0", "_step_ufunc", function="sign")
signbit = _unary("signbit", "whether the sign bit is set")
sin = _unary("sin", "the sine", "sin")
sinh = _unary("sinh", "the hyperbolic sine", "sinh")
sqrt = _unary("sqrt", "the square root", "sqrt")
square = _unary("square", "x * x", "square")
tan = _unary("tan", "the tangent", "tan")
tanh = _unary("tanh", "the hyperbolic tangent", "tanh")
trunc = _unary("trunc", "x rounded towards zero", "trunc")

add = _binary("add", "x1 + x2", "broadcast_add")
atan2 = _binary("atan2", "the angle of the point (x2, x1)", "_arctan2")
bitwise_and = _binary("bitwise_and", "x1 & x2")
bitwise_left_shift = _binary("bitwise_left_shift", "x1 << x2")
bitwise_or = _binary("bitwise_or", "x1 | x2")
bitwise_right_shift = _binary("bitwise_right_shift", "x1 >> x2")
bitwise_xor = _binary("bitwise_xor", "x1 ^ x2")
copysign = _binary("copysign", "|x1| with the sign of x2", "_copysign")
divide = _binary("divide", "x1 / x2", "broadcast_div")
equal = _binary("equal", "x1 == x2")
floor_divide = _binary("floor_divide", "x1 // x2", "_standard_floor_divide")
greater = _binary("greater", "x1 > x2")
greater_equal = _binary("greater_equal", "x1 >= x2")
hypot = _binary("hypot", "the length of the vector (x1, x2)", "broadcast_hypot")
less = _binary("less", "x1 < x2")
less_equal = _binary("less_equal", "x1 <= x2")
logaddexp = _binary("logaddexp", "log(exp(x1) + exp(x2)), without overflow", "_logaddexp")
logical_and = _binary("logical_and", "x1 and x2")
logical_or = _binary("logical_or", "x1 or x2")
logical_xor = _binary("logical_xor", "whether just one of x1 and x2 is true")
maximum = _binary("maximum", "the greater of x1 and x2", "broadcast_maximum")
minimum = _binary("minimum", "the lesser of x1 and x2", "broadcast_minimum")
multiply = _binary("multiply", "x1 * x2", "broadcast_mul")
nextafter = _binary("nextafter", "the next float after x1 towards x2", "_standard_nextafter")
not_equal = _binary("not_equal", "x1 != x2")
pow = _binary("pow", "x1 ** x2", "_standard_pow")
remainder = _binary("remainder", "x1 % x2, which has the sign of x2", "_standard_remainder")
subtract = _binary("subtract", "x1 - x2", "broadcast_sub")


def clip(x: Array, /, min: Any = None, max: Any = None) -> Any:
    """Return x limited to [min, max], in its own dtype. None is no limit."""
    result = x = operand(x)
    for limit, function in ((min, maximum), (max, minimum)):
        if type(limit) is int and x.dtype.kind in "iu":
            info = np.iinfo(x.dtype)
            limit = sorted((info.min, limit, info.max))[1]
        if limit is not None:
            result = function(result, limit)
    return x.copy() if result is x else converted(result, x.dtype)


export_own(globals())
