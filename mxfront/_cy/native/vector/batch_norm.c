/* Work on the channels of (outer, channels, inner): a pass that adds up, a little arithmetic for
 * each channel, and a pass that writes.
 *
 * A channel with long runs is a block by itself. Short runs would leave lanes idle, so there a
 * block is some columns of the matrix (outer, channels * inner), with a column in each lane. A
 * thread takes a block through both passes, so that only the first reads from memory. But
 * channel-last images have few columns and many rows, so they are cut into bands of rows too.
 */
#include <math.h>

#include "doubles.h"
#include "mx_normalization.h"

enum {
    LONG_RUN = 64,
    COLUMNS = 512, /* The most in a block of short runs. */
    TILE = 4,      /* The rows that share one loading of their columns' vectors and totals. */
    PART = 16384,  /* About the elements in a thread's part, where there is a choice. */
    LEAST_ROWS = 64, /* In a band. */
    MOST_BANDS = 128,
};

/* With d = x - centre, z = d * slope + offset, and h = g * the rectifier's slope at z: */
typedef enum {
    NOTHING,
    SUM,       /* Add up x. */
    DOT,       /* Add up x * g. */
    MOMENTS,   /* Add up d, and d * d. */
    PULLS,     /* Add up h, and d * h. */
    NORMALIZE, /* Write z + g, rectified. Here g is a residual, or NULL. */
    PASS_ON,   /* Write h * slope + d * spread + drift. */
    SCALE,     /* Write h * slope. */
} pass;

/* The vectors that passes read, with an element for each channel. */
enum { CENTRE, SLOPE, OFFSET, SPREAD, DRIFT, VECTORS };

INLINE int vectors_of(pass kind) {
    return kind <= DOT ? 0 : kind == MOMENTS ? 1 : kind == PASS_ON ? VECTORS : OFFSET + 1;
}

typedef struct {
    const float *x, *g;
    float *out;
    mx_rectifier then;
} arrays;

typedef struct job job;

struct job {
    mx_extents shape;
    arrays of;
    pass first, second;
    /* Comes between the passes, for each channel, with the two things that the first added up. */
    void (*settle)(const job *, mx_size channel, double total, double other);
    const void *args;
    float *vectors[VECTORS];
    double *totals;                           /* (band, channel, 2) */
    mx_size per_block, per_part, rows, bands; /* Channels in a block and a part; rows in a band. */
};

/* Some channels of a band. */
typedef struct {
    mx_size band, rows, first, channels, start, step;
} block;

INLINE vec rectified(vec z, mx_rectifier then) {
    if (then.kind == MX_LEAKY) return choose(z > 0, z, z * then.slope);
    if (then.kind == MX_CLIP) return at_most(at_least(z, splat(then.low)), splat(then.high));
    return then.kind == MX_RELU ? at_least(z, splat(0)) : z;
}

INLINE vec slope_at(vec z, mx_rectifier then) {
    if (then.kind == MX_RELU) return choose(z > 0, splat(1), at_least(z, splat(0))); /* Or NaN. */
    if (then.kind == MX_CLIP) return choose((z >= then.low) & (z <= then.high), splat(1), splat(0));
    return choose(z > 0, splat(1), choose(z <= 0, splat(then.slope), splat(0)));
}

