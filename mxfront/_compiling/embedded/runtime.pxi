# What every specialised module starts with. Its Python names are all private or in `_support`.

from cpython.bytes cimport PyBytes_CheckExact
from cpython.dict cimport PyDict_CheckExact, PyDict_GetItemWithError
from cpython.exc cimport PyErr_CheckSignals
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_CheckExact
from cpython.list cimport PyList_CheckExact, PyList_GET_SIZE
from cpython.long cimport PyLong_CheckExact
from cpython.object cimport PyObject, PyTypeObject
from cpython.tuple cimport PyTuple_CheckExact
from cpython.unicode cimport PyUnicode_CheckExact, PyUnicode_FromOrdinal, PyUnicode_GET_LENGTH
from libc cimport math
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

cdef extern from "Python.h":
    object allocate "PyType_GenericAlloc"(PyTypeObject* kind, Py_ssize_t items)
    object index "PyNumber_Index"(object number)
    PyObject* advance "PyIter_Next"(object iterator) except? NULL
    void release "Py_DECREF"(PyObject* item)
    uint32_t character "PyUnicode_READ_CHAR"(object text, Py_ssize_t index)

cdef extern from "numbers.h":
    ctypedef long long wide "mx_wide"
    ctypedef struct View "mx_view":
        char* data
        int64_t shape[4]
        int64_t steps[4]
        int64_t key[4]
        int depth
        bint writable

    bint rarely "mx_rarely"(bint condition)
    wide mx_join(int64_t high, uint64_t low)
    bint mx_add_overflows_int(int64_t, int64_t)
    bint mx_sub_overflows_int(int64_t, int64_t)
    bint mx_mul_overflows_int(int64_t, int64_t)
    bint mx_shift_overflows_int(int64_t, int64_t)
    bint mx_pow_overflows_int(int64_t, int64_t)
    bint mx_division_traps_int(int64_t, int64_t)
    int64_t mx_shift_int(int64_t, int64_t)
    int64_t mx_pow_int(int64_t, int64_t)
    int64_t mx_mod_int(int64_t, int64_t)
    int64_t mx_floordiv_int(int64_t, int64_t)
    bint mx_add_overflows_wide(wide, wide)
    bint mx_sub_overflows_wide(wide, wide)
    bint mx_mul_overflows_wide(wide, wide)
    bint mx_shift_overflows_wide(wide, wide)
    bint mx_pow_overflows_wide(wide, wide)
    bint mx_division_traps_wide(wide, wide)
    wide mx_shift_wide(wide, wide)
    wide mx_pow_wide(wide, wide)
    wide mx_mod_wide(wide, wide)
    wide mx_floordiv_wide(wide, wide)
    float mx_pow_single(float, float)
    float mx_mod_single(float, float)
    float mx_floordiv_single(float, float)
    float mx_ufunc_single(object ufunc, float, float)
    double mx_pow_real(double, double)
    double mx_mod_real(double, double)
    double mx_floordiv_real(double, double)
    double mx_ufunc_real(object ufunc, double, double)
    double mx_call(double (*)(double) noexcept nogil, double)
    double mx_call2(double (*)(double, double) noexcept nogil, double, double)
    bint mx_outside(int64_t index, int64_t size)
    int64_t mx_wrap(int64_t index, int64_t size)
    View mx_part(View, int64_t index, int64_t item_size)
    View mx_view_of(object array, object element, int rank, int64_t item_size)
    View mx_view_of_bytes(object)
    int64_t mx_count(int64_t start, int64_t stop, int64_t step)
    bint mx_is_moderate(wide)
    bint mx_is_int(object)
    int64_t mx_int_of(object)
    char* mx_payload(object)
    bint mx_is_plain(object owner, object name)
    int mx_add_to(object variable, object more) except -1
    bint isalpha "Py_UNICODE_ISALPHA"(uint32_t)
    bint isalnum "Py_UNICODE_ISALNUM"(uint32_t)
    bint isdecimal "Py_UNICODE_ISDECIMAL"(uint32_t)
    bint isdigit "Py_UNICODE_ISDIGIT"(uint32_t)
    bint islower "Py_UNICODE_ISLOWER"(uint32_t)
    bint isspace "Py_UNICODE_ISSPACE"(uint32_t)
    bint isupper "Py_UNICODE_ISUPPER"(uint32_t)

cdef enum:
    TURNS = 1 << 20  # Of loops, between two looks for a signal or a waiting thread.
    DEEPEST = 1000  # Calls that may be on C's stack. Python's own frames have room for deeper ones.

