"""Calls that the tape or a graph has to hear of: those on recorded arrays, and on placeholders.

They are done with operators: by a function of this package, or else by the counterpart in `mx.np`.
One that has neither raises, unless its result needs no gradient.
"""

import operator
from collections.abc import Iterator
from types import MethodDescriptorType, WrapperDescriptorType
from typing import Any

import numpy as np

from mxfront._core.accel import array, numeric
from mxfront._core.errors import MXNetError
from mxfront._core.modes import switched
from mxfront._ir.lowering import NeedsValues, Placeholder
from mxfront._ops.registry import Function
from mxfront.array_api._array import own
from mxfront.array_api._followed import placeholder as placeholder
from mxfront.array_api._followed.composed import COMPOSED
from mxfront.array_api._followed.creation import CREATORS, copied
from mxfront.array_api._followed.elementwise import BY_UFUNC
from mxfront.array_api._followed.operands import operand
from mxfront.array_api._followed.views import VIEWING, WIDENING, reshaped, viewed_by
from mxfront.array_api._mirroring import mirrored
from mxfront.ndarray._writes import base_of, is_recorded
from mxfront.numpy._array import ARRAYS, ndarray
from mxfront.numpy._methods import _sizes
from mxfront.numpy._plain import plain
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
    given = list(_leaves((args, list(kwargs.values()))))
    if any(isinstance(each, Symbol) for each in given):
        raise MXNetError(f"{function.__name__} would leave the graph: for symbols, use mx.np")
    arrays = [each for each in given if isinstance(each, ARRAYS)]
    first = next((each for each in arrays if isinstance(each, Placeholder)), None)
    if first is None and not any(is_recorded(x) or is_recorded(base_of(x)) for x in arrays):
        with switched(recording=False, training=None):
            return numeric.hand_off(function, args, kwargs)
    first = arrays[0] if first is None else first

    if special := _SPECIAL.get(function):
        return special(*args, **kwargs)
    if function in _IN_PLACE:
        return _ufunc(first, _IN_PLACE[function], args, {"out": args[0]})
    if isinstance(ufunc := _SIGNS.get(function, function), np.ufunc):
        return _ufunc(first, ufunc, args, kwargs)
    if isinstance(function, MethodDescriptorType | WrapperDescriptorType):
        return _method(function, *args, **kwargs)
    if function in WIDENING and len(args) > 1:
        return tuple(map(mirrored(function), args))
    if function in VIEWING and args and isinstance(args[0], ARRAYS):
        return viewed_by(function, own(args[0]), *args[1:], **kwargs)
    if isinstance(first, Placeholder):
        return own(first).__array_function__(function, (), args, kwargs)
    if hasattr(function, "_implementation"):
        return own(ndarray.__array_function__(first, function, (), args, kwargs))
    return own(plain(function, *args, **kwargs))


def _ufunc(first: Any, ufunc: np.ufunc, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    inputs, outs = args[: ufunc.nin], kwargs.get("out", args[ufunc.nin :])
    options = {name: value for name, value in kwargs.items() if name != "out"}
    outs = [x for x in (outs if type(outs) is tuple else (outs,)) if x is not None]
    if outs and not options and ufunc.nout == 1 and isinstance(outs[0], array.Array):
        return array.write(outs, lambda: _store(ufunc, mirrored(ufunc)(*inputs), outs[0]))
    if ufunc in BY_UFUNC and not (outs or options):
        return BY_UFUNC[ufunc](*inputs)
    options |= {"out": tuple(outs)} if outs else {}
    if isinstance(first, Placeholder):
        return own(first).__array_ufunc__(ufunc, "__call__", *inputs, **options)
    return own(ndarray.__array_ufunc__(first, ufunc, "__call__", *inputs, **options))  # type: ignore[attr-defined]


def _store(ufunc: np.ufunc, result: Any, out: Any) -> Any:
    if np.broadcast_shapes(result.shape, out.shape) != out.shape:
        raise ValueError(f"{ufunc.__name__}: cannot write the shape {result.shape} to {out.shape}")
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise TypeError(f"{ufunc.__name__}: cannot write {result.dtype} to {out.dtype}")
    out[...] = result
    return out


def _method(theirs: Any, x: Any, *args: Any, **kwargs: Any) -> Any:
    """Call a method as NumPy's function of that name, or else as `mx.np` has it."""
    name = theirs.__name__
    if name in _METHODS:
        return _METHODS[name](x, *args, **kwargs)
    if name not in ("compress", "partition", "put") and hasattr(np, name):
        return mirrored(getattr(np, name))(x, *args, **kwargs)
    if isinstance(x, Placeholder):
        raise NeedsValues
    if name in ("__repr__", "__str__", "__format__", "__contains__"):
        return theirs(x._view, *(y._view if isinstance(y, array.Array) else y for y in args))
    if not hasattr(ndarray, name):
        raise MXNetError(f"the method {name} has no gradient here: call it under autograd.pause()")
    return own(getattr(ndarray, name)(x, *args, **kwargs))


def _as_index(item: Any) -> Any:
    """Return an item of a key. An integer without axes is a number, as NumPy's scalar would be."""
    is_integer = isinstance(item, array.Array) and not item.ndim and item._view.dtype.kind in "iu"
    return item._view.item() if is_integer else item


def _get_item(x: Any, key: Any) -> Any:
    if not isinstance(x, ARRAYS):
        return own(plain(operator.getitem, x, key))
    if isinstance(x, array.Array) and any(isinstance(each, Placeholder) for each in _leaves([key])):
        raise NeedsValues
    if isinstance(key, slice) and x.ndim:
        key = (key,)  # For `[:]`, MXNet's dialects give the array itself.
    return x._get_item(tuple(map(_as_index, key)) if isinstance(key, tuple) else _as_index(key))


def _flat(x: Any) -> Any:
    if not (x._contiguous or x.ndim == 1):
        raise MXNetError(
            "flat has no gradient here: use ravel(), or call it under autograd.pause()"
        )
    return x.reshape(-1)


_METHODS: dict[str, Function] = {
    "astype": lambda x, dtype, copy=True: mirrored(np.astype)(x, dtype, copy=copy),
    "clip": lambda x, min=None, max=None, **options: mirrored(np.clip)(x, min, max, **options),
    **dict.fromkeys(("copy", "__copy__"), lambda x, order="C": copied(x)),
    "flatten": lambda x, order="C": copied(x.ravel(order)),
    "reshape": lambda x, *sizes, **options: reshaped(x, _sizes(sizes), **options),
    "sort": lambda x, *args, **options: x.__setitem__(..., mirrored(np.sort)(x, *args, **options)),
    "transpose": lambda x, *axes: viewed_by(np.transpose, x, _sizes(axes) if axes else None),
}
_SPECIAL: dict[Any, Function] = {
    **CREATORS,
    **COMPOSED,
    operator.getitem: _get_item,
    operator.setitem: lambda x, key, value: x._set_item(key, value),
    np.ndarray.flat.__get__: _flat,  # type: ignore[attr-defined]
    np.reshape: lambda a, *args, **kwargs: reshaped(operand(a), *args, **kwargs),
    np.shape: lambda a: operand(a).shape,
    np.ndim: lambda a: operand(a).ndim,
}
