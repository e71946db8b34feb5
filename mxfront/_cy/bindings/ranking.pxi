cdef extern from "mx_ranking.h" nogil:
    ctypedef struct mx_rank_args:
        mx_size outer, length, inner, count
        bint ascending
        const float* data
        float* values
        cnp.int64_t* positions

    int mx_rank(const mx_rank_args* args)


def ranked(data not None, mx_size outer, mx_size length, mx_size inner, mx_size count, ascending):
    """Take `data` as (outer, length, inner), and return the values and positions of `mx_rank`."""
    if min(outer, inner) < 1 or not 0 < count <= length < 2147483648:
        raise ValueError("expected positive sizes")
    data, shape = dense(data), (outer, count, inner)
    cdef cnp.ndarray values = empty(shape), positions = empty(shape, True).view("int64")
    cdef mx_rank_args args = mx_rank_args(
        outer, length, inner, count, ascending, floats(data, outer * length * inner),
        <float*>values.data, <cnp.int64_t*>positions.data,
    )
    with nogil:
        status = mx_rank(&args)
    check(status)
    return values, positions
