"""Products of vectors, matrices and higher arrays."""

import math
import operator
from typing import Any

import numpy as np

from mxfront._core.modes import modes
from mxfront._ops.inference import Shape, Shapes
from mxfront.numpy._array import ndarray
from mxfront.numpy._function import F, Operand, Out, ShapeError, Tensor, function, into
from mxfront.numpy._joining import stack
from mxfront.numpy._moving import axes_of, viewed
from mxfront.numpy._promotion import promoted
from mxfront.numpy._rearranging import diagonal
from mxfront.numpy._reductions import sum
from mxfront.numpy._shaping import moveaxis, ravel, transpose
from mxfront.numpy._ufuncs import check_options

__all__ = ["cross", "dot", "inner", "kron", "matmul", "outer", "tensordot", "trace", "vdot"]

_LITERALS = (list, tuple, float)


def _alike(a: Tensor, b: Tensor) -> Any:
    return (a, b) if getattr(a, "_type", 0) is getattr(b, "_type", 1) else promoted(a, b)


def _checked(name: str, a: Tensor, b: Tensor, axis: int) -> None:
    if not a.ndim or not b.ndim or a.shape[-1] != b.shape[axis]:
        raise ShapeError(f"{name}: cannot multiply the shapes {a.shape} and {b.shape}")


def _product(a: Tensor, b: Tensor) -> Any:
    """Return a @ b, by the operator with the best kernel."""
    if b.ndim == 2:  # A stack on the left makes one tall matrix.
        return F.dot(a, b)
    return (F.batch_dot if b.ndim > 2 and a.shape[:-2] == b.shape[:-2] else F._matmul)(a, b)


def _sharing_sizes(
    a: Shape | None, b: Shape | None, a_axes_summed: Any = -1, b_axes_summed: Any = None
) -> Shapes:
    """Return two factors' shapes with the summed sizes shared, so a weight can leave its open."""
    if not (a and b):
        return a, b
    left, right = list(a), list(b)
    b_axes_summed = -min(len(b), 2) if b_axes_summed is None else b_axes_summed
    try:
        for i, j in zip(np.ravel(a_axes_summed), np.ravel(b_axes_summed), strict=True):
            known = right[j] if left[i] is None else left[i]
            left[i], right[j] = known, known if right[j] is None else right[j]
    except (IndexError, TypeError):
        raise ValueError(f"the axes to sum do not fit {a} and {b}") from None
    return tuple(left), tuple(right)


def _multiplied(a: Tensor, b: Tensor, out: Out = None) -> Tensor:
    _checked("matmul", a, b, -min(b.ndim, 2))
    return _product(*_alike(a, b))


_matmul = function("_npi_matmul", completes=_sharing_sizes)(_multiplied)


def matmul(a: Tensor, b: Tensor, out: Out = None, **kwargs: Any) -> Tensor:
    """Return a @ b: the products of the matrices in the last two axes, broadcasting the rest."""
    if type(a) is type(b) is ndarray and out is None and not kwargs and not modes.symbolic:
        return _multiplied(a, b)
    check_options("matmul", kwargs)
    return _matmul(a, b, out)


@function("_np_dot", completes=_sharing_sizes)
def _dot(a: Operand, b: Operand, out: Out = None) -> Tensor:
    a, b = _alike(a, b)
    if not a.ndim or not b.ndim:
        return a * b
    _checked("dot", a, b, -min(b.ndim, 2))
    return _product(a, b) if b.ndim <= 2 else _over_axes(a, b, -1, -2)


def dot(a: Operand, b: Operand, out: Out = None) -> Tensor:
    """Sum the products over the last axis of a and the last but one of b, or its only one."""
    is_plain = type(a) is type(b) is ndarray and out is None and not modes.symbolic
    if is_plain and a.ndim and 0 < b.ndim <= 2 and a.shape[-1] == b.shape[0]:
        return a @ b
    return _dot(a, b, out)


def _matrix(a: Tensor, rows: list[int], columns: list[int]) -> Tensor:
    order = [*rows, *columns]
    sizes = (math.prod(a.shape[i] for i in axes) for axes in (rows, columns))
    return viewed(a if order == sorted(order) else transpose(a, order), tuple(sizes))


