# Part of `array`: keeping a few dead arrays and small storages, to serve as the next new ones.
#
# Allocating, clearing and freeing them would be most of the cost of a small call. A checked build
# keeps none, so that the sanitizer sees every life end.

from cpython.object cimport destructor
from cpython.ref cimport Py_XDECREF

cdef extern from "classes.h":
    void mx_inherit_signs(PyTypeObject* kind)
    bint mx_adds_only_methods(PyTypeObject* kind, PyTypeObject* base)
    bint mx_has_weak_references(object item)
    void mx_in_trashcan(object item, destructor dealloc, destructor body)
    object mx_revived(PyObject* item, PyTypeObject* kind)
    void PyObject_GC_UnTrack(void* item)
    PyTypeObject* Py_TYPE(object item)

cdef enum:
    SPARE_ARRAYS = 64
    SPARE_STORAGES = 8  # Of each size.
    GRAIN = 16  # Bytes.
    MOST_GRAINS = 64

# A spare array still has the dialect, the context, the shape and the size of its last life.
cdef PyObject* spare_arrays[SPARE_ARRAYS]
cdef int spare_array_count = 0
cdef PyObject* spare_storages[MOST_GRAINS + 1][SPARE_STORAGES]
cdef int spare_storage_counts[MOST_GRAINS + 1]


cdef void adopt(PyTypeObject* kind) noexcept:
    """Make the class of a dialect's arrays as quick as it can be."""
    if mx_adds_only_methods(kind, <PyTypeObject*>Array):
        mx_inherit_signs(kind)
        kind.tp_dealloc = <destructor>retire


cdef inline Array blank(Dialect dialect):
    """Return an array that needs `set_shape`, memory and a context."""
    global spare_array_count
    cdef Array array
    if dialect is None:
        raise TypeError("the array was never initialized")
    cdef PyTypeObject* kind = <PyTypeObject*>dialect.array_type
    if spare_array_count and kind.tp_dealloc == <destructor>retire:
        spare_array_count -= 1
        array = <Array>mx_revived(spare_arrays[spare_array_count], kind)
    else:
        array = <Array>instantiate(<PyTypeObject*>Array, kind, ())
    if array._dialect is not dialect:
        array._dialect = dialect
    return array


cdef inline int give_storage(Array array, Py_ssize_t nbytes) except -1:
    cdef size_t grains = <size_t>(nbytes + GRAIN - 1) // GRAIN
    cdef PyObject* spare
    if grains > MOST_GRAINS or MXFRONT_CHECKED:
        grains = 0
    if spare_storage_counts[grains]:
        spare_storage_counts[grains] -= 1
        spare = spare_storages[grains][spare_storage_counts[grains]]
        array._storage = <Storage>spare
        Py_XDECREF(spare)
    else:
        array._storage = Storage.__new__(Storage)
        array._storage.data = <char*>PyMem_Malloc(grains * GRAIN if grains else nbytes)
        if array._storage.data == NULL:
            raise MemoryError
        array._storage.grains = grains
    array._storage.nbytes = nbytes
    return 0


cdef inline void keep_storage(Storage storage) noexcept:
    """Keep a storage that is about to lose its last reference, if it is small and plain."""
    cdef int count = spare_storage_counts[storage.grains]
    if storage.grains and count < SPARE_STORAGES and not mx_has_weak_references(storage):
        storage.version, storage.exports, storage.borrowed = 0, 0, False
        Py_INCREF(storage)
        spare_storages[storage.grains][count] = <PyObject*>storage
        spare_storage_counts[storage.grains] = count + 1


cdef void retire(Array array) noexcept:
    """The `tp_dealloc` of an adopted class. Nothing here may take a reference to the array."""
    PyObject_GC_UnTrack(<void*>array)
    if array.entry is None and array.cached_view is None and array._storage is not None:
        if array._storage.owner is None or references(<PyObject*>array._storage) > 1:
            dismantle(array)  # It starts no chain of other objects' ends.
            return
    mx_in_trashcan(array, <destructor>retire, <destructor>dismantle)


cdef inline void dismantle(Array array) noexcept:
    global spare_array_count
    cdef PyTypeObject* kind = Py_TYPE(array)
    cdef bint is_plain = (
        kind.tp_dealloc == <destructor>retire
        and array.rank <= INLINE_RANK
        and array._storage is not None
        and not (mx_has_weak_references(array) or MXFRONT_CHECKED)
    )
    if is_plain:
        unlink(array)
        if array.cached_view is not None:
            array.cached_view = None
        if array.cached_shape is not None:
            array.cached_shape = None
        if array.entry is not None:
            array.entry = None
        if array._base is not None:
            array._base = None
        if references(<PyObject*>array._storage) == 1:
            keep_storage(array._storage)
        array._storage = None
        array._edition, array._is_element, array._readonly = 0, False, False
    if is_plain and spare_array_count < SPARE_ARRAYS:
        spare_arrays[spare_array_count] = <PyObject*>array
        spare_array_count += 1
    else:
        (<PyTypeObject*>Array).tp_dealloc(<PyObject*>array)
    Py_XDECREF(<PyObject*>kind)
