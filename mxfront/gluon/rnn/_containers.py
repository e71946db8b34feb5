"""Cells that are made of several others."""

from collections.abc import Iterable
from typing import Any

from mxfront.gluon.rnn import _sequences
from mxfront.gluon.rnn._base import HybridRecurrentCell, RecurrentCell, StateInfo


def cells_state_info(cells: Iterable[RecurrentCell], batch_size: int) -> StateInfo:
    """Describe the states of all the cells, in one list."""
    return [info for cell in cells for info in cell.state_info(batch_size)]


def cells_begin_state(cells: Iterable[RecurrentCell], **kwargs: Any) -> list[Any]:
    """Return the first states of all the cells, in one list."""
    return [state for cell in cells for state in cell.begin_state(**kwargs)]


class _Group(RecurrentCell):
    """A cell whose states are those of its children, one after the other."""

    def state_info(self, batch_size: int = 0) -> StateInfo:
        return cells_state_info(self._children.values(), batch_size)

    def begin_state(self, batch_size: int = 0, *args: Any, **kwargs: Any) -> list[Any]:
        _sequences.check_unmodified(self)
        kwargs |= zip(["func"], args, strict=False)
        return cells_begin_state(self._children.values(), batch_size=batch_size, **kwargs)

    def _shares(self, states: Any) -> list[tuple[Any, Any]]:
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

    def _through_all(self, inputs: Any, states: Any) -> tuple[Any, list[Any]]:
        if any(isinstance(cell, BidirectionalCell) for cell in self._children.values()):
            raise AssertionError("a stack that holds a BidirectionalCell can only be unrolled")
        return _sequences.step_stack(self._shares(states), inputs)

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Any = None,
    ) -> tuple[Any, list[Any]]:
        self.reset()
        inputs, _, F, batch_size = _sequences.format_sequence(length, inputs, layout, None)
        shares = self._shares(_sequences.get_begin_state(self, F, begin_state, inputs, batch_size))
        options = {"layout": layout, "valid_length": valid_length}
        return _sequences.unroll_stack(shares, length, inputs, merge_outputs, **options)


class SequentialRNNCell(_Stack):
    """A stack of cells, each of which reads the output of the one before."""

    def forward(self, inputs: Any, states: Any) -> Any:
        self._counter += 1
        return self._through_all(inputs, states)


class HybridSequentialRNNCell(_Stack, HybridRecurrentCell):
    """A stack of hybrid cells, each of which reads the output of the one before."""

    def hybrid_forward(self, F: Any, inputs: Any, states: Any) -> Any:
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

    def __call__(self, *args: Any) -> Any:
        raise NotImplementedError("a BidirectionalCell needs the whole sequence: use unroll")

    def __repr__(self) -> str:
        forward, backward = self._children.values()
        return f"{type(self).__name__}({forward=}, {backward=})"

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Any = None,
    ) -> tuple[Any, list[Any]]:
        self.reset()
        steps, axis, F, batch_size = _sequences.format_sequence(length, inputs, layout, False)
        reversed_steps = _sequences.reverse_steps(steps, length, valid_length)
        states = _sequences.get_begin_state(self, F, begin_state, steps, batch_size)
        (left, l_states), (right, r_states) = self._shares(states)
        options = {"layout": layout, "valid_length": valid_length}
        ahead, l_states = left.unroll(
            length, steps, l_states, merge_outputs=merge_outputs, **options
        )
        back, r_states = right.unroll(
            length, reversed_steps, r_states, merge_outputs=False, **options
        )
        back = _sequences.reverse_steps(back, length, valid_length)
        merged = _sequences.is_merged(ahead)
        back = _sequences.arrange(length, back, axis, merged)
        outputs = _sequences.side_by_side(ahead, back, self._output_prefix)
        if valid_length is not None:
            outputs = _sequences.mask_sequence(F, outputs, length, valid_length, axis, merged)
        return outputs, [*l_states, *r_states]
