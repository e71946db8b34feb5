"""Cells whose inputs and states are images, or their like in one and three dimensions."""

from collections.abc import Sequence

from mxfront.gluon._types import Init, Namespace, Sizes, Tensor
from mxfront.gluon.nn._windows import Windowed
from mxfront.gluon.parameter import ParameterDict
from mxfront.gluon.rnn import _steps
from mxfront.gluon.rnn._sequences import StateInfo
from mxfront.gluon.rnn._steps import Activation, Convolutions, Step
from mxfront.gluon.rnn.rnn_cell import _GatedCell

__all__ = [
    "Conv1DGRUCell",
    "Conv1DLSTMCell",
    "Conv1DRNNCell",
    "Conv2DGRUCell",
    "Conv2DLSTMCell",
    "Conv2DRNNCell",
    "Conv3DGRUCell",
    "Conv3DLSTMCell",
    "Conv3DRNNCell",
]


class _ConvCell(_GatedCell, Windowed):
    """Projects by convolutions. `input_shape` has no batch axis, and `h2h_kernel` must be odd."""

    _spelling = _steps.NUMBERED

    def __init__(
        self,
        input_shape: Sequence[int],
        hidden_channels: int,
        i2h_kernel: Sizes,
        h2h_kernel: Sizes,
        i2h_pad: Sizes = (0, 0),
        i2h_dilate: Sizes = (1, 1),
        h2h_dilate: Sizes = (1, 1),
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        conv_layout: str = "NCHW",
        activation: Activation = "tanh",
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        self._input_shape, self._hidden_channels = input_shape, hidden_channels
        self._activation, self._conv_layout = activation, conv_layout
        self._convolve = convolve = Convolutions(
            input_shape,
            conv_layout,
            hidden_channels,
            len(self._rule.gate_names),
            i2h={"kernel": i2h_kernel, "pad": i2h_pad, "dilate": i2h_dilate},
            h2h={"kernel": h2h_kernel, "dilate": h2h_dilate},
        )
        self._add_parameter("i2h_weight", convolve.weight_shape("i2h"), i2h_weight_initializer)
        self._add_parameter("h2h_weight", convolve.weight_shape("h2h"), h2h_weight_initializer)
        self._add_parameter("i2h_bias", (convolve.width,), i2h_bias_initializer)
        self._add_parameter("h2h_bias", (convolve.width,), h2h_bias_initializer)

    def __repr__(self) -> str:
        channels = f"{self._convolve.in_channels or None} -> {self._convolve.width}"
        return f"{type(self).__name__}({channels}, {self._activation}, {self._conv_layout})"

    def state_info(self, batch_size: int = 0) -> StateInfo:
        return [self._convolve.state_info(batch_size) for _ in range(self._rule.state_count)]

    def _step(self, F: Namespace) -> Step:
        return super()._step(F)._replace(channel_axis=self._convolve.channel_axis)

    def _project(self, step: Step, side: str, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return self._convolve(step, side, x, weight, bias)


class _ConvRNNCell(_ConvCell):
    _rule, _name_stem = _steps.ELMAN, "conv_rnn"


class Conv1DRNNCell(_ConvRNNCell, axes=1):
    """Elman's cell over signals."""


class Conv2DRNNCell(_ConvRNNCell, axes=2):
    """Elman's cell over images."""


class Conv3DRNNCell(_ConvRNNCell, axes=3):
    """Elman's cell over volumes."""


class _ConvLSTMCell(_ConvCell):
    _rule, _name_stem = _steps.LSTM, "conv_lstm"


class Conv1DLSTMCell(_ConvLSTMCell, axes=1):
    """An LSTM cell over signals."""


class Conv2DLSTMCell(_ConvLSTMCell, axes=2):
    """An LSTM cell over images."""


class Conv3DLSTMCell(_ConvLSTMCell, axes=3):
    """An LSTM cell over volumes."""


class _ConvGRUCell(_ConvCell):
    _rule, _name_stem = _steps.GRU, "conv_gru"


class Conv1DGRUCell(_ConvGRUCell, axes=1):
    """A GRU cell over signals."""


class Conv2DGRUCell(_ConvGRUCell, axes=2):
    """A GRU cell over images."""


class Conv3DGRUCell(_ConvGRUCell, axes=3):
    """A GRU cell over volumes."""
