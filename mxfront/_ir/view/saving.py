"""Keys' values as the string attributes of nodes, which MXNet keeps without reading them.

A node's value is its text, its outputs' values are a JSON list of texts, and the graph's value is
on the node of its first output.
"""

import json
from typing import TYPE_CHECKING, Any

from mxfront._core.accel import attributes
from mxfront._core.errors import MXNetError
from mxfront._ir.functions import Function, with_callees
from mxfront._ir.graph import Entry, Node
from mxfront._ir.view.keys import Key
from mxfront._ops.operation import Operation

if TYPE_CHECKING:
    from mxfront._ir.view.graph import Graph


def _attribute(key: Key[Any]) -> str:
    return f"__{key.name}__"


def stored_texts(graph: "Graph", key: Key[Any]) -> dict[int, str]:
    """Return what was saved for a key, by the index of the node that holds it."""
    if key._load is None:
        return {}
    nodes = [graph.outputs[0].node] if key.scope == "graph" else graph.nodes
    texts = {node.index: attributes.listed(node._ir).get(_attribute(key)) for node in nodes}
    return {index: text for index, text in texts.items() if text is not None}


def load_into(values: list[Any], graph: "Graph", key: Key[Any]) -> None:
    """Put what was saved for a key at its places in `values`."""
    for index, text in stored_texts(graph, key).items():
        assert key._load
        node = graph.nodes[index]
        try:
            if key.scope == "output":
                places = dict(zip([v.index for v in node.outputs], json.loads(text), strict=True))
            else:
                places = {index if key.scope == "node" else 0: text}
            for place, own in places.items():
                if own is not None:
                    values[place] = key._checked(key._load(own), node)
        except (ValueError, TypeError, RecursionError) as error:
            raise MXNetError(f"cannot load the key {key.name} of {node.name!r}: {error}") from error


def _texts(graph: "Graph", key: Key[Any], values: list[Any]) -> list[str | None]:
    def text(value: Any) -> str | None:
        if key._save is None or value is key.default:
            return None
        if not isinstance(saved := key._save(value), str):
            raise TypeError(f"expected text from saving the key {key.name}, got {saved!r:.80}")
        return saved

    texts = list(map(text, values))
    if key.scope == "graph":
        return [texts[0] if node is graph.outputs[0].node else None for node in graph.nodes]
    if key.scope == "node":
        return texts
    lists = [[texts[value.index] for value in node.outputs] for node in graph.nodes]
    return [None if set(own) == {None} else json.dumps(own) for own in lists]


def _changes(graph: "Graph") -> dict[str, list[str | None]]:
    saving = {key: values for key, values in graph._held.items() if key._save}
    changes = {_attribute(key): _texts(graph, key, values) for key, values in saving.items()}
    if len(changes) < len(saving):
        raise ValueError(f"expected keys of different names to save, got {list(saving)}")
    return changes


def _copies(graph: "Graph", renewed: dict[Function, Function]) -> dict[Node, Node]:
    changes = _changes(graph)
    copies: dict[Node, Node] = {}
    for node in graph.nodes:
        old = node._ir
        operation, annotations = old.operation, old.annotations
        if changes:
            merged = (annotations or {}) | {name: row[node.index] for name, row in changes.items()}
            annotations = {name: text for name, text in merged.items() if text is not None}
        if operation and not changes.keys().isdisjoint(operation.given):
            kept = {name: value for name, value in operation.given.items() if name not in changes}
            operation = Operation(operation.op, kept)
        if operation and renewed:
            operation = with_callees(operation, renewed)
        inputs = tuple([(copies[source], output) for source, output in old.inputs])
        copies[old] = Node(operation, inputs, node.name, annotations)
    return copies


def annotated_copy(graph: "Graph") -> tuple[Entry, ...]:
    """Return the heads of a copy in which every node has a name, and what its keys save."""
    bodies = {body._function: body for body in graph.functions.values() if body._function}
    renewed: dict[Function, Function] = {}
    if any(key._save for body in bodies.values() for key in body._held):
        renewed = {function: function.like(()) for function in bodies}
        for function, body in bodies.items():
            own = _copies(body, renewed)
            renewed[function].parameters = tuple([own[node] for node in function.parameters])
            renewed[function].define([(own[node], output) for node, output in function.results])
    copies = _copies(graph, renewed)
    return tuple([(copies[node], output) for node, output in graph._ir.heads])
