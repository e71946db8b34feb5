# Part of `attributes` and of `traversal`: memory that is filled from its start, as a list is.

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.string cimport memcpy


@cython.final
cdef class Growing:
    cdef char* data
    cdef size_t size, room  # In bytes.

    def __dealloc__(self):
        PyMem_Free(self.data)

    cdef inline int add(self, const void* item, size_t size) except -1:
        if self.size + size >= self.room:
            self.grow(2 * (self.size + size) + 256)
        memcpy(self.data + self.size, item, size)
        self.size += size
        return 0

    cdef inline int add_word(self, Py_ssize_t word) except -1:
        return self.add(&word, sizeof(word))

    cdef inline Py_ssize_t* words(self) noexcept:
        return <Py_ssize_t*>self.data

    cdef int grow(self, size_t room) except -1:
        cdef char* data = <char*>PyMem_Realloc(self.data, room)
        if data == NULL:
            raise MemoryError
        self.data, self.room = data, room
        return 0
