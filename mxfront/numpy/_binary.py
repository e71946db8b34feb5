"""Functions of two operands, element by element."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from mxfront._dtypes import FLOATS, DType
from mxfront._modes import modes
from mxfront.ndarray._arithmetic import combine
from mxfront.numpy._array import cast, from_values, ndarray
from mxfront.numpy._function import F
from mxfront.numpy._moving import on_tape
from mxfront.numpy._plain import plain
from mxfront.numpy._promotion import common_dtype, in_dtype, inexact, kind_of
from mxfront.numpy._ufuncs import binary, unrecorded
from mxfront.ops.composites import primitive
from mxfront.ops.inference import broadcast, fixed_dtype, from_ranked
from mxfront.ops.registry import Array
from mxfront.ops.scalars import for_arithmetic, for_comparison, in_range

__all__ = [
    "add", "arctan2", "bitwise_and", "bitwise_or", "bitwise_xor", "copysign", "divide", "divmod",
    "equal", "float_power", "floor_divide", "fmax", "fmin", "fmod", "gcd", "greater",
    "greater_equal", "hypot", "lcm", "ldexp", "left_shift", "less", "less_equal", "logaddexp",
    "logical_and", "logical_or", "logical_xor", "maximum", "minimum", "mod", "multiply",
    "not_equal", "power", "remainder", "right_shift", "subtract", "true_divide",
]  # fmt: skip

Compute: TypeAlias = Callable[[Any, Any], Any]


def _dtype(x1: Any, x2: Any) -> DType:
    """Return the dtype of arithmetic, in which a bool that is a number counts as an integer."""
    return common_dtype(*[int(x) if type(x) is bool else x for x in (x1, x2)])


def _arithmetic(core: str, ufunc: np.ufunc, fractions: bool = False) -> Compute:
    """Return one of the core's functions, with promotion. `ufunc` serves the dtypes it lacks."""

    def compute(x1: Any, x2: Any) -> Any:
        this, other, reflected = (x1, x2, False) if type(x1) is ndarray else (x2, x1, True)
        if this._type in FLOATS and (
            other._type is this._type if type(other) is ndarray else type(other) in (int, float)
        ):
            return combine(this, core, other, reflected)
        dtype = inexact(_dtype(x1, x2)) if fractions else _dtype(x1, x2)
        if kind_of(dtype) == "c":
            return plain(ufunc, *in_dtype((x1, x2), dtype))
        if type(other) in (int, float):
            return combine(cast(this, dtype), core, other, reflected)
        lhs, rhs = in_dtype((x1, x2), dtype)
        return combine(lhs, core, rhs, False)

    return compute


def _in(dtype: DType, compute: Compute, x1: Any, x2: Any) -> Any:
    """Compute in a dtype; or if a number is beyond its range, in a wider one and then round."""
    number, wide = x2 if type(x1) is ndarray else x1, dtype
    if type(number) in (int, float) and not in_range(number, dtype):
        wide = type(for_arithmetic(number, dtype))
    return cast(compute(*in_dtype((x1, x2), wide)), dtype)


def _in_floats(compute: Compute) -> Compute:
    return lambda x1, x2: _in(inexact(_dtype(x1, x2)), compute, x1, x2)


def _on_integers(ufunc: np.ufunc) -> Compute:
    def compute(x1: Any, x2: Any) -> Any:
        # A graph saves True as 1, which must leave a mask a mask.
        operands = [bool(x) if type(x) is int and x in (0, 1) else x for x in (x1, x2)]
        return _in(common_dtype(*operands), partial(unrecorded, ufunc), *operands)

    return compute


@primitive(infer=from_ranked(broadcast), differentiable=False)
def _floored_quotient(lhs: Array, rhs: Array) -> Any:
    """Return `lhs // rhs`."""
    return lhs // rhs


def _floor_divide(x1: Any, x2: Any) -> Any:
    return _in(_dtype(x1, x2), F._floored_quotient, x1, x2)


def _pair_primitive(ufunc: np.ufunc, of_lhs: Any, of_rhs: Any) -> Compute:
    def kernel(lhs: Array, rhs: Array) -> Any:
        return ufunc(lhs, rhs)

    name = f"_{ufunc.__name__}"
    operator = primitive(name=name, infer=from_ranked(broadcast), broadcasts=True)(kernel)
    operator.gradient("lhs")(of_lhs)
    if of_rhs:
        operator.gradient("rhs")(of_rhs)
    return lambda x1, x2: _in(common_dtype(x1, x2), getattr(F, name), x1, x2)


