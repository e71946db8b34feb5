"""Computing equal expressions once."""

from collections.abc import Hashable
from functools import cache
from typing import Any

from mxfront._accel import array
from mxfront.ir.functions import Function
from mxfront.ir.graph import Entry, Graph, Node
from mxfront.ir.passes.effects import Effects
from mxfront.ir.passes.rebuilding import is_instruction, mapped, outputs_of, rebuilt
from mxfront.ir.spelling import may_share, spelling_of
from mxfront.ir.values import Constant
from mxfront.ops.operation import Operation


def _identity(value: Any) -> Hashable:
    if isinstance(value, Constant):
        value = value.value
    # As text, 1 differs from 1.0 and 0.0 from -0.0, and NaN equals itself.
    return id(value) if isinstance(value, Function | array.Array) else repr(value)


def _escaping(body: Graph) -> set[Node]:
    """Return the nodes whose arrays may reach the caller: as heads, in data, or under views."""
    found = {node for node, _ in body.heads}
    for node in reversed(body.nodes):
        if node in found and node.operation and (is_instruction(node) or may_share(node.operation)):
            found.update(source for source, _ in node.inputs)
    return found


def eliminate_common_subexpressions(graph: Graph) -> Graph:
    """Merge nodes that have one operator, equal attributes and the same inputs.

    Spared are nodes with effects, those that give or read a value that is overwritten, and those
    that the caller may get, each of which keeps its name and its own array.
    """
    effects = Effects(graph)

    @cache
    def meaning(operation: Operation) -> Hashable:
        return operation.op, *((key, _identity(x)) for key, x in sorted(operation.attrs.items()))

    def transform(body: Graph) -> list[Entry]:
        volatile, escaping = effects.volatile(body), _escaping(body)
        seen: dict[Hashable, Node] = {}
        # Where `mx.sym` made the same node, the dialect is `mx.nd`'s, and a sign is its operator.
        named = (node.operation for node in body.nodes if node.name and node.operation)
        settled = {meaning(each) for each in named if not spelling_of(each)}

        def spelt(operation: Operation) -> str | None:
            spelling = spelling_of(operation)
            if spelling is None or (spelling.form == "sign" and meaning(operation) in settled):
                return None
            return repr((spelling, operation.given.get("scalar")))

        def visit(node: Node, copy: Node) -> list[Entry] | None:
            if effects.acts(node) or node in volatile or any(n in volatile for n, _ in node.inputs):
                return None
            key = meaning(node.operation), spelt(node.operation), copy.inputs
            first = seen.setdefault(key, copy)
            return None if node in escaping else outputs_of(first)

        return mapped(body, visit)

    return rebuilt(graph, transform)
