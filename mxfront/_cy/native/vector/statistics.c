#include "doubles.h"
#include "functions.h"
#include "mx_statistics.h"

enum { BLOCK = 256, PART = 16 * BLOCK };
enum { CONSTANT, SLOPE, CURVE, CENTRE, POWER, RISING, SHIFT, FACTORIAL, LOW, HIGH, TERMS };

/* log(x) to 1e-14, for a finite x that is not subnormal. */
INLINE dvec wide_log(dvec x) {
    const dbits one = (dbits)all(1);
    const dbits biased = ((dbits)x + (one - (dbits)all(M_SQRT1_2))) >> 52;
    const dvec power = (dvec)(biased | (dbits)all(0x1p52)) - (0x1p52 + 1023);
    const dvec near_one = (dvec)((dbits)x + one - (biased << 52));
    const dvec s = (near_one - 1) / (near_one + 1);
    dvec series = all(2.0 / 15); /* Of 2 artanh(s) / s. */
    UNROLLED for (int n = 13; n > 0; n -= 2) series = series * (s * s) + 2.0 / n;
    return either(x > 0.0, power * M_LN2 + s * series, either(x == 0.0, all(-INFINITY), all(NAN)));
}

/* log(gamma(x)) to 1e-10, for x from 0 to 1e45: Stirling's series, six steps further on. */
INLINE dvec log_gamma(dvec x) {
    const dvec y = x + 6, r = 1 / y, r2 = r * r, pair = x * (x + 5);
    const dvec series = r * (1.0 / 12 - r2 * (1.0 / 360 - r2 * (1.0 / 1260 - r2 * (1.0 / 1680))));
    return (y - 0.5) * wide_log(y) - y + 0.9189385332046727 + series -
           wide_log(pair * (pair + 4) * (pair + 6));
}

/* The terms of a density can be far larger than their sum, so they are added as doubles. */
static void density_block(const mx_density_args *a, mx_size row, mx_size at, mx_size count) {
    double t[TERMS];
    for (int i = 0; i < TERMS; i++) t[i] = a->terms[i * a->rows + row];
    union {
        dvec vectors[BLOCK / DOUBLES];
        double lanes[BLOCK];
    } x, logs;
    x.vectors[(count - 1) / DOUBLES] = all(1);
    for (mx_size i = 0; i < count; i++) x.lanes[i] = a->samples[at + i];
#define X x.vectors[v]
#define EACH for (mx_size v = 0; v * DOUBLES < count; v++) logs.vectors[v]
    EACH = either(X == X, all(t[CONSTANT]), X);
    if (t[SLOPE]) EACH += either(X == 0.0, all(0), X * t[SLOPE]);
    if (t[CURVE]) EACH += (X - t[CENTRE]) * (X - t[CENTRE]) * t[CURVE];
    if (t[POWER]) EACH += wide_log(X) * t[POWER];
    if (t[RISING]) EACH += log_gamma(X + t[SHIFT]);
    if (t[FACTORIAL]) EACH -= log_gamma(X + 1);
    EACH = either((X < t[LOW]) | (X > t[HIGH]), all(-INFINITY), logs.vectors[v]);
    if (a->wide) return (void)memcpy(a->wide + at, logs.lanes, count * sizeof(double));
    float *out = a->out + at;
    for (mx_size i = 0; i < count; i++) out[i] = logs.lanes[i];
    for (mx_size i = 0; !a->is_log && i < count; i += LANES)
        store_some(out + i, exp_of(load_some(out + i, count - i)), count - i);
}

/* A density that is one number over its support needs none of that. */
static bool level_block(const mx_density_args *a, mx_size row, mx_size at, mx_size count) {
    const double *t = a->terms + row, low = t[LOW * a->rows], high = t[HIGH * a->rows];
    for (int i = SLOPE; i < LOW; i++)
        if (t[i * a->rows] || a->wide) return false;
    const vec inside = splat(a->is_log ? *t : exp(*t)), outside = splat(a->is_log ? -INFINITY : 0);
    for (mx_size i = 0; i < count; i += LANES) {
        const vec x = load_some(a->samples + at + i, count - i);
        const vec y = choose((x < (float)low) | (x > (float)high), outside, inside);
        store_some(a->out + at + i, choose(x == x, y, x), count - i);
    }
    return true;
}

static void density_part(const void *job, mx_size index, int worker) {
    const mx_density_args *a = job;
    const mx_size end = lesser((index + 1) * PART, a->rows * a->count);
    for (mx_size at = index * PART, count; at < end; at += count) {
        const mx_size row = at / a->count;
        count = lesser(end, (row + 1) * a->count) - at;
        if (!level_block(a, row, at, count))
            density_block(a, row, at, count = lesser(count, BLOCK));
    }
}

KERNEL(mx_density, mx_density_args) {
    const mx_size size = args->rows * args->count;
    mx_parallel(density_part, args, divided_up(size, PART), mx_workers_for(4.0 * size));
    return MX_OK;
}

typedef struct {
    mx_histogram_args args;
    mx_size room;
    int64_t *counts; /* For each worker: the bins, and then one for what is in none. */
} histogram_job;

static void count_part(const void *job, mx_size index, int worker) {
    const histogram_job *j = job;
    const mx_histogram_args a = j->args;
    const double low = a.edges[0], high = a.edges[a.bins], scale = a.bins / (high - low);
    int64_t *counts = j->counts + worker * j->room;
    for (mx_size i = index * PART; i < lesser((index + 1) * PART, a.count); i++) {
        const double x = a.data[i], above = x > low ? x : low, held = above < high ? above : high;
        mx_size bin = lesser((held - low) * scale, a.bins - 1);
        while (held < a.edges[bin]) bin--; /* Rounding may have missed. */
        while (bin + 1 < a.bins && held >= a.edges[bin + 1]) bin++;
        counts[bin + (a.bins - bin) * (x != held)]++;
    }
}

KERNEL(mx_histogram, mx_histogram_args) {
    const int workers = args->bins < PART ? mx_workers_for(6.0 * args->count) : 1;
    histogram_job j = {*args, rounded_up(args->bins + 1, 16)};
    if (!(j.counts = mx_allocate(workers * j.room * sizeof(int64_t)))) return MX_NO_MEMORY;
    memset(j.counts, 0, workers * j.room * sizeof(int64_t));
    mx_parallel(count_part, &j, divided_up(args->count, PART), workers);
    for (mx_size bin = 0; bin < args->bins; bin++) {
        args->out[bin] = 0;
        for (int i = 0; i < workers; i++) args->out[bin] += j.counts[i * j.room + bin];
    }
    mx_release(j.counts);
    return MX_OK;
}
