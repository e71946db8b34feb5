"""Functions of two operands, element by element."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from mxfront._core.accel import dispatch
from mxfront._core.dtypes import FLOATS, DType
from mxfront._core.modes import modes
from mxfront._ops.scalars import for_arithmetic, for_comparison, in_range
from mxfront.ndarray._arithmetic import operation_for
from mxfront.numpy._array import PYTHON_NUMBERS, cast, from_values
from mxfront.numpy._function import F, Operand, Tensor
from mxfront.numpy._promotion import common_dtype, in_dtype, inexact, kind_of
from mxfront.numpy._ufuncs import binary, on_complex, stepwise

__all__ = [
    "add", "arctan2", "bitwise_and", "bitwise_or", "bitwise_xor", "copysign", "divide", "divmod",
    "equal", "float_power", "floor_divide", "fmax", "fmin", "fmod", "gcd", "greater",
    "greater_equal", "hypot", "lcm", "ldexp", "left_shift", "less", "less_equal", "logaddexp",
    "logical_and", "logical_or", "logical_xor", "maximum", "minimum", "mod", "multiply",
    "not_equal", "power", "remainder", "right_shift", "subtract", "true_divide",
]  # fmt: skip

Compute: TypeAlias = Callable[[Any, Any], Any]

_HOLOMORPHIC = ("add", "subtract", "multiply", "divide", "power")


def _dtype(x1: Operand, x2: Operand) -> DType:
    """Return the dtype of arithmetic, in which a bool that is a number counts as an integer."""
    return common_dtype(*[int(x) if type(x) is bool else x for x in (x1, x2)])


def _combined(core: str, this: Tensor, other: Any, reflected: bool) -> Any:
    """Apply one of `BINARY` to an array, and to another of its dtype or a number."""
    operation, inputs = operation_for(this, core, other, reflected)
    return (modes.lowering or dispatch).invoke(operation, inputs)[0]


def _arithmetic(core: str, name: str, fractions: bool = False) -> Compute:
    """Return one of the core's functions, with promotion. NumPy's serves the dtypes it lacks."""

    def compute(x1: Operand, x2: Operand) -> Tensor:
        this, other, reflected = (x2, x1, True) if type(x1) in PYTHON_NUMBERS else (x1, x2, False)
        is_real = type(other) in (int, float)
        if this._type in FLOATS and (is_real or getattr(other, "_type", None) is this._type):
            return _combined(core, this, other, reflected)
        dtype = inexact(_dtype(x1, x2)) if fractions else _dtype(x1, x2)
        if kind_of(dtype) == "c":
            lhs, rhs = in_dtype((x1, x2), dtype)
            is_smooth = core in _HOLOMORPHIC
            return _combined(core, lhs, rhs, False) if is_smooth else on_complex(name, lhs, rhs)
        if is_real:
            return _combined(core, cast(this, dtype), other, reflected)
        lhs, rhs = in_dtype((x1, x2), dtype)
        return _combined(core, lhs, rhs, False)

    return compute


def _in(dtype: DType, compute: Compute, x1: Operand, x2: Operand) -> Tensor:
    """Compute in a dtype; or if a number is beyond its range, in a wider one and then round."""
    number, wide = x1 if type(x1) in PYTHON_NUMBERS else x2, dtype
    if type(number) in (int, float) and not in_range(number, dtype):
        wide = type(for_arithmetic(number, dtype))
    return cast(compute(*in_dtype((x1, x2), wide)), dtype)


def _in_floats(compute: Compute) -> Compute:
    return lambda x1, x2: _in(inexact(_dtype(x1, x2)), compute, x1, x2)


def _on_integers(name: str) -> Compute:
    def compute(x1: Operand, x2: Operand) -> Tensor:
        # A graph saves True as 1, which must leave a mask a mask.
        operands = [bool(x) if type(x) is int and x in (0, 1) else x for x in (x1, x2)]
        return _in(common_dtype(*operands), partial(stepwise, name), *operands)

    return compute


def _floor_divide(x1: Operand, x2: Operand) -> Tensor:
    return _in(_dtype(x1, x2), partial(stepwise, "floor_divide"), x1, x2)


def _promoting(operator: Compute) -> Compute:
    return lambda x1, x2: _in(common_dtype(x1, x2), operator, x1, x2)


def _ldexp(x1: Operand, x2: Operand) -> Tensor:
    # In two steps, since the power alone may be out of range where the product is not.
    half = F.floor(x2 / 2)
    return x1 * 2**half * 2 ** (x2 - half)


def _float_power(x1: Operand, x2: Operand) -> Tensor:
    return power(*in_dtype((x1, x2), np.result_type(_dtype(x1, x2), np.float64).type))


def _like_core(name: str, doc: str, core: str | None = None, **kwargs: Any) -> Any:
    mirror = name if kwargs.pop("commutes", False) else None
    return binary(name, doc, _arithmetic(core or name, name, **kwargs), mirror)


add = _like_core("add", "Return x1 + x2.", commutes=True)
subtract = _like_core("subtract", "Return x1 - x2.")
multiply = _like_core("multiply", "Return x1 * x2.", commutes=True)
divide = true_divide = _like_core(
    "true_divide", "Return x1 / x2; of integers, as float32.", "divide", fractions=True
)
mod = remainder = _like_core("mod", "Return x1 % x2, or 0 where x2 is 0.", "modulo")
power = _like_core("power", "Return x1 ** x2.")
maximum = _like_core("maximum", "Return the greater of each pair, or its NaN.", commutes=True)
minimum = _like_core("minimum", "Return the lesser of each pair, or its NaN.", commutes=True)
hypot = _like_core("hypot", "Return the length of (x1, x2).", fractions=True, commutes=True)

floor_divide = binary("floor_divide", "Return x1 // x2.", _floor_divide)
fmod = binary("fmod", "Return the remainder of x1 / x2, with the sign of x1.", _promoting(F._fmod))
fmax = binary("fmax", "Return the greater of each pair, passing over a NaN.", _promoting(F._fmax))
fmin = binary("fmin", "Return the lesser of each pair, passing over a NaN.", _promoting(F._fmin))
arctan2 = binary("arctan2", "Return the angle of the point (x2, x1).", _in_floats(F._arctan2))
copysign = binary("copysign", "Return x1 with the sign of x2.", _promoting(F._copysign))
logaddexp = binary("logaddexp", "Return log(exp(x1) + exp(x2)).", _in_floats(F._logaddexp))
ldexp = binary("ldexp", "Return x1 * 2 ** x2.", _in_floats(_ldexp))
float_power = binary(
    "float_power", "Return x1 ** x2 in double precision.", _float_power, exact=True
)


def divmod(x1: Operand, x2: Operand) -> Any:
    """Return x1 // x2 and x1 % x2."""
    return floor_divide(x1, x2), mod(x1, x2)


