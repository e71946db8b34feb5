/* What the kernels' library lends to another, so that a process has one pool and one allocator. */
#ifndef MX_SERVICES_H
#define MX_SERVICES_H

#include "mx_float64.h"

typedef struct {
    int (*workers_for)(double cycles);
    void (*parallel)(mx_task *task, const void *job, mx_size count, int workers);
    void *(*allocate)(size_t bytes);
    void (*release)(void *block);
    mx_loop *(*float64_loop)(const char *ufunc); /* One that beats NumPy's, or NULL. */
} mx_services;

#endif
