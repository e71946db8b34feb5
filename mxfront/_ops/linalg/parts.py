"""Diagonals and triangles of square matrices."""

import math
from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Ints
from mxfront._ops.axes_onnx import diagonal, lined_up, on_diagonal
from mxfront._ops.derivative import Ops, Value
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Shape, from_ranked, same_shape, with_size
from mxfront._ops.linalg.common import linalg_op, square
from mxfront._ops.registry import Array, op
from mxfront._ops.rules import (
    BATCHED,
    stacked,
)


def triangle(data: Array, lower: bool) -> Any:
    """Return one triangle of each matrix, with zeros in the other."""
    return _masked(data, _kept(data.shape, 0, lower))


def _kept(shape: Ints, offset: int, lower: bool) -> Array:
    """Return where a triangle is. Off the main diagonal, it is the smaller one."""
    (rows, columns), below = shape[-2:], offset < 0 if offset else lower
    return np.tri(rows, columns, offset, bool) if below else np.tri(columns, rows, -offset, bool).T


def _masked(data: Array, kept: Array) -> Any:
    """Return `np.where(kept, data, 0)`. Multiplying the bits takes a tenth of its time."""
    if data.itemsize > 8:
        return np.where(kept, data, 0)
    bits = np.dtype(f"i{data.itemsize}")
    return (data.view(bits) * kept.astype(bits, "C")).view(data.dtype)


def _diagonal(size: int, offset: int) -> tuple[Any, ...]:
    steps = np.arange(size - abs(offset))
    return ..., steps + max(-offset, 0), steps + max(offset, 0)


@op(infer=same_shape)
def _triangle(data: Array, *, lower: bool, diagonal: float = 1.0) -> Array:
    """Keep one triangle of each square matrix, with its diagonal multiplied by `diagonal`."""
    result: Array = triangle(data, lower)
    if diagonal != 1:
        result[_diagonal(data.shape[-1], 0)] *= diagonal
    return result


_triangle.gradient(lambda F, grad, *, lower, diagonal: F._triangle(grad, lower, diagonal))


def _diagonal_shape(A: Shape, *, offset: int) -> Shape:
    *batch, _, size = square(A)
    if size is not None and offset and abs(offset) >= size:
        raise ValueError(f"expected an offset from {1 - size} to {size - 1}, got {offset}")
    return (*batch, size and size - abs(offset))


def _corner_shape(A: Shape, *, offset: int) -> Shape:
    *batch, side = _diagonal_shape(A, offset=offset)
    return (*batch, side and side * (side + 1) // 2)


def _around_diagonal(A: Shape, *, offset: int) -> Shape:
    batch = with_size(A, -1)
    size = None if A[-1] is None else A[-1] + abs(offset)
    return (*batch, size, size)


def _around_corner(A: Shape, *, offset: int) -> Shape:
    batch, count = with_size(A, -1), A[-1]
    side = count and math.isqrt(2 * count)
    if side and side * (side + 1) // 2 != count:
        raise ValueError(f"expected a triangle's 1, 3, 6, 10, ... elements, got {count}")
    return _around_diagonal((*batch, side), offset=offset)


@linalg_op(infer=from_ranked(_diagonal_shape))
def extractdiag(A: Array, *, offset: int = 0) -> Array:
    """Return the diagonal that lies `offset` places above the main one."""
    return A.diagonal(offset, -2, -1)


@linalg_op(infer=from_ranked(_around_diagonal))
def makediag(A: Array, *, offset: int = 0, result_shape: Ints) -> Array:
    """Return square matrices of zeros, with the vectors of `A` on the diagonal at `offset`."""
    result = np.zeros(result_shape, A.dtype)
    result[_diagonal(result_shape[-1], offset)] = A
    return result


@linalg_op(infer=from_ranked(_corner_shape))
def extracttrian(A: Array, *, offset: int = 0, lower: bool = True) -> Any:
    """Return, row by row, the elements from the diagonal at `offset` outwards.

    For the main diagonal, `lower` chooses the side.
    """
    kept = _kept(A.shape, offset, lower)
    return A.reshape(*A.shape[:-2], kept.size).take(np.flatnonzero(kept), -1)


@linalg_op(infer=from_ranked(_around_corner))
def maketrian(A: Array, *, offset: int = 0, lower: bool = True, result_shape: Ints) -> Any:
    """Return the triangular matrices of which `extracttrian` would give the vectors of `A`."""
    if not A.size:
        return np.zeros(result_shape, A.dtype)
    kept = _kept(result_shape, offset, lower)
    return _masked(A.take(kept.cumsum().reshape(kept.shape) - 1, -1), kept)


extractdiag.gradient(lambda F, grad, *, offset: F._linalg_makediag(grad, offset))
makediag.gradient(lambda F, grad, *, offset: F._linalg_extractdiag(grad, offset))
extracttrian.gradient(lambda F, grad, *, offset, lower: F._linalg_maketrian(grad, offset, lower))
maketrian.gradient(lambda F, grad, *, offset, lower: F._linalg_extracttrian(grad, offset, lower))


@linalg_op(infer=from_ranked(lambda A: square(A)[:-2]))
def sumlogdiag(A: Array) -> Any:
    """Add up the logarithms of each matrix's diagonal."""
    return np.log(A.diagonal(0, -2, -1)).sum(-1)


@sumlogdiag.gradient
def _(F: Ops, grad: Value, A: Value) -> Value:
    diagonal = F._linalg_extractdiag(A)
    return F._linalg_makediag(F._spread(grad, diagonal, axis=-1) / diagonal)


BATCHED[_triangle] = stacked


@ONNX.rule(extracttrian)
def _(W: Model, A: Tensor, *, offset: int, lower: bool) -> Tensor:
    places = np.flatnonzero(_kept(tuple(map(int, A.shape[-2:])), offset, lower))
    return W.Gather(lined_up(W, A, (-2, -1)), places, axis=-1)


@ONNX.rule(maketrian)
def _(W: Model, A: Tensor, *, offset: int, lower: bool) -> Tensor:
    shape: Any = _around_corner((int(A.shape[-1]),), offset=offset)
    kept = _kept(shape, offset, lower)
    return W.Where(kept, W.Gather(A, kept.cumsum().reshape(shape) - 1, axis=-1), 0)


ONNX[extractdiag] = lambda W, A, *, offset: diagonal(W, A, offset)
ONNX[makediag] = lambda W, A, *, offset: on_diagonal(W, A, offset)
ONNX[sumlogdiag] = lambda W, A: W.ReduceSum(W.Log(diagonal(W, A, 0)), axes=[A.ndim - 2], keepdims=0)
