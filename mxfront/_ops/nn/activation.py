"""Activation functions."""

import math
from collections.abc import Container
from typing import Any, Literal

import numpy as np

from mxfront._ops import random_state
from mxfront._ops.accumulation import widened
from mxfront._ops.creation import _full
from mxfront._ops.derivative import NEEDED, Ops, Value, Values, calling
from mxfront._ops.elementwise import gradient_in_one_pass
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.formulas import FORMULA, NUMPY, Term, Writer
from mxfront._ops.inference import (
    Claims,
    Shape,
    Shapes,
    broadcast,
    dtype_like,
    from_ranked,
    same_float,
    same_shape,
    shape_like,
)
from mxfront._ops.nn.channels import along
from mxfront._ops.plan import LOOP, Loop, Plan
from mxfront._ops.registry import OPERATORS, Array, Attrs, Function, Operator, op
from mxfront._ops.roles import ROLE
from mxfront._ops.rules import (
    BATCHED,
    BY_SAMPLE,
    CHANNELS_LAST,
    EPILOGUE,
    RECTIFIER,
    SIMPLER,
    Builder,
    Output,
    Outputs,
    Step,
    always,
    by_element,
    moved_axis,
    stacked,
    unless_vector,
)

# The constants that make selu keep a mean of 0 and a variance of 1 (Klambauer et al., 2017).
_SELU_ALPHA = 1.6732632423543772
_SELU_SCALE = 1.0507009873554805

# As formulas, so with `NUMPY` they are kernels too.
_FUNCTIONS: dict[str, Function] = {
    "relu": lambda F, x: F.maximum(x, 0),
    "sigmoid": lambda F, x: F.sigmoid(x),
    "tanh": lambda F, x: F.tanh(x),
    "softrelu": lambda F, x: F.softrelu(x),
    "softsign": lambda F, x: x / (1 + F.abs(x)),
}
gradient_in_one_pass("softrelu", lambda F, y: -F.expm1(-y), lambda F, y: F.exp(-y))
gradient_in_one_pass(
    "softsign", lambda F, y: (1 - F.abs(y)) * (1 - F.abs(y)), lambda F, y: (y - F.sign(y)) * 2
)


@op(infer=same_shape, dtype=same_float)
def Activation(
    data: Array, *, act_type: Literal["relu", "sigmoid", "tanh", "softrelu", "softsign"]
) -> Any:
    """Apply a function to each element. softrelu is log(1 + exp(x)), softsign x / (1 + |x|)."""
    return _FUNCTIONS[act_type](NUMPY, widened(data))


Activation.gradient(
    lambda F, grad, out, *, act_type: getattr(F, f"_{act_type}_gradient")(grad, out)
)
FORMULA[Activation] = lambda F, data, *, act_type: _FUNCTIONS[act_type](F, data)
EPILOGUE[Activation] = lambda attrs: Step("limit", low=0) if attrs["act_type"] == "relu" else None

RECTIFIER[Activation] = lambda attrs: {"then": "relu"} if attrs["act_type"] == "relu" else None


@ONNX.rule(Activation)
def _(W: Model, data: Tensor, *, act_type: str) -> Tensor:
    return getattr(W, "Softplus" if act_type == "softrelu" else act_type.title())(data)


@LOOP.rule(Activation)
def _(plan: Plan) -> Loop | None:
    """Use the loop of the operator that has the function's name, if there is one."""
    namesake = OPERATORS.get(plan.operation.attrs["act_type"])
    return LOOP[namesake](plan) if namesake and namesake in LOOP else None


def _slopes_shape(gamma: Shape, data: Shape) -> Shape:
    """Return the shape in which prelu's slopes broadcast.

    A vector lies along the channels, and anything else along the leading axes.
    """
    return (*gamma, *[1] * (len(data) - max(len(gamma), 2)))


def _leaky_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    shapes = same_shape(inputs[:1], outputs)[1]
    data = shapes[0]
    if len(inputs) == 1 or data is None:
        return [data], shapes
    gamma, channels = inputs[1], data[1:2] or data
    if gamma == (1,):
        return [data], shapes
    return [data, channels if gamma is None or len(gamma) == 1 else data[: len(gamma)]], shapes


def _leaky(data: Array, slopes: Any) -> Any:
    if np.all((slopes <= 1) & (slopes != 0)):  # Half the passes. 0 would turn infinity to NaN.
        return np.maximum(data, data * slopes)
    return np.where(data > 0, data, data * slopes)


