/* Pooling over three axes, and its gradients. With fewer, the first have one element. */
#ifndef MX_POOLING_H
#define MX_POOLING_H

#include "mx_runtime.h"

typedef enum {
    MX_MAX_POOL,       /* From `data`. Padding counts as the lowest finite float. */
    MX_SUM_POOL,       /* From `data`. */
    MX_SCATTER_MAXIMA, /* Add each of `grad` to the place of its window's first maximum or NaN. */
    MX_UNPOOL,         /* Add each of `grad` to all of its window. */
} mx_pooling;

/* Window i starts at i * stride - leading. Whatever lies outside [0, size) is padding. */
typedef struct {
    mx_size size, count, kernel, stride, leading;
} mx_pooled_axis;

/* `data` has the axes' sizes, `grad` their counts, and `out` whichever `kind` gives. Sums, or the
 * `grad` to unpool, are divided by `divisors`, one for each window, unless that is NULL. */
typedef struct {
    mx_pooling kind;
    bool channels_last;
    mx_size batch, channels;
    mx_pooled_axis z, y, x;
    const float *data, *grad, *divisors;
    float *out;
} mx_pool_args;

int mx_pool(const mx_pool_args *args);

#endif
