"""Weighted averages, quantiles and counts."""

import math
import operator
from functools import partial
from typing import Any

import numpy as np

from mxfront._ir.lowering import has_open
from mxfront._ops.accumulation import accumulator
from mxfront.ndarray._nested import holds_gradient
from mxfront.numpy._array import ARRAYS, NUMBERS, asarray, cast, dtype_of, from_values
from mxfront.numpy._elementwise import isnan, where
from mxfront.numpy._function import F, Out, ShapeError, Tensor, function, stored
from mxfront.numpy._methods import Axes, named
from mxfront.numpy._moving import axes_of, viewed
from mxfront.numpy._plain import refuse_recorded
from mxfront.numpy._promotion import as_number, common_dtype, inexact, total_dtype, widened
from mxfront.numpy._reductions import mean, sum
from mxfront.numpy._shaping import transpose
from mxfront.numpy._ufuncs import stepwise

__all__ = ["average", "bincount", "histogram", "median", "percentile", "quantile"]

_floor, _ceil, _rint = (partial(stepwise, name) for name in ("floor", "ceil", "rint"))

# Given positions among sorted elements: the positions at which to read, between two if need be.
_INTERPOLATIONS: dict[str, Any] = {
    "linear": lambda positions: positions,
    "lower": _floor,
    "higher": _ceil,
    "nearest": _rint,
    "midpoint": lambda positions: (_floor(positions) + _ceil(positions)) / 2,
}


@function("_npi_average", outputs=lambda returned, **_: 1 + bool(returned))
def _average(
    a: Tensor,
    weights: Tensor = None,
    axis: Axes = None,
    returned: bool = False,
    weighted: bool = True,
) -> Any:
    axes = axes_of(a, axis)
    if weights is None:
        result = mean(a, axis)
        count = math.prod(a.shape[i] for i in axes)
        if has_open(count):
            total = cast(asarray(count), result._type)
        else:
            total = from_values(np.array(count, result.dtype), a._context)
    else:
        dtype = inexact(common_dtype(a, weights))
        a, weights = (widened(cast(x, dtype)) for x in (a, weights))
        if weights.shape != a.shape:
            if axis is None or weights.shape != tuple(a.shape[i] for i in axes):
                raise ShapeError(
                    f"average: weights of shape {weights.shape} fit neither {a.shape} nor its axis"
                )
            ordered = transpose(weights, np.argsort(axes).tolist())
            weights = viewed(ordered, tuple(n if i in axes else 1 for i, n in enumerate(a.shape)))
        total = sum(weights, axis)
        result, total = cast(sum(a * weights, axis) / total, dtype), cast(total, dtype)
    return [result, F._stretch_to(total, result)] if returned else result


def average(
    a: Tensor, axis: Axes = None, weights: Any = None, returned: bool = False, out: Out = None
) -> Any:
    """Return the mean with `weights`, and if `returned` their sum too."""
    result = _average(a, weights, axis, bool(returned), weights is not None)
    if isinstance(result, list) and returned:
        return stored(result[0], out), result[1]
    return stored(result[0] if isinstance(result, list) else result, out)


def _quantiles(a: Any, q: Any, whole: int, axis: Axes, interpolation: str, keepdims: bool) -> Any:
    if interpolation not in _INTERPOLATIONS:
        raise ShapeError(f"expected one of {list(_INTERPOLATIONS)}, got {interpolation!r}")
    complaint = f"expected q from 0 to {whole}"
    if isinstance(q, ARRAYS):
        q = cast(q, np.float64)
        q = F._provided(q, (q >= 0) & (q <= whole), message=complaint)
    elif 0 <= q <= whole:
        q = from_values(np.array(q, np.float64), a._context)
    else:
        raise ShapeError(complaint)
    axes = axes_of(a, axis)
    kept = [i for i in range(a.ndim) if i not in axes]
    count, rest = math.prod(a.shape[i] for i in axes), tuple(a.shape[i] for i in kept)
    if not count:
        raise ShapeError(f"no elements to choose from in the shape {a.shape}")
    dtype = inexact(a._type)
    terms = cast(a, dtype_of(np.result_type(a._type, np.float32)))
    ordered = F._sorted(viewed(transpose(terms, [*axes, *kept]), (count, *rest)), axis=0)

    positions = _INTERPOLATIONS[interpolation](viewed(q, (q.size,)) / whole * (count - 1))
    lower, upper = _floor(positions), _ceil(positions)
    share = cast(viewed(positions - lower, (q.size, *[1] * len(rest))), ordered._type)
    below, above = F.take(ordered, lower), F.take(ordered, upper)
    # Between equal elements there is no step, even if they are infinite.
    result = below + where(above == below, 0, above - below) * share
    result = where(isnan(ordered[-1]), math.nan, result)  # NaNs are sorted last.
    sizes = [1 if i in axes else n for i, n in enumerate(a.shape)] if keepdims else rest
    return cast(viewed(result, (*q.shape, *sizes)), dtype)


