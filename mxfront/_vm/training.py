"""A graph's programs for training on inputs of known types: one forwards, and one backwards."""

import mmap
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import lru_cache, partial
from math import prod
from typing import Any, NamedTuple, cast

import numpy as np

from mxfront._core.accel import array, dispatch, native_kernels
from mxfront._core.devices import Context
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes, switched
from mxfront._ir.effects import is_instruction
from mxfront._ir.graph import Entry, Graph, Node
from mxfront._ir.spelling import spelling_of
from mxfront._ir.typing import Type
from mxfront._ir.view import graph as view
from mxfront._ops import random_state
from mxfront._ops.attribute_types import Ints
from mxfront._ops.operation import bind
from mxfront._ops.registry import find
from mxfront._passes.lowering import CONTEXT, TYPES, lower
from mxfront._passes.manager import Pass, PassError, run_passes
from mxfront._passes.pipelines import EACH_HALF, TRAINING
from mxfront._passes.training.halves import Halves
from mxfront._passes.tuning.memory import AS_WRITTEN
from mxfront._passes.tuning.tuner import IN_TRAINING
from mxfront._vm.calls import CALL, Call, Receivers
from mxfront._vm.compiler import Code
from mxfront._vm.program import Program, Runner, run

_MOST_VARIANTS = 8  # Of the inputs that are on the tape, and of the outputs that get gradients.
_MANY, _LARGE = 1 << 20, 1 << 14  # Elements of all gradients, and of one, whose memory counts.
_COPY = bind(find("_copy"), {})


class _Setting(NamedTuple):
    """What all programs of one graph and signature have in common."""

    inputs: list[Node]
    types: dict[Entry, Type]
    dialect: array.Dialect
    context: Context
    training: bool = False

    def after(self, passes: Sequence[Pass], graph: Graph) -> Graph:
        source = view.Graph(graph)
        source[TYPES], source[CONTEXT], source[AS_WRITTEN] = self.types, self.context, graph
        source[IN_TRAINING] = self.training
        return run_passes(source, passes)._ir


def trainable(
    graph: Graph, types: Mapping[Node, Type], dialect: array.Dialect, context: Context
) -> "Trainable | None":
    """Return what trains a graph on inputs of some types, unless only the tape can."""
    known = {(node, 0): each for node, each in types.items()}
    setting = _Setting(list(types), known, dialect, context)
    try:
        lowered = setting.after([lower], graph)
    except PassError:  # The graph as it was written says what is wrong with the inputs.
        return None
    return Trainable(setting, lowered) if _is_plain(lowered, setting.types) else None


def _is_plain(graph: Graph, types: Mapping[Entry, Type]) -> bool:
    """Say whether a graph is only operators of known types, which may keep running statistics."""
    read: set[Entry] = set(graph.heads)
    written: set[Entry] = set()
    for node in graph.nodes:
        if operation := node.operation:
            is_python = is_instruction(node) or spelling_of(operation)
            if is_python or "node_state" in operation.op.supplied or (node, 0) not in types:
                return False
            if operation.written(len(node.inputs), training=False):
                return False
            states = operation.written(len(node.inputs), training=True)
            for position, entry in enumerate(node.inputs):
                (written if position in states else read).add(entry)
    return (
        all(entry in types for entry in read)
        and all(node.operation for node, _ in graph.heads)
        and all(entry not in read and not entry[0].operation for entry in written)
    )


class Trainable:
    """Gives what a `Program` gives in training or on the tape, where it makes just one node."""

    def __init__(self, setting: _Setting, lowered: Graph) -> None:
        self._step = lru_cache(_MOST_VARIANTS)(partial(_step, setting, lowered))

    def runner(self, inputs: Sequence[Any]) -> Runner | None:
        """Return what gives the outputs in the present modes, unless a gradient is refused."""
        flags = [(e := x._entry) is not None and e[0].saved is not None for x in inputs]
        return self._step(modes.training, *flags) if modes.recording else self._step(True)


def _step(setting: _Setting, lowered: Graph, training: bool, *is_varied: bool) -> "_Step | None":
    # The types keep their nodes alive, so each step gets its own to add to.
    setting = setting._replace(types=dict(setting.types), training=training)
    tuned = _with_own_outputs(setting.after(TRAINING, lowered), setting.types)
    varied = [node for node, flag in zip(setting.inputs, is_varied, strict=False) if flag]
    try:
        halves = Halves(tuned, varied, setting.types, training)
    except MXNetError:  # The tape raises it, if a backward pass gets that far.
        return None
    return _Step(setting, lowered, halves, is_recorded=bool(varied))


def _with_own_outputs(graph: Graph, types: dict[Entry, Type]) -> Graph:
    """Copy each output that the passes have reduced to an input, which has its own tape node."""
    bare = [head for head in graph.heads if head[0].operation is None]
    copies = {head: (Node(_COPY, (head,), head[0].name), 0) for head in bare}
    types.update({copy: types[head] for head, copy in copies.items()})
    result = Graph([copies.get(head, head) for head in graph.heads])
    result.nodes = [*graph.nodes, *(node for node, _ in copies.values())]
    return result


