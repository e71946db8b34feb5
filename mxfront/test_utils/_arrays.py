"""Random shapes and arrays, from NumPy's global stream so that `np.random.seed` fixes them."""

# ruff: noqa: NPY002

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from mxfront._core.devices import Context
from mxfront._ops.registry import Array
from mxfront.ndarray._array import check_dense
from mxfront.ndarray.ndarray import NDArray, array


def default_dtype() -> type[np.float32]:
    """Return the dtype of test arrays."""
    return np.float32


def random_arrays(*shapes: Sequence[int]) -> Any:
    """Return standard normal NumPy arrays: one for one shape, and otherwise a list."""
    arrays = [np.asarray(np.random.standard_normal(shape), default_dtype()) for shape in shapes]
    return arrays[0] if len(arrays) == 1 else arrays


def random_uniform_arrays(
    *shapes: Sequence[int], low: float = 0.0, high: float = 1.0, dtype: DTypeLike = np.float32
) -> list[Any]:
    """Return a list of NumPy arrays that are uniform from `low` to `high`."""
    return [np.random.uniform(low, high, shape).astype(dtype) for shape in shapes]


def random_sample(population: Sequence[Any], k: int) -> list[Any]:
    """Return `k` distinct members of `population`, drawn by Python's `random`."""
    return random.sample(list(population), k)


def rand_ndarray(
    shape: Sequence[int],
    stype: str = "default",
    density: float | None = None,
    dtype: DTypeLike | None = None,
    modifier_func: Callable[[Any], Any] | None = None,
    shuffle_csr_indices: bool = False,
    distribution: str | None = None,
    ctx: Context | None = None,
) -> NDArray:
    """Return a standard normal array.

    Only `dtype` and `ctx` bear on a dense array, as in MXNet; the other options describe sparse
    storage, which is not supported.
    """
    check_dense(stype)
    return array(random_arrays(shape), ctx, dtype)


def _rand_shape(limits: Sequence[int], allow_zero_size: bool) -> tuple[int, ...]:
    return tuple(np.random.randint(0 if allow_zero_size else 1, limit + 1) for limit in limits)


def rand_shape_2d(dim0: int = 10, dim1: int = 10, allow_zero_size: bool = False) -> tuple[int, ...]:
    """Return two sizes, each up to its limit."""
    return _rand_shape((dim0, dim1), allow_zero_size)


def rand_shape_3d(
    dim0: int = 10, dim1: int = 10, dim2: int = 10, allow_zero_size: bool = False
) -> tuple[int, ...]:
    """Return three sizes, each up to its limit."""
    return _rand_shape((dim0, dim1, dim2), allow_zero_size)


def rand_shape_nd(num_dim: int, dim: int = 10, allow_zero_size: bool = False) -> tuple[int, ...]:
    """Return `num_dim` sizes, each up to `dim`."""
    return _rand_shape([dim] * num_dim, allow_zero_size)


def rand_coord_2d(x_low: int, x_high: int, y_low: int, y_high: int) -> tuple[int, int]:
    """Return a point with integer coordinates, each below its upper limit."""
    return np.random.randint(x_low, x_high), np.random.randint(y_low, y_high)


def np_reduce(
    dat: Array,
    axis: int | Sequence[int] | None,
    keepdims: bool,
    numpy_reduce_func: Callable[..., Any],
) -> Array:
    """Reduce over several axes, or over all for None, with a function that takes one at a time."""
    axes = range(dat.ndim) if axis is None else np.atleast_1d(axis).astype(int) % max(dat.ndim, 1)
    for each in sorted(map(int, axes), reverse=True):
        dat = numpy_reduce_func(dat, axis=each)
        dat = np.expand_dims(dat, each) if keepdims else dat
    return dat


def collapse_sum_like(a: Array, shape: Sequence[int]) -> Any:
    """Sum a NumPy array over the axes along which `shape` was broadcast to it."""
    padded = (1,) * (a.ndim - len(shape)) + tuple(shape)
    return a.sum(tuple(axis for axis, size in enumerate(padded) if size == 1)).reshape(shape)


def assign_each(the_input: ArrayLike, function: Callable[[Any], Any] | None) -> Any:
    """Return `function` of each element, in float64; or, for no function, a copy."""
    if function is None:
        return np.array(the_input)
    return np.vectorize(function, otypes=[float])(the_input)


def assign_each2(input1: Array, input2: Array, function: Callable[[Any, Any], Any] | None) -> Any:
    """Return `function` of each pair of elements, in float64; or, for none, a copy of `input1`."""
    if function is None:
        return np.array(input1)
    if input1.shape != input2.shape:
        raise AssertionError(f"the shapes {input1.shape} and {input2.shape} differ")
    return np.vectorize(function, otypes=[float])(input1, input2)


def new_sym_matrix_with_real_eigvals_nd(shape: Sequence[int]) -> Any:
    """Return a stack of random symmetric matrices, whose eigenvalues are well apart."""
    basis = np.linalg.qr(np.random.standard_normal(shape))[0]
    return (basis * _eigenvalues(shape)) @ basis.mT


def new_matrix_with_real_eigvals_nd(shape: Sequence[int]) -> Any:
    """Return a stack of random matrices, whose eigenvalues are real and well apart."""
    basis = np.linalg.qr(np.random.standard_normal(shape))[0]
    triangle = np.triu(np.random.uniform(-1, 1, shape), 1) + np.eye(shape[-1]) * _eigenvalues(shape)
    return basis @ triangle @ basis.mT


def _eigenvalues(shape: Sequence[int]) -> Array:
    return np.arange(1, shape[-1] + 1) + np.random.uniform(0, 0.5, (*shape[:-2], 1, shape[-1]))
