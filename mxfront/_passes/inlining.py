"""Replacing calls by the bodies of their functions."""

from collections import defaultdict
from collections.abc import Container, Sequence

from mxfront._ir import graph as ir
from mxfront._ir.control import CALL
from mxfront._ir.effects import Effects
from mxfront._ir.functions import Function, called_from, functions_of
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.view.graph import Graph
from mxfront._passes.manager import define_pass
from mxfront._passes.rewriter import Rewriter

MAX_INLINED = 100_000  # Nodes for one call. Functions that call another twice double at each level.


def _recursive(functions: Sequence[Function]) -> set[Function]:
    """Return those on a cycle of calls, by Kosaraju's method. `functions` are in postorder."""
    callers = defaultdict(list)
    for function in functions:
        for callee in called_from(function.graph.nodes):
            callers[callee].append(function)
    component: dict[Function, Function] = {}
    for root in reversed(functions):
        todo = [root]
        while todo:
            function = todo.pop()
            if function not in component:
                component[function] = root
                todo += callers[function]
    return {f for f in functions if any(component[g] is component[f] for g in callers[f])}


class _Inliner(Rewriter):
    def __init__(self, graph: Graph, sites: Container[Node]) -> None:
        super().__init__(graph)
        self._sites = sites

    def visit(self, node: Node, inputs: list[Entry]) -> Function | None:
        return node.operation.attrs["function"] if node in self._sites else None


@define_pass
def inline(graph: Graph, *, keep_effects: bool = True) -> Graph:
    """Inline every call of a function that is neither recursive nor too large.

    With `keep_effects` a call stays if it writes, since its place orders the write, or if an effect
    might be lost along with a result or a parameter that is not used.
    """
    functions, effects = functions_of(graph._ir), Effects(graph._ir)
    recursive = _recursive(functions)
    sizes: dict[Function, int] = {}  # Of those that may be inlined, with their own calls inlined.

    def sites_in(body: ir.Graph) -> dict[Node, Function]:
        calls = [node for node in body.nodes if node.operation and node.operation.op is CALL]
        found = {n: callee for n in calls if (callee := n.operation.attrs["function"]) in sizes}
        if keep_effects:
            used = {*body.heads, *(entry for node in body.nodes for entry in node.inputs)}
            for node in effects.tainted(body) & found.keys():
                uses_parameters = len(found[node].graph.inputs) == len(node.inputs)
                if effects.writes(node) or not (uses_parameters and used >= {*outputs_of(node)}):
                    del found[node]
        return found

    sites: dict[Node, Function] = {}
    for function in functions:
        sites |= (own := sites_in(function.graph))
        size = len(function.graph.nodes) + sum(sizes[callee] for callee in own.values())
        if function not in recursive and size <= MAX_INLINED:
            sizes[function] = size
    return _Inliner(graph, sites | sites_in(graph._ir)).run()
