"""Normalisations that look at one sample at a time."""

from typing import Any, Literal

import numpy as np

from mxfront._ops.accumulation import added_up, in_float32, widened
from mxfront._ops.derivative import Ops, Value
from mxfront._ops.inference import Claims, Shapes, same_float, same_shape
from mxfront._ops.nn.common import require_positive, require_rank
from mxfront._ops.reductions import reduced_axes
from mxfront._ops.registry import Array, op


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
