cdef extern from "mx_elementwise.h" nogil:
    ctypedef int mx_primitive
    enum:
        MX_sqrt
        MX_PRIMITIVE_COUNT

    ctypedef struct mx_instruction:
        int primitive, target
        int operands[3]

    ctypedef void mx_loop(char**, const mx_size*, const mx_size*, void*) noexcept

    ctypedef struct mx_call:
        mx_loop* loop
        void* data
        int arity

    ctypedef struct mx_elementwise_args:
        const mx_instruction* code
        const mx_call* calls
        int length, input_count, scalar_count, output_count, register_count, rank
        const mx_size* sizes
        const mx_size* strides
        const float** inputs
        const float* scalars
        float** outputs

    const char* mx_primitive_name(mx_primitive primitive)
    int mx_elementwise(const mx_elementwise_args* args)

cdef enum:
    MOST_SOURCES = 128

cdef dict PRIMITIVES = {
    mx_primitive_name(number).decode(): number for number in range(MX_PRIMITIVE_COUNT)
}


cdef void* kept_as(list arrays, values, int type_number) except NULL:
    """Return the elements of a new array of `values`, which lasts as long as `arrays`."""
    flags = cnp.NPY_ARRAY_CARRAY | cnp.NPY_ARRAY_FORCECAST
    arrays.append(cnp.PyArray_FROM_OTF(values, type_number, flags))
    return cnp.PyArray_DATA(arrays[-1])


cdef mx_call float64_call(cnp.ufunc ufunc) except *:
    """Return the best loop for float64 of a ufunc with one result: ours, or else its own."""
    cdef int row = (<object>ufunc).types.index("d" * ufunc.nin + "->d")
    cdef mx_loop* ours = <mx_loop*>mx_float64_loop(ufunc.name)
    if ours != NULL:
        return mx_call(ours, NULL, ufunc.nin)
    cdef void* data = NULL if ufunc.data == NULL else ufunc.data[row]
    if ufunc.functions[row] == NULL or ufunc.nin > 3:
        raise TypeError(f"expected a ufunc with a plain loop, got {ufunc}")
    return mx_call(<mx_loop*><void*>ufunc.functions[row], data, ufunc.nin)


@cython.final
cdef class Elementwise:
    """A program with one output, laid out for inputs of certain shapes. Call it on those.

    Each of `code` is a primitive's name, a target and three operands, as in `mx_elementwise.h`.
    `sizes` is `shape` with axes merged. Each of `sources` is the position of an argument, and for
    each of `sizes`, whether it has that axis. The result goes over argument `into`, if that is
    not negative and is an array that can take it. A `wide` program is for float64, and has a ufunc
    in place of any name beyond arithmetic.
    """

    most_sources = MOST_SOURCES
    primitives = frozenset(PRIMITIVES)
    arithmetic = frozenset([name for name, number in PRIMITIVES.items() if number <= MX_sqrt])

    cdef mx_elementwise_args args
    cdef list arrays
    cdef tuple shape
    cdef mx_size size, into
    cdef bint wide
    cdef mx_size[MOST_SOURCES] positions, counts

    def __cinit__(self, code, scalars, int registers, sources, sizes, tuple shape, mx_size into,
                  bint wide):
        cdef int i, output = len(sources) + len(scalars), last = output + registers
        if not (0 < len(sources) <= MOST_SOURCES and registers >= 0 and min(sizes) > 0):
            raise TypeError("expected some sources, and sizes above 0")
        self.shape, self.into, self.wide, self.arrays = shape, into, wide, [code]
        rows, strides, width = [], [], 1 + wide
        cdef mx_call* calls = NULL
        if wide:
            calls = <mx_call*>kept_as(self.arrays, [0] * len(code) * sizeof(mx_call), cnp.NPY_UINT8)
        for i, (name, target, a, b, c) in enumerate(code):
            if not (output <= target <= last and 0 <= min(a, b, c) and max(a, b, c) <= last):
                raise TypeError("an instruction has a slot that is out of range")
            if wide and PRIMITIVES.get(name, MX_PRIMITIVE_COUNT) > MX_sqrt:
                calls[i], name = float64_call(name), "copy"
            rows += PRIMITIVES[name], target, a, b, c
        for i, (position, has) in enumerate(sources):
            count, own = 1, []
            for size, present in zip(reversed(sizes), reversed(has), strict=True):
                own.append(count * width if present else 0)
                count *= size if present else 1
            self.positions[i], self.counts[i] = position, count
            strides += reversed(own)
        count = 1
        for size in sizes:
            count *= size
        self.size, sizes = count, [*sizes[:-1], sizes[-1] * width]
        self.args = mx_elementwise_args(
            <mx_instruction*>kept_as(self.arrays, rows, cnp.NPY_INT),
            calls,
            len(code), len(sources), len(scalars), 1, registers, len(sizes),
            <mx_size*>kept_as(self.arrays, sizes, cnp.NPY_INTP),
            <mx_size*>kept_as(self.arrays, strides, cnp.NPY_INTP),
            NULL,
            <float*>kept_as(self.arrays, scalars, type_of(wide)),
            NULL,
        )

    def __call__(self, *arguments):
        cdef const float* inputs[MOST_SOURCES]
        cdef mx_elementwise_args args = self.args
        cdef list copies = []
        cdef int i
        for i in range(args.input_count):
            array = arguments[self.positions[i]]
            if not is_dense(array, self.wide):
                array = cnp.PyArray_FROM_OTF(array, type_of(self.wide), cnp.NPY_ARRAY_CARRAY_RO)
                copies.append(array)
            inputs[i] = floats(array, self.counts[i], self.wide)
        out = arguments[self.into] if self.into >= 0 else None
        if not (is_dense(out, self.wide) and cnp.PyArray_ISWRITEABLE(<cnp.ndarray>out)):
            out = empty(self.shape, self.wide)
        cdef float* output = floats(out, self.size, self.wide)
        args.inputs, args.outputs = inputs, &output
        with nogil:
            status = mx_elementwise(&args)
        check(status)
        return out
