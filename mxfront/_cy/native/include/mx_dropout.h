/* Dropout. An element's fate is a hash of a key and of its number, so a mask can be drawn in any
 * order and on any threads, and drawn again instead of being kept. */
#ifndef MX_DROPOUT_H
#define MX_DROPOUT_H

#include <stdint.h>

#include "mx_runtime.h"

/* An element's factor is `kept` if the high 24 bits of its hash are at `least` this, and else 0. */
typedef struct {
    uint32_t key[2];
    int32_t least;
    float kept;
} mx_mask;

/* out = data * factors. Either `factors`, or both of the others, may be NULL. */
typedef struct {
    mx_mask mask;
    mx_size count;
    const float *data;
    float *out, *factors;
} mx_dropout_args;

int mx_dropout(const mx_dropout_args *args);

#endif
