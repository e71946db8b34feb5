"""Views of recorded arrays. NumPy makes the view, and its strides say which elements it shows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from mxfront._core.accel import array, dispatch
from mxfront._core.dtypes import ALL_BY_DESCRIPTOR, COMPLEX
from mxfront._core.errors import MXNetError
from mxfront._ir.lowering import NeedsValues
from mxfront._ops import keys
from mxfront._ops.operation import bind
from mxfront._ops.plan import StandIn
from mxfront._ops.reductions import _stretch_to
from mxfront._ops.registry import Array, Function
from mxfront._ops.reshaping import reshape_like
from mxfront.array_api._array import own
from mxfront.array_api._followed.operands import operand
from mxfront.array_api._followed.placeholder import Placeholder
from mxfront.ndarray import _places
from mxfront.ndarray._writes import follow, is_recorded
from mxfront.numpy._methods import namespace
from mxfront.numpy._moving import values_of

WIDENING = (np.atleast_1d, np.atleast_2d, np.atleast_3d)  # They take any number of arrays.
# They take one array, and move none of its elements.
VIEWING = frozenset(
    (
        *(np.squeeze, np.broadcast_to, sliding_window_view, np.diagonal),
        *WIDENING,
        *(np.transpose, np.matrix_transpose, np.linalg.matrix_transpose),
        *(np.swapaxes, np.moveaxis, np.rollaxis, np.flip, np.fliplr, np.flipud, np.rot90),
        *(np.split, np.array_split, np.hsplit, np.vsplit, np.dsplit),
    )
)
_RESHAPE, _STRETCH = bind(reshape_like, {}), bind(_stretch_to, {})


def view_of(x: Any, values: Array) -> Any:
    """Return a view of an array for NumPy's view of its elements, at its place on the tape."""
    view = array.share(x, values)
    if not is_recorded(x):
        return view
    if x._contiguous and view._contiguous and view.size == x.size and view._type is x._type:
        dispatch.record(_RESHAPE, [x, StandIn(view.shape, x._type)], [view])
    elif x._contiguous and view._type is x._type and (place := _places.of_view(x, view)):
        dispatch.record(place.operation(keys._index), [x, *place.indices], [view])
    else:
        follow(view)
    return view


def viewed_by(function: Callable[..., Any], x: Any, *args: Any, **kwargs: Any) -> Any:
    """Call one of `VIEWING`."""
    if isinstance(x, Placeholder):
        return x.__array_function__(function, (), (x, *args), kwargs)
    kwargs = {name: values_of(value) for name, value in kwargs.items()}
    found = function(x._view, *map(values_of, args), **kwargs)
    if function is np.broadcast_to:
        dispatch.record(
            _STRETCH, [x, StandIn(found.shape, x._type)], [view := array.share(x, found)]
        )
        return view
    if isinstance(found, list | tuple):
        return type(found)(view_of(x, part) for part in found)
    return view_of(x, found) if isinstance(found, np.ndarray) else x.copy()


def reshaped(x: Any, /, shape: Any, order: Any = "C", *, copy: bool | None = None) -> Any:
    """Like `numpy.reshape`."""
    if isinstance(x, Placeholder):
        if copy is False:  # Only the strides tell whether that is an error.
            raise NeedsValues
        return x.__array_function__(np.reshape, (), (x, shape, order), {})
    values = x._view.reshape(values_of(shape), order=order, copy=copy)
    if np.may_share_memory(values, x._view):
        return view_of(x, values)
    if order == "F" or (order == "A" and x._view.flags.fnc):
        return reshaped(x.T, values.shape[::-1], copy=True).T
    result = array.wrap(
        np.array(values, order="C", copy=None if values.size else True), x._dialect, x._context
    )
    dispatch.record(_RESHAPE, [x, StandIn(values.shape, x._type)], [result])
    result._is_element = False
    return result


def _ravel(a: Any, order: Any = "C") -> Any:
    a = operand(a)
    if isinstance(a, Placeholder):
        return a.__array_function__(np.ravel, (), (a, order), {})
    if order == "K":
        a, order = a.transpose(np.argsort([-abs(step) for step in a.strides], stable=True)), "C"
    elif order == "F" or (order == "A" and a._view.flags.fnc):
        a, order = a.T, "C"
    return reshaped(a, a.size, order, copy=None if a._contiguous else True)


def _part(function: Function) -> Function:
    def part(val: Any) -> Any:
        x = operand(val)
        if isinstance(x, Placeholder) or (x._type not in COMPLEX and function is np.imag):
            return own(getattr(namespace(), function.__name__)(x.as_np_ndarray()))
        if x._type not in COMPLEX:
            return x
        result = view_of(x, function(x._view))
        return result[()] if x._is_element else result

    return part


def _as_strided(x: Any, *args: Any, **kwargs: Any) -> Any:
    view = array.share(x, as_strided(x._view, *args, **kwargs))  # It may reach beyond `x`.
    follow(view)
    return view


def as_dtype(x: Any, *args: Any, **kwargs: Any) -> Any:
    """Like the method `view`."""
    values = x._view.view(*(np.ndarray if each is type(x) else each for each in args), **kwargs)
    if type(values) is not np.ndarray or values.dtype not in ALL_BY_DESCRIPTOR:
        raise MXNetError("no gradient flows through a view that is one of NumPy's own arrays")
    return view_of(x, values)


def _diag(v: Any, k: int = 0) -> Any:
    v = operand(v)
    return viewed_by(np.diagonal, v, k) if v.ndim == 2 else own(namespace().diag(v, k))


VIEWS: dict[Any, Function] = {
    np.reshape: lambda a, *args, **kwargs: reshaped(operand(a), *args, **kwargs),
    np.ravel: _ravel,
    np.real: _part(np.real),
    np.imag: _part(np.imag),
    np.diag: _diag,
    as_strided: _as_strided,
}
