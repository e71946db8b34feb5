# Part of `numeric`: elementwise loops on whole arrays, one at a time or fused.
#
# A step whose result only feeds further steps may be left `Pending`. The last of them then has
# formulas.h run them all, in one pass over memory.

from libc.stdint cimport uint64_t

cdef extern from "formulas.h" nogil:
    enum:
        AXES "MX_AXES"
        OPERANDS "MX_OPERANDS"
        STEPS "MX_STEPS"

    ctypedef struct mx_operand:
        char* data
        Py_ssize_t item
        Py_ssize_t steps[AXES]

    ctypedef struct mx_step:
        Kernel* loop
        void* data
        int count
        int sources[3]
        Py_ssize_t item
        int role
        bint clears
        int faults

    ctypedef struct mx_formula:
        int rank, operand_count, length, last
        Py_ssize_t dims[AXES]
        double cycles
        mx_operand operands[OPERANDS]
        mx_step steps[STEPS]
        mx_step join
        const void* identity

    void mx_order_axes(const mx_formula* formula, int first, int* order)
    int mx_run_formula(mx_formula* formula, const Services* lent)
    void mx_copy_strided(char* to, const Py_ssize_t* to_steps, const char* source,
                         const Py_ssize_t* source_steps, const Py_ssize_t* dims, int rank,
                         Py_ssize_t item)

cdef enum:
    BRIEF = 1 << 13  # Elements, up to which a loop keeps the GIL and the one thread.
    WORTH_FUSING = 1 << 10  # Below, the temporaries stay in the first cache anyway.
    KEPT_BYTES = 1 << 16  # From here, memory comes from the allocator that keeps blocks.

cdef double MEMORY_CYCLES = 0.4  # To read or write an element that is in some cache.


cdef struct Shape:
    int rank
    Py_ssize_t count
    Py_ssize_t dims[AXES]


cdef struct Operand:
    PyObject* source  # An `Array` with axes, a `Pending`, or NULL for `number`.
    int kind
    Number number


@cython.final
@cython.no_gc
@cython.freelist(32)
cdef class Pending:
    """A loop that has yet to run on its operands, to which nothing may write meanwhile."""

    cdef Loop loop
    cdef Operand operands[3]
    cdef Shape shape
    cdef int steps, leaves  # At most, with those of the operands.
    cdef bint varies  # The tape has to hear of it.
    cdef object context
    cdef Array value  # Once it has run by itself.
    cdef uint64_t mark  # That of the formula in which it has `slot`.
    cdef int slot

    def __dealloc__(self):
        for position in range(3):
            Py_XDECREF(self.operands[position].source)

    @property
    def sizes(self):
        """The shape of its result."""
        return tuple([self.shape.dims[axis] for axis in range(self.shape.rank)])


@cython.final
@cython.no_gc
cdef class KeptBlock:
    """Owns memory from the kernels' allocator."""

    cdef void* memory

    def __dealloc__(self):
        services.release(self.memory)


cdef Array new_result(context, int code, int rank, const Py_ssize_t* dims, Py_ssize_t count,
                      const Py_ssize_t* steps):
    """Return an array with its elements unset. `steps`, if any, leave no gaps."""
    cdef Py_ssize_t nbytes = count * item_size(code)
    if nbytes < KEPT_BYTES and steps == NULL:
        return new_in(dialect, context, code, rank, dims)
    cdef KeptBlock block = KeptBlock.__new__(KeptBlock)
    cdef Storage storage = Storage.__new__(Storage)
    block.memory = services.allocate(nbytes)
    if block.memory == NULL:
        raise MemoryError(f"cannot allocate {nbytes:,} bytes for an array")
    storage.owner, storage.data, storage.nbytes = block, <char*>block.memory, nbytes
    return new_on(storage, dialect, context, storage.data, code, rank, dims, steps)


cdef inline bint is_pending(PyObject* source) noexcept:
    return source.ob_type == <PyTypeObject*>Pending


cdef inline bint read_array(Array array, Operand* operand) except -1:
    operand.kind, operand.source = array.code, <PyObject*>array if array.rank else NULL
    if not array.count or array.rank > AXES or is_followed(array):
        return False
    if not array.rank:
        copy_item(operand.number.bytes, array.data, array.code)
    return True


cdef inline bint read_operand(value, Operand* operand) except -1:
    """Say whether a value is one that loops can take. `operand` borrows it."""
    if (<PyObject*>value).ob_type == array_type:
        return read_array(<Array>value, operand)
    if type(value) is Pending:
        operand.kind, operand.source = (<Pending>value).loop.code, <PyObject*>value
        return not (<Pending>value).varies
    operand.kind, operand.source = read_number(value, &operand.number), NULL
    return operand.kind >= 0 or (isinstance(value, Array) and read_array(<Array>value, operand))


