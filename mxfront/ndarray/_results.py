"""The NumPy values that `asnumpy` and `asscalar` hand to a program.

They are subclasses of NumPy's array and numbers that behave as those of NumPy 1.23 did, and so is
whatever is computed from them. Each operation runs on NumPy's own classes, and its result is
adopted. They print and pickle as NumPy's own.
"""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mxfront._alias.old_arrays import ARRAY_METHODS, SCALAR_METHODS, promoted
from mxfront._core.accel import array
from mxfront._core.modes import modes
from mxfront._ops.registry import Array
from mxfront.ndarray._scopes import take_out

_Method = Callable[..., Any]

_ARITHMETIC = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "truediv", "floordiv")},
    **{name: getattr(operator, f"__{name}__") for name in ("mod", "pow", "and", "or", "xor")},
    "lshift": operator.lshift,
    "rshift": operator.rshift,
    "divmod": divmod,
}
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
# Methods whose results NumPy would make of its own classes, or more slowly.
_METHODS = (
    *("sum", "prod", "mean", "std", "var", "max", "min", "argmax", "argmin", "trace", "take"),
    *("nonzero", "searchsorted", "round", "__neg__", "__pos__", "__abs__", "__invert__"),
)
_NUMBER_METHODS = (*_METHODS, "astype", "copy", "reshape", "squeeze", "ravel", "flatten", "clip")
# The arguments that functions other than ufuncs bring to one dtype.
_PROMOTED: dict[Any, slice] = {np.where: slice(1, 3), np.clip: slice(0, 3)}
_REPEATED = (list, tuple)

_ndarray = np.ndarray
_get_item, _view = _ndarray.__getitem__, _ndarray.view


def as_numpy(self: Any) -> Array:
    """Return a copy as a NumPy array, which behaves as those of MXNet's NumPy did."""
    if modes.scopes:
        take_out(self, "asnumpy()")
    values: Array = array.copy_as(self, Result)
    return values


def as_scalar(self: Any) -> Any:
    """Return the only element of a vector as a NumPy scalar, which behaves as MXNet's did."""
    if modes.scopes:
        take_out(self, "asscalar()")
    if self.shape == (1,):
        return array.first_as(self, _NUMBERS)
    return _adopted(as_plain_scalar(self))


def as_plain_numpy(self: Any) -> Array:
    """Return a copy as a NumPy array."""
    if modes.scopes:
        take_out(self, "asnumpy()")
    values: Array = self._view.copy()
    return values


def as_plain_scalar(self: Any) -> Any:
    """Return the only element of a vector as a NumPy scalar."""
    if modes.scopes:
        take_out(self, "asscalar()")
    if self.shape == (1,):
        return self._view[0]
    self._only_element(ValueError)
    return self._view.copy()[()]


def _plain(value: Any) -> Any:
    """Return one of our values as NumPy's own, on the same memory. Others stay as they are."""
    if type(value) is Result:
        return _view(value, _ndarray)
    return _BASES[type(value)](value) if type(value) in _BASES else value


def _adopted(value: Any) -> Any:
    """Return NumPy's arrays and numbers as ours, in lists and tuples too."""
    kind = type(value)
    if kind is _ndarray:
        return _view(value, Result)
    if kind in _NUMBERS:
        return _NUMBERS[kind](value)
    return kind(map(_adopted, value)) if kind is tuple or kind is list else value


def _call(function: _Method, args: Any, kwargs: dict[str, Any]) -> Any:
    """Call on plain arguments. A result that was given as `out` is returned as it was given."""
    if not kwargs:
        return _adopted(function(*args))
    out = kwargs.get("out")
    kwargs = {name: _plain(value) for name, value in kwargs.items()}
    if type(out) is not tuple:
        result = function(*args, **kwargs)
        return _adopted(result) if out is None else out
    results = function(*args, **kwargs | {"out": tuple(map(_plain, out))})
    if len(out) == 1:
        return out[0]
    return tuple(
        _adopted(made) if given is None else given for made, given in zip(results, out, strict=True)
    )


def _method(name: str) -> _Method:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        return _call(getattr(_plain(self), name), args, kwargs)

    return method


def _operator(function: _Method, reflected: bool = False) -> _Method:
    def method(self: Any, other: Any) -> Any:
        if common := _COMMON.get((type(self), type(other))):
            try:
                first, second = common(self), common(other)
            except OverflowError:  # Python's integer has more than 63 bits.
                first, second = self.item(), other
        elif function is operator.mul and isinstance(self, np.integer) and type(other) in _REPEATED:
            return other * int(self)
        else:
            first, second = promoted((_plain(self), _plain(other)))
        return _adopted(function(second, first) if reflected else function(first, second))

    return method


def _array_ufunc(self: Any, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    operands: Any = [_plain(each) for each in inputs]
    is_uniform = len(inputs) > 1 and method == "__call__" and ufunc is not np.ldexp
    if is_uniform and "dtype" not in kwargs and "signature" not in kwargs:
        operands = promoted(operands)
    return _call(getattr(ufunc, method), operands, kwargs)


_SHARED: dict[str, Any] = {
    **{f"__{name}__": _operator(function) for name, function in _ARITHMETIC.items()},
    **{f"__r{name}__": _operator(function, True) for name, function in _ARITHMETIC.items()},
    **{f"__{name}__": _operator(getattr(operator, name)) for name in _COMPARISONS},
    **{name: _method(name) for name in ("__str__", "__reduce__", "__reduce_ex__", *_METHODS)},
    "__array_ufunc__": _array_ufunc,
}


class Result(np.ndarray[Any, Any]):
    """An array from `asnumpy`, or one that is computed from such an array."""

    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        part = _get_item(self, key)
        number = _NUMBERS.get(type(part))
        return part if number is None else number(part)

    def __iter__(self) -> Iterator[Any]:
        return map(_adopted, _view(self, _ndarray))

    def __repr__(self) -> str:
        return repr(_plain(self))

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        known = (Result.__array_function__, _ndarray.__array_function__)
        if any(each.__array_function__ not in known for each in types):
            return NotImplemented
        args = [_plain(each) for each in args]
        if part := _PROMOTED.get(func):
            args[part] = promoted(args[part])
        return _call(
            lambda *args, **kwargs: _ndarray.__array_function__(self, func, types, args, kwargs),
            args,
            kwargs,
        )


for _name, _function in {**_SHARED, **ARRAY_METHODS, "dot": _method("dot")}.items():
    setattr(Result, _name, _function)


def _number_class(base: Any) -> Any:
    # No mixin: NumPy takes the dtype of a class from its first base.
    members = _SHARED | SCALAR_METHODS | {name: _method(name) for name in _NUMBER_METHODS}
    members |= {"__round__": _method("__round__"), "__repr__": members["__str__"]}
    return type(base.__name__, (base,), members | {"__slots__": (), "__hash__": base.__hash__})


_NUMBERS: dict[Any, Any] = {
    np.dtype(code).type: _number_class(np.dtype(code).type) for code in "efdbhilqBHILQ"
}
_BASES = {ours: base for base, ours in _NUMBERS.items()}
# The class in which one of our numbers and another number combine.
_COMMON = {
    (ours, other): np.promote_types(ours, other).type
    for ours in _BASES
    for other in (int, float, *_NUMBERS, *_BASES)
}
