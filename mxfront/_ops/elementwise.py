"""Functions of one array, element by element."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from mxfront._core.dtypes import COMPLEX, FLOATS, INEXACT, cast_scalar
from mxfront._ops.accumulation import widened_dtype
from mxfront._ops.attribute_types import DType, Ignored, Number
from mxfront._ops.derivative import calling
from mxfront._ops.exporting import MARKS_LOSS, ONNX, Model, Tensor, unchanged
from mxfront._ops.formulas import FORMULA, NUMPY, PRIMITIVES, Term, Writer
from mxfront._ops.inference import dtype_attribute, dtype_like, same_shape
from mxfront._ops.plan import INTO_OUT, LOOP, Loop
from mxfront._ops.registry import Array, Function, Operator, find, op
from mxfront._ops.roles import ROLE
from mxfront._ops.rules import (
    BATCHED,
    EPILOGUE,
    RECTIFIER,
    SIMPLER,
    Step,
    always,
    first_input,
    stacked,
)

ANY_SMALL = math.inf


def unary(
    name: str,
    function: Callable[[Array], Any],
    doc: str,
    gradient: Function | None = None,
    *,
    aliases: Sequence[str] = (),
    method: bool = True,
    loop: float = 0,
    formula: Function | None = None,
) -> Operator:
    """Declare an operator that maps each element. With no `gradient` it is a step function.

    `loop` is the most elements for which the small loop of the same name beats the kernel. If a
    primitive has the name, it is the operator's `formula`.
    """

    def kernel(data: Array) -> Any:
        return function(data)

    operator = op(
        name=name,
        doc=doc,
        aliases=aliases,
        methods=[name] if method else [],
        infer=same_shape,
        differentiable=gradient is not None,
    )(kernel)
    BATCHED[operator] = stacked
    if gradient:
        operator.gradient(gradient)
    if loop:
        LOOP[operator] = lambda plan: Loop(name) if math.prod(plan.shapes[0]) <= loop else None
    if formula or name in PRIMITIVES:
        FORMULA[operator] = formula or (lambda F, x: F.apply(name, x))
    return operator


def gradient_in_one_pass(name: str, slope: Function, curvature: Function | None = None) -> Function:
    """Declare the operator `_NAME_gradient`, and return the gradient rule that calls it.

    `slope` is a formula for the function's derivative from its output, so the tape need not keep
    its input. `curvature` is the derivative of that formula, written with operators.
    """

    def formula(F: Any, data: Any, value: Any) -> Any:
        return data * slope(F, value)

    @op(name=f"_{name}_gradient", infer=same_shape)
    def operator(data: Array, value: Array) -> Any:
        """Multiply `data` by the function's slope where it gives `value`."""
        return formula(NUMPY, data, value)

    FORMULA[operator], BATCHED[operator] = formula, stacked
    LOOP[operator] = lambda plan: Loop(f"{name}_gradient")  # For those that have one.
    operator.gradient(lambda F, grad, value: getattr(F, operator.name)(grad, value))
    if curvature:
        operator.gradient("value")(lambda F, grad, data, value: grad * data * curvature(F, value))
    return lambda F, grad, out: getattr(F, operator.name)(grad, out)


def in_floats(function: Callable[[Array], Any]) -> Callable[[Array], Any]:
    """Make a function take integers as float64: NumPy would take small ones as float16."""
    return lambda x: function(x if x.dtype.type in INEXACT else x.astype(np.float64))


def _sign(x: Array) -> Array:
    return (x > 0).astype(np.int8) - (x < 0)  # Unlike NumPy's, it is 0 at NaN.


def _rounding(name: str, primitive: str, doc: str, *gradient: Function) -> None:
    def function(x: Array) -> Any:
        return PRIMITIVES[primitive](x) if x.dtype.kind == "f" else x

    def formula(F: Writer, x: Term) -> Term:
        return F.apply(primitive, x)

    unary(name, function, doc, *gradient, method=not gradient, formula=formula)


def _sign_formula(F: Writer, x: Term) -> Any:
    return F.greater(x, 0) - F.greater(0, x)


