"""Cutting the nodes that a Python function made out of their graph, to be a subgraph."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from mxfront._ir.functions import Function
from mxfront._ir.graph import Entry, Graph, Node, output_name

SCOPE_KEY = "__subgraph_name__"  # The attribute that says in which body a node was made.


class Cut(NamedTuple):
    """A subgraph, and for each of its parameters, the placeholder or outer value it stands for."""

    function: Function
    sources: list[Entry]


def scope_of(node: Node) -> str | None:
    """Return the name of the body in which a node was made."""
    attributes = node.operation.given if node.operation else node.annotations or {}
    name: str | None = attributes.get(SCOPE_KEY)
    return name


def inner_nodes(scope: str, heads: Sequence[Entry], placeholders: Collection[Node]) -> set[Node]:
    """Return the operators' nodes that belong to a body."""
    # Nodes that were loaded or copied there have no mark, but must move with what they read.
    varying = set(placeholders)
    for node in Graph(heads).nodes if placeholders else ():
        if not varying.isdisjoint([source for source, _ in node.inputs]):
            varying.add(node)
    inner: set[Node] = set()
    todo = [node for node, _ in heads]
    while todo:
        node = todo.pop()
        if node.operation and node not in inner and (node in varying or scope_of(node) == scope):
            inner.add(node)
            todo += [source for source, _ in node.inputs]
    return inner


def cut(scope: str, heads: Sequence[Entry], inner: Collection[Node]) -> Cut:
    """Return a copy of the `inner` nodes, in which variables stand for all else that they read."""
    copies = {node: Node(node.operation, (), node.name, node.annotations) for node in inner}
    variables: dict[Entry, Node] = {}

    def translated(entry: Entry) -> Entry:
        node, output = entry
        if node in copies:
            return copies[node], output
        if entry not in variables:
            is_own = node.operation is None and scope_of(node) == scope
            variables[entry] = Node(
                None, (), output_name(entry), node.annotations if is_own else None
            )
        return variables[entry], 0

    for node, copy in copies.items():
        copy.inputs = tuple(map(translated, node.inputs))
    results = list(map(translated, heads))
    parameters = Graph(results).inputs
    _make_names_distinct(parameters)
    sources = {variable: entry for entry, variable in variables.items()}
    function = Function(scope, parameters, len(results), part=True).define(results)
    return Cut(function, [sources[variable] for variable in parameters])


def _make_names_distinct(variables: Sequence[Node]) -> None:
    # MXNet tells a subgraph's inputs apart by their names.
    taken: set[str] = set()
    for position, variable in enumerate(variables):
        while variable.name in taken:
            variable.name += f"-{position}"
        taken.add(variable.name)
