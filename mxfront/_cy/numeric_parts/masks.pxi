# Part of `numeric`: subscripts by a mask of the array's own shape.

cdef extern from "masks.h" nogil:
    Py_ssize_t count_flags "mx_count_flags"(const char* flags, Py_ssize_t n)
    void copy_flagged "mx_copy_flagged"(char* elements, const char* flags, Py_ssize_t n,
                                        char* packed, Py_ssize_t step, Py_ssize_t count,
                                        Py_ssize_t item, bint writes)


cdef inline bint is_mask_for(Array array, key) except -1:
    """Say whether a key has a bool for each element, and both lie in one line."""
    if (<PyObject*>key).ob_type != array_type or (<Array>key).code != BOOL:
        return False
    cdef Array mask = <Array>key
    if not (mask.rank == array.rank > 0 and mask.contiguous and array.contiguous):
        return False
    for axis in range(array.rank):
        if mask.dims[axis] != array.dims[axis]:
            return False
    return not is_followed(mask)


cdef Array masked(Array array, Array mask):
    cdef Py_ssize_t count = count_flags(mask.data, mask.count), item = item_size(array.code)
    cdef Array result = new_result(array._context, array.code, 1, &count, count, NULL)
    copy_flagged(array.data, mask.data, mask.count, result.data, item, count, item, False)
    return result


cdef bint assign_masked(Array array, Array mask, value) except -1:
    """Write a number, or a vector of the same dtype, where a mask is true, or return False."""
    cdef Operand operand
    cdef Py_ssize_t count = mask.count, step = 0
    cdef char* values = operand.number.bytes
    if not read_operand(value, &operand) or may_overlap(mask, array):
        return False
    if is_array(value):
        source = <Array>value
        if source.code != array.code or source.rank != 1 or may_overlap(source, array):
            return False
        values, step, count = source.data, source.steps[0], source.count
        if count != count_flags(mask.data, mask.count):
            return False
    elif operand.kind < WEAK_INT and operand.kind != array.code:
        return False
    elif not convert_number(&operand.number, operand.kind, array.code):
        return False
    before_brief_write(array._storage)
    copy_flagged(
        array.data, mask.data, mask.count, values, step, count, item_size(array.code), True)
    return True
