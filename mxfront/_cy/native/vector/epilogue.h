/* What becomes of sums before they are stored: see mx_epilogue. */
#ifndef MX_EPILOGUE_H
#define MX_EPILOGUE_H

#include <math.h>

#include "mx_matrix.h"
#include "simd.h"

#define finish_column OWN(mx_finish_column)
#define finish_row OWN(mx_finish_row)

#define NO_EPILOGUE ((mx_epilogue){.low = -INFINITY, .high = INFINITY})

/* Whether it is no more than a bias, a residual and limits, which kernels apply in registers. */
INLINE bool is_simple(const mx_epilogue *then) {
    return !then->slopes && !then->residual_last && !then->curve;
}

/* Finish `count` vectors, which all start at one `column` and have so many `lanes` in use, and
 * store each at out[shift + at[i]]. This overwrites `sums`. */
void finish_column(const mx_epilogue *then, float *out, vec *sums, int count, const mx_size *at,
                   mx_size shift, mx_size column, mx_size lanes);
/* Finish `count` sums from the first column on, and store them from out[at] on. */
void finish_row(const mx_epilogue *then, float *out, const float *sums, mx_size count, mx_size at);

#endif
