"""Padding, triangles, blocks of pixels, and sequences in reverse."""

from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._ops.attribute_types import Ints
from mxfront._ops.inference import normal_axes
from mxfront._ops.nn.common import require_positive
from mxfront.numpy._function import F
from mxfront.onnx._import.reading import dtype_of
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, cast, constant, reshaped

_Order: TypeAlias = Literal["DCR", "CRD"]  # Whether a block's place or the channel varies slowest.
_FAR = 2**31 - 1  # A diagonal beyond any matrix.


@rule("Pad", renamed={"paddings": "pads"}, folds=True)
def padded(
    data: Tensor,
    pads: Ints,
    value: Tensor | None = None,
    axes: Ints | None = None,
    *,
    mode: Literal["constant", "reflect", "edge", "wrap"] = "constant",
) -> Any:
    """Return a tensor with more elements before its axes and then after them, or with fewer."""
    axes = normal_axes(range(data.ndim) if axes is None else axes, data.ndim)
    if len(pads) != 2 * len(axes):
        raise ValueError(f"expected {2 * len(axes)} pads, got {len(pads)}")
    sides = dict(zip(axes, zip(pads, pads[len(axes) :], strict=False), strict=True))
    widths = tuple(max(n, 0) for axis in range(data.ndim) for n in sides.get(axis, (0, 0)))

    def cut(data: Tensor) -> Tensor:
        for axis, (before, after) in sides.items():
            if min(before, after) < 0:
                begin, end = max(-before, 0), after if after < 0 else None
                data = F.slice(data, begin=(*[None] * axis, begin), end=(*[None] * axis, end))
        return data

    if not any(widths):
        return cut(data)
    if mode != "constant":
        data = cut(data)
        is_near = all(size is None or size > max(widths) for size in data.sizes)
        if mode == "edge" or (mode == "reflect" and is_near):
            return F.Pad(data, mode=mode, pad_width=widths)
        return F._pad_copying(data, widths=widths, mode=mode)
    value = constant(0) if value is None else value
    if value.number is not None:
        return cut(F.Pad(data, mode=mode, pad_width=widths, constant_value=value.number))
    return cut(F._pad_filling(data, reshaped(cast(value, data._type), ()), widths=widths))


@rule("Trilu", folds=True)
def _(data: Tensor, k: int = 0, *, upper: bool) -> Any:
    return F._one_side(data, k=min(max(k, -_FAR), _FAR), upper=upper)


@rule("EyeLike")
def _(like: Tensor, *, dtype: int | None = None, k: int) -> Any:
    rows, columns = like.shape
    name = np.dtype(like._type if dtype is None else dtype_of(dtype)).name
    return F._banded(N=rows, M=columns, k=k, dtype=name)


@rule("DepthToSpace")
def _(data: Tensor, *, blocksize: int, mode: _Order = "DCR") -> Any:
    require_positive(blocksize=blocksize)
    if mode == "DCR":
        return F.depth_to_space(data, block_size=blocksize)
    blocks = F.Reshape(data, shape=(0, -4, -1, blocksize**2, 0, 0))
    blocks = F.Reshape(blocks, shape=(0, 0, -4, blocksize, blocksize, 0, 0))
    return F.Reshape(F.transpose(blocks, axes=(0, 1, 4, 2, 5, 3)), shape=(0, 0, -3, -3))


@rule("SpaceToDepth")
def _(data: Tensor, *, blocksize: int, mode: _Order = "DCR") -> Any:
    require_positive(blocksize=blocksize)
    if mode == "DCR":
        return F.space_to_depth(data, block_size=blocksize)
    blocks = F.Reshape(data, shape=(0, 0, -4, -1, blocksize, -4, -1, blocksize))
    blocks = F.Reshape(F.transpose(blocks, axes=(0, 1, 3, 5, 2, 4)), shape=(0, -3, -2))
    return F.Reshape(blocks, shape=(0, -3, -2))


@rule("ReverseSequence")
def _(data: Tensor, lengths: Tensor, *, batch_axis: int, time_axis: int) -> Any:
    if {batch_axis, time_axis} != {0, 1}:
        raise ValueError(f"expected the axes 0 and 1, got {batch_axis} and {time_axis}")
    return F.SequenceReverse(data, lengths, use_sequence_length=True, axis=time_axis)
