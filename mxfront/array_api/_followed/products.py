"""Products of recorded arrays, and the linear algebra that `mx.np` lacks."""

from typing import Any

import numpy as np

from mxfront._core.accel import dispatch
from mxfront._ops import products
from mxfront._ops.operation import bind
from mxfront._ops.registry import Function
from mxfront.array_api._array import own
from mxfront.array_api._followed.operands import F, converted, operand, promoted, stored, xp
from mxfront.array_api._followed.views import view_of
from mxfront.numpy._array import in_dialect
from mxfront.numpy._decompositions import eigvalsh, numpy_eigh, numpy_svd
from mxfront.numpy._methods import namespace

_EIGH = type(np.linalg.eigh(np.eye(1)))
_MODES = dict(enumerate(("valid", "same", "full")))
_DOT = {
    (left, right): bind(products.dot, {"transpose_a": left, "transpose_b": right})
    for left in (False, True)
    for right in (False, True)
}


def _is_transposed(x: Any) -> bool:
    return x.ndim == 2 and not x._contiguous and x._view.flags.f_contiguous


def _product(general: str) -> Function:
    def product(a: Any, b: Any, out: Any = None) -> Any:
        a, b = operand(a), operand(b)
        if a._type is not b._type:
            a, b = promoted(a, b)
        if not (0 < a.ndim <= 2 and 0 < b.ndim <= 2 and a.shape[-1] == b.shape[0]):
            return stored(own(getattr(namespace(), general)(a, b)), out)
        flips = _is_transposed(a), _is_transposed(b)  # The product turns these without a copy.
        factors = a.T if flips[0] else a, b.T if flips[1] else b
        return stored(dispatch.invoke(_DOT[flips], factors)[0], out)

    return product


def _einsum(*operands: Any, dtype: Any = None, optimize: Any = False) -> Any:
    is_text = isinstance(operands[0], str)
    places = range(1, len(operands)) if is_text else range(0, len(operands) - 1, 2)
    given, factors = list(operands), promoted(*(operand(operands[i]) for i in places))
    for place, factor in zip(places, factors, strict=True):
        given[place] = converted(factor, dtype)
    if len(places) == 1:  # If nothing is added up, NumPy gives a view.
        (x,) = (given[i] for i in places)
        values = np.einsum(*(x._view if each is x else each for each in given))
        if np.may_share_memory(values, x._view):
            return view_of(x, values)
    return own(namespace().einsum(*given, optimize=optimize))


def _convolve(a: Any, v: Any, mode: Any = "full") -> Any:
    mode = _MODES.get(mode, mode)
    a, v = (xp.atleast_1d(x) for x in promoted(operand(a), operand(v)))
    np.convolve(np.ones(min(a.size, 1)), np.ones((1,) * max(a.ndim, v.ndim))[: v.size], mode)
    longer, shorter = (a, v) if len(a) >= len(v) else (v, a)
    result = F._convolve(longer, shorter, full=mode != "valid")
    start = (len(shorter) - 1) // 2
    return result[start : start + len(longer)].copy() if mode == "same" else result


def _correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    a, v = operand(a), operand(v)
    if len(a) < len(v):
        return xp.conjugate(_correlate(v, a, mode)[::-1])
    return _convolve(a, xp.conjugate(v[::-1]), mode)


def _lstsq(a: Any, b: Any, rcond: Any = None) -> Any:
    a, b, _ = promoted(operand(a), operand(b), 1.0)
    if a.ndim != 2 or b.shape[:1] != a.shape[:1] or b.ndim > 2:
        raise np.linalg.LinAlgError(f"lstsq: the shapes {a.shape} and {b.shape} do not fit")
    precision = float(np.finfo(a.dtype).eps)
    rcond = precision * max(a.shape) if rcond is None else precision / 2 if rcond < 0 else rcond
    solution, values = np.linalg.pinv(a, rcond) @ b, np.linalg.svdvals(a)
    rank = np.int32(int((values > rcond * values[0]).sum()))
    errors = xp.atleast_1d(xp.sum(abs(a @ solution - b) ** 2, 0))
    return solution, errors if len(a) > rank == a.shape[1] else errors[:0], rank, values


def from_triangle(a: Any, lower: bool) -> Any:
    """Return the matrices that LAPACK reads from one triangle, which then gets all the gradient."""
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise np.linalg.LinAlgError(f"expected square matrices, got the shape {a.shape}")
    is_read = np.tri(a.shape[-1], dtype=bool)
    return xp.where(is_read if lower else is_read.T, a, xp.conjugate(a.mT))


def _of_hermitian(function: Function) -> Function:
    def decompose(a: Any, UPLO: str = "L") -> Any:
        whole = from_triangle(operand(a), UPLO in ("L", "l"))
        return own(function(whole, UPLO))

    return decompose


def _cholesky(a: Any, /, *, upper: bool = False) -> Any:
    return own(namespace().linalg.cholesky(from_triangle(operand(a), not upper), upper=upper))


PRODUCTS: dict[Any, Function] = {
    np.linalg.cholesky: _cholesky,
    np.linalg.eigh: _of_hermitian(lambda a, UPLO: _EIGH(*numpy_eigh(in_dialect(a), UPLO))),
    np.linalg.eigvalsh: _of_hermitian(eigvalsh),
    np.linalg.svd: lambda a, *args, **kwargs: own(
        numpy_svd(in_dialect(operand(a)), *args, **kwargs)
    ),
    np.dot: _product("dot"),
    np.einsum: _einsum,
    np.convolve: _convolve,
    np.correlate: _correlate,
    np.linalg.lstsq: _lstsq,
}
matmul = _product("matmul")
