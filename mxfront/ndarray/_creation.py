"""Functions that make arrays."""

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from mxfront._core.devices import Context, cpu, usable
from mxfront._core.dtypes import DType, as_dtype, cast_scalar
from mxfront._core.errors import MXNetError
from mxfront._core.modes import QUIET, modes
from mxfront._ops.elementwise import converted
from mxfront._ops.registry import Array
from mxfront.ndarray._array import NDArray, check_dense, from_values
from mxfront.ndarray._calls import F
from mxfront.ndarray._nested import assembled, holds_gradient

Sizes: TypeAlias = int | Sequence[int]


def _dtype(dtype: DTypeLike | None) -> DType:
    return np.float32 if dtype is None else as_dtype(dtype)


def array(source_array: Any, ctx: Context | None = None, dtype: DTypeLike | None = None) -> NDArray:
    """Copy anything array-like, as float32 unless `dtype` or an NDArray gives another dtype."""
    if isinstance(source_array, NDArray):
        context = usable(ctx)
        result = source_array.astype(source_array.dtype if dtype is None else dtype)
        result._context = context
        return result

    def make() -> NDArray:
        return from_values(QUIET.copy().run(_copy_as, source_array, _dtype(dtype)), ctx)

    copied: NDArray = assembled(source_array, make)
    return copied


def _copy_as(source: Any, dtype: DType) -> Array:
    try:
        values = np.asarray(source)
        if values.dtype.kind not in "fiub":  # Huge integers, or numbers held as text or objects.
            values = np.array(source, dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"array: expected nested sequences of numbers ({error})") from None
    result = converted(values, dtype)
    return np.array(result, order="C", copy=True if result is values else None)


def from_numpy(ndarray: Array, zero_copy: bool = True) -> NDArray:
    """Return an array that takes over the memory of a C-contiguous NumPy array, with its dtype.

    The NumPy array becomes read-only. Memory that cannot be written, or is misaligned, is
    copied, as any is without `zero_copy`.
    """
    if not zero_copy:
        return array(ndarray, dtype=ndarray.dtype)
    if not ndarray.flags.c_contiguous:
        raise ValueError("from_numpy: expected a C-contiguous array; zero_copy=False copies any")
    with suppress(ValueError):  # NumPy allows this unless the memory itself is read-only.
        ndarray.flags.writeable = True
    values = np.require(ndarray, requirements=["ALIGNED", "WRITEABLE", "ENSUREARRAY"])
    result = from_values(values.view(as_dtype(values.dtype)), cpu())
    result._storage.borrowed = True
    ndarray.flags.writeable = False
    return result


def _allocate(
    allocate: Callable[..., Array],
    shape: Sizes,
    ctx: Context | None,
    dtype: DTypeLike | None,
    out: NDArray | None,
) -> NDArray:
    context = usable(ctx)
    wanted = out.dtype if dtype is None and out is not None else _dtype(dtype)
    try:
        sizes = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
        result = from_values(QUIET.copy().run(allocate, sizes, wanted), context)
    except (TypeError, ValueError) as error:
        raise MXNetError(f"cannot make an array of shape {shape!r:.200}: {error}") from None
    return result if out is None else result.copyto(out)


def _check_annotations(function: str, annotations: dict[str, Any]) -> None:
    """Let through what only describes a symbol, such as the `__layout__` of a cell's state."""
    for key in annotations:
        if not (key.startswith("__") and key.endswith("__")):
            raise MXNetError(f"{function}: there is no argument {key!r}")


def zeros(
    shape: Sizes,
    ctx: Context | None = None,
    dtype: DTypeLike | None = None,
    stype: str | None = None,
    *,
    out: NDArray | None = None,
    name: str | None = None,
    **annotations: Any,
) -> NDArray:
    """Return an array of zeros, float32 by default. `name` is for code that also makes symbols."""
    _check_annotations("zeros", annotations)
    check_dense(stype)
    return _allocate(np.zeros, shape, ctx, dtype, out)


def ones(
    shape: Sizes,
    ctx: Context | None = None,
    dtype: DTypeLike | None = None,
    *,
    out: NDArray | None = None,
    name: str | None = None,
    **annotations: Any,
) -> NDArray:
    """Return an array of ones, float32 by default. `name` is for code that also makes symbols."""
    _check_annotations("ones", annotations)
    return _allocate(np.ones, shape, ctx, dtype, out)


def empty(
    shape: Sizes,
    ctx: Context | None = None,
    dtype: DTypeLike | None = None,
    stype: str | None = None,
) -> NDArray:
    """Return an array whose elements are yet to be written."""
    check_dense(stype)
    return _allocate(np.empty, shape, ctx, dtype, None)


def full(
    shape: Sizes,
    val: float,
    ctx: Context | None = None,
    dtype: DTypeLike | None = None,
    out: NDArray | None = None,
) -> NDArray:
    """Return an array in which every element is `val`, float32 by default."""
    if modes.recording and holds_gradient(val):
        result = empty(shape, ctx, out.dtype if dtype is None and out is not None else dtype)
        result[...] = val
        return result if out is None else result.copyto(out)
    return _allocate(
        lambda sizes, kind: np.full(sizes, cast_scalar(val, kind)), shape, ctx, dtype, out
    )


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1.0,
    repeat: int = 1,
    infer_range: bool | None = None,
    ctx: Context | None = None,
    dtype: DTypeLike | None = None,
) -> NDArray:
    """Count from `start` up to `stop`, or from 0 up to `start`, with each value `repeat` times."""
    result: NDArray = F._arange(start, stop, step, repeat, infer_range, ctx, _dtype(dtype))
    return result


def linspace(
    start: float,
    stop: float,
    num: int,
    endpoint: bool = True,
    ctx: Context | None = None,
    dtype: DTypeLike | None = None,
) -> NDArray:
    """Return `num` evenly spaced values from `start` to `stop`, which `endpoint` includes."""
    result: NDArray = F._linspace(start, stop, num, endpoint, ctx, _dtype(dtype))
    return result


def eye(
    N: int,
    M: int = 0,
    k: int = 0,
    ctx: Context | None = None,
    dtype: DTypeLike | None = None,
    **kwargs: Any,
) -> NDArray:
    """Return an N by M matrix (square, if M is 0) with ones on the k-th diagonal."""
    result: NDArray = F._eye(N=N, M=M, k=k, ctx=ctx, dtype=_dtype(dtype), **kwargs)
    return result
