"""Reading and writing by key, and the views and copies that need no kernel.

These are the common cases. The rest, with every error and all recording, goes to methods that
the array class supplies: `_get_item`, `_set_item`, `_reshape` and `_transposed`.
"""

cimport cython
cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from cpython.slice cimport PySlice_AdjustIndices, PySlice_Unpack
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from mxfront._cy.array cimport (
    BOOL,
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    MAX_RANK,
    Array,
    Storage,
    before_brief_write,
    begin_write,
    code_of,
    compact,
    duplicate,
    end_write,
    item_size,
    near_tape,
    new_array,
    new_view,
    numpy_view,
    overlap,
    wrap,
)
from mxfront._cy.scalars cimport Element, to_element

from mxfront._core.modes import modes as _modes

cdef extern from "strided.h" nogil:
    void mx_copy_strided(char* to, const Py_ssize_t* to_steps, const char* source,
                         const Py_ssize_t* source_steps, const Py_ssize_t* dims, int rank,
                         Py_ssize_t item)

cnp.import_array()

cdef object modes = _modes

cdef enum:
    LONG_COPY = 1 << 15  # Elements, from which a copy is worth releasing the GIL.
    FEW_ROWS = 256  # The most that `gather_rows` takes; NumPy's set-up is small beside more.


cdef struct Block:
    char* data
    int rank
    bint expanded  # The key has an ellipsis.
    Py_ssize_t count
    Py_ssize_t dims[MAX_RANK]
    Py_ssize_t steps[MAX_RANK]  # In bytes.


cdef inline bint is_plain(Array array) except -1:
    """Say whether an array has elements and axes, and nothing done to it needs recording."""
    return array.count and array.rank and not (near_tape(array) and modes.recording)


cdef inline bint to_integer(object item, Py_ssize_t* value) except -1:
    cdef int overflow = 0
    if not PyLong_CheckExact(item) and not isinstance(item, cnp.integer):
        return False
    value[0] = PyLong_AsLongLongAndOverflow(item, &overflow)
    return not overflow


cdef inline bint within(Py_ssize_t* position, Py_ssize_t size) noexcept:
    """Count a position from the front, and say whether it exists."""
    if position[0] < 0:
        position[0] += size
    return 0 <= position[0] < size


cdef inline void add_axis(Block* block, Py_ssize_t size, Py_ssize_t step) noexcept:
    block.dims[block.rank], block.steps[block.rank] = size, step
    block.rank += 1
    block.count *= size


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
            PySlice_Unpack(item, &start, &stop, &step)
            size = PySlice_AdjustIndices(array.dims[axis], &start, &stop, step)
            if size == 0:
                return False
            block.data += start * steps[axis]
            add_axis(block, size, step * steps[axis] if size > 1 else 0)
            axis += 1
        elif to_integer(item, &start) and within(&start, array.dims[axis]):
            block.data += start * steps[axis]
            axis += 1
        else:
            return False
    while axis < array.rank:
        add_axis(block, array.dims[axis], steps[axis])
        axis += 1
    return True


cdef inline Py_ssize_t axes_read(tuple key, Py_ssize_t first) except -1:
    cdef Py_ssize_t index, count = 0
    for index in range(first, len(key)):
        count += key[index] is not None
    return count


cdef inline bint is_contiguous(const Block* block, Py_ssize_t step) noexcept:
    for axis in range(block.rank - 1, -1, -1):
        if block.dims[axis] > 1 and block.steps[axis] != step:
            return False
        step *= block.dims[axis]
    return True


cdef inline void copy(char* to, const Py_ssize_t* to_steps, const char* source,
                      const Py_ssize_t* source_steps, const Block* shape,
                      Py_ssize_t item) noexcept:
    if shape.count < LONG_COPY:
        mx_copy_strided(to, to_steps, source, source_steps, shape.dims, shape.rank, item)
    else:
        with nogil:
            mx_copy_strided(to, to_steps, source, source_steps, shape.dims, shape.rank, item)


