# Part of `attributes`: nodes as the text of symbol JSON.

from cpython.unicode cimport PyUnicode_DecodeUTF8


@cython.final
cdef class Frame:
    """What the nodes with one operation and one set of annotations share."""

    cdef bytes start, middle, end
    cdef Py_ssize_t outputs
    cdef tuple mutated


cdef inline bytes encoded(str text):
    return text.encode("utf-8", "surrogatepass")


cdef str decoded(Growing text):
    return PyUnicode_DecodeUTF8(text.data, text.size, "surrogatepass") if text.size else ""


cdef inline int add_bytes(Growing text, bytes part) except -1:
    return text.add(PyBytes_AS_STRING(part), PyBytes_GET_SIZE(part))


@cython.cdivision(True)
cdef inline int add_number(Growing text, size_t number, bint follows) except -1:
    """Write an item of a list of numbers, which `follows` another or not."""
    cdef char[24] digits
    cdef int start = 24
    while number or start == 24:
        start -= 1
        digits[start], number = c"0" + number % 10, number // 10
    if follows:
        text.add(b", ", 2)
    return text.add(digits + start, 24 - start)


cdef inline bint needs_only_quotes(name) noexcept:
    if type(name) is not str or not PyUnicode_IS_ASCII(name):
        return False
    cdef const char* letters = <const char*>PyUnicode_DATA(name)
    cdef Py_ssize_t index
    cdef bint is_odd = False
    for index in range(PyUnicode_GET_LENGTH(name)):
        letter = letters[index]
        is_odd |= (letter < c" ") | (letter > c"~") | (letter == c'"') | (letter == c"\\")
    return not is_odd


cdef Frame frame_for(Node node, Memo frames, frame_of):
    cdef PyObject* key[2]
    key = [<PyObject*>node.operation, <PyObject*>node.annotations]
    cdef Frame frame = <Frame>frames.get(key, sizeof(key))
    if frame is None:
        frame = Frame()
        frame.start, frame.middle, frame.end = [encoded(part) for part in frame_of(node)]
        frame.outputs = 1 if node.operation is None else node.operation.num_saved
        frame.mutated = () if node.operation is None else node.operation.mutated
        frames.put(key, sizeof(key), frame)
    return frame


cdef inline Py_ssize_t index_in(tuple nodes, entry) except -1:
    cdef Node node = <Node?>(<tuple?>entry)[0]
    if not (0 <= node.position < len(nodes) and nodes[node.position] is node):
        raise KeyError(node)
    return node.position


def written(nodes, heads, frame_of, quoted):
    """Return the text within "nodes", "arg_nodes" and "node_row_ptr" of the JSON; and "heads"."""
    cdef tuple every = tuple(nodes), ends = tuple(heads)
    cdef list frames = [], names = []
    cdef Memo known = Memo()
    cdef Growing text = Growing(), variables = Growing(), first_outputs = Growing()
    cdef Growing indices = Growing()
    cdef Py_ssize_t index, position, outputs = 0
    cdef Frame frame
    cdef Node node
    for each in every:
        node = <Node?>each
        frames.append(frame_for(node, known, frame_of))
        name = node.name if node.operation is None else node.name or ""
        names.append(name if needs_only_quotes(name) else encoded(quoted(name)))
    # From here no Python runs, and no object is made, so the nodes can hold their own indices.
    for index in range(len(every)):
        (<Node>every[index]).position = index
    add_number(first_outputs, 0, False)
    for index in range(len(every)):
        node, frame, name = <Node>every[index], <Frame>frames[index], names[index]
        text.add(b",\n", 2 if index else 0)
        add_bytes(text, frame.start)
        if type(name) is bytes:
            add_bytes(text, <bytes>name)
        else:
            text.add(b'"', 1)
            text.add(PyUnicode_DATA(name), PyUnicode_GET_LENGTH(name))
            text.add(b'"', 1)
        add_bytes(text, frame.middle)
        for position in range(len(node.inputs)):
            entry = node.inputs[position]
            text.add(b", ", 2 if position else 0)
            text.add(b"[", 1)
            add_number(text, index_in(every, entry), False)
            add_number(text, (<tuple>entry)[1], True)
            add_number(text, len(frame.mutated) and position in frame.mutated, True)
            text.add(b"]", 1)
        add_bytes(text, frame.end)
        if node.operation is None:
            add_number(variables, index, variables.size > 0)
        outputs += frame.outputs
        add_number(first_outputs, outputs, True)
    for entry in ends:
        indices.add_word(index_in(every, entry))
    stored = [[indices.words()[index], ends[index][1], 0] for index in range(len(ends))]
    return decoded(text), decoded(variables), decoded(first_outputs), stored
