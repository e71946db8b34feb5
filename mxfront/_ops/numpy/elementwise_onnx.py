"""NumPy's elementwise functions in ONNX. Each takes the model, and tensors of one dtype."""

import math
import operator
from functools import partial
from typing import Any

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._ops.axes_onnx import widened
from mxfront._ops.exporting import Model, Tensor, Unexportable, same_as, unchanged
from mxfront._ops.registry import Function

_AS_IN_THE_TABLE = """arccos arccosh arcsin arcsinh arctan arctanh cbrt ceil cos cosh degrees exp
    expm1 floor log log10 log1p log2 negative radians reciprocal sign sin sinh sqrt square tan tanh
    trunc"""
_SIGNS = {
    "equal": "eq", "greater": "gt", "greater_equal": "ge", "add": "add", "multiply": "mul",
    "not_equal": "ne", "less": "lt", "less_equal": "le", "subtract": "sub", "divide": "truediv",
    "absolute": "abs", "fabs": "abs",
}  # fmt: skip


def _is_nan(W: Model, x: Tensor) -> Tensor:
    return W.IsNaN(x) if x.dtype in FLOATS else W.full(x.shape, False, np.bool_)


def _is_inf(W: Model, x: Tensor) -> Tensor:
    return W.IsInf(x) if x.dtype in FLOATS else _is_nan(W, x)


def _signbit(W: Model, x: Tensor) -> Tensor:
    return (x < 0) | (1 / x < 0) if x.dtype in FLOATS else x < 0


def _copysign(W: Model, x: Tensor, y: Tensor) -> Tensor:
    return abs(x) * W.Where(_signbit(W, y), W.cast(-1, x.dtype), 1)


def _arctan2(W: Model, y: Tensor, x: Tensor) -> Tensor:
    angle = W.Atan(W.Where(abs(y) == abs(x), W.Sign(abs(y)), abs(y / x)))
    return _copysign(W, W.Where(_signbit(W, x), math.pi - angle, angle), y)


def _logaddexp(W: Model, x: Tensor, y: Tensor) -> Tensor:
    return W.Max(x, y) + W.apply("log1p", W.Exp(W.Where(x == y, 0, -abs(x - y))))


def _divmod(W: Model, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return `x // y`, `x % y` and `fmod(x, y)`. Integers give 0 where y is 0."""
    if x.dtype in FLOATS:
        rest = W.Mod(x, y, fmod=1)
        whole = W.Where(y == 0, x / y, W.Round((x - rest) / y))
    else:
        x = W.Where(y == 0, 0, x)
        whole = x / W.Where(y == 0, 1, y)
        rest = x - whole * y
    is_short = W.Sign(rest) * W.Sign(y) < 0
    return whole - W.cast(is_short, x.dtype), W.Where(is_short, rest + y, rest), rest


def _shifted(is_left: bool, W: Model, x: Tensor, count: Tensor) -> Tensor:
    bits, count = 8 * np.dtype(x.dtype).itemsize, W.cast(count, np.int64)
    powers = np.left_shift(x.dtype(1), np.arange(bits + 1, dtype=x.dtype))
    power = W.Gather(powers, W.Where((count < 0) | (count > bits), bits, count))
    if is_left:
        return x * power
    return W.Where(power > 0, _divmod(W, x, power)[0], -W.cast(x < 0, x.dtype))


def _gcd(W: Model, x: Tensor, y: Tensor) -> Tensor:
    def step(_: Tensor, a: Tensor, b: Tensor) -> Any:
        rest = _divmod(W, a, b)[1]
        return W.ReduceMax(rest, keepdims=0) > 0, [W.Where(b == 0, a, b), rest]

    zeros = (x + y) * 0
    return W.loop(None, None, [abs(x) + zeros, abs(y) + zeros], step)[0]


def _logical(name: str, W: Model, *operands: Tensor) -> Tensor:
    return getattr(W, name)(*[W.cast(x, np.bool_) for x in operands])


def _bitwise(name: str, W: Model, *operands: Tensor) -> Tensor:
    return getattr(W, name if operands[0].dtype is np.bool_ else f"Bitwise{name}")(*operands)


def rounded(W: Model, data: Tensor, *, decimals: int = 0) -> Tensor:
    """Round halves to even."""
    if data.dtype not in FLOATS and (decimals >= 0 or data.dtype is np.bool_):
        return data
    x = widened(W, data) if data.dtype in FLOATS else W.cast(data, np.float64)
    scale = 10.0 ** abs(decimals) if decimals else 1
    return W.Round(x * scale) / scale if decimals > 0 else W.Round(x / scale) * scale


BY_NAME: dict[str, Function] = {
    **{name: lambda W, x, name=name: W.apply(name, x) for name in _AS_IN_THE_TABLE.split()},
    **{name: lambda W, *x, f=sign: getattr(operator, f)(*x) for name, sign in _SIGNS.items()},
    **{f"logical_{x.lower()}": partial(_logical, x) for x in ("And", "Or", "Xor", "Not")},
    **{f"bitwise_{x.lower()}": partial(_bitwise, x) for x in ("And", "Or", "Xor")},
    **dict.fromkeys(("conjugate", "positive", "real"), unchanged),
    **dict.fromkeys(("rint", "round"), rounded),
    "arctan2": _arctan2,
    "copysign": _copysign,
    "exp2": lambda W, x: 2.0**x,
    "floor_divide": lambda W, x, y: _divmod(W, x, y)[0],
    "fmax": lambda W, x, y: W.Where((x > y) | _is_nan(W, y), x, y),
    "fmin": lambda W, x, y: W.Where((x < y) | _is_nan(W, y), x, y),
    "fmod": lambda W, x, y: _divmod(W, x, y)[2],
    "gcd": _gcd,
    "hypot": lambda W, x, y: W.apply("broadcast_hypot", x, y),
    "imag": lambda W, x: W.full(x.shape, 0, x.dtype),
    "invert": lambda W, x: ~x if x.dtype is np.bool_ else -1 - x,
    "isfinite": lambda W, x: ~(_is_nan(W, x) | _is_inf(W, x)),
    "isinf": _is_inf,
    "isnan": _is_nan,
    "lcm": lambda W, x, y: _divmod(W, abs(x), _gcd(W, x, y))[0] * abs(y),
    "left_shift": partial(_shifted, True),
    "logaddexp": _logaddexp,
    "maximum": same_as("Max"),
    "minimum": same_as("Min"),
    "power": lambda W, x, y: W.apply("broadcast_power", x, y),
    "remainder": lambda W, x, y: _divmod(W, x, y)[1],
    "right_shift": partial(_shifted, False),
    "signbit": _signbit,
    "standard_floor_divide": lambda W, x, y: W.Where(
        W.IsInf(x) | W.IsInf(y), x / y, _divmod(W, x, y)[0]
    ),
    **dict.fromkeys(("float_power", "standard_pow"), same_as("Pow")),
}


def applied(W: Model, *operands: Tensor, function: Function) -> Tensor:
    """Apply one of NumPy's functions, in the dtype in which NumPy would."""
    name, dtype = function.__name__.lstrip("_"), np.result_type(*[x.dtype for x in operands])
    if name not in BY_NAME or dtype.kind == "c":
        raise Unexportable(f"ONNX has nothing for {name} of {dtype}")
    if not name.startswith("logical"):
        result = function(*[np.zeros(0, dtype)] * len(operands)).dtype
        operands = tuple(
            W.cast(x, (dtype if result.kind == "b" else result).type) for x in operands
        )
    return BY_NAME[name](W, *operands)
