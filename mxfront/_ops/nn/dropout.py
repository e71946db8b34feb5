"""Dropout.

A call draws only a *key*. An element's fate is a hash of that and of the element's number, so a
mask does not depend on who computes it, and a gradient computes it again instead of keeping it.
"""

import math
from typing import Any, Literal

import numpy as np

from mxfront._ops import random_state
from mxfront._ops.attribute_types import Ignored, Ints
from mxfront._ops.derivative import Ops, Value, calling
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import (
    Claims,
    DTypes,
    Shapes,
    fixed_dtype,
    merge_shapes,
    normal_axes,
    same_float,
)
from mxfront._ops.nn.common import require_probability
from mxfront._ops.random.noise_onnx import unit
from mxfront._ops.registry import Array, Attrs, Operator, op
from mxfront._ops.roles import ROLE
from mxfront._ops.rules import BY_SAMPLE, SIMPLER, TRAINABLE, Builder, Output, Outputs

KEY_SHAPE = (4,)  # Of float32, like the arrays round it. Each element holds 16 bits.


def drawn_key() -> Array:
    """Draw the key of a mask."""
    return random_state.generator().bit_generator.random_raw(1).view(np.uint16).astype(np.float32)


DRAW_KEY = Operator(
    drawn_key,
    {
        "name": "_draw_key",
        "infer": lambda inputs, outputs: ((), [KEY_SHAPE]),
        "dtype": fixed_dtype(np.float32),
        "random": True,
        "differentiable": False,
    },
)


def odds(p: float) -> tuple[int, float]:
    """Return the least hash, of 24 bits, for which an element is kept, and its factor then."""
    return math.ceil(np.float32(p) * 2**24), 1 / (1 - p) if p < 1 else 0


def mask_of(key: Array, shape: Ints, p: float, dtype: Any) -> Array:
    """Return factors that are 0 with probability `p`, and otherwise 1 / (1 - p)."""
    (first, second), (least, kept) = key.astype(np.uint16).view(np.uint32), odds(p)
    bits = np.arange(math.prod(shape)).astype(np.uint32) * np.uint32(0x9E3779B9) + first
    bits = (bits ^ bits >> 16 ^ second) * np.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> 15) * np.uint32(0xC2B2AE35)
    mask: Array = (bits >> 8 >= least).astype(dtype).reshape(shape)
    mask *= kept
    return mask


def mask_shape(shape: tuple[Any, ...], axes: Ints) -> tuple[Any, ...]:
    """Return the shape of a mask that is shared along some axes."""
    shared = normal_axes(axes, len(shape))
    return tuple(1 if axis in shared else size for axis, size in enumerate(shape))


def drops(p: float, mode: str, training: bool) -> bool:
    """Say whether `Dropout` is more than a copy."""
    return p > 0 and (training or mode == "always")


def _shapes(inputs: Shapes, outputs: Shapes, *, p: float, axes: Ints) -> Claims:
    require_probability(p=p)
    shape = merge_shapes(inputs[0], outputs[0])
    return [shape, KEY_SHAPE], [shape, shape and mask_shape(shape, axes), KEY_SHAPE]


def _dtypes(inputs: DTypes, outputs: DTypes) -> Claims:
    (dtype,), _ = same_float(inputs[:1], outputs[:2])
    return [dtype], [dtype, dtype, np.float32]


@op(
    infer=_shapes,
    dtype=_dtypes,
    outputs=("output", "mask", "_key"),
    visible=1,
    random=True,
    random_in_prediction=lambda *, p, mode: drops(p, mode, training=False),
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
) -> tuple[Array, Array, Array]:
    """Set each element to 0 with probability `p`, and divide the others by 1 - p.

    Outside training this is a copy, unless `mode` is "always". Along `axes`, all elements share
    their fate.
    """
    shape = mask_shape(data.shape, axes)
    if not drops(p, mode, training):  # Nothing reads the other outputs, and zeros cost least.
        return data, np.zeros(shape, data.dtype), np.zeros(KEY_SHAPE, np.float32)
    key = drawn_key()
    mask = mask_of(key, shape, p, data.dtype)
    return data * mask, mask, key


@op(infer=_shapes, dtype=_dtypes, keeps_shape=True)
def _dropped(data: Array, key: Array, *, p: float, axes: Ints = ()) -> Array:
    """Multiply by the mask that `Dropout` makes of a key."""
    result: Array = data * mask_of(key, mask_shape(data.shape, axes), p, data.dtype)
    return result


_dropped.gradient(calling(_dropped, "grad", "key"))


@Dropout.gradient
def _(
    F: Ops, grad: Value, out__key: Value, *, p: float, mode: str, axes: Ints, training: bool
) -> Value:
    return F._dropped(grad, out__key, p=p, axes=axes) if drops(p, mode, training) else grad


@TRAINABLE.rule(Dropout)
def _(B: Builder, inputs: Outputs, attrs: Attrs) -> Output:
    if not drops(attrs["p"], attrs["mode"], bool(B.training)):
        return inputs[0]
    return B(_dropped, inputs[0], B(DRAW_KEY), p=attrs["p"], axes=attrs["axes"])


@ONNX.rule(Dropout)
def _(W: Model, data: Tensor, *, p: float, mode: str, axes: Ints) -> Tensor:
    if not drops(p, mode, training=False):
        return data
    draws = unit(W, mask_shape(data.shape, axes))
    return data * (W.cast(draws >= p, data.dtype) * odds(p)[1])


SIMPLER[Dropout] = lambda B, inputs, attrs: None if attrs["mode"] == "always" else inputs[0]
ROLE[Dropout] = lambda attrs: None if attrs["mode"] == "always" else "selection"
BY_SAMPLE[Dropout] = lambda attrs, rank: attrs["mode"] != "always"
