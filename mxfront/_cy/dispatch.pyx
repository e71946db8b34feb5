"""A call's way to its kernel or to a small loop, and the hook that records it on the tape.

Rare cases and errors go to the `policy` that `install` hands down, or to methods that the array
class supplies: `_combine`, `_combine_in_place`, `_apply` and `_only_element`.
"""

cimport cython
cimport numpy as cnp
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.number cimport PyNumber_Index
from cpython.object cimport PyObject_CallObject
from libc.stdint cimport int32_t
from libc.string cimport memcmp

from mxfront._cy.array cimport (
    FLOAT64,
    MAX_RANK,
    Array,
    Dialect,
    Node,
    Storage,
    before_brief_write,
    begin_write,
    code_of,
    compact,
    end_write,
    held,
    item_size,
    near_tape,
    new_array,
    numpy_view,
    overlap,
    wrap,
)
from mxfront._cy.scalars cimport Element, to_element

from time import perf_counter_ns

import numpy as np

from mxfront._cy.array import write
from mxfront._core.dtypes import ALL_DTYPES
from mxfront._core.modes import QUIET as _QUIET
from mxfront._core.modes import modes as _modes

include "small_loops.pxi"
include "elements.pxi"

cdef extern from "loops.h" nogil:
    void mx_product_float(void* out, void* a, void* b, Py_ssize_t m, Py_ssize_t n, Py_ssize_t p)
    void mx_product_double(void* out, void* a, void* b, Py_ssize_t m, Py_ssize_t n, Py_ssize_t p)

cdef enum:
    FEW_PRODUCTS = 2048  # Beyond so many, the kernels repay their set-up.
    FEW_ELEMENTS = 64  # Likewise, where a loop calls the C library for each.

cdef extern from "Python.h":
    object PyContext_Copy(object context)
    int PyContext_Enter(object context) except -1
    int PyContext_Exit(object context) except -1

cnp.import_array()

CACHE_SIZE = 256  # Plans for each operation.
# On the tape, the source of every input that needs no gradient.
CONSTANT = (Node(None, ()), 0)

cdef tuple constant = CONSTANT
cdef object modes = _modes
cdef object QUIET = _QUIET
cdef object policy = None
cdef object bind = None
cdef tuple storages = None
cdef object observer = None
cdef list operators = None, between_arrays = None  # For each row of arithmetic.
cdef dict UNARY_ROWS = {name: row for row, name in enumerate(UNARY_NAMES)}
cdef tuple IN_PLACE_UFUNCS = (np.add, np.subtract, np.multiply, np.divide)


def install(given):
    """Receive `bind`, `general_call`, `make_plan`, `placement`, `BINARY` and `STORAGES`."""
    global policy, bind, storages, operators, between_arrays
    policy, bind, storages = given, given.bind, given.STORAGES
    operators = [given.BINARY[name] for name in BINARY_NAMES[:LESSER]]
    between_arrays = [bind(each.broadcasting, {}) for each in operators]


def observe(given):
    """Have `given(operation, outputs, start)` told of each operation that ends; None: stop."""
    global observer
    observer = given


def is_observed():
    """Say whether there is an observer."""
    return observer is not None


@cython.final
cdef class Output:
    """What a plan says of one output."""

    cdef int code, type_number
    cdef int rank  # -1 where the data decides.
    cdef Py_ssize_t dims[MAX_RANK]

    def __cinit__(self, shape, dtype):
        self.code, self.type_number = ALL_DTYPES.index(dtype), np.dtype(dtype).num
        self.rank = -1 if shape is None else min(len(shape), MAX_RANK)
        for axis in range(self.rank):
            self.dims[axis] = shape[axis]


@cython.final
cdef class Prepared:
    """A plan, with what every call reads from it in C."""

    cdef object plan, kernel
    cdef list outputs
    cdef tuple written
    cdef list kept  # For each gradient rule, the inputs that it serves and the values it reads.
    cdef tuple bare  # What all nodes that keep no value share, so the collector has less to visit.
    cdef PlannedLoop loop
    cdef bint shares_input

    def __cinit__(self, plan):
        self.shares_input = plan.shares_input
        self.plan, self.kernel, self.written = plan, plan.kernel, plan.written
        self.outputs = [Output(shape, dtype) for shape, dtype in plan.outputs]
        self.loop = planned_loop(plan, False)


def call(op, tuple args not None, dict kwargs not None):
    """Run an operator as `mx.nd` does. `kwargs` is used up."""
    for arg in args:
        if not isinstance(arg, Array):
            return policy.general_call(op, args, kwargs)
    for key in kwargs:
        if key in <frozenset>op.reserved:
            return policy.general_call(op, args, kwargs)
    if op.counts_inputs:
        kwargs.setdefault("num_args", len(args))
    operation = bind(op, kwargs)
    cdef list outputs = run(operation, args)
    if len(outputs) == 1:
        return outputs[0]
    visible = operation.num_visible
    return outputs[0] if visible == 1 else outputs[:visible]


