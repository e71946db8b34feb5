# Part of `numeric`: which instructions a journal carries out, and what the others need of it.


cdef inline bint on_varying(Journal journal, Instruction* step, Value* registers) except -1:
    """Carry out an instruction on numbers that vary or on their arrays, or return False."""
    cdef const Value* first = &registers[step.first]
    cdef const Value* second = &registers[step.second if step.count > 1 else step.first]
    cdef Value result
    cdef bint is_done
    result.place = FIXED
    if step.role > BLIND:
        is_done = by_role(journal, step, registers, &result)
    elif step.kind == DO_BUILTIN:
        if step.detail == TO_INT and step.count == 1 and first.tag == VARYING:
            is_done = whole_of(first.it.real, &result)
        else:
            is_done = step.detail in (MIN, MAX) and by_choice(journal, step, registers, &result)
    elif not (may_vary(first) or may_vary(second)):
        return False
    elif step.kind <= DO_UNARY or (step.kind == DO_LIBRARY and step.detail):
        is_done = by_function(journal, step, first, second, &result)
        if is_done and step.kind <= DO_IN_PLACE and step.tags != first.tag * TAG_COUNT + second.tag:
            choose_route(step, first.tag, second.tag, result.tag)
        is_done = is_done or map_tiles(journal, step, registers, &result)
    elif step.kind == DO_GET:
        is_done = holds_array(first) and read_varying(journal, step, registers, &result)
    else:
        is_done = step.kind == DO_SET and holds_array(first)
        is_done = is_done and write_varying(journal, step, registers)
    if is_done:
        if step.expired and (first.tag == OBJECT or second.tag == OBJECT):
            release(step, registers)
        if step.kind != DO_SET:
            put(&registers[step.target], &result)
    return is_done


cdef inline bint read_varying(Journal journal, const Instruction* step, const Value* registers,
                              Value* result) except -1:
    """Give an element, or a view that takes a place on the tape only if it is asked for one."""
    cdef PyObject* array = registers[step.first].it.thing
    cdef PyObject* visit = journal.visit_to(array) if near_tape(<Array>array) else NULL
    cdef Block block
    if visit == NULL:
        return False
    element = any_element_for(step, registers, 1)
    if element != NULL:
        return (<Visit>visit).read(journal.links, element, result)
    if not (select_by(step, registers, 1, <Array>array, &block) and block.rank):
        return False
    cdef Array view = new_view(<Array>array, block.data, block.rank, block.dims, block.steps)
    view._edition -= 1
    return not unbox(view, result)


cdef inline bint write_varying(Journal journal, const Instruction* step,
                               const Value* registers) except -1:
    cdef char* element = any_element_for(step, registers, 2)
    cdef Value number
    if element == NULL:
        return assign_tile(journal, step, registers)
    if not read_double(journal, &registers[step.second], &number):
        return False
    cdef PyObject* visit = journal.visit_to_write(registers[step.first].it.thing)
    return visit != NULL and (<Visit>visit).write(element, &number)


cdef int before_objects(Journal journal, const Instruction* step, Value* registers) except -1:
    """Box an instruction's varying sources, and bring the tape up to date if it could tell."""
    cdef Value* source
    cdef bint is_blind = step.role == BLIND or (
        step.kind == DO_GET and holds_sequence(&registers[step.first])
    )
    # These may call anything.
    cdef bint sees_tape = not is_blind and (step.kind == DO_APPLY or (
        step.kind == DO_LIBRARY and not isinstance(<object>step.function, Function)
    ))
    for position in range(step.count):
        source = &registers[step.sources[position]]
        if source.tag == VARYING:
            journal.box(source)
        if holds_array(source):
            sees_tape |= not is_blind and near_tape(<Array>source.it.thing)
        elif source.tag == OBJECT:
            sees_tape |= not (is_blind and holds_sequence(source))
    if sees_tape:
        journal.flush()
        for position in range(step.count):
            source = &registers[step.sources[position]]
            if holds_array(source):
                place_view(<Array>source.it.thing)
    return 0


cdef inline bint holds_sequence(const Value* value) noexcept:
    return value.tag == OBJECT and is_sequence(<object>value.it.thing)


cdef int role_of(given) except -1:
    """Return what a journal may take an instruction for."""
    function = given.ours or given.function
    if given.keywords:
        return OTHER
    if isinstance(function, Function):
        is_numpys = (<Function>function).shortcut != NULL
        return ROLES.get(function.__wrapped__.__name__, OTHER) if is_numpys else OTHER
    if given.kind <= DO_AUGMENTED and given.detail == MATMUL:
        return DOT if given.kind == DO_BINARY else OTHER
    return BLIND if function is len or given.name in BLIND_NAMES else OTHER
