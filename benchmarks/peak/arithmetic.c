/* Multiplications and additions of vectors that wait for nothing, on as many threads as call it. */
#include "simd.h"

enum { SUMS = REGISTERS * 3 / 4 };

/* Return the number of operations. Without a fused instruction, each is one of its own. */
double multiply_and_add(long rounds, float factor, float *out) {
    vec sums[SUMS], total = {0};
#pragma GCC unroll 32
    for (int i = 0; i < SUMS; i++) sums[i] = splat(i);
    for (long done = 0; done < rounds; done++)
#pragma GCC unroll 32
        for (int i = 0; i < SUMS; i++) sums[i] = sums[i] * factor + factor;
#pragma GCC unroll 32
    for (int i = 0; i < SUMS; i++) total += sums[i];
    *out = lane_sum(total);
    return 2.0 * rounds * SUMS * LANES;
}
