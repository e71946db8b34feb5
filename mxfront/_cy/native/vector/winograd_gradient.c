/* The weight's gradient by Winograd's method: at each position, a product that sums over tiles.
 *
 * Of its sums and the transformed inputs, only the smaller is ever whole. With many tiles, each
 * worker adds up blocks of them. With few, they share one block, and take runs of the filters.
 */
#include "blocks.h"
#include "transforms.h"
#include "transpose.h"

enum {
    BAND = 48, /* Channels that lie together. Whole vectors and tiles, but no power of two. */
    RUN_FILTERS = 32,
    LEAST_TILES = 32, /* In a block, */
    MOST_TILES = 128, /* and if it cannot stay in the second cache anyway. */
};

typedef struct {
    const mx_convolution_gradient_args *args;
    boxes all;
    block start;
    float *scratch;
    mx_size scratch_size;  /* For each worker, or slice. */
    mx_size parts, width;  /* Slices of the blocks, or runs of at most `width` filters. */
    _Atomic mx_size *doubts; /* How many results are in doubt, and are marked with NaN. */
} job;

/* Transformed values for a run of filters: the output's gradient, in panels, or the sums. */
typedef struct {
    float *values;
    mx_size stride;
    panel filters;
} positions;

/* Take a tile of the output's gradient back through A. */
INLINE void read_gradient_of(const job *j, const block *b, const positions *to, mx_size tile,
                             const int m) {
    const mx_convolution *s = b->shape;
    const float *pixels[MOST][MOST];
    corner at = corner_of(s, b->first + tile, m);
    mx_size first = output_at(s, at, 0, 0) + to->filters.first, width = s->x.places * s->filters;
    EACH(y, x, m) pixels[y][x] = at.y + y < s->y.places && at.x + x < s->x.places
                                     ? j->args->grad + first + y * width + x * s->filters
                                     : b->zeros;
    uintptr_t ahead = (s->z.places > 1 ? s->y.places * width : m * s->filters) * sizeof(float);
    for (mx_size k = 0; k < panel_count(to->filters.columns); k++) {
        panel part = panel_of(to->filters.columns, k);
        float *own = to->values + part.first * b->count + tile * part.width;
        for (mx_size f = part.first, left = part.columns; left > 0; f += LANES, left -= LANES) {
            if (f % LINE == 0)
                EACH(y, x, m)
                    __builtin_prefetch((void *)((uintptr_t)(pixels[y][x] + f) + ahead), 0, 2);
            square rows;
            ALONG(y, m) {
                vec row[MOST];
                if (left >= LANES)
                    ALONG(x, m) row[x] = load(pixels[y][x] + f);
                else
                    ALONG(x, m) row[x] = load_some(pixels[y][x] + f, left);
                to_positions(rows[y], TRANSFORMS[m].output, row, m, m);
            }
            store_positions(own + f - part.first, to->stride, TRANSFORMS[m].output, rows, m, m);
        }
    }
}

static void read_gradients(const job *j, const block *b, const positions *to, mx_size *offsets) {
    for (mx_size tile = 0; tile < b->count; tile++) {
        WITH_SIDE(b->shape, read_gradient_of, j, b, to, tile);
        offsets[tile] = slot_of(b, tile) * b->band;
    }
}

/* Sum over a block, for the band that starts at channel `first`. A position's sums are (channel,
 * tap along z, filter). */
static void correlate_band(const block *b, mx_size first, const positions *grads,
                           const mx_size *offsets, float *sums, mx_size stride, bool adds) {
    const mx_convolution *s = b->shape;
    mx_size width = grads->filters.width, count = lesser(b->band, s->channels - first);
    product p = {.rows = {{1}, {s->z.kernel, b->band, width}, {count, 1, s->z.kernel * width}},
                 .depth = b->count, .columns = width, .offsets = offsets, .then = NO_EPILOGUE};
    for (mx_size k = 0; k < positions_of(s); k++) {
        p.a = b->inputs + (first / b->band * positions_of(s) + k) * b->stride;
        p.packed = grads->values + k * grads->stride, p.out = sums + k * stride;
        p.then.residual = adds ? p.out : NULL;
        p.next = (region){p.a + b->stride, b->lines * b->slots * b->band};
        multiply_rows(&p, 0, row_count(&p));
    }
}

