"""The Cholesky, LQ and symmetric eigenvalue factorisations.

An operator on symmetric matrices reads one triangle, and its gradient is symmetric.
"""

from typing import Any

import numpy as np

from mxfront._ops.derivative import Ops, Value, Values
from mxfront._ops.exporting import ONNX
from mxfront._ops.inference import Shape, from_ranked
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.linalg import elimination_onnx
from mxfront._ops.linalg.common import linalg_op, matrices, same_square, square, transposed
from mxfront._ops.registry import Array


def _mirrored(F: Ops, value: Value) -> Value:
    """Return the symmetric matrices that have the lower triangles of `value`."""
    half = F._triangle(value, lower=True, diagonal=0.5)
    return half + transposed(F, half)


@linalg_op(infer=same_square)
def potrf(A: Array, *, lower: bool = True) -> Any:
    """Return the Cholesky factor of a positive definite A: the lower triangle L with L @ L.T = A.

    Without `lower`, read the upper triangle of A and return L.T.
    """
    return np.linalg.cholesky(A, upper=not lower)


@potrf.gradient
def cholesky_gradient(F: Any, grad: Any, out: Any, *, lower: bool) -> Any:
    """Return the gradient of a symmetric matrix, from that of its factor."""
    if not lower:
        grad, out = transposed(F, grad), transposed(F, out)
    middle = _mirrored(F, F._linalg_gemm2(out, grad, transpose_a=True))
    left = F._linalg_trsm(out, middle, transpose=True)
    return F._linalg_trsm(out, left, rightside=True, alpha=0.5)


def _lq_shapes(A: Shape) -> list[Shape]:
    rows, columns = matrices(A)[-2:]
    if rows is not None and columns is not None and rows > columns:
        raise ValueError(f"expected no more rows than columns, got shape {A}")
    return [A, (*A[:-1], rows)]


@linalg_op(infer=from_ranked(_lq_shapes), outputs=numbered_outputs(2))
def gelqf(A: Array) -> tuple[Array, Array]:
    """Return Q, with orthonormal rows, and the lower triangle L, for which L @ Q = A."""
    q, r = np.linalg.qr(A.mT)
    return q.mT, r.mT


@gelqf.gradient
def _(F: Ops, grads: Values, outs: Values) -> Value:
    (Q, L), (grad_q, grad_l), product = outs, grads, F._linalg_gemm2
    middle = product(L, grad_l, transpose_a=True) - product(grad_q, Q, transpose_b=True)
    return F._linalg_trsm(L, F._linalg_gemm(_mirrored(F, middle), Q, grad_q), transpose=True)


def leading_signs(rows: Array) -> Any:
    """Return, as a column, the sign of each row's first element of the greatest magnitude."""
    if not rows.size:
        return np.ones((*rows.shape[:-1], 1), rows.dtype)
    return np.sign(np.take_along_axis(rows, np.abs(rows).argmax(-1, keepdims=True), -1))


@linalg_op(infer=from_ranked(lambda A: [square(A), square(A)[:-1]]), outputs=numbered_outputs(2))
def syevd(A: Array) -> tuple[Array, Array]:
    """Return the eigenvectors of a symmetric A, as rows, and their eigenvalues in rising order.

    In each vector, the first element of the greatest magnitude is positive.
    """
    values, columns = np.linalg.eigh(A)
    return columns.mT * leading_signs(columns.mT), values


@syevd.gradient
def eigen_gradient(F: Ops, grads: Values, outs: Values) -> Value:
    """Return the gradient of a symmetric matrix, from those of its eigenvectors and values."""
    (vectors, values), product = outs, F._linalg_gemm2
    turns = product(grads[0], vectors, transpose_b=True)
    gaps = F.expand_dims(values, axis=-1) - F.expand_dims(values, axis=-2)
    # Vectors of one eigenvalue may turn freely among themselves, so that part is left out.
    rates = (gaps != 0) / (gaps * 2 + (gaps == 0))
    middle = (turns - transposed(F, turns)) * rates + F._linalg_makediag(grads[1])
    return product(vectors, product(middle, vectors), transpose_a=True)


ONNX[potrf] = elimination_onnx.cholesky
