/* What a recurrent cell does with the products of a step, to one vector of one sample's units. */
#ifndef MX_CELLS_H
#define MX_CELLS_H

#include "functions.h"
#include "mx_recurrent.h"

/* Where one sample's step lies in the arrays, from some unit on. */
typedef struct {
    bool is_active;
    const float *bias;
    float *gates, *old_h, *new_h, *old_c, *new_c, *unprojected;
    const float *of_output;
    float *of_h, *of_c, *of_terms, *of_projected;
} places;

#define GET(array) load_some((array) + i, n)
#define PUT(array, x) store_some((array) + i, x, n)

INLINE vec clipped(const mx_scan_args *s, vec c) {
    if (s->clips_nan) c = choose(c != c, splat(s->low), c);
    return at_most(at_least(c, splat(s->low)), splat(s->high));
}

/* The number of gates that are a function of their two terms' sum, and of nothing else. */
INLINE mx_size plain_gates(mx_cell cell) {
    return cell == MX_LSTM_CELL ? 4 : cell == MX_GRU_CELL ? 2 : 0;
}

/* Give one of those its value, in `n` lanes from unit `i` on, given its product of h. */
INLINE void open_gate(const mx_scan_args *s, places at, vec product, mx_size g, mx_size i,
                      mx_size n) {
    vec total = GET(at.gates + g * s->size) + (product + GET(at.bias + g * s->size));
    PUT(at.gates + g * s->size, g == 2 ? tanh_of(total) : sigmoid_of(total));
}

/* Then advance the states, given the product of h for the last gate. */
INLINE void advance(const mx_scan_args *s, places at, vec product, mx_size i, mx_size n,
                    const mx_cell cell) {
    const mx_size size = s->size, count = mx_gate_count(cell);
    vec gate[4], term = product + GET(at.bias + (count - 1) * size), h;
    UNROLLED for (int g = 0; g < count; g++) gate[g] = GET(at.gates + g * size);
    if (cell == MX_LSTM_CELL) {
        vec old = GET(at.old_c), c = gate[1] * old + gate[0] * gate[2];
        if (s->clips) c = clipped(s, c);
        PUT(at.new_c, at.is_active ? c : old);
        h = gate[3] * tanh_of(c);
    } else if (cell == MX_GRU_CELL) {
        vec new = tanh_of(gate[2] + gate[0] * term);
        PUT(at.gates + 2 * size, new), PUT(at.new_c, term);
        h = new + gate[1] * (GET(at.old_h) - new);
    } else {
        h = cell == MX_TANH_CELL ? tanh_of(gate[0] + term) : at_least(gate[0] + term, splat(0));
        PUT(at.gates, h);
    }
    if (cell == MX_LSTM_CELL && s->unprojected) PUT(at.unprojected, h);
    else PUT(at.new_h, at.is_active ? h : GET(at.old_h));
}

/* Return the gradient of a step's h, given what the later step's terms pass back to it. A sample
 * that is not active keeps that for an earlier step. */
INLINE vec gathered(places at, vec product, mx_size i, mx_size n) {
    vec of_h = GET(at.of_h) + product;
    PUT(at.of_h, at.is_active ? splat(0) : of_h);
    return at.is_active ? of_h + GET(at.of_output) : splat(0);
}

/* Take the gradient of a cell's result back to its terms, and directly to its old states. */
INLINE void retreat(const mx_scan_args *s, places at, vec of_h, mx_size i, mx_size n,
                    const mx_cell cell) {
    const mx_size size = s->size, count = mx_gate_count(cell);
    vec gate[4], of[4] = {0};
    UNROLLED for (int g = 0; g < count; g++) gate[g] = GET(at.gates + g * size);
    if (at.is_active && cell == MX_LSTM_CELL) {
        vec old = GET(at.old_c), shown = tanh_of(GET(at.new_c));
        vec of_c = GET(at.of_c) + of_h * gate[3] * (1 - shown * shown);
        vec unclipped = gate[1] * old + gate[0] * gate[2];
        if (s->clips) of_c = choose(clipped(s, unclipped) == unclipped, of_c, splat(0));
        of[0] = of_c * gate[2], of[1] = of_c * old, of[2] = of_c * gate[0], of[3] = of_h * shown;
        UNROLLED for (int g = 0; g < 4; g++)
            of[g] *= (g == 2 ? splat(1) : gate[g]) - gate[g] * gate[g];
        PUT(at.of_c, of_c * gate[1]);
    } else if (at.is_active && cell == MX_GRU_CELL) {
        vec kept = of_h * gate[1];
        of[2] = (of_h - kept) * (1 - gate[2] * gate[2]), of[3] = of[2] * gate[0];
        of[0] = of[2] * GET(at.new_c), of[1] = of_h * (GET(at.old_h) - gate[2]);
        UNROLLED for (int g = 0; g < 2; g++) of[g] *= gate[g] - gate[g] * gate[g];
        PUT(at.of_h, kept);
    } else if (at.is_active) {
        of[0] = cell == MX_TANH_CELL ? of_h * (1 - gate[0] * gate[0])
                                     : choose(gate[0] <= 0, splat(0), of_h);
    }
    const int terms = count > 1 ? 4 : 1;
    UNROLLED for (int g = 0; g < terms; g++) PUT(at.of_terms + g * size, of[g]);
}

#endif
