# Part of `indexing` and of `numeric`: finding the elements that a common key selects.

cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from cpython.object cimport PyObject
from cpython.slice cimport PySlice_AdjustIndices, PySlice_Unpack
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy

from mxfront._cy.array cimport (
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    MAX_RANK,
    UINT32,
    Array,
    compact,
    item_size,
    new_array,
)

cdef extern from "keys.h":
    bint mx_short_int(PyObject* item, Py_ssize_t* value)
    bint mx_plain_slice(object item, Py_ssize_t size, Py_ssize_t* start, Py_ssize_t* count,
                        Py_ssize_t* step)

cdef enum:
    FEW_ROWS = 256  # The most that `gather_rows` takes; NumPy's set-up is small beside more.


cdef struct Block:
    char* data
    int rank
    bint expanded  # The key has an ellipsis.
    bint gathers  # It has an array without axes as an index, which in MXNet gives a copy.
    Py_ssize_t count
    Py_ssize_t dims[MAX_RANK]
    Py_ssize_t steps[MAX_RANK]  # In bytes.


cdef inline bint to_integer(object item, Py_ssize_t* value) except -1:
    cdef int overflow = 0
    if mx_short_int(<PyObject*>item, value):
        return True
    if not PyLong_CheckExact(item) and not isinstance(item, cnp.integer):
        return False
    value[0] = PyLong_AsLongLongAndOverflow(item, &overflow)
    return not overflow


cdef inline bint read_element(Array array, object item, Py_ssize_t* value) noexcept:
    """Read an array without axes as an index. With views, only an element of integers is one."""
    if not isinstance(item, Array) or (<Array>item).rank or not (<Array>item).count:
        return False
    if near_tape(<Array>item):  # It may differ between the examples of a batch.
        return False
    if array._dialect.strided_views:
        if not (<Array>item)._is_element or (<Array>item).code <= FLOAT64:
            return False
    return read_rows((<Array>item).data, (<Array>item).code, 1, value)


cdef inline bint within(Py_ssize_t* position, Py_ssize_t size) noexcept:
    """Count a position from the front, and say whether it exists."""
    if position[0] < 0:
        position[0] += size
    return 0 <= position[0] < size


cdef inline void add_axis(Block* block, Py_ssize_t size, Py_ssize_t step) noexcept:
    block.dims[block.rank], block.steps[block.rank] = size, step
    block.rank += 1
    block.count *= size


cdef inline char* element_named(Array array, object key) noexcept:
    """Return the element for a key that is a valid int for each axis, or NULL for any other."""
    cdef char* data = array.data
    cdef Py_ssize_t position
    cdef bint is_tuple = type(key) is tuple
    if array.rank != (PyTuple_GET_SIZE(key) if is_tuple else 1):
        return NULL
    for axis in range(array.rank):
        if not mx_short_int(PyTuple_GET_ITEM(key, axis) if is_tuple else <PyObject*>key, &position):
            return NULL
        if not within(&position, array.dims[axis]):
            return NULL
        data += position * array.steps[axis]
    return data


