# Part of `numeric`: the loop that runs a program from `_vm.numeric`, with frames of its own.

from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Realloc

cdef enum:
    TURNS_PER_PAUSE = 1 << 16  # How often other threads and signal handlers get their turn.
    TURNS_PER_OBJECT = 1 << 8  # What an instruction on objects counts for.


cdef struct Procedure:
    int start, size
    Value* initial  # Its registers at a call: the constants, and otherwise None.


cdef struct Frame:
    Instruction* call
    Py_ssize_t base, tail_calls


cdef void* resized(void* memory, Py_ssize_t size) except NULL:
    memory = PyMem_Realloc(memory, size + 1)
    if memory == NULL:
        raise MemoryError
    return memory


@cython.final
@cython.no_gc
cdef class Stack:
    """The registers and the frames of one run."""

    cdef Value* values
    cdef Frame* frames
    cdef Py_ssize_t size, room, depth, most_frames

    def __dealloc__(self):
        self.cut(0)
        PyMem_Free(self.values)
        PyMem_Free(self.frames)

    cdef int grow(self, const Procedure* procedure) except -1:
        if self.size + procedure.size > self.room:
            room = 2 * (self.size + procedure.size)
            self.values, self.room = <Value*>resized(self.values, room * sizeof(Value)), room
        for position in range(procedure.size):
            self.values[self.size + position] = retained(&procedure.initial[position])
        self.size += procedure.size
        return 0

    cdef inline void cut(self, Py_ssize_t size) noexcept:
        while self.size > size:
            self.size -= 1
            empty(&self.values[self.size])

    cdef inline int push(self, Frame frame) except -1:
        if self.depth == self.most_frames:
            self.frames = <Frame*>resized(self.frames, (2 * self.depth + 8) * sizeof(Frame))
            self.most_frames = 2 * self.depth + 8
        self.frames[self.depth] = frame
        self.depth += 1
        return 0


@cython.final
cdef class Program:
    """Instructions, and for each procedure its start, its size and its constants by register.

    `limits` has `MAX_DEPTH`, `MAX_TAIL_CALLS`, and `too_deep`, which gives the error for a name.
    """

    cdef Instruction* code
    cdef Procedure* procedures
    cdef Py_ssize_t length, procedure_count, max_depth, max_tail_calls
    cdef list kept  # What the instructions and the constants borrow.
    cdef object too_deep

    def __cinit__(self, list instructions, list procedures, limits):
        cdef Procedure* procedure
        self.code = <Instruction*>zeroed(len(instructions), sizeof(Instruction))
        self.procedures = <Procedure*>zeroed(len(procedures), sizeof(Procedure))
        self.length, self.procedure_count = len(instructions), len(procedures)
        self.kept, self.too_deep = [instructions, procedures], limits.too_deep
        self.max_depth, self.max_tail_calls = limits.MAX_DEPTH, limits.MAX_TAIL_CALLS
        for position, instruction in enumerate(instructions):
            self.decode(instruction, &self.code[<Py_ssize_t>position])
        for position, (start, size, constants) in enumerate(procedures):
            procedure = &self.procedures[<Py_ssize_t>position]
            procedure.start, procedure.size = start, size
            procedure.initial = <Value*>resized(NULL, procedure.size * sizeof(Value))
            for register in range(procedure.size):
                unbox(constants.get(register), &procedure.initial[register])
                if procedure.initial[register].tag == OBJECT:
                    Py_XDECREF(procedure.initial[register].it.thing)

    def __dealloc__(self):
        for position in range(self.length):
            PyMem_Free(self.code[position].sources)
        for position in range(self.procedure_count):
            PyMem_Free(self.procedures[position].initial)
        PyMem_Free(self.code)
        PyMem_Free(self.procedures)

    cdef int decode(self, given, Instruction* step) except -1:
        registers = [*given.sources, *given.targets, 0, 0]
        step.sources = <int*>resized(NULL, len(registers) * sizeof(int))
        for position, register in enumerate(registers):
            step.sources[<Py_ssize_t>position] = register
        step.kind, step.detail, step.defers = given.kind, given.detail, given.defers
        step.route, step.tags = step.kind, UNKNOWN
        step.count, step.first, step.second = len(given.sources), registers[0], registers[1]
        step.target = step.sources[step.count]
        step.expired = sum([1 << position for position in given.expired if position < 64])
        function, keywords, ours = given.function, given.keywords, given.ours
        if step.kind == DO_LIBRARY and not keywords:
            ours = loop_for_reals(function, step.count)
            step.detail = 0 if ours is None else SLOPED.get(function.__wrapped__, 0)
        step.role = role_of(given)
        self.kept += function, keywords, ours
        step.function, step.keywords = <PyObject*>function, <PyObject*>keywords
        step.ours = NULL if ours is None else <PyObject*>ours
        return 0

    def __call__(self, args):
        """Run the first procedure, and return its results."""
        cdef Stack stack = Stack()
        stack.grow(self.procedures)
        for position, value in enumerate(args):
            unbox(value, &stack.values[<Py_ssize_t>position])
        within = modes.scopes
        if elements_are_arrays or len(within) != 1 or not within[0].is_first_order:
            return self.run(stack, None)
        cdef Journal journal = Journal() if modes.recording else None
        try:
            return self.run(stack, journal)
        finally:
            if journal is not None:
                journal.flush()

    cdef list run(self, Stack stack, Journal journal):
        cdef Instruction* step = self.code
        cdef Instruction* following
        cdef Value* registers = stack.values
        cdef Py_ssize_t base = 0, tail_calls = 0
        cdef int turns = TURNS_PER_PAUSE
        cdef Frame frame
        cdef Links links = None if journal is None else journal.links
        while True:
            step = run_quickly(step, self.code, registers, links, &turns)
            following = step + 1
            if turns <= 0:
                turns = TURNS_PER_PAUSE
                PyErr_CheckSignals()
                with nogil:
                    pass
            if step.kind < DO_JUMP:
                if journal is not None and on_varying(journal, step, registers):
                    pass
                elif not on_numbers(step, registers):
                    if journal is not None:
                        before_objects(journal, step, registers)
                    on_objects(step, registers)
                    turns -= TURNS_PER_OBJECT
            elif step.kind <= DO_JUMP_IF:
                if step.kind == DO_JUMP or (
                    is_true(&registers[step.first]) == (step.kind == DO_JUMP_IF)
                ):
                    following = self.code + step.detail
            elif step.kind != DO_RETURN:
                if step.kind == DO_CALL:
                    stack.push(Frame(step, base, tail_calls))
                tail_calls = 0 if step.kind == DO_CALL else tail_calls + 1
                if stack.depth > self.max_depth or tail_calls > self.max_tail_calls:
                    raise self.too_deep(<object>step.function)
                base = enter(step, &self.procedures[step.detail], stack, base)
                registers = stack.values + base
                following = self.code + self.procedures[step.detail].start
            elif stack.depth:
                stack.depth -= 1
                frame = stack.frames[stack.depth]
                for position in range(step.count):
                    result = retained(&registers[step.sources[position]])
                    target = frame.call.sources[frame.call.count + position]
                    put(&stack.values[frame.base + target], &result)
                stack.cut(base)
                base, tail_calls, following = frame.base, frame.tail_calls, frame.call + 1
                registers = stack.values + base
            else:
                if journal is not None:
                    before_objects(journal, step, registers)
                return list(arguments(step, registers, step.count, False))
            step, turns = following, turns - 1


