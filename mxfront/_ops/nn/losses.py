"""Losses, and the heads whose gradient is that of a loss behind them, not their derivative."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Ints
from mxfront._ops.derivative import Ops, Value
from mxfront._ops.exporting import MARKS_LOSS, ONNX, Model, Tensor, unchanged
from mxfront._ops.formulas import FORMULA, NUMPY
from mxfront._ops.inference import (
    Claims,
    Shape,
    Shapes,
    merge_shapes,
    product,
    same_float,
    same_shape,
)
from mxfront._ops.nn.channels import channel_size, channel_sums
from mxfront._ops.nn.common import checked_range, either, of_rank, require_rank
from mxfront._ops.nn.exporting import wide
from mxfront._ops.nn.softmax import probabilities, softmax
from mxfront._ops.registry import Array, Operator, op, variant_of
from mxfront._ops.rules import BY_SAMPLE, unless_vector

Normalization: TypeAlias = Literal["null", "batch", "valid"]


def _label_shapes(data: Shape, multi_output: bool, preserve_shape: bool) -> list[Shape]:
    """Return the shapes that a label may have. The first is the one to infer."""
    batch, places = data[0], data[2:]
    if multi_output:
        return [(batch, product(places)), (batch, *places), (batch, 1, *places), data]
    return [data[:-1] or data, data, *([] if preserve_shape else [(batch,)])]


def _softmax_shapes(
    inputs: Shapes, outputs: Shapes, *, multi_output: bool, preserve_shape: bool
) -> Claims:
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


@op(infer=_softmax_shapes, dtype=same_float, aliases=["Softmax"])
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


@ONNX.rule(SoftmaxOutput)
def _(W: Model, data: Tensor, *, multi_output: bool, preserve_shape: bool) -> Tensor:
    if multi_output or preserve_shape or data.ndim == 2:
        return W.apply(softmax, data, axis=1 if multi_output else -1)
    return W.reshape(W.apply(softmax, W.Flatten(data)), data.shape)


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

    counts = {"null": places, "batch": rows * places}
    if not attrs["use_ignore"] and attrs["normalization"] in counts:
        scale = attrs["grad_scale"] / max(counts[attrs["normalization"]], 1)
        return target.reshape(like.shape), np.full(weight_shape, scale, like.dtype)
    valid = labels != int(attrs["ignore_label"])
    scale = attrs["grad_scale"] / max(counts.get(attrs["normalization"], int(valid.sum())), 1)
    weight = (valid | (not attrs["use_ignore"])) * scale
    return target.reshape(like.shape), weight.reshape(weight_shape)


def _regression_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    data, label = merge_shapes(inputs[0], outputs[0]), inputs[1]
    if data is None:
        return (), ()
    require_rank(data, 1)
    if label is None:
        undecided = data[1:] == (None,)
        label = None if undecided else data[:1] if data[1:] == (1,) else data
    elif None in data or None in label[1:]:
        label = None
    elif label and product(label[1:]) == product(data[1:]):
        label = (data[0], *label[1:])  # Each sample's values may come in another arrangement.
    else:
        label = data
    return [data, label], [data]


def _regression(
    name: str, doc: str, link: Callable[[Array], Any], error: Callable[[Any, Any, Any], Any]
) -> Operator:
    """Declare a head that returns `link(data)`. `error` takes `F`, the data and the label."""

    def kernel(data: Array, label: Array, *, grad_scale: float = 1) -> Any:
        return link(data)

    doc += """

    That is multiplied by `grad_scale` and divided by the number of values in a sample, whatever
    comes after the operator. `label` has as many values for each sample as `data`.
    """
    head = op(name=name, doc=doc, infer=_regression_shapes, dtype=same_float)(kernel)

    @head.gradient
    def _(F: Ops, grad: Value, data: Value, label: Value, *, grad_scale: float) -> Value:
        errors = error(F, data, F.reshape_like(label, data))
        return F._channel_scale(errors, grad_scale / F._channel_size(data, axis=0), axis=0)

    return head


LINEAR_HEAD = _regression(
    "LinearRegressionOutput",
    "Return `data`. Its gradient is that of half the squared error, data - label.",
    lambda data: data,
    lambda F, data, label: data - label,
)
MAE_HEAD = _regression(
    "MAERegressionOutput",
    "Return `data`. Its gradient is that of the absolute error: 1 above the label, otherwise -1.",
    lambda data: data,
    lambda F, data, label: (data > label) * 2 - 1,
)
LOGISTIC_HEAD = _regression(
    "LogisticRegressionOutput",
    "Return sigmoid(data). Its gradient is that of the cross-entropy, output - label.",
    lambda data: NUMPY.sigmoid(widened(data)),
    lambda F, data, label: F.sigmoid(data) - label,
)


def _svm_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    data = merge_shapes(inputs[0], outputs[0])
    require_rank(data, 2)
    return [data, data and data[:-1]], [data]


@op(infer=_svm_shapes, dtype=same_float)
def SVMOutput(
    data: Array,
    label: Array,
    *,
    margin: float = 1,
    regularization_coefficient: float = 1,
    use_linear: bool = False,
) -> Array:
    """Return `data`. Its gradient is that of a one-against-all hinge loss, whatever comes after.

    The classes are the last axis, and `label` holds class numbers. The loss of a score x is
    max(margin - x, 0) for the right class and max(margin + x, 0) for the others, squared unless
    `use_linear`, and times `regularization_coefficient`.
    """
    return data


def _hinge(F: Any, data: Any, target: Any, *, margin: float, **attrs: Any) -> Any:
    sign, rate = 1 - target * 2, attrs["regularization_coefficient"]
    excess = data * sign + margin
    return (F.greater(excess, 0) if attrs["use_linear"] else F.maximum(excess, 0) * 2) * sign * rate


@op(infer=same_shape, dtype=same_float)
@variant_of(SVMOutput)
def _hinge_slope(data: Array, target: Array, **attrs: Any) -> Any:
    """Return the gradient of `SVMOutput`, for a target of 1 in the right class and 0 elsewhere."""
    return _hinge(NUMPY, data, target, **attrs)


FORMULA[_hinge_slope] = _hinge


@_hinge_slope.gradient
def _(F: Ops, grad: Value, out: Value, *, use_linear: bool, **attrs: Any) -> Value | None:
    return None if use_linear else grad * (out != 0) * (2.0 * attrs["regularization_coefficient"])


@SVMOutput.gradient
def _(F: Ops, grad: Value, data: Value, label: Value, **attrs: Any) -> Value:
    target = F._loss_target(data, label, preserve_shape=True)[0]
    return F._hinge_slope(data, target, **{key: attrs[key] for key in _hinge_slope.attributes})


@op(infer=same_shape, dtype=same_float)
def MakeLoss(
    data: Array,
    *,
    grad_scale: float = 1,
    valid_thresh: float = 0,
    normalization: Normalization = "null",
) -> Array:
    """Return `data`, as a loss: its gradient is `grad_scale`, whatever comes after it.

    `normalization` divides that by the batch size, or by the number of elements above
    `valid_thresh` ("valid").
    """
    return data


@op(infer=same_shape, dtype=same_float, differentiable=False)
def _loss_weight(
    data: Array, *, grad_scale: float, valid_thresh: float, normalization: Normalization
) -> Array:
    """Return the gradient of `MakeLoss`."""
    count = 1
    if normalization == "valid":
        count = int(np.count_nonzero(data > valid_thresh))
    elif normalization == "batch" and data.ndim:
        count = len(data)
    return np.full_like(data, grad_scale / max(count, 1))


@MakeLoss.gradient
def _(F: Ops, grad: Value, data: Value, **attrs: Any) -> Value:
    return F._loss_weight(data, **{key: attrs[key] for key in _loss_weight.attributes})


def _sparseness_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    data = merge_shapes(inputs[0], outputs[0])
    require_rank(data, 2)
    return [data, data and data[1:2]], [data]


@op(
    infer=_sparseness_shapes,
    dtype=same_float,
    mutates=("moving_avg",),
    initializers={"moving_avg": '["zero", {}]'},
)
def IdentityAttachKLSparseReg(
    data: Array,
    moving_avg: Array,
    *,
    sparseness_target: float = 0.1,
    penalty: float = 1e-3,
    momentum: float = 0.9,
    training: bool,
) -> Array:
    """Return `data`, and add to its gradient a pull of each unit towards a mean activation.

    In training, `moving_avg` follows the mean of each unit (axis 1), which must lie between 0 and
    1. The pull is `penalty` times the slope of its KL divergence from `sparseness_target`.
    """
    if training and data.size:
        mean = channel_sums(data, 1) / channel_size(data, 1)
        moving_avg[...] = moving_avg * momentum + mean * (1 - momentum)
    return data


@IdentityAttachKLSparseReg.gradient
def _(F: Ops, grad: Value, moving_avg: Value, *, sparseness_target: float, penalty: float) -> Value:
    slope = (1 - sparseness_target) / (1 - moving_avg) - sparseness_target / moving_avg
    return F._channel_shift(grad, F.BlockGrad(slope * penalty), axis=1)


def _cross_entropy_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    if inputs[0] is None:
        return (), ()
    batch, classes = of_rank(inputs[0], 2, "data")
    batch = either(batch, of_rank(inputs[1], 1, "label")[0])
    return [(batch, classes), (batch,)], [(1,)]


@op(infer=_cross_entropy_shapes, dtype=same_float)
def softmax_cross_entropy(data: Array, label: Array) -> Any:
    """Return the sum over the rows of -log(softmax(row)[label]). `label` holds class numbers.

    A probability below 1e-8 counts as 1e-8 in the value, though not in the gradient.
    """
    scores = widened(data) - data.max(1, keepdims=True, initial=-np.inf)
    chosen = scores[np.arange(len(data)), checked_range(label, data.shape[1] - 1, "label")]
    return np.minimum(np.log(np.exp(scores).sum(1)) - chosen, -math.log(1e-8)).sum(keepdims=True)


@softmax_cross_entropy.gradient
def _(F: Ops, grad: Value, data: Value, label: Value) -> Value:
    head = F._stretch_to(-grad, F.expand_dims(F._cast_like(label, grad), axis=1))
    return F._picked_log_softmax_gradient(head, data, label)


@ONNX.rule(softmax_cross_entropy)
def _(W: Model, data: Tensor, label: Tensor) -> Tensor:
    classes = W.Unsqueeze(W.cast(label, np.int64), axes=[1])
    chosen = W.GatherElements(W.LogSoftmax(wide(W, data), axis=1), classes, axis=1)
    return W.ReduceSum(W.Min(-chosen, -math.log(1e-8)), axes=[0], keepdims=0)


ONNX.rule(LINEAR_HEAD, MAE_HEAD, SVMOutput, MakeLoss, IdentityAttachKLSparseReg)(unchanged)
MARKS_LOSS[MakeLoss] = True
ONNX[LOGISTIC_HEAD] = lambda W, data: W.Sigmoid(data)
