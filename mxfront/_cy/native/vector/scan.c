/* A part takes a block of neighbouring lines from end to end. The compiler finds the vectors. */
#include "mx_reduction.h"
#include "simd.h"

enum { BLOCK = 256, PART = 8192 };

#define EACH_LINE for (mx_size i = 0; i < count; i++)

INLINE void scan_lines(mx_sweep sweep, float *restrict out, const float *restrict data,
                       mx_size size, mx_size stride, mx_size count) {
    double totals[BLOCK];
    if (sweep == MX_RUNNING_SUM) {
        EACH_LINE totals[i] = -0.0;
        for (mx_size at = 0; at < size * stride; at += stride)
            EACH_LINE out[at + i] = (float)(totals[i] += data[at + i]);
    } else if (sweep == MX_PRODUCT_OF_OTHERS) {
        EACH_LINE totals[i] = 1;
        for (mx_size at = 0; at < size * stride; at += stride)
            EACH_LINE out[at + i] = (float)totals[i], totals[i] *= data[at + i];
        EACH_LINE totals[i] = 1;
        for (mx_size at = (size - 1) * stride; at >= 0; at -= stride)
            EACH_LINE out[at + i] = (float)(out[at + i] * totals[i]), totals[i] *= data[at + i];
    } else {
        const float sign = sweep == MX_FIRST_GREATEST ? 1 : -1;
        vec bests[BLOCK / LANES], places[BLOCK / LANES];
        for (mx_size step = 0; step < size; step++)
            for (mx_size i = 0, k = 0; i < count; i += LANES, k++) {
                vec x = load_some(data + step * stride + i, count - i) * sign;
                if (!step) bests[k] = x, places[k] = splat(0);
                ivec wins = ~(x <= bests[k]) & (bests[k] == bests[k]);
                bests[k] = choose(wins, x, bests[k]);
                places[k] = choose(wins, splat(step), places[k]);
            }
        memcpy(out, places, count * sizeof *out);
    }
}

static mx_size blocks_per_part(const mx_run_along_args *a) {
    return divided_up(PART, a->size * lesser(BLOCK, a->after));
}

static void scan_part(const void *shared, mx_size index, int worker) {
    const mx_run_along_args *a = shared;
    const mx_size across = divided_up(a->after, BLOCK), first = index * blocks_per_part(a);
    for (mx_size k = first; k < lesser(first + blocks_per_part(a), a->before * across); k++) {
        const mx_size line = k % across * BLOCK, start = k / across * a->after;
        const float *data = a->data + start * a->size + line;
        float *out = a->out + start * (a->sweep < MX_FIRST_GREATEST ? a->size : 1) + line;
        if (a->after == 1) scan_lines(a->sweep, out, data, a->size, 1, 1);
        else scan_lines(a->sweep, out, data, a->size, a->after, lesser(BLOCK, a->after - line));
    }
}

KERNEL(mx_run_along, mx_run_along_args) {
    mx_size blocks = args->before * divided_up(args->after, BLOCK);
    mx_parallel(scan_part, args, divided_up(blocks, blocks_per_part(args)),
                mx_workers_for(1.0 * args->before * args->size * args->after));
    return MX_OK;
}
