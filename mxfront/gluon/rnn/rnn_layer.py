"""Layers that run whole sequences through the fused `RNN` operator."""

import copy
from collections.abc import Sequence
from typing import Any

from numpy.typing import DTypeLike

from mxfront import ndarray
from mxfront.gluon._types import ND, Init, Namespace, Tensor
from mxfront.gluon.block import HybridBlock
from mxfront.gluon.parameter import Parameter
from mxfront.gluon.rnn import _sequences, _steps, rnn_cell
from mxfront.gluon.rnn._sequences import Result, StateInfo, StateMaker, States
from mxfront.gluon.rnn._steps import WEIGHTS

__all__ = ["GRU", "LSTM", "RNN"]


class _RNNLayer(HybridBlock):
    """`layer(x)` gives the outputs, and `layer(x, states)` the outputs and the last states."""

    def __init__(
        self,
        mode: str,
        hidden_size: int,
        num_layers: int,
        layout: str,
        dropout: float,
        bidirectional: bool,
        input_size: int,
        inits: Sequence[Init],
        dtype: DTypeLike,
        projection_size: int | None = None,
        use_sequence_length: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if layout not in ("TNC", "NTC"):
            raise AssertionError(f"the layout must be 'TNC' or 'NTC', got {layout!r}")
        self._mode, self._layout, self._dropout, self._dtype = mode, layout, dropout, dtype
        self._input_size, self._hidden_size = input_size, hidden_size
        self._num_layers, self._dir = num_layers, 2 if bidirectional else 1
        self._projection_size = projection_size or None
        self._use_sequence_length = use_sequence_length
        self._gates = len(_steps.RULES[mode].gate_names)
        self._inits = dict(zip((*WEIGHTS, "h2r_weight"), inits, strict=False))
        self._clipping: dict[str, Any] = {}
        self.skip_states = False  # Whether the last call came without states.

        width, output_size = self._gates * hidden_size, projection_size or hidden_size
        for layer in range(num_layers):
            below = output_size * self._dir if layer else input_size
            sizes = (width, below), (width, output_size), (width,), (width,)
            shapes = dict(zip(WEIGHTS, sizes, strict=True))
            if projection_size:
                shapes["h2r_weight"] = (projection_size, hidden_size)
            for direction in "lr"[: self._dir]:
                for role, shape in shapes.items():
                    name = f"{direction}{layer}_{role}"
                    parameter = self.params._deferred(name, shape, self._inits[role], dtype=dtype)
                    setattr(self, name, parameter)

    def __repr__(self) -> str:
        input_size = self._reg_params["l0_i2h_weight"].shape[1]
        parts = {
            f"{input_size or None} -> {self._hidden_size}, {self._layout}": True,
            f"num_layers={self._num_layers}": self._num_layers != 1,
            f"dropout={self._dropout}": self._dropout != 0,
            "bidirectional": self._dir == 2,
        }
        return f"{type(self).__name__}({', '.join(part for part in parts if parts[part])})"

    def _collect_params_with_prefix(self, prefix: str = "") -> dict[str, Parameter]:
        """Return the parameters by their paths in a stack of cells, as MXNet's files have them."""
        stem, found = f"{prefix}._unfused" if prefix else "_unfused", {}
        for name, parameter in self._reg_params.items():
            place, role = name.split("_", 1)
            side = f"{place[0]}_cell." if self._dir == 2 else ""
            found[f"{stem}.{place[1:]}.{side}{role}"] = parameter
        return found

    def state_info(self, batch_size: int = 0) -> StateInfo:
        """Describe each state, whose axes are layers and directions, the batch, and features."""
        sizes = self._projection_size or self._hidden_size, self._hidden_size
        depth = self._num_layers * self._dir
        return [
            {"shape": (depth, batch_size, size), "__layout__": "LNC", "dtype": self._dtype}
            for size in sizes[: _steps.RULES[self._mode].state_count]
        ]

    def begin_state(
        self, batch_size: int = 0, func: StateMaker = ndarray.zeros, **kwargs: Any
    ) -> list[Any]:
        """Return the states before the first step, made by `func(shape=..., **kwargs)`."""
        infos = enumerate(self.state_info(batch_size))
        return [
            _sequences.new_state(func, f"{self.prefix}h0_{i}", info | kwargs) for i, info in infos
        ]

    def cast(self, dtype: DTypeLike) -> None:
        super().cast(dtype)
        self._dtype = dtype

    def __call__(self, inputs: Any, states: Any = None, sequence_length: Any = None) -> Any:
        if self._use_sequence_length:
            if sequence_length is None:
                raise ValueError(f"{self.name} has use_sequence_length, so needs sequence_length")
            return super().__call__(inputs, states, sequence_length)
        if sequence_length is not None:
            raise ValueError(f"sequence_length needs use_sequence_length, which {self.name} lacks")
        return super().__call__(inputs) if states is None else super().__call__(inputs, states)

    def forward(self, x: Tensor, states: Any = None, *args: Any) -> Any:
        """Run the sequence, from zeros if there are no `states`. One graph serves both cases."""
        self.skip_states = states is None
        result = super().forward(x, self._first_states(x, states), *args)
        return result[0] if states is None else result

    def optimize_for(self, x: Any, states: Any = None, *args: Any, **kwargs: Any) -> None:
        """Hybridize, and prepare now what the first prediction on such inputs would."""
        super().optimize_for(x, self._first_states(x, states), *args, **kwargs)

    def _first_states(self, x: Tensor, states: Any) -> Any:
        _, _, F, batch_size = _sequences.format_sequence(None, x, self._layout, None)
        given = _sequences.get_begin_state(self, F, states, x, batch_size)
        given = [given] if isinstance(given, Tensor) else given
        if F is ND and states is not None:
            expected = [info["shape"] for info in self.state_info(batch_size)]
            if (shapes := [state.shape for state in given]) != expected:
                raise ValueError(f"{self.name} expected states of shapes {expected}, got {shapes}")
        return given

    def hybrid_forward(  # type: ignore[override]
        self,
        F: Namespace,
        inputs: Tensor,
        states: States,
        sequence_length: Any = None,
        **kwargs: Tensor,
    ) -> Result:
        def time_first(x: Tensor) -> Tensor:
            return x if self._layout == "TNC" else F.swapaxes(x, dim1=0, dim2=1)

        inputs = time_first(inputs)
        names = sorted(self._reg_params, key=lambda name: name.endswith("bias"))
        flat = [kwargs[name].as_nd_ndarray().reshape(-1) for name in names]  # `mx.np` would copy.
        packed = F._internal._rnn_param_concat(*flat, dim=0)
        options = {"mode": self._mode, "state_size": self._hidden_size, "p": self._dropout}
        options |= {"num_layers": self._num_layers, "bidirectional": self._dir == 2}
        options |= {"projection_size": self._projection_size, **self._clipping}
        if self._use_sequence_length:
            options |= {"use_sequence_length": True, "sequence_length": sequence_length}
        options |= zip(("state", "state_cell"), states, strict=False)
        outputs, *states = F.RNN(data=inputs, parameters=packed, state_outputs=True, **options)
        return time_first(outputs), states

    def export(self, *args: Any, **kwargs: Any) -> None:
        """Write the graph and the weights. The states are outputs if the last call had some."""
        view = copy.copy(self)
        if self.skip_states and self._cached_graph:
            inputs, outputs = self._cached_graph
            view._cached_graph = inputs, outputs[0]
        HybridBlock.export(view, *args, **kwargs)

    def _unfuse(self) -> rnn_cell.HybridSequentialRNNCell:
        """Return a stack of cells that computes the same, with the same parameters."""
        limits = (self._clipping.get(f"lstm_state_clip_{end}") for end in ("min", "max"))
        if self._projection_size or any(limit is not None for limit in limits):
            raise AssertionError("no plain cell has a projection or clips its memory")
        options: dict[str, Any] = {f"{role}_initializer": self._inits[role] for role in WEIGHTS}
        kinds = {"lstm": rnn_cell.LSTMCell, "gru": rnn_cell.GRUCell}
        kind: Any = kinds.get(self._mode, rnn_cell.RNNCell)
        if self._mode not in kinds:
            options["activation"] = self._mode.removeprefix("rnn_")
        stack = rnn_cell.HybridSequentialRNNCell(prefix=self.prefix, params=self.params)
        with stack.name_scope():
            for layer in range(self._num_layers):
                if layer and self._dropout > 0:
                    stack.add(rnn_cell.DropoutCell(self._dropout))
                options["input_size"] = self._hidden_size * self._dir if layer else self._input_size
                cells = [
                    kind(self._hidden_size, prefix=f"{direction}{layer}_", **options)
                    for direction in "lr"[: self._dir]
                ]
                stack.add(rnn_cell.BidirectionalCell(*cells) if self._dir == 2 else cells[0])
        return stack


class RNN(_RNNLayer):
    """Layers of Elman's cell, with "relu" or "tanh". `dropout` applies between layers."""

    def __init__(
        self,
        hidden_size: int,
        num_layers: int = 1,
        activation: str = "relu",
        layout: str = "TNC",
        dropout: float = 0,
        bidirectional: bool = False,
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        input_size: int = 0,
        dtype: DTypeLike = "float32",
        **kwargs: Any,
    ) -> None:
        weights = i2h_weight_initializer, h2h_weight_initializer
        inits = *weights, i2h_bias_initializer, h2h_bias_initializer
        form = hidden_size, num_layers, layout, dropout, bidirectional, input_size
        super().__init__(f"rnn_{activation}", *form, inits, dtype, **kwargs)


class LSTM(_RNNLayer):
    """Layers of long short-term memory. `dropout` applies between layers.

    `projection_size` narrows each layer's output by a matrix. The `state_clip` arguments limit the
    memory.
    """

    def __init__(
        self,
        hidden_size: int,
        num_layers: int = 1,
        layout: str = "TNC",
        dropout: float = 0,
        bidirectional: bool = False,
        input_size: int = 0,
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        projection_size: int | None = None,
        h2r_weight_initializer: Init = None,
        state_clip_min: float | None = None,
        state_clip_max: float | None = None,
        state_clip_nan: bool = False,
        dtype: DTypeLike = "float32",
        **kwargs: Any,
    ) -> None:
        weights = i2h_weight_initializer, h2h_weight_initializer
        inits = *weights, i2h_bias_initializer, h2h_bias_initializer, h2r_weight_initializer
        form = hidden_size, num_layers, layout, dropout, bidirectional, input_size
        super().__init__("lstm", *form, inits, dtype, projection_size, **kwargs)
        self._clipping = {
            "lstm_state_clip_min": state_clip_min,
            "lstm_state_clip_max": state_clip_max,
            "lstm_state_clip_nan": state_clip_nan,
        }


class GRU(_RNNLayer):
    """Layers of gated recurrent units. `dropout` applies between layers."""

    def __init__(
        self,
        hidden_size: int,
        num_layers: int = 1,
        layout: str = "TNC",
        dropout: float = 0,
        bidirectional: bool = False,
        input_size: int = 0,
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        dtype: DTypeLike = "float32",
        **kwargs: Any,
    ) -> None:
        weights = i2h_weight_initializer, h2h_weight_initializer
        inits = *weights, i2h_bias_initializer, h2h_bias_initializer
        form = hidden_size, num_layers, layout, dropout, bidirectional, input_size
        super().__init__("gru", *form, inits, dtype, **kwargs)
