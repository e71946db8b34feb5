/* Winograd's method for filters of 3 x 3 in y and x. Their taps along z count as more channels.
 *
 * At each position of a transformed tile the sum over channels is one matrix product, so that tiles
 * of 4 x 4 need a quarter of the direct method's multiplications. A vector holds neighbouring
 * channels. Of the transformed filters and the transformed inputs, only the smaller is ever whole.
 *
 * Every output of a tile gets rounding errors from all of its inputs, which cancel only in exact
 * arithmetic. Two checks find where those would show, and tiles.c computes that part directly:
 *
 * - Of the inputs: no window may be far smaller than its tile, unless it is all zeros.
 * - Of the results: each must be finite, and stand clear of the errors in the terms that made it.
 *   This finds what depends on the weights, such as zero taps, or filters that ignore a channel.
 */
#include <float.h>

#include "blocks.h"
#include "transforms.h"

enum {
    LEAST_TILES = 24, /* In a block. */
    MOST_TILES = 48,
    RUN_FILTERS = 32, /* So many are transformed at a time, if they are not all kept. */
};

INLINE mx_size terms_of(const mx_convolution *s) { return s->channels * s->z.kernel; }

/* The floats from one position of so many packed filters to the next. */
static mx_size stride_of(const mx_convolution *s, mx_size filters) {
    return skewed(packed_size(terms_of(s), filters));
}

static mx_size filters_size(const mx_convolution *s) {
    return positions_of(s) * stride_of(s, s->filters);
}

/* Transform some channels of a panel, which is at `to` in the first position. */
INLINE void pack_channels_of(float *to, mx_size stride, const mx_convolve_args *args, panel part,
                             mx_size first, mx_size count, float *taps, const int m) {
    const mx_convolution *s = &args->shape;
    pack_filters(taps, args, 0, part, first, count);
    to += first * s->z.kernel * part.width;
    for (mx_size k = 0; k < count * s->z.kernel; k++)
        for (mx_size f = 0; f < part.width; f += LANES, to += LANES) {
            square rows;
            ALONG(i, 3) {
                vec x[3];
                ALONG(j, 3) x[j] = load(taps + (k * 9 + i * 3 + j) * part.width + f);
                to_positions(rows[i], TRANSFORMS[m].filter, x, 3, m);
            }
            store_positions(to, stride, TRANSFORMS[m].filter, rows, 3, m);
        }
}

/* The same for LANES channels, or all that are left. */
static void pack_channels(float *to, mx_size stride, const mx_convolve_args *args, panel part,
                          mx_size first) {
    enum { TERMS = LANES > MX_WINOGRAD_DEPTH ? LANES : MX_WINOGRAD_DEPTH };
    _Alignas(64) float taps[TERMS * 9 * WIDEST_PANEL];
    const mx_convolution *s = &args->shape;
    mx_size end = lesser(first + LANES, s->channels), step = TERMS / s->z.kernel;
    for (; first < end; first += step)
        WITH_SIDE(s, pack_channels_of, to, stride, args, part, first, lesser(step, end - first),
                  taps);
}

static void pack_part(const void *job, mx_size index, int worker) {
    const mx_convolve_args *args = job;
    const mx_convolution *s = &args->shape;
    mx_size runs = divided_up(s->channels, LANES);
    panel part = panel_of(s->filters, index / runs);
    pack_channels(args->packed + part.first * terms_of(s), stride_of(s, s->filters), args, part,
                  index % runs * LANES);
}

static int pack(const mx_convolve_args *args) {
    const mx_convolution *s = &args->shape;
    mx_parallel(pack_part, args, panel_count(s->filters) * divided_up(s->channels, LANES),
                mx_workers_for(0.3 * filters_size(s)));
    return MX_OK;
}

