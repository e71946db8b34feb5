"""Recurrent cells: those with weights, those made of others, and those that modify another."""

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from mxfront import autograd, ndarray, symbol
from mxfront._core.namespaces import export_own
from mxfront.gluon._types import Init, Namespace, Tensor
from mxfront.gluon.block import Block, HybridBlock
from mxfront.gluon.parameter import Parameter, ParameterDict, tensor_types  # noqa: F401
from mxfront.gluon.rnn import _sequences, _steps
from mxfront.gluon.rnn._sequences import Result, Series, StateInfo, StateMaker, States, Unrolling
from mxfront.gluon.rnn._steps import Activation, Step
from mxfront.ndarray import NDArray

# Libraries import these from here, as they do `tensor_types`.
_format_sequence = _sequences.format_sequence
_get_begin_state = _sequences.get_begin_state
_mask_sequence_variable_length = _sequences.mask_sequence
_reverse_sequences = _sequences.reverse_steps

_OWN_OPERATOR = ("tanh", "relu", "sigmoid", "softsign")


class RecurrentCell(Block):
    """One step of a recurrent network: `cell(inputs, states)` gives an output and new states."""

    _remembers = False  # In training, it keeps more than its states from one step to the next.

    def __init__(self, prefix: str | None = None, params: ParameterDict | None = None) -> None:
        super().__init__(prefix=prefix, params=params)
        self._modified = False
        self.reset()

    def reset(self) -> None:
        """Get ready for another sequence."""
        self._init_counter = self._counter = -1
        for cell in self._inner_cells():
            cell.reset()

    def _inner_cells(self) -> list["RecurrentCell"]:
        return [child for child in self._children.values() if isinstance(child, RecurrentCell)]

    def _any_remembers(self) -> bool:
        return self._remembers or any(cell._any_remembers() for cell in self._inner_cells())

    def state_info(self, batch_size: int = 0) -> StateInfo:
        """Return the `shape` and the `__layout__` of each state. Subclasses define it."""
        raise NotImplementedError(f"{type(self).__name__} does not define state_info")

    def begin_state(
        self, batch_size: int = 0, func: StateMaker = ndarray.zeros, **kwargs: Any
    ) -> list[Any]:
        """Return the states before the first step, made by `func(shape=..., **kwargs)`."""
        return _sequences.new_states(self, self.state_info(batch_size), func, kwargs)

    def unroll(
        self,
        length: int,
        inputs: Series,
        begin_state: States | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Tensor | None = None,
    ) -> Result:
        """Run `length` steps, over a tensor or a list, and return the outputs and the last states.

        The outputs are one tensor with `merge_outputs`, a list without, and either for None.
        With `valid_length`, each sample's later outputs are 0, and its states are those at its end.
        """
        self.reset()
        run = Unrolling(length, layout, merge_outputs, {"valid_length": valid_length})
        return self._unrolled(run, inputs, begin_state)

    def _unrolled(self, run: Unrolling, inputs: Series, states: States | None) -> Result:
        return run.by_steps(self, *self._inputs_and_states(run, inputs, states, merge=False))

    def _inputs_and_states(
        self, run: Unrolling, inputs: Series, states: States | None, merge: bool | None
    ) -> tuple[Any, States]:
        """Return the inputs arranged, and the given states or else zeros."""
        inputs, _, F, batch_size = _sequences.format_sequence(run.length, inputs, run.layout, merge)
        return inputs, _sequences.get_begin_state(self, F, states, inputs, batch_size)

    def _get_activation(
        self, F: Namespace, inputs: Tensor, activation: Activation, **kwargs: Any
    ) -> Tensor:
        """Apply an activation that is given by name, as a layer or as a function."""
        if isinstance(activation, Block):
            kwargs = {}  # A layer names its own nodes.
        elif isinstance(activation, str) and activation in _OWN_OPERATOR:
            activation = getattr(F, activation)
        return _steps.apply_activation(F, inputs, activation, **kwargs)

    def forward(self, inputs: Any, states: Any) -> Any:
        """Run one step, and return the output and the new states."""
        self._counter += 1
        return super().forward(inputs, states)


class HybridRecurrentCell(RecurrentCell, HybridBlock):
    """A cell whose step is a `hybrid_forward(F, inputs, states)`, so that it can run as a graph."""

    def _has_graph_for(self, x: NDArray) -> bool:
        # The graph of a single step would forget masks and outputs, which matter in training.
        return not (autograd.is_training() and self._any_remembers()) and super()._has_graph_for(x)


