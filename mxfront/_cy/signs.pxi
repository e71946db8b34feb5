# Part of `dispatch`: Python's signs on arrays, by a small loop where one serves.

from cpython.number cimport PyNumber_Index
from libc.stdint cimport int32_t

from mxfront._cy.array cimport Storage, before_brief_write, begin_write, end_write, overlap
from mxfront._cy.scalars cimport Element, to_element

include "elements.pxi"

cdef extern from "loops.h" nogil:
    void mx_product_float(void* out, void* a, void* b, Py_ssize_t m, Py_ssize_t n, Py_ssize_t p)
    void mx_product_double(void* out, void* a, void* b, Py_ssize_t m, Py_ssize_t n, Py_ssize_t p)

cdef enum:
    FEW_PRODUCTS = 2048  # Beyond so many, the kernels repay their set-up.
    FEW_ELEMENTS = 64  # Likewise, where a loop calls the C library for each.

cdef dict UNARY_ROWS = {name: row for row, name in enumerate(UNARY_NAMES)}
cdef tuple IN_PLACE_UFUNCS = (np.add, np.subtract, np.multiply, np.divide)


cdef inline bint is_unwatched(Array array) except -1:
    """Say whether neither the tape nor an observer needs to hear of arithmetic on an array."""
    return observer is None and not (near_tape(array) and modes.recording)


cdef inline bint is_peer(Array array, other) except -1:
    """Say whether `other` is an array of the same dialect, of which the tape need not hear."""
    if type(other) is not type(array) or (<Array>other)._dialect is not array._dialect:
        return False
    return not (near_tape(<Array>other) and modes.recording)


cdef inline bint is_partner(Array array, other) except -1:
    """Say whether `other` is an array that can meet `array` with no conversion and no tape."""
    return is_peer(array, other) and (<Array>other).code == array.code


cdef inline Array combine_arrays(BinaryLoop loop, Array left, Array right):
    """Return the result for two small arrays of one dtype, or None if they do not pair up."""
    cdef Pairing pairing
    if not pair_up(left, right, &pairing):
        return None
    cdef Array result = new_array(left, left.code, pairing.rank, pairing.dims)
    run_pair(loop, result.data, left, right, &pairing)
    return result


cdef inline Array combine_with(BinaryLoop loop, Array array, const Element* scalar, bint reflected):
    cdef Array result = new_array(array, array.code, array.rank, array.dims)
    if reflected:
        loop(result.data, scalar, 0, array.data, 1, array.count)
    else:
        loop(result.data, array.data, 1, scalar, 0, array.count)
    return result


cdef inline Array combine_small(BinaryLoop loop, Array array, other, bint reflected):
    """Return the result in the dtype of a small array, or None if `other` does not suit."""
    cdef Element scalar
    if not array.contiguous:
        return combine_small(loop, compact(array), other, reflected)
    if not is_partner(array, other):
        if not to_element(other, array.code, &scalar):
            return None
        return combine_with(loop, array, &scalar, reflected)
    if (<Array>other).count == 1 and (<Array>other).rank <= array.rank:
        return combine_with(loop, array, <Element*>(<Array>other).data, reflected)
    if reflected or not 0 < (<Array>other).count <= SMALL:
        return None
    return combine_arrays(loop, array, compact(<Array>other))


cdef Array as_bools(Array array):
    """Return the zeros and ones that a comparison's loop gave as bools."""
    cdef Array result = new_array(array, BOOL, array.rank, array.dims)
    cdef const char* data = array.data
    cdef char* bools = result.data
    cdef Py_ssize_t index
    if item_size(array.code) == 4:
        for index in range(array.count):
            bools[index] = (<const int32_t*>data)[index] != 0
    else:
        for index in range(array.count):
            bools[index] = (<const int64_t*>data)[index] != 0
    return result


