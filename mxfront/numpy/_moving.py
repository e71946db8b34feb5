"""What the functions that only move elements have in common."""

import operator
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.dtypes import FLOATS
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._ir.lowering import has_open
from mxfront._ops.inference import normal_axes
from mxfront._ops.namespaces import Operators
from mxfront._ops.numpy.moves import hollow
from mxfront._ops.operation import bind
from mxfront._ops.plan import StandIn
from mxfront._ops.registry import Array, Function, Operator
from mxfront._ops.reshaping import reshape_like
from mxfront.ndarray._array import part_or_copy
from mxfront.ndarray._calls import is_recorded
from mxfront.ndarray._scopes import look_at
from mxfront.numpy._array import cast as converted
from mxfront.numpy._function import F, ShapeError, Tensor
from mxfront.numpy._symbol import _Symbol
from mxfront.symbol._calls import compose

_RESHAPE = bind(reshape_like, {})


class OutOfRange(MXNetError, IndexError):
    """An index beyond its axis. NumPy raises IndexError, and MXNet often its own class."""


class _AxisError(ShapeError, np.exceptions.AxisError):
    """An axis that the array does not have."""

    __init__ = np.exceptions.AxisError.__init__  # Its `__str__` reads what this sets.


def checked(compute: Function, *args: Any, **kwargs: Any) -> Any:
    """Call a NumPy function, and let its complaints be MXNet's errors as well."""
    try:
        return compute(*args, **kwargs)
    except MXNetError:
        raise
    except np.exceptions.AxisError as error:
        raise _AxisError(str(error)) from None
    except ValueError as error:
        raise ShapeError(*error.args) from None
    except IndexError as error:
        raise OutOfRange(*error.args) from None


def shape_after(change: Function, shape: tuple[int, ...], *args: Any) -> tuple[int, ...]:
    """Return the shape that a NumPy function gives which adds or removes axes of size 1."""
    if not (modes.lowering and has_open(shape)):
        return checked(change, hollow(shape), *args).shape  # type: ignore[no-any-return]
    others = (size for size in shape if size != 1)
    outline = shape_after(change, tuple(1 + bool(size != 1) for size in shape), *args)
    return tuple(size if size == 1 else next(others) for size in outline)


def broadcast_shapes(*shapes: Any) -> tuple[int, ...]:
    """Like NumPy's function, and for open sizes too."""
    if modes.lowering and has_open(shapes):
        return modes.lowering.broadcast_shapes(shapes)  # type: ignore[no-any-return]
    return checked(np.broadcast_shapes, *shapes)  # type: ignore[no-any-return]


def normal_axis(axis: int, rank: int) -> int:
    """Return an axis counted from the front."""
    return int(checked(np.lib.array_utils.normalize_axis_index, axis, rank))


def axes_of(a: Tensor, axis: Any) -> tuple[int, ...]:
    """Return distinct axes of an array, counted from the front. None means all."""
    if axis is None:
        return tuple(range(a.ndim))
    given = axis if isinstance(axis, tuple | list) else [axis]
    try:
        return normal_axes(map(operator.index, given), a.ndim)
    except ValueError as error:
        raise ShapeError(str(error)) from None


def viewed(a: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Return the elements in a shape without -1: a view, if the strides allow one."""
    if modes.lowering:
        return a if a.shape == shape else F._to_shape(a, shape=shape)
    result = (array.share if a._contiguous else part_or_copy)(a, a._view.reshape(shape))
    if modes.recording and is_recorded(a):
        dispatch.record(_RESHAPE, [a, StandIn(result.shape, a._type)], [result])
    return result


def with_axes(a: Tensor) -> Tensor:
    """Return an array that has axes as it is, and one without as a vector."""
    return a if a.ndim else viewed(a, (1,))


def lined_up(a: Tensor, axis: int | None) -> tuple[Any, int]:
    """Return an array and an axis counted from the front. With no axis, it becomes a vector."""
    return (viewed(a, (a.size,)), 0) if axis is None else (a, normal_axis(axis, a.ndim))


def whole(indices: Tensor) -> Tensor:
    """Like `integers`, for an input."""
    return converted(indices, np.int64) if indices._type in FLOATS else indices


def values_of(value: Any) -> Any:
    """Return an argument that is no input, such as a shape, in a form that NumPy reads."""
    if not isinstance(value, array.Array):
        return value
    look_at(value)
    return value._view


def integers(value: Any) -> Array:
    """Return indices or counts as integers. MXNet's are often floats, which are truncated."""
    values = np.asarray(values_of(value))
    return values.astype(np.int64) if values.dtype.kind == "f" else values


def _on_symbols(op: Operator, name: str) -> Function:
    def node(*inputs: Any, **attrs: Any) -> Tensor:
        given = {key: value for key, value in attrs.items() if value is not None}
        return _Symbol(compose(op, name, inputs, {}, given)._heads)

    return node


S = Operators(_on_symbols)  # The core's operators, giving symbols of `mx.np`.
