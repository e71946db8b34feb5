# Part of `numeric`: formulas on recorded arrays, each of which goes on the tape as one step.

cdef enum:
    WORTH_RECORDING = 1 << 7  # Elements.

# The ufuncs whose gradient rules are right for a constant of a narrower dtype too.
cdef tuple ARITHMETIC = (b"add", b"subtract", b"multiply", b"divide", b"where")


cdef bint read_followed(value, Operand* operand) except -1:
    """Like `read_operand`, for one that the tape has to hear of."""
    operand.source = <PyObject*>value
    if type(value) is Pending:
        operand.kind = (<Pending>value).loop.code
        return True
    if (<PyObject*>value).ob_type != array_type:
        return False
    operand.kind = (<Array>value).code
    return (<Array>value).count and (<Array>value).rank <= AXES


cdef inline bint read_any(value, Operand* operand) except -1:
    return read_operand(value, operand) or read_followed(value, operand)


cdef inline bint varies(PyObject* source) except -1:
    if source == NULL:
        return False
    return (<Pending>source).varies if is_pending(source) else is_followed(<Array>source)


cdef inline bint is_varying(value) except -1:
    return (type(value) is Pending or is_array(value)) and varies(<PyObject*>value)


cdef inline bint is_recorded(Array array) except -1:
    """Say whether gradients can flow back from an array."""
    if array._base is not None and array._edition != array._base._edition:
        array._entry  # A view takes its place on the tape when it is asked for it.
    return array.entry is not None and (<Node>array.entry[0]).saved is not None


cdef object apply_followed(Loop loop, Operand* operands, const Shape* shape, bint defers):
    """Like `apply`. A lone step, or a small one, is left to its operator."""
    cdef bint is_lone = not defers
    context = None
    for position in range(loop.count):
        if varies(operands[position].source):
            if operands[position].kind > FLOAT64 or operands[position].kind != loop.codes[position]:
                return None
            is_lone &= not is_pending(operands[position].source)
            context = context_of(operands[position].source)
        elif operands[position].kind != loop.codes[position] and loop.name not in ARITHMETIC:
            return None
    if is_lone or shape.count < WORTH_RECORDING or modes.traces:
        return None
    if loop.code != BOOL and loop.name.decode() not in policy.FUSED:
        return None
    cdef Pending pending = pending_of(loop, operands, shape, context)
    pending.varies = loop.code != BOOL
    return pending if defers else settle(pending)


cdef object recorded_sum(Pending pending, total, const bint* is_reduced, bint keeps_axes):
    """Return the sum of a formula, which is an array or a scalar, as an array on the tape."""
    if not is_array(total):
        element = new_in(dialect, pending.context, pending.loop.code, 0, NULL)
        copy_item(element.data, value_of(total), element.code)
        total = element
    summed = tuple([axis for axis in range(pending.shape.rank) if is_reduced[axis]])
    record(pending, <Array>total, summed, keeps_axes)
    return total


cdef int record(Pending pending, Array result, tuple summed, bint keeps_axes) except -1:
    cdef list inputs = [], steps = []
    cdef dict places = {}
    add_link(pending, inputs, steps, places)
    count = len(inputs)
    program = tuple([
        (*step[:2], *[count - 1 - x if type(x) is int and x < 0 else x for x in step[2:]])
        for step in steps
    ])
    varied = tuple([
        position for position in range(len(inputs)) if is_followed(<Array>inputs[position])
    ])
    policy.record(
        inputs, result, program=program, varied=varied, summed=summed, keepdims=keeps_axes
    )
    return 0


cdef object add_link(source, list inputs, list steps, dict places):
    """Return an input's position, or for a step its position counted down from -1."""
    cdef Pending pending
    cdef Operand* operand
    cdef Array number
    if type(source) is Pending and (<Pending>source).value is not None:
        source = (<Pending>source).value
    if id(source) in places:
        return places[id(source)]
    if type(source) is not Pending:
        inputs.append(source)
        return places.setdefault(id(source), len(inputs) - 1)
    pending, reads, name = <Pending>source, [], (<Pending>source).loop.name.decode()
    for position in range(pending.loop.count):
        operand = &pending.operands[position]
        if operand.source != NULL:
            reads.append(add_link(<object>operand.source, inputs, steps, places))
        elif position and pending.varies and name == "power":
            name = "scalar_power"
            reads.append(float(scalar_at(operand.number.bytes, operand.kind)))
        else:
            number = new_in(dialect, pending.context, operand.kind, 0, NULL)
            copy_item(number.data, operand.number.bytes, operand.kind)
            reads.append(add_link(number, inputs, steps, places))
    steps.append((name, pending.varies, *reads))
    return places.setdefault(id(source), -len(steps))


