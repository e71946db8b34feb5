# Part of `numeric`: sums, extremes and the like, of an array or of the end of a formula.

cdef enum:
    FEW_TERMS = 1 << 10  # As in `_ops.accumulation`.
    FEW_PAIRED_TERMS = 1 << 20

cdef Loops DIVISION = loops_of(np.divide)


@cython.final
cdef class Reduction:
    """A way of joining elements, with a loop and a start for each dtype that it has met."""

    cdef object ufunc
    cdef bint adds, averages
    cdef dict known

    def __cinit__(self, ufunc, bint averages=False):
        self.ufunc, self.adds, self.averages, self.known = ufunc, ufunc is np.add, averages, {}

    cdef Loop loop_and_start(self, int code, bint widens, Number* start):
        key = code * 2 + widens
        if key not in self.known:
            self.known[key] = self.find(DESCRIPTORS[code], widens)
        loop, scalar = <tuple>self.known[key]
        read_number(scalar, start)
        return <Loop>loop

    cdef tuple find(self, dtype, bint widens):
        start = self.ufunc.identity
        if dtype == np.float16 or (start is None and dtype.kind in "bc"):
            return Loop(), None
        if start is None and dtype.kind == "f":
            start = np.inf if self.ufunc is np.minimum else -np.inf
        elif start is None:
            start = np.iinfo(dtype).max if self.ufunc is np.minimum else np.iinfo(dtype).min
        elif widens or (self.averages and dtype.kind in "biu"):
            dtype = np.dtype(np.float64)
        else:
            dtype = self.ufunc.reduce(np.zeros(1, dtype)).dtype
        return loop_for(self.ufunc, (dtype,) * 3), dtype.type(start)


cdef bint mark_axes(axes, int rank, bint* reduced) except -1:
    """Note which axes a valid `axis` argument names."""
    cdef Py_ssize_t axis
    for axis in range(rank):
        reduced[axis] = axes is None
    for item in () if axes is None else axes if type(axes) is tuple else (axes,):
        if not (to_integer(item, &axis) and within(&axis, rank)) or reduced[axis]:
            return False
        reduced[axis] = True
    return True


cdef object reduced(Reduction reduction, values, axes, bint keeps_axes):
    """Return a reduction's result, or None to leave it to NumPy."""
    cdef Operand operand
    cdef Shape shape, kept
    cdef Number start, total
    cdef bint is_reduced[AXES]
    cdef Py_ssize_t steps[AXES]
    cdef Py_ssize_t kept_steps[AXES]
    cdef int axis
    shape.rank, kept.rank, kept.count = 0, 0, 1
    cdef bint is_taped = not read_operand(values, &operand)
    if (is_taped and not (type(values) is Pending and reduction.adds)) or operand.source == NULL:
        return None
    if not (stretch_by(&shape, operand.source) and mark_axes(axes, shape.rank, is_reduced)):
        return None
    cdef Py_ssize_t terms = 1
    for axis in range(shape.rank):
        terms *= shape.dims[axis] if is_reduced[axis] else 1
    cdef bint is_paired = is_reduced[shape.rank - 1] and is_dense(operand.source)
    cdef bint widens = operand.kind == FLOAT32 and reduction.adds and (
        terms > (FEW_PAIRED_TERMS if is_paired else FEW_TERMS)
    )
    cdef Loop loop = reduction.loop_and_start(operand.kind, widens, &start)
    if loop.kernel == NULL or not is_convertible(operand.kind, loop.code):
        return None

    cdef bint is_usual = lay_out_totals(&operand, &shape, is_reduced, item_size(loop.code), steps)
    for axis in range(shape.rank):
        if keeps_axes or not is_reduced[axis]:
            kept.dims[kept.rank] = 1 if is_reduced[axis] else shape.dims[axis]
            kept_steps[kept.rank] = steps[axis]
            kept.count *= kept.dims[kept.rank]
            kept.rank += 1
    context = context_of(operand.source)
    if kept.rank:
        totals = new_result(
            context, loop.code, kept.rank, kept.dims, kept.count, NULL if is_usual else kept_steps
        )
        join(loop, &start, &operand, &shape, (<Array>totals).data, steps, terms)
    else:
        join(loop, &start, &operand, &shape, total.bytes, steps, terms)
        totals = (
            scalar_at(total.bytes, loop.code) if is_taped
            else element_result(total.bytes, loop.code, context)
        )
    if reduction.averages and not is_taped:
        totals = divided(totals, terms)
    if widens:
        totals = totals.astype(np.float32)
    if not is_taped:
        return totals
    totals = recorded_sum(<Pending>values, totals, is_reduced, keeps_axes)
    return np.divide(totals, terms) if reduction.averages else totals


cdef inline bint is_dense(PyObject* source) noexcept:
    return not is_pending(source) and (<Array>source).contiguous


cdef bint lay_out_totals(Operand* operand, const Shape* shape, const bint* is_reduced,
                         Py_ssize_t step, Py_ssize_t* steps) noexcept:
    """Find a step for each axis, in the order of the terms' memory. Say whether that is C's."""
    cdef Builder builder
    cdef int order[AXES]
    cdef int axis, position, inner = AXES
    cdef bint is_usual = True, is_known = shape.rank < 2 or is_dense(operand.source)
    if not is_known:
        start_formula(&builder, shape)
        add_operand(&builder, operand, operand.kind)
        mx_order_axes(&builder.formula, 1, order)
    for position in range(shape.rank - 1, -1, -1):
        axis = position if is_known else order[position]
        steps[axis] = 0 if is_reduced[axis] else step
        if not is_reduced[axis]:
            step *= shape.dims[axis]
            is_usual, inner = is_usual and axis < inner, axis
    return is_usual


cdef int join(Loop loop, Number* start, Operand* operand, const Shape* shape, char* totals,
              const Py_ssize_t* steps, Py_ssize_t terms) except -1:
    cdef Builder builder
    cdef mx_operand* result = &builder.formula.operands[0]
    cdef char* args[3]
    cdef Py_ssize_t[3] strides = [0, 0, 0]
    cdef int faults
    if (
        terms == shape.count <= BRIEF and operand.kind == loop.code
        and not is_pending(operand.source)
        and lies_in_line(<Array>operand.source, shape, &strides[1])
    ):
        copy_item(totals, start.bytes, loop.code)
        args[0], args[1], args[2] = totals, (<Array>operand.source).data, totals
        take_faults()
        loop.kernel(args, &shape.count, strides, loop.data)
        faults = take_faults()
        return report("reduce", faults) if faults else 0
    result.data, result.item = totals, item_size(loop.code)
    memcpy(result.steps, steps, shape.rank * sizeof(Py_ssize_t))
    start_formula(&builder, shape)
    builder.formula.last = add_operand(&builder, operand, loop.code)
    builder.formula.join.loop, builder.formula.join.data = loop.kernel, loop.data
    builder.formula.join.faults, builder.formula.identity = 0, start.bytes
    builder.formula.cycles += loop.cycles
    return run_formula(&builder, shape.count, None)


cdef object divided(totals, Py_ssize_t divisor):
    """Return new totals divided by a count, in their own memory."""
    cdef Operand operands[2]
    read_operand(totals, &operands[0])
    operands[1].source, operands[1].kind, operands[1].number.whole = NULL, WEAK_INT, divisor
    cdef Array out = None if operands[0].source == NULL else <Array>totals
    result = apply(DIVISION.get(operands[0].kind, WEAK_INT), operands, out, None, False)
    return totals / divisor if result is None else result
