# Part of `numeric`: NumPy's functions as ours, and the shortcuts that some of them have.

cdef extern from "Python.h":
    """
    static inline void mx_call_unbound(PyTypeObject *type) {
        type->tp_flags |= Py_TPFLAGS_METHOD_DESCRIPTOR;
    }
    """
    void call_unbound "mx_call_unbound"(PyTypeObject* kind)

# It gives a call's result, or None. It may be given pending operands, and if it `defers`, give one.
ctypedef object (*Shortcut)(Function function, tuple args, dict kwargs, bint defers)


cdef class Function:
    """One of NumPy's functions, for our arrays."""

    cdef readonly object __wrapped__
    cdef object implementation, detail
    cdef object written  # The position of the argument that it may write to, once that is known.
    cdef Shortcut shortcut
    cdef dict __dict__
    cdef object __weakref__

    def __init__(self, function):
        self.__wrapped__ = function
        self.implementation = getattr(function, "_implementation", function)
        choose_shortcut(self)

    def __call__(self, *args, **kwargs):
        return self.run(args, kwargs, False)

    cdef object run(self, tuple args, dict kwargs, bint defers):
        if self.shortcut != NULL:
            result = self.shortcut(self, args, kwargs, defers)
            if result is not None:
                return result
            for value in args:
                if type(value) is Pending:
                    args = tuple([settled(each) for each in args])
                    break
        target = None
        if kwargs:
            if "device" in kwargs:
                return policy.on_device(self, args, kwargs)
            target = kwargs.get("out")
            if type(target) is tuple and len(<tuple>target) == 1:
                target = (<tuple>target)[0]
        if target is None and len(args) > 1:
            if self.written is None:
                self.written = policy.written_position(self.__wrapped__)
            target = args[self.written] if len(args) > <Py_ssize_t>self.written else None
        return call_numpy(self.__wrapped__, self.implementation, args, kwargs, target)


@cython.final
cdef class Method(Function):
    """A `Function` that a class binds to its instances."""

    def __get__(self, instance, owner):
        return self if instance is None else MethodType(self, instance)


call_unbound(<PyTypeObject*>Method)


cdef object by_ufunc(Function function, tuple args, dict kwargs, bint defers):
    cdef Loops loops = <Loops>function.detail
    cdef Operand operands[2]
    cdef int count = loops.count
    out = None
    if kwargs:
        if len(kwargs) > 1 or len(args) != count or "out" not in kwargs:
            return None
        out = kwargs["out"]
    elif len(args) == count + 1:
        out = args[count]
    elif len(args) != count:
        return None
    if not count or not (out is None or (<PyObject*>out).ob_type == array_type):
        return None
    operands[1].kind = 0
    for position in range(count):
        if not read_any(args[position], &operands[position]):
            return None
    return apply(loops.get(operands[0].kind, operands[1].kind), operands, <Array>out, None, defers)


cdef object by_reduction(Function function, tuple args, dict kwargs, bint defers):
    cdef Py_ssize_t others = len(kwargs) if kwargs else 0
    axes, keeps_axes = args[1] if len(args) == 2 else None, False
    if others and len(args) == 1 and "axis" in kwargs:
        axes, others = kwargs["axis"], others - 1
    if others and "keepdims" in kwargs:
        keeps_axes, others = kwargs["keepdims"], others - 1
    if others or not 0 < len(args) <= 2 or type(keeps_axes) is not bool:
        return None
    return reduced(<Reduction>function.detail, args[0], axes, keeps_axes is True)


cdef Loops ADDITION = loops_of(np.add), MULTIPLICATION = loops_of(np.multiply)
cdef list choosers = [None] * DTYPE_COUNT


