"""Symbol JSON in all its dialects: text to checked plain records, and back."""

import json
from collections.abc import Sequence
from contextlib import suppress
from json.encoder import encode_basestring
from typing import Any, NamedTuple

from mxfront._core.accel import attributes
from mxfront._core.errors import MXNetError
from mxfront._formats.files import impostor

VERSION = 10901  # The MXNet whose dialect we write.
UNVERSIONED = 800
EXTENSION = 1  # Of our own additions: functions, and nodes that MXNet lacks.
MAX_NESTING = 32  # Of subgraphs.
NODE_END = "]\n    }"

_GRAPH_KEYS = {"nodes", "arg_nodes", "heads", "node_row_ptr", "attrs", "functions"}
_CURRENT_NODE_KEYS = {"op", "name", "inputs", "attrs"}
_NODE_KEYS = _CURRENT_NODE_KEYS | {
    "attr",
    "param",
    "backward_source_id",
    "control_deps",
    "subgraphs",
}
_DECODER = json.JSONDecoder(strict=False)  # MXNet allows raw control characters in strings.
# MXNet reads no other escape.
_ESCAPES = str.maketrans({"\r": "\\r", "\n": "\\n", "\t": "\\t", "\\": "\\\\", '"': '\\"'})


class Document(NamedTuple):
    """A graph as it is stored.

    A node is `(op, name, attributes, inputs)`, with the op "null" for a variable. An input or a
    head is a list that starts with a node's index and one of its outputs.
    """

    nodes: list[tuple[str, str, dict[str, str], list[list[int]]]]
    heads: list[list[int]]
    version: int
    subgraphs: dict[int, list["Document"]]  # By the index of their node.
    functions: dict[str, "StoredFunction"]
    np_shape: bool  # It was saved under NumPy's shape semantics.
    is_ordered: bool  # Each node is known to come after its inputs.


class StoredFunction(NamedTuple):
    """A function's body, its parameters' indices there, the form of its results, and its role."""

    body: Document
    parameters: list[int]
    record: tuple[str, str, tuple[str, ...]] | None
    part: bool


def read(data: str | bytes, source: str) -> Document:
    """Parse a graph, and check its structure. Errors name `source`."""
    try:
        return _scanned(data) or _document(_decoded(data))
    except ValueError as error:
        raise MXNetError(f"cannot load the symbol {source}: {error}") from None


def _scanned(data: str | bytes) -> Document | None:
    """Return the graph by the quick way, which leaves odd files and all errors to the other."""
    with suppress(ValueError, RecursionError):
        text = data if type(data) is str else str(data, "ascii") if type(data) is bytes else ""
        if found := attributes.scanned(text, _DECODER.decode):
            records, rest = found[0], _DECODER.raw_decode(found[1])[0]
            if "nodes" not in rest:
                return _document(rest | {"nodes": records}, is_scanned=True)
    return None


def _decoded(data: str | bytes) -> Any:
    if not data:
        raise ValueError("it is empty")
    try:
        text = data if isinstance(data, str) else data.decode(json.detect_encoding(data))
        # Like MXNet, allow anything after the end.
        return _DECODER.raw_decode(text.lstrip("\ufeff \t\r\n"))[0]
    except RecursionError:
        raise ValueError("its JSON is nested too deeply") from None
    except ValueError as error:
        kind = impostor(data[:1024].encode(errors="replace") if isinstance(data, str) else data)
        raise ValueError(f"it is {kind}" if kind else f"it is not valid JSON ({error})") from None


def _document(graph: Any, depth: int = 0, is_scanned: bool = False) -> Document:
    if depth > MAX_NESTING:
        raise ValueError(f"subgraphs are nested more than {MAX_NESTING} deep")
    if not isinstance(graph, dict) or not isinstance(graph.get("nodes"), list):
        raise ValueError("expected a JSON object with a list of 'nodes'")
    version = _version(graph.get("attrs", {}))
    if unknown := graph.keys() - _GRAPH_KEYS:
        raise ValueError(f"unknown key {min(unknown)!r:.80}")
    count = len(graph["nodes"])
    subgraphs = {}

    def checked(index: int, node: Any) -> Any:
        try:
            record = _node(node, count)
            if "subgraphs" in node and (inner := node["subgraphs"]):
                if type(inner) is not list:
                    raise ValueError("expected a list of 'subgraphs'")
                subgraphs[index] = [_document(each, depth + 1) for each in inner]
        except ValueError as error:
            name = node.get("name") if isinstance(node, dict) else None
            raise ValueError(f"node {index} ({name!r:.200}): {error}") from None
        return record

    nodes = graph["nodes"] if is_scanned else attributes.records(graph["nodes"], checked)
    variables = graph.get("arg_nodes")
    if not isinstance(variables, list):
        raise ValueError("expected a list of 'arg_nodes'")
    are_numbers = set(map(type, variables)) <= {int}
    if not are_numbers or (variables and not 0 <= min(variables) <= max(variables) < count):
        raise ValueError(f"an index in 'arg_nodes' is out of range: there are {count} nodes")
    _check_entries(graph.get("heads"), count, "heads")
    functions = graph.get("functions", {})
    if type(functions) is not dict or (functions and depth):
        raise ValueError("expected an object of 'functions', and only at the top")
    stored = {name: _function(name, each) for name, each in functions.items()}
    np_shape = graph.get("attrs", {}).get("is_np_shape", ["int", 0]) != ["int", 0]
    return Document(nodes, graph["heads"], version, subgraphs, stored, np_shape, is_scanned)


