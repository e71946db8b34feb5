"""Making arrays."""

import operator
from functools import partial
from typing import Any

import numpy as np

from mxfront._core.modes import QUIET, modes
from mxfront._core.namespaces import export_own
from mxfront._ir.lowering import has_open, is_exporting
from mxfront._ops.numpy import creation
from mxfront._ops.numpy.moves import hollow
from mxfront._ops.registry import Function, Operator
from mxfront.ndarray._nested import assembled, holds_gradient
from mxfront.numpy import _array
from mxfront.numpy._array import ARRAYS, cast, dtype_of, from_values
from mxfront.numpy._function import F, Operand, Out, Tensor, Tensors, function
from mxfront.numpy._methods import Ctx, DTypeArg, Sizes, named
from mxfront.numpy._moving import broadcast_shapes, checked, values_of, viewed
from mxfront.numpy._ranges import counted, spaced
from mxfront.numpy._shaping import broadcast_to, copy
from mxfront.symbol import Symbol


def _check_order(order: str) -> None:
    if order != "C":
        raise NotImplementedError(f"arrays are always in the order C, not {order}")


def _made(op: Operator, dtype: DTypeArg, ctx: Ctx, **attrs: Any) -> Tensor:
    """Return what a primitive without inputs makes, in float32 by default."""
    attrs = {key: values_of(value) for key, value in attrs.items()}
    if modes.lowering:
        return getattr(F, op.name)(dtype=dtype_of(dtype), **attrs)
    # Bounds and shapes often differ from call to call, so a plan for each would not pay.
    return from_values(QUIET.copy().run(checked, op.kernel, dtype=dtype_of(dtype), **attrs), ctx)


def array(object: Any, dtype: DTypeArg = None, ctx: Ctx = None, *, ndmin: int = 0) -> Tensor:
    """Return a new array of some values. By default it is float32, or like a given array."""
    if modes.lowering and is_exporting() and not isinstance(object, (*ARRAYS, np.ndarray)):
        object = cast(modes.lowering.as_array(object, _array.DIALECT), dtype_of(dtype))
    if isinstance(object, ARRAYS) and not modes.symbolic:
        source = _array.asarray(object)
        made = cast(source, dtype_of(dtype, source.dtype))
        made = F._copy(made) if modes.lowering else made.copyto(ctx or source.ctx)
        return viewed(made, (1,) * (ndmin - made.ndim) + made.shape) if ndmin else made
    return assembled(object, lambda: _values(object, dtype, ctx, ndmin=ndmin or None))


@function("_npi_array")
def _values(object: Any, dtype: Any = None, ctx: Ctx = None, *, ndmin: int | None = None) -> Tensor:
    if ndmin:
        return array(_values(object, dtype, ctx), ndmin=ndmin)
    if isinstance(object, np.ndarray) and dtype is None:
        dtype = object.dtype.newbyteorder("=")
    try:
        values = QUIET.copy().run(np.array, object, dtype_of(dtype))
    except OverflowError:  # MXNet lets integers wrap round.
        values = np.array(object).astype(dtype_of(dtype))
    except TypeError:
        if dtype is not None or not np.iscomplexobj(object):
            raise
        values = np.array(object, np.complex64)
    return from_values(values, ctx)


def asarray(a: Tensor, dtype: DTypeArg = None, ctx: Ctx = None) -> Tensor:
    """Like `array`, but an array of ours is copied only to convert it, and keeps its gradient."""
    if isinstance(a, Symbol):
        return a if dtype is None else a.astype(dtype)
    if not isinstance(a, ARRAYS):
        return array(a, dtype, ctx)
    result = cast(_array.asarray(a), dtype_of(dtype, a._type))
    return result if modes.lowering else result.as_in_ctx(ctx or a._context)


asanyarray = ascontiguousarray = asarray


@function()
def zeros(shape: Sizes, dtype: DTypeArg = None, order: str = "C", ctx: Ctx = None) -> Tensor:
    """Return an array of zeros; float32 by default."""
    _check_order(order)
    return _made(creation._blank, dtype, ctx, shape=shape)