cdef object by_where(Function function, tuple args, dict kwargs, bint defers):
    cdef Operand operands[3]
    if kwargs or len(args) != 3:
        return None
    for position in range(3):
        if not read_any(args[position], &operands[position]):
            return None
    cdef Loop common = ADDITION.get(operands[1].kind, operands[2].kind), loop
    if common.kernel == NULL or operands[0].kind != BOOL or operands[0].source == NULL:
        return None
    if choosers[common.code] is None:
        loop = choosers[common.code] = Loop()
        loop.kernel, loop.count, loop.code = WHERE_LOOPS[item_size(common.code)], 3, common.code
        loop.codes, loop.cycles, loop.name = [BOOL, loop.code, loop.code], 0.5, b"where"
    return apply(<Loop>choosers[common.code], operands, None, None, defers)


cdef object by_outer(Function function, tuple args, dict kwargs, bint defers):
    cdef Operand operands[2]
    if kwargs or len(args) != 2:
        return None
    for position in range(2):
        value = settled(args[position])
        if not (is_array(value) and (<Array>value).rank == 1):
            return None
        if not read_array(<Array>value, &operands[position]):
            return None
    cdef Array left = <Array>operands[0].source
    cdef Py_ssize_t[2] dims = [left.count, 1], steps = [left.steps[0], 0]
    column = new_view(left, left.data, 2, dims, steps)
    operands[0].source = <PyObject*>column
    return apply((<Loops>function.detail).get(left.code, operands[1].kind), operands, None, None, defers)


cdef list multipliers = [
    loop_for(np.matmul, (dtype,) * 3) if dtype.char in "fdFD" else Loop() for dtype in DESCRIPTORS
]


cdef object product(first, second, bint is_dot):
    """Return the product of vectors or matrices of one floating dtype, or else None."""
    if not (is_array(first) and is_array(second)):
        return None
    cdef Array left = <Array>first, right = <Array>second, result = None
    cdef Loop loop = <Loop>multipliers[left.code]
    if loop.kernel == NULL or left.code != right.code or not (0 < left.rank < 3 > right.rank > 0):
        return None
    cdef Py_ssize_t inner = right.dims[0], item = item_size(left.code)
    cdef Py_ssize_t rows = left.dims[0] if left.rank == 2 else 1
    cdef Py_ssize_t columns = right.dims[1] if right.rank == 2 else 1
    cdef double work = <double>rows * inner * columns
    if inner != left.dims[left.rank - 1] or not 0 < work < (BRIEF if is_dot else 1e12):
        return None
    if is_followed(left) or is_followed(right):
        return None
    cdef Number number
    cdef Py_ssize_t[2] dims = [rows if left.rank == 2 else columns, columns]
    if left.rank + right.rank > 2:
        result = new_result(left._context, left.code, left.rank + right.rank - 2, dims, rows * columns, NULL)
    cdef char* args[3]
    args[0], args[1], args[2] = left.data, right.data, &number.bytes[0] if result is None else result.data
    cdef Py_ssize_t[4] sizes = [1, rows, inner, columns]
    cdef Py_ssize_t[9] strides = [
        0, 0, 0,
        left.steps[0] if left.rank == 2 else 0, left.steps[left.rank - 1],
        right.steps[0], right.steps[1] if right.rank == 2 else 0,
        columns * item if left.rank == 2 else 0, item if right.rank == 2 else 0,
    ]
    take_faults()
    if work < BRIEF:
        loop.kernel(args, sizes, strides, loop.data)
    else:
        with nogil:
            loop.kernel(args, sizes, strides, loop.data)
    cdef int faults = take_faults()
    if faults:
        report(<char*>"dot" if is_dot else <char*>"matmul", faults)
    return element_result(number.bytes, left.code, left._context) if result is None else result


cdef object by_product(Function function, tuple args, dict kwargs, bint defers):
    if kwargs or len(args) != 2:
        return None
    return product(args[0], args[1], function.__wrapped__ is not np.matmul)


cdef object by_copy(Function function, tuple args, dict kwargs, bint defers):
    cdef Operand operand
    cdef Shape shape
    if kwargs or len(args) != 1 or not is_array(args[0]):
        return None
    cdef Array source = <Array>args[0], result
    if not read_array(source, &operand) or operand.source == NULL:
        return None
    if function.__wrapped__ is np.copy and not source.contiguous:  # It keeps the order of the axes.
        return None
    result = new_result(source._context, source.code, source.rank, source.dims, source.count, NULL)
    if source.count <= BRIEF:
        copy_elements(result.data, result.steps, source)
        return result
    shape.rank = 0
    return stored(&operand, &shape, result) if stretch_by(&shape, operand.source) else None


