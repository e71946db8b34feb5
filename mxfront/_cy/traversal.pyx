"""Graph order, dense numbering, and the inference and gradient sweeps. Nothing here recurses.

In place of a set or a dict, a traversal writes a fresh mark and a position into the nodes. That
is safe only while no other code can run, so it calls no Python and holds back the garbage
collector between writing a mark and last reading it.
"""

cimport cython
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE, PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport uint64_t

from mxfront._cy.array cimport Node

include "growing.pxi"
include "memo.pxi"

cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()

cdef uint64_t latest_mark = 0


@cython.final
cdef class Marking:
    """A `with` block within which one mark is this traversal's own."""

    cdef uint64_t mark
    cdef bint was_collecting

    def __enter__(self):
        global latest_mark
        self.was_collecting = PyGC_Disable()
        latest_mark += 1
        self.mark = latest_mark
        return self

    def __exit__(self, *exception):
        if self.was_collecting:
            PyGC_Enable()


@cython.final
cdef class Facts:
    """What a traversal needs to know of an operation."""

    cdef Py_ssize_t outputs, visible
    cdef tuple mutated


cdef Facts OF_VARIABLES = Facts()
OF_VARIABLES.outputs, OF_VARIABLES.visible, OF_VARIABLES.mutated = 1, 1, ()


cdef inline Facts facts_of(Node node, Memo known):
    if node.operation is None:
        return OF_VARIABLES
    cdef PyObject* key = <PyObject*>node.operation
    cdef Facts facts = <Facts>known.get(&key, sizeof(key))
    if facts is None:
        facts = <Facts>known.put(&key, sizeof(key), Facts())
        facts.outputs, facts.visible = node.operation.num_outputs, node.operation.num_visible
        facts.mutated = node.operation.mutated
    return facts


cdef int not_an_entry() except -1:  # Apart, so that the C compiler inlines its caller.
    raise TypeError("expected a node and one of its outputs")


cdef inline PyObject* source_in(PyObject* entry) except NULL:
    if type(<object>entry) is not tuple or PyTuple_GET_SIZE(<object>entry) != 2:
        not_an_entry()
    cdef PyObject* source = PyTuple_GET_ITEM(<object>entry, 0)
    if type(<object>source) is not Node:
        not_an_entry()
    return source


cdef inline Node source_of(entry):
    return <Node>source_in(<PyObject*>entry)


cdef inline void put(tuple items, Py_ssize_t position, object item) noexcept:
    Py_INCREF(item)
    PyTuple_SET_ITEM(items, position, item)


cpdef list topological(heads, ends=()):
    """Return the nodes behind `heads`, each after its inputs, depth first and left to right.

    It leaves out the nodes `ends`, and does not go on through them.
    """
    cdef Node root = Node(None, tuple(heads))
    cdef PyObject* node = <PyObject*>root
    cdef PyObject* child
    cdef list order = []
    cdef tuple last = tuple(ends)
    cdef Growing path = Growing()  # The nodes that lead to `node`, which `root` keeps alive.
    cdef Marking marking
    with Marking() as marking:
        for end in last:
            (<Node?>end).mark = marking.mark
        while True:
            # While a node is on the path, its position is that of its next input.
            if (<Node>node).position < len((<Node>node).inputs):
                child = source_in(PyTuple_GET_ITEM((<Node>node).inputs, (<Node>node).position))
                (<Node>node).position += 1
                if (<Node>child).mark != marking.mark:
                    (<Node>child).mark, (<Node>child).position = marking.mark, 0
                    if len((<Node>child).inputs):
                        path.add(&node, sizeof(node))
                        node = child
                    else:
                        order.append(<object>child)
            elif path.size:
                order.append(<object>node)
                path.size -= sizeof(node)
                node = (<PyObject**>(path.data + path.size))[0]
            else:
                break
    return order


def variables(list nodes not None):
    """Return the arguments, and the auxiliary states: the variables that an operator writes to."""
    cdef list found = [], arguments = [], auxiliary = []
    cdef Memo known = Memo()
    cdef Node node
    cdef Marking marking
    with Marking() as marking:
        for node in nodes:
            if node.operation is None:
                found.append(node)
            else:
                for position in facts_of(node, known).mutated:
                    source_of(node.inputs[position]).mark = marking.mark
        for node in found:
            (auxiliary if node.mark == marking.mark else arguments).append(node)
    return arguments, auxiliary


def samples(list nodes not None):
    """Return one of the nodes for each of their operations."""
    cdef dict found = {}
    cdef Node node
    for node in nodes:
        if node.operation is not None:
            found[node.operation] = node
    return found


def visible_outputs(list nodes not None):
    """Return every output of `nodes` that is not hidden."""
    cdef list entries = []
    cdef Memo known = Memo()
    cdef Node node
    cdef Marking marking
    cdef Py_ssize_t output
    with Marking() as marking:
        # Most are some node's input already, and sharing those spares the collector new objects.
        for node in nodes:
            node.mark, node.position = marking.mark, len(entries)
            for _ in range(facts_of(node, known).visible):
                entries.append(node)  # It holds the place of its entry.
            for entry in node.inputs:
                output = slot_of(entry, marking)
                if 0 <= output < len(entries) and entries[output] is source_of(entry):
                    entries[output] = entry
        for output in range(len(entries)):
            if type(entries[output]) is Node:
                node = <Node>entries[output]
                entries[output] = (node, output - node.position)
    return entries


def names(list nodes not None):
    """Return the name of each node."""
    return [(<Node?>node).name for node in nodes]


