"""The matrix products of multi-head attention, on interleaved projections.

A projection is (time, batch, heads * parts * depth): each head has its parts, such as query, key
and value, side by side. Scores are (batch * heads, query time, key time).
"""

import math
from functools import partial

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Ints
from mxfront._ops.derivative import Gradients, Ops, Value, Values, adjoint_of
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Claims, Shape, Shapes, Size, from_ranked, product, same_float
from mxfront._ops.nn.common import either, of_rank, require_positive
from mxfront._ops.places import PRODUCTS, Factors
from mxfront._ops.registry import Array, Attrs, Function, op, variant_of


def _sizes(shape: Shape | None, heads: int, parts: int) -> tuple[Size, Size, Size]:
    """Return the time, batch and depth of a projection."""
    require_positive(heads=heads, parts=parts)
    steps, batch, width = of_rank(shape, 3, "a projection")
    if width is not None and width % (heads * parts):
        raise ValueError(
            f"expected a last axis that holds {parts} parts for each of {heads} heads, got {shape}"
        )
    return steps, batch, width and width // (heads * parts)


def part_of(data: Array, heads: int, parts: int, part: int) -> Array:
    """View one part of a projection as (batch, head, time, depth)."""
    split = data.reshape(*data.shape[:2], heads, parts, data.shape[2] // (heads * parts))
    return split[:, :, :, part].transpose(1, 2, 0, 3)


def scale_for(depth: int, scaled: bool = True) -> float:
    """Return the factor of queries that have some depth."""
    return 1 / math.sqrt(depth) if scaled and depth else 1


def _scores(queries: Array, keys: Array) -> Array:
    scores = (widened(queries) * scale_for(queries.shape[3])) @ widened(keys).mT
    return scores.reshape(math.prod(scores.shape[:2]), *scores.shape[2:])


def _attended(attention: Array, values: Array) -> Array:
    (batch, heads, _, depth), values = values.shape, widened(values)
    result = np.empty((attention.shape[1], batch, heads * depth), values.dtype)
    weights = widened(attention).reshape(batch, heads, *attention.shape[1:])
    np.matmul(weights, values, out=part_of(result, heads, 1, 0))
    return result


def _self_score_shape(projection: Shape, *, heads: int) -> Shape:
    steps, batch, _ = _sizes(projection, heads, 3)
    return product([batch, heads]), steps, steps


def _cross_score_shapes(inputs: Shapes, outputs: Shapes, *, heads: int) -> Claims:
    (steps, *sizes), (key_steps, *others) = _sizes(inputs[0], heads, 1), _sizes(inputs[1], heads, 2)
    batch, depth = map(either, sizes, others)
    return [
        (steps, batch, product([heads, depth])),
        (key_steps, batch, product([heads, 2, depth])),
    ], [(product([batch, heads]), steps, key_steps)]


def _value_shapes(inputs: Shapes, heads: int, parts: int) -> Claims:
    key_steps, batch, depth = _sizes(inputs[0], heads, parts)
    steps = key_steps if parts == 3 else of_rank(inputs[1], 3, "attention")[1]
    attention = product([batch, heads]), steps, key_steps
    return [None, attention], [(steps, batch, product([heads, depth]))]


@op(infer=from_ranked(_self_score_shape), dtype=same_float)
def _contrib_interleaved_matmul_selfatt_qk(queries_keys_values: Array, *, heads: int) -> Array:
    """Return each query's dot product with each key, divided by sqrt(depth).

    The input is (time, batch, heads * 3 * depth), with each head's query, key and value side by
    side. The output is (batch * heads, time, time).
    """
    return _scores(*(part_of(queries_keys_values, heads, 3, part) for part in (0, 1)))


@op(infer=lambda inputs, outputs, *, heads: _value_shapes(inputs, heads, 3), dtype=same_float)
def _contrib_interleaved_matmul_selfatt_valatt(
    queries_keys_values: Array, attention: Array, *, heads: int
) -> Array:
    """Return the sums of the values weighted by `attention`, as (time, batch, heads * depth).

    The inputs are like the input and the output of `interleaved_matmul_selfatt_qk`.
    """
    return _attended(attention, part_of(queries_keys_values, heads, 3, 2))


@op(infer=_cross_score_shapes, dtype=same_float)
def _contrib_interleaved_matmul_encdec_qk(
    queries: Array, keys_values: Array, *, heads: int
) -> Array:
    """Return each query's dot product with each key, divided by sqrt(depth).

    `queries` is (time, batch, heads * depth), and `keys_values` (key time, batch, heads * 2 *
    depth), with each head's key and value side by side. The output is (batch * heads, time, key
    time).
    """
    return _scores(part_of(queries, heads, 1, 0), part_of(keys_values, heads, 2, 0))


@op(infer=lambda inputs, outputs, *, heads: _value_shapes(inputs, heads, 2), dtype=same_float)
def _contrib_interleaved_matmul_encdec_valatt(
    keys_values: Array, attention: Array, *, heads: int
) -> Array:
    """Return the sums of the values weighted by `attention`, as (time, batch, heads * depth).

    The inputs are like the second input and the output of `interleaved_matmul_encdec_qk`.
    """
    return _attended(attention, part_of(keys_values, heads, 2, 1))


@PRODUCTS.rule(_contrib_interleaved_matmul_selfatt_qk, _contrib_interleaved_matmul_encdec_qk)
def _(attrs: Attrs, *outlines: Array) -> Factors:
    (*sources, out), heads, own = outlines, attrs["heads"], len(outlines) == 2
    queries = part_of(sources[0], heads, 3 if own else 1, 0)
    keys = part_of(sources[-1], heads, 3 if own else 2, 1 if own else 0)
    return Factors((0, queries), (len(sources) - 1, keys.mT), out, scale_for(queries.shape[3]))


def _weighing(parts: int, attrs: Attrs, source: Array, attention: Array, out: Array) -> Factors:
    values = part_of(source, attrs["heads"], parts, parts - 1)
    return Factors((1, attention), (0, values), part_of(out, attrs["heads"], 1, 0))


PRODUCTS[_contrib_interleaved_matmul_selfatt_valatt] = partial(_weighing, 3)
PRODUCTS[_contrib_interleaved_matmul_encdec_valatt] = partial(_weighing, 2)


def _exported_part(W: Model, data: Tensor, heads: int, parts: int, part: int) -> Tensor:
    """Like `part_of`."""
    split = W.reshape(data, [*data.shape[:2], heads, parts, data.shape[2] // (heads * parts)])
    return W.transpose(W.Gather(split, part, axis=3), [1, 2, 0, 3])


@ONNX.rule(_contrib_interleaved_matmul_selfatt_qk, _contrib_interleaved_matmul_encdec_qk)
def _(W: Model, *sources: Tensor, heads: int) -> Tensor:
    own = len(sources) == 1
    queries = _exported_part(W, sources[0], heads, 3 if own else 1, 0)
    keys = _exported_part(W, sources[-1], heads, 3 if own else 2, 1 if own else 0)
    scores = W.MatMul(queries * scale_for(queries.shape[3]), W.transpose(keys, [0, 1, 3, 2]))
    return W.reshape(scores, [scores.shape[0] * heads, *scores.shape[2:]])


def _exported_weighing(parts: int) -> Function:
    def rule(W: Model, source: Tensor, attention: Tensor, *, heads: int) -> Tensor:
        values = _exported_part(W, source, heads, parts, parts - 1)
        (batch, _, _, depth), steps = values.shape, attention.shape[1]
        sums = W.MatMul(W.reshape(attention, [batch, heads, *attention.shape[1:]]), values)
        return W.reshape(W.transpose(sums, [2, 0, 1, 3]), [steps, batch, heads * depth])

    return rule


ONNX[_contrib_interleaved_matmul_selfatt_valatt] = _exported_weighing(3)
ONNX[_contrib_interleaved_matmul_encdec_valatt] = _exported_weighing(2)


def _check_part(part: int, parts: int, heads: int) -> None:
    require_positive(heads=heads)
    if not 0 <= part < parts <= 3:
        raise ValueError(f"expected one of at most 3 parts, got part {part} of {parts}")


def _split_shape(data: Shape, *, heads: int, parts: int, part: int) -> Shape:
    _check_part(part, parts, heads)
    steps, batch, depth = _sizes(data, heads, parts)
    return product([batch, heads]), steps, depth


def _merged_shape(data: Shape, *, heads: int, parts: int, part: int) -> Shape:
    _check_part(part, parts, heads)
    rows, steps, depth = of_rank(data, 3, "data")
    return steps, rows and rows // heads, product([heads, parts, depth])


@op(infer=from_ranked(_split_shape), dtype=same_float)
def _split_heads(
    data: Array, *, heads: int, parts: int = 1, part: int = 0, scaled: bool = False
) -> Array:
    """Return a part of a projection as (batch * heads, time, depth), if `scaled` / sqrt(depth)."""
    view = part_of(data, heads, parts, part)
    result: Array = np.multiply(view, scale_for(view.shape[3], scaled), order="C")
    return result.reshape(len(view) * heads, *view.shape[2:])


@adjoint_of(_split_heads, infer=from_ranked(_merged_shape), dtype=same_float)
@variant_of(_split_heads)
def _merge_heads(data: Array, *, scaled: bool, result_shape: Ints, **attrs: int) -> Array:
    """Return a projection whose other parts are 0: the adjoint of `_split_heads`."""
    result = np.zeros(result_shape, data.dtype)
    view = part_of(result, **attrs)
    np.multiply(data.reshape(view.shape), scale_for(data.shape[2], scaled), out=view)
    return result


def _score_gradients(
    F: Ops, grad: Value, queries: Value, keys: Value, heads: int, own: bool
) -> Values:
    """Return the gradients of the projections with the queries and the keys: one, if `own`."""
    query = {"heads": heads, "parts": 3 if own else 1, "part": 0, "scaled": True}
    key = {"heads": heads, "parts": 3 if own else 2, "part": 1 if own else 0}
    queries, keys = F._split_heads(queries, **query), F._split_heads(keys, **key)
    return (
        F._merge_heads(F.batch_dot(grad, keys), **query),
        F._merge_heads(F.batch_dot(grad, queries, transpose_a=True), **key),
    )


def _value_gradients(
    F: Ops, grad: Value, source: Value, attention: Value, heads: int, parts: int
) -> Gradients:
    value = {"heads": heads, "parts": parts, "part": parts - 1}
    grad, values = F._split_heads(grad, heads=heads), F._split_heads(source, **value)
    return (
        F._merge_heads(F.batch_dot(attention, grad, transpose_a=True), **value),
        F.batch_dot(grad, values, transpose_b=True),
    )


@_contrib_interleaved_matmul_selfatt_qk.gradient
def _(F: Ops, grad: Value, queries_keys_values: Value, *, heads: int) -> Value:
    source = queries_keys_values
    of_queries, of_keys = _score_gradients(F, grad, source, source, heads, own=True)
    return of_queries + of_keys


@_contrib_interleaved_matmul_encdec_qk.gradient("queries", "keys_values")
def _(F: Ops, grad: Value, queries: Value, keys_values: Value, *, heads: int) -> Gradients:
    return _score_gradients(F, grad, queries, keys_values, heads, own=False)


@_contrib_interleaved_matmul_selfatt_valatt.gradient("queries_keys_values", "attention")
def _(
    F: Ops, grad: Value, queries_keys_values: Value, attention: Value, *, heads: int
) -> Gradients:
    return _value_gradients(F, grad, queries_keys_values, attention, heads, 3)


@_contrib_interleaved_matmul_encdec_valatt.gradient("keys_values", "attention")
def _(F: Ops, grad: Value, keys_values: Value, attention: Value, *, heads: int) -> Gradients:
    return _value_gradients(F, grad, keys_values, attention, heads, 2)
