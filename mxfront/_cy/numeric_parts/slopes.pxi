# Part of `numeric`: the functions of single numbers that a journal follows, and their slopes.
#
# The slopes repeat the operators' gradient rules, to which a test holds them. Like those operators,
# nothing here warns.

cdef enum:  # The rows of `SLOPED`, which go on from those of `SIGNS`.
    SQRT = INVERT + 1
    SQUARE_OF, RECIPROCAL, EXP, EXPM1, LOG, LOG1P, LOG2, LOG10, SIN, COS, TAN, SINH, COSH, TANH
    ARCSIN, ARCCOS, ARCTAN, ARCSINH, ARCCOSH, ARCTANH, MAXIMUM, MINIMUM, HYPOT, ARCTAN2, LOGADDEXP

SLOPED = {
    **{(<Sign>SIGNS[row]).loops.ufunc: row for row in (ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER)},
    np.negative: NEGATIVE,
    np.absolute: ABSOLUTE,
    **{
        getattr(np, name): row
        for row, name in enumerate(
            "sqrt square reciprocal exp expm1 log log1p log2 log10 sin cos tan sinh cosh tanh "
            "arcsin arccos arctan arcsinh arccosh arctanh "
            "maximum minimum hypot arctan2 logaddexp".split(),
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
    if row == LOG2 or row == LOG10:
        return 1 / (a * (libm.M_LN2 if row == LOG2 else libm.M_LN10))
    if row == SIN or row == COS:
        return libm.cos(a) if row == SIN else -libm.sin(a)
    if row == SINH or row == COSH:
        return libm.cosh(a) if row == SINH else libm.sinh(a)
    if row == TAN or row == TANH:
        return 1 + out * out if row == TAN else 1 - out * out
    if row == ARCTAN or row == ARCTANH:
        return 1 / (1 + a * a if row == ARCTAN else 1 - a * a)
    if row == ARCSINH:
        return 1 / libm.sqrt(a * a + 1)
    if row == ARCCOSH:
        return 1 / (libm.sqrt(a - 1) * libm.sqrt(a + 1))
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
        visit = journal.visit_to(array)
        return visit != NULL and (<Visit>visit).read(journal.links, (<Array>array).data, double_)
    else:
        double_.tag, double_.it.real = FLOAT64, (<double*>(<Array>array).data)[0]
        double_.place = FIXED
    return True


cdef inline bint is_mutable(const Value* value) noexcept:
    return holds_array(value) and not (<Array>value.it.thing)._is_element


cdef inline bint may_vary(const Value* value) noexcept:
    return value.tag == VARYING or (holds_array(value) and near_tape(<Array>value.it.thing))


@cython.cdivision(True)
cdef inline bint link(Links links, const Instruction* step, const Value* a, const Value* b,
                      Value* result) except -1:
    """Apply a sign or a ufunc to doubles with places, or return False."""
    cdef int row = step.detail
    cdef double out, by_first, by_second
    if step.kind == DO_LIBRARY:
        run_on_doubles(step, &a.it.real, &b.it.real, &out)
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
    by_first, by_second = slopes_of(row, a, b, out)
    result.tag, result.it.real = VARYING, out
    result.place = links.add(a.place, b.place if step.count == 2 else FIXED, by_first, by_second)
    return True


cdef inline bint by_function(Journal journal, const Instruction* step, const Value* first,
                             const Value* second, Value* result) except -1:
    """Apply a sign or a ufunc to single numbers, or return False."""
    cdef Value a, b
    if step.kind in (DO_AUGMENTED, DO_IN_PLACE) and is_mutable(first):
        return False
    if not (read_double(journal, first, &a) and read_double(journal, second, &b)):
        return False
    if step.detail > GREATER_EQUAL:
        return link(journal.links, step, &a, &b, result)
    result.tag, result.it.whole = BOOL, holds_for_reals(step.detail, a.it.real, b.it.real)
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