static void survey_tile(const block *b, mx_size tile, survey *surveys) {
    const mx_convolution *s = b->shape;
    const level *levels = b->levels + slot_of(b, tile), *highest = levels;
    for (mx_size k = 1; k < s->z.kernel; k++)
        if (levels[k].peak > highest->peak) highest = levels + k;
    survey *found = memset(surveys + b->first + tile, 0, sizeof(survey));
    if (!highest->is_even)
        survey_windows(found, s, b->data, corner_of(s, b->first + tile, side_of(s)), highest->peak);
}

/* The sums of some tiles for a run of filters, as (position, tile, filter). */
typedef struct {
    float *values;
    mx_size stride;
    panel filters;
} outputs;

/* Compute directly those of a vector's results that are below its `limit`, or give the tile up. */
static __attribute__((noinline)) void settle_doubts(const mx_convolve_args *args, survey *found,
                                                    corner at, const vec *results, unsigned wanted,
                                                    vec limit, mx_size filter) {
    int m = side_of(&args->shape), count = 0;
    unsigned doubts[MOST * MOST];
    for (int k = 0; k < m * m; k++) {
        doubts[k] = wanted >> k & 1 ? lane_bits(magnitude(results[k]) < limit) : 0;
        count += __builtin_popcount(doubts[k]);
    }
    /* With more doubts than chance explains, the results that passed are not trusted either. */
    if (any_lane(wild_lanes(limit)) || (found->doubts += count) > 3 + args->shape.filters / 32)
        found->is_direct = true;
    for (int k = 0; k < m * m && !found->is_direct; k++)
        for (; doubts[k]; doubts[k] &= doubts[k] - 1)
            convolve_one(args, (corner){at.image, at.z, at.y + k / m, at.x + k % m},
                         filter + __builtin_ctz(doubts[k]));
}

INLINE void write_tile_of(const mx_convolve_args *args, const outputs *sums, const float *from,
                          mx_size tile, survey *found, const int m) {
    const mx_convolution *s = &args->shape;
    corner at = corner_of(s, tile, m);
    mx_size first = output_at(s, at, 0, 0), width = s->x.places * s->filters;
    mx_size pixels[MOST * MOST], blanks[MOST * MOST];
    int count = 0, blank_count = 0;
    unsigned wanted = 0;
    EACH(i, j, m) if (at.y + i < s->y.places && at.x + j < s->x.places) {
        if (found->blank >> (i * m + j) & 1)
            blanks[blank_count++] = first + i * width + j * s->filters;
        else
            pixels[count++] = first + i * width + j * s->filters, wanted |= 1u << (i * m + j);
    }
    uintptr_t ahead = (s->z.places > 1 ? s->y.places * width : m * s->filters) * sizeof(float);
    const mx_epilogue *then = &args->then;
    for (mx_size f = sums->filters.first, left = sums->filters.columns;
         left > 0 && !found->is_direct; f += LANES, from += LANES, left -= LANES) {
        for (int k = 0; f % LINE == 0 && k < count; k++) {
            __builtin_prefetch((void *)((uintptr_t)(args->out + pixels[k] + f) + ahead), 1, 2);
            if (then->residual)
                __builtin_prefetch((void *)((uintptr_t)(then->residual + pixels[k] + f) + ahead));
        }
        vec results[MOST * MOST], kept[MOST * MOST], least = splat(FLT_MAX);
        vec limit = load_results(results, from, sums->stride, TRANSFORMS[m].output, m, m);
        limit *= TRANSFORMS[m].output_doubt;
        if (count == m * m) {
            vec rows[MOST];
            EACH(i, j, m) rows[i] = at_most(j ? rows[i] : least, magnitude(results[i * m + j]));
            ALONG(i, m) least = at_most(least, rows[i]);
            if (__builtin_expect(!any_lane(~(least >= limit)), true)) {
                finish_column(then, args->out, results, count, pixels, f, f, left);
                continue;
            }
        }
        for (unsigned k = 0, bits = wanted; bits; bits &= bits - 1, k++) {
            kept[k] = results[__builtin_ctz(bits)];
            least = at_most(least, magnitude(kept[k]));
        }
        finish_column(then, args->out, kept, count, pixels, f, f, left);
        if (blank_count)
            finish_column(then, args->out, memset(kept, 0, blank_count * sizeof(vec)), blank_count,
                          blanks, f, f, left);
        if (any_lane(~(least >= limit))) settle_doubts(args, found, at, results, wanted, limit, f);
    }
}

