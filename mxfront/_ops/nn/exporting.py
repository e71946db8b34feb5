"""What the ONNX rules of several families of layers share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mxfront._ops.exporting import Model, Size, Tensor


def wide(W: Model, x: Tensor) -> Tensor:
    """Return a tensor in the dtype in which the kernels work on it, as `widened` does."""
    return W.cast(x, np.float32) if x.dtype is np.float16 else x


def is_fixed(*sizes: Size) -> bool:
    """Say whether no size is open."""
    return all(isinstance(size, int) for size in sizes)


def at_least(W: Model, size: Size, least: int) -> Size:
    """Return the greater of a size and a number."""
    return max(size, least) if is_fixed(size) else W.Max(size, least)


def moved(W: Model, x: Tensor, source: int, destination: int) -> Tensor:
    """Move one axis, as NumPy's `moveaxis` does."""
    order = list(range(x.ndim))
    order.insert(destination % x.ndim, order.pop(source))
    return W.transpose(x, order)


def with_axis_at(W: Model, x: Tensor, axis: int, place: int, apply: Callable[..., Any]) -> Tensor:
    """Apply what expects an axis in another place."""
    return moved(W, apply(moved(W, x, axis, place)), place, axis)


def joined(W: Model, parts: Sequence[Tensor], axis: int) -> Tensor:
    """Concatenate, with no node for one part."""
    return W.Concat(*parts, axis=axis) if len(parts) > 1 else parts[0]


def lying_along(W: Model, vector: Tensor, axis: int, rank: int) -> Tensor:
    """Shape a vector to broadcast along one of so many axes."""
    return W.reshape(vector, [*vector.shape, *[1] * (rank - 1 - axis % rank)])


def padded(W: Model, x: Tensor, padding: Sequence[Size], fill: float = -0.0) -> Tensor:
    """Pad the last axes: first all their leading sides, then all the trailing ones.

    ONNX Runtime merges a padding of +0 into a pooling that follows, even where that changes a
    maximum or is more than pooling allows. It leaves one of -0 alone.
    """
    if is_fixed(*padding) and not any(padding):
        return x
    rank = len(padding) // 2
    others = [0] * (x.ndim - rank)
    return W.Pad(x, [*others, *padding[:rank], *others, *padding[rank:]], fill)
