/* Sorting, and the greatest elements. */
#ifndef MX_RANKING_H
#define MX_RANKING_H

#include <stdint.h>

#include "mx_runtime.h"

/* The first `count` in order along the middle axis of (outer, length, inner), and their positions.
 * Equal elements keep their order, and NaN comes last. The length is below 2^31. */
typedef struct {
    mx_size outer, length, inner, count;
    bool ascending;
    const float *data;
    float *values;
    int64_t *positions;
} mx_rank_args;

int mx_rank(const mx_rank_args *args);

#endif
