# Part of `dispatch`: Python's signs between single elements, of any of the common dtypes.
#
# These are the rules of `mx.np` and `mx.nd` only where they are simple. The rest, with every
# error, is left to the array class.

from cpython.contextvars cimport get_value
from libc.math cimport copysign, fabs, fmod, pow, sqrt
from libc.stdint cimport int64_t

from mxfront._cy.array cimport BOOL, FLOAT32, FLOAT64, INT64
from mxfront._cy.scalars cimport Number, read_number, write_number

from mxfront._core.modes import AS_NUMPY as _AS_NUMPY

cdef object AS_NUMPY = _AS_NUMPY

# The signs that have no loop, numbered below the rows of those that do.
cdef enum:
    MODULO = -1
    POWER = -2
    FLOOR_DIVIDE = -3
    LEFT_SHIFT = -4
    RIGHT_SHIFT = -5
    MATMUL = -6

cdef enum:
    FRACTION = 99  # As a dtype: that of a Python float beside integers.

cdef list SIGNS = [
    *BINARY_NAMES, "matmul", "right_shift", "left_shift", "floor_divide", "power", "modulo"
]
cdef dict ROWS = {SIGNS[row]: row for row in range(MATMUL, len(BINARY_NAMES))}


cdef inline bint is_comparison(int row) noexcept:
    return LESSER <= row < LESSER + 6


cdef inline bint compared(int row, const Number* a, const Number* b) noexcept:
    cdef bint are_whole = a.is_whole and b.is_whole
    cdef bint below = a.whole < b.whole if are_whole else a.real < b.real
    cdef bint above = a.whole > b.whole if are_whole else a.real > b.real
    cdef bint same = a.whole == b.whole if are_whole else a.real == b.real
    cdef bint[6] answers = [below, below or same, same, not same, above, above or same]
    return answers[row - LESSER]


@cython.cdivision(True)
cdef inline bint real_result(int row, double a, double b, double* result) noexcept:
    """Compute in double. Rounding that to float32 gives what float32 itself would."""
    if row == ADD:
        result[0] = a + b
    elif row == SUBTRACT:
        result[0] = a - b
    elif row == MULTIPLY:
        result[0] = a * b
    elif row == DIVIDE:
        result[0] = a / b
    elif row == POWER:
        result[0] = a * a if b == 2 else sqrt(a) if b == 0.5 else pow(a, b)
    elif row == MODULO and b != 0:
        a = fmod(a, b)
        result[0] = copysign(0, b) if a == 0 else a + b if (a < 0) != (b < 0) else a
    elif row == FLOOR_DIVIDE and 0 < a < b * (1 << 20) and b < 1e30:
        result[0] = <int64_t>((a - fmod(a, b)) / b + 0.5)
    else:
        return False
    return True


@cython.cdivision(True)
cdef inline bint whole_result(int row, int64_t a, int64_t b, int code, int64_t* result) noexcept:
    cdef int bits = 8 * item_size(code)
    if row == ADD:
        result[0] = a + b
    elif row == SUBTRACT:
        result[0] = a - b
    elif row == MULTIPLY:
        result[0] = a * b
    elif row == AND or row == OR or row == XOR:
        result[0] = a & b if row == AND else a | b if row == OR else a ^ b
    elif row == MODULO and b > 0:
        result[0] = a % b + (b if a % b < 0 else 0)
    elif row == FLOOR_DIVIDE and b > 0:
        result[0] = a // b - (a % b < 0)
    elif row == LEFT_SHIFT and 0 <= b < bits:
        result[0] = <int64_t>(<unsigned long long>a << b)
    elif row == RIGHT_SHIFT and 0 <= b < bits:
        result[0] = a >> b
    elif row == POWER and 0 <= b < bits:
        result[0] = 1
        for _ in range(b):
            result[0] *= a
    else:
        return False
    return True


cdef inline void round_to(int code, Number* number) noexcept:
    if code == FLOAT32:
        number.real = <float>number.whole if number.is_whole else <float>number.real


