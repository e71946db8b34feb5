/* The sizes of a core's own caches, from which the kernels take the sizes of their blocks. */
#ifndef MX_CACHES_H
#define MX_CACHES_H

#include "mx_runtime.h"

typedef struct {
    mx_size first, second; /* How many floats each holds. */
} mx_caches;

/* Tests lower them, so that small arrays take many blocks. Packed weights stay valid. */
extern mx_caches mx_cache;

#endif
