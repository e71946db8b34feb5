"""Operators that select along one axis, by an array of positions or by a mask.

Positions may have any dtype. Fractions are cut off.
"""

from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._core.dtypes import cast_scalar
from mxfront._ops import axes_onnx, keys_onnx
from mxfront._ops.accumulation import is_crowded, widened
from mxfront._ops.attribute_types import DType, Ignored, Ints
from mxfront._ops.axes_onnx import along, flat, squeezed, unsqueezed
from mxfront._ops.derivative import Gradients, Ops, Value, adjoint_of, calling
from mxfront._ops.exporting import ONNX, Model, Size, Tensor
from mxfront._ops.inference import (
    NOTHING,
    Claims,
    DTypes,
    Shape,
    Shapes,
    around,
    dtype_attribute,
    dtype_like,
    from_ranked,
    merge_shapes,
    normal_axis,
    same_dtype_except,
    shape_like,
    with_size,
)
from mxfront._ops.keys_onnx import numbered, scattered
from mxfront._ops.nn.common import of_rank, require_positive
from mxfront._ops.registry import Array, op
from mxfront._ops.rules import (
    BATCHED,
    Batch,
)

Mode: TypeAlias = Literal["clip", "wrap", "raise"]

_BLOCK = 1 << 16  # Elements for which `added_rows` spells out positions at one time.


def positions(indices: Array, size: int, mode: Mode) -> Array:
    """Return `indices` as integers below `size`. `mode` says what becomes of the others."""
    whole = indices.astype(np.intp, copy=False)
    if not whole.size:
        return whole
    if not size:
        raise ValueError("expected no index into an axis of size 0")
    if mode == "clip":
        return np.minimum(np.maximum(whole, 0), size - 1)
    if mode == "wrap":
        return whole % size
    if (outside := (whole < 0) | (whole >= size)).any():
        raise ValueError(f"expected indices from 0 to {size - 1}, got {indices[outside][0]}")
    return whole


def added_rows(values: Array, rows: Array, count: int, width: int) -> Array:
    """Return a `count` by `width` matrix of sums, to whose `rows` those of `values` were added."""
    values, rows = widened(values).reshape(rows.size, width), rows.reshape(-1, 1)
    if values.dtype == np.float32 and is_crowded(rows):
        values = values.astype(np.float64)
    sums = np.zeros(count * width, values.dtype)
    # `add.at` is ten times faster on single elements than on rows.
    columns, step = np.arange(width), _BLOCK // (width or 1) + 1
    for start in range(0, len(rows), step):
        block = slice(start, start + step)
        np.add.at(sums, (rows[block] * width + columns).ravel(), values[block].ravel())
    return sums.reshape(count, width)


def _take_shape(a: Shape, indices: Shape, *, axis: int) -> Shape:
    return with_size(a or (1,), axis, *indices)  # As in NumPy, a number counts as a vector.


@op(infer=from_ranked(_take_shape), dtype=same_dtype_except(1), methods=["take"])
def take(a: Array, indices: Array, *, axis: int = 0, mode: Mode = "clip") -> Array:
    """Take the slices at `indices` along an axis, which the axes of `indices` replace.

    An index out of range moves to the nearest end ("clip"), wraps round, or is refused.
    """
    return a.take(positions(indices, (a.shape or (1,))[axis], mode), axis)


def _untaken(data: Array, shape: Ints, indices: Array, axis: int, mode: Mode) -> Array:
    before, size, after = around(shape, axis)
    rows = positions(indices, size, mode).ravel() + size * np.arange(before)[:, None]
    return added_rows(data, rows, before * size, after).reshape(shape)


@adjoint_of(take)
def _untake(data: Array, like: Array, indices: Array, *, axis: int, mode: Mode) -> Array:
    """Add slices at `indices` to zeros of the shape of `like`: the adjoint of `take`."""
    return _untaken(data, like.shape or (1,), indices, axis, mode).reshape(like.shape)