def _declare_quantiles(name: str, whole: int) -> Any:
    @function(f"_npi_{name}")
    def node(
        a: Tensor,
        q: Tensor = None,
        axis: Axes = None,
        interpolation: str = "linear",
        keepdims: bool = False,
        q_scalar: Any = None,
        out: Out = None,
    ) -> Tensor:
        return _quantiles(a, q_scalar if q is None else q, whole, axis, interpolation, keepdims)

    def public(
        a: Tensor,
        q: Any,
        axis: Axes = None,
        out: Out = None,
        overwrite_input: Any = None,  # It permits, and does not demand.
        interpolation: str = "linear",
        keepdims: bool = False,
    ) -> Any:
        if isinstance(q, list | tuple) and not holds_gradient(q):
            q = np.array(q, np.float64)
        given = {"q_scalar": as_number(q)} if isinstance(q, NUMBERS) else {"q": q}
        return node(a, axis=axis, interpolation=interpolation, keepdims=keepdims, out=out, **given)

    return named(public, name, f"Return the values that lie q / {whole} of the way up the sorted.")


quantile, percentile = _declare_quantiles("quantile", 1), _declare_quantiles("percentile", 100)


def median(
    a: Any, axis: Axes = None, out: Out = None, overwrite_input: Any = None, keepdims: bool = False
) -> Tensor:
    """Return the middle element, or the mean of the middle two."""
    return percentile(a, 50, axis, out, overwrite_input, keepdims=keepdims)


@function("_npi_histogram", outputs=2, data_dependent=True)
def _histogram(
    a: Tensor,
    bins: Tensor = None,
    weights: Tensor = None,
    bin_cnt: Any = None,
    range: Any = None,
    density: Any = None,
) -> Any:
    options = {"density": bool(density), "weighted": weights is not None, "dtype": inexact(a._type)}
    inputs = [a] if bins is None else [a, bins]
    if bins is None and isinstance(bin_cnt, str):
        options["estimator"] = bin_cnt
    elif bins is None:
        options["count"] = operator.index(bin_cnt)
    if weights is not None:
        refuse_recorded("histogram", [weights])
        is_complex = weights.dtype.kind == "c"
        inputs.append(weights if is_complex else cast(weights, accumulator(weights.dtype)))
    limits = (0, 1) if range is None and not a.size else range
    counts, edges = F._bin(*inputs, range=limits, **options)
    if weights is not None and not density and weights.dtype.kind == "f":
        counts = cast(counts, weights._type)
    return [counts, edges if bins is None else F._copy(bins)]


def histogram(
    a: Tensor,
    bins: Any = 10,
    range: Any = None,
    normed: Any = None,
    weights: Any = None,
    density: Any = None,
) -> Any:
    """Return the counts in some bins, given by number or by their edges, and those edges."""
    if normed:
        raise NotImplementedError("histogram: normed is not supported; use density")
    if isinstance(bins, list | tuple):
        bins = np.array(bins)
    given = {"bin_cnt": bins} if isinstance(bins, (*NUMBERS, str)) else {"bins": bins}
    return tuple(_histogram(a, weights=weights, range=range, density=density, **given))


@function("_npi_bincount", data_dependent=True)
def _bincount(x: Tensor, weights: Tensor = None, minlength: int = 0, has_weights: Any = 0) -> Any:
    if x.ndim == 1 and x.dtype.kind not in "biu":
        raise TypeError(f"bincount: expected integers, got {x.dtype}")
    counts = F._bincount(x, minlength=minlength)
    if weights is None:
        return cast(counts, np.int32) if x._type is np.int32 else counts
    if weights.shape != x.shape:
        raise ShapeError(f"bincount: expected weights of shape {x.shape}, got {weights.shape}")
    terms = cast(weights, total_dtype(weights, None))
    return F._untake(terms, cast(counts, terms._type), x, axis=0, mode="clip")


def bincount(x: Tensor, weights: Any = None, minlength: int = 0) -> Tensor:
    """Count how often each integer from 0 up occurs in a vector, or add up its weights."""
    if operator.index(minlength) < 0:
        raise ValueError(f"bincount: expected no negative minlength, got {minlength}")
    return _bincount(x, weights, minlength, weights is not None)
