"""Running a function or a graph on the VM."""

from collections.abc import Callable, Sequence
from contextvars import copy_context
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from mxfront._core.accel import dispatch
from mxfront._core.errors import MXNetError
from mxfront._core.locks import cached_property
from mxfront._core.modes import modes
from mxfront._ir import analysis
from mxfront._ir.effects import sets_errstate
from mxfront._ir.functions import Function
from mxfront._ir.graph import Graph, Node
from mxfront._ir.spelling import is_numpys_own
from mxfront._ir.values import as_element
from mxfront._ops.operation import bind
from mxfront._ops.registry import find
from mxfront._vm import unused
from mxfront._vm.compiler import Code, Instruction, code_of

MAX_DEPTH = 250_000  # Calls that have not returned.
MAX_TAIL_CALLS = 2_000_000  # In a row. The turns of a loop do not count.

_NUMBERS = (int, float, np.number, np.bool_)
_COPY = bind(find("_copy"), {})

# Told of each operator's node once it has run, with its inputs and all its outputs.
Watcher: TypeAlias = Callable[[Node, Sequence[Any], Sequence[Any]], None]
Runner: TypeAlias = Callable[[Sequence[Any]], list[Any]]


class RunawayRecursion(MXNetError, RecursionError):
    """A function called itself too often."""


def runaway(name: str) -> RunawayRecursion:
    """Return the error for one call too many of a function, or of a part of it."""
    return RunawayRecursion(
        f"{name.partition('.')[0]}: runaway recursion: the limits are {MAX_DEPTH:,} nested calls, "
        f"and {MAX_TAIL_CALLS:,} tail calls in a row"
    )


def _too_deep(instruction: Instruction) -> RunawayRecursion:
    return runaway(analysis.targets(instruction.node.operation)[0].name)


_POLICY = SimpleNamespace(
    invoke=dispatch.invoke, MAX_DEPTH=MAX_DEPTH, MAX_TAIL_CALLS=MAX_TAIL_CALLS, too_deep=_too_deep
)


def run(
    code: Code, args: Sequence[Any], watcher: Watcher | None = None, takes: bool = False
) -> list[Any]:
    """Return a function's results. While recording, every operator that runs goes on the tape.

    If it `takes` the list `args`, it empties that, and frees each argument after its last use.
    """
    if not dispatch.is_observed():
        direct = not (watcher or modes.recording)
        return code.run(code.segments[0], args, _POLICY, watcher, direct, takes)
    was_in_graph, modes.in_graph = modes.in_graph, True
    try:
        return code.run(code.segments[0], args, _POLICY, watcher, False, takes)
    finally:
        modes.in_graph = was_in_graph


def call(function: Function, args: Sequence[Any], runner: Runner | None = None) -> list[Any]:
    """Like `run`, or by a `runner`. An array that the function has and does not use gets zero."""
    if runner is None or dispatch.is_observed():
        runner = partial(run, function.derived.get("code") or code_of(function))
    elif sets_errstate(function):
        runner = partial(copy_context().run, runner)  # type: ignore[call-arg]
    if not modes.recording:
        return runner(args)
    given = unused.on_tape([*unused.within(args), *unused.held_by(function)])
    results = runner(args)
    parts = unused.within(results)
    if idle := unused.unreached(given, parts):
        successors = {id(each): unused.tied(each, idle, given) for each in parts}
        return [successors[id(each)] for each in results]
    return results


class Program:
    """A graph as a function of its `inputs`. An output listed twice comes as two arrays."""

    def __init__(self, graph: Graph, inputs: Sequence[Node], general: bool = False) -> None:
        function = Function("graph", inputs, len(graph.heads)).define(graph.heads)
        function.graph = graph
        self.code = Code(function, general)
        first = {head: position for position, head in reversed(list(enumerate(graph.heads)))}
        self._repeated = [i for i, head in enumerate(graph.heads) if first[head] != i]

    @cached_property
    def _doubtful(self) -> list[list[int]] | None:
        function = self.code.function
        found = unused.doubtful(function.graph, function.parameters)
        return found if any(found) or unused.held_by(function) else None

    def __call__(self, inputs: Sequence[Any], watcher: Watcher | None = None) -> list[Any]:
        """Return the graph's outputs. A number, as a function may give, becomes a float32 array."""
        outputs = run(self.code, inputs, watcher)
        outputs = [_as_array(x, inputs) if isinstance(x, _NUMBERS) else x for x in outputs]
        for position in self._repeated:
            outputs[position] = dispatch.invoke(_COPY, [outputs[position]])[0]
        if modes.recording and self._doubtful:  # In MXNet, a graph is one node of the tape.
            held = unused.held_by(self.code.function)
            for head, positions in enumerate(self._doubtful):
                idle = unused.on_tape([*held, *map(inputs.__getitem__, positions)])
                outputs[head] = unused.tied(outputs[head], idle, [*inputs, *held])
        return outputs


def _as_array(number: Any, inputs: Sequence[Any]) -> Any:
    if isinstance(number, np.generic) and any(map(is_numpys_own, inputs)):
        return as_element(number)
    return dispatch.invoke(bind(find("_full"), {"shape": 1, "value": number}), ())[0]
