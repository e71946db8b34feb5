"""From the attributes of a call to an operation, and between nodes and their text.

`_py/attributes.py` documents the interface.
"""

from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM

from mxfront._cy.array cimport Node

import numpy as np

from mxfront._core.hidden_keys import HIDDEN_KEYS
from mxfront._core.devices import Context

include "growing.pxi"
include "memo.pxi"

cdef extern from "Python.h":
    Py_ssize_t references "Py_REFCNT"(PyObject* item)
    bint PyUnicode_IS_ASCII(object text)
    void* PyUnicode_DATA(object text)
    Py_ssize_t PyUnicode_GET_LENGTH(object text)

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


cdef inline Node new_node(operation, tuple inputs, name, annotations):
    return Node.__new__(Node, operation, inputs, name, annotations)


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


cpdef object bind(op, dict given):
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
    cdef Memo texts = Memo()  # Most nodes have the same as some other.
    cdef PyObject* key[2]
    cdef Node node
    for each in nodes:
        node = <Node?>each
        key = [<PyObject*>node.operation, <PyObject*>node.annotations]
        text = <dict>texts.get(key, sizeof(key))
        if text is None:
            text = <dict>texts.put(key, sizeof(key), listed(node))
        if text:
            own = text.copy()
            earlier = found.setdefault(node.name, own)
            if earlier is not own:
                earlier.update(text)
    return found


include "composing.pxi"
include "json_writing.pxi"
include "json_reading.pxi"
