# Part of `dispatch` and of `vm`: running the loops of loops.h over whole arrays, with broadcasting.

cimport cython
from cpython.object cimport PyObject

from mxfront._cy.array cimport MAX_RANK, Array, before_brief_write, item_size, new_array
from mxfront._cy.scalars cimport Element, to_element

from math import prod

from mxfront._core.dtypes import ALL_DTYPES

cdef extern from "Python.h":
    Py_ssize_t references "Py_REFCNT"(PyObject* item)

cdef extern from "loops.h" nogil:
    ctypedef void (*BinaryLoop "mx_binary_loop")(
        void* out, const void* left, Py_ssize_t left_step, const void* right,
        Py_ssize_t right_step, Py_ssize_t n
    ) noexcept
    ctypedef void (*UnaryLoop "mx_unary_loop")(void* out, const void* x, Py_ssize_t n) noexcept
    ctypedef void (*ReduceLoop "mx_reduce_loop")(
        void* out, const void* x, Py_ssize_t outer, Py_ssize_t n, Py_ssize_t inner
    ) noexcept
    BinaryLoop BINARY_LOOPS "mx_binary_loops"[][14]
    UnaryLoop UNARY_LOOPS "mx_unary_loops"[][14]
    ReduceLoop REDUCE_LOOPS "mx_reduce_loops"[][14]
    const char* mx_binary_names
    const char* mx_unary_names
    const char* mx_reduce_names
    enum:
        ADD "mx_row_add"
        SUBTRACT "mx_row_subtract"
        MULTIPLY "mx_row_multiply"
        DIVIDE "mx_row_divide"
        LESSER "mx_row_lesser"  # The comparisons follow, in the order of Py_LT to Py_GE.
        AND "mx_row_bitwise_and"
        OR "mx_row_bitwise_or"
        XOR "mx_row_bitwise_xor"
        NEGATIVE "mx_row_negative"
        ABS "mx_row_abs"

# Elements. Above this, NumPy's wider vectors repay its set-up, and it releases the GIL.
cdef enum:
    SMALL = 1 << 13
    RECYCLED = 1 << 10  # Below this, allocating a result costs more than computing it.

cdef list BINARY_NAMES = mx_binary_names.decode().split()
cdef list UNARY_NAMES = mx_unary_names.decode().split()
cdef list REDUCE_NAMES = mx_reduce_names.decode().split()


cdef struct Pairing:
    int rank
    Py_ssize_t dims[MAX_RANK]
    Py_ssize_t left_steps[MAX_RANK]  # In elements; 0 along a stretched axis.
    Py_ssize_t right_steps[MAX_RANK]
    Py_ssize_t count


cdef inline bint is_small(Array array) noexcept:
    return 0 < array.count <= SMALL and array.contiguous


cdef inline bint pair_up(Array left, Array right, Pairing* pairing) noexcept:
    """Broadcast two small arrays. False: their shapes do not fit, or the result is not small."""
    cdef int rank = max(left.rank, right.rank), back
    cdef Py_ssize_t left_step = 1, right_step = 1, a, b
    pairing.rank, pairing.count = rank, 1
    for back in range(1, rank + 1):
        a = left.dims[left.rank - back] if back <= left.rank else 1
        b = right.dims[right.rank - back] if back <= right.rank else 1
        if a != b and a != 1 and b != 1:
            return False
        pairing.dims[rank - back] = max(a, b)
        pairing.count *= max(a, b)
        pairing.left_steps[rank - back] = left_step if a > 1 else 0
        pairing.right_steps[rank - back] = right_step if b > 1 else 0
        left_step *= a
        right_step *= b
    return pairing.count <= SMALL


cdef char* run_rows(BinaryLoop loop, char* out, const char* left, const char* right,
                    const Pairing* pairing, int axis, Py_ssize_t item) noexcept:
    """Run `loop` along the last axis of everything from `axis` on, and return the end of `out`."""
    cdef Py_ssize_t size = pairing.dims[axis], index
    cdef Py_ssize_t left_step = pairing.left_steps[axis], right_step = pairing.right_steps[axis]
    if axis == pairing.rank - 1:
        loop(out, left, left_step, right, right_step, size)
        return out + size * item
    for index in range(size):
        out = run_rows(loop, out, left + index * left_step * item,
                       right + index * right_step * item, pairing, axis + 1, item)
    return out


cdef inline void run_pair(BinaryLoop loop, char* out, Array left, Array right,
                          const Pairing* pairing) noexcept:
    cdef Py_ssize_t count = pairing.count
    if left.count in (1, count) and right.count in (1, count):
        loop(out, left.data, left.count > 1, right.data, right.count > 1, count)
    else:
        run_rows(loop, out, left.data, right.data, pairing, 0, item_size(left.code))


