# What every specialised module starts with. Its Python names are all private or in `_support`.

from cpython.bytes cimport PyBytes_CheckExact
from cpython.complex cimport PyComplex_CheckExact
from cpython.dict cimport PyDict_CheckExact
from cpython.exc cimport PyErr_CheckSignals
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_CheckExact
from cpython.list cimport PyList_CheckExact
from cpython.long cimport PyLong_CheckExact
from cpython.object cimport Py_SIZE, PyObject, PyTypeObject
from cpython.ref cimport Py_INCREF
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
    bint rarely "mx_rarely"(bint condition)
    int64_t mx_pick(bint condition, int64_t a, int64_t b)
    bint mx_suits_processor()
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
    int64_t mx_count(int64_t start, int64_t stop, int64_t step)
    bint mx_is_moderate(int64_t)
    bint mx_is_small(int64_t)
    bint mx_is_int(object)
    int64_t mx_int_of(object)
    char* mx_payload(object)
    bint isalpha "mx_isalpha"(uint32_t)
    bint isalnum "mx_isalnum"(uint32_t)
    bint isdecimal "mx_isdecimal"(uint32_t)
    bint isdigit "mx_isdigit"(uint32_t)
    bint islower "mx_islower"(uint32_t)
    bint isspace "mx_isspace"(uint32_t)
    bint isupper "mx_isupper"(uint32_t)

cdef extern from "complexes.h":
    ctypedef struct Complex "mx_complex":
        double real
        double imag

    Complex mx_pair(double real, double imag)
    Complex mx_complex_of(object)
    object from_complex "mx_from_complex"(Complex)
    bint mx_is_finite(Complex)
    Complex mx_times(Complex, Complex)
    Complex mx_square_python(Complex)
    Complex mx_square_numpy(Complex)

cdef extern from "arrays.h":
    ctypedef struct View "mx_view":
        char* data
        int64_t shape[4]
        int64_t steps[4]
        int64_t key[4]
        int depth
        bint writable
        bint is_cut
        int64_t start

    View mx_no_view()
    bint mx_outside(int64_t index, int64_t size)
    int64_t mx_wrap(int64_t index, int64_t size)
    View mx_part(View, int64_t index, int64_t item_size)
    View mx_cut(View, int64_t start, int64_t stop, int64_t item_size)
    View mx_view_of(object array, object element, int rank, int64_t item_size)
    View mx_view_of_bytes(object)

cdef extern from "objects.h":
    bint mx_is_plain(object owner, object name, bint is_integer)
    int mx_add_to(object variable, object more) except -1
    object mx_find(dict own, dict others, str name, object absent)
    object mx_get(object owner, str name)
    int mx_set(object owner, str name, object value) except -1
    bint mx_is_method(object owner, str name, object function)
    object call0 "mx_call_method"(str name, object owner)
    object call1 "mx_call_method"(str name, object owner, object a)
    object call2 "mx_call_method"(str name, object owner, object a, object b)
    object call3 "mx_call_method"(str name, object owner, object a, object b, object c)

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
    Complex

cdef struct Result:
    uint64_t r_tag
    int64_t r_int
    wide r_wide
    float r_single
    double r_real
    Complex r_pair
    View r_view
    PyObject* r_owned

cdef dict namespace = globals()
cdef dict builtin_names = vars(__import__("builtins"))
cdef dict support = {"__name__": "support"}
cdef object UNSEEN = object(), errors = None
cdef bint is_ready = False
cdef int depth = 0
cdef uint64_t calls = 0


cdef int breathe() except -1:
    with nogil:
        pass
    return PyErr_CheckSignals()


cdef inline int descend() except -1:
    global calls, depth
    calls += 1
    if rarely(calls % (TURNS >> 4) == 0):
        breathe()
    depth += 1
    return 0


cdef inline void ascend() noexcept:
    global depth
    depth -= 1


cdef int unbound(str name) except -1:
    raise UnboundLocalError(
        f"cannot access local variable {name!r} where it is not associated with a value"
    )


cdef int undefined(str name) except -1:
    raise NameError(f"name {name!r} is not defined", name=name)


cdef inline void hand(Result* result, value) noexcept:
    Py_INCREF(value)
    result.r_owned = <PyObject*>value


cdef inline object taken(Result* result):
    value = <object>result.r_owned
    release(result.r_owned)
    return value


cdef inline object peek(owner, str name, bint is_integer):
    """Return an attribute that takes no Python code to read, or else UNSEEN."""
    return getattr(owner, name, UNSEEN) if mx_is_plain(owner, name, is_integer) else UNSEEN


cdef bint is_same(value, expected) except -1:
    cdef int64_t position
    if type(value) is not type(expected):
        return False
    if type(value) is not tuple and type(value) is not list:
        return value == expected
    if len(value) != len(expected):
        return False
    for position in range(len(value)):
        if not is_same(item(value, position), item(expected, position)):
            return False
    return True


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
    if has_character(sequence, index):
        return PyUnicode_FromOrdinal(character(sequence, index))
    return sequence[<object>index]


cdef inline bint has_character(text, int64_t index) noexcept:
    return PyUnicode_CheckExact(text) and 0 <= index < PyUnicode_GET_LENGTH(text)


cdef inline int64_t length(container) except -1:
    if PyUnicode_CheckExact(container):
        return PyUnicode_GET_LENGTH(container)
    return Py_SIZE(container) if is_sequence(container) else len(container)


cdef inline object begun(items):
    return items if is_sequence(items) else iter(items)


cdef inline object next_of(items, int64_t done):
    """Return the next item of what `begun` gave, or else UNSEEN."""
    if is_sequence(items):
        return item(items, done) if done < length(items) else UNSEEN
    cdef PyObject* found = advance(items)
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
    if view.is_cut:
        key += (slice(view.start, view.start + view.shape[0]),)
    return array[key] if key else array
