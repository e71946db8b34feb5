# Part of `numeric`: what a program's registers hold, and arithmetic on the numbers among that.
#
# A number keeps its kind, so it behaves as Python's or NumPy's own would. Wherever that might warn,
# raise, or leave 64 bits, a function here gives False, and the real objects do the work.

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport copysign, floor, fmod, hypot, isfinite, isnan, pow

cdef extern from *:
    bint add_overflows "__builtin_add_overflow"(int64_t a, int64_t b, int64_t* result)
    bint subtract_overflows "__builtin_sub_overflow"(int64_t a, int64_t b, int64_t* result)
    bint multiply_overflows "__builtin_mul_overflow"(int64_t a, int64_t b, int64_t* result)

cdef enum:  # A value's tag is a kind of number, or one of these.
    WEAK_BOOL = 17
    NONE = 18
    OBJECT = 19
    VARYING = 20  # A double that has a place in a journal.
    TAG_COUNT = 21

cdef enum:  # Where a value of some tag is.
    NOWHERE, IN_WHOLE, IN_REAL, IN_PARTS

cdef enum:
    UNKNOWN = -1


cdef union Payload:
    int64_t whole  # Bools too.
    double real  # Float32 too.
    double parts[2]
    PyObject* thing


cdef struct Value:
    Payload it
    int tag, place


cdef char HOMES[TAG_COUNT]
# The tag of a sign's result for two tags. It is found on first use, by asking Python or NumPy.
cdef signed char RESULTS[INVERT + 1][TAG_COUNT][TAG_COUNT]
cdef double EXACT = 2.0 ** 53  # Below this, every integer is a double.


cdef void describe_tags() noexcept:
    for tag in range(KIND_COUNT):
        HOMES[tag] = IN_WHOLE if is_integer(tag) else NOWHERE
    HOMES[BOOL] = HOMES[WEAK_BOOL] = IN_WHOLE
    HOMES[FLOAT32] = HOMES[FLOAT64] = HOMES[WEAK_FLOAT] = IN_REAL
    HOMES[COMPLEX128] = HOMES[WEAK_COMPLEX] = IN_PARTS
    memset(RESULTS, UNKNOWN, sizeof(RESULTS))


describe_tags()


@cython.final
@cython.no_gc
@cython.freelist(16)
cdef class Span:
    """Stands for a `range` within a program."""

    cdef int64_t start, stop, step, length


cdef inline bint load(Value* value, const char* data, int code) noexcept:
    """Read an element, if a value can hold it. Otherwise the value is left as it was."""
    if code == FLOAT64:
        value.it.real = (<const double*>data)[0]
    elif code == INT64:
        value.it.whole = (<const int64_t*>data)[0]
    elif code == FLOAT32:
        value.it.real = (<const float*>data)[0]
    elif code == BOOL:
        value.it.whole = data[0] != 0
    elif code == COMPLEX128:
        memcpy(value.it.parts, data, 16)
    elif is_integer(code) and (code != UINT64 or integer_at(data, code) >= 0):
        value.it.whole = integer_at(data, code)
    else:
        return False
    value.tag = code
    return True


cdef inline double real_of(const Value* value) noexcept:
    return <double>value.it.whole if HOMES[value.tag] == IN_WHOLE else value.it.real


cdef inline double imag_of(const Value* value) noexcept:
    return value.it.parts[1] if HOMES[value.tag] == IN_PARTS else 0


cdef inline bint save(const Value* value, char* data, int code) noexcept:
    """Write a number as an element, if that plainly has its value or the nearest."""
    cdef int home = HOMES[value.tag]
    if home == NOWHERE or (home == IN_PARTS and code != COMPLEX128):
        return False
    if code == FLOAT64:
        (<double*>data)[0] = real_of(value)
    elif code == COMPLEX128:
        (<double*>data)[0], (<double*>data)[1] = real_of(value), imag_of(value)
    elif code == FLOAT32:
        if value.tag != FLOAT32 and not (suits_float32(real_of(value)) and is_exact(value)):
            return False
        (<float*>data)[0] = <float>real_of(value)
    elif code == BOOL and home == IN_WHOLE:
        data[0] = value.it.whole != 0
    elif home == IN_WHOLE and LEAST[code] <= value.it.whole <= MOST[code]:
        store_integer(data, code, value.it.whole)
    else:
        return False
    return True