@function()
def ones(shape: Sizes, dtype: DTypeArg = np.float32, order: str = "C", ctx: Ctx = None) -> Tensor:
    """Return an array of ones."""
    _check_order(order)
    return _made(creation._filled, dtype, ctx, shape=shape, value=1)


def empty(shape: Sizes, dtype: DTypeArg = np.float32, order: str = "C", ctx: Ctx = None) -> Tensor:
    """Return an array whose values are still to be set."""
    _check_order(order)
    return zeros(shape, dtype, ctx=ctx)


@function("_npi_full")
def _full(shape: Sizes, value: Any, dtype: DTypeArg, ctx: Ctx = None) -> Tensor:
    return _made(creation._filled, dtype, ctx, shape=shape, value=value)


def full(
    shape: Sizes, fill_value: Any, dtype: DTypeArg = None, order: str = "C", ctx: Ctx = None,
    out: Out = None,
) -> Tensor:  # fmt: skip
    """Return an array that is filled with a number, or with copies of an array."""
    _check_order(order)
    if isinstance(fill_value, (*ARRAYS, Symbol)) or (
        modes.recording and holds_gradient(fill_value)
    ):
        result = broadcast_to(asarray(fill_value, dtype, ctx), shape)
    else:
        is_bool = dtype is None and isinstance(fill_value, bool | np.bool_)
        result = _full(shape, fill_value, dtype_of(bool if is_bool else dtype), ctx)
    return result if out is None else copy(result, out=out)


@function("_npi_full_like")
def _full_like(
    a: Tensor, fill_value: Operand, dtype: DTypeArg = None, ctx: Ctx = None, out: Out = None
) -> Tensor:
    return full(a.shape, fill_value, dtype_of(dtype, a._type), ctx=ctx or a._context)


def full_like(
    a: Tensor, fill_value: Any, dtype: DTypeArg = None, order: str = "C", ctx: Ctx = None,
    out: Out = None,
) -> Tensor:  # fmt: skip
    """Like `full`, with the shape of `a`, and by default its dtype."""
    _check_order(order)
    return _full_like(a, fill_value, dtype, ctx, out)


def zeros_like(
    a: Tensor, dtype: DTypeArg = None, order: str = "C", ctx: Ctx = None, out: Out = None
) -> Tensor:
    """Return zeros with the shape of `a`, and by default its dtype."""
    return full_like(a, 0, dtype, order, ctx, out)


def ones_like(a: Any, dtype: Any = None, order: str = "C", ctx: Ctx = None, out: Out = None) -> Any:
    """Return ones with the shape of `a`, and by default its dtype."""
    return full_like(a, 1, dtype, order, ctx, out)


@function()
def empty_like(
    prototype: Tensor, dtype: Any = None, order: str = "C", subok: bool = False, shape: Any = None
) -> Tensor:
    """Like `empty`, by default with the shape and dtype of `prototype`."""
    shape = prototype.shape if shape is None else shape
    order = "C" if order in ("A", "K") else order
    return empty(shape, dtype_of(dtype, prototype._type), order, prototype._context)


@function("_npi_arange")
def _arange(start: Any, stop: Any, step: Any = 1, dtype: Any = None, ctx: Ctx = None) -> Tensor:
    return _made(creation._stepped, dtype, ctx, start=start, stop=stop, step=step)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None, ctx: Ctx = None) -> Any:
    """Return `start`, `start + step` and so on, short of `stop`. One bound alone is `stop`."""
    if step == 0:
        raise ZeroDivisionError("arange: the step is 0")
    start, stop = (0, start) if stop is None else (start, stop)
    step = 1 if step is None else step
    return counted(lambda: _arange(start, stop, step, dtype_of(dtype), ctx), start, step)


@function("_npi_linspace")
def _linspace(
    start: Any, stop: Any, num: int, endpoint: bool, dtype: Any, ctx: Ctx = None, axis: Any = None
) -> Tensor:
    bounds = {"start": start, "stop": stop, "num": num, "endpoint": endpoint}
    return _made(creation._spaced, dtype, ctx, axis=axis or 0, **bounds)


