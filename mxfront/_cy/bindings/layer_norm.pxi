cdef extern from "mx_layer_norm.h" nogil:
    ctypedef struct mx_layer_norm_args:
        mx_size outer, length, inner
        float eps
        const float* data
        const float* gamma
        const float* beta
        const float* grad
        const float* mean_grad
        const float* std_grad
        float* out
        float* mean
        float* std
        float* gamma_grad
        float* beta_grad

    int mx_layer_norm(const mx_layer_norm_args* args)


@cython.final
cdef class LayerNorm:
    """For arrays of `shape`, taken as (outer, length, inner), with statistics of `reduced`."""

    cdef mx_layer_norm_args args
    cdef mx_size size, lines
    cdef tuple shape, reduced

    def __cinit__(self, tuple shape not None, tuple reduced not None, outer, length, inner):
        if min(outer, length, inner) < 1:
            raise ValueError("expected positive sizes")
        self.args.outer, self.args.length, self.args.inner = outer, length, inner
        self.shape, self.reduced = shape, reduced
        self.size, self.lines = outer * length * inner, outer * inner

    cdef run(self, mx_layer_norm_args* args, data, gamma, mean, std):
        data, gamma, out = dense(data), dense(gamma), empty(self.shape)
        args.data, args.out = floats(data, self.size), floats(out, self.size)
        args.mean, args.std = floats(mean, self.lines), floats(std, self.lines)
        args.gamma = floats(gamma, args.length)
        with nogil:
            status = mx_layer_norm(args)
        check(status)
        return out

    def normalized(self, float eps, data not None, gamma not None, beta not None):
        """Return the output, the mean and the std."""
        cdef mx_layer_norm_args args = self.args
        beta, mean, std = dense(beta), empty(self.reduced), empty(self.reduced)
        args.eps, args.beta = eps, floats(beta, args.length)
        return self.run(&args, data, gamma, mean, std), mean, std

    def gradients(
        self, grad not None, data not None, gamma not None, mean not None, std not None,
        mean_grad not None, std_grad not None,
    ):
        """Return the gradients of data, gamma and beta."""
        cdef mx_layer_norm_args args = self.args
        grad, mean_grad, std_grad = dense(grad), dense(mean_grad), dense(std_grad)
        of_gamma, of_beta = empty((args.length,)), empty((args.length,))
        args.grad = floats(grad, self.size)
        args.mean_grad, args.std_grad = floats(mean_grad, self.lines), floats(std_grad, self.lines)
        args.gamma_grad = floats(of_gamma, args.length)
        args.beta_grad = floats(of_beta, args.length)
        return self.run(&args, data, gamma, dense(mean), dense(std)), of_gamma, of_beta
