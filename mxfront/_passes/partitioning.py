"""Cutting a lowered graph into the parts that backends accept. Each becomes a call of a function.

The VM and the backends take turns, always in the same order, and a node runs in the first turn of
its engine that is no earlier than those of its inputs. A backend's turn is a part. So no part can
depend on itself, a backend gets as few as there can be, and one sweep finds them.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from mxfront._ir import control
from mxfront._ir import graph as ir
from mxfront._ir.effects import escaping, is_instruction
from mxfront._ir.functions import Function, Record, callees, with_callees
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.offload import Backend, backends_of, blaming, mark_of
from mxfront._ir.spelling import may_share
from mxfront._ir.typing import UNKNOWN, Type
from mxfront._ir.view.facts import DTYPE, SHAPE
from mxfront._ir.view.graph import Graph
from mxfront._ir.view.keys import Key
from mxfront._ops.operation import Operation
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.tuner import Tuner

STAYED = Key("stayed", str, "node", save=str, load=str)  # Why no backend has a node.


class Engine(NamedTuple):
    """A backend, for arrays of one dialect: a part's results have that of its inputs."""

    name: str
    backend: Backend
    dialect: Any


class Part(NamedTuple):
    """What a part's function keeps as `derived["part"]`."""

    engine: Engine
    view: Graph
    weights: list[int]  # The positions of the inputs that are likely to stay the same.


@define_pass(needs=[TYPES], gives=[TYPES])
def partition(graph: Graph, *, mark: str | None = None) -> Graph:
    """Cut every body. A node without a mark has that of its caller, and at the top, `mark`."""
    return _Partitioner(graph, mark).run()


def typed_view(source: ir.Graph | Function, types: Mapping[Entry, Type]) -> Graph:
    """Return a view whose shapes and dtypes are those that lowering is sure of."""
    view = Graph(source)
    known = [types.get(value._entry, UNKNOWN) for value in view.values]
    view._held = {SHAPE: [each.shape for each in known], DTYPE: [each.dtype for each in known]}
    view._shapes = {value.node._ir: value.shape for value in view.inputs}
    view._dtypes = {value.node._ir: value.dtype for value in view.inputs}
    return view


class _Caller(NamedTuple):
    """What a copy of a function is for."""

    backends: tuple[tuple[str, int], ...] = ()  # Their names and identities.
    is_fixed: bool = False  # It is a subgraph with effects, whose order follows from its form.


