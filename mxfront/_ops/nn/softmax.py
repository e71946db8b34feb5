"""softmax and its relatives."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._core.dtypes import as_dtype
from mxfront._ops.accumulation import added_up, widened
from mxfront._ops.attribute_types import DType
from mxfront._ops.derivative import Gradients, Ops, Value
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import (
    Claims,
    DTypes,
    Shapes,
    merge_shapes,
    same_float,
    same_shape,
    with_size,
)
from mxfront._ops.nn.common import require_rank
from mxfront._ops.nn.exporting import lying_along, wide, with_axis_at
from mxfront._ops.registry import Array, Attrs, Function, Table, op, variant_of
from mxfront._ops.rules import (
    BATCHED,
    BY_SAMPLE,
    CHANNELS_LAST,
    SIMPLER,
    Builder,
    Output,
    Outputs,
    moved_axis,
    on_axes,
    unless_axis_0,
    unless_vector,
)

FloatName: TypeAlias = Literal["float16", "float32", "float64"]

# If it is the softmax along the last axis of its first input times a positive factor, that factor:
# from its attrs and that input's rank. A second input has a length for each row.
ALONG_ROWS: Table[Callable[[Attrs, int], float | None]] = Table()


def probabilities(scores: Array, axis: int, valid: Any = True) -> Array:
    """Return the softmax of `scores` along an axis. Elements that are not `valid` get 0."""
    result: Array = _below_peak(scores if valid is True else np.where(valid, scores, -np.inf), axis)
    np.exp(result, out=result)
    result /= added_up(result, axis, keepdims=True)
    return result if valid is True else np.where(valid, result, 0)


def _below_peak(scores: Array, axis: int) -> Array:
    scores = widened(scores)
    return scores - np.maximum.reduce(scores, axis, keepdims=True) if scores.size else scores


def _scores(data: Array, temperature: float | None, result_dtype: DType) -> Array:
    if result_dtype is np.float64:
        data = data.astype(result_dtype, copy=False)
    return data if temperature is None else widened(data) / temperature


def _shapes(inputs: Shapes, outputs: Shapes, *, axis: int, **attrs: Any) -> Claims:
    if attrs["temperature"] == 0:
        raise ValueError("expected a temperature other than 0")
    if attrs["use_length"] and len(inputs) == 1:
        raise ValueError("only softmax can take lengths, so use_length must be False")
    shape = merge_shapes(inputs[0], outputs[0])
    if shape is None:
        return (), ()
    return [shape, with_size(shape, axis) or (1,)], [shape]


def _dtypes(inputs: DTypes, outputs: DTypes, *, dtype: str | None) -> Claims:
    if dtype is None:
        return same_float(inputs[:1], outputs)
    return same_float(inputs[:1], [None])[0], [as_dtype(dtype)]


@op(
    infer=_shapes,
    dtype=_dtypes,
    inputs=lambda *, use_length: ("data", "length") if use_length else ("data",),
    methods=["softmax"],
    keeps_shape=True,
)
def softmax(
    data: Array,
    length: Array | None = None,
    *,
    axis: int = -1,
    temperature: float | None = None,
    dtype: FloatName | None = None,
    use_length: bool | None = False,
    result_dtype: DType,
) -> Array:
    """Return exp(x / temperature), scaled to add up to 1 along `axis`.

    With `use_length`, `length` has the shape of `data` without that axis. It says how many
    leading elements take part; the others get 0.
    """
    scores = _scores(data, temperature, result_dtype)
    if length is None:
        return probabilities(scores, axis)
    axis %= data.ndim
    positions = np.arange(data.shape[axis]).reshape(-1, *[1] * (data.ndim - 1 - axis))
    limits = length.reshape(*data.shape[:axis], 1, *data.shape[axis + 1 :])
    return probabilities(scores, axis, positions < limits)


@op(infer=_shapes, dtype=_dtypes, methods=["softmin"], keeps_shape=True)
@variant_of(softmax)
def softmin(data: Array, **attrs: Any) -> Array:
    """Return the softmax of -x."""
    return probabilities(-_scores(data, attrs["temperature"], attrs["result_dtype"]), attrs["axis"])


@op(infer=_shapes, dtype=_dtypes, methods=["log_softmax"], keeps_shape=True)
@variant_of(softmax)
def log_softmax(data: Array, **attrs: Any) -> Any:
    """Return the logarithm of the softmax, which stays finite where that rounds to 0."""
    scores, axis = _scores(data, attrs["temperature"], attrs["result_dtype"]), attrs["axis"]
    shifted = _below_peak(scores, axis)
    # The peaks are counted apart, since a small rest would be lost beside their ones.
    is_peak = shifted == 0
    rest = added_up(np.exp(shifted) - is_peak, axis, keepdims=True)
    return shifted - np.log1p(rest + (is_peak.sum(axis, keepdims=True) - 1).astype(rest.dtype))


def _along(W: Model, operator: str, scores: Tensor, axis: int) -> Tensor:
    """Before opset 13, ONNX takes all the axes from the given one onwards as one."""
    place = axis if W.opset >= 13 else -1
    return with_axis_at(W, scores, axis, place, partial(getattr(W, operator), axis=place))


def _exported(operator: str, negated: bool = False) -> Function:
    def rule(W: Model, data: Tensor, length: Tensor = None, *, axis: int, **attrs: Any) -> Tensor:
        if attrs["temperature"] is not None or attrs["dtype"]:
            data = W.cast(data, np.float64) if attrs["dtype"] == "float64" else wide(W, data)
            data = data if attrs["temperature"] in (None, 1) else data / attrs["temperature"]
        if length is None:
            return _along(W, operator, -data if negated else data, axis)
        axis %= data.ndim
        limits = W.Unsqueeze(length, axes=[axis]) if data.ndim > 1 else length
        positions = lying_along(W, W.arange(data.shape[axis]), axis, data.ndim)
        valid = W.cast(positions, np.float32) < W.cast(limits, np.float32)
        return W.Where(valid, _along(W, operator, W.Where(valid, data, -np.inf), axis), 0)

    return rule


ONNX[softmax], ONNX[log_softmax] = _exported("Softmax"), _exported("LogSoftmax")
ONNX[softmin] = _exported("Softmax", negated=True)


CHANNELS_LAST[softmax] = CHANNELS_LAST[log_softmax] = moved_axis("axis", unless="use_length")
BY_SAMPLE[softmax] = BY_SAMPLE[log_softmax] = unless_axis_0("axis")


@ALONG_ROWS.rule(softmax)
def _(attrs: Attrs, rank: int) -> float | None:
    sharpness = 1 / (attrs["temperature"] or 1)
    return sharpness if attrs["axis"] % rank == rank - 1 and 1e-30 < sharpness < 1e30 else None


@op(infer=same_shape, dtype=same_float)
def _softmax_gradient(head: Array, result: Array, *, axis: int, log: bool = False) -> Any:
    """Return the gradient of the scores, from the `result` of a softmax and that one's gradient."""
    head, result = widened(head), widened(result)
    total = np.add.reduce(head if log else head * result, axis, np.float64, keepdims=True)
    total = total.astype(head.dtype)
    return head - np.exp(result) * total if log else result * (head - total)


