"""The factorisations of `np.linalg`. The last two axes hold matrices, and any before a batch."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._ir.lowering import NeedsValues
from mxfront._ops.plan import MatrixError
from mxfront._ops.registry import Function
from mxfront.numpy._array import cast, dtype_of
from mxfront.numpy._function import F, Tensor, function
from mxfront.numpy._methods import namespace
from mxfront.numpy._plain import plain, refuse_recorded

__all__ = ["cholesky", "eig", "eigh", "eigvals", "eigvalsh", "qr", "svd", "svdvals"]

_HOLOMORPHIC = ("inv", "det", "solve")


class SVDResult(NamedTuple):
    """The factors of `U * S[..., None, :] @ Vh`."""

    U: Any
    S: Any
    Vh: Any


class QRResult(NamedTuple):
    """Orthonormal columns, and an upper triangle."""

    Q: Any
    R: Any


class SlogdetResult(NamedTuple):
    """The factors of a determinant: `sign * exp(logabsdet)`."""

    sign: Any
    logabsdet: Any


class EigResult(NamedTuple):
    """Eigenvalues, and their vectors as columns."""

    eigenvalues: Any
    eigenvectors: Any


def lapack_operands(*arrays: Any) -> list[Any]:
    """Return arrays in one dtype that LAPACK has. Integers alone become float64."""
    inexact = [each.dtype for each in arrays if each.dtype.kind in "fc"]
    dtype = dtype_of(np.result_type(np.float32, *inexact) if inexact else np.float64)
    return [cast(each, dtype) for each in arrays]


def computed(of_reals: Function | None, routine: str, *arrays: Any) -> Any:
    """Apply operators. With None, and for most on complex matrices, a routine has no gradient."""
    operands = lapack_operands(*arrays)
    if of_reals is None or (operands[0].dtype.kind == "c" and routine not in _HOLOMORPHIC):
        refuse_recorded(routine, operands)
        of_reals = None
    try:
        return of_reals(*operands) if of_reals else F._lapack(*operands, routine=routine)
    except MXNetError as error:
        raise MatrixError(str(error)) from None


def _transposed(a: Tensor) -> Tensor:
    if a.ndim < 2:
        raise MatrixError(f"expected matrices, got shape {a.shape}")
    return F.SwapAxis(a, dim1=-2, dim2=-1)


@function()
def cholesky(a: Tensor, *, upper: bool = False) -> Tensor:
    """Return the lower triangle L for which L @ L.T is the positive definite `a`, or else L.T."""
    factor = partial(F._linalg_potrf, lower=not upper)
    return computed(factor, "upper cholesky" if upper else "cholesky", a)


def _thin_svd(a: Tensor, signed: bool) -> SVDResult:
    return SVDResult(*computed(partial(F._thin_svd, signed=signed), "svd", a))


@function(outputs=3)
def svd(a: Tensor, *, full_matrices: bool = False) -> Any:
    """Return the thin singular value decomposition; NumPy's is the full one by default.

    In each row of the last factor, the first element of the greatest magnitude is positive.
    """
    return numpy_svd(a) if full_matrices else _thin_svd(a, signed=True)


@function()
def svdvals(x: Tensor) -> Tensor:
    """Return the singular values, in falling order."""
    return computed(F._singular_values, "svdvals", x)


def numpy_svd(
    a: Tensor, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """Do what NumPy's `svd` does. Vectors beyond the thin decomposition have no gradient."""
    if hermitian:
        return plain(np.linalg.svd, *lapack_operands(a), full_matrices, compute_uv, hermitian)
    if compute_uv and full_matrices and len(set(a.shape[-2:])) > 1:
        return SVDResult(*computed(None, "full svd", a))
    return _thin_svd(a, signed=False) if compute_uv else svdvals(a)


def _reduced_qr(a: Tensor) -> tuple[Any, Any]:
    turned = _transposed(a)
    rows, columns = a.shape[-2:]
    q_turned, r_turned = F._linalg_gelqf(turned[..., :rows, :] if columns > rows else turned)
    r = _transposed(r_turned)
    if columns > rows:
        r = namespace().concatenate([r, F._matmul(q_turned, a[..., rows:])], axis=-1)
    return _transposed(q_turned), r


@function(outputs=lambda mode: 1 if mode == "r" else 2)
def qr(a: Tensor, mode: str = "reduced") -> Any:
    """Return Q and R for which Q @ R = a, or with the mode "r" only R.

    The modes "raw" and, for more rows than columns, "complete" have no gradient.
    """
    if mode not in ("reduced", "r", "complete", "raw"):
        raise MatrixError(f"qr: expected reduced, r, complete or raw for mode, got {mode!r}")
    if mode == "raw":
        return tuple(computed(None, "raw qr", a))
    if mode == "complete" and a.ndim > 1 and a.shape[-2] > a.shape[-1]:
        return QRResult(*computed(None, "complete qr", a))
    factors = QRResult(*computed(_reduced_qr, "qr", a))
    return factors.R if mode == "r" else factors


def _is_lower(UPLO: str) -> bool:
    if UPLO not in ("L", "U", "l", "u"):
        raise MatrixError(f"expected L or U for UPLO, got {UPLO!r}")
    return UPLO in ("L", "l")


def _eigh(operator: Callable[[Any], Any], a: Tensor, UPLO: str) -> EigResult:
    def real(a: Tensor) -> tuple[Any, Any]:
        rows, values = operator(a)
        return values, _transposed(rows)

    return EigResult(*computed(real, "eigh" if _is_lower(UPLO) else "upper eigh", a))


def numpy_eigh(a: Tensor, UPLO: str = "L") -> EigResult:
    """Like `eigh`, with the signs that NumPy gives to the vectors."""
    return _eigh(partial(F._symmetric_eigen, lower=_is_lower(UPLO)), a, UPLO)


@function(outputs=2)
def eigh(a: Tensor, UPLO: str = "L") -> Any:
    """Return the rising eigenvalues and the eigenvectors of a symmetric matrix.

    Only the triangle `UPLO` is read, and the gradient is symmetric. In each vector, the first
    element of the greatest magnitude is positive.
    """
    lower = _is_lower(UPLO)
    return _eigh(lambda a: F._linalg_syevd(a if lower else _transposed(a)), a, UPLO)


@function()
def eigvalsh(a: Tensor, UPLO: str = "L") -> Tensor:
    """Return the rising eigenvalues of a symmetric matrix, from its triangle `UPLO`."""
    return numpy_eigh(a, UPLO).eigenvalues


def _eig(a: Tensor, count: int) -> list[Any]:
    """Return the eigenvalues and, for a `count` of two, the vectors."""
    try:
        found: list[Any] = computed(lambda a: F._real_eigen(a)[::-1], "eig", a)[:count]
    except MatrixError:
        if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
            raise
        return list(plain(np.linalg.eig, *lapack_operands(a))[:count])
    if modes.lowering and a.dtype.kind != "c":  # Only the values tell whether these are real.
        raise NeedsValues(*found)
    return found


@function(outputs=2)
def eig(a: Tensor) -> Any:
    """Return the eigenvalues and eigenvectors. If any is complex all are, with no gradient."""
    return EigResult(*_eig(a, 2))


@function()
def eigvals(a: Tensor) -> Tensor:
    """Return the eigenvalues, as `eig` does."""
    return _eig(a, 1)[0]