class _Backward(NamedTuple):
    code: Code
    stand_ins: list[Any]
    positions: list[int]  # Of the inputs whose gradients it gives.
    are_new: list[bool]
    final: dict[Entry, int]  # The large heads that no node reads, with their inputs' positions.


class _Step:
    """The programs for one mode and one choice of inputs. See `calls.Step`."""

    def __init__(
        self, setting: _Setting, lowered: Graph, halves: Halves, is_recorded: bool
    ) -> None:
        self._setting, self._lowered = setting, lowered
        self._forward = Program(setting.after(EACH_HALF, halves.forward), setting.inputs).code
        self._backward = lru_cache(_MOST_VARIANTS)(partial(_backward, setting, halves))
        self._results = [setting.types[head] for head in lowered.heads]
        shapes, dtypes = [x.shape for x in self._results], [x.dtype for x in self._results]
        operation = bind(CALL, {"count": len(shapes)}).expecting(shapes, dtypes)
        self._reservation: object = None
        self._operation = operation if is_recorded else None
        self._is_random = any(node.operation.is_random for node in lowered.nodes if node.operation)

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        start = self._is_random and random_state.place()
        was_recording, modes.recording = modes.recording, False
        try:
            values = run(self._forward, inputs)
        finally:
            modes.recording = was_recording
        if self._operation is None:
            return values
        if self._reservation is None and (kernels := native_kernels()):
            # What the backward pass frees, the next step will need again.
            self._reservation = kernels.Reservation(sum(x._view.nbytes for x in (*values, *inputs)))
        count = len(self._results)
        draws = random_state.Draws(start, random_state.place()) if start else None
        outputs = values[:count]
        dispatch.record(self._operation, [Call(self, values[count:], draws), *inputs], outputs)
        return outputs

    def gradients(
        self,
        call: Call,
        inputs: Sequence[Any],
        seeds: Sequence[Any],
        receivers: Callable[[], Receivers],
    ) -> Any:
        backward = self._backward(*[seed is not None for seed in seeds])
        if backward is None:
            return ()
        args = [*inputs, *call.kept, *backward.stand_ins]
        call.kept.clear()
        for seed, result in zip(seeds, self._results, strict=True):
            if seed is not None:
                args.append(self._as_output(seed, result))
        watcher = partial(_pass_on, backward.final, receivers()) if backward.final else None
        found = run(backward.code, args, watcher, takes=True)
        return zip(backward.positions, found, backward.are_new, strict=True)

    def _as_output(self, seed: Any, result: Any) -> Any:
        """Return a gradient with its output's type: later operators may be of another dialect."""
        dialect = self._setting.dialect
        if seed._dialect is dialect and seed._type is result.dtype and seed.shape == result.shape:
            return seed
        values = np.array(seed._view, result.dtype, order="C").reshape(result.shape)
        return array.wrap(values, dialect, self._setting.context)

    def replayed(self, call: Call, inputs: Sequence[Any]) -> list[Any]:
        states = set(self._lowered.auxiliary)
        again = random_state.repeating(call.draws) if call.draws else nullcontext()
        with switched(recording=True, training=self._setting.training), again:
            own = [
                dispatch.invoke(_COPY, [each])[0] if node in states else each
                for node, each in zip(self._setting.inputs, inputs, strict=True)
            ]
            return run(Program(self._lowered, self._setting.inputs).code, own)


def _backward(setting: _Setting, halves: Halves, *seeded: bool) -> _Backward | None:
    half = halves.backward(seeded)
    if not half.varied:
        return None
    graph = setting.after([lower, *EACH_HALF], half.graph)
    parameters = [*setting.inputs, *half.kept, *half.stand_ins, *half.seeds]
    position = {node: i for i, node in enumerate(setting.inputs)}
    positions = [position[node] for node in half.varied]
    sizes = [prod(cast(Ints, setting.types[node, 0].shape)) for node in half.varied]
    read = {entry for node in graph.nodes for entry in node.inputs}
    large = zip(graph.heads, positions, sizes, strict=True) if sum(sizes) >= _MANY else ()
    return _Backward(
        Program(graph, parameters).code,
        _zeros([setting.types[node, 0] for node in half.stand_ins], setting),
        positions,
        [node.operation is not None for node, _ in graph.heads],
        {head: place for head, place, size in large if size >= _LARGE and head not in read},
    )


def _pass_on(
    final: Mapping[Entry, int], receivers: Receivers, node: Node, _: Any, results: Any
) -> None:
    """Watch a backward program, so that the new gradients and the old never all exist at once."""
    for output in range(len(results)):
        if receive := receivers.get(final.get((node, output), -1)):
            box, results[output] = [results[output]], None
            receive(box)


def _zeros(types: Sequence[Any], setting: _Setting) -> list[Any]:
    """Return arrays that take no memory: they all lie on the same pages, which nothing writes."""
    sizes = [prod(each.shape) * np.dtype(each.dtype).itemsize for each in types]
    pages = mmap.mmap(-1, max(sizes, default=0) + 1, access=mmap.ACCESS_COPY)
    views = (np.ndarray(each.shape, each.dtype, pages) for each in types)
    return [array.wrap(each, setting.dialect, setting.context) for each in views]
