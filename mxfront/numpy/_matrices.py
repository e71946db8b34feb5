"""What the functions of `np.linalg` share, and the primitives that the core's operators lack."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mxfront.base import MXNetError
from mxfront.numpy._array import cast, dtype_of
from mxfront.numpy._plain import plain
from mxfront.ops.composites import primitive
from mxfront.ops.inference import Shape, broadcast, from_ranked
from mxfront.ops.joining import numbered_outputs
from mxfront.ops.linalg.common import matrices, square, transposed
from mxfront.ops.linalg.factorizations import eigen_gradient, leading_signs
from mxfront.ops.registry import Array


class MatrixError(MXNetError, np.linalg.LinAlgError):
    """A matrix that does not suit the function. MXNet and NumPy each raise their own class."""


def lapack_operands(*arrays: Any) -> list[Any]:
    """Return arrays in one dtype that LAPACK has. Integers alone become float64."""
    inexact = [each.dtype for each in arrays if each.dtype.kind in "fc"]
    dtype = dtype_of(np.result_type(np.float32, *inexact) if inexact else np.float64)
    return [cast(each, dtype) for each in arrays]


def computed(operator: Callable[..., Any], for_complex: Callable[..., Any], *arrays: Any) -> Any:
    """Apply an operator to real matrices, or NumPy's function to complex ones."""
    operands = lapack_operands(*arrays)
    if operands[0].dtype.kind == "c":
        return plain(for_complex, *operands)
    try:
        return operator(*operands)
    except MXNetError as error:
        raise MatrixError(str(error)) from None


def _reciprocal(value: Any) -> Any:
    """Return 1 / value, but zero for zero: in a rule, that leaves out what is undetermined."""
    return (value != 0) / (value + (value == 0))


def _across(F: Any, vectors: Any) -> Any:
    return F.expand_dims(vectors, axis=-2)


def _down(F: Any, vectors: Any) -> Any:
    return F.expand_dims(vectors, axis=-1)


def _solution_shape(A: Shape, B: Shape) -> Shape:
    if square(A)[-1] != matrices(B)[-2]:
        raise ValueError(f"expected {A[-1]} rows on the right-hand side, got shape {B}")
    return (*broadcast(A[:-2], B[:-2]), *B[-2:])


@primitive(infer=from_ranked(_solution_shape), broadcasts=True)
def _solution(A: Array, B: Array) -> Any:
    """Return the matrices X for which A @ X = B."""
    return np.linalg.solve(A, B)


@_solution.gradient("A", "B")
def _(F: Any, grad: Any, A: Any, out: Any) -> Any:
    of_b = F._solution(transposed(F, A), grad)
    return F._linalg_gemm2(of_b, out, transpose_b=True, alpha=-1.0), of_b


@primitive(infer=from_ranked(lambda A, rcond: (*matrices(A)[:-2], A[-1], A[-2])))
def _pseudo_inverse(A: Array, rcond: Array, *, hermitian: bool) -> Any:
    """Invert the singular values above `rcond` times the greatest, and drop the others."""
    return np.linalg.pinv(A, np.broadcast_to(rcond, A.shape[:-2]), hermitian)


@_pseudo_inverse.gradient
def _(F: Any, grad: Any, A: Any, out: Any) -> Any:
    product, turned, grad_turned = F._linalg_gemm2, transposed(F, out), transposed(F, grad)
    left = product(product(grad_turned, out), turned)
    right = product(turned, product(out, grad_turned))
    # Each of these is what lies outside the range of A, or of its transpose.
    outside = left - product(A, product(out, left)) + right - product(product(right, out), A)
    return outside - product(product(turned, grad), turned)


def _svd_shapes(A: Shape) -> list[Shape]:
    *batch, rows, columns = matrices(A)
    count = None if rows is None or columns is None else min(rows, columns)
    return [(*batch, rows, count), (*batch, count), (*batch, count, columns)]


@primitive(infer=from_ranked(_svd_shapes), outputs=numbered_outputs(3))
def _thin_svd(A: Array, *, signed: bool = False) -> Any:
    """Return U, s and Vh for which A = U * s @ Vh. If `signed`, no row of Vh leads with a minus."""
    U, s, Vh = np.linalg.svd(A, full_matrices=False)
    if not signed:
        return U, s, Vh
    signs = leading_signs(Vh)
    return U * signs.mT, s, Vh * signs


@_thin_svd.gradient
def _(F: Any, grads: Any, outs: Any) -> Any:
    (U, s, Vh), (of_u, of_s, of_vh), product = outs, grads, F._linalg_gemm2
    left, right = product(U, of_u, transpose_a=True), product(of_vh, Vh, transpose_b=True)
    turn_u, turn_v = left - transposed(F, left), transposed(F, right) - right
    across, down = _across(F, s), _down(F, s)
    # Where two singular values are equal, only U and V turning together is undetermined.
    together = (turn_u + turn_v) * _reciprocal(across - down)
    apart = (turn_u - turn_v) * _reciprocal(across + down)
    middle = (together + apart) * 0.5 + F._linalg_makediag(of_s)
    beyond_u = (of_u - product(U, left)) * _reciprocal(across)
    beyond_v = (of_vh - product(right, Vh)) * _reciprocal(down)
    return product(product(U, middle) + beyond_u, Vh) + product(U, beyond_v)


@primitive(infer=from_ranked(lambda A: _svd_shapes(A)[1]))
def _singular_values(A: Array) -> Any:
    """Return the singular values in falling order, at less cost than with their vectors."""
    return np.linalg.svdvals(A)


@_singular_values.gradient
def _(F: Any, grad: Any, A: Any) -> Any:
    U, _, Vh = F._thin_svd(A)
    return F._linalg_gemm2(U * _across(F, grad), Vh)


_EIGEN_SHAPES = from_ranked(lambda A: [square(A), square(A)[:-1]])


@primitive(infer=_EIGEN_SHAPES, outputs=numbered_outputs(2))
def _symmetric_eigen(A: Array, *, lower: bool) -> Any:
    """Like `linalg_syevd`, from either triangle, and with the signs that LAPACK leaves."""
    values, columns = np.linalg.eigh(A, "L" if lower else "U")
    return columns.mT, values


_symmetric_eigen.gradient(eigen_gradient)


@primitive(infer=_EIGEN_SHAPES, outputs=numbered_outputs(2))
def _real_eigen(A: Array) -> Any:
    """Return the eigenvectors, as columns of length one, and the eigenvalues, if all are real."""
    values, columns = np.linalg.eig(A)
    if values.imag.any():
        raise ValueError("expected real eigenvalues")
    return columns.real, values.real


@_real_eigen.gradient
def _(F: Any, grads: Any, outs: Any) -> Any:
    (V, values), product = outs, F._linalg_gemm2
    sideways = grads[0] - V * F.sum(grads[0] * V, axis=-2, keepdims=True)
    rates = _reciprocal(_across(F, values) - _down(F, values))
    middle = product(V, sideways, transpose_a=True) * rates + F._linalg_makediag(grads[1])
    return F._solution(transposed(F, V), product(middle, V, transpose_b=True))
