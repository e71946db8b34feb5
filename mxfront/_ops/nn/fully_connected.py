"""FullyConnected, and the matrix products that are its gradients."""

import math
from typing import Any

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Ints
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Claims, Shapes, product, same_float, shape_like
from mxfront._ops.nn.bilinear import declare_gradients
from mxfront._ops.nn.common import either, of_rank, require_positive, require_rank, weighted_inputs
from mxfront._ops.nn.fused_layer import ONE_TAP, plain_layer
from mxfront._ops.registry import Array, Attrs, op
from mxfront._ops.roles import QUANTIZABLE, Layer
from mxfront._ops.rules import (
    BATCHED,
    BY_SAMPLE,
    SIMPLER,
    Batch,
    Builder,
    Output,
    Outputs,
    unless_vector,
)


def _shapes(inputs: Shapes, outputs: Shapes, *, num_hidden: int, flatten: bool) -> Claims:
    require_positive(num_hidden=num_hidden)
    data = inputs[0]
    if data is None:
        return (), ()
    require_rank(data, 1)
    split = 1 if flatten else len(data) - 1
    out = of_rank(outputs[0], split + 1, "the output")
    batch, features = tuple(map(either, data[:split], out)), data[split:]
    width = either(product(features), of_rank(inputs[1], 2, "weight")[1])
    if len(features) == 1:
        features = (width,)
    return [batch + features, (num_hidden, width), (num_hidden,)], [(*batch, num_hidden)]


def _rows(data: Array, flatten: bool = False) -> Array:
    if data.ndim == 2:
        return widened(data)
    split = 1 if flatten else data.ndim - 1
    return widened(data).reshape(math.prod(data.shape[:split]), math.prod(data.shape[split:]))


@op(infer=_shapes, dtype=same_float, inputs=weighted_inputs)
def FullyConnected(
    data: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    num_hidden: int,
    no_bias: bool = False,
    flatten: bool = True,
    result_shape: Ints,
) -> Array:
    """Return data @ weight.T + bias, where `weight` is (num_hidden, features).

    The features are all the axes of `data` after the first, or without `flatten` the last.
    """
    result = _rows(data, flatten) @ widened(weight).T
    if bias is not None:
        result += bias
    return result if data.ndim == 2 else result.reshape(result_shape)


@SIMPLER.rule(FullyConnected)
def _(B: Builder, inputs: Outputs, attrs: Attrs) -> Output:
    reading, units = "samples" if attrs["flatten"] else "rows", attrs["num_hidden"]
    return plain_layer(B, inputs, ONE_TAP, reading=reading, filters=units, num_group=1)


@ONNX.rule(FullyConnected)
def _(W: Model, data: Tensor, weight: Tensor, bias: Tensor = None, *, flatten: bool) -> Tensor:
    if flatten or data.ndim == 2:
        return W.Gemm(data if data.ndim == 2 else W.Flatten(data), weight, bias, transB=1)
    result = W.MatMul(data, W.transpose(weight, [1, 0]))
    return result if bias is None else result + bias


BY_SAMPLE[FullyConnected] = unless_vector
QUANTIZABLE[FullyConnected] = lambda attrs: Layer(
    -1, 2 if attrs["flatten"] else None, flattens=attrs["flatten"], is_dense=True
)


@op(infer=shape_like(2), dtype=same_float)
def _fully_connected_output(lhs: Array, rhs: Array, like: Array, *, flatten: bool = True) -> Array:
    """Return a FullyConnected's output, given its data and weight."""
    return (_rows(lhs, flatten) @ widened(rhs).T).reshape(like.shape)


@op(infer=shape_like(2), dtype=same_float)
def _fully_connected_data_gradient(
    lhs: Array, rhs: Array, like: Array, *, flatten: bool = True
) -> Array:
    """Return the gradient of a FullyConnected's data, given that of its output, and its weight."""
    return (_rows(lhs) @ widened(rhs)).reshape(like.shape)


@op(infer=shape_like(2), dtype=same_float)
def _fully_connected_weight_gradient(
    lhs: Array, rhs: Array, like: Array, *, flatten: bool = True
) -> Array:
    """Return the gradient of a FullyConnected's weight, given that of its output, and its data."""
    return _rows(lhs).T @ _rows(rhs, flatten)


declare_gradients(
    FullyConnected,
    _fully_connected_output,
    _fully_connected_data_gradient,
    _fully_connected_weight_gradient,
)
FullyConnected.gradient("bias")(lambda F, grad, bias_like: F._sum_to(grad, bias_like))


@BATCHED.rule(FullyConnected)
def _(batch: Batch) -> Any:
    if any(batch.mapped[1:]) or not batch.shapes[1][1]:
        return None
    width = batch.shapes[1][1]
    return batch.again(
        batch.reshaped(batch.inputs[0], (batch.inputs[0].size // width, width)), *batch.inputs[1:]
    )
