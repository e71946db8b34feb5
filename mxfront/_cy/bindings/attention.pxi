cdef extern from "mx_attention.h" nogil:
    ctypedef struct mx_heads:
        float* values
        const cnp.int64_t* starts
        mx_size row_stride, column_stride

    ctypedef int mx_score_kind
    enum:
        MX_MOST_SCORE_STEPS

    ctypedef struct mx_score_step:
        mx_score_kind kind
        mx_heads x, y
        mx_mask mask

    ctypedef struct mx_attention_args:
        mx_size heads, height, width, depth, breadth
        mx_heads queries, keys, values, out
        float scale, sharpness
        int step_count, softmax
        mx_score_step steps[MX_MOST_SCORE_STEPS]

    ctypedef struct mx_attention_gradient_args:
        mx_attention_args attention
        mx_heads of_queries, of_keys, of_values, of_scores
        int step

    int mx_attention(const mx_attention_args* args)
    int mx_attention_gradient(const mx_attention_gradient_args* args)

cdef tuple SCORE_STEPS = (
    "add", "subtract", "multiply", "divide", "keep", "replace", "drop", "softmax"
)


@cython.final
cdef class Heads:
    """Where a matrix for each head lies, in the array that has some `position` in a list."""

    cdef mx_size position, reach, count, rows, columns, row_stride, column_stride
    cdef cnp.ndarray starts

    def __cinit__(self, position, starts not None, rows, row_stride, columns, column_stride):
        self.starts = starts.astype("int64").ravel()
        reach = int(self.starts.max()) + (rows - 1) * row_stride + (columns - 1) * column_stride
        if min(self.starts.min(), row_stride, column_stride, rows - 1, columns - 1) < 0:
            raise ValueError("expected matrices with elements, and no negative strides")
        self.position, self.reach, self.count = position, reach, self.starts.size
        self.rows, self.row_stride = rows, row_stride
        self.columns, self.column_stride = columns, column_stride


cdef mx_heads heads_in(
    list arrays, Heads own, mx_size count, mx_size rows, mx_size columns
) except *:
    if own is None or own.count != count or own.rows != rows or own.columns != columns:
        raise TypeError(f"expected {count} matrices of {rows} by {columns}")
    array = arrays[own.position]
    if not is_dense(array) or cnp.PyArray_SIZE(<cnp.ndarray>array) <= own.reach:
        raise TypeError(f"expected more than {own.reach} contiguous elements of float32")
    return mx_heads(
        <float*>cnp.PyArray_DATA(<cnp.ndarray>array), <cnp.int64_t*>own.starts.data,
        own.row_stride, own.column_stride,
    )


cdef mx_heads beside_scores(
    list arrays, Heads own, const mx_attention_args* args, mx_size columns
) except *:
    cdef mx_heads found = heads_in(arrays, own, args.heads, args.height, columns)
    if found.column_stride > 1:
        raise TypeError("expected an operand whose rows are dense or constant")
    return found


@cython.final
cdef class Attention:
    """Attention on a list of `dense` arrays, among which are those for the results.

    A step is its kind and then its operands, which are `Heads`. But "drop" has the position of its
    key, and `least` and `kept` as in `mx_mask`.
    """

    cdef Heads queries, keys, values, out
    cdef tuple steps
    cdef float scale, sharpness

    def __cinit__(
        self, Heads queries not None, Heads keys not None, Heads values not None,
        Heads out not None, float scale, float sharpness, tuple steps not None,
    ):
        if [step[0] for step in steps].count("softmax") != 1 or len(steps) > MX_MOST_SCORE_STEPS:
            raise ValueError(f"expected one softmax among at most {MX_MOST_SCORE_STEPS} steps")
        self.queries, self.keys, self.values, self.out = queries, keys, values, out
        self.scale, self.sharpness, self.steps = scale, sharpness, steps

    cdef int fill(self, mx_attention_args* args, list arrays) except -1:
        args.heads, args.height, args.width = self.out.count, self.out.rows, self.keys.rows
        args.depth, args.breadth = self.keys.columns, self.out.columns
        args.queries = heads_in(arrays, self.queries, args.heads, args.height, args.depth)
        args.keys = heads_in(arrays, self.keys, args.heads, args.width, args.depth)
        args.values = heads_in(arrays, self.values, args.heads, args.width, args.breadth)
        args.out = heads_in(arrays, self.out, args.heads, args.height, args.breadth)
        args.scale, args.sharpness, args.step_count = self.scale, self.sharpness, len(self.steps)
        cdef mx_score_step* step
        cdef int number
        for number in range(args.step_count):
            kind, *operands = self.steps[number]
            step = &args.steps[number]
            step.kind, step.x.values = SCORE_STEPS.index(kind), NULL
            if kind == "softmax":
                args.softmax = number
                if operands:
                    step.x = beside_scores(arrays, operands[0], args, 1)
            elif kind == "drop":
                set_key(&step.mask, arrays[operands[0]])
                step.mask.least, step.mask.kept = operands[1:]
            else:
                step.x = beside_scores(arrays, operands[0], args, args.width)
                if kind in ("keep", "replace"):
                    step.y = beside_scores(arrays, operands[1], args, args.width)
        return 0

    def attend(self, list arrays not None):
        cdef mx_attention_args args
        self.fill(&args, arrays)
        with nogil:
            status = mx_attention(&args)
        check(status)

    def differentiate(self, list arrays not None, tuple results not None, step=None):
        """Read the gradient at `out`, and write `results`, which are `Heads`.

        Those are for the queries, keys and values; or else for what one `step` gives.
        """
        cdef mx_attention_gradient_args args
        cdef mx_attention_args* a = &args.attention
        self.fill(a, arrays)
        if step is None:
            args.of_queries = heads_in(arrays, results[0], a.heads, a.height, a.depth)
            args.of_keys = heads_in(arrays, results[1], a.heads, a.width, a.depth)
            args.of_values = heads_in(arrays, results[2], a.heads, a.width, a.breadth)
            args.of_scores.values = NULL
        else:
            args.of_scores = heads_in(arrays, results[0], a.heads, a.height, a.width)
            args.step = max(step, 0)
        with nogil:
            status = mx_attention_gradient(&args)
        check(status)
