/* From exact sums to results: the epilogue in floats, and the rounding to bytes. */
#include "layer.h"

#define EACH_PAIR                                          \
    for (mx_size row = 0; row < b.rows; row++)             \
        if (b.at[row] >= 0)                                \
            for (mx_size c = 0; c < b.filters; c += PAIR)

INLINE pair real_sums(const layer *l, const uint32_t *sums, mx_size filter) {
    pair x = floats_of(READ(words, sums), READ(words, sums + LANES));
    return plus(times(x, load_pair(l->factors + filter, PAIR)), load_pair(l->biases + filter, PAIR));
}

/* The usual case: from bytes to bytes, with limits that the writer has taken. */
INLINE void finish_bytes(const layer l, const sums_block b, reader residual, writer out,
                         const bool has_residual, const bool is_whole) {
    residual.is_real = out.is_real = false;
    EACH_PAIR {
        mx_size filter = b.first + c, at = b.at[row] + filter;
        pair x = real_sums(&l, b.sums + row * b.stride + c, filter);
        if (has_residual) x = plus(x, read_pair(&residual, at, PAIR));
        write_pair(&out, at, x, is_whole ? PAIR : b.filters - c);
    }
}

static void finish_any(const layer l, const sums_block b, const reader residual, const writer out) {
    const mx_integer_layer_args a = *l.args;
    bool is_early = residual.values && !a.residual_last, is_late = residual.values && !is_early;
    EACH_PAIR {
        mx_size filter = b.first + c, at = b.at[row] + filter;
        uint32_t *sums = b.sums + row * b.stride + c;
        pair x = real_sums(&l, sums, filter);
        if (is_early) x = plus(x, read_pair(&residual, at, b.filters - c));
        if (a.slopes) {
            pair slopes = load_pair(l.slopes + filter, PAIR);
            x = (pair){sloped(x.first, slopes.first), sloped(x.second, slopes.second)};
        }
        x = (pair){clipped(x.first, a.low, a.high), clipped(x.second, a.low, a.high)};
        if (a.curve) {
            store((float *)sums, x.first), store((float *)sums + LANES, x.second);
            continue;
        }
        if (is_late) x = plus(x, read_pair(&residual, at, b.filters - c));
        write_pair(&out, at, x, b.filters - c);
    }
    if (!a.curve) return;
    /* A curve needs a long run to hide its steps, but is slow on the subnormals that sums look like. */
    mx_size used = rounded_up(b.filters, PAIR);
    for (mx_size row = 0, end; row < b.rows; row = end) {
        end = row + 1;
        if (b.at[row] < 0) continue;
        while (used == b.stride && end < b.rows && b.at[end] >= 0) end++;
        apply_curve(a.curve, (float *)b.sums + row * b.stride, (end - row) * used);
    }
    EACH_PAIR {
        mx_size at = b.at[row] + b.first + c;
        pair x = load_pair((float *)b.sums + row * b.stride + c, PAIR);
        if (is_late) x = plus(x, read_pair(&residual, at, b.filters - c));
        write_pair(&out, at, x, b.filters - c);
    }
}

void finish_sums(const layer *l, sums_block block) {
    const mx_integer_layer_args *a = l->args;
    reader residual = reader_of(&a->residual, places_of(l->shape) * l->shape->filters);
    writer out = writer_of(&a->out);
    bool is_plain = !a->slopes && !a->curve, is_whole = block.filters % PAIR == 0;
    if (residual.values && (residual.is_real || a->residual_last)) is_plain = false;
    if (!is_plain || !take_limits(&out, a->low, a->high))
        finish_any(*l, block, residual, out);
    else if (residual.values)
        finish_bytes(*l, block, residual, out, true, false);
    else if (is_whole)
        finish_bytes(*l, block, residual, out, false, true);
    else
        finish_bytes(*l, block, residual, out, false, false);
}
