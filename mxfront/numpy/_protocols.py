"""NumPy's own functions on our arrays (NEP 13 and NEP 18), which follow NumPy's rules.

So as a rule NumPy computes them. A function of `mx.np` stands in where a gradient is needed, and
where it gives the same sooner or more precisely.
"""

import sys
from collections.abc import Iterable
from functools import cache, partial
from inspect import unwrap
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.accel import array
from mxfront._core.dtypes import ALL_BY_DESCRIPTOR, FLOATS
from mxfront._core.modes import AS_NUMPY, QUIET, modes
from mxfront._ops.registry import Function
from mxfront._ops.signatures import parameters_of
from mxfront.ndarray._nested import holds_gradient
from mxfront.ndarray._results import Result
from mxfront.ndarray._scopes import look_at
from mxfront.numpy._array import DIALECT, from_values, ndarray
from mxfront.numpy._function import into
from mxfront.numpy._meanings import MEANINGS, RENAMED
from mxfront.numpy._plain import as_in_numpy, plain, targets_of

_OUR_MODULES = {"numpy": "mxfront.numpy", "numpy.linalg": "mxfront.numpy.linalg"}
# Ours serve for floats, which NumPy would add up in their own dtype.
_PREFERRED = frozenset((
    np.sum, np.prod, np.mean, np.var, np.std, np.cumsum, np.average, np.trace, np.trapezoid,
    np.nansum, np.nanmean, np.nanvar, np.nanstd, np.nancumsum, np.dot, np.inner, np.vdot,
    np.tensordot, np.einsum, np.linalg.norm, np.linalg.vector_norm, np.linalg.matrix_norm,
))  # fmt: skip
# NumPy calls these for `numpy_value + x` and the like.
_OPERATORS = frozenset((
    np.add, np.subtract, np.multiply, np.divide, np.floor_divide, np.remainder, np.power,
    np.matmul, np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.left_shift, np.right_shift,
))  # fmt: skip
_WRITING = frozenset(("out", "copy", "overwrite_input"))  # They may let NumPy write to an array.
_SIMPLE = frozenset(("axis", "keepdims"))
_IMMATERIAL = frozenset(("subok", "stable", "device"))
_KNOWN_FUNCTIONS = (np.ndarray.__array_function__, Result.__array_function__)
_NUMPYS_UFUNC = np.ndarray.__array_ufunc__
_PLAIN = frozenset((ndarray, np.ndarray, float, int, type(None)))


class _Counterpart(NamedTuple):
    """The function of ours that can stand in for one of NumPy's."""

    function: Function
    theirs: Function  # NumPy's, which does not ask the arguments again who is to compute.
    keywords: frozenset[str]  # Those that it takes.
    names: tuple[str, ...]  # NumPy's, for the arguments by position. Empty if there may be any.
    defaults: dict[str, Any]  # NumPy's.


def _ours(module: str | None, name: str) -> Any:
    own = sys.modules.get(_OUR_MODULES.get(module or "", ""))
    return vars(own).get(name) if own else None


@cache
def _counterpart(func: Any) -> _Counterpart | None:
    ours = MEANINGS.get(func) or _ours(func.__module__, func.__name__)
    if ours is None:
        return None
    own = parameters_of(unwrap(ours))
    names, defaults = own.positional, {}
    # Those that NumPy has in C have no signature to read, and the same order as ours.
    if hasattr(theirs := unwrap(func), "__code__"):
        names = parameters_of(theirs).positional
        defaults = dict(zip(names[::-1], (theirs.__defaults__ or ())[::-1], strict=False))
        defaults |= theirs.__kwdefaults__ or {}
    return _Counterpart(ours, theirs, frozenset(own.positional + own.keywords), names, defaults)


def _viewed(values: Iterable[Any], views: list[Any]) -> list[Any]:
    """Return values with NumPy's view for each array of ours, and add those to `views`."""
    result = []
    for value in values:
        if isinstance(value, array.Array):
            look_at(value)
            views.append(value := value._view)
        elif type(value) is Result:
            value = np.asarray(value)
        elif type(value) is list or type(value) is tuple:
            value = type(value)(_viewed(value, views))
        result.append(value)
    return result


def _wrapped(value: Any, views: list[Any], context: Any) -> Any:
    """Return NumPy's result with arrays of ours, none of which shares memory with an argument."""
    if isinstance(value, np.generic):
        value = np.array(value)
    if type(value) is np.ndarray:
        if value.dtype not in ALL_BY_DESCRIPTOR:
            return from_values(value.copy(), context) if value.dtype.kind in "biufc" else value
        is_fresh = value.base is None and value.flags.carray and id(value) not in map(id, views)
        return array.wrap(value if is_fresh else value.copy(), DIALECT, context)
    if not isinstance(value, list | tuple):
        return value
    items = [item if type(item) is int else _wrapped(item, views, context) for item in value]
    return getattr(value, "_make", type(value))(items)


def _by_numpy(compute: Function, args: Any, kwargs: Any, context: Any) -> Any:
    """Like `plain`, and quicker, for a function that only reads its arguments."""
    views: list[Any] = []
    if kwargs:
        kwargs = dict(zip(kwargs, _viewed(kwargs.values(), views), strict=True))
    return _wrapped(QUIET.copy().run(compute, *_viewed(args, views), **kwargs), views, context)


def _with_width(value: Any) -> Any:
    """Return one of NumPy's floats as an array, since `mx.np` takes no notice of its dtype."""
    return np.asarray(value) if isinstance(value, np.floating) else value


