# Part of `array`: the guard that every write passes, and the values that it keeps for tapes.

from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdlib cimport qsort


cdef inline void link(Array array) noexcept:
    cdef Storage storage = array._storage
    array.next_held, array.link_to_self = storage.first_held, &storage.first_held
    if storage.first_held != NULL:
        (<Array>storage.first_held).link_to_self = &array.next_held
    storage.first_held = <PyObject*>array


cdef inline void unlink(Array array) noexcept:
    if array.link_to_self != NULL:
        array.link_to_self[0] = array.next_held
        if array.next_held != NULL:
            (<Array>array.next_held).link_to_self = array.link_to_self
        array.link_to_self = NULL


cpdef Array held(Array source):
    """Return an array that keeps the values that `source` has now. It must only be read."""
    if source is None or source._storage is None:
        raise TypeError("expected an array")
    if source._storage.exports or source._storage.borrowed:
        return duplicate(source)
    cdef Array array = whole(source, source._dialect)
    link(array)
    return array


cdef int move_held(Storage storage) except -1:
    """Move the held arrays to copies of their own elements. Equal ones share a copy."""
    cdef dict copies = None
    cdef Array array, copy
    while storage.first_held != NULL:
        if references(storage.first_held) == 0:  # It is on its way to being freed.
            unlink(<Array>storage.first_held)
            continue
        array, copies = <Array>storage.first_held, copies or {}
        sizes_and_steps = (<char*>array.dims)[:2 * array.rank * sizeof(Py_ssize_t)]
        layout = <size_t>array.data, array.code, sizes_and_steps
        copy = copies.get(layout)
        if copy is None:
            copy = copies[layout] = duplicate(array)
        unlink(array)
        memcpy(array.steps, copy.steps, array.rank * sizeof(Py_ssize_t))
        array.data, array.contiguous = copy.data, True
        array._storage, array.cached_view = copy._storage, copy.cached_view
        link(array)
    return 0


cdef int lend(Storage storage) except -1:
    move_held(storage)
    storage.exports += 1
    return 0


cdef void take_back(Storage storage) noexcept:
    storage.exports -= 1
    storage.version += 1


cdef int begin_write(Storage storage) except -1:
    if storage.lock is None:
        lock = fork_safe_lock()
        if storage.lock is None:  # Another thread may have run meanwhile.
            storage.lock = lock
    storage.writers += 1
    try:
        storage.lock.acquire()
    except BaseException:
        storage.writers -= 1
        raise
    try:
        move_held(storage)
    except BaseException:
        end_write(storage)
        raise
    return 0


cdef int end_write(Storage storage) except -1:
    storage.version += 1
    storage.writers -= 1
    storage.lock.release()
    return 0


cdef int by_address(const void* first, const void* second) noexcept nogil:
    cdef size_t a = (<const size_t*>first)[0], b = (<const size_t*>second)[0]
    return (a > b) - (a < b)


def write(targets, function, *args):
    """Return `function(*args)`, which may write to the arrays `targets`."""
    cdef list storages = []
    cdef Py_ssize_t begun = 0, index
    for target in targets:
        if (<Array?>target)._storage is None:
            raise TypeError("the array was never initialized")
        if (<Array>target)._readonly:
            raise ValueError(READ_ONLY)
        storages.append((<Array>target)._storage)
    if len(storages) > 1:  # One order, so that no two threads block.
        qsort(PySequence_Fast_ITEMS(storages), len(storages), sizeof(PyObject*), by_address)
    try:
        for storage in storages:
            begin_write(<Storage>storage)
            begun += 1
        return function(*args)
    finally:
        for index in range(begun):
            end_write(<Storage>storages[index])
