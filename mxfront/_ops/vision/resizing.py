"""Operators that change the height and width of images, one axis after the other."""

import math
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._ops.accumulation import FEW_TERMS, added_up, widened
from mxfront._ops.attribute_types import Ignored, Ints, Last
from mxfront._ops.derivative import Gradients, Ops, Value, Values, calling
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Claims, Shapes, Size, product, same_float, shape_like, with_size
from mxfront._ops.layouts import channel_axis, in_either_layout, set_last
from mxfront._ops.nn.common import of_rank, require_positive
from mxfront._ops.nn.convolution import Deconvolution
from mxfront._ops.nn.exporting import is_fixed, joined, wide
from mxfront._ops.registry import Array, Attrs, Routine, op
from mxfront._ops.rules import BY_SAMPLE, CHANNELS_LAST, KEEPS_AXES, unless_vector
from mxfront._ops.vision import taps_onnx
from mxfront._ops.vision.common import image_shape, require_sides
from mxfront._ops.vision.taps import Taps, box_taps, linear_taps, matrix_of

Method: TypeAlias = Literal["nearest", "corners", "centres", "mean"]
Mode: TypeAlias = Literal[
    "like", "odd_scale", "size", "to_even_down", "to_even_up", "to_odd_down", "to_odd_up"
]

# The remainder by 2 that a size is to have, and the step that gives it that.
_PARITY = {
    "to_even_down": (0, -1),
    "to_even_up": (0, 1),
    "to_odd_down": (1, -1),
    "to_odd_up": (1, 1),
}


