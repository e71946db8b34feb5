"""Inverses and determinants."""

from typing import Any

import numpy as np

from mxfront._ops.axes_onnx import one_side, swapped
from mxfront._ops.derivative import Ops, Value, Values
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Shape, from_ranked
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.linalg import elimination_onnx
from mxfront._ops.linalg.common import linalg_op, per_element, same_square, square, transposed
from mxfront._ops.linalg.products import solve_triangular
from mxfront._ops.registry import Array, Routine, op
from mxfront._ops.rules import (
    BATCHED,
    stacked,
)

# In MXNet's graphs a determinant has two hidden outputs, its scratch space. Here they are empty.
_HIDDEN: list[Shape] = [(0,), (0,)]


@linalg_op(infer=same_square)
def inverse(A: Array) -> Array:
    """Return the inverse of each matrix. A singular one is refused."""
    return np.linalg.inv(A)


@inverse.gradient
def _(F: Ops, grad: Value, out: Value) -> Value:
    left = F._linalg_gemm2(out, grad, transpose_a=True)
    return F._linalg_gemm2(left, out, transpose_b=True, alpha=-1.0)


@linalg_op(infer=same_square)
def potri(
    A: Array,
    *,
    lower: bool = True,
    solve: Routine = solve_triangular,
    multiply: Routine = np.matmul,
) -> Any:
    """Return the inverse of the matrix whose Cholesky factor, as `potrf` gives it, is A."""
    if not A.diagonal(0, -2, -1).all():
        raise ValueError("expected a factor with no zero on its diagonal")
    identity = np.broadcast_to(np.eye(A.shape[-1], dtype=A.dtype), A.shape)
    inverted = solve(A if lower else A.mT, identity, lower=True)
    return multiply(inverted.mT, inverted)


@potri.gradient
def _(F: Ops, grad: Value, A: Value, out: Value, *, lower: bool) -> Value:
    middle = F._linalg_gemm2(F._linalg_gemm2(out, grad + transposed(F, grad)), out)
    return F._triangle(F._linalg_trmm(A, middle, rightside=lower, lower=lower, alpha=-1.0), lower)


@linalg_op(
    infer=from_ranked(lambda A: [square(A)[:-2], *_HIDDEN]), outputs=numbered_outputs(3), visible=1
)
def det(A: Array) -> Any:
    """Return the determinant of each matrix."""
    return np.linalg.det(A), (), ()


det.gradient(lambda F, grad, A: per_element(F, grad, A) * F._cofactors(A))


@op(infer=same_square)
def _cofactors(A: Array) -> Any:
    """Return the derivative of the determinant, which a singular matrix has too."""
    determinants = np.linalg.det(A)
    if determinants.all():
        return determinants[..., None, None] * np.linalg.inv(A).mT
    left, values, right = np.linalg.svd(A)
    others = np.where(np.eye(A.shape[-1], dtype=bool), 1, values[..., None, :]).prod(-1)
    signs = np.sign(np.linalg.det(left @ right))
    return signs[..., None, None] * ((left * others[..., None, :]) @ right).conj()


BATCHED[_cofactors] = stacked


@_cofactors.gradient
def _(F: Ops, grad: Value, A: Value, out: Value) -> Value:
    inverted = transposed(F, F._linalg_inverse(A))
    crossed = F._linalg_gemm2(F._linalg_gemm2(out, grad, transpose_b=True), inverted)
    return F.sum(grad * out, axis=(-2, -1), keepdims=True) * inverted - crossed


@linalg_op(
    infer=from_ranked(lambda A: [square(A)[:-2], A[:-2], *_HIDDEN]),
    outputs=numbered_outputs(4),
    visible=2,
)
def slogdet(A: Array) -> Any:
    """Return the sign of each determinant, and the logarithm of its magnitude."""
    return *np.linalg.slogdet(A), (), ()


@slogdet.gradient
def _(F: Ops, grads: Values, A: Value) -> Value:
    return per_element(F, grads[1], A) * transposed(F, F._linalg_inverse(A))


@ONNX.rule(potri)
def _(W: Model, A: Tensor, *, lower: bool) -> Tensor:
    inverted = elimination_onnx.inverted(W, one_side(W, A if lower else swapped(W, A), 0, False))
    return W.MatMul(swapped(W, inverted), inverted)


ONNX[inverse], ONNX[det] = elimination_onnx.inverted, elimination_onnx.determinant
ONNX[slogdet] = elimination_onnx.log_determinant
