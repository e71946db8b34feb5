"""Batch normalisation."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from mxfront._ops.accumulation import widened, widened_dtype
from mxfront._ops.attribute_types import Ignored
from mxfront._ops.derivative import Gradients, Ops, Value, Values
from mxfront._ops.elementwise import relu
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import (
    Claims,
    DTypes,
    Shapes,
    merge_shapes,
    normal_axis,
    same_float,
    same_shape,
    with_size,
)
from mxfront._ops.nn.channels import (
    _channel_scale,
    _channel_shift,
    along,
    channel_size,
    channel_sums,
)
from mxfront._ops.nn.common import either, of_rank
from mxfront._ops.nn.exporting import wide, with_axis_at
from mxfront._ops.registry import Array, Attrs, Operator, Traits, op, variant_of
from mxfront._ops.roles import ROLE
from mxfront._ops.rules import BY_SAMPLE, SIMPLER, Builder, Output, Outputs, always, unless_axis_0


def _shapes(inputs: Shapes, outputs: Shapes, *, axis: int = 1) -> Claims:
    data = merge_shapes(inputs[0], outputs[0])
    if data is None:
        return (), ()
    sizes = (of_rank(shape, 1, "a per-channel input")[0] for shape in inputs[1:])
    channels = reduce(either, sizes, data[normal_axis(axis, len(data))])
    shapes = [with_size(data, axis, channels), *[(channels,)] * 4]
    return shapes, shapes


def _dtypes(inputs: DTypes, outputs: DTypes) -> Claims:
    data = same_float(inputs[:1], outputs[:1])[0][0]
    dtypes = [data, *[widened_dtype(data)] * 4]
    return dtypes, dtypes


_TRAITS: Traits = {
    "infer": _shapes,
    "dtype": _dtypes,
    "keeps_shape": True,
    "outputs": ("output", "mean", "var"),
    "visible": lambda *, output_mean_var: 3 if output_mean_var else 1,
    "mutates": ("moving_mean", "moving_var"),
    "written": lambda *, training, use_global_stats: (3, 4) * (training and not use_global_stats),
    "initializers": {"moving_mean": '["zero", {}]', "moving_var": '["one", {}]'},
}


def of_batch(attrs: Attrs) -> bool:
    """Say whether a call takes the batch's statistics, rather than the moving ones."""
    return bool(attrs["training"] and not attrs["use_global_stats"])


def statistics(
    data: Array, moving: Sequence[Array], momentum: float | None, axis: int
) -> Sequence[Array]:
    """Return the batch's mean and variance, and update the moving ones; or else return those."""
    count = channel_size(data, axis)
    if momentum is None or not count:
        return moving
    mean = (channel_sums(data, axis) / count).astype(data.dtype)
    centred = data - along(mean, data, axis)
    variance = (channel_sums(centred, axis, centred) / count).astype(data.dtype)
    for average, value in zip(moving, (mean, variance), strict=True):
        average[...] = average * momentum + value * (1 - momentum)
    return mean, variance


def _normalize(
    data: Array,
    gamma: Array | float,
    beta: Array,
    moving: Sequence[Array],
    eps: float,
    momentum: float | None,
    axis: int,
) -> tuple[Array, Array, Array]:
    """Return the output, and the `statistics`."""
    data = widened(data)
    mean, variance = statistics(data, moving, momentum, axis)
    result = data - along(mean, data, axis)
    result *= along(gamma / np.sqrt(variance + eps), data, axis)
    result += along(beta, data, axis)
    return result, mean, variance


@op(**_TRAITS)
def BatchNorm(
    data: Array,
    gamma: Array,
    beta: Array,
    moving_mean: Array,
    moving_var: Array,
    *,
    eps: float = 1e-3,
    momentum: float = 0.9,
    fix_gamma: bool = True,
    use_global_stats: bool = False,
    output_mean_var: bool = False,
    axis: int = 1,
    cudnn_off: Ignored = None,
    min_calib_range: Ignored = None,
    max_calib_range: Ignored = None,
    training: bool,
) -> tuple[Array, ...]:
    """Return (data - mean) / sqrt(var + eps) * gamma + beta, for each channel along `axis`.

    In training, mean and var are the batch's, and each moving statistic becomes
    moving * momentum + batch's * (1 - momentum). Otherwise, or with `use_global_stats`, they are
    the moving ones. `fix_gamma` takes gamma as 1. `output_mean_var` adds the outputs mean and
    1 / sqrt(var + eps). For float16 data, the other inputs are float32.
    """
    rate = momentum if training and not use_global_stats else None
    result, mean, variance = _normalize(
        data, 1 if fix_gamma else gamma, beta, (moving_mean, moving_var), eps, rate, axis
    )
    return result, mean, 1 / np.sqrt(variance + eps)


