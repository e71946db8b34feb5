"""What nodes do besides giving their outputs, which no pass may drop, repeat or merge."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter

from mxfront._ir import library
from mxfront._ir.control import APPLY, INSTRUCTIONS, LOWERED, primitive_of
from mxfront._ir.functions import CALLERS, Function, called_from, functions_of, reachable
from mxfront._ir.graph import Entry, Graph, Node
from mxfront._ir.spelling import is_view, may_share
from mxfront._ir.values import OPAQUE, WRITES
from mxfront._ops.composites import COMPOSITE
from mxfront._ops.operation import Operation
from mxfront._ops.registry import lookup

_APPLIED = itemgetter("primitive", "detail", "num_args")


def _late_call(operation: Operation) -> str | None:
    """Name the function of `mx.nd` that a node calls with attributes known only at run time."""
    is_late = operation.op is APPLY and operation.attrs["primitive"] == "function"
    return operation.attrs["detail"][0].rpartition(".")[2] if is_late else None


def is_instruction(node: Node) -> bool:
    """Say whether the VM carries out a node itself, so that its values need not be new arrays."""
    op = node.operation and node.operation.op
    return op in INSTRUCTIONS or op in LOWERED or op in COMPOSITE


def is_pure(node: Node) -> bool:
    """Say whether an operator's node only computes new arrays, and always the same ones."""
    operation = node.operation
    acts = operation.is_random or operation.mutated or "node_state" in operation.op.supplied
    return not (acts or is_instruction(node))


def escaping(body: Graph, heads: Sequence[Entry]) -> set[Node]:
    """Return the nodes whose arrays may be in some heads: as they are, in data, or under views."""
    found = {node for node, _ in heads}
    for node in reversed(body.nodes):
        if node in found and node.operation and (is_instruction(node) or may_share(node.operation)):
            found.update(source for source, _ in node.inputs)
    return found


def _written(node: Node, training: bool | None) -> Sequence[int]:
    operation: Operation = node.operation
    return operation.mutated if training is None else operation.written(len(node.inputs), training)


def written_inputs(operation: Operation) -> Sequence[int]:
    """Return the positions of the inputs that a primitive may change."""
    if operation.op is not APPLY:
        return ()
    primitive, detail, count = _APPLIED(operation.attrs)
    if primitive == "method":
        return library.written_by_method(detail[0], count, detail[1])
    if primitive == "function" and library.function(detail[0]):
        return library.written_by(detail[0], count, detail[1])
    return (0,) if primitive in (*WRITES, "set_field") else ()


def may_write(operation: Operation) -> bool:
    """Say whether an operation writes to an input, has another effect, or puts those in order."""
    if written_inputs(operation) or is_view(operation, ("sort",)):  # NumPy's sorts in place.
        return True
    if operation.op is APPLY:
        primitive, detail, count = _APPLIED(operation.attrs)
        if primitive == "function" and library.function(detail[0]):
            return library.has_effect(detail[0], count, detail[1])
        if primitive in ("after", "raise", *OPAQUE):
            return True
    name = _late_call(operation)
    if name and (late := lookup(name)):
        return bool(late.traits.get("mutates"))
    is_opaque = operation.op in LOWERED and operation.op not in CALLERS
    return bool(operation.mutated) or is_opaque


def sets_errstate(function: Function) -> bool:
    """Say whether a function has to run in a copy of the context, where NumPy keeps `errstate`.

    A graph has no `finally`, so an error would leave the state as the function has set it.
    """
    if "sets_errstate" not in function.derived:
        nodes = (node for each in reachable([function]) for node in each.graph.nodes)
        function.derived["sets_errstate"] = "enter_errstate" in map(primitive_of, nodes)
    return bool(function.derived["sets_errstate"])


def _may_write(node: Node, training: bool | None) -> bool:
    has_rule = "written" in node.operation.op.traits
    return bool(_written(node, training)) if has_rule else may_write(node.operation)


def _acts(node: Node, training: bool | None) -> bool:
    operation = node.operation
    is_stateful = "node_state" in operation.op.supplied or _may_write(node, training)
    return operation.is_random or is_stateful or _late_call(operation) is not None


class _Reach:
    """Says whether a node has some property, or calls what has a node with it."""

    def __init__(self, functions: Sequence[Function], test: Callable[[Node], bool]) -> None:
        self._test = test
        self._functions: set[Function] = set()
        callers = defaultdict(list)
        for function in functions:
            for callee in called_from(function.graph.nodes):
                callers[callee].append(function)
        todo = [f for f in functions if any(n.operation and test(n) for n in f.graph.nodes)]
        while todo:
            function = todo.pop()
            if function not in self._functions:
                self._functions.add(function)
                todo += callers[function]

    def __call__(self, node: Node) -> bool:
        if node.operation is None:
            return False
        return self._test(node) or not self._functions.isdisjoint(called_from([node]))


class Effects:
    """The effects in a graph and its functions.

    `writes(node)`: it may write to an input. `acts(node)`: that, or it is random or keeps state.
    With `training`, only the writes of that mode count.
    """

    def __init__(self, graph: Graph, training: bool | None = None) -> None:
        functions = functions_of(graph)
        self._top, self._training = graph, training
        self.acts = _Reach(functions, partial(_acts, training=training))
        self.writes = _Reach(functions, partial(_may_write, training=training))
        self.anything_writes = any(map(self.writes, {n.operation: n for n in graph.nodes}.values()))

    def tainted(self, body: Graph) -> set[Node]:
        """Return the nodes that act or depend on one that does: dropping one may drop an effect."""
        found: set[Node] = set()
        for node in body.nodes:
            if self.acts(node) or any(source in found for source, _ in node.inputs):
                found.add(node)
        return found

    def volatile(self, body: Graph) -> set[Node]:
        """Return the nodes whose values may be overwritten while the body runs."""
        if not self.anything_writes:  # A caller may write to what a body gives.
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
                found.update(
                    node.inputs[position][0] for position in _written(node, self._training)
                )
        if body is not self._top:
            found.update(node for node, _ in body.heads)
        return found

    def pinned(self, body: Graph) -> set[Node]:
        """Return the nodes that give or read such a value, and so must stay where they are."""
        found = self.volatile(body)
        return found and found | {n for n in body.nodes if any(s in found for s, _ in n.inputs)}
