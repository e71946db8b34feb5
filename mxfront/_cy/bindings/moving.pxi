cdef extern from "mx_moving.h" nogil:
    enum:
        MX_MOST_AXES

    ctypedef struct mx_move_args:
        int rank
        bint adds
        mx_size item
        const mx_size* sizes
        const mx_size* to_strides
        const mx_size* from_strides
        char* to
        const char* source "from"

    ctypedef struct mx_take_args:
        mx_size batch, size, count, width, item
        const char* data
        const char* otherwise
        bint is_one_item
        const mx_size* places
        char* out

    ctypedef struct mx_convert_args:
        mx_size count
        int from_type, to_type
        const void* source "from"
        void* to

    int mx_move(const mx_move_args* args)
    int mx_take(const mx_take_args* args)
    int mx_convert(const mx_convert_args* args)

# NumPy's names for the types of `mx_dtype`.
cdef tuple CONVERTIBLE = ("f4", "f8", "f2", "u1", "i4", "i1", "i8", "b1")


cpdef cnp.ndarray empty_of(tuple shape, dtype):
    """Like `empty`, for any dtype of numbers."""
    cdef cnp.dtype descriptor = cnp.dtype(dtype)
    if descriptor.type_num == cnp.NPY_FLOAT32 or descriptor.type_num == cnp.NPY_FLOAT64:
        return empty(shape, descriptor.type_num == cnp.NPY_FLOAT64)
    size = descriptor.itemsize
    for each in shape:
        size *= each
    return cnp.ndarray(shape, descriptor, empty(((size + 3) // 4,)))


cdef int check_alike(cnp.ndarray one, cnp.ndarray other) except -1:
    cdef mx_size item = cnp.PyArray_ITEMSIZE(one)
    if not (
        cnp.PyArray_ISNUMBER(one) and item <= 16 and item & (item - 1) == 0
        and cnp.PyArray_EquivArrTypes(one, other)
        and cnp.PyArray_ISALIGNED(one) and cnp.PyArray_ISALIGNED(other)
    ):
        raise TypeError("expected aligned arrays of one dtype of numbers")
    return 0


cpdef move(cnp.ndarray to, cnp.ndarray source, bint adds=False):
    """Do `to[...] = source`, or for float32 `+=`, on arrays of any strides that do not overlap."""
    cdef mx_size[MX_MOST_AXES] strides
    if to is None or source is None or not source.ndim <= to.ndim <= MX_MOST_AXES:
        raise TypeError("expected an array, and one that broadcasts to it")
    check_alike(to, source)
    if not cnp.PyArray_ISWRITEABLE(to) or (adds and cnp.PyArray_TYPE(to) != cnp.NPY_FLOAT32):
        raise TypeError("expected an array that can be written to, and float32 to add")
    cdef int axis, own
    for axis in range(to.ndim):
        own = axis - to.ndim + source.ndim
        if own < 0 or source.shape[own] == 1:
            strides[axis] = 0
        elif source.shape[own] == to.shape[axis]:
            strides[axis] = source.strides[own]
        else:
            raise TypeError("expected an array, and one that broadcasts to it")
    cdef mx_move_args args = mx_move_args(
        to.ndim, adds, cnp.PyArray_ITEMSIZE(to), <mx_size*>to.shape, <mx_size*>to.strides,
        &strides[0], to.data, source.data,
    )
    with nogil:
        mx_move(&args)


def packed(cnp.ndarray view not None):
    """Return a contiguous copy."""
    out = empty_of((<object>view).shape, view.descr)
    move(out, view)
    return out


def gathered(data, tuple extents, places, tuple shape, otherwise):
    """Take `data` as having three axes, select along the second, and give the result `shape`.

    For a place that is out of range, `otherwise` has the elements: one, or as many as the result.
    """
    cdef int flags = cnp.NPY_ARRAY_CARRAY_RO
    cdef cnp.ndarray whole = cnp.PyArray_FROM_OF(data, flags)
    cdef cnp.ndarray rows = cnp.PyArray_FROM_OTF(places, cnp.NPY_INTP, flags)
    cdef cnp.ndarray rest = cnp.PyArray_FROM_OTF(otherwise, cnp.PyArray_TYPE(whole), flags)
    cdef cnp.ndarray out = empty_of(shape, whole.descr)
    cdef mx_size count = cnp.PyArray_SIZE(rows), item = cnp.PyArray_ITEMSIZE(whole)
    check_alike(whole, rest)
    batch, size, width = extents
    if not (
        min(extents) >= 0
        and cnp.PyArray_SIZE(whole) == batch * size * width
        and cnp.PyArray_SIZE(out) == batch * count * width
        and cnp.PyArray_SIZE(rest) in (1, cnp.PyArray_SIZE(out))
    ):
        raise TypeError("expected arrays of the sizes given")
    cdef mx_take_args args = mx_take_args(
        batch, size, count, width * item, item, whole.data, rest.data, cnp.PyArray_SIZE(rest) == 1,
        <mx_size*>rows.data, out.data,
    )
    with nogil:
        mx_take(&args)
    return out


def converted(data, dtype):
    """Return a copy in another of MXNet's dtypes. One of the two is float32."""
    cdef cnp.ndarray source = cnp.PyArray_FROM_OF(data, cnp.NPY_ARRAY_CARRAY_RO)
    cdef cnp.ndarray out = empty_of((<object>source).shape, dtype)
    cdef mx_convert_args args = mx_convert_args(
        cnp.PyArray_SIZE(out), code_of(source), code_of(out), source.data, out.data
    )
    if (args.from_type == 0) == (args.to_type == 0):
        raise TypeError("expected float32 on just one side")
    with nogil:
        mx_convert(&args)
    return out


cdef int code_of(cnp.ndarray array) except -1:
    return CONVERTIBLE.index(f"{chr(array.descr.kind)}{cnp.PyArray_ITEMSIZE(array)}")


def spaced(int count, double start, double step):
    """Return float32 that go from `start` by `step`, each worked out in float64."""
    result = empty((count,))
    cdef float* out = floats(result, count)
    cdef int i
    with nogil:
        for i in range(count):
            out[i] = <float>(i * step + start)
    return result
