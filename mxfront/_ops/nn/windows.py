"""The geometry of a window that slides over the spatial axes, for convolution and pooling."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.lib.stride_tricks import as_strided

from mxfront._ops.attribute_types import Ints, Padding
from mxfront._ops.inference import Shape
from mxfront._ops.registry import Array, Attrs

Layout: TypeAlias = Literal["NCW", "NCHW", "NCDHW", "NWC", "NHWC", "NDHWC"]
Convention: TypeAlias = Literal["valid", "full", "same"]
T = TypeVar("T")

# Padding may grow one channel to this many elements, or by this factor, whichever is more.
MAX_PADDED, MAX_GROWTH = 1 << 24, 64


class Window(NamedTuple):
    """A window, with padding per side: all the leading sides, then all the trailing ones.

    This is all that a kernel is told. Its arrays are (batch, channel, *spatial). A window
    declared as "SAME" has no padding, not even zeros, until it is `legalized`.
    """

    kernel: Ints
    stride: Ints
    dilate: Ints
    padding: Ints

    @property
    def spans(self) -> Ints:
        """The extent of the dilated kernel."""
        return tuple((k - 1) * d + 1 for k, d in zip(self.kernel, self.dilate, strict=True))

    @property
    def is_per_side(self) -> bool:
        """Whether every side has its padding, as a kernel requires."""
        return len(self.padding) == 2 * len(self.kernel)

    @property
    def leading(self) -> Ints:
        return self.padding[: len(self.kernel)]

    @property
    def trailing(self) -> Ints:
        return self.padding[len(self.kernel) :]

    def padded_sizes(self, sizes: Ints) -> Ints:
        """Return spatial sizes with the padding added."""
        return tuple(map(sum, zip(self.leading, sizes, self.trailing, strict=True)))

    def counts(self, sizes: Ints) -> Ints:
        """Return how many places the window takes along each axis."""
        return _counts(self, sizes)

    def unpadded(self, padded: Array, sizes: Ints) -> Array:
        """Undo `padded`, for data of these spatial sizes."""
        cuts = (slice(a, a + size) for a, size in zip(self.leading, sizes, strict=True))
        return padded[(slice(None), slice(None), *cuts)]

    def padded(self, data: Array, fill: float = 0) -> Array:
        """Return `data` with its padding: `data` itself, if there is none."""
        if not any(self.padding):
            return data
        shape = (*data.shape[:2], *self.padded_sizes(data.shape[2:]))
        result = np.full(shape, fill, data.dtype) if fill else np.zeros(shape, data.dtype)
        self.unpadded(result, data.shape[2:])[...] = data
        return result

    def patches(self, padded: Array, counts: Ints) -> Array:
        """View a padded array as (batch, channel, *kernel, *counts)."""
        steps = padded.strides[2:] * 2
        strides = (a * b for a, b in zip(steps, self.dilate + self.stride, strict=True))
        shape = (*padded.shape[:2], *self.kernel, *counts)
        # Along an axis of one element any step is legal, however large, and is never taken.
        used = (0 if size == 1 else step for size, step in zip(shape[2:], strides, strict=True))
        return as_strided(padded, shape, (*padded.strides[:2], *used))

    def taps(self) -> Iterator[tuple[Any, ...]]:
        """Yield the key in `patches` of each element of the kernel."""
        return product([slice(None)], [slice(None)], *map(range, self.kernel))


# Geometry costs more than a small layer's arithmetic, hence the caches.
@lru_cache(maxsize=1024)
def _counts(window: Window, sizes: Ints) -> Ints:
    axes = zip(window.padded_sizes(sizes), window.spans, window.stride, strict=True)
    return tuple((size - span) // step + 1 for size, span, step in axes)


@lru_cache(maxsize=1024)
def declared_window(
    kernel: Ints, stride: Ints, dilate: Ints, pad: Padding, layout: Layout | None
) -> Window:
    """Check an operator's attributes, and fill in those left empty."""
    rank = len(kernel)
    if not 1 <= rank <= 3:
        raise ValueError(f"expected 1 to 3 sizes for kernel, got {kernel}")
    if layout and len(layout) != rank + 2:
        raise ValueError(f"expected a layout for a kernel of {rank} axes, got {layout}")
    return Window(
        per_axis("kernel", kernel, rank, 1),
        per_axis("stride", stride, rank, 1),
        per_axis("dilate", dilate, rank, 1),
        () if pad == "SAME" else _per_side(pad, rank),
    )


def window_of(attrs: Attrs) -> Window:
    """Return the `declared_window` of an operation."""
    dilate, layout = attrs.get("dilate", ()), attrs.get("layout")
    return declared_window(attrs["kernel"], attrs["stride"], dilate, attrs["pad"], layout)