cdef enum:
    BOXED = 1  # In a tag: the number's own object is at hand.
    LEFT = 0  # As a result's tag: the interpreter finished the call.

ctypedef fused Element:
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    float
    double

cdef struct Result:
    uint64_t r_tag
    int64_t r_int
    wide r_wide
    float r_single
    double r_real
    View r_view

cdef dict namespace = globals()
cdef dict builtin_names = vars(__import__("builtins"))
cdef dict support = {"__name__": "support"}
cdef object UNSEEN = object(), errors = None
cdef bint is_ready = False
cdef int depth = 0
cdef int64_t turns_left = TURNS
cdef View NO_VIEW


cdef int breathe() except -1:
    global turns_left
    turns_left = TURNS
    with nogil:
        pass
    return PyErr_CheckSignals()


cdef inline int spend(int64_t turns) except -1:
    global turns_left
    turns_left -= turns
    return breathe() if rarely(turns_left < 0) else 0


cdef inline void descend(int calls) noexcept:
    global depth
    depth += calls


cdef int unbound(str name) except -1:
    raise UnboundLocalError(
        f"cannot access local variable {name!r} where it is not associated with a value"
    )


cdef inline object find(str name):
    """Return a global or a builtin, or else UNSEEN."""
    cdef PyObject* found = PyDict_GetItemWithError(namespace, name)
    if found == NULL:
        found = PyDict_GetItemWithError(builtin_names, name)
    return UNSEEN if found == NULL else <object>found


cdef inline object load(str name):
    found = find(name)
    if found is UNSEEN:
        raise NameError(f"name {name!r} is not defined", name=name)
    return found


cdef inline object peek(owner, str name):
    """Return an attribute that takes no Python code to read, or else UNSEEN."""
    return getattr(owner, name, UNSEEN) if mx_is_plain(owner, name) else UNSEEN


cdef inline bint is_same(value, expected) except -1:
    return type(value) is type(expected) and value == expected


cdef inline bint is_lenient() except -1:
    """Say whether NumPy would go on after an overflow, as C does."""
    return errors is None or errors.get(None) is None or not support["is_strict"]()


cdef inline bint is_sequence(value) noexcept:
    return PyList_CheckExact(value) or PyTuple_CheckExact(value) or PyUnicode_CheckExact(value)


cdef inline object item(sequence, int64_t index):
    if PyList_CheckExact(sequence):
        return (<list>sequence)[index]
    if PyTuple_CheckExact(sequence):
        return (<tuple>sequence)[index]
    if 0 <= index < PyUnicode_GET_LENGTH(sequence):
        return PyUnicode_FromOrdinal(character(sequence, index))
    return sequence[<object>index]


cdef inline int64_t length(container) except -1:
    return PyList_GET_SIZE(container) if PyList_CheckExact(container) else len(container)


cdef inline object next_of(iterator):
    """Return the next item, or else UNSEEN."""
    cdef PyObject* found = advance(iterator)
    if found == NULL:
        return UNSEEN
    result = <object>found
    release(found)
    return result


cdef inline bint is_wide(value) except -1:
    return PyLong_CheckExact(value) and (mx_is_int(value) or value.bit_length() < 128)


cdef inline wide wide_of(value) except? -1:
    if mx_is_int(value):
        return mx_int_of(value)
    return mx_join(value >> 64, value & 0xFFFFFFFFFFFFFFFF)


cdef inline object from_wide(wide value):
    if value == <int64_t>value:
        return <int64_t>value
    return <object><int64_t>(value >> 64) << 64 | <object><uint64_t>value


cdef inline object scalar(kind, Element value):
    """Return one of NumPy's numbers."""
    number = allocate(<PyTypeObject*>kind, 0)
    memcpy(mx_payload(number), &value, sizeof(Element))
    return number


cdef inline bint viewed(View* view, array, element, int rank, int64_t item_size) noexcept:
    view[0] = mx_view_of(array, element, rank, item_size)
    return view.depth == 0


cdef object borrowed(View* view, array, element, int rank, int64_t item_size):
    """View an array of mxfront's. Return it with the loan of its memory, or else None."""
    loan = support["loan"](array)
    if loan is not None and viewed(view, loan, element, rank, item_size):
        return array, loan


cdef object indexed(array, View view):
    """Return the part of an array that a view shows."""
    key = tuple([view.key[view.depth - 1 - axis] for axis in range(view.depth)])
    return array[key] if key else array
