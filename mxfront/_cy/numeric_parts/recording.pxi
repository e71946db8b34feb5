# Part of `numeric`: formulas on recorded arrays, each of which goes on the tape as one step.

cdef enum:
    WORTH_RECORDING = 1 << 7  # Elements.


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
        (*step[:2], *[place if place >= 0 else count - 1 - place for place in step[2:]])
        for step in steps
    ])
    varied = tuple([
        position for position in range(len(inputs)) if is_followed(<Array>inputs[position])
    ])
    policy.record(inputs, result, program=program, varied=varied, summed=summed, keepdims=keeps_axes)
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
    pending, reads = <Pending>source, []
    for position in range(pending.loop.count):
        operand = &pending.operands[position]
        if operand.source == NULL:
            number = new_in(dialect, pending.context, operand.kind, 0, NULL)
            copy_item(number.data, operand.number.bytes, operand.kind)
        reads.append(add_link(<object>operand.source if operand.source else number, inputs, steps, places))
    name = pending.loop.name.decode()
    if name == "power" and pending.operands[1].source == NULL:
        name = "scalar_power"
    steps.append((name, pending.varies, *reads))
    return places.setdefault(id(source), -len(steps))


def defer(Function function not None, *args, **kwargs):
    """Call a function on values that may be pending, for a result that may be so too."""
    if function.shortcut == NULL:
        args = tuple([settled(value) for value in args])
    return function.run(args, kwargs, True)


def defer_power(base, exponent):
    """Like `defer`, for `**`."""
    cdef Operand operands[2]
    result = None
    if read_any(base, &operands[0]) and read_any(exponent, &operands[1]):
        result = apply(loop_of_sign(POWER, operands), operands, None, None, True)
    return hand_off(np.power, (settled(base), settled(exponent))) if result is None else result


def settle_value(value):
    """Return the array that a pending value stands for. Any other stays as it is."""
    return settled(value)
