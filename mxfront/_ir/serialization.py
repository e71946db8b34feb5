"""Graphs to and from symbol JSON, with the upgrades that files from old MXNets need."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

from mxfront._core.accel import attributes, traversal
from mxfront._core.collector import collector_paused
from mxfront._core.errors import MXNetError
from mxfront._core.hidden_keys import HIDDEN_KEYS, stored_key
from mxfront._core.modes import modes
from mxfront._formats import symbol_json
from mxfront._ir import control
from mxfront._ir.functions import CALLERS, Callee, Function, Record, callees
from mxfront._ir.graph import Entry, Graph, Node, own_variable, set_initializers
from mxfront._ir.inference import declared_dtype, declared_shape, shape_from_mxnet, shape_to_mxnet
from mxfront._ir.values import check_storable
from mxfront._ops.cross_entropy import _picked_log_softmax
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Operator, Table, find
from mxfront._ops.rules import AUTOMATIC_CAST, OBSOLETE, UNEVEN_PADDING

# The attributes that are stored as a node's "subgraphs", in order.
SUBGRAPHS: Table[tuple[str, ...]] = Table()
# Given a node, returns it if MXNet can load it, or else an equivalent that it can, or else None.
FOR_MXNET: Table[Callable[[Node], Node | None]] = Table()
_AUXILIARY_INPUTS_SINCE = 900
_INITIALIZERS_SINCE = 904
_HIDDEN_SUFFIXES = tuple(f"_{key}" for key in HIDDEN_KEYS)


def without_automatic_casts(graph: Graph) -> Graph:
    """Return a graph whose nodes read past mixed precision's casts. One that is an output stays."""
    if not any(operation.op in AUTOMATIC_CAST for operation in traversal.samples(graph.nodes)):
        return graph
    casts = {n for n in graph.nodes if n.operation and n.operation.op in AUTOMATIC_CAST}
    copies: dict[Node, Node] = {}
    for node in graph.nodes:
        inputs = [copies[n].inputs[i] if n in casts else (copies[n], i) for n, i in node.inputs]
        copies[node] = Node(node.operation, tuple(inputs), node.name, node.annotations)
    return Graph([(copies[node], output) for node, output in graph.heads])


@collector_paused()
def to_json(graph: Graph, to_show: bool = False) -> str:
    """Return a graph as JSON. MXNet 1.9.1 loads it, unless it needs our extension.

    JSON that is only `to_show` has the graph's very nodes, and none that are added for MXNet.
    """
    return _Writer(to_show).text(graph.nodes, graph.heads, outermost=True)


def _for_mxnet(op: Operator) -> Callable[[Node], Node | None] | None:
    if op not in UNEVEN_PADDING:
        return FOR_MXNET.get(op)
    from mxfront._ir.mxnet_padding import evenly_padded  # It brings in the geometry of windows.

    return evenly_padded


@FOR_MXNET.rule(_picked_log_softmax)
def _(node: Node) -> Node:
    """An eager loss puts this on the tape, from which `autograd.get_symbol` makes a graph."""
    (scores, index), attrs = node.inputs, node.operation.attrs
    logs = Node(bind(find("log_softmax"), {"axis": attrs["axis"]}), (scores,), f"{node.name}_logs")
    picking = bind(find("pick"), {"axis": attrs["axis"], "mode": attrs["mode"], "keepdims": True})
    return Node(picking, ((logs, 0), index), node.name, node.annotations)


def _check_storable(operation: Operation) -> None:
    if operation.op is control.CONSTANT and not operation.attrs["value"].is_storable():
        raise MXNetError(f"a saved graph cannot hold {operation.attrs['value']!r:.80}")
    if operation.op is control.APPLY:
        try:
            check_storable(operation.attrs["primitive"], operation.attrs["detail"])
        except ValueError as error:
            raise MXNetError(str(error)) from None


