"""A batch normalisation together with the residual and the rectifier that follow it, in training.

Only passes make these operators, and they have only a first derivative.
"""

from typing import Any, Literal

import numpy as np

from mxfront._ops.derivative import Gradients, Ops, Value
from mxfront._ops.inference import Claims, Shapes, same_float
from mxfront._ops.nn import batch_norm
from mxfront._ops.nn.batch_norm import BatchNorm, _batch_norm_gradient
from mxfront._ops.nn.channels import along
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Array, Attrs, Function, Operator, variant_of
from mxfront._ops.rules import (
    AGAIN,
    CHANNELS_LAST,
    TRAINABLE,
    Builder,
    Output,
    Outputs,
    moved_axis,
)

_RECTIFIED: dict[str | None, Function] = {
    None: lambda z, **_: z,
    "relu": lambda z, **_: np.maximum(z, 0),
    "clip": lambda z, low, high, **_: np.minimum(np.maximum(z, low), high),
    "leaky": lambda z, slope, **_: np.where(z > 0, z, z * slope),
}
_SLOPES: dict[str | None, Function] = {
    None: lambda z, **_: 1,
    "relu": lambda z, **_: np.sign(np.maximum(z, 0)),
    "clip": lambda z, low, high, **_: (z >= low) & (z <= high),
    "leaky": lambda z, slope, **_: (z > 0) + (z <= 0) * np.float32(slope),
}
_SHARED = ("eps", "momentum", "fix_gamma", "use_global_stats", "axis")  # With `BatchNorm`.


def _line(data: Array, gamma: Any, beta: Array, mean: Array, inverse: Array, axis: int) -> Any:
    mean, scale, beta = (along(vector, data, axis) for vector in (mean, inverse * gamma, beta))
    return (data - mean) * scale + beta


def _normalized(
    data: Array,
    gamma: Array,
    beta: Array,
    moving_mean: Array,
    moving_var: Array,
    residual: Array | None = None,
    *,
    eps: float,
    momentum: float,
    fix_gamma: bool,
    use_global_stats: bool,
    axis: int = 1,
    adds: bool = False,
    then: Literal["relu", "clip", "leaky"] | None = None,
    low: float = 0,
    high: float = 0,
    slope: float = 0,
    training: bool,
) -> tuple[Array, ...]:
    """Apply `BatchNorm`, add a residual if it `adds`, and `then` rectify: after one, by relu."""
    rate = momentum if training and not use_global_stats else None
    mean, variance = batch_norm.statistics(data, (moving_mean, moving_var), rate, axis)
    inverse = 1 / np.sqrt(variance + eps)
    result = _line(data, 1 if fix_gamma else gamma, beta, mean, inverse, axis)
    if residual is not None:
        result += residual
    result = _RECTIFIED[then](result, low=low, high=high, slope=slope)
    return result, mean, inverse, variance


def _shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    return (), inputs[:4]


NORMALIZED = Operator(
    _normalized,
    BatchNorm.traits
    | {
        "name": "BatchNorm",
        "infer": _shapes,
        "dtype": same_float,
        "inputs": lambda *, adds: (*BatchNorm.inputs, *["residual"] * adds),
        "outputs": ("output", "mean", "inverse", "variance"),
        "visible": 1,
    },
)
CHANNELS_LAST[NORMALIZED] = moved_axis("axis")


@AGAIN.rule(NORMALIZED)
def _(operation: Operation, inputs: Outputs, outputs: Outputs) -> tuple[Operation, Outputs] | None:
    fixed = bind(NORMALIZED, operation.given | {"use_global_stats": True})
    return None if operation.attrs["adds"] else (fixed, [*inputs[:3], outputs[1], outputs[3]])


def _plain(B: Builder, inputs: Outputs, attrs: Attrs, **more: str) -> Output | None:
    shared = {key: attrs[key] for key in _SHARED if key in attrs}
    return B(NORMALIZED, *inputs, **shared, **more) if attrs.get("ndev", 1) == 1 else None


TRAINABLE.rule(BatchNorm, batch_norm.BatchNorm_v1, batch_norm._contrib_SyncBatchNorm)(_plain)
TRAINABLE[batch_norm._contrib_BatchNormWithReLU] = lambda *given: _plain(*given, then="relu")


@variant_of(NORMALIZED, without=("eps", "momentum", "use_global_stats", "adds", "training"))
def _normalized_gradient(
    head: Array,
    data: Array,
    gamma: Array,
    beta: Array,
    mean: Array,
    inverse: Array,
    *,
    of_batch: bool,
    into: int = -1,
    **attrs: Any,
) -> Any:
    """Return the gradients of data, gamma and beta. The first may be written over `head`."""
    axis, zeros = attrs["axis"], np.zeros_like(mean)
    gamma = np.ones_like(gamma) if attrs["fix_gamma"] else gamma
    if attrs["then"]:
        head = head * _SLOPES[attrs["then"]](_line(data, gamma, beta, mean, inverse, axis), **attrs)
    inputs = head, data, gamma, mean, inverse, zeros, zeros
    return _batch_norm_gradient(*inputs, axis=axis, of_batch=of_batch)


NORMALIZED_GRADIENT = Operator(
    _normalized_gradient,
    {
        "infer": lambda inputs, outputs: ((), inputs[1:4]),
        "dtype": same_float,
        "outputs": ("data", "gamma", "beta"),
        "shares_input": True,
    },
)


@NORMALIZED.gradient("data", "gamma", "beta", "residual")
def _(
    F: Ops,
    grad: Value,
    data: Value,
    gamma: Value,
    beta: Value,
    out: Value,
    out_mean: Value,
    out_inverse: Value,
    **attrs: Any,
) -> Gradients:
    own = {key: attrs[key] for key in NORMALIZED_GRADIENT.attributes if key in attrs}
    if attrs["adds"] and own.pop("then"):  # The residual needs this gradient too.
        grad = F._relu_gradient(grad, out)
    inputs = grad, data, gamma, beta, out_mean, out_inverse
    of_data, of_gamma, of_beta = F[NORMALIZED_GRADIENT](
        *inputs, of_batch=batch_norm.of_batch(attrs), **own
    )
    return of_data, None if attrs["fix_gamma"] else of_gamma, of_beta, grad
