"""Making arrays. By default they are float64, int64 or complex128."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.dtypes import ALL_BY_DESCRIPTOR
from mxfront._core.modes import QUIET, modes
from mxfront._core.namespaces import export_own
from mxfront.array_api._array import DIALECT, Array, own
from mxfront.array_api._dtypes import astype
from mxfront.array_api._elementwise import floor
from mxfront.array_api._function import (
    context_of,
    converted,
    holds_placeholder,
    made,
    operand,
    promoted,
)
from mxfront.array_api._manipulation import stack
from mxfront.array_api._searching import where
from mxfront.ndarray._nested import assembled
from mxfront.numpy._array import ARRAYS
from mxfront.numpy._function import F
from mxfront.numpy._methods import DTypeArg, Sizes, named, namespace
from mxfront.numpy._plain import plain
from mxfront.numpy._ranges import counted, spaced


def asarray(obj: Any, /, *, dtype: Any = None, device: Any = None, copy: bool | None = None) -> Any:
    """Return values as an array, on the same memory where that is possible and `copy` allows it.

    With `copy=False`, it is a ValueError if it is not possible. Gradients flow through.
    """
    if isinstance(obj, ARRAYS):
        source = operand(obj)
        wanted = source.dtype if dtype is None else dtype
        result = astype(source, wanted, copy=bool(copy), device=device)
        if copy is False and result is not source:
            raise ValueError("asarray: another dtype or device needs a copy")
        if not result._is_element:
            return result
        return (astype(source, wanted) if result is obj else result)[...]
    if isinstance(obj, list | tuple) and copy is not False:
        if modes.lowering and holds_placeholder(obj):
            return stack([asarray(item, dtype=dtype, device=device) for item in obj])
        return assembled(obj, lambda: made(QUIET.copy().run(np.array, obj, dtype), device))
    return _on_memory(QUIET.copy().run(np.asarray, obj, dtype, copy=copy), device, copy, ValueError)


def _on_memory(values: Any, device: Any, copy: bool | None, refusal: type[Exception]) -> Any:
    """Return an array of values that another library may hold too."""
    if _can_be_shared(values):
        result = array.wrap(values.view(values.dtype.str), DIALECT, context_of(device))
        result._storage.borrowed, result._is_element = not copy, False
        return result
    if copy is False:
        raise refusal("only writable, aligned memory can be shared")
    return made(values.copy(), device)


def _can_be_shared(values: Any) -> bool:
    if not (values.flags.behaved and values.dtype in ALL_BY_DESCRIPTOR):
        return False
    steps = [step for step, size in zip(values.strides, values.shape, strict=True) if size > 1]
    return values.flags.c_contiguous or all(step and not step % values.itemsize for step in steps)


def from_dlpack(x: Any, /, *, device: Any = None, copy: bool | None = None) -> Any:
    """Return an array on the memory of another library's CPU array, on the terms of `asarray`."""
    return _on_memory(np.from_dlpack(x, copy=copy), device, copy, BufferError)


def arange(
    start: Any, /, stop: Any = None, step: Any = 1, *, dtype: DTypeArg = None, device: Any = None
) -> Any:
    """Return the values from `start` up to, but without, `stop`; or from 0 up to `start`."""

    def make() -> Any:
        return made(np.arange(*map(_number, (start, stop, step)), dtype=dtype), device)

    return counted(make, 0 if stop is None else start, step)


def linspace(
    start: Any,
    stop: Any,
    /,
    num: int,
    *,
    dtype: DTypeArg = None,
    device: Any = None,
    endpoint: bool = True,
) -> Any:
    """Return `num` evenly spaced values."""

    def make() -> Any:
        return asarray(plain(np.linspace, start, stop, num, endpoint, dtype=dtype), device=device)

    if holds_placeholder((start, stop)):
        return asarray(_line(start, stop, num, endpoint, dtype), device=device)
    return spaced(make, start, stop, num - bool(endpoint))


def _line(start: Any, stop: Any, num: int, endpoint: bool, dtype: DTypeArg) -> Any:
    """Do with operators what NumPy's `linspace` does."""
    first, last, _ = promoted(start, stop, 1.0)
    step = (last - first) / max(num - bool(endpoint), 1)
    places = arange(num, device=first.ctx).reshape(num, *[1] * step.ndim)
    line = converted(places, step.dtype) * step + first
    if endpoint and num > 1:
        line = where(places == num - 1, last, line)
    return converted(floor(line) if np.dtype(dtype).kind in "iu" else line, dtype)


def _number(value: Any) -> Any:
    return plain(np.copy, value).item() if isinstance(value, ARRAYS) else value


def eye(
    n_rows: int, n_cols: int | None = None, /, *, k: int = 0, dtype: Any = None, device: Any = None
) -> Any:
    """Return a matrix of zeros, with ones on the diagonal that is `k` above the main one."""
    return made(np.eye(n_rows, n_cols, k, dtype), device)


def full(shape: Any, fill_value: Any, *, dtype: DTypeArg = None, device: Any = None) -> Any:
    """Return an array of one value. If that is an array, gradients flow to it."""
    value = asarray(fill_value, dtype=dtype, device=device)
    result = own(F._stretch(value, shape=np.broadcast_shapes(shape)))
    result._is_element = False
    return result


def full_like(x: Array, /, fill_value: Any, *, dtype: DTypeArg = None, device: Any = None) -> Any:
    """Like `full`, with the shape, and by default the dtype and device, of an array."""
    return full(operand(x).shape, fill_value, **_like(x, dtype, device))


def _like(x: Any, dtype: DTypeArg, device: Any) -> dict[str, Any]:
    x = operand(x)
    return {"dtype": x.dtype if dtype is None else dtype, "device": device or x.ctx}


def _filled(make: Callable[..., Any], noun: str) -> list[Callable[..., Any]]:
    def by_shape(shape: Sizes, *, dtype: DTypeArg = None, device: Any = None) -> Any:
        return made(make(shape, dtype), device)

    def by_model(x: Array, /, *, dtype: DTypeArg = None, device: Any = None) -> Any:
        if modes.lowering:  # The graph makes them when it runs.
            return full_like(x, make is np.ones, dtype=dtype, device=device)
        return by_shape(operand(x).shape, **_like(x, dtype, device))

    doc = f"Return {noun} of an array's shape, and by default its dtype and device."
    of_shape = named(by_shape, make.__name__, f"Return an array of {noun}.")
    return [of_shape, named(by_model, f"{make.__name__}_like", doc)]


empty, empty_like = _filled(np.empty, "arbitrary values")
ones, ones_like = _filled(np.ones, "ones")
zeros, zeros_like = _filled(np.zeros, "zeros")


def meshgrid(*arrays: Array, indexing: str = "xy") -> list[Any]:
    """Return each vector's value at every point of their grid. "xy" swaps the first two axes."""
    return list(map(own, namespace().meshgrid(*map(operand, arrays), indexing=indexing)))


def tril(x: Array, /, *, k: int = 0) -> Any:
    """Return matrices with zeros above the diagonal that is `k` above the main one."""
    return _triangle(namespace().tril, operand(x), k)


def triu(x: Array, /, *, k: int = 0) -> Any:
    """Return matrices with zeros below the diagonal that is `k` above the main one."""
    return _triangle(namespace().triu, operand(x), k)


def _triangle(cut: Callable[..., Any], x: Array, k: int) -> Any:
    if x.ndim < 2:
        raise ValueError(f"{cut.__name__}: expected matrices, got the shape {x.shape}")
    return own(cut(x, k))


export_own(globals())