_CURVED: dict[str, Function] = {
    "elu": lambda F, x, slope: F.elu(x, slope),
    "selu": lambda F, x, slope: F.elu(x, _SELU_ALPHA) * _SELU_SCALE,
    "gelu": lambda F, x, slope: F.gelu(x),
}


@op(
    infer=_leaky_shapes,
    dtype=same_float,
    inputs=lambda *, act_type: ("data", "gamma") if act_type == "prelu" else ("data",),
    outputs=lambda *, act_type: ("output", "mask") if act_type == "rrelu" else ("output",),
    initializers={"gamma": '["Constant", {"value": 0.25}]'},
    random=lambda *, act_type: act_type == "rrelu",
    random_in_prediction=False,
    keeps_shape=True,
)
def LeakyReLU(
    data: Array,
    gamma: Array | None = None,
    *,
    act_type: Literal["leaky", "prelu", "rrelu", "elu", "selu", "gelu"] = "leaky",
    slope: float = 0.25,
    lower_bound: float = 0.125,
    upper_bound: float = 0.334,
    training: bool,
) -> Any:
    """Apply a rectifier that lets something of negative elements through.

    | `act_type` | Where x < 0 |
    |---|---|
    | leaky | slope * x |
    | prelu | gamma * x, with one slope, one for each channel, or gamma along the leading axes |
    | rrelu | mask * x; the second output, mask, is uniform between the bounds in training, and |
    |  | otherwise their mean |
    | elu | slope * (exp(x) - 1) |
    | selu | elu with a slope of 1.6733, and the whole function times 1.0507 |
    | gelu | x * P(a standard normal variable < x), for positive x too |
    """
    data = widened(data)
    if gamma is not None:
        return _leaky(data, _prelu_slopes(gamma, data))
    if act_type == "rrelu":
        shares = (
            random_state.generator().random(data.shape) if training else np.full(data.shape, 0.5)
        )
        mask = (lower_bound + (upper_bound - lower_bound) * shares).astype(data.dtype)
        return _leaky(data, mask), mask
    return _CURVED[act_type](NUMPY, data, slope) if act_type in _CURVED else _leaky(data, slope)


@FORMULA.rule(LeakyReLU)
def _(
    F: Writer, data: Term, gamma: Term | None = None, *, act_type: str, slope: float
) -> Term | None:
    if act_type == "rrelu":
        return None
    if act_type in _CURVED:
        curve: Term = _CURVED[act_type](F, data, slope)
        return curve
    slopes = slope if gamma is None else gamma.from_axis(1 if gamma.rank == 1 else 0)
    return F.leak(data, data, slopes)


@ONNX.rule(LeakyReLU)
def _(W: Model, data: Tensor, gamma: Tensor = None, *, act_type: str, **attrs: Any) -> Any:
    if gamma is not None:
        return W.PRelu(data, W.reshape(gamma, _slopes_shape(gamma.shape, data.shape)))
    if act_type == "rrelu":
        slope = (attrs["lower_bound"] + attrs["upper_bound"]) / 2
        return W.LeakyRelu(data, alpha=slope), W.full(data.shape, slope, data.dtype)
    if act_type == "gelu":  # Engines know this arrangement.
        return W.Gelu(data) if W.has("Gelu") else data * (W.Erf(data / math.sqrt(2)) + 1) * 0.5
    if act_type == "selu":
        return W.Selu(data)
    return (W.Elu if act_type == "elu" else W.LeakyRelu)(data, alpha=attrs["slope"])


@SIMPLER.rule(LeakyReLU)
def _(B: Builder, inputs: Outputs, attrs: Attrs) -> Output | None:
    if len(B.shape(inputs[0])) < 2:
        return None
    if attrs["act_type"] == "leaky":
        return B(SLOPES, inputs[0], B(_full, shape=1, value=attrs["slope"]), axis=1)
    is_by_channel = attrs["act_type"] == "prelu" and len(B.shape(inputs[1])) == 1
    return B(SLOPES, *inputs, axis=1) if is_by_channel else None


BY_SAMPLE[LeakyReLU] = unless_vector
ROLE[Activation] = ROLE[LeakyReLU] = always("curve")
RECTIFIER[LeakyReLU] = lambda attrs: (
    {"then": "leaky", "slope": attrs["slope"]} if attrs["act_type"] == "leaky" else None
)


