/* What the two kernels of the depthwise method are given. Each does one row of outputs. */
#ifndef MX_DEPTHWISE_H
#define MX_DEPTHWISE_H

#include "methods.h"

#define tile_row OWN(mx_tile_row)
#define slide_row OWN(mx_slide_row)

enum { LONGEST_RUN = 5 }; /* Its weights are in registers. */

/* Taps along x that are as far apart in the image as neighbouring outputs are, so that the pixels
 * of a tile share what they read. The i-th element is inside the image if `low <= i < high`. */
typedef struct {
    mx_size phase, tap, count;
    mx_size element, low, high; /* For the first output of the phase. */
} run;

/* A row of the image under a row of the kernel, as offsets of the values and of the weights. */
typedef struct {
    mx_size values, weights;
} row;

typedef struct {
    mx_convolve_args args; /* For the weight's gradient, `out` is the output's gradient. */
    /* The data counts as having this many times its elements, with gaps. So each output along x is
     * in one of so many phases, which have different taps. */
    mx_size spread[3];
    mx_size planes, width, pixel; /* The last is the floats of a pixel, in all its planes. */
    run *runs;
    mx_size run_count;
    row *rows; /* Room for each worker's. */
    bool slides; /* Whether `slide_row` can take the whole vectors. */
    mx_curve curve; /* What is left of the epilogue, for whole rows. */
    float *sums;
    mx_size slices;
} job;

/* Whether the kernels apply an epilogue in registers. */
INLINE bool is_simple(const mx_epilogue *then) { return !then->residual && !then->curve; }

typedef struct {
    const row *rows, *rows_end; /* What it reads. */
    mx_size at;                 /* Its offset in the output. */
    float *weights;             /* Packed; or if the job has `sums`, their gradient. */
} line;

/* Any kernel, for the filters from `first` on. */
void tile_row(const job *j, const line *own, mx_size first);
/* Three taps along x and up to three rows, which stay in registers. The weights must be finite. */
void slide_row(const job *j, const line *own);

/* The kernels' reads and writes jump, so what the next row needs is fetched in order meanwhile. */
typedef struct {
    uintptr_t data, out;
} upcoming;

INLINE upcoming upcoming_of(const job *j, const line *own) {
    const mx_convolution *s = &j->args.shape;
    mx_size last = own->rows_end > own->rows ? own->rows_end[-1].values : 0;
    return (upcoming){(uintptr_t)(j->args.data + last + s->x.size * j->pixel),
                      (uintptr_t)(j->args.out + own->at + s->x.places * s->filters)};
}

#endif
