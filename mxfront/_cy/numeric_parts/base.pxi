# Part of `numeric`: the base of the array class, with its subscripts and its signs.

from cpython.buffer cimport PyBUF_ND
from cpython.object cimport PyObject_GenericSetAttr

cdef extern from "Python.h":
    """
    static int mx_buffer_as(PyTypeObject *type, PyObject *array, Py_buffer *buffer, int flags) {
        Py_CLEAR(buffer->obj); /* Cython has put None there. */
        return type->tp_as_buffer->bf_getbuffer(array, buffer, flags);
    }
    """
    int buffer_as "mx_buffer_as"(PyTypeObject* kind, array, Py_buffer* buffer, int flags) except -1

cdef object get_item = operator.getitem, set_item = operator.setitem
cdef dict called_ufuncs = {}


cdef inline bint is_numpys_element(value) noexcept:
    return cnp.PyArray_CheckExact(value) and not (<cnp.ndarray>value).ndim and code_of(value) >= 0


cdef inline object part_at(Array array, const Block* block):
    if block.rank or block.expanded:
        return new_view(array, block.data, block.rank, block.dims, block.steps)
    return element_result(block.data, array.code, array._context)


cdef inline bint is_integer_key(key) noexcept:
    if is_array(key):  # The result's axes lie in memory as the key's do.
        return is_integer((<Array>key).code) and ((<Array>key).contiguous or (<Array>key).rank == 1)
    return type(key) is list


cdef object subscript(Array array, key):
    cdef Block block
    if array.count and not is_followed(array):
        block.data = element_named(array, key)
        if block.data != NULL:
            return element_result(block.data, array.code, array._context)
        if select(array, key, &block):
            return part_at(array, &block)
        if array.rank and is_integer_key(key):
            rows = gather_rows(array, key)
            if rows is not None:
                return rows
        elif is_mask_for(array, key):
            return masked(array, <Array>key)
    return call_numpy(get_item, get_item, (array, key), None, None)


cdef bint assign_to(Array array, const Block* block, value) except -1:
    """Write a number, an array or a pending one to some of an array's elements, or return False."""
    cdef Operand operand
    cdef Shape shape
    cdef Py_ssize_t still[AXES]
    cdef Array source
    if block.rank > AXES or not read_operand(value, &operand):
        return False
    if operand.source == NULL:
        if operand.kind != array.code and (operand.kind != WEAK_FLOAT or array.code != FLOAT64):
            if is_array(value):  # NumPy casts it, where it would check a number's range.
                return False
            pack(<cnp.PyArray_Descr*>array.descriptor, operand.number.bytes, value)
        operand.kind = array.code
        if block.count <= BRIEF:
            before_brief_write(array._storage)
            memset(still, 0, sizeof(still))
            mx_copy_strided(block.data, block.steps, operand.number.bytes, still, block.dims,
                            block.rank, item_size(array.code))
            return True
    elif not block.rank or not is_convertible(operand.kind, array.code):
        return False
    elif not is_pending(operand.source) and operand.kind == array.code:
        source = <Array>operand.source
        if is_block(source, block) and source.rank <= block.rank:
            return True  # As `x[i] += y` ends. A copy could undo another thread's write.
        if block.count <= BRIEF and has_dims(source, block) and not may_overlap(source, array):
            before_brief_write(array._storage)
            copy_elements(block.data, block.steps, source)
            return True
    cdef Array target = new_view(array, block.data, block.rank, block.dims, block.steps)
    shape.rank = 0
    if not (takes_results(target) and stretch(&shape, block.rank, block.dims)):
        return False
    if operand.source != NULL:
        if not (stretch_by(&shape, operand.source) and has_shape(target, &shape)):
            return False
    stored(&operand, &shape, target)
    return True


cdef inline bint has_dims(Array array, const Block* block) noexcept:
    for axis in range(block.rank if array.rank == block.rank else 0):
        if array.dims[axis] != block.dims[axis]:
            return False
    return array.rank == block.rank


cdef inline bint may_overlap(Array first, Array second) noexcept:
    return first._storage is second._storage or first._storage.borrowed or second._storage.borrowed


cdef int assign(Array array, key, value) except -1:
    cdef Block block
    if array.count and not array._readonly and not is_followed(array):
        block.data = element_named(array, key)
        if block.data != NULL and isinstance(value, float):
            if array.code == FLOAT64:
                before_brief_write(array._storage)
                (<double*>block.data)[0] = PyFloat_AS_DOUBLE(value)
                return 0
            if array.code == FLOAT32 and suits_float32(PyFloat_AS_DOUBLE(value)):
                before_brief_write(array._storage)
                (<float*>block.data)[0] = <float>PyFloat_AS_DOUBLE(value)
                return 0
        if select(array, key, &block) and assign_to(array, &block, value):
            return 0
        if is_mask_for(array, key) and assign_masked(array, <Array>key, settled(value)):
            return 0
    call_numpy(set_item, set_item, (array, key, settled(value)), None, array)
    return 0


@cython.final
cdef class Rows:
    """Iterates over an array's first axis."""

    cdef Array array
    cdef Py_ssize_t position

    def __iter__(self):
        return self

    def __next__(self):
        if not self.array.rank or self.position >= self.array.dims[0]:
            raise StopIteration
        self.position += 1
        return subscript(self.array, self.position - 1)

    def __length_hint__(self):
        return max(len(self.array) - self.position, 0)


