cnp.import_umath()

cdef char[3] ALL_FLOAT64 = [cnp.NPY_FLOAT64, cnp.NPY_FLOAT64, cnp.NPY_FLOAT64]
cdef void* NO_DATA = NULL


def float64_ufunc(cnp.ufunc like not None):
    """Return a ufunc of float64 alone with our loop for one of NumPy's, or None if we have none."""
    cdef void* loop = mx_float64_loop(like.name)
    if loop == NULL:
        return None
    cdef Block block = Block.__new__(Block)
    block.memory = mx_allocate(sizeof(loop))
    check(block.memory == NULL)
    (<void**>block.memory)[0] = loop
    cdef cnp.ufunc result = cnp.PyUFunc_FromFuncAndData(
        <cnp.PyUFuncGenericFunction*>block.memory, &NO_DATA, ALL_FLOAT64, 1, like.nin, 1,
        cnp.PyUFunc_None, like.name, NULL, 0,
    )
    owned = block, like
    Py_INCREF(owned)
    result.obj = <PyObject*>owned
    return result
