"""Normalisations that look at one sample at a time: LayerNorm and its relatives, LRN and L2."""

import math
from functools import partial
from typing import Any, Literal

import numpy as np

from mxfront._ops.accumulation import LONGEST_DOT, added_up, in_float32, widened, widened_dtype
from mxfront._ops.derivative import Gradients, Ops, Value, Values
from mxfront._ops.inference import (
    Claims,
    Shapes,
    merge_shapes,
    normal_axis,
    same_float,
    same_shape,
    shape_like,
    with_size,
)
from mxfront._ops.nn.channels import along, channel_sums
from mxfront._ops.nn.common import either, of_rank, require_positive, require_rank
from mxfront._ops.reductions import reduced_axes
from mxfront._ops.registry import Array, op, variant_of

_OUTPUTS = ("output", "mean", "std")
_WITHIN_CHANNEL = {"axis": (0, 1), "exclude": True, "keepdims": True}


def _visible(*, output_mean_var: bool) -> int:
    return 3 if output_mean_var else 1


def _standardized(data: Array, axis: int, eps: float) -> tuple[Array, Array, Array]:
    """Return (data - mean) / std along an axis, and both statistics with that axis kept."""
    data, count = widened(data), max(data.shape[axis], 1)
    mean = added_up(data, axis, keepdims=True) / count
    result = data - mean
    if axis == data.ndim - 1 and count <= LONGEST_DOT:
        squares = np.vecdot(result, result)[..., None]
    else:
        squares = added_up(np.square(result), axis, keepdims=True)
    std = np.sqrt(squares / count + eps)
    result /= std
    return result, mean, std


def _by_group(data: Array, gamma: Array, beta: Array, eps: float) -> tuple[Array, Array, Array]:
    """Cut each sample into as many groups as `gamma` has elements, and normalise each."""
    shape = len(data), len(gamma), math.prod(data.shape[1:]) // max(len(gamma), 1)
    result, mean, std = _standardized(data.reshape(shape), 2, eps)
    result *= gamma[:, None]
    result += beta[:, None]
    return result.reshape(data.shape), mean[..., 0], std[..., 0]


def _with_channels(inputs: Shapes, outputs: Shapes, axis: int) -> list[Any]:
    """Return the shapes of data, gamma and beta, where those two lie along an axis."""
    data = merge_shapes(inputs[0], outputs[0])
    if data is None:
        return []
    size = either(data[normal_axis(axis, len(data))], of_rank(inputs[1], 1, "gamma")[0])
    return [with_size(data, axis, size), (size,), (size,)]


def _layer_shapes(inputs: Shapes, outputs: Shapes, *, axis: int) -> Claims:
    shapes = _with_channels(inputs, outputs, axis)
    return shapes, shapes and [shapes[0], *[with_size(shapes[0], axis, 1)] * 2]


def _instance_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    require_rank(inputs[0], 3)
    shapes = _with_channels(inputs, outputs, 1)
    return shapes, shapes and [shapes[0], *[shapes[0][:2]] * 2]


def _group_shapes(inputs: Shapes, outputs: Shapes, *, num_groups: int) -> Claims:
    require_positive(num_groups=num_groups)
    data = merge_shapes(inputs[0], outputs[0])
    if data is None:
        return (), ()
    require_rank(data, 2)
    if (data[1] or 0) % num_groups:
        raise ValueError(f"expected a multiple of {num_groups} channels, got shape {data}")
    return [data, (num_groups,), (num_groups,)], [data, *[(data[0], num_groups)] * 2]


@op(infer=_layer_shapes, visible=_visible, dtype=same_float, outputs=_OUTPUTS, keeps_shape=True)
def LayerNorm(
    data: Array,
    gamma: Array,
    beta: Array,
    *,
    axis: int = -1,
    eps: float = 1e-5,
    output_mean_var: bool = False,
) -> tuple[Array, Array, Array]:
    """Return (data - mean) / std * gamma + beta, where std is sqrt(var + eps).

    The statistics are taken along `axis`, and gamma and beta lie along it. `output_mean_var` adds
    the outputs mean and std.
    """
    axis %= data.ndim
    result, mean, std = _standardized(data, axis, eps)
    result *= along(gamma, data, axis)
    result += along(beta, data, axis)
    return result, mean, std


@op(infer=_group_shapes, visible=_visible, dtype=same_float, outputs=_OUTPUTS, keeps_shape=True)
@variant_of(LayerNorm, without=["axis"], before="eps")
def GroupNorm(
    data: Array, gamma: Array, beta: Array, *, num_groups: int = 1, eps: float, **attrs: Any
) -> tuple[Array, Array, Array]:
    """Return (data - mean) / std * gamma + beta, where std is sqrt(var + eps).

    Each sample's channels (axis 1) form `num_groups` groups, each with its own statistics and one
    element of gamma and beta. `output_mean_var` adds the outputs mean and std, as (batch, group).
    """
    return _by_group(data, gamma, beta, eps)


