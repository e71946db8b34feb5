/* A part reduces a block of channels over a stretch of the reduced axes, to one double each. */
#include "doubles.h"
#include "mx_reduction.h"

enum {
    PART = 16384,     /* Elements. */
    MOST_COLUMNS = 512, /* So many totals stay in the first cache. */
    ROWS_AT_ONCE = 8,
    LEAST_ROWS = 64, /* Of a stretch, so that partial results are few beside the data. */
};

INLINE bool is_extreme(mx_fold fold) { return fold == MX_GREATEST || fold == MX_LEAST; }
INLINE bool is_product(mx_fold fold) { return fold == MX_PRODUCT || fold == MX_NAN_PRODUCT; }

INLINE float neutral(mx_fold fold) {
    return fold == MX_GREATEST ? -INFINITY : fold == MX_LEAST ? INFINITY : is_product(fold);
}

INLINE double joined(mx_fold fold, double a, double b) {
    if (!is_extreme(fold)) return is_product(fold) ? a * b : a + b;
    return (fold == MX_GREATEST ? b > a : b < a) || b != b ? b : a;
}

/* For an extreme, the first half is the floats so far, and the second marks the lanes with NaN. */
INLINE sums begun(mx_fold fold) {
    if (is_extreme(fold)) return (sums){{(dvec)splat(neutral(fold)), all(0)}};
    return (sums){{all(neutral(fold)), all(neutral(fold))}};
}

INLINE sums folded(mx_fold fold, sums total, vec x, sums centre) {
    if (is_extreme(fold)) {
        vec best = (vec)total.halves[0];
        best = fold == MX_GREATEST ? at_least(best, x) : at_most(best, x);
        return (sums){{(dvec)best, (dvec)((ivec)total.halves[1] | (x != x))}};
    }
    if (fold == MX_NAN_SUM || fold == MX_NAN_PRODUCT) x = choose(x == x, x, splat(neutral(fold)));
    sums wide = widened(fold == MX_SUM_OF_SIZES ? magnitude(x) : x);
    UNROLLED for (int i = 0; i < 2; i++) {
        dvec term = wide.halves[i], off = term - centre.halves[i];
        if (is_product(fold)) total.halves[i] *= term;
        else total.halves[i] += fold == MX_SUM_OF_SQUARES ? off * off : term;
    }
    return total;
}

/* With a double for each lane. */
INLINE sums ended(mx_fold fold, sums total) {
    return is_extreme(fold) ? widened((vec)((ivec)total.halves[0] | (ivec)total.halves[1])) : total;
}

typedef struct {
    const mx_reduce_args *args;
    mx_size columns, rows, length;       /* Of a part, along `channels`, `outer` and `inner`. */
    mx_size blocks, stretches, segments; /* The numbers of parts along those. */
    double *partials;                    /* NULL if a part has all the terms of its results. */
} job;

INLINE void give(const mx_reduce_args *a, mx_size at, double total) {
    if (a->divisor != 1) total /= a->divisor;
    if (a->out) a->out[at] = (float)total;
    else a->wide_out[at] = total;
}

/* With `inner` 1, each lane is a channel. */
INLINE void fold_columns(mx_fold fold, sums *totals, const float *data, mx_size columns,
                         mx_size rows, mx_size stride, const double *centres) {
    for (mx_size c = 0; c < columns; c += LANES) totals[c / LANES] = begun(fold);
    for (mx_size first = 0; first < rows; first += ROWS_AT_ONCE)
        for (mx_size c = 0; c < columns; c += LANES) {
            sums total = totals[c / LANES], centre = {0};
            if (fold == MX_SUM_OF_SQUARES && centres)
                memcpy(centre.lanes, centres + c, lesser(LANES, columns - c) * sizeof *centres);
            for (mx_size row = first; row < lesser(first + ROWS_AT_ONCE, rows); row++) {
                vec x = load_some(data + row * stride + c, columns - c);
                total = folded(fold, total, x, centre);
            }
            totals[c / LANES] = total;
        }
    for (mx_size c = 0; c < columns; c += LANES) totals[c / LANES] = ended(fold, totals[c / LANES]);
}

