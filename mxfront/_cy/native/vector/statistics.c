#include "doubles.h"
#include "functions.h"
#include "mx_statistics.h"

enum { BLOCK = 256, PART = 16 * BLOCK, SHORT = 24 }; /* A block spans rows that are shorter. */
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

INLINE double term_of(const mx_density_args *a, int term, mx_size row) {
    return a->terms[term][row * a->varies[term]];
}

/* The terms of a density can be far larger than their sum, so they are added as doubles. */
INLINE void density_block(const mx_density_args *a, mx_size at, mx_size count, bool spans_rows) {
    union {
        dvec vectors[BLOCK / DOUBLES];
        double lanes[BLOCK];
    } x, logs, terms[TERMS];
    bool varies[TERMS];
    const mx_size last = (count - 1) / DOUBLES, first_row = at / a->count;
    x.vectors[last] = all(1);
    for (mx_size i = 0; i < count; i++) x.lanes[i] = a->samples[at + i];
    UNROLLED for (int t = 0; t < TERMS; t++) {
        varies[t] = spans_rows && a->varies[t];
        terms[t].vectors[last * varies[t]] = all(term_of(a, t, first_row));
        for (mx_size i = 0, row = first_row, k = at % a->count; varies[t] && i < count; i++) {
            terms[t].lanes[i] = a->terms[t][row];
            if (++k == a->count) k = 0, row++;
        }
    }
#define X x.vectors[v]
#define T(t) terms[t].vectors[v * varies[t]]
#define EACH for (mx_size v = 0; v <= last; v++) logs.vectors[v]
#define ADD(t, value) if (varies[t] || *terms[t].lanes) EACH += either(T(t) != 0.0, value, all(0))
    EACH = either(X == X, T(CONSTANT), X);
    ADD(SLOPE, either(X == 0.0, all(0), X * T(SLOPE)));
    ADD(CURVE, (X - T(CENTRE)) * (X - T(CENTRE)) * T(CURVE));
    ADD(POWER, wide_log(X) * T(POWER));
    ADD(RISING, log_gamma(X + T(SHIFT)));
    ADD(FACTORIAL, -log_gamma(X + 1));
    EACH = either((X < T(LOW)) | (X > T(HIGH)), all(-INFINITY), logs.vectors[v]);
    if (a->wide) return (void)memcpy(a->wide + at, logs.lanes, count * sizeof(double));
    float *out = a->out + at;
    for (mx_size i = 0; i < count; i++) out[i] = logs.lanes[i];
    for (mx_size i = 0; !a->is_log && i < count; i += LANES)
        store_some(out + i, exp_of(load_some(out + i, count - i)), count - i);
}

/* A density that is one number over its support needs none of that. */
static bool level_block(const mx_density_args *a, mx_size row, mx_size at, mx_size count) {
    for (int t = SLOPE; t < LOW; t++)
        if (term_of(a, t, row) || a->wide) return false;
    const float low = term_of(a, LOW, row), high = term_of(a, HIGH, row);
    const double level = term_of(a, CONSTANT, row);
    const vec inside = splat(a->is_log ? level : exp(level));
    const vec outside = splat(a->is_log ? -INFINITY : 0);
    for (mx_size i = 0; i < count; i += LANES) {
        const vec x = load_some(a->samples + at + i, count - i);
        const vec y = choose((x < low) | (x > high), outside, inside);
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
        if (a->count < SHORT) density_block(a, at, count = lesser(end - at, BLOCK), true);
        else if (!level_block(a, row, at, count))
            density_block(a, at, count = lesser(count, BLOCK), false);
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
