# Part of `numeric`: Python's numbers and NumPy's scalars, to and from C.

from cpython.complex cimport PyComplex_ImagAsDouble, PyComplex_RealAsDouble
from cpython.float cimport PyFloat_AS_DOUBLE
from libc.float cimport FLT_MAX, FLT_MIN
from libc.math cimport fabs
from libc.stdint cimport INT64_MAX, INT64_MIN, int8_t, int16_t, uint8_t, uint16_t, uint32_t

cdef extern from "conversions.h" nogil:
    ctypedef void Kernel "mx_loop"(char** args, const Py_ssize_t* count, const Py_ssize_t* strides,
                                   void* data) noexcept
    Kernel* CONVERSIONS "mx_conversions"[14][14]
    Kernel* FLOOR_DIVISIONS "mx_floor_divisions"[14]
    Kernel* WHERE_LOOPS "mx_where_loops"[17]

cdef extern from "Python.h":
    object new_object "_PyObject_New"(PyTypeObject* kind)

# A number's kind is its dtype's code, or one of these for Python's, which adapt to the other side.
cdef enum:
    WEAK_INT = 14
    WEAK_FLOAT = 15
    WEAK_COMPLEX = 16
    KIND_COUNT = 17


cdef union Number:
    double real
    float single
    int64_t whole
    double parts[2]
    char bytes[16]


cdef dict CODES = {dtype: code for code, dtype in enumerate(ALL_DTYPES)}
cdef object TRUE = np.True_, FALSE = np.False_
cdef PyTypeObject* SCALAR_TYPES[DTYPE_COUNT]
# The range of each kind of integer, as far as 64 bits with a sign reach. Other kinds have none.
cdef int64_t LEAST[KIND_COUNT]
cdef int64_t MOST[KIND_COUNT]


cdef int describe_kinds() except -1:
    for kind in range(KIND_COUNT):
        LEAST[kind], MOST[kind] = 1, 0
    for dtype, code in CODES.items():
        SCALAR_TYPES[code] = <PyTypeObject*>dtype
        if issubclass(dtype, np.integer):
            LEAST[code], MOST[code] = np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**63 - 1)
    LEAST[WEAK_INT], MOST[WEAK_INT] = INT64_MIN, INT64_MAX
    return 0


describe_kinds()


cdef inline bint is_integer(int kind) noexcept:
    return LEAST[kind] <= MOST[kind]


cdef inline char* value_of(scalar) noexcept:
    """Every NumPy number holds its value straight after the object's header."""
    return <char*><PyObject*>scalar + sizeof(PyObject)


cdef inline void copy_item(char* to, const char* source, int code) noexcept nogil:
    cdef Py_ssize_t size = item_size(code)
    if size == 8:
        memcpy(to, source, 8)
    elif size == 4:
        memcpy(to, source, 4)
    else:
        memcpy(to, source, size)


cdef inline object scalar_at(const char* data, int code):
    if code == BOOL:
        return TRUE if data[0] else FALSE
    scalar = new_object(SCALAR_TYPES[code])
    copy_item(value_of(scalar), data, code)
    return scalar


cdef inline object element_result(const char* data, int code, context):
    """Return a result without axes. Without a `context`, it is the current one."""
    if not elements_are_arrays:
        return scalar_at(data, code)
    cdef Array element = new_in(dialect, context or current_context(), code, 0, NULL)
    copy_item(element.data, data, code)
    return element


cdef inline int read_number(value, Number* number) except -2:
    """Return a number's kind, or -1 if it is none that C can hold."""
    cdef PyTypeObject* kind = (<PyObject*>value).ob_type
    cdef int code = 0
    if type(value) is float or kind == SCALAR_TYPES[FLOAT64]:
        number.real = PyFloat_AS_DOUBLE(value)
        return WEAK_FLOAT if type(value) is float else FLOAT64
    if type(value) is int:
        number.whole = PyLong_AsLongLongAndOverflow(value, &code)
        return -1 if code else WEAK_INT
    if type(value) is bool:
        number.bytes[0] = value is True
        return BOOL
    if type(value) is complex:
        number.parts[0] = PyComplex_RealAsDouble(value)
        number.parts[1] = PyComplex_ImagAsDouble(value)
        return WEAK_COMPLEX
    for code in range(DTYPE_COUNT):
        if kind == SCALAR_TYPES[code]:
            copy_item(number.bytes, value_of(value), code)
            return code
    return -1


cdef inline void store_integer(char* to, int code, int64_t value) noexcept:
    cdef Py_ssize_t size = item_size(code)
    if size == 8:
        (<int64_t*>to)[0] = value
    elif size == 4:
        (<int32_t*>to)[0] = <int32_t>value
    elif size == 2:
        (<int16_t*>to)[0] = <int16_t>value
    else:
        (<int8_t*>to)[0] = <int8_t>value


cdef inline int64_t integer_at(const char* data, int code) noexcept:
    if code == INT64 or code == UINT64:
        return (<const int64_t*>data)[0]
    if code == INT32:
        return (<const int32_t*>data)[0]
    if code == UINT8:
        return (<const uint8_t*>data)[0]
    if code == UINT32:
        return (<const uint32_t*>data)[0]
    if code == INT16:
        return (<const int16_t*>data)[0]
    if code == UINT16:
        return (<const uint16_t*>data)[0]
    return (<const int8_t*>data)[0]


cdef inline bint suits_float32(double real) noexcept:
    return real == 0 or FLT_MIN <= fabs(real) <= FLT_MAX


cdef bint convert_number(Number* number, int kind, int code) noexcept:
    """Convert a number to a dtype. False: NumPy might object, or there is no loop for it."""
    cdef Number given = number[0]
    cdef char* args[2]
    cdef Py_ssize_t[2] strides = [0, 0]
    cdef Py_ssize_t one = 1
    if kind == WEAK_INT and is_integer(code):
        store_integer(number.bytes, code, given.whole)
        return LEAST[code] <= given.whole <= MOST[code]
    if kind == WEAK_INT:
        given.real, kind = <double>given.whole, WEAK_FLOAT
    kind = FLOAT64 if kind == WEAK_FLOAT else COMPLEX128 if kind == WEAK_COMPLEX else kind
    if kind == code:
        number[0] = given
        return True
    if CONVERSIONS[code][kind] == NULL or (kind == FLOAT64 and code == FLOAT32
                                           and not suits_float32(given.real)):
        return False
    args[0], args[1] = given.bytes, number.bytes
    CONVERSIONS[code][kind](args, &one, strides, NULL)
    return True
