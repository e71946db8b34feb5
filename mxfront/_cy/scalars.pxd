# Python numbers as array elements. Inline code only: there is no module of this name.

from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from libc.float cimport FLT_MAX, FLT_MIN
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t

from mxfront._cy.array cimport BOOL, FLOAT32, FLOAT64, INT32, INT64


cdef union Element:
    float float32
    double float64
    int32_t int32
    int64_t int64
    unsigned char truth


# An element of any of these dtypes, widened. `whole` counts only for bools and integers.
cdef struct Number:
    bint is_whole
    int64_t whole
    double real


cdef inline bint read_number(const void* data, int code, Number* number) noexcept:
    number.is_whole, number.whole = code > FLOAT64, 0
    if code == FLOAT64:
        number.real = (<const double*>data)[0]
    elif code == FLOAT32:
        number.real = (<const float*>data)[0]
    else:
        if code == INT64:
            number.whole = (<const int64_t*>data)[0]
        elif code == INT32:
            number.whole = (<const int32_t*>data)[0]
        elif code == BOOL:
            number.whole = (<const unsigned char*>data)[0] != 0
        else:
            return False
        number.real = <double>number.whole
    return True


cdef inline bint write_number(void* data, int code, const Number* number) noexcept:
    """Store a number, or return False if that would cut off a fraction or is to another dtype."""
    if code == FLOAT64:
        (<double*>data)[0] = number.real
    elif code == FLOAT32:
        (<float*>data)[0] = <float>number.whole if number.is_whole else <float>number.real
    elif code == BOOL:
        (<unsigned char*>data)[0] = number.real != 0
    elif code == INT64 and number.is_whole:
        (<int64_t*>data)[0] = number.whole
    elif code == INT32 and number.is_whole:
        (<int32_t*>data)[0] = <int32_t>number.whole
    else:
        return False
    return True


cdef inline bint to_element(object number, int code, Element* element) noexcept:
    """Convert a float or an int, or return False if the dtype may not hold it."""
    cdef double real
    cdef long long whole
    cdef int overflow = 0
    if PyLong_CheckExact(number):
        whole = PyLong_AsLongLongAndOverflow(number, &overflow)
        if overflow:
            return False
        if code == INT64:
            element.int64 = whole
            return True
        if code == INT32:
            element.int32 = <int32_t>whole
            return element.int32 == whole
        real = <double>whole
    elif PyFloat_Check(number):
        real = PyFloat_AS_DOUBLE(number)
    else:
        return False
    if code == FLOAT32:
        element.float32 = <float>real
        return not (0 < fabs(real) < FLT_MIN or FLT_MAX < fabs(real) < INFINITY)
    element.float64 = real
    return code == FLOAT64