class _Writer:
    def __init__(self, to_show: bool) -> None:
        self._to_show = to_show
        self._names: dict[Function, str] = {}
        self._waiting: list[Function] = []
        self._uses: Counter[str] = Counter()
        self._extended = False

    def text(self, nodes: list[Node], heads: Sequence[Entry], outermost: bool = False) -> str:
        nodes, heads = self._for_mxnet(nodes, heads)
        texts, variables, first_outputs, entries = attributes.written(
            nodes, heads, self._frame, symbol_json.quoted
        )
        ending = ""
        if outermost:
            ending = symbol_json.ending(self._functions(), self._extended, modes.np_shape)
        return symbol_json.write(texts, variables, first_outputs, entries, ending)

    def _for_mxnet(
        self, nodes: list[Node], heads: Sequence[Entry]
    ) -> tuple[list[Node], Sequence[Entry]]:
        """Respell the nodes that MXNet could not load as they are."""
        rewrites = {
            operation: rewrite
            for operation, node in traversal.samples(nodes).items()
            if (rewrite := _for_mxnet(operation.op)) and rewrite(node) is not node
        }
        if self._to_show or not rewrites:
            return nodes, heads
        copies: dict[Node, Node] = {}
        for node in nodes:
            inputs = tuple([(copies[source], output) for source, output in node.inputs])
            copy = Node(node.operation, inputs, node.name, node.annotations)
            respelt = rewrites[node.operation](copy) if node.operation in rewrites else copy
            self._extended |= respelt is None
            copies[node] = respelt or copy
        ends = [(copies[node], output) for node, output in heads]
        leading = [copies[node] for node in takewhile(lambda node: node.operation is None, nodes)]
        return list(dict.fromkeys([*leading, *Graph(ends).nodes])), ends

    def _frame(self, node: Node) -> tuple[str, str, str]:
        operation, end = node.operation, symbol_json.NODE_END
        if operation is None:
            return *symbol_json.node_frame("null", node.annotations or {}), end
        _check_storable(operation)
        attrs = operation.text | (node.annotations or {})
        self._extended |= operation.op in control.INSTRUCTIONS
        if operation.op in SUBGRAPHS:
            bodies = [operation.attrs[key].graph for key in SUBGRAPHS[operation.op]]
            end = symbol_json.subgraphs_end([self.text(body.nodes, body.heads) for body in bodies])
            attrs = {key: text for key, text in attrs.items() if key not in SUBGRAPHS[operation.op]}
        elif operation.op in CALLERS:
            attrs |= {key: self._name(function) for key, function in callees(operation).items()}
        return *symbol_json.node_frame(operation.op.name, attrs), end

    def _name(self, function: Function) -> str:
        if function not in self._names:
            stem = function.name.partition("#")[0]
            self._uses[stem] += 1
            self._names[function] = stem + f"#{self._uses[stem]}" * (self._uses[stem] > 1)
            self._waiting.append(function)
        return self._names[function]

    def _functions(self) -> list[str]:
        texts = []
        for function in self._waiting:  # Writing a body may add to the list.
            nodes = list(dict.fromkeys([*function.parameters, *function.graph.nodes]))
            body, count = self.text(nodes, function.results), len(function.parameters)
            name = self._names[function]
            texts.append(
                symbol_json.function_text(name, body, count, function.record, function.part)
            )
        return texts


@collector_paused()
def from_json(data: str | bytes, source: str) -> tuple[Entry, ...]:
    """Return the heads of a stored graph. Errors name `source` and the node."""
    document = symbol_json.read(data, source)
    version = document.version
    if version > symbol_json.VERSION:
        logging.getLogger("mxfront").warning("%s was saved by a later MXNet (%d)", source, version)
    # Functions call each other, so all exist before any body is read.
    bodies = {
        name: attributes.blank_nodes(stored.body.nodes)
        for name, stored in document.functions.items()
    }
    module = {
        name: Function(
            name,
            [bodies[name][index] for index in stored.parameters],
            len(stored.body.heads),
            stored.record and Record(*stored.record),
            part=stored.part,
        )
        for name, stored in document.functions.items()
    }
    place = ""
    try:
        for name, stored in document.functions.items():
            place = f"function {name!r:.200}: "
            module[name].define(_load(stored.body, bodies[name], version, module))
        place = ""
        nodes = attributes.blank_nodes(document.nodes)
        heads = _load(document, nodes, version, module)
    except MXNetError as error:
        raise MXNetError(f"cannot load the symbol {source}: {place}{error}") from None
    if modes.np_shape and not document.np_shape:
        _respell_unknown_sizes(nodes)
    return heads


def _respell_unknown_sizes(nodes: list[Node]) -> None:
    """Turn the variables' declared shapes into NumPy mode's notation."""
    for node in nodes:
        if not node.operation and node.annotations and (text := node.annotations.get("__shape__")):
            shape = None if text == "None" else shape_from_mxnet(text, np_shape=False)
            node.annotations = node.annotations | {"__shape__": str(shape_to_mxnet(shape, True))}


def _load(
    document: symbol_json.Document, nodes: list[Node], version: int, module: dict[str, Function]
) -> tuple[Entry, ...]:
    def load(index: int) -> bool:
        node, (name, _, attrs, inputs) = nodes[index], document.nodes[index]
        attrs = attrs.copy()  # Other records may have the same.
        try:
            if name != "null":
                op, subgraphs = find(name), document.subgraphs.get(index, [])
                if op in CALLERS or subgraphs:
                    attrs = attrs | _callees(op, attrs, subgraphs, version, module)
                is_plain = _load_operator(node, op, attrs, _entries(nodes, inputs), version)
                return is_plain and not subgraphs
            if inputs:
                raise MXNetError("a variable cannot have inputs")
            if attrs:
                _load_variable(node, attrs)
        except MXNetError as error:
            raise MXNetError(f"node {index} ({node.name!r:.200}): {error}") from None
        return True

    attributes.restore(nodes, document.nodes, _inputs_first(document), document.subgraphs, load)
    try:
        return _entries(nodes, document.heads)
    except MXNetError as error:
        raise MXNetError(f"its heads: {error}") from None