unary("negative", np.negative, "Return -x.", lambda F, grad: -grad, method=False, loop=ANY_SMALL)
unary("abs", np.abs, "Return |x|.", lambda F, grad, data: grad * F.sign(data), loop=ANY_SMALL)
unary(
    "sign", _sign, "Return -1, 0 or 1, as x is negative, zero or positive.", formula=_sign_formula
)
unary(
    "square",
    np.square,
    "Return x * x.",
    lambda F, grad, data: grad * data * 2,
    loop=ANY_SMALL,
    formula=lambda F, x: x * x,
)
relu = unary(
    "relu",
    lambda x: np.maximum(x, 0),
    "Return max(x, 0).",
    gradient_in_one_pass("relu", lambda F, y: F.step(y)),
    loop=ANY_SMALL,
    formula=lambda F, x: F.maximum(x, 0),
)
EPILOGUE[relu] = always(Step("limit", low=0))
RECTIFIER[relu] = always({"then": "relu"})
ONNX[relu] = lambda W, x: W.Relu(x) if x.dtype in FLOATS else W.Max(x, 0)
unary(
    "_step",
    NUMPY.step,
    "Return 1 where x > 0 and 0 elsewhere, keeping NaN: the slope of relu.",
    method=False,
    loop=ANY_SMALL,
    formula=lambda F, x: F.step(x),
)
unary(
    "softsign",
    in_floats(lambda x: x / (1 + np.abs(x))),
    "Return x / (1 + |x|).",
    lambda F, grad, data: grad / F.square(1 + F.abs(data)),
    method=False,
    formula=lambda F, x: x / (1 + F.abs(x)),
)
_rounding("floor", "floor", "Round down.")
_rounding("ceil", "ceil", "Round up.")
_rounding("trunc", "trunc", "Round towards zero.")
_rounding("fix", "trunc", "Round towards zero.")
_rounding("rint", "rint", "Round to the nearest integer, and halves down.")
_rounding("round", "round", "Round to the nearest integer, and halves away from zero.")
_STRAIGHT = "Return `{}(x)`, but pass the gradient straight through."
_rounding("_contrib_round_ste", "round", _STRAIGHT.format("round"), lambda F, grad: grad)
unary(
    "_contrib_sign_ste",
    _sign,
    _STRAIGHT.format("sign"),
    lambda F, grad: grad,
    method=False,
    formula=_sign_formula,
)
unary(
    "logical_not",
    np.logical_not,
    "Return 1 where x is 0, and 0 elsewhere.",
    method=False,
    formula=lambda F, x: F.equal(x, 0),
)
unary(
    "zeros_like",
    lambda x: np.zeros(x.shape, x.dtype),
    "Return zeros of x's shape and dtype.",
    formula=lambda F, x: F.where(x, 0, 0),  # A program takes its shape from what it reads.
)
unary(
    "ones_like",
    lambda x: np.ones(x.shape, x.dtype),
    "Return ones of x's shape and dtype.",
    formula=lambda F, x: F.where(x, 1, 1),
    loop=ANY_SMALL,
)


def _copying(name: str, doc: str, gradient: Function | None, *aliases: str) -> Operator:
    operator = unary(name, lambda x: x, doc, gradient, aliases=aliases, method=False)
    FORMULA[operator], ONNX[operator] = lambda F, x: x, unchanged
    return operator


_loss = _copying(
    "make_loss",
    "Return a copy whose gradient is 1, whatever follows it.",
    lambda F, grad: F.ones_like(grad),
)
MARKS_LOSS[_loss] = True
_copy = _copying("_copy", "Return a copy.", lambda F, grad: grad, "identity")
_blocked = _copying(
    "BlockGrad", "Return a copy through which no gradient flows.", None, "stop_gradient"
)
SIMPLER[_copy] = SIMPLER[_blocked] = first_input
ROLE[_copy] = ROLE[_blocked] = always("selection")


