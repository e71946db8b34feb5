/* Attention: out = after(softmax(before((queries * scale) @ keys^T))) @ values, for each head.
 *
 * No more than a few rows of scores exist at a time, and the gradient computes them again.
 */
#ifndef MX_ATTENTION_H
#define MX_ATTENTION_H

#include <stdint.h>

#include "mx_dropout.h"

/* A matrix for each head, which starts at values[starts[head]]. */
typedef struct {
    float *values;
    const int64_t *starts;
    mx_size row_stride, column_stride;
} mx_heads;

/* What becomes of a score s, given the elements x and y at its place in two operands. */
typedef enum {
    MX_SCORE_ADD,      /* s + x */
    MX_SCORE_SUBTRACT, /* s - x */
    MX_SCORE_MULTIPLY, /* s * x */
    MX_SCORE_DIVIDE,   /* s / x */
    MX_SCORE_KEEP,     /* x ? s : y */
    MX_SCORE_REPLACE,  /* x ? y : s */
    MX_SCORE_DROP,     /* s times its factor in the `mask` of all (head, query, key) */
    /* That of the row's s * sharpness. If there is an x, it has a limit for each row: only the
     * positions below that take part, and the others get 0. */
    MX_SCORE_SOFTMAX,
} mx_score_kind;

typedef struct {
    mx_score_kind kind;
    mx_heads x, y; /* The stride of their columns is 0 or 1. */
    mx_mask mask;
} mx_score_step;

enum { MX_MOST_SCORE_STEPS = 12 };

/* With `height` queries and `width` keys, which have `depth` elements. A value has `breadth`. */
typedef struct {
    mx_size heads, height, width, depth, breadth;
    mx_heads queries, keys, values, out;
    float scale, sharpness; /* The second is positive. */
    int step_count, softmax; /* The position of the one step of that kind. */
    mx_score_step steps[MX_MOST_SCORE_STEPS];
} mx_attention_args;

int mx_attention(const mx_attention_args *args);

/* Set the first three gradients, which must not overlap. Or else, if there is an `of_scores`, set
 * only that: the gradient of what one `step` gives. */
typedef struct {
    mx_attention_args attention; /* Its `out` is read, as the gradient of that. */
    mx_heads of_queries, of_keys, of_values, of_scores;
    int step;
} mx_attention_gradient_args;

int mx_attention_gradient(const mx_attention_gradient_args *args);

#endif
