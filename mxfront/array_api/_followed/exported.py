"""The calls that take numbers which only a run of an exported model can tell, and a few more."""

from typing import Any

import numpy as np

from mxfront._core.modes import modes
from mxfront._ir.lowering import Placeholder, has_open
from mxfront._ops.registry import Function
from mxfront.array_api._array import DIALECT, own
from mxfront.array_api._followed.operands import holds_placeholder, operand, promoted, xp
from mxfront.numpy._methods import namespace
from mxfront.numpy._protocols import _as_numpy


def _of_sizes(name: str, position: int, default: Any = float) -> Function:
    """Return the function of `mx.np`, for NumPy's that has its dtype at some position."""

    def make(
        *args: Any, dtype: Any = None, order: Any = "C", device: Any = None, **named: Any
    ) -> Any:
        dtype = (*args[position:], dtype)[0] or default
        return own(getattr(namespace(), name)(*args[:position], dtype=dtype, **named))

    return make


def _of_arrays(name: str) -> Function:
    """Return the function of `mx.np`, for NumPy's that makes an array even of a Python scalar."""
    return lambda *args: own(_as_numpy(getattr(namespace(), name), map(operand, args), {}))


def _range(*bounds: Any, dtype: Any = None, device: Any = None, **named: Any) -> Any:
    def number(x: Any) -> Any:
        return modes.lowering.number(x) if isinstance(x, Placeholder) else x

    given = [*bounds[:3], *named.values()]
    dtype = (*bounds[3:], dtype)[0] or np.result_type(int, *[operand(x).dtype for x in given])
    named = {"start": 0} | named if not bounds else named
    ends = {key: number(x) for key, x in named.items()}
    return own(namespace().arange(*map(number, bounds[:3]), dtype=dtype, **ends))


def _linspace(start: Any, stop: Any, *args: Any, dtype: Any = None, **named: Any) -> Any:
    if holds_placeholder((start, stop)):
        return None
    return own(namespace().linspace(start, stop, *args, dtype=dtype or float, **named))


def _histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    options = {"density": False, "weights": weights}
    counts, edges = own(_as_numpy(namespace().histogram, (a, bins, range), options))
    return counts / xp.diff(edges).astype(float) / counts.sum() if density else counts, edges


def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    a, b, _ = promoted(a, b, 1.0)
    close = ((abs(a - b) <= atol + rtol * abs(b)) & xp.isfinite(b)) | (a == b)
    return close | (xp.isnan(a) & xp.isnan(b)) if equal_nan else close


def _isin(element: Any, test_elements: Any, assume_unique: Any = False, invert: Any = False) -> Any:
    found = xp.any(operand(element)[..., None] == operand(test_elements).ravel(), -1)
    return ~found if invert else found


def _digitize(x: Any, bins: Any, right: bool = False) -> Any:
    bins, side = modes.lowering.as_array(operand(bins), DIALECT), "left" if right else "right"
    falling = bins.size - xp.searchsorted(bins[::-1], x, side)
    return xp.where(bins[0] > bins[-1], falling, xp.searchsorted(bins, x, side))


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = xp.where(condition, choice, default)
    return default


def _without_nan(reduce: Function, neutral: float) -> Function:
    def extreme(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        if a.dtype.kind != "f":
            return reduce(a, axis, keepdims=keepdims)
        found = reduce(xp.where(xp.isnan(a), neutral, a), axis, keepdims=keepdims)
        is_void = xp.all(xp.isnan(a), axis, keepdims=keepdims)
        return xp.where(is_void, np.nan, found) if found.dtype.kind == "f" else found

    return extreme


# NumPy's own code serves for these. That of others may write through a view, or catch our refusals.
IN_NUMPYS_WORDS = frozenset((
    np.cov, np.diag_indices_from, np.extract, np.fix, np.iscomplex, np.isneginf, np.isposinf,
    np.isreal, np.ix_, np.nan_to_num, np.nancumprod, np.nancumsum, np.nanprod, np.nansum, np.sinc,
    np.polyadd, np.polysub, np.trapezoid,
))  # fmt: skip
# Each may give None, for a call that is done as on the tape.
EXPORTED: dict[Any, Function] = {
    **{getattr(np, name): _of_sizes(name, 1) for name in ("zeros", "ones", "empty")},
    **{f: _of_sizes(f.__name__, 3) for f in (np.eye, np.tri)},
    np.identity: lambda n, dtype=None: xp.eye(n, dtype=dtype),
    np.indices: _of_sizes("indices", 1, int),
    np.arange: _range,
    np.linspace: _linspace,
    np.size: lambda a, axis=None: a.size if axis is None else a.shape[axis],
    np.einsum: lambda *operands, **options: own(_as_numpy(namespace().einsum, operands, options)),
    np.inner: _of_arrays("inner"),
    np.polyval: _of_arrays("polyval"),
    np.result_type: lambda *given: np.result_type(
        *[x.dtype if isinstance(x, Placeholder) else x.kind() if has_open(x) else x for x in given]
    ),
    np.iscomplexobj: lambda x: operand(x).dtype.kind == "c",
    np.isrealobj: lambda x: operand(x).dtype.kind != "c",
    np.histogram: _histogram,
    np.bincount: lambda x, weights=None, minlength=0: own(
        namespace().bincount(
            x.astype(int), weights if weights is None else xp.asarray(weights, float), minlength
        )
    ),
    np.isclose: _isclose,
    np.allclose: lambda *args, **kwargs: _isclose(*args, **kwargs).all(),
    np.isin: _isin,
    np.digitize: _digitize,
    np.select: _select,
    np.nanmax: _without_nan(xp.max, -np.inf),
    np.nanmin: _without_nan(xp.min, np.inf),
    np.nanargmax: _without_nan(xp.argmax, -np.inf),
    np.nanargmin: _without_nan(xp.argmin, np.inf),
}
