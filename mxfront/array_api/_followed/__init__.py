"""Calls that the tape or a graph has to hear of: those on recorded arrays, and on placeholders.

They are done with operators: by a function of this package, by the counterpart in `mx.np`, or by
NumPy's own Python code on our arrays. Any other raises, unless its result needs no gradient.
"""

import operator
from collections.abc import Iterator
from contextlib import suppress
from types import MethodDescriptorType, WrapperDescriptorType
from typing import Any

import numpy as np

from mxfront._core.accel import array, numeric
from mxfront._core.dtypes import INEXACT
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes, switched
from mxfront._ir.lowering import NeedsValues, OpenNumber, Placeholder, has_open, is_exporting
from mxfront._ops.registry import Function
from mxfront.array_api._array import DIALECT, own
from mxfront.array_api._followed import methods, subscripts, ufuncs
from mxfront.array_api._followed.composed import COMPOSED, joined_by
from mxfront.array_api._followed.creation import CREATORS
from mxfront.array_api._followed.exported import EXPORTED, IN_NUMPYS_WORDS
from mxfront.array_api._followed.fourier import FOURIER
from mxfront.array_api._followed.operands import (
    holds_placeholder,
    operand,
    stored,
)
from mxfront.array_api._followed.placeholder import LOWERED
from mxfront.array_api._followed.products import PRODUCTS
from mxfront.array_api._followed.rebinding import can_rebind, rebound
from mxfront.array_api._followed.reductions import REDUCTIONS, UFUNC_METHODS
from mxfront.array_api._followed.views import VIEWING, VIEWS, WIDENING, viewed_by
from mxfront.array_api._followed.writing import WRITERS
from mxfront.array_api._mirroring import mirrored
from mxfront.ndarray._writes import base_of, is_recorded
from mxfront.numpy._array import ARRAYS, ndarray
from mxfront.numpy._plain import NoGradientError, plain
from mxfront.numpy._protocols import _counterpart
from mxfront.symbol import Symbol


def _leaves(values: Any) -> Iterator[Any]:
    for value in values:
        if type(value) in (list, tuple):
            yield from _leaves(value)
        else:
            yield value


def _views(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_views, value))
    if isinstance(value, array.Array):
        return value._view[()] if value._is_element else value._view
    return value


