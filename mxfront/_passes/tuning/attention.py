"""Finding attention, however it is written, and making it one operator.

The search starts at a product of matrices, and follows its scores through elementwise steps and
one softmax to a second product. Every operand is then traced back through the operators that only
move its elements, and the result forwards through such operators, so that none of those has to run.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.modes import QUIET
from mxfront._ir.functions import bodies_of
from mxfront._ir.graph import Entry, Node
from mxfront._ir.view.graph import Graph
from mxfront._ops.attribute_types import Ints
from mxfront._ops.formulas import FORMULA, PRIMITIVES, Program, is_leaf, program_of
from mxfront._ops.nn.dropout import _dropped
from mxfront._ops.nn.fused_attention import ATTENTION, Attention, Operand, Step
from mxfront._ops.nn.softmax import ALONG_ROWS
from mxfront._ops.operation import Operation
from mxfront._ops.places import PRODUCTS, VIEWS, Places, outline
from mxfront._ops.registry import find
from mxfront._ops.rules import RESHAPES
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.tuner import Tuner

_MOST_STEPS = 12  # The kernel has room for so many.
_MOST_MOVES = 32  # That an operand is traced through.
_COPY_COST = 1  # That of an element, beside one step of a score. Tests lower it.
_MODERATE = 2.0**20  # A greater factor, moved from the keys to the queries, might overflow there.
# The step for a primitive, by the position of the scores among its operands.
_KINDS: dict[tuple[str, int], Any] = {
    **{(name, side): name for name in ("add", "multiply") for side in (0, 1)},
    **{(name, 0): name for name in ("subtract", "divide")},
    ("where", 1): "keep",
    ("where", 2): "replace",
}

# A network's layers are alike.
_program_of: Callable[..., Program | None] = lru_cache(1024)(program_of)
_through, _matrices = lru_cache(1024)(Places.through), lru_cache(1024)(Places.matrices)


@define_pass(needs=[TYPES])
def fuse_attention(graph: Graph) -> Graph:
    """Replace each attention of float32 whose scores nothing else reads, if that pays."""
    found = {
        node.operation.op for body in bodies_of(graph._ir) for node in body.nodes if node.inputs
    }
    return (
        graph if found.isdisjoint(ALONG_ROWS) or found.isdisjoint(PRODUCTS) else _Fuser(graph).run()
    )


class _Stack(NamedTuple):
    """A stack of matrices that lies in some value, times a factor."""

    value: Entry
    places: Places
    rows: int
    columns: int
    scale: float = 1


class _Match(NamedTuple):
    attention: Attention
    inputs: list[Entry]


class _Fuser(Tuner):
    gives_new_arrays = True

    def enter(self, variant: None) -> None:
        super().enter(variant)
        self._new: dict[Entry, Entry] = {}
        self._matches: dict[Node, _Match] = {}  # By the last node that each stands for.
        self.readers: dict[Entry, list[Node | None]] = defaultdict(list)
        for head in self.body.heads:
            self.readers[head].append(None)
        for node in self.body.nodes:
            for entry in node.inputs:
                self.readers[entry].append(node)
        for node in self.body.nodes:
            if node.operation and node.operation.op in PRODUCTS:
                self._matches.update(_Search(self).matches(node))

    def visit(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        self._new.update(zip(node.inputs, inputs, strict=True))
        return super().visit(node, inputs)  # type: ignore[return-value]

    def tuned(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        if node not in self._matches:
            return None
        attention, sources = self._matches[node]
        floats = [
            x if self.dtype(x) is np.float32 else self(find("Cast"), x, dtype="float32")
            for x in map(self._new.__getitem__, sources)
        ]
        return [self(ATTENTION, *floats, attention=attention, shape=self.shape((node, 0)))]


class _Search:
    """One attempt at a match, in the graph as it was."""

    def __init__(self, B: _Fuser) -> None:
        self._B, self._inputs = B, list[Entry]()

    def matches(self, first: Node) -> Iterator[tuple[Node, _Match]]:
        """Yield the attention that starts at a product, if one does, after its last node."""
        if not (product := self._product(first, transposed=True)):
            return
        queries, keys, scores = product
        if scores.places != Places.dense(scores.places.size):
            return
        steps: list[Step] = []
        while (node := self._reader(scores.value)) and node.operation.op not in PRODUCTS:
            if not self._reshapes(node):
                if len(steps) == _MOST_STEPS or not (step := self._step(node, scores)):
                    return
                steps.append(step)
            scores = scores._replace(value=(node, 0))
        if not node or [step.kind for step in steps].count("softmax") != 1:
            return
        if not (product := self._product(node)) or product[0] != scores:
            return
        queries, keys = self._traced(queries, scales=True), self._traced(keys, scales=True)
        values, out = self._traced(product[1]), self._followed(product[2])
        if not _pays(queries, keys, values, len(steps)):
            return
        shared = len(self._inputs)  # One projection may hold all three, and then has one gradient.
        self._inputs += dict.fromkeys(each.value for each in (queries, keys, values))
        q, k, v = (
            Operand(self._inputs.index(x.value, shared), *x[1:4]) for x in (queries, keys, values)
        )
        attention = Attention(q, k, v, out.places, queries.scale * keys.scale, tuple(steps))
        yield out.value[0], _Match(attention, self._inputs)

    def _shapes(self, node: Node, output: int = 0) -> tuple[Ints, ...] | None:
        """Return the shapes of a node's inputs and of one output, if it may be replaced."""
        B, entries = self._B, (*node.inputs, (node, output))
        if node.operation is None or node in B.pinned or not all(map(B.dtype, entries)):
            return None
        shapes = tuple(map(B.shape, entries))
        return shapes if all(map(all, shapes)) else None

    def _reader(self, value: Entry) -> Node | None:
        """Return the one node that reads more of a value than its shape, if it gives float32."""
        nodes = [
            node
            for node in self._B.readers[value]
            if node is None or not (self._reads_shape(node, value))
        ]
        node = nodes[0] if len(nodes) == 1 else None
        return node if node and self._shapes(node) and self._B.all_floats([(node, 0)]) else None

    def _reads_shape(self, node: Node, value: Entry) -> bool:
        is_like = node.inputs[0] != value and self._moves((node, 0)) is not None
        return is_like or self._constant((node, 0), depth=1) is not None

    def _reshapes(self, node: Node) -> bool:
        size = math.prod(self._B.shape(node.inputs[0]))
        return self._moves((node, 0)) == Places.dense(size)

    def _moves(self, value: Entry) -> Places | None:
        """Return the places of a value in its node's first input, if it only has those elements."""
        node, output = value
        shapes = self._shapes(node, output)
        return _moves(node.operation, shapes, output) if shapes else None

    def _product(self, node: Node, transposed: bool = False) -> Sequence[_Stack] | None:
        """Return the factors of a product, the second perhaps `transposed`, and its result."""
        shapes, entries = self._shapes(node), (*node.inputs, (node, 0))
        if not shapes or not self._B.all_floats(entries):
            return None
        found = _factors(node.operation, shapes, transposed)
        return [_Stack(entries[position], *rest) for position, *rest in found]

    def _primitive(self, node: Node) -> tuple[str, list[Any]] | None:
        """Return the one primitive that a node applies, and the leaves that are its operands."""
        shapes = self._shapes(node)
        is_formula = shapes and node.operation.op in FORMULA
        program = _program_of(node.operation, shapes) if is_formula else None
        if not program or not all(map(is_leaf, program[:-1])):
            return None
        return program[-1][0], [program[i] for i in program[-1][1:]]

    def _constant(self, value: Entry, depth: int = 4) -> float | None:
        """Return the number that fills a value, if formulas show that one does."""
        node = value[0]
        if not (depth and self._B.dtype(value) is np.float32 and (found := self._primitive(node))):
            return None
        name, leaves = found
        if name == "where" and leaves[1] == leaves[2]:
            name, leaves = "copy", leaves[1:2]
        numbers = [self._number(node, leaf, depth - 1) for leaf in leaves]
        if None in numbers:
            return None
        return float(QUIET.copy().run(PRIMITIVES[name], *np.array(numbers, np.float32)))

    def _number(self, node: Node, leaf: Any, depth: int = 4) -> float | None:
        return (
            float(leaf[1]) if leaf[0] == "number" else self._constant(node.inputs[leaf[1]], depth)
        )

    def _step(self, node: Node, scores: _Stack) -> Step | None:
        """Return what a node does to the scores, if a step can do that."""
        B, attrs, shape = self._B, node.operation.attrs, self._B.shape((node, 0))
        if B.shape(scores.value) != shape:
            return None
        if node.operation.op is _dropped and not attrs["axes"]:
            self._inputs.append(node.inputs[1])
            return Step("drop", (len(self._inputs) - 1,), attrs["p"])
        if rule := ALONG_ROWS.get(node.operation.op):
            sharpness, rows = rule(attrs, len(shape)), Places.dense(math.prod(shape[:-1]))
            limits = [self._operand(_Stack(x, rows, scores.rows, 1)) for x in node.inputs[1:]]
            fits = shape[-1] == scores.columns and node.inputs[0] == scores.value and all(limits)
            return Step("softmax", tuple(limits), sharpness) if sharpness and fits else None
        name, leaves = self._primitive(node) or ("", [])
        own = ("input", node.inputs.index(scores.value), 0)
        kind = _KINDS.get((name, leaves.index(own))) if leaves.count(own) == 1 else None
        if not kind:
            return None
        operands = [self._beside(node, leaf, scores) for leaf in leaves if leaf != own]
        return Step(kind, tuple(operands)) if all(operands) else None

    def _beside(self, node: Node, leaf: Any, scores: _Stack) -> Operand | None:
        """Return an operand of a formula that the scores go through."""
        if leaf[0] == "number":
            return _number(float(leaf[1]), scores)
        value = node.inputs[leaf[1]]
        aligned = outline((*self._B.shape(value), *[1] * leaf[2]))
        places = Places.of(np.broadcast_to(aligned, self._B.shape((node, 0))))
        return places and self._operand(scores._replace(value=value, places=places))

    def _operand(self, stack: _Stack) -> Operand | None:
        """Return a mask, a bias or the like, as the kernel can read it."""
        dtype = np.dtype(self._B.dtype(stack.value))
        if not (dtype == np.float32 or dtype.kind in "biu") or not _has_plain_rows(stack):
            return None
        stack = self._traced(stack, fits=_has_plain_rows)
        if (number := self._constant(stack.value)) is not None:
            return _number(number, stack)
        self._inputs.append(stack.value)
        return Operand(len(self._inputs) - 1, *stack[1:4])

    def _traced(
        self, stack: _Stack, scales: bool = False, fits: Callable[[_Stack], bool] | None = None
    ) -> _Stack:
        """Find some matrices, or with `scales` a multiple, in the first value that has them."""
        best = stack
        for _ in range(_MOST_MOVES):
            node = stack.value[0]
            if (moves := self._moves(stack.value)) and (places := _through(stack.places, moves)):
                stack = stack._replace(value=node.inputs[0], places=places)
            elif scales and (scaled := self._scaled(node)):
                stack = stack._replace(value=scaled[0], scale=stack.scale * scaled[1])
            else:
                break
            if (fits or _has_strides)(stack) and 1 / _MODERATE < abs(stack.scale) < _MODERATE:
                best = stack
        return best

    def _scaled(self, node: Node) -> tuple[Entry, float] | None:
        """Return the input that a node only multiplies by a constant, and that."""
        name, leaves = self._primitive(node) or ("", [])
        for side, leaf in enumerate(leaves):
            if _KINDS.get((name, side)) in ("multiply", "divide") and leaf[0] == "input":
                value, number = node.inputs[leaf[1]], self._number(node, leaves[1 - side])
                if number and self._B.types[value] == self._B.types[node, 0]:
                    return value, number if name == "multiply" else 1 / number
        return None

    def _followed(self, stack: _Stack) -> _Stack:
        """Find the same matrices in the last value that they are only rearranged into."""
        best = stack
        while (node := self._reader(stack.value)) and node.operation.num_outputs == 1:
            moves = self._moves((node, 0))
            back = moves.inverse() if moves and moves.size == stack.places.size else None
            if not (back and (places := _through(stack.places, back))):
                break
            stack = stack._replace(value=(node, 0), places=places)
            best = stack if _has_strides(stack) else best
        return best


