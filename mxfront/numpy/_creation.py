"""Making arrays."""

import operator
from functools import partial
from typing import Any

import numpy as np

from mxfront._accel import array as core
from mxfront._modes import QUIET, modes
from mxfront.ndarray._nested import assembled, holds_gradient
from mxfront.numpy import _array
from mxfront.numpy._array import cast, dtype_of, from_values
from mxfront.numpy._function import Operand, Tensor, Tensors, function
from mxfront.numpy._moving import checked, values_of, viewed
from mxfront.numpy._ranges import counted, spaced
from mxfront.numpy._shaping import broadcast_to, copy
from mxfront.ops.registry import Function
from mxfront.symbol import Symbol

__all__ = [
    "arange",
    "array",
    "asanyarray",
    "asarray",
    "ascontiguousarray",
    "bartlett",
    "blackman",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "genfromtxt",
    "hamming",
    "hanning",
    "identity",
    "indices",
    "linspace",
    "logspace",
    "meshgrid",
    "ones",
    "ones_like",
    "tri",
    "zeros",
    "zeros_like",
]


def _check_order(order: str) -> None:
    if order != "C":
        raise NotImplementedError(f"arrays are always in the order C, not {order}")


def _made(make: Function, *args: Any, dtype: Any, ctx: Any, **kwargs: Any) -> Any:
    """Return what a NumPy function makes, in float32 by default."""
    dtype = dtype_of(dtype)
    values = QUIET.copy().run(checked, make, *map(values_of, args), dtype=dtype, **kwargs)
    return from_values(values, ctx)


def array(object: Any, dtype: Any = None, ctx: Any = None, *, ndmin: int = 0) -> Any:
    """Return a new array of some values. By default it is float32, or like a given array."""
    if isinstance(object, core.Array) and not modes.symbolic:
        source = _array.asarray(object)
        made = cast(source, dtype_of(dtype, source.dtype)).copyto(ctx or source.ctx)
        return viewed(made, (1,) * (ndmin - made.ndim) + made.shape) if ndmin else made
    return assembled(object, lambda: _values(object, dtype, ctx, ndmin=ndmin or None))


@function("_npi_array")
def _values(object: Any, dtype: Any = None, ctx: Any = None, *, ndmin: int | None = None) -> Any:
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


def asarray(a: Any, dtype: Any = None, ctx: Any = None) -> Any:
    """Like `array`, but an array of ours is copied only to convert it, and keeps its gradient."""
    if isinstance(a, Symbol):
        return a if dtype is None else a.astype(dtype)
    if not isinstance(a, core.Array):
        return array(a, dtype, ctx)
    return cast(_array.asarray(a), dtype_of(dtype, a._type)).as_in_ctx(ctx or a._context)


asanyarray = ascontiguousarray = asarray


@function()
def zeros(shape: Any, dtype: Any = None, order: str = "C", ctx: Any = None) -> Any:
    """Return an array of zeros; float32 by default."""
    _check_order(order)
    return _made(np.zeros, shape, dtype=dtype, ctx=ctx)


@function()
def ones(shape: Any, dtype: Any = np.float32, order: str = "C", ctx: Any = None) -> Any:
    """Return an array of ones."""
    _check_order(order)
    return _made(np.ones, shape, dtype=dtype, ctx=ctx)


def empty(shape: Any, dtype: Any = np.float32, order: str = "C", ctx: Any = None) -> Any:
    """Return an array whose values are still to be set."""
    _check_order(order)
    return zeros(shape, dtype, ctx=ctx)


@function("_npi_full")
def _full(shape: Any, value: Any, dtype: Any, ctx: Any = None) -> Any:
    return _made(np.full, shape, np.asarray(value), dtype=dtype, ctx=ctx)


def full(
    shape: Any, fill_value: Any, dtype: Any = None, order: str = "C", ctx: Any = None,
    out: Any = None,
) -> Any:  # fmt: skip
    """Return an array that is filled with a number, or with copies of an array."""
    _check_order(order)
    if isinstance(fill_value, core.Array | Symbol) or (
        modes.recording and holds_gradient(fill_value)
    ):
        result = broadcast_to(asarray(fill_value, dtype, ctx), shape)
    else:
        is_bool = dtype is None and isinstance(fill_value, bool | np.bool_)
        result = _full(shape, fill_value, dtype_of(bool if is_bool else dtype), ctx)
    return result if out is None else copy(result, out=out)


@function("_npi_full_like")
def _full_like(
    a: Tensor, fill_value: Operand, dtype: Any = None, ctx: Any = None, out: Any = None
) -> Any:
    return full(a.shape, fill_value, dtype_of(dtype, a._type), ctx=ctx or a._context)


def full_like(
    a: Any, fill_value: Any, dtype: Any = None, order: str = "C", ctx: Any = None,
    out: Any = None,
) -> Any:  # fmt: skip
    """Like `full`, with the shape of `a`, and by default its dtype."""
    _check_order(order)
    return _full_like(a, fill_value, dtype, ctx, out)


def zeros_like(
    a: Any, dtype: Any = None, order: str = "C", ctx: Any = None, out: Any = None
) -> Any:
    """Return zeros with the shape of `a`, and by default its dtype."""
    return full_like(a, 0, dtype, order, ctx, out)


def ones_like(a: Any, dtype: Any = None, order: str = "C", ctx: Any = None, out: Any = None) -> Any:
    """Return ones with the shape of `a`, and by default its dtype."""
    return full_like(a, 1, dtype, order, ctx, out)


