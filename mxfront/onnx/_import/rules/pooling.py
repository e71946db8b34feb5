"""Pooling. What our layer cannot do is done one axis after the other, by gathering the windows."""

import math
from functools import partial
from typing import Any

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn.windows import Window, legalized, per_axis
from mxfront.numpy._function import F
from mxfront.onnx._import.errors import Unsupported
from mxfront.onnx._import.rules.layers import AutoPad, padding
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, cast, filled, positions, reshaped


def _window(kernel: Ints, strides: Ints, dilations: Ints, pad: Any) -> Window:
    """Like `declared_window`, for any number of axes."""
    rank = len(kernel)
    if pad != "SAME":
        pad = per_axis("pads", pad * 2 if len(pad) == rank else pad, 2 * rank, 0)
    named = {"kernel_shape": kernel, "strides": strides, "dilations": dilations}
    kernel, strides, dilations = (per_axis(name, x, rank, 1) for name, x in named.items())
    return Window(kernel, strides, dilations, () if pad == "SAME" else pad)


def _counts(window: Window, sizes: Ints, rounds_up: bool) -> Ints:
    """Return the output's sizes. Rounding up adds no window that starts after the last element."""
    counts = legalized(window, sizes, "full" if rounds_up else "valid").counts(sizes)
    if not rounds_up:
        return counts
    axes = zip(counts, window.stride, sizes, window.leading, strict=True)
    return tuple(n - ((n - 1) * step >= size + lead) for n, step, size, lead in axes)


def _taps(window: Window, axis: int, count: int, later: int) -> tuple[Tensor, Tensor]:
    """Return where each window starts, and each element's number in it, before `later` axes."""
    shape = window.kernel[axis], count, *[1] * later
    return positions(shape, 1) * window.stride[axis] - window.leading[axis], positions(shape, 0)


def _gathered(data: Tensor, places: Tensor, axis: int) -> Any:
    """Replace a spatial axis by two: that of a window's elements, and that of the windows."""
    return F._take(data, reshaped(places, places.shape[:2]), axis=axis + 2, mode="clip")