@_softmax_gradient.gradient("head", "result")
def _(F: Ops, grad: Value, head: Value, result: Value, *, axis: int, log: bool) -> Gradients:
    total = partial(F.sum, axis=axis, keepdims=True)
    if log:
        weighted = grad * F.exp(result)
        return grad - total(weighted), -weighted * total(head)
    centred = grad - total(grad * result)
    return result * centred, head * centred - grad * total(head * result)


def _gradient_rule(*, negated: bool = False, log: bool = False) -> Function:
    def rule(F: Ops, grad: Value, out: Value, data_like: Value, **attrs: Any) -> Value:
        grad = F._softmax_gradient(grad, out, axis=attrs["axis"], log=log)
        if negated:
            grad = -grad
        if attrs["temperature"] is not None:
            grad = grad / attrs["temperature"]
        return F._cast_like(grad, data_like) if attrs["dtype"] else grad

    return rule


softmax.gradient(_gradient_rule())
softmin.gradient(_gradient_rule(negated=True))
log_softmax.gradient(_gradient_rule(log=True))

MODE_AXES = {"instance": -1, "channel": 1}


def _activation_shapes(inputs: Shapes, outputs: Shapes, *, mode: str) -> Claims:
    require_rank(inputs[0], 2 if mode == "channel" else 1)
    return same_shape(inputs, outputs)


@op(infer=_activation_shapes, dtype=same_float, keeps_shape=True)
def SoftmaxActivation(data: Array, *, mode: Literal["instance", "channel"] = "instance") -> Array:
    """Return the softmax along the last axis ("instance") or along axis 1 ("channel")."""
    return probabilities(data, MODE_AXES[mode])


@SoftmaxActivation.gradient
def _(F: Ops, grad: Value, out: Value, *, mode: str) -> Value:
    return F._softmax_gradient(grad, out, axis=MODE_AXES[mode])


@SIMPLER.rule(SoftmaxActivation)
def _(B: Builder, inputs: Outputs, attrs: Attrs) -> Output | None:
    return B(softmax, *inputs, axis=1) if attrs["mode"] == "channel" else None


ONNX[SoftmaxActivation] = lambda W, data, *, mode: _along(W, "Softmax", data, MODE_AXES[mode])
BY_SAMPLE[SoftmaxActivation] = unless_vector
ALONG_ROWS[SoftmaxActivation] = lambda attrs, rank: 1 if attrs["mode"] == "instance" else None


BATCHED.update(dict.fromkeys((softmax, softmin, log_softmax, _softmax_gradient), on_axes("axis")))
