"""GroupNorm and InstanceNorm: statistics for each group of channels of each sample."""

import math
from functools import partial
from typing import Any

from mxfront._ops.attribute_types import Last
from mxfront._ops.derivative import Gradients, Ops, Value, Values
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Claims, Shapes, merge_shapes, same_float
from mxfront._ops.layouts import channel_axis, in_either_layout, set_last
from mxfront._ops.nn import normalization
from mxfront._ops.nn.common import require_positive, require_rank
from mxfront._ops.nn.exporting import lying_along
from mxfront._ops.registry import Array, op
from mxfront._ops.rules import BY_SAMPLE, CHANNELS_LAST, unless_vector

_OUTPUTS = ("output", "mean", "std")


def _grouped(data: Array, groups: int, last: bool) -> Array:
    """Return (sample, group, element). The order of the places does not matter."""
    shape = len(data), groups, math.prod(data.shape[1:]) // max(groups, 1)
    return data.swapaxes(1, channel_axis(last)).reshape(shape)


def _ungrouped(groups: Array, like: Array, last: bool) -> Array:
    axis = channel_axis(last)
    return groups.reshape(like.swapaxes(1, axis).shape).swapaxes(1, axis)


def _normalized(data: Array, gamma: Array, beta: Array, eps: float, last: bool) -> Any:
    result, mean, std = normalization.standardized(_grouped(data, len(gamma), last), 2, eps)
    result *= gamma[:, None]
    result += beta[:, None]
    return _ungrouped(result, data, last), mean[..., 0], std[..., 0]


def _instance_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    require_rank(inputs[0], 3)
    shapes = normalization.with_channels(inputs, outputs, 1)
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


@op(
    infer=in_either_layout(_group_shapes),
    visible=normalization.visible_statistics,
    dtype=same_float,
    outputs=_OUTPUTS,
    keeps_shape=True,
)
def GroupNorm(
    data: Array,
    gamma: Array,
    beta: Array,
    *,
    num_groups: int = 1,
    eps: float = 1e-5,
    output_mean_var: bool = False,
    _last: Last = False,
) -> Any:
    """Return (data - mean) / std * gamma + beta, where std is sqrt(var + eps).

    Each sample's channels (axis 1) form `num_groups` groups, each with its own statistics and one
    element of gamma and beta. `output_mean_var` adds the outputs mean and std, as (batch, group).
    """
    return _normalized(data, gamma, beta, eps, _last)


@op(
    infer=in_either_layout(_instance_shapes),
    visible=1,
    dtype=same_float,
    outputs=_OUTPUTS,
    keeps_shape=True,
)
def InstanceNorm(
    data: Array, gamma: Array, beta: Array, *, eps: float = 1e-3, _last: Last = False
) -> Any:
    """Return (data - mean) / sqrt(var + eps) * gamma + beta, for each channel of each sample."""
    return _normalized(data, gamma, beta, eps, _last)


@ONNX.rule(GroupNorm)
def _(W: Model, data: Tensor, *vectors: Tensor, num_groups: int, eps: float, **attrs: Any) -> Any:
    groups = W.reshape(data, [data.shape[0], num_groups, math.prod(data.shape[1:]) // num_groups])
    if not attrs["output_mean_var"]:
        return W.reshape(W.InstanceNormalization(groups, *vectors, epsilon=eps), data.shape)
    gamma, beta = (lying_along(W, x, 1, 3) for x in vectors)
    result, *statistics = normalization.exported(W, groups, gamma, beta, 2, eps)
    return W.reshape(result, data.shape), *(W.Squeeze(x, axes=[2]) for x in statistics)


ONNX[InstanceNorm] = lambda W, *inputs, eps: W.InstanceNormalization(*inputs, epsilon=eps)


CHANNELS_LAST[GroupNorm] = CHANNELS_LAST[InstanceNorm] = set_last
BY_SAMPLE[GroupNorm] = BY_SAMPLE[InstanceNorm] = unless_vector


@InstanceNorm.gradient("data", "gamma", "beta")
@GroupNorm.gradient("data", "gamma", "beta")
def _(
    F: Ops, grads: Values, out_mean: Value, out_std: Value, data: Value, gamma: Value, **attrs: Any
) -> Gradients:
    inputs = grads[0], data, gamma, out_mean, out_std, *grads[1:]
    return F._group_norm_gradient(*inputs, num_groups=attrs.get("num_groups"), _last=attrs["_last"])


def _gradient_shapes(inputs: Shapes, outputs: Shapes, *, num_groups: int | None) -> Claims:
    rule = _instance_shapes if num_groups is None else partial(_group_shapes, num_groups=num_groups)
    given, results = map(list, rule([merge_shapes(*inputs[:2]), inputs[2]], outputs))
    return given and [given[0], *given[:2], *results[1:] * 2], given


@op(infer=in_either_layout(_gradient_shapes), dtype=same_float, outputs=("data", "gamma", "beta"))
def _group_norm_gradient(
    head: Array,
    data: Array,
    gamma: Array,
    mean: Array,
    std: Array,
    mean_head: Array,
    std_head: Array,
    *,
    num_groups: int | None = None,
    _last: Last = False,
) -> Any:
    """Return the gradients of data, gamma and beta, from those of the three outputs.

    Without `num_groups`, each channel is a group.
    """
    images = (_grouped(x, len(gamma), _last) for x in (head, data))
    statistics = (x[..., None] for x in (mean, std, mean_head, std_head))
    of_groups, *others = normalization.gradients([*images, gamma, *statistics], axis=1, over=2)
    return _ungrouped(of_groups, data, _last), *others


@_group_norm_gradient.gradient(*_group_norm_gradient.inputs)
def _(F: Ops, grads: Values, ins: Values, *, num_groups: int | None, _last: bool) -> Gradients:
    def turned(images: Value) -> Value:
        return F.SwapAxis(images, dim1=1, dim2=channel_axis(_last))

    head, data, gamma, *statistics = ins
    shape = 0, num_groups or 0, -1
    statistics = [F.expand_dims(x, axis=2) for x in statistics]
    grad, head, groups = (F.Reshape(turned(x), shape=shape) for x in (grads[0], head, data))
    to_head, to_data, *others = normalization.second_gradients(
        F, [grad, *grads[1:]], [head, groups, gamma, *statistics], axis=1, over=2
    )
    return (
        *(turned(F.reshape_like(x, turned(data))) for x in (to_head, to_data)),
        *(F.reshape_like(x, like) for x, like in zip(others, ins[2:], strict=True)),
    )
