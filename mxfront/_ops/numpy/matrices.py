"""The functions of `numpy.linalg` that MXNet's operators on matrices do not cover."""

import warnings
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from mxfront._ops.composites import primitive
from mxfront._ops.derivative import Ops, Value, Values
from mxfront._ops.exporting import ONNX
from mxfront._ops.inference import Claims, DTypes, Shape, broadcast, from_ranked, same_dtype
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.linalg import elimination_onnx
from mxfront._ops.linalg.common import lapack_dtype, matrices, same_square, square, transposed
from mxfront._ops.linalg.factorizations import cholesky_gradient, eigen_gradient, leading_signs
from mxfront._ops.plan import KernelError
from mxfront._ops.registry import Array, Function
from mxfront._ops.rules import (
    BATCHED,
    by_element,
    stacked,
)
from mxfront._ops.signatures import parameters_of

_of_reals = partial(primitive, dtype=lapack_dtype)


def _reciprocal(value: Value) -> Value:
    """Return 1 / value, but zero for zero: in a rule, that leaves out what is undetermined."""
    return (value != 0) / (value + (value == 0))


def _across(F: Ops, vectors: Value) -> Value:
    return F.expand_dims(vectors, axis=-2)


def _down(F: Ops, vectors: Value) -> Value:
    return F.expand_dims(vectors, axis=-1)


def _solution_shape(A: Shape, B: Shape) -> Shape:
    if square(A)[-1] != matrices(B)[-2]:
        raise ValueError(f"expected {A[-1]} rows on the right-hand side, got shape {B}")
    return (*broadcast(A[:-2], B[:-2]), *B[-2:])


@_of_reals(infer=from_ranked(_solution_shape), broadcasts=True)
def _solution(A: Array, B: Array) -> Any:
    """Return the matrices X for which A @ X = B."""
    return np.linalg.solve(A, B)


@_solution.gradient("A", "B")
def _(F: Ops, grad: Value, A: Value, out: Value) -> Any:
    of_b = F._solution(transposed(F, A), grad)
    return F._linalg_gemm2(of_b, out, transpose_b=True, alpha=-1.0), of_b


def _inverse_shape(A: Shape, rcond: Shape) -> Shape:
    batch = matrices(A)[:-2]
    if None not in (*batch, *rcond) and broadcast(batch, rcond) != batch:
        raise ValueError(f"expected an rcond that broadcasts to {batch}, got shape {rcond}")
    return (*batch, A[-1], A[-2])


@_of_reals(infer=from_ranked(_inverse_shape))
def _pseudo_inverse(A: Array, rcond: Array, *, hermitian: bool) -> Any:
    """Invert the singular values above `rcond` times the greatest, and drop the others."""
    return np.linalg.pinv(A, rcond.real, hermitian)


@_pseudo_inverse.gradient
def _(F: Ops, grad: Value, A: Value, out: Value) -> Value:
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


@_of_reals(infer=from_ranked(_svd_shapes), outputs=numbered_outputs(3))
def _thin_svd(A: Array, *, signed: bool = False) -> Any:
    """Return U, s and Vh for which A = U * s @ Vh. If `signed`, no row of Vh leads with a minus."""
    U, s, Vh = np.linalg.svd(A, full_matrices=False)
    if not signed:
        return U, s, Vh
    signs = leading_signs(Vh)
    return U * signs.mT, s, Vh * signs


@_thin_svd.gradient
def _(F: Ops, grads: Values, outs: Values) -> Value:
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


@_of_reals(infer=from_ranked(lambda A: _svd_shapes(A)[1]))
def _singular_values(A: Array) -> Any:
    """Return the singular values in falling order, at less cost than with their vectors."""
    return np.linalg.svdvals(A)


@_singular_values.gradient
def _(F: Ops, grad: Value, A: Value) -> Value:
    U, _, Vh = F._thin_svd(A)
    return F._linalg_gemm2(U * _across(F, grad), Vh)


_EIGEN_SHAPES = from_ranked(lambda A: [square(A), square(A)[:-1]])


@_of_reals(infer=_EIGEN_SHAPES, outputs=numbered_outputs(2))
def _symmetric_eigen(A: Array, *, lower: bool) -> Any:
    """Like `linalg_syevd`, from either triangle, and with the signs that LAPACK leaves."""
    values, columns = np.linalg.eigh(A, "L" if lower else "U")
    return columns.mT, values


_symmetric_eigen.gradient(eigen_gradient)


@_of_reals(infer=_EIGEN_SHAPES, outputs=numbered_outputs(2))
def _real_eigen(A: Array) -> Any:
    """Return the eigenvectors, as columns of length one, and the eigenvalues, if all are real."""
    values, columns = np.linalg.eig(A)
    if values.imag.any():
        raise ValueError("expected real eigenvalues")
    return columns.real, values.real