cdef inline bint stretch(Shape* shape, int rank, const Py_ssize_t* dims) noexcept:
    """Broadcast a shape with another. False: they do not fit, or no memory could hold that."""
    cdef int added = rank - shape.rank, axis
    cdef double count = 1
    for axis in range(rank - 1 if added > 0 else -1, -1, -1):
        shape.dims[axis] = shape.dims[axis - added] if axis >= added else 1
    shape.rank = max(rank, shape.rank)
    cdef Py_ssize_t* own = shape.dims + shape.rank - rank
    for axis in range(rank):
        if own[axis] == 1:
            own[axis] = dims[axis]
        elif dims[axis] != own[axis] and dims[axis] != 1:
            return False
    for axis in range(shape.rank):
        count *= shape.dims[axis]
    if count > 1e12:
        return False
    shape.count = <Py_ssize_t>count
    return True


cdef inline bint stretch_by(Shape* shape, PyObject* source) noexcept:
    if is_pending(source):
        return stretch(shape, (<Pending>source).shape.rank, (<Pending>source).shape.dims)
    return stretch(shape, (<Array>source).rank, (<Array>source).dims)


cdef inline object context_of(PyObject* source):
    return (<Pending>source).context if is_pending(source) else (<Array>source)._context


cdef inline bint is_convertible(int code, int wanted) noexcept:
    return code == wanted or CONVERSIONS[wanted][code] != NULL


cdef bint clashes(Array source, Array target) noexcept:
    """Say whether writing to `target` could change an element of `source` before it is read."""
    if source._storage is not target._storage:
        if not (source._storage.borrowed or target._storage.borrowed):
            return False
    if source.data == target.data and source.rank == target.rank and source.code == target.code:
        for axis in range(source.rank):
            if source.dims[axis] != target.dims[axis] or source.steps[axis] != target.steps[axis]:
                break
        else:
            return False
    cdef (char*, char*) read = extent(source), written = extent(target)
    return read[0] < written[1] and written[0] < read[1]


cdef inline bint takes_results(Array out) except -1:
    """Say whether loops may write to an array: each element once, and unheard of by the tape."""
    if not out.count or out.rank > AXES or out._readonly or is_followed(out):
        return False
    cdef Py_ssize_t span = 0
    if not out.contiguous:
        for axis in range(out.rank):
            span += (out.dims[axis] - 1) * abs(out.steps[axis])
            if not out.steps[axis] and out.dims[axis] > 1:
                return False
    return out.contiguous or span >= (out.count - 1) * item_size(out.code)


cdef object apply(Loop loop, Operand* operands, Array out, Array spare, bint defers):
    """Return a loop's result: in `out`, or else perhaps in `spare`, or if it `defers`, pending.

    None leaves the call to NumPy.
    """
    cdef Shape shape
    cdef Operand* operand
    cdef PyObject* first = NULL
    cdef int position
    if loop.kernel == NULL:
        return None
    if loop.refuses_negative:
        operand = &operands[1]
        if operand.source != NULL or operand.kind != WEAK_INT or operand.number.whole < 0:
            return None
    shape.rank, shape.count = 0, 1
    for position in range(loop.count - 1, -1, -1):
        operand = &operands[position]
        if operand.source == NULL:
            if operand.kind != loop.codes[position]:
                if not convert_number(&operand.number, operand.kind, loop.codes[position]):
                    return None
                operand.kind = loop.codes[position]
        elif (is_convertible(operand.kind, loop.codes[position])
              and stretch_by(&shape, operand.source)):
            first = operand.source
        else:
            return None
    for position in range(loop.count):
        if varies(operands[position].source):
            return apply_followed(loop, operands, &shape, defers) if out is None else None
    if out is not None:
        if not (takes_results(out) and is_convertible(loop.code, out.code)):
            return None
        if not (stretch(&shape, out.rank, out.dims) and has_shape(out, &shape)):
            return None
    elif spare is not None and spare.code == loop.code and has_shape(spare, &shape):
        out = spare
    context = out._context if out is not None else None if first == NULL else context_of(first)
    if shape.count <= BRIEF and not (defers and shape.count >= WORTH_FUSING):
        result = run_briefly(loop, operands, &shape, out, context)
        if result is not None:
            return result
    if not shape.rank:
        return None
    cdef Pending pending = pending_of(loop, operands, &shape, context)
    if defers and out is None:
        return pending
    cdef Operand whole
    whole.source, whole.kind = <PyObject*>pending, loop.code
    return stored(&whole, &shape, out)


