"""A graph's programs for inputs of known types, after the passes."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import compress
from typing import Any, NamedTuple, Protocol

from mxfront._core.accel import dispatch
from mxfront._core.devices import Context
from mxfront._core.errors import MXNetError
from mxfront._ir.effects import Effects
from mxfront._ir.graph import Graph, Node
from mxfront._ir.offload import is_marked
from mxfront._ir.typing import Type
from mxfront._ir.view import graph as view
from mxfront._ops.operation import bind
from mxfront._ops.registry import find
from mxfront._passes.lowering import CONTEXT, SERVES_ANY_SIZE, TYPES, lower
from mxfront._passes.manager import Pass, PassError, run_passes
from mxfront._passes.pipelines import ANY_SIZE, PREDICTION
from mxfront._passes.tuning.batches import split_of
from mxfront._passes.tuning.epilogues import DELICATE
from mxfront._passes.tuning.hoisting import CHECKS, HOISTED
from mxfront._passes.tuning.memory import AS_WRITTEN
from mxfront._vm.prepared import Prepared
from mxfront._vm.program import Program


class Predictor(Protocol):
    """Gives what a `Program` gives outside training, for the inputs that it was made for."""

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        """Return the graph's outputs."""

    def prepared(self, inputs: Sequence[Any]) -> object:
        """Make what is derived from the weights, unless that is up to date."""


class _Version(NamedTuple):
    program: Program
    prepared: Prepared
    folding: list[int]  # The layers for which the last prepared value has flags.
    delicate: frozenset[int]


class _Whole:
    """Takes the batch at once. A layer stops folding once its weights turn out not to allow it."""

    def __init__(self, version: _Version, compiled: Callable[[frozenset[int]], Any]) -> None:
        self._version, self._compiled = version, compiled
        self._cleared: Any = None  # The last flags among which none was set.

    @property
    def program(self) -> Program:
        return self._version.program

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        program, values = self.prepared(inputs)
        return program([*inputs, *values])

    def prepared(self, inputs: Sequence[Any]) -> tuple[Program, list[Any]]:
        while True:
            program, prepared, folding, delicate = self._version
            values = prepared(inputs)
            if not folding or values[-1] is self._cleared:
                return program, values
            if flagged := set(compress(folding, values[-1].tolist())):
                self._version = self._compiled(delicate | flagged)
            else:
                self._cleared = values[-1]
                return program, values


class _InParts(NamedTuple):
    positions: list[int]  # Of the inputs that are cut.
    parts: list[tuple[slice, _Whole]]

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        results, own = [], list(inputs)
        for rows, part in self.parts:
            for position in self.positions:
                own[position] = inputs[position][rows]
            results.append(part(own))
        join = bind(find("Concat"), {"dim": 0, "num_args": len(results)})
        return [dispatch.invoke(join, pieces)[0] for pieces in zip(*results, strict=True)]

    def prepared(self, inputs: Sequence[Any]) -> object:
        return self.parts[0][1].prepared(inputs)


class _Unaliased(NamedTuple):
    """For a graph that writes to some inputs, which the passes take to share no memory."""

    fast: Predictor
    as_written: Program
    written: list[int]

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        users = Counter([each._storage for each in inputs])
        is_shared = any(users[inputs[position]._storage] > 1 for position in self.written)
        return self.as_written(inputs) if is_shared else self.fast(inputs)

    def prepared(self, inputs: Sequence[Any]) -> object:
        return self.fast.prepared(inputs)


class _Offloading(NamedTuple):
    """For a graph of which backends run some parts."""

    rest: Predictor
    runners: Sequence[Any]
    variables: list[Node]

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        return self.rest(inputs)

    def prepared(self, inputs: Sequence[Any]) -> object:
        arrays = dict(zip(self.variables, inputs, strict=True))
        for runner in self.runners:
            runner.prepare(arrays)
        return self.rest.prepared(inputs)


def _typed(graph: Graph, types: Mapping[Node, Type], context: Context) -> view.Graph:
    """Return what a pipeline starts from."""
    source = view.Graph(graph)
    source[TYPES] = {(node, 0): known for node, known in types.items()}
    source[CONTEXT], source[AS_WRITTEN] = context, graph
    return source


def _run(source: view.Graph, pipeline: Sequence[Pass]) -> view.Graph:
    try:
        return run_passes(source, pipeline)
    except PassError as error:  # A user who calls a graph is told what is wrong with the inputs.
        raise error.__cause__ if isinstance(error.__cause__, MXNetError) else error from None


def as_written(
    graph: Graph, types: Mapping[Node, Type], context: Context, general: bool = False
) -> Program:
    """Return the program of a graph for some inputs' types, which can be recorded and watched."""
    return Program(_run(_typed(graph, types, context), [lower])._ir, list(types), general)


def _whole(graph: Graph, types: Mapping[Node, Type], context: Context, general: bool) -> _Whole:
    inputs = list(types)

    def compiled(delicate: frozenset[int]) -> _Version:
        source = _typed(graph, types, context)
        source[DELICATE], source[SERVES_ANY_SIZE] = delicate, general
        result = _run(source, ANY_SIZE if general else PREDICTION)
        variables, hoisted = result[HOISTED]
        program = Program(result._ir, [*inputs, *variables], general)
        return _Version(program, Prepared(hoisted, inputs), list(result[CHECKS]), delicate)

    return _Whole(compiled(frozenset()), compiled)


def _offloading(graph: Graph, types: Mapping[Node, Type], context: Context) -> Predictor:
    from mxfront._passes.partitioning import partition  # Few programs need these.
    from mxfront._vm.offloading import RUNNERS, offload

    cut = _run(_typed(graph, types, context), [lower, partition, offload])
    return _Offloading(_whole(cut._ir, types, context, general=False), cut[RUNNERS], list(types))


def for_family(graph: Graph, types: Mapping[Node, Type], context: Context) -> Predictor:
    """Return the predictor of a graph that writes to nothing, for the family of some shapes."""
    return _whole(graph, types, context, general=True)


def for_prediction(graph: Graph, types: Mapping[Node, Type], context: Context) -> Predictor:
    """Return the predictor of a graph for some inputs' types."""
    inputs, whole = list(types), partial(_whole, graph, context=context, general=False)
    effects, offloads = Effects(graph, training=False), is_marked(graph)
    if effects.anything_writes:
        volatile = effects.volatile(graph)
        written = [i for i, node in enumerate(inputs) if node in volatile]
        fast = _offloading(graph, types, context) if offloads else whole(types)
        return _Unaliased(fast, as_written(graph, types, context), written)
    if offloads:
        return _offloading(graph, types, context)
    split = split_of(graph, {node: known.shape for node, known in types.items()})
    if split is None:
        return whole(types)

    @cache
    def part(size: int) -> _Whole:
        shapes = {node: (size, *(types[node].shape or ())[1:]) for node in split.variables}
        return whole({n: x._replace(shape=shapes.get(n, x.shape)) for n, x in types.items()})

    starts = range(0, split.batch, split.size)
    parts = [(slice(i, i + split.size), part(min(split.size, split.batch - i))) for i in starts]
    return _InParts([i for i, node in enumerate(inputs) if node in split.variables], parts)