def axis_taps(method: Method, old: int, new: int, dtype: Any) -> Taps:
    """Return the taps of each pixel of an axis that goes from one size to another."""
    places = np.arange(new)
    starts = places * old // new
    if method == "nearest":
        return Taps(starts[:, None], np.ones((new, 1), dtype))
    if method == "mean":
        stops = -(-(places + 1) * old // new)
        return box_taps(starts, stops, (stops - starts).max(), dtype)
    if method == "corners" or new == 1:
        points = places * (old - 1) / max(new - 1, 1)
    else:
        points = (places + 0.5) * old / new - 0.5
    pixels, weights = linear_taps(points, old, "whole")
    return Taps(pixels, weights.astype(dtype))


def _matrix(method: Method, old: int, new: int, dtype: Any, copies: int) -> Any:
    """Return the matrix that resizes `copies` axes laid end to end."""
    pixels, weights = axis_taps(method, old, new, dtype)
    return matrix_of(Taps(pixels + old * np.arange(copies)[:, None, None], weights), old * copies)


# Making a matrix costs more than applying it to a small image.
_kept_matrix = lru_cache(maxsize=128)(_matrix)
_LARGEST_KEPT = 1 << 14


def _along(data: Array, axis: int, size: int, method: Method, transposed: bool) -> Array:
    old, new = (size, data.shape[axis]) if transposed else (data.shape[axis], size)
    before, after = data.shape[:axis], data.shape[axis + 1 :]
    if method == "nearest" and new % old == 0:
        if not transposed:
            return data.repeat(new // old, axis)
        repeats = widened(data).reshape(*before, old, new // old, *after)
        total: Array = reduce(np.add, np.moveaxis(repeats, axis + 1, 0))
        return total
    copies = math.prod(before) if after else 1
    make = _kept_matrix if copies * max(old, new) <= _LARGEST_KEPT else _matrix
    data = widened(data)
    if max(old, new) > FEW_TERMS * min(old, new):
        data = data.astype(np.float64)
    matrix = make(method, old, new, data.dtype, copies)
    matrix = matrix.T if transposed else matrix
    flat = data.reshape(matrix.shape[1], -1) if after else data.reshape(-1, matrix.shape[1]).T
    result: Array = matrix @ flat
    return (result if after else result.T).reshape(*before, size, *after)


def resized(data: Array, shape: Ints, method: Method, transposed: bool = False) -> Any:
    """Return what `_resize_like` does."""
    if not data.size or 0 in shape:
        return np.zeros(shape, data.dtype)
    axes = [axis for axis, size in enumerate(shape) if size != data.shape[axis]]
    if method == "mean" and not transposed and all(shape[axis] == 1 for axis in axes):
        return added_up(data, tuple(axes), keepdims=True) / (data.size // math.prod(shape))
    # The last axis is the slow one, so it is done while the array is small.
    for axis in reversed(axes) if math.prod(shape) > data.size else axes:
        data = _along(data, axis, shape[axis], method, transposed)
    return data


@op(infer=shape_like(1))
def _resize_like(
    data: Array, like: Array, *, method: Method, transposed: bool = False, resize: Routine = resized
) -> Any:
    """Resize every axis to that of `like`; if `transposed`, apply the adjoint of the way back."""
    return resize(data, like.shape, method, transposed)


_resize_like.gradient(calling(_resize_like, "grad", "data_like", negating="transposed"))


def bilinear_layer(scale: int, num_filter: int, last: bool) -> dict[str, Any]:
    """Return the attributes of the deconvolution that bilinear `UpSampling` is."""
    sizes = {"kernel": 2 * scale - scale % 2, "stride": scale, "pad": scale // 2}
    others = {"num_group": num_filter, "layout": "NHWC" if last else None}
    return {name: (size, size) for name, size in sizes.items()} | others


def _upsampling_shapes(
    inputs: Shapes, outputs: Shapes, *, scale: int, num_filter: int, **attrs: Any
) -> Claims:
    require_positive(scale=scale)
    batch, channels, *old = image_shape(inputs[0])
    sizes = tuple(product([size, scale]) for size in old)
    require_sides("the output", sizes)
    if attrs["sample_type"] == "bilinear":
        if num_filter < 1 or channels not in (None, num_filter):
            raise ValueError(f"expected the channels ({channels}) for num_filter, got {num_filter}")
        weight = (num_filter, 1, *bilinear_layer(scale, num_filter, False)["kernel"])
        return [(batch, num_filter, *old), weight], [(batch, num_filter, *sizes)]
    parts = [image_shape(shape) for shape in inputs]
    for part in parts:
        if any(new and size and new % size for new, size in zip(sizes, part[2:], strict=True)):
            raise ValueError(f"expected sizes that divide the output's {sizes}, got {part[2:]}")
    if attrs["multi_input_mode"] == "sum":
        return [(batch, channels, None, None)] * len(parts), [(batch, channels, *sizes)]
    counts: list[Any] = [part[1] for part in parts]
    total = None if None in counts else sum(counts)
    return [(batch, None, None, None)] * len(parts), [(batch, total, *sizes)]


def _upsampling_inputs(*, sample_type: str) -> Any:
    return ("data", "weight") if sample_type == "bilinear" else None


@op(
    infer=in_either_layout(_upsampling_shapes),
    inputs=_upsampling_inputs,
    initializers={"weight": '["bilinear", {}]'},
)
def UpSampling(
    *data: Array,
    scale: int,
    num_filter: int = 0,
    sample_type: Literal["bilinear", "nearest"],
    multi_input_mode: Literal["concat", "sum"] = "concat",
    num_args: int,
    workspace: Ignored = None,
    _last: Last = False,
    result_shape: Ints,
    resize: Routine = resized,
) -> Any:
    """Enlarge images (batch, channel, height, width) by a whole factor.

    "nearest" repeats pixels. It brings any further inputs to the same size, and joins them along
    the channels or adds them. "bilinear" is a deconvolution of each of the `num_filter` channels,
    whose weight is the second input: (num_filter, 1, k, k), for k = 2 * scale - scale % 2.
    """
    if sample_type == "bilinear":
        layer = bilinear_layer(scale, num_filter, _last)
        return Deconvolution(*data, result_shape=result_shape, **layer)
    axis = channel_axis(_last)
    parts = [resize(x, with_size(result_shape, axis, x.shape[axis]), "nearest") for x in data]
    if multi_input_mode == "sum" or len(parts) == 1:
        return reduce(np.add, parts)
    return np.concatenate(parts, axis)


@ONNX.rule(UpSampling)
def _(W: Model, *data: Tensor, scale: int, num_filter: int, **attrs: Any) -> Tensor:
    if attrs["sample_type"] == "bilinear":
        layer = bilinear_layer(scale, num_filter, last=False)
        return W.apply(Deconvolution, *data, num_filter=num_filter, **layer)
    sizes = [size * scale for size in data[0].shape[2:]]

    def enlarged(x: Tensor) -> Tensor:
        if x.dtype in (np.float16, np.float32):
            factor = scale if x is data[0] else 0
            return taps_onnx.resized(W, x, "nearest", "asymmetric", sizes=sizes, scale=factor)
        for axis, (old, new) in enumerate(zip(x.shape[2:], sizes, strict=True), 2):
            x = W.Gather(x, W.arange(new) // (new // old), axis=axis)  # `Resize` would round them.
        return x

    parts = list(map(enlarged, data))
    return reduce(W.Add, parts) if attrs["multi_input_mode"] == "sum" else joined(W, parts, 1)


def _channel_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    whole, *parts = map(image_shape, inputs)
    return (), [(*part[:2], *whole[2:]) for part in parts]


@op(
    infer=in_either_layout(_channel_shapes),
    outputs=lambda *, num_args: [f"output{i}" for i in range(num_args - 1)],
)
def _split_channels(
    data: Array, *parts: Array, num_args: int, _last: Last = False
) -> Sequence[Array]:
    """Cut `data` into pieces with as many channels as each of two or more `parts` has."""
    axis = channel_axis(_last)
    return np.split(data, np.cumsum([part.shape[axis] for part in parts[:-1]]), axis)


_split_channels.gradient(lambda F, grads, *, _last: F.Concat(*grads, dim=channel_axis(_last)))


@UpSampling.gradient
def _(F: Ops, grad: Value, data: Values, **attrs: Any) -> Gradients:
    if attrs["sample_type"] == "bilinear":
        images, weight = data
        layer = bilinear_layer(attrs["scale"], attrs["num_filter"], attrs["_last"])
        return [
            F._convolution_output(grad, weight, images, **layer),
            F._convolution_weight_gradient(images, grad, weight, **layer),
        ]
    joined = attrs["multi_input_mode"] == "concat" and len(data) > 1
    pieces = F._split_channels(grad, *data, _last=attrs["_last"]) if joined else [grad] * len(data)
    return [
        F._resize_like(piece, part, method="nearest", transposed=True)
        for piece, part in zip(pieces, data, strict=True)
    ]


def _resized_side(size: Size, given: int, scale: float | None, mode: Mode) -> Size:
    if mode == "size" and scale is None:
        return given
    if size is None:
        return None
    if mode in _PARITY:
        remainder, step = _PARITY[mode]
        return size if size % 2 == remainder else size + step
    if scale is None or not 0 < scale < 2**31:
        raise ValueError(f"expected a positive scale_height and scale_width, got {scale}")
    odd = size % 2 if mode == "odd_scale" else 0
    # The rounding of single precision decides whether 10 * 0.7 is 7.
    return int(np.float32(scale) * np.float32(size - odd)) + odd


def _resize_shapes(inputs: Shapes, outputs: Shapes, *, mode: Mode, **attrs: Any) -> Claims:
    data = image_shape(inputs[0])
    if mode == "like":
        sizes = of_rank(inputs[1], 4, "like")[2:]
    else:
        sizes = (
            _resized_side(data[2], attrs["height"], attrs["scale_height"], mode),
            _resized_side(data[3], attrs["width"], attrs["scale_width"], mode),
        )
    require_sides("the output", sizes)
    return (), [(*data[:2], *sizes)]


@op(
    infer=in_either_layout(_resize_shapes),
    dtype=same_float,
    inputs=lambda *, mode: ("data", "like") if mode == "like" else ("data",),
)
def _contrib_BilinearResize2D(
    data: Array,
    like: Array | None = None,
    *,
    height: int = 1,
    width: int = 1,
    scale_height: float | None = None,
    scale_width: float | None = None,
    mode: Mode = "size",
    align_corners: bool = True,
    _last: Last = False,
    result_shape: Ints,
    resize: Routine = resized,
) -> Any:
    """Resize images (batch, channel, height, width) by bilinear interpolation.

    In the mode "size" a side is its old size times its scale or, with no scale, `height` or
    `width`. "odd_scale" is alike, but takes an odd side n to (n - 1) * scale + 1. "like" takes
    the sides of `like`, and the other modes move each by one if it is not even, or not odd.
    `align_corners` matches the centres of the corner pixels, rather than the images' edges.
    """
    return resize(data, result_shape, "corners" if align_corners else "centres")


@_contrib_BilinearResize2D.gradient
def _(F: Ops, grad: Value, data_like: Value, *, align_corners: bool) -> Value:
    method = "corners" if align_corners else "centres"
    return F._resize_like(grad, data_like, method=method, transposed=True)


@ONNX.rule(_contrib_BilinearResize2D)
def _(W: Model, data: Tensor, like: Tensor = None, *, mode: Mode, attrs: Attrs) -> Tensor:
    def side(size: Any, name: str) -> Any:
        given, scale = attrs[name], attrs[f"scale_{name}"]
        if is_fixed(size) or (mode == "size" and scale is None):
            return _resized_side(size, given, scale, mode)
        if mode in _PARITY:
            remainder, step = _PARITY[mode]
            return size + (size + remainder) % 2 * step
        _resized_side(1, given, scale, mode)  # That checks the scale.
        odd = size % 2 if mode == "odd_scale" else 0
        return W.cast(W.cast(size - odd, np.float32) * scale, np.int64) + odd

    sizes = list(map(side, data.shape[2:], ["height", "width"])) if like is None else like.shape[2:]
    placing = "align_corners" if attrs["align_corners"] else "pytorch_half_pixel"
    return taps_onnx.resized(W, data, "linear", placing, sizes=sizes)


def _both_sides(output_size: Ints) -> Ints:
    return output_size if len(output_size) > 1 else (output_size or (1,)) * 2


def _adaptive_shapes(inputs: Shapes, outputs: Shapes, *, output_size: Ints) -> Claims:
    sizes = _both_sides(output_size)
    require_sides("output_size", sizes)
    return (), [(*image_shape(inputs[0])[:2], *sizes)]


@op(infer=in_either_layout(_adaptive_shapes), dtype=same_float)
def _contrib_AdaptiveAvgPooling2D(
    data: Array,
    *,
    output_size: Ints = (),
    _last: Last = False,
    result_shape: Ints,
    resize: Routine = resized,
) -> Any:
    """Average images down to `output_size`: one size for both sides, or two. The default is 1.

    Of n pixels, output i of m covers those from floor(i * n / m) up to ceil((i + 1) * n / m).
    """
    return resize(data, result_shape, "mean")


_contrib_AdaptiveAvgPooling2D.gradient(
    lambda F, grad, data_like: F._resize_like(grad, data_like, method="mean", transposed=True)
)


@ONNX.rule(_contrib_AdaptiveAvgPooling2D)
def _(W: Model, data: Tensor, *, output_size: Ints) -> Tensor:
    old, new = data.shape[2:], _both_sides(output_size)
    if max(new) == 1:
        return W.GlobalAveragePool(data)
    if is_fixed(*old) and not np.remainder(old, new).any():
        kernel = np.floor_divide(old, new).tolist()
        return W.AveragePool(data, kernel_shape=kernel, strides=kernel)

    def shares(size: Any, count: int) -> Tensor:
        """Return each pixel's weight in each output, as (count, size)."""
        pixels, edges = W.arange(size) * count, W.constant(np.arange(count)[:, None]) * size
        covered = W.cast((pixels + count > edges) & (pixels < edges + size), wide(W, data).dtype)
        return covered / W.ReduceSum(covered, axes=[1])

    down, across = map(shares, old, new)
    return W.MatMul(down, W.MatMul(wide(W, data), W.transpose(across, [1, 0])))


for _resizer in (UpSampling, _contrib_BilinearResize2D, _contrib_AdaptiveAvgPooling2D):
    CHANNELS_LAST[_resizer], KEEPS_AXES[_resizer] = set_last, True
BY_SAMPLE[_contrib_AdaptiveAvgPooling2D] = unless_vector