cdef inline bint is_exact(const Value* value) noexcept:
    return HOMES[value.tag] != IN_WHOLE or fabs(<double>value.it.whole) < EXACT


cdef inline int unbox(thing, Value* value) except -1:
    """Fill an empty value, with a reference of its own if it needs one."""
    cdef Number number
    cdef int kind = -1
    if (<PyObject*>thing).ob_type != array_type and type(thing) is not Pending:
        kind = read_number(thing, &number)
    if kind >= WEAK_INT:
        memcpy(&value.it, &number, sizeof(Payload))
        value.tag = kind
    elif kind >= 0 and load(value, number.bytes, kind):
        value.tag = WEAK_BOOL if type(thing) is bool else kind
    elif thing is None:
        value.tag = NONE
    else:
        Py_INCREF(thing)
        value.tag, value.it.thing = OBJECT, <PyObject*>thing
    return 0


cdef inline object lazily_boxed(const Value* value):
    """Return a value as an object, which may be pending."""
    cdef Number number
    number.whole = 0
    if value.tag == OBJECT:
        if value.it.thing.ob_type != <PyTypeObject*>Span:
            return <object>value.it.thing
        span = <Span>value.it.thing
        return range(span.start, span.stop, span.step)
    if value.tag == WEAK_INT:
        return value.it.whole
    if value.tag == WEAK_FLOAT:
        return value.it.real
    if value.tag == WEAK_BOOL:
        return value.it.whole != 0
    if value.tag == WEAK_COMPLEX:
        return complex(value.it.parts[0], value.it.parts[1])
    if value.tag == NONE:
        return None
    save(value, number.bytes, value.tag)
    return scalar_at(number.bytes, value.tag)


cdef inline object boxed(const Value* value):
    return settled(lazily_boxed(value))


cdef inline void empty(Value* value) noexcept:
    if value.tag == OBJECT:
        value.tag = NONE
        Py_XDECREF(value.it.thing)


cdef inline Value retained(const Value* value) noexcept:
    if value.tag == OBJECT:
        Py_XINCREF(value.it.thing)
    return value[0]


cdef inline void put(Value* target, const Value* value) noexcept:
    """Move a value into a register."""
    cdef PyObject* earlier = target.it.thing if target.tag == OBJECT else NULL
    target.tag, target.it.whole = value.tag, value.it.whole
    if HOMES[value.tag] == IN_PARTS:
        target.it.parts[1] = value.it.parts[1]
    elif value.tag == VARYING:  # One load of both the tag and this would wait for their stores.
        target.place = value.place
    Py_XDECREF(earlier)


cdef int find_result(int row, int first, int second) except -2:
    cdef Value one, result
    operands = []
    for tag in [first] if row >= NEGATIVE else [first, second]:
        one.tag, one.it.parts = tag, [1, 0]
        if HOMES[one.tag] == IN_WHOLE:
            one.it.whole = 1
        operands.append(lazily_boxed(&one))
    result.tag = NONE
    if NOWHERE not in (HOMES[first], HOMES[second]) and (row != INVERT or first != WEAK_BOOL):
        try:
            with np.errstate(all="ignore"):
                unbox((<Sign>SIGNS[row]).function(*operands), &result)
        except TypeError:
            pass
    empty(&result)
    RESULTS[row][first][second] = result.tag
    return result.tag


cdef inline int result_of(int row, int first, int second) except -2:
    cdef int tag = RESULTS[row][first][second]
    if tag != UNKNOWN:
        return tag
    return NONE if first >= NONE or second >= NONE else find_result(row, first, second)


