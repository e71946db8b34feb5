"""Variational dropout, an LSTM with a projection, and unrolling for any length."""

from mxfront.gluon._types import Init, Namespace, Tensor
from mxfront.gluon.parameter import ParameterDict
from mxfront.gluon.rnn import _sequences, _steps
from mxfront.gluon.rnn._sequences import Result, Series, StateInfo, States, Unrolling
from mxfront.gluon.rnn._steps import Step
from mxfront.gluon.rnn.rnn_cell import (
    BidirectionalCell,
    RecurrentCell,
    _GatedCell,
    _RememberingCell,
)

__all__ = ["LSTMPCell", "VariationalDropoutCell"]


class VariationalDropoutCell(_RememberingCell):
    """Dropout on the input, the first state and the output, with the same masks at every step.

    `unroll` draws new masks. Between sequences that you step through yourself, call `reset`.
    """

    _name_stem = "vardrop"

    def __init__(
        self,
        base_cell: RecurrentCell,
        drop_inputs: float = 0.0,
        drop_states: float = 0.0,
        drop_outputs: float = 0.0,
    ) -> None:
        if drop_states and isinstance(base_cell, BidirectionalCell):
            raise AssertionError("drop_states works by steps: put it on each direction's own cell")
        super().__init__(base_cell)
        self.drop_inputs, self.drop_states = drop_inputs, drop_states
        self.drop_outputs = drop_outputs

    def __repr__(self) -> str:
        return f"{type(self).__name__}(p_out = {self.drop_outputs}, p_state = {self.drop_states})"

    def _dropped(self, F: Namespace, role: str, x: Tensor, rate: float) -> Tensor:
        masks = self._memory(F)
        if rate and role not in masks:
            masks[role] = _steps.dropout_mask(F, x, rate)
        return x * masks[role] if rate else x

    def hybrid_forward(self, F: Namespace, inputs: Tensor, states: States) -> Result:
        if self.drop_states:
            states = [self._dropped(F, "state", states[0], self.drop_states), *states[1:]]
        output, states = self.base_cell(self._dropped(F, "input", inputs, self.drop_inputs), states)
        return self._dropped(F, "output", output, self.drop_outputs), states

    def _unrolled(self, run: Unrolling, inputs: Series, states: States | None) -> Result:
        if self.drop_states:
            return super()._unrolled(run, inputs, states)
        whole, states = self._inputs_and_states(run, inputs, states, merge=True)
        whole = _drop_through_time(whole, self.drop_inputs, run.axis)
        with _sequences.unlocked(self.base_cell) as cell:
            outputs, states = run.through(cell, whole, states, True)
        outputs = _drop_through_time(outputs, self.drop_outputs, run.axis)
        return run.arranged(run.masked(outputs, True), run.merge), states


def _drop_through_time(whole: Tensor, rate: float, axis: int) -> Tensor:
    return _sequences.namespace(whole).Dropout(whole, p=rate, axes=(axis,)) if rate else whole


class LSTMPCell(_GatedCell):
    """An LSTM cell whose output is narrowed to `projection_size` by the matrix `h2r_weight`."""

    _rule, _name_stem = _steps.LSTM, "lstmp"
    _spelling = {**_steps.NUMBERED, "out": "hidden", "h2r": "out"}  # noqa: RUF012

    def __init__(
        self,
        hidden_size: int,
        projection_size: int,
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        h2r_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        self._input_size, self._hidden_size = input_size, hidden_size
        self._projection_size = projection_size
        self._add_parameter("i2h_weight", (self._width, input_size), i2h_weight_initializer)
        self._add_parameter("h2h_weight", (self._width, projection_size), h2h_weight_initializer)
        self._add_parameter("h2r_weight", (projection_size, hidden_size), h2r_weight_initializer)
        self._add_parameter("i2h_bias", (self._width,), i2h_bias_initializer)
        self._add_parameter("h2h_bias", (self._width,), h2h_bias_initializer)

    def __repr__(self) -> str:
        return self._described(f" -> {self._projection_size}")

    def state_info(self, batch_size: int = 0) -> StateInfo:
        output, memory = super().state_info(batch_size)
        return [output | {"shape": (batch_size, self._projection_size)}, memory]

    def _step(self, F: Namespace) -> Step:
        return super()._step(F)._replace(activator=_steps.apply_activation)

    def hybrid_forward(  # type: ignore[override]
        self,
        F: Namespace,
        inputs: Tensor,
        states: States,
        i2h_weight: Tensor,
        h2h_weight: Tensor,
        h2r_weight: Tensor,
        i2h_bias: Tensor,
        h2h_bias: Tensor,
    ) -> Result:
        weights = i2h_weight, h2h_weight, i2h_bias, h2h_bias
        wide, (_, memory) = super().hybrid_forward(F, inputs, states, *weights)
        options = {"num_hidden": self._projection_size, "name": self._step(F).name("h2r")}
        output = F.FullyConnected(wide, h2r_weight, no_bias=True, **options)
        return output, [output, memory]


def dynamic_unroll(
    cell: RecurrentCell,
    inputs: Series,
    begin_state: States,
    drop_inputs: float = 0,
    drop_outputs: float = 0,
    layout: str = "TNC",
    valid_length: Tensor | None = None,
) -> Result:
    """Unroll a cell as a `foreach` loop, so that one graph serves sequences of every length.

    Returns the merged outputs and the last states. Dropout uses one mask for all steps.
    """
    whole, axis, F, _ = _sequences.format_sequence(None, inputs, layout, True)

    def time_first(x: Tensor) -> Tensor:
        return F.swapaxes(x, dim1=0, dim2=axis) if axis else x

    def step_while_valid(x: Tensor, carried: States) -> Result:
        *before, remaining = carried
        output, after = cell(x, before)
        valid = remaining > 0
        states = [F.where(valid, *pair) for pair in zip(after, before, strict=True)]
        return output, [*states, remaining - valid]

    steps = _drop_through_time(time_first(whole), drop_inputs, 0)
    if valid_length is None:
        outputs, states = F.contrib.foreach(cell, steps, begin_state)
    else:
        carried = [*begin_state, valid_length]
        outputs, (*states, _) = F.contrib.foreach(step_while_valid, steps, carried)
        outputs = F.SequenceMask(outputs, valid_length, use_sequence_length=True)
    return time_first(_drop_through_time(outputs, drop_outputs, 0)), states
