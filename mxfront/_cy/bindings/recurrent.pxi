cdef extern from "mx_recurrent.h" nogil:
    ctypedef int mx_cell
    mx_cell MX_GRU_CELL, MX_LSTM_CELL

    ctypedef struct mx_scan_args:
        mx_cell cell
        mx_size sides, steps, batch, size, breadth
        const cnp.int64_t* lengths
        bint clips, clips_nan
        float low, high
        const float* weight[2]
        const float* bias[2]
        const float* projection[2]
        float* gates
        float* h
        float* c
        float* unprojected

    ctypedef struct mx_scan_gradient_args:
        mx_scan_args scan
        const float* of_output
        float* of_h
        float* of_c
        float* of_terms
        mx_size pitch
        float* of_projected

    mx_size mx_gate_count(mx_cell cell)
    int mx_scan(const mx_scan_args* args)
    int mx_scan_gradient(const mx_scan_gradient_args* args)

cdef tuple CELLS = ("rnn_relu", "rnn_tanh", "gru", "lstm")


cdef float* needed(bint is_needed, array, count) except? NULL:
    """Like `floats`, for an array that is either required or not looked at."""
    if is_needed and array is None:
        raise TypeError(f"expected {count} elements of float32, got None")
    return floats(array, count) if is_needed else NULL


@cython.final
cdef class Scan:
    """The loop over time of a recurrent layer. `mx_scan_args` describes the arrays.

    `weights` has for each side the weight, the bias and perhaps the projection. `trace` has the
    gates, h, c and what is unprojected. `clip` is None, or the limits and whether NaN is clipped.
    """

    cdef mx_scan_args args
    cdef bint projects

    def __cinit__(self, mode, sides, steps, batch, size, projected, clip):
        self.args.cell, self.projects = CELLS.index(mode), projected is not None
        breadth = projected if self.projects else size
        if sides > 2 or min(sides, steps, batch, size, breadth) < 1:
            raise ValueError("expected one side or two, and positive sizes")
        if sides * (steps + 2) * (batch + size) * (size + breadth + 16) >= 1 << 56:
            raise ValueError("expected sizes that fit in memory")
        if self.projects and self.args.cell != MX_LSTM_CELL:
            raise ValueError("expected a projection only for an LSTM")
        self.args.sides, self.args.steps, self.args.batch = sides, steps, batch
        self.args.size, self.args.breadth, self.args.clips = size, breadth, clip is not None
        self.args.low, self.args.high, self.args.clips_nan = clip or (0, 0, False)

    cdef int fill(self, mx_scan_args* a, list weights, tuple trace, cnp.ndarray lengths) except -1:
        a[0] = self.args
        cdef mx_size width = mx_gate_count(a.cell) * a.size, rows = a.sides * a.steps * a.batch
        cdef mx_size states = rows + 2 * a.sides * a.batch, side
        for side in range(a.sides):
            own = weights[side]
            a.weight[side] = needed(True, own[0], width * a.breadth)
            a.bias[side] = needed(True, own[1], width)
            a.projection[side] = needed(self.projects, own[-1], a.breadth * a.size)
        a.gates = needed(True, trace[0], rows * width)
        a.h = needed(True, trace[1], states * a.breadth)
        a.c = needed(a.cell >= MX_GRU_CELL, trace[2], states * a.size)
        a.unprojected = needed(self.projects, trace[3], rows * a.size)
        if lengths is not None:
            if not (
                cnp.PyArray_EquivTypenums(cnp.PyArray_TYPE(lengths), cnp.NPY_INT64)
                and cnp.PyArray_ISCARRAY_RO(lengths)
                and cnp.PyArray_SIZE(lengths) == a.batch
            ):
                raise TypeError(f"expected {a.batch} lengths of int64")
            a.lengths = <cnp.int64_t*>lengths.data
        return 0

    def run(self, list weights not None, tuple trace not None, cnp.ndarray lengths):
        """Fill a trace that has the gates' terms in the input, and the first states."""
        cdef mx_scan_args args
        self.fill(&args, weights, trace, lengths)
        with nogil:
            status = mx_scan(&args)
        check(status)

    def differentiate(
        self, list weights not None, tuple trace not None, cnp.ndarray lengths,
        of_output not None, of_h, of_c=None,
    ):
        """Return `of_terms` and `of_projected`, and take `of_h` and `of_c` back to the start."""
        cdef mx_scan_gradient_args args
        cdef mx_scan_args* a = &args.scan
        self.fill(a, weights, trace, lengths)
        cdef mx_size rows = a.steps * a.batch, states = a.sides * a.batch
        # An odd multiple of 64 spreads the rows over the cache, and suits `matmul` down a column.
        args.pitch = ((4 if a.cell >= MX_GRU_CELL else 1) * a.size + 63) // 64 * 64 | 64
        of_output, of_terms = dense(of_output), empty((a.sides, rows, args.pitch))
        of_projected = empty((a.sides, rows, a.breadth)) if self.projects else None
        args.of_output = floats(of_output, a.sides * rows * a.breadth)
        args.of_h = needed(True, of_h, states * a.breadth)
        args.of_c = needed(a.cell == MX_LSTM_CELL, of_c, states * a.size)
        args.of_terms = floats(of_terms, a.sides * rows * args.pitch)
        args.of_projected = floats(of_projected, a.sides * rows * a.breadth)
        with nogil:
            status = mx_scan_gradient(&args)
        check(status)
        return of_terms, of_projected
