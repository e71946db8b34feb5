cdef extern from "mx_pooling.h" nogil:
    ctypedef enum mx_pooling:
        MX_MAX_POOL, MX_SUM_POOL, MX_SCATTER_MAXIMA, MX_UNPOOL

    ctypedef struct mx_pooled_axis:
        mx_size size, count, kernel, stride, leading

    ctypedef struct mx_pool_args:
        mx_pooling kind
        bint channels_last
        mx_size batch, channels
        mx_pooled_axis z, y, x
        const float* data
        const float* grad
        const float* divisors
        float* out

    int mx_pool(const mx_pool_args* args)


cdef mx_pooled_axis pooled_axis(size, count, kernel, stride, leading) except *:
    if min(size, count, kernel, stride, leading + 1) < 1:
        raise ValueError("expected a window of positive sizes")
    return mx_pooled_axis(size, count, kernel, stride if count > 1 else 1, leading)


@cython.final
cdef class Pooling:
    """Pooling of one geometry. Each axis is (size, count, kernel, stride, leading).

    The methods take their operators' inputs, and give an array of `shape`.
    """

    cdef mx_pool_args args
    cdef mx_size places, windows
    cdef tuple shape
    cdef object divisors

    def __cinit__(self, batch, channels, z, y, x, bint last, divisors, tuple shape not None):
        self.args.batch, self.args.channels, self.args.channels_last = batch, channels, last
        if min(batch, channels) < 1:
            raise ValueError("expected at least one plane")
        self.args.z = pooled_axis(z[0], z[1], z[2], z[3], z[4])
        self.args.y = pooled_axis(y[0], y[1], y[2], y[3], y[4])
        self.args.x = pooled_axis(x[0], x[1], x[2], x[3], x[4])
        self.places = batch * channels * z[0] * y[0] * x[0]
        self.windows = batch * channels * z[1] * y[1] * x[1]
        self.shape, self.divisors = shape, dense(divisors)
        self.args.divisors = floats(self.divisors, z[1] * y[1] * x[1])

    cdef run(self, mx_pooling kind, data, grad):
        cdef mx_pool_args args = self.args
        data, grad, out = dense(data), dense(grad), empty(self.shape)
        args.kind = kind
        args.data, args.grad = floats(data, self.places), floats(grad, self.windows)
        args.out = floats(out, self.windows if grad is None else self.places)
        with nogil:
            status = mx_pool(&args)
        check(status)
        return out

    def maxima(self, data not None):
        return self.run(MX_MAX_POOL, data, None)

    def sums(self, data not None):
        return self.run(MX_SUM_POOL, data, None)

    def scatter_maxima(self, grad not None, data not None):
        return self.run(MX_SCATTER_MAXIMA, data, grad)

    def unpool(self, grad not None, like):
        return self.run(MX_UNPOOL, None, grad)
