# Part of `numeric`: calling NumPy on views of our arrays, and taking over the arrays that it gives.

from cpython.object cimport PyObject_Call
from cpython.sequence cimport PySequence_Fast_GET_ITEM
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM

cdef extern from "numpy/arrayobject.h":
    """
    static inline PyObject *mx_numpy_view(PyObject *dtype, int rank, npy_intp *dims,
                                          npy_intp *steps, char *data, int flags) {
        Py_INCREF(dtype);
        return PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)dtype, rank, dims, steps, data,
                                    flags, NULL);
    }
    """
    cnp.ndarray mx_numpy_view(PyObject* dtype, int rank, Py_ssize_t* dims, Py_ssize_t* steps,
                              char* data, int flags)
    PyObject* metadata_of "PyDataType_METADATA"(cnp.PyArray_Descr* dtype)

cdef enum:  # What a call's arguments hold.
    OURS = 1
    STRANGERS = 2  # Objects that NumPy's dispatch may have to ask.
    FOLLOWED = 4
    TOO_DEEP = 8  # Lists that no array could match, such as one that holds itself.

cdef dict findings = {}  # For each other class that has been met.


@cython.final
@cython.no_gc
@cython.freelist(16)
cdef class Loan:
    """Counts as a live export of some storage for as long as a NumPy array is built on it."""

    cdef Storage storage

    def __dealloc__(self):
        if self.storage is not None:
            take_back(self.storage)


cdef cnp.ndarray lent_view(Array array):
    if array._storage is None:
        raise TypeError("the array was never initialized")
    cdef Loan loan = Loan.__new__(Loan)
    lend(array._storage)
    loan.storage = array._storage
    view = mx_numpy_view(
        array.descriptor, array.rank, array.dims, array.steps, array.data,
        0 if array._readonly else cnp.NPY_ARRAY_WRITEABLE,
    )
    Py_INCREF(loan)
    cnp.PyArray_SetBaseObject(view, loan)
    return view


cdef inline bint is_plain_value(value) noexcept:
    return (
        type(value) is int or type(value) is float or value is None or type(value) is slice
        or (<PyObject*>value).ob_type == SCALAR_TYPES[FLOAT64]
    )


cdef inline bint is_sequence(value) noexcept:
    return type(value) is tuple or type(value) is list


cdef int survey(value, int depth) except -1:
    cdef int found = 0
    if is_sequence(value):
        if depth > MAX_RANK:
            return TOO_DEEP
        for item in value:
            if not is_plain_value(item):
                found |= survey(item, depth + 1)
                if depth and found & TOO_DEEP:
                    break
        return found
    if is_array(value):
        return FOLLOWED if is_followed(<Array>value) else OURS
    if <PyTypeObject*>value == array_type:
        return OURS
    kind = type(value)
    finding = findings.get(kind)
    if finding is None:
        if len(findings) > 1000:
            findings.clear()
        finding = findings[kind] = (
            FOLLOWED if issubclass(kind, policy.DEFERRED)
            else OURS if kind in disguised
            else STRANGERS if hasattr(kind, "__array_function__") and kind is not np.ndarray
            else STRANGERS if issubclass(kind, (GeneratorType, map))  # The dispatch refuses them.
            else 0
        )
    return finding


cdef object lent(value, list loans, int depth):
    """Return a value with NumPy's view for each array. `loans` gets each array and its view."""
    if is_array(value):
        view = lent_view(<Array>value)
        loans.append(value)
        loans.append(view)
        return view
    if is_sequence(value):
        if survey(value, depth) & (OURS | TOO_DEEP) != OURS:
            return value
        items = all_lent(tuple(value), loans, depth)
        return list(items) if type(value) is list else items
    if type(value) in disguised:
        return disguised[type(value)](value)
    return np.ndarray if <PyTypeObject*>value == array_type else value


cdef tuple all_lent(tuple values, list loans, int depth):
    cdef tuple items = PyTuple_New(len(values))
    for position in range(len(values)):
        item = values[position]
        if not is_plain_value(item):
            item = lent(item, loans, depth + 1)
        Py_INCREF(item)
        PyTuple_SET_ITEM(items, position, item)
    return items


cdef bint is_within(cnp.ndarray values, Storage storage) noexcept:
    cdef char* start = cnp.PyArray_BYTES(values)
    cdef char* end = start + cnp.PyArray_ITEMSIZE(values)
    cdef Py_ssize_t reach
    if not cnp.PyArray_SIZE(values):
        return storage.data <= start <= storage.data + storage.nbytes
    for axis in range(values.ndim):
        reach = (values.shape[axis] - 1) * values.strides[axis]
        start, end = start + min(reach, 0), end + max(reach, 0)
    return storage.data <= start and end <= storage.data + storage.nbytes


