"""Taking the steps that were noted for one example, for a whole batch."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mxfront._core.accel import dispatch
from mxfront._core.modes import modes, switched
from mxfront._ir.graph import Entry, Node
from mxfront._ops import keys
from mxfront._ops.operation import bind
from mxfront._ops.plan import StandIn
from mxfront._ops.registry import Array, Attrs
from mxfront._ops.rules import BATCHED
from mxfront.graph._transformations import arrays
from mxfront.ndarray import _places
from mxfront.ndarray._calls import F
from mxfront.ndarray._parts import change
from mxfront.ndarray._scopes import Step, Trace

_MOST_ELEMENTS = 1 << 22  # Of a value on the way, beyond which a batch is taken in pieces.


def example_of(batch: Any, key: int | slice) -> Any:
    """Return a copy of one example of an array, or of several."""
    values = batch._view[key, ...]
    result = arrays.made(np.array(values, order="C", ndmin=batch._dialect.least_rank), batch)
    if batch._entry is not None and modes.recording:
        place = _places.of_key(batch, (key, ...))
        dispatch.record(place.operation(keys._index), [batch, *place.indices], [result])
    return result


def repeated(value: Any, size: int) -> Any:
    """Return an array repeated along a new first axis."""
    like = StandIn((size, *value.shape), value._type)
    return like if isinstance(value, StandIn) else F._stretch_to(value, like)


def stacked(values: Sequence[Any]) -> Any:
    """Return the examples of one result as one array."""
    if len(shapes := {x.shape for x in values}) > 1:
        raise ValueError(f"vmap: expected results of one shape, got {sorted(shapes)!r:.200}")
    like = StandIn((), np.result_type(*{x._type for x in values}).type)
    return F.stack(*(x if x._type is like._type else F._cast_like(x, like) for x in values))


class _Batch:
    """What a batching rule gets; see `rules.Batch`."""

    F = F
    reshaped = staticmethod(arrays.reshaped)

    def __init__(self, step: Step, inputs: list[Any], size: int, is_spare: bool) -> None:
        self._operation, self._is_spare = step.plan.operation, is_spare
        self.size, self.shapes = size, step.plan.shapes
        self.inputs: Sequence[Any] = inputs
        self.mapped: Sequence[bool] = [type(x) is tuple for x in step.inputs]
        self.attrs: Attrs = self._operation.attrs
        self._dtypes = step.plan.dtypes

    def again(self, *inputs: Any, **changed: object) -> Any:
        operation = self._operation
        if changed:
            operation = bind(operation.op, operation.given | changed)
        if self._is_spare and operation.op in keys.IN_PLACE:
            return change(operation, inputs)
        return dispatch.invoke(operation, inputs)

    def full(self, position: int) -> Any:
        value = self.inputs[position]
        return value if self.mapped[position] else repeated(value, self.size)

    def like(self, position: int) -> Any:
        return StandIn((self.size, *self.shapes[position]), self._dtypes[position])

    def aligned(self, position: int, rank: int) -> Any:
        value, shape = self.inputs[position], self.shapes[position]
        if not self.mapped[position]:
            return value
        return arrays.reshaped(value, (self.size, *[1] * (rank - len(shape)), *shape))

    def constant(self, values: Array) -> Any:
        return arrays.made(values, self.inputs[self.mapped.index(True)])

    def outputs(self) -> list[Any]:
        """Return the operator's outputs for the batch, by its rule or else by a loop."""
        rule = BATCHED.get(self._operation.op)
        found = rule(self) if rule else None
        if found is None:
            found = list(map(stacked, zip(*map(self._one, range(self.size)), strict=True)))
        results, shapes = found if type(found) is list else [found], self.shapes[len(self.inputs) :]
        return [arrays.reshaped(x, (self.size, *s)) for x, s in zip(results, shapes, strict=False)]

    def _one(self, position: int) -> list[Any]:
        inputs = [
            arrays.reshaped(example_of(x, position), shape) if is_mapped else x
            for x, is_mapped, shape in zip(self.inputs, self.mapped, self.shapes, strict=False)
        ]
        outputs: list[Any] = dispatch.invoke(self._operation, inputs)
        return outputs


