"""Values that are derived from weights, such as packed filters, and follow every change to them."""

import operator
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import count
from typing import Any, NamedTuple
from weakref import WeakValueDictionary, ref

from mxfront._core.accel import dispatch
from mxfront._core.errors import MXNetError
from mxfront._core.locks import fork_safe_lock
from mxfront._ir.graph import Entry, Graph, Node, at_node

_serials = count()


class _Cell:
    """A weight or something derived from weights. Only a graph's head keeps its value.

    `age` is the sum of the writes to all that the value came from, so any further write raises it.
    """

    __slots__ = ("__weakref__", "age", "serial", "value")

    def __init__(self) -> None:
        self.serial = next(_serials)
        self.value: Any = None
        self.age: int | None = None


class _State(NamedTuple):
    """It refers to the weights weakly, and is dropped once the memory of any of them is."""

    weights: list[ref[Any]]
    storages: list[ref[Any]]
    versions: list[int | None]
    heads: list[_Cell]
    cells: dict[Entry, _Cell]  # All are held, since the keys of later ones have their serials.


# By how each is made, and from what memory. Programs for other shapes, and other executors on the
# same weights, find theirs here; so there is one copy, and no stale one.
_cells: WeakValueDictionary[Hashable, _Cell] = WeakValueDictionary()
_lock = fork_safe_lock()


def _versions(weights: Sequence[Any]) -> list[int | None]:
    """Return each write counter, or None for memory that another library could write unseen."""
    return [None if (s := x._storage).exports or s.borrowed else s.version for x in weights]


class Prepared:
    """The values of a graph's heads, where `inputs` are the variables of some larger graph."""

    def __init__(self, graph: Graph, inputs: Sequence[Node]) -> None:
        position = {node: i for i, node in enumerate(inputs)}
        self._graph = graph
        self._positions = [position[node] for node in graph.inputs]
        self._state: _State | None = None

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        """Return the values for these inputs, computing only those whose weights have changed."""
        weights, state = [inputs[position] for position in self._positions], self._state
        if (
            state is None
            or None in state.versions
            or _versions(weights) != state.versions
            or not all(map(operator.is_, weights, map(operator.call, state.weights)))
        ):
            with _lock:
                state = self._state = self._refreshed(weights)
        return [cell.value for cell in state.heads]

    def _refreshed(self, weights: list[Any]) -> _State:
        graph, versions = self._graph, _versions(weights)
        cells: dict[Entry, _Cell] = {}
        ages = dict(zip(graph.inputs, versions, strict=True))
        for node, array in zip(graph.inputs, weights, strict=True):
            view = array._view
            memory = ref(array._storage), view.ctypes.data, view.dtype, view.shape, view.strides
            cells[node, 0] = _cells.setdefault(memory, _Cell())
        for node in graph.nodes:
            if node.operation is not None:
                recipe = node.operation, *[cells[entry].serial for entry in node.inputs]
                for output in range(node.operation.num_outputs):
                    cells[node, output] = _cells.setdefault((recipe, output), _Cell())
                own: list[Any] = [ages[source] for source, _ in node.inputs]
                ages[node] = None if None in own else sum(own)

        stale = {
            e: cells[e] for e in graph.heads if ages[e[0]] is None or ages[e[0]] != cells[e].age
        }
        values: dict[Entry, Any] = {(n, 0): x for n, x in zip(graph.inputs, weights, strict=True)}
        for node in Graph(tuple(stale)).nodes:
            if node.operation is not None:
                for output, result in enumerate(_results(node, [values[e] for e in node.inputs])):
                    values[node, output] = result
                    if cell := stale.get((node, output)):
                        cell.value, cell.age = result, ages[node]
        forget = partial(_forget, ref(self))
        storages = [ref(array._storage, forget) for array in weights]
        heads = [cells[head] for head in graph.heads]
        return _State(list(map(ref, weights)), storages, versions, heads, cells)


def _forget(owner: ref[Prepared], storage: object) -> None:
    if prepared := owner():
        prepared._state = None


def _results(node: Node, inputs: Sequence[Any]) -> list[Any]:
    try:
        return dispatch.invoke(node.operation, inputs)
    except MXNetError as error:
        raise at_node(node.name, error) from error.__cause__
