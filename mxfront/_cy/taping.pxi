# Part of `dispatch`: putting a call on the tape.
#
# The cycle collector would search a long tape again and again, so it is not told of a node from
# which no way leads back to an array's place on the tape: such a node is in no cycle. A variable's
# node is one (see `ndarray._tape.Leaf`). A node that holds objects of the user's is not, and
# neither is any that is computed from it.

from mxfront._cy.array cimport Node, held

cdef extern from "Python.h":
    bint is_tracked "PyObject_GC_IsTracked"(object item)
    void untrack "PyObject_GC_UnTrack"(void* item)

# On the tape, the source of every input that needs no gradient.
CONSTANT = (Node(None, ()), 0)

cdef tuple constant = CONSTANT


def record(operation, inputs, outputs):
    """Put on the tape that `operation` gave `outputs`, which were obtained in some other way."""
    cdef tuple sources = tuple(inputs)
    if any_recorded(sources):
        prepared = prepare(operation, sources, outputs[0]._dialect, outputs[0]._context)
        put_on_tape(prepared, sources, list(outputs))


cdef inline tuple entry_of(source):
    """Return the place on the tape from which an input's gradient flows on, or the constant."""
    if not isinstance(source, Array):
        return constant
    cdef tuple entry = (<Array>source).entry if (<Array>source)._base is None else source._entry
    return constant if entry is None or (<Node?>entry[0]).saved is None else entry


cdef inline bint any_near_tape(tuple inputs) except -1:
    for source in inputs:
        if isinstance(source, Array) and near_tape(<Array>source):
            return True
    return False


cdef inline bint any_recorded(tuple inputs) except -1:
    for source in inputs:
        if entry_of(source) is not constant:
            return True
    return False


cdef inline Array kept(Array array):
    """Like `held`, but give the array that an earlier node has for the same values, if one does."""
    cdef PyObject* latest = NULL if array._storage is None else array._storage.first_held
    if latest == NULL or references(latest) == 0 or is_tracked(<object>latest):
        return held(array)
    cdef Array other = <Array>latest
    if not (other.data == array.data and other.code == array.code and other.rank == array.rank):
        return held(array)
    if other._dialect is not array._dialect or other._context is not array._context:
        return held(array)
    # The strides follow the sizes.
    return held(array) if memcmp(other.dims, array.dims, 2 * array.rank * sizeof(size_t)) else other


cdef inline bint is_in_no_cycle(tuple entries, list values) except -1:
    """Say whether nothing but arrays' elements can be reached from a new node's parts."""
    for entry in entries:
        if (<Node>entry[0]).operation is not None and is_tracked(entry[0]):
            return False
    for value in values or ():
        if not (value is None or isinstance(value, Array) or type(value) is stand_in_type):
            return False
    return True


cdef inline int hide(Node node, list values, bint is_bare) except -1:
    """Take a node and what it alone holds out of the collector's sight."""
    untrack(<void*>node)
    untrack(<void*>node.inputs)
    if not is_bare:
        untrack(<void*>node.saved)
    if values is not None:
        untrack(<void*>values)
        for value in values:
            if isinstance(value, Array):
                untrack(<void*>value)
    return 0


cdef int put_on_tape(Prepared prepared, tuple inputs, list outputs) except -1:
    cdef Py_ssize_t count = len(inputs), position
    cdef tuple entries = tuple([entry_of(source) for source in inputs]), targets, reads
    cdef list values = None
    cdef Array output
    plan = prepared.plan
    if prepared.kept is None:
        prepared.kept = [(derivative.targets, derivative.reads) for derivative in plan.derivatives]
        prepared.bare = plan, [None] * (count + len(outputs))
        prepared.is_self_contained = plan.is_self_contained
    if plan.data_dependent:
        plan = plan.settled(outputs)
    for targets, reads in prepared.kept:
        for position in targets:
            if entries[position] is not constant:
                break
        else:
            continue
        if reads and values is None:
            values = [None] * (count + len(outputs))
        for position in reads:
            if values[position] is None:
                value = inputs[position] if position < count else outputs[position - count]
                values[position] = kept(<Array>value) if isinstance(value, Array) else value
    if values is not None or plan is not prepared.plan:
        saved = plan, values or prepared.bare[1]
    else:
        saved = prepared.bare
    node = Node.__new__(Node, plan.operation, entries, None, None, saved)
    cdef bint is_hidden = prepared.is_self_contained and is_in_no_cycle(entries, values)
    if is_hidden:
        hide(node, values, saved is prepared.bare)
    for trace in <tuple?>modes.traces:
        trace.note(node, inputs)
    for position in range(len(outputs)):
        output = <Array?>outputs[position]
        output.entry = (node, position)
        if is_hidden:
            untrack(<void*>output.entry)
        if output._base is not None:
            output._edition = output._base._edition
    return 0