_arctan2 = _pair_primitive(
    np.arctan2,
    lambda F, grad, lhs, rhs: grad * rhs / (lhs * lhs + rhs * rhs),
    lambda F, grad, lhs, rhs: -grad * lhs / (lhs * lhs + rhs * rhs),
)
_copysign = _pair_primitive(
    np.copysign, lambda F, grad, out, lhs: grad * (F.sign(lhs) * F.sign(out)), None
)
_logaddexp = _pair_primitive(
    np.logaddexp,
    lambda F, grad, lhs, rhs: grad * F.sigmoid(lhs - rhs),
    lambda F, grad, lhs, rhs: grad * F.sigmoid(rhs - lhs),
)
_fmod = _pair_primitive(
    np.fmod,
    lambda F, grad: F._if_float(grad),
    lambda F, grad, out, lhs, rhs: F._if_float(grad) * F.round((out - lhs) / (rhs + (rhs == 0))),
)
_fmax, _fmin = (
    _pair_primitive(
        ufunc,
        lambda F, grad, out, lhs: grad * (out == lhs),
        lambda F, grad, out, lhs: grad * (out != lhs),
    )
    for ufunc in (np.fmax, np.fmin)
)


def _ldexp(x1: Any, x2: Any) -> Any:
    # In two steps, since the power alone may be out of range where the product is not.
    half = F.floor(x2 / 2)
    return x1 * 2**half * 2 ** (x2 - half)


def _float_power(x1: Any, x2: Any) -> Any:
    return power(*in_dtype((x1, x2), np.result_type(_dtype(x1, x2), np.float64).type))


def _like_core(name: str, doc: str, core: str | None = None, **kwargs: Any) -> Any:
    mirror = name if kwargs.pop("commutes", False) else None
    return binary(name, doc, _arithmetic(core or name, getattr(np, name), **kwargs), mirror)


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
fmod = binary("fmod", "Return the remainder of x1 / x2 that has the sign of x1.", _fmod)
fmax = binary("fmax", "Return the greater of each pair, passing over a NaN.", _fmax)
fmin = binary("fmin", "Return the lesser of each pair, passing over a NaN.", _fmin)
arctan2 = binary("arctan2", "Return the angle of the point (x2, x1).", _in_floats(_arctan2))
copysign = binary("copysign", "Return x1 with the sign of x2.", _copysign)
logaddexp = binary("logaddexp", "Return log(exp(x1) + exp(x2)).", _in_floats(_logaddexp))
ldexp = binary("ldexp", "Return x1 * 2 ** x2.", _in_floats(_ldexp))
float_power = binary(
    "float_power", "Return x1 ** x2 in double precision.", _float_power, exact=True
)


def divmod(x1: Any, x2: Any) -> Any:
    """Return x1 // x2 and x1 % x2."""
    return floor_divide(x1, x2), mod(x1, x2)


def _integral(name: str, result: str, commutes: bool = True) -> Any:
    compute = _on_integers(getattr(np, name))
    return binary(name, f"Return {result}.", compute, name if commutes else None)


bitwise_and = _integral("bitwise_and", "x1 & x2")
bitwise_or = _integral("bitwise_or", "x1 | x2")
bitwise_xor = _integral("bitwise_xor", "x1 ^ x2")
left_shift = _integral("left_shift", "x1 << x2", commutes=False)
right_shift = _integral("right_shift", "x1 >> x2", commutes=False)
gcd = _integral("gcd", "the greatest common divisor")
lcm = _integral("lcm", "the least common multiple")


@primitive(infer=from_ranked(broadcast), dtype=fixed_dtype(np.bool_), differentiable=False)
def _compared(lhs: Array, rhs: Array, *, test: str) -> Any:
    """Apply one of NumPy's tests. On the tape, its operands have a gradient of 0."""
    return getattr(np, test)(lhs, rhs)


def _test(name: str, claim: str, mirror: str | None = None) -> Any:
    ufunc = getattr(np, name)

    def compute(x1: Any, x2: Any) -> Any:
        this, other = (x1, x2) if type(x1) is ndarray else (x2, x1)
        is_taped = modes.recording and on_tape(
            *[x for x in (x1, x2) if getattr(x, "_type", None) in FLOATS]
        )
        # NumPy would cut a number to the array's range, which matters only beyond that of float16.
        if type(other) in (int, float) and (is_taped or (other and not 1e-7 < abs(other) < 65504)):
            other = for_comparison(other, this._type)
        if is_taped and type(other) is not ndarray:
            other = from_values(other, this._context)
        operands = (this, other) if this is x1 else (other, this)
        return F._compared(*operands, test=name) if is_taped else unrecorded(ufunc, *operands)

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
