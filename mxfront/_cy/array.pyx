"""The base types: storage, the array and the graph node. An array owns a pointer and a layout.

A NumPy view is made only when a NumPy kernel needs one. `_py/array.py` documents the interface.
"""

cimport cython
cimport numpy as cnp
from cpython.buffer cimport (
    PyBUF_ANY_CONTIGUOUS,
    PyBUF_C_CONTIGUOUS,
    PyBUF_F_CONTIGUOUS,
    PyBUF_FORMAT,
    PyBUF_ND,
    PyBUF_STRIDES,
    PyBUF_WRITABLE,
)
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject, PyTypeObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_GET_ITEM
from cpython.type cimport PyType_IsSubtype
from libc.string cimport memcpy

from mxfront._core.dtypes import ALL_DTYPES
from mxfront._core.exports import READ_ONLY, UNSHAPED
from mxfront._core.locks import fork_safe_lock

cdef extern from "Python.h":
    """
    static inline PyObject *mx_instantiate(PyTypeObject *base, PyTypeObject *type, PyObject *args) {
        return base->tp_new(type, args, NULL);
    }
    #ifndef MXFRONT_CHECKED
    #define MXFRONT_CHECKED 0
    #endif
    """
    object instantiate "mx_instantiate"(PyTypeObject* base, PyTypeObject* kind, tuple args)
    object allocate "PyType_GenericAlloc"(PyTypeObject* kind, Py_ssize_t items)
    const bint MXFRONT_CHECKED
    Py_ssize_t references "Py_REFCNT"(PyObject* item)

cdef extern from "strided.h" nogil:
    void mx_copy_strided(char* to, const Py_ssize_t* to_steps, const char* source,
                         const Py_ssize_t* source_steps, const Py_ssize_t* dims, int rank,
                         Py_ssize_t item)

cdef extern from "members.h":
    int mx_add_member(object sample, const char* name, object held, bint writable) except -1

cnp.import_array()

# From here NumPy allocates, since it asks the kernel for huge pages.
cdef Py_ssize_t LARGE_BYTES = 1 << 20

cdef tuple SCALAR_TYPES = ALL_DTYPES
cdef tuple DESCRIPTORS = tuple([cnp.dtype(dtype) for dtype in ALL_DTYPES])
cdef int[14] TYPE_NUMBERS = [
    cnp.NPY_FLOAT32, cnp.NPY_FLOAT64, cnp.NPY_FLOAT16, cnp.NPY_UINT8,
    cnp.NPY_INT32, cnp.NPY_INT8, cnp.NPY_INT64, cnp.NPY_BOOL,
    cnp.NPY_INT16, cnp.NPY_UINT16, cnp.NPY_UINT32, cnp.NPY_UINT64,
    cnp.NPY_COMPLEX64, cnp.NPY_COMPLEX128,
]
cdef tuple FORMATS = tuple([memoryview(dtype()).format.encode() for dtype in ALL_DTYPES])
cdef tuple RANKS = tuple(range(MAX_RANK + 1))
cdef object follow = None


def install(given):
    """Receive the function that gives a view its new place on the tape."""
    global follow
    follow = given


@cython.final
@cython.no_gc
@cython.freelist(64)
cdef class Storage:
    """The memory behind an array and its views."""

    def __dealloc__(self):
        if self.owner is None:
            PyMem_Free(self.data)

    def lend(self):
        """Count a writable export."""
        lend(self)

    def take_back(self):
        """Count the end of an export, through which anything may have been written."""
        take_back(self)


@cython.final
cdef class Dialect:
    """The rules by which one array class differs from the core's NumPy semantics."""

    def __cinit__(self, array_type not None, int least_rank, bint bool_comparisons,
                  bint reshape_copies=False, bint strided_views=False):
        if not (isinstance(array_type, type) and PyType_IsSubtype(<type>array_type, Array)):
            raise TypeError(f"expected an array class, got {array_type}")
        self.array_type = <type>array_type
        self.least_rank = least_rank
        self.bool_comparisons = bool_comparisons
        self.reshape_copies = reshape_copies
        self.strided_views = strided_views
        adopt(<PyTypeObject*>array_type)


