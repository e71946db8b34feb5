"""A graph together with its parameters, and the rewriter that changes both."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, TypeAlias

from mxfront._core.dtypes import DTYPES
from mxfront._ir import graph as ir
from mxfront._ir.graph import Entry, Node
from mxfront._ir.inference import CONSTANT
from mxfront._ir.view.graph import Graph
from mxfront._ir.view.keys import promised
from mxfront._ops.registry import Array
from mxfront._ops.roles import QUANTIZABLE, Layer, Role, role_of
from mxfront._passes.rewriter import Replacement, Rewriter

PARAMETERS = promised("parameters", dict[str, Array])
# The layers to quantise, by the names of their weights, which nothing else reads.
CHOSEN = promised("chosen", frozenset[str])

# For each output, the nodes that read it, with the position at which they do. None is the caller.
Readers: TypeAlias = dict[Entry, list[tuple[Node | None, int]]]


def readers_of(body: ir.Graph) -> Readers:
    """Return the readers of every output."""
    readers: Readers = defaultdict(list)
    for position, head in enumerate(body.heads):
        readers[head].append((None, position))
    for node in body.nodes:
        for position, entry in enumerate(node.inputs):
            readers[entry].append((node, position))
    return readers


def layers_of(graph: Graph, chosen: Collection[str] | None = None) -> dict[Node, Layer]:
    """Return the nodes of the `CHOSEN` layers, or of those that have some of their weights."""
    names = graph[CHOSEN] if chosen is None else chosen
    return {
        node: QUANTIZABLE[node.operation.op](node.operation.attrs)
        for node in graph._ir.nodes
        if node.operation and node.operation.op in QUANTIZABLE and weight_of(node) in names
    }


def weight_of(layer: Node) -> str:
    """Return the name of a layer's weight, or "" if that is no variable."""
    source = layer.inputs[1][0]
    return "" if source.operation else source.name


def role_at(node: Node | None) -> Role | None:
    """Return the role of a node, if it is an operator's and has one."""
    return role_of(node.operation, len(node.inputs)) if node and node.operation else None


def data_of(node: Node, role: Role) -> tuple[Entry, ...]:
    """Return the inputs of a node whose values go into its result."""
    return node.inputs if role in ("join", "sum") else node.inputs[:1]


class Reweighter(Rewriter):
    """A rewriter that can add parameters. It leaves functions and loops as they are."""

    training = False
    makes_constants = False  # Training is to leave its parameters alone.

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.values = dict(graph[PARAMETERS])
        self._names = {node.name for node in graph._ir.nodes} | self.values.keys()

    def reweighted(self, node: Node, inputs: list[Entry]) -> Replacement:
        """Like `visit`."""

    def visit(self, node: Node, inputs: list[Entry]) -> Replacement:
        return None if self.function else self.reweighted(node, inputs)

    def unique(self, name: str) -> str:
        """Return a name like this one that nothing has yet."""
        while name in self._names:
            name = f"q_{name}"
        self._names.add(name)
        return name

    def parameter(self, name: str, value: Array) -> Entry:
        """Return a new variable for a value."""
        facts: dict[str, Any] = {"__shape__": value.shape, "__dtype__": DTYPES.index(value.dtype)}
        # Programs that only time a model initialise it afresh.
        facts["__init__"] = '["one", {}]' if name.endswith("scale") else '["zero", {}]'
        facts |= {CONSTANT: 1} if self.makes_constants else {}
        node = Node(None, (), self.unique(name), {key: str(fact) for key, fact in facts.items()})
        self.values[node.name] = value
        return node, 0

    def run(self) -> Graph:
        body = ir.Graph(super().run()._ir.heads)  # Without the variables that nothing reads now.
        result, used = Graph(body), [node.name for node in body.inputs]
        result[PARAMETERS] = {name: self.values[name] for name in used if name in self.values}
        return result
