cdef extern from "mx_caches.h" nogil:
    ctypedef struct mx_caches:
        mx_size first, second

    mx_caches mx_cache

cdef extern from "mx_matrix.h" nogil:
    ctypedef int mx_curve

    ctypedef struct mx_epilogue:
        const float* bias
        const float* residual
        const float* slopes
        float low, high
        bint residual_last
        mx_curve curve

    ctypedef struct mx_matrices:
        const float* values
        mx_size batch_stride, row_stride, column_stride

    ctypedef struct mx_matmul_args:
        mx_size batch, rows, depth, columns
        mx_matrices a, b
        float* out
        mx_epilogue then

    ctypedef struct mx_transpose_args:
        mx_size batch, rows, columns
        const float* data
        float* out

    int mx_matmul(const mx_matmul_args* args)
    int mx_transpose(const mx_transpose_args* args)

cdef tuple CURVES = (None, "sigmoid", "tanh", "swish", "hard_swish", "gelu")


def configure_caches(mx_size first, mx_size second):
    """Assume caches of so many floats, and return the sizes as they were. This is for tests."""
    if not 256 <= first <= second <= 1 << 24:
        raise ValueError(f"no processor has caches of {first} and {second} floats")
    before = mx_cache.first, mx_cache.second
    mx_cache.first, mx_cache.second = first, second
    return before


cdef inline mx_curve curve_of(name) except -1:
    return 0 if name is None else CURVES.index(name)


cdef mx_matrices matrices(cnp.ndarray array) noexcept:
    cdef mx_size item = sizeof(float)
    cdef cnp.npy_intp* strides = array.strides + array.ndim - 2
    cdef mx_size batch_stride = array.strides[0] // item if array.ndim == 3 else 0
    return mx_matrices(<float*>array.data, batch_stride, strides[0] // item, strides[1] // item)


def matmul(cnp.ndarray a not None, cnp.ndarray b not None, bias=None, residual=None, out=None):
    """Return a @ b + bias + residual, for two float32 matrices or stacks of them, of any strides.

    `out` may be `residual`.
    """
    cdef int rank = a.ndim
    if not (
        2 <= rank == b.ndim <= 3
        and a.shape[rank - 1] == b.shape[rank - 2]
        and (rank == 2 or a.shape[0] == b.shape[0])
        and cnp.PyArray_TYPE(a) == cnp.PyArray_TYPE(b) == cnp.NPY_FLOAT32
        and cnp.PyArray_ISBEHAVED_RO(a)
        and cnp.PyArray_ISBEHAVED_RO(b)
    ):
        raise TypeError("expected float32 matrices that can be multiplied")
    cdef mx_matmul_args args
    args.batch, args.rows = a.shape[0] if rank == 3 else 1, a.shape[rank - 2]
    args.depth, args.columns = a.shape[rank - 1], b.shape[rank - 1]
    if out is None:
        out = empty((args.batch, args.rows, args.columns)[3 - rank:])
    cdef mx_size size = args.batch * args.rows * args.columns
    bias, residual = dense(bias), dense(residual)
    args.a, args.b, args.out = matrices(a), matrices(b), floats(out, size)
    args.then = mx_epilogue(
        floats(bias, args.columns), floats(residual, size), NULL, -INFINITY, INFINITY, False, 0
    )
    with nogil:
        status = mx_matmul(&args)
    check(status)
    return out


cpdef cnp.ndarray transposed(data, mx_size batch, mx_size rows, mx_size columns, tuple shape):
    """Take `data` as (batch, rows, columns), swap the last two axes, and give that `shape`."""
    if data is None or min(batch, rows, columns) < 0:
        raise TypeError("expected an array and its sizes")
    data, out = dense(data), empty(shape)
    cdef mx_size size = batch * rows * columns
    cdef mx_transpose_args args = mx_transpose_args(
        batch, rows, columns, floats(data, size), floats(out, size)
    )
    with nogil:
        mx_transpose(&args)
    return out


def channels_last(cnp.ndarray data not None):
    """Return (batch, channel, *spatial) as a contiguous (batch, *spatial, channel)."""
    batch, channels, *sizes = (<object>data).shape
    cdef mx_size places = cnp.PyArray_MultiplyList(data.shape + 2, data.ndim - 2)
    shape = (batch, *sizes, channels)
    if channels == 1 or places == 1:
        return dense(data).reshape(shape)
    return transposed(data, batch, channels, places, shape)


def channels_first(cnp.ndarray data not None):
    """Undo `channels_last`."""
    batch, *sizes, channels = (<object>data).shape
    cdef mx_size places = cnp.PyArray_MultiplyList(data.shape + 1, data.ndim - 2)
    shape = (batch, channels, *sizes)
    if channels == 1 or places == 1:
        return dense(data).reshape(shape)
    return transposed(data, batch, places, channels, shape)
