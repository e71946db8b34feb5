"""`mx.np.linalg`. The last two axes hold matrices, and any before them a batch.

Real matrices have gradients, and integers count as float64. Complex matrices have them in `inv`,
`det` and `solve`.
"""

import math
import operator
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from mxfront._core import pickling as _pickling
from mxfront._core.modes import modes
from mxfront._ir.lowering import has_open
from mxfront._ops.plan import MatrixError
from mxfront.numpy._array import NUMBERS, cast, from_values
from mxfront.numpy._decompositions import *  # noqa: F403
from mxfront.numpy._decompositions import (
    EigResult,
    QRResult,
    SlogdetResult,
    SVDResult,
    computed,
    lapack_operands,
)
from mxfront.numpy._function import F, Out, Tensor, Tensors, function
from mxfront.numpy._methods import namespace
from mxfront.numpy._norms import *  # noqa: F403
from mxfront.numpy._plain import borrowed_from


@function()
def inv(a: Tensor) -> Tensor:
    """Return the inverse of each matrix. A singular one is refused."""
    return computed(F._linalg_inverse, "inv", a)


@function()
def det(a: Tensor) -> Tensor:
    """Return the determinant of each matrix."""
    return computed(F._linalg_det, "det", a)


@function(outputs=2)
def slogdet(a: Tensor) -> Any:
    """Return the sign of each determinant, and the logarithm of its magnitude."""
    return SlogdetResult(*computed(F._linalg_slogdet, "slogdet", a))


def _solved(a: Tensor, b: Tensor, vectors: bool) -> Tensor:
    x = computed(F._solution, "solve", a, b[..., None] if vectors else b)
    return x[..., 0] if vectors else x


@function()
def solve(a: Tensor, b: Tensor) -> Tensor:
    """Return x for which a @ x = b.

    `b` is one vector, or one for each matrix if its shape is `a.shape[:-1]`, or else matrices.
    """
    if modes.lowering and b.ndim == a.ndim - 1 and has_open((a.shape, b.shape)):
        pairs = zip(a.shape, b.shape, strict=False)
        return _solved(a, b, vectors=all(has_open(pair) or pair[0] == pair[1] for pair in pairs))
    return _solved(a, b, vectors=b.ndim == 1 or b.shape == a.shape[:-1])


@function()
def numpy_solve(a: Tensor, b: Tensor) -> Tensor:
    """Like `solve`, where only a `b` of one axis is a vector, as in NumPy 2."""
    return _solved(a, b, vectors=b.ndim == 1)


def pinv(a: Tensor, rcond: Any = 1e-15, hermitian: bool = False) -> Tensor:
    """Return the pseudo-inverse, taking singular values up to `rcond` times the greatest as zero.

    The gradient takes them so too.
    """
    if rcond is None or isinstance(rcond, NUMBERS):
        return _pinv_by_number(a, 1e-15 if rcond is None else rcond, hermitian)
    return _pinv(a, rcond, hermitian)


@function("_npi_pinv")
def _pinv(a: Tensor, rcond: Tensor, hermitian: bool = False) -> Tensor:
    (a,) = lapack_operands(a)
    of_reals = partial(F._pseudo_inverse, hermitian=bool(hermitian))
    return computed(of_reals, "hermitian pinv" if hermitian else "pinv", a, cast(rcond, a._type))


@function("_npi_pinv_scalar_rcond")
def _pinv_by_number(a: Tensor, rcond: Any = 1e-15, hermitian: bool = False) -> Tensor:
    return _pinv(a, from_values(rcond, a._context), hermitian)


def _as_square(a: Tensor, size: int) -> Tensor:
    if a.size != size * size:
        raise MatrixError(f"cannot make a matrix of {size} by {size} of shape {a.shape}")
    return a.reshape(size, size)


@function()
def tensorinv(a: Tensor, ind: int = 2) -> Tensor:
    """Return the inverse of `a` as a matrix whose rows are its first `ind` axes."""
    if ind < 1:
        raise MatrixError(f"tensorinv: expected a positive ind, got {ind}")
    rows, columns = a.shape[:ind], a.shape[ind:]
    return inv(_as_square(a, math.prod(columns))).reshape(columns + rows)


def tensorsolve(a: Tensor, b: Tensor, axes: Any = None) -> Tensor:
    """Return x for which `tensordot(a, x, x.ndim)` is b, with `axes` of `a` moved to its end."""
    return _tensorsolve(a, b, None if axes is None else tuple(axes))


@function("_npi_tensorsolve")
def _tensorsolve(a: Tensor, b: Tensor, a_axes: Any) -> Tensor:
    if a_axes:
        last = normalize_axis_tuple(a_axes, a.ndim)
        a = a.transpose([*(i for i in range(a.ndim) if i not in last), *last])
    shape = a.shape[b.ndim - a.ndim :]
    size = math.prod(shape)
    if b.size != size:
        raise MatrixError(f"tensorsolve: expected {size} elements in b, got shape {b.shape}")
    return solve(_as_square(a, size), b.reshape(size)).reshape(shape)


@function()
def matrix_power(a: Tensor, n: int) -> Tensor:
    """Return the product of `n` copies of each matrix, or for a negative `n` of its inverse."""
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise MatrixError(f"matrix_power: expected square matrices, got shape {a.shape}")
    if not operator.index(n):
        return F._stretch(cast(F._eye(N=a.shape[-1], ctx=a._context), a._type), shape=a.shape)
    result = base = inv(a) if n < 0 else a.copy()
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result @ base if bit == "1" else result @ result
    return result


@function()
def multi_dot(arrays: Tensors, *, out: Out = None) -> Tensor:
    """Multiply matrices in the cheapest order. The first and the last may be vectors."""
    if len(arrays) < 3:
        if len(arrays) < 2:
            raise MatrixError(f"multi_dot: expected two arrays or more, got {len(arrays)}")
        return namespace().dot(*arrays)
    first, *middle, last = arrays
    if any(each.ndim != 2 for each in middle) or not {first.ndim, last.ndim} <= {1, 2}:
        raise MatrixError(f"multi_dot: expected matrices, got {[each.shape for each in arrays]}")
    sizes = [
        math.prod(first.shape[:-1]),
        *(x.shape[0] for x in arrays[1:]),
        math.prod(last.shape[1:]),
    ]
    sizes = [64 if has_open(size) else size for size in sizes]  # Any order is right.

    @cache
    def best(start: int, stop: int) -> tuple[int, int]:
        """Return the least cost of the product of `arrays[start:stop]`, and where to split it."""
        options = (
            (best(start, at)[0] + best(at, stop)[0] + sizes[start] * sizes[at] * sizes[stop], at)
            for at in range(start + 1, stop)
        )
        return min(options, default=(0, start))

    def product(start: int, stop: int) -> Tensor:
        at = best(start, stop)[1]
        # On small arrays `@` has a loop of its own, whose last bits would differ from a graph's.
        return arrays[start] if at == start else F._matmul(product(start, at), product(at, stop))

    return product(0, len(arrays))


_SlogdetResult = SlogdetResult  # Pickles have this name.
__getattr__ = borrowed_from(np.linalg, globals())

_pickling.publish(globals(), EigResult, QRResult, SlogdetResult, SVDResult)
