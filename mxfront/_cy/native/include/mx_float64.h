/* Elementary functions of float64, to stand in for NumPy's inner loops, and its sums. */
#ifndef MX_FLOAT64_H
#define MX_FLOAT64_H

#include "mx_runtime.h"

/* `args` are the inputs and then the output, which may be one of them, with strides in bytes. */
typedef void mx_loop(char **args, const mx_size *count, const mx_size *strides, void *data);

/* The loop for the ufunc of this name, or NULL where NumPy's own is the better one.
 *
 * Results are within a unit in the last place, exact if the true value is a float64, and the same
 * wherever an element stands. Special values and floating-point exceptions are the C library's. */
mx_loop *mx_float64_loop(const char *name);

/* For data (batch, outer, channels, inner), the sums (batch, channels), over `divisor`. The order
 * of the additions does not depend on the number of threads. */
typedef struct {
    mx_size batch, outer, channels, inner;
    const double *data;
    double divisor;
    double *out;
} mx_float64_sums_args;

int mx_float64_sums(const mx_float64_sums_args *args);

#endif
