"""Running a graph: the passes for its inputs' types and its mode, and then the VM."""

import os
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import compress
from math import prod
from operator import attrgetter, ne
from typing import TYPE_CHECKING, Any, TypeAlias

from mxfront._core.accel import array, dispatch
from mxfront._core.devices import Context, current_context
from mxfront._core.dtypes import DType
from mxfront._core.locks import cached_property
from mxfront._core.modes import modes
from mxfront._ir.control import needs_informing
from mxfront._ir.functions import bodies_of
from mxfront._ir.graph import Graph, Node
from mxfront._ir.inference import AXES, check_axes, uses_numpy
from mxfront._ir.offload import is_marked
from mxfront._ir.typing import Type
from mxfront._vm.program import Program, Runner, Watcher
from mxfront._vm.rationing import Rationed

if TYPE_CHECKING:
    from mxfront._vm.predictor import Predictor
    from mxfront._vm.shared import Shared
    from mxfront._vm.training import Trainable

Signature: TypeAlias = tuple[tuple[tuple[int, ...], DType, array.Dialect], ...]

CACHE_SIZE = 64  # Signatures of one graph that have programs of their own.
_OFFLOADED = 8  # The same with a backend, which may copy the weights for each.
# A call is worth 1, and 1 more for so many elements a node, towards a program for its signature.
_ELEMENTS, _MOST_WORTH = 2048, 8
_TYPE_OF = attrgetter("shape", "_type", "_dialect")


def _is_followed(watcher: Watcher | None) -> bool:
    """Say whether a monitor or a transformation must see each operator as it was written."""
    return bool(watcher or (modes.scopes and (modes.recording or modes.training)))


def _has_passes() -> bool:
    return os.environ.get("MXFRONT_PASSES") != "0"


def _needs_types(graph: Graph) -> bool:
    return needs_informing(graph) or any(map(uses_numpy, bodies_of(graph)))


class Specialized:
    """A graph as a function of `inputs` that have one signature."""

    def __init__(
        self, graph: Graph, inputs: Sequence[Node], signature: Signature, context: Context
    ) -> None:
        self._graph, self._context = graph, context
        self._dialects = {dialect for *_, dialect in signature}
        self._types = {
            node: Type(shape, dtype, dialect=None if dialect.least_rank else dialect)
            for node, (shape, dtype, dialect) in zip(inputs, signature, strict=True)
        }

    @cached_property
    def program(self) -> Program:
        """The graph as it was written, which runs where nothing faster can."""
        if not _needs_types(self._graph):
            return Program(self._graph, list(self._types))
        from mxfront._vm.predictor import as_written  # The passes load on first use.

        return as_written(self._graph, self._types, self._context)

    @cached_property
    def predictor(self) -> "Predictor | None":
        """What runs outside training and off the tape."""
        if not (self._types and _has_passes()):
            return None
        from mxfront._vm.predictor import for_prediction

        return for_prediction(self._graph, self._types, self._context)

    @cached_property
    def trainable(self) -> "Trainable | None":
        """What runs in training or on the tape."""
        dialect = next(iter(self._dialects)) if len(self._dialects) == 1 else None
        if dialect is None or dialect.strided_views or not _has_passes():
            return None
        from mxfront._vm.training import trainable

        return trainable(self._graph, self._types, dialect, self._context)

    def __call__(self, inputs: Sequence[Any], watcher: Watcher | None = None) -> list[Any]:
        """Return the graph's outputs."""
        if _is_followed(watcher):
            return self.program(inputs, watcher)
        return self.runner(inputs)(inputs)

    def runner(self, inputs: Sequence[Any]) -> Runner:
        """Return the quickest way to the outputs in the present `dispatch.situation`."""
        if modes.recording or modes.training:
            return (self.trainable and self.trainable.runner(inputs)) or self.program
        return self.predictor or self.program


class Executable:
    """Runs a graph on values for its `inputs`, of any types.

    A signature has programs of its own if it is among the first, or recurs. Any other runs on
    those that are `Shared`.
    """

    def __init__(self, graph: Graph, inputs: Sequence[Node] | None = None) -> None:
        self._graph, self._inputs = graph, graph.inputs if inputs is None else inputs
        self._own: Rationed[Specialized] = Rationed(_OFFLOADED if is_marked(graph) else CACHE_SIZE)
        self._runners: dict[Hashable, Runner] = {}  # By situation, for those with their own.

    def __call__(self, inputs: Sequence[Any], watcher: Watcher | None = None) -> list[Any]:
        """Return the graph's outputs."""
        situation = None if watcher else dispatch.situation(inputs)
        if runner := self._runners.get(situation):
            return runner(inputs)
        for position, variable in self._of_fixed_rank:
            check_axes(variable, inputs[position].shape)
        if _is_followed(watcher) and self._general:
            return self._general(inputs, watcher)
        found = self._for(inputs, _is_followed(watcher))
        if not isinstance(found, Specialized):
            return found(inputs)
        if situation is None:
            return found(inputs, watcher)
        if len(self._runners) >= CACHE_SIZE:
            self._runners.clear()
        runner = self._runners[situation] = found.runner(inputs)
        return runner(inputs)

    def prepare(self, inputs: Sequence[Any]) -> None:
        """Run the passes and pack the weights, as the first prediction on these inputs would."""
        key, signature, context = self._identified(inputs)
        own = self._own.made.get(key) or self._own.add(key, self._new(signature, context))
        if own.predictor:
            own.predictor.prepared(inputs)

    @cached_property
    def _of_fixed_rank(self) -> list[tuple[int, Node]]:
        return [
            (i, node) for i, node in enumerate(self._inputs) if AXES in (node.annotations or ())
        ]

    @cached_property
    def _general(self) -> Program | None:
        return None if _needs_types(self._graph) else Program(self._graph, self._inputs, True)

    @cached_property
    def _shared(self) -> "Shared":
        from mxfront._vm.shared import Shared

        return Shared(self._graph, self._inputs, tunes=_has_passes())

    def _identified(self, inputs: Sequence[Any]) -> tuple[Hashable, Signature, Context]:
        signature = tuple(map(_TYPE_OF, inputs))
        first = vars(self).setdefault("_first", signature)
        # Each context has weights of its own, and so its own packed ones.
        context = inputs[0]._context if inputs else current_context()
        # Most inputs are weights, so this is far smaller than the signature.
        changes = compress(enumerate(signature), map(ne, signature, first))
        return (context, *changes), signature, context

    def _new(self, signature: Signature, context: Context) -> Specialized:
        return Specialized(self._graph, self._inputs, signature, context)

    def _for(self, inputs: Sequence[Any], is_followed: bool = False) -> Specialized | Runner:
        key, signature, context = self._identified(inputs)
        if own := self._own.made.get(key):
            return own
        # The passes' time goes by the nodes, and a call's at least by its inputs' elements.
        elements = sum([prod(each[0]) for each in signature])
        worth = min(1 + elements / len(self._graph.nodes) / _ELEMENTS, _MOST_WORTH)
        new = partial(self._new, signature, context)
        if own := self._own.earned(key, new, worth):
            self._runners.clear()  # Another may have given way, and must be freed.
            return own
        if is_followed:
            return new()
        return self._shared.runner(key, signature, context, worth) or new().program
