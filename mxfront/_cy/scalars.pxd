# Python numbers as array elements. Inline code only: there is no module of this name.

from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from libc.float cimport FLT_MAX, FLT_MIN
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t

from mxfront._cy.array cimport (
    BOOL,
    FLOAT32,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
)


cdef union Element:
    float float32
    double float64
    int32_t int32
    int64_t int64


# An element, widened. `whole` counts only for bools and integers.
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
            number.whole = (<const uint8_t*>data)[0] != 0
        elif code == UINT8 or code == INT8:
            number.whole = <int>(<uint8_t*>data)[0] if code == UINT8 else (<int8_t*>data)[0]
        elif code == UINT16 or code == INT16:
            number.whole = <int>(<uint16_t*>data)[0] if code == UINT16 else (<int16_t*>data)[0]
        elif code == UINT32:
            number.whole = (<const uint32_t*>data)[0]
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
        (<uint8_t*>data)[0] = number.real != 0
    elif not number.is_whole:
        return False
    elif code == INT64:
        (<int64_t*>data)[0] = number.whole
    elif code == INT32 or code == UINT32:
        (<uint32_t*>data)[0] = <uint32_t>number.whole
    elif code == INT16 or code == UINT16:
        (<uint16_t*>data)[0] = <uint16_t>number.whole
    elif code == INT8 or code == UINT8:
        (<uint8_t*>data)[0] = <uint8_t>number.whole
    else:
        return False
    return True


cdef inline bint to_element(object number, int code, Element* element) noexcept:
    """Convert a float or an int, or return False if the dtype may not hold it."""
    cdef double real
    cdef long long whole
    cdef int overflow = 0
    cdef Number wide
    if PyLong_CheckExact(number):
        whole = PyLong_AsLongLongAndOverflow(number, &overflow)
        if overflow:
            return False
        if code == INT64:
            element.int64 = whole
            return True
        if code > FLOAT64:
            wide = Number(True, whole, 0)
            if code == BOOL or not write_number(element, code, &wide):
                return False
            return read_number(element, code, &wide) and wide.whole == whole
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
