"""Questions about arrays, and the names that NumPy had when MXNet copied them."""

import builtins
from typing import Any

import numpy as np

from mxfront._core.namespaces import export_own
from mxfront._ir.lowering import Placeholder
from mxfront.numpy._function import Tensor
from mxfront.numpy._methods import namespace
from mxfront.numpy._moving import values_of

NAN = NaN = np.nan
PINF, NINF, PZERO, NZERO = np.inf, -np.inf, 0.0, -0.0
bool = builtins.bool


def shape(a: Tensor) -> tuple[int, ...]:
    """Return the sizes of the axes."""
    return a.shape if isinstance(a, Placeholder) else tuple(np.shape(values_of(a)))


def ndim(a: Tensor) -> int:
    """Return the number of axes."""
    return len(shape(a))


def size(a: Tensor, axis: int | None = None) -> int:
    """Return the number of elements, in all or along one axis."""
    if isinstance(a, Placeholder):
        return a.size if axis is None else a.shape[axis]
    return np.size(values_of(a), axis)


def shares_memory(a: Tensor, b: Tensor, max_work: Any = None) -> builtins.bool:
    """Say whether two arrays have an element in common."""
    return np.shares_memory(values_of(a), values_of(b))


def may_share_memory(a: Tensor, b: Tensor, max_work: Any = None) -> builtins.bool:
    """Say whether the memory of two arrays overlaps. For ours, the answer is exact."""
    return np.may_share_memory(values_of(a), values_of(b))


def msort(a: Tensor) -> Tensor:
    """Like `sort`, along the first axis."""
    return namespace().sort(a, 0)


def in1d(ar1: Tensor, ar2: Tensor, assume_unique: Any = False, invert: Any = False) -> Tensor:
    """Like `isin`, giving a vector."""
    return namespace().isin(ar1, ar2, assume_unique, invert).ravel()


export_own(globals(), "NAN", "NaN", "NINF", "NZERO", "PINF", "PZERO", "bool")
