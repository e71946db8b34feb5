cdef extern from "mx_rows.h" nogil:
    ctypedef struct mx_assign_args:
        mx_size count
        const float* data
        float* out

    ctypedef struct mx_add_rows_args:
        mx_size batch, rows, out_rows, width
        const float* data
        const mx_size* targets
        float* out

    ctypedef struct mx_sum_rows_args:
        mx_size rows, width
        const float* data
        float* out

    int mx_sum_rows(const mx_sum_rows_args* args)
    int mx_assign(const mx_assign_args* args)
    int mx_add_rows(const mx_add_rows_args* args)


def assign(cnp.ndarray out not None, data):
    """Fill `out` from a separate array of its size, or with zeros for None, and return it."""
    cdef mx_size count = cnp.PyArray_SIZE(out)
    data = dense(data)
    cdef mx_assign_args args = mx_assign_args(count, floats(data, count), floats(out, count))
    with nogil:
        mx_assign(&args)
    return out


def added_rows(cnp.ndarray data not None, targets, mx_size count, mx_size width, mx_size batch=1):
    """Return `count` by `width` matrices of sums, to whose rows `targets` those of `data` go."""
    cdef cnp.ndarray rows = cnp.PyArray_FROM_OTF(targets, cnp.NPY_INTP, cnp.NPY_ARRAY_CARRAY_RO)
    cdef mx_size length = cnp.PyArray_SIZE(rows)
    data, out = dense(data), empty((batch, count, width))
    cdef mx_add_rows_args args = mx_add_rows_args(
        batch, length, count, width, floats(data, batch * length * width), <mx_size*>rows.data,
        floats(out, batch * count * width),
    )
    with nogil:
        mx_add_rows(&args)
    return out


def sum_rows(cnp.ndarray data not None, cnp.ndarray out not None):
    """Take `data` as rows of the size of `out`, put their sum there, and return it."""
    cdef mx_size width = cnp.PyArray_SIZE(out), rows = cnp.PyArray_SIZE(data) // width
    data = dense(data)
    cdef mx_sum_rows_args args = mx_sum_rows_args(
        rows, width, floats(data, rows * width), floats(out, width)
    )
    with nogil:
        mx_sum_rows(&args)
    return out
