"""Where an operator's elements come from, so that a fused kernel can read them where they lie.

A rule in these tables works on *outlines*: NumPy arrays that have strides, which count elements,
and no memory. It shows what the operator does by taking views of them.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from mxfront._ops.attribute_types import Ints
from mxfront._ops.operation import Operation
from mxfront._ops.registry import Array, Table

_NOTHING = np.empty(1, np.dtype([]))


class Factors(NamedTuple):
    """A product of stacks of matrices: result = (left * scale) @ right.

    Each is a view of an outline. Those of the factors come with the position of that input.
    """

    left: tuple[int, Array]
    right: tuple[int, Array]
    result: Array
    scale: float = 1


# Its outputs, in any shape, as views of its first input: from the operation, the first output's
# shape, and an outline for each input. The gradient must be the way back. See also `RESHAPES`.
VIEWS: Table[Callable[..., Any]] = Table()
# The product that it is, or None: from its attrs, and an outline for each input and the output.
PRODUCTS: Table[Callable[..., Factors | None]] = Table()


def own_view(operation: Operation, shape: Ints, *outlines: Array) -> Any:
    """The `VIEWS` rule of an operator whose NumPy kernel gives views."""
    supplied = dict.fromkeys(operation.op.supplied, shape)
    return operation.op(*outlines, **operation.attrs, **supplied)


def outline(shape: Ints) -> Array:
    """Return the outline of a dense array."""
    return as_strided(_NOTHING, shape, [math.prod(shape[i + 1 :]) for i in range(len(shape))])


class Places(NamedTuple):
    """For the elements of one array, in order, their positions in another that is flattened.

    They form a grid. Its `runs` are a size and a stride for each axis, the slowest first.
    """

    start: int
    runs: tuple[tuple[int, int], ...]

    @classmethod
    def grid(cls, start: int, runs: Iterable[tuple[int, int]]) -> "Places":
        """Return places in their simplest form, with as few runs as possible."""
        merged: list[tuple[int, int]] = []
        for size, stride in runs:
            if merged and merged[-1][1] == size * stride:
                merged[-1] = merged[-1][0] * size, stride
            elif size > 1:
                merged.append((size, stride))
        return cls(start, tuple(merged))

    @classmethod
    def dense(cls, size: int) -> "Places":
        """Return the places of an array in itself."""
        return cls.grid(0, [(size, 1)])

    @classmethod
    def of(cls, view: Any) -> "Places | None":
        """Return the places of a view in its outline, unless it is a copy or runs backwards."""
        source = view
        while getattr(source, "base", None) is not None:
            source = source.base
        if source is not _NOTHING or min(view.strides, default=0) < 0:
            return None
        start = view.ctypes.data - _NOTHING.ctypes.data
        return cls.grid(start, zip(view.shape, view.strides, strict=True))

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(size for size, _ in self.runs)

    def through(self, outer: "Places") -> "Places | None":
        """Follow these places on, given those of the array that they lie in, if a grid results."""
        axes, unit = [], 1  # Those of `outer`, the fastest first, each with its step in the order.
        for size, stride in reversed(outer.runs):
            axes.append((size, stride, unit))
            unit *= size
        reached = [self.start // unit % size for size, _, unit in axes]
        start = sum(at * stride for at, (_, stride, _) in zip(reached, axes, strict=True))
        runs = []
        for count, first_step in reversed(self.runs):
            left, step = count, first_step
            for i, (size, stride, unit) in enumerate(axes):
                if left > 1 and unit <= step < unit * size and step % unit == 0:
                    multiple = step // unit
                    part = min(left, -(-size // multiple))
                    if left % part:
                        return None
                    runs.append((part, multiple * stride))
                    reached[i] += (part - 1) * multiple
                    left, step = left // part, step * part
            if left > 1 and step:
                return None
            runs.append((left, 0))
        if any(at >= size for at, (size, _, _) in zip(reached, axes, strict=True)):
            return None
        return Places.grid(outer.start + start, reversed(runs))

    def inverse(self) -> "Places | None":
        """Return the places of the other array in this one, if both have the same elements."""
        steps = outline(tuple(size for size, _ in self.runs)).strides
        runs = sorted(zip(self.runs, steps, strict=True), key=lambda pair: -pair[0][1])
        if Places.grid(self.start, [run for run, _ in runs]) != Places.dense(self.size):
            return None
        return Places.grid(0, [(size, step) for (size, _), step in runs])

    def matrices(self, rows: int, columns: int) -> "tuple[Places, int, int] | None":
        """Take these as a stack of matrices. Return their starts and both strides, if they have."""
        axes = (self.size // (rows * columns), rows * columns), (rows, columns), (columns, 1)
        starts, down, across = (Places.grid(0, [axis]).through(self) for axis in axes)
        if not (starts and down and across) or len(down.runs) > 1 or len(across.runs) > 1:
            return None
        return starts, sum(run[1] for run in down.runs), sum(run[1] for run in across.runs)

    def within(self, array: Array) -> Array:
        """Return the view of these places in a dense array, with an axis for each run."""
        sizes, strides = [size for size, _ in self.runs], [stride for _, stride in self.runs]
        item = array.itemsize
        return np.ndarray(sizes, array.dtype, array, self.start * item, [n * item for n in strides])

    def add_to(self, array: Array, values: Array) -> None:
        """Add each of some values at its place in a dense array."""
        repeated = tuple(i for i, (_, stride) in enumerate(self.runs) if not stride)
        distinct = Places(self.start, tuple(run for run in self.runs if run[1]))
        target = distinct.within(array)
        target += values.reshape([size for size, _ in self.runs]).sum(repeated)
