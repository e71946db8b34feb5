"""Sliding windows in ONNX: convolution, its transpose, and pooling."""

import math
from typing import Any

import numpy as np

from mxfront._ops.exporting import Model, Size, Tensor
from mxfront._ops.nn.exporting import at_least, is_fixed, moved, padded, wide, with_axis_at
from mxfront._ops.nn.windows import Convention, Window, channel_axis, per_axis, window_of


def sides(W: Model, window: Window, x: Tensor, convention: Convention = "valid") -> list[Size]:
    """Return the padding that `legalized` gives a declared window, on sizes that may be open."""
    leading, trailing = [], []
    for axis, (span, step) in enumerate(zip(window.spans, window.stride, strict=True)):
        size = x.shape[2 + axis] if step > 1 else 0  # Only its remainder matters.
        if window.is_per_side and convention != "same":
            before, after = window.leading[axis], window.trailing[axis]
            after += (span - before - after - size) % step if convention == "full" else 0
        else:
            lacking = at_least(W, -size % step + (span - step), 0)
            before = 0 if window.is_per_side else lacking // 2
            after = lacking - before
        leading.append(before)
        trailing.append(after)
    return leading + trailing


def _placing(window: Window, groups: int) -> dict[str, Any]:
    kernel, stride, dilate, _ = window
    return {"kernel_shape": kernel, "strides": stride, "dilations": dilate, "group": groups}


def convolution(
    W: Model, data: Tensor, weight: Tensor, bias: Tensor = None, **attrs: Any
) -> Tensor:
    """The rule of `Convolution`."""
    window, axis = window_of(attrs), channel_axis(attrs["layout"])
    data, weight = moved(W, data, axis, 1), moved(W, weight, axis, 1)
    padding = sides(W, window, data)
    named = _placing(window, attrs["num_group"])
    if is_fixed(*padding):
        named["pads"] = padding
    elif max(window.dilate) == 1 and min(np.subtract(window.kernel, window.stride)) >= 0:
        named["auto_pad"] = "SAME_UPPER"  # Engines disagree on what it means for other windows.
    else:
        data = padded(W, data, padding)
    return moved(W, W.Conv(data, weight, bias, **named), 1, axis)


def deconvolution(
    W: Model, data: Tensor, weight: Tensor, bias: Tensor = None, **attrs: Any
) -> Tensor:
    """The rule of `Deconvolution`."""
    window, axis = window_of(attrs), channel_axis(attrs["layout"])
    data, weight = moved(W, data, axis, 1), moved(W, weight, axis, 1)
    spans, steps, is_same = window.spans, window.stride, not window.is_per_side
    padding, extra = list(window.padding), per_axis("adj", attrs["adj"], len(spans), 0)
    target = attrs["target_shape"] if any(attrs["target_shape"]) else ()
    if target or is_same:
        excess = [span - step for span, step in zip(spans, steps, strict=True)]
        for i, size in enumerate(target):
            excess[i] += data.shape[2 + i] * steps[i] - size
        cuts = [at_least(W, each, 0) for each in excess]
        padding = [(cut + int(not is_same)) // 2 for cut in cuts]
        padding += [cut - before for cut, before in zip(cuts, padding, strict=True)]
        if not is_fixed(*padding):  # Make the most that may be wanted, and cut that.
            excess = [span - step for span, step in zip(spans, steps, strict=True)]
        extra = tuple(max(-each, 0) for each in excess)
    named = _placing(window, attrs["num_group"])
    named["pads"] = padding if is_fixed(*padding) else None
    result = W.ConvTranspose(data, weight, bias, output_padding=extra, **named)
    for i, size in enumerate(() if named["pads"] else target):
        result = W.slice(result, 2 + i, padding[i], padding[i] + size)
    return moved(W, result, 1, axis)


def _fits(window: Window, padding: list[Size]) -> bool:
    """Say whether ONNX's pooling takes a padding as its attribute."""
    return is_fixed(*padding) and max(np.subtract(padding, window.kernel * 2)) < 0


def _skipping(W: Model, window: Window, x: Tensor, convention: Convention) -> dict[str, Any] | None:
    """Return the attributes for pooling in which padding takes no part, if there are such."""
    if _fits(window, padding := sides(W, window, x, convention)):
        return {"pads": padding}
    if convention != "full" or not _fits(window, list(window.padding)):
        return None
    # Engines disagree on a last window that starts in the padding, so there must be none.
    is_safe = max(np.add(window.trailing, window.stride) - window.kernel) <= 0
    return {"pads": window.padding, "ceil_mode": 1} if is_safe else None


def maxima(W: Model, x: Tensor, window: Window, convention: Convention) -> Tensor:
    """Return the greatest element of each window."""
    if not (named := _skipping(W, window, x, convention)):
        x = padded(W, x, sides(W, window, x, convention), float(np.finfo(x.dtype).min))
    return W.MaxPool(x, kernel_shape=window.kernel, strides=window.stride, **named or {})


def means(W: Model, x: Tensor, window: Window, padding: list[Size]) -> Tensor:
    """Return the mean of each window, in which all the padding counts as zeros."""
    named = {"kernel_shape": window.kernel, "strides": window.stride}
    if _fits(window, padding):
        return W.AveragePool(x, pads=padding, count_include_pad=any(padding), **named)
    return W.AveragePool(padded(W, x, padding), **named)


def _averages(W: Model, x: Tensor, window: Window, convention: Convention, counted: bool) -> Tensor:
    """Return means in which the declared padding is `counted` or not, and a convention's never."""
    padding = sides(W, window, x, convention)
    counted = counted and (any(window.padding) or not window.is_per_side)
    if counted and convention == "valid":
        return means(W, x, window, padding)
    if not counted and (named := _skipping(W, window, x, convention)):
        return W.AveragePool(x, kernel_shape=window.kernel, strides=window.stride, **named)
    margins = sides(W, window, x) if counted else [0] * len(padding)
    rest = [side - margin for side, margin in zip(padding, margins, strict=True)]
    if is_fixed(*rest) and not any(rest):
        return means(W, x, window, padding)
    ones = padded(W, W.full([1, 1, *x.shape[2:]], 1, np.float32), margins, 1)
    shares = W.Max(means(W, ones, window, rest), 1 / math.prod(window.kernel))
    return means(W, x, window, padding) / W.cast(shares, x.dtype)


def pooling(W: Model, data: Tensor, window: Window | None, **attrs: Any) -> Tensor:
    """Pool as `Pooling` does, with a declared window, or with none over each whole channel."""
    kind, convention = attrs["pool_type"], attrs["pooling_convention"]

    def sums(x: Tensor) -> Tensor:
        if window is None:
            return W.ReduceSum(x, axes=range(2, x.ndim))
        return means(W, x, window, sides(W, window, x, convention)) * math.prod(window.kernel)

    def pooled(x: Tensor) -> Tensor:
        if kind == "max":
            return maxima(W, x, window, convention) if window else W.GlobalMaxPool(x)
        if kind == "avg" and window:
            return _averages(W, x, window, convention, attrs["count_include_pad"] is not False)
        if kind == "avg":
            return W.GlobalAveragePool(x)
        if kind == "sum" or attrs["p_value"] == 1:
            return sums(wide(W, x))
        total = sums(wide(W, x) ** attrs["p_value"])  # `LpPool` would drop the signs.
        return W.Sign(total) * abs(total) ** (1 / attrs["p_value"])

    return with_axis_at(W, data, channel_axis(attrs["layout"]), 1, pooled)
