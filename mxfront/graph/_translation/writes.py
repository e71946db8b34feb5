"""Writes to arrays: which `+=` needs to be one, and keeping the rest of a body in order round them.

A graph runs its nodes depth first from its results. So a body that writes has, before its first
result, an "after" node whose inputs are the writes and the values between them, in Python's order.
"""

import ast
from collections.abc import Iterable, Sequence
from typing import Any

from mxfront._ir import analysis, control, library
from mxfront._ir.effects import is_instruction, written_inputs
from mxfront._ir.functions import Function, reachable
from mxfront._ir.graph import Entry, Graph, Node, outputs_of
from mxfront._ir.spelling import MAY_SHARE, is_view
from mxfront._ir.values import DESCRIPTIONS, WRITES, is_method
from mxfront.graph._translation import calls
from mxfront.graph._translation.operands import dynamics
from mxfront.graph._translation.source import Source


def private_names(source: Source, body: Sequence[ast.stmt]) -> set[str]:
    """Return the local names whose arrays nothing else can refer to: their `+=` needs no write."""
    nodes = [node for statement in body for node in ast.walk(statement)]
    users = {part: node for node in nodes for part in ast.iter_child_nodes(node)}

    def is_new(node: Any) -> bool:
        """Say whether an expression gives what shares no memory with its operands."""
        match node:
            case ast.Call(ast.Attribute(_, name), _, keywords) if not source.static(node.func):
                shares = name in MAY_SHARE or any(k.arg in ("inplace", "out") for k in keywords)
                shares = shares or bool(library.written_by_method(name, len(node.args) + 1, ()))
                return is_method(name) and not shares
            case ast.Call(function):
                return calls.gives_new(source.static(function))
        return isinstance(node, ast.Constant | ast.BinOp | ast.UnaryOp | ast.Compare | ast.List)

    def is_only_read(node: ast.AST) -> bool:
        match user := users[node]:
            case ast.BinOp() | ast.AugAssign() if isinstance(node, ast.Tuple | ast.List):
                return False  # What they make holds the same items.
            case ast.Attribute(_, name) if getattr(users[user], "func", None) is not user:
                return name in DESCRIPTIONS or is_only_read(user)
            case ast.Subscript(_, key, context):
                return node is key or isinstance(context, ast.Store) or is_only_read(user)
            case ast.Attribute() | ast.Tuple() | ast.List() | ast.Starred() | ast.keyword():
                return is_only_read(user)
        return is_new(user) or isinstance(user, ast.Return | ast.AugAssign | ast.If | ast.While)

    def keeps_private(node: ast.Name) -> bool:
        if isinstance(node.ctx, ast.Load):
            return is_only_read(node)
        match users[node]:
            case ast.Assign([_], value) | ast.AnnAssign(_, _, value):
                return is_new(value)
        return isinstance(users[node], ast.AugAssign)

    shared = {n.id for n in users if isinstance(n, ast.Name) and not keeps_private(n)}
    return source.locals - shared - set(source.parameters)


class Order:
    """What one body has computed so far, in Python's order."""

    def __init__(self) -> None:
        self.settled: list[Entry] = []  # Up to the last write.
        self._since: dict[Entry, None] = {}

    def note(self, operand: Any) -> None:
        """Have an operand computed before any later write."""
        self._since.update((each.entry, None) for each in dynamics(operand))

    def write(self, entry: Entry) -> None:
        """Have a node that may write run after all that was noted, and before all that follows."""
        implied = {entry, *(source for node, _ in (*self._since, entry) for source in node.inputs)}
        self.settled += [each for each in self._since if each[0].operation and each not in implied]
        self.settled.append(entry)
        self._since = {}

    def imposed(self, results: Sequence[Entry]) -> Sequence[Entry]:
        """Return a body's results so that the order holds. A tail call stays one."""
        last = results[0][0]
        earlier = self.settled[:-1] if self.settled[-1:] == [results[0]] else self.settled
        if not earlier:
            return results
        is_call = last.inputs and analysis.targets(last.operation)
        if is_call and list(results) == outputs_of(last) and last not in Graph(earlier).nodes:
            last.inputs = (control.apply("after", [*earlier, last.inputs[0]]), *last.inputs[1:])
            return results
        return [control.apply("after", [*earlier, results[0]]), *results[1:]]


def written_parameter(function: Function, positions: Iterable[int]) -> str | None:
    """Return the name of one of some parameters to whose array a call may write, if it has one."""
    functions = reachable([function])
    for parameter in map(function.parameters.__getitem__, positions):
        shared: set[Entry] = {(parameter, 0)}
        count = 0
        while count < len(shared):
            count = len(shared)
            for node in (node for each in functions for node in each.graph.nodes if node.inputs):
                if any(node.inputs[i] in shared for i in written_inputs(node.operation)):
                    return str(parameter.name)
                shared.update([new for old, new in _handed_on(node) if old in shared])
    return None


def _handed_on(node: Node) -> Iterable[tuple[Entry, Entry]]:
    """Yield pairs of values, of which the second may lie on the memory of the first."""
    primitive = control.primitive_of(node)
    if callees := analysis.targets(node.operation):
        for callee in callees:
            parameters = [(each, 0) for each in callee.parameters]
            yield from zip(analysis.arguments(node), parameters, strict=True)
            yield from zip(callee.results, outputs_of(node), strict=True)
    elif primitive == "after":
        yield node.inputs[-1], (node, 0)
    elif primitive in WRITES or primitive == "subscript" or is_view(node.operation):
        yield node.inputs[0], (node, 0)
    elif is_instruction(node) and not control.describes(node):
        yield from ((source, (node, 0)) for source in node.inputs)