def _callees(
    op: Operator,
    attrs: dict[str, str],
    subgraphs: list[symbol_json.Document],
    version: int,
    module: dict[str, Function],
) -> dict[str, Any]:
    keys = SUBGRAPHS.get(op, ())
    if len(keys) != len(subgraphs):
        raise MXNetError(f"{op.name}: expected {len(keys)} subgraphs, got {len(subgraphs)}")
    found = {}
    for key, subgraph in zip(keys, subgraphs, strict=True):
        heads = _load(subgraph, attributes.blank_nodes(subgraph.nodes), version, module)
        if not heads:
            raise MXNetError(f"{op.name}: its subgraph {key} has no outputs")
        found[key] = Function(key, Graph(heads).inputs, len(heads), part=True).define(heads)
    named = (key for key, kind in op.attributes.items() if kind.annotation is Callee)
    return {key: module.get(attrs[key], attrs[key]) for key in named if key in attrs} | found


def _inputs_first(document: symbol_json.Document) -> Sequence[int]:
    records = document.nodes
    is_forward = (entry[0] < index for index, record in enumerate(records) for entry in record[3])
    if document.is_ordered or all(is_forward):
        return range(len(records))
    from graphlib import CycleError, TopologicalSorter

    sources = {index: [entry[0] for entry in record[3]] for index, record in enumerate(records)}
    try:
        return list(TopologicalSorter(sources).static_order())
    except CycleError as error:
        index = error.args[1][0]
        raise MXNetError(f"node {index} ({records[index][1]!r:.200}) is part of a cycle") from None


def _entries(nodes: list[Node], stored: list[list[int]]) -> tuple[Entry, ...]:
    entries = tuple([(nodes[entry[0]], entry[1]) for entry in stored])
    for node, output in entries:
        if output and (node.operation is None or output >= node.operation.num_outputs):
            raise MXNetError(f"output {output} of {node.name!r:.200} is out of range")
    return entries


def _load_variable(node: Node, attrs: dict[str, str]) -> None:
    if not HIDDEN_KEYS.keys().isdisjoint(attrs):
        attrs = {stored_key(key): value for key, value in attrs.items()}
    node.annotations = attrs
    if "__shape__" in attrs or "__dtype__" in attrs:
        declared_shape(node)
        declared_dtype(node)


def _load_operator(
    node: Node, op: Operator, attrs: dict[str, Any], inputs: tuple[Entry, ...], version: int
) -> bool:
    """Fill in an operator's node, and say whether that left its inputs as they were."""
    for_inputs = {}
    if version < symbol_json.VERSION:
        for_inputs = {key: attrs.pop(key) for key in list(attrs) if key.endswith(_HIDDEN_SUFFIXES)}
        since, key, value = OBSOLETE.get(op, (0, "", ""))
        if version < since and attrs.get(key) == value:
            del attrs[key]
    is_plain = not for_inputs and version >= _INITIALIZERS_SINCE
    if op.counts_inputs:
        attrs.setdefault("num_args", str(len(inputs)))
    operation = bind(op, attrs)
    if version < _AUXILIARY_INPUTS_SINCE:
        missing = operation.declared_inputs[len(inputs) :]
        inputs += tuple(own_variable(operation, node.name, role) for role in missing)
    if len(inputs) != operation.arity:
        operation.input_names(len(inputs))
    _check_storable(operation)
    if for_inputs and (left := _hand_to_inputs(for_inputs, operation.declared_inputs, inputs)):
        operation = bind(op, attrs | left)
    if version < _INITIALIZERS_SINCE:
        set_initializers(operation, inputs)
    node.operation, node.inputs = operation, inputs
    return is_plain


def _hand_to_inputs(
    attrs: dict[str, str], roles: Sequence[str], inputs: Sequence[Entry]
) -> dict[str, str]:
    """Move each attribute such as `weight_lr_mult` to its variable, and return the others."""
    for role, (variable, _) in zip(roles, inputs, strict=False):
        for key, stored in HIDDEN_KEYS.items():
            if variable.operation is None and f"{role}_{key}" in attrs:
                moved = {stored: attrs.pop(f"{role}_{key}")}
                variable.annotations = (variable.annotations or {}) | moved
    return attrs
