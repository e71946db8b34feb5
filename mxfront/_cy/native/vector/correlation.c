/* A part of the sums is one pair of blocks, and a part of a gradient is one channel. */
#include "mx_sampling.h"
#include "simd.h"

enum { WIDE = 4 }; /* Rows at once. */

INLINE void sum_pair(const mx_correlate_args a, mx_size index, bool is_product) {
    const mx_size area = a.height * a.width, image = index / a.pairs * a.channels * area;
    const float *first = a.first + image + a.origin;
    const float *second = a.second + image + a.starts[index % a.pairs];
    const mx_size lanes = lesser(LANES, a.columns);
#define ROWS UNROLLED for (int r = 0; r < WIDE; r++)
#define ROW lesser(y + r, a.rows - 1)
    for (mx_size y = 0; y < a.rows; y += WIDE)
        for (mx_size next = 0; next < a.columns; next += LANES) {
            const mx_size x = lesser(next, a.columns - lanes);
            vec totals[WIDE] = {0};
            for (mx_size at = x; at < a.channels * area; at += area) ROWS {
                const vec one = load_some(first + at + ROW * a.width, lanes);
                const vec other = load_some(second + at + ROW * a.width, lanes);
                totals[r] += is_product ? one * other : magnitude(one - other);
            }
            ROWS store_some(a.sums + (index * a.rows + ROW) * a.columns + x, totals[r], lanes);
        }
}

static void sum_part(const void *job, mx_size index, int worker) {
    const mx_correlate_args *a = job;
    if (a->is_product) sum_pair(*a, index, true);
    else sum_pair(*a, index, false);
}

static void spread_part(const void *job, mx_size plane, int worker) {
    const mx_correlate_args a = *(const mx_correlate_args *)job;
    const mx_size area = a.height * a.width;
    const float *shares = a.sums + plane / a.channels * a.pairs * a.rows * a.columns;
    const float sign = a.side ? -1 : 1;
    memset(a.spread + plane * area, 0, area * sizeof(float));
    for (mx_size pair = 0; pair < a.pairs; pair++)
        for (mx_size y = 0; y < a.rows; y++, shares += a.columns) {
            const mx_size row = plane * area + y * a.width;
            const float *first = a.first + row + a.origin;
            const float *second = a.second + row + a.starts[pair];
            float *to = a.spread + row + (a.side ? a.starts[pair] : a.origin);
            for (mx_size x = 0, left = a.columns; left > 0; x += LANES, left -= LANES) {
                const vec one = load_some(first + x, left), other = load_some(second + x, left);
                const vec slope = !a.is_product ? choose(one >= other, splat(sign), splat(-sign))
                                  : a.side      ? one
                                                : other;
                const vec share = slope * load_some(shares + x, left);
                store_some(to + x, load_some(to + x, left) + share, left);
            }
        }
}

KERNEL(mx_correlate, mx_correlate_args) {
    const double sums = (double)args->batch * args->pairs * args->rows * args->columns;
    const mx_size parts = args->batch * (args->spread ? args->channels : args->pairs);
    const int workers = mx_workers_for(0.2 * sums * args->channels);
    mx_parallel(args->spread ? spread_part : sum_part, args, parts, workers);
    return MX_OK;
}