cdef Py_ssize_t enter(const Instruction* call, const Procedure* callee, Stack stack,
                      Py_ssize_t base) except -1:
    """Make a callee's registers, after the caller's or in their place, and return their start."""
    cdef Py_ssize_t start = stack.size, position
    stack.grow(callee)
    for position in range(call.count):
        stack.values[start + position] = retained(&stack.values[base + call.sources[position]])
    if call.kind == DO_CALL:
        release(call, stack.values + base)
        return start
    for position in range(callee.size):
        put(&stack.values[base + position], &stack.values[start + position])
        stack.values[start + position].tag = NONE
    stack.cut(base + callee.size)
    return base


cdef bint on_numbers(Instruction* step, Value* registers) except -1:
    """Carry out an instruction that makes no object, or return False."""
    cdef const Value* first = &registers[step.first]
    cdef const Value* second = &registers[step.second]
    cdef Value result
    if step.kind <= DO_IN_PLACE:
        if not compute(step.detail, first, second, &result):
            return False
        if step.tags != first.tag * TAG_COUNT + second.tag:
            choose_route(step, first.tag, second.tag, result.tag)
    elif step.kind == DO_GET:
        if not read_item(step, registers, &result):
            return False
        if step.expired & 1:
            empty(&registers[step.first])
    elif step.kind == DO_SET:
        data = element_for(step, registers, 2) if is_writable(first) else NULL
        if data == NULL or HOMES[second.tag] == NOWHERE:
            return False
        before_brief_write((<Array>first.it.thing)._storage)
        return save(second, data, (<Array>first.it.thing).code)
    elif step.kind == DO_MOVE:
        result = retained(first)
        if step.expired:
            empty(&registers[step.first])
    elif step.kind == DO_UNARY:
        if not compute_one(step.detail, first, &result):
            return False
    elif step.kind == DO_BUILTIN:
        if not by_builtin(step, registers, &result):
            return False
    elif step.kind == DO_MATH:
        if step.count != 1 or HOMES[first.tag] not in (IN_WHOLE, IN_REAL) or not is_exact(first):
            return False
        result.tag, result.it.real = WEAK_FLOAT, REAL_FUNCTIONS[step.detail](real_of(first))
        if not isfinite(result.it.real):
            return False
    elif step.kind != DO_LIBRARY or step.ours == NULL:
        return False
    elif not ufunc_of_reals(step, registers, &result):
        return False
    put(&registers[step.target], &result)
    return True


cdef int on_objects(const Instruction* step, Value* registers) except -1:
    cdef const Value* first = &registers[step.first]
    cdef Value value
    value.place = 0
    if step.kind <= DO_IN_PLACE:
        result = sign_of_arrays(step, registers)
    elif step.kind == DO_GET:
        result = part_of(step, registers)
    elif step.kind == DO_SET:
        write_part(step, registers)
        release(step, registers)
        return 0
    elif step.kind == DO_UNARY and holds_elements(first):
        result = unary(step.detail, lazily_boxed(first), step.defers)
    elif step.kind == DO_LIBRARY:
        result = by_library(step, registers, <object>step.function)
    elif step.kind == DO_METHOD and holds_elements(first):
        result = by_library(step, registers, <object>step.ours)
    elif step.kind == DO_TUPLE:
        result = arguments(step, registers, step.count, False)
    else:
        result = applied(step, registers)
    release(step, registers)
    unbox(result, &value)
    put(&registers[step.target], &value)
    return 0
