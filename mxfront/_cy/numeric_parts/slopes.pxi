# Part of `numeric`: the instructions that a journal follows, and the slopes of their functions.
#
# The slopes repeat the operators' gradient rules, to which a test holds them. Like those operators,
# nothing here warns.

cdef enum:  # The rows of `SLOPED`, which go on from those of `SIGNS`.
    SQRT = INVERT + 1
    SQUARE_OF, RECIPROCAL, EXP, EXPM1, LOG, LOG1P, SIN, COS, TAN, SINH, COSH, TANH
    ARCSIN, ARCCOS, ARCTAN, MAXIMUM, MINIMUM, HYPOT, ARCTAN2, LOGADDEXP

SLOPED = {
    **{(<Sign>SIGNS[row]).loops.ufunc: row for row in (ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER)},
    np.negative: NEGATIVE,
    np.absolute: ABSOLUTE,
    **{
        getattr(np, name): row
        for row, name in enumerate(
            "sqrt square reciprocal exp expm1 log log1p sin cos tan sinh cosh tanh "
            "arcsin arccos arctan maximum minimum hypot arctan2 logaddexp".split(),
            SQRT,
        )
    },
}


@cython.cdivision(True)
cdef inline double slope_of(int row, double a, double out) noexcept:
    if row == NEGATIVE:
        return -1
    if row == ABSOLUTE:
        return a if isnan(a) else <double>(a > 0) - <double>(a < 0)
    if row == SQRT:
        return 1 / (2 * out)
    if row == SQUARE_OF:
        return 2 * a
    if row == RECIPROCAL:
        return -out * out
    if row == EXP or row == EXPM1:
        return out if row == EXP else libm.exp(a)
    if row == LOG or row == LOG1P:
        return 1 / (a if row == LOG else 1 + a)
    if row == SIN or row == COS:
        return libm.cos(a) if row == SIN else -libm.sin(a)
    if row == SINH or row == COSH:
        return libm.cosh(a) if row == SINH else libm.sinh(a)
    if row == TAN or row == TANH:
        return 1 + out * out if row == TAN else 1 - out * out
    if row == ARCTAN:
        return 1 / (1 + a * a)
    return (1 if row == ARCSIN else -1) / libm.sqrt(1 - a * a)


@cython.cdivision(True)
cdef inline (double, double) slopes_of(int row, const Value* x, const Value* y,
                                       double out) noexcept:
    cdef double a = x.it.real, b = y.it.real, scale
    if row == ADD or row == SUBTRACT:
        return 1, 1 if row == ADD else -1
    if row == MULTIPLY:
        return b, a
    if row == DIVIDE:
        return 1 / b, -out / b
    if row == POWER:
        return (
            0 if x.place == FIXED or b == 0 else b * (a if b == 2 else pow(a, b - 1)),
            0 if y.place == FIXED else out * libm.log(a + (a == 0)),
        )
    if row == MAXIMUM:
        return a >= b, a < b
    if row == MINIMUM:
        return a <= b, a > b
    if row == HYPOT:
        scale = out + (out == 0)
        return a / scale, b / scale
    if row == ARCTAN2:
        scale = a * a + b * b
        return b / scale, -a / scale
    if row == LOGADDEXP:
        return 1 / (1 + libm.exp(b - a)), 1 / (1 + libm.exp(a - b))
    return slope_of(row, a, out), 0


cdef inline bint read_double(Journal journal, const Value* value, Value* double_) except -1:
    """Read a number as a double with a place. Its tag says whether it varies."""
    cdef PyObject* array = value.it.thing
    if value.tag == VARYING:
        double_.tag, double_.it.real, double_.place = VARYING, value.it.real, value.place
    elif HOMES[value.tag] == IN_WHOLE or HOMES[value.tag] == IN_REAL:
        double_.tag, double_.it.real, double_.place = FLOAT64, real_of(value), FIXED
    elif not holds_array(value) or (<Array>array).rank or (<Array>array).code != FLOAT64:
        return False
    elif near_tape(<Array>array):
        return journal.read(array, (<Array>array).data, double_)
    else:
        double_.tag, double_.it.real = FLOAT64, (<double*>(<Array>array).data)[0]
        double_.place = FIXED
    return True


cdef inline bint is_mutable(const Value* value) noexcept:
    return holds_array(value) and not (<Array>value.it.thing)._is_element


