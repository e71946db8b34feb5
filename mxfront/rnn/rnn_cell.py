"""Recurrent cells for the symbolic API."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from mxfront import initializer, ndarray, symbol
from mxfront._core.namespaces import export_own
from mxfront._ops.nn.rnn_pieces import Pieces
from mxfront.gluon._types import SYM, Init, Sizes, Tensor
from mxfront.gluon.rnn import _sequences, _steps
from mxfront.gluon.rnn._sequences import Result, Series, StateInfo, StateMaker, States, Unrolling
from mxfront.gluon.rnn._steps import Activation, Convolutions, Step
from mxfront.ndarray import NDArray
from mxfront.symbol import Symbol

Weights = dict[str, NDArray]

# In MXNet's graphs, these nodes of a GRU have a second underscore.
_GRU_SPELLING = {
    **_steps.NUMBERED,
    **{label: f"_{label}" for label in ("i2h_slice", "h2h_slice", "r_act", "z_act", "h_act")},
}
_LEAKY_RELU = partial(symbol.LeakyReLU, act_type="leaky", slope=0.2)


class RNNParams:
    """Variables by name. Cells that are given the same one share their weights."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self._params: dict[str, Symbol] = {}

    def get(self, name: str, **kwargs: Any) -> Symbol:
        """Return the variable `prefix + name`, which `kwargs` make on first use."""
        name = self._prefix + name
        if name not in self._params:
            self._params[name] = symbol.var(name, **kwargs)
        return self._params[name]


class BaseRNNCell:
    """One step of a recurrent network: `cell(inputs, states)` gives an output and new states."""

    def __init__(self, prefix: str = "", params: RNNParams | None = None) -> None:
        self._prefix, self._modified = prefix, False
        self._own_params = params is None
        self._params = RNNParams(prefix) if params is None else params
        self.reset()

    def reset(self) -> None:
        """Get ready to build another graph."""
        self._init_counter = self._counter = -1
        for cell in getattr(self, "_cells", ()):
            cell.reset()

    def __call__(self, inputs: Tensor, states: States) -> Result:
        """Add one step to the graph. Subclasses define it."""
        raise NotImplementedError(f"{type(self).__name__} has no single step")

    @property
    def params(self) -> RNNParams:
        """The cell's variables."""
        self._own_params = False
        return self._params

    @property
    def state_info(self) -> StateInfo:
        """The `shape` and the `__layout__` of each state, with 0 as the batch size."""
        raise NotImplementedError(f"{type(self).__name__} does not define state_info")

    @property
    def state_shape(self) -> list[tuple[int, ...]]:
        """The shape of each state."""
        return [info["shape"] for info in self.state_info]

    @property
    def _gate_names(self) -> Sequence[str]:
        return ()

    def begin_state(self, func: StateMaker = symbol.zeros, **kwargs: Any) -> list[Any]:
        """Return the states before the first step. `func=mx.sym.Variable` makes them inputs."""
        infos = [kwargs | (info or {}) for info in self.state_info]
        return _sequences.new_states(self, infos, func, {})

    def _gate_groups(self) -> Iterator[tuple[str, list[str]]]:
        """Yield the name of each packed array, with those of its gates' parts."""
        for side in ("i2h", "h2h") if self._gate_names else ():
            for kind in ("weight", "bias"):
                stem = self._prefix + side
                yield f"{stem}_{kind}", [f"{stem}{gate}_{kind}" for gate in self._gate_names]

    def unpack_weights(self, args: Mapping[str, NDArray]) -> Weights:
        """Return `args` with this cell's weights split into an array for each gate."""
        result = dict(args)
        for whole, parts in self._gate_groups():
            packed = result.pop(whole)
            rows = len(packed) // len(parts)
            for at, part in enumerate(parts):
                result[part] = packed[at * rows : (at + 1) * rows].copy()
        return result

    def pack_weights(self, args: Mapping[str, NDArray]) -> Weights:
        """Undo `unpack_weights`."""
        result = dict(args)
        for whole, parts in self._gate_groups():
            result[whole] = ndarray.concat(*map(result.pop, parts), dim=0)
        return result

    def unroll(
        self,
        length: int,
        inputs: Series,
        begin_state: States | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
    ) -> Result:
        """Build `length` steps, over a symbol or a list, and return the outputs and last states.

        The outputs are one symbol with `merge_outputs`, a list without, and either for None.
        """
        self.reset()
        run = Unrolling(length, layout, merge_outputs, {}, _join)
        return self._unrolled(run, inputs, begin_state)

    def _unrolled(self, run: Unrolling, inputs: Series, states: States | None) -> Result:
        return run.by_steps(self, run.arranged(inputs, merge=False), self._given_or_zeros(states))

    def _given_or_zeros(self, states: States | None) -> States:
        return self.begin_state() if states is None else states

    def _get_activation(self, inputs: Symbol, activation: Activation, **kwargs: Any) -> Any:
        return _steps.apply_activation(SYM, inputs, activation, **kwargs)


