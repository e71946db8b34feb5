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


def method_for(
    window: Window, batch: int, counts: Ints, channels: int, filters: int, groups: int, packed: bool
) -> Method:
    """Choose for an output of these spatial `counts`. `packed`: the weight is packed beforehand."""
    if channels == filters == groups > 1:
        return "depthwise"
    is_plain = window.kernel == (3, 3) and window.stride == window.dilate == (1, 1) and groups == 1
    if not is_plain or min(channels, filters) < _LEAST_CHANNELS:
        return "direct"

    def cost(side: int) -> int:
        positions = (side + 2) ** 2
        tiles = batch * math.prod(-(-count // side) for count in counts)
        per_weight = max(tiles, _READING) + (0 if packed else _PACKING)
        transforms = tiles * (channels + filters) * _TRANSFORMING if side > 1 else 0
        return positions * (channels * filters * per_weight + transforms)

    sides: dict[Method, int] = {"direct": 1, "winograd2": 2, "winograd4": 4}
    return min(sides, key=lambda method: cost(sides[method]))
