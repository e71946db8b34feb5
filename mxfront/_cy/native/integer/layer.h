/* What the methods of an integer layer supply, and what they share.
 *
 * A method copies some data into words, adds up exact sums in a buffer, and has those finished.
 * It takes the bytes as they are, and pads with the zero point. So each sum starts at what that
 * takes away: the zero point times the total of the filter's weights.
 */
#ifndef MX_LAYER_H
#define MX_LAYER_H

#include "../vector/methods.h"
#include "numbers.h"

#define integer_direct BUILT(mx_integer_direct)
#define integer_depthwise BUILT(mx_integer_depthwise)
#define integer_winograd BUILT(mx_integer_winograd)
#define multiply_words BUILT(mx_multiply_words)
#define finish_sums BUILT(mx_finish_sums)

enum { WIDTH = WIDEST_PANEL, CACHE_LINE = 64 }; /* The filters in a panel; and bytes. */

/* A call. Its vectors have an element for each filter, and WIDTH more that can be read. */
typedef struct {
    const mx_integer_layer_args *args;
    const mx_convolution *shape;
    mx_packing packing;
    const uint8_t *data, *data_end, *weights;
    const uint8_t *padding; /* A pixel of zero points. */
    uint8_t flip;           /* For the data, to give the bytes that the method multiplies. */
    const uint32_t *starts;
    const float *factors, *biases, *slopes;
    mx_size out_size;
    /* The usual case: the factors and biases give steps of the result's scale, with no overflow and
     * no NaN, and the limits are these unsigned bytes. */
    bool in_steps;
    uint8_t least, most;
} layer;

typedef struct {
    bool takes_signed; /* Data, if it multiplies shorts. */
    mx_size (*packed_size)(const mx_integer_filters *);
    /* Pack a group's filter into memory that was cleared. */
    void (*pack)(const mx_integer_filters *, uint8_t *weights, mx_size group, mx_size filter);
    int (*run)(const layer *);
} integer_method;

extern const integer_method integer_direct, integer_depthwise, integer_winograd;

INLINE int terms_in_word(mx_packing packing) { return packing == MX_BYTES ? 4 : 2; }

/* The bytes that a filter has for each word of data. */
INLINE int packed_word(mx_packing packing) { return packing == MX_WIDENED_BYTES ? 2 : 4; }

INLINE void put_weight(uint8_t *word, mx_packing packing, mx_size term, int16_t value) {
    if (packing == MX_SHORTS)
        WRITE(word + term * sizeof value, value);
    else
        word[term] = (uint8_t)value;
}

/* The width of the panel that starts at a column, in whole vectors. */
INLINE mx_size width_at(mx_size column, mx_size columns) {
    return lesser(WIDTH, rounded_up(columns - column, LANES));
}

/* An odd number of cache lines, so that things this far apart fall in different sets. */
INLINE mx_size skewed_bytes(mx_size size) {
    return (divided_up(size, CACHE_LINE) | 1) * CACHE_LINE;
}

/* sums (rows, width) = starts (width) + data (rows, depth) @ panel (depth, width), in words. */
typedef struct {
    mx_packing packing;
    mx_size rows, depth, width, data_stride, sums_stride;
    const uint8_t *data, *panel;
    const uint32_t *starts;
    uint32_t *sums;
} word_product;

void multiply_words(const word_product *p);

/* Sums for some filters from `first` on. A row's results go to out[at[row] + first]. The `stride`
 * is their number, rounded up to a multiple of PAIR. */
typedef struct {
    uint32_t *sums;
    mx_size rows, stride, first, filters;
    const mx_size *at;
    bool is_dense; /* Its results lie one after the other, with no gaps. */
} sums_block;

/* Apply the epilogue, and write the results. This overwrites the sums. */
void finish_sums(const layer *l, sums_block block);

/* Some blocks of places, whose filters are cut into as many runs as keep all workers busy. */
typedef struct {
    mx_size run, runs;
    int workers;
} sharing;

INLINE sharing shared_out(double cycles, mx_size blocks, mx_size filters, mx_size unit) {
    int workers = mx_workers_for(cycles);
    mx_size wanted = workers > 1 ? divided_up(4 * workers, blocks) : 1;
    mx_size run = rounded_up(divided_up(filters, wanted), unit);
    return (sharing){run, divided_up(filters, run), workers};
}

#endif