cdef Array small_product(Array left, Array right):
    """Return the product of small vectors or matrices of floats that fit, or else None."""
    if not (left.code <= FLOAT64 and is_small(left) and is_small(right)):
        return None
    if not (0 < left.rank <= 2 and 0 < right.rank <= 2):
        return None
    cdef Py_ssize_t rows = left.dims[0] if left.rank == 2 else 1, depth = right.dims[0]
    cdef Py_ssize_t columns = right.dims[1] if right.rank == 2 else 1
    if left.dims[left.rank - 1] != depth or left.count * columns > FEW_PRODUCTS:
        return None
    cdef Py_ssize_t[2] dims = [rows if left.rank == 2 else columns, columns]
    cdef int rank = max(left.rank + right.rank - 2, left._dialect.least_rank)
    cdef Array result = new_array(left, left.code, rank, dims)
    if left.code == FLOAT64:
        mx_product_double(result.data, left.data, right.data, rows, depth, columns)
    else:
        mx_product_float(result.data, left.data, right.data, rows, depth, columns)
    return result


cdef Array combine_quickly(Array array, int row, other, bint reflected):
    """Return the result for a small array whose sign needs no operator, or else None."""
    cdef BinaryLoop loop = BINARY_LOOPS[row][array.code] if row >= 0 else NULL
    cdef bint gives_bools = array._dialect.bool_comparisons and is_comparison(row)
    cdef Array result
    if not (0 < array.count <= SMALL and is_unwatched(array)):
        return None
    if loop != NULL and not gives_bools:
        result = combine_small(loop, array, other, reflected)
        if result is not None:
            return result
    if row == POWER and not reflected and array.code <= FLOAT64 and array.count > 1:
        if type(other) in (int, float) and other == 2:
            return combine_small(BINARY_LOOPS[<int>MULTIPLY][array.code], array, array, False)
    if row == MATMUL:
        if reflected or not is_partner(array, other):
            return None
        return small_product(array, <Array>other)
    if array.count == 1 and not array._dialect.strided_views:
        return combine_elements(array, row, other, reflected)
    if loop != NULL and gives_bools and modes.rule_dialect is None:
        result = combine_small(loop, array, other, reflected)
        return None if result is None else as_bools(result)
    return None


cdef object combine(Array array, int row, other, bint reflected):
    result = combine_quickly(array, row, other, reflected)
    if result is not None:
        return result
    if 0 <= row < LESSER and array.code <= FLOAT64:  # On floats, all dialects agree.
        if not (0 < array.count <= SMALL and is_unwatched(array)):
            if type(other) is float:
                return run(bind(operators[row][2 + reflected], {"scalar": other}), (array,))[0]
            if type(other) is type(array) and (<Array>other).code == array.code and not reflected:
                return run(between_arrays[row], (array, other))[0]
    return array._combine(SIGNS[row], other, reflected)


def at_once(name, source):
    """Return what an operator gives for an array of a few elements, or None if it has to run."""
    row = UNARY_ROWS.get(name)
    if row is None or not isinstance(source, Array) or (<Array>source).count > FEW_ELEMENTS:
        return None
    return apply_quickly(<Array>source, row)


cdef object apply(Array array, int row):
    result = apply_quickly(array, row)
    return array._apply(UNARY_NAMES[row]) if result is None else result


cdef Array apply_quickly(Array array, int row):
    cdef UnaryLoop loop = UNARY_LOOPS[row][array.code]
    if loop == NULL or not (is_small(array) and is_unwatched(array)):
        return None
    cdef Array result = new_array(array, array.code, array.rank, array.dims)
    loop(result.data, array.data, array.count)
    return result


cdef object combine_in_place(Array array, int row, other):
    cdef BinaryLoop loop = BINARY_LOOPS[row][array.code] if row >= 0 else NULL
    cdef Element scalar
    cdef Pairing pairing
    cdef Array partner
    if array._is_element and array._dialect.strided_views:
        return combine(array, row, other, False)
    if not array.count or array._readonly or not is_unwatched(array):
        return array._combine_in_place(SIGNS[row], other)
    if loop != NULL and is_partner(array, other):
        partner = <Array>other
        if not partner.contiguous and partner.count <= SMALL:
            partner = compact(partner)
        if not (is_small(array) and is_small(partner)):
            if array.code <= FLOAT64 and update_large(array, row, numpy_view(partner)):
                return array
        elif (
            not overlap(array, partner)
            and pair_up(array, partner, &pairing)
            and pairing.count == array.count
            and pairing.rank == array.rank
        ):
            before_brief_write(array._storage)
            run_pair(loop, array.data, array, partner, &pairing)
            return array
    elif loop != NULL and to_element(other, array.code, &scalar):
        if is_small(array):
            before_brief_write(array._storage)
            loop(array.data, array.data, 1, &scalar, 0, array.count)
            return array
        if array.code <= FLOAT64 and update_large(array, row, float(other)):
            return array
    if array.count == 1 and update_element(array, row, other):
        return array
    return array._combine_in_place(SIGNS[row], other)