/* Take a vector from each of some rows through a pass. */
INLINE void visit(pass kind, arrays a, mx_size at, mx_size lanes, int rows, mx_size step,
                  const vec *of, sums *total, sums *other) {
    vec pulls = {0}, moments = {0};
    UNROLLED for (int row = 0; row < rows; row++, at += step) {
        vec x = load_some(a.x + at, lanes), g = {0};
        if (kind == NORMALIZE ? a.g != NULL : kind != SUM && kind != MOMENTS)
            g = load_some(a.g + at, lanes);
        if (kind <= DOT) {
            add_to(total, kind == DOT ? x * g : x);
            continue;
        }
        vec d = x - of[CENTRE];
        if (kind == MOMENTS) {
            sums wide = widened(d);
            UNROLLED for (int i = 0; i < 2; i++) {
                total->halves[i] += wide.halves[i];
                other->halves[i] += wide.halves[i] * wide.halves[i];
            }
            continue;
        }
        vec z = d * of[SLOPE] + of[OFFSET];
        if (kind != NORMALIZE && a.then.kind != MX_UNRECTIFIED) g *= slope_at(z, a.then);
        if (kind == PULLS) pulls += g, moments += d * g;
        else if (kind == SCALE) store_some(a.out + at, g * of[SLOPE], lanes);
        else if (kind == NORMALIZE) store_some(a.out + at, rectified(a.g ? z + g : z, a.then), lanes);
        else store_some(a.out + at, g * of[SLOPE] + (d * of[SPREAD] + of[DRIFT]), lanes);
    }
    if (kind == PULLS) add_to(total, pulls), add_to(other, moments);
}

INLINE void walk_runs(pass kind, const job *j, block b, double *totals) {
    arrays a = j->of;
    mx_size inner = j->shape.inner, rest = inner % LANES;
    vec of[VECTORS] = {0}, of_rest[VECTORS] = {0}; /* Its idle lanes must add nothing. */
    UNROLLED for (int k = 0; k < vectors_of(kind); k++) {
        of[k] = splat(j->vectors[k][b.first]);
        of_rest[k] = load_some((const float *)&of[k], rest ? rest : LANES);
    }
    sums total = {0}, other = {0};
    for (mx_size row = 0; row < b.rows; row++) {
        mx_size at = b.start + row * b.step, stop = at + inner - rest;
        for (; at + TILE * LANES <= stop; at += TILE * LANES)
            visit(kind, a, at, LANES, TILE, LANES, of, &total, &other);
        for (; at < stop; at += LANES) visit(kind, a, at, LANES, 1, 0, of, &total, &other);
        if (rest) visit(kind, a, at, rest, 1, 0, of_rest, &total, &other);
    }
    if (kind <= PULLS) totals[0] = total_of(total), totals[1] = total_of(other);
}

typedef union {
    sums vectors[COLUMNS / LANES];
    double columns[COLUMNS];
} column_sums;

INLINE void visit_columns(pass kind, arrays a, const float **vectors, mx_size at, mx_size column,
                          mx_size lanes, int rows, mx_size step, column_sums *totals) {
    vec of[VECTORS] = {0};
    UNROLLED for (int k = 0; k < vectors_of(kind); k++)
        of[k] = load_some(vectors[k] + column, lanes);
    sums *total = totals[0].vectors + column / LANES, *other = totals[1].vectors + column / LANES;
    sums own = {0}, own_other = {0};
    if (kind <= PULLS) own = *total, own_other = *other;
    visit(kind, a, at + column, lanes, rows, step, of, &own, &own_other);
    if (kind <= PULLS) *total = own;
    if (kind == MOMENTS || kind == PULLS) *other = own_other;
}

INLINE void walk_columns(pass kind, const job *j, block b, double *totals) {
    arrays a = j->of;
    mx_size inner = j->shape.inner, width = b.channels * inner, whole = width - width % LANES;
    float room[VECTORS][COLUMNS + LANES];
    const float *vectors[VECTORS];
    UNROLLED for (int k = 0; k < vectors_of(kind); k++) {
        vectors[k] = inner == 1 ? j->vectors[k] + b.first : room[k];
        for (mx_size c = 0; inner > 1 && c < b.channels; c++)
            for (mx_size i = 0; i < inner; i += LANES)
                store(room[k] + c * inner + i, splat(j->vectors[k][b.first + c]));
    }
    column_sums own[2];
    for (int i = 0; kind <= PULLS && i < 2; i++)
        memset(own + i, 0, divided_up(width, LANES) * sizeof(sums));
    mx_size row = 0, at = b.start;
    for (; row + TILE <= b.rows; row += TILE, at += TILE * b.step) {
        for (mx_size i = 0; i < whole; i += LANES)
            visit_columns(kind, a, vectors, at, i, LANES, TILE, b.step, own);
        if (whole < width)
            visit_columns(kind, a, vectors, at, whole, width - whole, TILE, b.step, own);
    }
    for (; row < b.rows; row++, at += b.step)
        for (mx_size i = 0; i < width; i += LANES)
            visit_columns(kind, a, vectors, at, i, width - i, 1, 0, own);
    for (mx_size c = 0; kind <= PULLS && c < b.channels; c++) {
        double total = 0, other = 0;
        for (mx_size i = c * inner; i < (c + 1) * inner; i++)
            total += own[0].columns[i], other += own[1].columns[i];
        totals[2 * c] = total, totals[2 * c + 1] = other;
    }
}

