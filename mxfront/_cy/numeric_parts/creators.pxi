# Part of `numeric`: the shortcuts that make an array, as a copy, from lists, or filled.

cdef extern from "numpy/arrayobject.h":
    int pack "PyArray_Pack"(cnp.PyArray_Descr* dtype, void* item, object value) except -1

cdef enum:
    MOST_FILLED_BYTES = 1 << 24  # Beyond, NumPy's untouched pages may be the cheaper zeros.
    NOT_GIVEN = -1
    UNUSUAL = -2

cdef dict PYTHON_CODES = {kind: CODES[np.dtype(kind).type] for kind in (bool, int, float, complex)}


cdef int code_given(tuple args, dict kwargs) except -3:
    """Return the code of a dtype that alone follows a first argument, in one of the usual ways."""
    if kwargs and not (len(args) == len(kwargs) == 1 and "dtype" in kwargs):
        return UNUSUAL
    if not 0 < len(args) <= 2:
        return UNUSUAL
    dtype = kwargs["dtype"] if kwargs else args[1] if len(args) == 2 else None
    if dtype is None:
        return NOT_GIVEN
    for code in range(DTYPE_COUNT):
        if dtype is DESCRIPTORS[code] or <PyTypeObject*>dtype == SCALAR_TYPES[code]:
            return code
    return PYTHON_CODES.get(dtype, UNUSUAL) if type(dtype) is type else UNUSUAL


cdef inline void copy_elements(char* to, const Py_ssize_t* steps, Array source) noexcept:
    mx_copy_strided(
        to, steps, source.data, source.steps, source.dims, source.rank, item_size(source.code)
    )


cdef Array copy_in(Array source, int code):
    """Return a C-contiguous copy in some dtype, or None."""
    cdef Operand operand
    cdef Shape shape
    shape.rank = 0
    if not (read_array(source, &operand) and source.rank and is_convertible(source.code, code)):
        return None
    if not stretch_by(&shape, operand.source):
        return None
    cdef Array result = new_result(source._context, code, shape.rank, shape.dims, shape.count, NULL)
    if shape.count > BRIEF or code != source.code:
        return stored(&operand, &shape, result)
    if source.contiguous:
        memcpy(result.data, source.data, source.count * item_size(code))
    else:
        copy_elements(result.data, result.steps, source)
    return result


cdef object by_copy(Function function, tuple args, dict kwargs, bint defers):
    """`detail` says whether it is the method. The function keeps the order of the axes."""
    cdef Array source = only_argument(args, kwargs)
    if source is None or not (source.contiguous or function.detail):
        return None
    return copy_in(source, source.code)


cdef object by_conversion(Function function, tuple args, dict kwargs, bint defers):
    """`detail` is the function's name."""
    cdef int code = code_given(args, kwargs)
    cdef str name = <str>function.detail
    if code == UNUSUAL or (name == "astype" and (code == NOT_GIVEN or kwargs)):
        return None
    if is_sequence(args[0]) and name != "astype":
        return from_lists(args[0], code)
    if (<PyObject*>args[0]).ob_type != array_type or is_followed(<Array>args[0]):
        return None
    cdef Array source = <Array>args[0]
    code = source.code if code == NOT_GIVEN else code
    if code == source.code and name != "array" and name != "astype":
        return source
    return copy_in(source, code) if source.contiguous else None


cdef Array from_lists(lists, int code):
    """Return nested lists of numbers or of arrays as float64 or int64, or None."""
    cdef Py_ssize_t dims[AXES]
    cdef Shape shape
    cdef Number number
    cdef int rank = 0, kind
    first = lists
    while is_sequence(first) and len(first) and rank < AXES:
        dims[rank], first = len(first), first[0]
        rank += 1
    if is_array(first) and rank + (<Array>first).rank <= AXES:
        memcpy(dims + rank, (<Array>first).dims, (<Array>first).rank * sizeof(Py_ssize_t))
        rank += (<Array>first).rank
        kind, context = (<Array>first).code, (<Array>first)._context
    else:
        kind, context = read_number(first, &number), current_context()
    if code == NOT_GIVEN:
        code = FLOAT64 if kind == WEAK_FLOAT else PYTHON_CODES[int] if kind == WEAK_INT else kind
    shape.rank = 0
    if kind < 0 or (code != FLOAT64 and code != INT64) or not stretch(&shape, rank, dims):
        return None
    if not 0 < shape.count * item_size(code) <= MOST_FILLED_BYTES:
        return None
    cdef Array result = new_result(context, code, rank, dims, shape.count, NULL)
    return result if fill_from(lists, result, result.data, 0) else None


