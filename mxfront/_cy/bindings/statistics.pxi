cdef extern from "mx_statistics.h" nogil:
    ctypedef struct mx_density_args:
        mx_size rows, count
        bint is_log
        c_bool varies[10]
        const float* samples
        const double* terms[10]
        float* out
        double* wide

    ctypedef struct mx_histogram_args:
        mx_size count, bins
        const float* data
        const double* edges
        cnp.int64_t* out

    int mx_density(const mx_density_args* args)
    int mx_histogram(const mx_histogram_args* args)


def densities(samples not None, terms, bint is_log, bint wide=False):
    """Return what `mx_density` gives, for a sequence of terms that are numbers or columns."""
    cdef mx_size rows, count
    rows, count = samples.shape
    samples, out = dense(samples), empty((rows, count), wide)
    terms = [cnp.PyArray_FROM_OTF(x, cnp.NPY_FLOAT64, cnp.NPY_ARRAY_CARRAY_RO) for x in terms]
    cdef mx_density_args args
    for i in range(10):
        args.varies[i] = terms[i].ndim > 0
        args.terms[i] = <double*>floats(terms[i], rows if args.varies[i] else 1, True)
    args.rows, args.count, args.is_log = rows, count, is_log
    args.samples, args.out = floats(samples, rows * count), floats(out, rows * count, wide)
    args.wide = <double*>args.out if wide else NULL
    with nogil:
        mx_density(&args)
    return out


def histogram(data not None, edges not None):
    """Return the counts of `mx_histogram`."""
    cdef mx_size bins = len(edges) - 1
    if bins < 1 or not 1e-280 < edges[bins] - edges[0] < 1e280:
        raise ValueError("expected rising edges")
    data = dense(data)
    cdef cnp.ndarray out = empty((bins,), True).view("int64")
    cdef mx_histogram_args args = mx_histogram_args(
        data.size, bins, floats(data, data.size), <double*>floats(edges, bins + 1, True),
        <cnp.int64_t*>out.data,
    )
    with nogil:
        status = mx_histogram(&args)
    check(status)
    return out
