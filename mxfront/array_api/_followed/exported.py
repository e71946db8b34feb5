"""The calls that take numbers which only a run of an exported model can tell, and a few more."""

from typing import Any

import numpy as np

from mxfront._core.modes import modes
from mxfront._ir.lowering import OpenNumber, Placeholder
from mxfront._ops.registry import Function
from mxfront.array_api._array import own
from mxfront.array_api._followed.operands import holds_placeholder, operand, promoted, xp
from mxfront.numpy._methods import namespace
from mxfront.numpy._protocols import _as_numpy


def weakened(operands: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return operands with an array for each open number, which promotes as Python's would."""
    partner = next((x for x in reversed(operands) if isinstance(x, Placeholder)), None)
    return tuple(
        x
        if not isinstance(x, OpenNumber)
        else operand(x)
        if partner is None
        else x.beside(own(partner))
        for x in operands
    )


def _of_sizes(name: str, position: int, default: Any = float) -> Function:
    """Return the function of `mx.np`, for NumPy's that has its dtype at some position."""

    def make(
        *args: Any, dtype: Any = None, order: Any = "C", device: Any = None, **named: Any
    ) -> Any:
        dtype = (*args[position:], dtype)[0] or default
        return own(getattr(namespace(), name)(*args[:position], dtype=dtype, **named))

    return make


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


# Each may give None, for a call that is done as on the tape.
EXPORTED: dict[Any, Function] = {
    **{f: _of_sizes(f.__name__, 1) for f in (np.zeros, np.ones, np.empty)},
    **{f: _of_sizes(f.__name__, 3) for f in (np.eye, np.tri)},
    np.identity: lambda n, dtype=None: xp.eye(n, dtype=dtype),
    np.indices: _of_sizes("indices", 1, int),
    np.arange: _range,
    np.linspace: _linspace,
    np.size: lambda a, axis=None: a.size if axis is None else a.shape[axis],
    np.einsum: lambda *operands, **options: own(_as_numpy(namespace().einsum, operands, options)),
    np.histogram: _histogram,
    np.bincount: lambda x, weights=None, minlength=0: own(
        namespace().bincount(
            x.astype(int), weights if weights is None else xp.asarray(weights, float), minlength
        )
    ),
    np.isclose: _isclose,
    np.allclose: lambda *args, **kwargs: _isclose(*args, **kwargs).all(),
    np.isin: _isin,
    np.select: _select,
    np.nanmax: _without_nan(xp.max, -np.inf),
    np.nanmin: _without_nan(xp.min, np.inf),
    np.nanargmax: _without_nan(xp.argmax, -np.inf),
    np.nanargmin: _without_nan(xp.argmin, np.inf),
}
