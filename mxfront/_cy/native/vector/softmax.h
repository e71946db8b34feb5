/* What every softmax along a row is made of. */
#ifndef MX_SOFTMAX_PARTS_H
#define MX_SOFTMAX_PARTS_H

#include "functions.h"

enum { RAISED = 40 };
#define LOWERING 0x1p-40f /* It undoes that. */

/* exp(x) * 2^RAISED, for an x that is at most 0, or NaN. Raised, no result is subnormal, so one
 * power of 2 scales it. At the bound that power is exactly 0, with no slow underflow. */
INLINE vec raised_exp(vec x) {
    vec n, fraction = exp_fraction(at_least(x, splat(-(127 + RAISED) * 0.693147f)), &n);
    vec scale = two_to(n + (float)RAISED);
    return fraction * scale + scale;
}

/* Keep the first `count` lanes, and set the others to `fill`. */
INLINE vec filled(vec x, mx_size count, float fill) {
    static const float positions[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return count >= LANES ? x : choose(load(positions) < (float)count, x, splat(fill));
}

/* How many of `length` positions are below a limit. */
INLINE mx_size below(float limit, mx_size length) {
    return limit >= length ? length : limit > 0 ? lesser(ceilf(limit), length) : 0;
}

#endif
