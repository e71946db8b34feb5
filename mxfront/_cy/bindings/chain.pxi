cdef extern from "mx_chain.h" nogil:
    ctypedef struct mx_piece:
        const float* values
        mx_size channels

    ctypedef struct mx_gather:
        mx_size count, channels, scale_stride
        const mx_piece* pieces
        const float* shift
        const float* scale
        const float* bias
        float low, high

    ctypedef enum mx_stage_kind:
        MX_GATHERING, MX_CONVOLVING, MX_POOLING

    ctypedef struct mx_stage:
        mx_stage_kind kind
        mx_size height, width, channels
        mx_gather gather
        mx_convolve_args convolve
        mx_pool_args pool

    enum:
        MX_MOST_STAGES = 6

    ctypedef struct mx_chain_args:
        mx_size batch, count, band
        mx_stage stages[MX_MOST_STAGES]
        const float* data
        float* out

    int mx_chain(const mx_chain_args* args)

cdef enum:
    MOST_PIECES = 64


cdef inline const float* picked(tuple arrays, position, mx_size count) except? NULL:
    return NULL if position is None else floats(arrays[position], count)


@cython.final
@cython.auto_pickle(False)
cdef class Chain:
    """Steps on channel-last images of the shape `source`, each on the result of the one before.

    A step is told the positions of its arrays among those of a call, or None for those that it does
    without. Unless the first step gathers, the first array is its data. `band` is for tests.
    """

    cdef mx_chain_args args
    cdef tuple source, shape, widths
    cdef list positions

    most_stages, most_pieces = MX_MOST_STAGES, MOST_PIECES

    def __cinit__(self, tuple source not None, mx_size band=0):
        if len(source) != 4 or min(source) < 1 or band < 0:
            raise ValueError(f"expected images, got the shape {source}")
        self.args.batch, self.args.band = source[0], band
        self.source = self.shape = source
        self.positions = []

    cdef mx_stage* added(self, mx_stage_kind kind, tuple data, tuple result, positions) except NULL:
        if self.args.count == MX_MOST_STAGES or data != self.shape:
            raise ValueError(f"a step on {data} cannot follow")
        cdef mx_stage* stage = self.args.stages + self.args.count
        stage.kind, (stage.height, stage.width, stage.channels) = kind, result
        self.shape = (self.args.batch, *result)
        self.positions.append(positions)
        self.args.count += 1
        return stage

    def gather(self, tuple widths not None, tuple positions not None, bint by_image, low, high):
        """Start with pieces of these widths. `positions` has theirs, then shift, scale and bias."""
        fits = len(positions) - 3 == len(widths) <= MOST_PIECES and None not in positions[:-3]
        if self.args.count or not fits or min(widths) < 1 or sum(widths) != self.shape[3]:
            raise ValueError(f"cannot gather pieces of the widths {widths}")
        self.widths = widths
        cdef mx_stage* stage = self.added(MX_GATHERING, self.shape, self.shape[1:], positions)
        stage.gather.count, stage.gather.channels = len(widths), stage.channels
        stage.gather.scale_stride = by_image * stage.channels
        stage.gather.low, stage.gather.high = low, high

    def convolve(
        self, Convolution layer not None, tuple positions not None, float low, float high,
        bint residual_last, curve,
    ):
        """Add a layer. `positions` has its weight, bias, scale, packed, slopes and residual."""
        cdef mx_convolution shape = layer.shape
        if shape.z.size * shape.z.places * shape.z.kernel > 1 or positions[0] is None:
            raise ValueError("expected a weight with two spatial axes")
        cdef mx_epilogue then = mx_epilogue(
            NULL, NULL, NULL, low, high, residual_last, curve_of(curve)
        )
        data = shape.batch, shape.y.size, shape.x.size, shape.channels
        result = shape.y.places, shape.x.places, shape.filters
        cdef mx_stage* stage = self.added(MX_CONVOLVING, data, result, (layer, *positions))
        stage.convolve.shape, stage.convolve.then = shape, then

    def pool(self, Pooling pooling not None, bint maxima):
        """Add the maxima or the sums of a channel-last pooling."""
        cdef mx_pool_args args = pooling.args
        data = args.batch, args.y.size, args.x.size, args.channels
        result = args.y.count, args.x.count, args.channels
        is_flat = pooling.places == data[0] * data[1] * data[2] * data[3]
        if not (args.channels_last and is_flat and pooling.shape == (args.batch, *result)):
            raise ValueError("expected a channel-last pooling over two axes")
        args.kind = MX_MAX_POOL if maxima else MX_SUM_POOL
        self.added(MX_POOLING, data, result, pooling).pool = args

    def __call__(self, *given):
        cdef tuple arrays = tuple([dense(each) for each in given])
        cdef mx_chain_args args = self.args
        cdef mx_piece[MOST_PIECES] pieces
        cdef mx_size index, places = args.batch * self.source[1] * self.source[2]
        if not args.count or any([each is None for each in arrays]):
            raise ValueError("expected a step, and arrays")
        for index in range(args.count):
            if args.stages[index].kind == MX_CONVOLVING:
                fill_layer(&args.stages[index].convolve, self.positions[index], arrays)
        if args.stages[0].kind == MX_GATHERING:
            self.fill_gather(&args.stages[0].gather, pieces, places, arrays)
        else:
            args.data = floats(arrays[0], places * self.source[3])
        out = empty(self.shape)
        args.out = <float*>cnp.PyArray_DATA(out)
        with nogil:
            status = mx_chain(&args)
        check(status)
        return out

    cdef fill_gather(self, mx_gather* gather, mx_piece* pieces, mx_size places, tuple arrays):
        cdef tuple positions = self.positions[0]
        cdef mx_size index, count = gather.count, channels = gather.channels
        for index in range(count):
            pieces[index].channels = self.widths[index]
            pieces[index].values = picked(arrays, positions[index], places * pieces[index].channels)
        gather.pieces = pieces
        gather.shift = picked(arrays, positions[count], channels)
        gather.scale = picked(
            arrays, positions[count + 1], channels + (self.args.batch - 1) * gather.scale_stride
        )
        gather.bias = picked(arrays, positions[count + 2], channels)


cdef int fill_layer(mx_convolve_args* args, tuple positions, tuple arrays) except -1:
    cdef Convolution layer
    layer, weight, bias, scale, packed, slopes, residual = positions
    cdef mx_size filters = args.shape.filters
    args.weight = picked(arrays, weight, layer.weight_size)
    args.scale = picked(arrays, scale, filters)
    args.packed = <float*>picked(arrays, packed, mx_packed_filters_size(&args.shape))
    args.then.bias = picked(arrays, bias, filters)
    args.then.slopes = picked(arrays, slopes, filters)
    args.then.residual = picked(arrays, residual, layer.out_size)
    return 0