def _function(name: str, stored: Any) -> StoredFunction:
    try:
        match stored:
            case {"body": body, "parameters": list(parameters), "part": bool(part), "record": form}:
                document = _document(body, 1)
            case _:
                raise ValueError("expected 'body', 'parameters', 'part' and 'record'")
        variables = [i for i, node in enumerate(document.nodes) if node[0] == "null"]
        if not all(type(i) is int for i in parameters) or sorted(parameters) != variables:
            raise ValueError("expected its parameters to be the variables of its body")
        match form:
            case None if document.heads:
                return StoredFunction(document, parameters, None, part)
            case ["tuple" | "named" as kind, str(tag), list(fields)] if document.heads:
                return StoredFunction(
                    document, parameters, (kind, tag, tuple(map(str, fields))), part
                )
        raise ValueError("its 'record' does not fit its results")
    except ValueError as error:
        raise ValueError(f"function {name!r:.200}: {error}") from None


def _node(node: Any, count: int) -> tuple[str, str, dict[str, str], list[list[int]]]:
    if type(node) is not dict:
        raise ValueError("expected a JSON object")
    op, name, inputs = node.get("op"), node.get("name"), node.get("inputs")
    if type(op) is not str or type(name) is not str:
        raise ValueError("expected strings for 'op' and 'name'")
    if inputs != []:
        _check_entries(inputs, count, "inputs")
    attrs = node.get("attrs", {}) if node.keys() <= _CURRENT_NODE_KEYS else _old_attributes(node)
    if type(attrs) is not dict:
        raise ValueError("expected an object of attributes")
    for key, value in attrs.items():
        if type(value) is not str:
            raise ValueError(f"expected a string for the attribute {key!r:.80}")
    return op, name, attrs, inputs  # type: ignore[return-value]


def _old_attributes(node: dict[str, Any]) -> Any:
    if unknown := node.keys() - _NODE_KEYS:
        raise ValueError(f"unknown key {min(unknown)!r:.80}")
    latest: Any = [{}, *(value for key, value in node.items() if key in ("attr", "attrs"))][-1]
    parameters = node.get("param", {})
    return parameters | latest if type(parameters) is type(latest) is dict else None


def _check_entries(entries: Any, count: int, key: str) -> None:
    if type(entries) is not list:
        raise ValueError(f"expected a list of {key!r}")
    for entry in entries:
        if type(entry) is not list or not 2 <= len(entry) <= 3:
            raise ValueError(f"expected [node, output] or [node, output, version] in {key!r}")
        index, output = entry[0], entry[1]
        if type(index) is not int or type(output) is not int:
            raise ValueError(f"expected integers in {key!r}")
        if not 0 <= index < count or output < 0:
            raise ValueError(
                f"{[index, output]} in {key!r} is out of range: there are {count} nodes"
            )


def _version(attrs: Any) -> int:
    tagged = attrs.get("mxnet_version", ["int", UNVERSIONED]) if isinstance(attrs, dict) else None
    match tagged:
        case ["int", int(version)]:
            if attrs.get("mxfront_format", ["int", EXTENSION]) != ["int", EXTENSION]:
                found = attrs["mxfront_format"]
                raise ValueError(
                    f"it needs a later mxfront: its format is {found!r:.40}, not {EXTENSION}"
                )
            return version
    raise ValueError('expected "mxnet_version": ["int", NUMBER] in the graph\'s attrs')


def quoted(text: str) -> str:
    """Return a JSON string that MXNet can read."""
    return encode_basestring(text) if text.isprintable() else f'"{text.translate(_ESCAPES)}"'


def node_frame(op: str, attrs: dict[str, str]) -> tuple[str, str]:
    """Return the text before a node's name, and that between its name and its inputs.

    Nodes that differ only in those two share it. `NODE_END` follows the inputs.
    """
    pairs = ", ".join([f"{quoted(key)}: {quoted(attrs[key])}" for key in sorted(attrs)])
    line = f'      "attrs": {{{pairs}}},\n' if attrs else ""
    return f'    {{\n      "op": "{op}",\n      "name": ', f',\n{line}      "inputs": ['


def subgraphs_end(subgraphs: Sequence[str]) -> str:
    """Return what takes the place of `NODE_END` in a node with subgraphs."""
    return f'],\n      "subgraphs": [{", ".join(subgraphs)}]\n    }}'


def function_text(name: str, body: str, count: int, record: object, part: bool) -> str:
    """Return one member of "functions". The body's first `count` nodes are its parameters."""
    head = json.dumps({"parameters": list(range(count)), "record": record, "part": part})
    return f'{quoted(name)}: {head[:-1]}, "body": {body}}}'


def ending(functions: Sequence[str], extended: bool, np_shape: bool) -> str:
    """Return what only the outermost graph has."""
    listed = ',\n  "functions": {\n' + ",\n".join(functions) + "\n  }" if functions else ""
    ours = f', "mxfront_format": ["int", {EXTENSION}]' * extended
    mode = '"is_np_shape": ["int", 1], ' * np_shape
    return f'{listed},\n  "attrs": {{{mode}"mxnet_version": ["int", {VERSION}]{ours}}}'


def write(nodes: str, variables: str, first_outputs: str, heads: list[list[int]], end: str) -> str:
    """Return a whole graph, given what `attributes.written` does and any `ending`."""
    return (
        f'{{\n  "nodes": [\n{nodes}\n  ],\n  "arg_nodes": [{variables}],\n'
        f'  "node_row_ptr": [{first_outputs}],\n  "heads": {heads}{end}\n}}'
    )