static void walk(pass kind, const job *j, block b) {
    double *totals = j->totals + 2 * (b.band * j->shape.channels + b.first);
#define CASE(name)                                                  \
    case name:                                                      \
        if (j->shape.inner >= LONG_RUN) walk_runs(name, j, b, totals); \
        else walk_columns(name, j, b, totals);                      \
        break
    switch (kind) {
        CASE(SUM); CASE(DOT); CASE(MOMENTS); CASE(PULLS); CASE(NORMALIZE); CASE(PASS_ON); CASE(SCALE);
    case NOTHING: break;
    }
}

static void settle_channels(const job *j, mx_size first, mx_size count) {
    for (mx_size c = first; c < first + count; c++) {
        double total = 0, other = 0;
        for (mx_size band = 0; j->first != NOTHING && band < j->bands; band++) {
            const double *own = j->totals + 2 * (band * j->shape.channels + c);
            total += own[0], other += own[1];
        }
        j->settle(j, c, total, other);
    }
}

static void do_part(const void *given, mx_size index, int worker) {
    const job *j = given;
    mx_extents s = j->shape;
    mx_size across = divided_up(s.channels, j->per_part), band = index / across;
    if (j->second == NOTHING) band = j->bands - 1 - band; /* The latest are still in the cache. */
    mx_size first = index % across * j->per_part, stop = lesser(first + j->per_part, s.channels);
    for (mx_size c = first, row = band * j->rows; c < stop; c += j->per_block) {
        block b = {band, lesser(j->rows, s.outer - row), c, lesser(j->per_block, stop - c),
                   (row * s.channels + c) * s.inner, s.channels * s.inner};
        walk(j->first, j, b);
        if (j->settle) settle_channels(j, c, b.channels);
        walk(j->second, j, b);
    }
}

/* `prepare` gives a channel the vectors that the first pass reads. The bands depend on the shape
 * alone, so the sums are the same on any number of threads. */
static int run(job j, void (*prepare)(const job *, mx_size channel)) {
    mx_extents s = j.shape;
    if (s.channels == 1) j.shape = s = (mx_extents){1, 1, s.outer * s.inner};
    int passes = (j.first != NOTHING) + (j.second != NOTHING);
    int workers = mx_workers_for(0.5 * passes * s.outer * s.channels * s.inner);
    j.per_block = 1, j.rows = s.outer;
    if (s.inner == 1) {
        mx_size least = greater(LEAST_ROWS, divided_up(PART, s.channels));
        j.rows = lesser(s.outer, rounded_up(greater(least, divided_up(s.outer, MOST_BANDS)), TILE));
    }
    j.bands = divided_up(s.outer, j.rows);
    if (s.inner < LONG_RUN) {
        mx_size blocks = greater(divided_up(workers, j.bands), divided_up(s.channels, COLUMNS));
        j.per_block = lesser(COLUMNS / s.inner, rounded_up(divided_up(s.channels, blocks), 16));
    }
    j.per_part = j.per_block * divided_up(PART, j.per_block * s.inner * j.rows);

    j.totals = mx_allocate(s.channels * (2 * j.bands * sizeof(double) + VECTORS * sizeof(float)));
    if (!j.totals) return MX_NO_MEMORY;
    for (int k = 0; k < VECTORS; k++)
        j.vectors[k] = (float *)(j.totals + 2 * j.bands * s.channels) + k * s.channels;
    for (mx_size c = 0; prepare && c < s.channels; c++) prepare(&j, c);

    mx_size parts = divided_up(s.channels, j.per_part) * j.bands;
    if (j.bands == 1) {
        mx_parallel(do_part, &j, parts, workers);
    } else {
        job adding = j, writing = j;
        adding.second = writing.first = NOTHING, adding.settle = writing.settle = NULL;
        if (j.first != NOTHING) mx_parallel(do_part, &adding, parts, workers);
        settle_channels(&j, 0, s.channels);
        if (j.second != NOTHING) mx_parallel(do_part, &writing, parts, workers);
    }
    mx_release(j.totals);
    return MX_OK;
}

