# Python numbers as array elements. Inline code only: there is no module of this name.

from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from libc.float cimport FLT_MAX, FLT_MIN
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t

from mxfront._cy.array cimport FLOAT32, FLOAT64, INT32, INT64


cdef union Element:
    float float32
    double float64
    int32_t int32
    int64_t int64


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