cdef int record_window(Array whole, Array part, tuple inputs, Array output) except -1:
    """Record a read of a part of a contiguous array or, with a second input, a write."""
    cdef Py_ssize_t item = item_size(whole.code)
    steps = tuple([part.steps[axis] // item for axis in range(part.rank)])
    policy.record_window(part.shape, steps, (part.data - whole.data) // item, inputs, output)
    return 0


cdef Array recorded_part(Array array, const Block* block):
    """Return a view on the tape, or None."""
    if not (block.rank and array.contiguous and is_recorded(array)):
        return None
    cdef Array part = new_view(array, block.data, block.rank, block.dims, block.steps)
    record_window(array, part, (array,), part)
    return part


cdef bint is_window(Array part) except -1:
    """Say whether an array of floats shows some of its base's elements, each once and in order."""
    cdef Array base = part if part._base is None else part._base
    cdef Py_ssize_t reach = 0
    if not (0 < part.rank <= AXES and base.contiguous and part.code == base.code <= FLOAT64):
        return False
    for axis in range(part.rank - 1, -1, -1):
        if part.dims[axis] > 1 and part.steps[axis] <= reach:
            return False
        reach += (part.dims[axis] - 1) * part.steps[axis]
    return part.count


cdef int place_view(Array view) except -1:
    """Bring a view's place on the tape up to date, if that is quicker than when it is asked for."""
    if view._base is not None and view._edition != view._base._edition:
        if is_recorded(view._base) and is_window(view):
            record_window(view._base, view, (view._base,), view)
    return 0


cdef bint takes_recorded(Array part) except -1:
    cdef Array base = part if part._base is None else part._base
    if part._readonly or modes.traces or not is_window(part):
        return False
    return not is_recorded(base) or (<Node>base.entry[0]).operation is not None


cdef int write_window(Array part, Array values) except -1:
    """Write recorded values of a window's own shape and dtype to it."""
    cdef Array base = part if part._base is None else part._base
    cdef Operand operand
    cdef Shape shape
    operand.source, operand.kind, shape.rank = <PyObject*>values, values.code, 0
    stretch_by(&shape, operand.source)
    stored(&operand, &shape, part)
    if part is base:  # The values are new, so it can have their place.
        base.entry = values.entry
    else:
        record_window(base, part, (base, values), base)
    base._edition += 1
    return 0


cdef bint recorded_assignment(Array array, const Block* block, value) except -1:
    """Write a recorded array to some of an array's elements, or return False."""
    if (<PyObject*>value).ob_type != array_type or not has_dims(<Array>value, block):
        return False
    cdef Array values = <Array>value
    cdef Array part = new_view(array, block.data, block.rank, block.dims, block.steps)
    if values.code != array.code or part.count == part._base.count:
        return False
    if not (takes_recorded(part) and is_recorded(values)):
        return False
    if values._base is not part._base or not is_block(values, block):  # As `x[key] += y` ends.
        write_window(part, values)
    return True


cdef bint recorded_update(int row, Array target, other) except -1:
    """Do a `+=` that keeps its target's shape and dtype as the end of a chain, or return False."""
    if not takes_recorded(target):
        return False
    cdef Array result = <Array?>binary(row, target, other, False)
    if is_recorded(result):
        write_window(target, result)
    else:
        policy.overwrite(target, result)
    return True


def defer(Function function not None, *args, **kwargs):
    """Call a function on values that may be pending, for a result that may be so too."""
    if function.shortcut == NULL:
        args = tuple([settled(value) for value in args])
    return function.run(args, kwargs, True)


def cycles_of(str name):
    """Return roughly what a ufunc costs for an element."""
    return CYCLES.get("add" if name in ("where", "sign") else name, DEAR)


def settle_value(value):
    """Return the array that a pending value stands for. Any other stays as it is."""
    return settled(value)
