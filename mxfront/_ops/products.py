"""Products of vectors, matrices and higher arrays."""

import math
from collections.abc import Iterator
from functools import reduce
from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._ops.accumulation import LONGEST_DOT, added_up
from mxfront._ops.attribute_types import Ints
from mxfront._ops.axes_onnx import lined_up, moved, swapped, unsqueezed
from mxfront._ops.derivative import Gradients, Ops, Value, Values, calling
from mxfront._ops.exporting import ONNX, Model, Tensor, same_as
from mxfront._ops.inference import (
    Shape,
    Size,
    broadcast,
    from_ranked,
    merge_shapes,
    product,
    shape_like,
)
from mxfront._ops.places import PRODUCTS, Factors
from mxfront._ops.plan import StandIn
from mxfront._ops.reductions import _sum_to
from mxfront._ops.registry import Array, Attrs, op, variant_of
from mxfront._ops.rules import (
    BATCHED,
    Batch,
    stacked,
)

Flips: TypeAlias = tuple[bool, bool]  # Whether each of two factors is transposed.

_RUN = LONGEST_DOT // 8  # A product with a vector may keep a single running sum.


def _sides(shape: Shape, summed_first: bool) -> tuple[Size, Shape]:
    """Return the size of the axis that is summed over, and the sizes that are kept."""
    if not shape:
        raise ValueError("expected arrays with at least one axis")
    return (shape[0], shape[1:]) if summed_first else (shape[-1], shape[:-1])


def _dot_shape(lhs: Shape, rhs: Shape, *, transpose_a: bool, transpose_b: bool) -> Shape:
    (left, rows), (right, columns) = _sides(lhs, transpose_a), _sides(rhs, not transpose_b)
    if None not in (left, right) and left != right:
        raise ValueError(f"expected equal inner sizes, got {left} in {lhs} and {right} in {rhs}")
    if len(lhs) == len(rhs) == 1:
        return ()
    return (*rows, *columns)


def _matrix(array: Array, split: int) -> Array:
    return array.reshape(math.prod(array.shape[:split]), math.prod(array.shape[split:]))


def _partial_products(lhs: Array, rhs: Array) -> Iterator[Array]:
    """Yield, in float64, the products over runs of the inner axis."""
    for start in range(0, lhs.shape[-1], _RUN):
        run = slice(start, start + _RUN)
        factor = rhs[run] if rhs.ndim == 1 else rhs[..., run, :]
        yield multiply_matrices(lhs[..., run], factor).astype(np.float64)


def multiply_matrices(lhs: Array, rhs: Array) -> Any:
    """Return `lhs @ rhs`. NumPy has no BLAS routine for float16, so that goes through float32."""
    if lhs.shape[-1] > LONGEST_DOT and lhs.dtype in (np.float16, np.float32):
        return sum(_partial_products(lhs, rhs))
    if lhs.dtype == np.float16:
        return np.matmul(lhs, rhs, dtype=np.float32)
    return lhs @ rhs


@op(infer=from_ranked(_dot_shape))
def dot(
    lhs: Array,
    rhs: Array,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    forward_stype: Literal["default"] | None = None,
    result_shape: tuple[int, ...],
) -> Any:
    """Sum the products over the last axis of `lhs` and the first of `rhs`.

    `transpose_a` takes the first axis of `lhs` instead, and `transpose_b` the last of `rhs`.
    """
    left = _matrix(lhs, 1).T if transpose_a else _matrix(lhs, -1)
    right = _matrix(rhs, -1).T if transpose_b else _matrix(rhs, 1)
    return multiply_matrices(left, right).reshape(result_shape)


@op(infer=shape_like(2))
def _dot_factor(
    data: Array, other: Array, like: Array, *, left: bool, transpose_a: bool, transpose_b: bool
) -> Any:
    """Return the gradient of the `left` or right factor of `dot`; `data` is its result's."""
    own_first, other_first = (transpose_a, not transpose_b)[:: 1 if left else -1]
    summed = _matrix(other, 1) if other_first else _matrix(other, -1).T
    kept = math.prod(like.shape[1:] if own_first else like.shape[:-1])
    rows = data.reshape(kept, summed.shape[1]).T if left else data.reshape(summed.shape[1], kept)
    result = multiply_matrices(summed, rows) if own_first else multiply_matrices(rows.T, summed.T)
    return result.reshape(like.shape)


