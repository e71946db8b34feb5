# Part of `numeric`: the shortcuts for products of vectors and matrices.

from libc.float cimport DBL_MAX


cdef struct DotJob:
    Kernel* kernel
    void* data
    char* starts[3]  # Of the vectors, and of the pieces' sums.
    Py_ssize_t steps[2]
    Py_ssize_t count, item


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
    if inner != left.dims[left.rank - 1] or is_followed(left) or is_followed(right):
        return None
    if left.rank == right.rank == 1 and inner > BRIEF and left.code <= FLOAT64:
        return long_dot(left, right)
    if not 0 < work < (BRIEF if is_dot else 1e12):
        return None
    cdef Number number
    cdef Py_ssize_t[2] dims = [rows if left.rank == 2 else columns, columns]
    cdef int rank = left.rank + right.rank - 2
    cdef char* args[3]
    args[0], args[1], args[2] = left.data, right.data, number.bytes
    if rank:
        result = new_result(left._context, left.code, rank, dims, rows * columns, NULL)
        args[2] = result.data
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
    return result if rank else element_result(number.bytes, left.code, left._context)


cdef object long_dot(Array left, Array right):
    """Sum the products of two vectors in pieces, on our threads.

    BLAS would wake its own, which then spin on the cores that the elementwise steps around it need.
    """
    cdef DotJob job
    cdef Number total
    cdef Py_ssize_t pieces = (left.count + BRIEF - 1) // BRIEF
    cdef Array sums = new_result(left._context, left.code, 1, &pieces, pieces, NULL)
    cdef Loop loop = <Loop>multipliers[left.code]
    job.kernel, job.data = loop.kernel, loop.data
    job.count, job.item = left.count, item_size(left.code)
    job.starts, job.steps = [left.data, right.data, sums.data], [left.steps[0], right.steps[0]]
    with nogil:
        services.parallel(
            dot_of_piece, &job, pieces, services.workers_for(2 * MEMORY_CYCLES * job.count)
        )
    total.real = 0
    for piece in range(pieces):
        total.real += (<double*>sums.data)[piece] if job.item == 8 else (<float*>sums.data)[piece]
    if not fabs(total.real) <= (DBL_MAX if job.item == 8 else FLT_MAX):
        return None  # NumPy may have a warning to give.
    if job.item == 4:
        total.single = <float>total.real
    return element_result(total.bytes, left.code, left._context)


cdef void dot_of_piece(const void* shared, Py_ssize_t piece, int worker) noexcept nogil:
    cdef const DotJob* job = <const DotJob*>shared
    cdef Py_ssize_t start = piece * BRIEF
    cdef Py_ssize_t[4] sizes = [1, 1, min(job.count - start, BRIEF), 1]
    cdef Py_ssize_t[9] strides = [0, 0, 0, 0, job.steps[0], job.steps[1], 0, 0, 0]
    cdef char* args[3]
    args[0], args[1] = job.starts[0] + start * job.steps[0], job.starts[1] + start * job.steps[1]
    args[2] = job.starts[2] + piece * job.item
    job.kernel(args, sizes, strides, job.data)


cdef object by_product(Function function, tuple args, dict kwargs, bint defers):
    """`detail` says whether it is `dot`."""
    return None if kwargs or len(args) != 2 else product(args[0], args[1], function.detail)


cdef object by_norm(Function function, tuple args, dict kwargs, bint defers):
    cdef Array vector = only_argument(args, kwargs)
    cdef Operand operand
    if vector is None or vector.rank != 1 or not vector.contiguous or vector.code > FLOAT64:
        return None
    square = product(vector, vector, True)
    if square is None or not read_operand(square, &operand):
        return None
    return apply(ROOT.get(vector.code, 0), &operand, None, None, False)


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
    cdef Loop loop = (<Loops>function.detail).get(left.code, operands[1].kind)
    return apply(loop, operands, None, None, defers)
