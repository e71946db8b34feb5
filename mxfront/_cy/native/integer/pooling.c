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

#define EACH_TAP                                                                       \
    for (mx_size i = 0; i < z.count; i++)                                              \
        for (mx_size k = 0; k < y.count; k++)                                          \
            for (mx_size n = x.count, tap = corner + c + i * plane + k * line; n--; tap += channels)

static void pool_row(const void *job, mx_size row, int worker) {
    const mx_integer_pool_args a = *(const mx_integer_pool_args *)job;
    const mx_pool_args *s = &a.shape;
    const mx_size channels = s->channels, line = s->x.size * channels, plane = s->y.size * line;
    const mx_size size = s->batch * s->z.size * plane, image = row / s->y.count / s->z.count;
    const overlap z = overlap_of(&s->z, row / s->y.count % s->z.count);
    const overlap y = overlap_of(&s->y, row % s->y.count);
    const uint8_t *data = a.data.values;
    const writer out = writer_of(&a.out);
    bytes spare;
    for (mx_size column = 0; column < s->x.count; column++) {
        const overlap x = overlap_of(&s->x, column);
        mx_size corner = (image * s->z.size + z.first) * plane + y.first * line + x.first * channels;
        mx_size at = (row * s->x.count + column) * channels;
        if (s->kind == MX_MAX_POOL) {
            uint8_t flip = flip_of(&a.data) ^ (a.data.scale < 0 ? 0xFF : 0);
            for (mx_size c = 0; c < channels; c += VECTOR) {
                bytes most = {0};
                EACH_TAP most = greater_bytes(most, READ(bytes, readable(data + tap, VECTOR, size - tap, &spare)) ^ flip);
                spare = most ^ flip;
                if (c + VECTOR <= channels)
                    WRITE((uint8_t *)out.values + at + c, spare);
                else
                    copy_few((uint8_t *)out.values + at + c, (uint8_t *)&spare, channels - c);
            }
            continue;
        }
        mx_size window = row % (s->z.count * s->y.count) * s->x.count + column;
        vec factor = splat(a.data.scale / (s->divisors ? s->divisors[window] : 1));
        uint32_t flip = flip_of(&a.data), start = -unsigned_zero(&a.data) * z.count * y.count * x.count;
        for (mx_size c = 0; c < channels; c += PAIR) {
            words first = (words){0} + start, second = first;
            EACH_TAP {
                const uint8_t *from = readable(data + tap, PAIR, size - tap, &spare);
                first += words_at(from) ^ flip, second += words_at(from + LANES) ^ flip;
            }
            write_pair(&out, at + c, times(floats_of(first, second), (pair){factor, factor}), channels - c);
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