@cython.no_gc_clear
@cython.auto_pickle(False)
cdef class Array:
    """An array. Only `held`, `replace` and `hand_over` let its memory or layout change."""

    def __cinit__(self):
        self.boxed_count, self.boxed_rank = 0, PyTuple_GET_ITEM(RANKS, 0)

    def __dealloc__(self):
        unlink(self)
        if self.rank > INLINE_RANK:
            PyMem_Free(self.dims)

    def __len__(self):
        if self.rank == 0:
            raise TypeError("len() of unsized object")
        return self.dims[0]

    def _check_export(self):
        pass

    def __getbuffer__(self, Py_buffer* buffer, int flags):
        cdef int orders = (PyBUF_C_CONTIGUOUS | PyBUF_ANY_CONTIGUOUS) & ~PyBUF_STRIDES
        cdef bint takes_steps = flags & PyBUF_STRIDES == PyBUF_STRIDES
        if self._storage is None:
            raise BufferError("the array was never initialized")
        if near_tape(self):
            self._check_export()
        if not flags & (PyBUF_ND | PyBUF_FORMAT):
            raise BufferError(UNSHAPED)
        if self._readonly and flags & PyBUF_WRITABLE:
            raise BufferError(READ_ONLY)
        if not self.contiguous and (flags & orders or not takes_steps):
            raise BufferError("the array is not C-contiguous")
        if flags & PyBUF_F_CONTIGUOUS == PyBUF_F_CONTIGUOUS:
            if not numpy_view(self).flags.f_contiguous:
                raise BufferError("the array is not Fortran-contiguous")
        lend(self._storage)
        buffer.itemsize = item_size(self.code)
        buffer.buf, buffer.len = self.data, self.count * buffer.itemsize
        buffer.readonly, buffer.obj = self._readonly, self
        buffer.format = <char*><bytes>FORMATS[self.code] if flags & PyBUF_FORMAT else NULL
        buffer.ndim = self.rank if flags & PyBUF_ND else 1
        buffer.shape = self.dims if flags & PyBUF_ND else NULL
        buffer.strides = self.steps if takes_steps else NULL
        buffer.suboffsets, buffer.internal = NULL, NULL

    def __releasebuffer__(self, Py_buffer* buffer):
        take_back(self._storage)

    @property
    def shape(self):
        """The size of each axis."""
        if self.cached_shape is None:
            self.cached_shape = tuple([self.dims[axis] for axis in range(self.rank)])
        return self.cached_shape

    @property
    def _view(self):
        return numpy_view(self)

    @property
    def _contiguous(self):
        return self.contiguous

    @property
    def _entry(self):
        if self._base is not None and self._edition != self._base._edition:
            follow(self)
        return self.entry

    @_entry.setter
    def _entry(self, tuple entry):
        self.entry = entry
        if self._base is not None:
            self._edition = self._base._edition


@cython.final
@cython.trashcan(True)
@cython.auto_pickle(False)
cdef class Node:
    """A vertex of a symbol's graph or of the tape. A variable has no operation."""

    def __cinit__(self, operation, tuple inputs not None, name=None, dict annotations=None,
                  saved=None):
        self.operation = operation
        self.inputs = inputs
        self.name = name
        self.annotations = annotations
        self.saved = saved

    def __repr__(self):
        what = "variable" if self.operation is None else repr(self.operation)
        return f"<node {self.name or 'without a name'}: {what}>"


include "recycling.pxi"


cdef inline int set_shape(Array array, int code, int rank, const Py_ssize_t* dims) except -1:
    """Give a blank array its dtype and shape, and the strides of a contiguous array."""
    cdef Py_ssize_t* own = array.inline_layout
    cdef Py_ssize_t count = 1, item = item_size(code)
    cdef int axis
    if rank > INLINE_RANK:
        own = <Py_ssize_t*>PyMem_Malloc(2 * rank * sizeof(Py_ssize_t))
        if own == NULL:
            raise MemoryError
    for axis in range(rank - 1, -1, -1):
        own[axis], own[rank + axis] = dims[axis], count * item
        count *= dims[axis]
    if array.rank > INLINE_RANK:
        PyMem_Free(array.dims)
    array.dims, array.steps, array.rank = own, own + rank, rank
    array.boxed_rank = PyTuple_GET_ITEM(RANKS, rank)
    if count != array.count:
        array.boxed_count = count
        array.count = count
    array.code, array.contiguous = code, True
    array.scalar_type = PyTuple_GET_ITEM(SCALAR_TYPES, code)
    array.descriptor = PyTuple_GET_ITEM(DESCRIPTORS, code)
    return 0


