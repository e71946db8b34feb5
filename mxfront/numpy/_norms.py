"""The norms of vectors and matrices."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from mxfront._core.errors import MXNetError
from mxfront._core.modes import AS_NUMPY, modes
from mxfront._ir.lowering import has_open
from mxfront._ops.attribute_types import Ints
from mxfront.ndarray._nested import is_read_as_numbers
from mxfront.numpy._array import cast
from mxfront.numpy._decompositions import svdvals
from mxfront.numpy._function import F, ShapeError, Tensor, function
from mxfront.numpy._methods import Axes, namespace

__all__ = ["matrix_norm", "norm", "vector_norm"]

# What the attribute `flag` of MXNet's operator says of a norm.
_FLATTENED, _BY_ORDER, _SPECTRAL, _FROBENIUS, _NUCLEAR = -2, -1, 0, 1, 2
_NAMED = {"fro": _FROBENIUS, "f": _FROBENIUS, "nuc": _NUCLEAR}


def norm(x: Tensor, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Return the norm of vectors along one axis, or of matrices along two.

    With neither `ord` nor `axis`, it is the Euclidean length of all elements.
    """
    axes = None if axis is None else tuple(np.atleast_1d(axis).tolist())
    if ord is None:
        return _norm(x, 2, axes, keepdims, _FLATTENED if axes is None else _FROBENIUS)
    if modes.recording and is_read_as_numbers(ord):
        raise MXNetError("norm: no gradient flows through ord: pass its detach()")
    if ord in _NAMED:
        return _norm(x, 2, axes, keepdims, _NAMED[ord])
    if isinstance(ord, str) and ord not in ("inf", "-inf"):
        raise ValueError(f"norm: expected a number, 'fro' or 'nuc' for ord, got {ord!r}")
    is_spectral = ord in (2, -2) and len(axes or ()) == 2
    return _norm(x, float(ord), axes, keepdims, _SPECTRAL if is_spectral else _BY_ORDER)


def matrix_norm(x: Tensor, *, keepdims: bool = False, ord: Any = "fro") -> Tensor:
    """Return the norm of each matrix in the last two axes."""
    return norm(x, ord, (-2, -1), keepdims)


@function()
def vector_norm(x: Tensor, *, axis: Axes = None, keepdims: bool = False, ord: Any = 2) -> Tensor:
    """Return the norm of the elements along any axes, taken as one vector."""
    axes = _axes(x, axis)
    return _shaped(_of_vectors(_inexact(x), float(ord), axes), x, axes, keepdims)


@function("_npi_norm")
def _norm(
    x: Tensor, ord: float = 2, axis: Axes = None, keepdims: bool = False, flag: int = _BY_ORDER
) -> Tensor:
    x, axes = _inexact(x), _axes(x, axis)
    if flag != _FLATTENED and len(axes) not in ((2,) if flag == _NUCLEAR else (1, 2)):
        raise ShapeError(f"norm: there is no such norm over the axes {axes} of shape {x.shape}")
    if flag in (_FLATTENED, _FROBENIUS) or len(axes) == 1:
        result = _of_vectors(x, ord, axes)
    elif flag == _NUCLEAR or abs(ord) == 2:
        values = svdvals(namespace().moveaxis(x, axes, (-2, -1)))
        result = _of_vectors(values, 1 if flag == _NUCLEAR else ord * math.inf, (-1,))
        result = cast(result, np.float16) if x._type is np.float16 else result
    elif abs(ord) in (1, math.inf):
        summed, compared = axes if abs(ord) == 1 else axes[::-1]
        result = _of_vectors(_of_vectors(x, 1, (summed,)), ord * math.inf, (compared,))
    else:
        raise ShapeError(f"norm: matrices have no norm of order {ord}")
    return _shaped(result, x, axes, keepdims)


def _inexact(x: Tensor) -> Tensor:
    return x if x.dtype.kind in "fc" else cast(x, np.float64)


def _axes(x: Tensor, axis: Axes) -> Ints:
    try:
        return tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)
    except ValueError as error:
        raise ShapeError(f"norm: {error}") from None


def _shaped(result: Any, x: Tensor, axes: Ints, keepdims: bool) -> Tensor:
    kept = [1 if i in axes else size for i, size in enumerate(x.shape) if keepdims or i not in axes]
    return result.reshape(tuple(kept))


def _of_vectors(x: Tensor, ord: float, axes: Ints) -> Any:
    """Return the norms along some axes, which stay with size one."""
    x = abs(x) if x.dtype.kind == "c" else x
    if not axes:  # To the core's reductions, that would mean all.
        x, axes = x[..., None], (-1,)
    over = {"axis": axes, "keepdims": True}
    if ord in (1, 2):
        return F.norm(x, ord=int(ord), **over)
    if ord == 0:
        return F.sum(cast(x != 0, x._type), **over)
    if math.isinf(ord):
        least, most = (F._amin, F._amax) if AS_NUMPY.get() and modes.recording else (F.min, F.max)
        reduce = least if ord < 0 else most if x.size else F.sum
        found = reduce(F.abs(x), **over)
        return F.relu(found) if has_open(x.shape) else found  # There may be no elements.
    if x._type is np.float16:  # The powers' sum may be far beyond the norm.
        return cast(_of_vectors(cast(x, np.float64), ord, axes), np.float16)
    total = F.sum(F.abs(x) ** ord, **over)
    if ord < 1:
        return total ** (1 / ord)
    is_zero = cast(total == 0, total._type)  # There the root's slope is infinite.
    return (total + is_zero) ** (1 / ord) - is_zero
