"""Where the array API standard asks for more than NumPy does, or for something else."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mxfront._core.devices import Context, cpu, current_context
from mxfront._core.modes import QUIET
from mxfront._ops.numpy.elementwise import STANDARD
from mxfront.array_api._followed.operands import context_of
from mxfront.array_api._mirroring import mirrored

__all__ = ["argsort", "clip", "finfo", "sort"]

_NUMPYS = np.__array_namespace_info__()
_argsort, _clip, _flip, _sort = map(mirrored, (np.argsort, np.clip, np.flip, np.sort))
_LIMITS = ("eps", "max", "min", "smallest_normal")


def sort(
    a: Any, axis: Any = -1, *args: Any, descending: bool = False, stable: Any = None, **options: Any
) -> Any:
    """Like `numpy.sort`; with `descending`, from the largest element on."""
    if not descending:
        return _sort(a, axis, *args, stable=stable, **options)
    return _flip(_sort(_flip(a, axis), axis, *args, stable=stable, **options), axis)


def argsort(
    a: Any, axis: Any = -1, *args: Any, descending: bool = False, stable: Any = None, **options: Any
) -> Any:
    """Like `numpy.argsort`; with `descending`, from the largest element on."""
    if not descending:
        return _argsort(a, axis, *args, stable=stable, **options)
    order = _flip(
        _argsort(_flip(a, axis), axis, *args, stable=stable is not False, **options), axis
    )
    return order.shape[axis or 0] - 1 - order


def clip(a: Any, min: Any = None, max: Any = None, out: Any = None, **options: Any) -> Any:
    """Like `numpy.clip`, whose limits are also called `a_min` and `a_max`."""
    limits = options.pop("a_min", min), options.pop("a_max", max)
    return _clip(a, *limits, **options) if out is None else _clip(a, *limits, out=out, **options)


for _ours in (argsort, clip, sort):
    _ours.__doc__ = f"{_ours.__doc__}\n{getattr(np, _ours.__name__).__doc__}"


class finfo:
    """Like `numpy.finfo`. The standard's four limits are Python floats for float32 as well."""

    def __new__(cls, dtype: Any) -> Any:
        """Return NumPy's own object for any other precision."""
        theirs = np.finfo(dtype)
        if theirs.dtype != np.float32:
            return theirs
        self = super().__new__(cls)
        vars(self).update({name: float(getattr(theirs, name)) for name in _LIMITS})
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(np.finfo(np.float32), name)

    def __reduce__(self) -> tuple[Any, ...]:
        return finfo, (np.float32,)

    def __repr__(self) -> str:
        return repr(np.finfo(np.float32))

    def __str__(self) -> str:
        return str(np.finfo(np.float32))


def _corrected(theirs: Any, count: int, kind: str, standard: Any) -> Callable[..., Any]:
    """Return a function of `count` operands that has the standard's values at their edges."""

    def function(*args: Any, **kwargs: Any) -> Any:
        operands = args[:count]
        is_plain = all(type(x) in (np.ndarray, int, float) or np.isscalar(x) for x in operands)
        kinds = {np.asarray(x).dtype.kind for x in operands} if is_plain else set()
        if "where" in kwargs or kind not in kinds or kinds - {kind, "b", "i", "u"}:
            return theirs(*args, **kwargs)
        edges, values = QUIET.copy().run(standard, *operands)
        result = theirs(*args, **kwargs)
        if not edges.any():
            return result
        if isinstance(result, np.generic):
            return type(result)(values)
        np.copyto(result, values, where=edges)
        return result

    return function


def _quotient(x1: Any, x2: Any) -> tuple[Any, Any]:
    edges = np.isinf(x1) | np.isinf(x2)
    return edges, np.divide(x1, x2) if edges.any() else None


# What is called in place of these, on NumPy's arrays.
CORRECTED: dict[Any, Callable[..., Any]] = {
    **{
        each: _corrected(each, 2, "f", _quotient)
        for each in (np.floor_divide, operator.floordiv, operator.ifloordiv)
    },
    # NumPy leaves the order open, but scikit-learn relies on it.
    np.unique_values: partial(np.unique, equal_nan=False),
    np.expm1: _corrected(
        np.expm1, 1, "c", lambda x: (~np.isfinite(x) | (x == 0), STANDARD["standard expm1"](x))
    ),
    np.tanh: _corrected(np.tanh, 1, "c", lambda x: (np.isinf(x), STANDARD["standard tanh"](x))),
}


class __array_namespace_info__:
    """The capabilities, devices and dtypes of the namespace."""

    def capabilities(self) -> Any:
        """Return which of the standard's optional features there are."""
        return _NUMPYS.capabilities()

    def default_device(self) -> Context:
        """Return the device on which arrays are made."""
        return current_context()

    def devices(self) -> list[Context]:
        """Return the devices. Every CPU context names the same memory, so one stands for all."""
        return [cpu()]

    def default_dtypes(self, *, device: Any = None) -> Any:
        """Return the dtype that each kind of value gets where none is given."""
        context_of(device)
        return _NUMPYS.default_dtypes()

    def dtypes(self, *, device: Any = None, kind: Any = None) -> Any:
        """Return the standard's dtypes by name: all, or those of a kind as `isdtype` takes it."""
        context_of(device)
        return _NUMPYS.dtypes(kind=kind)