cdef inline void set_steps(Array array, const Py_ssize_t* steps) noexcept:
    """Follow `set_shape` with other strides. That of an axis of size 1 makes no difference."""
    cdef int axis
    for axis in range(array.rank if array.count else 0):
        if array.dims[axis] > 1 and array.steps[axis] != steps[axis]:
            array.steps[axis], array.contiguous = steps[axis], False


cdef inline Storage storage_of(cnp.ndarray values):
    cdef Storage storage = Storage.__new__(Storage)
    storage.owner = values
    storage.data = cnp.PyArray_BYTES(values)
    storage.nbytes = cnp.PyArray_NBYTES(values)
    return storage


cdef Array new_array(Array like, int code, int rank, const Py_ssize_t* dims):
    return new_in(like._dialect, like._context, code, rank, dims)


cdef Array new_in(Dialect dialect, object context, int code, int rank, const Py_ssize_t* dims):
    cdef Array array = blank(dialect)
    set_shape(array, code, rank, dims)
    cdef Py_ssize_t nbytes = array.count * item_size(code)
    if nbytes < LARGE_BYTES:
        give_storage(array, nbytes)
    else:
        array.cached_view = cnp.PyArray_EMPTY(rank, <cnp.npy_intp*>dims, TYPE_NUMBERS[code], 0)
        array._storage = storage_of(array.cached_view)
    if array._context is not context:
        array._context = context
    array.data, array._is_element = array._storage.data, rank == 0
    return array


cdef inline int lay_on(Array array, Storage storage, object context, char* data, int code, int rank,
                       const Py_ssize_t* dims, const Py_ssize_t* steps) except -1:
    set_shape(array, code, rank, dims)
    if steps != NULL:
        set_steps(array, steps)
    array.data = data
    array._storage = storage
    if array._context is not context:
        array._context = context
    return check_within_storage(array) if MXFRONT_CHECKED else 0


cdef Array new_on(Storage storage, Dialect dialect, object context, char* data, int code, int rank,
                  const Py_ssize_t* dims, const Py_ssize_t* steps):
    cdef Array array = blank(dialect)
    lay_on(array, storage, context, data, code, rank, dims, steps)
    return array


cdef inline Array on_storage(Array source, Dialect dialect, char* data, int code, int rank,
                             const Py_ssize_t* dims, const Py_ssize_t* steps):
    cdef Array array = blank(dialect)
    lay_on(array, source._storage, source._context, data, code, rank, dims, steps)
    array._readonly = source._readonly
    return array


cdef inline Array as_view(Array array, Array source):
    array._base = source if source._base is None else source._base
    array._edition = array._base._edition
    return array


cdef Array new_view(Array source, char* data, int rank, const Py_ssize_t* dims,
                    const Py_ssize_t* steps):
    return as_view(
        on_storage(source, source._dialect, data, source.code, rank, dims, steps), source
    )


cdef Array duplicate(Array array):
    cdef Array copy = new_array(array, array.code, array.rank, array.dims)
    cdef Py_ssize_t item = item_size(array.code)
    if array.contiguous:
        mx_copy_strided(copy.data, &item, array.data, &item, &array.count, 1, item)
    else:
        mx_copy_strided(
            copy.data, copy.steps, array.data, array.steps, array.dims, array.rank, item
        )
    return copy


cdef (char*, char*) extent(Array array) noexcept:
    cdef char* start = array.data
    cdef char* end = array.data + item_size(array.code)
    cdef Py_ssize_t reach
    for axis in range(array.rank):
        reach = (array.dims[axis] - 1) * array.steps[axis]
        start, end = start + min(reach, 0), end + max(reach, 0)
    return start, end


