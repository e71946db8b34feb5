"""Solving and factorising in ONNX, which has no operator for either: a loop over the columns.

Where our operators raise, for a matrix that is singular or not positive definite, these give NaN.
"""

from typing import Any

import numpy as np

from mxfront._ops.axes_onnx import broadcast_shape, counting, moved, offsets, squeezed, swapped
from mxfront._ops.exporting import Model, Tensor


def _eliminated(W: Model, matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Return Gauss and Jordan's result, and along a first axis factors of the determinants."""
    rows = counting(W, matrix.shape[-2:], 0)

    def step(i: Tensor, x: Tensor) -> Any:
        at = W.ArgMax(W.Where(rows < i, -1, abs(W.Gather(x, [i], axis=-1))), axis=x.ndim - 2)
        best = W.GatherElements(x, W.expand(at, [*x.shape[:-2], 1, x.shape[-1]]), axis=-2)
        pivot = W.Gather(best, [i], axis=-1)
        unit = best / W.Where(pivot == 0, 1, pivot)
        rest = W.Where(rows == at, W.Gather(x, [i], axis=-2), x)
        rest = W.Where(rows == i, unit, rest - W.Gather(rest, [i], axis=-1) * unit)
        return None, [W.shaped(rest, x.shape), W.Where(at == i, pivot, -pivot)]

    result, factors = W.loop(matrix.shape[-2], None, [W.cast(matrix, np.float64)], step)
    return result, factors


def solved(W: Model, A: Tensor, B: Tensor) -> Tensor:
    """Return the matrices X for which A @ X = B."""
    batch = broadcast_shape(W, A.shape[:-2], B.shape[:-2])
    A, B = (W.expand(W.cast(x, np.float64), [*batch, *x.shape[-2:]]) for x in (A, B))
    result, factors = _eliminated(W, W.Concat(A, B, axis=-1))
    is_singular = W.ReduceMin(abs(factors), axes=[0], keepdims=0) == 0
    return W.shaped(W.Where(is_singular, np.nan, W.slice(result, -1, A.shape[-1], None)), B.shape)


def inverted(W: Model, A: Tensor) -> Tensor:
    """Return the inverses."""
    return solved(W, A, offsets(W, A.shape[-1], A.shape[-1]) == 0)


def determinant(W: Model, A: Tensor) -> Tensor:
    """Return the determinants. ONNX Runtime has them only in float32."""
    if A.dtype is np.float32:
        return W.Det(A)
    return W.ReduceProd(squeezed(W, _eliminated(W, A)[1], [-2, -1]), axes=[0], keepdims=0)


def log_determinant(W: Model, A: Tensor) -> list[Tensor]:
    """Return the determinants' signs, and the logarithms of their magnitudes."""
    factors, over = squeezed(W, _eliminated(W, A)[1], [-2, -1]), {"axes": [0], "keepdims": 0}
    return [W.ReduceProd(W.Sign(factors), **over), W.ReduceSum(W.Log(abs(factors)), **over)]


def cholesky(W: Model, A: Tensor, *, lower: bool) -> Tensor:
    """Return the Cholesky factors."""
    rows = counting(W, A.shape[-2:], 0)

    def step(i: Tensor, x: Tensor) -> Any:
        column = W.Gather(x, [i], axis=-1)
        column = W.Where(rows < i, 0, column / W.Sqrt(W.Gather(column, [i], axis=-2)))
        return None, [W.shaped(x - column * swapped(W, column), x.shape), squeezed(W, column, [-1])]

    _, columns = W.loop(
        A.shape[-1], None, [W.cast(A if lower else swapped(W, A), np.float64)], step
    )
    return moved(W, columns, [0], A.ndim - (1 if lower else 2))
