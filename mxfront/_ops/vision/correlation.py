"""Correlation: how well the patches of one image match displaced patches of another."""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Ints
from mxfront._ops.derivative import Ops, Value, calling
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Claims, Shape, Shapes, merge_shapes, same_float
from mxfront._ops.nn.common import require_positive
from mxfront._ops.nn.exporting import padded, wide
from mxfront._ops.nn.windows import Window, declared_window, window_counts
from mxfront._ops.registry import Array, Attrs, Routine, op
from mxfront._ops.vision.common import SPARE, SPARE_SHAPE, image_shape, op_with_spares

MAX_DISPLACEMENT = 512


class Search(NamedTuple):
    """The attributes of `Correlation`, and the walk over displacements that they describe."""

    kernel_size: int
    max_displacement: int
    stride1: int
    stride2: int
    pad_size: int
    is_multiply: bool

    @property
    def window(self) -> Window:
        """The window that holds a patch at all its displacements."""
        sizes = self.kernel_size + 2 * self.max_displacement, self.stride1, 1, self.pad_size
        kernel, stride, dilate, pad = ((size, size) for size in sizes)
        return declared_window(kernel, stride, dilate, pad, None)

    @property
    def shifts(self) -> range:
        """Where displaced patches start within the window."""
        return range(
            self.max_displacement % self.stride2, 2 * self.max_displacement + 1, self.stride2
        )

    def result_shape(self, data: Shape) -> Shape:
        """Return the output's shape, once the attributes are known to be valid."""
        require_positive(kernel_size=self.kernel_size, stride1=self.stride1, stride2=self.stride2)
        if self.kernel_size % 2 == 0:
            raise ValueError(f"expected an odd kernel_size, got {self.kernel_size}")
        if not 0 <= self.max_displacement <= MAX_DISPLACEMENT:
            raise ValueError(
                f"expected max_displacement from 0 to {MAX_DISPLACEMENT}, "
                f"got {self.max_displacement}"
            )
        return (data[0], len(self.shifts) ** 2, *window_counts(self.window, data[2:]))

    def pairs(self, counts: Ints) -> Iterator[tuple[Any, Any]]:
        """For each displacement, yield the keys of the pixels to compare in the padded images."""
        step = self.stride1 if self.kernel_size == 1 else 1
        spans = [(count - 1) * self.stride1 + self.kernel_size for count in counts]

        def key(*starts: int) -> Any:
            return (..., *(slice(a, a + n, step) for a, n in zip(starts, spans, strict=True)))

        first = key(self.max_displacement, self.max_displacement)
        return ((first, key(y, x)) for y, x in product(self.shifts, repeat=2))

    def patches(self, counts: Ints) -> tuple[Ints, list[Any]]:
        """Return the sizes of the compared pixels, and the key among them of each tap."""
        step = self.stride1 if self.kernel_size > 1 else 1
        height, width = ((count - 1) * step + 1 for count in counts)
        taps = product(range(self.kernel_size), repeat=2)
        keys = [np.s_[..., y : y + height : step, x : x + width : step] for y, x in taps]
        return (height + self.kernel_size - 1, width + self.kernel_size - 1), keys

    def padded(self, *images: Array) -> list[Array]:
        """Return images with their padding, in a dtype fit for sums."""
        return [self.window.padded(widened(image)) for image in images]

    def means(self, sums: Array, shape: Ints, channels: int) -> Array:
        """Turn sums over channels, one for each displacement, into means over patches."""
        total: Any = reduce(np.add, (sums[key] for key in self.patches(shape[2:])[1]))
        means: Array = total / (self.kernel_size**2 * channels)
        return means

    def slope(self, first: Array, second: Array, side: int) -> Any:
        """Return the derivative of the comparison of two pixels by that of one `side`."""
        if self.is_multiply:
            return first if side else second
        return ((first >= second) != bool(side)).astype(first.dtype) * 2 - 1


def search_of(attrs: Attrs) -> Search:
    """Return the search of either operator."""
    return Search._make(attrs.get("search") or (attrs[name] for name in Search._fields))


def _correlation_shapes(inputs: Shapes, outputs: Shapes, **attrs: Any) -> Claims:
    data = image_shape(merge_shapes(*inputs))
    return [data, data], [search_of(attrs).result_shape(data), SPARE_SHAPE, SPARE_SHAPE]


def _channel_dot(lhs: Array, rhs: Array) -> Any:
    return np.einsum("nchw,nchw->nhw", lhs, rhs)


def _compared(
    walk: Search,
    first: Array,
    second: Array,
    counts: Ints,
    shares: Array | None = None,
    side: int = 0,
) -> Array:
    """Return each displacement's sums over channels or, given their gradient, that of one side."""
    if shares is None:
        compare = _channel_dot if walk.is_multiply else lambda a, b: np.abs(a - b).sum(1)
        return np.stack([compare(first[a], second[b]) for a, b in walk.pairs(counts)], 1)
    total = np.zeros_like(first)
    for channel, (a, b) in enumerate(walk.pairs(counts)):
        total[(a, b)[side]] += walk.slope(first[a], second[b], side) * shares[:, channel, None]
    return total


