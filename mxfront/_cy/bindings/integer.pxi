cdef extern from "mx_integer.h" nogil:
    ctypedef enum mx_element:
        MX_REAL, MX_UNSIGNED, MX_SIGNED

    ctypedef struct mx_numbers:
        void* values
        mx_element element
        float scale
        int zero

    ctypedef enum mx_packing:
        MX_SHORTS

    ctypedef struct mx_integer_filters:
        mx_convolution shape
        const short* weight
        const float* scale
        mx_packing packing
        void* packed

    ctypedef struct mx_integer_layer_args:
        mx_integer_filters filters
        mx_numbers data, residual, out
        const float* bias
        const float* slopes
        float low, high
        bint residual_last
        mx_curve curve

    ctypedef struct mx_rescale_args:
        mx_size rows, columns
        mx_numbers data, residual, out
        const float* shift
        const float* scale
        const float* bias
        float low, high

    ctypedef struct mx_covering_args:
        mx_size count
        const float* data
        float* scale
        unsigned char* zero

    ctypedef struct mx_look_up_args:
        mx_size count
        const unsigned char* data
        const unsigned char* table
        unsigned char* out

    ctypedef struct mx_integer_pool_args:
        mx_pool_args shape
        mx_numbers data, out

    enum:
        MX_MOST_TERMS

    bint mx_has_dots()
    mx_packing mx_packing_for(const mx_integer_filters* filters)
    mx_size mx_packed_integers_size(const mx_integer_filters* filters)
    int mx_pack_integers(const mx_integer_filters* filters)
    int mx_integer_layer(const mx_integer_layer_args* args)
    int mx_rescale(const mx_rescale_args* args)
    int mx_covering(const mx_covering_args* args)
    int mx_look_up(const mx_look_up_args* args)
    int mx_integer_pool(const mx_integer_pool_args* args)

# In what follows, numbers are three arguments: an array, its scale and its zero point. The last two
# are None for floats. Those of a result say what it is to be.


def has_dots():
    """Say whether the integer kernels use an instruction for dot products of bytes."""
    return mx_has_dots()


cdef void* elements(array, mx_size count, int type_number) except NULL:
    """Return the elements of a contiguous array, which must have this many of this type."""
    if not (
        cnp.PyArray_Check(array)
        and cnp.PyArray_TYPE(<cnp.ndarray>array) == type_number
        and cnp.PyArray_ISCARRAY_RO(<cnp.ndarray>array)
        and cnp.PyArray_SIZE(<cnp.ndarray>array) == count
    ):
        dtype = cnp.PyArray_DescrFromType(type_number)
        raise TypeError(f"expected {count} contiguous elements of {dtype}")
    return cnp.PyArray_DATA(<cnp.ndarray>array)


cdef inline int byte_type(cnp.ndarray like) noexcept:
    return cnp.NPY_INT8 if cnp.PyArray_TYPE(like) == cnp.NPY_INT8 else cnp.NPY_UINT8


cdef mx_numbers numbers(array, scale, cnp.ndarray zero, mx_size count) except *:
    if zero is None:
        return mx_numbers(floats(array, count), MX_REAL, 1, 0)
    cdef int kind = byte_type(zero)
    cdef unsigned char byte = (<unsigned char*>elements(zero, 1, kind))[0]
    return mx_numbers(
        elements(array, count, kind),
        MX_SIGNED if kind == cnp.NPY_INT8 else MX_UNSIGNED,
        (<float*>elements(scale, 1, cnp.NPY_FLOAT32))[0],
        <signed char>byte if kind == cnp.NPY_INT8 else <int>byte,
    )


cdef cnp.ndarray empty_numbers(tuple shape, cnp.ndarray like):
    return empty(shape) if like is None else allocated(shape, byte_type(like), 1)


