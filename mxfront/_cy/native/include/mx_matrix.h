/* Matrix products and transposition. */
#ifndef MX_MATRIX_H
#define MX_MATRIX_H

#include "mx_runtime.h"

typedef enum {
    MX_AS_IT_IS,
    MX_THEN_SIGMOID,
    MX_THEN_TANH,
    MX_THEN_SWISH,      /* x * sigmoid(x) */
    MX_THEN_HARD_SWISH, /* x * clip(x + 3, 0, 6) / 6 */
    MX_THEN_GELU,       /* x * the normal distribution's CDF at x */
} mx_curve;

/* What becomes of each sum before it is stored. In order: add its column's `bias`; add the element
 * of `residual`; multiply by its column's slope if it is negative; limit it to [low, high]; apply
 * the `curve`. With `residual_last`, that comes last instead. NULL skips a step. `residual` may be
 * the output. */
typedef struct {
    const float *bias, *residual, *slopes;
    float low, high;
    bool residual_last;
    mx_curve curve;
} mx_epilogue;

typedef struct {
    const float *values;
    mx_size batch_stride, row_stride, column_stride;
} mx_matrices;

/* out (batch, rows, columns) = a (batch, rows, depth) @ b (batch, depth, columns). */
typedef struct {
    mx_size batch, rows, depth, columns;
    mx_matrices a, b;
    float *out;
    mx_epilogue then;
} mx_matmul_args;

int mx_matmul(const mx_matmul_args *args);

/* out (batch, columns, rows) from data (batch, rows, columns): from NCHW to NHWC, or back. */
typedef struct {
    mx_size batch, rows, columns;
    const float *data;
    float *out;
} mx_transpose_args;

int mx_transpose(const mx_transpose_args *args);

#endif