cdef inline int read_other(Array array, other, Number* number) except -2:
    """Read the second operand. Return its dtype, which for a number is one that it fits, or -1."""
    cdef Element element
    cdef int code = array.code
    if type(other) is type(array):
        if (<Array>other).count != 1 or not is_peer(array, other):
            return -1
        code = (<Array>other).code
        return code if read_number((<Array>other).data, code, number) else -1
    if code > FLOAT64 and type(other) is float:
        number.is_whole, number.real = False, other
        # Within these, float32 can hold it and comparing as doubles is exact.
        return FRACTION if 1e-30 < fabs(number.real) < 1e15 or number.real == 0 else -1
    code = INT64 if code == BOOL else code
    return code if to_element(other, code, &element) and read_number(&element, code, number) else -1


cdef inline int common_code(int first, int second, int row) noexcept:
    """Return the dtype in which `mx.np` mixes two or divides, if that is plain, or else -1."""
    if first == FLOAT64 or second == FLOAT64:
        return FLOAT64
    if first == FLOAT32 or second == FLOAT32 or second == FRACTION or row == DIVIDE:
        return FLOAT32
    if first == INT64 or second == INT64:
        return INT64
    return second if first == BOOL else first if second == BOOL else -1


cdef int element_result(Array array, int row, other, bint reflected, Number* result) except -2:
    """Compute for an array of one element, and another or a number. Return the dtype, or -1."""
    cdef Number numbers[2]
    cdef Number* own = &numbers[reflected]
    cdef Number* others = &numbers[not reflected]
    cdef int code = read_other(array, other, others)
    if code < 0 or array._dialect.strided_views or not read_number(array.data, array.code, own):
        return -1
    if not array._dialect.bool_comparisons:
        if code != array.code or not FLOOR_DIVIDE <= row < 0:
            return -1
    elif (row >= 0 or code != array.code) and modes.rule_dialect is not None:
        return -1
    if is_comparison(row):
        result[0] = Number(True, 0, compared(row, &numbers[0], &numbers[1]))
        return BOOL
    if array.code == BOOL and type(other) is int:
        return -1
    if code != array.code or (row == DIVIDE and code > FLOAT64):
        if get_value(AS_NUMPY):
            return -1
        code = common_code(array.code, code, row)
        if code < 0:
            return -1
        round_to(code, own)
        round_to(code, others)
    result.is_whole, result.whole = code > FLOAT64, 0
    if not result.is_whole:
        return code if real_result(row, numbers[0].real, numbers[1].real, &result.real) else -1
    if code == BOOL and not AND <= row <= XOR:
        return -1
    if not whole_result(row, numbers[0].whole, numbers[1].whole, code, &result.whole):
        return -1
    result.real = result.whole
    return code


cdef inline Array higher(Array array, other):
    """Return whichever of two operands of one element has the shape of their result."""
    return other if type(other) is type(array) and (<Array>other).rank > array.rank else array


cdef Array combine_elements(Array array, int row, other, bint reflected):
    cdef Number number
    cdef int code = element_result(array, row, other, reflected, &number)
    if code < 0:
        return None
    cdef Array like = higher(array, other), result = new_array(array, code, like.rank, like.dims)
    write_number(result.data, code, &number)
    return result


cdef bint update_element(Array array, int row, other) except -1:
    cdef Number number
    before_brief_write(array._storage)  # It may wait for another writer, so it comes first.
    if element_result(array, row, other, False, &number) != array.code:
        return False
    return higher(array, other) is array and write_number(array.data, array.code, &number)


cdef inline object only_element(Array array, error):
    """Return the element of an array that has one, as a Python number."""
    cdef Number number
    if array.count != 1 or near_tape(array) or not read_number(array.data, array.code, &number):
        return array._only_element(error)
    if array.code == BOOL:
        return number.whole != 0
    if number.is_whole:
        return number.whole
    return number.real
