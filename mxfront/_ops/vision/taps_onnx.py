"""Resampling in ONNX: by `Resize`, or by gathering the rows of a table, as `taps` does."""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from operator import add
from typing import Any

import numpy as np

from mxfront._ops.exporting import Model, Size, Tensor
from mxfront._ops.vision.taps import REACH, Border


def table_of(W: Model, images: Tensor, classes: int = 1, groups: int = 1) -> Tensor:
    """Return a row for each (image, class, group, pixel), of channels (class, column, group)."""
    _, channels, height, width = images.shape
    columns = channels // (classes * groups)
    return W.reshape(
        W.transpose(W.reshape(images, [-1, columns, groups * height * width]), [0, 2, 1]),
        [-1, columns],
    )


def _linear_taps(W: Model, points: Tensor, size: Size, border: Border) -> tuple[Any, Tensor]:
    """Return the pixels and the weights of both taps, and whether each point has any weight."""
    last, (before, after) = W.cast(size - 1, points.dtype), REACH.get(border, (1, 1))
    is_closed = border in ("half", "whole")
    inside = (points >= -before) & (points <= last + after if is_closed else points < last + after)
    held = W.Where(inside, points, 0)
    held = held if border == "zeros" else W.Min(W.Max(held, 0), last)
    low = W.Floor(held)
    return [
        (W.cast(W.Max(low, 0), np.int64), W.Where(inside & (low >= 0), 1 - (held - low), 0)),
        (W.cast(W.Min(low + 1, last), np.int64), W.Where(inside & (low < last), held - low, 0)),
    ], inside


def interpolated(
    W: Model, table: Tensor, planes: Tensor, y: Tensor, x: Tensor, images: Tensor, border: Border
) -> tuple[Tensor, Tensor]:
    """Read some `planes` of the table of `images`, between pixels. Planes and points broadcast.

    Return the values, with the table's columns as a last axis, and which points are on the images.
    """
    height, width = images.shape[2:]
    rows, is_row = _linear_taps(W, y, height, border)
    columns, is_column = _linear_taps(W, x, width, border)
    terms = [
        W.Gather(table, (planes * height + row) * width + column) * W.Unsqueeze(a * b, axes=[-1])
        for (row, a), (column, b) in product(rows, columns)
    ]
    return reduce(add, terms), is_row & is_column


def resized(
    W: Model, images: Tensor, mode: str, placing: str, *, sizes: Sequence[Size] = (), scale: int = 0
) -> Tensor:
    """Return a `Resize` of height and width, to some sizes or by a scale."""
    nothing = np.zeros(0, np.float32) if W.opset < 13 else None
    return W.Resize(
        images,
        nothing,
        np.array([1, 1, scale, scale], np.float32) if scale else nothing,
        None if scale else [*images.shape[:2], *sizes],
        mode=mode,
        coordinate_transformation_mode=placing,
        nearest_mode="floor" if mode == "nearest" else None,
    )
