"""Convolutions that learn where to sample their input."""

import math

from mxfront.gluon._types import Init, Namespace, Sizes, Tensor
from mxfront.gluon.block import HybridBlock
from mxfront.gluon.nn._windows import conv_options, describe, weight_shape, window
from mxfront.gluon.nn.activations import _activation_of
from mxfront.gluon.parameter import ParameterDict

__all__ = ["DeformableConvolution", "ModulatedDeformableConvolution"]


class _Deformable(HybridBlock):
    """A plain convolution predicts a shift for each tap of a second one.

    `op_name` names the second one's operator in `contrib`, and defaults to the layer's own.
    """

    _operator: str
    _numbers_per_tap: int
    _parameter_order: tuple[str, str]

    def __init__(
        self,
        channels: int,
        kernel_size: Sizes = (1, 1),
        strides: Sizes = (1, 1),
        padding: Sizes = (0, 0),
        dilation: Sizes = (1, 1),
        groups: int = 1,
        num_deformable_group: int = 1,
        layout: str = "NCHW",
        use_bias: bool = True,
        in_channels: int = 0,
        activation: str | None = None,
        weight_initializer: Init = None,
        bias_initializer: Init = "zeros",
        offset_weight_initializer: Init = "zeros",
        offset_bias_initializer: Init = "zeros",
        offset_use_bias: bool = True,
        op_name: str | None = None,
        adj: Sizes | None = None,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        if adj is not None:
            raise ValueError("a deformable convolution cannot be transposed, so it takes no adj")
        super().__init__(prefix, params)
        self._channels, self._in_channels = channels, in_channels
        self._op_name = op_name or self._operator
        kernel = window(kernel_size, 2, layout)
        taps = math.prod(kernel) * num_deformable_group
        self.offset_split_index = 2 * taps

        common = conv_options(channels, kernel, strides, padding, dilation, groups)
        common["layout"] = layout
        self._kwargs_offset = common | {"num_filter": self._numbers_per_tap * taps}
        self._kwargs_deformable_conv = common | {"num_deformable_group": num_deformable_group}
        stages = {
            "offset": (offset_use_bias, offset_weight_initializer, offset_bias_initializer),
            "deformable_conv": (use_bias, weight_initializer, bias_initializer),
        }
        for stage in self._parameter_order:
            self._add_stage(stage, *stages[stage])
        self.act = _activation_of(self, activation)

    def _add_stage(self, stage: str, use_bias: bool, weight_init: Init, bias_init: Init) -> None:
        options, add = getattr(self, f"_kwargs_{stage}"), self.params._deferred
        options["no_bias"] = not use_bias
        weight, bias = f"{stage}_weight", f"{stage}_bias"
        setattr(self, weight, add(weight, weight_shape(options, self._in_channels), weight_init))
        setattr(self, bias, add(bias, (options["num_filter"],), bias_init) if use_bias else None)

    def _steering(self, F: Namespace, predicted: Tensor) -> list[Tensor]:
        """Return the operator's inputs between the data and the weight."""
        return [predicted]

    def hybrid_forward(
        self,
        F: Namespace,
        x: Tensor,
        offset_weight: Tensor,
        deformable_conv_weight: Tensor,
        offset_bias: Tensor | None = None,
        deformable_conv_bias: Tensor | None = None,
    ) -> Tensor:
        shifts = F.Convolution(x, offset_weight, offset_bias, cudnn_off=True, **self._kwargs_offset)
        inputs = x, *self._steering(F, shifts), deformable_conv_weight, deformable_conv_bias
        convolve = getattr(F.contrib, self._op_name)
        y: Tensor = convolve(*inputs, name="fwd", **self._kwargs_deformable_conv)
        return self.act(y) if self.act else y

    def __repr__(self) -> str:
        weight = self._reg_params["deformable_conv_weight"]
        return describe(self, self._kwargs_deformable_conv, weight.shape)


class DeformableConvolution(_Deformable):
    """A convolution whose taps move by learned offsets (Dai et al., 2017)."""

    _operator, _name_stem = "DeformableConvolution", "deformable_conv"
    _numbers_per_tap = 2
    _parameter_order = ("offset", "deformable_conv")


class ModulatedDeformableConvolution(_Deformable):
    """A deformable convolution that also learns a gain from 0 to 2 for each tap."""

    _operator, _name_stem = "ModulatedDeformableConvolution", "modulated_deformable_conv"
    _numbers_per_tap = 3
    _parameter_order = ("deformable_conv", "offset")

    def _steering(self, F: Namespace, predicted: Tensor) -> list[Tensor]:
        offsets = F.slice_axis(predicted, axis=1, begin=0, end=self.offset_split_index)
        gains = F.slice_axis(predicted, axis=1, begin=self.offset_split_index, end=None)
        return [offsets, F.sigmoid(gains) * 2]
