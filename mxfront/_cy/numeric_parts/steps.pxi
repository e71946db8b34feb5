# Part of `numeric`: what each of a program's instructions does. `_vm.numeric.steps` lists them.

from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from cpython.slice cimport PySlice_New
from libc cimport math as libm

import math

cdef extern from "<math.h>":  # The counterparts of `MATH`.
    """
    static double (*const mx_real_functions[])(double) = {
        sqrt, exp, log, sin, cos, tan, tanh, atan, fabs
    };
    """
    double (*REAL_FUNCTIONS "mx_real_functions"[9])(double) noexcept nogil

cdef enum:  # Those of `Kind`.
    DO_BINARY, DO_AUGMENTED, DO_IN_PLACE, DO_UNARY, DO_GET, DO_SET, DO_LIBRARY, DO_METHOD
    DO_BUILTIN, DO_MATH, DO_TUPLE, DO_APPLY, DO_MOVE, DO_JUMP, DO_JUMP_UNLESS, DO_JUMP_IF
    DO_CALL, DO_TAIL_CALL, DO_RETURN

cdef enum:  # The routes of a sign, by the tags that it met last. Any other is the step's own kind.
    ADD_REALS = DO_RETURN + 1
    SUBTRACT_REALS, MULTIPLY_REALS, DIVIDE_REALS, COMPARE_REALS
    ADD_INTEGERS, SUBTRACT_INTEGERS, COMBINE_INTEGERS, COMPARE_INTEGERS
    LINK_REALS  # Arithmetic on doubles of which one varies.

cdef enum:  # The rows of `BUILTINS`.
    LEN, RANGE, TO_INT, TO_FLOAT, TO_BOOL, NOT, MIN, MAX, FLOOR, CEIL

cdef enum:  # The roles of instructions, for a journal. A blind one reads no array's elements.
    OTHER, BLIND, SUM, MEAN, NORM, DOT, COPY, ARRAY, AS_ARRAY

cdef dict ROLES = {
    "sum": SUM, "mean": MEAN, "norm": NORM, "dot": DOT, "matmul": DOT, "copy": COPY,
    "array": ARRAY, "asarray": AS_ARRAY,
}
cdef tuple BLIND_NAMES = ("shape", "size", "ndim", "tuple", "list", "append", "unpack", "sequence")

BUILTINS = (len, range, int, float, bool, operator.not_, min, max, math.floor, math.ceil)
MATH = (
    math.sqrt, math.exp, math.log, math.sin, math.cos, math.tan, math.tanh, math.atan, math.fabs
)
SIGN_FUNCTIONS = tuple([(<Sign>sign).function for sign in SIGNS])


cdef struct Instruction:
    int kind, target, first, second, count
    int route, tags, result  # How it last went, for sources of which tags, to which tag.
    int detail  # A row of some table; the items of a key that are slices; a place to go.
    bint defers
    int role
    uint64_t expired  # A bit for each source that nothing reads later.
    int* sources  # Those of a call are followed by its targets.
    PyObject* function  # It does the same for any objects.
    PyObject* ours  # The `Function` that a method is for our arrays.
    PyObject* keywords


def fusion_of(function):
    """Say whether a function takes pending operands, and whether it gives one."""
    if not isinstance(function, Function):
        return False, False
    cdef Shortcut shortcut = (<Function>function).shortcut
    takes = shortcut == by_ufunc or shortcut == by_where
    return takes or shortcut == by_reduction, takes or shortcut == by_outer


def method_named(str name):
    """Return the `Function` that is a method of our arrays, or None."""
    method = getattr(dialect.array_type, name, None)
    return method if isinstance(method, Function) else None


cdef inline bint holds_array(const Value* value) noexcept:
    return value.tag == OBJECT and value.it.thing.ob_type == array_type


cdef inline bint holds_elements(const Value* value) noexcept:
    return holds_array(value) or (value.tag == OBJECT and is_pending(value.it.thing))