cdef inline bint has_shape(Array array, const Shape* shape) noexcept:
    return array.rank == shape.rank and array.count == shape.count


cdef inline bint lies_in_line(Array array, const Shape* shape, Py_ssize_t* stride) noexcept:
    """Say whether one stride takes an array through all of a shape, and find it."""
    if array.count == 1:
        stride[0] = 0
    elif array.count != shape.count or not (array.contiguous or array.rank == 1):
        return False
    else:
        stride[0] = item_size(array.code) if array.contiguous else array.steps[0]
    return True


cdef object run_briefly(Loop loop, Operand* operands, const Shape* shape, Array out, context):
    """Return the result if one call of the loop gives it, and otherwise None."""
    cdef char* args[4]
    cdef Py_ssize_t strides[4]
    cdef Number number
    cdef PyObject* source
    cdef int position, last = loop.count
    for position in range(last):
        source = operands[position].source
        if source == NULL:
            args[position], strides[position] = operands[position].number.bytes, 0
        elif is_pending(source) or (<Array>source).code != loop.codes[position]:
            return None
        elif not lies_in_line(<Array>source, shape, &strides[position]):
            return None
        elif out is not None and clashes(<Array>source, out):
            return None
        else:
            args[position] = (<Array>source).data
    if out is not None:
        if out.code != loop.code or not lies_in_line(out, shape, &strides[last]):
            return None
        if loop.clears and not out.contiguous:  # See `mx_assign_registers`.
            return None
        before_brief_write(out._storage)
    elif shape.rank:
        out = new_result(context, loop.code, shape.rank, shape.dims, shape.count, NULL)
    if out is None or out.contiguous:
        strides[last] = item_size(loop.code)
    args[last] = &number.bytes[0] if out is None else out.data
    run_once(loop, args, &shape.count, strides)
    return element_result(number.bytes, loop.code, context) if out is None else out


cdef Pending pending_of(Loop loop, const Operand* operands, const Shape* shape, context):
    cdef Pending pending = Pending.__new__(Pending), inner
    cdef PyObject* source
    pending.loop, pending.shape, pending.context, pending.steps = loop, shape[0], context, 1
    for position in range(loop.count):
        source = operands[position].source
        pending.operands[position] = operands[position]
        Py_XINCREF(source)
        pending.steps += operands[position].kind != loop.codes[position]
        pending.leaves += 1
        if source != NULL and is_pending(source) and (<Pending>source).value is None:
            inner = <Pending>source
            # What is stretched would be computed again for each repetition.
            if (inner.shape.count < shape.count or pending.steps + inner.steps >= STEPS - 4
                    or pending.leaves + inner.leaves >= OPERANDS - 3):
                settle(inner)
            else:
                pending.steps += inner.steps
                pending.leaves += inner.leaves - 1
    return pending


cdef Array settle(Pending pending):
    cdef Operand operand
    if pending.value is None:
        operand.source, operand.kind = <PyObject*>pending, pending.loop.code
        value = stored(&operand, &pending.shape, None)
        if pending.varies:
            record(pending, value, (), False)
        pending.value = value
    return pending.value


cdef inline object settled(value):
    """Return a value as anything but a loop must get it."""
    return settle(<Pending>value) if type(value) is Pending else value


cdef struct Builder:
    mx_formula formula
    PyObject* arrays[OPERANDS]  # NULL for a number.
    const char* names[STEPS]
    uint64_t mark


cdef uint64_t marks = 0


cdef inline void start_formula(Builder* builder, const Shape* shape) noexcept:
    global marks
    marks += 1
    builder.mark = marks
    cdef mx_formula* formula = &builder.formula
    formula.rank, formula.operand_count, formula.length = shape.rank, 1, 0
    formula.cycles, formula.join.loop = MEMORY_CYCLES, NULL
    for axis in range(shape.rank):
        formula.dims[axis] = shape.dims[axis]


cdef inline void describe(mx_operand* operand, Array array, int rank) noexcept:
    cdef int axis, own
    operand.data, operand.item = array.data, item_size(array.code)
    for axis in range(rank):
        own = axis - (rank - array.rank)
        operand.steps[axis] = array.steps[own] if own >= 0 and array.dims[own] > 1 else 0


cdef inline int add_step(Builder* builder, Kernel* kernel, void* data, int count,
                         const int* sources, int code, const char* name) noexcept:
    cdef mx_step* step = &builder.formula.steps[builder.formula.length]
    step.loop, step.data, step.count, step.item = kernel, data, count, item_size(code)
    step.faults, step.clears, step.role = 0, False, 0
    for position in range(count):
        step.sources[position] = sources[position]
    builder.names[builder.formula.length] = name
    builder.formula.length += 1
    return OPERANDS + builder.formula.length - 1


