cdef extern from "mx_softmax.h" nogil:
    ctypedef enum mx_softmax_kind:
        MX_SOFTMAX, MX_LOG_SOFTMAX, MX_PICKED, MX_PICKED_GRADIENT
        MX_SOFTMAX_GRADIENT, MX_LOG_SOFTMAX_GRADIENT

    ctypedef struct mx_softmax_args:
        mx_softmax_kind kind
        mx_size outer, length, inner
        float scale
        const float* data
        const float* grad
        const float* limits
        const cnp.int64_t* picks
        float* out

    int mx_softmax(const mx_softmax_args* args)


@cython.final
cdef class Softmax:
    """A softmax along the middle axis of arrays of `shape`, taken as (outer, length, inner)."""

    cdef mx_softmax_args args
    cdef mx_size size
    cdef tuple shape

    def __cinit__(self, tuple shape not None, outer, length, inner, float scale=1):
        if min(outer, length, inner) < 1:
            raise ValueError("expected positive sizes")
        self.args.outer, self.args.length, self.args.inner = outer, length, inner
        self.args.scale, self.shape, self.size = scale, shape, outer * length * inner

    cdef run(self, mx_softmax_kind kind, data, grad, limits):
        cdef mx_softmax_args args = self.args
        data, grad, limits, out = dense(data), dense(grad), dense(limits), empty(self.shape)
        args.kind, args.limits = kind, floats(limits, args.outer * args.inner)
        args.data, args.grad = floats(data, self.size), floats(grad, self.size)
        args.out = floats(out, self.size)
        with nogil:
            mx_softmax(&args)
        return out

    def probabilities(self, data not None, label=None):
        return self.run(MX_SOFTMAX, data, None, None)

    def limited(self, data not None, limits not None):
        return self.run(MX_SOFTMAX, data, None, limits.astype("float32", copy=False))

    def logarithms(self, data not None):
        return self.run(MX_LOG_SOFTMAX, data, None, None)

    def picked(self, data not None, cnp.ndarray picks not None, grad=None):
        """Return a vector of the logarithms at `picks` or, given their gradient, the data's.

        A pick outside the axis moves to its nearest end.
        """
        cdef mx_softmax_args args = self.args
        cdef mx_size lines = args.outer * args.inner, line
        cdef int flags = cnp.NPY_ARRAY_CARRAY | cnp.NPY_ARRAY_ENSURECOPY | cnp.NPY_ARRAY_FORCECAST
        picks = cnp.PyArray_FROM_OTF(picks, cnp.NPY_INT64, flags)
        if cnp.PyArray_SIZE(picks) != lines:
            raise TypeError(f"expected {lines} positions")
        cdef cnp.int64_t* places = <cnp.int64_t*>picks.data
        for line in range(lines):
            places[line] = min(max(places[line], 0), args.length - 1)
        args.picks = places
        data, grad, out = dense(data), dense(grad), empty((lines,) if grad is None else self.shape)
        args.kind = MX_PICKED if grad is None else MX_PICKED_GRADIENT
        args.scale, args.data, args.grad = 1, floats(data, self.size), floats(grad, lines)
        args.out = floats(out, lines if grad is None else self.size)
        with nogil:
            mx_softmax(&args)
        return out

    def gradient(self, grad not None, result not None):
        return self.run(MX_SOFTMAX_GRADIENT, result, grad, None)

    def log_gradient(self, grad not None, result not None):
        return self.run(MX_LOG_SOFTMAX_GRADIENT, result, grad, None)
