"""Operators on pictures of shape (height, width, channels), and on batches of them."""

from mxfront._ops.image import colour, layout, opencv

__all__ = ["colour", "layout", "opencv"]
