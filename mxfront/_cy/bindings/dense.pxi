@cython.final
cdef class Product:
    """The product of two contiguous arrays as matrices, of which either may be stored transposed.

    It is `matmul` for a dense layer and its gradients, with all but the addresses settled once.
    """

    cdef mx_matmul_args args
    cdef tuple shape
    cdef bint has_bias

    def __cinit__(self, tuple shape not None, mx_size rows, mx_size depth, mx_size columns,
                  bint turns_a=False, bint turns_b=False, bint has_bias=False):
        if min(rows, depth, columns) < 1 or <double>rows * depth * columns > 2.0 ** 62:
            raise ValueError("expected positive sizes that fit in memory")
        self.shape, self.has_bias = shape, has_bias
        self.args.batch, self.args.rows, self.args.depth = 1, rows, depth
        self.args.columns, self.args.then.low, self.args.then.high = columns, -INFINITY, INFINITY
        self.args.a = mx_matrices(NULL, 0, 1 if turns_a else depth, rows if turns_a else 1)
        self.args.b = mx_matrices(NULL, 0, 1 if turns_b else columns, depth if turns_b else 1)

    def of(self, a not None, b not None, third=None):
        """Return the product in `shape`. `third` is the bias if there is one, and else unread."""
        cdef mx_matmul_args args = self.args
        a, b, out = dense(a), dense(b), empty(self.shape)
        bias = dense(third) if self.has_bias else None
        args.a.values = floats(a, args.rows * args.depth)
        args.b.values = floats(b, args.depth * args.columns)
        args.then.bias, args.out = floats(bias, args.columns), floats(out, args.rows * args.columns)
        with nogil:
            status = mx_matmul(&args)
        check(status)
        return out
