"""A whole stack of layers as one `RNN` operator, whose weights are one flat array."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from mxfront import initializer, ndarray, symbol
from mxfront.gluon.rnn import _steps
from mxfront.ndarray import NDArray
from mxfront.ops.nn.rnn_pieces import Pieces
from mxfront.rnn._base import BaseRNNCell, RNNParams, StateInfo, Weights, arrange
from mxfront.rnn._cells import GRUCell, LSTMCell, RNNCell
from mxfront.rnn._containers import BidirectionalCell, SequentialRNNCell
from mxfront.rnn._modifiers import DropoutCell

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

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
    ) -> tuple[Any, Any]:
        def time_first(x: Any) -> Any:
            return x if layout.startswith("T") else symbol.swapaxes(x, dim1=0, dim2=1)

        self.reset()
        data = time_first(arrange(length, inputs, layout, merge=True))
        states = self._given_or_zeros(begin_state)
        options: dict[str, Any] = {"mode": self._mode, "p": self._dropout}
        options |= {"state_size": self._num_hidden, "state_outputs": self._get_next_state}
        options |= {"num_layers": self._num_layers, "bidirectional": self._bidirectional}
        options |= zip(("state", "state_cell"), states, strict=False)
        outputs, *states = symbol.RNN(data, self._parameter, name=f"{self._prefix}rnn", **options)
        for state in states:
            state._set_attr(__layout__="LNC")
        return arrange(length, time_first(outputs), layout, merge_outputs), states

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