cdef int check_within_storage(Array array) except -1:
    cdef Storage storage = array._storage
    cdef char* start
    cdef char* end
    start, end = extent(array)
    if array.count and (start < storage.data or end > storage.data + storage.nbytes):
        raise AssertionError("a view reaches outside its storage")
    return 0


cdef int code_of(object values) noexcept:
    cdef int number = cnp.PyArray_TYPE(<cnp.ndarray>values)
    cdef int code
    if not cnp.PyArray_ISNOTSWAPPED(<cnp.ndarray>values):
        return -1
    for code in range(DTYPE_COUNT):
        if TYPE_NUMBERS[code] == number:
            return code
    return INT64 if number == cnp.NPY_LONGLONG else UINT64 if number == cnp.NPY_ULONGLONG else -1


cdef object numpy_view(Array array):
    cdef cnp.ndarray view
    if array.cached_view is None:
        view = cnp.PyArray_New(
            cnp.ndarray, array.rank, <cnp.npy_intp*>array.dims, TYPE_NUMBERS[array.code],
            NULL if array.contiguous else <cnp.npy_intp*>array.steps, array.data, 0,
            cnp.NPY_ARRAY_ALIGNED if array._readonly else cnp.NPY_ARRAY_BEHAVED, <object>NULL,
        )
        # The storage, and not the array, so that no cycle forms.
        Py_INCREF(array._storage)
        cnp.PyArray_SetBaseObject(view, array._storage)
        array.cached_view = view
    return array.cached_view


cdef int checked_code(object values, bint strided) except -1:
    cdef int code = code_of(values) if cnp.PyArray_Check(values) else -1
    cdef int wanted = cnp.NPY_ARRAY_ALIGNED if strided else cnp.NPY_ARRAY_CARRAY
    if code < 0 or not cnp.PyArray_CHKFLAGS(<cnp.ndarray>values, wanted):
        raise TypeError("expected a contiguous, writable NumPy array of a supported dtype")
    return code


cpdef Array initialize(Array array, object values, Dialect dialect, object context):
    """Make a blank array the owner of `values`, which are of a known dtype."""
    if array is None or dialect is None:
        raise TypeError("expected an array and a dialect")
    cdef int code = checked_code(values, dialect.strided_views)
    if array.count or array.link_to_self != NULL:
        raise TypeError("an array's memory never changes")
    array._dialect, array.entry, array._base, array.cached_shape = dialect, None, None, None
    return take_over(array, <cnp.ndarray>values, code, context)


cdef inline Array take_over(Array array, cnp.ndarray owned, int code, object context):
    cdef Storage storage = storage_of(owned)
    cdef char* end
    set_shape(array, code, cnp.PyArray_NDIM(owned), <Py_ssize_t*>cnp.PyArray_DIMS(owned))
    array.data, array._is_element = storage.data, array.rank == 0
    array._readonly = not cnp.PyArray_ISWRITEABLE(owned)
    if not cnp.PyArray_IS_C_CONTIGUOUS(owned):
        set_steps(array, <Py_ssize_t*>cnp.PyArray_STRIDES(owned))
        storage.data, end = extent(array)
        storage.nbytes = end - storage.data
    array._storage, array._context, array.cached_view = storage, context, owned
    return array


cpdef Array wrap(object values, Dialect dialect, object context):
    """Return a new array that owns `values`, on the terms of `initialize`."""
    cdef int code = checked_code(values, dialect is not None and dialect.strided_views)
    return take_over(blank(dialect), <cnp.ndarray>values, code, context)


def share(Array source not None, cnp.ndarray values not None):
    """Return a view of `source`, off the tape. `values` is a view of its `_view`."""
    cdef Array array = on_storage(
        source,
        source._dialect,
        cnp.PyArray_BYTES(values),
        checked_code(values, True),
        cnp.PyArray_NDIM(values),
        <Py_ssize_t*>cnp.PyArray_DIMS(values),
        <Py_ssize_t*>cnp.PyArray_STRIDES(values),
    )
    check_within_storage(array)
    array.cached_view, array._readonly = values, not cnp.PyArray_ISWRITEABLE(values)
    return as_view(array, source)