cdef bint is_fresh(PyObject* values) noexcept:
    """Say whether nothing but the one reference to a NumPy array can reach its memory."""
    while values != NULL and references(values) == 1 and cnp.PyArray_Check(<object>values):
        if cnp.PyArray_CHKFLAGS(<cnp.ndarray>values, cnp.NPY_ARRAY_OWNDATA):
            return True
        values = cnp.PyArray_BASE(<cnp.ndarray>values)
    return False


cdef Array view_in(Array source, int code, char* data, int rank, const Py_ssize_t* dims,
                   const Py_ssize_t* steps):
    """Like `new_view`, in our dialect and in any dtype."""
    cdef Array view = new_on(
        source._storage, dialect, source._context, data, code, rank, dims, steps
    )
    view._base = source if source._base is None else source._base
    view._edition, view._readonly = view._base._edition, source._readonly
    return view


cdef Array adopted_array(PyObject* result, list loans, context):
    """Return one of NumPy's arrays as ours, or None if ours could not be all that it is."""
    cdef bint fresh = is_fresh(result), is_shared = references(result) > 1
    cdef cnp.ndarray values = <cnp.ndarray>result
    cdef int code = code_of(values)
    cdef Py_ssize_t position, count = 0 if fresh or loans is None else len(loans) // 2
    cdef Array array, source
    for position in range(count):
        if loans[2 * position + 1] is values:
            source = <Array>loans[2 * position]
            return source if source._dialect is dialect else dialect_view(source, dialect)
    if code < 0 or not cnp.PyArray_ISALIGNED(values) or metadata_of(cnp.PyArray_DESCR(values)):
        return None
    for position in range(count):
        source = <Array>loans[2 * position]
        if is_within(values, source._storage):
            array = view_in(
                source, code, cnp.PyArray_BYTES(values), values.ndim,
                <Py_ssize_t*>values.shape, <Py_ssize_t*>values.strides,
            )
            array._readonly = not cnp.PyArray_ISWRITEABLE(values)
            return array
    array = wrap(values.view() if is_shared else values, dialect, context or current_context())
    array._storage.borrowed, array._is_element = not fresh, False
    return array


cdef object adopted(PyObject* result, list loans, context):
    """Return a result, which is borrowed from its one holder, with our arrays for NumPy's."""
    cdef Number number
    cdef Py_ssize_t position
    if cnp.PyArray_CheckExact(<object>result):
        array = adopted_array(result, loans, context)
        return <object>result if array is None else array
    cdef bint is_new = references(result) == 1  # Any other list is the caller's own, to be left so.
    value = <object>result
    if is_new and (is_sequence(value) or (isinstance(value, tuple) and hasattr(value, "_make"))):
        items = [
            adopted(PySequence_Fast_GET_ITEM(value, position), loans, context)
            for position in range(len(value))
        ]
        if type(value) is list:
            return items
        return tuple(items) if type(value) is tuple else value._make(items)
    if elements_are_arrays and type(value) in CODES:
        return element_result(number.bytes, read_number(value, &number), context)
    return value


cdef object call_numpy(function, implementation, tuple args, dict kwargs, target):
    """Like `hand_off`. `implementation` is the same function without NumPy's dispatch."""
    cdef int found = survey(args, 0)
    cdef list loans = None
    cdef tuple given = args
    cdef dict named = kwargs if kwargs else None
    if named is not None:
        for value in named.values():
            found |= survey(value, 1)
    if found & FOLLOWED:
        return policy.followed(function, args, kwargs or {})
    if found & OURS:
        loans = []
        given = all_lent(args, loans, 0)
        if named is not None:
            named = {name: lent(value, loans, 1) for name, value in kwargs.items()}
    callee = corrected.get(function) or (function if found & STRANGERS else implementation)
    cdef Storage storage = (<Array>target)._storage if is_array(target) else None
    if storage is not None:
        begin_write(storage)
    try:
        result = callee(*given) if named is None else PyObject_Call(callee, given, named)
    except ValueError as error:
        given = policy.unwrapped(args, error)
        if given is None:
            raise
        return call_numpy(function, implementation, given, kwargs, target)
    finally:
        if storage is not None:
            end_write(storage)
    if result is target:
        return target
    return adopted(<PyObject*>result, loans, (<Array>loans[0])._context if loans else None)


def hand_off(function, tuple args not None, dict kwargs=None, target=None):
    """Call one of NumPy's functions on our arrays. It may write to `target`."""
    return call_numpy(function, function, args, kwargs, target)
