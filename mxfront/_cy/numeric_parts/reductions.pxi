# Part of `numeric`: sums, extremes and the like, of an array or of the end of a formula.

cdef enum:
    FEW_TERMS = 1 << 10  # As in `_ops.accumulation`.
    FEW_PAIRED_TERMS = 1 << 20

cdef Loops DIVISION = loops_of(np.divide)


@cython.final
cdef class Reduction:
    """A way of joining elements, with a loop and a start for each dtype that it has met."""

    cdef object ufunc
    cdef bint averages
    cdef Loop loop_and_start(self, int code, bint widens, Number* start):
        key = code * 2 + widens
        if key not in self.known:
            self.known[key] = self.find(DESCRIPTORS[code], widens)
        loop, scalar = <tuple>self.known[key]
        read_number(scalar, start)
        return <Loop>loop

    cdef dict known

    def __cinit__(self, ufunc, bint averages=False):
        self.ufunc, self.averages, self.known = ufunc, averages, {}

    cdef tuple find(self, dtype, bint widens):
        start = self.ufunc.identity
        if dtype == np.float16 or (start is None and dtype.kind in "bc"):
            return Loop(), None
        if start is None:
            limits = (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
            start = limits[self.ufunc is np.minimum]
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
    cdef int axis
    shape.rank, kept.rank, kept.count = 0, 0, 1
    cdef bint is_taped = not read_operand(values, &operand)
    if is_taped and (type(values) is not Pending or reduction.ufunc is not np.add):
        return None
    if operand.source == NULL:
        return None
    if not (stretch_by(&shape, operand.source) and mark_axes(axes, shape.rank, is_reduced)):
        return None
    for axis in range(shape.rank):
        if keeps_axes or not is_reduced[axis]:
            kept.dims[kept.rank] = 1 if is_reduced[axis] else shape.dims[axis]
            kept.count *= kept.dims[kept.rank]
            kept.rank += 1
    cdef Py_ssize_t terms = shape.count // kept.count
    cdef bint widens = operand.kind == FLOAT32 and reduction.ufunc.identity is not None and (
        terms > (FEW_PAIRED_TERMS if is_reduced[shape.rank - 1] and is_dense(operand.source) else FEW_TERMS)
    )
    cdef Loop loop = reduction.loop_and_start(operand.kind, widens, &start)
    if loop.kernel == NULL or not is_convertible(operand.kind, loop.code):
        return None

    context = context_of(operand.source)
    cdef Array result = None
    if kept.rank:
        result = new_result(context, loop.code, kept.rank, kept.dims, kept.count, NULL)
    join(loop, &start, &operand, &shape, is_reduced, &total.bytes[0] if result is None else result.data)
    if is_taped:
        totals = scalar_at(total.bytes, loop.code) if result is None else result
        totals = finished(totals, 1, operand.kind, context) if widens else totals
        totals = recorded_sum(<Pending>values, totals, is_reduced, keeps_axes)
        return np.divide(totals, terms) if reduction.averages else totals
    if result is None and not (reduction.averages or widens):
        return element_result(total.bytes, loop.code, context)
    return finished(
        scalar_at(total.bytes, loop.code) if result is None else result,
        terms if reduction.averages else 1, FLOAT32 if widens else loop.code, context,
    )


cdef inline bint is_dense(PyObject* source) noexcept:
    return not is_pending(source) and (<Array>source).contiguous


cdef int join(Loop loop, Number* start, Operand* operand, const Shape* shape,
              const bint* is_reduced, char* totals) except -1:
    cdef Builder builder
    cdef mx_operand* result = &builder.formula.operands[0]
    cdef Py_ssize_t step = item_size(loop.code)
    cdef char* args[3]
    cdef Py_ssize_t[3] strides = [0, 0, 0]
    cdef int axis, faults
    result.data, result.item = totals, step
    for axis in range(shape.rank - 1, -1, -1):
        result.steps[axis] = 0 if is_reduced[axis] else step
        step *= 1 if is_reduced[axis] else shape.dims[axis]
    if (
        step == result.item and shape.count <= BRIEF and operand.kind == loop.code
        and not is_pending(operand.source) and lies_in_line(<Array>operand.source, shape, &strides[1])
    ):
        copy_item(totals, start.bytes, loop.code)
        args[0], args[1], args[2] = totals, (<Array>operand.source).data, totals
        take_faults()
        loop.kernel(args, &shape.count, strides, loop.data)
        faults = take_faults()
        return report("reduce", faults) if faults else 0
    start_formula(&builder, shape)
    builder.formula.last = add_operand(&builder, operand, loop.code)
    builder.formula.join.loop, builder.formula.join.data = loop.kernel, loop.data
    builder.formula.join.faults, builder.formula.identity = 0, start.bytes
    builder.formula.cycles += loop.cycles
    return run_formula(&builder, shape.count, None)


cdef object finished(totals, Py_ssize_t divisor, int code, context):
    """Return totals, divided and in the dtype to give."""
    cdef Operand operands[2]
    cdef Array out = None
    read_operand(totals, &operands[0])
    operands[1].source, operands[1].kind, operands[1].number.whole = NULL, WEAK_INT, divisor
    if operands[0].source != NULL:
        out = <Array>totals
        if out.code == code and divisor == 1:
            return out
        if out.code != code:
            out = new_result(context, code, out.rank, out.dims, out.count, NULL)
    result = apply(DIVISION.get(operands[0].kind, WEAK_INT), operands, out, None, False)
    if result is None:  # The divisor has no loop to this dtype.
        result = totals / divisor
    return result if out is not None or code != FLOAT32 else result.astype(np.float32)
