"""Functions of two operands. Each comes broadcasting, shape for shape, and with a scalar."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.dtypes import INEXACT
from mxfront._core.modes import QUIET
from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import DType, Number
from mxfront._ops.derivative import Gradients, Ops, Value
from mxfront._ops.formulas import FORMULA, PRIMITIVES, Term, Writer
from mxfront._ops.inference import (
    Claims,
    DTypes,
    Shapes,
    broadcast,
    from_ranked,
    same_dtype,
    same_dtype_except,
    same_shape,
)
from mxfront._ops.plan import LOOP, Loop, Plan
from mxfront._ops.registry import Array, Function, Operator, find, op
from mxfront._ops.roles import ROLE
from mxfront._ops.rules import (
    BATCHED,
    EPILOGUE,
    Step,
    always,
    by_element,
    stacked,
)
from mxfront._ops.scalars import for_arithmetic, for_comparison, in_range


class Binary(NamedTuple):
    """The operators behind one function of two operands, such as `+`."""

    broadcasting: Operator
    elementwise: Operator
    scalar: Operator  # array OP scalar
    reflected: Operator  # scalar OP array

    def on_numbers(self, lhs: Any, rhs: Any) -> Any:
        """Return the result for two Python numbers, as one."""
        whole = isinstance(lhs, int) and isinstance(rhs, int)
        result = QUIET.copy().run(self.broadcasting, np.float64(lhs), np.float64(rhs)).item()
        exact = isinstance(result, bool) or (whole and result.is_integer())
        return int(result) if exact else result


BINARY: dict[str, Binary] = {}  # By the name of the function in `mx.nd`.


def _scalar_dtype(inputs: DTypes, outputs: DTypes, *, is_int: bool) -> Claims:
    if inputs[0] is np.bool_ or (inputs[0] not in (*INEXACT, None) and not is_int):
        return (), [np.int64 if is_int else np.float64]
    return same_dtype(inputs, outputs)


def _pair_operator(
    function: Function, rules: Sequence[Function], names: Sequence[str], **traits: Any
) -> Operator:
    def kernel(lhs: Array, rhs: Array) -> Any:
        return function(lhs, rhs)

    operator = op(name=names[0], aliases=names[1:], differentiable=bool(rules), **traits)(kernel)
    for side, rule in zip(("lhs", "rhs"), rules, strict=False):
        operator.gradient(side)(rule)
    return operator


def _scalar_operator(
    name: str, function: Function, doc: str, rule: Function | None, reflected: bool
) -> Operator:
    converted: Function = lru_cache(1024, typed=True)(for_arithmetic if rule else for_comparison)

    def kernel(data: Array, *, scalar: Number = 1, is_int: bool = True, result_dtype: DType) -> Any:
        number = converted(scalar, result_dtype) if scalar else result_dtype(scalar)  # Keep -0.0.
        operands = data.astype(number.dtype, copy=False), number
        return function(*(operands[::-1] if reflected else operands))

    # Graphs from before 2017 spell `_rminus_scalar` as `_RMinusScalar`.
    old_name = "_" + "R" * reflected + name[1 + reflected :].title().replace("_", "")
    operator = op(
        name=name,
        aliases=[old_name],
        doc=f"Return {doc}, in the array's dtype.",
        infer=same_shape,
        dtype=_scalar_dtype if rule else same_dtype,
        differentiable=rule is not None,
    )(kernel)
    if rule:
        operator.gradient(rule)
    return operator


def _scalar_loop(name: str, reflected: bool, converted: Function, plan: Plan) -> Loop | None:
    dtype: Any = plan.dtypes[0]
    scalar = QUIET.copy().run(converted, plan.operation.attrs["scalar"], dtype)
    if type(scalar) is dtype:
        return Loop(name, scalar, reflected)
    if name in _WITH_FLOOR and issubclass(dtype, np.integer) and np.isfinite(scalar):
        return Loop(_WITH_FLOOR[name], dtype(np.floor(scalar)))
    return None


# To compare integers with a fraction is to compare them with its floor, in this way.
_WITH_FLOOR = {
    **dict.fromkeys(("greater", "greater_equal"), "greater"),
    **dict.fromkeys(("lesser", "lesser_equal"), "lesser_equal"),
}


def _scalar_formula(formula: Function, reflected: bool) -> Function:
    def with_scalar(F: Writer, x: Term, *, scalar: float) -> object:
        operands = (scalar, x) if reflected else (x, scalar)
        return formula(F, *operands) if in_range(scalar, np.float32) else None

    return with_scalar


def binary(
    name: str,
    function: Callable[[Array, Array], Any],
    formula: str,
    *,
    stem: str | None = None,
    broadcasting: Sequence[str] = (),
    elementwise: Sequence[str] = (),
    gradients: Sequence[Function] = (),
    scalar_gradients: Sequence[Function] = (),
    mirror: str | None = None,
    fused: Function | None = None,
    step: Step | None = None,
) -> None:
    """Declare the operators of one function of two operands.

    `formula` shows it, with {} for each operand. `stem` stands in the operators' names, unless
    `broadcasting` or `elementwise` lists names and aliases. `gradients` has the rules for the left
    and right arrays. `scalar_gradients` has the rule with the scalar on the right, and a second
    if a scalar on the left needs an operator of its own. Otherwise that is the operator of the
    function `mirror`, or the same one. `fused` is its entry in `FORMULA`, by default the primitive
    of its name or its mirror's, and `step` that in `EPILOGUE`.
    """
    stem = stem or name
    broadcasting = broadcasting or [f"broadcast_{stem}"]
    elementwise = elementwise or [f"_{stem}", f"_{stem.title()}"]
    doc = f"Return {formula.format('lhs', 'rhs')}"
    pair, shapes = partial(_pair_operator, function, gradients), from_ranked(broadcast)
    pairs = [
        pair(broadcasting, doc=f"{doc}, broadcasting the shapes.", infer=shapes, broadcasts=True),
        pair(elementwise, doc=f"{doc} for arrays of one shape.", infer=same_shape),
    ]
    LOOP.update(dict.fromkeys(pairs, lambda plan: Loop(name)))
    BATCHED[pairs[0]] = by_element
    BATCHED[pairs[1]] = lambda batch: getattr(batch.F, broadcasting[0])(*batch.inputs)

    scalars = []
    rules: Sequence[Function | None] = scalar_gradients or [None]
    for reflected, rule in zip((False, True), rules, strict=False):
        shown = formula.format(*(("scalar", "data") if reflected else ("data", "scalar")))
        scalar_name = f"_{'r' * reflected}{stem}_scalar"
        scalars.append(_scalar_operator(scalar_name, function, shown, rule, reflected))
        converted = for_arithmetic if rule else for_comparison
        BATCHED[scalars[-1]] = stacked
        LOOP[scalars[-1]] = partial(_scalar_loop, name, reflected, converted)

    if step:
        EPILOGUE.update(dict.fromkeys((*pairs, scalars[0]), always(step)))
    fused = fused or ((lambda F, a, b: F.apply(name, a, b)) if name in PRIMITIVES else None)
    fused = (lambda F, a, b: F.apply(mirror, b, a)) if mirror else fused
    if fused:
        FORMULA.update(dict.fromkeys(pairs, fused))
        FORMULA.update({each: _scalar_formula(fused, i > 0) for i, each in enumerate(scalars)})

    BINARY[name] = Binary(pairs[0], pairs[1], scalars[0], scalars[-1])
    if mirror:
        BINARY[name] = BINARY[name]._replace(reflected=BINARY[mirror].scalar)
        BINARY[mirror] = BINARY[mirror]._replace(reflected=scalars[0])


def _divide(lhs: Array, rhs: Array) -> Any:
    if lhs.dtype.kind in "fc":
        return np.divide(lhs, rhs)
    if not np.all(rhs) and np.size(lhs):
        raise ValueError("integer division by zero")
    return (lhs - np.fmod(lhs, rhs)) // rhs  # Towards zero, as in C.


def _modulo(lhs: Array, rhs: Array) -> Array:
    return np.where(rhs == 0, 0, np.mod(lhs, rhs))


def _power(base: Array, exponent: Array) -> Array:
    if base.dtype.kind in "fc":
        return base**exponent
    # NumPy refuses negative powers of integers. Cut off, they are 0 but for a base of 1 or -1.
    negative = exponent < 0
    powers = np.power(base, np.where(negative, exponent % 2, exponent))
    return np.where(negative & (np.abs(base) != 1), 0, powers)


def _power_formula(F: Writer, base: Term | float, exponent: Term | float) -> Any:
    if isinstance(exponent, Term) or exponent not in (-1, 0.5, 1, 2, 3):
        return F.power(base, exponent)
    if exponent < 1:
        return F.sqrt(base) if exponent == 0.5 else 1 / base
    return reduce(F.multiply, [base] * int(exponent))


def _modulo_formula(F: Writer, lhs: Term | float, rhs: Term | float) -> Term:
    rest = F.remainder(lhs, rhs)
    return F.where(rhs, rest, 0) if isinstance(rhs, Term) or not rhs else rest


def _passed(F: Ops, grad: Value) -> Value:
    return grad


def _negated(F: Ops, grad: Value) -> Value:
    return -grad


@op(infer=same_shape)
def _if_float(data: Array) -> Array:
    """Return floats as they are, and zeros for integers, whose remainders have no gradient."""
    return data if data.dtype.kind == "f" else np.zeros_like(data)


@_if_float.gradient
def _floats_passed(F: Ops, grad: Value) -> Value:
    return F._if_float(grad)


@op(infer=from_ranked(broadcast), differentiable=False)
def _quotient(lhs: Array, rhs: Array) -> Array:
    """Return how many times `%` takes away the divisor: 0 if that is 0, and for integers."""
    return np.where((rhs != 0) & (lhs.dtype.kind == "f"), np.floor(lhs / rhs), 0)


FORMULA[_if_float] = lambda F, x: x
FORMULA[_quotient] = lambda F, lhs, rhs: F.where(rhs, F.floor(lhs / rhs), 0)
BATCHED[_if_float] = BATCHED[_quotient] = by_element


def _scalar_modulo_divisor(F: Ops, grad: Value, data: Value, *, scalar: float) -> Value:
    return -grad * F._quotient(F._cast_like(F.zeros_like(data) + scalar, data), data)


def _power_base(F: Ops, grad: Value, lhs: Value, rhs: Value) -> Value:
    # At 0 ** 0 the plain formula would give 0 * inf.
    return grad * rhs * lhs ** (rhs - 1 + (rhs == 0) * (lhs == 0))


def _power_exponent(F: Ops, grad: Value, out: Value, lhs: Value) -> Value:
    return grad * out * F.log(lhs + (lhs == 0))


def _power_scalar_base(F: Ops, grad: Value, data: Value, *, scalar: float) -> Value | None:
    return grad * ((data if scalar == 2 else data ** (scalar - 1)) * scalar) if scalar else None


def _scalar_power_exponent(F: Ops, grad: Value, out: Value, *, scalar: float) -> Value | None:
    return grad * out * float(QUIET.copy().run(np.log, float(scalar))) if scalar else None


binary(
    "add",
    np.add,
    "{} + {}",
    stem="plus",
    broadcasting=["broadcast_add", "broadcast_plus"],
    elementwise=["elemwise_add", "_add", "_plus", "_Plus"],
    gradients=[_passed, _passed],
    scalar_gradients=[_passed],
    step=Step("shift", commutes=True),
)
binary(
    "subtract",
    np.subtract,
    "{} - {}",
    stem="minus",
    broadcasting=["broadcast_sub", "broadcast_minus"],
    elementwise=["elemwise_sub", "_sub", "_minus", "_Minus"],
    gradients=[_passed, _negated],
    scalar_gradients=[_passed, _negated],
    step=Step("shift"),
)
binary(
    "multiply",
    np.multiply,
    "{} * {}",
    stem="mul",
    elementwise=["elemwise_mul", "_mul", "_Mul"],
    gradients=[lambda F, grad, rhs: grad * rhs, lambda F, grad, lhs: grad * lhs],
    scalar_gradients=[lambda F, grad, *, scalar: grad * scalar],
    step=Step("scale", commutes=True),
)
binary(
    "divide",
    _divide,
    "{} / {} (for integers, rounded towards zero)",
    stem="div",
    elementwise=["elemwise_div", "_div", "_Div"],
    gradients=[lambda F, grad, rhs: grad / rhs, lambda F, grad, out, rhs: -grad * out / rhs],
    scalar_gradients=[
        lambda F, grad, *, scalar: grad / scalar,
        lambda F, grad, out, data: -grad * out / data,
    ],
    step=Step("scale"),
)
binary(
    "modulo",
    _modulo,
    "{} % {} (0 where the divisor is 0)",
    stem="mod",
    gradients=[_floats_passed, lambda F, grad, lhs, rhs: -grad * F._quotient(lhs, rhs)],
    scalar_gradients=[_floats_passed, _scalar_modulo_divisor],
    fused=_modulo_formula,
)
binary(
    "power",
    _power,
    "{} ** {}",
    gradients=[_power_base, _power_exponent],
    scalar_gradients=[_power_scalar_base, _scalar_power_exponent],
    fused=_power_formula,
)
binary(
    "maximum",
    np.maximum,
    "the greater of {} and {}",
    gradients=[
        lambda F, grad, lhs, rhs: grad * (lhs >= rhs),
        lambda F, grad, lhs, rhs: grad * (lhs < rhs),
    ],
    scalar_gradients=[lambda F, grad, data, *, scalar: grad * (data >= scalar)],
)
binary(
    "minimum",
    np.minimum,
    "the lesser of {} and {}",
    gradients=[
        lambda F, grad, lhs, rhs: grad * (lhs <= rhs),
        lambda F, grad, lhs, rhs: grad * (lhs > rhs),
    ],
    scalar_gradients=[lambda F, grad, data, *, scalar: grad * (data <= scalar)],
)
binary(
    "hypot",
    np.hypot,
    "the length of the vector ({}, {})",
    gradients=[
        lambda F, grad, out, lhs: grad * lhs / (out + (out == 0)),
        lambda F, grad, out, rhs: grad * rhs / (out + (out == 0)),
    ],
    scalar_gradients=[lambda F, grad, out, data: grad * data / (out + (out == 0))],
)
binary("equal", np.equal, "1 where {} == {}, else 0")
binary("not_equal", np.not_equal, "1 where {} != {}, else 0")
binary("greater", np.greater, "1 where {} > {}, else 0")
binary("greater_equal", np.greater_equal, "1 where {} >= {}, else 0")
binary("lesser", np.less, "1 where {} < {}, else 0", mirror="greater")
binary("lesser_equal", np.less_equal, "1 where {} <= {}, else 0", mirror="greater_equal")
binary(
    "logical_and",
    np.logical_and,
    "1 where neither {} nor {} is 0, else 0",
    fused=lambda F, a, b: F.where(a, F.not_equal(b, 0), 0),
)
binary(
    "logical_or",
    np.logical_or,
    "1 where {} or {} is not 0, else 0",
    fused=lambda F, a, b: F.where(a, 1, F.not_equal(b, 0)),
)
binary(
    "logical_xor",
    np.logical_xor,
    "1 where just one of {} and {} is 0, else 0",
    fused=lambda F, a, b: F.not_equal(F.equal(a, 0), F.equal(b, 0)),
)

# These differ from their models only for sparse arrays or in memory planning.
for _name, _model in {
    "_grad_add": find("elemwise_add"),
    "_scatter_elemwise_div": find("elemwise_div"),
    "_scatter_plus_scalar": find("_plus_scalar"),
    "_scatter_minus_scalar": find("_minus_scalar"),
}.items():
    _traits = _model.traits.copy()
    _traits["name"], _traits["aliases"] = _name, ()
    op(**_traits)(_model.kernel).gradients.extend(_model.gradients)
    FORMULA[find(_name)] = FORMULA[_model]


@op(infer=same_shape, aliases=["ElementWiseSum"])
def add_n(*args: Array, num_args: int) -> Array:
    """Add any number of arrays of one shape."""
    return reduce(np.add, args[1:], widened(args[0]))


@add_n.gradient
def _(F: Ops, grad: Value, *, num_args: int) -> Gradients:
    return [grad] * num_args


BATCHED[add_n] = stacked
FORMULA[add_n] = lambda F, *terms: reduce(F.add, terms)
EPILOGUE[add_n] = always(Step("shift", commutes=True))
ROLE[BINARY["maximum"].scalar] = ROLE[BINARY["minimum"].scalar] = always("curve")


def _where_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    condition, *choices = inputs
    shape = same_shape(choices, outputs)[1][0]
    if condition is not None and len(condition) == 1:
        return [shape and shape[:1], shape, shape], [shape]
    return same_shape(inputs, outputs)


@op(infer=_where_shapes, dtype=same_dtype_except(0))
def where(condition: Array, x: Array, y: Array) -> Array:
    """Take x where `condition` is not 0, and y elsewhere. A vector of conditions chooses rows."""
    return np.where(condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim)), x, y)


where.gradient("x")(lambda F, grad, condition: F.where(condition, grad, F.zeros_like(grad)))
where.gradient("y")(lambda F, grad, condition: F.where(condition, F.zeros_like(grad), grad))
FORMULA[where] = lambda F, condition, x, y: F.where(condition.from_axis(0), x, y)
BATCHED[where] = lambda batch: stacked(batch) if batch.shapes[0] == batch.shapes[1] else None
