#ifndef MX_DROPOUT_FACTORS_H
#define MX_DROPOUT_FACTORS_H

#include "mx_dropout.h"
#include "simd.h"

/* The factors of the elements from number `first` on. `_ops.nn.dropout` has the same hash. */
INLINE vec dropout_factors(const mx_mask mask, mx_size first) {
    typedef uint32_t words __attribute__((vector_size(sizeof(vec))));
    const uint32_t golden = 0x9e3779b9;
    words x;
    UNROLLED for (uint32_t lane = 0; lane < LANES; lane++) x[lane] = lane * golden;
    x += (uint32_t)first * golden + mask.key[0];
    x = (x ^ x >> 16 ^ mask.key[1]) * 0x85ebca6b;
    x = (x ^ x >> 15) * 0xc2b2ae35;
    return (vec)(((ivec)(x >> 8) > mask.least - 1) & (ivec)splat(mask.kept));
}

#endif
