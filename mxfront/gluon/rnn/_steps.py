"""The arithmetic of one time step, for the cells of Gluon and of `mx.rnn`.

A cell projects its input (`i2h`) and its last output (`h2h`), by matrices or by convolutions, and a
rule turns the two projections into the next states. The first state is the output.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from mxfront._core.dialects import is_numpy
from mxfront.gluon._types import Namespace, Tensor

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


ELMAN = Rule("rnn", ("",), 1, _elman)
LSTM = Rule("lstm", ("_i", "_f", "_c", "_o"), 2, _lstm)
GRU = Rule("gru", ("_r", "_z", "_o"), 1, _gru)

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
