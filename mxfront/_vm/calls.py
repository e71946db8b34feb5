"""A call of a compiled graph as one node of the tape."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, Protocol, TypeAlias

import numpy as np

from mxfront._ops.joining import numbered_outputs
from mxfront._ops.plan import StandIn
from mxfront._ops.random_state import Draws
from mxfront._ops.registry import Array, Operator

# By an input's position: what takes its gradient, in a list that is its only hold, there and then.
Receivers: TypeAlias = Mapping[int, Callable[[list[Any]], None]]


class Step(Protocol):
    """A graph that was compiled for training."""

    def gradients(
        self,
        call: "Call",
        inputs: Sequence[Any],
        seeds: Sequence[Any],
        receivers: Callable[[], Receivers],
    ) -> Any:
        """Return triples of an input's position, its gradient, and whether that is a new array.

        `seeds` has the outputs' gradients, or None. The call's `kept` list is used up. A large
        gradient may go to one of the `receivers` as soon as it is computed, and is then None.
        """

    def replayed(self, call: "Call", inputs: Sequence[Any]) -> list[Any]:
        """Return the outputs again, with each of the graph's own operators on the tape."""


class Call(StandIn):
    """What one call keeps for its backward pass. As its node's first input, it is freed with it."""

    __slots__ = ("draws", "kept", "step")
    _BLANK = StandIn((), np.uint8)

    def __init__(self, step: Step, kept: list[Any], draws: Draws | None) -> None:
        self.shape, self._view = (), self._BLANK._view
        self.dtype = self._type = np.uint8
        self.step, self.kept, self.draws = step, kept, draws


def _compiled_call(call: Array, *data: Array, count: int) -> Array:
    """Stand on the tape for a call of a compiled graph."""
    raise ValueError("a compiled call can be differentiated, but not run as part of a graph")


CALL = Operator(
    _compiled_call,
    {
        "dtype": lambda inputs, outputs: ((), ()),
        "outputs": lambda *, count: numbered_outputs(count),
    },
)


@CALL.gradient("data")
def _(F: Any, ins: Any) -> NoReturn:
    """This only tells the tape what to keep: `ndarray._compiled_calls` has the backward step."""
    raise NotImplementedError
