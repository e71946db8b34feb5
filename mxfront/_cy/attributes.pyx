"""From the attributes of a call to an operation, and between nodes and their text.

`_py/attributes.py` documents the interface.
"""

from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM

from mxfront._cy.array cimport Node

import numpy as np

from mxfront._core.hidden_keys import HIDDEN_KEYS
from mxfront._core.devices import Context

CACHE_SIZE = 512  # Operations for each operator.

cdef enum:
    MAX_NESTING = 8

cdef tuple NUMBERS = (float, np.number, np.bool_)
cdef tuple VALUE_OBJECTS = (np.dtype, Context)
cdef tuple HIDDEN = tuple(HIDDEN_KEYS.items())
cdef object UNFREEZABLE = object(), YES = object(), NO = object()
cdef object operation_type = None


def install(given):
    """Receive the class that parses attributes, from the operator table."""
    global operation_type
    operation_type = given


cdef inline void put(tuple items, Py_ssize_t position, object item) noexcept:
    Py_INCREF(item)
    PyTuple_SET_ITEM(items, position, item)


cdef object frozen(object value, int depth):
    """Return a key that is equal only for values of equal meaning and text: 1 is not 1.0."""
    cdef Py_ssize_t position
    cdef tuple items, key
    kind = type(value)
    if kind is int or kind is str or value is None or kind is type:
        return value
    if kind is bool:
        return YES if value else NO
    if kind is tuple or kind is list:
        if depth == MAX_NESTING:
            return UNFREEZABLE
        items = tuple(value)
        key = PyTuple_New(len(items) + 1)
        put(key, 0, kind)
        for position in range(len(items)):
            item = frozen(items[position], depth + 1)
            if item is UNFREEZABLE:
                return item
            put(key, position + 1, item)
        return key
    if kind is float or isinstance(value, NUMBERS):
        return kind, value or repr(value)  # -0.0 equals 0.0.
    return (kind, value) if isinstance(value, VALUE_OBJECTS) else UNFREEZABLE


def bind(op, dict given not None):
    """Return the operation for an operator and the values of its attributes."""
    cdef tuple key = PyTuple_New(2 * len(given))
    cdef Py_ssize_t position = 0
    for name, value in given.items():
        item = frozen(value, 0)
        if item is UNFREEZABLE:
            return operation_type(op, given)
        put(key, position, name)
        put(key, position + 1, item)
        position += 2
    cdef dict cache = op.operations
    operation = cache.get(key)
    if operation is None:
        if len(cache) >= CACHE_SIZE:
            cache.clear()
        operation = cache[key] = operation_type(op, given)
    return operation


def name_of(symbol):
    """The name of the node, or None for a group."""
    cdef tuple heads = tuple(symbol._heads)
    cdef Node node = (<tuple?>heads[0])[0] if len(heads) == 1 else symbol._node
    return None if node is None else node.name


def output_names(entries):
    """Return the names that `list_outputs` gives to some outputs."""
    cdef list names = []
    cdef Node node
    for each, output in entries:
        node = <Node?>each
        if node.operation is None:
            names.append(str(node.name))
        else:
            own = node.operation.output_names[output]
            names.append(f"{node.name}_{own}" if node.name else own)
    return names


cpdef dict listed(Node node):
    """Return a new dict of a node's attributes, with hidden keys under both their names."""
    cdef dict text
    if node is None:
        raise TypeError("expected a node")
    if node.operation is None:
        text = {} if node.annotations is None else node.annotations.copy()
    else:
        text = (<dict?>node.operation.text).copy()
        if node.annotations:
            text.update(node.annotations)
    if text:
        for key, stored in HIDDEN:
            if stored in text:
                text[key] = text[stored]
    return text


def listed_by_name(nodes):
    """Return the attributes of each node that has any. Nodes of one name share an entry."""
    cdef dict found = {}, text
    cdef Node node
    for node in nodes:
        text = listed(node)
        if text:
            earlier = found.setdefault(node.name, text)
            if earlier is not text:
                earlier.update(text)
    return found


