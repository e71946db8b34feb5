"""NumPy's functions that are written with others of them, whose calls are then followed in turn."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from mxfront._core.errors import MXNetError
from mxfront._ops.inference import with_size
from mxfront._ops.registry import Function
from mxfront.array_api._array import own
from mxfront.array_api._followed.operands import F, converted, operand, promoted, xp
from mxfront.array_api._followed.products import from_triangle
from mxfront.array_api._mirroring import mirrored
from mxfront.numpy._array import PYTHON_NUMBERS
from mxfront.numpy._methods import namespace
from mxfront.numpy._moving import broadcast_shapes, shape_after
from mxfront.numpy._plain import plain

_SAMPLE = np.zeros(1)
_LOG_2 = math.log(2)


def _broadcast_arrays(*arrays: Any) -> tuple[Any, ...]:
    given = list(map(operand, arrays))
    shape = broadcast_shapes(*(x.shape for x in given))
    return tuple(x if x.shape == shape else xp.broadcast_to(x, shape) for x in given)


def _cumulative(scan: Function, initial: int) -> Function:
    def cumulative(
        x: Any, /, *, axis: int | None = None, dtype: Any = None, include_initial: bool = False
    ) -> Any:
        if axis is None and x.ndim > 1:
            raise ValueError(f"an array of {x.ndim} axes needs an axis")
        x = x if x.ndim else x.reshape(1)
        axis = normalize_axis_index(axis or 0, x.ndim)
        result = mirrored(scan)(x, axis, dtype)
        if not include_initial:
            return result
        start = mirrored(np.full)(with_size(x.shape, axis, 1), initial, result.dtype, device=x.ctx)
        return np.concatenate([start, result], axis)

    return cumulative


def _unique(theirs: Function) -> Function:
    """A value's gradient goes to its first occurrence."""
    kind = type(theirs(_SAMPLE))

    def unique(x: Any) -> Any:
        names = ("indices", "inverse_indices", "counts")
        x = operand(x)
        found = dict(zip(names, F._standard_unique(x.detach()), strict=True))
        values = x.reshape(-1)[found["indices"]]
        return kind(values, *map(found.get, kind._fields[1:])) if kind is not np.ndarray else values

    return unique


