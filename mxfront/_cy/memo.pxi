# Part of `attributes` and of `traversal`: a table whose keys are bytes in C, such as addresses.
#
# Most nodes of a graph are like some other. A dict would need a new key object for each look-up.

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy

cdef uint64_t SEED = <uint64_t><Py_ssize_t>hash("memo")  # It differs from run to run.


cdef struct Cell:
    uint64_t digest
    PyObject* key  # NULL in an empty cell.
    PyObject* value


cdef inline uint64_t mixed(uint64_t digest, uint64_t word) noexcept:
    digest = (digest ^ word) * 0x9E3779B97F4A7C15ULL
    return digest ^ digest >> 32


cdef inline uint64_t digest_of(const void* key, size_t size) noexcept:
    cdef uint64_t digest = SEED + size, word
    cdef size_t start = 0
    while start + sizeof(word) <= size:
        memcpy(&word, <const char*>key + start, sizeof(word))
        digest, start = mixed(digest, word), start + sizeof(word)
    word = 0
    while start < size:
        word, start = word << 8 | (<const unsigned char*>key)[start], start + 1
    return mixed(digest, word)


@cython.final
cdef class Memo:
    """An object whose address is part of a key must outlive the table."""

    cdef Cell* cells
    cdef size_t size
    cdef list kept  # It owns the keys and the values.

    def __cinit__(self):
        self.kept = []
        self.grow()

    def __dealloc__(self):
        PyMem_Free(self.cells)

    cdef inline object get(self, const void* key, size_t size):
        """Return the value for a key, or None."""
        cdef uint64_t digest = digest_of(key, size), place = digest
        cdef Cell* cell
        while True:
            cell = &self.cells[place & (self.size - 1)]
            if cell.key == NULL:
                return None
            if cell.digest == digest and <size_t>PyBytes_GET_SIZE(<object>cell.key) == size:
                if memcmp(PyBytes_AS_STRING(<object>cell.key), key, size) == 0:
                    return <object>cell.value
            place += 1

    cdef object put(self, const void* key, size_t size, value):
        """Add a key that is not there yet, and return its value."""
        stored = PyBytes_FromStringAndSize(<const char*>key, size)
        self.kept += (stored, value)
        if <size_t>len(self.kept) > self.size:
            self.grow()
        self.insert(Cell(digest_of(key, size), <PyObject*>stored, <PyObject*>value))
        return value

    cdef void insert(self, Cell cell) noexcept:
        cdef uint64_t place = cell.digest
        while self.cells[place & (self.size - 1)].key != NULL:
            place += 1
        self.cells[place & (self.size - 1)] = cell

    cdef int grow(self) except -1:
        cdef size_t count = self.size, size = max(4 * count, <size_t>16), index
        cdef Cell* old = self.cells
        cdef Cell* new = <Cell*>PyMem_Calloc(size, sizeof(Cell))
        if new == NULL:
            raise MemoryError
        self.cells, self.size = new, size
        for index in range(count):
            if old[index].key != NULL:
                self.insert(old[index])
        PyMem_Free(old)
        return 0