cdef inline bint are_operands(const Value* a, const Value* b) noexcept:
    """Say whether a sign on two values is the business of our arrays."""
    if holds_elements(a):
        return HOMES[b.tag] != NOWHERE or holds_elements(b)
    return HOMES[a.tag] != NOWHERE and holds_elements(b)


cdef tuple arguments(const Instruction* step, const Value* registers, int count, bint lazily):
    cdef tuple values = PyTuple_New(count)
    cdef const Value* source
    for position in range(count):
        source = &registers[step.sources[position]]
        value = lazily_boxed(source) if lazily else boxed(source)
        Py_INCREF(value)
        PyTuple_SET_ITEM(values, position, value)
    return values


cdef object applied(const Instruction* step, const Value* registers):
    return (<object>step.function)(*arguments(step, registers, step.count, False))


cdef object sign_of_arrays(const Instruction* step, Value* registers):
    cdef Value* a = &registers[step.first]
    cdef Value* b = &registers[step.second]
    if not are_operands(a, b):
        return applied(step, registers)
    left, right = lazily_boxed(a), lazily_boxed(b)
    if step.kind == DO_IN_PLACE and holds_elements(a):
        target = <Array>settled(left)
        if (is_followed(target) or is_varying(right)) and stays_alike(step.detail, target, right):
            if recorded_update(step.detail, target, right):
                return target
        return in_place(step.detail, target, right)
    if step.kind == DO_AUGMENTED and holds_elements(a):
        if not stays_alike(step.detail, left, right):
            return applied(step, registers)
    release(step, registers)
    if step.detail == POWER and b.tag == WEAK_INT and 2 < b.it.whole <= 4:
        result = small_power(left, b.it.whole, step.defers)
        if result is not None:
            return result
    return binary(step.detail, left, right, step.defers, True)


cdef bint stays_alike(int row, target, other) except -1:
    """Say whether a sign's result is sure to have the dtype and the shape of its left operand."""
    cdef Operand operands[2]
    cdef Shape shape
    if not (read_any(target, &operands[0]) and read_any(other, &operands[1])):
        return False
    shape.rank, shape.count = 0, 1
    if row == MATMUL or operands[0].source == NULL or not stretch_by(&shape, operands[0].source):
        return False
    cdef Py_ssize_t count = shape.count, rank = shape.rank
    if operands[1].source != NULL and not stretch_by(&shape, operands[1].source):
        return False
    cdef Loop loop = loop_of_sign(row, operands)
    if loop.kernel == NULL or loop.code != operands[0].kind:
        return False
    return shape.count == count and shape.rank == rank


cdef object small_power(base, int64_t exponent, bint defers):
    """Return a cube or a fourth power of floats by products, at a twentieth of the cost."""
    cdef Operand operand
    if not read_any(base, &operand) or operand.kind > FLOAT64 or operand.source == NULL:
        return None
    square = binary(MULTIPLY, base, base, True)
    return binary(MULTIPLY, square, base if exponent == 3 else square, defers)


cdef inline void release(const Instruction* step, Value* registers) noexcept:
    cdef uint64_t expired = step.expired
    cdef const int* source = step.sources
    while expired:
        if expired & 1:
            empty(&registers[source[0]])
        expired >>= 1
        source += 1


cdef inline bint holds_index(const Value* value) noexcept:
    return value.tag == WEAK_INT or (value.tag < WEAK_INT and is_integer(value.tag))


cdef inline char* element_for(const Instruction* step, const Value* registers, int first) noexcept:
    """Like `any_element_for`, of an array that is off the tape."""
    if near_tape(<Array>registers[step.first].it.thing):
        return NULL
    return any_element_for(step, registers, first)


cdef inline char* any_element_for(const Instruction* step, const Value* registers,
                                  int first) noexcept:
    """Return the element of our array that a key names by a valid integer for each axis."""
    cdef PyObject* array = registers[step.first].it.thing
    cdef char* data = (<Array>array).data
    cdef const Value* index
    cdef Py_ssize_t position
    if step.detail or (<Array>array).rank != step.count - first:
        return NULL
    for axis in range(step.count - first):
        index = &registers[step.sources[first + axis]]
        position = index.it.whole
        if not (holds_index(index) and within(&position, (<Array>array).dims[axis])):
            return NULL
        data += position * (<Array>array).steps[axis]
    return data


