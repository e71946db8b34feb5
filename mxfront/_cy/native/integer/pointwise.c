/* Steps between layers that take each element by itself. */
#include <float.h>

#include "numbers.h"

enum { PART = 1 << 14 }; /* Elements. */

/* With `is_quick`, the writer has taken the limits. */
INLINE void rescale_run(const mx_rescale_args *a, const reader *data, const reader *residual,
                        const writer *out, mx_size at, mx_size c, mx_size count,
                        const bool is_quick) {
    pair x = read_pair(data, at, count);
    if (a->shift) x = plus(x, load_pair(a->shift + c, count));
    if (a->scale) x = times(x, load_pair(a->scale + c, count));
    if (a->bias) x = plus(x, load_pair(a->bias + c, count));
    if (residual->values) x = plus(x, read_pair(residual, at, count));
    if (!is_quick) x = clipped(x, a->low, a->high);
    write_pair(out, at, x, count);
}

INLINE void rescale_as(const mx_rescale_args a, reader data, reader residual, writer out,
                       mx_size at, mx_size end, const bool is_quick) {
    out.is_real &= !is_quick;
    for (mx_size c = at % a.columns; at < end; c = 0) {
        mx_size last = lesser(a.columns, c + end - at);
        for (; c + PAIR <= last; c += PAIR, at += PAIR)
            rescale_run(&a, &data, &residual, &out, at, c, PAIR, is_quick);
        if (c < last) rescale_run(&a, &data, &residual, &out, at, c, last - c, is_quick);
        at += last - c;
    }
}

/* By a quotient, so that this rounds just as NumPy does. */
static void quantize(const float *data, float scale, const writer out, mx_size at, mx_size end) {
    for (; at + VECTOR <= end; at += VECTOR) {
        vec x[4];
        UNROLLED for (int i = 0; i < 4; i++)
            x[i] = bounded(&out, load(data + at + i * LANES) / scale);
        bytes all = rounded_bytes((pair){x[0], x[1]}, (pair){x[2], x[3]}, out.zero);
        WRITE((uint8_t *)out.values + at, all ^ out.flip);
    }
    for (; at < end; at += PAIR) {
        pair x = load_pair(data + at, end - at);
        write_steps(&out, at, (pair){x.first / scale, x.second / scale}, end - at);
    }
}

static void rescale_part(const void *job, mx_size index, int worker) {
    const mx_rescale_args *a = job;
    mx_size size = a->rows * a->columns, at = index * PART, end = lesser(at + PART, size);
    reader data = reader_of(&a->data, size), residual = reader_of(&a->residual, size);
    writer out = writer_of(&a->out);
    bool only_converts = !(a->shift || a->scale || a->bias || residual.values || out.is_real) &&
                         a->low == -INFINITY && a->high == INFINITY;
    bool is_alike = a->data.element == a->out.element && a->data.zero == a->out.zero &&
                    a->data.scale == a->out.scale && isnormal(a->data.scale * 256);
    /* Floats may be NaN, which must give the least byte. */
    bool has_floats = data.is_real || (residual.values && residual.is_real);
    writer limiting = out;
    if (only_converts && data.is_real)
        quantize(data.values, a->out.scale, out, at, end);
    else if (only_converts && is_alike)
        memcpy((uint8_t *)out.values + at, (const uint8_t *)data.values + at, end - at);
    else if (take_limits(&limiting, a->low, a->high) &&
             (!has_floats || limiting.least[0] == out.least[0]))
        rescale_as(*a, data, residual, limiting, at, end, true);
    else
        rescale_as(*a, data, residual, out, at, end, false);
}

PUBLIC(int, mx_rescale, mx_rescale_args) {
    mx_rescale_args a = *args;
    mx_size size = a.rows * a.columns;
    if (!a.shift && !a.scale && !a.bias) a.rows = 1, a.columns = size;
    mx_parallel(rescale_part, &a, divided_up(size, PART), mx_workers_for(4.0 * size / LANES));
    return MX_OK;
}

typedef struct {
    const mx_covering_args *args;
    struct {
        float low, high;
    } *parts;
} covering_job;

static void cover_part(const void *job, mx_size index, int worker) {
    const covering_job *j = job;
    const float *data = j->args->data + index * PART;
    vec low[2] = {0}, high[2] = {0};
    ivec is_nan = {0};
    for (mx_size i = 0, count = lesser(PART, j->args->count - index * PART); i < count; i += PAIR) {
        pair x = __builtin_expect(i + PAIR <= count, 1) ? load_pair(data + i, PAIR)
                                                        : load_pair(data + i, count - i);
        low[0] = at_most(low[0], x.first), low[1] = at_most(low[1], x.second);
        high[0] = at_least(high[0], x.first), high[1] = at_least(high[1], x.second);
        is_nan |= (x.first != x.first) | (x.second != x.second);
    }
    j->parts[index].low = any_lane(is_nan) ? NAN : -lane_peak(-at_most(low[0], low[1]))[0];
    j->parts[index].high = lane_peak(at_least(high[0], high[1]))[0];
}

PUBLIC(int, mx_covering, mx_covering_args) {
    mx_size count = divided_up(args->count, PART);
    covering_job j = {args, mx_allocate((count + 1) * sizeof *j.parts)};
    if (!j.parts) return MX_NO_MEMORY;
    mx_parallel(cover_part, &j, count, mx_workers_for(2.0 * args->count / LANES));
    float low = 0, high = 0;
    for (mx_size i = 0; i < count; i++) {
        if (j.parts[i].low < low || isnan(j.parts[i].low)) low = j.parts[i].low;
        if (j.parts[i].high > high) high = j.parts[i].high;
    }
    mx_release(j.parts);
    float scale = (high - low) / 255;
    *args->scale = scale < FLT_MIN ? 1 : scale;
    *args->zero = fmaxf(rintf(-low / *args->scale), 0);
    return MX_OK;
}

static void look_up_part(const void *job, mx_size index, int worker) {
    const mx_look_up_args a = *(const mx_look_up_args *)job;
    mx_size at = index * PART, end = lesser(at + PART, a.count);
#if HAS_PAIR_SUMS
    /* A shuffle reads a table of 16, and gives 0 for a negative index. So each half of the table is
     * a chain of differences, of which an index that falls by 16 at each takes the first few. */
    bytes changes[16];
    for (int i = 0; i < 16; i++)
        for (int k = 0; k < VECTOR; k++)
            changes[i][k] = a.table[i * 16 + k % 16] ^ (i % 8 ? a.table[i * 16 - 16 + k % 16] : 0);
    for (; at + VECTOR <= end; at += VECTOR) {
        bytes x = READ(bytes, a.data + at), place = x & 0x7F, lower = {0}, upper = {0};
        UNROLLED for (int i = 0; i < 8; i++, place -= 16) {
            lower ^= (bytes)X86(shuffle_epi8)((native)changes[i], (native)place);
            upper ^= (bytes)X86(shuffle_epi8)((native)changes[8 + i], (native)place);
        }
        WRITE(a.out + at, lower ^ ((lower ^ upper) & (bytes)(x > 0x7F)));
    }
#endif
    for (; at < end; at++) a.out[at] = a.table[a.data[at]];
}

PUBLIC(int, mx_look_up, mx_look_up_args) {
    mx_parallel(look_up_part, args, divided_up(args->count, PART), mx_workers_for(args->count / 2));
    return MX_OK;
}
