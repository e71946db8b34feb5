"""Calls that the tape or a graph has to hear of: those on recorded arrays, and on placeholders.

They are done with operators: by a function of this package, by the counterpart in `mx.np`, or by
NumPy's own Python code on our arrays. Any other raises, unless its result needs no gradient.
"""

import operator
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import MethodDescriptorType, WrapperDescriptorType
from typing import Any

import numpy as np

from mxfront._core.accel import array, numeric
from mxfront._core.dtypes import INEXACT
from mxfront._core.errors import MXNetError
from mxfront._core.modes import switched
from mxfront._ir.lowering import NeedsValues, Placeholder
from mxfront._ops.registry import Function
from mxfront.array_api._array import own
from mxfront.array_api._followed import methods
from mxfront.array_api._followed.composed import COMPOSED, joined_by
from mxfront.array_api._followed.creation import CREATORS
from mxfront.array_api._followed.elementwise import BY_UFUNC, QUICK, gradient_free
from mxfront.array_api._followed.fourier import FOURIER
from mxfront.array_api._followed.operands import (
    converted,
    operand,
    promoted,
    scalar_or_operand,
    stored,
    xp,
)
from mxfront.array_api._followed.placeholder import LOWERED
from mxfront.array_api._followed.products import PRODUCTS, matmul
from mxfront.array_api._followed.rebinding import can_rebind, rebound
from mxfront.array_api._followed.reductions import REDUCTIONS, UFUNC_METHODS
from mxfront.array_api._followed.views import VIEWING, VIEWS, WIDENING, viewed_by
from mxfront.array_api._followed.writing import WRITERS
from mxfront.array_api._mirroring import mirrored
from mxfront.ndarray import _keys
from mxfront.ndarray._writes import base_of, is_recorded
from mxfront.numpy._array import ARRAYS, ndarray
from mxfront.numpy._plain import NoGradientError, plain
from mxfront.numpy._protocols import _counterpart
from mxfront.symbol import Symbol

_UFUNC_NAMES = {
    "lt": "less", "le": "less_equal", "eq": "equal", "ne": "not_equal", "gt": "greater",
    "ge": "greater_equal", "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide",
    "floordiv": "floor_divide", "mod": "remainder", "pow": "power", "and": "bitwise_and",
    "or": "bitwise_or", "xor": "bitwise_xor", "lshift": "left_shift", "rshift": "right_shift",
    "matmul": "matmul", "neg": "negative", "pos": "positive", "abs": "absolute", "invert": "invert",
}  # fmt: skip
_SIGNS = {getattr(operator, f"__{sign}__"): getattr(np, f) for sign, f in _UFUNC_NAMES.items()}
_IN_PLACE = {
    in_place: ufunc
    for sign, ufunc in _SIGNS.items()
    if (in_place := getattr(operator, f"__i{sign.__name__.rstrip('_')}__", None))
}


def _leaves(values: Any) -> Iterator[Any]:
    for value in values:
        if type(value) in (list, tuple):
            yield from _leaves(value)
        else:
            yield value