def _embedding_shapes(
    inputs: Shapes, outputs: Shapes, *, input_dim: int, output_dim: int, sparse_grad: bool
) -> Claims:
    if sparse_grad:
        raise ValueError("sparse_grad=True is not supported, since arrays are always dense")
    require_positive(input_dim=input_dim, output_dim=output_dim)
    data, table = inputs[0], (input_dim, output_dim)
    result = None if data is None else (*data, output_dim)
    return [outputs[0] and outputs[0][:-1], table], [result]


def _embedding_dtypes(inputs: DTypes, outputs: DTypes, *, dtype: DType) -> Claims:
    dtype = inputs[1] or outputs[0] or dtype
    return [None, dtype], [dtype]


@op(infer=_embedding_shapes, dtype=_embedding_dtypes)
def Embedding(
    data: Array,
    weight: Array,
    *,
    input_dim: int,
    output_dim: int,
    dtype: DType = np.float32,
    sparse_grad: bool = False,
) -> Array:
    """Replace each index by its row of `weight`, which has the shape (input_dim, output_dim).

    An index out of range moves to the nearest row. `dtype` is that of a weight yet to be made.
    """
    return weight.take(data.astype(np.intp, copy=False), 0, mode="clip")


Embedding.gradient("weight")(calling(_untake, "grad", "weight_like", "data", axis=0, mode="clip"))


def _sketch_shapes(inputs: Shapes, outputs: Shapes, *, out_dim: int) -> Claims:
    require_positive(out_dim=out_dim)
    if inputs[0] is None:
        return NOTHING
    result, table = with_size(inputs[0], -1, out_dim), (1, inputs[0][-1])
    return [None, table, table], [result]


@op(infer=_sketch_shapes, dtype=same_dtype_except(1))
def _contrib_count_sketch(
    data: Array,
    h: Array,
    s: Array,
    *,
    out_dim: int,
    processing_batch_size: Ignored = None,
    result_shape: Ints,
) -> Array:
    """Hash the last axis into `out_dim` sums: feature i, times s[0, i], goes to sum h[0, i]."""
    return _untaken(data * s[0], result_shape, h, -1, "raise")


@_contrib_count_sketch.gradient("data", "s")
def _(F: Ops, grad: Value, data: Value, h: Value, s: Value) -> Gradients:
    taken = F.reshape_like(F.take(grad, h, axis=-1), data)
    return F.reshape_like(taken * s, data), F._sum_to(F.expand_dims(taken * data, axis=0), s)


def _pick_shapes(
    inputs: Shapes, outputs: Shapes, *, axis: int | None = -1, keepdims: bool = False
) -> Claims:
    if axis is None:
        raise ValueError("expected an axis, got None")
    data, index = inputs
    if data is None:
        return NOTHING
    kept, dropped = with_size(data, axis, 1), with_size(data, axis)
    if index is None:
        index = dropped or (1,)
    elif len(index) == len(data):
        index = kept
    else:
        index = dropped
    return [None, index], [kept if keepdims else dropped]


def _picked(shape: Ints, index: Array, axis: int, mode: Mode) -> tuple[Ints, tuple[Array, ...]]:
    """Return a shape of three axes, and the key that picks from an array seen in that shape."""
    before, size, after = around(shape, axis)
    chosen = positions(index, size, mode).reshape(before, after)
    return (before, size, after), (np.arange(before)[:, None], chosen, np.arange(after))


@op(
    infer=_pick_shapes,
    dtype=same_dtype_except(1),
    aliases=["choose_element_0index"],
    methods=["pick"],
)
def pick(
    data: Array,
    index: Array,
    *,
    axis: int | None = -1,
    keepdims: bool = False,
    mode: Literal["clip", "wrap"] = "clip",
    result_shape: Ints,
) -> Array:
    """Take one element from each line along `axis`. `index` has the other axes of `data`.

    An index out of range moves to the nearest end ("clip"), or wraps round.
    """
    assert axis is not None
    shape, key = _picked(data.shape, index, axis, mode)
    return data.reshape(shape)[key].reshape(result_shape)


