"""Which way of convolving is the fastest, by an estimate of each one's time."""

import math
from typing import Literal, TypeAlias

from mxfront._core.accel import native_kernels
from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn.windows import Window

Method: TypeAlias = Literal["direct", "depthwise", "winograd2", "winograd4"]

_LANES = {"baseline": 4, "avx2": 8, "avx512": 16}
_SIDES: dict[Method, int] = {"direct": 1, "winograd2": 2, "winograd4": 4}

# Each cost is in the product's multiplications of whole vectors.
_READING = 1.7  # A packed weight that has to come from main memory.
_PACKING = 2.5  # Making one.
_TRANSFORMING = 1.6  # An element of a transformed tile.
_TRANSFORMING_INTEGERS = 5  # A vector of one.

_LEAST_CHANNELS = 8  # With fewer, too many windows would be far smaller than their tiles.
_DEEPEST = 5  # The most taps along a third axis that the kernel of Winograd's method takes.
_NARROW = 4  # A group with no more channels and filters would leave lanes idle in a product.
_LEAST_RUN = 16  # Channels in a group. Fewer bytes take longer to copy than to multiply.
_WIDEST_REACH = 4096  # Of a depthwise window on bytes, times its strides. It bounds the scratch.


def method_for(
    window: Window, batch: int, counts: Ints, channels: int, filters: int, groups: int, packed: bool
) -> Method:
    """Choose for an output of these spatial `counts`. `packed`: the weight is packed beforehand."""
    if groups > 1:
        is_narrow = max(channels, filters) <= _NARROW * groups or channels == groups >= _NARROW
        return "depthwise" if is_narrow else "direct"
    depth = math.prod(window.kernel[:-2])
    is_plain = window.kernel[-2:] == (3, 3) and window.stride[-2:] == (1, 1)
    if not is_plain or max(window.dilate) > 1 or depth > _DEEPEST:
        return "direct"
    if min(channels, filters) < _LEAST_CHANNELS or window.stride[0] > depth:
        return "direct"

    native = native_kernels()
    lanes = _LANES[native.configure()[0] if native else "baseline"]
    inputs, outputs = (-(-count // lanes) * lanes for count in (channels, filters))

    def cost(side: int) -> float:
        tiles = batch * math.prod(counts[:-2]) * math.prod(-(-n // side) for n in counts[-2:])
        # Reading goes on during the arithmetic, though not quite for nothing.
        per_weight = math.hypot(tiles, _READING * lanes) if packed else tiles + _PACKING * lanes
        transforms = tiles * (inputs + outputs) * _TRANSFORMING * lanes if side > 1 else 0
        return (side + 2) ** 2 * (depth * channels * outputs * per_weight + transforms)

    return min(_SIDES, key=lambda method: cost(_SIDES[method]))


def integer_method_for(
    window: Window, batch: int, counts: Ints, channels: int, filters: int, groups: int
) -> Method | None:
    """Likewise for a layer on bytes, whose weight is packed. None: floats would be faster."""
    if groups > 1:
        if channels == filters == groups and len(counts) < 3:
            is_compact = math.prod(window.spans + window.stride) <= _WIDEST_REACH
            return "depthwise" if is_compact else None
        is_wide = channels >= _LEAST_RUN * groups or max(window.kernel) == 1
        return "direct" if is_wide and filters > _NARROW * groups else None
    is_plain = window.kernel == (3, 3) and max(window.stride + window.dilate) == 1
    native = native_kernels()
    if not (is_plain and native) or channels < _LEAST_CHANNELS:
        return "direct"
    lanes, has_dots = _LANES[native.configure()[0]], native.has_dots()
    if has_dots and lanes == 4:  # Arm's are only for bytes, and transforms need shorts.
        return "direct"

    def cost(side: int) -> float:
        """In products of whole vectors of shorts, for each filter's lane."""
        tiles = batch * math.prod(-(-n // side) for n in counts)
        words, vectors = -(-channels // 2), -(-filters // lanes)
        if side == 1:
            per_word = math.hypot(tiles / (1 + has_dots), _READING * lanes / 2)
            return 9 * (words * vectors * per_word + tiles * -(-words // lanes))
        transforms = tiles * (-(-words // lanes) + vectors) * _TRANSFORMING_INTEGERS
        return (side + 2) ** 2 * (
            words * vectors * math.hypot(tiles, _READING * lanes) + transforms
        )

    return min(_SIDES, key=lambda method: cost(_SIDES[method]))
