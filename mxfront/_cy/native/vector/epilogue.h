/* What becomes of sums before they are stored: see mx_epilogue. */
#ifndef MX_EPILOGUE_H
#define MX_EPILOGUE_H

#include <math.h>

#include "mx_matrix.h"
#include "simd.h"

#define apply_curve OWN(mx_apply_curve)
#define finish_column OWN(mx_finish_column)
#define finish_row OWN(mx_finish_row)

#define NO_EPILOGUE ((mx_epilogue){.low = -INFINITY, .high = INFINITY})

/* Take the curve out of an epilogue, if nothing follows it. A tile has too few vectors to hide its
 * long chain of steps, so it does better over a run of the output, while that is in the cache. */
INLINE mx_curve take_curve(mx_epilogue *then) {
    mx_curve curve = then->residual && then->residual_last ? MX_AS_IT_IS : then->curve;
    if (curve) then->curve = MX_AS_IT_IS;
    return curve;
}

void apply_curve(mx_curve curve, float *values, mx_size count);

INLINE vec sloped(vec x, vec slopes) { return choose(x < 0, x * slopes, x); }

/* Finish `count` vectors, which all start at one `column` and have so many `lanes` in use, and
 * store each at out[shift + at[i]]. This overwrites `sums`. */
void finish_column(const mx_epilogue *then, float *out, vec *sums, int count, const mx_size *at,
                   mx_size shift, mx_size column, mx_size lanes);
/* Finish `count` sums from the first column on, and store them from out[at] on. */
void finish_row(const mx_epilogue *then, float *out, const float *sums, mx_size count, mx_size at);

#endif