cdef inline bint fits(int64_t whole, int tag) noexcept:
    return tag != WEAK_BOOL and LEAST[tag] <= whole <= MOST[tag]


@cython.cdivision(True)
cdef inline bint on_integers(int row, int64_t a, int64_t b, int tag, int64_t* result) noexcept:
    if tag == BOOL or tag == WEAK_BOOL:
        if not AND <= row <= XOR:
            return False
    elif tag != WEAK_INT and tag != INT64 and not (fits(a, tag) and fits(b, tag)):
        return False
    if row == ADD:
        return not add_overflows(a, b, result) and fits(result[0], tag)
    if row == SUBTRACT:
        return not subtract_overflows(a, b, result) and fits(result[0], tag)
    if row == MULTIPLY:
        return not multiply_overflows(a, b, result) and fits(result[0], tag)
    if row == AND:
        result[0] = a & b
    elif row == OR:
        result[0] = a | b
    elif row == XOR:
        result[0] = a ^ b
    elif row == FLOOR_DIVIDE and b > 0:
        result[0] = a // b - (a % b < 0)
    elif row == REMAINDER and b > 0:
        result[0] = a % b + (b if a % b < 0 else 0)
    elif row == RIGHT_SHIFT and 0 <= b < 64:
        result[0] = a >> b
    elif row == LEFT_SHIFT and 0 <= b < 63:
        return not multiply_overflows(a, <int64_t>1 << b, result) and fits(result[0], tag)
    elif row == POWER and 0 <= b < 64:
        result[0] = 1
        for _ in range(b):
            if multiply_overflows(result[0], a, result):
                return False
        return fits(result[0], tag)
    else:
        return False
    return True


@cython.cdivision(True)
cdef inline bint on_reals(int row, double a, double b, int tag, double* result) noexcept:
    cdef double value, least = DBL_MIN
    if tag == FLOAT32:
        if row > DIVIDE or not (suits_float32(a) and suits_float32(b)):
            return False
        a, b, least = <float>a, <float>b, FLT_MIN
    if row == ADD:
        value = a + b
    elif row == SUBTRACT:
        value = a - b
    elif row == MULTIPLY:
        value = a * b
    elif row == DIVIDE:
        value = a / b
    elif row == POWER:
        value = a * a if b == 2 else pow(a, b)
    elif row <= REMAINDER and b > 0 and fabs(a) < EXACT * b < DBL_MAX:
        value = fmod(a, b)
        if row == FLOOR_DIVIDE:
            value = floor((a - value) / b + 0.5) - (value < 0)
            result[0] = value if value else copysign(0, a)
            return fabs(value) < 2.0 ** 50
        result[0] = value + b if value < 0 else fabs(value)
        return True
    else:
        return False
    result[0] = <float>value if tag == FLOAT32 else value
    if least <= fabs(result[0]) <= DBL_MAX:
        return True
    if isfinite(result[0]):
        if row == POWER:
            return a == 0 < b
        return row <= SUBTRACT or a == 0 or (b == 0 and row == MULTIPLY)
    # Nothing warns of an infinity or a NaN that is only handed on.
    return row <= MULTIPLY and (
        isnan(a) or isnan(b) or not (isnan(value) or isfinite(a) and isfinite(b))
    )


@cython.cdivision(True)
cdef bint on_complex(int row, const Value* left, const Value* right, int tag,
                     double* parts) noexcept:
    cdef double a = real_of(left), b = imag_of(left), c = real_of(right), d = imag_of(right)
    cdef double ratio, divisor, real, imag
    if row == ADD:
        real, imag = a + c, b + d
    elif row == SUBTRACT:
        real, imag = a - c, b - d
    elif row == MULTIPLY:
        real, imag = a * c - b * d, a * d + b * c
    elif row == DIVIDE:  # By the ratio of the divisor's parts, so that no square overflows.
        if fabs(c) >= fabs(d):
            ratio = d / c
            real, imag, divisor = a + b * ratio, b - a * ratio, c + d * ratio
        else:
            ratio = c / d
            real, imag, divisor = a * ratio + b, b * ratio - a, c * ratio + d
        if tag == WEAK_COMPLEX:
            real, imag = real / divisor, imag / divisor
        else:
            real, imag = real * (1 / divisor), imag * (1 / divisor)
    else:
        return False
    parts[0], parts[1] = real, imag
    return DBL_MIN <= fabs(real) + fabs(imag) <= DBL_MAX or (row <= SUBTRACT and real == 0 == imag)