cdef inline bint read_bound(const Value* value, Py_ssize_t* bound, Py_ssize_t otherwise) noexcept:
    bound[0] = otherwise if value.tag == NONE else value.it.whole
    return value.tag == NONE or holds_index(value)


cdef bint select_by(const Instruction* step, const Value* registers, int first, Array array,
                    Block* block) except -1:
    """Like `select`, for a key in registers whose slices go forwards."""
    cdef const int* source = step.sources + first
    cdef Py_ssize_t start, stop, stride, size
    cdef int axis = 0, slices = step.detail
    if not array.count or array.rank + step.count > MAX_RANK:
        return False
    block.data, block.rank, block.count, block.expanded = array.data, 0, 1, False
    while source < step.sources + step.count:
        if not slices & 1 and registers[source[0]].tag == NONE:
            add_axis(block, 1, 0)
        elif axis == array.rank or not read_bound(&registers[source[0]], &start, 0):
            return False
        else:
            size = array.dims[axis]
            if slices & 1:
                if not read_bound(&registers[source[1]], &stop, size):
                    return False
                if not read_bound(&registers[source[2]], &stride, 1) or not 0 < stride <= size:
                    return False
                size = PySlice_AdjustIndices(size, &start, &stop, stride)
                if not size:
                    return False
                add_axis(block, size, stride * array.steps[axis])
                source += 2
            elif not within(&start, size):
                return False
            block.data += start * array.steps[axis]
            axis += 1
        source += 1
        slices >>= 1
    for axis in range(axis, array.rank):
        add_axis(block, array.dims[axis], array.steps[axis])
    return True


cdef object key_of(const Instruction* step, const Value* registers, int first):
    cdef const int* source = step.sources + first
    cdef int slices = step.detail
    items = []
    while source < step.sources + step.count:
        item = boxed(&registers[source[0]])
        if slices & 1:
            item = PySlice_New(item, boxed(&registers[source[1]]), boxed(&registers[source[2]]))
            source += 2
        items.append(item)
        source += 1
        slices >>= 1
    return items[0] if len(items) == 1 else tuple(items)


cdef object part_of(const Instruction* step, const Value* registers):
    cdef Block block
    cdef const Value* data = &registers[step.first]
    if holds_array(data) and select_by(step, registers, 1, <Array>data.it.thing, &block):
        array = <Array>data.it.thing
        part = recorded_part(array, &block) if is_followed(array) else part_at(array, &block)
        if part is not None:
            return part
    if step.count == 2:
        return boxed(data)[boxed(&registers[step.second])]
    return boxed(data)[key_of(step, registers, 1)]


cdef int write_part(const Instruction* step, const Value* registers) except -1:
    cdef Block block
    cdef const Value* data = &registers[step.first]
    value = lazily_boxed(&registers[step.second])
    if not holds_array(data):
        boxed(data)[key_of(step, registers, 2)] = settled(value)
        return 0
    cdef Array array = <Array>data.it.thing
    if not array._readonly and select_by(step, registers, 2, array, &block):
        if is_followed(array) or is_varying(value):
            if recorded_assignment(array, &block, settled(value)):
                return 0
        elif assign_to(array, &block, value):
            return 0
    return assign(array, key_of(step, registers, 2), value)


cdef object by_library(const Instruction* step, const Value* registers, function):
    """Call a function whose last sources are the values of its keywords."""
    cdef tuple keywords = <tuple>step.keywords
    cdef int count = step.count - len(keywords)
    cdef dict named = None
    if keywords:
        named = {
            keywords[position]: boxed(&registers[step.sources[count + position]])
            for position in range(len(keywords))
        }
    if not isinstance(function, Function):
        return function(*arguments(step, registers, count, False), **(named or {}))
    cdef Function ours = <Function>function
    return ours.run(arguments(step, registers, count, ours.shortcut != NULL), named, step.defers)


