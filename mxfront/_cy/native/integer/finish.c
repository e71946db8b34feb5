/* From exact sums to results: the epilogue in floats, and the rounding to bytes. */
#include "layer.h"

/* A pair of vectors of each of the filters' parameters. */
typedef struct {
    pair factors, biases, slopes;
} column;

INLINE column column_at(const layer *l, mx_size filter) {
    return (column){load_pair(l->factors + filter, PAIR), load_pair(l->biases + filter, PAIR),
                    load_pair(l->slopes + filter, PAIR)};
}

/* The steps before the limits. `residual` may be NULL. */
INLINE pair unlimited(const uint32_t *sums, const column *own, const reader *residual, mx_size at,
                      mx_size count, bool has_slopes) {
    pair x = floats_of(READ(words, sums), READ(words, sums + LANES));
    x = plus(times(x, own->factors), own->biases);
    if (residual) x = plus(x, read_pair(residual, at, count));
    if (!has_slopes) return x;
    return (pair){sloped(x.first, own->slopes.first), sloped(x.second, own->slopes.second)};
}

/* For a layer that counts `in_steps`: two rows at a time, and the limits apply to the bytes. */
INLINE void finish_steps(const layer *l, const sums_block b, mx_size c, mx_size count,
                         const bool has_residual, const bool has_slopes) {
    const column own = column_at(l, b.first + c);
    const writer out = writer_of(&l->args->out);
    const bytes least = (bytes){0} + l->least, most = (bytes){0} + l->most;
    reader added = reader_of(&l->args->residual, l->out_size);
    const reader *residual = has_residual ? &added : NULL;
    added.is_real = false, added.scale *= out.inverse;
    const uint32_t *sums = b.sums + c;
    /* Whole pairs may spill over into the rows that follow, which are written later. */
    const mx_size end = b.is_dense ? b.at[0] + b.rows * b.filters : 0;
    for (mx_size row = 0; row < b.rows; row += 2) {
        mx_size next = lesser(row + 1, b.rows - 1);
        mx_size at = b.at[row] + b.first + c, next_at = b.at[next] + b.first + c;
        pair x = unlimited(sums + row * b.stride, &own, residual, at, count, has_slopes);
        pair y = unlimited(sums + next * b.stride, &own, residual, next_at, count, has_slopes);
        bytes both = rounded_bytes(x, y, out.zero);
        both = lesser_bytes(greater_bytes(both, least), most) ^ out.flip;
        mx_size written = count != LANES && next_at + PAIR <= end ? PAIR : count;
        write_some((uint8_t *)out.values + at, half_of(both, 0), written);
        write_some((uint8_t *)out.values + next_at, half_of(both, 1), written);
    }
}

INLINE void finish_reals(const layer *l, const sums_block b, mx_size c, mx_size count,
                         const bool is_plain) {
    const mx_integer_layer_args a = *l->args;
    const column own = column_at(l, b.first + c);
    const reader residual = reader_of(&a.residual, l->out_size);
    const bool is_late = !is_plain && residual.values && a.residual_last;
    const reader *early = residual.values && !is_late ? &residual : NULL;
    writer out = writer_of(&a.out);
    out.is_real |= is_plain;
    for (mx_size row = 0; row < b.rows; row++) {
        mx_size at = b.at[row] + b.first + c;
        uint32_t *sums = b.sums + row * b.stride + c;
        pair x = unlimited(sums, &own, early, at, count, !is_plain && a.slopes);
        x = clipped(x, a.low, a.high);
        if (!is_plain && a.curve)
            store((float *)sums, x.first), store((float *)sums + LANES, x.second);
        else
            write_pair(&out, at, is_late ? plus(x, read_pair(&residual, at, count)) : x, count);
    }
}

/* A curve needs a long run to hide its chain of steps, so it goes over the whole buffer. */
static void finish_curve(const layer *l, const sums_block b) {
    const reader residual = reader_of(&l->args->residual, l->out_size);
    const writer out = writer_of(&l->args->out);
    const bool is_late = residual.values && l->args->residual_last;
    float *values = (float *)b.sums;
    apply_curve(l->args->curve, values, b.rows * b.stride);
    for (mx_size row = 0; row < b.rows; row++)
        for (mx_size c = 0, at = b.at[row] + b.first; c < b.filters; c += PAIR, at += PAIR) {
            pair x = load_pair(values + row * b.stride + c, PAIR);
            if (is_late) x = plus(x, read_pair(&residual, at, b.filters - c));
            write_pair(&out, at, x, b.filters - c);
        }
}

INLINE void finish_pairs(const layer *l, const sums_block b, mx_size c, mx_size count) {
    const mx_integer_layer_args *a = l->args;
    if (l->in_steps && a->slopes)
        finish_steps(l, b, c, count, a->residual.values, true);
    else if (l->in_steps && a->residual.values)
        finish_steps(l, b, c, count, true, false);
    else if (l->in_steps)
        finish_steps(l, b, c, count, false, false);
    else if (a->out.element == MX_REAL && !a->slopes && !a->curve && !a->residual_last)
        finish_reals(l, b, c, count, true);
    else
        finish_reals(l, b, c, count, false);
}

void finish_sums(const layer *l, sums_block block) {
    mx_size rest = block.filters % PAIR, whole = block.filters - rest;
    if (rest == LANES)
        finish_pairs(l, block, whole, LANES);
    else if (rest)
        finish_pairs(l, block, whole, rest);
    for (mx_size c = 0; c < whole; c += PAIR) finish_pairs(l, block, c, PAIR);
    if (l->args->curve) finish_curve(l, block);
}
