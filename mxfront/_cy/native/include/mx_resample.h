/* Resizing as a sparse matrix along each of two axes. Its adjoint takes the transposed matrices. */
#ifndef MX_RESAMPLE_H
#define MX_RESAMPLE_H

#include "mx_runtime.h"

/* Pixel i of `after` sums weights[t] * pixel sources[t] of `before`, for t from starts[i] up to
 * starts[i + 1]. */
typedef struct {
    mx_size before, after;
    const mx_size *starts, *sources;
    const float *weights;
} mx_taps;

/* From (planes, down.before, across.before, depth) to (planes, down.after, across.after, depth). */
typedef struct {
    mx_size planes, depth;
    mx_taps down, across;
    const float *data;
    float *out;
} mx_resample_args;

int mx_resample(const mx_resample_args *args);

#endif
