"""What all of Gluon's recurrent cells have."""

from collections.abc import Callable
from typing import Any

from mxfront import autograd, ndarray
from mxfront.gluon.block import Block, HybridBlock
from mxfront.gluon.parameter import ParameterDict
from mxfront.gluon.rnn import _sequences, _steps
from mxfront.ndarray import NDArray

StateInfo = list[dict[str, Any]]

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
        self, batch_size: int = 0, func: Callable[..., Any] = ndarray.zeros, **kwargs: Any
    ) -> list[Any]:
        """Return the states before the first step, made by `func(shape=..., **kwargs)`."""
        return _sequences.new_states(self, self.state_info(batch_size), func, kwargs)

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Any = None,
    ) -> tuple[Any, list[Any]]:
        """Run `length` steps, over a tensor or a list, and return the outputs and the last states.

        The outputs are one tensor with `merge_outputs`, a list without, and either for None.
        With `valid_length`, each sample's later outputs are 0, and its states are those at its end.
        """
        self.reset()
        steps, axis, F, batch_size = _sequences.format_sequence(length, inputs, layout, False)
        states = _sequences.get_begin_state(self, F, begin_state, steps, batch_size)
        outputs, history = _sequences.scan(self, steps, states)
        if valid_length is None:
            states = history[-1]
        else:
            states = [
                F.SequenceLast(_sequences.stack(each, 0), valid_length, use_sequence_length=True)
                for each in zip(*history, strict=True)
            ]
            outputs = _sequences.mask_sequence(F, outputs, length, valid_length, axis, True)
        return _sequences.arrange(length, outputs, axis, merge_outputs), states

    def _get_activation(self, F: Any, inputs: Any, activation: Any, **kwargs: Any) -> Any:
        """Apply an activation that is given by name, as a layer or as a function."""
        if isinstance(activation, Block):
            return activation(inputs)
        if activation in _OWN_OPERATOR:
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