def _integral(name: str, result: str, commutes: bool = True) -> Any:
    return binary(name, f"Return {result}.", _on_integers(name), name if commutes else None)


bitwise_and = _integral("bitwise_and", "x1 & x2")
bitwise_or = _integral("bitwise_or", "x1 | x2")
bitwise_xor = _integral("bitwise_xor", "x1 ^ x2")
left_shift = _integral("left_shift", "x1 << x2", commutes=False)
right_shift = _integral("right_shift", "x1 >> x2", commutes=False)
gcd = _integral("gcd", "the greatest common divisor")
lcm = _integral("lcm", "the least common multiple")


def _test(name: str, claim: str, mirror: str | None = None) -> Any:
    def beside(other: Any, this: Tensor) -> Tensor:
        """Return an operand as an array that compares with the other as it does."""
        if type(other) not in PYTHON_NUMBERS:
            return other
        if type(other) is not complex and kind_of(this._type) != "c":
            return from_values(for_comparison(other, this._type), this._context)
        return from_values(np.array(other, np.result_type(this._type, other)), this._context)

    def compute(x1: Operand, x2: Operand) -> Tensor:
        return stepwise(name, beside(x1, x2), beside(x2, x1))

    return binary(name, f"Say where {claim}.", compute, mirror or name, exact=True)


equal = _test("equal", "x1 == x2")
not_equal = _test("not_equal", "x1 != x2")
greater = _test("greater", "x1 > x2", "less")
less = _test("less", "x1 < x2", "greater")
greater_equal = _test("greater_equal", "x1 >= x2", "less_equal")
less_equal = _test("less_equal", "x1 <= x2", "greater_equal")
logical_and = _test("logical_and", "neither operand is 0")
logical_or = _test("logical_or", "either operand is not 0")
logical_xor = _test("logical_xor", "just one operand is 0")