def _maxima(data: Tensor, numbers: Tensor | None, window: Window, counts: Ints) -> list[Any]:
    """Return each window's first maximum and, if there are `numbers`, the one in its place."""
    for axis, size in reversed(list(enumerate(data.shape[2:]))):
        (starts, taps), gap = _taps(window, axis, counts[axis], 0), window.dilate[axis]
        # In place of padding, a window reads one of its own elements again.
        first, last = -(starts // gap), (size - 1 - starts) // gap
        places = starts + F.broadcast_minimum(F.broadcast_maximum(taps, first), last) * gap
        windows = _gathered(data, places, axis)
        data = F._amax(windows, axis=axis + 2)  # An element that is read twice has one gradient.
        if numbers is not None:
            best = F._count(windows, function="argmax", axis=(axis + 2,), keepdims=True)
            numbers = F._take_along_axis(_gathered(numbers, places, axis), best, axis=axis + 2)
            numbers = F.squeeze(numbers, axis=axis + 2)
    return [data, numbers]


def _sums(data: Tensor, window: Window, counts: Ints, is_mean: bool, counts_pads: bool) -> Tensor:
    for axis, size in enumerate(data.shape[2:]):
        starts, taps = _taps(window, axis, counts[axis], len(counts) - 1 - axis)
        places = starts + taps * window.dilate[axis]
        is_inside = (places >= 0) & (places < size)
        terms = F._select(is_inside, _gathered(data, places, axis), filled((), 0, data._type))
        data = F.sum(terms, axis=axis + 2)
        if is_mean:
            counted = F.sum(cast(is_inside, data._type), axis=0)
            data = data / (
                window.kernel[axis] if counts_pads else F._maximum_scalar(counted, scalar=1)
            )
    return data


def _numbers(shape: Ints, by_columns: bool) -> Tensor:
    """Number the elements. `by_columns` has the first spatial axis vary fastest."""
    order = (0, 1, *range(2, len(shape))[:: -1 if by_columns else 1])
    numbers = reshaped(positions([math.prod(shape)], 0), [shape[axis] for axis in order])
    result: Tensor = F.transpose(numbers, axes=order)
    return result


def _pooled(
    kind: str,
    X: Tensor,
    *,
    kernel_shape: Ints,
    strides: Ints = (),
    dilations: Ints = (),
    pads: Ints = (),
    auto_pad: AutoPad,
    ceil_mode: bool = False,
    count_include_pad: bool = False,
    storage_order: bool = False,
    p: float = 1,
    outputs: int,
) -> Any:
    if not kernel_shape or X.ndim != len(kernel_shape) + 2 or not p > 0:
        raise ValueError(f"cannot pool {X.ndim} axes with the kernel {kernel_shape} and p={p}")
    pad = padding(X, auto_pad, pads, kernel_shape, strides, dilations)
    window = _window(kernel_shape, strides, dilations, pad)
    rounds_up = ceil_mode and auto_pad == "NOTSET"
    is_dilated, data = window.spans != kernel_shape, F.abs(X) if kind == "lp" else X
    if (is_dilated or X.ndim > 5) and rounds_up and count_include_pad:
        # ONNX counts what such a window has beyond the padding, and ONNX Runtime does not.
        raise Unsupported(
            "ceil_mode with count_include_pad allows no dilations, and 3 axes at most"
        )
    is_exact = X._type in FLOATS or X.dtype.itemsize == 1
    if outputs == 1 and X.ndim <= 5 and is_exact and not is_dilated and p % 1 == 0:
        extras: Any = {"avg": {"count_include_pad": count_include_pad}, "lp": {"p_value": int(p)}}
        result = F.Pooling(
            data if X._type in FLOATS else cast(data, np.float32),
            pool_type=kind,
            kernel=kernel_shape,
            stride=window.stride,
            pad=pad,
            pooling_convention="full" if rounds_up else "valid",
            **extras.get(kind, {}),
        )
        axes = zip(window.trailing, window.stride, kernel_shape, strict=False)
        if rounds_up and any(after + step > span for after, step, span in axes):
            counts = _counts(window, X.shape[2:], True)
            if counts != result.shape[2:]:
                result = F.slice(result, begin=(None,) * X.ndim, end=(None, None, *counts))
        return cast(result, X._type)
    counts = _counts(window, X.shape[2:], rounds_up)
    window = window if rounds_up else legalized(window, X.shape[2:])
    if kind == "max":
        return _maxima(X, _numbers(X.shape, storage_order) if outputs > 1 else None, window, counts)
    if kind == "avg":
        return _sums(X, window, counts, True, count_include_pad)
    return _sums(data**p, window, counts, False, False) ** (1 / p)


def _global(kind: str, X: Tensor, *, p: float = 1) -> Any:
    if X.ndim < 2 or not p > 0:
        raise ValueError(f"cannot pool {X.ndim} axes with p={p}")
    data, axes = F.abs(X) if kind == "lp" else X, tuple(range(2, X.ndim))
    if 1 <= len(axes) <= 3 and p % 1 == 0:
        power = {"p_value": int(p)} if kind == "lp" else {}
        return F.Pooling(data, pool_type=kind, global_pool=True, kernel=(1,) * len(axes), **power)
    if not axes:
        return data
    if kind == "lp":
        return F.sum(data**p, axis=axes, keepdims=True) ** (1 / p)
    return (F.max if kind == "max" else F.mean)(X, axis=axes, keepdims=True)


for _name, _kind in {"Max": "max", "Average": "avg", "Lp": "lp"}.items():
    rule(f"{_name}Pool")(partial(_pooled, _kind))
    rule(f"Global{_name}Pool")(partial(_global, _kind))


@rule("MaxUnpool")
def _(
    X: Tensor,
    indices: Tensor,
    shape: Ints | None = None,
    *,
    kernel_shape: Ints,
    strides: Ints = (),
    pads: Ints = (),
) -> Any:
    if shape is None:
        window = _window(kernel_shape, strides, (), pads)
        axes = zip(X.shape[2:], window.stride, kernel_shape, window.leading, strict=True)
        sizes = [(n - 1) * step + span - lead for n, step, span, lead in axes]
        shape = (*X.shape[:2], *(n - m for n, m in zip(sizes, window.trailing, strict=True)))
    return F._put(filled(shape, 0, X._type), X, indices, key=("array",), flat=True)
