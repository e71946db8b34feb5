/* A thread takes a block of one sample through all its passes. Groups with long runs are done one
 * by one. Short runs would leave lanes idle, so there each lane has a column of the block. */
#include <math.h>

#include "doubles.h"
#include "mx_sample_norms.h"

enum {
    LONG_RUN = 32,
    COLUMNS = 512, /* The most in a block of short runs, and the most groups in any. */
    TERMS = 8,     /* So many are added in single precision. */
    CACHED = 2048, /* About the elements in a block of several long runs. */
    PART = 16384,  /* About the elements in a thread's part. */
};

typedef struct {
    mx_size rows, step, groups, run;
} block;

/* With d = x - centre, and with d in place of a missing g: the sums of g and of d * g. */
typedef struct {
    double plain, products;
} moments;

INLINE void add_terms(const float *x, const float *g, mx_size at, mx_size step, mx_size count,
                      mx_size lanes, vec centre, sums totals[2]) {
    vec plain = {0}, products = {0};
    for (mx_size i = 0; i < count; i++, at += step) {
        vec d = load_some(x + at, lanes) - centre, factor = g ? load_some(g + at, lanes) : d;
        plain += factor, products += d * factor;
    }
    add_to(totals, plain), add_to(totals + 1, products);
}

INLINE void by_column(block b, const float *of_groups, float *of_columns) {
    for (mx_size i = 0; i < b.groups; i++)
        for (mx_size k = 0; k < b.run; k += LANES)
            store(of_columns + i * b.run + k, splat(of_groups[i]));
}

INLINE moments add_up_one(block b, const float *x, const float *g, mx_size at, float centre) {
    const mx_size whole = b.run / LANES * LANES, rest = b.run - whole;
    sums totals[2] = {0};
    float repeated[LANES];
    store(repeated, splat(centre));
    for (; at < b.rows * b.step; at += b.step) {
        for (mx_size i = 0; i < whole; i += 2 * TERMS * LANES)
            add_terms(x, g, at + i, LANES, lesser(2 * TERMS, (whole - i) / LANES), LANES,
                      splat(centre), totals);
        if (rest) add_terms(x, g, at + whole, 0, 1, rest, load_some(repeated, rest), totals);
    }
    return (moments){total_of(totals[0]), total_of(totals[1])};
}

INLINE void add_up(block b, const float *x, const float *g, const float *centres, moments *found) {
    if (b.run >= LONG_RUN) {
        for (mx_size i = 0; i < b.groups; i++)
            found[i] = add_up_one(b, x, g, i * b.run, centres[i]);
        return;
    }
    const mx_size width = b.groups * b.run, whole = width / LANES * LANES;
    sums totals[COLUMNS / LANES][2];
    float repeated[COLUMNS + LANES];
    memset(totals, 0, divided_up(width, LANES) * sizeof *totals);
    by_column(b, centres, repeated);
    for (mx_size row = 0; row < b.rows; row += TERMS) {
        const mx_size count = lesser(TERMS, b.rows - row), at = row * b.step;
        for (mx_size i = 0; i < whole; i += LANES)
            add_terms(x, g, at + i, b.step, count, LANES, load(repeated + i), totals[i / LANES]);
        if (whole < width)
            add_terms(x, g, at + whole, b.step, count, width - whole,
                      load_some(repeated + whole, width - whole), totals[whole / LANES]);
    }
    for (size_t group = 0, i = 0; i < (size_t)width; group++) {
        moments sum = {0};
        for (mx_size k = 0; k < b.run; k++, i++) {
            sum.plain += totals[i / LANES][0].lanes[i % LANES];
            sum.products += totals[i / LANES][1].lanes[i % LANES];
        }
        found[group] = sum;
    }
}

enum { CENTRE, SLOPE, OFFSET, SCALE, FACTORS };

/* out = (x - centre) * slope + offset + g * scale. It is for one group or, if that is negative,
 * for all. The last vector may overlap the one before. */
INLINE void combine(block b, float *out, const float *x, const float *g,
                    float factors[FACTORS][COLUMNS], mx_size group) {
    const bool alone = group >= 0;
    const mx_size width = alone ? b.run : b.groups * b.run, lanes = lesser(width, LANES);
    float columns[FACTORS][COLUMNS + LANES];
    vec f[FACTORS];
    UNROLLED for (int k = 0; k < FACTORS; k++) {
        if (alone) f[k] = splat(factors[k][group]);
        else by_column(b, factors[k], columns[k]);
    }
    for (mx_size at = alone ? group * b.run : 0; at < b.rows * b.step; at += b.step)
        for (mx_size next = 0; next < width; next += LANES) {
            const mx_size i = lesser(next, width - lanes);
            UNROLLED for (int k = 0; k < FACTORS; k++)
                if (!alone) f[k] = load(columns[k] + i);
            vec y = (load_some(x + at + i, lanes) - f[CENTRE]) * f[SLOPE] + f[OFFSET];
            if (g) y += load_some(g + at + i, lanes) * f[SCALE];
            store_some(out + at + i, y, lanes);
        }
}

