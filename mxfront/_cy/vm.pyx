"""The instruction loop, with frames of its own. `_py/vm.py` documents the interface."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_GET_ITEM, PyList_GET_SIZE, PyList_SET_ITEM
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.number cimport PyNumber_InPlaceAdd, PyNumber_InPlaceMultiply, PyNumber_InPlaceSubtract
from cpython.object cimport Py_GE, PyObject_CallObject, PyObject_RichCompare
from cpython.ref cimport Py_INCREF, Py_XDECREF, Py_XINCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM

from mxfront._cy.array cimport FLOAT32, FLOAT64, Array, Dialect

import operator
from functools import partial
from time import sleep

from mxfront._core.errors import MXNetError

include "small_loops.pxi"

CACHE_SIZE = 64  # Versions of one segment.

# In the order of Py_LT to Py_GE.
cdef tuple COMPARISONS = tuple([getattr(operator, name) for name in "lt le eq ne gt ge".split()])
cdef tuple COUNTING = (*COMPARISONS, operator.add)

cdef enum:  # Those of `_opcodes.Opcode`.
    OPERATE = 0
    APPLY = 1
    HAS_TAG = 4
    JUMP = 5
    JUMP_UNLESS = 6
    SPLIT = 7
    CALL = 8
    TAIL_CALL = 9
    RETURN = 10
    LOAD = 11
    MOVE = 12

cdef enum:
    CALLS_PER_PAUSE = 1 << 14  # How often other threads and signal handlers get their turn.


@cython.final
cdef class Numbers:
    """Integers where C can reach them."""

    cdef Py_ssize_t* items
    cdef Py_ssize_t count

    def __cinit__(self, values):
        self.items = <Py_ssize_t*>PyMem_Malloc(len(values) * sizeof(Py_ssize_t))
        if self.items == NULL:
            raise MemoryError
        for value in values:
            self.items[self.count] = value
            self.count += 1

    def __dealloc__(self):
        PyMem_Free(self.items)


ctypedef object (*Update)(object, object)


cdef Update update_for(sign) except? NULL:
    if sign is operator.iadd:
        return PyNumber_InPlaceAdd
    if sign is operator.isub:
        return PyNumber_InPlaceSubtract
    if sign is operator.imul:
        return PyNumber_InPlaceMultiply
    return NULL


@cython.final
cdef class Step:
    """An instruction, decoded."""

    cdef int opcode
    cdef Py_ssize_t destination
    cdef Segment segment
    # Where the fallback is one of COUNTING with a fixed left operand: which, and that operand.
    cdef int counting
    cdef object count_by
    cdef object instruction, operand, fallback, spelt
    cdef Dialect dialect
    cdef bint alike
    cdef Numbers sources, targets, expired
    cdef PlannedLoop loop
    cdef Update update  # Where the operand is `+=` or the like: the same, as a function in C.

    def __cinit__(self, instruction):
        self.instruction, self.opcode = instruction, instruction.opcode
        self.operand, self.fallback = instruction.operand, instruction.fallback
        self.dialect = instruction.dialect
        self.spelt, self.alike = instruction.spelt, instruction.alike
        self.sources = Numbers(instruction.sources)
        self.targets = Numbers(instruction.targets)
        self.expired = Numbers(instruction.expired)
        if self.opcode in (JUMP, JUMP_UNLESS):
            self.destination = self.operand
        elif self.opcode in (SPLIT, CALL, TAIL_CALL):
            self.segment = <Segment?>self.operand
        elif self.opcode == APPLY and self.sources.count == 2:
            self.update = update_for(self.operand)
        self.counting = -1
        if isinstance(self.fallback, partial) and self.fallback.func in COUNTING:
            self.counting, self.count_by = COUNTING.index(self.fallback.func), self.fallback.args[0]
        self.loop = instruction.plan and planned_loop(instruction.plan, True)


@cython.final
cdef class Version:
    """A segment's steps for one signature: each value's dtype, rank, dialect and sizes, or -1."""

    cdef Numbers signature
    cdef list steps


@cython.final
cdef class Segment:
    """A stretch of a function, compiled for the arrays' types in the registers it `reads`."""

    cdef readonly tuple reads
    cdef readonly Py_ssize_t size, compilations, hits
    cdef readonly bint part
    cdef object compile
    cdef Numbers places
    cdef list versions  # The latest last.

    def __cinit__(self, tuple reads, Py_ssize_t size, bint part, compile):
        self.reads, self.size, self.part, self.compile = reads, size, part, compile
        self.places, self.versions = Numbers(reads), []


cdef int no_such_register() except -1:  # Apart, so that the C compiler inlines its callers.
    raise IndexError("no such register")


cdef inline PyObject* held(list registers, Py_ssize_t register) except NULL:
    if <size_t>register >= <size_t>PyList_GET_SIZE(registers):
        no_such_register()
    return PyList_GET_ITEM(registers, register)


