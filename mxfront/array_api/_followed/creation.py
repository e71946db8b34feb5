"""Making arrays of values that are recorded, or are placeholders."""

from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.modes import QUIET
from mxfront._ir.lowering import NeedsValues, has_open
from mxfront._ops.registry import Function
from mxfront.array_api._followed.operands import (
    F,
    converted,
    holds_placeholder,
    made,
    operand,
    promoted,
    xp,
)
from mxfront.ndarray._nested import assembled
from mxfront.numpy._array import ARRAYS
from mxfront.numpy._moving import broadcast_shapes, values_of
from mxfront.numpy._ranges import counted


def copied(x: Any) -> Any:
    """Return a copy, through which gradients flow."""
    result = F._copy(x)
    result._is_element = x._is_element
    return result


def _asarray(
    a: Any, dtype: Any = None, order: Any = None, *, device: None = None, copy: bool | None = None
) -> Any:
    if not (isinstance(a, ARRAYS) or has_open(a)):
        if copy is False:
            raise ValueError("asarray: a list needs a copy")
        if holds_placeholder(a):
            return xp.stack([xp.asarray(item, dtype) for item in a])
        return assembled(a, lambda: made(QUIET.copy().run(np.array, a, dtype)))
    source = operand(a)
    result = converted(source, dtype)
    if copy is False and result is not source:
        raise ValueError("asarray: another dtype needs a copy")
    if result is source and (copy or source._is_element):
        result = copied(source)
    result._is_element = False
    return result


def _array(
    object: Any,
    dtype: Any = None,
    *,
    copy: bool | None = True,
    order: Any = "K",
    subok: bool = False,
    ndmin: int = 0,
) -> Any:
    result = _asarray(object, dtype, copy=copy)
    added = ndmin - result.ndim
    return result.reshape((1,) * added + result.shape) if added > 0 else result


def _contiguous(a: Any, dtype: Any = None) -> Any:
    return _array(a, dtype, copy=None if getattr(a, "_contiguous", True) else True, ndmin=1)


def _astype(x: Any, dtype: Any, /, *, copy: bool = True, device: None = None) -> Any:
    source = operand(x)
    result = converted(source, np.dtype(dtype))
    return copied(result) if copy and result is source else result


def _full(
    shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C", *, device: None = None
) -> Any:
    value = operand(xp.asarray(fill_value, dtype))
    result = F._stretch(value, shape=broadcast_shapes(shape))
    result._is_element = False
    return result


def _full_like(
    a: Any,
    fill_value: Any,
    dtype: Any = None,
    order: Any = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: None = None,
) -> Any:
    a = operand(a)
    with a._context:
        return _full(a.shape if shape is None else shape, fill_value, dtype or a.dtype)


def _filled_like(value: int) -> Function:
    return lambda a, *args, **kwargs: _full_like(a, value, *args, **kwargs)


def _range(*bounds: Any, **options: Any) -> Any:
    start, step = bounds[0] if len(bounds) > 1 else 0, bounds[2] if len(bounds) > 2 else 1
    numbers = [values_of(x)[()] if isinstance(x, array.Array) else x for x in bounds]
    if holds_placeholder(bounds):
        raise NeedsValues
    return counted(lambda: xp.arange(*numbers, **options), start, step)


def _linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False,
    dtype: Any = None, axis: int = 0, *, device: None = None,
) -> Any:  # fmt: skip
    first, last, _ = promoted(start, stop, 1.0)
    step = (last - first) / max(num - bool(endpoint), 1)
    places = xp.arange(num, device=first._context).reshape(num, *[1] * step.ndim)
    line = converted(places, step.dtype) * step + first
    if endpoint and num > 1:
        line = xp.where(places == num - 1, last, line)
    line = converted(xp.floor(line) if np.dtype(dtype).kind in "iu" else line, dtype)
    line = xp.moveaxis(line, 0, axis) if axis else line
    return (line, step) if retstep else line


def _logspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: Any = 10.0,
    dtype: Any = None, axis: int = 0,
) -> Any:  # fmt: skip
    start, stop, base = xp.broadcast_arrays(*promoted(start, stop, base))
    powers = base ** xp.linspace(start, stop, num, endpoint)
    return converted(xp.moveaxis(powers, 0, axis), dtype)


CREATORS: dict[Any, Function] = {
    np.array: _array,
    **dict.fromkeys((np.asarray, np.asanyarray), _asarray),
    np.ascontiguousarray: _contiguous,
    np.asfortranarray: lambda a, dtype=None: _contiguous(operand(a).T, dtype).T,
    np.astype: _astype,
    np.copy: lambda a, order="K", subok=False: _asarray(a, copy=True),
    np.full: _full,
    np.full_like: _full_like,
    **dict.fromkeys((np.zeros_like, np.empty_like), _filled_like(0)),
    np.ones_like: _filled_like(1),
    np.arange: _range,
    np.linspace: _linspace,
    np.logspace: _logspace,
}