@op_with_spares("tmp1", "tmp2", infer=_correlation_shapes)
def Correlation(
    data1: Array,
    data2: Array,
    *,
    kernel_size: int = 1,
    max_displacement: int = 1,
    stride1: int = 1,
    stride2: int = 1,
    pad_size: int = 0,
    is_multiply: bool = True,
    result_shape: Ints,
    compared: Routine = _compared,
) -> tuple[Array, ...]:
    """Compare each patch of `data1` with the patches of `data2` round the same place.

    Patches have `kernel_size` pixels a side and lie `stride1` apart. The output has a channel for
    each displacement (y, then x) by a multiple of `stride2` up to `max_displacement`. It holds the
    mean, over patch and channels, of the products or else of the absolute differences.
    """
    search = Search(kernel_size, max_displacement, stride1, stride2, pad_size, is_multiply)
    sums = compared(search, *search.padded(data1, data2), result_shape[2:])
    return search.means(sums, result_shape, data1.shape[1]), SPARE, SPARE


@ONNX.rule(Correlation)
def _(W: Model, *images: Tensor, attrs: Attrs) -> Tensor:
    search = search_of(attrs)
    first, second = (padded(W, wide(W, x), search.window.padding) for x in images)
    reach, shifts = search.max_displacement, search.shifts
    height, width = (size - 2 * reach for size in first.shape[2:])

    def cut(x: Tensor, top: Any, left: Any) -> Tensor:
        return W.slice(W.slice(x, 2, top, top + height), 3, left, left + width)

    def step(index: Tensor) -> Any:
        numbers = index // len(shifts), index % len(shifts)
        other = cut(second, *(n * shifts.step + shifts.start for n in numbers))
        terms = middle * other if search.is_multiply else abs(middle - other)
        return None, [W.ReduceMean(terms, axes=[1], keepdims=0)]

    middle = cut(first, reach, reach)
    (means,) = W.loop(len(shifts) ** 2, None, [], step)
    patches = {"kernel_shape": [search.kernel_size] * 2, "strides": [search.stride1] * 2}
    return W.AveragePool(W.transpose(means, [1, 0, 2, 3]), **patches)


def _change_shapes(inputs: Shapes, outputs: Shapes, *, search: Ints, transposed: bool) -> Claims:
    data = image_shape(merge_shapes(*inputs[1:]))
    result = Search._make(search).result_shape(data)
    return ([result], [data]) if transposed else ([data], [result])


@op(infer=_change_shapes, dtype=same_float)
def _correlation_change(
    data: Array,
    data1: Array,
    data2: Array,
    *,
    search: Ints,
    side: int,
    transposed: bool = False,
    result_shape: Ints,
    compared: Routine = _compared,
) -> Array:
    """Apply the derivative of `Correlation` by input number `side`, or its adjoint, to `data`."""
    walk = Search._make(search)
    first, second = walk.padded(data1, data2)
    counts = (data.shape if transposed else result_shape)[2:]
    if not transposed:
        (change,) = walk.padded(data)
        sums = [
            _channel_dot(change[(a, b)[side]], walk.slope(first[a], second[b], side))
            for a, b in walk.pairs(counts)
        ]
        return walk.means(np.stack(sums, 1), result_shape, data1.shape[1])
    sizes, taps = walk.patches(counts)
    shares = np.zeros((*data.shape[:2], *sizes), first.dtype)
    for tap in taps:
        shares[tap] += data
    shares /= len(taps) * data1.shape[1]
    total = compared(walk, first, second, counts, shares, side)
    return walk.window.unpadded(total, data1.shape[2:])


_correlation_change.gradient(
    calling(_correlation_change, "grad", "data1", "data2", negating="transposed")
)


@_correlation_change.gradient("data1", "data2")
def _(
    F: Ops, grad: Value, data: Value, *, search: Ints, side: int, transposed: bool
) -> tuple[Any, Any]:
    if not Search._make(search).is_multiply:
        return None, None
    result, change = (data, grad) if transposed else (grad, data)
    other = F._correlation_change(
        result, change, change, search=search, side=1 - side, transposed=True
    )
    return (other, None) if side else (None, other)


def _gradient_by(side: int) -> Any:
    def rule(F: Ops, grad: Value, data1: Value, data2: Value, **attrs: Any) -> Value:
        search = tuple(map(int, search_of(attrs)))
        return F._correlation_change(grad, data1, data2, search=search, side=side, transposed=True)

    return rule


Correlation.gradient("data1")(_gradient_by(0))
Correlation.gradient("data2")(_gradient_by(1))
