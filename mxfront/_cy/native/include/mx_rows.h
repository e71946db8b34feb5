/* Moving and adding whole rows, on all threads. */
#ifndef MX_ROWS_H
#define MX_ROWS_H

#include "mx_runtime.h"

/* out = data, or zeros if that is NULL. The two must not overlap. */
typedef struct {
    mx_size count;
    const float *data;
    float *out;
} mx_assign_args;

int mx_assign(const mx_assign_args *args);

/* Row r of out (out_rows, width) is the sum, in order, of the rows i of data (rows, width) for
 * which targets[i] is r. A target that is out of range adds to nothing. Both have `batch` such
 * matrices. */
typedef struct {
    mx_size batch, rows, out_rows, width;
    const float *data;
    const mx_size *targets;
    float *out;
} mx_add_rows_args;

int mx_add_rows(const mx_add_rows_args *args);

/* out (width) is the sum of the rows of data (rows, width), taken in double precision. */
typedef struct {
    mx_size rows, width;
    const float *data;
    float *out;
} mx_sum_rows_args;

int mx_sum_rows(const mx_sum_rows_args *args);

#endif