cdef bint select(Array array, object key, Block* block) except -1:
    """Find the elements that a basic key selects. False: another kind of key, a fault, or none."""
    cdef const Py_ssize_t* steps = array.steps
    cdef Py_ssize_t start, stop, step, size
    cdef bint is_tuple = type(key) is tuple
    cdef Py_ssize_t length = len(<tuple>key) if is_tuple else 1, index, last
    cdef int axis = 0
    if length + array.rank > MAX_RANK:
        return False
    block.data, block.rank, block.count, block.expanded = array.data, 0, 1, False
    block.gathers = False

    for index in range(length):
        item = (<tuple>key)[index] if is_tuple else key
        if item is None:
            add_axis(block, 1, 0)
        elif item is Ellipsis:
            last = array.rank - (axes_read(<tuple>key, index + 1) if is_tuple else 0)
            if block.expanded or last < axis:
                return False
            block.expanded = True
            while axis < last:
                add_axis(block, array.dims[axis], steps[axis])
                axis += 1
        elif axis == array.rank:
            return False
        elif type(item) is slice:
            if not mx_plain_slice(item, array.dims[axis], &start, &size, &step):
                PySlice_Unpack(item, &start, &stop, &step)
                size = PySlice_AdjustIndices(array.dims[axis], &start, &stop, step)
            if size == 0:
                return False
            block.data += start * steps[axis]
            add_axis(block, size, step * steps[axis] if size > 1 else 0)
            axis += 1
        else:
            if not mx_short_int(<PyObject*>item, &start):
                if read_element(array, item, &start):
                    block.gathers = not array._dialect.strided_views
                elif not to_integer(item, &start):
                    return False
            if not within(&start, array.dims[axis]):
                return False
            block.data += start * steps[axis]
            axis += 1
    while axis < array.rank:
        add_axis(block, array.dims[axis], steps[axis])
        axis += 1
    return True


cdef inline Py_ssize_t axes_read(tuple key, Py_ssize_t first) except -1:
    cdef Py_ssize_t index, count = 0
    for index in range(first, len(key)):
        count += key[index] is not None
    return count


cdef inline bint is_block(Array array, const Block* block) noexcept:
    """Say whether an array is just the elements of a block, in their order."""
    if array.data != block.data or array.count != block.count:
        return False
    if array.rank != block.rank:
        return array.count == 1
    for axis in range(block.rank):
        if array.dims[axis] != block.dims[axis]:
            return False
        if block.dims[axis] > 1 and array.steps[axis] != block.steps[axis]:
            return False
    return True


cdef bint read_rows(const char* data, int code, Py_ssize_t count, Py_ssize_t* rows) noexcept:
    cdef double real
    for index in range(count):
        if code == INT64:
            rows[index] = (<const int64_t*>data)[index]
        elif code == INT32:
            rows[index] = (<const int32_t*>data)[index]
        elif code == UINT32:
            rows[index] = (<const uint32_t*>data)[index]
        elif code == FLOAT32 or code == FLOAT64:
            real = (<const float*>data)[index] if code == FLOAT32 else (<const double*>data)[index]
            if not -1e18 < real < 1e18:
                return False
            rows[index] = <Py_ssize_t>real
        else:
            return False
    return True


cdef Array gather_rows(Array array, object key):
    """Return `array[key]` for a short list or array of valid rows, or else None."""
    cdef Py_ssize_t rows[FEW_ROWS]
    cdef Py_ssize_t dims[MAX_RANK]
    cdef Py_ssize_t count, index
    cdef int rank = 1
    cdef Array indices
    if not array.contiguous:
        return None
    if type(key) is list:
        count = dims[0] = len(<list>key)
        if not 0 < count <= FEW_ROWS:
            return None
        for index in range(count):
            if not to_integer((<list>key)[index], &rows[index]):
                return None
    elif isinstance(key, Array):
        indices = <Array>key
        count, rank = indices.count, indices.rank
        if not 0 < count <= FEW_ROWS or not 0 < rank <= MAX_RANK - array.rank:
            return None
        if near_tape(indices) and modes.recording:
            return None
        indices = compact(indices)
        if not read_rows(indices.data, indices.code, count, rows):
            return None
        memcpy(dims, indices.dims, rank * sizeof(Py_ssize_t))
    else:
        return None

    cdef Py_ssize_t width = array.count // array.dims[0] * item_size(array.code)
    for index in range(count):
        if not within(&rows[index], array.dims[0]):
            return None
    memcpy(dims + rank, array.dims + 1, (array.rank - 1) * sizeof(Py_ssize_t))
    cdef Array result = new_array(array, array.code, rank + array.rank - 1, dims)
    for index in range(count):
        memcpy(result.data + index * width, array.data + rows[index] * width, width)
    return result