def _join(steps: Sequence[Tensor], axis: int) -> Tensor:
    # Programs refer to these nodes by their automatic names, which `stack` would change.
    return SYM.concat(*[SYM.expand_dims(step, axis=axis) for step in steps], dim=axis)


class _GatedCell(BaseRNNCell):
    """Projects the input and the last output, and has `_rule` make the next states of them."""

    _rule: _steps.Rule
    _spelling = _steps.NUMBERED
    _channel_axis = 1

    def __init__(
        self,
        num_hidden: int,
        activation: Activation,
        prefix: str,
        params: RNNParams | None,
        inits: Sequence[Init] = (None,) * 4,  # In the order of `_steps.WEIGHTS`.
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        self._num_hidden, self._activation = num_hidden, activation
        pairs = zip(_steps.WEIGHTS, inits, strict=True)
        self._iW, self._hW, self._iB, self._hB = (self.params.get(n, init=x) for n, x in pairs)

    @property
    def state_info(self) -> StateInfo:
        shape = (0, self._num_hidden)
        return [{"shape": shape, "__layout__": "NC"} for _ in range(self._rule.state_count)]

    @property
    def _gate_names(self) -> Sequence[str]:
        return self._rule.gate_names

    def _project(self, step: Step, side: str, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return step.dense(side, x, weight, bias, self._num_hidden * len(self._gate_names))

    def __call__(self, inputs: Tensor, states: States) -> Result:
        self._counter += 1
        stem = f"{self._prefix}t{self._counter}_"
        step = Step(SYM, stem, self._spelling, channel_axis=self._channel_axis)
        i2h = self._project(step, "i2h", inputs, self._iW, self._iB)
        h2h = self._project(step, "h2h", states[0], self._hW, self._hB)
        states = self._rule.advance(step, i2h, h2h, states, self._activation)
        return states[0], states


class RNNCell(_GatedCell):
    """Elman's cell: `h = activation(i2h(x) + h2h(h))`."""

    _rule = _steps.ELMAN

    def __init__(
        self,
        num_hidden: int,
        activation: Activation = "tanh",
        prefix: str = "rnn_",
        params: RNNParams | None = None,
    ) -> None:
        super().__init__(num_hidden, activation, prefix, params)


class LSTMCell(_GatedCell):
    """Long short-term memory. The bias of the forget gate is initialized to `forget_bias`."""

    _rule = _steps.LSTM

    def __init__(
        self,
        num_hidden: int,
        prefix: str = "lstm_",
        params: RNNParams | None = None,
        forget_bias: float = 1.0,
    ) -> None:
        bias = initializer.LSTMBias(forget_bias=forget_bias)
        super().__init__(num_hidden, "tanh", prefix, params, (None, None, bias, None))


class GRUCell(_GatedCell):
    """A gated recurrent unit, whose reset gate applies after the product with the last output."""

    _rule = _steps.GRU
    _spelling = _GRU_SPELLING | {"i2h": "_i2h", "h2h": "_h2h"}

    def __init__(
        self, num_hidden: int, prefix: str = "gru_", params: RNNParams | None = None
    ) -> None:
        super().__init__(num_hidden, "tanh", prefix, params)


class BaseConvRNNCell(_GatedCell):
    """The base of cells over images. `input_shape` has a batch axis; `h2h_kernel` must be odd."""

    _default_prefix = ""

    def __init__(
        self,
        input_shape: Sequence[int],
        num_hidden: int,
        h2h_kernel: Sizes = (3, 3),
        h2h_dilate: Sizes = (1, 1),
        i2h_kernel: Sizes = (3, 3),
        i2h_stride: Sizes = (1, 1),
        i2h_pad: Sizes = (1, 1),
        i2h_dilate: Sizes = (1, 1),
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        activation: Activation = _LEAKY_RELU,
        prefix: str | None = None,
        params: RNNParams | None = None,
        conv_layout: str = "NCHW",
    ) -> None:
        prefix = self._default_prefix if prefix is None else prefix
        weights = i2h_weight_initializer, h2h_weight_initializer
        biases = i2h_bias_initializer, h2h_bias_initializer
        super().__init__(num_hidden, activation, prefix, params, weights + biases)
        self._convolve = Convolutions(
            input_shape[1:],
            conv_layout,
            num_hidden,
            len(self._gate_names),
            i2h={"kernel": i2h_kernel, "stride": i2h_stride, "pad": i2h_pad, "dilate": i2h_dilate},
            h2h={"kernel": h2h_kernel, "dilate": h2h_dilate},
        )
        self._channel_axis = self._convolve.channel_axis

    @property
    def state_info(self) -> StateInfo:
        return [self._convolve.state_info(0) for _ in range(self._rule.state_count)]

    def _project(self, step: Step, side: str, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return self._convolve(step, side, x, weight, bias)


class ConvRNNCell(BaseConvRNNCell):
    """Elman's cell over images."""

    _rule, _default_prefix = _steps.ELMAN, "ConvRNN_"


class ConvLSTMCell(BaseConvRNNCell):
    """An LSTM cell over images."""

    _rule, _default_prefix = _steps.LSTM, "ConvLSTM_"


class ConvGRUCell(BaseConvRNNCell):
    """A GRU cell over images."""

    _rule, _default_prefix, _spelling = _steps.GRU, "ConvGRU_", _GRU_SPELLING


class _Composite(BaseRNNCell):
    """A cell whose states and weights are those of its members."""

    def _members(self) -> Sequence[BaseRNNCell]:
        raise NotImplementedError

    @property
    def state_info(self) -> StateInfo:
        return [info for cell in self._members() for info in cell.state_info]

    def unpack_weights(self, args: Mapping[str, NDArray]) -> Weights:
        for cell in self._members():
            args = cell.unpack_weights(args)
        return dict(args)

    def pack_weights(self, args: Mapping[str, NDArray]) -> Weights:
        for cell in self._members():
            args = cell.pack_weights(args)
        return dict(args)


class _Group(_Composite):
    """A cell whose variables are those of its members."""

    def __init__(self, params: RNNParams | None = None) -> None:
        super().__init__(prefix="", params=params)
        self._override_cell_params = params is not None
        self._cells: list[BaseRNNCell] = []

    def _admit(self, cell: BaseRNNCell) -> None:
        if self._override_cell_params:
            if not cell._own_params:
                raise AssertionError("give params to the group or to its cells, not to both")
            cell.params._params.update(self.params._params)
        self.params._params.update(cell.params._params)
        self._cells.append(cell)

    def _members(self) -> Sequence[BaseRNNCell]:
        return self._cells

    def begin_state(self, func: StateMaker = symbol.zeros, **kwargs: Any) -> list[Any]:
        _sequences.check_unmodified(self)
        return [state for cell in self._cells for state in cell.begin_state(func, **kwargs)]

    def _shares(self, states: States | None) -> list[tuple[BaseRNNCell, States]]:
        """Pair each member with its own states."""
        counts = (len(cell.state_info) for cell in self._cells)
        shares = _sequences.deal(self._given_or_zeros(states), counts)
        return list(zip(self._cells, shares, strict=True))


class SequentialRNNCell(_Group):
    """A stack of cells, each of which reads the output of the one before."""

    def add(self, cell: BaseRNNCell) -> None:
        """Put a cell on top."""
        self._admit(cell)

    def __call__(self, inputs: Tensor, states: States) -> Result:
        if any(isinstance(cell, BidirectionalCell) for cell in self._cells):
            raise AssertionError("a stack that holds a BidirectionalCell can only be unrolled")
        self._counter += 1
        return _sequences.step_stack(self._shares(states), inputs)

    def _unrolled(self, run: Unrolling, inputs: Series, states: States | None) -> Result:
        return run.through_stack(self._shares(states), inputs)


class BidirectionalCell(_Group):
    """Unrolls `l_cell` forwards and `r_cell` backwards, and joins their outputs at each step.

    The last states come as two lists, one for each cell.
    """

    def __init__(
        self,
        l_cell: BaseRNNCell,
        r_cell: BaseRNNCell,
        params: RNNParams | None = None,
        output_prefix: str = "bi_",
    ) -> None:
        super().__init__(params)
        self._output_prefix = output_prefix
        self._admit(l_cell)
        self._admit(r_cell)

    def _unrolled(self, run: Unrolling, inputs: Series, states: States | None) -> Result:
        steps = run.arranged(inputs, merge=False)
        (left, l_states), (right, r_states) = self._shares(states)
        ahead, l_states = run.through(left, steps, l_states, run.merge)
        back, r_states = run.through(right, steps[::-1], r_states, run.merge)
        merged = isinstance(ahead, Symbol) and isinstance(back, Symbol)
        ahead, back = run.arranged(ahead, merged), run.arranged(back, merged)
        back = symbol.reverse(back, axis=run.axis) if merged else back[::-1]
        return _sequences.side_by_side(ahead, back, self._output_prefix), [l_states, r_states]


class DropoutCell(BaseRNNCell):
    """Applies dropout to its input. It has no states."""

    def __init__(
        self, dropout: float, prefix: str = "dropout_", params: RNNParams | None = None
    ) -> None:
        super().__init__(prefix, params)
        self.dropout = dropout

    @property
    def state_info(self) -> StateInfo:
        return []

    def __call__(self, inputs: Tensor, states: States) -> Result:
        return SYM.Dropout(inputs, p=self.dropout) if self.dropout > 0 else inputs, states

    def _unrolled(self, run: Unrolling, inputs: Series, states: States | None) -> Result:
        inputs = run.arranged(inputs, run.merge)
        if isinstance(inputs, Symbol):
            return self(inputs, [])
        return super()._unrolled(run, inputs, states)


class ModifierCell(_Composite):
    """The base of cells that wrap `base_cell`, and share its variables and its states."""

    def __init__(self, base_cell: BaseRNNCell) -> None:
        super().__init__()
        base_cell._modified = True
        self.base_cell = base_cell

    @property
    def params(self) -> RNNParams:
        self._own_params = False
        return self.base_cell.params

    def _members(self) -> Sequence[BaseRNNCell]:
        return [self.base_cell]

    def begin_state(  # type: ignore[override]
        self, init_sym: StateMaker = symbol.zeros, **kwargs: Any
    ) -> list[Any]:
        _sequences.check_unmodified(self)
        with _sequences.unlocked(self.base_cell):
            return self.base_cell.begin_state(kwargs.pop("func", init_sym), **kwargs)


class ZoneoutCell(ModifierCell):
    """In training, leaves random shares of the output and of the states as they were before."""

    def __init__(
        self, base_cell: BaseRNNCell, zoneout_outputs: float = 0.0, zoneout_states: float = 0.0
    ) -> None:
        if type(base_cell).__call__ is BaseRNNCell.__call__:
            raise AssertionError(f"zoneout works by steps, and {type(base_cell).__name__} has none")
        super().__init__(base_cell)
        self.zoneout_outputs, self.zoneout_states = zoneout_outputs, zoneout_states

    def reset(self) -> None:
        super().reset()
        self.prev_output: Tensor | None = None

    def __call__(self, inputs: Tensor, states: States) -> Result:
        output, after = self.base_cell(inputs, states)
        self.prev_output = _steps.zone_out(SYM, output, self.prev_output, self.zoneout_outputs)
        pairs = zip(after, states, strict=True)
        return self.prev_output, [_steps.zone_out(SYM, *p, self.zoneout_states) for p in pairs]


class ResidualCell(ModifierCell):
    """Adds the input to the output of `base_cell`."""

    def __call__(self, inputs: Tensor, states: States) -> Result:
        output, states = self.base_cell(inputs, states)
        return _with_residual(output, inputs), states

    def _unrolled(self, run: Unrolling, inputs: Series, states: States | None) -> Result:
        return run.with_residual(self.base_cell, inputs, states, _with_residual)


def _with_residual(output: Symbol, inputs: Tensor) -> Tensor:
    return SYM.elemwise_add(output, inputs, name=f"{output.name}_plus_residual")


_UNFUSED: dict[str, Any] = {
    "rnn_relu": partial(RNNCell, activation="relu"),
    "rnn_tanh": partial(RNNCell, activation="tanh"),
    "lstm": LSTMCell,
    "gru": GRUCell,
}


class FusedRNNCell(BaseRNNCell):
    """Layers of "lstm", "gru", "rnn_relu" or "rnn_tanh", which can be unrolled but not stepped.

    `unroll` returns the last states only with `get_next_state`.
    """

    def __init__(
        self,
        num_hidden: int,
        num_layers: int = 1,
        mode: str = "lstm",
        bidirectional: bool = False,
        dropout: float = 0.0,
        get_next_state: bool = False,
        forget_bias: float = 1.0,
        prefix: str | None = None,
        params: RNNParams | None = None,
    ) -> None:
        super().__init__(prefix=f"{mode}_" if prefix is None else prefix, params=params)
        self._num_hidden, self._num_layers, self._mode = num_hidden, num_layers, mode
        self._bidirectional, self._directions = bidirectional, "lr" if bidirectional else "l"
        self._dropout, self._get_next_state = dropout, get_next_state
        init = initializer.FusedRNN(None, num_hidden, num_layers, mode, bidirectional, forget_bias)
        self._parameter = self.params.get("parameters", init=init)

    @property
    def state_info(self) -> StateInfo:
        shape = (len(self._directions) * self._num_layers, 0, self._num_hidden)
        count = _steps.RULES[self._mode].state_count
        return [{"shape": shape, "__layout__": "LNC"} for _ in range(count)]

    @property
    def _gate_names(self) -> Sequence[str]:
        return _steps.RULES[self._mode].gate_names

    @property
    def _pieces(self) -> Pieces:
        return Pieces(
            self._num_hidden, self._num_layers, self._mode, self._bidirectional, self._prefix
        )

    def unpack_weights(self, args: Mapping[str, NDArray]) -> Weights:
        result, key = dict(args), str(self._parameter.name)
        flat = result.pop(key)
        for name, place, shape in self._pieces.places(key, flat.size):
            result[name] = flat[place].reshape(shape).copy()
        return result

    def pack_weights(self, args: Mapping[str, NDArray]) -> Weights:
        result = dict(args)
        input_size = args[f"{self._prefix}l0_i2h{self._gate_names[0]}_weight"].shape[1]
        pieces = self._pieces.shapes(input_size)
        for name, shape in pieces.items():
            if args[name].shape != shape:
                raise ValueError(f"{name} must have the shape {shape}, not {args[name].shape}")
        flat = ndarray.concat(*[result.pop(name).reshape(-1) for name in pieces], dim=0)
        return result | {str(self._parameter.name): flat}

    def _unrolled(self, run: Unrolling, inputs: Series, states: States | None) -> Result:
        def time_first(x: Symbol) -> Symbol:
            return x if run.axis == 0 else symbol.swapaxes(x, dim1=0, dim2=1)

        data = time_first(run.arranged(inputs, merge=True))
        options: dict[str, Any] = {"mode": self._mode, "p": self._dropout}
        options |= {"state_size": self._num_hidden, "state_outputs": self._get_next_state}
        options |= {"num_layers": self._num_layers, "bidirectional": self._bidirectional}
        options |= zip(("state", "state_cell"), self._given_or_zeros(states), strict=False)
        outputs, *after = symbol.RNN(data, self._parameter, name=f"{self._prefix}rnn", **options)
        for state in after:
            state._set_attr(__layout__="LNC")
        return run.arranged(time_first(outputs), run.merge), after

    def unfuse(self) -> SequentialRNNCell:
        """Return a stack of plain cells, whose unpacked weights have the names of this one's."""
        stack, prefix = SequentialRNNCell(), self._prefix
        for layer in range(self._num_layers):
            if layer and self._dropout > 0:
                stack.add(DropoutCell(self._dropout, prefix=f"{prefix}_dropout{layer - 1}_"))
            cells = [
                _UNFUSED[self._mode](self._num_hidden, prefix=f"{prefix}{direction}{layer}_")
                for direction in self._directions
            ]
            if self._bidirectional:
                stack.add(BidirectionalCell(cells[0], cells[1], None, f"{prefix}bi_l{layer}_"))
            else:
                stack.add(*cells)
        return stack


export_own(globals())