@op(infer=same_shape, methods=["clip"])
def clip(data: Array, *, a_min: Number, a_max: Number) -> Array:
    """Limit every element to [a_min, a_max]."""
    if data.dtype.type in FLOATS:
        return np.clip(data, a_min, a_max)
    low, high = (cast_scalar(limit, data.dtype.type) for limit in (a_min, a_max))
    return np.where(data > a_max, high, np.where(data < a_min, low, data))


def _clipped(F: Writer, x: Term, *, a_min: float, a_max: float) -> Term:
    return F.minimum(F.maximum(x, a_min), a_max)


FORMULA[clip] = _clipped
EPILOGUE[clip] = lambda attrs: Step("limit", low=attrs["a_min"], high=attrs["a_max"])
RECTIFIER[clip] = lambda attrs: {"then": "clip", "low": attrs["a_min"], "high": attrs["a_max"]}


@ONNX.rule(clip)
def _(W: Model, x: Tensor, *, a_min: float, a_max: float) -> Tensor:
    if issubclass(x.dtype, np.integer):
        a_min, a_max = max(a_min, np.iinfo(x.dtype).min), min(a_max, np.iinfo(x.dtype).max)
    # In opset 11, ONNX Runtime clips nothing else.
    return W.Clip(x, a_min, a_max) if x.dtype is np.float32 else W.Min(W.Max(x, a_min), a_max)


@op(infer=same_shape)
def _clip_gradient(passed: Array, data: Array, *, a_min: Number, a_max: Number) -> Array:
    """Multiply `passed` by 1 where `data` is within [a_min, a_max], and by 0 elsewhere."""
    return passed * ((data >= a_min) & (data <= a_max))


@FORMULA.rule(_clip_gradient)
def _(F: Writer, passed: Term, x: Term, *, a_min: float, a_max: float) -> Term:
    return passed * F.greater_equal(x, a_min) * F.greater_equal(a_max, x)


clip.gradient(calling(_clip_gradient, "grad", "data"))
_clip_gradient.gradient(calling(_clip_gradient, "grad", "data"))


@op(infer=same_shape)
def hard_sigmoid(data: Array, *, alpha: float = 0.2, beta: float = 0.5) -> Array:
    """Return alpha * x + beta, limited to [0, 1]."""
    return np.clip(alpha * data + beta, 0, 1)


hard_sigmoid.gradient(lambda F, grad, out, *, alpha: grad * (out > 0) * (out < 1) * alpha)
FORMULA[hard_sigmoid] = lambda F, x, *, alpha, beta: _clipped(F, x * alpha + beta, a_min=0, a_max=1)
ONNX[hard_sigmoid] = lambda W, x, *, alpha, beta: W.HardSigmoid(x, alpha=alpha, beta=beta)


@op(infer=same_shape)
def smooth_l1(data: Array, *, scalar: float = 1.0, is_int: Ignored = None) -> Array:
    """Return (scalar * x) ** 2 / 2 near 0, continued by straight lines of slope 1 and -1."""
    slope = np.clip(data * (scalar * scalar), -1, 1)
    return slope * (data - slope * (0.5 / (scalar * scalar or 1)))


smooth_l1.gradient(lambda F, grad, data, *, scalar: grad * F.clip(data * (scalar * scalar), -1, 1))


@FORMULA.rule(smooth_l1)
def _(F: Writer, x: Term, *, scalar: float) -> Any:
    slope = _clipped(F, x * (scalar * scalar), a_min=-1, a_max=1)
    return slope * (x - slope * (0.5 / (scalar * scalar or 1)))


@op(infer=same_shape)
def _contrib_quadratic(data: Array, *, a: float = 0.0, b: float = 0.0, c: float = 0.0) -> Array:
    """Return a * x ** 2 + b * x + c."""
    return (a * data + b) * data + c


_contrib_quadratic.gradient(lambda F, grad, data, *, a, b: grad * (data * (2 * a) + b))
FORMULA[_contrib_quadratic] = lambda F, x, *, a, b, c: (x * a + b) * x + c


@op(infer=same_shape)
def _contrib_gradientmultiplier(data: Array, *, scalar: Number = 1, is_int: bool = True) -> Array:
    """Return a copy whose gradient is multiplied by `scalar`."""
    return data