static void settle_sum(const job *j, mx_size c, double total, double other) {
    const mx_channel_sums_args *s = j->args;
    s->out[c] = total / s->divisor;
}

KERNEL(mx_channel_sums, mx_channel_sums_args) {
    arrays of = {args->data, args->factors};
    return run((job){args->shape, of, of.g ? DOT : SUM, NOTHING, settle_sum, args}, NULL);
}

/* The moments are taken about the channel's first element, so a large mean does them no harm. */
static void prepare_moments(const job *j, mx_size c) {
    float first = j->of.x[c * j->shape.inner];
    j->vectors[CENTRE][c] = isfinite(first) ? first : 0;
}

static void set_line(const job *j, mx_size c, float mean, float inverse, const float *gamma,
                     const float *beta) {
    j->vectors[CENTRE][c] = mean;
    j->vectors[SLOPE][c] = inverse * (gamma ? gamma[c] : 1);
    j->vectors[OFFSET][c] = beta ? beta[c] : 0;
}

static void settle_norm(const job *j, mx_size c, double total, double squares) {
    const mx_batch_norm_args *n = j->args;
    float mean = n->moving_mean[c], variance = n->moving_variance[c];
    if (n->of_batch) {
        double count = j->shape.outer * j->shape.inner, shift = total / count;
        double spread = squares / count - shift * shift;
        float kept = n->momentum, taken = 1 - n->momentum;
        mean = j->vectors[CENTRE][c] + shift, variance = spread < 0 ? 0 : spread;
        n->moving_mean[c] = n->moving_mean[c] * kept + mean * taken;
        n->moving_variance[c] = n->moving_variance[c] * kept + variance * taken;
    }
    n->mean[c] = mean, n->variance[c] = variance;
    n->inverse[c] = 1 / sqrtf(variance + (float)n->eps);
    set_line(j, c, mean, n->inverse[c], n->gamma, n->beta);
}

KERNEL(mx_batch_norm, mx_batch_norm_args) {
    arrays of = {args->data, args->residual, args->out, args->then};
    job j = {args->shape, of, args->of_batch ? MOMENTS : NOTHING, NORMALIZE, settle_norm, args};
    return run(j, args->of_batch ? prepare_moments : NULL);
}

static void prepare_pulls(const job *j, mx_size c) {
    const mx_norm_gradient_args *n = j->args;
    set_line(j, c, n->mean[c], n->spread[c], n->gamma, n->beta);
}

static void settle_pulls(const job *j, mx_size c, double total, double dot) {
    const mx_norm_gradient_args *n = j->args;
    double inverse = n->spread[c], share = 1.0 / (j->shape.outer * j->shape.inner);
    double pull = dot * (n->gamma ? n->gamma[c] : 1) + (n->spread_grad ? n->spread_grad[c] : 0);
    double drift = (n->mean_grad ? n->mean_grad[c] : 0) - total * j->vectors[SLOPE][c];
    n->gamma_grad[c] = dot * inverse;
    n->beta_grad[c] = total;
    j->vectors[SPREAD][c] = -pull * inverse * inverse * inverse * share;
    j->vectors[DRIFT][c] = drift * share;
}

KERNEL(mx_batch_norm_gradient, mx_norm_gradient_args) {
    arrays of = {args->data, args->grad, args->data_grad, args->then};
    job j = {args->shape, of, PULLS, args->of_batch ? PASS_ON : SCALE, settle_pulls, args};
    return run(j, prepare_pulls);
}
