"""What NumPy means by the names to which `mx.np`, like MXNet, gives another meaning.

These serve `numpy.f(x)` while x is being recorded.
"""

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

import numpy as np

from mxfront._ops.registry import Function
from mxfront.numpy import _creation, _rearranging, _series, _shaping, _statistics
from mxfront.numpy._array import cast, in_dialect
from mxfront.numpy._binary import floor_divide, ldexp
from mxfront.numpy._decompositions import numpy_eigh, numpy_svd
from mxfront.numpy._elementwise import clip, where
from mxfront.numpy._function import Operand, Out, Tensor
from mxfront.numpy._indexing import unique
from mxfront.numpy._moving import integers, values_of
from mxfront.numpy._plain import plain
from mxfront.numpy._products import dot
from mxfront.numpy._promotion import inexact, promoted, unrounded
from mxfront.numpy.linalg import numpy_solve

# Our names for NumPy's parameters.
RENAMED: dict[Any, dict[str, str]] = {
    np.reshape: {"shape": "newshape"},
    np.clip: {"min": "a_min", "max": "a_max"},
    **{each: {"method": "interpolation"} for each in (np.quantile, np.percentile)},
    **{each: {"correction": "ddof"} for each in (np.var, np.std, np.nanvar, np.nanstd)},
}


def _standard(name: str) -> Function:
    """Return a function of the array API standard, which has NumPy's special cases."""
    return lambda *operands: in_dialect(
        getattr(import_module("mxfront.array_api"), name)(*operands)
    )


def _as_tuple(function: Callable[..., Any]) -> Function:
    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        return tuple(result) if isinstance(result, list) else result

    return call


_remainder = _standard("remainder")


def _clip(a: Tensor, a_min: Any = None, a_max: Any = None, out: Out = None) -> Tensor:
    return clip(a, -np.inf if a_min is None else a_min, a_max, out)


def _alike(*operands: Any) -> list[Any]:
    return promoted(*(x if type(x) in (bool, int, float) else unrounded(x) for x in operands))


def _where(condition: Tensor, x: Tensor = None, y: Tensor = None) -> Any:
    condition = unrounded(condition)
    return where(condition) if x is None and y is None else where(condition, *_alike(x, y))


def _dot(a: Tensor, b: Tensor, out: Out = None) -> Tensor:
    a, b = (unrounded(x) if isinstance(x, int | float) else x for x in (a, b))
    return dot(a, b, out)


def _diff(a: Tensor, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Tensor:
    return _series.diff(a, n, axis, *(x if x is None else unrounded(x) for x in (prepend, append)))


def _ldexp(x1: Operand, x2: Operand) -> Tensor:
    return ldexp(x1, cast(unrounded(x2), x1._type))


def _quantiles(function: Function) -> Function:
    return wraps(function)(lambda a, q, **options: function(_alike(a, q)[0], q, **options))


def _spaced(function: Function) -> Function:
    def spaced(start: Any, stop: Any, dtype: Any = None, **options: Any) -> Any:
        start, stop = _alike(start, stop)
        return function(start, stop, dtype=dtype or inexact(start._type), **options)

    return wraps(function)(spaced)


def _copy(a: Tensor, order: str = "K") -> Tensor:
    return _shaping.copy(a)


def _delete(arr: Tensor, obj: Any, axis: int | None = None) -> Tensor:
    return _rearranging.delete(arr, obj if isinstance(obj, slice) else integers(obj), axis)


def _pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Tensor:
    options = {"constant_values": constant_values} if mode == "constant" else {}
    return _rearranging.pad(array, values_of(pad_width), mode, **options)


def _unique(
    ar: Tensor, return_index: bool = False, return_inverse: bool = False,
    return_counts: bool = False, axis: int | None = None,
) -> Any:  # fmt: skip
    found = unique(ar, bool(return_index), bool(return_inverse), bool(return_counts), axis)
    if not return_inverse or axis is not None:
        return found
    at = 1 + bool(return_index)
    return (*found[:at], found[at].reshape(ar.shape), *found[at + 1 :])


def _interp(
    x: Tensor, xp: Tensor, fp: Tensor, left: Any = None, right: Any = None, period: Any = None
) -> Tensor:
    return _series.interp(cast(unrounded(x), np.float64), xp, fp, left, right, period)


def _bincount(x: Tensor, weights: Any = None, minlength: int = 0) -> Tensor:
    return _statistics.bincount(x, cast(unrounded(weights), np.float64), minlength)


def _histogram(
    a: Tensor, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    return plain(np.histogram, values_of(a), values_of(bins), range, density, weights)


MEANINGS: dict[Any, Function] = {
    np.sign: _standard("sign"),
    np.remainder: _remainder,
    np.divmod: lambda x1, x2: (floor_divide(x1, x2), _remainder(x1, x2)),
    np.ldexp: _ldexp,
    np.clip: _clip,
    np.dot: _dot,
    np.diff: _diff,
    np.quantile: _quantiles(_statistics.quantile),
    np.percentile: _quantiles(_statistics.percentile),
    np.linspace: _spaced(_creation.linspace),
    np.logspace: _spaced(_creation.logspace),
    np.where: _where,
    np.copy: _copy,
    np.delete: _delete,
    np.pad: _pad,
    np.unique: _unique,
    np.interp: _interp,
    np.bincount: _bincount,
    np.histogram: _histogram,
    np.atleast_1d: _as_tuple(_shaping.atleast_1d),
    np.atleast_2d: _as_tuple(_shaping.atleast_2d),
    np.atleast_3d: _as_tuple(_shaping.atleast_3d),
    np.broadcast_arrays: _as_tuple(_shaping.broadcast_arrays),
    np.meshgrid: _as_tuple(_creation.meshgrid),
    np.linalg.eigh: numpy_eigh,
    np.linalg.solve: lambda a, b: numpy_solve(*_alike(a, b)),
    np.linalg.svd: numpy_svd,
}
