"""Graph order, dense numbering, and the inference and gradient sweeps. Nothing here recurses.

In place of a set or a dict, a traversal writes a fresh mark and a position into the nodes. That
is safe only while no other code can run, so it calls no Python and holds back the garbage
collector between writing a mark and last reading it.
"""

from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject_CallObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport uint64_t

from mxfront._cy.array cimport Node

cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()

cdef uint64_t latest_mark = 0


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


cdef inline Node source_of(entry):
    return <Node?>(<tuple?>entry)[0]


cdef inline void put(tuple items, Py_ssize_t position, object item) noexcept:
    Py_INCREF(item)
    PyTuple_SET_ITEM(items, position, item)


def topological(heads, ends=()):
    """Return the nodes behind `heads`, each after its inputs, depth first and left to right.

    It leaves out the nodes `ends`, and does not go on through them.
    """
    cdef Node root = Node(None, tuple(heads)), node, child
    cdef list order = [], path = [root]
    cdef tuple last = tuple(ends)
    cdef Marking marking
    with Marking() as marking:
        for end in last:
            (<Node?>end).mark = marking.mark
        while path:
            node = <Node>path[len(path) - 1]
            # While a node is on the path, its position is that of its next input.
            if node.position == len(node.inputs):
                order.append(path.pop())
                continue
            child = source_of(node.inputs[node.position])
            node.position += 1
            if child.mark != marking.mark:
                child.mark, child.position = marking.mark, 0
                path.append(child)
    order.pop()  # The root.
    return order


def variables(list nodes not None):
    """Return the arguments, and the auxiliary states: the variables that an operator writes to."""
    cdef list arguments = [], auxiliary = []
    cdef Node node
    cdef Marking marking
    with Marking() as marking:
        for node in nodes:
            if node.operation is not None:
                for position in <tuple?>node.operation.mutated:
                    source_of(node.inputs[position]).mark = marking.mark
        for node in nodes:
            if node.operation is None:
                (auxiliary if node.mark == marking.mark else arguments).append(node)
    return arguments, auxiliary


def visible_outputs(list nodes not None):
    """Return every output of `nodes` that is not hidden."""
    cdef list entries = []
    cdef Node node
    cdef Py_ssize_t output, count
    with Marking():  # Collections would only search these new tuples in vain.
        for node in nodes:
            count = 1 if node.operation is None else node.operation.num_visible
            for output in range(count):
                entries.append((node, output))
    return entries


cdef inline Py_ssize_t slot_of(entry) except -1:
    return source_of(entry).position + <Py_ssize_t>(<tuple>entry)[1]


def number(list nodes not None, heads):
    """Give every output a slot, counting from 0 in the order of `nodes`.

    Returns the slots of each node's inputs and then its outputs, those of `heads`, that of each
    variable, and the count.
    """
    cdef list slots = [], results
    cdef dict variable_slots = {}
    cdef tuple own, ends = tuple(heads)
    cdef Py_ssize_t count = 0, inputs, outputs, position
    cdef Node node
    with Marking():
        for node in nodes:
            inputs = len(node.inputs)
            outputs = 1 if node.operation is None else node.operation.num_outputs
            own = PyTuple_New(inputs + outputs)
            for position in range(inputs):
                put(own, position, slot_of(node.inputs[position]))
            for position in range(outputs):
                put(own, inputs + position, count + position)
            slots.append(own)
            if node.operation is None:
                variable_slots[node] = count
            node.position = count
            count += outputs
        results = [slot_of(entry) for entry in ends]
    return slots, results, variable_slots, count


