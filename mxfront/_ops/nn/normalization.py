"""LayerNorm, and the formulas that it shares with GroupNorm."""

from functools import partial
from typing import Any

import numpy as np

from mxfront._ops.accumulation import LONGEST_DOT, added_up, widened
from mxfront._ops.derivative import Gradients, Ops, Value, Values
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import (
    Claims,
    Shapes,
    merge_shapes,
    normal_axis,
    same_float,
    shape_like,
    with_size,
)
from mxfront._ops.nn.channels import along, channel_sums
from mxfront._ops.nn.common import either, of_rank
from mxfront._ops.nn.exporting import lying_along, wide, with_axis_at
from mxfront._ops.registry import Array, op
from mxfront._ops.rules import BY_SAMPLE, CHANNELS_LAST, moved_axis, unless_axis_0

_OUTPUTS = ("output", "mean", "std")


def visible_statistics(*, output_mean_var: bool) -> int:
    """Return how many outputs a caller gets."""
    return 3 if output_mean_var else 1


def standardized(data: Array, axis: int, eps: float) -> tuple[Array, Array, Array]:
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


def with_channels(inputs: Shapes, outputs: Shapes, axis: int) -> list[Any]:
    """Return the shapes of data, gamma and beta, where those two lie along an axis."""
    data = merge_shapes(inputs[0], outputs[0])
    if data is None:
        return []
    size = either(data[normal_axis(axis, len(data))], of_rank(inputs[1], 1, "gamma")[0])
    return [with_size(data, axis, size), (size,), (size,)]


def _layer_shapes(inputs: Shapes, outputs: Shapes, *, axis: int) -> Claims:
    shapes = with_channels(inputs, outputs, axis)
    return shapes, shapes and [shapes[0], *[with_size(shapes[0], axis, 1)] * 2]


@op(
    infer=_layer_shapes,
    visible=visible_statistics,
    dtype=same_float,
    outputs=_OUTPUTS,
    keeps_shape=True,
)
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
    result, mean, std = standardized(data, axis, eps)
    result *= along(gamma, data, axis)
    result += along(beta, data, axis)
    return result, mean, std


@op(infer=shape_like(0), dtype=same_float)
def _per_element(data: Array, like: Array) -> Array:
    """Divide `data` by the number of elements that `like` has for each of its own."""
    return widened(data) * (data.size / max(like.size, 1))


_per_element.gradient(lambda F, grad, like_like: F._per_element(grad, like_like))


def _layer_gradient_shapes(inputs: Shapes, outputs: Shapes, *, axis: int) -> Claims:
    shapes = with_channels([merge_shapes(inputs[0], inputs[1]), inputs[2]], outputs, axis)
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
    return gradients([head, data, gamma, mean, std, mean_head, std_head], axis, axis)


def gradients(inputs: list[Array], axis: int, over: int) -> tuple[Array, Array, Array]:
    """Like `_layer_norm_gradient`, where gamma lies along `axis` and statistics are `over` one."""
    head, data, gamma, mean, std, mean_head, std_head = inputs
    standard, count = (widened(data) - mean) / std, max(data.shape[over], 1)
    if data.dtype == np.float16:  # The mean was rounded, which shifts every element alike.
        standard -= added_up(standard, over, keepdims=True) / count
    scaled = widened(head) * along(gamma, data, axis) / std
    offset = (mean_head - added_up(scaled, over, keepdims=True)) / count
    slope = (std_head - added_up(scaled * standard, over, keepdims=True)) / count
    result = scaled + standard * slope + offset
    return result, channel_sums(head, axis, standard), channel_sums(head, axis)


@_layer_norm_gradient.gradient(*_layer_norm_gradient.inputs)
def _(F: Ops, grads: Values, ins: Values, *, axis: int) -> Gradients:
    return second_gradients(F, grads, ins, axis, axis)


def second_gradients(F: Ops, grads: Values, ins: Values, axis: int, over: int) -> Values:
    """Return the gradients of the inputs of `gradients`."""
    head, data, gamma, mean, std, _, std_head = ins
    total, average = (partial(reduce, axis=over, keepdims=True) for reduce in (F.sum, F.mean))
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


@LayerNorm.gradient("data", "gamma", "beta")
def _(
    F: Ops, grads: Values, out_mean: Value, out_std: Value, data: Value, gamma: Value, *, axis: int
) -> Gradients:
    return F._layer_norm_gradient(grads[0], data, gamma, out_mean, out_std, *grads[1:], axis=axis)


def exported(W: Model, data: Tensor, gamma: Tensor, beta: Tensor, axis: int, eps: float) -> Any:
    """Return the output, mean and std in plain nodes, arranged as engines know them."""
    data = wide(W, data)
    mean = W.ReduceMean(data, axes=[axis])
    std = W.Sqrt(W.ReduceMean((data - mean) ** 2, axes=[axis]) + eps)
    return (data - mean) / std * wide(W, gamma) + wide(W, beta), mean, std


@ONNX.rule(LayerNorm)
def _(
    W: Model, data: Tensor, *vectors: Tensor, axis: int, eps: float, output_mean_var: bool
) -> Any:
    if output_mean_var or not W.has("LayerNormalization"):
        gamma, beta = (lying_along(W, x, axis, data.ndim) for x in vectors)
        return exported(W, data, gamma, beta, axis, eps)
    return with_axis_at(W, data, axis, -1, lambda x: W.LayerNormalization(x, *vectors, epsilon=eps))


CHANNELS_LAST[LayerNorm] = moved_axis("axis")
BY_SAMPLE[LayerNorm] = unless_axis_0("axis")