# For each comparison, a bit for each of its outcomes: on less, equal, greater and unordered.
cdef int[6] OUTCOMES = [0b0001, 0b0011, 0b0010, 0b1101, 0b0100, 0b0110]


cdef inline bint holds_for_integers(int row, int64_t a, int64_t b) noexcept:
    return OUTCOMES[row] >> ((a >= b) + (a > b)) & 1


cdef inline bint holds_for_reals(int row, double a, double b) noexcept:
    return OUTCOMES[row] >> (3 - 3 * (a < b) - 2 * (a == b) - (a > b)) & 1


cdef inline int compare(int row, const Value* a, const Value* b, int64_t* result) except -1:
    cdef double x, y
    if HOMES[a.tag] == IN_WHOLE and HOMES[b.tag] == IN_WHOLE:
        result[0] = holds_for_integers(row, a.it.whole, b.it.whole)
        return True
    if HOMES[a.tag] == IN_PARTS or HOMES[b.tag] == IN_PARTS or not (is_exact(a) and is_exact(b)):
        return False
    x, y = real_of(a), real_of(b)
    if (a.tag == FLOAT32 or b.tag == FLOAT32) and result_of(ADD, a.tag, b.tag) == FLOAT32:
        if not (suits_float32(x) and suits_float32(y)):
            return False
        x, y = <float>x, <float>y
    result[0] = holds_for_reals(row, x, y)
    return True


cdef inline int compute(int row, const Value* a, const Value* b, Value* result) except -1:
    """Apply a sign to two numbers, or return False."""
    cdef int tag = result_of(row, a.tag, b.tag), home = HOMES[tag]
    result.tag = tag
    if home == NOWHERE:
        return False
    if row <= GREATER_EQUAL:
        return compare(row, a, b, &result.it.whole)
    if home == IN_WHOLE:
        return on_integers(row, a.it.whole, b.it.whole, tag, &result.it.whole)
    if home == IN_PARTS:
        return on_complex(row, a, b, tag, result.it.parts)
    if not (is_exact(a) and is_exact(b)):
        return False
    return on_reals(row, real_of(a), real_of(b), tag, &result.it.real)


cdef inline int compute_one(int row, const Value* a, Value* result) except -1:
    """Apply a sign to one number, or return False."""
    cdef int tag = result_of(row, a.tag, a.tag), home = HOMES[a.tag]
    result.tag = tag
    if HOMES[tag] == NOWHERE or row == POSITIVE:
        return False
    if home == IN_REAL:
        result.it.real = -a.it.real if row == NEGATIVE else fabs(a.it.real)
    elif home == IN_PARTS:
        if row == ABSOLUTE:
            result.it.real = hypot(a.it.parts[0], a.it.parts[1])
            return isfinite(result.it.real)
        result.it.parts = [-a.it.parts[0], -a.it.parts[1]]
    elif row == INVERT:
        result.it.whole = not a.it.whole if tag == BOOL else ~a.it.whole
        return tag == BOOL or fits(result.it.whole, tag)
    else:
        result.it.whole = a.it.whole if row == ABSOLUTE and a.it.whole > 0 else -a.it.whole
        return a.it.whole != INT64_MIN and fits(result.it.whole, tag)
    return True


cdef inline bint is_true(const Value* value) except -1:
    if HOMES[value.tag] == IN_WHOLE:
        return value.it.whole != 0
    if HOMES[value.tag] == IN_REAL or value.tag == VARYING:
        return value.it.real != 0
    return bool(boxed(value))
