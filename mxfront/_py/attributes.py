"""From the attributes of a call to an operation, and between nodes and their text."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.devices import Context
from mxfront._core.hidden_keys import HIDDEN_KEYS
from mxfront._py.array import Entry, Node

CACHE_SIZE = 512  # Operations for each operator.

_EXACT = frozenset({int, str, type(None), type})
_NUMBERS = (float, bool, np.number, np.bool_)
_VALUE_OBJECTS = (np.dtype, Context)

_operation_type: Any = None
_symbols: Any = None


def install(operation_type: Any) -> None:
    """Receive the class that parses attributes, from the operator table."""
    global _operation_type
    _operation_type = operation_type


def install_symbols(policy: Any) -> None:
    """Receive `Symbol`, the stacks `scopes` and `namers`, `general_call` and `set_initializers`."""
    global _symbols
    _symbols = policy


def compose(op: Any, hint: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Return the symbol of a new node, as `mx.sym` does. `kwargs` is used up."""
    return _symbols.general_call(op, hint, args, kwargs)


class _Unfreezable(Exception):
    """A value may change, or has no usable equality, so it cannot be part of a key."""


def _frozen(value: Any) -> Any:
    """Return a key that is equal only for values of equal meaning and text: 1 is not 1.0."""
    kind = type(value)
    if kind in _EXACT:
        return value
    if kind is tuple or kind is list:
        return kind, *map(_frozen, value)
    if isinstance(value, _NUMBERS):
        return kind, value or repr(value)  # -0.0 equals 0.0.
    if isinstance(value, _VALUE_OBJECTS):
        return kind, value
    raise _Unfreezable


def bind(op: Any, given: dict[str, Any]) -> Any:
    """Return the operation for an operator and the values of its attributes."""
    parts: list[Any] = []
    try:
        for name, value in given.items():
            parts += name, value if type(value) in _EXACT else _frozen(value)
    except (_Unfreezable, RecursionError):
        return _operation_type(op, given)
    key, cache = tuple(parts), op.operations
    operation = cache.get(key)
    if operation is None:
        if len(cache) >= CACHE_SIZE:
            cache.clear()
        operation = cache[key] = _operation_type(op, given)
    return operation


def name_of(symbol: Any) -> str | None:
    """The name of the node, or None for a group."""
    heads = symbol._heads
    node = heads[0][0] if len(heads) == 1 else symbol._node
    return None if node is None else node.name


def output_names(entries: Iterable[Entry]) -> list[str]:
    """Return the names that `list_outputs` gives to some outputs."""
    names = []
    for node, output in entries:
        if node.operation is None:
            names.append(str(node.name))
        else:
            own = node.operation.output_names[output]
            names.append(f"{node.name}_{own}" if node.name else own)
    return names


def listed(node: Node) -> dict[str, str]:
    """Return a new dict of a node's attributes, with hidden keys under both their names."""
    text = {} if node.operation is None else node.operation.text.copy()
    if node.annotations:
        text.update(node.annotations)
    if text:
        for key, stored in HIDDEN_KEYS.items():
            if stored in text:
                text[key] = text[stored]
    return text


def listed_by_name(nodes: Sequence[Node]) -> dict[str, dict[str, str]]:
    """Return the attributes of each node that has any. Nodes of one name share an entry."""
    found: dict[str, dict[str, str]] = {}
    texts: dict[tuple[Any, int], dict[str, str]] = {}  # Most nodes have the same as some other.
    for node in nodes:
        key = node.operation, id(node.annotations)
        text = texts.get(key)
        if text is None:
            text = texts[key] = listed(node)
        if text and node.name in found:
            found[node.name].update(text)
        elif text:
            found[node.name] = text.copy()
    return found


def written(
    nodes: Sequence[Node],
    heads: Sequence[Entry],
    frame_of: Callable[[Node], tuple[str, str, str]],
    quoted: Callable[[str], str],
) -> tuple[str, str, str, list[list[int]]]:
    """Return the text within "nodes", "arg_nodes" and "node_row_ptr" of the JSON; and "heads".

    `frame_of` gives the text before a node's name, before its inputs, and after them. It is asked
    once for all the nodes that share their operation and annotations.
    """
    index_of = dict(zip(nodes, range(len(nodes)), strict=True))
    frames: dict[tuple[Any, int], tuple[str, str, str]] = {}
    texts, variables, first_outputs = [], [], [0]
    outputs = 0
    for node, index in index_of.items():
        operation = node.operation
        frame = frames.get((operation, id(node.annotations)))
        if frame is None:
            frame = frames[operation, id(node.annotations)] = frame_of(node)
        start, middle, end = frame
        if operation is None:
            variables.append(index)
            outputs += 1
            texts.append(f"{start}{quoted(node.name)}{middle}{end}")
        else:
            inputs = [f"[{index_of[source]}, {output}, 0]" for source, output in node.inputs]
            for position in operation.mutated:  # The third number counts writes to an input.
                inputs[position] = inputs[position][:-2] + "1]"
            outputs += operation.num_saved
            texts.append(f"{start}{quoted(node.name or '')}{middle}{', '.join(inputs)}{end}")
        first_outputs.append(outputs)
    stored = [[index_of[node], output, 0] for node, output in heads]
    return ",\n".join(texts), str(variables)[1:-1], str(first_outputs)[1:-1], stored


def scanned(text: str, decode: Callable[[str], Any]) -> tuple[list[Any], str] | None:
    """Return the nodes' records, and the JSON of the rest of the graph; or None.

    It need serve only a sound file that lists each node after its inputs. Records may share their
    attributes, which come from `decode`. In Python, it is quickest to leave all the text to `json`.
    """
    return None


def records(stored: list[Any], checked: Callable[[int, Any], Any]) -> list[Any]:
    """Return `(op, name, attributes, inputs)` for each node of symbol JSON.

    `checked` gives that for a node and its index. It need not see a sound node in today's form.
    """
    return list(map(checked, range(len(stored)), stored))


def blank_nodes(records: list[Any]) -> list[Node]:
    """Return a variable with the name of each record."""
    return [array.Node(None, (), record[1]) for record in records]


def restore(
    nodes: list[Node],
    records: list[tuple[str, str, dict[str, str], list[list[int]]]],
    order: Iterable[int],
    singular: Collection[int],
    load: Callable[[int], bool],
) -> None:
    """Fill in blank nodes from their checked records, in some order of their indices.

    `load` does so for one, and says whether its operation and annotations serve for every node
    with the same operator, attributes and number of inputs. It gets all that are `singular`.
    """
    known: dict[tuple[Any, ...], tuple[Any, Any]] = {}
    for index in order:
        node, (op, _, attrs, stored) = nodes[index], records[index]
        key = (op, len(stored), *attrs, *attrs.values())
        found = None if index in singular else known.get(key)
        inputs = None if found is None else _inputs(nodes, stored)
        if found is not None and inputs is not None:
            (node.operation, node.annotations), node.inputs = found, inputs
        elif load(index):
            known[key] = node.operation, node.annotations


def _inputs(nodes: list[Node], stored: list[list[int]]) -> tuple[Entry, ...] | None:
    """Return the entries that a record lists, or None if some node lacks such an output."""
    entries = []
    for entry in stored:
        node, output = nodes[entry[0]], entry[1]
        if output and (node.operation is None or output >= node.operation.num_outputs):
            return None
        entries.append((node, output))
    return tuple(entries)
