"""What the functions that only move elements have in common."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import numpy as np

from mxfront._accel import array, dispatch
from mxfront._modes import modes
from mxfront.base import MXNetError
from mxfront.ndarray._array import part_or_copy
from mxfront.ndarray._calls import is_recorded
from mxfront.numpy._array import from_values
from mxfront.numpy._function import Body, F, ShapeError
from mxfront.numpy._symbol import _Symbol
from mxfront.ops.namespaces import Operators
from mxfront.ops.operation import bind
from mxfront.ops.plan import StandIn
from mxfront.ops.registry import Array, Function, Operator
from mxfront.ops.reshaping import reshape_like
from mxfront.symbol import Symbol
from mxfront.symbol._calls import compose

_RESHAPE = bind(reshape_like, {})


class OutOfRange(MXNetError, IndexError):
    """An index beyond its axis. NumPy raises IndexError, and MXNet often its own class."""


class _AxisError(ShapeError, np.exceptions.AxisError):
    """An axis that the array does not have."""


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


def moved(move: Callable[..., Array], *arrays: Any) -> Any:
    """Apply a NumPy function whose result holds only zeros and elements of arrays of one dtype.

    To be recorded, it is applied to the elements' numbers instead, and the result is looked up.
    """
    context = arrays[0]._context
    if not on_tape(*arrays):
        views = [each._view for each in arrays]
        result = np.asarray(checked(move, *views))
        shared = any(np.may_share_memory(result, view) for view in views)
        return from_values(result.copy() if shared else result, context)
    ends = np.cumsum([1, *(each.size for each in arrays)])
    numbers = [np.arange(*ends[i : i + 2]).reshape(x.shape) for i, x in enumerate(arrays)]
    sources = np.asarray(checked(move, *numbers))
    zero = from_values(np.zeros(1, arrays[0]._type), context)
    elements = F.Concat(zero, *(viewed(each, (each.size,)) for each in arrays), dim=0)
    found = F._index(elements, from_values(sources.ravel(), context), key=("array",))
    return viewed(found, sources.shape)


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
