"""The arguments of a call that is followed: recorded arrays, placeholders, and plain values."""

from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.devices import Context, usable
from mxfront._core.dtypes import INEXACT
from mxfront._core.errors import MXNetError
from mxfront._core.modes import QUIET, modes
from mxfront._ir.lowering import Placeholder, has_open
from mxfront._ops.namespaces import Operators
from mxfront._ops.registry import Function, Operator
from mxfront.array_api._array import DIALECT, Array
from mxfront.array_api._mirroring import mirrored
from mxfront.ndarray._nested import assembled
from mxfront.ndarray._scopes import is_mapped
from mxfront.numpy import _array as numpy_array
from mxfront.numpy._array import ARRAYS, PYTHON_NUMBERS, dtype_of, in_dialect, owned
from mxfront.numpy._function import ShapeError
from mxfront.numpy._methods import DTypeArg


class _Namespace:
    """NumPy's functions for our arrays. Unlike NumPy's own, they also give ours from none."""

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, mirrored(getattr(np, name)))


def _on_arrays(op: Operator, name: str) -> Function:
    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            return (modes.lowering or dispatch).call(op, args, kwargs)
        except MXNetError as error:  # A misfit is a ValueError.
            raise ShapeError(*error.args) if type(error) is MXNetError else error from None

    return function


xp = _Namespace()
F = Operators(_on_arrays)  # The operators, whose results have the dialect of their first input.


def context_of(device: Any) -> Context:
    """Return the context that a `device` argument names: None is the current one."""
    if device is None or isinstance(device, Context):
        return usable(device)
    if isinstance(device, str) and device == "cpu":
        return Context("cpu", 0)
    raise ValueError(f"expected a device such as mx.cpu(), got {device!r}")


def made(values: Any, device: Any = None) -> Any:
    """Return an `Array` that takes over fresh NumPy values."""
    given = np.asarray(values)
    if given.dtype.kind not in "biufc":
        raise TypeError(f"expected numbers, got values of dtype {given.dtype}")
    result = array.wrap(owned(given), DIALECT, context_of(device))
    result._is_element = given is not values and not given.ndim
    return result


def operand(value: Any) -> Any:
    """Return an input as an `Array`: a view of any array of ours, or a copy of other values."""
    if type(value) is Array:
        return value
    if isinstance(value, ARRAYS):
        return in_dialect(value, DIALECT)
    if type(value) is np.ndarray:
        return made(value.copy())
    if modes.lowering and has_open(value):
        return modes.lowering.as_array(value, DIALECT)
    return assembled(value, lambda: made(np.array(value, order="C")))


def scalar_or_operand(value: Any) -> Any:
    """Like `operand`, but a Python scalar stays one."""
    return value if type(value) in PYTHON_NUMBERS else operand(value)


def converted(x: Any, dtype: DTypeArg) -> Any:
    """Return an array in some dtype: itself, if it has that one, or if `dtype` is None."""
    if dtype is None or x.dtype == dtype:
        return x
    wanted = dtype_of(dtype)
    if wanted in INEXACT:
        return numpy_array.cast(x, wanted)
    if isinstance(x, Placeholder) or is_mapped(x):  # No gradient passes through integers.
        return numpy_array.cast(F.BlockGrad(x), wanted)
    return made(QUIET.copy().run(x._view.astype, wanted), x._context)


def promoted(*values: Any) -> list[Any]:
    """Return arrays and Python scalars as `Array`s of the dtype that NumPy gives them."""
    given = list(map(scalar_or_operand, values))
    dtype = np.result_type(*(x if type(x) in PYTHON_NUMBERS else x.dtype for x in given))
    context = next((x._context for x in given if type(x) not in PYTHON_NUMBERS), None)
    return [
        made(QUIET.copy().run(np.array, x, dtype), context)
        if type(x) in PYTHON_NUMBERS
        else converted(x, dtype)
        for x in given
    ]


def holds_placeholder(value: Any) -> bool:
    """Say whether a value is a placeholder, or lists or tuples with one in them."""
    if isinstance(value, list | tuple):
        return any(map(holds_placeholder, value))
    return isinstance(value, Placeholder)


def stored(result: Any, out: Any, casting: Any = "same_kind") -> Any:
    """Return a result; or if there is an `out`, write it to that and return that."""
    if out is None:
        return result
    (out,) = out if type(out) is tuple else (out,)
    result = operand(result)
    if result.shape != out.shape and np.broadcast_shapes(result.shape, out.shape) != out.shape:
        raise ValueError(f"cannot write the shape {result.shape} to {out.shape}")
    if not (result.dtype is out.dtype or np.can_cast(result.dtype, out.dtype, casting)):
        raise TypeError(f"cannot write {result.dtype} to {out.dtype}")
    out[...] = result
    return out
