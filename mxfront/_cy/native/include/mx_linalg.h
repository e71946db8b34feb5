/* Factorisations of stacks of small matrices, worked out in double precision. */
#ifndef MX_LINALG_H
#define MX_LINALG_H

#include "mx_runtime.h"

typedef struct {
    float *values;
    mx_size batch_stride, row_stride, column_stride;
} mx_stack;

/* `data` and `out` are (rows, columns), which are equal but for solving and LQ. */
typedef enum {
    MX_CHOLESKY,    /* From the upper triangle, the upper factor. */
    MX_SOLVE,       /* The lower triangle of `other` (rows, rows) times `out` is `data`. */
    MX_DETERMINANT, /* `other` (1, 3) gets it, its sign and its logarithm. There is no `out`. */
    MX_INVERSE,     /* Likewise, and `out` gets the inverse. */
    MX_LQ,          /* `out` gets Q, and `other` (rows, rows) gets L. */
    MX_EIGEN,       /* From the upper triangle: vectors as rows; values in `other` (1, rows). */
} mx_factorization;

/* A matrix that does not suit sets `*has_failed`. */
typedef struct {
    mx_factorization kind;
    mx_size batch, rows, columns;
    mx_stack data, out, other;
    bool *has_failed;
} mx_factorize_args;

int mx_factorize(const mx_factorize_args *args);

#endif
