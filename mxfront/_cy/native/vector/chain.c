/* A chain of steps, by bands of rows. Each step asks the one before for the rows that it lacks. */
#include <stdatomic.h>

#include "mx_caches.h"
#include "mx_chain.h"
#include "simd.h"

enum {
    LEAST_PLACES = 72,   /* Of a band. Fewer would not repay reading the weights again. */
    SLIDING_ROWS = 14,   /* Of a band, which repay starting windows on their way down. */
    GATHERED_PLACES = 8, /* Those that go through one piece together. */
    PARTS = 4,           /* For each worker, if they would repeat few of each other's rows. */
};

static mx_size row_of(const mx_stage *s) { return s->width * s->channels; }

INLINE void gather_run(const mx_gather *g, const float *scale, float *to, const float *from,
                       mx_size stride, mx_size places, mx_size channel, mx_size lanes) {
    vec shift = g->shift ? load_some(g->shift + channel, lanes) : splat(-0.0f);
    vec factor = scale ? load_some(scale + channel, lanes) : splat(1);
    vec bias = g->bias ? load_some(g->bias + channel, lanes) : splat(-0.0f);
    vec low = splat(g->low), high = splat(g->high);
    for (mx_size step = g->channels; places--; from += stride, to += step) {
        vec x = (load_some(from, lanes) + shift) * factor + bias;
        store_some(to, at_most(at_least(x, low), high), lanes);
    }
}

/* Gather the places from `first` to `end`, which all lie in one image. */
static void gather(const mx_gather *g, mx_size image, mx_size first, mx_size end, float *out) {
    const float *scale = g->scale ? g->scale + image * g->scale_stride : NULL;
    for (mx_size place = first; place < end; place += GATHERED_PLACES) {
        mx_size places = lesser(GATHERED_PLACES, end - place), channel = 0;
        float *to = out + (place - first) * g->channels;
        for (const mx_piece *p = g->pieces; p < g->pieces + g->count; channel += p++->channels) {
            const float *from = p->values + place * p->channels;
            mx_size c = 0, size = p->channels;
            for (; c + LANES <= size; c += LANES)
                gather_run(g, scale, to + channel + c, from + c, size, places, channel + c, LANES);
            if (c < size)
                gather_run(g, scale, to + channel + c, from + c, size, places, channel + c,
                           size - c);
        }
    }
}

typedef struct {
    const mx_stage *stage;
    float *out;
} gathering;

static void gather_row(const void *job, mx_size row, int worker) {
    const gathering *g = job;
    const mx_stage *s = g->stage;
    gather(&s->gather, row / s->height, row * s->width, (row + 1) * s->width,
           g->out + row * row_of(s));
}

static int run_whole(const mx_stage *s, mx_size batch, const float *data, float *out) {
    if (s->kind == MX_CONVOLVING) {
        mx_convolve_args args = s->convolve;
        args.data = data, args.out = out;
        return mx_convolve(&args);
    }
    if (s->kind == MX_POOLING) {
        mx_pool_args args = s->pool;
        args.data = data, args.out = out;
        return mx_pool(&args);
    }
    mx_size rows = batch * s->height;
    mx_parallel(gather_row, &(gathering){s, out}, rows, mx_workers_for(0.5 * rows * row_of(s)));
    return MX_OK;
}

/* One stage after the other, each on all threads. */
static int run_in_turn(const mx_chain_args *args) {
    float *data = NULL;
    int status = MX_OK;
    for (mx_size i = 0; i < args->count && status == MX_OK; i++) {
        const mx_stage *s = args->stages + i;
        size_t bytes = args->batch * s->height * row_of(s) * sizeof(float);
        float *out = i + 1 < args->count ? mx_allocate(bytes) : args->out;
        status = out ? run_whole(s, args->batch, i ? data : args->data, out) : MX_NO_MEMORY;
        mx_release(data);
        data = out == args->out ? NULL : out;
    }
    mx_release(data);
    return status;
}

/* How a stage's rows come from those of its data, each of so many floats. */
typedef struct {
    mx_size size, stride, span, before, row;
} reach;

static reach reach_of(const mx_stage *s) {
    if (s->kind == MX_CONVOLVING) {
        const mx_convolution *c = &s->convolve.shape;
        return (reach){c->y.size, c->y.stride, (c->y.kernel - 1) * c->y.dilation + 1, c->y.before,
                       c->x.size * c->channels};
    }
    const mx_pool_args *p = &s->pool;
    if (s->kind == MX_POOLING)
        return (reach){p->y.size, p->y.stride, p->y.kernel, p->y.leading, p->x.size * p->channels};
    return (reach){s->height, 1, 1, 0, row_of(s)};
}

/* The rows from `first` to `end` of a stage's data. */
typedef struct {
    float *values;
    mx_size first, end;
} held;

typedef struct {
    const mx_chain_args *args;
    mx_size band, parts, room[MX_MOST_STAGES], all_room; /* Floats for each stage's data. */
    float *scratch;
    atomic_int status;
} job;