@_real_eigen.gradient
def _(F: Ops, grads: Values, outs: Values) -> Value:
    (V, values), product = outs, F._linalg_gemm2
    sideways = grads[0] - V * F.sum(grads[0] * V, axis=-2, keepdims=True)
    rates = _reciprocal(_across(F, values) - _down(F, values))
    middle = product(V, sideways, transpose_a=True) * rates + F._linalg_makediag(grads[1])
    return F._solution(transposed(F, V), product(middle, V, transpose_b=True))


@_of_reals(infer=same_square)
def _covariance_factor(
    cov: Array, *, check_valid: Literal["raise", "warn", "ignore"], tol: float | None = None
) -> Any:
    """Return L with L @ L.T = cov. Only a positive definite `cov` has a gradient."""
    with suppress(np.linalg.LinAlgError):
        return np.linalg.cholesky(cov)
    variances, directions = np.linalg.eigh(cov)
    rounding = cov.shape[-1] * np.finfo(cov.dtype).eps * np.abs(variances).max()
    if check_valid != "ignore" and variances.min() < -(rounding if tol is None else tol):
        problem = f"expected a positive semidefinite covariance, got eigenvalue {variances.min()}"
        if check_valid == "raise":
            raise KernelError(problem)
        warnings.warn(problem, RuntimeWarning, stacklevel=2)
    return directions * np.sqrt(variances.clip(0))[..., None, :]


@_covariance_factor.gradient
def _(F: Ops, grad: Value, cov: Value) -> Any:
    return cholesky_gradient(F, grad, F._linalg_potrf(cov), lower=True)


class _Routine(NamedTuple):
    compute: Function
    shapes: Function  # From those of the operands, one or a list.
    kinds: str = "="  # For each result: "=" if it has the operands' dtype, "r" if it is real.


def _full_shapes(A: Shape) -> list[Shape]:
    *batch, rows, columns = matrices(A)
    return [(*batch, rows, rows), _svd_shapes(A)[1], (*batch, columns, columns)]


def _eigen_shapes(A: Shape) -> list[Shape]:
    return [square(A)[:-1], square(A)]


_ROUTINES = {
    "slogdet": _Routine(np.linalg.slogdet, lambda A: [square(A)[:-2]] * 2, "=r"),
    "pinv": _Routine(partial(_pseudo_inverse, hermitian=False), _inverse_shape),
    "hermitian pinv": _Routine(partial(_pseudo_inverse, hermitian=True), _inverse_shape),
    "cholesky": _Routine(np.linalg.cholesky, square),
    "upper cholesky": _Routine(partial(np.linalg.cholesky, upper=True), square),
    "svd": _Routine(_thin_svd, _svd_shapes, "=r="),
    "full svd": _Routine(np.linalg.svd, _full_shapes, "=r="),
    "svdvals": _Routine(np.linalg.svdvals, lambda A: _svd_shapes(A)[1], "r"),
    "qr": _Routine(np.linalg.qr, lambda A: _svd_shapes(A)[::2], "=="),
    "complete qr": _Routine(
        partial(np.linalg.qr, mode="complete"), lambda A: [_full_shapes(A)[0], A], "=="
    ),
    "raw qr": _Routine(
        partial(np.linalg.qr, mode="raw"),
        lambda A: [_inverse_shape(A, ()), _svd_shapes(A)[1]],
        "==",
    ),
    "eigh": _Routine(np.linalg.eigh, _eigen_shapes, "r="),
    "upper eigh": _Routine(partial(np.linalg.eigh, UPLO="U"), _eigen_shapes, "r="),
    "eig": _Routine(np.linalg.eig, _eigen_shapes, "=="),
}
Routine: TypeAlias = Annotated[_Routine, _ROUTINES.__getitem__, f"one of {', '.join(_ROUTINES)}"]


def _routine_shapes(*operands: Shape, routine: _Routine) -> Any:
    if len(operands) != (count := len(parameters_of(routine.shapes).positional)):
        raise ValueError(f"expected {count} inputs, got {len(operands)}")
    return routine.shapes(*operands)


def _routine_dtypes(inputs: DTypes, outputs: DTypes, *, routine: _Routine) -> Claims:
    own = same_dtype(inputs, ())[0][0]
    if own not in (None, np.float32, np.float64, np.complex64, np.complex128):
        raise ValueError(f"expected single or double precision, got {np.dtype(own)}")
    real = own and type(np.real(own()))
    return (), [real if kind == "r" else own for kind in routine.kinds]


@primitive(
    infer=from_ranked(_routine_shapes),
    dtype=_routine_dtypes,
    outputs=lambda *, routine: numbered_outputs(len(routine.kinds)),
)
def _lapack(*operands: Array, routine: Routine) -> Any:
    """Apply one of NumPy's functions where there is no gradient, as for complex matrices."""
    return routine.compute(*operands)


BATCHED.update(dict.fromkeys((_thin_svd, _singular_values, _symmetric_eigen), stacked))
BATCHED[_solution] = by_element  # The axes before the matrices are broadcast.
ONNX[_solution] = elimination_onnx.solved