cdef str inputs_text(Node node, dict index_of):
    cdef list texts = []
    cdef tuple mutated = node.operation.mutated
    cdef Py_ssize_t index, output, writes
    for source, output in node.inputs:
        index, writes = index_of[source], len(mutated) and len(texts) in mutated
        texts.append(f"[{index}, {output}, {writes}]")
    return ", ".join(texts)


def written(nodes, heads, frame_of, quoted):
    """Return each node's text in symbol JSON, and the "arg_nodes", "node_row_ptr" and "heads"."""
    cdef dict index_of = {each: index for index, each in enumerate(nodes)}, frames = {}
    cdef list texts = [], variables = [], first_outputs = [0]
    cdef Py_ssize_t outputs = 0
    cdef str start, middle, end
    cdef Node node
    for each, index in index_of.items():
        node = <Node?>each
        key = node.operation, <size_t><PyObject*>node.annotations
        frame = frames.get(key)
        if frame is None:
            frame = frames[key] = frame_of(node)
        start, middle, end = frame
        if node.operation is None:
            variables.append(index)
            outputs += 1
            texts.append(f"{start}{name_text(node.name, quoted)}{middle}{end}")
        else:
            outputs += node.operation.num_saved
            name, inputs = name_text(node.name or "", quoted), inputs_text(node, index_of)
            texts.append(f"{start}{name}{middle}{inputs}{end}")
        first_outputs.append(outputs)
    return texts, variables, first_outputs, [[index_of[each], output, 0] for each, output in heads]


cdef inline str name_text(name, quoted):
    """Return `quoted(name)`, which for most names only puts them between quotes."""
    cdef Py_UCS4 letter
    if type(name) is not str:
        return quoted(name)
    for letter in <str>name:
        if letter < " " or letter > "~" or letter in '"\\':
            return quoted(name)
    return f'"{<str>name}"'


def records(list stored not None, checked):
    """Return `(op, name, attributes, inputs)` for each node of symbol JSON."""
    cdef Py_ssize_t index
    count = len(stored)
    return [sound_record(node, count) or checked(index, node) for index, node in enumerate(stored)]


cdef tuple sound_record(given, count):
    """Return a node's record, or None unless it is in today's form and has no fault."""
    if type(given) is not dict:
        return None
    cdef dict node = <dict>given
    op, name, inputs = node.get("op"), node.get("name"), node.get("inputs")
    attrs = {} if len(node) == 3 else node.get("attrs") if len(node) == 4 else None
    if not (type(op) is type(name) is str and type(inputs) is list and type(attrs) is dict):
        return None
    for text in (<dict>attrs).values():
        if type(text) is not str:
            return None
    for entry in <list>inputs:
        if type(entry) is not list or not 2 <= len(<list>entry) <= 3:
            return None
        index, output = (<list>entry)[0], (<list>entry)[1]
        if not (type(index) is type(output) is int and 0 <= index < count and output >= 0):
            return None
    return op, name, attrs, inputs


def restore(list nodes not None, list records not None, order, singular, load):
    """Fill in blank nodes from their checked records, in some order of their indices."""
    cdef dict known = {}, attrs
    cdef list stored
    cdef tuple key, inputs
    cdef Py_ssize_t position
    cdef Node node
    for index in order:
        node = <Node?>nodes[index]
        op, _, attrs, stored = records[index]
        key, position = PyTuple_New(2 + 2 * len(attrs)), 2
        put(key, 0, op)
        put(key, 1, len(stored))
        for name, text in attrs.items():
            put(key, position, name)
            put(key, position + 1, text)
            position += 2
        found = None if index in singular else known.get(key)
        inputs = None if found is None else inputs_of(nodes, stored)
        if inputs is not None:
            (node.operation, node.annotations), node.inputs = found, inputs
        elif load(index):
            known[key] = node.operation, node.annotations


cdef tuple inputs_of(list nodes, list stored):
    """Return the entries that a record lists, or None if some node lacks such an output."""
    cdef list entries = []
    cdef Node node
    for entry in stored:
        node, output = <Node?>nodes[entry[0]], entry[1]
        if output and (node.operation is None or output >= node.operation.num_outputs):
            return None
        entries.append((node, output))
    return tuple(entries)
