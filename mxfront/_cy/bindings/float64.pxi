cdef extern from "mx_float64.h" nogil:
    ctypedef struct mx_float64_sums_args:
        mx_size batch, outer, channels, inner
        const double* data
        double divisor
        double* out

    int mx_float64_sums(const mx_float64_sums_args* args)

cnp.import_umath()

cdef char[3] ALL_FLOAT64 = [cnp.NPY_FLOAT64, cnp.NPY_FLOAT64, cnp.NPY_FLOAT64]
cdef void* NO_DATA = NULL
cdef dict BORROWED = {}  # A ufunc does not own its table of loops, nor its name.


def float64_ufunc(cnp.ufunc like not None):
    """Return a ufunc of float64 alone with our loop for one of NumPy's, or None if we have none."""
    cdef void* loop = mx_float64_loop(like.name)
    if loop == NULL:
        return None
    address = (<char*>&loop)[:sizeof(loop)]
    cdef bytes loops = BORROWED.setdefault(address, (address, like))[0]
    return cnp.PyUFunc_FromFuncAndData(
        <cnp.PyUFuncGenericFunction*><char*>loops, &NO_DATA, ALL_FLOAT64, 1, like.nin, 1,
        cnp.PyUFunc_None, like.name, NULL, 0,
    )


def float64_sums(tuple extents, tuple shape, double divisor, data):
    """Take `data` as having four axes, add up along the second and the last, and divide."""
    batch, outer, channels, inner = extents
    if min(extents) <= 0:
        raise TypeError("expected sizes above 0")
    data = cnp.PyArray_FROM_OTF(data, cnp.NPY_FLOAT64, cnp.NPY_ARRAY_CARRAY_RO)
    out = empty(shape, True)
    cdef mx_float64_sums_args args = mx_float64_sums_args(
        batch, outer, channels, inner,
        <double*>floats(data, batch * outer * channels * inner, True),
        divisor,
        <double*>floats(out, batch * channels, True),
    )
    with nogil:
        status = mx_float64_sums(&args)
    check(status)
    return out