@LeakyReLU.gradient("data")
def _(F: Ops, grad: Value, ins: Values, outs: Values, *, act_type: str, slope: float) -> Value:
    data = ins[0]
    if act_type == "gelu":
        return grad * F._gelu_slope(data)
    if act_type == "selu":
        return F._leak(data, grad * _SELU_SCALE, outs[0] / _SELU_SCALE + _SELU_ALPHA)
    if act_type == "leaky":
        return F._leaky_gradient(grad, data, slope=slope)
    if act_type == "prelu":
        return F._leak(data, grad, F._prelu_slopes(ins[1], data))
    return F._leak(data, grad, outs[1] if act_type == "rrelu" else outs[0] + slope)


@NEEDED.rule(LeakyReLU)
def _(attrs: Attrs, count: int) -> Container[int]:
    return range(count if attrs["act_type"] in ("leaky", "prelu", "gelu") else count + 2)


@op(infer=from_ranked(broadcast), dtype=same_float, broadcasts=True)
def _leak(data: Array, passed: Array, slopes: Array) -> Any:
    """Return `passed` where `data` is above 0, and elsewhere that times `slopes`."""
    return NUMPY.leak(data, passed, slopes)


_leak.gradient("passed")(calling(_leak, "data", "grad", "slopes"))
_leak.gradient("slopes")(lambda F, grad, data, passed: grad * passed * (data <= 0))
FORMULA[_leak] = lambda F, data, passed, slopes: F.leak(data, passed, slopes)
BATCHED[_leak] = by_element


@op(infer=same_shape, dtype=same_float)
def _leaky_gradient(passed: Array, data: Array, *, slope: float) -> Any:
    """Like `_leak`, with one slope."""
    return NUMPY.leak(data, passed, slope)


_leaky_gradient.gradient(calling(_leaky_gradient, "grad", "data"))
FORMULA[_leaky_gradient] = lambda F, passed, data, *, slope: F.leak(data, passed, slope)


@LeakyReLU.gradient("gamma")
def _(F: Ops, grad: Value, data: Value, gamma_like: Value) -> Value:
    terms = grad * F._minimum_scalar(data, scalar=0)
    return F.reshape_like(F._sum_to(terms, F._prelu_slopes(gamma_like, data)), gamma_like)


def _channel_slopes(data: Array, vector: Array, *, axis: int) -> Array:
    """Multiply each negative element by its channel's slope. Only passes make this."""
    return np.where(data > 0, data, data * along(vector, data, axis))


SLOPES = Operator(_channel_slopes, {"infer": shape_like(0), "dtype": same_float})
CHANNELS_LAST[SLOPES] = moved_axis("axis")
EPILOGUE[SLOPES] = always(Step("slopes"))
FORMULA[SLOPES] = lambda F, x, vector, *, axis: F.leak(x, x, vector.from_axis(axis))


@op(infer=from_ranked(_slopes_shape), dtype=dtype_like(0))
def _prelu_slopes(gamma: Array, like: Array) -> Array:
    """Shape prelu's slopes to broadcast against its data, `like`."""
    return gamma.reshape(_slopes_shape(gamma.shape, like.shape))  # type: ignore[arg-type]


_prelu_slopes.gradient(lambda F, grad, gamma_like: F.reshape_like(grad, gamma_like))


@op(infer=same_shape, dtype=same_float)
def _gelu_slope(data: Array) -> Any:
    """Return the derivative of gelu."""
    return NUMPY.gelu_slope(widened(data))


def _normal_density(F: Ops, data: Value) -> Value:
    return F.exp(data * data * -0.5) / math.sqrt(math.tau)


_gelu_slope.gradient(lambda F, grad, data: grad * (2 - data * data) * _normal_density(F, data))
FORMULA[_gelu_slope] = lambda F, data: F.gelu_slope(data)


@op(infer=same_shape, dtype=same_float)
def _normal_cdf(data: Array) -> Any:
    """Return the probability that a standard normal variable is less than x.

    Saved graphs of gelu's gradient may name it.
    """
    return NUMPY.normal_cdf(widened(data))


_normal_cdf.gradient(lambda F, grad, data: grad * _normal_density(F, data))
FORMULA[_normal_cdf] = lambda F, data: F.normal_cdf(data)
BATCHED.update(dict.fromkeys((Activation, _leaky_gradient, _gelu_slope, _normal_cdf), stacked))