/* Take the sums of LANES filters back through G, for `count` terms from the `first` on. A term is a
 * channel's tap along z. */
INLINE void unpack_of(const job *j, const float *sums, mx_size stride, mx_size width,
                      mx_size filter, mx_size first, mx_size count, const int m) {
    const mx_convolution *s = &j->args->shape;
    _Alignas(64) float taps[LANES * 9 * LANES];
    ivec doubts = {0}, wild = {0};
    for (mx_size k = 0; k < count; k++) {
        vec x[9], limit = load_results(x, sums + k * width, stride, TRANSFORMS[m].filter, 3, m);
        ivec small = {0};
        wild |= wild_lanes(limit * 1024); /* G is small, and a sum may overflow before it. */
        limit *= TRANSFORMS[m].filter_doubt;
        /* The inputs were not checked, so where small results cluster, the limit is higher. One
         * that is alone is likely chance, and is doubted only where it may be nothing but error. */
        ALONG(tap, 9) small -= magnitude(x[tap]) < limit * 16;
        if (any_lane(small > 0)) {
            limit *= lane_sum(__builtin_convertvector(small, vec)) > 3 ? 16 : 0.25f;
            ALONG(tap, 9) {
                ivec below = magnitude(x[tap]) < limit; /* All ones: -1, and also a NaN. */
                doubts -= below, x[tap] = (vec)((ivec)x[tap] | below);
            }
        }
        ALONG(tap, 9) store(taps + (k * 9 + tap) * LANES, x[tap]);
    }
    transpose(j->args->out + filter * depth_of(s) + first * 9, depth_of(s), taps, LANES, count * 9,
              lesser(LANES, s->filters - filter));
    if (any_lane(wild))
        *j->doubts += depth_of(s) * s->filters;
    else if (any_lane(doubts > 0))
        *j->doubts += (mx_size)lane_sum(__builtin_convertvector(doubts, vec));
}

static void unpack(const job *j, const positions *sums, mx_size first, mx_size count) {
    mx_size width = sums->filters.width;
    for (mx_size k = 0; k < count; k += LANES)
        for (mx_size f = 0; f < width; f += LANES)
            WITH_SIDE(&j->args->shape, unpack_of, j, sums->values + k * width + f, sums->stride,
                      width, sums->filters.first + f, first + k, lesser(LANES, count - k));
}

/* A worker's scratch starts with the sums of so many channels, the gradients and the offsets. */
static float *lay_out(const job *j, float *scratch, mx_size channels, positions *sums,
                      positions *grads) {
    const mx_convolution *s = &j->args->shape;
    sums->values = scratch, sums->stride = skewed(channels * s->z.kernel * j->width);
    grads->values = sums->values + positions_of(s) * sums->stride;
    grads->stride = skewed(j->all.size * j->width), grads->filters = sums->filters;
    return grads->values + positions_of(s) * grads->stride;
}

static mx_size offsets_size(const job *j) { return rounded_up(2 * j->all.size, LINE); }

static void correlate_slice(const void *shared, mx_size slice, int worker) {
    const job *j = shared;
    const mx_convolution *s = &j->args->shape;
    block b = j->start;
    positions sums = {.filters = {0, s->filters, j->width}}, grads;
    float *rest = lay_out(j, j->scratch + slice * j->scratch_size, s->channels, &sums, &grads);
    b.inputs = rest + offsets_size(j);
    mx_size first = j->all.count * slice / j->parts, end = j->all.count * (slice + 1) / j->parts;
    for (mx_size index = first; index < end; index++) {
        move_block(&b, &j->all, index);
        read_block(&b), read_gradients(j, &b, &grads, (mx_size *)rest);
        for (mx_size c = 0; c < s->channels; c += b.band)
            correlate_band(&b, c, &grads, (mx_size *)rest, sums.values + c * s->z.kernel * j->width,
                           sums.stride, index > first);
    }
}

