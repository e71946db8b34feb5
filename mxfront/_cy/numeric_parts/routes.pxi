# Part of `numeric`: a program's innermost loop, for what needs no object and cannot fail.
#
# A sign remembers the tags that it met, and with them a route that need not ask what they mean.


cdef void choose_route(Instruction* step, int first, int second, int result) noexcept:
    cdef int row = step.detail
    step.route, step.tags, step.result = step.kind, first * TAG_COUNT + second, result
    if HOMES[first] == IN_WHOLE and HOMES[second] == IN_WHOLE and HOMES[result] == IN_WHOLE:
        if row <= GREATER_EQUAL:
            step.route = COMPARE_INTEGERS
        elif row <= SUBTRACT and (result == WEAK_INT or result == INT64):
            step.route = ADD_INTEGERS + row - ADD
        else:
            step.route = COMBINE_INTEGERS
    elif not (is_double(first) and is_double(second) and row <= DIVIDE):
        pass
    elif row <= GREATER_EQUAL:
        step.route = COMPARE_REALS
    else:
        step.route = LINK_REALS if result == VARYING else ADD_REALS + row - ADD


cdef inline bint is_double(int tag) noexcept:
    return tag == FLOAT64 or tag == WEAK_FLOAT or tag == VARYING


@cython.cdivision(True)
cdef inline bint link_reals(Links links, int row, const Value* a, const Value* b,
                            Value* target) noexcept:
    """Like `link`, for the four signs of arithmetic, if the links have room."""
    cdef double x = a.it.real, y = b.it.real
    if links.count >= links.room:
        return False
    cdef Link* made = &links.items[links.count]
    made.first = a.place if a.tag == VARYING else FIXED
    made.second = b.place if b.tag == VARYING else FIXED
    if row == MULTIPLY:
        target.it.real, made.by_first, made.by_second = x * y, y, x
    elif row == DIVIDE:
        target.it.real, made.by_first, made.by_second = x / y, 1 / y, -(x / y) / y
    else:
        made.by_first, made.by_second = 1, 1 if row == ADD else -1
        target.it.real = x + y if row == ADD else x - y
    target.place = links.count
    links.count += 1
    return True


cdef inline bint is_writable(const Value* value) noexcept:
    return holds_array(value) and not (<Array>value.it.thing)._readonly


cdef inline bint read_item(const Instruction* step, const Value* registers, Value* item) noexcept:
    """Read an array's element or a range's number. If this fails, `item` is left as it was."""
    cdef PyObject* data = registers[step.first].it.thing
    cdef const Value* index = &registers[step.second]
    cdef char* element
    if registers[step.first].tag != OBJECT:
        return False
    if data.ob_type == array_type:
        element = element_for(step, registers, 1)
        if element == NULL or elements_are_arrays:
            return False
        return load(item, element, (<Array>data).code)
    if data.ob_type != <PyTypeObject*>Span or step.count != 2 or index.tag != WEAK_INT:
        return False
    if not 0 <= index.it.whole < (<Span>data).length:
        return False
    item.it.whole, item.tag = (<Span>data).start + index.it.whole * (<Span>data).step, WEAK_INT
    return True


cdef inline bint write_item(const Instruction* step, const Value* registers) noexcept:
    """Write an element to memory that no tape holds and no other thread is writing to."""
    cdef const Value* target = &registers[step.first]
    cdef char* element = element_for(step, registers, 2) if is_writable(target) else NULL
    if element == NULL:
        return False
    cdef PyObject* storage = <PyObject*>(<Array>target.it.thing)._storage
    if (<Storage>storage).writers or (<Storage>storage).first_held != NULL:
        return False
    (<Storage>storage).version += 1
    return save(&registers[step.second], element, (<Array>target.it.thing).code)


@cython.cdivision(True)
cdef Instruction* run_quickly(Instruction* step, Instruction* code, Value* registers,
                              Links links, int* turns) noexcept:
    """Run instructions up to the first that needs more, or a jump once `turns` are used up."""
    cdef const Value* a
    cdef const Value* b
    cdef Value* target
    cdef int64_t whole = 0
    cdef double real = 0
    cdef int route
    while True:
        a, b, target = &registers[step.first], &registers[step.second], &registers[step.target]
        route = step.route
        if route >= ADD_REALS and (step.tags != a.tag * TAG_COUNT + b.tag or target.tag == OBJECT):
            return step
        if route == ADD_REALS:
            real = a.it.real + b.it.real
            if not isfinite(real):
                return step
            target.it.real = real
        elif route == SUBTRACT_REALS:
            real = a.it.real - b.it.real
            if not isfinite(real):
                return step
            target.it.real = real
        elif route == MULTIPLY_REALS:
            real = a.it.real * b.it.real
            if not DBL_MIN <= fabs(real) <= DBL_MAX:
                if real != 0 or (a.it.real != 0 and b.it.real != 0):
                    return step
            target.it.real = real
        elif route == DIVIDE_REALS:
            real = a.it.real / b.it.real
            if not (DBL_MIN <= fabs(real) <= DBL_MAX or real == 0 == a.it.real):
                return step
            target.it.real = real
        elif route == COMPARE_REALS:
            target.it.whole = holds_for_reals(step.detail, a.it.real, b.it.real)
        elif route == ADD_INTEGERS:
            if add_overflows(a.it.whole, b.it.whole, &whole):
                return step
            target.it.whole = whole
        elif route == SUBTRACT_INTEGERS:
            if subtract_overflows(a.it.whole, b.it.whole, &whole):
                return step
            target.it.whole = whole
        elif route == COMBINE_INTEGERS:
            if not on_integers(step.detail, a.it.whole, b.it.whole, step.result, &whole):
                return step
            target.it.whole = whole
        elif route == COMPARE_INTEGERS:
            target.it.whole = holds_for_integers(step.detail, a.it.whole, b.it.whole)
        elif route == LINK_REALS:
            if not link_reals(links, step.detail, a, b, target):
                return step
        elif route == DO_GET:
            if target.tag == OBJECT or step.expired & 1 or not read_item(step, registers, target):
                return step
        elif route == DO_SET:
            if not write_item(step, registers):
                return step
        elif route == DO_MOVE:
            if a.tag == OBJECT or target.tag == OBJECT:
                return step
            put(target, a)
        elif route == DO_JUMP or route == DO_JUMP_UNLESS or route == DO_JUMP_IF:
            if turns[0] <= 0 or (route != DO_JUMP and HOMES[a.tag] != IN_WHOLE):
                return step
            turns[0] -= 1
            if route == DO_JUMP or (a.it.whole != 0) == (route == DO_JUMP_IF):
                step = code + step.detail
                continue
        else:
            return step
        if route >= ADD_REALS:
            target.tag = step.result
        step += 1
