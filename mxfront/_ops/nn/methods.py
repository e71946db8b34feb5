"""Which way of convolving is the fastest, by an estimate of each one's time."""

import math
from typing import Literal, TypeAlias

from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn.windows import Window

Method: TypeAlias = Literal["direct", "depthwise", "winograd2", "winograd4"]

# Each cost is in multiplications of the matrix product.
_READING = 30  # A packed weight that has to come from main memory.
_PACKING = 32  # Making one.
_TRANSFORMING = 26  # An element of a transformed tile.
_LEAST_CHANNELS = 16  # Fewer would leave lanes idle in the transforms.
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
    if min(channels, filters) < _LEAST_CHANNELS:
        return "direct"

    def cost(side: int) -> int:
        positions = (side + 2) ** 2
        tiles = batch * math.prod(counts[:-2]) * math.prod(-(-n // side) for n in counts[-2:])
        per_weight = max(tiles, _READING) + (0 if packed else _PACKING)
        transforms = tiles * (channels + filters) * _TRANSFORMING if side > 1 else 0
        return positions * (depth * channels * filters * per_weight + transforms)

    sides: dict[Method, int] = {"direct": 1, "winograd2": 2, "winograd4": 4}
    return min(sides, key=lambda method: cost(sides[method]))