dot.gradient("lhs")(calling(_dot_factor, "grad", "rhs", "lhs_like", left=True))
dot.gradient("rhs")(calling(_dot_factor, "grad", "lhs", "rhs_like", left=False))
_dot_factor.gradient("other")(calling(_dot_factor, "data", "grad", "other_like", negating="left"))


@_dot_factor.gradient("data")
def _(F: Ops, grad: Value, other: Value, data_like: Value, *, left: bool, **attrs: Any) -> Value:
    factors = (grad, other) if left else (other, grad)
    return F.reshape_like(F.dot(*factors, attrs["transpose_a"], attrs["transpose_b"]), data_like)


def _matmul_shape(lhs: Shape, rhs: Shape) -> Shape:
    # A vector is a row on the left and a column on the right, and that axis is dropped again.
    rows, columns = lhs[-2:-1], rhs[-1:] if len(rhs) > 1 else ()
    _dot_shape(lhs[-1:], rhs[-2:][:1], transpose_a=False, transpose_b=False)
    return (*broadcast(lhs[:-2], rhs[:-2]), *rows, *columns)


@op(infer=from_ranked(_matmul_shape))
def _matmul(lhs: Array, rhs: Array) -> Any:
    """Return `lhs @ rhs`, by NumPy's rules."""
    return multiply_matrices(lhs, rhs)


@op(infer=shape_like(2))
def _matmul_factor(data: Array, other: Array, like: Array, *, left: bool) -> Any:
    """Return the gradient of the `left` or right factor of `@`; `data` is its result's."""
    lhs, rhs = (like, other) if left else (other, like)
    lhs, rhs = lhs[None] if lhs.ndim == 1 else lhs, rhs[:, None] if rhs.ndim == 1 else rhs
    batch = np.broadcast_shapes(lhs.shape[:-2], rhs.shape[:-2])
    data = data.reshape(*batch, lhs.shape[-2], rhs.shape[-1])
    result = multiply_matrices(data, rhs.mT) if left else multiply_matrices(lhs.mT, data)
    return _sum_to(result, lhs if left else rhs).reshape(like.shape)


_matmul.gradient("lhs")(calling(_matmul_factor, "grad", "rhs", "lhs_like", left=True))
_matmul.gradient("rhs")(calling(_matmul_factor, "grad", "lhs", "rhs_like", left=False))
_matmul_factor.gradient("other")(
    calling(_matmul_factor, "data", "grad", "other_like", negating="left")
)


@_matmul_factor.gradient("data")
def _(F: Ops, grad: Value, other: Value, data_like: Value, *, left: bool) -> Value:
    return F.reshape_like(F._matmul(grad, other) if left else F._matmul(other, grad), data_like)


def _batch_dot_shape(lhs: Shape, rhs: Shape, *, transpose_a: bool, transpose_b: bool) -> Shape:
    if len(lhs) < 3 or len(lhs) != len(rhs):
        raise ValueError(f"expected equally many axes, at least 3, got {lhs} and {rhs}")
    matrix = _dot_shape(lhs[-2:], rhs[-2:], transpose_a=transpose_a, transpose_b=transpose_b)
    return (*(merge_shapes(lhs[:-2], rhs[:-2]) or ()), *matrix)


@op(infer=from_ranked(_batch_dot_shape))
@variant_of(dot, without=["result_shape"])
def batch_dot(lhs: Array, rhs: Array, *, transpose_a: bool, transpose_b: bool, **attrs: Any) -> Any:
    """Multiply the matrices in the last two axes, pair by pair, either transposed if asked."""
    return multiply_matrices(lhs.mT if transpose_a else lhs, rhs.mT if transpose_b else rhs)


@batch_dot.gradient("lhs")
def _(F: Ops, grad: Value, rhs: Value, *, transpose_a: bool, transpose_b: bool) -> Value:
    if transpose_a:
        return F.batch_dot(rhs, grad, transpose_a=transpose_b, transpose_b=True)
    return F.batch_dot(grad, rhs, transpose_b=not transpose_b)


