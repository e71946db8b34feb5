# Part of `traversal`: the sweep of gradients, from a graph's heads back to its variables.

from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject_CallObject


@cython.final
cdef class Live:
    """The nodes from which a wanted entry can be reached, among some nodes and their sources.

    It keeps those that are not, which on a long tape are far fewer.
    """

    cdef set dead

    def __cinit__(self, list nodes not None, set wanted not None):
        cdef Node node, source
        cdef Marking marking
        self.dead = set()
        with Marking() as marking:
            for entry in wanted:
                source_of(entry).mark = marking.mark
            for node in nodes:
                for entry in node.inputs:
                    source = source_of(entry)
                    if source.mark == marking.mark:
                        node.mark = marking.mark
                    else:
                        self.dead.add(source)
                if node.mark != marking.mark:
                    self.dead.add(node)

    def __contains__(self, node):
        return node not in self.dead


def recorded(heads):
    """Return the nodes behind `heads` in order, the variables among them, and if all are whole."""
    cdef list nodes = topological(heads), leaves = []
    cdef bint is_whole = True
    cdef Node node
    for node in nodes:
        if node.saved is None:
            is_whole &= node.operation is None
        elif node.operation is None:
            leaves.append(node)
    return nodes, leaves, is_whole


def backpropagate(F, list nodes not None, dict gradients not None, set wanted not None, frame_of,
                  bint release, parts=None, deliver=None):
    """Turn `gradients`, which starts with those of the heads, into those that are `wanted`."""
    cdef Live live = Live(nodes, wanted)
    cdef set owned = set() if parts is None else parts.owned
    steps = {} if parts is None else parts.steps
    cdef dict waiting = {} if parts is None else parts.waiting
    cdef list incoming, entries
    cdef Node node
    cdef Py_ssize_t output
    cdef bint reached
    for node in reversed(nodes):
        if waiting and node in waiting:
            parts.settle(node)
        if node.operation is None:
            if deliver is not None and (node, 0) in wanted:
                deliver(node.saved, [gradients.pop((node, 0), None)])
            continue
        PyErr_CheckSignals()
        incoming, entries, reached = [], [], False
        for output in range(<Py_ssize_t>node.operation.num_outputs):
            entry = (node, output)
            if entry in wanted:
                incoming.append(gradients.get(entry))
            else:
                incoming.append(gradients.pop(entry, None))
                entries.append(entry)
            reached |= incoming[output] is not None
        if reached and node not in live.dead:
            frame = node.saved if frame_of is None else frame_of(node)
            step = steps.get(node.operation.op)
            if step is None:
                pull_back(F, node, frame, incoming, gradients, live.dead, owned)
            else:
                step(parts, node, frame, incoming if len(incoming) > 1 else incoming[0], live)
            frame = None
        for entry in entries:
            owned.discard(entry)
        incoming = None
        if release:
            node.saved, node.inputs = None, ()
    for node in list(waiting):
        parts.settle(node)


cdef inline object pooled(place, list values, list stand_ins, list incoming):
    """Return what is at a place of a rule's pool. Few rules need the pool itself to be made."""
    cdef Py_ssize_t position = place if type(place) is int else -1
    if 0 <= position < len(values):
        return values[position]
    if len(values) <= position < len(values) + len(stand_ins):
        return stand_ins[position - len(values)]
    if 0 <= position - len(values) - len(stand_ins) < len(incoming):
        return incoming[position - len(values) - len(stand_ins)]
    return [*values, *stand_ins, *incoming, None][place]


cdef int pull_back(F, Node node, tuple frame, list incoming, dict gradients, set dead,
                   set owned) except -1:
    plan, values = frame
    cdef tuple inputs = node.inputs, targets, places, arguments
    cdef list stand_ins = plan.stand_ins, results
    cdef Py_ssize_t position
    stretched = plan.stretched
    for derivative in <list?>plan.derivatives:
        targets = derivative.targets
        for target in targets:
            if source_of(inputs[target]) not in dead:
                break
        else:
            continue
        if len(incoming) > 1:
            for position in derivative.reads_gradients:
                if incoming[position] is None:
                    incoming[position] = F.zeros_like(stand_ins[len(inputs) + position])
        places = derivative.arguments
        arguments = PyTuple_New(len(places) + 1)
        put(arguments, 0, F)
        for position in range(len(places)):
            put(arguments, position + 1, pooled(places[position], values, stand_ins, incoming))
        result = PyObject_CallObject(derivative.rule, arguments)
        results = [result] if derivative.is_single else derivative.gradients(result)
        for position in range(len(targets)):
            target, term = targets[position], results[position]
            entry = inputs[target]
            if term is not None and source_of(entry) not in dead:
                if target in stretched:
                    term = F._sum_to(term, stand_ins[target])
                earlier = gradients.get(entry)
                if earlier is None:
                    gradients[entry] = term
                else:
                    gradients[entry] = earlier + term
                    owned.add(entry)
    return 0
