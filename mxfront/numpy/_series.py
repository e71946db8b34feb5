"""Running totals and differences along an axis, polynomials and interpolation."""

from typing import Any

import numpy as np

from mxfront._ir.lowering import has_open
from mxfront._ops.inference import with_size
from mxfront._ops.slicing import along
from mxfront.numpy._array import NUMBERS, cast
from mxfront.numpy._elementwise import isnan, where
from mxfront.numpy._function import F, Operand, Out, ShapeError, Tensor, function
from mxfront.numpy._joining import concatenate
from mxfront.numpy._methods import DTypeArg
from mxfront.numpy._moving import axes_of, lined_up, viewed, with_axes
from mxfront.numpy._promotion import (
    as_number,
    common_dtype,
    floating,
    in_dtype,
    promoted,
    total_dtype,
    widened,
)
from mxfront.numpy._reductions import sum

__all__ = [
    "cumprod", "cumsum", "diff", "ediff1d", "interp", "nancumsum", "polyval", "trapezoid", "trapz",
]  # fmt: skip


@function("_np_cumsum")
def cumsum(a: Tensor, axis: int | None = None, dtype: DTypeArg = None, out: Out = None) -> Tensor:
    """Return the running sums along an axis; with none, of all elements as a vector."""
    terms, axis = lined_up(with_axes(cast(a, total_dtype(a, dtype))), axis)
    return F._np_cumsum(terms, axis=axis)


@function()
def nancumsum(a: Tensor, axis: int | None = None, dtype: Any = None, out: Out = None) -> Tensor:
    """Like `cumsum`, passing over NaNs."""
    return cumsum(where(isnan(a), False, a), axis, dtype)


@function()
def cumprod(a: Tensor, axis: int | None = None, dtype: DTypeArg = None, out: Out = None) -> Tensor:
    """Return the running products along an axis; with none, of all elements as a vector."""
    terms, axis = lined_up(with_axes(cast(a, total_dtype(a, dtype))), axis)
    return cast(F._cumprod(widened(terms), axis=axis), terms._type)


def _neighbours(a: Tensor, axis: int) -> tuple[Any, Any]:
    return a[along(axis, slice(1, None))], a[along(axis, slice(-1))]


@function()
def diff(
    a: Tensor, n: int = 1, axis: int = -1, prepend: Operand = None, append: Operand = None
) -> Tensor:
    """Return each element less the one before it, `n` times over, after joining the ends on."""
    if n < 0:
        raise ShapeError(f"diff: expected no negative n, got {n}")
    (axis,) = axes_of(a, axis)
    if not n:
        return F._copy(a)
    if prepend is not None or append is not None:
        edge = with_size(a.shape, axis, 1)
        parts = promoted(*(x for x in (prepend, a, append) if x is not None))
        a = concatenate([x if x.ndim else F._stretch(x, shape=edge) for x in parts], axis)
    for _ in range(n if has_open(a.shape) else min(n, max(a.shape[axis], 1))):
        later, earlier = _neighbours(a, axis)
        a = later != earlier if a._type is np.bool_ else later - earlier
    return a


@function("_npi_ediff1d", keeps_dtype=True)
def _ediff1d(
    ary: Tensor,
    first: Tensor = None,
    second: Tensor = None,
    *,
    to_begin_arr_given: bool = False,
    to_end_arr_given: bool = False,
    to_begin_scalar: Any = None,
    to_end_scalar: Any = None,
) -> Tensor:
    begin = first if to_begin_arr_given else to_begin_scalar
    end = (second if to_begin_arr_given else first) if to_end_arr_given else to_end_scalar
    parts = [x for x in (begin, diff(viewed(ary, (ary.size,))), end) if x is not None]
    return concatenate(in_dtype(parts, ary._type), None)


def ediff1d(ary: Tensor, to_end: Any = None, to_begin: Any = None) -> Tensor:
    """Return the differences of all elements as a vector, between `to_begin` and `to_end`."""
    arrays, attrs = [], {}
    for name, value in (("to_begin", to_begin), ("to_end", to_end)):
        if isinstance(value, NUMBERS):
            attrs[f"{name}_scalar"] = as_number(value)
        elif value is not None:
            attrs[f"{name}_arr_given"] = True
            arrays.append(value)
    return _ediff1d(ary, *arrays, **attrs)


@function()
def trapezoid(y: Tensor, x: Tensor = None, dx: Operand = 1.0, axis: int = -1) -> Tensor:
    """Integrate by the trapezoid rule, over the points x or in steps of `dx`."""
    (axis,) = axes_of(y, axis)
    if x is not None:
        dx = diff(x, 1, 0 if x.ndim == 1 else axis)
        dx = viewed(dx, (dx.size, *[1] * (y.ndim - axis - 1))) if x.ndim == 1 else dx
    y = floating(y)
    wide = widened(y)
    later, earlier = _neighbours(wide, axis)
    area = sum((later + earlier) * dx, axis - y.ndim) / 2
    return area if wide is y else cast(area, common_dtype(y, dx))


trapz = trapezoid


@function()
def polyval(p: Tensor, x: Operand) -> Tensor:
    """Evaluate a polynomial, whose coefficients start with the highest power's."""
    if not p.ndim:
        raise ShapeError("polyval: expected a vector of coefficients, got a number")
    p, x = promoted(p, x)
    result = F.zeros_like(x)
    for coefficient in p:
        result = result * x + coefficient
    return result


@function()
def interp(
    x: Tensor,
    xp: Tensor,
    fp: Tensor,
    left: Operand = None,
    right: Operand = None,
    period: float | None = None,
) -> Tensor:
    """Read at x the broken line through the points (xp, fp), of which xp ascends."""
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size or period == 0:
        raise ShapeError(
            f"interp: expected equal vectors and no period of 0, got {xp.shape}, {fp.shape}"
        )
    x, xp = map(floating, promoted(x, xp))
    if period is not None:
        x, xp, left, right = x % abs(period), xp % abs(period), None, None
        order = F.argsort(xp, dtype=np.int64)
        xp, fp = F.take(xp, order), F.take(fp, order)
        xp = concatenate([xp[-1:] - abs(period), xp, xp[:1] + abs(period)])
        fp = concatenate([fp[-1:], fp, fp[:1]])
    after = F._search(xp, x, side="right")
    fp = promoted(x, fp)[1]
    # Positions are clipped, so beyond either end both neighbours are the same point.
    (x0, x1), (y0, y1) = ((F.take(v, after - 1), F.take(v, after)) for v in (xp, fp))
    flat = x1 == x0
    inside = y0 + (y1 - y0) * (where(flat, 0, x - x0) / where(flat, 1, x1 - x0))
    result = where(x != x, x, inside)
    result = result if left is None else where(x < xp[0], left, result)
    return result if right is None else where(x > xp[-1], right, result)
