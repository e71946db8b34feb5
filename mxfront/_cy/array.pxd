# The C interface to arrays and nodes, for the other accelerators and for users' own modules.
#
# Users may rely on Array's data, dims, rank, count, code and contiguous, on the dtype codes, and on
# item_size, compact, data_for_writing and new_array. So that they need no include path, nothing
# here names a header.

from cpython.object cimport PyObject
from libc.stdint cimport uint64_t


# The codes of `_dtypes.ALL_DTYPES`.
cdef enum:
    FLOAT32 = 0
    FLOAT64 = 1
    FLOAT16 = 2
    UINT8 = 3
    INT32 = 4
    INT8 = 5
    INT64 = 6
    BOOL = 7
    INT16 = 8
    UINT16 = 9
    UINT32 = 10
    UINT64 = 11
    COMPLEX64 = 12
    COMPLEX128 = 13
    DTYPE_COUNT = 14

cdef enum:
    MAX_RANK = 64  # NumPy's.
    INLINE_RANK = 6


# It fits in 80 bytes. Beyond, GCC clears one with `rep stos`, which slows small calls by 15%.
cdef class Storage:
    cdef char* data
    cdef Py_ssize_t nbytes
    cdef object owner  # What holds the memory; None if it is from PyMem_Malloc.
    cdef readonly uint64_t version
    cdef readonly int exports
    cdef public unsigned char borrowed
    cdef unsigned char grains  # The size of its own memory if it may be kept for reuse, or 0.
    cdef unsigned short writers  # The calls that are inside the guard, or wait for it.
    cdef object lock
    cdef PyObject* first_held  # A list of the arrays that tapes hold, through their own fields.
    cdef object __weakref__


cdef class Dialect:
    cdef readonly type array_type
    cdef readonly int least_rank
    cdef readonly bint bool_comparisons
    cdef readonly bint reshape_copies
    cdef readonly bint strided_views


cdef class Array:
    cdef char* data
    cdef Py_ssize_t* dims
    cdef Py_ssize_t* steps  # The strides, in bytes.
    cdef Py_ssize_t count  # Of elements. 0 also marks a blank array, which has no dialect.
    cdef int rank
    cdef int code
    cdef bint contiguous
    cdef public bint _is_element
    cdef readonly bint _readonly
    cdef PyObject* scalar_type  # Borrowed from the table of dtypes.
    cdef Py_ssize_t inline_layout[2 * INLINE_RANK]
    cdef readonly Storage _storage
    cdef readonly Dialect _dialect
    cdef public object _context
    cdef public Array _base
    cdef public Py_ssize_t _edition
    cdef tuple entry  # `_entry`, which in a view may be out of date.
    cdef PyObject* next_held
    cdef PyObject** link_to_self  # In the storage's list; NULL if it is not held.
    cdef tuple cached_shape
    cdef object cached_view
    cdef object __weakref__
    cdef PyObject* descriptor  # The same dtype as a `numpy.dtype`; borrowed too.
    cdef object boxed_count
    cdef PyObject* boxed_rank  # Borrowed from a table.


cdef class Node:
    cdef public object operation
    cdef public tuple inputs
    cdef public object name
    cdef public dict annotations
    cdef public object saved
    # Scratch for a traversal, which holds the GIL from start to end.
    cdef uint64_t mark
    cdef Py_ssize_t position


# A new array on the dialect and context of `like`, with its elements unset.
cdef Array new_array(Array like, int code, int rank, const Py_ssize_t* dims)
# An array on some storage that starts at `data`. Without `steps` it is contiguous.
cdef Array new_on(Storage storage, Dialect dialect, object context, char* data, int code, int rank,
                  const Py_ssize_t* dims, const Py_ssize_t* steps)
# Like `new_array`, with no model.
cdef Array new_in(Dialect dialect, object context, int code, int rank, const Py_ssize_t* dims)
# A view of the memory of `source` that starts at `data`. Without `steps` it is contiguous.
cdef Array new_view(Array source, char* data, int rank, const Py_ssize_t* dims,
                    const Py_ssize_t* steps)
# A contiguous copy, off the tape.
cdef Array duplicate(Array array)
# The dtype code of a NumPy array, or -1 if it has none.
cdef int code_of(object values) noexcept
cdef object numpy_view(Array array)
# Where the memory of an array with elements starts and ends.
cdef (char*, char*) extent(Array array) noexcept

cpdef Array wrap(object values, Dialect dialect, object context)
cpdef Array held(Array source)

# The two halves of `write`, for one storage.
cdef int begin_write(Storage storage) except -1
cdef int end_write(Storage storage) except -1
# The start and the end of an export.
cdef int lend(Storage storage) except -1
cdef void take_back(Storage storage) noexcept


cdef inline Py_ssize_t item_size(int code) noexcept nogil:
    if code == FLOAT32 or code == INT32 or code == UINT32:
        return 4
    if code == FLOAT64 or code == INT64 or code == UINT64 or code == COMPLEX64:
        return 8
    if code == FLOAT16 or code == INT16 or code == UINT16:
        return 2
    return 16 if code == COMPLEX128 else 1


cdef inline Array compact(Array array):
    """Return the array if it is contiguous, and otherwise a copy that is."""
    return array if array.contiguous else duplicate(array)


cdef inline bint overlap(Array first, Array second) noexcept:
    """Say whether two arrays may share memory."""
    if not (first.contiguous and second.contiguous):
        return (
            first._storage is second._storage or first._storage.borrowed or second._storage.borrowed
        )
    return (
        first.data < second.data + second.count * item_size(second.code)
        and second.data < first.data + first.count * item_size(first.code)
    )


cdef inline bint near_tape(Array array) noexcept:
    """Say whether an array, or the one that it is a view of, has a place on the tape."""
    return array.entry is not None or (array._base is not None and array._base.entry is not None)


cdef inline int before_brief_write(Storage storage) except -1:
    """Pass the guard for a write that holds the GIL to its end, so that no thread sees it begin."""
    if storage.writers or storage.first_held != NULL:
        begin_write(storage)
        return end_write(storage)
    storage.version += 1
    return 0


cdef inline char* data_for_writing(Array array) except? NULL:
    """Return the elements of a contiguous array, once nothing else relies on their values."""
    if not array.contiguous or array._readonly:
        raise ValueError("expected a contiguous, writable array to write to")
    before_brief_write(array._storage)
    return array.data
