# Part of `attributes`: from symbol JSON to records, and from those to nodes.

from libc.string cimport memchr


@cython.final
cdef class Scanner:
    """Reads the nodes of a sound file in today's form. Whatever else it meets, it gives up on."""

    cdef const char* at  # A zero ends the text, and no method passes one.
    cdef const char* end
    cdef Memo ops, attributes
    cdef object decode

    cdef inline bint takes(self, char sign) noexcept:
        """Pass any blanks, and then a sign if it comes next."""
        while self.at[0] in b" \n\r\t":
            self.at += 1
        if self.at[0] != sign:
            return False
        self.at += 1
        return True

    cdef inline Py_ssize_t string(self, const char** start) noexcept:
        """Pass a string with no escapes, and return its length, or else -1."""
        if not self.takes(c'"'):
            return -1
        cdef const char* close = self.at
        while close[0] not in b'"\\\0':
            close += 1
        if close[0] != c'"':
            return -1
        start[0], self.at = self.at, close + 1
        return close - start[0]

    cdef inline bint is_key(self, const char* key, Py_ssize_t size) noexcept:
        """Pass a key and its colon, if they come next. The opening quote is passed already."""
        if self.end - self.at <= size or memcmp(self.at, key, size) or self.at[size] != c'"':
            return False
        self.at += size + 1
        if self.takes(c":"):
            return True
        self.at = self.end
        return False

    cdef inline Py_ssize_t number(self) noexcept:
        """Pass a whole number of at most nine digits, and return it, or else -1."""
        cdef Py_ssize_t value = 0, digits = 0
        if self.takes(c"0"):
            return 0
        while c"0" <= self.at[0] <= c"9" and digits < 9:
            value, digits = 10 * value + (self.at[0] - c"0"), digits + 1
            self.at += 1
        return value if digits else -1

    cdef list inputs(self, Py_ssize_t count):
        """Return entries of the `count` nodes so far."""
        cdef list entries = []
        cdef Py_ssize_t index, output
        if not self.takes(c"["):
            return None
        while not self.takes(c"]"):
            if (entries and not self.takes(c",")) or not self.takes(c"["):
                return None
            index = self.number()
            output = self.number() if self.takes(c",") else -1
            if not 0 <= index < count or output < 0 or (self.takes(c",") and self.number() < 0):
                return None
            if not self.takes(c"]"):
                return None
            entries.append((index, output))
        return entries

    cdef dict attrs(self):
        """Return an object of strings. Those with the same text are one dict."""
        if not self.takes(c"{"):
            return None
        cdef const char* start = self.at - 1
        cdef const char* close = <const char*>memchr(start, c"}", self.end - start)
        cdef bint is_in_string = False
        found = None if close == NULL else self.attributes.get(start, close + 1 - start)
        if found is None:
            close = start
            while close < self.end and (is_in_string or close[0] != c"}"):
                is_in_string ^= close[0] == c'"'
                close += 2 if close[0] == c"\\" and close + 1 < self.end else 1
            if close == self.end:
                return None
            found = self.attributes.get(start, close + 1 - start)
        if found is None:
            found = self.decode(start[:close + 1 - start].decode("ascii"))
            if not all([type(text) is str for text in found.values()]):
                return None
            self.attributes.put(start, close + 1 - start, found)
        self.at = close + 1
        return <dict>found

    cdef tuple record(self, Py_ssize_t count, dict no_attrs):
        cdef const char* start = NULL
        cdef Py_ssize_t size
        op = name = attrs = inputs = None
        if not self.takes(c"{"):
            return None
        while True:
            if not self.takes(c'"'):
                return None
            if self.is_key(b"op", 2):
                size = self.string(&start)
                found = op = None if size < 0 else self.ops.get(start, size)
                if op is None and size >= 0:
                    found = op = self.ops.put(start, size, start[:size].decode("ascii"))
            elif self.is_key(b"name", 4):
                size = self.string(&start)
                found = name = None if size < 0 else start[:size].decode("ascii")
            elif self.is_key(b"attrs", 5):
                found = attrs = self.attrs()
            else:
                found = inputs = self.inputs(count) if self.is_key(b"inputs", 6) else None
            if found is None:
                return None
            if not self.takes(c","):
                break
        if not self.takes(c"}") or op is None or name is None or inputs is None:
            return None
        return op, name, no_attrs if attrs is None else attrs, inputs


def scanned(str text not None, decode):
    """Return the nodes' records, and the JSON of the rest of the graph; or None."""
    if not PyUnicode_IS_ASCII(text):
        return None
    cdef const char* start = <const char*>PyUnicode_DATA(text)
    cdef Scanner scanner = Scanner()
    cdef list found = []
    cdef dict no_attrs = {}
    scanner.at, scanner.end, scanner.decode = start, start + len(text), decode
    scanner.ops, scanner.attributes = Memo(), Memo()
    if not (scanner.takes(c"{") and scanner.takes(c'"') and scanner.is_key(b"nodes", 5)):
        return None
    if not scanner.takes(c"["):
        return None
    while not found or scanner.takes(c","):
        record = scanner.record(len(found), no_attrs)
        if record is None:
            return None
        found.append(record)
    if not (scanner.takes(c"]") and scanner.takes(c",")):
        return None
    return found, "{" + text[scanner.at - start:]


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


def blank_nodes(list records not None):
    """Return a variable with the name of each record."""
    return [new_node(None, (), (<tuple?>record)[1], None) for record in records]


def restore(list nodes not None, list records not None, order, singular, load):
    """Fill in blank nodes from their checked records, in some order of their indices."""
    cdef dict known = {}, attrs
    cdef Memo latest = Memo()  # The same by identity, for the records that share their dict.
    cdef Py_ssize_t[3] identity
    cdef list stored
    cdef tuple inputs
    cdef Node node
    cdef bint has_singular = len(singular) > 0
    for index in order:
        node = <Node?>nodes[index]
        op, _, attrs, stored = <tuple?>records[index]
        identity = [<Py_ssize_t><PyObject*>op, <Py_ssize_t><PyObject*>attrs, len(stored)]
        found = latest.get(identity, sizeof(identity))
        if found is None:
            found = known.get((op, len(stored), *attrs, *attrs.values()))
            if found is not None and references(<PyObject*>attrs) > 2:  # It is shared.
                latest.put(identity, sizeof(identity), found)
        is_known = found is not None and not (has_singular and index in singular)
        inputs = inputs_of(nodes, stored) if is_known else None
        if inputs is not None:
            (node.operation, node.annotations), node.inputs = <tuple>found, inputs
        elif load(index):
            known[(op, len(stored), *attrs, *attrs.values())] = node.operation, node.annotations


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