@batch_dot.gradient("rhs")
def _(F: Ops, grad: Value, lhs: Value, *, transpose_a: bool, transpose_b: bool) -> Value:
    if transpose_b:
        return F.batch_dot(grad, lhs, transpose_a=True, transpose_b=transpose_a)
    return F.batch_dot(lhs, grad, transpose_a=not transpose_a)


@PRODUCTS.rule(batch_dot, _matmul)
def _stacked_factors(attrs: Attrs, lhs: Array, rhs: Array, out: Array) -> Factors | None:
    if min(lhs.ndim, rhs.ndim) < 2:
        return None
    turned: Any = [x.mT if attrs.get(f"transpose_{c}") else x for x, c in ((lhs, "a"), (rhs, "b"))]
    left, right = (np.broadcast_to(x, (*out.shape[:-2], *x.shape[-2:])) for x in turned)
    return Factors((0, left), (1, right), out)


@PRODUCTS.rule(dot)
def _(attrs: Attrs, lhs: Array, rhs: Array, out: Array) -> Factors | None:
    return _stacked_factors(attrs, lhs, rhs, out) if lhs.ndim == rhs.ndim == 2 else None


def _khatri_rao_shape(*args: Shape) -> Shape:
    columns = {shape[-1:] for shape in args} - {(None,)}
    if len(columns) > 1 or any(len(shape) != 2 for shape in args):
        raise ValueError(f"expected matrices with equally many columns, got the shapes {args}")
    return product(shape[0] for shape in args), *(columns.pop() if columns else (None,))


@op(infer=from_ranked(_khatri_rao_shape))
def khatri_rao(*args: Array, num_args: int) -> Array:
    """Return the Kronecker product of matrices, column by column."""
    return reduce(lambda a, b: (a[:, None] * b).reshape(len(a) * len(b), b.shape[1]), args)


@op(infer=lambda inputs, outputs, *, position: ((), inputs[1:][position:][:1]))
def _khatri_rao_factor(data: Array, *args: Array, position: int) -> Any:
    """Return the gradient of one factor of `khatri_rao`; `data` is its result's."""
    if not 0 <= position < len(args):
        raise ValueError(f"expected a position below {len(args)}, got {position}")
    others = _replaced(args, position, np.ones_like(args[position]))
    terms = data * khatri_rao(*others, num_args=len(args))
    rows = [len(factor) for factor in args]
    before, after = math.prod(rows[:position]), math.prod(rows[position + 1 :])
    return added_up(terms.reshape(before, rows[position], after, data.shape[1]), (0, 2))


def _replaced(items: Any, position: int, item: Any) -> list[Any]:
    return [*items[:position], item, *items[position + 1 :]]


@khatri_rao.gradient
def _(F: Ops, grad: Value, args: Values) -> Gradients:
    return [F._khatri_rao_factor(grad, *args, position=i) for i in range(len(args))]


@_khatri_rao_factor.gradient("data", "args")
def _(F: Ops, grad: Value, data: Value, args: Values, *, position: int) -> Gradients:
    factors = _replaced(args, position, grad)
    return F.khatri_rao(*factors), [
        None if i == position else F._khatri_rao_factor(data, *factors, position=i)
        for i in range(len(args))
    ]


def _batched_product(
    batch: Batch, first: int, second: int, lhs: Ints, rhs: Ints, flips: Flips
) -> Any:
    """Multiply two inputs that are matrices of some shapes in each example, after `flips`."""
    F, size, mapped = batch.F, batch.size, (batch.mapped[first], batch.mapped[second])
    a, b = batch.inputs[first], batch.inputs[second]
    if mapped == (True, False) and (not flips[0] or 1 in lhs):  # The examples make one tall matrix.
        rows, inner = lhs[::-1] if flips[0] else lhs
        return F.dot(
            batch.reshaped(a, (size * rows, inner)), batch.reshaped(b, rhs), False, flips[1]
        )
    columns, inner = rhs if flips[1] else rhs[::-1]
    if mapped == (False, True) and columns == 1:
        return F.dot(batch.reshaped(b, (size, inner)), batch.reshaped(a, lhs), False, not flips[0])
    factors = []
    for x, shape, is_mapped, flip in zip((a, b), (lhs, rhs), mapped, flips, strict=True):
        lead = (size if is_mapped else 1,)
        if flip and 1 not in shape:
            factors.append(F.SwapAxis(batch.reshaped(x, lead + shape), dim1=1, dim2=2))
        else:
            factors.append(batch.reshaped(x, lead + (shape[::-1] if flip else shape)))
    product = (F.broadcast_mul if inner == 1 else F._matmul)(*factors)
    return product if any(mapped) else None


