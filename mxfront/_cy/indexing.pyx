"""Reading and writing by key, and the views and copies that need no kernel.

These are the common cases. The rest, with every error and all recording, goes to methods that
the array class supplies: `_get_item`, `_set_item`, `_reshape` and `_transposed`.
"""

cimport cython
cimport numpy as cnp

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
from mxfront._cy.scalars cimport Element, Number, read_number, to_element, write_number

from mxfront._core.modes import modes as _modes

include "selection.pxi"

cdef extern from "strided.h" nogil:
    void mx_copy_strided(char* to, const Py_ssize_t* to_steps, const char* source,
                         const Py_ssize_t* source_steps, const Py_ssize_t* dims, int rank,
                         Py_ssize_t item)
    void mx_copy_item(char* to, const char* source, Py_ssize_t item)

cnp.import_array()

cdef object modes = _modes

cdef enum:
    LONG_COPY = 1 << 15  # Elements, from which a copy is worth releasing the GIL.


cdef inline bint is_plain(Array array) except -1:
    """Say whether an array has elements and axes, and nothing done to it needs recording."""
    return array.count and array.rank and not is_recorded(array)


cdef inline bint is_recorded(Array array) except -1:
    return near_tape(array) and modes.recording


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


cdef inline bint to_stored(object value, int code, Element* element) noexcept:
    """Convert a Python number or an element, or return False."""
    cdef Number number
    if value is True or value is False:
        number = Number(True, value is True, value is True)
    elif to_element(value, code, element):
        return True
    elif not isinstance(value, Array) or (<Array>value).rank > 1 or (<Array>value).count != 1:
        return False
    elif not read_number((<Array>value).data, (<Array>value).code, &number):
        return False
    return write_number(element, code, &number)


cdef inline bint assign_element(Array array, char* target, object value) except -1:
    cdef Element element
    cdef Array source
    if type(value) is type(array):
        source = <Array>value
        if source.code == array.code and source.count == 1 and source.rank <= 1:
            if source.data != target:  # As in `assign`.
                before_brief_write(array._storage)
                mx_copy_item(target, source.data, item_size(array.code))
            return True
    if not to_stored(value, array.code, &element):
        return False
    before_brief_write(array._storage)
    mx_copy_item(target, <char*>&element, item_size(array.code))
    return True


cdef bint assign(Array array, const Block* block, object value) except -1:
    """Write a plain number, an element, or an array of the same dtype, or return False."""
    cdef Py_ssize_t steps[MAX_RANK]
    cdef Py_ssize_t size
    cdef Element element
    cdef char* data = <char*>&element
    cdef int rank = 0, axis, own
    cdef Array source
    cdef Storage storage = array._storage
    if isinstance(value, Array) and (<Array>value).code == array.code:
        source = <Array>value
        if source.rank > max(block.rank, 1) or not source.count:
            return False
        if source.count > block.count:
            return False
        if overlap(source, array):
            if is_block(source, block):  # As `x[i] += y` ends. A copy could undo another's write.
                return True
            source = duplicate(source)
        data, rank = source.data, source.rank
    elif not to_stored(value, array.code, &element):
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


cdef char* element_gathered(Array array, object key) noexcept:
    """Like `element_named`, where some indices are vectors of one element, as those of `mx.nd`."""
    cdef char* data = array.data
    cdef Py_ssize_t position
    cdef bint is_tuple = type(key) is tuple, gathers = False
    if array.rank != (PyTuple_GET_SIZE(key) if is_tuple else 1):
        return NULL
    for axis in range(array.rank):
        item = <object>PyTuple_GET_ITEM(key, axis) if is_tuple else key
        if not mx_short_int(<PyObject*>item, &position):
            if type(item) is not type(array) or (<Array>item).rank != 1 or (<Array>item).count != 1:
                return NULL
            if not read_rows((<Array>item).data, (<Array>item).code, 1, &position):
                return NULL
            gathers = True
        if not within(&position, array.dims[axis]):
            return NULL
        data += position * array.steps[axis]
    return data if gathers else NULL


cdef tuple numpy_key(Array array, object key):
    """Return a key with index arrays as NumPy takes it, or None if it needs more thought."""
    cdef Py_ssize_t ignored
    cdef bint advanced = False
    cdef Array indices
    items = []
    for item in <tuple>key if type(key) is tuple else (key,):
        if isinstance(item, Array):
            indices = <Array>item
            if overlap(indices, array) or not is_plain(indices):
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
        if (<Array>value).code != array.code or not (<Array>value).count:
            return False
        if overlap(<Array>value, array):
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
    """Return the array in positive sizes that fit, of which one may be -1, or else None."""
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
    if not array._dialect.reshape_copies:
        return new_view(array, array.data, rank, dims, NULL)
    cdef Array result = new_array(array, array.code, rank, dims)
    memcpy(result.data, array.data, array.count * item_size(array.code))
    return result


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
        block.data = NULL if self._dialect.strided_views else element_named(self, key)
        if block.data != NULL:
            block.dims[0] = 1
            return new_view(self, block.data, self._dialect.least_rank, block.dims, NULL)
        if not select(self, key, &block):
            block.data, block.rank, block.count = element_gathered(self, key), 0, 1
            if block.data != NULL:
                add_axis(&block, 1, 0)
                return copied(self, &block)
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
        if block.rank < self._dialect.least_rank:
            add_axis(&block, 1, 0)
        if block.gathers or not is_contiguous(&block, item_size(self.code)):
            return copied(self, &block)
        return new_view(self, block.data, block.rank, block.dims, NULL)

    def __setitem__(self, key, value):
        cdef Block block
        cdef bint is_array = type(value) is type(self) or (
            type(value) is not float and isinstance(value, Array)
        )
        if is_plain(self) and not self._readonly and not (is_array and is_recorded(<Array>value)):
            block.data = element_named(self, key)
            if block.data == NULL:
                block.data = element_gathered(self, key)
            if block.data != NULL and assign_element(self, block.data, value):
                return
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
                return result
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