@cython.cdivision(True)
cdef inline bint by_function(Journal journal, const Instruction* step, const Value* registers,
                             Value* result) except -1:
    """Apply a sign or a ufunc to numbers of which one varies, or return False."""
    cdef const Value* first = &registers[step.first]
    cdef const Value* second = &registers[step.second] if step.count == 2 else first
    cdef Value a, b
    cdef int row = step.detail
    cdef double out, by_first, by_second
    if first.tag < OBJECT and second.tag < OBJECT:
        return False
    if (step.kind == DO_AUGMENTED or step.kind == DO_IN_PLACE) and is_mutable(first):
        return False
    if not (read_double(journal, first, &a) and read_double(journal, second, &b)):
        return False
    if a.tag != VARYING and b.tag != VARYING:
        return False
    if step.kind == DO_LIBRARY:
        run_on_doubles(step, &a.it.real, &b.it.real, &out)
    elif row <= GREATER_EQUAL:
        result.tag, result.it.whole = BOOL, holds_for_reals(row, a.it.real, b.it.real)
        return True
    elif row == ADD or row == SUBTRACT:
        out = a.it.real + b.it.real if row == ADD else a.it.real - b.it.real
    elif row == MULTIPLY:
        out = a.it.real * b.it.real
    elif row == DIVIDE:
        out = a.it.real / b.it.real
    elif row == POWER:
        out = a.it.real * a.it.real if b.it.real == 2 else pow(a.it.real, b.it.real)
    elif row == NEGATIVE or row == ABSOLUTE:
        out = -a.it.real if row == NEGATIVE else fabs(a.it.real)
    else:
        return False
    by_first, by_second = slopes_of(row, &a, &b, out)
    result.tag, result.it.real = VARYING, out
    result.place = journal.links.add(
        a.place, b.place if step.count == 2 else FIXED, by_first, by_second
    )
    return True


cdef bint by_choice(Journal journal, const Instruction* step, const Value* registers,
                    Value* result) except -1:
    """Do Python's `min` or `max` of numbers of which one varies, or return False."""
    cdef Value best, other
    cdef const Value* chosen = NULL
    cdef bint any_varies = False
    best.it.real = 0
    for position in range(step.count):
        given = &registers[step.sources[position]]
        if step.count < 2 or given.tag == FLOAT32 or not is_exact(given):
            return False
        if not read_double(journal, given, &other):
            return False
        any_varies |= other.tag == VARYING
        if not position or holds_for_reals(
            LESS if step.detail == MIN else GREATER, other.it.real, best.it.real
        ):
            best, chosen = other, given
    if any_varies:
        result[0] = retained(chosen)
    return any_varies


cdef inline bint on_varying(Journal journal, const Instruction* step, Value* registers) except -1:
    """Carry out an instruction on numbers that vary or on their arrays, or return False."""
    cdef const Value* first = &registers[step.first]
    cdef Value result
    cdef char* element
    if step.kind <= DO_UNARY or (step.kind == DO_LIBRARY and step.detail):
        if not by_function(journal, step, registers, &result):
            return False
    elif step.kind == DO_GET or step.kind == DO_SET:
        if not (holds_array(first) and near_tape(<Array>first.it.thing)):
            return False
        element = any_element_for(step, registers, 1 + (step.kind == DO_SET))
        if element == NULL:
            return False
        if step.kind == DO_SET:
            return (
                read_double(journal, &registers[step.second], &result)
                and journal.write(first.it.thing, element, &result)
            )
        if not journal.read(first.it.thing, element, &result):
            return False
    elif step.kind != DO_BUILTIN:
        return False
    elif step.detail == MIN or step.detail == MAX:
        if not by_choice(journal, step, registers, &result):
            return False
    elif step.detail != TO_INT or step.count != 1 or first.tag != VARYING:
        return False
    elif not whole_of(first.it.real, &result):
        return False
    if step.expired:
        release(step, registers)
    put(&registers[step.target], &result)
    return True


cdef int before_objects(Journal journal, const Instruction* step, Value* registers) except -1:
    """Bring the tape up to date, unless an instruction cannot tell, and box its varying sources."""
    cdef Value* source
    cdef bint sees_tape = not step.is_blind and (step.kind == DO_APPLY or (
        step.kind == DO_LIBRARY and not isinstance(<object>step.function, Function)
    ))
    for position in range(step.count):
        source = &registers[step.sources[position]]
        if source.tag == VARYING:
            journal.flush()
            journal.box(source)
        elif source.tag == OBJECT and not step.is_blind:
            if step.kind == DO_GET and not position and type(<object>source.it.thing) is tuple:
                continue
            sees_tape |= not holds_array(source) or near_tape(<Array>source.it.thing)
    return journal.flush() if sees_tape else 0


cdef bint reads_no_elements(int kind, function) except -1:
    """Say whether an instruction looks at no more than its arrays' shapes."""
    if type(function) is operator.attrgetter:
        return function.__reduce__()[1] in (("shape",), ("size",), ("ndim",))
    return kind == DO_TUPLE or function is len
