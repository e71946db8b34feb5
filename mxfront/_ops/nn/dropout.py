"""Dropout."""

import math
from typing import Any, Literal

import numpy as np

from mxfront._ops import random_state
from mxfront._ops.attribute_types import Ignored, Ints
from mxfront._ops.derivative import Ops, Value
from mxfront._ops.inference import Claims, Shapes, merge_shapes, normal_axes, same_float
from mxfront._ops.nn.common import require_probability
from mxfront._ops.registry import Array, op
from mxfront._ops.rules import BY_SAMPLE, SIMPLER


def _mask_shape(shape: tuple[Any, ...], axes: Ints) -> tuple[Any, ...]:
    shared = normal_axes(axes, len(shape))
    return tuple(1 if axis in shared else size for axis, size in enumerate(shape))


def _shapes(inputs: Shapes, outputs: Shapes, *, p: float, axes: Ints) -> Claims:
    require_probability(p=p)
    shape = merge_shapes(inputs[0], outputs[0])
    return [shape], [shape, shape and _mask_shape(shape, axes)]


def random_mask(shape: Ints, p: float, dtype: Any) -> Any:
    """Return factors that are 0 with probability `p`, and otherwise 1 / (1 - p)."""
    # These are the bits that `random` would turn into float32, in a third of its time.
    count, least = math.prod(shape), math.ceil(np.float32(p) * 2**24) << 8
    bits = random_state.generator().bit_generator.random_raw((count + 1) // 2).view(np.uint32)
    mask = (bits[:count] >= least).astype(dtype).reshape(shape)
    mask *= 1 / (1 - p) if p < 1 else 0
    return mask


def _drops(p: float, mode: str, training: bool) -> bool:
    return p > 0 and (training or mode == "always")


@op(
    infer=_shapes,
    dtype=same_float,
    outputs=("output", "mask"),
    visible=1,
    random=True,
    keeps_shape=True,
)
def Dropout(
    data: Array,
    *,
    p: float = 0.5,
    mode: Literal["training", "always"] = "training",
    axes: Ints = (),
    cudnn_off: Ignored = None,
    training: bool,
) -> tuple[Array, Array]:
    """Set each element to 0 with probability `p`, and divide the others by 1 - p.

    Outside training this is a copy, unless `mode` is "always". Along `axes`, all elements share
    their fate.
    """
    shape = _mask_shape(data.shape, axes)
    if not _drops(p, mode, training):
        return data, np.zeros(shape, data.dtype)  # Nothing reads this mask, and zeros cost least.
    mask = random_mask(shape, p, data.dtype)
    return data * mask, mask


@Dropout.gradient
def _(F: Ops, grad: Value, out_mask: Value, *, p: float, mode: str, training: bool) -> Value:
    return grad * out_mask if _drops(p, mode, training) else grad


SIMPLER[Dropout] = lambda B, inputs, attrs: None if attrs["mode"] == "always" else inputs[0]
BY_SAMPLE[Dropout] = lambda attrs, rank: attrs["mode"] != "always"
