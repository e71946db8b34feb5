cdef extern from "mx_random.h" nogil:
    ctypedef struct mx_noise_args:
        cnp.uint64_t key
        mx_size words
        const cnp.int32_t* quantiles
        float* out

    ctypedef struct mx_integers_args:
        cnp.uint64_t key, bound
        mx_size count
        cnp.int64_t* out

    ctypedef struct mx_classes_args:
        cnp.uint64_t key
        mx_size rows, classes, draws
        const float* weights
        cnp.int64_t* out
        c_bool* is_wrong

    int mx_noise(const mx_noise_args* args)
    int mx_integers(const mx_integers_args* args)
    int mx_permutation(const mx_integers_args* args)
    int mx_classes(const mx_classes_args* args)


def noise(cnp.uint64_t key, mx_size words, const cnp.int32_t[::1] quantiles):
    """Return the floats of `mx_noise`."""
    if quantiles is not None and len(quantiles) != 31 * 256 + 2:
        raise ValueError("expected a whole table of quantiles")
    cdef cnp.ndarray out = empty((2 * words,))
    cdef mx_noise_args args = mx_noise_args(key, words, NULL, <float*>out.data)
    if quantiles is not None:
        args.quantiles = &quantiles[0]
    with nogil:
        mx_noise(&args)
    return out


def integers(cnp.uint64_t key, mx_size count, cnp.uint64_t bound):
    """Return the integers of `mx_integers` or, for a `bound` of 0, of `mx_permutation`."""
    cdef cnp.ndarray out = empty((count,), True).view("int64")
    cdef mx_integers_args args = mx_integers_args(key, bound, count, <cnp.int64_t*>out.data)
    with nogil:
        if bound:
            mx_integers(&args)
        else:
            mx_permutation(&args)
    return out


def drawn_classes(cnp.uint64_t key, weights not None, mx_size draws):
    """Return the classes of `mx_classes`, or None if a weight is out of range or none is drawn."""
    cdef mx_size rows, classes
    rows, classes = weights.shape
    if min(rows, classes, draws) < 1:
        return None
    cdef cnp.ndarray out = empty((rows, draws), True).view("int64")
    cdef c_bool is_wrong = False
    weights = dense(weights)
    cdef mx_classes_args args = mx_classes_args(
        key, rows, classes, draws, floats(weights, rows * classes), <cnp.int64_t*>out.data,
        &is_wrong,
    )
    with nogil:
        status = mx_classes(&args)
    check(status)
    return None if is_wrong else out
