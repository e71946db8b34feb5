/* Giving an array class that is written in Python the speed of a compiled one. */
#ifndef MXFRONT_CLASSES_H
#define MXFRONT_CLASSES_H

#include <Python.h>
#include <stddef.h>

/* The compiled class from which `type` has a method, or NULL. */
static PyTypeObject *mx_compiled_owner(PyTypeObject *type, const char *name) {
    PyObject *key = PyUnicode_FromString(name);
    /* Past the metaclass, which may give something else. */
    PyObject *method = key ? PyType_Type.tp_getattro((PyObject *)type, key) : NULL;
    Py_XDECREF(key);
    if (!method) PyErr_Clear();
    int is_compiled = method && (Py_IS_TYPE(method, &PyMethodDescr_Type) ||
                                 Py_IS_TYPE(method, &PyWrapperDescr_Type));
    PyTypeObject *owner = is_compiled ? PyDescr_TYPE(method) : NULL;
    Py_XDECREF(method);
    return owner;
}

/* Python looks a sign's method up by name on each use, even if the class only inherits it from
 * Cython. This hands the slots down. Assigning a method later undoes that, as it should. */
static void mx_inherit_signs(PyTypeObject *type) {
#define MX_SIGN(slot, stem)                                                    \
    owner = mx_compiled_owner(type, "__" #stem "__");                          \
    if (owner && owner == mx_compiled_owner(type, "__r" #stem "__") &&         \
        owner->tp_as_number && owner->tp_as_number->nb_##slot)                 \
        type->tp_as_number->nb_##slot = owner->tp_as_number->nb_##slot;
    PyTypeObject *owner;
    MX_SIGN(add, add) MX_SIGN(subtract, sub) MX_SIGN(multiply, mul) MX_SIGN(true_divide, truediv)
    MX_SIGN(floor_divide, floordiv) MX_SIGN(remainder, mod) MX_SIGN(power, pow)
    MX_SIGN(matrix_multiply, matmul) MX_SIGN(and, and) MX_SIGN(or, or) MX_SIGN(xor, xor)
    MX_SIGN(lshift, lshift) MX_SIGN(rshift, rshift)
#undef MX_SIGN
}

/* Whether a class is written in Python, and its instances are just those of `base`. */
static int mx_adds_only_methods(PyTypeObject *type, PyTypeObject *base) {
    return PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE) && !type->tp_dictoffset &&
           type->tp_basicsize == base->tp_basicsize && !type->tp_finalize;
}

static inline int mx_has_weak_references(PyObject *object) {
    return *(PyObject **)((char *)object + Py_TYPE(object)->tp_weaklistoffset) != NULL;
}

/* Run the body of a class's `tp_dealloc`, or put that off if too many are running already. */
static void mx_in_trashcan(PyObject *object, destructor dealloc, destructor body) {
    Py_TRASHCAN_BEGIN(object, dealloc)
    body(object);
    Py_TRASHCAN_END
}

/* Bring an object back to life, with its fields as they were left. */
static inline PyObject *mx_revived(PyObject *object, PyTypeObject *type) {
    PyObject_GC_Track(PyObject_Init(object, type));
    return object;
}

#endif