INLINE void do_block(const mx_group_norm_args *a, mx_size sample, mx_size first, mx_size groups,
                     bool backward) {
    const block b = {a->rows, a->groups * a->run, groups, a->run};
    const mx_size start = sample * b.rows * b.step + first * b.run, at = sample * a->groups + first;
    const float *x = a->data + start, *g = backward ? a->grad + start : NULL;
    const double share = a->gamma ? 1.0 / (b.rows * b.run) : 1;
    float f[FACTORS][COLUMNS], lengths[COLUMNS], *std = a->gamma ? a->std + at : lengths;
    moments found[COLUMNS];
#define EACH for (mx_size i = 0; i < groups; i++)
    EACH f[CENTRE][i] = a->gamma && backward ? a->mean[at + i] : 0;
    if (a->gamma && !backward) {
        add_up(b, x, NULL, f[CENTRE], found);
        EACH f[CENTRE][i] = found[i].plain * share;
    }
    if (!a->gamma || !backward) {
        add_up(b, x, NULL, f[CENTRE], found);
        EACH {
            /* What the first mean missed would otherwise be all there is of a constant group. */
            const double miss = a->gamma && isfinite(found[i].plain) ? found[i].plain * share : 0;
            const double variance = found[i].products * share - miss * miss;
            std[i] = sqrtf((variance < 0 ? 0 : (float)variance) + a->eps);
            if (a->gamma) a->mean[at + i] = f[CENTRE][i] += miss;
        }
    }
    if (backward) add_up(b, x, g, f[CENTRE], found);
    EACH {
        const double inverse = 1.0 / std[i];
        const double scale = (a->gamma ? a->gamma[first + i] : 1) * inverse;
        double slope = scale, offset = a->gamma && !backward ? a->beta[first + i] : 0;
        if (backward) {
            const double dot = found[i].products * inverse;
            slope = ((a->gamma ? a->std_grad[at + i] : 0) - dot * scale) * share * inverse;
            if (a->gamma) {
                offset = (a->mean_grad[at + i] - found[i].plain * scale) * share;
                a->gamma_grad[at + i] = dot, a->beta_grad[at + i] = found[i].plain;
            }
        }
        f[SLOPE][i] = slope, f[OFFSET][i] = offset, f[SCALE][i] = scale;
    }
    if (b.run < LONG_RUN) return combine(b, a->out + start, x, g, f, -1);
    EACH combine(b, a->out + start, x, g, f, i);
}

typedef struct {
    mx_group_norm_args args;
    mx_size groups, blocks; /* In a block, and in a part. */
} job;

static void do_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_group_norm_args *a = &j->args;
    const mx_size across = divided_up(a->groups, j->groups);
    mx_size sample = index * j->blocks / across, first = index * j->blocks % across * j->groups;
    for (mx_size i = 0; i < j->blocks && sample < a->batch; i++) {
        const mx_size groups = lesser(j->groups, a->groups - first);
        if (a->grad) do_block(a, sample, first, groups, true);
        else do_block(a, sample, first, groups, false);
        if ((first += groups) == a->groups) first = 0, sample++;
    }
}

KERNEL(mx_group_norm, mx_group_norm_args) {
    job j = {*args};
    mx_group_norm_args *a = &j.args;
    if (a->groups == 1) a->run *= a->rows, a->rows = 1;
    const int workers = mx_workers_for(0.8 * a->batch * a->rows * a->groups * a->run);
    if (a->run >= LONG_RUN) {
        j.groups = lesser(a->groups, divided_up(CACHED, a->rows * a->run));
    } else {
        const mx_size share = divided_up(a->groups, divided_up(workers, a->batch));
        j.groups = lesser(COLUMNS / a->run, rounded_up(share, divided_up(16, a->run)));
    }
    j.blocks = divided_up(PART, a->rows * j.groups * a->run);
    const mx_size blocks = a->batch * divided_up(a->groups, j.groups);
    mx_parallel(do_part, &j, divided_up(blocks, j.blocks), workers);
    return MX_OK;
}