cdef inline void run_on_doubles(const Instruction* step, const double* first, const double* second,
                                double* result) noexcept:
    cdef char* args[3]
    cdef Py_ssize_t[3] strides = [8, 8, 8]
    cdef Py_ssize_t one = 1
    args[0], args[1] = <char*>first, <char*>second
    args[step.count] = <char*>result
    (<Loop>step.ours).kernel(args, &one, strides, (<Loop>step.ours).data)


cdef inline bint ufunc_of_reals(const Instruction* step, const Value* registers,
                                Value* result) noexcept:
    """Run a ufunc's loop on one or two doubles, and say whether the result is an ordinary one."""
    for position in range(step.count):
        if registers[step.sources[position]].tag not in (FLOAT64, WEAK_FLOAT):
            return False
    result.tag = FLOAT64
    run_on_doubles(
        step, &registers[step.first].it.real, &registers[step.second].it.real, &result.it.real
    )
    return DBL_MIN <= fabs(result.it.real) <= DBL_MAX and not elements_are_arrays


cdef Loop loop_for_reals(function, int count):
    """Return the loop that a call with so many doubles runs, if it gives a double."""
    if not isinstance(function, Function) or (<Function>function).shortcut != by_ufunc:
        return None
    cdef Loops loops = <Loops>(<Function>function).detail
    if loops.count != count:
        return None
    cdef Loop loop = loops.get(FLOAT64, FLOAT64 if count == 2 else 0)
    return loop if loop.kernel != NULL and loop.code == FLOAT64 else None


cdef inline bint whole_of(double real, Value* result) noexcept:
    if not fabs(real) < EXACT:
        return False
    result.tag, result.it.whole = WEAK_INT, <int64_t>real
    return True


@cython.cdivision(True)
cdef bint new_span(const Instruction* step, const Value* registers, Value* result) except -1:
    cdef int64_t[3] bounds = [0, 0, 1]
    cdef const Value* given
    for position in range(step.count):
        given = &registers[step.sources[position]]
        if step.count > 3 or not (holds_index(given) and is_exact(given)):
            return False
        bounds[position + (step.count == 1)] = given.it.whole
    if not bounds[2]:
        return False
    cdef Span span = Span.__new__(Span)
    span.start, span.stop, span.step = bounds[0], bounds[1], bounds[2]
    cdef int64_t reach = span.stop - span.start if span.step > 0 else span.start - span.stop
    cdef int64_t stride = span.step if span.step > 0 else -span.step
    span.length = max(reach if stride == 1 else (reach + stride - 1) // stride, 0)
    Py_INCREF(span)
    result.tag, result.it.thing = OBJECT, <PyObject*>span
    return True


cdef inline bint by_builtin(const Instruction* step, const Value* registers,
                            Value* result) except -1:
    """Do what one of Python's functions does with numbers or a range, or return False."""
    cdef const Value* first = &registers[step.first]
    cdef int row = step.detail, home = HOMES[first.tag]
    if row == RANGE:
        return new_span(step, registers, result)
    if row == MIN or row == MAX:
        for position in range(1, step.count):
            other = &registers[step.sources[position]]
            if not compute(LESS if row == MIN else GREATER, other, first, result):
                return False
            first = other if result.it.whole else first
        result[0] = first[0]
        return step.count > 1
    if step.count != 1:
        return False
    if row == LEN:
        if first.tag != OBJECT or first.it.thing.ob_type != <PyTypeObject*>Span:
            return False
        result.tag, result.it.whole = WEAK_INT, (<Span>first.it.thing).length
    elif row == NOT or row == TO_BOOL:
        result.tag, result.it.whole = WEAK_BOOL, is_true(first) == (row == TO_BOOL)
    elif home != IN_WHOLE and home != IN_REAL:
        return False
    elif row == TO_FLOAT:
        result.tag, result.it.real = WEAK_FLOAT, real_of(first)
    else:
        real = real_of(first)
        real = floor(real) if row == FLOOR else libm.ceil(real) if row == CEIL else real
        return whole_of(real, result)
    return True
