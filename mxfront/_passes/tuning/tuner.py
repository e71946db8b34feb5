"""Rewriting a graph whose types are known, and keeping them known."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, cast

import numpy as np

from mxfront._core.dtypes import DType
from mxfront._core.locks import cached_property
from mxfront._ir.effects import Effects, escaping, is_pure
from mxfront._ir.functions import bodies_of
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.typing import UNKNOWN, Type, result_types
from mxfront._ir.view.graph import Graph
from mxfront._ir.view.keys import Key
from mxfront._ops.attribute_types import Ints
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Operator
from mxfront._passes.lowering import TYPES
from mxfront._passes.rewriter import Replacement, Rewriter

IN_TRAINING = Key("in_training", bool, default=False)  # The mode in which the result will run.

_result_types: Callable[..., list[Type]] = lru_cache(maxsize=4096)(result_types)


class Tuner(Rewriter):
    """A rewriter that only adds speed, and the `B` with which operators' rules build nodes.

    A pass overrides `tuned`, which meets no node that is `pinned`: one that gives or reads what
    may be overwritten. Asked twice for a pure node, the tuner gives the same one.
    """

    gives_new_arrays = False  # If not, it may not replace a node whose array may be handed out.

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.types, self.training = graph[TYPES], graph[IN_TRAINING]

    @cached_property
    def effects(self) -> Effects:
        """Running statistics pin nothing: training is compiled only if no other node reads them."""
        return Effects(self.graph._ir, training=False)

    def has_any(self, *operators: Operator) -> bool:
        """Say whether the graph, or a function in it, has one of some operators."""
        nodes = (node for body in bodies_of(self.graph._ir) for node in body.nodes)
        return any(node.operation.op in operators for node in nodes if node.operation)

    def run_if_any(self, *operators: Operator) -> Graph:
        """Like `run`, but spare copying a graph that has none of some operators."""
        return self.run() if self.has_any(*operators) else self.graph

    def enter(self, variant: None) -> None:
        self.pinned = self.effects.pinned(self.body)
        # At the top, `plan_memory` gives each output its own memory, if it is sure to be an array.
        loose = [head for head in self.body.heads if self.function or head not in self.types]
        self._escaping = escaping(self.body, loose)
        self._fixed: set[Node] = set()  # The copies of those that are pinned.
        self._made: dict[tuple[Operation, tuple[Entry, ...]], Node] = {}

    def tuned(self, node: Node, inputs: list[Entry]) -> Replacement:
        """Like `visit`."""

    def visit(self, node: Node, inputs: list[Entry]) -> Replacement:
        self._replaced = node
        if node in self.pinned or (node in self._escaping and not self.gives_new_arrays):
            return None
        return self.tuned(node, inputs)

    def __call__(self, op: Operator, *inputs: Entry, **attrs: Any) -> Entry:
        """Return the first output of a new node."""
        return self.node(bind(op, attrs), inputs), 0

    def node(self, operation: Operation, inputs: Sequence[Entry]) -> Node:
        """Return a node on inputs of known types."""
        node = self.shared(Node(operation, tuple(inputs), self._replaced.name))
        if (node, 0) not in self.types:
            found = _result_types(operation, tuple([self.types.get(x, UNKNOWN) for x in inputs]))
            pairs = zip(outputs_of(node), found, strict=True)
            self.types.update(pair for pair in pairs if pair[1].is_sure)
        return node

    def copy(self, node: Node, inputs: Sequence[Entry], operation: Operation | None = None) -> Node:
        new = super().copy(node, inputs, operation)
        if node in self.pinned:
            self._fixed.add(new)
        for output in range(new.operation.num_outputs):
            if known := self.types.get((node, output)):
                self.types[new, output] = known
        return new

    def shared(self, node: Node) -> Node:
        """Return the first new node that is like this one, if it can serve for both."""
        if not is_pure(node) or self._replaced in self._escaping:
            return node
        return self._made.setdefault((node.operation, node.inputs), node)

    def shape(self, entry: Entry) -> Ints:
        """Return the shape of an output."""
        return cast(Ints, self.types[entry].shape)

    def dtype(self, entry: Entry) -> DType | None:
        """Return the dtype of an output, if it is sure to be an array."""
        known: Type = self.types.get(entry, UNKNOWN)
        return known.dtype

    def source(self, entry: Entry) -> tuple[Operation, Sequence[Entry]] | None:
        """Return the operation that gives a new output, and its inputs, unless it is pinned."""
        node = entry[0]
        return None if node in self._fixed or not node.inputs else (node.operation, node.inputs)

    def all_floats(self, entries: Iterable[Entry]) -> bool:
        """Say whether outputs are all known to be float32, with axes and elements."""
        known = [self.types.get(entry, UNKNOWN) for entry in entries]
        return all(x.dtype is np.float32 and x.shape and all(x.shape) for x in known)