@cython.final
cdef class PlannedLoop:
    """The loop that a plan names, with the inputs that it is good for."""

    cdef UnaryLoop unary
    cdef BinaryLoop binary
    cdef ReduceLoop reduce
    cdef Element scalar
    cdef bint has_scalar, reflected
    cdef Py_ssize_t outer, length, inner
    cdef int code, input_rank, rank
    cdef Py_ssize_t input_count, count
    cdef Py_ssize_t dims[MAX_RANK]
    # Earlier results, whose memory serves again once nothing else refers to them.
    cdef bint recycles
    cdef Array spare, older_spare


cdef PlannedLoop planned_loop(plan, bint recycles):
    """Return the loop for a plan, or None if there is none or its arrays are not small."""
    wanted = plan.loop
    if wanted is None or None in plan.shapes:
        return None
    if not all([0 < prod(shape) <= SMALL for shape in plan.shapes]):
        return None
    cdef PlannedLoop loop = PlannedLoop()
    cdef int code = ALL_DTYPES.index(plan.dtypes[0]), axis
    first, shape = plan.shapes[0], plan.shapes[plan.count]
    loop.code, loop.input_rank, loop.input_count = code, len(first), prod(first)
    loop.rank, loop.count = len(shape), prod(shape)
    loop.recycles = recycles and loop.count <= RECYCLED
    for axis in range(loop.rank):
        loop.dims[axis] = shape[axis]
    if wanted.extents is not None:
        if wanted.name in REDUCE_NAMES:
            loop.reduce = REDUCE_LOOPS[<int>REDUCE_NAMES.index(wanted.name)][code]
            loop.outer, loop.length, loop.inner = wanted.extents
    elif wanted.name in UNARY_NAMES:
        loop.unary = UNARY_LOOPS[<int>UNARY_NAMES.index(wanted.name)][code]
    elif wanted.name in BINARY_NAMES:
        loop.has_scalar, loop.reflected = wanted.scalar is not None, wanted.reflected
        if not loop.has_scalar or to_element(wanted.scalar.item(), code, &loop.scalar):
            loop.binary = BINARY_LOOPS[<int>BINARY_NAMES.index(wanted.name)][code]
    return loop if loop.unary != NULL or loop.binary != NULL or loop.reduce != NULL else None


cdef inline bint is_free(PyObject* spare, Array like) noexcept:
    return (
        spare != <PyObject*>None
        and references(spare) == 1
        and references(<PyObject*>(<Array>spare)._storage) == 1
        and (<Array>spare).entry is None
        and (<Array>spare)._dialect is like._dialect
    )


cdef inline Array result_array(PlannedLoop loop, Array like):
    cdef Array result
    if not loop.recycles:
        return new_array(like, loop.code, loop.rank, loop.dims)
    if not is_free(<PyObject*>loop.spare, like):
        loop.spare, loop.older_spare = loop.older_spare, loop.spare
        if not is_free(<PyObject*>loop.spare, like):
            loop.spare = new_array(like, loop.code, loop.rank, loop.dims)
    result = loop.spare
    result._context = like._context
    before_brief_write(result._storage)
    return result


cdef inline Array run_planned(PlannedLoop loop, first, second):
    """Return the result, or None unless the inputs are as planned. `second` may be unused."""
    cdef Pairing pairing
    if not isinstance(first, Array):
        return None
    cdef Array left = <Array>first, result
    if left.code != loop.code or left.count != loop.input_count or left.rank != loop.input_rank:
        return None
    if not left.contiguous:
        return None
    if loop.binary != NULL and not loop.has_scalar:
        if not (isinstance(second, Array) and (<Array>second).code == loop.code):
            return None
        if not ((<Array>second).contiguous and (<Array>second).count > 0):
            return None
        if not pair_up(left, <Array>second, &pairing):
            return None
        if pairing.count != loop.count or pairing.rank != loop.rank:
            return None
        result = result_array(loop, left)
        run_pair(loop.binary, result.data, left, <Array>second, &pairing)
        return result
    result = result_array(loop, left)
    if loop.unary != NULL:
        loop.unary(result.data, left.data, left.count)
    elif loop.reduce != NULL:
        loop.reduce(result.data, left.data, loop.outer, loop.length, loop.inner)
    elif loop.reflected:
        loop.binary(result.data, &loop.scalar, 0, left.data, 1, left.count)
    else:
        loop.binary(result.data, left.data, 1, &loop.scalar, 0, left.count)
    return result