/* Compute some rows of one image's result of stage `i`. */
static int produce(const mx_chain_args *args, mx_size i, held *data, mx_size image, mx_size first,
                   mx_size end, float *out) {
    const mx_stage *s = args->stages + i;
    mx_size row = image * s->height + first;
    if (s->kind == MX_GATHERING) {
        gather(&s->gather, image, row * s->width, (row + end - first) * s->width, out);
        return MX_OK;
    }
    reach r = reach_of(s);
    mx_size start = first * r.stride - r.before, top = greater(start, 0);
    mx_size bottom = lesser(start + (end - first - 1) * r.stride + r.span, r.size);
    const float *rows = i ? data[i].values : args->data + (image * r.size + top) * r.row;
    if (i) {
        held *h = data + i;
        mx_size kept = greater(h->end - top, 0);
        if (kept) memmove(h->values, rows + (top - h->first) * r.row, kept * r.row * sizeof(float));
        h->first = top, h->end = bottom;
        if (top + kept < bottom &&
            produce(args, i - 1, data, image, top + kept, bottom, h->values + kept * r.row))
            return MX_NO_MEMORY;
    }
    mx_stage band = *s;
    if (s->kind == MX_CONVOLVING) {
        mx_convolution *c = &band.convolve.shape;
        c->batch = 1, c->y.size = bottom - top, c->y.places = end - first;
        c->y.before = top - start;
        if (s->convolve.then.residual) band.convolve.then.residual += row * row_of(s);
    } else {
        mx_pool_args *p = &band.pool;
        p->batch = 1, p->y.size = bottom - top, p->y.count = end - first;
        p->y.leading = top - start;
        if (p->divisors) p->divisors += first * s->width;
    }
    return run_whole(&band, 1, rows, out);
}

static void run_part(const void *shared, mx_size part, int worker) {
    job *j = (job *)shared;
    const mx_chain_args *args = j->args;
    const mx_stage *last = args->stages + args->count - 1;
    mx_size rows = args->batch * last->height, end = rows * (part + 1) / j->parts;
    for (mx_size row = rows * part / j->parts; row < end;) {
        held data[MX_MOST_STAGES];
        float *room = j->scratch + worker * j->all_room;
        for (mx_size i = 1; i < args->count; room += j->room[i++]) data[i] = (held){room, 0, 0};
        mx_size image = row / last->height, top = image * last->height;
        mx_size stop = lesser(end, top + last->height);
        for (mx_size bands = divided_up(stop - row, j->band); bands; bands--) {
            mx_size count = divided_up(stop - row, bands);
            if (produce(args, args->count - 1, data, image, row - top, row - top + count,
                        args->out + row * row_of(last)))
                j->status = MX_NO_MEMORY;
            row += count;
        }
    }
}

static void make_room(job *j) {
    j->all_room = 0;
    for (mx_size i = j->args->count - 1, rows = j->band; i > 0; i--) {
        reach r = reach_of(j->args->stages + i);
        rows = lesser((rows - 1) * r.stride + r.span, r.size);
        j->all_room += j->room[i] = rounded_up(rows * r.row, 16);
    }
}

/* Whether every window meets the data, so that no band is all padding. */
static bool can_band(const mx_chain_args *args) {
    for (const mx_stage *s = args->stages; s < args->stages + args->count; s++) {
        reach r = reach_of(s);
        if (r.before >= r.span || (s->height - 1) * r.stride - r.before >= r.size) return false;
    }
    return args->count > 1;
}

static int workers_for(const mx_chain_args *args) {
    double cycles = 0;
    for (const mx_stage *s = args->stages; s < args->stages + args->count; s++) {
        const mx_convolution *c = &s->convolve.shape;
        mx_size taps = c->y.kernel * c->x.kernel;
        mx_size depth = s->kind == MX_CONVOLVING ? c->channels / c->groups * taps : 0;
        cycles += (double)args->batch * s->height * row_of(s) * (depth + LANES) / (2 * LANES);
    }
    return mx_workers_for(cycles);
}

/* Settle the bands and the parts, and say whether they repay what they repeat. They spare the
 * outer caches, and workers need neither wait for each other nor read each other's rows. */
static bool plan_bands(job *j, int workers) {
    const mx_chain_args *args = j->args;
    const mx_stage *last = args->stages + args->count - 1;
    mx_size rows = args->batch * last->height, largest = 0;
    double overlap = 0, zoom = 1; /* In rows of the result. */
    for (const mx_stage *s = last; s > args->stages; s--) {
        reach r = reach_of(s);
        zoom *= r.stride, overlap += greater(r.span - r.stride, 0) / zoom;
        largest = greater(largest, args->batch * r.size * r.row);
    }
    mx_size least = greater(divided_up(3 * LEAST_PLACES, last->width), overlap ? SLIDING_ROWS : 1);
    for (j->band = last->height; j->band > least; j->band = greater(j->band * 7 / 8, least))
        if (make_room(j), j->all_room <= mx_cache.second) break;
    bool is_long = workers > 1 && rows >= workers * PARTS * (64 * overlap + j->band);
    j->parts = is_long ? workers * PARTS : workers;
    bool is_even = rows % workers == 0 || rows >= 6 * workers;
    bool has_places = lesser(last->height, rows / workers) * last->width >= LEAST_PLACES;
    return (workers > 1 || largest > mx_cache.second) && has_places && is_even &&
           6 * overlap * (workers - 1) <= rows;
}

KERNEL(mx_chain, mx_chain_args) {
    job j = {args};
    int workers = workers_for(args);
    if (!can_band(args) || !(plan_bands(&j, workers) || args->band)) return run_in_turn(args);
    if (args->band) j.band = args->band;
    make_room(&j);
    if (!(j.scratch = mx_allocate(workers * j.all_room * sizeof(float)))) return MX_NO_MEMORY;
    mx_parallel(run_part, &j, j.parts, workers);
    mx_release(j.scratch);
    return j.status;
}