@op(infer=_instance_shapes, visible=1, dtype=same_float, outputs=_OUTPUTS, keeps_shape=True)
def InstanceNorm(
    data: Array, gamma: Array, beta: Array, *, eps: float = 1e-3
) -> tuple[Array, Array, Array]:
    """Return (data - mean) / sqrt(var + eps) * gamma + beta, for each channel of each sample."""
    return _by_group(data, gamma, beta, eps)


@op(infer=shape_like(0), dtype=same_float)
def _per_element(data: Array, like: Array) -> Array:
    """Divide `data` by the number of elements that `like` has for each of its own."""
    return widened(data) * (data.size / max(like.size, 1))


_per_element.gradient(lambda F, grad, like_like: F._per_element(grad, like_like))


def _layer_gradient_shapes(inputs: Shapes, outputs: Shapes, *, axis: int) -> Claims:
    shapes = _with_channels([merge_shapes(inputs[0], inputs[1]), inputs[2]], outputs, axis)
    return shapes and [shapes[0], *shapes[:2], *[with_size(shapes[0], axis, 1)] * 4], shapes


@op(infer=_layer_gradient_shapes, dtype=same_float, outputs=("data", "gamma", "beta"))
def _layer_norm_gradient(
    head: Array,
    data: Array,
    gamma: Array,
    mean: Array,
    std: Array,
    mean_head: Array,
    std_head: Array,
    *,
    axis: int,
) -> tuple[Array, Array, Array]:
    """Return the gradients of `LayerNorm`'s data, gamma and beta, from those of its outputs."""
    standard, count = (widened(data) - mean) / std, max(data.shape[axis], 1)
    if data.dtype == np.float16:  # The mean was rounded, which shifts every element alike.
        standard -= added_up(standard, axis, keepdims=True) / count
    scaled = widened(head) * along(gamma, data, axis) / std
    offset = (mean_head - added_up(scaled, axis, keepdims=True)) / count
    slope = (std_head - added_up(scaled * standard, axis, keepdims=True)) / count
    result = scaled + standard * slope + offset
    return result, channel_sums(head, axis, standard), channel_sums(head, axis)


@_layer_norm_gradient.gradient(*_layer_norm_gradient.inputs)
def _(F: Ops, grads: Values, ins: Values, *, axis: int) -> Gradients:
    head, data, gamma, mean, std, _, std_head = ins
    total, average = (partial(reduce, axis=axis, keepdims=True) for reduce in (F.sum, F.mean))
    times = partial(F._channel_scale, axis=axis)
    grad, of_gamma, of_beta = grads
    standard, scaled = (data - mean) / std, times(head, gamma)
    # Each `to_x` is the gradient of x: an input, or a value on the way through the kernel.
    to_mean_head, to_std_head = average(grad), average(grad * standard)
    to_scaled = (grad - to_mean_head - standard * to_std_head) / std
    slope = F._per_element(std_head, data) - average(scaled * standard) / std
    to_data = (grad * slope - scaled * to_std_head / std + times(head, of_gamma)) / std
    return (
        F._channel_shift(times(to_scaled, gamma) + times(standard, of_gamma), of_beta, axis=axis),
        to_data,
        F._cast_like(F._channel_dot(to_scaled, head, axis=axis), gamma),
        -total(to_data),
        -total(to_data * standard + to_scaled * scaled / std),
        to_mean_head,
        to_std_head,
    )


@op(infer=shape_like(0), dtype=lambda ins, outs: ((), [widened_dtype(ins[0])]))
def _precise_mean(mean: Array, data: Array) -> Any:
    """Return the means of equal runs of `data`: as given, unless float16 has rounded them."""
    if data.dtype != np.float16 or not data.size:
        return mean
    return widened(data).reshape(mean.size, -1).mean(1).reshape(mean.shape)


_precise_mean.gradient(lambda F, grad, mean_like: F._cast_like(grad, mean_like))


@in_float32
def _gradients(F: Ops, grads: Values, data: Value, gamma: Value, statistics: Values) -> Values:
    """Return the gradients of `InstanceNorm`'s inputs, given those of output, mean and std."""
    scaled = F._channel_scale(grads[0], gamma, axis=1)
    centre = F.mean(scaled, **_WITHIN_CHANNEL)
    mean, std, of_mean, of_std = (F.reshape_like(x, centre) for x in (*statistics, *grads[1:]))
    standard = (data - mean) / std
    offset = centre - F._per_element(of_mean, data) * std
    slope = F.mean(scaled * standard, **_WITHIN_CHANNEL) - F._per_element(of_std, data) * std
    return (
        (scaled - offset - standard * slope) / std,
        F._channel_dot(grads[0], standard, axis=1),
        F._channel_sum(grads[0], axis=1),
    )


