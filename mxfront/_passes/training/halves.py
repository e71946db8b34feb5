"""A typed graph as two: a forward half that keeps some values, and a backward half that reads them.

The operators' own rules make the backward half, as they would on the tape. What is cheaper to
compute again than to keep, it computes again.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from math import prod
from typing import NamedTuple, cast

from mxfront._core.accel import traversal
from mxfront._ir.graph import Entry, Graph, Node, outputs_of
from mxfront._ir.rules import swept_back
from mxfront._ir.typing import Type
from mxfront._ops.attribute_types import Ints
from mxfront._ops.rules import AGAIN, RESHAPES
from mxfront._passes.tuning.elementwise import fusible

_LEAST_REPEATED = 8192  # Elements. Operators on fewer may not be fused, so each would cost a call.
_MOST_REPEATED = 12  # Operators, for one value.
_FREELY_KEPT = 1 << 28  # Elements. Beyond so many, a little time is spent to save memory.


class Backward(NamedTuple):
    """The backward half, for gradients of some of the heads."""

    graph: Graph
    varied: list[Node]  # For each of its heads, the input whose gradient that is.
    # Its variables, besides the inputs of the forward half:
    kept: list[Node]
    stand_ins: list[Node]  # Only their types matter.
    seeds: list[Node]  # The heads' gradients.


class Halves:
    """Differentiates a graph by some of its inputs. `types` gets those of the new variables.

    The heads of `forward` are those of the graph, and then the values to keep.
    """

    def __init__(
        self, graph: Graph, varied: Sequence[Node], types: dict[Entry, Type], training: bool
    ) -> None:
        self._graph, self._types, self._training = graph, types, training
        self._own, wanted = set(graph.nodes), set(varied)
        # In this order, each gradient is computed as soon as it can be, and frees what it read.
        self._varied = [n for n in reversed(Graph(graph.heads).inputs) if n in wanted]
        self._repeated: set[Node] = set()
        self._again: dict[Entry, Node] = {}  # What gives a value from those that are kept.
        self._kept = self._without_the_dropped(self._worth_keeping()) if varied else []
        self.forward = Graph([*graph.heads, *self._kept])
        self.forward.nodes = graph.nodes

    def backward(self, seeded: Sequence[bool]) -> Backward:
        """Return the half that starts from the gradients of some heads."""
        gradients, seeds, stand_ins = self._gradients(seeded)
        new = {entry: (self._variable(entry), 0) for entry in self._kept}
        kept = [node for node, _ in new.values()]

        def copied(node: Node) -> Node:
            return Node(node.operation, tuple([new.get(e, e) for e in node.inputs]), node.name)

        new |= {entry: (copied(node), 0) for entry, node in self._again.items()}
        for node in traversal.topological(list(gradients.values()), self._own - self._repeated):
            if node.operation is not None:
                new.update(zip(outputs_of(node), outputs_of(copied(node)), strict=True))
        heads = [new.get(entry, entry) for entry in gradients.values()]
        return Backward(Graph(heads), list(gradients), kept, stand_ins, seeds)

    def _variable(self, like: Entry) -> Node:
        variable = Node(None, (), f"value{len(self._types)}")
        if like in self._types:
            self._types[variable, 0] = self._types[like]
        return variable

    def _gradients(
        self, seeded: Sequence[bool]
    ) -> tuple[dict[Node, Entry], list[Node], list[Node]]:
        """Return the inputs' gradients, and the variables for the heads' and for stand-ins."""
        stand_ins: dict[Type, Node] = {}

        def stand_in(entry: Entry) -> Entry:
            if (known := self._types.get(entry)) is None:
                return entry
            if known not in stand_ins:
                stand_ins[known] = self._variable(entry)
            return stand_ins[known], 0

        heads = [head for head, is_it in zip(self._graph.heads, seeded, strict=True) if is_it]
        seeds = list(map(self._variable, heads))
        given = [(head, (seed, 0)) for head, seed in zip(heads, seeds, strict=True)]
        found = swept_back(self._graph, given, self._varied, stand_in, self._training)
        return found, seeds, list(stand_ins.values())

    def _worth_keeping(self) -> list[Entry]:
        """Return the values that the backward half gets, and note the nodes that it repeats."""
        gradients = list(self._gradients([True] * len(self._graph.heads))[0].values())
        later = traversal.topological(gradients, self._own)
        read = {*gradients, *(entry for node in later for entry in node.inputs)}
        views, fleeting = set(filter(self._is_view, self._graph.nodes)), self._fleeting()
        needed = [e for n in self._graph.nodes if n.operation for e in outputs_of(n) if e in read]
        kept = dict.fromkeys(entry for entry in needed if entry[0] not in fleeting)
        for entry in needed:
            if entry[0] in fleeting and not self._repeats(entry, fleeting, kept):
                kept[entry] = None
        for node in reversed(self._graph.nodes):
            if node in views and (node, 0) in kept:
                del kept[node, 0]
                self._repeated.add(node)
                kept[node.inputs[0]] = None
        return [e for e in kept if e[0].operation is not None and e[0] not in self._repeated]

    def _without_the_dropped(self, needed: list[Entry]) -> list[Entry]:
        """If memory counts, drop the values that an `AGAIN` rule gives from other kept ones."""
        if sum(self._size(entry) for entry in needed if entry in self._types) <= _FREELY_KEPT:
            return needed
        kept = dict.fromkeys(needed)
        for entry in needed:
            node, rule = entry[0], AGAIN.get(entry[0].operation.op)
            if not rule or entry[1]:
                continue
            if found := rule(node.operation, node.inputs, outputs_of(node)):
                operation, inputs = found
                reads = [each for each in inputs if each[0].operation is not None]
                if all(
                    e[0] is node or (e in kept and e[0].operation.op not in AGAIN) for e in reads
                ):
                    self._again[entry] = Node(operation, tuple(inputs), node.name)
                    kept |= dict.fromkeys(reads)
                    del kept[entry]
        return list(kept)

    def _repeats(self, entry: Entry, fleeting: Collection[Node], kept: dict[Entry, None]) -> bool:
        """Have a value computed again, if what that needs takes no more memory than it does."""
        nodes, sources = [entry[0]], dict[Entry, None]()
        for node in nodes:
            for source in node.inputs:
                if source[0] in fleeting and source not in kept:
                    nodes += [source[0]] * (source[0] not in nodes)
                elif source[0].operation is not None and source not in kept:
                    sources[source] = None
            if len(nodes) > _MOST_REPEATED:
                return False
        if sum(map(self._size, sources)) > self._size(entry):
            return False
        self._repeated.update(nodes)
        kept.update(sources)
        return True

    def _fleeting(self) -> set[Node]:
        """Return the large elementwise nodes whose values need not reach memory going forwards."""
        formulas, readers = fusible(self._graph, self._types), defaultdict(list)
        for node in self._graph.nodes:
            for source, _ in node.inputs:
                readers[source].append(formulas.get(node, [None])[-1])
        return {
            node
            for node, (*_, shape) in formulas.items()
            if prod(shape) >= _LEAST_REPEATED and set(readers[node]) == {shape}
        } - {node for node, _ in self._graph.heads}

    def _is_view(self, node: Node) -> bool:
        rule = node.operation and len(node.inputs) == 1 and RESHAPES.get(node.operation.op)
        return bool(rule and rule(node.operation.attrs, self._shape(node.inputs[0])))

    def _size(self, entry: Entry) -> int:
        return prod(self._shape(entry))

    def _shape(self, entry: Entry) -> Ints:
        return cast(Ints, self._types[entry].shape)