@lru_cache(1024)
def _factors(operation: Operation, shapes: tuple[Ints, ...], transposed: bool) -> list[Any]:
    """Return the stacks of a product, if it is one, with their positions among `shapes`."""
    if not (factors := PRODUCTS[operation.op](operation.attrs, *map(outline, shapes))):
        return []
    (i, left), (j, right), result, scale = factors
    views = (i, left, scale), (j, right.mT if transposed else right, 1), (-1, result, 1)
    found = [(at, Places.of(view), *view.shape[-2:], factor) for at, view, factor in views]
    return found if all(places for _, places, *_ in found) else []


@lru_cache(1024)
def _moves(operation: Operation, shapes: tuple[Ints, ...], output: int) -> Places | None:
    reshapes, rule = RESHAPES.get(operation.op), VIEWS.get(operation.op)
    if reshapes and reshapes(operation.attrs, shapes[0]):
        return Places.dense(math.prod(shapes[0]))
    views = rule(operation, shapes[-1], *map(outline, shapes[:-1])) if rule else None
    return (
        None if views is None else Places.of(views[output] if operation.num_outputs > 1 else views)
    )


def _pays(queries: _Stack, keys: _Stack, values: _Stack, steps: int) -> bool:
    """Say whether the kernel spares more than it costs, which is to copy every head once more."""
    for each in (keys, values):
        size = each.rows * each.columns
        starts = Places.grid(0, [(each.places.size // size, size)])
        if starts.through(each.places) != starts:  # The heads would be copied anyway.
            return True
    copied = (queries.rows + keys.rows) * (keys.columns + values.columns)
    return queries.rows * keys.rows * steps > copied * _COPY_COST


def _number(number: float, like: _Stack) -> Operand:
    return Operand(repr(number), Places.grid(0, [(like.places.size, 0)]), like.rows, like.columns)


def _has_strides(stack: _Stack) -> bool:
    return _matrices(stack.places, stack.rows, stack.columns) is not None


def _has_plain_rows(stack: _Stack) -> bool:
    found = _matrices(stack.places, stack.rows, stack.columns)
    return found is not None and found[2] <= 1