@op(**_TRAITS)
@variant_of(BatchNorm, without=("axis", "cudnn_off", "min_calib_range", "max_calib_range"))
def BatchNorm_v1(*inputs: Array, **attrs: Any) -> tuple[Array, ...]:
    """Like `BatchNorm` along axis 1, but the third output is the variance itself."""
    data, gamma, beta, *moving = inputs
    rate = attrs["momentum"] if of_batch(attrs) else None
    return _normalize(data, 1 if attrs["fix_gamma"] else gamma, beta, moving, attrs["eps"], rate, 1)


@op(**_TRAITS)
@variant_of(BatchNorm_v1)
def _contrib_SyncBatchNorm(
    *inputs: Array, ndev: int = 1, key: Ignored = None, **attrs: Any
) -> tuple[Array, ...]:
    """Like `BatchNorm_v1`. Statistics cannot be shared among devices, so training needs ndev=1."""
    if of_batch(attrs) and ndev != 1:
        raise ValueError(f"expected ndev=1 in training, as devices share no statistics, got {ndev}")
    result, mean, variance = BatchNorm_v1(*inputs, **attrs)
    return result, mean, variance


_RELU_TRAITS: Traits = {**_TRAITS, "outputs": ("output", "mean", "var", "workspace")}


@op(**_RELU_TRAITS)
@variant_of(BatchNorm)
def _contrib_BatchNormWithReLU(*inputs: Array, **attrs: Any) -> tuple[Array, ...]:
    """Apply `BatchNorm`, and then set the output's negative elements to 0."""
    result, mean, inverse = BatchNorm(*inputs, **attrs)
    # Nothing reads the workspace, but MXNet's graphs count it.
    return np.maximum(result, 0, out=result), mean, inverse, np.zeros_like(mean)


@ONNX.rule(BatchNorm_v1, _contrib_SyncBatchNorm)
def _exported(W: Model, data: Tensor, gamma: Tensor, *others: Tensor, **attrs: Any) -> list[Tensor]:
    if attrs["fix_gamma"]:
        gamma = W.constant(np.ones(gamma.shape, gamma.dtype))
    batch = wide(W, data if data.ndim > 1 else W.Unsqueeze(data, axes=[0]))
    result = with_axis_at(
        W,
        batch,
        attrs.get("axis", 1) if data.ndim > 1 else 1,
        1,
        lambda x: W.BatchNormalization(x, gamma, *others, epsilon=attrs["eps"]),
    )
    return [result if data.ndim > 1 else W.Squeeze(result, axes=[0]), *others[1:]]


@ONNX.rule(BatchNorm)
def _exported_with_inverse(W: Model, *inputs: Tensor, **attrs: Any) -> list[Tensor]:
    result, mean, variance = _exported(W, *inputs, **attrs)
    if not attrs["output_mean_var"]:
        return [result]
    return [result, mean, 1 / W.Sqrt(variance + attrs["eps"])]


@ONNX.rule(_contrib_BatchNormWithReLU)
def _(W: Model, *inputs: Tensor, **attrs: Any) -> list[Tensor]:
    result, *statistics = _exported_with_inverse(W, *inputs, **attrs)
    return [W.Relu(result), *statistics]


def _factors(
    gamma: Array, mean: Array, variance: Array, *, eps: float, fix_gamma: bool
) -> tuple[Array, Array, Array]:
    """Return the shift that centres a batch normalisation's data, and the scale that follows.

    The third is what the shift takes from the result, in units of the result's largest deviation.
    Only passes make this.
    """
    gain = np.ones_like(gamma) if fix_gamma else gamma
    scale = gain / np.sqrt(variance + eps)
    return -mean, scale, mean * scale / (np.abs(gain).max(initial=0) or 1)


FACTORS = Operator(
    _factors, {"infer": same_shape, "dtype": same_float, "outputs": ("shift", "scale", "offset")}
)


@SIMPLER.rule(BatchNorm, BatchNorm_v1, _contrib_SyncBatchNorm)
def _by_factors(B: Builder, inputs: Outputs, attrs: Attrs) -> Output:
    data, gamma, beta, *statistics = inputs
    factors, _ = B(FACTORS, gamma, *statistics, eps=attrs["eps"], fix_gamma=attrs["fix_gamma"])
    axis = attrs.get("axis", 1) % len(B.shape(data))
    # Centred first: scaling data that is far from zero would round away what tells it apart.
    centred = B(_channel_shift, data, (factors, 0), axis=axis)
    scaled = B(_channel_scale, centred, (factors, 1), axis=axis)
    return B(_channel_shift, scaled, beta, axis=axis)


SIMPLER[_contrib_BatchNormWithReLU] = lambda B, *given: B(relu, _by_factors(B, *given))
BY_SAMPLE[BatchNorm] = BY_SAMPLE[BatchNorm_v1] = unless_axis_0("axis")
ROLE[BatchNorm] = ROLE[BatchNorm_v1] = ROLE[_contrib_SyncBatchNorm] = always("affine")