cdef Array copied(Array array, const Block* block):
    cdef Array result = new_array(array, array.code, block.rank, block.dims)
    copy(result.data, result.steps, block.data, block.steps, block, item_size(array.code))
    return result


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


cdef bint assign(Array array, const Block* block, object value) except -1:
    """Write a plain number, or an array of the same dtype, or return False."""
    cdef Py_ssize_t steps[MAX_RANK]
    cdef Py_ssize_t size
    cdef Element element
    cdef char* data = <char*>&element
    cdef int rank = 0, axis, own
    cdef Array source
    cdef Storage storage = array._storage
    if isinstance(value, Array):
        source = <Array>value
        if source.code != array.code or source.rank > max(block.rank, 1) or not source.count:
            return False
        if source.count > block.count:
            return False
        if overlap(source, array):
            if is_block(source, block):  # As `x[i] += y` ends. A copy could undo another's write.
                return True
            source = duplicate(source)
        data, rank = source.data, source.rank
    elif not to_element(value, array.code, &element):
        return False
    for axis in range(block.rank - 1, -1, -1):
        own = axis - (block.rank - rank)
        size = source.dims[own] if own >= 0 else 1
        if size != 1 and size != block.dims[axis]:
            return False
        steps[axis] = source.steps[own] if size > 1 else 0
    if block.count < LONG_COPY:
        before_brief_write(storage)
    else:
        begin_write(storage)
    copy(block.data, block.steps, data, steps, block, item_size(array.code))
    if block.count >= LONG_COPY:
        end_write(storage)
    return True


cdef bint read_rows(const char* data, int code, Py_ssize_t count, Py_ssize_t* rows) noexcept:
    cdef double real
    for index in range(count):
        if code == INT64:
            rows[index] = (<const int64_t*>data)[index]
        elif code == INT32:
            rows[index] = (<const int32_t*>data)[index]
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


cdef tuple numpy_key(Array array, object key):
    """Return a key with index arrays as NumPy takes it, or None if it needs more thought."""
    cdef Py_ssize_t ignored
    cdef bint advanced = False
    cdef Array indices
    items = []
    for item in <tuple>key if type(key) is tuple else (key,):
        if isinstance(item, Array):
            indices = <Array>item
            if overlap(indices, array) or not indices.rank:
                return None
            item = numpy_view(indices)
            if indices.code == FLOAT32 or indices.code == FLOAT64:
                item = as_integers(compact(indices))
                if item is None:
                    return None
            advanced = True
        elif type(item) is list or cnp.PyArray_Check(item):
            item = cnp.PyArray_FROM_O(item)
            # NumPy would let large unsigned indices wrap round.
            if not (<cnp.ndarray>item).ndim or code_of(item) not in (INT64, INT32, BOOL):
                return None
            advanced = True
        elif not (type(item) is slice or item is None or item is Ellipsis
                  or to_integer(item, &ignored)):
            return None
        items.append(item)
    return tuple(items) if advanced else None


cdef object as_integers(Array indices):
    result = cnp.PyArray_EMPTY(indices.rank, <cnp.npy_intp*>indices.dims, cnp.NPY_INTP, 0)
    cdef Py_ssize_t* rows = <Py_ssize_t*>cnp.PyArray_DATA(result)
    return result if read_rows(indices.data, indices.code, indices.count, rows) else None


cdef Array get_through_numpy(Array array, object key):
    items = numpy_key(array, key)
    if items is None:
        return None
    try:
        part = numpy_view(array)[items]
    except (IndexError, TypeError, ValueError):
        return None
    return wrap(cnp.PyArray_GETCONTIGUOUS(part), array._dialect, array._context)