def followed(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Do a call of one of NumPy's functions, of a method of its arrays, or of `operator`'s."""
    count, quick = _QUICK.get(function, (None, None))
    if count == len(args) and not kwargs and (result := quick(*args)) is not None:
        return None if function is operator.setitem else result
    given = list(_leaves((args, list(kwargs.values()))))
    if any(isinstance(each, Symbol) for each in given):
        raise MXNetError(f"{function.__name__} would leave the graph: for symbols, use mx.np")
    arrays = [each for each in given if isinstance(each, ARRAYS)]
    first = next((each for each in arrays if isinstance(each, Placeholder)), None)
    if first is None:
        if function in _READING_NO_ELEMENTS:
            return function(*(x._view if isinstance(x, array.Array) else x for x in args), **kwargs)
        if not any(is_recorded(x) or is_recorded(base_of(x)) for x in arrays):
            with switched(recording=False, training=None):
                return numeric.hand_off(function, args, kwargs)
    is_lowered, first = first is not None, arrays[0] if first is None else first

    if function in _IN_PLACE:
        return _ufunc(first, _IN_PLACE[function], args, {"out": args[0]})
    if isinstance(ufunc := _SIGNS.get(function, function), np.ufunc):
        return _ufunc(first, ufunc, args, kwargs)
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


def _ufunc(first: Any, ufunc: np.ufunc, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    inputs, outs = args[: ufunc.nin], kwargs.get("out", args[ufunc.nin :])
    options = {name: value for name, value in kwargs.items() if name != "out"}
    outs = [x for x in (outs if type(outs) is tuple else (outs,)) if x is not None]
    if not (outs or options):
        return _plain_ufunc(first, ufunc, inputs)
    if ufunc is np.vecdot and not outs:
        return COMPOSED[ufunc](*inputs, **options)
    if isinstance(first, Placeholder) and (options or not isinstance(outs[0], array.Array)):
        raise NeedsValues
    if ufunc.nout > 1 or not options.keys() <= _OPTIONS or isinstance(outs and outs[0], np.ndarray):
        return own(plain(ufunc, *inputs, **options, **{"out": tuple(outs)} if outs else {}))
    where, casting = options.get("where", True), options.get("casting", "same_kind")
    if (dtype := options.get("dtype")) is not None and np.dtype(dtype).kind != "b":
        inputs = tuple(converted(operand(x), dtype) for x in inputs)

    def compute() -> Any:
        result = mirrored(ufunc)(*inputs if where is True else _masked(where, inputs))
        if not outs:
            return result
        return stored(
            result if where is True else xp.where(where, result, outs[0]), outs[0], casting
        )

    return array.write(outs, compute)


def _masked(where: Any, inputs: tuple[Any, ...]) -> Iterator[Any]:
    """Yield inputs that are harmless where they do not count, so that no NaN flows back."""
    for x in map(scalar_or_operand, inputs):
        yield xp.where(where, x, x._type(1)) if getattr(x, "_type", None) in INEXACT else x


def _plain_ufunc(first: Any, ufunc: np.ufunc, inputs: tuple[Any, ...]) -> Any:
    if known := BY_UFUNC.get(ufunc) or COMPOSED.get(ufunc):
        return known(*inputs)
    if isinstance(first, Placeholder):
        return own(first).__array_ufunc__(ufunc, "__call__", *inputs)
    if ufunc is np.matmul:
        return matmul(*inputs)
    if getattr(np, ufunc.__name__, None) is not ufunc:  # One of SciPy's, perhaps.
        special = vars(sys.modules["mxfront.array_api.special"])
        is_ours = ufunc.__name__ in special["__all__"] and ufunc.nin == 1
        return special[ufunc.__name__](*inputs) if is_ours else own(plain(ufunc, *inputs))
    if ufunc.nout == 1 and not any(getattr(x, "_type", None) in INEXACT for x in inputs):
        return gradient_free(ufunc.__name__)(
            *promoted(*inputs) if ufunc is not np.ldexp else map(operand, inputs)
        )
    return own(ndarray.__array_ufunc__(first, ufunc, "__call__", *inputs))  # type: ignore[attr-defined]


def _get_item(x: Any, key: Any) -> Any:
    if x is np.r_ or x is np.c_:
        return joined_by(x, key)
    if not isinstance(x, ARRAYS):
        return own(plain(operator.getitem, x, key))
    if isinstance(x, array.Array) and any(isinstance(each, Placeholder) for each in _leaves([key])):
        raise NeedsValues
    # For `[:]`, MXNet's dialects give the array itself.
    return x._get_item((key,) if isinstance(key, slice) and x.ndim else key)


# For the commonest calls: how many operands they have, and what may give None for these.
_QUICK: dict[Any, tuple[Any, Any]] = {
    **{ufunc: (ufunc.nin, quick) for ufunc, quick in QUICK.items()},
    **{sign: (ufunc.nin, QUICK[ufunc]) for sign, ufunc in _SIGNS.items() if ufunc in QUICK},
    operator.getitem: (2, _keys.get_element),
    operator.setitem: (3, _keys.set_element),
}
_OPTIONS = frozenset(("where", "dtype", "casting", "order", "subok"))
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
    np.ndarray.flat.__get__: methods.flat,  # type: ignore[attr-defined]
    np.shape: lambda a: operand(a).shape,
    np.ndim: lambda a: operand(a).ndim,
}
