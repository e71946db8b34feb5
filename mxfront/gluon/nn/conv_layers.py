"""Convolution and pooling layers."""

from collections.abc import Sequence
from typing import Any

from mxfront._core.namespaces import export_own
from mxfront.gluon._types import Init, Namespace, Sizes, Tensor
from mxfront.gluon.block import HybridBlock
from mxfront.gluon.nn import _windows
from mxfront.gluon.nn._windows import Windowed, conv_options, per_axis, weight_shape, window
from mxfront.gluon.nn.activations import Activation, _activation_of  # noqa: F401
from mxfront.gluon.parameter import ParameterDict


class _Conv(Windowed):
    """Applies the operator `op_name` with `channels` learned filters, then `activation`.

    `in_channels=0` leaves the filters' depth to the first call.
    """

    _name_stem = "conv"

    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes,
        padding: Sizes,
        dilation: Sizes,
        groups: int,
        layout: str,
        in_channels: int = 0,
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: Init = None,
        bias_initializer: Init = "zeros",
        op_name: str = "Convolution",
        adj: Sizes | None = None,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        kernel = window(kernel_size, self._spatial_axes, layout)
        self._channels, self._in_channels, self._op_name = channels, in_channels, op_name
        self._kwargs = conv_options(channels, kernel, strides, padding, dilation, groups)
        self._kwargs |= {"no_bias": not use_bias, "layout": layout}
        if adj is not None:
            self.outpad = self._kwargs["adj"] = window(adj, self._spatial_axes, layout)
        shape = weight_shape(self._kwargs, in_channels, transposed=op_name == "Deconvolution")
        add = self.params._deferred
        self.weight = add("weight", shape, weight_initializer)
        self.bias = add("bias", (channels,), bias_initializer) if use_bias else None
        self.act = _activation_of(self, activation)

    def hybrid_forward(
        self, F: Namespace, x: Tensor, weight: Tensor, bias: Tensor | None = None
    ) -> Tensor:
        y: Tensor = getattr(F, self._op_name)(x, weight, bias, name="fwd", **self._kwargs)
        return self.act(y) if self.act else y

    def __repr__(self) -> str:
        return _windows.describe(self, self._kwargs, self.weight.shape)


class _PlainConv(_Conv):
    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes = (1, 1),
        padding: Sizes = (0, 0),
        dilation: Sizes = (1, 1),
        groups: int = 1,
        layout: str = "NCHW",
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: Init = None,
        bias_initializer: Init = "zeros",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        geometry = channels, kernel_size, strides, padding, dilation, groups, layout, in_channels
        rest = activation, use_bias, weight_initializer, bias_initializer
        super().__init__(*geometry, *rest, **kwargs)


class Conv1D(_PlainConv, axes=1):
    """A convolution over sequences."""


class Conv2D(_PlainConv, axes=2):
    """A convolution over images."""


class Conv3D(_PlainConv, axes=3):
    """A convolution over volumes."""


class _TransposedConv(_Conv):
    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes = (1, 1),
        padding: Sizes = (0, 0),
        output_padding: Sizes = (0, 0),
        dilation: Sizes = (1, 1),
        groups: int = 1,
        layout: str = "NCHW",
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: Init = None,
        bias_initializer: Init = "zeros",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        geometry = channels, kernel_size, strides, padding, dilation, groups, layout, in_channels
        rest = activation, use_bias, weight_initializer, bias_initializer
        super().__init__(*geometry, *rest, "Deconvolution", output_padding, **kwargs)


class Conv1DTranspose(_TransposedConv, axes=1):
    """A transposed convolution over sequences. `output_padding` enlarges the result."""


class Conv2DTranspose(_TransposedConv, axes=2):
    """A transposed convolution over images. `output_padding` enlarges the result."""


class Conv3DTranspose(_TransposedConv, axes=3):
    """A transposed convolution over volumes. `output_padding` enlarges the result."""


