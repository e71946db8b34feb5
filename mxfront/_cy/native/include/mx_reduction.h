/* Reductions of floats over some axes, and scans along one. */
#ifndef MX_REDUCTION_H
#define MX_REDUCTION_H

#include "mx_runtime.h"

/* All but the extremes work in doubles. These keep NaN, and the last two pass over it. */
typedef enum {
    MX_SUM, MX_SUM_OF_SIZES, MX_SUM_OF_SQUARES, MX_PRODUCT, MX_GREATEST, MX_LEAST, MX_NAN_SUM,
    MX_NAN_PRODUCT
} mx_fold;

/* Reduce data (batch, outer, channels, inner) to (batch, channels), and divide. No size is 0. The
 * order of the steps does not depend on the number of threads. */
typedef struct {
    mx_fold fold;
    mx_size batch, outer, channels, inner;
    const float *data;
    const double *centres; /* For squares: NULL, or what to subtract first, like the result. */
    double divisor;
    float *out;
    double *wide_out; /* One of the two is NULL. */
} mx_reduce_args;

int mx_reduce(const mx_reduce_args *args);

typedef enum { MX_RUNNING_SUM, MX_PRODUCT_OF_OTHERS, MX_FIRST_GREATEST, MX_FIRST_LEAST } mx_sweep;

/* Go along the middle axis of data (before, size, after). The first two kinds give an array like
 * that, and the others positions (before, after), of which a NaN's wins. */
typedef struct {
    mx_sweep sweep;
    mx_size before, size, after;
    const float *data;
    float *out;
} mx_run_along_args;

int mx_run_along(const mx_run_along_args *args);

#endif