@cython.auto_pickle(False)
@cython.c_api_binop_methods(True)
cdef class Base(Array):
    """Gives an array class NumPy's subscripts and signs."""

    def __getitem__(self, key):
        return subscript(self, key)

    def __setitem__(self, key, value):
        assign(self, key, value)

    def __delitem__(self, key):
        raise ValueError("cannot delete array elements")

    def __iter__(self):
        if not self.rank:
            raise TypeError("iteration over a 0-d array")
        cdef Rows rows = Rows.__new__(Rows)
        rows.array = self
        return rows

    @property
    def shape(self):
        """The size of each axis. Assigning to it reshapes the array itself."""
        if self.cached_shape is None:
            self.cached_shape = tuple([self.dims[axis] for axis in range(self.rank)])
        return self.cached_shape

    @shape.setter
    def shape(self, sizes):
        self._set_shape(sizes)

    @property
    def strides(self):
        """The bytes from one element to the next, along each axis."""
        return tuple([self.steps[axis] for axis in range(self.rank)])

    @property
    def itemsize(self):
        """The number of bytes in an element."""
        return item_size(self.code)

    @property
    def nbytes(self):
        """The number of bytes in all the elements."""
        return self.count * item_size(self.code)

    def __setattr__(self, name, value):
        if name == "dtype":  # A property would be slower to read.
            self._set_dtype(value)
        else:
            PyObject_GenericSetAttr(self, name, value)

    def __delattr__(self, name):
        raise AttributeError(f"cannot delete an array's {name}")

    @property
    def _owner(self):
        return self._storage.owner

    def __getbuffer__(self, Py_buffer* buffer, int flags):
        # `Array` refuses plain bytes, which `torch.asarray` alone would mistake for float32.
        cdef bint adds_shape = not flags & PyBUF_ND and "torch" not in sys.modules
        buffer_as(<PyTypeObject*>Array, self, buffer, flags | PyBUF_ND if adds_shape else flags)
        if adds_shape:
            buffer.ndim, buffer.shape = 1, NULL

    def _protect(self, bint readonly):
        self._readonly, self.cached_view = readonly, None

    def __array_ufunc__(self, ufunc, method, *inputs, **kwargs):
        # A sign with one of NumPy's scalars on its left comes this way, so it has to be quick.
        cdef Function function = called_ufuncs.get(ufunc) if method == "__call__" else None
        if function is None:
            function = policy.mirrored(ufunc if method == "__call__" else getattr(ufunc, method))
            if function.shortcut == by_ufunc:
                called_ufuncs[ufunc] = function
        if not kwargs and len(inputs) == 2 and is_numpys_element(inputs[0]):
            inputs = inputs[0][()], inputs[1]  # For a comparison, NumPy makes the scalar an array.
        return function.run(inputs, kwargs, False)

    def __richcmp__(self, other, int comparison):
        return binary(comparison, self, other, False)

    def __pow__(left, right, modulus):
        return binary(POWER, left, right, False) if modulus is None else NotImplemented

    def __ipow__(self, other):
        return in_place(POWER, self, other)

    def __add__(left, right):
        return binary(ADD, left, right, False)

    def __iadd__(self, other):
        return in_place(ADD, self, other)

    def __sub__(left, right):
        return binary(SUBTRACT, left, right, False)

    def __isub__(self, other):
        return in_place(SUBTRACT, self, other)

    def __mul__(left, right):
        return binary(MULTIPLY, left, right, False)

    def __imul__(self, other):
        return in_place(MULTIPLY, self, other)

    def __truediv__(left, right):
        return binary(DIVIDE, left, right, False)

    def __itruediv__(self, other):
        return in_place(DIVIDE, self, other)

    def __floordiv__(left, right):
        return binary(FLOOR_DIVIDE, left, right, False)

    def __ifloordiv__(self, other):
        return in_place(FLOOR_DIVIDE, self, other)

    def __mod__(left, right):
        return binary(REMAINDER, left, right, False)

    def __imod__(self, other):
        return in_place(REMAINDER, self, other)

    def __lshift__(left, right):
        return binary(LEFT_SHIFT, left, right, False)

    def __ilshift__(self, other):
        return in_place(LEFT_SHIFT, self, other)

    def __rshift__(left, right):
        return binary(RIGHT_SHIFT, left, right, False)

    def __irshift__(self, other):
        return in_place(RIGHT_SHIFT, self, other)

    def __matmul__(left, right):
        return binary(MATMUL, left, right, False)

    def __imatmul__(self, other):
        return in_place(MATMUL, self, other)

    def __xor__(left, right):
        return binary(XOR, left, right, False)

    def __ixor__(self, other):
        return in_place(XOR, self, other)

    def __and__(left, right):
        return binary(AND, left, right, False)

    def __iand__(self, other):
        return in_place(AND, self, other)

    def __or__(left, right):
        return binary(OR, left, right, False)

    def __ior__(self, other):
        return in_place(OR, self, other)

    def __neg__(self):
        return unary(NEGATIVE, self, False)

    def __pos__(self):
        return unary(POSITIVE, self, False)

    def __abs__(self):
        return unary(ABSOLUTE, self, False)

    def __invert__(self):
        return unary(INVERT, self, False)