cdef int add_leaf(Builder* builder, PyObject* array, Operand* operand) noexcept:
    cdef mx_formula* formula = &builder.formula
    cdef int slot
    for slot in range(1, formula.operand_count if array != NULL else 0):
        if builder.arrays[slot] == array:
            return slot
    slot = formula.operand_count
    formula.operand_count += 1
    builder.arrays[slot] = array
    if array == NULL:
        formula.operands[slot].data = operand.number.bytes
        formula.operands[slot].item = item_size(operand.kind)
        memset(formula.operands[slot].steps, 0, sizeof(formula.operands[slot].steps))
    else:
        describe(&formula.operands[slot], <Array>array, formula.rank)
        formula.cycles += MEMORY_CYCLES
    return slot


cdef int add_operand(Builder* builder, Operand* operand, int code) noexcept:
    """Return the slot that has an operand's values in some dtype."""
    cdef PyObject* source = operand.source
    cdef int sources[3]
    cdef int slot
    if source == NULL or not is_pending(source):
        slot = add_leaf(builder, source, operand)
    elif (<Pending>source).value is not None:
        slot = add_leaf(builder, <PyObject*>(<Pending>source).value, operand)
    else:
        pending, loop = <Pending>source, (<Pending>source).loop
        if pending.mark != builder.mark:
            for position in range(loop.count):
                sources[position] = add_operand(
                    builder, &pending.operands[position], loop.codes[position]
                )
            pending.mark = builder.mark
            pending.slot = add_step(
                builder, loop.kernel, loop.data, loop.count, sources, loop.code, loop.name
            )
            builder.formula.steps[pending.slot - OPERANDS].clears = loop.clears
            builder.formula.steps[pending.slot - OPERANDS].role = loop.role
            builder.formula.cycles += loop.cycles
        slot = pending.slot
    if operand.kind == code:
        return slot
    return add_step(builder, CONVERSIONS[code][operand.kind], NULL, 1, &slot, code, "cast")


cdef int run_formula(Builder* builder, Py_ssize_t count, Storage written) except -1:
    cdef mx_formula* formula = &builder.formula
    cdef int status, position
    if count <= BRIEF:
        if written is not None:
            before_brief_write(written)
        status = mx_run_formula(formula, services)
    else:
        if written is not None:
            begin_write(written)
        with nogil:
            status = mx_run_formula(formula, services)
        if written is not None:
            end_write(written)
    if status:
        raise MemoryError("a formula could not allocate its scratch memory")
    for position in range(formula.length):
        if formula.steps[position].faults:
            report(builder.names[position], formula.steps[position].faults)
    if formula.join.loop != NULL and formula.join.faults:
        report("reduce", formula.join.faults)
    return 0


cdef Array result_for(const mx_formula* formula, const Shape* shape, int code, context):
    """Return a new array whose axes lie in memory as those of a formula's operands do."""
    cdef int order[AXES]
    cdef Py_ssize_t steps[AXES]
    cdef Py_ssize_t step = item_size(code)
    cdef bint is_usual = True
    mx_order_axes(formula, 1, order)
    for position in range(shape.rank - 1, -1, -1):
        steps[order[position]] = step
        step *= shape.dims[order[position]]
        is_usual &= order[position] == position
    return new_result(
        context, code, shape.rank, shape.dims, shape.count, NULL if is_usual else steps)


cdef Array stored(Operand* operand, const Shape* shape, Array out):
    """Return an operand's values, stretched to a shape, in `out` or else in a new array."""
    cdef Builder builder
    cdef Operand apart
    cdef Storage written = None
    cdef int code = operand.kind if out is None else out.code
    start_formula(&builder, shape)
    builder.formula.last = add_operand(&builder, operand, code)
    if out is None:
        out = result_for(&builder.formula, shape, code, context_of(operand.source))
    else:
        written, copies = out._storage, []
        for slot in range(1, builder.formula.operand_count):
            if builder.arrays[slot] != NULL and clashes(<Array>builder.arrays[slot], out):
                if (<Array>builder.arrays[slot]).count * 4 <= shape.count:
                    copies.append(duplicate(<Array>builder.arrays[slot]))
                    describe(&builder.formula.operands[slot], copies[-1], shape.rank)
                    continue
                values = stored(operand, shape, None)
                apart.source, apart.kind = <PyObject*>values, values.code
                return stored(&apart, shape, out)
    describe(&builder.formula.operands[0], out, shape.rank)
    run_formula(&builder, shape.count, written)
    return out