class _GatedCell(HybridRecurrentCell):
    """Projects the input and the last output, and has `_rule` make the next states of them."""

    _rule: _steps.Rule
    _spelling: _steps.Spelling = {}  # noqa: RUF012
    _activation: Activation = "tanh"
    _hidden_size: int
    i2h_weight: Parameter

    def _alias(self) -> str:
        return self._name_stem or self._rule.name

    def _add_parameter(self, name: str, shape: tuple[int, ...], init: Init) -> None:
        setattr(self, name, self.params._deferred(name, shape, init))

    def _add_matrices(self, hidden_size: int, input_size: int, inits: Sequence[Init]) -> None:
        self._hidden_size, self._input_size = hidden_size, input_size
        shapes = (self._width, input_size), (self._width, hidden_size), *[(self._width,)] * 2
        for name, shape, init in zip(_steps.WEIGHTS, shapes, inits, strict=True):
            self._add_parameter(name, shape, init)

    @property
    def _width(self) -> int:
        return len(self._rule.gate_names) * self._hidden_size

    def state_info(self, batch_size: int = 0) -> StateInfo:
        shape = (batch_size, self._hidden_size)
        return [{"shape": shape, "__layout__": "NC"} for _ in range(self._rule.state_count)]

    def _step(self, F: Namespace) -> Step:
        return Step(F, f"t{self._counter}_", self._spelling, self._get_activation)

    def _project(self, step: Step, side: str, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return step.dense(side, x, weight, bias, self._width)

    def _activations(self) -> tuple[Activation, ...]:
        return (self._activation,)

    def hybrid_forward(
        self,
        F: Namespace,
        inputs: Tensor,
        states: States,
        i2h_weight: Tensor,
        h2h_weight: Tensor,
        i2h_bias: Tensor,
        h2h_bias: Tensor,
    ) -> Result:
        step = self._step(F)
        i2h = self._project(step, "i2h", inputs, i2h_weight, i2h_bias)
        h2h = self._project(step, "h2h", states[0], h2h_weight, h2h_bias)
        states = self._rule.advance(step, i2h, h2h, states, *self._activations())
        return states[0], states

    def _described(self, rest: str = "") -> str:
        width, input_size = self.i2h_weight.shape
        return f"{type(self).__name__}({input_size or None} -> {width}{rest})"

    def __repr__(self) -> str:
        return self._described()


class RNNCell(_GatedCell):
    """Elman's cell: `h = activation(i2h(x) + h2h(h))`. `input_size=0` waits for the first call."""

    _rule = _steps.ELMAN

    def __init__(
        self,
        hidden_size: int,
        activation: Activation = "tanh",
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        self._activation = activation
        weights = i2h_weight_initializer, h2h_weight_initializer
        biases = i2h_bias_initializer, h2h_bias_initializer
        self._add_matrices(hidden_size, input_size, weights + biases)

    def __repr__(self) -> str:
        return self._described(f", {self._activation}")


class LSTMCell(_GatedCell):
    """Long short-term memory, whose states are the output and the memory.

    The weights hold the input gate, the forget gate, the candidate and the output gate, in turn.
    `recurrent_activation` is that of the three gates.
    """

    _rule = _steps.LSTM

    def __init__(
        self,
        hidden_size: int,
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
        activation: Activation = "tanh",
        recurrent_activation: Activation = "sigmoid",
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        self._activation, self._recurrent_activation = activation, recurrent_activation
        weights = i2h_weight_initializer, h2h_weight_initializer
        biases = i2h_bias_initializer, h2h_bias_initializer
        self._add_matrices(hidden_size, input_size, weights + biases)

    def _activations(self) -> tuple[Activation, ...]:
        return self._activation, self._recurrent_activation


class GRUCell(_GatedCell):
    """A gated recurrent unit. The weights hold the reset gate, the update gate and the candidate.

    The reset gate applies after the product with the last output, as in the `GRU` layer.
    """

    _rule = _steps.GRU

    def __init__(
        self,
        hidden_size: int,
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        weights = i2h_weight_initializer, h2h_weight_initializer
        biases = i2h_bias_initializer, h2h_bias_initializer
        self._add_matrices(hidden_size, input_size, weights + biases)


def _cells_state_info(cells: Iterable[RecurrentCell], batch_size: int) -> StateInfo:
    """Describe the states of all the cells, in one list."""
    return [info for cell in cells for info in cell.state_info(batch_size)]


def _cells_begin_state(cells: Iterable[RecurrentCell], **kwargs: Any) -> list[Any]:
    """Return the first states of all the cells, in one list."""
    return [state for cell in cells for state in cell.begin_state(**kwargs)]


class _Group(RecurrentCell):
    """A cell whose states are those of its children, one after the other."""

    def state_info(self, batch_size: int = 0) -> StateInfo:
        return _cells_state_info(self._children.values(), batch_size)

    def begin_state(self, batch_size: int = 0, *args: Any, **kwargs: Any) -> list[Any]:
        _sequences.check_unmodified(self)
        kwargs |= zip(["func"], args, strict=False)
        return _cells_begin_state(self._children.values(), batch_size=batch_size, **kwargs)

    def _shares(self, states: States) -> list[tuple[RecurrentCell, States]]:
        """Pair each child with its own states."""
        cells = self._children.values()
        shares = _sequences.deal(states, (len(cell.state_info()) for cell in cells))
        return list(zip(cells, shares, strict=True))


class _Stack(_Group):
    def add(self, cell: RecurrentCell) -> None:
        """Put a cell on top."""
        self.register_child(cell)

    def __getitem__(self, i: int) -> Any:
        return list(self._children.values())[i]

    def __len__(self) -> int:
        return len(self._children)

    def __repr__(self) -> str:
        lines = "\n".join(f"({key}): {cell!r}" for key, cell in self._children.items())
        return f"{type(self).__name__}(\n{lines}\n)"

    def _through_all(self, inputs: Tensor, states: States) -> Result:
        if any(isinstance(cell, BidirectionalCell) for cell in self._children.values()):
            raise AssertionError("a stack that holds a BidirectionalCell can only be unrolled")
        return _sequences.step_stack(self._shares(states), inputs)

    def _unrolled(self, run: Unrolling, inputs: Series, states: States | None) -> Result:
        inputs, states = self._inputs_and_states(run, inputs, states, merge=None)
        return run.through_stack(self._shares(states), inputs)


class SequentialRNNCell(_Stack):
    """A stack of cells, each of which reads the output of the one before."""

    def forward(self, inputs: Tensor, states: States) -> Result:
        self._counter += 1
        return self._through_all(inputs, states)


class HybridSequentialRNNCell(_Stack, HybridRecurrentCell):
    """A stack of hybrid cells, each of which reads the output of the one before."""

    def hybrid_forward(self, F: Namespace, inputs: Tensor, states: States) -> Result:
        return self._through_all(inputs, states)


class BidirectionalCell(_Group, HybridRecurrentCell):
    """Unrolls `l_cell` forwards and `r_cell` backwards, and joins their outputs at each step."""

    def __init__(
        self, l_cell: RecurrentCell, r_cell: RecurrentCell, output_prefix: str = "bi_"
    ) -> None:
        super().__init__(prefix="", params=None)
        self.register_child(l_cell, "l_cell")
        self.register_child(r_cell, "r_cell")
        self._output_prefix = output_prefix

    def __call__(self, *args: object) -> NoReturn:
        raise NotImplementedError("a BidirectionalCell needs the whole sequence: use unroll")

    def __repr__(self) -> str:
        forward, backward = self._children.values()
        return f"{type(self).__name__}({forward=}, {backward=})"

    def _unrolled(self, run: Unrolling, inputs: Series, states: States | None) -> Result:
        steps, states = self._inputs_and_states(run, inputs, states, merge=False)
        lengths = run.options["valid_length"]
        reversed_steps = _sequences.reverse_steps(steps, run.length, lengths)
        (left, l_states), (right, r_states) = self._shares(states)
        ahead, l_states = run.through(left, steps, l_states, run.merge)
        back, r_states = run.through(right, reversed_steps, r_states, False)
        merged = isinstance(ahead, Tensor)
        back = run.arranged(_sequences.reverse_steps(back, run.length, lengths), merged)
        outputs = _sequences.side_by_side(ahead, back, self._output_prefix)
        return run.masked(outputs, merged), [*l_states, *r_states]


class DropoutCell(HybridRecurrentCell):
    """Applies dropout to its input, with one mask along each of `axes`. It has no states."""

    _name_stem = "dropout"

    def __init__(
        self,
        rate: float,
        axes: tuple[int, ...] = (),
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        self._rate, self._axes = rate, axes

    def __repr__(self) -> str:
        return f"{type(self).__name__}(rate={self._rate}, axes={self._axes})"

    def state_info(self, batch_size: int = 0) -> StateInfo:
        return []

    def hybrid_forward(self, F: Namespace, inputs: Tensor, states: States) -> Result:
        if self._rate > 0:
            inputs = F.Dropout(inputs, p=self._rate, axes=self._axes, name=f"t{self._counter}_fwd")
        return inputs, states

    def _unrolled(self, run: Unrolling, inputs: Series, states: States | None) -> Result:
        inputs = run.arranged(inputs, run.merge)
        if isinstance(inputs, Tensor):
            return self.hybrid_forward(_sequences.namespace(inputs), inputs, [])[0], []
        return super()._unrolled(run._replace(options={"valid_length": None}), inputs, states)


class ModifierCell(HybridRecurrentCell):
    """The base of cells that wrap `base_cell`, and share its parameters and its states."""

    def __init__(self, base_cell: RecurrentCell) -> None:
        _sequences.check_unmodified(base_cell)
        base_cell._modified = True
        super().__init__(prefix=base_cell.prefix + self._alias(), params=None)
        self.base_cell = base_cell

    @property
    def params(self) -> ParameterDict:
        return self.base_cell.params

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.base_cell!r})"

    def state_info(self, batch_size: int = 0) -> StateInfo:
        return self.base_cell.state_info(batch_size)

    def begin_state(  # type: ignore[override]
        self, func: StateMaker = symbol.zeros, **kwargs: Any
    ) -> list[Any]:
        """Return the first states of `base_cell`. Unlike other cells', they default to symbols."""
        _sequences.check_unmodified(self)
        with _sequences.unlocked(self.base_cell):
            return self.base_cell.begin_state(func=func, **kwargs)


class _RememberingCell(ModifierCell):
    """A modifier that keeps tensors from one step to the next, until `reset`."""

    _remembers = True

    def reset(self) -> None:
        super().reset()
        self._memories: dict[str, dict[str, Tensor]] = {}

    def _memory(self, F: Namespace) -> dict[str, Tensor]:
        """Return what is kept. Tracing a step and running one must not meet each other's."""
        return self._memories.setdefault(F.__name__, {})


class ZoneoutCell(_RememberingCell):
    """In training, leaves random shares of the output and of the states as they were before."""

    _name_stem = "zoneout"

    def __init__(
        self, base_cell: RecurrentCell, zoneout_outputs: float = 0.0, zoneout_states: float = 0.0
    ) -> None:
        if isinstance(base_cell, BidirectionalCell):
            raise AssertionError("zoneout works by steps: put it on each direction's own cell")
        super().__init__(base_cell)
        self.zoneout_outputs, self.zoneout_states = zoneout_outputs, zoneout_states

    def __repr__(self) -> str:
        rates = f"p_out={self.zoneout_outputs}, p_state={self.zoneout_states}"
        return f"{type(self).__name__}({rates}, {self.base_cell!r})"

    def hybrid_forward(self, F: Namespace, inputs: Tensor, states: States) -> Result:
        output, after = self.base_cell(inputs, states)
        memory = self._memory(F)
        memory["output"] = _steps.zone_out(F, output, memory.get("output"), self.zoneout_outputs)
        pairs = zip(after, states, strict=True)
        return memory["output"], [_steps.zone_out(F, *pair, self.zoneout_states) for pair in pairs]


class ResidualCell(ModifierCell):
    """Adds the input to the output of `base_cell`."""

    def hybrid_forward(self, F: Namespace, inputs: Tensor, states: States) -> Result:
        output, states = self.base_cell(inputs, states)
        return F.elemwise_add(output, inputs, name=f"t{self._counter}_fwd"), states

    def _unrolled(self, run: Unrolling, inputs: Series, states: States | None) -> Result:
        add = _sequences.namespace(inputs).elemwise_add
        return run.with_residual(self.base_cell, inputs, states, add)


export_own(globals())