def _shift(sign: int) -> Function:
    def shift(x: Any, axes: Any = None) -> Any:
        x = operand(x)
        chosen = normalize_axis_tuple(range(x.ndim) if axes is None else axes, x.ndim)
        return np.roll(x, tuple(sign * (x.shape[axis] // 2) for axis in chosen), chosen)

    return shift


def _vecdot(x1: Any, x2: Any, /, *, axis: int = -1) -> Any:
    left, right = (np.moveaxis(x, axis, -1) for x in promoted(x1, x2))
    return np.matmul(np.conjugate(left)[..., None, :], right[..., None])[..., 0, 0]


def _cross(x1: Any, x2: Any, /, *, axis: int = -1) -> Any:
    a, b = (np.moveaxis(operand(x), axis, -1) for x in (x1, x2))
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError(f"cross: expected size 3 in axis {axis} of {x1.shape} and {x2.shape}")
    after, before = [1, 2, 0], [2, 0, 1]
    return np.moveaxis(a[..., after] * b[..., before] - a[..., before] * b[..., after], -1, axis)


def _outer(x1: Any, x2: Any, /) -> Any:
    x1, x2 = operand(x1), operand(x2)
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"outer: expected two vectors, got shapes {x1.shape} and {x2.shape}")
    return x1[:, None] * x2


def _clip(
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Any:
    a_min, a_max = min if a_min is None else a_min, max if a_max is None else a_max
    result = x = operand(a)
    for limit, ufunc in ((a_min, np.maximum), (a_max, np.minimum)):
        if type(limit) is int and x.dtype.kind in "iu":
            info = np.iinfo(x.dtype)
            limit = sorted((info.min, limit, info.max))[1]
        if limit is not None:
            result = ufunc(result, limit if type(limit) in PYTHON_NUMBERS else operand(limit))
    return np.positive(result, out=out) if result is x or out is not None else result


def _sort(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
    x = operand(a).ravel() if axis is None else operand(a)
    axis = -1 if axis is None else axis
    return np.take_along_axis(x, np.argsort(x, axis, kind, stable=stable), axis)


def _pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = ...) -> Any:
    x = from_triangle(operand(a), lower=True) if hermitian else operand(a)
    if rcond is None and rtol is not ...:
        rcond = (
            max(x.shape[-2:]) * np.finfo(np.result_type(x.dtype, 1.0)).eps if rtol is None else rtol
        )
    return own(namespace().linalg.pinv(x, 1e-15 if rcond is None else rcond))


def _round(a: Any, decimals: int = 0) -> Any:
    x = operand(a)
    return F._around(converted(x, np.float16 if x.dtype == bool else None), decimals=decimals)


def _as_in_mx_np(name: str) -> Function:
    return lambda *args, **kwargs: own(getattr(namespace(), name)(*args, **kwargs))


def _apply_along_axis(func1d: Function, axis: int, arr: Any, *args: Any, **kwargs: Any) -> Any:
    axis = normalize_axis_index(axis, operand(arr).ndim)
    lines = xp.moveaxis(arr, axis, -1)
    results = xp.stack([func1d(lines[at], *args, **kwargs) for at in np.ndindex(lines.shape[:-1])])
    results, added = results.reshape(lines.shape[:-1] + results.shape[1:]), results.ndim - 1
    return xp.moveaxis(results, range(-added, 0), range(axis, axis + added))


def _choose(a: Any, choices: Any, mode: str = "raise") -> Any:
    places, *options = xp.broadcast_arrays(xp.take(xp.arange(len(choices)), a, mode=mode), *choices)
    return xp.take_along_axis(xp.stack(options), places[None], 0)[0]


def _partition(a: Any, kth: Any, axis: Any = -1) -> Any:
    np.partition(np.zeros(a.size if axis is None else a.shape[axis]), kth)  # It checks `kth`.
    return xp.sort(a, axis)


def _vander(x: Any, N: int | None = None, increasing: bool = False) -> Any:
    x = operand(x)
    powers = np.arange(len(x) if N is None else N)
    return x[:, None] ** (powers if increasing else powers[::-1])


def _modf(x: Any) -> Any:
    x = converted(operand(x), np.result_type(operand(x).dtype, np.float16))
    whole = xp.trunc(x)
    return x - whole, whole


def _angle(z: Any, deg: bool = False) -> Any:
    radians = xp.arctan2(xp.imag(z), xp.real(z))
    return radians * (180 / math.pi) if deg else radians


def _histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    a = operand(a)
    counts, edges = own(plain(np.histogram, a.detach(), bins, range, False, weights))
    if range is None and not np.ndim(bins) and a.size and a.min() < a.max():
        edges = xp.linspace(a.min(), a.max(), len(edges), dtype=edges.dtype)
    return counts / xp.diff(edges).astype(float) / counts.sum() if density else counts, edges


def joined_by(joiner: Any, items: Any) -> Any:
    """Do `np.r_[items]` or `np.c_[items]`."""
    parts = [
        np.r_[x] if isinstance(x, slice) else x
        for x in (items if type(items) is tuple else (items,))
    ]
    if any(isinstance(part, str) for part in parts):
        raise MXNetError("no gradient flows through r_ or c_ with a string: use concatenate")
    if joiner is np.c_:
        return xp.column_stack(promoted(*parts))
    return xp.concatenate([xp.atleast_1d(part) for part in promoted(*parts)])


COMPOSED: dict[Any, Function] = {
    np.apply_along_axis: _apply_along_axis,
    np.choose: _choose,
    np.compress: lambda condition, a, axis=None: xp.take(a, xp.flatnonzero(condition), axis),
    np.partition: _partition,
    np.vander: _vander,
    np.angle: _angle,
    np.heaviside: lambda x1, x2: xp.where(x1 == 0, x2, (xp.sign(x1) + 1) / 2),
    np.logaddexp2: lambda x1, x2: xp.logaddexp(x1 * _LOG_2, x2 * _LOG_2) / _LOG_2,
    np.modf: _modf,
    np.divmod: lambda x1, x2: (xp.floor_divide(x1, x2), xp.remainder(x1, x2)),
    np.matvec: lambda x1, x2: (x1 @ operand(x2)[..., None])[..., 0],
    np.vecmat: lambda x1, x2: (xp.conjugate(x1)[..., None, :] @ x2)[..., 0, :],
    np.broadcast_arrays: _broadcast_arrays,
    np.clip: _clip,
    np.sort: _sort,
    np.linalg.pinv: _pinv,
    np.meshgrid: lambda *xi, **options: tuple(
        _as_in_mx_np("meshgrid")(*map(operand, xi), **options)
    ),
    np.tril: _as_in_mx_np("tril"),
    np.triu: _as_in_mx_np("triu"),
    **dict.fromkeys((np.round, np.around), _round),
    np.histogram: _histogram,
    np.cumulative_sum: _cumulative(np.cumsum, 0),
    np.cumulative_prod: _cumulative(np.cumprod, 1),
    **{
        f: _unique(f)
        for f in (np.unique_all, np.unique_counts, np.unique_inverse, np.unique_values)
    },
    np.fft.fftshift: _shift(1),
    np.fft.ifftshift: _shift(-1),
    **dict.fromkeys((np.vecdot, np.linalg.vecdot), _vecdot),
    np.linalg.cross: _cross,
    np.linalg.outer: _outer,
    np.linalg.matmul: mirrored(np.matmul),
    np.linalg.tensordot: lambda x1, x2, /, *, axes=2: np.tensordot(x1, x2, axes),
    np.linalg.diagonal: lambda x, /, *, offset=0: xp.diagonal(x, offset, -2, -1),
    np.linalg.trace: lambda x, /, *, offset=0, dtype=None: xp.sum(
        xp.diagonal(x, offset, -2, -1), -1, dtype
    ),
    np.expand_dims: lambda a, axis: operand(a).reshape(shape_after(np.expand_dims, a.shape, axis)),
    np.unstack: lambda x, /, *, axis=0: tuple(np.moveaxis(x, axis, 0)),
}
