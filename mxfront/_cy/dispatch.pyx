"""A call's way to its kernel or to a small loop, and the hook that records it on the tape.

Rare cases and errors go to the `policy` that `install` hands down, or to methods that the array
class supplies: `_combine`, `_combine_in_place`, `_apply` and `_only_element`.
"""

cimport cython
cimport numpy as cnp
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.object cimport PyObject_CallObject
from libc.string cimport memcmp, memcpy

from mxfront._cy.array cimport (
    MAX_RANK,
    Array,
    Dialect,
    code_of,
    compact,
    item_size,
    near_tape,
    numpy_view,
    wrap,
)

from time import perf_counter_ns

import numpy as np

from mxfront._cy.array import write
from mxfront._core.dtypes import ALL_DTYPES
from mxfront._core.modes import QUIET as _QUIET
from mxfront._core.modes import modes as _modes

include "small_loops.pxi"

cdef extern from "Python.h":
    object PyContext_Copy(object context)
    int PyContext_Enter(object context) except -1
    int PyContext_Exit(object context) except -1

cnp.import_array()

CACHE_SIZE = 256  # Plans for each operation.

cdef object modes = _modes
cdef object QUIET = _QUIET
cdef object policy = None
cdef object bind = None
cdef object stand_in_type = None
cdef tuple storages = None
cdef object observer = None
cdef list operators = None, between_arrays = None  # For each row of arithmetic.


def install(given):
    """Receive `bind`, `general_call`, `make_plan`, `placement`, `StandIn`, `BINARY`, `STORAGES`."""
    global policy, bind, stand_in_type, storages, operators, between_arrays
    policy, bind, storages = given, given.bind, given.STORAGES
    stand_in_type = given.StandIn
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
    cdef bint shares_input, is_self_contained

    def __cinit__(self, plan):
        self.shares_input = plan.shares_input
        self.plan, self.kernel, self.written = plan, plan.kernel, plan.written
        self.outputs = [Output(shape, dtype) for shape, dtype in plan.outputs]
        self.loop = planned_loop(plan, False)


def call(op, tuple args not None, dict kwargs not None):
    """Run an operator as `mx.nd` does. `kwargs` is used up."""
    for arg in args:
        if not (isinstance(arg, Array) or type(arg) is stand_in_type):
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


def plan_for(operation, inputs):
    """Return the plan by which `invoke` would run an operation on arrays."""
    return prepare(operation, tuple(inputs), inputs[0]._dialect, inputs[0]._context).plan


def situation(inputs):
    """Return a key for all that decides how a graph runs on some arrays, or else None."""
    cdef tuple arrays = tuple(inputs)
    if not arrays or modes.scopes:
        return None
    cdef bint is_recording = modes.recording
    cdef Py_ssize_t words = 3
    cdef Array array
    for each in arrays:
        if not isinstance(each, Array):
            return None
        words += 2 + (<Array>each).rank
    context = (<Array>arrays[0])._context
    cdef Py_ssize_t[3] head = [is_recording, context.device_typeid, context.device_id]
    head[0] |= bool(modes.training) << 1
    key = PyBytes_FromStringAndSize(NULL, words * sizeof(Py_ssize_t))
    cdef Py_ssize_t* word = <Py_ssize_t*>PyBytes_AS_STRING(key)
    memcpy(word, head, sizeof(head))
    word += 3
    for each in arrays:
        array = <Array>each
        words -= 2 + array.rank
        if words < 3:  # Another thread has replaced one.
            return None
        word[0], word[1] = <Py_ssize_t><PyObject*>array._dialect, array.rank << 8 | array.code << 1
        memcpy(word + 2, array.dims, array.rank * sizeof(Py_ssize_t))
        following = word + 2 + array.rank
        word[1] |= is_recording and entry_of(array) is not constant
        word = following
    return key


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


include "taping.pxi"
include "signs.pxi"
