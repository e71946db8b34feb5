cdef extern from "mx_convolution.h" nogil:
    ctypedef struct mx_slide:
        mx_size size, places, kernel, stride, dilation, before

    ctypedef enum mx_method:
        MX_DIRECT, MX_DEPTHWISE, MX_WINOGRAD_2, MX_WINOGRAD_4

    ctypedef struct mx_convolution:
        mx_method method
        mx_size batch, channels, filters, groups
        mx_slide z, y, x

    ctypedef struct mx_convolve_args:
        mx_convolution shape
        const float* data
        const float* weight
        const float* scale
        float* packed
        float* out
        mx_epilogue then
        bint is_mirrored

    ctypedef struct mx_convolution_gradient_args:
        mx_convolution shape
        const float* grad
        const float* other
        float* out
        const float* bias

    enum:
        MX_WINOGRAD_DEPTH

    mx_size mx_packed_filters_size(const mx_convolution* shape)
    int mx_pack_filters(const mx_convolve_args* args)
    int mx_convolve(const mx_convolve_args* args)
    int mx_convolve_planes(const mx_convolve_args* args)
    int mx_convolution_data_gradient(const mx_convolution_gradient_args* args)
    int mx_convolution_weight_gradient(const mx_convolution_gradient_args* args)

cdef tuple METHODS = ("direct", "depthwise", "winograd2", "winograd4")


cdef mx_slide slide_of(tuple sizes) except *:
    size, places, kernel, stride, dilation, before = sizes
    if min(sizes[:5]) < 1 or before < 0:
        raise ValueError(f"a window cannot slide as {sizes}")
    # A step that is never taken may be of any size.
    stride, dilation = stride if places > 1 else 1, dilation if kernel > 1 else 1
    return mx_slide(size, places, kernel, stride, dilation, before)


cdef inline bint suits_winograd(mx_slide axis) noexcept:
    return axis.kernel == 3 and axis.stride == axis.dilation == 1


@cython.final
@cython.auto_pickle(False)
cdef class Convolution:
    """A convolution of given sizes, on channel-last data.

    Each axis is (size, places, kernel, stride, dilation, padding before). Results are flat.
    """

    cdef mx_convolution shape
    cdef mx_size data_size, weight_size, out_size

    def __cinit__(self, str method, batch, channels, filters, groups, tuple z, tuple y, tuple x):
        cdef mx_method way = <mx_method><int>METHODS.index(method)
        self.shape.method, self.shape.batch, self.shape.groups = way, batch, groups
        self.shape.channels, self.shape.filters = channels, filters
        self.shape.z = slide_of(z)
        self.shape.y = slide_of(y)
        self.shape.x = slide_of(x)
        if min(batch, channels, filters, groups) < 1 or channels % groups or filters % groups:
            raise ValueError(f"cannot put {channels} channels and {filters} filters in {groups}")
        if way >= MX_WINOGRAD_2 and not (
            groups == self.shape.z.dilation == 1
            and self.shape.z.kernel <= MX_WINOGRAD_DEPTH
            and suits_winograd(self.shape.y)
            and suits_winograd(self.shape.x)
        ):
            raise ValueError(f"the method {method} cannot do this convolution")
        self.data_size = batch * z[0] * y[0] * x[0] * channels
        self.out_size = batch * z[1] * y[1] * x[1] * filters
        self.weight_size = filters * (channels // groups) * z[2] * y[2] * x[2]

    def pack(self, weight not None, scale=None):
        """Return the weight, with each filter times its `scale`, in the form that is fastest."""
        weight, scale = dense(weight), dense(scale)
        cdef mx_size size = mx_packed_filters_size(&self.shape)
        packed = empty((size,))
        cdef mx_convolve_args args
        args.shape, args.packed, args.is_mirrored = self.shape, floats(packed, size), False
        args.weight = floats(weight, self.weight_size)
        args.scale = floats(scale, self.shape.filters)
        with nogil:
            status = mx_pack_filters(&args)
        check(status)
        return packed

    def convolve(
        self, data not None, weight not None, bias=None, scale=None, packed=None, slopes=None,
        residual=None, out=None, float low=-INFINITY, float high=INFINITY, bint residual_last=False,
        curve=None,
    ):
        """Convolve, and apply the epilogue of `mx_matrix.h`. `out` may be `residual`."""
        data, weight, bias, scale = dense(data), dense(weight), dense(bias), dense(scale)
        slopes, residual = dense(slopes), dense(residual)
        if out is None:
            out = empty((self.out_size,))
        cdef mx_size filters = self.shape.filters
        cdef mx_convolve_args args
        args.shape, args.data = self.shape, floats(data, self.data_size)
        args.weight, args.scale = floats(weight, self.weight_size), floats(scale, filters)
        args.packed = floats(packed, mx_packed_filters_size(&self.shape))
        args.out, args.is_mirrored = floats(out, self.out_size), False
        args.then = mx_epilogue(
            floats(bias, filters), floats(residual, self.out_size), floats(slopes, filters),
            low, high, residual_last, curve_of(curve),
        )
        with nogil:
            status = mx_convolve(&args)
        check(status)
        return out

    def convolve_planes(self, data not None, weight not None, bias=None):
        """Convolve channel-first data, to a channel-first result."""
        data, weight, bias, out = dense(data), dense(weight), dense(bias), empty((self.out_size,))
        cdef mx_convolve_args args
        args.shape, args.data = self.shape, floats(data, self.data_size)
        args.weight, args.scale, args.packed = floats(weight, self.weight_size), NULL, NULL
        args.out, args.is_mirrored = floats(out, self.out_size), False
        args.then = mx_epilogue(
            floats(bias, self.shape.filters), NULL, NULL, -INFINITY, INFINITY, False, 0
        )
        with nogil:
            status = mx_convolve_planes(&args)
        check(status)
        return out

    def gradient(self, grad not None, other not None, bint of_weight, bias=None):
        """Return the gradient of the weight, given the data, or of the data, given the weight.

        The latter is a deconvolution, which may have a `bias`.
        """
        cdef mx_size size = self.weight_size if of_weight else self.data_size
        grad, other, bias, out = dense(grad), dense(other), dense(bias), empty((size,))
        cdef mx_convolution_gradient_args args
        args.shape, args.grad, args.out = self.shape, floats(grad, self.out_size), floats(out, size)
        args.other = floats(other, self.data_size if of_weight else self.weight_size)
        args.bias = floats(bias, self.shape.channels)
        with nogil:
            if of_weight:
                status = mx_convolution_weight_gradient(&args)
            else:
                status = mx_convolution_data_gradient(&args)
        check(status)
        return out
