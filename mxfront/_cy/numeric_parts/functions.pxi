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
    cdef bint draws
    cdef dict __dict__
    cdef object __weakref__

    def __init__(self, function):
        self.__wrapped__ = function
        self.implementation = getattr(function, "_implementation", function)
        self.draws = is_random(function)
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
        if self.draws and modes.traces:
            note_draw()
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


cdef tuple EXTREMES = (np.maximum, np.minimum)  # NumPy warns if their `out` is not named.


cdef object by_ufunc(Function function, tuple args, dict kwargs, bint defers):
    cdef Loops loops = <Loops>function.detail
    cdef Operand operands[2]
    cdef int count = loops.count
    out = None
    if kwargs:
        if len(kwargs) > 1 or len(args) != count or "out" not in kwargs:
            return None
        out = kwargs["out"]
    elif len(args) == count + 1 and loops.ufunc not in EXTREMES:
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


cdef extern from "numpy/arrayobject.h":
    ctypedef int Finder "PyArray_ArgFunc"(void* data, Py_ssize_t count, Py_ssize_t* position,
                                          void* array) noexcept
    ctypedef struct Finders "PyArray_ArrFuncs":
        Finder* argmin
        Finder* argmax

    Finders* finders_of "PyDataType_GetArrFuncs"(cnp.PyArray_Descr* dtype)


cdef inline Array only_argument(tuple args, dict kwargs):
    """Return a call's one argument if it is an array with elements, off the tape; or else None."""
    if kwargs or len(args) != 1 or (<PyObject*>args[0]).ob_type != array_type:
        return None
    return <Array>args[0] if (<Array>args[0]).count and not is_followed(<Array>args[0]) else None


cdef object by_position(Function function, tuple args, dict kwargs, bint defers):
    """`detail` says whether to find the largest element, and not the least."""
    cdef Array array = only_argument(args, kwargs)
    cdef Py_ssize_t position = 0
    if array is None or not array.contiguous or array.count > BRIEF:
        return None
    cdef Finders* finders = finders_of(<cnp.PyArray_Descr*>array.descriptor)
    cdef Finder* find = finders.argmax if function.detail else finders.argmin
    find(array.data, array.count, &position, NULL)
    cdef int64_t found = position
    return element_result(<char*>&found, INT64, array._context)


cdef object by_ravel(Function function, tuple args, dict kwargs, bint defers):
    cdef Array array = only_argument(args, kwargs)
    if array is None or not array.contiguous:
        return None
    return new_view(array, array.data, 1, &array.count, NULL)


cdef object by_part(Function function, tuple args, dict kwargs, bint defers):
    """`detail` says whether it is the imaginary part."""
    cdef Array array = only_argument(args, kwargs)
    if array is None or array.code < COMPLEX64:
        return None if function.detail else array
    cdef int code = FLOAT32 if array.code == COMPLEX64 else FLOAT64
    cdef char* data = array.data + (item_size(code) if function.detail else 0)
    return view_in(array, code, data, array.rank, array.dims, array.steps)


cdef dict JOINERS = {
    "sum": np.add, "mean": np.add, "prod": np.multiply, "any": np.logical_or, "all": np.logical_and,
    "max": np.maximum, "amax": np.maximum, "min": np.minimum, "amin": np.minimum,
}
cdef dict FILLINGS = {"empty": None, "zeros": 0, "ones": 1}


cdef int choose_shortcut(Function function) except -1:
    wrapped = function.__wrapped__
    name = getattr(wrapped, "__name__", "")
    is_method = wrapped is vars(np.ndarray).get(name)
    if isinstance(getattr(wrapped, "__self__", None), np.ufunc):
        ufunc = wrapped.__self__
        if name == "outer" and ufunc is vars(np).get(ufunc.__name__) and loops_of(ufunc).count == 2:
            function.shortcut, function.detail = by_outer, loops_of(ufunc)
    elif wrapped is np.linalg.norm:
        function.shortcut = by_norm
    elif wrapped is not vars(np).get(name) and not is_method:
        pass
    elif name in ("dot", "matmul"):
        function.shortcut, function.detail = by_product, name == "dot"
    elif isinstance(wrapped, np.ufunc):
        function.shortcut, function.detail = by_ufunc, loops_of(wrapped)
    elif name in JOINERS:
        function.shortcut, function.detail = by_reduction, Reduction(JOINERS[name], name == "mean")
    elif name.removesuffix("_like") in FILLINGS:
        function.shortcut = by_filling
        function.detail = name.endswith("_like"), FILLINGS[name.removesuffix("_like")]
    elif name in ("array", "asarray", "asanyarray", "astype"):
        function.shortcut, function.detail = by_conversion, name
    elif name in ("argmax", "argmin"):
        function.shortcut, function.detail = by_position, name == "argmax"
    elif name in ("real", "imag"):
        function.shortcut, function.detail = by_part, name == "imag"
    elif name == "outer":
        function.shortcut, function.detail = by_outer, MULTIPLICATION
    elif name == "where":
        function.shortcut = by_where
    elif name == "copy":
        function.shortcut, function.detail = by_copy, is_method
    elif name == "concatenate":
        function.shortcut = by_joining
    elif name == "ravel":
        function.shortcut = by_ravel
    return 0