cdef inline int hold(list registers, Py_ssize_t register, PyObject* value) except -1:
    cdef PyObject* old = held(registers, register)
    Py_XINCREF(value)
    PyList_SET_ITEM(registers, register, <object>value)
    Py_XDECREF(old)
    return 0


cdef inline bint fits(Version version, Numbers places, list registers) except -1:
    cdef const Py_ssize_t* word = version.signature.items
    cdef Py_ssize_t index, axis
    cdef PyObject* value
    for index in range(places.count):
        value = held(registers, places.items[index])
        if type(<object>value) is int or not isinstance(<object>value, Array):
            if word[0] != -1:
                return False
            word += 1
            continue
        if word[0] != (<Array>value).code or word[1] != (<Array>value).rank:
            return False
        if word[2] != <Py_ssize_t><PyObject*>(<Array>value)._dialect:
            return False
        for axis in range(word[1]):
            if word[3 + axis] != (<Array>value).dims[axis]:
                return False
        word += 3 + word[1]
    return True


cdef inline list steps_for(Segment segment, list registers):
    cdef Py_ssize_t index
    cdef PyObject* version
    for index in range(PyList_GET_SIZE(segment.versions) - 1, -1, -1):
        version = PyList_GET_ITEM(segment.versions, index)
        if fits(<Version>version, segment.places, registers):
            segment.hits += 1
            return (<Version>version).steps
    return new_steps(segment, registers)


cdef list new_steps(Segment segment, list registers):
    values = [registers[register] for register in segment.reads]
    words = []
    for value in values:
        if isinstance(value, Array):
            words += ((<Array>value).code, value.ndim, id(value._dialect), *value.shape)
        else:
            words.append(-1)
    cdef Version version = Version()
    version.signature = Numbers(words)
    version.steps = [Step(instruction) for instruction in segment.compile(values)]
    segment.versions = [*segment.versions[1 - CACHE_SIZE:], version]
    segment.compilations += 1
    return version.steps


cdef inline list new_registers(list blank, Py_ssize_t size, list old, Numbers sources):
    """Return a function's registers, which start with its arguments: `blank`, if it will do."""
    cdef Py_ssize_t index
    if blank is None or len(blank) < size:
        blank = [None] * size
    for index in range(sources.count):
        hold(blank, index, held(old, sources.items[index]))
    return blank


cdef inline int clear(list registers) except -1:
    cdef Py_ssize_t index
    for index in range(PyList_GET_SIZE(registers)):
        if PyList_GET_ITEM(registers, index) != <PyObject*>None:
            hold(registers, index, <PyObject*>None)
    return 0


cdef inline tuple gathered(list registers, Numbers sources):
    cdef tuple values = PyTuple_New(sources.count)
    cdef Py_ssize_t index
    for index in range(sources.count):
        value = registers[sources.items[index]]
        Py_INCREF(value)
        PyTuple_SET_ITEM(values, index, value)
    return values


cdef inline int release(list registers, Numbers expired) except -1:
    cdef Py_ssize_t index
    for index in range(expired.count):
        hold(registers, expired.items[index], <PyObject*>None)
    return 0


cdef inline int store(list registers, Numbers targets, Py_ssize_t index, value) except -1:
    if targets.items[index] >= 0:
        hold(registers, targets.items[index], <PyObject*>value)
    return 0


cdef inline bint is_true(value) except -1:
    if type(value) is bool:
        return value is True
    if isinstance(value, Array) and (<Array>value).count == 1 and (<Array>value).code == FLOAT32:
        return (<float*>(<Array>value).data)[0] != 0
    if isinstance(value, Array) and (<Array>value).count == 1 and (<Array>value).code == FLOAT64:
        return (<double*>(<Array>value).data)[0] != 0
    return bool(value)


cdef inline bint has_dialect(PyObject* value, Dialect dialect) noexcept:
    if not isinstance(<object>value, Array) or (<Array>value)._dialect is None:
        return False
    if dialect is None:
        return (<Array>value)._dialect.least_rank
    return (<Array>value)._dialect is dialect


cdef inline object on_loop(Step step, list registers):
    """Return the result of a step's loop, or None unless the inputs are as planned."""
    cdef PyObject* first = held(registers, step.sources.items[0])
    cdef PyObject* last = held(registers, step.sources.items[step.sources.count - 1])
    if not has_dialect(first, step.dialect):
        return None
    if first != last and not has_dialect(last, step.dialect):
        return None
    return run_planned(step.loop, <object>first, <object>last)


cdef inline object on_counter(Step step, value):
    """Return the result for a Python integer, as a loop counts with, or else None."""
    if type(value) is not int:
        return None
    if step.counting > Py_GE:
        return step.count_by + value
    return PyObject_RichCompare(step.count_by, value, step.counting)


