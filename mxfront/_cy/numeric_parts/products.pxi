# Part of `numeric`: the shortcuts for products of vectors and matrices.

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
