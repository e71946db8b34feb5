"""A graph's program for prediction, after the passes."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import compress
from typing import Any, NamedTuple, Protocol

from mxfront._accel import dispatch
from mxfront._modes import modes
from mxfront.base import MXNetError
from mxfront.ir.functions import called_from, reachable
from mxfront.ir.graph import Graph, Node
from mxfront.ir.inference import infer_shapes
from mxfront.ir.spelling import has_spellings, in_numpy_dialect
from mxfront.ops.operation import Operation, bind
from mxfront.ops.registry import find
from mxfront.vm.prepared import Prepared
from mxfront.vm.program import Program, Watcher

# MXNet's names for its own sets of passes. Here they all mean the one set, which is on anyway.
_BACKENDS = ("default", "MKLDNN", "ONEDNN")


def check_backend(backend: str, options: Mapping[str, Any]) -> None:
    """Refuse a backend that asks for more than speed, and any option for one."""
    if backend not in _BACKENDS:
        raise MXNetError(f"expected one of {', '.join(_BACKENDS)} as the backend, got {backend!r}")
    # It only tunes how MXNet cuts a graph.
    if unknown := options.keys() - {"dedup_subgraph"}:
        raise MXNetError(f"the backend {backend} has no option {min(unknown)!r}")


def may_predict(watcher: Watcher | None) -> bool:
    """Say whether nothing needs the graph as it was written: no tape, no training, no watcher."""
    return not (watcher or modes.recording or modes.training)


class Predictor(Protocol):
    """Gives what a `Program` gives outside training, for inputs of one set of shapes and dtypes."""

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


class _ByDialect(NamedTuple):
    """For a graph whose types were inferred as `mx.nd` reads its signs and methods."""

    fast: Predictor
    as_written: Program

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        return self.as_written(inputs) if any(map(in_numpy_dialect, inputs)) else self.fast(inputs)

    def prepared(self, inputs: Sequence[Any]) -> object:
        return self.fast.prepared(inputs)


def _depends_on_dialect(graph: Graph) -> bool:
    nodes = [node for node in graph.nodes if node.operation and "numpy" not in node.operation.given]
    bodies = [function.graph.nodes for function in reachable(called_from(nodes))]
    return any(map(has_spellings, [nodes, *bodies]))


def predictor(
    graph: Graph,
    inputs: Sequence[Node],
    shapes: Sequence[Any],
    dtypes: Sequence[Any],
    operations: Mapping[Node, Operation],
) -> Predictor | None:
    """Return the predictor of a graph with these inferred types, unless the passes cannot serve."""
    if os.environ.get("MXFRONT_PASSES") == "0":
        return None
    fast = _predictor(graph, inputs, shapes, dtypes, operations)
    if fast and _depends_on_dialect(graph):
        return _ByDialect(fast, Program(graph, inputs, operations))
    return fast


def _predictor(
    graph: Graph,
    inputs: Sequence[Node],
    shapes: Sequence[Any],
    dtypes: Sequence[Any],
    operations: Mapping[Node, Operation],
) -> Predictor | None:
    from mxfront.ir.passes import prediction  # It brings in the layers' operators.

    def compiled(shapes: Sequence[Any], delicate: frozenset[int]) -> _Version | None:
        optimized = prediction.for_prediction(graph, shapes, dtypes, operations, delicate)
        if optimized is None:
            return None
        body, hoisted, folding = optimized
        program = Program(body, [*inputs, *hoisted.variables])
        return _Version(program, Prepared(hoisted.graph, inputs), folding, delicate)

    def whole(shapes: Sequence[Any]) -> _Whole | None:
        version = compiled(shapes, frozenset())
        return version and _Whole(version, partial(compiled, shapes))

    split = prediction.split_of(graph, shapes)
    if split is None:
        return whole(shapes)

    @cache
    def part(size: int) -> Any:
        given = {node: shapes[slot] for node, slot in graph.slot_of.items()}
        given |= {node: (size, *given[node][1:]) for node in split.variables}
        return whole(infer_shapes(graph, given))

    starts = range(0, split.batch, split.size)
    parts = [(slice(i, i + split.size), part(min(split.size, split.batch - i))) for i in starts]
    positions = [i for i, node in enumerate(inputs) if node in split.variables]
    return _InParts(positions, parts) if parts[0][1] else None
