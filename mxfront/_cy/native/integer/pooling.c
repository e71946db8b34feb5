/* Maxima and sums over windows of bytes. */
#include "numbers.h"

/* The part of a window that lies in the data, along one axis. */
typedef struct {
    mx_size first, count;
} overlap;

INLINE overlap overlap_of(const mx_pooled_axis *axis, mx_size index) {
    mx_size start = index * axis->stride - axis->leading, first = greater(start, 0);
    return (overlap){first, greater(lesser(start + axis->kernel, axis->size) - first, 0)};
}

/* A window's pixels, from the byte at `corner` on. */
typedef struct {
    mx_size corner, planes, lines, pixels;
    mx_size plane, line, pixel; /* The steps between them. */
} window;

#define EACH_TAP(w, c)                                                                   \
    for (mx_size i = 0; i < w.planes; i++)                                               \
        for (mx_size k = 0; k < w.lines; k++)                                            \
            for (mx_size n = w.pixels, tap = w.corner + c + i * w.plane + k * w.line; n; \
                 n--, tap += w.pixel)

/* The result may spill over into what is written later, where there is `room`. */
INLINE void take_maxima(const reader *data, window w, uint8_t flip, uint8_t *out, mx_size room) {
    const uint8_t *values = data->values;
    for (mx_size c = 0; c < w.pixel; c += VECTOR) {
        bytes most = {0}, spare;
        EACH_TAP(w, c) {
            const uint8_t *from = readable(values + tap, VECTOR, data->size - tap, &spare);
            most = greater_bytes(most, READ(bytes, from) ^ flip);
        }
        if (c + VECTOR <= room)
            WRITE(out + c, most ^ flip);
        else
            spare = most ^ flip, copy_few(out + c, (uint8_t *)&spare, w.pixel - c);
    }
}

INLINE void take_sums(const mx_numbers *numbers, const reader *data, window w, vec factor,
                      const writer *out, mx_size at) {
    const uint8_t *values = data->values;
    uint32_t flip = flip_of(numbers);
    uint32_t start = -unsigned_zero(numbers) * w.planes * w.lines * w.pixels;
    for (mx_size c = 0; c < w.pixel; c += PAIR) {
        words first = (words){0} + start, second = first;
        bytes spare;
        EACH_TAP(w, c) {
            const uint8_t *from = readable(values + tap, PAIR, data->size - tap, &spare);
            first += words_at(from) ^ flip, second += words_at(from + LANES) ^ flip;
        }
        pair sums = floats_of(first, second);
        write_pair(out, at + c, times(sums, (pair){factor, factor}), w.pixel - c);
    }
}

static void pool_row(const void *job, mx_size row, int worker) {
    const mx_integer_pool_args a = *(const mx_integer_pool_args *)job;
    const mx_pool_args *s = &a.shape;
    const mx_size channels = s->channels, line = s->x.size * channels, plane = s->y.size * line;
    const mx_size image = row / s->y.count / s->z.count, own = row % (s->z.count * s->y.count);
    const overlap z = overlap_of(&s->z, own / s->y.count), y = overlap_of(&s->y, own % s->y.count);
    const mx_size start = (image * s->z.size + z.first) * plane + y.first * line;
    const reader data = reader_of(&a.data, s->batch * s->z.size * plane);
    const writer out = writer_of(&a.out);
    /* With a negative scale, the least byte is the greatest number. */
    const uint8_t flip = flip_of(&a.data) ^ (a.data.scale < 0 ? 0xFF : 0);
    for (mx_size i = 0, at = row * s->x.count * channels; i < s->x.count; i++, at += channels) {
        overlap x = overlap_of(&s->x, i);
        window w = {start + x.first * channels, z.count, y.count, x.count, plane, line, channels};
        if (s->kind == MX_MAX_POOL) {
            take_maxima(&data, w, flip, (uint8_t *)out.values + at, (s->x.count - i) * channels);
        } else {
            float divisor = s->divisors ? s->divisors[own * s->x.count + i] : 1;
            take_sums(&a.data, &data, w, splat(a.data.scale / divisor), &out, at);
        }
    }
}

PUBLIC(int, mx_integer_pool, mx_integer_pool_args) {
    const mx_pool_args *s = &args->shape;
    mx_size rows = s->batch * s->z.count * s->y.count;
    double taps = (double)rows * s->x.count * s->z.kernel * s->y.kernel * s->x.kernel;
    mx_parallel(pool_row, args, rows, mx_workers_for(taps * (s->channels / LANES + 2)));
    return MX_OK;
}