cdef bint update_large(Array array, int row, operand) except -1:
    """Let NumPy work in place, which spares a temporary. False: the shapes do not fit."""
    cdef Storage storage = array._storage
    view = numpy_view(array)
    begin_write(storage)
    try:
        QUIET.copy().run(IN_PLACE_UFUNCS[row], view, operand, view)
    except ValueError:
        return False
    finally:
        end_write(storage)
    return True


@cython.auto_pickle(False)
cdef class Arithmetic(Array):
    """Gives an array class Python's signs, and its conversions to numbers."""

    def __add__(self, other):
        return combine(self, ADD, other, False)

    def __radd__(self, other):
        return combine(self, ADD, other, True)

    def __iadd__(self, other):
        return combine_in_place(self, ADD, other)

    def __sub__(self, other):
        return combine(self, SUBTRACT, other, False)

    def __rsub__(self, other):
        return combine(self, SUBTRACT, other, True)

    def __isub__(self, other):
        return combine_in_place(self, SUBTRACT, other)

    def __mul__(self, other):
        return combine(self, MULTIPLY, other, False)

    def __rmul__(self, other):
        return combine(self, MULTIPLY, other, True)

    def __imul__(self, other):
        return combine_in_place(self, MULTIPLY, other)

    def __truediv__(self, other):
        return combine(self, DIVIDE, other, False)

    def __rtruediv__(self, other):
        return combine(self, DIVIDE, other, True)

    def __itruediv__(self, other):
        return combine_in_place(self, DIVIDE, other)

    def __mod__(self, other):
        return combine(self, MODULO, other, False)

    def __rmod__(self, other):
        return combine(self, MODULO, other, True)

    def __floordiv__(self, other):
        return combine(self, FLOOR_DIVIDE, other, False)

    def __rfloordiv__(self, other):
        return combine(self, FLOOR_DIVIDE, other, True)

    def __matmul__(self, other):
        return combine(self, MATMUL, other, False)

    def __rmatmul__(self, other):
        return combine(self, MATMUL, other, True)

    def __and__(self, other):
        return combine(self, AND, other, False)

    def __rand__(self, other):
        return combine(self, AND, other, True)

    def __or__(self, other):
        return combine(self, OR, other, False)

    def __ror__(self, other):
        return combine(self, OR, other, True)

    def __xor__(self, other):
        return combine(self, XOR, other, False)

    def __rxor__(self, other):
        return combine(self, XOR, other, True)

    def __lshift__(self, other):
        return combine(self, LEFT_SHIFT, other, False)

    def __rlshift__(self, other):
        return combine(self, LEFT_SHIFT, other, True)

    def __rshift__(self, other):
        return combine(self, RIGHT_SHIFT, other, False)

    def __rrshift__(self, other):
        return combine(self, RIGHT_SHIFT, other, True)

    def __pow__(self, other, modulus):
        return combine(self, POWER, other, False) if modulus is None else NotImplemented

    def __rpow__(self, other, modulus):
        return combine(self, POWER, other, True) if modulus is None else NotImplemented

    def _assign_combined(self, name, other):
        """Do in place what `_combine` would, for a class that has this sign in place."""
        return combine_in_place(self, ROWS[name], other)

    def __neg__(self):
        return apply(self, NEGATIVE)

    def __abs__(self):
        return apply(self, ABS)

    def __bool__(self):
        return self.count != 0 and bool(only_element(self, ValueError))

    def __float__(self):
        if near_tape(self):
            self._check_float()
        return float(only_element(self, TypeError))

    def __int__(self):
        return int(only_element(self, TypeError))

    def __index__(self):
        return PyNumber_Index(only_element(self, TypeError))

    def __richcmp__(self, other, int comparison):
        return combine(self, LESSER + comparison, other, False)

    def __hash__(self):
        return <Py_ssize_t><void*>self >> 4
