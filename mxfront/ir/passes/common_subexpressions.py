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
        attrs = [(key, _identity(value)) for key, value in sorted(operation.attrs.items())]
        spelling = spelling_of(operation)
        return operation.op, spelling and repr((spelling, operation.given.get("scalar"))), *attrs

    def transform(body: Graph) -> list[Entry]:
        volatile, escaping = effects.volatile(body), _escaping(body)
        seen: dict[Hashable, Node] = {}

        def visit(node: Node, copy: Node) -> list[Entry] | None:
            if effects.acts(node) or node in volatile or any(n in volatile for n, _ in node.inputs):
                return None
            first = seen.setdefault((meaning(node.operation), copy.inputs), copy)
            return None if node in escaping else outputs_of(first)

        return mapped(body, visit)

    return rebuilt(graph, transform)