@op(infer=shape_like(1), dtype=dtype_like(0))
def _unpick(data: Array, like: Array, index: Array, *, axis: int, mode: Mode) -> Array:
    """Put one element in each line of zeros of the shape of `like`: the adjoint of `pick`."""
    shape, key = _picked(like.shape, index, axis, mode)
    result = np.zeros(shape, data.dtype)
    result[key] = data.reshape(shape[0], shape[2])
    return result.reshape(like.shape)


pick.gradient(calling(_unpick, "grad", "data_like", "index"))


@_unpick.gradient
def _(F: Ops, grad: Value, data_like: Value, index: Value, *, axis: int, mode: Mode) -> Value:
    return F.reshape_like(F.pick(grad, index, axis=axis, mode=mode), data_like)


@op(infer=_pick_shapes, dtype=same_dtype_except(1))
def batch_take(a: Array, indices: Array, *, result_shape: Ints) -> Any:
    """Take element `indices[i]` of each row i. An index out of range moves to the nearest end."""
    return pick(a, indices, result_shape=result_shape)


batch_take.gradient(calling(_unpick, "grad", "a_like", "indices", axis=-1, mode="clip"))


def _row_shapes(matrix: Shape | None, result: Shape | None) -> tuple[Shape, Shape]:
    """Return the shapes of a matrix that is also the result's, and of one value for each row."""
    shape = of_rank(merge_shapes(matrix, result), 2, "the matrix")
    return shape, shape[:1]


def _fill_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    matrix, vector = _row_shapes(inputs[0], outputs[0])
    return [matrix, vector, vector], [matrix]


@op(infer=_fill_shapes, dtype=same_dtype_except(2))
def fill_element_0index(lhs: Array, mhs: Array, rhs: Array) -> Array:
    """Copy the matrix `lhs`, with element `rhs[i]` of each row i set to `mhs[i]`."""
    result = lhs.copy()
    result[np.arange(len(lhs)), positions(rhs, lhs.shape[1], "raise")] = mhs
    return result


fill_element_0index.gradient("lhs")(
    lambda F, grad, mhs_like, rhs: F.fill_element_0index(grad, F.zeros_like(mhs_like), rhs)
)
fill_element_0index.gradient("mhs")(lambda F, grad, rhs: F.pick(grad, rhs))


def _one_hot_shapes(inputs: Shapes, outputs: Shapes, *, depth: int) -> Claims:
    if depth < 0:
        raise ValueError(f"expected at least 0 for depth, got {depth}")
    return [outputs[0] and outputs[0][:-1]], [None if inputs[0] is None else (*inputs[0], depth)]


@op(infer=_one_hot_shapes, dtype=dtype_attribute, methods=["one_hot"], differentiable=False)
def one_hot(
    indices: Array,
    *,
    depth: int,
    on_value: float = 1.0,
    off_value: float = 0.0,
    dtype: DType = np.float32,
) -> Array:
    """Add a last axis of size `depth`, with `on_value` at each index and `off_value` elsewhere.

    An index out of range marks nothing.
    """
    columns = indices.astype(np.intp, copy=False).ravel()
    (rows,) = ((columns >= 0) & (columns < depth)).nonzero()
    result = np.zeros((columns.size, depth), dtype)
    if off_value:
        result.fill(cast_scalar(off_value, dtype))
    result[rows, columns[rows]] = cast_scalar(on_value, dtype)
    return result.reshape(*indices.shape, depth)


def _encode_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    matrix, vector = _row_shapes(inputs[1], outputs[0])
    return [vector, matrix], [matrix]


@op(infer=_encode_shapes, dtype=same_dtype_except(0), differentiable=False)
def _onehot_encode(lhs: Array, rhs: Array) -> Any:
    """Return the one-hot rows of the indices `lhs`, in the shape and dtype of the matrix `rhs`."""
    return one_hot(lhs, depth=rhs.shape[1], dtype=rhs.dtype.type)


def _mask_shapes(inputs: Shapes, outputs: Shapes, *, axis: int) -> Claims:
    data = inputs[0]
    if data is None:
        return NOTHING
    return [None, (data[normal_axis(axis, len(data))],)], [with_size(data, axis, None)]