/* Add up the slices' sums for LANES terms, and unpack them. */
static void unpack_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_convolution *s = &j->args->shape;
    mx_size first = index * LANES, count = lesser(LANES, s->channels * s->z.kernel - first);
    positions sums = {.filters = {0, s->filters, j->width}}, grads;
    lay_out(j, j->scratch, s->channels, &sums, &grads);
    sums.values += first * j->width;
    for (mx_size slice = 1; slice < j->parts; slice++)
        for (mx_size k = 0; k < positions_of(s); k++) {
            float *to = sums.values + k * sums.stride, *from = to + slice * j->scratch_size;
            for (mx_size i = 0; i < count * j->width; i += LANES)
                store(to + i, load(to + i) + load(from + i));
        }
    unpack(j, &sums, first, count);
}

/* The one block has been read. */
static void correlate_run(const void *shared, mx_size run, int worker) {
    const job *j = shared;
    const mx_convolution *s = &j->args->shape;
    const block *b = &j->start;
    mx_size count = lesser(j->width, s->filters - run * j->width);
    positions sums = {.filters = {run * j->width, count, rounded_up(count, LANES)}}, grads;
    float *rest = lay_out(j, j->scratch + worker * j->scratch_size, b->band, &sums, &grads);
    read_gradients(j, b, &grads, (mx_size *)rest);
    for (mx_size c = 0; c < s->channels; c += b->band) {
        correlate_band(b, c, &grads, (mx_size *)rest, sums.values, sums.stride, false);
        unpack(j, &sums, c * s->z.kernel, lesser(b->band, s->channels - c) * s->z.kernel);
    }
}

int winograd_weight_gradient(const mx_convolution_gradient_args *args) {
    const mx_convolution *s = &args->shape;
    mx_size tiles = tile_count(s), size = s->filters * depth_of(s), count = positions_of(s);
    mx_size channels = rounded_up(s->channels, LANES), filters = rounded_up(s->filters, LANES);
    int workers = mx_workers_for(cycles_of((double)tiles * count * size / 9));
    bool by_runs = tiles <= workers * s->filters * s->z.kernel &&
                   2 * panel_count(filters) > workers;
    _Atomic mx_size doubts = 0;
    job j = {args, .start = {s, args->other, .band = lesser(channels, BAND)}, .doubts = &doubts};
    block *b = &j.start;
    mx_size fit = (mx_cache.second * 3 / 4 / count - size / 9) / (channels + filters);
    mx_size most = fit < LEAST_TILES ? MOST_TILES : lesser(fit, MOST_TILES);
    j.all = by_runs ? blocks_of(s, tiles, 1) : blocks_of(s, most, workers);
    j.width = by_runs ? rounded_up(lesser(RUN_FILTERS, filters / workers + 1), WIDEST_PANEL)
                      : filters;
    j.parts = by_runs ? divided_up(filters, j.width) : lesser(workers, j.all.count);
    workers = lesser(workers, j.parts);
    move_block(b, &j.all, 0);
    b->stride = skewed(b->lines * b->slots * b->band);
    j.scratch_size = count * skewed((by_runs ? b->band : s->channels) * s->z.kernel * j.width) +
                     count * skewed(j.all.size * j.width) + offsets_size(&j) +
                     (by_runs ? 0 : inputs_size(b));
    mx_size shared = by_runs ? inputs_size(b) : 0, zeros = greater(channels, filters);
    j.scratch = new_floats(workers * j.scratch_size + shared + zeros);
    if (!j.scratch) return MX_NO_MEMORY;
    b->inputs = j.scratch + workers * j.scratch_size;
    b->zeros = memset(b->inputs + shared, 0, zeros * sizeof(float));
    if (by_runs) read_block(b);
    mx_parallel(by_runs ? correlate_run : correlate_slice, &j, j.parts, workers);
    if (!by_runs)
        mx_parallel(unpack_part, &j, divided_up(s->channels * s->z.kernel, LANES),
                    mx_workers_for(2.0 * size));
    mx_release(j.scratch);
    /* One by one, a result takes some ten times as long as it does among all. */
    if (10 * doubts > size) return DECLINED;
    return doubts ? correlate_marked(args, doubts) : MX_OK;
}