class _Partitioner(Tuner):
    def __init__(self, graph: Graph, mark: str | None) -> None:
        super().__init__(graph)
        self._mark, self._numbers = mark, itertools.count()
        self._backends: dict[int, Backend] = {}
        self._asked: dict[object, tuple[tuple[str, int], ...]] = {None: ()}

    def _backends_of(self, mark: str | None) -> tuple[tuple[str, int], ...]:
        key = mark if type(mark) is str or mark is None else id(mark)
        if mark and key not in self._asked:
            found = backends_of(mark)
            self._backends |= {id(backend): backend for backend in found.values()}
            self._asked[key] = tuple((name, id(backend)) for name, backend in found.items())
        return self._asked[key]

    def copied(self, body: ir.Graph, function: Function | None, variant: Any) -> ir.Graph:
        self.body, self.function = body, function
        self._caller: _Caller = variant or _Caller(self._backends_of(self._mark))
        self.enter(None)
        self._readers: dict[Entry, list[Node | None]] = defaultdict(list)
        for reader in (*body.nodes, None):
            for entry in reader.inputs if reader else body.heads:
                self._readers[entry].append(reader)
        self._data = self._data_path()
        engines, reasons = self._placed()

        new: dict[Entry, Entry] = {(node, 0): (node, 0) for node in body.inputs}
        order = list(body.inputs)
        for nodes in self._turns(engines):
            if nodes[0] in engines and (call := self._call(nodes, engines[nodes[0]], new)):
                order.append(call)
                continue
            for node in nodes:
                reason = "its part would have no inputs" if node in engines else reasons.get(node)
                order.append(self._kept(node, reason, new))
        result = ir.Graph(tuple([new[head] for head in body.heads]))
        result.nodes = order
        return result

    def _wanted_by(self, node: Node) -> tuple[tuple[str, int], ...]:
        mark = mark_of(node)
        return self._backends_of(mark) if mark else self._caller.backends

    def _data_path(self) -> set[Node]:
        """Return the nodes that the results seem to have as data, and not as weights."""
        found = {node for node, _ in self.body.heads}
        for node in reversed(self.body.nodes):
            if node in found and node.inputs:
                results = [self.types.get(entry, UNKNOWN).shape for entry in outputs_of(node)]
                shapes = set(results[: node.operation.num_visible])
                joins = node.operation.op.counts_inputs
                found.add(node.inputs[0][0])
                found.update(
                    entry[0]
                    for entry in node.inputs
                    if joins or self.types.get(entry, UNKNOWN).shape in shapes
                )
        return found

    def _placed(self) -> tuple[dict[Node, Engine], dict[Node, str]]:
        """Return the engine of each node that has one, and the reasons for the others."""
        engines, reasons = {}, {}
        handed_out = escaping(self.body, self.body.heads)
        for shown in typed_view(self.body, self.types).nodes:
            node = shown._ir
            if node.operation is None or not (wanted := self._wanted_by(node)):
                continue
            if reason := self._obstacle(node, node in handed_out):
                reasons[node] = reason
                continue
            refusals = []
            for name, identity in wanted:
                backend = self._backends[identity]
                if not (refusal := _refusal(name, backend, shown)):
                    engines[node] = Engine(name, backend, self.types[node, 0].dialect)
                    break
                refusals.append(refusal)
            else:
                reasons[node] = "; ".join(refusals)
        return engines, reasons

    def _obstacle(self, node: Node, is_handed_out: bool) -> str | None:
        """Return why no backend may have a node, if there is a reason."""
        operation, outputs = node.operation, outputs_of(node)
        if is_instruction(node):
            return "it is control flow, a constant, or a step of Python"
        if self._has_effect(node):
            return "it is random, keeps state or writes"
        if node in self.pinned or self._caller.is_fixed:
            return "it must keep its place among effects"
        known = [self.types.get(x, UNKNOWN) for x in (*node.inputs, *outputs)]
        if not all(each.dtype for each in known):
            return "it meets a number, or a shape that only a run can tell"
        if any(self._readers[hidden] for hidden in outputs[operation.num_visible :]):
            return "a hidden output of it is read"
        return "it gives a view" if is_handed_out and may_share(operation) else None

    def _has_effect(self, node: Node) -> bool:
        operation: Operation = node.operation
        if operation.is_random and not is_instruction(node):
            return operation.is_random_in_prediction
        return self.effects.acts(node)

    def _turns(self, engines: Mapping[Node, Engine]) -> list[list[Node]]:
        """Return the operators' nodes, turn by turn. Within one, they keep their order."""
        # The VM's place is 0, and its turns are the multiples of `period`.
        keys = {node: (id(engine.backend), engine.dialect) for node, engine in engines.items()}
        places = {key: i for i, key in enumerate(dict.fromkeys(keys.values()), 1)}
        period, latest_effect = len(places) + 1, 0
        turns: dict[Node, int] = {}
        for node in self.body.nodes:
            earliest = max([turns[source] for source, _ in node.inputs], default=0)
            is_ordered = node.operation and (node in self.pinned or self._has_effect(node))
            earliest = max(earliest, latest_effect) if is_ordered else earliest
            place = places[keys[node]] if node in keys else 0
            turns[node] = earliest + (place - earliest) % period
            latest_effect = turns[node] if is_ordered else latest_effect
        # What only prepares weights joins the part that reads them, which can then fold it.
        for node in reversed(self.body.nodes):
            if node in keys and node not in self._data:
                readers = [each for entry in outputs_of(node) for each in self._readers[entry]]
                later = {turns[each] if each else 0 for each in readers}
                if len(later) == 1 and (turn := later.pop()) % period == turns[node] % period:
                    turns[node] = turn
        grouped = defaultdict(list)
        for node in self.body.nodes:
            if node.operation:
                grouped[turns[node]].append(node)
        return [grouped[turn] for turn in sorted(grouped)]

    def _kept(self, node: Node, reason: str | None, new: dict[Entry, Entry]) -> Node:
        operation = node.operation
        if functions := callees(operation).values():
            runs_by_form = operation.op in control.SUBGRAPH_ENDS and self.effects.acts(node)
            caller = _Caller(self._wanted_by(node), self._caller.is_fixed or runs_by_form)
            operation = with_callees(operation, {f: self.renewed(f, caller) for f in functions})
        notes = (node.annotations or {}) | {"__stayed__": reason} if reason else node.annotations
        copy = Node(operation, tuple([new[entry] for entry in node.inputs]), node.name, notes)
        self._replace(outputs_of(node), outputs_of(copy), new)
        return copy

    def _call(self, nodes: list[Node], engine: Engine, new: dict[Entry, Entry]) -> Node | None:
        """Return the call that stands for some nodes, unless they read nothing."""
        members = set(nodes)
        inputs = list(dict.fromkeys(e for n in nodes for e in n.inputs if e[0] not in members))
        if not inputs:
            return None
        outputs = [
            entry
            for node in nodes
            for entry in outputs_of(node)
            if not members.issuperset(self._readers[entry])
        ]
        parameters = control.parameters(*_distinct(node.name or "input" for node, _ in inputs))
        inner: dict[Entry, Entry] = {}
        self._replace(inputs, [(node, 0) for node in parameters], inner)
        copies = []
        for node in nodes:
            copies.append(Node(node.operation, tuple([inner[e] for e in node.inputs]), node.name))
            self._replace(outputs_of(node), outputs_of(copies[-1]), inner)
        name, count = f"{engine.name}_{next(self._numbers)}", len(outputs)
        function = Function(name, parameters, count, Record("tuple") if count > 1 else None)
        function.define([inner[entry] for entry in outputs]).graph.nodes = [*parameters, *copies]
        weights = [
            position
            for position, (source, _) in enumerate(inputs)
            if not source.inputs and source not in self._data and _is_stored(source)
        ]
        function.derived["part"] = Part(engine, typed_view(function, self.types), weights)
        results = control.call(function, [new[e] for e in inputs], numpy=bool(engine.dialect))
        self._replace(outputs, results, new)
        results[0][0].name = name
        return results[0][0]

    def _replace(self, old: Sequence[Entry], own: Sequence[Entry], new: dict[Entry, Entry]) -> None:
        for before, after in zip(old, own, strict=True):
            new[before] = after
            if before in self.types:
                self.types[after] = self.types[before]


def _is_stored(node: Node) -> bool:
    return node.operation is None or node.operation.op is control.CONSTANT


def _refusal(name: str, backend: Backend, node: Any) -> str | None:
    with blaming(name, f"judge the node {node.name!r}"):
        try:
            answer = backend.accepts(node)
        except NotImplementedError as reason:
            return f"{name}: {reason}"
        if isinstance(answer, str):
            raise TypeError(f"expected True or False from accepts, got {answer!r:.80}")
        return None if answer else f"{name} does not accept it"


def _distinct(names: Iterable[str]) -> list[str]:
    found: dict[str, None] = {}
    for name in names:
        while name in found:
            name = f"{name}_{len(found)}"
        found[name] = None
    return list(found)
