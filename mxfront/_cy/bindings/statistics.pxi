cdef extern from "mx_statistics.h" nogil:
    ctypedef struct mx_density_args:
        mx_size rows, count
        bint is_log
        const float* samples
        const double* terms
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
    table, samples, out = empty((10, rows, 1), True), dense(samples), empty((rows, count), wide)
    for i in range(10):
        table[i] = terms[i]
    cdef float* result = floats(out, rows * count, wide)
    cdef mx_density_args args = mx_density_args(
        rows, count, is_log, floats(samples, rows * count), <double*>floats(table, 10 * rows, True),
        result, NULL,
    )
    if wide:
        args.wide = <double*>result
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