def _per_side(pad: Ints, rank: int) -> Ints:
    if len(pad) not in (0, 1, rank, 2 * rank) or min(pad, default=0) < 0:
        raise ValueError(
            f"expected values of at least 0 for pad: one, one per axis ({rank}) or one per side "
            f"({2 * rank}), got {pad}"
        )
    return pad * (2 * rank // len(pad)) if pad else (0, 0) * rank


def per_axis(name: str, values: Ints, rank: int, least: int) -> Ints:
    """Return an attribute that has a value for each spatial axis. The default is `least`."""
    if values and (len(values) != rank or min(values) < least):
        raise ValueError(f"expected {rank} values of at least {least} for {name}, got {values}")
    return values or (least,) * rank


@lru_cache(maxsize=1024)
def legalized(
    window: Window, sizes: Shape, convention: Convention = "valid", counts: Ints | None = None
) -> Window:
    """Return a declared window with the padding per side that it needs on these spatial sizes.

    "SAME" centres ceil(size / stride) places, and the trailing side takes an odd element. With
    `counts`, that many are centred whatever was declared, and but for "SAME" the leading side
    takes an odd element. The convention "full" pads the trailing side until the last element is
    covered, and "same" until there are ceil(size / stride) places. An axis of unknown size gets
    no more than was declared.
    """
    same, zeros = not window.is_per_side, (0,) * len(window.kernel)
    leading, trailing = list(window.leading or zeros), list(window.trailing or zeros)
    for axis, (size, span, step) in enumerate(zip(sizes, window.spans, window.stride, strict=True)):
        if size is None:
            continue
        places = counts[axis] if counts else -(-size // step)
        lacking = max((places - 1) * step + span - size, 0)
        if same or counts:
            leading[axis] = lacking // 2 if same else lacking - lacking // 2
            trailing[axis] = lacking - leading[axis]
        elif convention == "same":
            trailing[axis] = lacking
        room = leading[axis] + size + trailing[axis] - span
        if room < 0:
            raise ValueError(
                f"expected spatial sizes that hold a window of {window.spans} once padded by "
                f"{(*leading, *trailing)}, got {sizes}"
            )
        if convention == "full":
            trailing[axis] += -room % step
    legal = window._replace(padding=(*leading, *trailing))
    known = tuple(size or 1 for size in sizes)
    if math.prod(legal.padded_sizes(known)) > max(MAX_PADDED, MAX_GROWTH * math.prod(known)):
        raise ValueError(f"the padding {legal.padding} is too large for spatial sizes {sizes}")
    return legal


def window_between(attrs: Attrs, sizes: Ints, counts: Ints, centred: bool) -> Window:
    """Return the `legalized` window of an operation, which must take `sizes` to `counts`."""
    window = legalized(window_of(attrs), sizes, counts=counts if centred else None)
    if window.counts(sizes) != counts:
        raise ValueError(f"a window of {window.kernel} does not take sizes {sizes} to {counts}")
    return window


def window_counts(window: Window, sizes: Shape, convention: Convention = "valid") -> Shape:
    """Return the spatial sizes of the output, for a declared window and sizes partly known."""
    counts = legalized(window, sizes, convention).counts(tuple(size or 0 for size in sizes))
    return tuple(None if size is None else n for size, n in zip(sizes, counts, strict=True))


def channel_axis(layout: Layout | None) -> int:
    """Return where a layout has its channels: 1 or -1."""
    return -1 if layout and layout.endswith("C") else 1


def last_layout(rank: int) -> str:
    """Return the channel-last layout of images that have so many axes."""
    return f"N{'DHW'[5 - rank :]}C"


def weight_layout(attrs: Attrs) -> Layout | None:
    """Return the layout of a layer's weight: that of its images, unless a pass has turned those."""
    return None if attrs.get("turned") else attrs["layout"]


def channels_first(data: Array, layout: Layout | None) -> Array:
    """View an array of some layout as (batch, channel, *spatial)."""
    return data if channel_axis(layout) == 1 else np.moveaxis(data, -1, 1)


def in_layout(data: Array, layout: Layout | None) -> Array:
    """Undo `channels_first`."""
    return data if channel_axis(layout) == 1 else np.moveaxis(data, 1, -1)


def split_shape(shape: tuple[T, ...], layout: Layout | None) -> tuple[T, T, tuple[T, ...]]:
    """Return the batch size, the channels and the spatial sizes of a shape in some layout."""
    axis = channel_axis(layout)
    return shape[0], shape[axis], shape[2:] if axis == 1 else shape[1:-1]


def joined_shape(
    batch: T, channels: T, sizes: tuple[T, ...], layout: Layout | None
) -> tuple[T, ...]:
    """Undo `split_shape`."""
    return (batch, channels, *sizes) if channel_axis(layout) == 1 else (batch, *sizes, channels)
