"""What the ONNX rules of many families share: open sizes, moving axes, and diagonals."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mxfront._ops.exporting import Model, Size, Tensor


def is_open(number: Any) -> bool:
    """Say whether a size, or a number in an attribute, is a tensor."""
    return hasattr(number, "fixed")


def least(W: Model, a: Size, b: Size) -> Size:
    """Return the smaller of two sizes."""
    return W.Min(a, b) if is_open(a) or is_open(b) else min(a, b)


def most(W: Model, a: Size, b: Size) -> Size:
    """Return the greater of two sizes."""
    return W.Max(a, b) if is_open(a) or is_open(b) else max(a, b)


def widened(W: Model, x: Tensor) -> Tensor:
    """Return float16 as float32."""
    return W.cast(x, np.float32) if x.dtype is np.float16 else x


def flat(W: Model, x: Tensor) -> Tensor:
    """Return the elements as a vector."""
    return x if x.ndim == 1 else W.reshape(x, [-1])


def along(W: Model, x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    """Return a tensor and an axis from the front. Without one, the tensor counts as a vector."""
    return (flat(W, x), 0) if axis is None or not x.ndim else (x, axis % x.ndim)


def unsqueezed(W: Model, x: Tensor, axes: Iterable[int]) -> Tensor:
    """Insert axes of size 1, at these places of the result."""
    axes = list(axes)
    return W.Unsqueeze(x, axes=sorted(i % (x.ndim + len(axes)) for i in axes)) if axes else x


def squeezed(W: Model, x: Tensor, axes: Iterable[int]) -> Tensor:
    """Remove axes of size 1."""
    axes = sorted(i % x.ndim for i in axes)
    return W.Squeeze(x, axes=axes) if axes else x


def moved(W: Model, x: Tensor, axes: Iterable[int], at: int) -> Tensor:
    """Move some axes, so that `at` of the others come before them."""
    axes = [axis % x.ndim for axis in axes]
    others = [axis for axis in range(x.ndim) if axis not in axes]
    return W.transpose(x, [*others[:at], *axes, *others[at:]])


def swapped(W: Model, x: Tensor, first: int = -2, second: int = -1) -> Tensor:
    """Exchange two axes."""
    order = list(range(x.ndim))
    order[first], order[second] = order[second], order[first]
    return W.transpose(x, order)


def flipped(W: Model, x: Tensor, axes: Iterable[int]) -> Tensor:
    """Reverse some axes."""
    for axis in axes:
        x = W.slice(x, axis, None, None, -1)
    return x


def lined_up(W: Model, x: Tensor, axes: Sequence[int]) -> Tensor:
    """Merge some axes into a last one."""
    x, rest = moved(W, x, axes, x.ndim), x.ndim - len(axes)
    return W.reshape(x, [*x.shape[:rest], math.prod(x.shape[rest:])])


def stacked_up(W: Model, parts: Sequence[Tensor], axis: int) -> Tensor:
    """Join tensors along a new axis."""
    return W.Concat(*[unsqueezed(W, x, [axis]) for x in parts], axis=axis)


def broadcast_shape(W: Model, *shapes: Sequence[Size]) -> list[Size]:
    """Return the shape to which NumPy would broadcast some."""
    result: list[Size] = [1] * max(map(len, shapes))
    for shape in shapes:
        for i, size in enumerate(shape, len(result) - len(shape)):
            if is_open(size) and is_open(result[i]):
                result[i] = size if size is result[i] else W.Where(size == 1, result[i], size)
            elif (is_open(size) or size != 1) and (is_open(result[i]) or result[i] == 1):
                result[i] = size
    return result


def counting(W: Model, shape: Sequence[Size], axis: int) -> Tensor:
    """Return the positions along one axis of a shape, ready to be broadcast to that."""
    return unsqueezed(W, W.arange(shape[axis]), range(1, len(shape) - axis % len(shape)))


def grids(W: Model, shape: Sequence[Size], axes: Iterable[int]) -> list[Tensor]:
    """Return every element's position along each of some axes."""
    return [W.expand(counting(W, shape, axis), shape) for axis in axes]


def offsets(W: Model, rows: Size, columns: Size) -> Tensor:
    """Return how far each element of a matrix lies above the main diagonal."""
    return W.arange(columns) - counting(W, (rows, columns), 0)


def one_side(W: Model, x: Tensor, k: Size, upper: bool) -> Tensor:
    """Do as `np.triu` or `np.tril` does."""
    if W.has("Trilu"):
        return W.Trilu(x, k, upper=upper)
    above = offsets(W, *x.shape[-2:])
    return W.Where(above >= k if upper else above <= k, x, 0)


def diagonal(W: Model, x: Tensor, k: int, axes: Sequence[int] = (-2, -1)) -> Tensor:
    """Return the k-th diagonal of two axes as a new last one."""
    rows, columns = (x.shape[axis] for axis in axes)
    steps = W.arange(most(W, least(W, rows + min(k, 0), columns - max(k, 0)), 0))
    places = steps * (columns + 1) + (k if k >= 0 else columns * -k)
    return W.Gather(lined_up(W, x, axes), places, axis=x.ndim - 2)


def on_diagonal(W: Model, x: Tensor, k: int) -> Tensor:
    """Return square matrices with the vectors of the last axis on their k-th diagonals."""
    if k:
        x = W.Pad(x, [*[0] * (x.ndim - 1), max(k, 0), *[0] * (x.ndim - 1), max(-k, 0)])
    return W.Where(offsets(W, x.shape[-1], x.shape[-1]) == k, unsqueezed(W, x, [-2]), 0)
