from cpython.mem cimport PyMem_Calloc, PyMem_Free

cdef extern from "mx_update.h" nogil:
    ctypedef int mx_rule
    enum:
        MX_RULE_COUNT
        MX_MOST_SETTINGS

    ctypedef struct mx_step:
        mx_size size
        const float* weight
        const void* grad
        float* states[3]
        float* out
        void* copy
        bint has_half_grad, has_half_copy
        double rate, decay, rescale, limit
        double settings[6]

    ctypedef struct mx_update_args:
        mx_rule rule
        mx_size count
        const mx_step* steps

    ctypedef struct mx_squares_args:
        mx_size size
        const float* data
        double* out

    int mx_states_of(mx_rule rule)
    int mx_update(const mx_update_args* args)
    int mx_squares(const mx_squares_args* args)


def can_update(list arrays not None, Py_ssize_t count):
    """Say whether all arrays are contiguous float32, each of the shape of that `count` before."""
    cdef Py_ssize_t index
    for index in range(len(arrays)):
        if not is_dense(arrays[index]):
            return False
        if 0 < count <= index and not cnp.PyArray_SAMESHAPE(arrays[index], arrays[index - count]):
            return False
    return True


cdef inline bint is_float16(array) noexcept:
    return cnp.PyArray_Check(array) and cnp.PyArray_TYPE(array) == cnp.NPY_FLOAT16


cdef void* step_elements(array, mx_size count, bint is_half=False) except? NULL:
    if array is None:
        raise TypeError("expected an array for each weight, gradient and state")
    if not is_half:
        return floats(array, count)
    if not cnp.PyArray_ISCARRAY_RO(array) or cnp.PyArray_SIZE(array) != count:
        raise TypeError(f"expected {count} contiguous elements of float16")
    return cnp.PyArray_DATA(array)


def update(int rule, list numbers not None, arrays, outs=None, copies=None):
    """Take an optimizer's step on several weights, which changes their states.

    For each weight, `numbers` has a tuple of the rate, the decay, the gradient's factor and limit,
    and the rule's settings. `arrays` has all the weights, then all the gradients, and then each of
    the states likewise. The results go to `outs`, or else over the weights, and to any `copies`,
    which like the gradients may be float16.
    """
    cdef Py_ssize_t count = len(numbers), index, k
    cdef tuple inputs = tuple(arrays), own  # Tuples, which no other thread can empty meanwhile.
    cdef tuple targets = inputs if outs is None else tuple(outs), others = tuple(copies or ())
    if not 0 <= rule < MX_RULE_COUNT or len(inputs) != (2 + mx_states_of(rule)) * count:
        raise TypeError("expected a rule, and for each weight a gradient and the rule's states")
    cdef mx_step* steps = <mx_step*>PyMem_Calloc(count, sizeof(mx_step))
    cdef mx_update_args args = mx_update_args(rule, count, steps)
    cdef mx_step* step
    if steps == NULL:
        raise MemoryError
    try:
        for index in range(count):
            step, own, grad = steps + index, numbers[index], inputs[count + index]
            step.rate, step.decay, step.rescale, step.limit = own[0], own[1], own[2], own[3]
            for k in range(min(len(own) - 4, MX_MOST_SETTINGS)):
                step.settings[k] = own[4 + k]
            step.size = cnp.PyArray_SIZE(grad) if cnp.PyArray_Check(grad) else 0
            step.has_half_grad = is_float16(grad)
            step.grad = step_elements(grad, step.size, step.has_half_grad)
            step.weight = <float*>step_elements(inputs[index], step.size)
            step.out = <float*>step_elements(targets[index], step.size)
            for k in range(mx_states_of(rule)):
                step.states[k] = <float*>step_elements(inputs[(2 + k) * count + index], step.size)
            if others:
                step.has_half_copy = is_float16(others[index])
                step.copy = step_elements(others[index], step.size, step.has_half_copy)
        with nogil:
            mx_update(&args)
    finally:
        PyMem_Free(steps)


def squared_length(cnp.ndarray array not None):
    """Return the sum of the squares of all the elements, in float64."""
    cdef double total
    array = dense(array)
    cdef mx_size size = cnp.PyArray_SIZE(array)
    cdef mx_squares_args args = mx_squares_args(size, floats(array, size), &total)
    with nogil:
        mx_squares(&args)
    return total