@op(infer=_mask_shapes, dtype=same_dtype_except(1), data_dependent=True)
def _contrib_boolean_mask(data: Array, index: Array, *, axis: int = 0) -> Array:
    """Keep the slices along `axis` for which the vector `index` is not 0."""
    return data.compress(index, axis)


@adjoint_of(_contrib_boolean_mask)
def _unmask(data: Array, like: Array, index: Array, *, axis: int) -> Array:
    """Put slices of zeros back where `index` is 0: the adjoint of `boolean_mask`."""
    result = np.zeros(like.shape, data.dtype)
    result.swapaxes(0, axis)[index != 0] = data.swapaxes(0, axis)
    return result


@BATCHED.rule(take)
def batched_take(batch: Batch) -> Any:
    """The `BATCHED` rule of an operator that takes slices along `axis` by its second input."""
    data, indices = batch.inputs
    if all(batch.mapped) or not batch.shapes[0]:
        return None
    axis = normal_axis(batch.attrs["axis"], len(batch.shapes[0]))
    if batch.mapped[0]:
        return batch.again(data, indices, axis=axis + 1)
    (taken,) = batch.again(data, indices)
    return batch.F.transpose(taken, axes=(axis, *(i for i in range(taken.ndim) if i != axis)))


@BATCHED.rule(_untake)
def _(batch: Batch) -> Any:
    if batch.mapped[2] or not batch.shapes[1]:
        return None
    axis = normal_axis(batch.attrs["axis"], len(batch.shapes[1])) + 1
    return batch.again(batch.full(0), batch.like(1), batch.inputs[2], axis=axis)


BATCHED[Embedding] = lambda batch: None if batch.mapped[1] else batch.again(*batch.inputs)


@ONNX.rule(take)
def _taken(W: Model, a: Tensor, indices: Tensor, *, axis: int, mode: Mode) -> Tensor:
    a, axis = along(W, a, axis)
    return W.Gather(a, keys_onnx.positions(W, indices, a.shape[axis], mode), axis=axis)


@ONNX.rule(pick, batch_take)
def _(
    W: Model,
    data: Tensor,
    index: Tensor,
    *,
    axis: int = -1,
    keepdims: bool = False,
    mode: str = "clip",
) -> Tensor:
    chosen = keys_onnx.positions(W, index, data.shape[axis], mode)
    picked = W.GatherElements(data, W.reshape(chosen, with_size(data.shape, axis, 1)), axis=axis)
    return squeezed(W, picked, [] if keepdims else [axis])


def _marked(W: Model, indices: Tensor, depth: Size) -> Tensor:
    """ONNX's `OneHot` would count a negative index from the end."""
    return unsqueezed(W, W.cast(indices, np.int64), [-1]) == W.arange(depth)


@ONNX.rule(one_hot)
def _(
    W: Model, indices: Tensor, *, depth: int, on_value: float, off_value: float, dtype: DType
) -> Tensor:
    return W.Where(_marked(W, indices, depth), W.cast(on_value, dtype), W.cast(off_value, dtype))


ONNX[Embedding] = lambda W, data, weight: _taken(W, weight, data, axis=0, mode="clip")
ONNX[_onehot_encode] = lambda W, lhs, rhs: _marked(W, lhs, rhs.shape[1])
ONNX[fill_element_0index] = lambda W, lhs, mhs, rhs: W.Where(
    _marked(W, rhs, lhs.shape[1]), unsqueezed(W, mhs, [1]), lhs
)
ONNX[_contrib_count_sketch] = lambda W, data, h, s, *, out_dim: W.MatMul(
    data * flat(W, s), W.cast(_marked(W, flat(W, h), out_dim), data.dtype)
)
ONNX[_contrib_boolean_mask] = lambda W, data, index, *, axis: W.Gather(
    data, *keys_onnx.nonzero(W, index), axis=axis
)


@ONNX.rule(_untake)
def _(W: Model, data: Tensor, like: Tensor, indices: Tensor, *, axis: int, mode: Mode) -> Tensor:
    places = _taken(W, numbered(W, like), indices, axis=axis, mode=mode)
    return scattered(
        W, axes_onnx.widened(W, W.full(like.shape, 0, data.dtype)), places, data, "add"
    )
