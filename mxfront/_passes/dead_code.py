"""Removing branches that are never taken, and results and parameters that nothing uses.

A graph is its outputs, so a node that nothing uses is gone already.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from mxfront._core.accel import array
from mxfront._ir import control
from mxfront._ir import graph as ir
from mxfront._ir.effects import Effects
from mxfront._ir.functions import Function, called_from, functions_of
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.view.graph import Graph
from mxfront._passes.manager import define_pass
from mxfront._passes.rewriter import Rewriter

# Where the arguments start, among the inputs of the calls whose callees may change their form.
_FIRST_ARGUMENT = {control.CALL: 0, control.IF: 1}

_Owner: TypeAlias = Function | None  # None: the graph itself.


class _Decider(Rewriter):
    """Turns a branch on a constant into a call."""

    def visit(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        source = inputs[0][0].operation if node.operation.op is control.IF else None
        if source is None or source.op is not control.CONSTANT:
            return None
        condition = source.attrs["value"].value
        if isinstance(condition, array.Array):  # Its owner may change it.
            return None
        chosen = node.operation.attrs["then" if condition else "otherwise"]
        return control.call(self.renewed(chosen), inputs[1:])


@dataclass
class _Signature:
    """What is used of some functions, which keep one form since branches choose among them."""

    functions: list[Function]
    results: set[int] = field(default_factory=set)
    parameters: set[int] = field(default_factory=set)
    sites: list[tuple[_Owner, Sequence[Entry]]] = field(default_factory=list)  # With arguments.


def _signatures(graph: ir.Graph, functions: Sequence[Function]) -> dict[Function, _Signature]:
    signatures = {function: _Signature([function]) for function in functions}
    for body in (graph, *(function.graph for function in functions)):
        for node in body.nodes:
            if node.operation and node.operation.op is control.IF:
                pair = [signatures[function] for function in called_from([node])]
                smaller, larger = sorted(pair, key=lambda signature: len(signature.functions))
                if smaller is not larger:
                    larger.functions += smaller.functions
                    signatures.update(dict.fromkeys(smaller.functions, larger))
    return signatures


class _Liveness:
    """Follows demand from a graph's heads, into functions by results and out by parameters."""

    def __init__(self, graph: ir.Graph) -> None:
        functions, effects = functions_of(graph), Effects(graph)
        self.signatures = _signatures(graph, functions)
        self.bodies: dict[_Owner, ir.Graph] = {None: graph} | {f: f.graph for f in functions}
        self.nodes: dict[_Owner, set[Node]] = {owner: set() for owner in self.bodies}
        self._tainted = {owner: effects.tainted(body) for owner, body in self.bodies.items()}
        self._positions = {f: {p: i for i, p in enumerate(f.parameters)} for f in functions}
        self._todo: list[tuple[_Owner, Entry]] = [(None, head) for head in graph.heads]
        for function in functions:
            for position, (node, _) in enumerate(function.results):
                if node in self._tainted[function]:
                    self._use_result(self.signatures[function], position)
        while self._todo:
            self._use(*self._todo.pop())

    def _use(self, owner: _Owner, entry: Entry) -> None:
        node, output = entry
        is_new = node not in self.nodes[owner]
        self.nodes[owner].add(node)
        if node.operation is None:
            if owner:
                self._use_parameter(self.signatures[owner], self._positions[owner][node])
        elif node.operation.op in _FIRST_ARGUMENT:
            signature = self.signatures[next(called_from([node]))]
            self._use_result(signature, output)
            if is_new:
                self._use_site(owner, node, signature)
        elif is_new:
            self._todo += [(owner, source) for source in node.inputs]
            for function in called_from([node]):
                for position in range(function.num_results):
                    self._use_result(self.signatures[function], position)
                for position in range(len(function.parameters)):
                    self._use_parameter(self.signatures[function], position)

    def _use_site(self, owner: _Owner, node: Node, signature: _Signature) -> None:
        first = _FIRST_ARGUMENT[node.operation.op]
        arguments = node.inputs[first:]
        signature.sites.append((owner, arguments))
        self._todo += [(owner, condition) for condition in node.inputs[:first]]
        self._todo += [(owner, arguments[position]) for position in signature.parameters]
        for position, (source, _) in enumerate(arguments):
            if source in self._tainted[owner]:
                self._use_parameter(signature, position)

    def _use_result(self, signature: _Signature, position: int) -> None:
        if position not in signature.results:
            signature.results.add(position)
            self._todo += [
                (function, function.results[position]) for function in signature.functions
            ]

    def _use_parameter(self, signature: _Signature, position: int) -> None:
        if position not in signature.parameters:
            signature.parameters.add(position)
            self._todo += [(owner, arguments[position]) for owner, arguments in signature.sites]


class _Pruner(Rewriter):
    """Leaves each function the parameters and results that are used."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._live = _Liveness(graph._ir)

    def blank(self, function: Function, variant: None) -> Function:
        used = self._live.signatures[function]
        parameters = [function.parameters[position] for position in sorted(used.parameters)]
        record = function.record if len(used.results) == function.num_results else None
        return Function(function.name, parameters, len(used.results), record, part=function.part)

    def visit(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        outputs = outputs_of(node)  # Those that stay in this list are never read.
        if node not in self._live.nodes[self.function]:
            return outputs
        if (first := _FIRST_ARGUMENT.get(node.operation.op)) is None:
            return None
        used = self._live.signatures[next(called_from([node]))]
        copy = self.copy(
            node, [*inputs[:first], *(inputs[first + i] for i in sorted(used.parameters))]
        )
        for output, position in enumerate(sorted(used.results)):
            outputs[position] = copy, output
        return outputs

    def leave(self, heads: list[Entry]) -> list[Entry]:
        if self.function is None:
            return heads
        return [heads[i] for i in sorted(self._live.signatures[self.function].results)]


@define_pass
def eliminate_dead_code(graph: Graph) -> Graph:
    """Remove branches never taken, and the parameters and results of functions that go unused.

    Whatever leads to or from an effect counts as used.
    """
    return _Pruner(_Decider(graph).run()).run()
