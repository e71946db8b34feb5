/* The time loop of one recurrent layer, in one direction or both.
 *
 * What needs no loop is left to `mx_matmul`: the gates' terms in the input, and the gradients of
 * the input and of the weights.
 */
#ifndef MX_RECURRENT_H
#define MX_RECURRENT_H

#include <stdint.h>

#include "mx_runtime.h"

/* An LSTM's gates are input, forget, new and output; a GRU's are reset, update and new. */
typedef enum { MX_RELU_CELL, MX_TANH_CELL, MX_GRU_CELL, MX_LSTM_CELL } mx_cell;

static inline mx_size mx_gate_count(mx_cell cell) {
    return cell == MX_LSTM_CELL ? 4 : cell == MX_GRU_CELL ? 3 : 1;
}

/* With `width` for gates * size. Side 0 is the forward direction, and side 1 the reverse.
 *
 * Step t writes the states at t + 1. It reads those at t, or in reverse at t + 2. The caller sets
 * those that come first. From its length on, a sample's steps only copy its states. */
typedef struct {
    mx_cell cell;
    mx_size sides, steps, batch, size;
    mx_size breadth;        /* That of h, which is `size` unless there is a projection. */
    const int64_t *lengths; /* (batch), or NULL. */
    bool clips, clips_nan;  /* An LSTM's c; and whether NaN then becomes `low`. */
    float low, high;
    /* For each side: (width, breadth) and (width) for h; and (breadth, size), or NULL. */
    const float *weight[2], *bias[2], *projection[2];
    /* (sides, steps, batch, width): their terms in the input, which become their values. */
    float *gates;
    float *h; /* (steps + 2, batch, sides, breadth) */
    /* (sides, steps + 2, batch, size). A GRU keeps the new gate's term in h here. */
    float *c;
    float *unprojected; /* (sides, steps, batch, size) */
} mx_scan_args;

int mx_scan(const mx_scan_args *args);

typedef struct {
    mx_scan_args scan;      /* As `mx_scan` left it. It is only read, and needs no bias. */
    const float *of_output; /* (steps, batch, sides, breadth) */
    /* (sides, batch, breadth or size): those of the last states, which become the first's. */
    float *of_h, *of_c;
    /* (sides, steps, batch, pitch). A row starts with the gradient of the gates' terms in the
     * input. That is also the one in h, but for a GRU's new gate, which follows. */
    float *of_terms;
    mx_size pitch;
    float *of_projected; /* (sides, steps, batch, breadth) */
} mx_scan_gradient_args;

int mx_scan_gradient(const mx_scan_gradient_args *args);

#endif