def followed(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Do a call of one of NumPy's functions, of a method of its arrays, or of `operator`'s."""
    count, quick = _QUICK.get(function, (None, None))
    if count == len(args) and not kwargs and (result := quick(*args)) is not None:
        return None if function is operator.setitem else result
    if modes.lowering and is_exporting():
        return _exported(function, args, kwargs)
    return _followed(function, args, kwargs)


def _exported(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Do a call for an exported model: as it is lowered, or failing that, as on the tape."""
    if function in EXPORTED and (result := EXPORTED[function](*args, **kwargs)) is not None:
        return result
    is_elementwise = type(function) is np.ufunc or function in (np.where, np.clip, *ufuncs.SIGNS)
    if is_elementwise and any(isinstance(x, OpenNumber) for x in args):
        if not any(isinstance(x, Placeholder) for x in args):
            args = tuple(modes.lowering.as_array(x, DIALECT) for x in args)
        return modes.lowering.mixing(lambda *given: _exported(function, given, kwargs), args)
    if function in CREATORS:
        return CREATORS[function](*args, **kwargs)
    given = (*args, *kwargs.values())
    if has_open(given) and not holds_placeholder(given):
        args = (modes.lowering.as_array(args[0], DIALECT), *args[1:])
    with suppress(NeedsValues):
        return _followed(function, args, kwargs)
    if isinstance(ufunc := getattr(function, "__self__", None), np.ufunc):
        return UFUNC_METHODS[function.__name__](ufunc, *args, **kwargs)
    if function in REDUCTIONS or function in (np.convolve, np.correlate):
        return _ON_ARRAYS[function](*args, **kwargs)
    if function in IN_NUMPYS_WORDS and can_rebind(function):
        return rebound(function, args, kwargs)
    raise NeedsValues


def _followed(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    given = list(_leaves((args, list(kwargs.values()))))
    if any(isinstance(each, Symbol) for each in given):
        raise MXNetError(f"{function.__name__} would leave the graph: for symbols, use mx.np")
    arrays: list[Any] = [each for each in given if isinstance(each, ARRAYS)]
    first: Any = next((each for each in arrays if isinstance(each, Placeholder)), None)
    if first is None:
        if function in _READING_NO_ELEMENTS:
            return function(*_views(args), **kwargs)
        if not any(is_recorded(x) or is_recorded(base_of(x)) for x in arrays):
            with switched(recording=False, training=None):
                return numeric.hand_off(function, args, kwargs)
    is_lowered, first = first is not None, arrays[0] if first is None else first

    if function in ufuncs.IN_PLACE:
        return ufuncs.call(first, ufuncs.IN_PLACE[function], args, {"out": args[0]})
    if isinstance(ufunc := ufuncs.SIGNS.get(function, function), np.ufunc):
        return ufuncs.call(first, ufunc, args, kwargs)
    if isinstance(function, MethodDescriptorType | WrapperDescriptorType):
        return methods.method(function, *args, **kwargs)
    if kwargs.get("out") is not None and not is_lowered:
        others = {name: value for name, value in kwargs.items() if name != "out"}
        return stored(mirrored(function)(*args, **others), kwargs["out"])
    if special := _SPECIAL.get(function) or (None if is_lowered else _ON_ARRAYS.get(function)):
        return special(*args, **{k: v for k, v in kwargs.items() if k != "out" or v is not None})
    if function in WIDENING and len(args) > 1:
        return tuple(map(mirrored(function), args))
    if function in VIEWING and args:
        return viewed_by(function, operand(args[0]), *args[1:], **kwargs)
    if is_lowered:
        return own(first).__array_function__(function, (), args, kwargs)
    if isinstance(ufunc := getattr(function, "__self__", None), np.ufunc):
        return UFUNC_METHODS[function.__name__](ufunc, *args, **kwargs)
    return _by_other_means(function, arrays, args, kwargs)


def _by_other_means(function: Any, arrays: list[Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """Do a call on arrays that this package has no function for."""
    # On integers, the functions of `mx.np` may differ from NumPy's.
    is_known = function in LOWERED or any(x._type in INEXACT for x in arrays)
    if is_known and hasattr(function, "_implementation") and _counterpart(function):
        with suppress(NoGradientError):
            return own(ndarray.__array_function__(arrays[0], function, (), args, kwargs))
    if can_rebind(function):
        with suppress(MXNetError, AttributeError, TypeError, ValueError):  # NumPy finds any fault.
            return rebound(function, args, kwargs)
    return own(plain(function, *args, **kwargs))


def _get_item(x: Any, key: Any) -> Any:
    if x is np.r_ or x is np.c_:
        return joined_by(x, key)
    if not isinstance(x, ARRAYS):
        return own(plain(operator.getitem, x, key))
    if isinstance(x, array.Array) and any(isinstance(each, Placeholder) for each in _leaves([key])):
        if not is_exporting():
            raise NeedsValues
        x = modes.lowering.as_array(x, x._dialect)
    source: Any = x
    if isinstance(x, Placeholder):
        return source[key]
    # For `[:]`, MXNet's dialects give the array itself.
    return source._get_item((key,) if isinstance(key, slice) and x.ndim else key)


# For the commonest calls: how many operands they have, and what may give None for these.
_QUICK: dict[Any, tuple[Any, Any]] = {
    **ufuncs.QUICK_CALLS,
    operator.getitem: (2, subscripts.get),
    operator.setitem: (3, subscripts.put),
}
_READING_NO_ELEMENTS = frozenset((
    np.shape, np.ndim, np.size, np.result_type, np.can_cast, np.common_type, np.iscomplexobj,
    np.isrealobj, np.shares_memory, np.may_share_memory, np.array2string, np.array_repr,
    np.array_str,
))  # fmt: skip
_ON_ARRAYS: dict[Any, Function] = FOURIER | PRODUCTS | REDUCTIONS | WRITERS
_SPECIAL: dict[Any, Function] = {
    **CREATORS,
    **COMPOSED,
    **VIEWS,
    operator.getitem: _get_item,
    operator.setitem: lambda x, key, value: x._set_item(key, value),
    np.ndarray.flat.__get__: methods.flat,
    np.shape: lambda a: operand(a).shape,
    np.ndim: lambda a: operand(a).ndim,
}
