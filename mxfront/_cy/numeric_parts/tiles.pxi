# Part of `numeric`: a journal's way with small arrays, whose elements it follows one by one.

cdef enum:
    FEW = WORTH_RECORDING  # A tile has fewer elements.
    MOST_PRODUCTS = 512  # In a product of tiles.


cdef struct Tile:
    Shape shape
    Value items[FEW]


cdef inline bint fits_tile(Shape* shape, int rank, const Py_ssize_t* dims) noexcept:
    """Broadcast a shape with another, and say whether a tile can have that."""
    return rank <= AXES and stretch(shape, rank, dims) and 0 < shape.count < FEW


cdef inline bint widen(Shape* shape, const Value* value) noexcept:
    if not holds_array(value):
        return True
    return fits_tile(shape, (<Array>value.it.thing).rank, (<Array>value.it.thing).dims)


cdef inline void clear(Shape* shape) noexcept:
    shape.rank, shape.count = 0, 1


cdef void locate(Array array, const Shape* shape, char** elements) noexcept:
    """List the addresses of an array's elements, stretched to a shape."""
    cdef Py_ssize_t done = 1, step
    elements[0] = array.data
    for axis in range(shape.rank - 1, -1, -1):
        own = axis - (shape.rank - array.rank)
        step = array.steps[own] if own >= 0 and array.dims[own] > 1 else 0
        for position in range(done, done * shape.dims[axis]):
            elements[position] = elements[position - done] + step
        done *= shape.dims[axis]


cdef bint gather(Journal journal, const Value* value, Tile* tile) except -1:
    """Fill a tile, whose shape is set, with a number or an array; or return False."""
    cdef char* elements[FEW]
    cdef PyObject* visit = NULL
    cdef Value number
    if not holds_array(value):
        for position in range(tile.shape.count):
            if not read_double(journal, value, &tile.items[position]):
                return False
        return True
    cdef Array array = <Array>value.it.thing
    if near_tape(array):
        visit = journal.visit_to(<PyObject*>array)
        if visit == NULL:
            return False
    locate(array, &tile.shape, elements)
    for position in range(tile.shape.count):
        if visit != NULL:
            (<Visit>visit).read(journal.links, elements[position], &tile.items[position])
        elif not load(&number, elements[position], array.code):
            return False
        elif not read_double(journal, &number, &tile.items[position]):
            return False
    return True


cdef bint gather_whole(Journal journal, const Value* value, Tile* tile) except -1:
    """Like `gather`, for an array with axes, in its own shape."""
    clear(&tile.shape)
    if not (holds_array(value) and widen(&tile.shape, value) and tile.shape.rank):
        return False
    return gather(journal, value, tile)


cdef bint scatter(Journal journal, const Tile* tile, Array array) except -1:
    """Write a tile to an array of its shape, or return False."""
    cdef char* elements[FEW]
    cdef PyObject* visit = journal.visit_to_write(<PyObject*>array)
    if visit == NULL:
        return False
    locate(array, &tile.shape, elements)
    for position in range(tile.shape.count):
        (<Visit>visit).write(elements[position], &tile.items[position])
    return True


cdef bint give(Journal journal, const Tile* tile, Value* result) except -1:
    """Make a tile a new array, or without axes a number."""
    if not tile.shape.rank:
        result[0] = tile.items[0]
        return True
    cdef Array array = new_in(dialect, journal.context, FLOAT64, tile.shape.rank, tile.shape.dims)
    return scatter(journal, tile, array) and not unbox(array, result)


cdef bint map_tiles(Journal journal, const Instruction* step, const Value* registers,
                    Value* result) except -1:
    """Apply a sign or a ufunc to each element."""
    cdef const Value* first = &registers[step.first]
    cdef const Value* second = &registers[step.second if step.count == 2 else step.first]
    cdef Tile a, b
    cdef bint keeps_form = step.kind in (DO_AUGMENTED, DO_IN_PLACE) and is_mutable(first)
    clear(&a.shape)
    if step.detail <= GREATER_EQUAL or not (widen(&a.shape, first) and widen(&a.shape, second)):
        return False
    if keeps_form and not has_shape(<Array>first.it.thing, &a.shape):
        return False
    if keeps_form and (<Array>first.it.thing).code != FLOAT64:
        return False
    b.shape = a.shape
    if not (gather(journal, first, &a) and gather(journal, second, &b)):
        return False
    for position in range(a.shape.count):
        item = &a.items[position]
        if not link(journal.links, step, item, &b.items[position], item):
            return False
    if not (keeps_form and step.kind == DO_IN_PLACE):
        return give(journal, &a, result)
    if not scatter(journal, &a, <Array>first.it.thing):
        return False
    result[0] = retained(first)
    return True