def invoke(operation, inputs):
    """Run an operation on arrays or stand-ins, and return all its outputs, hidden ones too."""
    return run(operation, tuple(inputs))


def record(operation, inputs, outputs):
    """Put on the tape that `operation` gave `outputs`, which were obtained in some other way."""
    cdef tuple sources = tuple(inputs)
    if any_recorded(sources):
        prepared = prepare(operation, sources, outputs[0]._dialect, outputs[0]._context)
        put_on_tape(prepared, sources, list(outputs))


def plan_for(operation, inputs):
    """Return the plan by which `invoke` would run an operation on arrays."""
    return prepare(operation, tuple(inputs), inputs[0]._dialect, inputs[0]._context).plan


cdef inline list run(operation, tuple inputs):
    if observer is None:
        return execute(operation, inputs)
    notify, start = observer, perf_counter_ns()
    outputs = execute(operation, inputs)
    notify(operation, outputs, start)
    return outputs


cdef list execute(operation, tuple inputs):
    cdef Dialect dialect = None
    cdef Array result = None
    cdef list outputs
    if inputs and isinstance(inputs[0], Array):
        dialect, context = (<Array>inputs[0])._dialect, (<Array>inputs[0])._context
    if dialect is None:
        dialect, context = policy.placement(operation, inputs)
    cdef Prepared prepared = prepare(operation, inputs, dialect, context)
    if prepared.written:
        targets = [inputs[position] for position in prepared.written]
        outputs = write(targets, run_writing, prepared, inputs, dialect, context)
    else:
        operands = compacted(inputs)
        if prepared.loop is not None:
            result = run_planned(prepared.loop, operands[0], operands[len(operands) - 1])
        outputs = run_quietly(prepared, operands, dialect, context) if result is None else [result]
    if any_near_tape(inputs) and modes.recording and any_recorded(inputs):
        put_on_tape(prepared, inputs, outputs)
    return outputs


cdef inline tuple compacted(tuple inputs):
    """Return the inputs as kernels take them: contiguous."""
    for source in inputs:
        if isinstance(source, Array) and not (<Array>source).contiguous:
            return tuple([compact(<Array>x) if isinstance(x, Array) else x for x in inputs])
    return inputs


def run_writing(Prepared prepared not None, tuple inputs not None, Dialect dialect, context):
    """Run a kernel that writes to some inputs, and pass on what it wrote to copies of them."""
    cdef tuple operands = compacted(inputs)
    outputs = run_quietly(prepared, operands, dialect, context)
    for position in prepared.written:
        if operands[position] is not inputs[position]:
            inputs[position]._view[...] = operands[position]._view
    return outputs


cdef inline list run_quietly(Prepared prepared, tuple inputs, Dialect dialect, context):
    quiet = PyContext_Copy(QUIET)
    PyContext_Enter(quiet)
    try:
        return run_kernel(prepared, inputs, dialect, context)
    finally:
        PyContext_Exit(quiet)


cdef bytes signature(tuple inputs, Py_ssize_t mode):
    """Return the inputs' storages, dtypes and shapes as a key that is quick to make and hash.

    An `Array` is dense, which is the first of the storages.
    """
    cdef Py_ssize_t words = 1, axis, storage
    cdef cnp.ndarray view
    cdef Array array
    for source in inputs:
        if isinstance(source, Array):
            words += 1 + (<Array>source).rank
        else:
            words += 1 + (<cnp.ndarray?>source._view).ndim
    key = PyBytes_FromStringAndSize(NULL, words * sizeof(Py_ssize_t))
    cdef Py_ssize_t* word = <Py_ssize_t*>PyBytes_AS_STRING(key)
    word[0] = mode
    for source in inputs:
        word += 1
        if isinstance(source, Array):
            array = <Array>source
            word[0] = array.rank << 8 | array.code
            for axis in range(array.rank):
                word[1 + axis] = array.dims[axis]
        else:
            view = source._view
            storage = storages.index(source.stype)
            word[0] = view.ndim << 8 | storage << 5 | code_of(view)
            for axis in range(view.ndim):
                word[1 + axis] = view.shape[axis]
        word += word[0] >> 8
    return key