cdef bint fill_from(value, Array result, char* data, int axis) except -1:
    """Write what a value holds to the axes from one on. False: it has another shape or dtype."""
    cdef Number number
    cdef Py_ssize_t position
    cdef int kind
    if is_sequence(value):
        if axis == result.rank or len(value) != result.dims[axis]:
            return False
        for position in range(result.dims[axis]):
            if not fill_from(value[position], result, data, axis + 1):
                return False
            data += result.steps[axis]
        return True
    if (<PyObject*>value).ob_type == array_type:
        source = <Array>value
        if source.code != result.code or axis + source.rank != result.rank or is_followed(source):
            return False
        for position in range(source.rank):
            if source.dims[position] != result.dims[axis + position]:
                return False
        copy_elements(data, result.steps + axis, source)
        return True
    kind = read_number(value, &number) if axis == result.rank else -1
    if result.code == FLOAT64 and (kind == WEAK_INT or kind == INT64):
        number.real = <double>number.whole
    elif kind != result.code and kind != (WEAK_FLOAT if result.code == FLOAT64 else WEAK_INT):
        return False
    memcpy(data, number.bytes, 8)
    return True


cdef object by_joining(Function function, tuple args, dict kwargs, bint defers):
    """Concatenate small contiguous arrays of one dtype along their first axis."""
    cdef Py_ssize_t dims[AXES]
    cdef Py_ssize_t count = 0, rows = 0
    cdef Array first = None, part
    if kwargs or len(args) != 1 or not is_sequence(args[0]):
        return None
    parts = tuple(args[0])
    for value in parts:
        if (<PyObject*>value).ob_type != array_type or is_followed(<Array>value):
            return None
        part = <Array>value
        first = part if first is None else first
        if not (part.contiguous and part.code == first.code and 0 < part.rank == first.rank < AXES):
            return None
        for axis in range(1, part.rank):
            if part.dims[axis] != first.dims[axis]:
                return None
        count, rows = count + part.count, rows + part.dims[0]
    if not 0 < count <= BRIEF:
        return None
    memcpy(dims, first.dims, first.rank * sizeof(Py_ssize_t))
    dims[0] = rows
    cdef Array result = new_result(first._context, first.code, first.rank, dims, count, NULL)
    cdef char* data = result.data
    for part in parts:
        memcpy(data, part.data, part.count * item_size(part.code))
        data += part.count * item_size(part.code)
    return result


cdef object by_filling(Function function, tuple args, dict kwargs, bint defers):
    """`detail` says whether the first argument is a model, and has the value or None."""
    cdef Shape shape
    cdef Operand operand
    cdef Py_ssize_t dims[AXES]
    cdef int code = code_given(args, kwargs), rank
    cdef Array model
    if code == UNUSUAL:
        return None
    is_like, value = <tuple>function.detail
    if is_like:
        if not is_array(args[0]):
            return None
        model = <Array>args[0]
        if not model.contiguous or model.rank > AXES or is_followed(model):
            return None
        code, rank, context = model.code if code == NOT_GIVEN else code, model.rank, model._context
        memcpy(dims, model.dims, rank * sizeof(Py_ssize_t))
    else:
        sizes = <tuple>args[0] if type(args[0]) is tuple else (args[0],)
        if len(sizes) > AXES:
            return None
        code, rank, context = FLOAT64 if code == NOT_GIVEN else code, len(sizes), current_context()
        for axis in range(rank):
            if not to_integer(sizes[axis], &dims[axis]) or dims[axis] <= 0:
                return None
    shape.rank = 0
    if not rank or not stretch(&shape, rank, dims):
        return None
    if not 0 < shape.count * item_size(code) <= MOST_FILLED_BYTES:
        return None
    cdef Array result = new_result(context, code, rank, dims, shape.count, NULL)
    if value is None:
        return result
    if not value and shape.count <= BRIEF:
        memset(result.data, 0, shape.count * item_size(code))
        return result
    operand.source, operand.kind = NULL, code
    pack(<cnp.PyArray_Descr*>result.descriptor, operand.number.bytes, value)
    return stored(&operand, &shape, result)