cdef inline Array whole(Array source, Dialect dialect):
    cdef Array array = on_storage(
        source, dialect, source.data, source.code, source.rank, source.dims,
        NULL if source.contiguous else source.steps,
    )
    array.cached_shape, array.cached_view = source.cached_shape, source.cached_view
    return array


def alias(Array source not None):
    """Return an array on the memory of `source` that the tape does not connect with it."""
    return whole(source, source._dialect)


def dialect_view(Array source not None, Dialect dialect not None):
    """Return a view of the whole of `source` with another dialect, at its place on the tape."""
    cdef Array array
    if source._readonly and not dialect.strided_views:
        array = whole(duplicate(source), dialect)
        array.entry = source._entry
        return array
    array = as_view(whole(source, dialect), source)
    array.entry, array._edition, array._is_element = (
        source.entry, source._edition, source._is_element
    )
    return array


def replace(Array array not None, Array other not None):
    """Give an array the memory, the layout and the dtype of another. Its tape entry stays."""
    if array.link_to_self != NULL or other._storage is None:
        raise TypeError("expected an array that no tape holds, and another with memory")
    if array._storage is not None and array._storage.exports:  # A buffer points to its layout.
        if array._storage is not other._storage or array.rank > INLINE_RANK:
            raise BufferError("an array cannot change while its memory is lent")
    if array is not other:
        set_shape(array, other.code, other.rank, other.dims)
        set_steps(array, other.steps)
        array.data, array._storage, array._readonly = other.data, other._storage, other._readonly
        array.cached_shape = array.cached_view = None
        array._is_element = False


def copy_as(Array source not None, type kind not None):
    """Return a C-contiguous copy of the elements, in a subclass of NumPy's array."""
    if not PyType_IsSubtype(kind, cnp.ndarray):
        raise TypeError("expected a subclass of NumPy's array")
    cdef cnp.ndarray values = numpy_view(source)
    cdef cnp.ndarray copy = cnp.PyArray_New(
        kind, source.rank, <cnp.npy_intp*>source.dims, TYPE_NUMBERS[source.code],
        NULL, NULL, 0, 0, <object>NULL,
    )
    if cnp.PyArray_IS_C_CONTIGUOUS(values) and cnp.PyArray_NBYTES(copy) < LARGE_BYTES:
        memcpy(cnp.PyArray_DATA(copy), source.data, cnp.PyArray_NBYTES(copy))
    else:
        cnp.PyArray_CopyInto(copy, values)
    return copy


def first_as(Array source not None, dict kinds not None):
    """Return the first element, in the subclass of its NumPy type that `kinds` has for it."""
    base = SCALAR_TYPES[source.code]
    kind = kinds.get(base)
    if kind is None or not source.count:
        return numpy_view(source).flat[0]
    if not PyType_IsSubtype(kind, base):
        raise TypeError("expected a subclass of the element's type")
    number = allocate(<PyTypeObject*>kind, 0)
    # Every NumPy number holds its value straight after the object's header.
    memcpy(<char*><PyObject*>number + sizeof(PyObject), source.data, item_size(source.code))
    return number


include "writes.pxi"
include "handing_over.pxi"


cdef int add_members() except -1:
    """Let Python read the busiest fields as it reads a slot, four times as fast as a property."""
    cdef Array array = wrap(cnp.PyArray_ZEROS(0, NULL, cnp.NPY_BOOL, 0), Dialect(Array, 0, 0), [])
    cdef Node node = Node([], (None,), "", {}, [])
    mx_add_member(array, "dtype", SCALAR_TYPES[BOOL], False)
    mx_add_member(array, "_type", SCALAR_TYPES[BOOL], False)
    mx_add_member(array, "_descriptor", DESCRIPTORS[BOOL], False)
    mx_add_member(array, "size", array.boxed_count, False)
    mx_add_member(array, "ndim", RANKS[0], False)
    for name in ("_storage", "_dialect"):
        mx_add_member(array, name.encode(), getattr(array, name), False)
    # Only the package sets these, so their types go unchecked.
    mx_add_member(array, b"_context", array._context, True)
    for name in ("operation", "inputs", "name", "annotations", "saved"):
        mx_add_member(node, name.encode(), getattr(node, name), True)
    return 0


add_members()
