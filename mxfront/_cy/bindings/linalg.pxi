cdef extern from "mx_linalg.h" nogil:
    ctypedef int mx_factorization

    ctypedef struct mx_stack:
        float* values
        mx_size batch_stride, row_stride, column_stride

    ctypedef struct mx_factorize_args:
        mx_factorization kind
        mx_size batch, rows, columns
        mx_stack data, out, other
        c_bool* has_failed

    int mx_factorize(const mx_factorize_args* args)


cdef tuple FACTORIZATIONS = ("cholesky", "solve", "determinant", "inverse", "lq", "eigen")


cdef int set_stack(mx_stack* stack, cnp.ndarray array, tuple shape) except -1:
    if (<object>array).shape != shape or not (
        cnp.PyArray_TYPE(array) == cnp.NPY_FLOAT32 and cnp.PyArray_ISBEHAVED_RO(array)
    ):
        raise TypeError(f"expected float32 matrices of shape {shape}")
    stack.values, stack.batch_stride = <float*>array.data, array.strides[0] // 4
    stack.row_stride, stack.column_stride = array.strides[1] // 4, array.strides[2] // 4
    return 0


def factorize(kind, data not None, out not None, other not None):
    """Run `mx_factorize` on stacks of any strides, and say whether it worked.

    An array that this kind does not use has the shape of `data`.
    """
    batch, rows, columns = shape = data.shape
    fits = rows == columns or kind == "solve" or kind == "lq" and rows < columns
    if min(shape) < 1 or not fits:
        raise ValueError(f"cannot factorize matrices of shape {shape}")
    sides = {"determinant": (1, 3), "inverse": (1, 3), "eigen": (1, rows)}.get(kind, (rows, rows))
    cdef c_bool has_failed = False
    cdef mx_factorize_args args
    args.kind, args.has_failed = FACTORIZATIONS.index(kind), &has_failed
    args.batch, args.rows, args.columns = shape
    set_stack(&args.data, data, shape)
    set_stack(&args.out, out, shape)
    set_stack(&args.other, other, (batch, *sides))
    with nogil:
        status = mx_factorize(&args)
    check(status)
    return not has_failed
