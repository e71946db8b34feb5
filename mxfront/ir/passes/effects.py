"""What nodes do besides giving their outputs, which no pass may drop, repeat or merge."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from mxfront.ir.control import APPLY, LOWERED
from mxfront.ir.functions import CALLERS, Function, called_from
from mxfront.ir.graph import Graph, Node
from mxfront.ir.passes.rebuilding import functions_of, is_instruction
from mxfront.ir.spelling import may_share
from mxfront.ir.values import WRITES
from mxfront.ops.operation import Operation
from mxfront.ops.registry import lookup


def _late_call(operation: Operation) -> str | None:
    """Name the function of `mx.nd` that a node calls with attributes known only at run time."""
    is_late = operation.op is APPLY and operation.attrs["primitive"] == "function"
    return operation.attrs["detail"][0].rpartition(".")[2] if is_late else None


def may_write(operation: Operation) -> bool:
    """Say whether an operation writes to an input, or puts such a write in order."""
    if operation.op is APPLY and operation.attrs["primitive"] in ("after", *WRITES):
        return True
    name = _late_call(operation)
    if name and (late := lookup(name)):
        return bool(late.traits.get("mutates"))
    is_opaque = operation.op in LOWERED and operation.op not in CALLERS
    return bool(operation.mutated) or is_opaque


def _acts(operation: Operation) -> bool:
    is_stateful = "node_state" in operation.op.supplied or may_write(operation)
    return operation.is_random or is_stateful or _late_call(operation) is not None


class _Reach:
    """Says whether a node has some property, or calls what has a node with it."""

    def __init__(self, functions: Sequence[Function], test: Callable[[Operation], bool]) -> None:
        self._test = test
        self._functions: set[Function] = set()
        callers = defaultdict(list)
        for function in functions:
            for callee in called_from(function.graph.nodes):
                callers[callee].append(function)
        todo = [
            f for f in functions if any(n.operation and test(n.operation) for n in f.graph.nodes)
        ]
        while todo:
            function = todo.pop()
            if function not in self._functions:
                self._functions.add(function)
                todo += callers[function]

    def __call__(self, node: Node) -> bool:
        if node.operation is None:
            return False
        return self._test(node.operation) or not self._functions.isdisjoint(called_from([node]))


class Effects:
    """The effects in a graph and its functions.

    `writes(node)`: it may write to an input. `acts(node)`: that, or it is random or keeps state.
    """

    def __init__(self, graph: Graph) -> None:
        functions = functions_of(graph)
        self._top = graph
        self.acts, self.writes = _Reach(functions, _acts), _Reach(functions, may_write)
        self._anything_writes = any(map(self.writes, graph.nodes))

    def tainted(self, body: Graph) -> set[Node]:
        """Return the nodes that act or depend on one that does: dropping one may drop an effect."""
        found: set[Node] = set()
        for node in body.nodes:
            if self.acts(node) or any(source in found for source, _ in node.inputs):
                found.add(node)
        return found

    def volatile(self, body: Graph) -> set[Node]:
        """Return the nodes whose values may be overwritten while the body runs."""
        if not self._anything_writes:  # A caller may write to what a body gives.
            return set()
        found: set[Node] = set()
        for node in body.nodes:
            operation = node.operation
            if operation is None:
                if body is not self._top:  # A caller may give one array for two parameters.
                    found.add(node)
            elif is_instruction(node) or may_share(operation):  # It may hand on an input.
                found.update([node, *(source for source, _ in node.inputs)])
            else:
                found.update(node.inputs[position][0] for position in operation.mutated)
        if body is not self._top:
            found.update(node for node, _ in body.heads)
        return found