def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False,
    dtype: DTypeArg = None, axis: int = 0, ctx: Ctx = None,
) -> Any:  # fmt: skip
    """Return `num` evenly spaced numbers; with `retstep`, their spacing too."""
    steps = num - bool(endpoint)
    make = partial(_linspace, start, stop, num, endpoint, dtype_of(dtype), ctx, axis or None)
    result = spaced(make, start, stop, steps, axis)
    return (result, (stop - start) / steps if steps > 0 else np.nan) if retstep else result


@function("_npi_logspace")
def _logspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: Any = 10.0,
    dtype: DTypeArg = None, axis: int | None = None, ctx: Ctx = None,
) -> Tensor:  # fmt: skip
    bounds = {"start": start, "stop": stop, "num": num, "endpoint": endpoint}
    return _made(creation._spaced, dtype, ctx, base=base, axis=axis or 0, **bounds)


def logspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: Any = 10.0,
    dtype: DTypeArg = None, axis: int = 0, ctx: Ctx = None,
) -> Tensor:  # fmt: skip
    """Return `base` to the powers that `linspace` gives."""
    if modes.recording and holds_gradient((start, stop, base)):
        powers = linspace(start, stop, num, endpoint, dtype=np.float64, axis=axis, ctx=ctx)
        return cast(base**powers, dtype_of(dtype))
    return _logspace(start, stop, num, endpoint, base, dtype, axis or None, ctx)


@function()
def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = np.float32, ctx: Ctx = None) -> Any:
    """Return a matrix with ones on the diagonal that is `k` above the main one."""
    return _made(creation._banded, dtype, ctx, N=N, M=M, k=k)


@function("_npi_identity")
def _identity(shape: tuple[int, ...], dtype: DTypeArg = None, ctx: Ctx = None) -> Tensor:
    return eye(shape[0], shape[-1], dtype=dtype, ctx=ctx)


def identity(n: int, dtype: DTypeArg = None, ctx: Ctx = None) -> Tensor:
    """Return the identity matrix."""
    return _identity((n if has_open(n) else operator.index(n),) * 2, dtype_of(dtype), ctx)


@function()
def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = None, ctx: Ctx = None) -> Tensor:
    """Return a matrix with ones on and below the diagonal that is `k` above the main one."""
    return _made(creation._banded, dtype, ctx, N=N, M=M, k=k, lower=True)


@function()
def indices(dimensions: Sizes, dtype: DTypeArg = np.int32, ctx: Ctx = None) -> Tensor:
    """Return, for each axis of a grid, every point's position along it."""
    return _made(creation._grid, dtype_of(dtype, np.int32), ctx, shape=dimensions)


def _window(name: str) -> Function:
    def window(M: int, dtype: DTypeArg = np.float32, ctx: Ctx = None) -> Tensor:
        return _made(creation._window, dtype, ctx, function=name, M=M)

    return function()(named(window, name, f"Return the {name.title()} window of `M` points."))


bartlett, blackman, hamming, hanning = map(_window, ("bartlett", "blackman", "hamming", "hanning"))


@function("_npi_meshgrid", outputs=lambda num_args, **_: num_args)
def _meshgrid(xi: Tensors, sparse: bool, indexing: str) -> Any:
    thin = checked(
        np.meshgrid, *[hollow((0,))] * len(xi), sparse=True, indexing=indexing, copy=False
    )
    lines = [
        viewed(x, tuple(size or x.size for size in line.shape))
        for x, line in zip(xi, thin, strict=True)
    ]
    shape = broadcast_shapes(*(line.shape for line in lines))
    return [line.copy() if sparse else broadcast_to(line, shape) for line in lines]


def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> Any:
    """Return the coordinates of the grid that some vectors span. They are always copies."""
    return _meshgrid(xi, sparse, indexing)


def genfromtxt(*args: Any, ctx: Ctx = None, **kwargs: Any) -> Tensor:
    """Read a table of numbers from text, as NumPy's function does; float64 by default."""
    kwargs.setdefault("encoding", "utf-8-sig")
    return from_values(np.genfromtxt(*args, **kwargs), ctx)


export_own(globals())
