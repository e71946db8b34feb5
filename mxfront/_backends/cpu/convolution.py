"""Convolution over one to three axes, deconvolution, and their gradients."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn import convolution
from mxfront._ops.nn.methods import Method, method_for
from mxfront._ops.nn.windows import Window, channel_axis, split_shape, weight_layout, window_between
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function, Operator

_ONE_ROW = (1, 1, 1, 1, 1, 0)
_LEAST_COLUMNS = 128


def compiled(method: Method, window: Window, data: Ints, out: Ints, groups: int) -> Any:
    """Return the C convolution between channel-last shapes."""
    axes = zip(data[1:-1], out[1:-1], *window[:3], window.leading, strict=True)
    z, y, x = [_ONE_ROW, _ONE_ROW, *axes][-3:]
    return native.Convolution(method, data[0], data[-1], out[-1], groups, z, y, x)


class _Geometry:
    """A plan's convolution, as three functions on arrays in the plan's layout.

    `data` and `out` are the shapes of the convolution's own: a deconvolution swaps them.
    """

    def __init__(self, plan: Plan, data: Ints, out: Ints, centred: bool) -> None:
        attrs = plan.operation.attrs
        layout, groups = attrs["layout"], attrs["num_group"]
        batch, channels, sizes = split_shape(data, layout)
        _, filters, counts = split_shape(out, layout)
        window = window_between(attrs, sizes, counts, centred)
        self._data, self._out = (batch, *sizes, channels), out
        self._weight = (filters, channels // groups, *window.kernel)
        method = method_for(window, batch, counts, channels, filters, groups, packed=False)
        self._compiled = compiled(method, window, self._data, (batch, *counts, filters), groups)
        # The kernels take channel-last images, but channel-first weights.
        first = channel_axis(layout) == 1
        self._convolve = self._compiled.convolve_planes if first else self._compiled.convolve
        # A channel-first image is a matrix, and if it is wide, products need not transpose it.
        is_pointwise = math.prod(window.kernel + window.stride) == groups == 1 and sizes == counts
        is_wide = math.prod(sizes) >= max(channels, filters, _LEAST_COLUMNS)
        self._is_matrix = first and is_pointwise and is_wide and not any(window.leading)
        self._image_in: Callable[[Array], Array] = native.channels_last if first else _same
        self._image_out: Callable[[Array], Array] = native.channels_first if first else _same
        first = channel_axis(weight_layout(attrs)) == 1
        self._weight_in: Callable[[Array], Array] = _same if first else native.channels_first
        self._weight_out: Callable[[Array], Array] = _same if first else native.channels_last

    def output(self, data: Array, weight: Array, bias: Array | None = None) -> Array:
        if self._is_matrix:
            return _mixed(weight.reshape(len(weight), -1), data, bias)
        out: Array = self._convolve(data, self._weight_in(weight), bias)
        return out.reshape(self._out)

    def data_gradient(self, grad: Array, weight: Array, bias: Array | None = None) -> Array:
        if self._is_matrix:
            return _mixed(weight.reshape(len(weight), -1).T, grad, bias)
        out = self._compiled.gradient(self._image_in(grad), self._weight_in(weight), False, bias)
        return self._image_out(out.reshape(self._data))

    def weight_gradient(self, grad: Array, data: Array) -> Array:
        if self._is_matrix:
            out = native.matmul(_matrices(grad), _matrices(data).mT).sum(0)
        else:
            out = self._compiled.gradient(self._image_in(grad), self._image_in(data), True)
        return self._weight_out(out.reshape(self._weight))


def _matrices(images: Array) -> Array:
    return images.reshape(*images.shape[:2], -1)


def _mixed(matrix: Array, images: Array, bias: Array | None) -> Array:
    """Multiply the channels of channel-first images by a matrix."""
    out: Array = native.empty((len(images), len(matrix), *images.shape[2:]))
    stack, rows = np.broadcast_to(matrix, (len(images), *matrix.shape)), _matrices(out)
    if bias is not None:
        native.move(rows, np.broadcast_to(bias[:, None], rows.shape))
    native.matmul(stack, _matrices(images), None, None if bias is None else out, out)
    return out


def _same(array: Array) -> Array:
    return array


def _declare(operator: Operator, function: Function, data: int, out: int, like: bool) -> None:
    """Tune an operator, given the positions among a plan's shapes of the data and the output."""

    @tunes(operator)
    def _(plan: Plan) -> Function | None:
        attrs, shapes = plan.operation.attrs, plan.shapes
        centred = attrs.get("centred") or any(attrs.get("target_shape", ()))
        try:
            geometry = _Geometry(plan, shapes[data], shapes[out], centred)
        except (ValueError, OverflowError):  # The twin reports it.
            return None
        if like:
            return lambda lhs, rhs, like: function(geometry, lhs, rhs)
        return lambda *arrays: function(geometry, *arrays)


for _layer in (convolution.Convolution, convolution.TURNED_CONVOLUTION):
    _declare(_layer, _Geometry.output, data=0, out=-1, like=False)
for _layer in (convolution.Deconvolution, convolution.TURNED_DECONVOLUTION):
    _declare(_layer, _Geometry.data_gradient, data=-1, out=0, like=False)
_declare(convolution._output, _Geometry.output, data=0, out=2, like=True)
_declare(convolution._data_gradient, _Geometry.data_gradient, data=2, out=0, like=True)
_declare(convolution._weight_gradient, _Geometry.weight_gradient, data=1, out=0, like=True)
