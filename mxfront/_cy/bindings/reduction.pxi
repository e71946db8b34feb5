cdef extern from "mx_reduction.h" nogil:
    ctypedef struct mx_reduce_args:
        int fold
        mx_size batch, outer, channels, inner
        const float* data
        const double* centres
        double divisor
        float* out
        double* wide_out

    ctypedef struct mx_run_along_args:
        int sweep
        mx_size before, size, after
        const float* data
        float* out

    int mx_reduce(const mx_reduce_args* args)
    int mx_run_along(const mx_run_along_args* args)

# In the order of `mx_fold` and `mx_sweep`.
cdef tuple FOLDS = ("sum", "sizes", "squares", "prod", "max", "min", "nansum", "nanprod")
cdef tuple SWEEPS = ("cumsum", "others", "argmax", "argmin")


def reduced(str fold, tuple extents, tuple shape, double divisor, data, centres=None,
            bint wide=False):
    """Take `data` as having four axes, reduce the second and the last, and divide.

    The result has `shape`, and is float64 if `wide`. So are the `centres` of squares.
    """
    batch, outer, channels, inner = extents
    if data is None or min(extents) <= 0:
        raise TypeError("expected an array, and sizes above 0")
    data, out = dense(data), empty(shape, wide)
    cdef mx_reduce_args args = mx_reduce_args(
        FOLDS.index(fold), batch, outer, channels, inner,
        floats(data, batch * outer * channels * inner),
        <double*>floats(centres, batch * channels, True),
        divisor,
        floats(None if wide else out, batch * channels),
        <double*>floats(out if wide else None, batch * channels, True),
    )
    with nogil:
        status = mx_reduce(&args)
    check(status)
    return out


def scanned(str sweep, tuple extents, tuple shape, data):
    """Take `data` as having three axes, go along the second, and give the result `shape`."""
    before, size, after = extents
    if data is None or min(extents) <= 0:
        raise TypeError("expected an array, and sizes above 0")
    data, out = dense(data), empty(shape)
    cdef mx_run_along_args args = mx_run_along_args(
        SWEEPS.index(sweep), before, size, after, floats(data, before * size * after),
        floats(out, before * after * (1 if sweep.startswith("arg") else size)),
    )
    with nogil:
        mx_run_along(&args)
    return out
