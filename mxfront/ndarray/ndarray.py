"""The array class and the functions that are more than one operator, under MXNet's import path."""

import operator
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from mxfront._core import pickling as _pickling
from mxfront._core.devices import Context, cpu, usable
from mxfront._core.dtypes import DTYPES, DType, as_dtype, cast_scalar
from mxfront._core.errors import MXNetError
from mxfront._core.modes import QUIET, modes
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.elementwise import converted
from mxfront._ops.registry import Array
from mxfront._vm.executable import Executable
from mxfront.base import _as_list, numeric_types
from mxfront.ndarray._array import NDArray, check_dense, from_values
from mxfront.ndarray._calls import F
from mxfront.ndarray._dlpack import from_dlpack, to_dlpack_for_read, to_dlpack_for_write
from mxfront.ndarray._nested import assembled, holds_gradient

__all__ = [
    "CachedOp",
    "NDArray",
    "add",
    "arange",
    "array",
    "concatenate",
    "divide",
    "empty",
    "equal",
    "eye",
    "from_dlpack",
    "from_numpy",
    "full",
    "greater",
    "greater_equal",
    "histogram",
    "lesser",
    "lesser_equal",
    "linspace",
    "logical_and",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "modulo",
    "moveaxis",
    "multiply",
    "not_equal",
    "onehot_encode",
    "ones",
    "power",
    "split_v2",
    "subtract",
    "to_dlpack_for_read",
    "to_dlpack_for_write",
    "true_divide",
    "waitall",
    "zeros",
]

# Private in MXNet, but model converters read them to decode a variable's `__dtype__`.
_DTYPE_MX_TO_NP = {-1: None, **dict(enumerate(DTYPES))}
_DTYPE_NP_TO_MX = {dtype: code for code, dtype in _DTYPE_MX_TO_NP.items()}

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


def _binary(name: str) -> Callable[[Any, Any], Any]:
    def function(lhs: NDArray | float, rhs: NDArray | float) -> Any:
        if isinstance(lhs, NDArray):
            return lhs._combine(name, rhs, False)
        if isinstance(rhs, NDArray):
            return rhs._combine(name, lhs, True)
        if isinstance(lhs, numeric_types) and isinstance(rhs, numeric_types):
            return BINARY[name].on_numbers(lhs, rhs)
        kinds = f"{type(lhs).__name__} and {type(rhs).__name__}"
        raise TypeError(f"{name}: expected NDArrays or numbers, got {kinds}")

    function.__name__ = function.__qualname__ = name
    function.__module__ = NDArray.__module__
    function.__doc__ = f"{BINARY[name].broadcasting.doc} Either may be a number."
    return function


add = _binary("add")
subtract = _binary("subtract")
multiply = _binary("multiply")
divide = true_divide = _binary("divide")
modulo = _binary("modulo")
maximum = _binary("maximum")
minimum = _binary("minimum")
equal = _binary("equal")
not_equal = _binary("not_equal")
greater = _binary("greater")
greater_equal = _binary("greater_equal")
lesser = _binary("lesser")
lesser_equal = _binary("lesser_equal")
logical_and = _binary("logical_and")
logical_or = _binary("logical_or")
logical_xor = _binary("logical_xor")
_power = _binary("power")


def power(base: NDArray | float, exp: NDArray | float) -> Any:
    """Return base ** exp, broadcasting the shapes. Either may be a number."""
    return _power(base, exp)


def concatenate(arrays: Sequence[NDArray], axis: int = 0, always_copy: bool = True) -> Any:
    """Join a list of arrays along `axis`. Without `always_copy`, a lone array is not copied."""
    return arrays[0] if len(arrays) == 1 and not always_copy else F.Concat(*arrays, dim=axis)


def moveaxis(tensor: NDArray, source: int | Sequence[int], destination: int | Sequence[int]) -> Any:
    """Return a copy with the axes `source` at `destination`, and the rest in their order."""
    # An array whose axis i has size i shows the order that NumPy would give.
    order = np.moveaxis(np.empty(range(tensor.ndim)), source, destination).shape
    return F.transpose(tensor, axes=order)


def onehot_encode(indices: NDArray, out: NDArray) -> Any:
    """Fill the matrix `out` with a one-hot row for each of `indices`, and return it."""
    return F._onehot_encode(indices, out, out=out)


def split_v2(
    ary: NDArray, indices_or_sections: Any, axis: int = 0, squeeze_axis: bool = False
) -> Any:
    """Cut an axis into a number of equal parts, or at a tuple of positions."""
    return ary.split_v2(indices_or_sections, axis, squeeze_axis)


def histogram(a: NDArray, bins: int | NDArray = 10, range: Sequence[float] | None = None) -> Any:
    """Return counts and edges. `bins` has the edges, or is a number of equal bins over `range`.

    The counts are int64. With a number and no range, the bins span the data and both results are
    float32.
    """
    if isinstance(bins, NDArray):
        return F._histogram(a, bins)
    if not isinstance(bins, int | np.integer):
        raise ValueError(f"histogram: expected an integer or NDArray for bins, got {bins!r:.200}")
    if range is None:
        return tuple(map(array, np.histogram(a.asnumpy(), bins)))
    return F._histogram(a, bin_cnt=bins, range=range)


def waitall() -> None:
    """Return at once: every call has finished by the time it returns."""


class CachedOp:
    """Calls a graph on arrays, given in the order of the symbol's `list_inputs`.

    A call is recorded like any operator's. `flags` only tune MXNet's engine, and are ignored.
    """

    def __init__(self, sym: Any, flags: Iterable[tuple[str, Any]] = ()) -> None:
        self._names = sym.list_inputs()
        self._executable = Executable(sym._graph)

    def __call__(self, *args: NDArray, out: NDArray | list[NDArray] | None = None) -> Any:
        """Return the output, or a list if there are several. With `out`, write them there."""
        if len(args) != len(self._names):
            expected = f"{len(self._names)} inputs ({', '.join(self._names[:10])})"
            raise MXNetError(f"CachedOp: expected {expected}, got {len(args)}")
        for name, arg in zip(self._names, args, strict=True):
            if not isinstance(arg, NDArray):
                raise TypeError(f"CachedOp: expected NDArray for {name}, got {type(arg).__name__}")
        results = self._executable(args)
        if out is None:
            return results[0] if len(results) == 1 else results
        if len(_as_list(out)) != len(results):
            raise MXNetError(f"CachedOp: expected {len(results)} arrays for out")
        for result, target in zip(results, _as_list(out), strict=True):
            result.copyto(target)
        return out


_pickling.publish(globals())