def sweep(list nodes not None, list slots not None, list values not None, deduce):
    """Refine `values`, one for each slot, until no node can add to them.

    After one pass forwards, a node is visited again only when a value beside it has changed.
    Equal operations on equal values are deduced once.
    """
    cdef dict answers = {}
    cdef dict waiting = {}  # For a slot, the nodes that could learn from it.
    cdef list todo = [], woken = [], changes
    cdef Py_ssize_t following = 0, index, position
    cdef tuple own, key
    cdef Node node
    while todo or following < len(nodes):
        if todo:
            index = todo.pop()
        else:
            index = following
            following += 1
        node = nodes[index]
        if node.operation is None:
            continue
        own = slots[index]
        key = PyTuple_New(len(own) + 1)
        put(key, 0, node.operation)
        for position in range(len(own)):
            put(key, position + 1, values[<Py_ssize_t>own[position]])
        answer = answers.get(key)
        if answer is None:
            answer = answers[key] = deduce(node, key[1:])
        changes, settled = answer
        for position, value in changes:
            slot = own[position]
            if values[slot] is not key[position + 1]:
                woken.append(index)  # The slot is two of its inputs, and both claims must hold.
            values[slot] = value
            if waiting:
                woken += waiting.pop(slot, ())
        if not settled:
            for slot in own:
                waiting.setdefault(slot, []).append(index)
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


def backpropagate(F, list nodes not None, dict gradients not None, set wanted not None, frame_of,
                  bint release, parts=None):
    """Turn `gradients`, which starts with those of the heads, into those that are `wanted`."""
    cdef set live = {source_of(entry) for entry in wanted}
    cdef set owned = set() if parts is None else parts.owned
    cdef dict steps = {} if parts is None else parts.steps
    cdef dict waiting = {} if parts is None else parts.waiting
    cdef list incoming
    cdef Node node
    cdef Py_ssize_t output
    cdef bint reached
    live.update(dependent(nodes, live))
    for node in reversed(nodes):
        if node.operation is None:
            continue
        PyErr_CheckSignals()
        if waiting and node in waiting:
            parts.settle(node)
        incoming, reached = [], False
        for output in range(<Py_ssize_t>node.operation.num_outputs):
            entry = (node, output)
            incoming.append(gradients.get(entry) if entry in wanted else gradients.pop(entry, None))
            reached |= incoming[output] is not None
        if reached and node in live:
            frame = node.saved if frame_of is None else frame_of(node)
            step = steps.get(node.operation.op)
            if step is None:
                pull_back(F, node, frame, incoming, gradients, live, owned)
            else:
                step(node, frame, incoming if len(incoming) > 1 else incoming[0], live)
        if release:
            node.saved, node.inputs = None, ()
    for node in list(waiting):
        parts.settle(node)


cdef int pull_back(F, Node node, tuple frame, list incoming, dict gradients, set live,
                   set owned) except -1:
    plan, values = frame
    cdef tuple inputs = node.inputs, targets, places, arguments
    cdef list stand_ins = plan.stand_ins, pool, results
    cdef Py_ssize_t position
    for derivative in <list?>plan.derivatives:
        targets = derivative.targets
        for target in targets:
            if source_of(inputs[target]) in live:
                break
        else:
            continue
        if len(incoming) > 1:
            for position in derivative.reads_gradients:
                if incoming[position] is None:
                    incoming[position] = F.zeros_like(stand_ins[len(inputs) + position])
        pool = [*values, *stand_ins, *incoming, None]
        places = derivative.arguments
        arguments = PyTuple_New(len(places) + 1)
        put(arguments, 0, F)
        for position in range(len(places)):
            put(arguments, position + 1, pool[places[position]])
        result = PyObject_CallObject(derivative.rule, arguments)
        results = [result] if derivative.is_single else derivative.gradients(result)
        for position in range(len(targets)):
            target, term = targets[position], results[position]
            entry = inputs[target]
            if term is not None and source_of(entry) in live:
                if target in plan.stretched:
                    term = F._sum_to(term, stand_ins[target])
                earlier = gradients.get(entry)
                if earlier is None:
                    gradients[entry] = term
                else:
                    gradients[entry] = earlier + term
                    owned.add(entry)
    return 0
