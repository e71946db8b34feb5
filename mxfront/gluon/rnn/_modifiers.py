"""Cells without weights of their own: dropout, and those that change what another cell does."""

from collections.abc import Callable
from typing import Any

from mxfront import symbol
from mxfront.gluon.parameter import ParameterDict
from mxfront.gluon.rnn import _sequences, _steps
from mxfront.gluon.rnn._base import HybridRecurrentCell, RecurrentCell, StateInfo
from mxfront.gluon.rnn._containers import BidirectionalCell


class DropoutCell(HybridRecurrentCell):
    """Applies dropout to its input, with one mask along each of `axes`. It has no states."""

    def __init__(
        self,
        rate: float,
        axes: tuple[int, ...] = (),
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        self._rate, self._axes = rate, axes

    def _alias(self) -> str:
        return "dropout"

    def __repr__(self) -> str:
        return f"{type(self).__name__}(rate={self._rate}, axes={self._axes})"

    def state_info(self, batch_size: int = 0) -> StateInfo:
        return []

    def hybrid_forward(self, F: Any, inputs: Any, states: Any) -> Any:
        if self._rate > 0:
            inputs = F.Dropout(inputs, p=self._rate, axes=self._axes, name=f"t{self._counter}_fwd")
        return inputs, states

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
        inputs, _, F, _ = _sequences.format_sequence(length, inputs, layout, merge_outputs)
        if _sequences.is_merged(inputs):
            return self.hybrid_forward(F, inputs, [])[0], []
        return super().unroll(length, inputs, begin_state, layout, merge_outputs)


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
        self, func: Callable[..., Any] = symbol.zeros, **kwargs: Any
    ) -> list[Any]:
        """Return the first states of `base_cell`. Unlike other cells', they default to symbols."""
        _sequences.check_unmodified(self)
        with _sequences.unlocked(self.base_cell):
            return self.base_cell.begin_state(func=func, **kwargs)

    def _unroll_base(self, *args: Any, **kwargs: Any) -> tuple[Any, list[Any]]:
        with _sequences.unlocked(self.base_cell):
            return self.base_cell.unroll(*args, **kwargs)


class RememberingCell(ModifierCell):
    """A modifier that keeps tensors from one step to the next, until `reset`."""

    _remembers = True

    def reset(self) -> None:
        super().reset()
        self._memories: dict[str, dict[str, Any]] = {}

    def _memory(self, F: Any) -> dict[str, Any]:
        """Return what is kept. Tracing a step and running one must not meet each other's."""
        return self._memories.setdefault(F.__name__, {})


class ZoneoutCell(RememberingCell):
    """In training, leaves random shares of the output and of the states as they were before."""

    def __init__(
        self, base_cell: RecurrentCell, zoneout_outputs: float = 0.0, zoneout_states: float = 0.0
    ) -> None:
        if isinstance(base_cell, BidirectionalCell):
            raise AssertionError("zoneout works by steps: put it on each direction's own cell")
        super().__init__(base_cell)
        self.zoneout_outputs, self.zoneout_states = zoneout_outputs, zoneout_states

    def _alias(self) -> str:
        return "zoneout"

    def __repr__(self) -> str:
        rates = f"p_out={self.zoneout_outputs}, p_state={self.zoneout_states}"
        return f"{type(self).__name__}({rates}, {self.base_cell!r})"

    def hybrid_forward(self, F: Any, inputs: Any, states: Any) -> Any:
        output, after = self.base_cell(inputs, states)
        memory = self._memory(F)
        memory["output"] = _steps.zone_out(F, output, memory.get("output"), self.zoneout_outputs)
        pairs = zip(after, states, strict=True)
        return memory["output"], [_steps.zone_out(F, *pair, self.zoneout_states) for pair in pairs]


class ResidualCell(ModifierCell):
    """Adds the input to the output of `base_cell`."""

    def hybrid_forward(self, F: Any, inputs: Any, states: Any) -> Any:
        output, states = self.base_cell(inputs, states)
        return F.elemwise_add(output, inputs, name=f"t{self._counter}_fwd"), states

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
        outputs, states = self._unroll_base(
            length, inputs, begin_state, layout, merge_outputs, valid_length
        )
        merged = _sequences.is_merged(outputs)
        inputs, axis, F, _ = _sequences.format_sequence(length, inputs, layout, merged)
        if valid_length is not None:
            inputs = _sequences.mask_sequence(F, inputs, length, valid_length, axis, merged)
        if merged:
            return F.elemwise_add(outputs, inputs), states
        return [F.elemwise_add(*pair) for pair in zip(outputs, inputs, strict=True)], states