cdef Prepared prepare(operation, tuple inputs, Dialect dialect, context):
    cdef bint training = operation.reads_mode and modes.training
    cdef dict cache = operation.plans
    cdef Py_ssize_t device = context.device_typeid
    key = signature(inputs, device << 2 | dialect.least_rank << 1 | training)
    prepared = cache.get(key)
    if prepared is None:
        if len(cache) >= CACHE_SIZE:
            cache.clear()
        plan = policy.make_plan(operation, inputs, dialect.least_rank, training, context._device)
        prepared = cache[key] = Prepared(plan)
    return <Prepared>prepared


cdef list run_kernel(Prepared prepared, tuple inputs, Dialect dialect, context):
    views = tuple([
        numpy_view(<Array>source) if isinstance(source, Array) else source._view
        for source in inputs
    ])
    try:
        results = PyObject_CallObject(prepared.kernel, views)
    except ValueError as error:
        raise prepared.plan.failure(error) from error
    cdef Py_ssize_t position, count = len(prepared.outputs)
    if count == 1:
        return [wrap(owned(results, prepared, 0, inputs), dialect, context)]
    if len(results) != count:
        raise prepared.plan.miscount(results)
    return [
        wrap(owned(results[position], prepared, position, inputs), dialect, context)
        for position in range(count)
    ]


cdef object owned(result, Prepared prepared, Py_ssize_t position, tuple inputs):
    """Return a kernel's result in its planned dtype and shape, contiguous and apart from inputs."""
    cdef Output output = <Output>prepared.outputs[position]
    cdef cnp.ndarray values
    if (
        cnp.PyArray_CheckExact(result)
        and cnp.PyArray_ISCARRAY(<cnp.ndarray>result)
        and code_of(result) == output.code
    ):
        values = <cnp.ndarray>result
        if not prepared.shares_input and is_part_of(values, inputs):
            values = cnp.PyArray_NewCopy(values, cnp.NPY_CORDER)
    else:
        values = cnp.PyArray_FROM_OTF(
            result,
            output.type_number,
            cnp.NPY_ARRAY_CARRAY | cnp.NPY_ARRAY_FORCECAST | cnp.NPY_ARRAY_ENSUREARRAY
            | cnp.NPY_ARRAY_ENSURECOPY,
        )
    if values.ndim == output.rank and (
        output.rank == 0 or memcmp(values.shape, output.dims, output.rank * sizeof(Py_ssize_t)) == 0
    ):
        return values
    return prepared.plan.reshaped(values, position)


cdef inline bint is_part_of(cnp.ndarray values, tuple inputs) except -1:
    cdef char* data = cnp.PyArray_BYTES(values)
    cdef Array array
    for source in inputs:
        if isinstance(source, Array):
            array = <Array>source
            if array.data <= data < array.data + array.count * item_size(array.code):
                return True
    return False


cdef inline tuple entry_of(source):
    """Return the place on the tape from which an input's gradient flows on, or the constant."""
    if not isinstance(source, Array):
        return constant
    cdef tuple entry = (<Array>source).entry if (<Array>source)._base is None else source._entry
    return constant if entry is None or (<Node?>entry[0]).saved is None else entry


cdef inline bint any_near_tape(tuple inputs) except -1:
    for source in inputs:
        if isinstance(source, Array) and near_tape(<Array>source):
            return True
    return False


cdef inline bint any_recorded(tuple inputs) except -1:
    for source in inputs:
        if entry_of(source) is not constant:
            return True
    return False


cdef int put_on_tape(Prepared prepared, tuple inputs, list outputs) except -1:
    cdef Py_ssize_t count = len(inputs), position
    cdef tuple entries = tuple([entry_of(source) for source in inputs]), targets, reads
    cdef list values = None
    cdef Array output
    plan = prepared.plan
    if prepared.kept is None:
        prepared.kept = [(derivative.targets, derivative.reads) for derivative in plan.derivatives]
        prepared.bare = plan, [None] * (count + len(outputs))
    if plan.data_dependent:
        plan = plan.settled(outputs)
    for targets, reads in prepared.kept:
        for position in targets:
            if entries[position] is not constant:
                break
        else:
            continue
        if reads and values is None:
            values = [None] * (count + len(outputs))
        for position in reads:
            if values[position] is None:
                value = inputs[position] if position < count else outputs[position - count]
                values[position] = held(<Array>value) if isinstance(value, Array) else value
    if values is not None or plan is not prepared.plan:
        saved = plan, values or prepared.bare[1]
    else:
        saved = prepared.bare
    node = Node.__new__(Node, plan.operation, entries, None, None, saved)
    for trace in <tuple?>modes.traces:
        trace.note(node, inputs)
    for position in range(len(outputs)):
        output = <Array?>outputs[position]
        output.entry = (node, position)
        if output._base is not None:
            output._edition = output._base._edition
    return 0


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
