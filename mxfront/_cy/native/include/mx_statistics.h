/* Probability densities and histograms. */
#ifndef MX_STATISTICS_H
#define MX_STATISTICS_H

#include <stdint.h>

#include "mx_runtime.h"

/* The densities of `samples` (rows, count), or their logarithms. Each of the `Terms` of
 * `_ops.random.densities` is one number or, if it `varies`, one for each row. Logarithms can go to
 * `wide` in place of `out`. */
typedef struct {
    mx_size rows, count;
    bool is_log, varies[10];
    const float *samples;
    const double *terms[10];
    float *out;
    double *wide;
} mx_density_args;

int mx_density(const mx_density_args *args);

/* How many of the data lie in each of the bins between evenly spaced `edges`. A bin includes its
 * left edge, and the last one both. */
typedef struct {
    mx_size count, bins;
    const float *data;
    const double *edges;
    int64_t *out;
} mx_histogram_args;

int mx_histogram(const mx_histogram_args *args);

#endif