def _as_numpy(function: Function, args: Iterable[Any], kwargs: dict[str, Any]) -> Any:
    """Call a function of ours under NumPy's rules of promotion."""
    token = AS_NUMPY.set(True)
    try:
        return function(*args, **kwargs)
    finally:
        AS_NUMPY.reset(token)


def _translated(func: Any, ours: _Counterpart, named: dict[str, Any]) -> dict[str, Any] | None:
    """Return NumPy's arguments as a function of ours takes them, if it has a place for each."""
    renamed, defaults = RENAMED.get(func, {}), ours.defaults
    given = {
        renamed.get(key, key): _with_width(value)
        for key, value in named.items()
        if key not in _IMMATERIAL and (key not in defaults or value is not defaults[key])
    }
    fits = given.keys() <= ours.keywords and not isinstance(given.get("out"), np.ndarray)
    return given if fits else None


def _is_simple(self: Any, args: tuple[Any, ...], kwargs: Any, ours: _Counterpart) -> bool:
    """Say whether a call needs no translation, and promotes nothing."""
    return (
        0 < len(args) <= 2
        and args[0] is self
        and _agree(self, args)
        and (not kwargs or (kwargs.keys() <= _SIMPLE and kwargs.keys() <= ours.keywords))
    )


def _array_function(self: Any, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
    for each in types:
        if not (issubclass(each, array.Array) or each.__array_function__ in _KNOWN_FUNCTIONS):
            return NotImplemented
    ours = _counterpart(func)
    if ours is None:
        return as_in_numpy(func, *args, **kwargs)
    if func in _PREFERRED and self._type in FLOATS and _is_simple(self, args, kwargs, ours):
        return ours.function(*args, **kwargs)
    first, named = args, kwargs
    if ours.names and len(args) != 1:
        named = dict(zip(ours.names, args, strict=False), **kwargs)
        first = (named.pop(ours.names[0]),) if ours.names[0] in named else ()
    is_taped = modes.recording and holds_gradient([*args, *kwargs.values()])
    if is_taped or (func in _PREFERRED and self._type in FLOATS):
        given = _translated(func, ours, named) if named else named
        if given is not None:
            return _as_numpy(ours.function, map(_with_width, first), given)
    if is_taped or not _WRITING.isdisjoint(named):
        out = named.get("out")  # It may have come by position.
        return array.write(targets_of(out), partial(plain, func, *args, **kwargs))
    try:
        return _by_numpy(ours.theirs, args, kwargs, self._context)
    except TypeError:  # MXNet takes more, such as floats for indices.
        if (given := _translated(func, ours, named)) is None:
            raise
    return ours.function(*first, **given)


def _overrides(value: Any) -> bool:
    """Say whether a value is of a class that has its own way with ufuncs."""
    if type(value) in _PLAIN or isinstance(value, array.Array):
        return False
    return getattr(type(value), "__array_ufunc__", _NUMPYS_UFUNC) is not _NUMPYS_UFUNC


@cache
def _our_ufunc(ufunc: np.ufunc) -> Any:
    is_numpys = getattr(np, ufunc.__name__, None) is ufunc
    return _ours("numpy", ufunc.__name__) if is_numpys else None


def _agree(self: Any, inputs: tuple[Any, ...]) -> bool:
    """Say whether operands are of one floating dtype, or Python's, so that nothing is promoted."""
    for x in inputs:
        if not (x._type is self._type if type(x) is ndarray else type(x) in (float, int)):
            return False
    return self._type in FLOATS


def _fills(out: Any, ufunc: np.ufunc, inputs: tuple[Any, ...]) -> bool:
    """Say whether a function of ours gives `out` what NumPy's would, with nothing to convert."""
    first = inputs[0]
    is_like_first = type(out) is type(first) is ndarray and out.shape == first.shape
    return is_like_first and ufunc not in MEANINGS and _agree(out, inputs)


def _array_ufunc(self: Any, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    ours = _our_ufunc(ufunc) if method == "__call__" else None
    if ours and not kwargs:
        if ufunc not in MEANINGS and _agree(self, inputs):
            return ours(*inputs)
        # An operator cannot be told from a call. It follows our rules from either side.
        is_numpys = type(inputs[0]) in (np.ndarray, Result) or isinstance(inputs[0], np.generic)
        if is_numpys and ufunc in _OPERATORS and type(self) is ndarray:
            return ours(*inputs)
    out = kwargs.get("out", ())
    if ours and len(out) == len(kwargs) == 1 and _fills(out[0], ufunc, inputs):
        return ours(*inputs, out=out[0])
    if any(map(_overrides, (*inputs, *out, kwargs.get("where")))):
        return NotImplemented
    is_taped = modes.recording and holds_gradient((*inputs, *out))
    if ours and not kwargs and not is_taped:
        return _by_numpy(ufunc, inputs, kwargs, self._context)
    if ours and is_taped and kwargs.keys() <= {"out"} and all(isinstance(x, ndarray) for x in out):
        operands = (np.asarray(x) if isinstance(x, np.generic) else x for x in inputs)
        return into(out or None, _as_numpy, MEANINGS.get(ufunc, ours), operands, {})
    if method == "__call__":
        result = plain(ufunc, *inputs, **kwargs)
    else:
        result = as_in_numpy(getattr(ufunc, method), *inputs, **kwargs)
    return out[0] if len(out) == 1 else result


ndarray.__array_function__ = _array_function
ndarray.__array_ufunc__ = _array_ufunc  # type: ignore[attr-defined]
