/* Telling whether an operand of a sign is a temporary, whose memory the result may take.
 *
 * One reference is not proof: compiled code may hold that one, and go on using it. So the sign
 * must also have been reached from the interpreter through nothing but Python's own C functions.
 */
#ifndef MXFRONT_TEMPORARIES_H
#define MXFRONT_TEMPORARIES_H

#include <Python.h>

#if PY_VERSION_HEX >= 0x030E0000
static int mx_is_temporary(PyObject *operand) {
    return PyUnstable_Object_IsUniqueReferencedTemporary(operand);
}
#elif defined(__GLIBC__)
#include <dlfcn.h>
#include <execinfo.h>
#include <opcode.h>

typedef enum { MX_ON_THE_WAY, MX_INTERPRETER, MX_STRANGER } mx_caller;

static void *mx_library_of(void *address) {
    Dl_info found;
    return dladdr(address, &found) ? found.dli_fbase : NULL;
}

static mx_caller mx_caller_at(void *address) {
    static struct { void *address; mx_caller caller; } known[64]; /* `dladdr` is slow. */
    size_t place = (size_t)address % 61;
    Dl_info found;
    if (known[place].address != address) {
        mx_caller caller = MX_STRANGER;
        if (!dladdr(address, &found)) return MX_STRANGER;
        if (found.dli_saddr == (void *)_PyEval_EvalFrameDefault) caller = MX_INTERPRETER;
        else if (found.dli_fbase == mx_library_of((void *)PyNumber_Add)) caller = MX_ON_THE_WAY;
        else if (found.dli_fbase == mx_library_of((void *)mx_library_of)) caller = MX_ON_THE_WAY;
        known[place].address = address, known[place].caller = caller;
    }
    return known[place].caller;
}

/* `partial(operator.add, x)` is Python's own C too, but the interpreter reaches it by a call. */
static int mx_interpreter_is_at_sign(void) {
    PyFrameObject *frame = PyEval_GetFrame();
    if (!frame) return 0;
    PyCodeObject *code = PyFrame_GetCode(frame);
    PyObject *bytes = PyCode_GetCode(code);
    int at = PyFrame_GetLasti(frame);
    int is_sign = bytes && at >= 0 && (unsigned char)PyBytes_AS_STRING(bytes)[at] == BINARY_OP;
    if (!bytes) PyErr_Clear();
    Py_XDECREF(bytes);
    Py_DECREF(code);
    return is_sign;
}

static int mx_is_temporary(PyObject *operand) {
    void *callers[12];
    if (Py_REFCNT(operand) != 1 || !mx_interpreter_is_at_sign()) return 0;
    for (int i = 0, depth = backtrace(callers, 12); i < depth; i++)
        if (mx_caller_at(callers[i]) != MX_ON_THE_WAY)
            return mx_caller_at(callers[i]) == MX_INTERPRETER;
    return 0;
}
#else
static int mx_is_temporary(PyObject *operand) { return 0; }
#endif

#endif