cdef bint set_through_numpy(Array array, object key, object value) except -1:
    cdef Element element
    if isinstance(value, Array):
        if (<Array>value).code != array.code or overlap(<Array>value, array):
            return False
        value = numpy_view(<Array>value)
    elif array.code > FLOAT64 or not to_element(value, FLOAT64, &element):
        return False
    elif not -1e38 < element.float64 < 1e38:  # NumPy would warn of an overflow.
        return False
    items = numpy_key(array, key)
    if items is None:
        return False
    cdef Storage storage = array._storage
    begin_write(storage)
    try:
        numpy_view(array)[items] = value
    except (IndexError, TypeError, ValueError):
        return False
    finally:
        end_write(storage)
    return True


@cython.cdivision(True)
cdef Array reshaped(Array array, tuple sizes):
    """Return a view for positive sizes that fit, of which one may be -1, or else None."""
    cdef Py_ssize_t dims[MAX_RANK]
    cdef Py_ssize_t left = array.count, rank = len(sizes), axis, open_axis = -1
    if not 0 < rank <= MAX_RANK // 2:
        return None
    for axis in range(rank):
        if not to_integer(sizes[axis], &dims[axis]):
            return None
        if dims[axis] == -1 and open_axis < 0:
            open_axis = axis
        elif dims[axis] > 0 and left % dims[axis] == 0:
            left //= dims[axis]
        else:
            return None
    if open_axis >= 0:
        dims[open_axis] = left
    elif left != 1:
        return None
    return new_view(array, array.data, rank, dims, NULL)


cdef inline bint is_everything(object key) except -1:
    if type(key) is not slice or key.start is not None or key.stop is not None:
        return False
    return key.step is None or bool(key.step == 1)


@cython.auto_pickle(False)
cdef class Indexable(Array):
    """Gives an array class its subscripts."""

    def __getitem__(self, key):
        cdef Block block
        if not is_plain(self):
            return self._get_item(key)
        if not select(self, key, &block):
            result = gather_rows(self, key)
            if result is None:
                result = get_through_numpy(self, key)
            return self._get_item(key) if result is None else result
        if block.count == self.count and is_everything(key):
            return self
        if self._dialect.strided_views:
            if block.rank or block.expanded:
                return new_view(self, block.data, block.rank, block.dims, block.steps)
            return copied(self, &block)
        if not is_contiguous(&block, item_size(self.code)):
            return copied(self, &block)
        if block.rank < self._dialect.least_rank:
            add_axis(&block, 1, 0)
        return new_view(self, block.data, block.rank, block.dims, NULL)

    def __setitem__(self, key, value):
        cdef Block block
        if is_plain(self) and (not isinstance(value, Array) or is_plain(<Array>value)):
            if select(self, key, &block):
                if assign(self, &block, value):
                    return
            elif set_through_numpy(self, key, value):
                return
        self._set_item(key, value)

    def __delitem__(self, key):
        raise AttributeError("an array's elements cannot be deleted")

    def reshape(self, *shape, **kwargs):
        """Give the elements another shape, as a tuple or as separate sizes.

        In `mx.nd` the result is a view, and the codes 0, -1, -2, -3 and -4 and `reverse=` are
        those of `mx.nd.reshape`. In `mx.np` it is a copy. In `array_api` it is as in NumPy.
        """
        if not kwargs and self.contiguous and is_plain(self):
            sizes = shape[0] if len(shape) == 1 and type(shape[0]) is tuple else shape
            result = reshaped(self, <tuple>sizes)
            if result is not None:
                return duplicate(result) if self._dialect.reshape_copies else result
        return self._reshape(*shape, **kwargs)

    @property
    def T(self):
        """The array with its axes reversed: a copy, but in `array_api` a view."""
        cdef Block block
        if self.rank < 2 or not is_plain(self):
            return self._transposed()
        block.data, block.rank, block.count = self.data, 0, 1
        for axis in range(self.rank - 1, -1, -1):
            add_axis(&block, self.dims[axis], self.steps[axis])
        if self._dialect.strided_views:
            return new_view(self, block.data, block.rank, block.dims, block.steps)
        return copied(self, &block)
