"""Reductions, running totals and differences."""

from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from mxfront._core.namespaces import export_own
from mxfront._ops.inference import with_size
from mxfront._ops.registry import Function
from mxfront.array_api._creation import full
from mxfront.array_api._function import accumulating, alike, differentiable, gradient_free, is_taped
from mxfront.numpy._methods import named

Axes: TypeAlias = int | tuple[int, ...] | None


def _reduction(compute: Function, summary: str) -> Function:
    def reduce(x: Any, /, *, axis: Axes = None, keepdims: bool = False) -> Any:
        return compute(x, axis=axis, keepdims=keepdims)

    return named(reduce, compute.__name__.lstrip("_"), f"Return {summary} along some axes, or all.")


def _total(compute: Function, summary: str) -> Function:
    def reduce(x: Any, /, *, axis: Axes = None, dtype: Any = None, keepdims: bool = False) -> Any:
        return compute(x, axis=axis, dtype=dtype, keepdims=keepdims)

    return named(reduce, compute.__name__, f"Return {summary} along some axes, or all.")


def _count_nonzero(x: Any, **kwargs: Any) -> Any:
    count = np.count_nonzero(x, **kwargs)
    return np.asarray(count) if type(count) is int else count  # As NumPy 2.2 gives it.


all = gradient_free(_reduction(np.all, "whether every element is true"))
any = gradient_free(_reduction(np.any, "whether some element is true"))
count_nonzero = gradient_free(_reduction(_count_nonzero, "how many elements are not zero"))
max = differentiable(_reduction(np.max, "the largest element"))
min = differentiable(_reduction(np.min, "the smallest element"))
mean = accumulating(_reduction(np.mean, "the mean"))
sum = accumulating(_total(np.sum, "the sum"))
prod = accumulating(_total(np.prod, "the product"))


@accumulating
def var(x: Any, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False) -> Any:
    """Return the squared deviations' sum, divided by their number less `correction`."""
    return np.var(x, axis=axis, ddof=correction, keepdims=keepdims)


@accumulating
def std(x: Any, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False) -> Any:
    """Return the square root of `var`."""
    return np.std(x, axis=axis, ddof=correction, keepdims=keepdims)


def _cumulative(compute: Function, on_tape: Function, initial: int, summary: str) -> Function:
    def scan(
        x: Any, /, *, axis: int | None = None, dtype: Any = None, include_initial: bool = False
    ) -> Any:
        if not is_taped(x):
            return compute(x, axis=axis, dtype=dtype, include_initial=include_initial)
        if axis is None and x.ndim > 1:
            raise ValueError(f"{compute.__name__}: an array of {x.ndim} axes needs an axis")
        x = x if x.ndim else x.reshape(1)
        axis = normalize_axis_index(axis or 0, x.ndim)
        result = on_tape(x, axis, dtype)
        if not include_initial:
            return result
        start = full(with_size(x.shape, axis, 1), initial, dtype=result.dtype, device=x.ctx)
        return np.concatenate([start, result], axis)

    return accumulating(named(scan, compute.__name__, f"Return {summary} along an axis."))


cumulative_sum = _cumulative(np.cumulative_sum, np.cumsum, 0, "the running sums")
cumulative_prod = _cumulative(np.cumulative_prod, np.cumprod, 1, "the running products")


@differentiable
def diff(x: Any, /, n: int = 1, *, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    """Return the differences of neighbours along an axis, taken `n` times.

    Beyond the standard, `n` may come by position, as scikit-learn gives it.
    """
    if prepend is not None or append is not None:
        parts = alike(*(part for part in (prepend, x, append) if part is not None))
        edge = list(x.shape)
        edge[axis] = 1
        x = np.concatenate([p if np.shape(p) else np.broadcast_to(p, edge) for p in parts], axis)
    return np.diff(x, n, axis)


export_own(globals())