def _as_matrix(shape: Ints, split: int) -> Ints:
    return math.prod(shape[:split]), math.prod(shape[split:])


@BATCHED.rule(dot)
def _(batch: Batch) -> Any:
    flips = batch.attrs["transpose_a"], batch.attrs["transpose_b"]
    lhs, rhs = batch.shapes[:2]
    shapes = _as_matrix(lhs, 1 if flips[0] else -1), _as_matrix(rhs, -1 if flips[1] else 1)
    return _batched_product(batch, 0, 1, *shapes, flips)


@BATCHED.rule(_dot_factor)
def _(batch: Batch) -> Any:
    left, (_, other, like) = batch.attrs["left"], batch.shapes[:3]
    firsts = batch.attrs["transpose_a"], not batch.attrs["transpose_b"]
    own_first, other_first = firsts if left else firsts[::-1]
    matrix = _as_matrix(other, 1 if other_first else -1)
    kept = math.prod(like[1:] if own_first else like[:-1]), matrix[other_first]
    data = kept if left else kept[::-1]
    if own_first:
        return _batched_product(batch, 1, 0, matrix, data, (not other_first, left))
    return _batched_product(batch, 0, 1, data, matrix, (not left, other_first))


@BATCHED.rule(_matmul)
def _(batch: Batch) -> Any:
    lhs, rhs = batch.shapes[:2]
    if len(rhs) <= 2:
        return _batched_product(
            batch, 0, 1, _as_matrix(lhs, -1), _as_matrix(rhs, 1), (False, False)
        )
    return batch.again(*(batch.aligned(i, max(len(lhs), len(rhs))) for i in range(2)))


@BATCHED.rule(_matmul_factor)
def _(batch: Batch) -> Any:
    left, (_, other, like) = batch.attrs["left"], batch.shapes[:3]
    lhs, rhs = (like, other) if left else (other, like)
    if len(rhs) > 2:
        if len(lhs) == 1:
            return None
        rank = len(batch.shapes[0])
        padded = StandIn((batch.size, *[1] * (rank - len(like)), *like), batch.inputs[0]._type)
        return batch.again(batch.full(0), batch.aligned(1, rank), padded)
    lhs, rhs = _as_matrix(lhs, -1), _as_matrix(rhs, 1)
    if left:
        return _batched_product(batch, 0, 1, (lhs[0], rhs[1]), rhs, (False, True))
    return _batched_product(batch, 1, 0, lhs, (lhs[0], rhs[1]), (True, False))


BATCHED[batch_dot] = stacked


@ONNX.rule(dot)
def _(W: Model, lhs: Tensor, rhs: Tensor, *, transpose_a: bool, transpose_b: bool) -> Tensor:
    lhs, rhs = moved(W, lhs, [0] * transpose_a, lhs.ndim), moved(W, rhs, [-1] * transpose_b, 0)
    if rhs.ndim <= 2:
        return W.MatMul(lhs, rhs)
    product = W.MatMul(lhs, lined_up(W, rhs, range(1, rhs.ndim)))
    return W.reshape(product, [*lhs.shape[:-1], *rhs.shape[1:]])


@ONNX.rule(batch_dot)
def _(W: Model, lhs: Tensor, rhs: Tensor, *, transpose_a: bool, transpose_b: bool) -> Tensor:
    return W.MatMul(
        swapped(W, lhs) if transpose_a else lhs, swapped(W, rhs) if transpose_b else rhs
    )


@ONNX.rule(khatri_rao)
def _(W: Model, result: Tensor, *args: Tensor) -> Tensor:
    for x in args:
        shape = result.shape[0] * x.shape[0], x.shape[1]
        result = W.reshape(unsqueezed(W, result, [1]) * x, shape)
    return result


ONNX[_matmul] = same_as("MatMul")
