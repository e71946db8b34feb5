"""Which way of convolving is the fastest, by an estimate of each one's time."""

import math
from typing import Literal, TypeAlias

from mxfront._core.accel import native_kernels
from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn.windows import Window

Method: TypeAlias = Literal["direct", "depthwise", "winograd2", "winograd4"]

_LANES = {"baseline": 4, "avx2": 8, "avx512": 16}

# Each cost is in the product's multiplications of whole vectors.
_READING = 1.7  # A packed weight that has to come from main memory.
_PACKING = 2.5  # Making one.
_TRANSFORMING = 1.6  # An element of a transformed tile.

_LEAST_CHANNELS = 8  # With fewer, too many windows would be far smaller than their tiles.
_DEEPEST = 5  # The most taps along a third axis that the kernel of Winograd's method takes.
_NARROW = 4  # A group with no more channels and filters would leave lanes idle in a product.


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

    sides: dict[Method, int] = {"direct": 1, "winograd2": 2, "winograd4": 4}
    return min(sides, key=lambda method: cost(sides[method]))
