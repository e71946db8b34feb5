"""What the operators of computer vision share: traits, and checks of shapes."""

import numpy as np

from mxfront._ops.inference import Shape, same_float
from mxfront._ops.registry import Traits

MAX_SIDE = 1 << 16
NO_GRADIENT = Traits(dtype=same_float, differentiable=False)

# MXNet keeps working memory in hidden outputs, which saved graphs count. Ours hold one zero.
SPARE_SHAPE: Shape = (1,)
SPARE = np.broadcast_to(np.float32(0), (1,))


def with_spares(*names: str) -> Traits:
    """Return the traits of an operator on floats whose one output is followed by hidden ones."""
    return Traits(dtype=same_float, outputs=("output", *names), visible=1)


def require_sides(name: str, sides: Shape) -> None:
    """Refuse what is not the height and width of an image."""
    if len(sides) != 2 or any(side is not None and not 1 <= side <= MAX_SIDE for side in sides):
        raise ValueError(f"expected 2 sizes from 1 to {MAX_SIDE:,} for {name}, got {sides}")


def image_shape(shape: Shape | None, name: str = "data") -> Shape:
    """Return what is known of the shape (batch, channel, height, width) of images to read."""
    if shape is not None and (len(shape) != 4 or 0 in shape[1:]):
        raise ValueError(f"expected 4 axes for {name}, only the first empty, got shape {shape}")
    return shape or (None,) * 4
