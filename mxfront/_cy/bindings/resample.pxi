cdef extern from "mx_resample.h" nogil:
    ctypedef struct mx_taps:
        mx_size before, after
        const mx_size* starts
        const mx_size* sources
        const float* weights

    ctypedef struct mx_resample_args:
        mx_size planes, depth
        mx_taps down, across
        const float* data
        float* out

    int mx_resample(const mx_resample_args* args)


@cython.final
cdef class SparseAxis:
    """The matrix that takes an axis from the size `before` to `after`, given by its entries."""

    cdef mx_taps taps
    cdef cnp.ndarray starts, sources, weights

    def __cinit__(self, mx_size before, mx_size after, targets, sources, weights):
        order = targets.argsort(kind="stable")
        self.starts = targets[order].searchsorted(range(after + 1))
        self.sources = sources[order].astype("intp")
        self.weights = dense(weights[order])
        if min(before, after) < 1 or not 0 <= sources.min() <= sources.max() < before:
            raise ValueError(f"expected pixels below {before}")
        self.taps = mx_taps(
            before, after, <mx_size*>self.starts.data, <mx_size*>self.sources.data,
            floats(self.weights, cnp.PyArray_SIZE(self.sources)),
        )


def resampled(
    SparseAxis down not None, SparseAxis across not None, mx_size planes, mx_size depth,
    tuple shape, data not None,
):
    """Take `data` as (planes, height, width, depth), resize two axes, and give that `shape`."""
    if min(planes, depth) < 1:
        raise ValueError("expected positive sizes")
    data, out = dense(data), empty(shape)
    cdef mx_taps y = down.taps, x = across.taps
    cdef mx_resample_args args = mx_resample_args(
        planes, depth, y, x, floats(data, planes * y.before * x.before * depth),
        floats(out, planes * y.after * x.after * depth),
    )
    with nogil:
        status = mx_resample(&args)
    check(status)
    return out
