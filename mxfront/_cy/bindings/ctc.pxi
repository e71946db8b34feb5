cdef extern from "mx_ctc.h" nogil:
    ctypedef struct mx_ctc_args:
        mx_size steps, batch, classes, longest, blank
        const float* data
        const float* grad
        const mx_size* symbols
        const mx_size* counts
        const mx_size* times
        float* out

    int mx_ctc(const mx_ctc_args* args)


cdef cnp.ndarray indices_below(array, mx_size count, mx_size least, mx_size limit):
    """Return a copy of an array as contiguous indices, once its size and its range are checked."""
    array = array.astype("intp", "C")
    if array.size != count or count and not least <= array.min() <= array.max() < limit:
        raise ValueError(f"expected {count} indices from {least} up to {limit}")
    return array


def ctc(data not None, grad, mx_size blank, symbols, counts, times):
    """Return what `mx_ctc` gives."""
    cdef mx_size steps, batch, classes, longest = symbols.shape[1]
    steps, batch, classes = data.shape
    if batch < 1 or not 0 <= blank < classes:
        raise ValueError("expected some samples, and a blank among the classes")
    cdef cnp.ndarray labels = indices_below(symbols, batch * longest, 0, classes)
    cdef cnp.ndarray lengths = indices_below(counts, batch, 0, longest + 1)
    cdef cnp.ndarray durations = indices_below(times, batch, 0, steps + 1)
    data, grad, out = dense(data), dense(grad), empty((batch,) if grad is None else data.shape)
    cdef mx_ctc_args args = mx_ctc_args(
        steps, batch, classes, longest, blank, floats(data, data.size), floats(grad, batch),
        <mx_size*>labels.data, <mx_size*>lengths.data, <mx_size*>durations.data,
        floats(out, out.size),
    )
    with nogil:
        status = mx_ctc(&args)
    check(status)
    return out
