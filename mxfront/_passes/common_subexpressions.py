"""Computing equal expressions once."""

from collections.abc import Hashable
from functools import cache
from typing import Any

from mxfront._core.accel import array
from mxfront._ir.effects import escaping
from mxfront._ir.functions import Function
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.spelling import spelling_of
from mxfront._ir.values import Constant
from mxfront._ir.view.graph import Graph
from mxfront._ops.operation import Operation
from mxfront._passes.manager import define_pass
from mxfront._passes.rewriter import Rewriter


def _identity(value: Any) -> Hashable:
    if isinstance(value, Constant):
        value = value.value
    # As text, 1 differs from 1.0 and 0.0 from -0.0, and NaN equals itself.
    return id(value) if isinstance(value, Function | array.Array) else repr(value)


def _meaning(operation: Operation) -> Hashable:
    return operation.op, *((key, _identity(x)) for key, x in sorted(operation.attrs.items()))


@define_pass
def eliminate_common_subexpressions(graph: Graph) -> Graph:
    """Merge nodes that have one operator, equal attributes and the same inputs.

    Spared are nodes with effects, those that give or read a value that is overwritten, and those
    that the caller may get, each of which keeps its name and its own array.
    """
    return _Merger(graph).run()


class _Merger(Rewriter):
    def enter(self, variant: None) -> None:
        self._pinned = self.effects.pinned(self.body)
        self._escaping = escaping(self.body, self.body.heads)
        self._meaning = cache(_meaning)
        self._seen: dict[Hashable, Node] = {}
        # Where `mx.sym` made the same node, the dialect is `mx.nd`'s, and a sign is its operator.
        named = (node.operation for node in self.body.nodes if node.name and node.operation)
        self._settled = {self._meaning(each) for each in named if not spelling_of(each)}

    def visit(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        if node in self._pinned or self.effects.acts(node):
            return None
        meaning, spelling = self._meaning(node.operation), spelling_of(node.operation)
        is_plain = spelling is None or (spelling.form == "sign" and meaning in self._settled)
        spelt = None if is_plain else repr((spelling, node.operation.given.get("scalar")))
        copy = self.copy(node, inputs)
        first = self._seen.setdefault((meaning, spelt, copy.inputs), copy)
        return outputs_of(copy if node in self._escaping else first)