@function()
def empty_like(
    prototype: Tensor, dtype: Any = None, order: str = "C", subok: bool = False, shape: Any = None
) -> Any:
    """Like `empty`, by default with the shape and dtype of `prototype`."""
    shape = prototype.shape if shape is None else shape
    order = "C" if order in ("A", "K") else order
    return empty(shape, dtype_of(dtype, prototype._type), order, prototype._context)


@function("_npi_arange")
def _arange(start: Any, stop: Any, step: Any = 1, dtype: Any = None, ctx: Any = None) -> Any:
    def make(*bounds: Any, dtype: Any) -> Any:  # Steps in a narrow dtype would add up errors.
        exact = dtype if issubclass(dtype, np.integer) else np.float64
        return np.arange(*bounds, dtype=exact).astype(dtype, copy=False)

    return _made(make, start, stop, step, dtype=dtype, ctx=ctx)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None, ctx: Any = None) -> Any:
    """Return `start`, `start + step` and so on, short of `stop`. One bound alone is `stop`."""
    if step == 0:
        raise ZeroDivisionError("arange: the step is 0")
    start, stop = (0, start) if stop is None else (start, stop)
    step = 1 if step is None else step
    return counted(lambda: _arange(start, stop, step, dtype_of(dtype), ctx), start, step)


@function("_npi_linspace")
def _linspace(
    start: Any, stop: Any, num: int, endpoint: bool, dtype: Any, ctx: Any = None, axis: Any = None
) -> Any:
    return _made(np.linspace, start, stop, num, endpoint, dtype=dtype, ctx=ctx, axis=axis or 0)


def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False,
    dtype: Any = None, axis: int = 0, ctx: Any = None,
) -> Any:  # fmt: skip
    """Return `num` evenly spaced numbers; with `retstep`, their spacing too."""
    steps = num - bool(endpoint)
    make = partial(_linspace, start, stop, num, endpoint, dtype_of(dtype), ctx, axis or None)
    result = spaced(make, start, stop, steps, axis)
    return (result, (stop - start) / steps if steps > 0 else np.nan) if retstep else result


@function("_npi_logspace")
def _logspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: Any = 10.0,
    dtype: Any = None, axis: int | None = None, ctx: Any = None,
) -> Any:  # fmt: skip
    bounds = start, stop, num, endpoint, base
    return _made(np.logspace, *bounds, dtype=dtype, ctx=ctx, axis=axis or 0)


def logspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: Any = 10.0,
    dtype: Any = None, axis: int = 0, ctx: Any = None,
) -> Any:  # fmt: skip
    """Return `base` to the powers that `linspace` gives."""
    if modes.recording and holds_gradient((start, stop, base)):
        powers = linspace(start, stop, num, endpoint, dtype=np.float64, axis=axis, ctx=ctx)
        return cast(base**powers, dtype_of(dtype))
    return _logspace(start, stop, num, endpoint, base, dtype, axis or None, ctx)


@function()
def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = np.float32, ctx: Any = None) -> Any:
    """Return a matrix with ones on the diagonal that is `k` above the main one."""
    return _made(np.eye, N, M, k, dtype=dtype, ctx=ctx)


@function("_npi_identity")
def _identity(shape: Any, dtype: Any = None, ctx: Any = None) -> Any:
    return _made(np.eye, *shape, dtype=dtype, ctx=ctx)


def identity(n: int, dtype: Any = None, ctx: Any = None) -> Any:
    """Return the identity matrix."""
    return _identity((operator.index(n),) * 2, dtype_of(dtype), ctx)


@function()
def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = None, ctx: Any = None) -> Any:
    """Return a matrix with ones on and below the diagonal that is `k` above the main one."""
    return _made(np.tri, N, M, k, dtype=dtype, ctx=ctx)


@function()
def indices(dimensions: Any, dtype: Any = np.int32, ctx: Any = None) -> Any:
    """Return, for each axis of a grid, every point's position along it."""
    return _made(np.indices, dimensions, dtype=dtype_of(dtype, np.int32), ctx=ctx)


def _window(make: Function) -> Function:
    def window(M: int, dtype: Any = np.float32, ctx: Any = None) -> Any:
        return _made(lambda dtype: make(M).astype(dtype), dtype=dtype, ctx=ctx)

    window.__name__ = window.__qualname__ = make.__name__
    window.__doc__ = f"Return the {make.__name__.title()} window of `M` points."
    return function()(window)


bartlett, blackman = _window(np.bartlett), _window(np.blackman)
hamming, hanning = _window(np.hamming), _window(np.hanning)


@function("_npi_meshgrid", outputs=lambda num_args, **_: num_args)
def _meshgrid(xi: Tensors, sparse: bool, indexing: str) -> Any:
    thin = checked(np.meshgrid, *map(values_of, xi), sparse=True, indexing=indexing, copy=False)
    lines = [viewed(x, line.shape) for x, line in zip(xi, thin, strict=True)]
    shape = np.broadcast_shapes(*(line.shape for line in lines))
    return [line.copy() if sparse else broadcast_to(line, shape) for line in lines]


def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> Any:
    """Return the coordinates of the grid that some vectors span. They are always copies."""
    return _meshgrid(xi, sparse, indexing)


def genfromtxt(*args: Any, ctx: Any = None, **kwargs: Any) -> Any:
    """Read a table of numbers from text, as NumPy's function does; float64 by default."""
    kwargs.setdefault("encoding", "utf-8-sig")
    return from_values(np.genfromtxt(*args, **kwargs), ctx)
