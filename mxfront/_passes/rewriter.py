"""The rewriter: it copies a graph node by node, and then each function that the copy calls."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from mxfront._core.accel import traversal
from mxfront._core.collector import collector_paused
from mxfront._core.locks import cached_property
from mxfront._ir import graph as ir
from mxfront._ir.effects import Effects
from mxfront._ir.functions import CALLERS, Function, callees, with_callees
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.offload import inherited
from mxfront._ir.view.graph import Graph
from mxfront._ops.operation import Operation
from mxfront._passes.manager import successor

# What stands for a node's first outputs; or a function whose body does, on the node's inputs.
Replacement: TypeAlias = Sequence[Entry] | Function | None


class _Frame(NamedTuple):
    """A body that is being copied: in place of `call`, or for its own sake."""

    call: Node | None
    body: ir.Graph
    nodes: Iterator[Node]
    new: dict[Node, Sequence[Entry]]


class Rewriter:
    """A pass subclasses this, and overrides `visit`. The source graph stays as it is.

    New nodes run in the order of those that they replace, which keeps writes and random numbers
    in theirs. `body` is the one that is being copied, and `function` its owner: None at the top.
    """

    training: bool | None = None  # The mode in which the result will run, if that is settled.
    body: ir.Graph
    function: Function | None

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._renewed: dict[tuple[Function, object], Function] = {}
        self._waiting: list[tuple[Function, object]] = []
        self._frames: list[_Frame] = []

    @cached_property
    def effects(self) -> Effects:
        """What the source's nodes do besides giving their outputs."""
        return Effects(self.graph._ir, self.training)

    def enter(self, variant: Any) -> Sequence[Node] | None:
        """Prepare for `body`. Return what stands for the function's parameters, if they change."""

    def visit(self, node: Node, inputs: list[Entry]) -> Replacement:
        """Return what replaces an operator's node, given its new inputs; or None to copy it."""

    def leave(self, heads: list[Entry]) -> list[Entry]:
        """Return the new body's results, given what stands for the old one's."""
        return heads

    def blank(self, function: Function, variant: Any) -> Function:
        """Return an empty function to take another's place."""
        return function.like(function.parameters)

    def renewed(self, function: Function, variant: object = None) -> Function:
        """Return the copy of a function, or one of several. It gets its body later."""
        if (function, variant) not in self._renewed:
            self._renewed[function, variant] = self.blank(function, variant)
            self._waiting.append((function, variant))
        return self._renewed[function, variant]

    def copy(self, node: Node, inputs: Sequence[Entry], operation: Operation | None = None) -> Node:
        """Return a node like an old one, which calls the copies of its functions."""
        if operation is None:
            operation = node.operation
            if operation.op in CALLERS:
                renewed = {each: self.renewed(each) for each in callees(operation).values()}
                operation = with_callees(operation, renewed)
        if len(self._frames) > 1 and (call := self._frames[1].call):
            return Node(operation, tuple(inputs), None, inherited(call, node))
        return Node(operation, tuple(inputs), node.name if self._frames else None, node.annotations)

    @collector_paused()
    def run(self) -> Graph:
        """Return the new graph."""
        top = self.copied(self.graph._ir, None, None)
        for (old, _), (new, _) in zip(self.graph._ir.heads, top.heads, strict=True):
            _name_after(new, old)  # Users pick outputs by name.
        for function, variant in self._waiting:  # It grows meanwhile.
            body = self.copied(function.graph, function, variant)
            self._renewed[function, variant].define(body.heads).graph = body
        return successor(self.graph, top)

    def copied(self, body: ir.Graph, function: Function | None, variant: object) -> ir.Graph:
        """Return a new body. Only a pass that changes the nodes' order overrides this."""
        self.body, self.function = body, function
        old = function.parameters if function else body.inputs
        parameters = [(node, 0) for node in self.enter(variant) or old]
        self._push(None, body, old, parameters)
        made: list[Entry] = []
        # Without recursion, since functions may take each other's places to any depth.
        while True:
            call, body, nodes, new = self._frames[-1]
            for node in nodes:
                inputs = [new[source][output] for source, output in node.inputs]
                found = self.visit(node, inputs) or ()
                if isinstance(found, Function):
                    self._push(node, found.graph, found.parameters, inputs)
                    break
                if len(found) < node.operation.num_outputs:
                    found = [*found, *outputs_of(self.copy(node, inputs))[len(found) :]]
                new[node] = found
                made += found
            else:
                heads = [new[node][output] for node, output in self._frames.pop().body.heads]
                if call is None:
                    return _in_order(tuple(self.leave(heads)), made)
                self._frames[-1].new[call] = heads
                if len(heads) == len(self._frames) == 1:
                    _name_after(heads[0][0], call)

    def _push(
        self, call: Node | None, body: ir.Graph, parameters: Sequence[Node], args: Sequence[Entry]
    ) -> None:
        operators = (node for node in body.nodes if node.operation is not None)
        bound: Any = {name: [entry] for name, entry in zip(parameters, args, strict=True)}
        self._frames.append(_Frame(call, body, operators, bound))


def _name_after(new: Node, old: Node) -> None:
    if new.name is None and new.operation is not None:
        new.name = old.name


def _in_order(heads: tuple[Entry, ...], made: list[Entry]) -> ir.Graph:
    graph = ir.Graph(heads)
    needed = set(graph.nodes)
    graph.nodes = [node for node in traversal.topological([*made, *heads]) if node in needed]
    return graph
