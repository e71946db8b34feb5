# Part of `numeric`: finding the inner loop that NumPy would run for a ufunc and some dtypes.

cdef extern from "formulas.h" nogil:
    ctypedef struct Services "mx_services":
        int (*workers_for)(double cycles) noexcept nogil
        void (*parallel)(void (*task)(const void*, Py_ssize_t, int) noexcept nogil, const void* job,
                         Py_ssize_t count, int workers) noexcept nogil
        void* (*allocate)(size_t) noexcept nogil
        void (*release)(void*) noexcept nogil
        Kernel* (*float64_loop)(const char*) noexcept nogil

    const Services PLAIN_SERVICES "mx_plain_services"
    int take_faults "mx_take_faults"()
    enum:
        FE_DIVBYZERO
        FE_OVERFLOW
        FE_UNDERFLOW
        FE_INVALID

cdef extern from "arithmetic.h":
    Kernel* arithmetic_loop "mx_arithmetic_loop"(const char* ufunc, int code)
    int role_in_pairs "mx_role_of"(const char* ufunc)

cdef extern from "numpy/ufuncobject.h":
    ctypedef struct UfuncObject "PyUFuncObject":
        int ntypes, nargs
        Kernel** functions
        void** data
        const char* types

    int PyUFunc_GiveFloatingpointErrors(const char* name, int errors) except -1
    enum:
        NPY_FPE_DIVIDEBYZERO
        NPY_FPE_OVERFLOW
        NPY_FPE_UNDERFLOW
        NPY_FPE_INVALID

cdef const Services* services = &PLAIN_SERVICES
if native_kernels():
    services = <Services*>PyCapsule_GetPointer(native_kernels().SERVICES, "mx_services")

cdef tuple KINDS = (*DESCRIPTORS, int, float, complex)
# Roughly the cycles for an element, which decide when threads pay. The rest take `DEAR`.
cdef dict CYCLES = {
    **dict.fromkeys(
        "add subtract multiply negative positive absolute square maximum minimum less less_equal "
        "equal not_equal greater greater_equal logical_and logical_or logical_not bitwise_and "
        "bitwise_or bitwise_xor invert left_shift right_shift conjugate floor ceil isnan".split(),
        0.25,
    ),
    **dict.fromkeys(["divide", "reciprocal", "sqrt"], 1.5),
}
cdef double DEAR = 8


@cython.final
@cython.no_gc
cdef class Loop:
    """An elementwise function for certain dtypes. Without a `kernel`, it is left to NumPy."""

    cdef Kernel* kernel
    cdef void* data
    cdef int count, code  # Of the operands; of the result.
    cdef int codes[3]
    cdef double cycles
    cdef bint refuses_negative  # It is an integer's power, which would raise from within.
    cdef bint clears  # It may clear the floating-point exceptions, as many of NumPy's do.
    cdef int role  # As one of a pair of steps.
    cdef bytes name


cdef Loop loop_for(ufunc, tuple dtypes):
    """Return the row of a ufunc's own table for the operands' and the result's dtypes."""
    cdef UfuncObject* table = <UfuncObject*><PyObject*>ufunc
    cdef Loop loop = Loop()
    cdef int row, position
    codes = [CODES.get(dtype.type) for dtype in dtypes]
    if None in codes:
        return loop
    loop.count, loop.code, loop.name = len(codes) - 1, codes[-1], ufunc.__name__.encode()
    for position in range(loop.count):
        loop.codes[position] = codes[position]
    loop.cycles = CYCLES.get(ufunc.__name__, DEAR) * (4 if loop.codes[0] >= COMPLEX64 else 1)
    loop.clears = True
    loop.refuses_negative = ufunc is np.power and is_integer(loop.code)
    wanted = bytes([dtype.num for dtype in dtypes])
    for row in range(table.ntypes - 1, -1, -1):
        if table.types[row * table.nargs:(row + 1) * table.nargs] == wanted:
            loop.kernel = table.functions[row]
            loop.data = table.data[row] if table.data != NULL else NULL
    if ufunc in (np.expm1, np.tanh) and loop.code >= COMPLEX64:  # The policy corrects these.
        loop.kernel = NULL
    if ufunc is np.floor_divide and not is_integer(loop.code):
        loop.kernel, loop.data = FLOOR_DIVISIONS[loop.code], <void*>loop.kernel
    return loop


cdef void use_own_kernel(Loop loop) noexcept:
    """Give an elementwise loop a kernel of ours, if there is one."""
    cdef Kernel* own = NULL
    if loop.kernel != NULL and loop.codes[0] == loop.codes[loop.count - 1] == loop.code:
        own = arithmetic_loop(loop.name, loop.code)
        loop.role = role_in_pairs(loop.name) if own != NULL else 0
        if own == NULL and loop.code == FLOAT64 and services.float64_loop != NULL:
            own = services.float64_loop(loop.name)
    if own != NULL:
        loop.kernel, loop.clears = own, False


@cython.final
cdef class Loops:
    """Those of one ufunc, by the kinds of its operands. They are found on first use."""

    cdef object ufunc
    cdef int count  # Of operands; 0 if the ufunc is always left to NumPy.
    cdef list known

    def __cinit__(self, ufunc):
        is_numpys = vars(np).get(ufunc.__name__) is ufunc
        is_simple = ufunc.nout == 1 and ufunc.nin <= 2 and ufunc.signature is None
        self.ufunc, self.count = ufunc, ufunc.nin if is_numpys and is_simple else 0
        self.known = [None] * (KIND_COUNT * (KIND_COUNT if self.count == 2 else 1))

    @cython.boundscheck(False)
    @cython.wraparound(False)
    cdef inline Loop get(self, int first, int second):
        """Return the loop for two kinds. With one operand, `second` is 0."""
        loop = self.known[second * KIND_COUNT + first]
        return self.find(first, second) if loop is None else <Loop>loop

    cdef Loop find(self, int first, int second):
        try:
            dtypes = self.ufunc.resolve_dtypes((*(KINDS[first], KINDS[second])[:self.count], None))
        except TypeError:
            loop = Loop()
        else:
            loop = loop_for(self.ufunc, dtypes)
            use_own_kernel(loop)
        self.known[second * KIND_COUNT + first] = loop
        return loop


cdef dict tables = {}


cdef Loops loops_of(ufunc):
    return tables.get(ufunc) or tables.setdefault(ufunc, Loops(ufunc))


cdef int report(const char* name, int faults) except -1:
    """Warn or raise for the processor's exceptions, as `numpy.errstate` says."""
    return PyUFunc_GiveFloatingpointErrors(
        name,
        (NPY_FPE_DIVIDEBYZERO if faults & FE_DIVBYZERO else 0)
        | (NPY_FPE_OVERFLOW if faults & FE_OVERFLOW else 0)
        | (NPY_FPE_UNDERFLOW if faults & FE_UNDERFLOW else 0)
        | (NPY_FPE_INVALID if faults & FE_INVALID else 0),
    )


cdef inline int run_once(Loop loop, char** args, const Py_ssize_t* count,
                         const Py_ssize_t* strides) except -1:
    take_faults()
    loop.kernel(args, count, strides, loop.data)
    cdef int faults = take_faults()
    return report(loop.name, faults) if faults else 0
