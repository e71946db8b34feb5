"""What the operators of computer vision share: how they are declared, and checks of shapes."""

from collections.abc import Callable
from functools import partial
from typing import Unpack

import numpy as np

from mxfront._ops.inference import Shape, same_float
from mxfront._ops.registry import Function, Operator, Traits, op

MAX_SIDE = 1 << 16

# MXNet keeps working memory in hidden outputs, which saved graphs count. Ours hold one zero.
SPARE_SHAPE: Shape = (1,)
SPARE = np.broadcast_to(np.float32(0), (1,))


detection_op = partial(op, dtype=same_float, differentiable=False)  # On floats, with no gradient.


def op_with_spares(*names: str, **traits: Unpack[Traits]) -> Callable[[Function], Operator]:
    """Like `op`, for an operator on floats whose one output is followed by these hidden ones."""
    return op(**Traits(dtype=same_float, outputs=("output", *names), visible=1) | traits)


def require_sides(name: str, sides: Shape) -> None:
    """Refuse what is not the height and width of an image."""
    if len(sides) != 2 or any(side is not None and not 1 <= side <= MAX_SIDE for side in sides):
        raise ValueError(f"expected 2 sizes from 1 to {MAX_SIDE:,} for {name}, got {sides}")


def image_shape(shape: Shape | None, name: str = "data") -> Shape:
    """Return what is known of the shape (batch, channel, height, width) of images to read."""
    if shape is not None and (len(shape) != 4 or 0 in shape[1:]):
        raise ValueError(f"expected 4 axes for {name}, only the first empty, got shape {shape}")
    return shape or (None,) * 4