cdef bint assign_tile(Journal journal, const Instruction* step, const Value* registers) except -1:
    cdef Array array = <Array>registers[step.first].it.thing
    cdef const Value* value = &registers[step.second]
    cdef Block block
    cdef Tile tile
    clear(&tile.shape)
    if not select_by(step, registers, 2, array, &block):
        return False
    if not (fits_tile(&tile.shape, block.rank, block.dims) and widen(&tile.shape, value)):
        return False
    cdef Array part = new_view(array, block.data, block.rank, block.dims, block.steps)
    part._edition -= 1  # So that it passes for a part of its base, whatever `array` is.
    if not has_shape(part, &tile.shape):
        return False
    return gather(journal, value, &tile) and scatter(journal, &tile, part)


cdef int add_product(Links links, Value* total, const Value* a, const Value* b) except -1:
    if a.place == FIXED:
        a, b = b, a
    if b.place == FIXED:
        total.place = links.add(total.place, a.place, 1, b.it.real)
    else:
        term = links.add(a.place, b.place, b.it.real, a.it.real)
        total.place = links.add(total.place, term, 1, 1)
    total.it.real += a.it.real * b.it.real
    return 0


cdef bint multiply_tiles(Journal journal, const Value* left, const Value* right,
                         Value* result) except -1:
    """Give the product of vectors or matrices."""
    cdef Tile a, b, c
    if not (holds_array(left) and holds_array(right)):
        return False
    cdef Array first = <Array>left.it.thing, second = <Array>right.it.thing
    if not 0 < first.rank < 3 > second.rank > 0 or first.dims[first.rank - 1] != second.dims[0]:
        return False
    cdef Py_ssize_t inner = second.dims[0], rows = first.dims[0] if first.rank == 2 else 1
    cdef Py_ssize_t columns = second.dims[1] if second.rank == 2 else 1
    cdef Py_ssize_t[2] dims = [rows if first.rank == 2 else columns, columns]
    clear(&c.shape)
    if max(first.count, second.count) >= FEW or first.count * columns > MOST_PRODUCTS:
        return False
    if not fits_tile(&c.shape, first.rank + second.rank - 2, dims):
        return False
    if not (gather_whole(journal, left, &a) and gather_whole(journal, right, &b)):
        return False
    for row in range(rows):
        for column in range(columns):
            total = &c.items[row * columns + column]
            total.tag, total.it.real, total.place = VARYING, 0, FIXED
            for k in range(inner):
                add_product(
                    journal.links, total, &a.items[row * inner + k], &b.items[k * columns + column]
                )
    return give(journal, &c, result)


@cython.cdivision(True)
cdef bint reduce_tile(Journal journal, int role, const Value* values, Value* result) except -1:
    """Give an array's sum, mean or norm."""
    cdef Tile tile
    cdef Value one
    cdef double slope
    if not gather_whole(journal, values, &tile):
        return False
    one.it.real, one.place = 1, FIXED
    result.tag, result.it.real, result.place = VARYING, 0, FIXED
    for position in range(tile.shape.count):
        item = &tile.items[position]
        add_product(journal.links, result, item, item if role == NORM else &one)
    if role == NORM:
        result.it.real = libm.sqrt(result.it.real)
        slope = 0.5 / result.it.real if result.it.real else 0
    elif role == MEAN:
        result.it.real, slope = result.it.real / tile.shape.count, 1.0 / tile.shape.count
    else:
        return True
    result.place = journal.links.add(result.place, FIXED, slope, 0)
    return True


cdef bint stack_numbers(Journal journal, numbers, Value* result) except -1:
    """Give a list of numbers as an array, if one of them varies."""
    cdef Tile tile
    cdef Value number
    cdef bint any_varies = False, is_read
    cdef Py_ssize_t count = len(numbers)
    clear(&tile.shape)
    if not fits_tile(&tile.shape, 1, &count):
        return False
    for position in range(count):
        unbox(numbers[position], &number)
        try:
            is_read = read_double(journal, &number, &tile.items[position])
        finally:
            empty(&number)
        if not is_read:
            return False
        any_varies |= tile.items[position].tag == VARYING
    return any_varies and give(journal, &tile, result)


cdef bint by_role(Journal journal, const Instruction* step, const Value* registers,
                  Value* result) except -1:
    """Do what one of the functions or methods of `ROLES` does, or return False."""
    cdef const Value* first = &registers[step.first]
    cdef const Value* second = &registers[step.second]
    cdef Tile tile
    if step.role == DOT:
        is_ours = step.count == 2 and (may_vary(first) or may_vary(second))
        return is_ours and multiply_tiles(journal, first, second, result)
    if step.count != 1 or first.tag != OBJECT:
        return False
    if step.role in (ARRAY, AS_ARRAY) and is_sequence(<object>first.it.thing):
        return stack_numbers(journal, <object>first.it.thing, result)
    if step.role == AS_ARRAY or not may_vary(first):
        return False
    if step.role == ARRAY or step.role == COPY:
        return gather_whole(journal, first, &tile) and give(journal, &tile, result)
    return reduce_tile(journal, step.role, first, result)