_contrib_gradientmultiplier.gradient(lambda F, grad, *, scalar: grad * scalar)
FORMULA[_contrib_gradientmultiplier] = lambda F, x: x


@op(infer=same_shape)
def _contrib_div_sqrt_dim(data: Array) -> Array:
    """Divide by the square root of the last axis's size."""
    return data / math.sqrt(data.shape[-1] if data.ndim else 1)


_contrib_div_sqrt_dim.gradient(lambda F, grad: F._contrib_div_sqrt_dim(grad))
FORMULA[_contrib_div_sqrt_dim] = lambda F, x: x / math.sqrt(F.shape[-1] if F.shape else 1)


@ONNX.rule(_contrib_div_sqrt_dim)
def _(W: Model, x: Tensor) -> Tensor:
    size = x.shape[-1] if x.ndim else 1
    x = x if x.dtype in FLOATS else W.cast(x, np.float64)
    return x / (math.sqrt(size) if isinstance(size, int) else W.Sqrt(W.cast(size, x.dtype)))


@op(infer=same_shape)
def cast_storage(data: Array, *, stype: Literal["csr", "default", "row_sparse"]) -> Array:
    """Return a copy with the storage type "default", the only one supported."""
    if stype != "default":
        raise ValueError(f"sparse storage is not supported: expected 'default', got {stype!r}")
    return data


@op(infer=same_shape)
def _copyto(data: Array) -> Array:
    """Return a copy, or write one to an `out` of any dtype."""
    return data


INTO_OUT[_copyto] = lambda F, result, target, attrs: F._cast_like(result, target)


@op(infer=same_shape)
def _identity_with_attr_like_rhs(lhs: Array, rhs: Array) -> Array:
    """Return a copy of `lhs`, which a graph infers to have the shape and dtype of `rhs`."""
    return lhs


for _identity in (cast_storage, _copyto, _identity_with_attr_like_rhs):
    _identity.gradient(lambda F, grad: grad)
    ONNX[_identity] = unchanged


@op(infer=same_shape, dtype=dtype_attribute, aliases=["cast"])
def Cast(data: Array, *, dtype: DType) -> Array:
    """Convert to another dtype. Fractions are cut off, and integers wrap round."""
    return converted(data, dtype)


@op(infer=lambda ins, outs: same_shape(ins[:1], outs), dtype=dtype_like(1), keeps_shape=True)
def _cast_like(data: Array, like: Array) -> Array:
    """Convert to the dtype of `like`."""
    return converted(data, like.dtype.type)


@op(infer=same_shape, dtype=lambda ins, outs: ((), [widened_dtype(ins[0])]))
def _widened(data: Array) -> Array:
    """Return a copy, in float32 if it is float16."""
    return data


FORMULA[_widened] = lambda F, x: x
BATCHED.update(dict.fromkeys((clip, _clip_gradient, hard_sigmoid, smooth_l1), stacked))
BATCHED[Cast] = BATCHED[_widened] = BATCHED[_copyto] = stacked
BATCHED[_cast_like] = lambda batch: batch.again(batch.full(0), batch.inputs[1])
for _cast in (Cast, _widened, _cast_like):
    _cast.gradient(calling(_cast_like, "grad", "data_like"))
ONNX[Cast] = ONNX[_widened] = unchanged  # The exporter gives each result its dtype.
ONNX[_cast_like] = lambda W, data, like: data
for _name, _value in (("zeros_like", 0), ("ones_like", 1)):
    ONNX[find(_name)] = lambda W, x, *, value=_value: W.full(x.shape, value, x.dtype)


def converted(data: Array, dtype: DType) -> Array:
    """Return `data` in another dtype, with the same result on every processor."""
    if data.dtype.kind == "c" and dtype not in (*COMPLEX, np.bool_):
        data = data.real
    if data.dtype.kind == "f" and dtype in (np.uint8, np.int8):
        data = data.astype(np.int32)  # A float outside a narrow integer's range is undefined in C.
    return data.astype(dtype, copy=False)