typedef struct {
    const mx_convolve_args *args;
    boxes all;
    block start; /* The first worker's. */
    survey *surveys;
    const mx_size *offsets;
    float *scratch;
    mx_size scratch_size;        /* For each worker. */
    mx_size runs, slices, width; /* Of the filters; of the lines; and the most filters in a run. */
} job;

/* Finish some lines of a block for a run of filters, whose positions are `stride` apart. */
static void convolve_lines(const job *j, const block *b, mx_size line, mx_size end,
                           const float *packed, mx_size stride, const outputs *sums) {
    const mx_convolution *s = b->shape;
    mx_size width = sums->filters.width, count = (end - line) * b->length;
    product p = {.rows = {{1}, {end - line, b->slots * b->band, b->length * width},
                          {b->length, s->z.stride * b->band, width}},
                 .depth = terms_of(s), .columns = width, .offsets = j->offsets,
                 .then = NO_EPILOGUE};
    if (b->length == 1) p.rows[2] = p.rows[1], p.rows[1].count = 1;
    for (mx_size k = 0; k < positions_of(s); k++) {
        p.a = b->inputs + k * b->stride + line * b->slots * b->band;
        p.packed = packed + k * stride, p.out = sums->values + k * sums->stride;
        p.next = (region){p.a + b->stride, (end - line) * b->slots * b->band};
        multiply_rows(&p, 0, count);
    }
    for (mx_size i = 0, tile = b->first + line * b->length; i < count; i++, tile++)
        WITH_SIDE(s, write_tile_of, j->args, sums, sums->values + i * width, tile,
                  j->surveys + tile);
}

/* The sums of each position take the place of the inputs of the one before, which the cache has. */
static void convolve_block(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_convolution *s = &j->args->shape;
    block b = j->start;
    outputs sums = {j->scratch + worker * j->scratch_size, b.stride, {0, s->filters, j->width}};
    b.inputs = sums.values + b.stride, b.levels += worker * b.lines * b.slots;
    move_block(&b, &j->all, index);
    read_block(&b);
    for (mx_size tile = 0; tile < b.count; tile++) survey_tile(&b, tile, j->surveys);
    convolve_lines(j, &b, 0, b.lines, j->args->packed, stride_of(s, s->filters), &sums);
}

static void survey_part(const void *shared, mx_size tile, int worker) {
    const job *j = shared;
    survey_tile(&j->start, tile, j->surveys);
}

/* The one block has been read. */
static void convolve_run(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_convolve_args *args = j->args;
    const mx_convolution *s = &args->shape;
    const block *b = &j->start;
    mx_size run = index / j->slices, slice = index % j->slices, panels = panel_count(s->filters);
    mx_size first = panels * run / j->runs, end = panels * (run + 1) / j->runs;
    panel own = panel_of(s->filters, first), last = panel_of(s->filters, end - 1);
    own.columns = last.first + last.columns - own.first, own.width = rounded_up(own.columns, LANES);
    outputs sums = {j->scratch + worker * j->scratch_size,
                    skewed(divided_up(b->lines, j->slices) * b->length * j->width), own};
    float *packed = args->packed ? args->packed + own.first * terms_of(s)
                                 : sums.values + positions_of(s) * sums.stride;
    mx_size stride = stride_of(s, args->packed ? s->filters : j->width);
    for (mx_size c = 0; !args->packed && c < s->channels; c += LANES)
        for (mx_size i = first; i < end; i++) {
            panel part = panel_of(s->filters, i);
            pack_channels(packed + (part.first - own.first) * terms_of(s), stride, args, part, c);
        }
    convolve_lines(j, b, b->lines * slice / j->slices, b->lines * (slice + 1) / j->slices, packed,
                   stride, &sums);
}