@cython.final
@cython.auto_pickle(False)
cdef class IntegerLayer:
    """A `Convolution` on bytes, with the epilogue of `mx_matrix.h`. Its result has `shape`."""

    cdef mx_integer_layer_args args
    cdef Convolution sizes
    cdef tuple shape

    def __cinit__(
        self, Convolution sizes not None, tuple shape not None, float low=-INFINITY,
        float high=INFINITY, bint residual_last=False, curve=None,
    ):
        cdef mx_convolution* s = &sizes.shape
        if sizes.weight_size // s.filters > MX_MOST_TERMS:
            raise ValueError(f"expected at most {MX_MOST_TERMS} weights in a filter")
        if s.method != MX_DIRECT and s.z.size * s.z.places * s.z.kernel + s.z.before > 1:
            raise ValueError("expected the direct method for three axes")
        if s.method == MX_DEPTHWISE and not s.channels == s.filters == s.groups:
            raise ValueError("expected a filter for each channel")
        self.sizes, self.shape, self.args.filters.shape = sizes, shape, sizes.shape
        self.args.low, self.args.high = low, high
        self.args.residual_last, self.args.curve = residual_last, curve_of(curve)

    def pack(self, weight not None, scale not None):
        """Return weights of int16, less their zero points, as bytes. The last names their form."""
        cdef mx_integer_filters filters = self.args.filters
        filters.weight = <short*>elements(weight, self.sizes.weight_size, cnp.NPY_INT16)
        filters.scale = floats(scale, filters.shape.filters)
        filters.packing = mx_packing_for(&filters)
        cdef mx_size size = mx_packed_integers_size(&filters)
        packed = allocated((size + 1,), cnp.NPY_UINT8, 1)
        packed[size], filters.packed = filters.packing, packed.data
        with nogil:
            status = mx_pack_integers(&filters)
        check(status)
        return packed

    def run(
        self, data, data_scale, data_zero not None, cnp.ndarray packed not None, bias, slopes,
        residual, residual_scale, residual_zero, out_scale, out_zero,
    ):
        cdef mx_integer_layer_args args = self.args
        cdef mx_size filters = args.filters.shape.filters, size = cnp.PyArray_SIZE(packed) - 1
        cdef unsigned char* weights = <unsigned char*>elements(packed, size + 1, cnp.NPY_UINT8)
        args.filters.packed = weights
        args.filters.packing = <mx_packing>weights[size] if size > 0 else MX_SHORTS
        if args.filters.packing > MX_SHORTS or mx_packed_integers_size(&args.filters) != size:
            raise TypeError("expected weights that were packed for this layer")
        out = empty_numbers(self.shape, out_zero)
        args.data = numbers(data, data_scale, data_zero, self.sizes.data_size)
        args.residual = numbers(residual, residual_scale, residual_zero, self.sizes.out_size)
        args.out = numbers(out, out_scale, out_zero, self.sizes.out_size)
        args.bias, args.slopes = floats(bias, filters), floats(slopes, filters)
        with nogil:
            status = mx_integer_layer(&args)
        check(status)
        return out


def rescale(
    tuple shape not None, float low, float high, data not None, data_scale, data_zero, shift, scale,
    bias, residual, residual_scale, residual_zero, out_scale, out_zero,
):
    """Return clip((data + shift) * scale + bias + residual). Vectors lie along the last axis."""
    out = empty_numbers(shape, out_zero)
    cdef mx_size size = cnp.PyArray_SIZE(out), columns = shape[-1] if shape and size else 1
    cdef mx_rescale_args args = mx_rescale_args(
        size // columns, columns, numbers(data, data_scale, data_zero, size),
        numbers(residual, residual_scale, residual_zero, size),
        numbers(out, out_scale, out_zero, size),
        floats(shift, columns), floats(scale, columns), floats(bias, columns), low, high,
    )
    with nogil:
        status = mx_rescale(&args)
    check(status)
    return out


def covering(bint is_signed, cnp.ndarray data not None):
    """Return the scale and the zero point with which bytes span some floats, and 0."""
    cdef cnp.npy_intp one = 1, size = cnp.PyArray_SIZE(data)
    cdef int kind = cnp.NPY_INT8 if is_signed else cnp.NPY_UINT8
    cdef cnp.ndarray scale = cnp.PyArray_EMPTY(1, &one, cnp.NPY_FLOAT32, False)
    cdef cnp.ndarray zero = cnp.PyArray_EMPTY(1, &one, kind, False)
    cdef mx_covering_args args = mx_covering_args(
        size, floats(data, size), floats(scale, 1), <unsigned char*>zero.data
    )
    with nogil:
        status = mx_covering(&args)
    check(status)
    args.zero[0] ^= 0x80 * is_signed
    return scale, zero


def look_up(cnp.ndarray data not None, cnp.ndarray table not None):
    """Return table[data], for arrays of bytes. A negative one counts from the table's end."""
    out = empty_numbers((<object>data).shape, table)
    cdef mx_size size = cnp.PyArray_SIZE(out)
    cdef mx_look_up_args args = mx_look_up_args(
        size, <unsigned char*>elements(data, size, byte_type(data)),
        <unsigned char*>elements(table, 256, byte_type(table)), <unsigned char*>out.data,
    )
    with nogil:
        status = mx_look_up(&args)
    check(status)
    return out


def pool_integers(
    Pooling sizes not None, bint maxima, data, data_scale, data_zero not None, out_scale, out_zero
):
    """Return the maxima or the sums of a channel-last `Pooling`. Maxima are like the data."""
    cdef mx_integer_pool_args args
    args.shape = sizes.args
    args.shape.kind = MX_MAX_POOL if maxima else MX_SUM_POOL
    if maxima:
        out_scale, out_zero = data_scale, data_zero
    out = empty_numbers(sizes.shape, out_zero)
    args.data = numbers(data, data_scale, data_zero, sizes.places)
    args.out = numbers(out, out_scale, out_zero, sizes.windows)
    with nogil:
        status = mx_integer_pool(&args)
    check(status)
    return out