INLINE double fold_runs(mx_fold fold, const float *data, mx_size length, mx_size rows,
                        mx_size stride, double middle) {
    sums even = begun(fold), odd = even, centre = {{all(middle), all(middle)}};
    double result = neutral(fold);
    for (mx_size row = 0; row < rows; row++) {
        const float *run = data + row * stride;
        mx_size i = 0;
        for (; i + 2 * LANES <= length; i += 2 * LANES) {
            even = folded(fold, even, load(run + i), centre);
            odd = folded(fold, odd, load(run + i + LANES), centre);
        }
        if (i + LANES <= length) even = folded(fold, even, load(run + i), centre), i += LANES;
        for (; i < length; i++)
            result = joined(fold, result,
                            ended(fold, folded(fold, begun(fold), splat(run[i]), centre)).lanes[0]);
    }
    if (length < LANES) return result;
    even = ended(fold, even), odd = ended(fold, odd);
    UNROLLED for (int i = 0; i < LANES; i++)
        even.lanes[i] = joined(fold, even.lanes[i], odd.lanes[i]);
    UNROLLED for (int half = LANES / 2; half; half /= 2)
        UNROLLED for (int i = 0; i < half; i++)
            even.lanes[i] = joined(fold, even.lanes[i], even.lanes[i + half]);
    return joined(fold, result, even.lanes[0]);
}

INLINE void reduce_block(mx_fold fold, const job *j, mx_size index) {
    const mx_reduce_args *a = j->args;
    const mx_size segment = index % j->segments, block = index / j->segments % j->blocks;
    const mx_size rest = index / j->segments / j->blocks, stretch = rest % j->stretches;
    const mx_size example = rest / j->stretches, channel = block * j->columns;
    const mx_size row = stretch * j->rows, start = segment * j->length;
    const mx_size columns = lesser(j->columns, a->channels - channel);
    const mx_size stride = a->channels * a->inner;
    const mx_size rows = lesser(j->rows, a->outer - row), at = example * a->channels + channel;
    const float *data = a->data + (example * a->outer + row) * stride + channel * a->inner + start;
    const double *centres = a->centres ? a->centres + at : NULL;

    sums totals[MOST_COLUMNS / LANES];
    if (a->inner == 1) fold_columns(fold, totals, data, columns, rows, stride, centres);
    else
        for (mx_size c = 0; c < columns; c++)
            totals[c / LANES].lanes[c % LANES] =
                fold_runs(fold, data + c * a->inner, lesser(j->length, a->inner - start), rows,
                          stride, centres ? centres[c] : 0);
    mx_size own = (stretch * j->segments + segment) * a->batch * a->channels + at;
    if (j->partials) memcpy(j->partials + own, totals, columns * sizeof(double));
    else
        for (size_t c = 0; c < (size_t)columns; c++)
            give(a, at + c, totals[c / LANES].lanes[c % LANES]);
}

static void reduce_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    UNROLLED for (mx_fold fold = MX_SUM; fold <= MX_NAN_PRODUCT; fold++)
        if (fold == j->args->fold) reduce_block(fold, j, index);
}

KERNEL(mx_reduce, mx_reduce_args) {
    const mx_reduce_args *a = args;
    job j = {a, .length = lesser(a->inner, PART)};
    j.columns = lesser(a->channels, lesser(MOST_COLUMNS, PART / j.length));
    j.rows = lesser(a->outer, greater(PART / j.length / j.columns, LEAST_ROWS / j.length));
    j.blocks = divided_up(a->channels, j.columns), j.stretches = divided_up(a->outer, j.rows);
    j.segments = divided_up(a->inner, j.length);
    const mx_size results = a->batch * a->channels, pieces = j.stretches * j.segments;
    if (pieces > 1 && !(j.partials = mx_allocate(pieces * results * sizeof(double))))
        return MX_NO_MEMORY;
    mx_parallel(reduce_part, &j, a->batch * j.blocks * pieces,
                mx_workers_for(0.4 * results * a->outer * a->inner));
    for (mx_size piece = 1; piece < pieces; piece++)
        for (mx_size at = 0; at < results; at++)
            j.partials[at] = joined(a->fold, j.partials[at], j.partials[piece * results + at]);
    for (mx_size at = 0; at < results && pieces > 1; at++) give(a, at, j.partials[at]);
    mx_release(j.partials);
    return MX_OK;
}