def named(variables, given):
    """Return those of some variables whose names are keys of `given`."""
    return [node for node in variables if (<Node?>node).name in given]


def annotated(variables, key):
    """Return those of some variables that have an annotation."""
    return [node for node in variables if key in ((<Node?>node).annotations or ())]


def at_variables(list values not None, dict slots not None, list variables not None):
    """Return the value at the slot of each variable."""
    return [values[slots[node]] for node in variables]


cdef inline Py_ssize_t slot_of(entry, Marking marking) except -1:
    cdef PyObject* source = source_in(<PyObject*>entry)
    if (<Node>source).mark != marking.mark:
        raise KeyError(<object>source)
    return (<Node>source).position + <Py_ssize_t><object>PyTuple_GET_ITEM(entry, 1)


def number(list nodes not None, heads):
    """Give every output a slot, counting from 0 in the order of `nodes`.

    Returns the slots of `heads`, that of each variable, and the count.
    """
    cdef dict variable_slots = {}
    cdef tuple ends = tuple(heads)
    cdef Py_ssize_t count = 0
    cdef Memo known = Memo()
    cdef Node node
    cdef Marking marking
    with Marking() as marking:
        for node in nodes:
            if node.operation is None:
                variable_slots[node] = count
            node.mark, node.position = marking.mark, count
            count += facts_of(node, known).outputs
        return [slot_of(entry, marking) for entry in ends], variable_slots, count


@cython.final
cdef class Slots:
    """Those of each node's inputs and then its outputs, in a row, and where each node's start."""

    cdef Growing row, starts

    def __cinit__(self, list nodes not None):
        cdef Py_ssize_t count = 0
        cdef Memo known = Memo()
        cdef Node node
        cdef Marking marking
        self.row, self.starts = Growing(), Growing()
        self.starts.add_word(0)
        with Marking() as marking:
            for node in nodes:
                for entry in node.inputs:
                    self.row.add_word(slot_of(entry, marking))
                node.mark, node.position = marking.mark, count
                for _ in range(facts_of(node, known).outputs):
                    self.row.add_word(count)
                    count += 1
                self.starts.add_word(self.row.size // sizeof(Py_ssize_t))

    cdef inline Py_ssize_t* of(self, Py_ssize_t index) noexcept:
        return self.row.words() + self.starts.words()[index]

    cdef inline Py_ssize_t count(self, Py_ssize_t index) noexcept:
        return self.starts.words()[index + 1] - self.starts.words()[index]


def slots(list nodes not None):
    """Return the slots that `number` gives to each node's inputs and then its outputs."""
    cdef Slots table = Slots(nodes)
    cdef list found = []
    cdef tuple own
    cdef Py_ssize_t index, position
    with Marking():
        for index in range(len(nodes)):
            own = PyTuple_New(table.count(index))
            for position in range(len(own)):
                put(own, position, table.of(index)[position])
            found.append(own)
    return found


def sweep(list nodes not None, list values not None, deduce):
    """Refine `values`, one for each slot, until no node can add to them.

    After one pass forwards, a node is visited again only when a value beside it has changed.
    Equal operations on equal values are deduced once.
    """
    cdef Slots table = Slots(nodes)
    cdef Memo answers = Memo()
    cdef dict equals = {}  # Equal values become one object, so that its address stands for them.
    cdef dict waiting = {}  # For a slot, the nodes that could learn from it.
    cdef list todo = [], woken = [], changes
    cdef Py_ssize_t following = 0, end = len(nodes), index, position, count, slot
    cdef Py_ssize_t* own
    cdef Growing key = Growing()
    cdef Node node
    for slot in range(len(values)):
        if values[slot] is not None:
            values[slot] = equals.setdefault(values[slot], values[slot])
    while todo or following < end:
        if todo:
            index = todo.pop()
        else:
            index = following
            following += 1
        node = nodes[index]
        if node.operation is None:
            continue
        own, count, key.size = table.of(index), table.count(index), 0
        for position in range(count):
            value = values[own[position]]
            key.add_word(<Py_ssize_t><PyObject*>value)
        key.add_word(<Py_ssize_t><PyObject*>node.operation)
        answer = answers.get(key.data, key.size)
        if answer is None:
            changes, settled = deduce(node, tuple([values[slot] for slot in own[:count]]))
            changes = [(place, equals.setdefault(new, new)) for place, new in changes]
            answer = answers.put(key.data, key.size, (changes, settled, node.operation))
        changes, settled, _ = <tuple>answer
        for position, value in changes:
            if not 0 <= position < count:
                raise IndexError("a node has no such slot")
            slot = own[position]
            if values[slot] is not <object><PyObject*>key.words()[position]:
                woken.append(index)  # The slot is two of its inputs, and both claims must hold.
            values[slot] = value
            if waiting:
                woken += waiting.pop(slot, ())
        if not settled:
            for position in range(count):
                waiting.setdefault(own[position], []).append(index)
        if woken:
            todo += sorted(set(woken), reverse=True)
            woken.clear()


def dependent(list nodes not None, sources):
    """Return those of some nodes in order that are computed from any of the nodes `sources`."""
    cdef list found = []
    cdef tuple first = tuple(sources)
    cdef Node node
    cdef Marking marking
    with Marking() as marking:
        for source in first:
            (<Node?>source).mark = marking.mark
        for node in nodes:
            for entry in node.inputs:
                if source_of(entry).mark == marking.mark:
                    node.mark = marking.mark
                    found.append(node)
                    break
    return found


include "backpropagation.pxi"
