# Part of `numeric`: what Python's signs do to arrays.

cdef extern from "temporaries.h":
    bint is_temporary "mx_is_temporary"(PyObject* operand)

cdef enum:
    REUSED_BYTES = 1 << 19  # From here, a temporary's memory is worth the proof that it is one.

cdef enum:  # The rows of `SIGNS`. The comparisons are in the order of Py_LT to Py_GE.
    LESS, LESS_EQUAL, EQUAL, NOT_EQUAL, GREATER, GREATER_EQUAL
    ADD, SUBTRACT, MULTIPLY, DIVIDE, FLOOR_DIVIDE, REMAINDER, POWER
    AND, OR, XOR, LEFT_SHIFT, RIGHT_SHIFT, MATMUL
    NEGATIVE, POSITIVE, ABSOLUTE, INVERT


@cython.final
cdef class Sign:
    """One of Python's signs: its function, that of its `+=`, and the loops of its ufunc."""

    cdef object function, in_place
    cdef Loops loops

    def __cinit__(self, str name, ufunc):
        self.function = getattr(operator, f"__{name}__")
        self.in_place, self.loops = getattr(operator, f"__i{name}__", None), loops_of(ufunc)


cdef tuple SIGNS = tuple([
    Sign(name, getattr(np, ufunc))
    for name, ufunc in zip(
        "lt le eq ne gt ge add sub mul truediv floordiv mod pow and or xor lshift rshift matmul "
        "neg pos abs invert".split(),
        "less less_equal equal not_equal greater greater_equal add subtract multiply divide "
        "floor_divide remainder power bitwise_and bitwise_or bitwise_xor left_shift right_shift "
        "matmul negative positive absolute invert".split(),
        strict=True,
    )
])
cdef Loops SQUARE = loops_of(np.square), ROOT = loops_of(np.sqrt), INVERSE = loops_of(np.reciprocal)


cdef inline bint is_inexact(int code) noexcept:
    return code <= FLOAT16 or code == COMPLEX64 or code == COMPLEX128


cdef inline Loop loop_of_sign(int row, const Operand* operands):
    """Like NumPy's arrays, this takes some powers for functions of one operand."""
    cdef int kind = operands[0].kind
    cdef const Operand* exponent = &operands[1]
    if row == POWER and operands[0].source != NULL:
        if exponent.kind == WEAK_INT and exponent.number.whole == 2:
            return SQUARE.get(kind, 0)
        if exponent.kind == WEAK_INT and exponent.number.whole == -1 and is_inexact(kind):
            return INVERSE.get(kind, 0)
        if exponent.kind == WEAK_FLOAT and exponent.number.real == 0.5 and is_inexact(kind):
            return ROOT.get(kind, 0)
    return (<Sign>SIGNS[row]).loops.get(kind, exponent.kind)


cdef inline bint is_spare(PyObject* value, bint is_owned) noexcept:
    """Say whether an operand is a large array whose memory nothing will look at again."""
    if references(value) != 1 or value.ob_type != array_type:
        return False
    if (<Array>value).count * item_size((<Array>value).code) < REUSED_BYTES:
        return False
    cdef PyObject* storage = <PyObject*>(<Array>value)._storage
    return (
        (<Array>value).contiguous and (<Array>value)._base is None
        and (<Array>value).entry is None and not (<Array>value)._readonly
        and references(storage) == 1 and not (<Storage>storage).borrowed
        and (is_owned or is_temporary(value))
    )


cdef object binary(int row, left, right, bint defers, bint are_owned=False):
    """Apply a sign to two operands, of which one is an array or pending.

    They `are_owned` if the caller is a program, whose own references to them it will drop.
    """
    cdef Operand operands[2]
    cdef PyObject* spare = <PyObject*>None
    if not are_owned and modes.rule_dialect is not None:
        return policy.in_rule((<Sign>SIGNS[row]).function, left, right)
    if row == MATMUL:
        result = product(left, right, False)
    elif read_any(left, &operands[0]) and read_any(right, &operands[1]):
        if is_spare(<PyObject*>left, are_owned):
            spare = <PyObject*>left
        elif is_spare(<PyObject*>right, are_owned):
            spare = <PyObject*>right
        result = apply(loop_of_sign(row, operands), operands, None, <Array>spare, defers)
    else:
        result = None
    if result is not None:
        return result
    function = (<Sign>SIGNS[row]).function
    return call_numpy(function, function, (settled(left), settled(right)), None, None)


cdef object unary(int row, value, bint defers):
    cdef Operand operand
    cdef Sign sign = <Sign>SIGNS[row]
    if modes.rule_dialect is not None:
        return policy.in_rule(sign.function, value)
    if read_any(value, &operand):
        result = apply(sign.loops.get(operand.kind, 0), &operand, None, None, defers)
        if result is not None:
            return result
    return call_numpy(sign.function, sign.function, (settled(value),), None, None)


cdef object in_place(int row, Array target, other):
    cdef Operand operands[2]
    if target._is_element:  # It stands for a number, which other names must keep.
        return binary(row, target, other, False)
    if row != MATMUL and read_array(target, &operands[0]) and read_operand(other, &operands[1]):
        if apply(loop_of_sign(row, operands), operands, target, None, False) is not None:
            return target
    function = (<Sign>SIGNS[row]).in_place
    return call_numpy(function, function, (target, settled(other)), None, target)