@LayerNorm.gradient("data", "gamma", "beta")
def _(
    F: Ops, grads: Values, out_mean: Value, out_std: Value, data: Value, gamma: Value, *, axis: int
) -> Gradients:
    return F._layer_norm_gradient(grads[0], data, gamma, out_mean, out_std, *grads[1:], axis=axis)


@InstanceNorm.gradient("data", "gamma", "beta")
def _(
    F: Ops, grads: Values, out_mean: Value, out_std: Value, data: Value, gamma: Value
) -> Gradients:
    return _gradients(F, grads, data, gamma, (F._precise_mean(out_mean, data), out_std))


@GroupNorm.gradient("data", "gamma", "beta")
def _(
    F: Ops, grads: Values, out_mean: Value, out_std: Value, data: Value, gamma: Value, **attrs: Any
) -> Gradients:
    shape = (0, -4, attrs["num_groups"], -1, -2)
    grad, groups = (F.Reshape(x, shape=shape) for x in (grads[0], data))
    statistics = F._precise_mean(out_mean, data), out_std
    of_groups, *others = _gradients(F, [grad, *grads[1:]], groups, gamma, statistics)
    return F.reshape_like(of_groups, data), *others


def _lrn_shapes(inputs: Shapes, outputs: Shapes, *, nsize: int) -> Claims:
    require_positive(nsize=nsize)
    require_rank(inputs[0], 2)
    return same_shape(inputs, outputs)


@op(infer=_lrn_shapes, dtype=same_float, keeps_shape=True)
def LRN(
    data: Array, *, alpha: float = 1e-4, beta: float = 0.75, knorm: float = 2, nsize: int
) -> Any:
    """Return x / (knorm + alpha / nsize * s) ** beta: local response normalisation.

    s adds up x * x over the channels (axis 1) within (nsize - 1) // 2 of the element's own.
    """
    data = widened(data)
    return data * (_nearby_sum(data * data, nsize=nsize) * (alpha / nsize) + knorm) ** -beta


@LRN.gradient
@in_float32
def _(
    F: Ops, grad: Value, data: Value, *, alpha: float, beta: float, knorm: float, nsize: int
) -> Value:
    base = F._nearby_sum(data * data, nsize=nsize) * (alpha / nsize) + knorm
    direct = grad * base**-beta
    indirect = F._nearby_sum(direct * data / base, nsize=nsize) * data
    return direct - indirect * (2 * alpha * beta / nsize)


@op(infer=_lrn_shapes, dtype=same_float)
def _nearby_sum(data: Array, *, nsize: int) -> Array:
    """Add to each channel those within (nsize - 1) // 2 of it."""
    result = data.copy()
    for distance in range(1, min((nsize + 1) // 2, data.shape[1])):
        result[:, distance:] += data[:, :-distance]
        result[:, :-distance] += data[:, distance:]
    return result


_nearby_sum.gradient(lambda F, grad, *, nsize: F._nearby_sum(grad, nsize=nsize))

# The axes that make up one vector, as a reduction's attributes.
_VECTORS: dict[str, dict[str, Any]] = {
    "instance": {"axis": (0,), "exclude": True},
    "channel": {"axis": (1,), "exclude": False},
    "spatial": {"axis": (0, 1), "exclude": True},
}


def _l2_shapes(inputs: Shapes, outputs: Shapes, *, mode: str) -> Claims:
    require_rank(inputs[0], {"instance": 1, "channel": 2, "spatial": 3}[mode])
    return same_shape(inputs, outputs)


@op(infer=_l2_shapes, dtype=same_float, keeps_shape=True)
def L2Normalization(
    data: Array,
    *,
    eps: float = 1e-10,
    mode: Literal["instance", "channel", "spatial"] = "instance",
) -> Any:
    """Return x / sqrt(sum(x * x) + eps).

    The sum is over each sample ("instance"), across the channels at each place ("channel"), or
    over each channel of each sample ("spatial").
    """
    data = widened(data)
    axes = reduced_axes(data.ndim, **_VECTORS[mode])
    return data / np.sqrt(added_up(np.square(data), axes, keepdims=True) + eps)


@L2Normalization.gradient
@in_float32
def _(F: Ops, grad: Value, out: Value, data: Value, *, eps: float, mode: str) -> Value:
    length = F.sqrt(F.sum(data * data, keepdims=True, **_VECTORS[mode]) + eps)
    return (grad - out * F.sum(grad * out, keepdims=True, **_VECTORS[mode])) / length
