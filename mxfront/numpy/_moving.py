"""What the functions that only move elements have in common."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.dtypes import FLOATS
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._ops.namespaces import Operators
from mxfront._ops.operation import bind
from mxfront._ops.plan import StandIn
from mxfront._ops.registry import Array, Function, Operator
from mxfront._ops.reshaping import reshape_like
from mxfront.ndarray._array import part_or_copy
from mxfront.ndarray._calls import is_recorded
from mxfront.numpy._array import cast as converted
from mxfront.numpy._function import Body, F, ShapeError
from mxfront.numpy._symbol import _Symbol
from mxfront.symbol import Symbol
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


def normal_axis(axis: int, rank: int) -> int:
    """Return an axis counted from the front."""
    return int(checked(np.lib.array_utils.normalize_axis_index, axis, rank))


def on_tape(*arrays: Any) -> bool:
    """Say whether an operation on some arrays must be recorded."""
    return modes.recording and any(map(is_recorded, arrays))


def viewed(a: Any, shape: tuple[int, ...]) -> Any:
    """Return the elements in a shape without -1: a view, if the strides allow one."""
    if modes.lowering:
        return a if a.shape == shape else F._to_shape(a, shape=shape)
    result = (array.share if a._contiguous else part_or_copy)(a, a._view.reshape(shape))
    if on_tape(a):
        dispatch.record(_RESHAPE, [a, StandIn(result.shape, a._type)], [result])
    return result


def lined_up(a: Any, axis: int | None) -> tuple[Any, int]:
    """Return an array and an axis counted from the front. With no axis, it becomes a vector."""
    return (viewed(a, (a.size,)), 0) if axis is None else (a, normal_axis(axis, a.ndim))


def whole(indices: Any) -> Any:
    """Like `integers`, for an input."""
    return converted(indices, np.int64) if indices._type in FLOATS else indices


def values_of(value: Any) -> Any:
    """Return an argument that is no input, such as a shape, in a form that NumPy reads."""
    return value._view if isinstance(value, array.Array) else value


def integers(value: Any) -> Array:
    """Return indices or counts as integers. MXNet's are often floats, which are truncated."""
    values = np.asarray(values_of(value))
    return values.astype(np.int64) if values.dtype.kind == "f" else values


def _on_symbols(op: Operator, name: str) -> Function:
    def node(*inputs: Any, **attrs: Any) -> Any:
        given = {key: value for key, value in attrs.items() if value is not None}
        return _Symbol(compose(op, name, inputs, {}, given)._heads)

    return node


S = Operators(_on_symbols)  # The core's operators, giving symbols of `mx.np`.


def saved_as(node: Function) -> Callable[[Body], Body]:
    """Let a symbol take the core's operator where MXNet does, so that MXNet can load the graph.

    `node` has the function's parameters, and returns None for a call that the operator cannot do.
    """

    def declare(general: Body) -> Body:
        @wraps(general)
        def public(*args: Any, **kwargs: Any) -> Any:
            result = node(*args, **kwargs) if args and isinstance(args[0], Symbol) else None
            return general(*args, **kwargs) if result is None else result

        return cast(Body, public)

    return declare
