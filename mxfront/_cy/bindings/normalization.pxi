cdef extern from "mx_normalization.h" nogil:
    ctypedef struct mx_extents:
        mx_size outer, channels, inner

    ctypedef struct mx_channel_sums_args:
        mx_extents shape
        const float* data
        const float* factors
        double divisor
        float* out

    ctypedef struct mx_rectifier:
        int kind
        float low, high, slope

    ctypedef struct mx_batch_norm_args:
        mx_extents shape
        bint of_batch
        double eps, momentum
        mx_rectifier then
        const float* data
        const float* gamma
        const float* beta
        const float* residual
        float* moving_mean
        float* moving_variance
        float* out
        float* mean
        float* variance
        float* inverse

    ctypedef struct mx_norm_gradient_args:
        mx_extents shape
        bint of_batch
        const float* grad
        const float* data
        const float* gamma
        const float* mean
        const float* spread
        const float* mean_grad
        const float* spread_grad
        float* data_grad
        float* gamma_grad
        float* beta_grad
        mx_rectifier then
        const float* beta

    int mx_channel_sums(const mx_channel_sums_args* args)
    int mx_batch_norm(const mx_batch_norm_args* args)
    int mx_batch_norm_gradient(const mx_norm_gradient_args* args)


cdef tuple RECTIFIERS = (None, "relu", "clip", "leaky")


@cython.final
cdef class Channels:
    """Kernels for arrays of `shape`, taken as (outer, channels, inner).

    Their sums or statistics have the shape `reduced`. Each method takes its settings first.
    `then` is the name, the limits and the slope of what a batch normalisation ends with.
    """

    cdef mx_extents extents
    cdef mx_rectifier then
    cdef mx_size size
    cdef tuple shape, reduced

    def __cinit__(
        self, tuple shape not None, tuple reduced not None, outer, channels, inner,
        then=(None, 0, 0, 0),
    ):
        self.then.kind = RECTIFIERS.index(then[0])
        self.then.low, self.then.high, self.then.slope = then[1:]
        if min(outer, channels, inner) < 1:
            raise ValueError("expected positive sizes")
        self.extents.outer, self.extents.channels, self.extents.inner = outer, channels, inner
        self.shape, self.reduced, self.size = shape, reduced, outer * channels * inner

    def sums(self, double divisor, data not None, factors=None):
        data, factors, out = dense(data), dense(factors), empty(self.reduced)
        cdef mx_channel_sums_args args
        args.shape, args.divisor = self.extents, divisor
        args.data, args.factors = floats(data, self.size), floats(factors, self.size)
        args.out = floats(out, self.extents.channels)
        with nogil:
            status = mx_channel_sums(&args)
        check(status)
        return out

    def batch_norm(
        self, double eps, momentum, bint fix_gamma,
        data not None, gamma not None, beta not None, moving_mean not None, moving_var not None,
        residual=None,
    ):
        """Return the output, the mean, 1 / std and the variance.

        With no `momentum`, the statistics are the moving ones.
        """
        cdef mx_size size = self.size, channels = self.extents.channels
        data, gamma, beta = dense(data), None if fix_gamma else dense(gamma), dense(beta)
        residual = dense(residual)
        if momentum is None:
            moving_mean, moving_var = dense(moving_mean), dense(moving_var)
        out, mean = empty(self.shape), empty(self.reduced)
        variance, inverse = empty(self.reduced), empty(self.reduced)
        cdef mx_batch_norm_args args
        args.shape, args.eps, args.then = self.extents, eps, self.then
        args.of_batch, args.momentum = momentum is not None, momentum or 0
        args.data, args.out = floats(data, size), floats(out, size)
        args.gamma, args.beta = floats(gamma, channels), floats(beta, channels)
        args.mean, args.moving_mean = floats(mean, channels), floats(moving_mean, channels)
        args.variance, args.inverse = floats(variance, channels), floats(inverse, channels)
        args.moving_variance, args.residual = floats(moving_var, channels), floats(residual, size)
        with nogil:
            status = mx_batch_norm(&args)
        check(status)
        return out, mean, inverse, variance

    def gradients(
        self, bint of_batch, grad not None, data not None, gamma, mean not None,
        spread not None, mean_grad, spread_grad, beta=None, bint in_place=False,
    ):
        """Return the gradients of data, gamma and beta, for `batch_norm`.

        It may take None for three of its vectors, and write the first over `grad`.
        """
        cdef mx_size size = self.size, channels = self.extents.channels
        grad, data, gamma = dense(grad), dense(data), dense(gamma)
        mean, spread, beta = dense(mean), dense(spread), dense(beta)
        mean_grad, spread_grad = dense(mean_grad), dense(spread_grad)
        data_grad = grad if in_place and cnp.PyArray_ISWRITEABLE(grad) else empty(self.shape)
        gamma_grad, beta_grad = empty((channels,)), empty((channels,))
        cdef mx_norm_gradient_args args
        args.shape, args.of_batch, args.grad = self.extents, of_batch, floats(grad, size)
        args.data, args.data_grad = floats(data, size), floats(data_grad, size)
        args.gamma, args.gamma_grad = floats(gamma, channels), floats(gamma_grad, channels)
        args.mean, args.mean_grad = floats(mean, channels), floats(mean_grad, channels)
        args.spread, args.spread_grad = floats(spread, channels), floats(spread_grad, channels)
        args.beta, args.beta_grad = floats(beta, channels), floats(beta_grad, channels)
        args.then = self.then
        with nogil:
            status = mx_batch_norm_gradient(&args)
        check(status)
        return data_grad, gamma_grad, beta_grad
