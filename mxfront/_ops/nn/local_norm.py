"""LRN and L2Normalization, which divide each element by a measure of its neighbours."""

import math
from functools import partial
from typing import Any, Literal

import numpy as np

from mxfront._ops.accumulation import added_up, in_float32, widened
from mxfront._ops.attribute_types import Last
from mxfront._ops.derivative import Gradients, Ops, Value, calling
from mxfront._ops.exporting import ONNX, Model, Tensor, Unexportable
from mxfront._ops.inference import Claims, Shapes, same_float, same_shape
from mxfront._ops.layouts import channel_axis, set_last
from mxfront._ops.nn.common import require_positive, require_rank
from mxfront._ops.nn.exporting import wide
from mxfront._ops.reductions import reduced_axes
from mxfront._ops.registry import Array, Attrs, op, variant_of
from mxfront._ops.rules import BY_SAMPLE, CHANNELS_LAST, unless_vector


def _lrn_shapes(inputs: Shapes, outputs: Shapes, *, nsize: int) -> Claims:
    require_positive(nsize=nsize)
    require_rank(inputs[0], 2)
    return same_shape(inputs, outputs)


@op(infer=_lrn_shapes, dtype=same_float)
def _nearby_sum(data: Array, *, nsize: int, _last: Last = False) -> Array:
    """Add to each channel those within (nsize - 1) // 2 of it."""
    result = data.copy()
    sums, terms = (x.swapaxes(0, channel_axis(_last)) for x in (result, data))
    for distance in range(1, min((nsize + 1) // 2, len(terms))):
        sums[distance:] += terms[:-distance]
        sums[:-distance] += terms[distance:]
    return result


_nearby_sum.gradient(calling(_nearby_sum, "grad"))


@op(infer=_lrn_shapes, dtype=same_float, keeps_shape=True)
def LRN(
    data: Array,
    *,
    alpha: float = 1e-4,
    beta: float = 0.75,
    knorm: float = 2,
    nsize: int,
    _last: Last = False,
) -> Any:
    """Return x / (knorm + alpha / nsize * s) ** beta: local response normalisation.

    s adds up x * x over the channels (axis 1) within (nsize - 1) // 2 of the element's own.
    """
    data = widened(data)
    squares = _nearby_sum(data * data, nsize=nsize, _last=_last)
    return data * (squares * (alpha / nsize) + knorm) ** -beta


@op(infer=_lrn_shapes, dtype=same_float)
@variant_of(LRN)
def _lrn_gradient(head: Array, data: Array, *, beta: float, nsize: int, **attrs: Any) -> Any:
    """Return the gradient of `LRN`'s data, from that of its output."""
    nearby, rate = partial(_nearby_sum, nsize=nsize, _last=attrs["_last"]), attrs["alpha"] / nsize
    data = widened(data)
    base = nearby(data * data) * rate + attrs["knorm"]
    direct = head * base**-beta
    return direct - nearby(direct * data / base) * data * (2 * rate * beta)


LRN.gradient(calling(_lrn_gradient, "grad", "data"))


@_lrn_gradient.gradient("head", "data")
@in_float32
def _(F: Ops, grad: Value, head: Value, data: Value, **attrs: Any) -> Gradients:
    nearby = partial(F._nearby_sum, nsize=attrs["nsize"], _last=attrs["_last"])
    rate, beta = attrs["alpha"] / attrs["nsize"], attrs["beta"]
    base = nearby(data * data) * rate + attrs["knorm"]
    power = base**-beta
    slope, change = power / base * (-2 * rate * beta), nearby(grad * data)
    to_squares = head * slope * (grad - data * change / base * (2 * rate * (beta + 1)))
    to_data = head * slope * change + grad * nearby(head * data * slope) + data * nearby(to_squares)
    return grad * power + data * slope * change, to_data


def _vectors(mode: str, last: bool) -> Attrs:
    """Return the axes that make up one vector, as a reduction's attributes."""
    channel = channel_axis(last)
    axes = {"instance": (0,), "channel": (channel,), "spatial": (0, channel)}
    return {"axis": axes[mode], "exclude": mode != "channel"}


def _total(terms: Array, mode: str, last: bool) -> Any:
    return added_up(terms, reduced_axes(terms.ndim, **_vectors(mode, last)), keepdims=True)


def _l2_shapes(inputs: Shapes, outputs: Shapes, *, mode: str) -> Claims:
    require_rank(inputs[0], {"instance": 1, "channel": 2, "spatial": 3}[mode])
    return same_shape(inputs, outputs)


@op(infer=_l2_shapes, dtype=same_float, keeps_shape=True)
def L2Normalization(
    data: Array,
    *,
    eps: float = 1e-10,
    mode: Literal["instance", "channel", "spatial"] = "instance",
    _last: Last = False,
) -> Any:
    """Return x / sqrt(sum(x * x) + eps).

    The sum is over each sample ("instance"), across the channels at each place ("channel"), or
    over each channel of each sample ("spatial").
    """
    data = widened(data)
    return data / np.sqrt(_total(np.square(data), mode, _last) + eps)


@op(infer=_l2_shapes, dtype=same_float)
@variant_of(L2Normalization)
def _l2_gradient(head: Array, data: Array, *, eps: float, _last: Last, **attrs: Any) -> Any:
    """Return the gradient of `L2Normalization`'s data, from that of its output."""
    total = partial(_total, mode=attrs["mode"], last=_last)
    length = np.sqrt(total(np.square(widened(data))) + eps)
    unit = data / length
    return (head - unit * total(head * unit)) / length


L2Normalization.gradient(calling(_l2_gradient, "grad", "data"))


@_l2_gradient.gradient("head", "data")
@in_float32
def _(
    F: Ops, grad: Value, head: Value, data: Value, *, eps: float, mode: str, _last: bool
) -> Gradients:
    total = partial(F.sum, keepdims=True, **_vectors(mode, _last))
    length = F.sqrt(total(data * data) + eps)
    unit = data / length
    of_grad, of_head = total(grad * unit), total(head * unit)
    bend = unit * (3 * of_grad * of_head - total(grad * head)) - grad * of_head - head * of_grad
    return (grad - unit * of_grad) / length, bend / length / length


@ONNX.rule(LRN)
def _(W: Model, data: Tensor, *, alpha: float, beta: float, knorm: float, nsize: int) -> Tensor:
    # ONNX Runtime takes only pictures, an odd size, and these signs.
    if min(alpha, beta) <= 0:
        raise Unexportable("ONNX Runtime needs an alpha and a beta above 0")
    size = nsize - 1 + nsize % 2
    shape = data.shape if data.ndim == 4 else [*data.shape[:2], math.prod(data.shape[2:]), 1]
    result = W.LRN(
        W.reshape(data, shape), alpha=alpha * size / nsize, beta=beta, bias=knorm, size=size
    )
    return W.reshape(result, data.shape)


@ONNX.rule(L2Normalization)
def _(W: Model, data: Tensor, *, eps: float, mode: str) -> Tensor:
    data, axes = wide(W, data), reduced_axes(data.ndim, **_vectors(mode, last=False))
    return data / W.Sqrt((W.ReduceSumSquare(data, axes=axes) if axes else data * data) + eps)


CHANNELS_LAST[LRN] = CHANNELS_LAST[L2Normalization] = set_last
BY_SAMPLE[LRN] = BY_SAMPLE[L2Normalization] = unless_vector