class _Pooling(Windowed):
    """Reduces each window of each channel to one number.

    `strides` defaults to the window's size. `ceil_mode` keeps a last window that sticks out.
    """

    _name_stem = "pool"

    def __init__(
        self,
        pool_size: Sizes,
        strides: Sizes | None,
        padding: Sizes,
        ceil_mode: bool,
        global_pool: bool,
        pool_type: str,
        layout: str,
        count_include_pad: bool | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        kernel = window(pool_size, self._spatial_axes, layout)
        self._kwargs = {
            "kernel": kernel,
            "stride": kernel if strides is None else per_axis(strides, len(kernel)),
            "pad": per_axis(padding, len(kernel)),
            "pooling_convention": "full" if ceil_mode else "valid",
            "global_pool": global_pool,
            "pool_type": pool_type,
            "layout": layout,
        }
        if count_include_pad is not None:
            self._kwargs["count_include_pad"] = count_include_pad

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        return F.Pooling(x, name="fwd", **self._kwargs)

    def __repr__(self) -> str:
        options = self._kwargs
        shown = {"size": options["kernel"], "stride": options["stride"], "padding": options["pad"]}
        shown["ceil_mode"] = options["pooling_convention"] == "full"
        shown |= {key: options[key] for key in ("global_pool", "pool_type", "layout")}
        return f"{type(self).__name__}({', '.join(f'{k}={v}' for k, v in shown.items())})"


class _MaxPool(_Pooling):
    def __init__(
        self,
        pool_size: Sizes = (2, 2),
        strides: Sizes | None = None,
        padding: Sizes = 0,
        layout: str = "NCHW",
        ceil_mode: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(pool_size, strides, padding, ceil_mode, False, "max", layout, **kwargs)


class MaxPool1D(_MaxPool, axes=1):
    """The maximum of each window of sequences."""


class MaxPool2D(_MaxPool, axes=2):
    """The maximum of each window of images."""


class MaxPool3D(_Pooling, axes=3):
    """The maximum of each window of volumes."""

    # In MXNet, this class and `AvgPool1D` order their arguments unlike their siblings.
    def __init__(
        self,
        pool_size: Sizes = (2, 2, 2),
        strides: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        layout: str = "NCDHW",
        **kwargs: Any,
    ) -> None:
        super().__init__(pool_size, strides, padding, ceil_mode, False, "max", layout, **kwargs)


class AvgPool1D(_Pooling, axes=1):
    """The mean of each window of sequences."""

    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: Sizes = 0,
        layout: str = "NCW",
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        **kwargs: Any,
    ) -> None:
        windows = pool_size, strides, padding, ceil_mode
        super().__init__(*windows, False, "avg", layout, count_include_pad, **kwargs)


class _AvgPool(_Pooling):
    def __init__(
        self,
        pool_size: Sizes = (2, 2),
        strides: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        layout: str = "NCHW",
        count_include_pad: bool = True,
        **kwargs: Any,
    ) -> None:
        windows = pool_size, strides, padding, ceil_mode
        super().__init__(*windows, False, "avg", layout, count_include_pad, **kwargs)


class AvgPool2D(_AvgPool, axes=2):
    """The mean of each window of images."""


class AvgPool3D(_AvgPool, axes=3):
    """The mean of each window of volumes."""


class _GlobalMaxPool(_Pooling):
    def __init__(self, layout: str = "NCHW", **kwargs: Any) -> None:
        super().__init__(1, None, 0, True, True, "max", layout, **kwargs)


class GlobalMaxPool1D(_GlobalMaxPool, axes=1):
    """The maximum of each channel of sequences."""


class GlobalMaxPool2D(_GlobalMaxPool, axes=2):
    """The maximum of each channel of images."""


class GlobalMaxPool3D(_GlobalMaxPool, axes=3):
    """The maximum of each channel of volumes."""


class _GlobalAvgPool(_Pooling):
    def __init__(self, layout: str = "NCHW", **kwargs: Any) -> None:
        super().__init__(1, None, 0, True, True, "avg", layout, **kwargs)


class GlobalAvgPool1D(_GlobalAvgPool, axes=1):
    """The mean of each channel of sequences."""


class GlobalAvgPool2D(_GlobalAvgPool, axes=2):
    """The mean of each channel of images."""


class GlobalAvgPool3D(_GlobalAvgPool, axes=3):
    """The mean of each channel of volumes."""


class ReflectionPad2D(HybridBlock):
    """Mirrors images at their borders, by one width or by the eight that `pad` takes."""

    def __init__(self, padding: Sizes = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._padding = padding if isinstance(padding, Sequence) else (0,) * 4 + (padding,) * 4
        if len(self._padding) != 8:
            raise AssertionError(f"expected one number or eight for padding, got {padding}")

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        return F.pad(x, pad_width=self._padding, mode="reflect")


export_own(globals())
