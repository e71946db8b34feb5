"""The rule of every elementwise operator that has a formula: its primitives, one by one."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from mxfront._core.dtypes import FLOATS, DType
from mxfront._core.modes import QUIET
from mxfront._ops.exporting import Model, Tensor, Unexportable
from mxfront._ops.formulas import COMPOUND, FORMULA, Term, Writer, is_leaf
from mxfront._ops.registry import Attrs, Function, Operator
from mxfront._ops.scalars import for_arithmetic, in_range
from mxfront._ops.signatures import wanted_by

_TRIGONOMETRIC = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_SAME = {
    **{name: name.title() for name in ("abs", "sqrt", "exp", "log", "floor", "ceil", "erf")},
    **{name: name.title() for name in (*_TRIGONOMETRIC, "sigmoid")},
    **{f"arc{name}": f"A{name}" for name in _TRIGONOMETRIC},
    **{name: name[:3].title() for name in ("negative", "add", "subtract", "multiply", "divide")},
    **{name: name[:3].title() for name in ("maximum", "minimum", "power")},
    "softrelu": "Softplus",
}
# Those that are right for integers as they are.
_EXACT = {"negative", "abs", "add", "subtract", "multiply", "maximum", "minimum", "remainder"}
_EXACT |= {"equal", "not_equal", "greater", "greater_equal", "where", "copy", "step", "power"}
_ROUNDING = {"floor", "ceil", "trunc", "round", "rint"}


def _where(W: Model, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return W.Where(W.cast(condition, np.bool_), x, y)


def _trunc(W: Model, x: Tensor) -> Tensor:
    return W.Where(x < 0, W.Ceil(x), W.Floor(x))


def _round(W: Model, x: Tensor) -> Tensor:
    whole = _trunc(W, x)
    return W.Where(abs(x - whole) >= 0.5, whole + W.Sign(x), whole)


def _rint(W: Model, x: Tensor) -> Tensor:
    below, above = W.Floor(x), W.Ceil(x)
    return W.Where(x - below <= above - x, below, above)


def _remainder(W: Model, x: Tensor, y: Tensor) -> Tensor:
    if x.dtype not in FLOATS:
        return x % W.Where(y == 0, 1, y)
    rest = W.Mod(x, y, fmod=1)
    return W.Where(W.Sign(rest) * W.Sign(y) < 0, rest + y, rest)


def _whole_power(W: Model, base: Tensor, exponent: Tensor) -> Tensor:
    """Square and multiply. ONNX Runtime's `Pow` goes through doubles."""

    def step(_: Tensor, result: Tensor, square: Tensor, rest: Tensor) -> Any:
        result = result * W.Where(rest % 2 == 1, square, 1)
        return W.ReduceMax(rest, keepdims=0) > 1, [result, square * square, rest / 2]

    start = W.Where((exponent < 0) & (abs(base) != 1), W.cast(0, base.dtype), 1)
    return W.loop(None, None, [start, base, W.Where(exponent < 0, exponent % 2, exponent)], step)[0]


def _hypot(W: Model, x: Tensor, y: Tensor) -> Tensor:
    long, short = W.Max(abs(x), abs(y)), W.Min(abs(x), abs(y))
    ratio = W.Where(long == short, 1, short / long)  # Squares could overflow.
    return long * W.Sqrt(1 + ratio * ratio)


def _log1p(W: Model, x: Tensor) -> Tensor:
    """Dividing by what was really added to 1 undoes the rounding of that sum."""
    added = (total := 1 + x) - 1
    return W.Where(added == 0, x, W.Log(total) * W.Where(added == x, 1, x / added))


def _expm1(W: Model, x: Tensor) -> Tensor:
    half = W.Tanh(x * 0.5)
    return W.Where(abs(x) < 0.5, 2 * half / (1 - half), W.Exp(x) - 1)


_WRITTEN: dict[str, Function] = {
    "cbrt": lambda W, x: W.Sign(x) * abs(x) ** (1 / 3),
    "copy": lambda W, x: x,
    "equal": lambda W, x, y: x == y,
    "expm1": _expm1,
    "greater": lambda W, x, y: x > y,
    "greater_equal": lambda W, x, y: x >= y,
    "hypot": _hypot,
    "log10": lambda W, x: W.Log(x) / math.log(10),
    "log1p": _log1p,
    "log2": lambda W, x: W.Log(x) / math.log(2),
    "normal_cdf": lambda W, x: (W.Erf(x / math.sqrt(2)) + 1) * 0.5,
    "not_equal": lambda W, x, y: x != y,
    "remainder": _remainder,
    "rint": _rint,
    "round": _round,
    "step": lambda W, x: W.Sign(W.Max(x, 0)),
    "trunc": _trunc,
    "where": _where,
}


class _Terms(Writer):
    """Writes a formula in the primitives that ONNX has."""

    def apply(self, primitive: str, *operands: Term | float) -> Term:
        if primitive in COMPOUND and primitive not in _SAME:
            term: Term = COMPOUND[primitive](self, *operands)
            return term
        return super().apply(primitive, *operands)


def primitive(W: Model, name: str, dtype: DType, *operands: Any) -> Tensor:
    """Return a primitive of tensors and numbers, worked out in some dtype."""
    if name in _ROUNDING and dtype not in FLOATS:
        name = "copy"
    tensors = [x if name == "where" and not i else W.cast(x, dtype) for i, x in enumerate(operands)]
    if name == "power" and dtype not in FLOATS:
        return _whole_power(W, *tensors)
    if name not in _SAME and name not in _WRITTEN:
        raise Unexportable(f"ONNX has nothing for {name}")
    return (getattr(W, _SAME[name]) if name in _SAME else partial(_WRITTEN[name], W))(*tensors)


def by_formula(
    W: Model, op: Operator, inputs: Sequence[Tensor], attrs: Attrs, dtype: DType
) -> Tensor:
    """Return the result of an operator's formula, which is to have some dtype."""
    formula = FORMULA[op]
    if "is_int" in attrs and op.traits.get("differentiable") and attrs["scalar"]:
        number = QUIET.copy().run(for_arithmetic, attrs["scalar"], dtype)  # As its kernel has it.
        attrs, dtype = attrs if dtype in FLOATS else attrs | {"scalar": number.item()}, type(number)
    terms = _Terms(max((x.shape for x in inputs), key=len))
    operands = [terms.input(i, x.ndim) for i, x in enumerate(inputs)]
    if (result := formula(terms, *operands, **wanted_by(formula, attrs))) is None:
        raise Unexportable("these attributes have no form in ONNX")
    program = terms.program(result)
    numbers = [float(step[1]) for step in program if step[0] == "number"]
    inner = program[:-1] if program[-1][0] == "divide" else program  # That is cut off either way.
    is_exact = all(is_leaf(step) or step[0] in _EXACT | _ROUNDING for step in inner)
    if dtype not in FLOATS:
        dtype = np.int32 if dtype is np.bool_ else dtype
        if not (is_exact and all(n.is_integer() and in_range(n, dtype) for n in numbers)):
            dtype = np.float64
    values: list[Any] = []
    for name, *details in program:
        if name == "number":
            values.append(float(details[0]))
        elif name == "input":
            x, more = inputs[details[0]], details[1]
            values.append(W.Unsqueeze(x, axes=range(x.ndim, x.ndim + more)) if more else x)
        else:
            values.append(primitive(W, name, dtype, *[values[i] for i in details]))
    return values[-1]
