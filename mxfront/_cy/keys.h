/* Reading the commonest parts of a key with no call into the interpreter. */
#ifndef MXFRONT_KEYS_H
#define MXFRONT_KEYS_H

#include <Python.h>

/* Read an exact int of at most one digit, or return 0. */
static inline int mx_short_int(PyObject *item, Py_ssize_t *value) {
    if (!PyLong_CheckExact(item)) return 0;
#if PY_VERSION_HEX >= 0x030C0000
    if (!PyUnstable_Long_IsCompact((PyLongObject *)item)) return 0;
    *value = PyUnstable_Long_CompactValue((PyLongObject *)item);
#else
    if ((size_t)(Py_SIZE(item) + 1) > 2) return 0;
    *value = Py_SIZE(item) * (Py_ssize_t)((PyLongObject *)item)->ob_digit[0];
#endif
    return 1;
}

static inline int mx_slice_bound(PyObject *item, Py_ssize_t size, Py_ssize_t *bound) {
    if (item == Py_None) return 1;
    if (!mx_short_int(item, bound)) return 0;
    *bound = *bound < 0 ? Py_MAX(*bound + size, 0) : Py_MIN(*bound, size);
    return 1;
}

/* Fit a slice of short ints that goes forwards to an axis, or return 0. */
static inline int mx_plain_slice(PyObject *item, Py_ssize_t size, Py_ssize_t *start,
                                 Py_ssize_t *count, Py_ssize_t *step) {
    const PySliceObject *slice = (PySliceObject *)item;
    Py_ssize_t stop = size;
    *start = 0, *step = 1;
    if (slice->step != Py_None && !(mx_short_int(slice->step, step) && *step > 0)) return 0;
    if (!mx_slice_bound(slice->start, size, start) || !mx_slice_bound(slice->stop, size, &stop))
        return 0;
    *count = Py_MAX(stop - *start, 0);
    if (*step > 1) *count = (*count + *step - 1) / *step;
    return 1;
}

#endif