@function("_npi_tensordot", completes=_sharing_sizes)
def _over_axes(a: Tensor, b: Tensor, a_axes_summed: Any, b_axes_summed: Any) -> Tensor:
    left, right = list(axes_of(a, a_axes_summed)), list(axes_of(b, b_axes_summed))
    if [a.shape[i] for i in left] != [b.shape[i] for i in right]:
        raise ShapeError(f"cannot sum over axes {left} of {a.shape} and {right} of {b.shape}")
    rows = [i for i in range(a.ndim) if i not in left]
    columns = [i for i in range(b.ndim) if i not in right]
    product = F.dot(*_alike(_matrix(a, rows, left), _matrix(b, right, columns)))
    return viewed(product, (*(a.shape[i] for i in rows), *(b.shape[i] for i in columns)))


@function(
    "_npi_tensordot_int_axes",
    completes=lambda a, b, axes=2: _sharing_sizes(a, b, range(-axes, 0), range(axes)),
)
def _over_count(a: Tensor, b: Tensor, axes: int) -> Tensor:
    if not 0 <= axes <= min(a.ndim, b.ndim):
        raise ShapeError(f"cannot sum over {axes} axes of {a.shape} and {b.shape}")
    return _over_axes(a, b, tuple(range(-axes, 0)), tuple(range(axes)))


def tensordot(a: Tensor, b: Tensor, axes: Any = 2) -> Tensor:
    """Sum the products over a's last `axes` axes and b's first, or over two lists of axes."""
    if isinstance(axes, int | np.integer):
        return _over_count(a, b, operator.index(axes))
    left, right = (tuple(np.ravel(each).tolist()) for each in axes)
    return _over_axes(a, b, left, right)


@function()
def inner(a: Operand, b: Operand) -> Tensor:
    """Sum the products over the last axes."""
    a, b = _alike(a, b)
    return _over_axes(a, b, -1, -1) if a.ndim and b.ndim else a * b


@function("_npi_outer")
def _outer(a: Tensor, b: Tensor) -> Tensor:
    return outer(a, b)


def outer(a: Tensor, b: Tensor, out: Out = None) -> Tensor:
    """Return the matrix of each element of a times each of b."""
    if type(a) in _LITERALS or type(b) in _LITERALS:
        return into(out, _outer, a, b)  # Each operand has a say in the other's dtype.
    return into(out, lambda: _over_count(ravel(a), ravel(b), 0))


@function()
def vdot(a: Tensor, b: Tensor) -> Tensor:
    """Sum the products of two arrays' elements, conjugating those of a."""
    return dot(ravel(F._conjugate(a) if a.dtype.kind == "c" else a), ravel(b))


@function()
def kron(a: Tensor, b: Tensor) -> Tensor:
    """Return the Kronecker product: b times each element of a, as blocks."""
    rank = max(a.ndim, b.ndim)
    left, right = ((1,) * (rank - x.ndim) + x.shape for x in (a, b))
    blocks = viewed(a, tuple(n for size in left for n in (size, 1))) * viewed(
        b, tuple(n for size in right for n in (1, size))
    )
    return viewed(blocks, tuple(map(operator.mul, left, right)))


@function()
def cross(
    a: Tensor,
    b: Tensor,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Tensor:
    """Return the cross products of vectors of 3 elements, or of 2, whose third counts as 0."""
    if axis is not None:
        axisa = axisb = axisc = axis
    u, v = (list(moveaxis(x, i, 0)) for x, i in zip(_alike(a, b), (axisa, axisb), strict=True))
    if not {len(u), len(v)} <= {2, 3}:
        raise ShapeError(f"cross: expected vectors of 2 or 3 elements, got {len(u)} and {len(v)}")
    if len(u) == len(v) == 2:
        return u[0] * v[1] - u[1] * v[0]
    u, v = ([*x, F.zeros_like(x[0])][:3] for x in (u, v))
    return stack([u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2] for i in range(3)], axisc)


@function("_np_trace")
def trace(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, out: Out = None) -> Tensor:
    """Add up a diagonal of two axes: the main one, or the one `offset` above it."""
    return sum(diagonal(a, offset, axis1, axis2), -1)
