"""The arithmetic of one time step, for the cells of Gluon and of `mx.rnn`.

A cell projects its input (`i2h`) and its last output (`h2h`), by matrices or by convolutions, and a
rule turns the two projections into the next states. The first state is the output.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from mxfront._core.dialects import is_numpy
from mxfront._ops.nn.rnn_pieces import GATE_NAMES
from mxfront.gluon._types import Namespace, Sizes, Tensor

Activation = str | Callable[..., Tensor]
Spelling = Mapping[str, str | None]

WEIGHTS = ("i2h_weight", "h2h_weight", "i2h_bias", "h2h_bias")

# Most cells leave their sums and products to be numbered automatically.
NUMBERED: Spelling = dict.fromkeys(
    ("plus0", "plus1", "plus2", "mul0", "mul1", "mul20", "minus0", "activation0")
)


def apply_activation(F: Namespace, inputs: Tensor, activation: Activation, **kwargs: Any) -> Tensor:
    """Apply a function, or the `Activation` operator of that type."""
    if isinstance(activation, str):
        return F.Activation(inputs, act_type=activation, **kwargs)
    return activation(inputs, **kwargs)


class Step(NamedTuple):
    """Makes the nodes of one step, under the names that saved graphs and programs expect.

    A node's name is `stem` and a label. `spelling` replaces labels; None is an automatic name.
    """

    F: Namespace
    stem: str
    spelling: Spelling
    activator: Callable[..., Tensor] = apply_activation
    channel_axis: int = 1

    def name(self, label: str) -> str | None:
        spelled = self.spelling.get(label, label)
        return spelled and self.stem + spelled

    def add(self, label: str, a: Tensor, b: Tensor) -> Tensor:
        name = self.name(label)
        # The `+` of `mx.np` broadcasts, so inference would not find the states' batch size.
        return self.F.elemwise_add(a, b, name=name) if name or is_numpy(a) else a + b

    def multiply(self, label: str, a: Tensor, b: Tensor) -> Tensor:
        name = self.name(label)
        return self.F.elemwise_mul(a, b, name=name) if name or is_numpy(a) else a * b

    def complement(self, label: str, x: Tensor) -> Any:
        if not (name := self.name(label)):
            return 1.0 - x
        return self.F.elemwise_sub(self.F.ones_like(x, name=self.name("ones_like0")), x, name=name)

    def activate(self, label: str, x: Tensor, activation: Activation) -> Tensor:
        return self.activator(self.F, x, activation, name=self.name(label))

    def gates(self, label: str, x: Tensor, count: int) -> Any:
        name = self.name(label)
        return self.F.SliceChannel(x, num_outputs=count, axis=self.channel_axis, name=name)

    def dense(self, label: str, x: Tensor, weight: Tensor, bias: Tensor, width: int) -> Tensor:
        return self.F.FullyConnected(x, weight, bias, num_hidden=width, name=self.name(label))


class Convolutions:
    """Makes `width` channels from the input and from the state, whose size the second keeps.

    `sample` is the shape of the input without its batch axis, which is the first of `layout`.
    """

    __module__ = "mxfront.gluon.contrib.rnn.conv_rnn_cell"

    def __init__(
        self,
        sample: Sequence[int],
        layout: str,
        channels: int,
        gates: int,
        i2h: dict[str, Sizes],
        h2h: dict[str, Sizes],
    ) -> None:
        self.layout, self.channel_axis = layout, layout.index("C")
        self.channels, self.width = channels, channels * gates
        if len(sample) != len(layout) - 1:
            raise AssertionError(f"inputs of shape {tuple(sample)} do not fit the layout {layout}")
        sizes = list(sample)
        self.in_channels = sizes.pop(self.channel_axis - 1)
        into, across = self._per_axis("i2h", i2h), self._per_axis("h2h", h2h)
        if not all(size % 2 for size in across["kernel"]):
            raise AssertionError(f"h2h_kernel must have odd sizes, got {across['kernel']}")
        across["pad"] = tuple(reach // 2 for reach in _reach(across))
        self._options = {"i2h": into, "h2h": across}
        axes = zip(sizes, into["pad"], _reach(into), into["stride"], strict=True)
        self._state_sizes = [(size + 2 * pad - reach) // by + 1 for size, pad, reach, by in axes]

    def _per_axis(self, side: str, options: dict[str, Sizes]) -> dict[str, tuple[int, ...]]:
        rank, result = len(self.layout) - 2, {}
        for key, sizes in {"stride": 1, **options}.items():
            result[key] = tuple(sizes) if isinstance(sizes, Sequence) else (sizes,) * rank
            if len(result[key]) != rank:
                raise AssertionError(f"{side}_{key} needs one size or {rank}, got {sizes}")
        return result

    def _laid_out(self, first: int, channels: int, sizes: Sequence[int]) -> tuple[int, ...]:
        shape = [first, *sizes]
        shape.insert(self.channel_axis, channels)
        return tuple(shape)

    def weight_shape(self, side: str) -> tuple[int, ...]:
        """Return the shape of the weight of "i2h" or "h2h"."""
        channels = self.in_channels if side == "i2h" else self.channels
        return self._laid_out(self.width, channels, self._options[side]["kernel"])

    def state_info(self, batch_size: int) -> dict[str, Any]:
        """Describe one state."""
        shape = self._laid_out(batch_size, self.channels, self._state_sizes)
        return {"shape": shape, "__layout__": self.layout}

    def __call__(self, step: Step, side: str, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        options = {"num_filter": self.width, "layout": self.layout, **self._options[side]}
        return step.F.Convolution(x, weight, bias, name=step.name(side), **options)


def _reach(options: dict[str, tuple[int, ...]]) -> list[int]:
    """Return how many positions the dilated kernel spans on each axis."""
    return [d * (k - 1) + 1 for k, d in zip(options["kernel"], options["dilate"], strict=True)]


def _elman(
    step: Step, i2h: Tensor, h2h: Tensor, _: Sequence[Tensor], activation: Activation
) -> list[Tensor]:
    return [step.activate("out", step.add("plus0", i2h, h2h), activation)]


def _lstm(
    step: Step,
    i2h: Tensor,
    h2h: Tensor,
    states: Sequence[Tensor],
    activation: Activation,
    gating: Activation = "sigmoid",
) -> list[Tensor]:
    parts = step.gates("slice", step.add("plus0", i2h, h2h), 4)
    admit, keep, news, emit = (
        step.activate(label, part, activation if label == "c" else gating)
        for label, part in zip("ifco", parts, strict=True)
    )
    kept, admitted = step.multiply("mul0", keep, states[1]), step.multiply("mul1", admit, news)
    memory = step.add("state", kept, admitted)
    return [step.multiply("out", emit, step.activate("activation0", memory, activation)), memory]


def _gru(
    step: Step, i2h: Tensor, h2h: Tensor, states: Sequence[Tensor], activation: Activation
) -> list[Tensor]:
    x, h = step.gates("i2h_slice", i2h, 3), step.gates("h2h_slice", h2h, 3)
    recall = step.activate("r_act", step.add("plus0", x[0], h[0]), "sigmoid")
    keep = step.activate("z_act", step.add("plus1", x[1], h[1]), "sigmoid")
    recalled = step.multiply("mul0", recall, h[2])
    news = step.activate("h_act", step.add("plus2", x[2], recalled), activation)
    admitted = step.multiply("mul1", step.complement("minus0", keep), news)
    return [step.add("out", admitted, step.multiply("mul20", keep, states[0]))]


class Rule(NamedTuple):
    """A kind of cell: the gates that its projections hold, in order, and how it steps."""

    name: str
    gate_names: tuple[str, ...]
    state_count: int
    advance: Callable[..., list[Tensor]]


ELMAN = Rule("rnn", GATE_NAMES["rnn_tanh"], 1, _elman)
LSTM = Rule("lstm", GATE_NAMES["lstm"], 2, _lstm)
GRU = Rule("gru", GATE_NAMES["gru"], 1, _gru)

# By the `mode` of the RNN operator.
RULES = {"rnn_relu": ELMAN, "rnn_tanh": ELMAN, "lstm": LSTM, "gru": GRU}


def dropout_mask(F: Namespace, like: Tensor, rate: float) -> Tensor:
    """Return what `Dropout` would multiply `like` by."""
    return F.Dropout(F.ones_like(like), p=rate)


def zone_out(F: Namespace, new: Tensor, old: Tensor | None, rate: float) -> Tensor:
    """Return `new` with, in training, a share `rate` of its elements left at `old` (None is 0)."""
    if not rate:
        return new
    return F.where(dropout_mask(F, new, rate), new, F.zeros_like(new) if old is None else old)