cdef inline void copy_elements(char* to, const Py_ssize_t* steps, Array source) noexcept:
    mx_copy_strided(to, steps, source.data, source.steps, source.dims, source.rank, item_size(source.code))


cdef enum:
    MOST_FILLED_BYTES = 1 << 24  # Beyond, NumPy's untouched pages may be the cheaper zeros.


cdef object by_filling(Function function, tuple args, dict kwargs, bint defers):
    """`detail` says whether the first argument is a model, and has the value or None."""
    cdef Shape shape
    cdef Operand operand
    cdef Py_ssize_t dims[AXES]
    cdef int code = FLOAT64, rank
    is_like, value = <tuple>function.detail
    if not 0 < len(args) <= 2 or (kwargs and (len(args) + len(kwargs) > 2 or "dtype" not in kwargs)):
        return None
    first, dtype = args[0], kwargs["dtype"] if kwargs else args[1] if len(args) == 2 else None
    if is_like:
        if not is_array(first) or not (<Array>first).contiguous or (<Array>first).rank > AXES:
            return None
        if is_followed(<Array>first):
            return None
        code, rank, context = (<Array>first).code, (<Array>first).rank, (<Array>first)._context
        memcpy(dims, (<Array>first).dims, rank * sizeof(Py_ssize_t))
    else:
        sizes, context = <tuple>first if type(first) is tuple else (first,), current_context()
        rank = min(len(sizes), AXES + 1)
        for axis in range(rank):
            if rank > AXES or not to_integer(sizes[axis], &dims[axis]) or dims[axis] <= 0:
                return None
    if dtype is not None:
        code = code_for(dtype)
    shape.rank = 0
    if code < 0 or not rank or not stretch(&shape, rank, dims):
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


cdef extern from "numpy/arrayobject.h":
    int pack "PyArray_Pack"(cnp.PyArray_Descr* dtype, void* item, object value) except -1


cdef int code_for(dtype) except -2:
    """Return the code of a dtype that is given in one of the usual ways, and otherwise -1."""
    for code in range(DTYPE_COUNT):
        if dtype is DESCRIPTORS[code] or <PyTypeObject*>dtype == SCALAR_TYPES[code]:
            return code
    return FLOAT64 if dtype is float else BOOL if dtype is bool else -1


cdef int choose_shortcut(Function function) except -1:
    wrapped = function.__wrapped__
    name = getattr(wrapped, "__name__", "")
    if isinstance(getattr(wrapped, "__self__", None), np.ufunc):
        if name == "outer" and loops_of(wrapped.__self__).count == 2:
            function.shortcut, function.detail = by_outer, loops_of(wrapped.__self__)
    elif wrapped is not vars(np).get(name) and wrapped is not vars(np.ndarray).get(name):
        pass
    elif name in ("dot", "matmul"):
        function.shortcut = by_product
    elif isinstance(wrapped, np.ufunc):
        function.shortcut, function.detail = by_ufunc, loops_of(wrapped)
    elif name in JOINERS:
        function.shortcut, function.detail = by_reduction, Reduction(JOINERS[name], name == "mean")
    elif name.removesuffix("_like") in FILLINGS:
        function.shortcut = by_filling
        function.detail = name.endswith("_like"), FILLINGS[name.removesuffix("_like")]
    elif name == "outer":
        function.shortcut, function.detail = by_outer, MULTIPLICATION
    elif name == "where":
        function.shortcut = by_where
    elif name == "copy":
        function.shortcut = by_copy
    return 0


cdef dict FILLINGS = {"empty": None, "zeros": 0, "ones": 1}
cdef dict JOINERS = {
    "sum": np.add, "mean": np.add, "prod": np.multiply, "any": np.logical_or, "all": np.logical_and,
    "max": np.maximum, "amax": np.maximum, "min": np.minimum, "amin": np.minimum,
}