cdef inline object applied(Step step, list registers):
    """Call a step's function. With few arguments, that needs no tuple."""
    cdef Py_ssize_t count = step.sources.count
    if not 1 <= count <= 2:
        values = gathered(registers, step.sources)
        release(registers, step.expired)
        return PyObject_CallObject(step.operand, values)
    first = <object>held(registers, step.sources.items[0])
    last = <object>held(registers, step.sources.items[count - 1])
    release(registers, step.expired)
    if step.update != NULL:
        return step.update(first, last)
    return step.operand(first) if count == 1 else step.operand(first, last)


cdef inline bint are_floats(tuple values) except -1:
    """Say whether one or two values are float arrays of one dtype, of `mx.np`, and not empty."""
    if not (isinstance(values[0], Array) and isinstance(values[-1], Array)):
        return False
    cdef Array first = <Array>values[0], last = <Array>values[-1]
    if first.code != last.code or first._dialect is not last._dialect:
        return False
    if first._dialect.strided_views:
        return False
    return first.count > 0 and (first.code == FLOAT32 or first.code == FLOAT64)


cdef int operate(Step step, list registers, invoke, watcher) except -1:
    cdef tuple values = gathered(registers, step.sources)
    cdef Py_ssize_t index
    cdef list results
    cdef bint is_spelt = step.spelt is not None and not (step.alike and are_floats(values))
    release(registers, step.expired)
    try:
        for value in values:
            if not isinstance(value, Array):
                results = [PyObject_CallObject(step.spelt or step.fallback, values)]
                break
            if is_spelt and (<Array>value)._dialect.bool_comparisons:
                results = [PyObject_CallObject(step.spelt, values)]
                break
        else:
            results = invoke(step.operand, values)
            PyErr_CheckSignals()
    except MXNetError as error:
        raise step.instruction.failure(error) from error.__cause__
    if watcher is not None:
        watcher(step.instruction.node, values, results)
    for index in range(min(step.targets.count, len(results))):
        store(registers, step.targets, index, results[index])
    return 0


@cython.wraparound(False)
def run(Segment entry not None, args, policy, watcher, bint direct, bint takes=False):
    """Call the function that starts with `entry`, and return its results."""
    cdef list registers = [*args, *[None] * (entry.size - len(args))], blank = None, following
    cdef list steps = steps_for(entry, registers), frames = []
    cdef Py_ssize_t position = 0, tail_calls = 0, calls = 0, index
    cdef Py_ssize_t max_depth = policy.MAX_DEPTH, max_tail_calls = policy.MAX_TAIL_CALLS
    cdef Step step
    cdef Segment callee
    cdef tuple values
    invoke = policy.invoke
    if takes:
        args.clear()
    while True:
        step = <Step>steps[position]
        position += 1
        if step.opcode == OPERATE:
            result = None
            if step.loop is not None and direct:
                result = on_loop(step, registers)
            elif step.counting >= 0 and watcher is None:
                result = on_counter(step, <object>held(registers, step.sources.items[0]))
            if result is None:
                operate(step, registers, invoke, watcher)
            else:
                release(registers, step.expired)
                store(registers, step.targets, 0, result)
                result = None
        elif step.opcode <= HAS_TAG:
            store(registers, step.targets, 0, applied(step, registers))
        elif step.opcode == LOAD:
            store(registers, step.targets, 0, step.operand)
        elif step.opcode == MOVE:
            result = <object>held(registers, step.sources.items[0])
            release(registers, step.expired)
            store(registers, step.targets, 0, result)
            result = None
        elif step.opcode == JUMP:
            position = step.destination
        elif step.opcode == JUMP_UNLESS:
            if not is_true(<object>held(registers, step.sources.items[0])):
                position = step.destination
        elif step.opcode == SPLIT:
            steps, position = steps_for(step.segment, registers), 0
        elif step.opcode == RETURN:
            values = gathered(registers, step.sources)
            if not frames:
                return list(values)
            steps, position, registers, tail_calls = frames.pop()
            step = <Step>steps[position - 1]
            for index in range(step.targets.count):
                store(registers, step.targets, index, values[index])
            values = None
        else:
            callee = step.segment
            following = new_registers(blank, callee.size, registers, step.sources)
            if step.opcode == CALL:
                release(registers, step.expired)
                frames.append((steps, position, registers, tail_calls))
                blank, tail_calls = None, 0
            else:
                clear(registers)
                blank = registers
                tail_calls += not callee.part
            if len(frames) > max_depth or tail_calls > max_tail_calls:
                raise policy.too_deep(step.instruction)
            registers, following = following, None
            steps, position = steps_for(callee, registers), 0
            calls += 1
            if calls % CALLS_PER_PAUSE == 0:
                sleep(0)
                PyErr_CheckSignals()
