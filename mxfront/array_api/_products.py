"""Products of vectors, matrices and tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mxfront.array_api._function import alike, differentiable, is_taped, operand

__all__ = ["matmul", "matrix_transpose", "tensordot", "vecdot"]


@differentiable
def matmul(x1: Any, x2: Any, /) -> Any:
    """Return `x1 @ x2`."""
    return np.matmul(*alike(x1, x2))


def matrix_transpose(x: Any, /) -> Any:
    """Return a view with the last two axes exchanged."""
    return operand(x).mT


@differentiable
def tensordot(x1: Any, x2: Any, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2) -> Any:
    """Sum products over paired axes; given a number, over the last of `x1` and first of `x2`."""
    x1, x2 = alike(x1, x2)
    return np.tensordot(x1, x2, axes)


@differentiable
def vecdot(x1: Any, x2: Any, /, *, axis: int = -1) -> Any:
    """Return the dot products of the vectors along an axis. Those of `x1` are conjugated."""
    if not is_taped(x1) and not is_taped(x2):
        return np.vecdot(x1, x2, axis=axis)  # type: ignore[call-overload]
    left, right = (np.moveaxis(x, axis, -1) for x in alike(x1, x2))
    return np.matmul(left[..., None, :], right[..., None])[..., 0, 0]