def _gradient_shapes(inputs: Shapes, outputs: Shapes, *, axis: int) -> Claims:
    data = merge_shapes(inputs[0], inputs[1])
    shapes = _shapes([data, *inputs[2:]], outputs, axis=axis)[0]
    return (shapes and [shapes[0], *shapes, shapes[1]]), shapes[:3]


def _gradient_dtypes(inputs: DTypes, outputs: DTypes) -> Claims:
    data, *vectors = _dtypes(inputs[1:], outputs)[0]
    return [data, data, *vectors, vectors[0]], [data, *vectors[:2]]


@op(infer=_gradient_shapes, dtype=_gradient_dtypes, outputs=("data", "gamma", "beta"))
def _batch_norm_gradient(
    head: Array,
    data: Array,
    gamma: Array,
    mean: Array,
    inverse: Array,
    mean_head: Array,
    inverse_head: Array,
    *,
    axis: int,
    of_batch: bool,
) -> tuple[Array, Array, Array]:
    """Return the gradients of `BatchNorm`'s data, gamma and beta, from those of its outputs.

    `inverse` is 1 / sqrt(var + eps). Only statistics `of_batch` depend on the data.
    """
    centred, scale = widened(data) - along(mean, data, axis), inverse * gamma
    dot, total = channel_sums(head, axis, centred), channel_sums(head, axis)
    result = head * along(scale, data, axis)
    if of_batch and data.size:
        count = channel_size(data, axis)
        slope = -(inverse_head + dot * gamma) * inverse * inverse * inverse / count
        offset = (mean_head - total * scale) / count
        centred *= along(slope.astype(scale.dtype), data, axis)
        result += centred
        result += along(offset.astype(scale.dtype), data, axis)
    return result, dot * inverse, total


@_batch_norm_gradient.gradient(*_batch_norm_gradient.inputs)
def _(F: Ops, grads: Values, ins: Values, *, axis: int, of_batch: bool) -> Gradients:
    head, data, gamma, mean, inverse, _, inverse_head = ins
    total, dot, times, plus = (
        partial(operator, axis=axis)
        for operator in (F._channel_sum, F._channel_dot, F._channel_scale, F._channel_shift)
    )
    grad, of_gamma, of_beta = grads
    centred, scale = plus(data, -mean), inverse * gamma
    head_dot, share = dot(head, centred), float(of_batch) / F._channel_size(data, axis=axis)
    pull = inverse_head + head_dot * gamma
    # Each `to_x` is the gradient of x: an input, or a value on the way through the kernel.
    to_mean_head = total(grad) * share
    to_pull = -dot(grad, centred) * inverse**3 * share
    to_head_dot = of_gamma * inverse + to_pull * gamma
    to_scale = dot(grad, head) - total(head) * to_mean_head
    to_data = times(head, to_head_dot) - times(grad, pull * inverse**3 * share)
    return (
        plus(times(grad, scale) + times(centred, to_head_dot), of_beta - to_mean_head * scale),
        to_data,
        to_scale * inverse + to_pull * head_dot,
        -total(to_data),
        to_scale * gamma + of_gamma * head_dot + to_pull * pull * 3 / inverse,
        to_mean_head,
        to_pull,
    )


def _gradients(
    F: Ops, heads: Values, data: Value, gamma: Value, mean: Value, inverse: Value, attrs: Attrs
) -> Gradients:
    """Return the gradients of data, gamma and beta, given those of output, mean and inverse."""
    fixed = attrs["fix_gamma"]
    data_grad, gamma_grad, beta_grad = F._batch_norm_gradient(
        heads[0],
        data,
        F.ones_like(gamma) if fixed else gamma,
        mean,
        inverse,
        *heads[1:],
        axis=attrs.get("axis", 1),
        of_batch=of_batch(attrs),
    )
    return data_grad, None if fixed else gamma_grad, beta_grad


@BatchNorm.gradient("data", "gamma", "beta")
def _(
    F: Ops, grads: Values, out_mean: Value, out_var: Value, data: Value, gamma: Value, **attrs: Any
) -> Gradients:
    return _gradients(F, grads, data, gamma, out_mean, out_var, attrs)


@_contrib_BatchNormWithReLU.gradient("data", "gamma", "beta")
def _(F: Ops, grads: Values, outs: Values, data: Value, gamma: Value, **attrs: Any) -> Gradients:
    out, mean, inverse, _ = outs
    return _gradients(F, [grads[0] * (out > 0), *grads[1:3]], data, gamma, mean, inverse, attrs)


@BatchNorm_v1.gradient("data", "gamma", "beta")
@_contrib_SyncBatchNorm.gradient("data", "gamma", "beta")
def _(
    F: Ops, grads: Values, out_mean: Value, out_var: Value, data: Value, gamma: Value, **attrs: Any
) -> Gradients:
    variance = out_var + attrs["eps"]
    inverse = variance**-0.5
    heads = *grads[:2], grads[2] * -2 * variance / inverse
    return _gradients(F, heads, data, gamma, out_mean, inverse, attrs)
