"""SoftmaxOutput: a softmax whose gradient is that of the cross-entropy loss behind it."""

import math
from contextlib import suppress
from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._ops.attribute_types import Ints
from mxfront._ops.derivative import Ops, Value
from mxfront._ops.inference import Claims, Shape, Shapes, merge_shapes, product, same_float
from mxfront._ops.nn.common import require_rank
from mxfront._ops.nn.softmax import probabilities
from mxfront._ops.registry import Array, op, variant_of
from mxfront._ops.rules import BY_SAMPLE, unless_vector

Normalization: TypeAlias = Literal["null", "batch", "valid"]


def _label_shapes(data: Shape, multi_output: bool, preserve_shape: bool) -> list[Shape]:
    """Return the shapes that a label may have. The first is the one to infer."""
    batch, places = data[0], data[2:]
    if multi_output:
        return [(batch, product(places)), (batch, *places), (batch, 1, *places), data]
    return [data[:-1] or data, data, *([] if preserve_shape else [(batch,)])]


def _shapes(inputs: Shapes, outputs: Shapes, *, multi_output: bool, preserve_shape: bool) -> Claims:
    data = merge_shapes(inputs[0], outputs[0])
    if data is None:
        return (), ()
    require_rank(data, 2 if multi_output else 1)
    choices = _label_shapes(data, multi_output, preserve_shape)
    for choice in choices:
        with suppress(ValueError):
            return [data, merge_shapes(choice, inputs[1])], [data]
    return [data, choices[0]], [data]


def by_class(shape: Ints, multi_output: bool, preserve_shape: bool) -> tuple[int, int, int]:
    """Return a shape as (rows, classes, places)."""
    if multi_output:
        return shape[0], shape[1], math.prod(shape[2:])
    split = len(shape) - 1 if preserve_shape else 1
    return math.prod(shape[:split]), math.prod(shape[split:]), 1


@op(infer=_shapes, dtype=same_float, aliases=["Softmax"])
def SoftmaxOutput(
    data: Array,
    label: Array,
    *,
    grad_scale: float = 1,
    ignore_label: float = -1,
    multi_output: bool = False,
    use_ignore: bool = False,
    preserve_shape: bool = False,
    normalization: Normalization = "null",
    out_grad: bool = False,
    smooth_alpha: float = 0,
) -> Array:
    """Return a softmax. Its gradient is (output - target) * grad_scale, whatever comes after it.

    The classes are all the axes after the first; with `preserve_shape` the last axis, and with
    `multi_output` axis 1. `label` holds class numbers or, in the shape of `data`, the target.

    The other attributes change only the gradient. `out_grad` multiplies it by the output's. The
    rest apply to class numbers alone. `use_ignore` makes it 0 where the label is `ignore_label`.
    `normalization` divides it by the batch size, or by the number of labels other than that one
    ("valid"). Unless it is "valid", `multi_output` divides by the labels per sample too. Without
    `multi_output`, `smooth_alpha` moves that much of the target from its class to the others.
    """
    scores = data.reshape(by_class(data.shape, multi_output, preserve_shape))
    return probabilities(scores, 1).reshape(data.shape)


@SoftmaxOutput.gradient
def _(F: Ops, grad: Value, data: Value, label: Value, **attrs: Any) -> Value:
    # `out` has the same values, but this very rule for its gradient, which is no derivative.
    if attrs["multi_output"] or attrs["preserve_shape"]:
        out = F.softmax(data, axis=1 if attrs["multi_output"] else -1)
    else:
        out = F.reshape_like(F.softmax(F.Flatten(data)), data)
    target, weight = F._loss_target(
        data, label, **{key: attrs[key] for key in _loss_target.attributes}
    )
    error = (out - target) * weight
    return error * grad if attrs["out_grad"] else error


BY_SAMPLE[SoftmaxOutput] = unless_vector


def _target_shapes(
    inputs: Shapes, outputs: Shapes, *, multi_output: bool, preserve_shape: bool
) -> Claims:
    like = inputs[0]
    return (), [like, like and _weight_shape(like, multi_output, preserve_shape)]


def _weight_shape(
    shape: tuple[Any, ...], multi_output: bool, preserve_shape: bool
) -> tuple[Any, ...]:
    if multi_output:
        return (shape[0], 1, *shape[2:])
    split = len(shape) - 1 if preserve_shape else 1
    return (*shape[:split], *[1] * (len(shape) - split))


@op(infer=_target_shapes, dtype=same_float, outputs=("target", "weight"), differentiable=False)
@variant_of(SoftmaxOutput, without=["out_grad"])
def _loss_target(
    like: Array, label: Array, *, multi_output: bool, preserve_shape: bool, **attrs: Any
) -> tuple[Array, Array]:
    """Return the probabilities that SoftmaxOutput is trained towards, and each label's weight."""
    rows, classes, places = by_class(like.shape, multi_output, preserve_shape)
    weight_shape = _weight_shape(like.shape, multi_output, preserve_shape)
    if label.shape == like.shape:
        return label, np.full(weight_shape, attrs["grad_scale"])
    if label.size != rows * places:
        raise ValueError(
            f"expected {rows * places} labels for data of shape {like.shape}, got shape "
            f"{label.shape}; preserve_shape=True takes the last axis alone as the classes"
        )

    labels = label.reshape(rows, 1, places).astype(np.int64)
    alpha = 0 if multi_output else attrs["smooth_alpha"]
    target = np.full((rows, classes, places), alpha / max(classes - 1, 1), like.dtype)
    row, _, place = in_range = np.nonzero((labels >= 0) & (labels < classes))
    target[row, labels[in_range], place] = 1 - alpha

    valid = labels != int(attrs["ignore_label"])
    counts = {"null": places, "batch": rows * places, "valid": int(valid.sum())}
    scale = attrs["grad_scale"] / max(counts[attrs["normalization"]], 1)
    weight = (valid | (not attrs["use_ignore"])) * scale
    return target.reshape(like.shape), weight.reshape(weight_shape)
