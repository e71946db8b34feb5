"""The tape behind an array as a graph of its own, with the values and gradients on it."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, assert_type

import numpy as np

from mxfront._core.accel import array, dispatch, traversal
from mxfront._core.modes import switched
from mxfront._ir.effects import is_pure
from mxfront._ir.graph import Entry, Graph, Node, outputs_of
from mxfront._ir.view import graph as view
from mxfront._ir.view.facts import DTYPE, SHAPE
from mxfront._ir.view.keys import DenseKey, Key, SingleKey
from mxfront.ndarray import _observers, _tape
from mxfront.ndarray._array import NDArray
from mxfront.ndarray._calls import F

_ELEMENTS_SHOWN = 4


def _array_text(array: NDArray) -> str:
    values = array._view.ravel()
    if values.size <= _ELEMENTS_SHOWN:
        return f"[{', '.join(f'{each:.4g}' for each in values.tolist())}]"
    numbers = values[~np.isnan(values)]
    parts = [f"{numbers.min().item():.4g} to {numbers.max().item():.4g}"] if numbers.size else []
    if nans := values.size - numbers.size:
        parts.append(f"{nans} nan")
    return f"[{', '.join(parts)}]"


VALUE = Key("value", NDArray, "output", show=_array_text)
GRADIENT = Key("gradient", NDArray, "output", show=_array_text)

if TYPE_CHECKING:  # What users rely on: a key's type follows from its arguments.
    assert_type(VALUE, DenseKey[NDArray | None])
    assert_type(Key("title", str, default=""), SingleKey[str])


def _copy(source: Any) -> Any:
    return array.wrap(source._view.copy(), source._dialect, source._context)


@contextmanager
def keep_values() -> Iterator[None]:
    """Have the tape keep each operator's results, not only those that gradients read.

    This holds for the thread and the `with` block. `backward` frees them with the rest of the tape.
    """
    thread = threading.get_ident()

    def keep(operation: Any, outputs: list[Any], start: int) -> None:
        if outputs and outputs[0]._entry and threading.get_ident() == thread:
            node = outputs[0]._entry[0]
            kept = list(node.saved[1])  # Nodes that keep nothing share their list.
            node.saved = node.saved[0], kept
            for place, output in enumerate(outputs, len(kept) - len(outputs)):
                if kept[place] is None:
                    kept[place] = _copy(output)

    _observers.switch(keep, on=True)
    try:
        yield
    finally:
        _observers.switch(keep, on=False)


class Recording:
    """A copy of the tape behind an array, which neither disturbs the tape nor changes with it.

    `shapes`, `dtypes` and `values` have an item for each slot of `graph`.
    """

    def __init__(self, head: Any) -> None:
        self._frames: dict[Node, tuple[Any, list[Any]]] = {}
        self._known: dict[Entry, Any] = {}
        self.graph = Graph([self._copy_tape(head)])
        size = self.graph.numbering.size
        self.shapes: list[Any] = [head.shape] * size
        self.dtypes: list[Any] = [head._type] * size
        self._entries: list[Entry] = []
        for node, slots in zip(self.graph.nodes, self.graph.numbering.slots, strict=True):
            self._entries += outputs_of(node)
            if node.operation is not None:
                plan = self._frames[node][0]
                for slot, shape, dtype in zip(slots, plan.shapes, plan.dtypes, strict=True):
                    self.shapes[slot], self.dtypes[slot] = shape, dtype
        self.values: list[Any] = list(map(self._replayed().get, self._entries))

    def _copy_tape(self, head: Any) -> Entry:
        copies, result = _tape.copied(head)
        self._on_tape = set(copies.values())
        for node, own in copies.items():
            if node.operation is not None:
                plan, kept = node.saved
                entries = [*own.inputs, *outputs_of(own)]
                self._frames[own] = plan, list(map(self._noted, entries, kept))
            elif node.saved:
                variable = node.saved.variable()
                if variable is not None and variable._entry and variable._entry[0] is node:
                    self._noted((own, 0), variable)
        self._noted(result, head)
        return result

    def _noted(self, entry: Entry, value: Any) -> Any:
        if not isinstance(value, array.Array):
            return value
        if entry not in self._known:
            self._known[entry] = _copy(value)
        return self._known[entry]

    def _replayed(self) -> dict[Entry, Any]:
        """Return the known values, and those that running operators again gives for certain."""
        values = dict(self._known)
        computed: set[Entry] = set()
        for node, (plan, _) in self._frames.items():
            inputs, outputs = list(map(values.get, node.inputs)), outputs_of(node)
            # A node with known results runs too, as a check on the inputs that were computed.
            needless = all(e in values for e in outputs) and computed.isdisjoint(node.inputs)
            if needless or any(x is None for x in inputs) or not is_pure(node):
                continue
            with switched(recording=False, training=plan.training):
                results = dispatch.invoke(plan.operation, inputs)
            for entry, result in zip(outputs, results, strict=True):
                if entry not in values:
                    values[entry] = result
                    computed.add(entry)
                elif not np.array_equal(values[entry]._view, result._view, equal_nan=True):
                    return self._known  # Some array was written to after it was used.
        return values

    def gradients(self) -> list[Any]:
        """Return, for each slot, the gradient of the head's sum, or None where none flows."""
        head = self.graph.heads[0]
        wanted = {entry for entry in self._entries if entry[0] in self._on_tape}
        with switched(recording=False, training=True):
            found = {head: F.ones_like(self._known[head])}
            frame_of = self._frames.__getitem__
            traversal.backpropagate(F, self.graph.nodes, found, wanted, frame_of, False)
        return list(map(found.get, self._entries))


@view.read.register
def _(source: NDArray, graph: view.Graph) -> Graph:
    tape = Recording(source)
    graph._held |= {SHAPE: tape.shapes, DTYPE: tape.dtypes, VALUE: tape.values}
    graph._deferred[GRADIENT] = tape.gradients
    graph._stored |= {VALUE, GRADIENT}
    return tape.graph


def first_nan(source: NDArray | view.Graph) -> view.Node | None:
    """Return the first node behind a recorded array whose result holds a NaN, or None.

    It is a variable if the NaN came in with one. Where the result of an earlier operator is
    unknown, so that the answer is in doubt, a warning says so.
    """
    graph = source if isinstance(source, view.Graph) else view.Graph(source)
    if VALUE not in graph:
        raise ValueError(f"expected a recorded array or its graph, but {graph} has no values")
    found, unknown = None, []
    for node in graph.nodes:
        arrays = [value[VALUE] for value in node.outputs]
        if any(each is not None and np.isnan(each._view).any() for each in arrays):
            found = node
            break
        if node.op and arrays[0] is None:
            unknown.append(node.name)
    if unknown:
        warnings.warn(
            f"a NaN may have arisen in {unknown[0]} or another of {len(unknown)} nodes whose "
            "results the tape did not keep: record under graph.keep_values()",
            stacklevel=2,
        )
    return found
