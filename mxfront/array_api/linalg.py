"""The standard's `linalg` extension. Matrices lie in the last two axes, and may be stacked."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from mxfront._core.namespaces import export_own
from mxfront.array_api import _products
from mxfront.array_api._array import Array
from mxfront.array_api._function import (
    accumulating,
    alike,
    differentiable,
    gradient_free,
    is_taped,
    operand,
)
from mxfront.array_api._products import *  # noqa: F403
from mxfront.numpy._decompositions import QRResult, SlogdetResult, SVDResult
from mxfront.numpy._methods import DTypeArg, named


class EighResult(NamedTuple):
    """Eigenvalues, and their vectors as columns."""

    eigenvalues: Any
    eigenvectors: Any


def _of_matrices(compute: Callable[..., Any], summary: str, fields: Any = None) -> Any:
    def function(x: Array, /) -> Any:
        return fields(*compute(x)) if fields else compute(x)

    return differentiable(named(function, compute.__name__, f"Return {summary}."))


det = _of_matrices(np.linalg.det, "the determinant")
inv = _of_matrices(np.linalg.inv, "the inverse")
slogdet = _of_matrices(np.linalg.slogdet, "the determinant's sign and logarithm", SlogdetResult)
eigh = _of_matrices(np.linalg.eigh, "a Hermitian matrix's eigenvalues and vectors", EighResult)
eigvalsh = _of_matrices(np.linalg.eigvalsh, "a Hermitian matrix's eigenvalues, ascending")
svdvals = _of_matrices(np.linalg.svdvals, "the singular values, descending")


@differentiable
def cholesky(x: Array, /, *, upper: bool = False) -> Any:
    """Return the triangular factor of a positive definite matrix, from the same triangle of it."""
    return np.linalg.cholesky(x.mT).mT if upper else np.linalg.cholesky(x)


@differentiable
def qr(x: Array, /, *, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """Return an orthonormal and an upper triangular factor."""
    if mode not in ("reduced", "complete"):
        raise ValueError(f"qr: expected 'reduced' or 'complete' for mode, got {mode!r}")
    return QRResult(*np.linalg.qr(x, mode))


@differentiable
def svd(x: Array, /, *, full_matrices: bool = True) -> SVDResult:
    """Return the singular vectors and values. Only the reduced form has a gradient."""
    return SVDResult(*np.linalg.svd(x, full_matrices=full_matrices))


@differentiable
def solve(x1: Array, x2: Array, /) -> Any:
    """Return what `x1` multiplies to give `x2`, which is one vector or else matrices."""
    return np.linalg.solve(*alike(x1, x2))


@differentiable
def pinv(x: Array, /, *, rtol: Any = None) -> Any:
    """Return the pseudo-inverse. Singular values up to `rtol` times the largest count as zero."""
    if not is_taped(x):
        return np.linalg.pinv(x, rtol=rtol)
    precision = np.finfo(np.result_type(x.dtype, 1.0)).eps
    return np.linalg.pinv(x, max(x.shape[-2:]) * precision if rtol is None else rtol)


@gradient_free
def matrix_rank(x: Array, /, *, rtol: Any = None) -> Any:
    """Return how many singular values exceed `rtol` times the largest."""
    return np.linalg.matrix_rank(x, rtol=rtol)


@differentiable
def matrix_power(x: Array, n: int, /) -> Any:
    """Return a square matrix to a whole power."""
    return np.linalg.matrix_power(x, n)


def diagonal(x: Array, /, *, offset: int = 0) -> Any:
    """Return a view of the diagonal that is `offset` above the main one."""
    return operand(x).diagonal(offset, -2, -1)


@accumulating
def trace(x: Array, /, *, offset: int = 0, dtype: DTypeArg = None) -> Any:
    """Return the sum of the diagonal that is `offset` above the main one."""
    return np.sum(np.diagonal(x, offset, -2, -1), axis=-1, dtype=dtype)


@differentiable
def outer(x1: Array, x2: Array, /) -> Any:
    """Return the matrix of all products of two vectors' elements."""
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"outer: expected two vectors, got shapes {x1.shape} and {x2.shape}")
    return x1[:, None] * x2


@differentiable
def cross(x1: Any, x2: Any, /, *, axis: int = -1) -> Any:
    """Return the cross products of the vectors of three elements along an axis."""
    if x1.shape[axis] != 3 or x2.shape[axis] != 3:
        raise ValueError(f"cross: expected size 3 in axis {axis} of {x1.shape} and {x2.shape}")
    a, b = (np.moveaxis(x, axis, -1) for x in (x1, x2))
    after, before = [1, 2, 0], [2, 0, 1]
    return np.moveaxis(a[..., after] * b[..., before] - a[..., before] * b[..., after], -1, axis)


@accumulating
def vector_norm(x: Array, /, *, axis: Any = None, keepdims: bool = False, ord: float = 2) -> Any:
    """Return the norm of the elements along some axes, or of all. At zero, its gradient is zero."""
    return np.linalg.vector_norm(x, axis=axis, keepdims=keepdims, ord=ord)


@accumulating
def matrix_norm(x: Array, /, *, keepdims: bool = False, ord: Any = "fro") -> Any:
    """Return a matrix norm. `ord` is "fro", "nuc", or plus or minus 1, 2 or inf."""
    return np.linalg.matrix_norm(x, keepdims=keepdims, ord=ord)


export_own(globals(), *_products.__all__)