class Program:
    """The steps of a trace on which some results depend.

    Each of `_results`, like a step's input, is an entry if it is mapped, and else its value.
    """

    def __init__(self, trace: Trace, roots: list[Entry], results: list[Any]) -> None:
        self._roots, self._examples = roots, results
        self._results = [x._entry if trace.maps(x) else x for x in results]
        self._last_use: dict[Entry, Node | None] = dict.fromkeys(_entries(self._results))
        self._steps: list[tuple[Node, Step]] = []
        needed = {node for node, _ in self._last_use}
        for node, step in reversed(trace.steps.items()):
            if step and node in needed:
                self._steps.append((node, step))
                for entry in _entries(step.inputs):
                    needed.add(entry[0])
                    self._last_use.setdefault(entry, node)
        self._steps.reverse()

    def is_like(self, other: "Program | None") -> bool:
        """Say whether another program takes the same steps, with the same constants."""
        if other is None or len(self._steps) != len(other._steps):
            return False
        twins = {a: b for (a, _), (b, _) in zip(self._roots, other._roots, strict=True)}

        def agree(ours: Sequence[Any], theirs: Sequence[Any]) -> bool:
            return len(ours) == len(theirs) and all(
                y == (twins[x[0]], x[1]) if type(x) is type(y) is tuple else _are_equal(x, y)
                for x, y in zip(ours, theirs, strict=True)
            )

        for (node, ours), (twin, theirs) in zip(self._steps, other._steps, strict=True):
            first, second = ours.plan.operation, theirs.plan.operation
            is_same = first is second or (first.op is second.op and first.text == second.text)
            if not (is_same and agree(ours.inputs, theirs.inputs)):
                return False
            twins[node] = twin
        return agree(self._results, other._results)

    def run(self, batches: Sequence[Any]) -> list[Any]:
        """Return the results for all the examples of the mapped arrays."""
        size = len(batches[0])
        outer = sum(x.size for x in batches) + size * sum(x.size for x in self._examples)
        shapes = (shape for _, step in self._steps for shape in step.plan.shapes[step.plan.count :])
        count = max(max(_MOST_ELEMENTS, outer) // max(1, 1, *map(math.prod, shapes)), 1)
        if count >= size:
            return self._run(batches)
        cuts = (slice(start, start + count) for start in range(0, size, count))
        pieces = [self._run([example_of(x, cut) for x in batches]) for cut in cuts]
        return [F.Concat(*parts, dim=0) for parts in zip(*pieces, strict=True)]

    def _run(self, batches: Sequence[Any]) -> list[Any]:
        size = len(batches[0])
        values = dict(zip(self._roots, batches, strict=True))
        spare: set[Entry] = set()  # The results of changes, whose memory no other value shows.
        for node, step in self._steps:
            inputs = [values[x] if type(x) is tuple else x for x in step.inputs]
            entries, first = _entries(step.inputs), step.inputs[0]
            is_spare = type(first) is not tuple or (
                first in spare and self._last_use[first] is node and entries.count(first) == 1
            )
            with switched(recording=None, training=step.plan.training):
                outputs = _Batch(step, inputs, size, is_spare).outputs()
            if node.operation.op in keys.IN_PLACE:
                spare.add((node, 0))
            elif any(outputs[0]._storage is values[entry]._storage for entry in entries):
                spare.difference_update(entries)
            for entry in entries:
                if self._last_use[entry] is node:
                    values.pop(entry, None)
            values.update(((node, position), x) for position, x in enumerate(outputs))
        results = (values[x] if type(x) is tuple else repeated(x, size) for x in self._results)
        return [
            arrays.in_dialect(arrays.reshaped(x, (size, *like.shape)), like._dialect)
            for x, like in zip(results, self._examples, strict=True)
        ]


def _entries(inputs: Sequence[Any]) -> list[Entry]:
    return [x for x in inputs if type(x) is tuple]


def _are_equal(first: Any, second: Any) -> bool:
    """Say whether two constants have the same shape, dtype and elements."""
    if type(first) is not type(second) or (first.shape, first._type) != (
        second.shape,
        second._type,
    ):
        return False
    if isinstance(first, StandIn) or _places.same_elements(first._view, second._view):
        return True
    return bool(first._view.tobytes() == second._view.tobytes())