/* Plan for workers that share one block of all tiles, and take runs of the filters. */
static void plan_runs(job *j, int workers) {
    const mx_convolution *s = &j->args->shape;
    block *b = &j->start;
    mx_size panels = panel_count(s->filters);
    j->all = blocks_of(s, tile_count(s), 1);
    move_block(b, &j->all, 0);
    j->runs = j->args->packed ? workers : divided_up(s->filters, RUN_FILTERS);
    j->runs = lesser(rounded_up(j->runs, workers), panels);
    j->slices = limited(workers / j->runs, 1, b->lines);
    j->width = divided_up(panels, j->runs) * WIDEST_PANEL;
    b->stride = skewed(b->lines * b->slots * b->band);
    j->scratch_size = skewed(divided_up(b->lines, j->slices) * b->length * j->width);
    if (!j->args->packed) j->scratch_size += stride_of(s, j->width);
    j->scratch_size *= positions_of(s);
}

/* Plan for workers that take blocks of their own, which should stay in the second cache. */
static void plan_blocks(job *j, int workers) {
    const mx_convolution *s = &j->args->shape;
    block *b = &j->start;
    j->width = rounded_up(s->filters, LANES);
    mx_size fit = mx_cache.second / 2 / (positions_of(s) * greater(b->band, j->width));
    mx_size most = fit < LEAST_TILES ? MOST_TILES : lesser(fit - fit % TILE_ROWS, MOST_TILES);
    j->all = blocks_of(s, most, workers);
    move_block(b, &j->all, 0);
    b->stride = skewed(greater(b->lines * b->slots * b->band, b->count * j->width));
    j->scratch_size = (positions_of(s) + 1) * b->stride;
}

static int convolve(const mx_convolve_args *args) {
    const mx_convolution *s = &args->shape;
    mx_size tiles = tile_count(s);
    int workers = mx_workers_for(cycles_of((double)tiles * filters_size(s)));
    /* Workers with few tiles each would spend their time on reading the same filters. */
    bool are_few = workers > 1 && tiles < workers * lesser(s->filters / 4, MOST_TILES);
    bool by_runs = args->packed ? are_few : tiles < s->filters;
    if (!by_runs && !args->packed) return with_packed(&winograd, args);
    job j = {args, .start = {s, args->data, .band = rounded_up(s->channels, LANES)}};
    block *b = &j.start;
    (by_runs ? plan_runs : plan_blocks)(&j, workers);
    mx_size parts = by_runs ? j.runs * j.slices : j.all.count;
    workers = lesser(workers, parts);
    mx_size shared = by_runs ? inputs_size(b) : 0, slots = b->lines * b->slots;
    j.scratch = new_floats(workers * j.scratch_size + shared + b->band);
    mx_size *offsets = mx_allocate(terms_of(s) * sizeof(mx_size) + tiles * sizeof(survey) +
                                   workers * slots * sizeof(level));
    int status = j.scratch && offsets ? MX_OK : MX_NO_MEMORY;
    if (status == MX_OK) {
        j.offsets = offsets, j.surveys = (survey *)(offsets + terms_of(s));
        b->levels = (level *)(j.surveys + tiles), b->inputs = j.scratch + workers * j.scratch_size;
        b->zeros = memset(b->inputs + shared, 0, b->band * sizeof(float));
        for (mx_size c = 0; c < s->channels; c++)
            for (mx_size z = 0; z < s->z.kernel; z++) *offsets++ = z * b->band + c;
        if (by_runs) read_block(b), mx_parallel(survey_part, &j, tiles, workers);
        mx_parallel(by_runs ? convolve_run : convolve_block, &j, parts, workers);
        status = convolve_tiles(args, j.surveys);
        offsets -= terms_of(s);
    }
    mx_release(offsets), mx_release(j.scratch);
    return status;
}

static int data_gradient(const mx_convolution_gradient_args *args) {
    mx_convolve_args back = mirrored(args);
    return is_strided(&args->shape) ? DECLINED : convolve(&back);
}

const method winograd = {filters_size, pack, convolve, data_gradient, winograd_weight_gradient};
