"""What runs a graph on inputs whose signature has no program of its own.

An operator such as `zeros((0, 5))` learns its shape from the graph round it. So that no program
depends on that, it runs beforehand, and its result is one more input.
"""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple

from mxfront._core.accel import dispatch
from mxfront._core.devices import Context
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._ir.control import CONSTANT
from mxfront._ir.effects import Effects, is_instruction, is_pure
from mxfront._ir.functions import bodies_of
from mxfront._ir.graph import Graph, Node
from mxfront._ir.inference import infer_dtypes, infer_shapes, uses_numpy
from mxfront._ir.lowering import EXPANDED
from mxfront._ir.spelling import spelling_of
from mxfront._ir.typing import Type
from mxfront._ops.inference import is_complete
from mxfront._ops.operation import Operation
from mxfront._passes.tuning.resizing import Families
from mxfront._vm.predictor import as_written, for_family
from mxfront._vm.program import Runner
from mxfront._vm.rationing import Rationed

_FAMILIES = 16  # That have programs.
_REMEMBERED = 512  # Signatures of which the `_Facts` are kept.


class _Facts(NamedTuple):
    """What inference finds for a signature: its family, and the operations that it informs."""

    family: Hashable
    told: list[Operation]


class Shared:
    """The programs of a graph that serve many signatures. With `tunes`, some have had passes."""

    def __init__(self, graph: Graph, inputs: Sequence[Node], tunes: bool) -> None:
        self._source, self._given = graph, inputs
        unsure = [node for body in bodies_of(graph) for node in body.nodes if _is_unsure(node)]
        slots = dict(zip(graph.nodes, graph.numbering.slots, strict=True))
        self._told = {n: slots[n][0] for n in unsure if is_pure(n) and len(slots.get(n, ())) == 1}
        self._can_serve = len(self._told) == len(unsure)
        variables = {node: Node(None, (), node.name) for node in self._told}
        if self._told and self._can_serve:
            same = {node: node for node in graph.inputs}
            graph = Graph(graph.copied({old: (new, 0) for old, new in (same | variables).items()}))
        self._graph, self._inputs = graph, [*inputs, *variables.values()]
        self._families = Families(self._source) if tunes and _is_plain(graph) else None
        self._plain = cache(partial(_plain, graph, self._inputs))
        self._predictors: Rationed[Runner] = Rationed(_FAMILIES)
        self._facts: dict[Hashable, _Facts] = {}

    def runner(
        self, key: Hashable, signature: Any, context: Context, worth: float
    ) -> Runner | None:
        """Return what serves a signature in the present mode, unless it needs its own lowering."""
        if not self._can_serve or not signature:
            return None
        predicts = self._families and not (modes.recording or modes.training)
        plain = partial(self._plain, signature[0][2], context)
        if not (predicts or self._told):
            return plain()
        if not (facts := self._facts.get(key) or self._inferred(key, signature, context)):
            return None if self._told else plain()
        found = None
        if predicts and facts.family:
            new = partial(self._predictor, signature, facts.told, context)
            made = self._predictors.made.get(facts.family)
            found = made or self._predictors.earned(facts.family, new, worth)
        found = found or plain()
        return partial(_after, facts.told, found) if facts.told else found

    def _inferred(self, key: Hashable, signature: Any, context: Context) -> _Facts | None:
        graph, (sizes, kinds, dialects) = self._source, zip(*signature, strict=True)
        dialect, told = None if dialects[0].least_rank else dialects[0], []
        try:
            given = dict(zip(self._given, sizes, strict=True))
            if self._told:
                shapes = infer_shapes(graph, given, not dialect)
                dtypes = infer_dtypes(graph, dict(zip(self._given, kinds, strict=True)))
            else:
                shapes = _shapes_forwards(graph, given)
        except MXNetError:  # Arrays are more lenient than inference, and report their own faults.
            return None
        for node, slot in self._told.items():
            if not (is_complete(shapes[slot]) and dtypes[slot]):
                return None
            operation = node.operation.on(context)
            told.append(operation.expecting([shapes[slot]], [dtypes[slot]], dialect))
        is_legacy = all(each.least_rank for each in set(dialects))
        outline = self._families.of(shapes) if self._families and is_legacy else None
        if len(self._facts) >= _REMEMBERED:
            self._facts.clear()
        facts = self._facts[key] = _Facts(outline and (outline, kinds, context), told)
        return facts

    def _predictor(self, signature: Any, told: Sequence[Any], context: Context) -> Runner:
        types = [Type(shape, dtype) for shape, dtype, _ in signature]
        types += [Type(each.expected[0][0], each.expected[1][0]) for each in told]
        return for_family(self._graph, dict(zip(self._inputs, types, strict=True)), context)


def _shapes_forwards(graph: Graph, given: Mapping[Node, Any]) -> list[Any]:
    """Give what `infer_shapes` does where nothing has to be deduced backwards, in half its time."""
    shapes: list[Any] = [None] * graph.numbering.size
    for node, slots in zip(graph.nodes, graph.numbering.slots, strict=True):
        if node.operation is None:
            shapes[slots[0]] = given[node]
            continue
        found = node.operation.deduce_shapes([shapes[slot] for slot in slots], 1, False)
        for position in range(len(node.inputs), len(slots)):
            shapes[slots[position]] = found[position]
    return shapes


def _is_unsure(node: Node) -> bool:
    """Say whether an operator without inputs has to be told its result's shape or dtype."""
    if node.inputs or node.operation is None or node.operation.op is CONSTANT:
        return False
    unknown = [None] * node.operation.num_outputs
    with suppress(MXNetError):
        shapes = node.operation.deduce_shapes(unknown, 1, symbolic=True)
        return not (all(map(is_complete, shapes)) and all(node.operation.deduce_dtypes(unknown)))
    return True


def _is_plain(graph: Graph) -> bool:
    """Say whether a graph is only operators that need no lowering, and that write to nothing."""
    nodes = [node for node in graph.nodes if node.operation and node.operation.op not in EXPANDED]
    is_python = any(is_instruction(node) or spelling_of(node.operation) for node in nodes)
    return not (is_python or uses_numpy(graph) or Effects(graph, training=False).anything_writes)


def _plain(graph: Graph, inputs: Sequence[Node], dialect: Any, context: Context) -> Runner:
    known = Type(dialect=None if dialect.least_rank else dialect)
    return as_written(graph, dict.fromkeys(inputs, known), context, general=True)


def _after(told: Sequence[Operation], runner: Runner, inputs: Sequence[Any]) -> list[Any]:
    return runner([*inputs, *(dispatch.invoke(each, ())[0] for each in told)])
