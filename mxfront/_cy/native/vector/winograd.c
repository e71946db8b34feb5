/* Winograd's method for 3 x 3 filters, F(m x m, 3 x 3) in Lavin and Gray's terms.
 *
 * A tile of m x m outputs is A' ((G g G') * (B' d B)) A, for a filter g and the (m + 2) x (m + 2)
 * inputs d. At each of those positions the sum over channels is one matrix product, so that m = 4
 * needs a quarter of the direct method's multiplications. A vector holds neighbouring channels.
 *
 * Every output of a tile gets rounding errors from all of its inputs, which cancel only in exact
 * arithmetic. Two checks find where those would show, and tiles.c computes that part directly:
 *
 * - Of the inputs: no window may be far smaller than its tile, unless it is all zeros.
 * - Of the results: each must be finite, and stand clear of the errors in the terms that made it.
 *   This finds what depends on the weights, such as zero taps, or filters that ignore a channel.
 */
#include <float.h>
#include <stdatomic.h>

#include "tiles.h"
#include "transpose.h"

enum { BLOCK_TILES = 48, GRADIENT_TILES = 256 };

typedef float matrix[MOST][MOST];

static const struct {
    matrix input, filter, output; /* B', G and A'. */
    /* A result below this share of its terms is in doubt. It is at least 32 rounding errors, and
     * about one result in 5000 is so small by chance. */
    float doubt;
} TRANSFORMS[] = {
    [2] = {{{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}},
           {{1, 0, 0}, {.5f, .5f, .5f}, {.5f, -.5f, .5f}, {0, 0, 1}},
           {{1, 1, 1, 0}, {0, 1, -1, -1}},
           0x1p-15f},
    [4] = {{{4, 0, -5, 0, 1, 0}, {0, -4, -4, 1, 1, 0}, {0, 4, -4, -1, 1, 0},
            {0, -2, -1, 2, 1, 0}, {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1}},
           {{1 / 4.f, 0, 0}, {-1 / 6.f, -1 / 6.f, -1 / 6.f}, {-1 / 6.f, 1 / 6.f, -1 / 6.f},
            {1 / 24.f, 1 / 12.f, 1 / 6.f}, {1 / 24.f, -1 / 12.f, 1 / 6.f}, {0, 0, 1}},
           {{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}},
           0x1p-19f},
};

typedef vec square[MOST][MOST];

/* Set y to (T x)', where T is `rows` x `inner` and x has `columns`. With `turned`, t holds T'.
 * All but x and y are known when this is compiled, so the zeros and ones cost nothing. */
INLINE void mix(square y, const matrix t, bool turned, int rows, int inner, square x, int columns) {
    UNROLLED for (int j = 0; j < columns; j++)
        UNROLLED for (int i = 0; i < rows; i++) {
            vec sum = -splat(0);
            UNROLLED for (int k = 0; k < inner; k++)
                if (turned ? t[k][i] : t[i][k]) sum += (turned ? t[k][i] : t[i][k]) * x[k][j];
            y[j][i] = sum;
        }
}

/* Replace x, which is `inner` square, with T x T'. */
INLINE void transform(square x, const matrix t, bool turned, int rows, int inner) {
    square half;
    mix(half, t, turned, rows, inner, x, inner);
    mix(x, t, turned, rows, inner, half, rows);
}

#define EACH(i, j, side) \
    UNROLLED for (int i = 0; i < (side); i++) UNROLLED for (int j = 0; j < (side); j++)

/* The largest factor by which T multiplies its operand's row k. */
INLINE float gain_of(const matrix t, bool turned, int rows, int k) {
    float gain = 0;
    UNROLLED for (int i = 0; i < rows; i++) gain = fmaxf(gain, fabsf(turned ? t[k][i] : t[i][k]));
    return gain;
}

/* Transform x back, and return the magnitude below which a result is in doubt. That is finite
 * only if all the results are. */
INLINE vec transform_back(square x, const matrix t, bool turned, int rows, const int m) {
    vec terms = -splat(0);
    UNROLLED for (int i = 0; i < m + 2; i++) {
        vec row = -splat(0);
        UNROLLED for (int j = 0; j < m + 2; j++)
            row += gain_of(t, turned, rows, j) * magnitude(x[i][j]);
        terms += gain_of(t, turned, rows, i) * row;
    }
    transform(x, t, turned, rows, m + 2);
    return terms * TRANSFORMS[m].doubt;
}

/* Define a task that passes on to `name##_of` the size of the job's tiles as a constant. */
#define TASK(name, type)                                                 \
    static void name(const void *job, mx_size index, int worker) {       \
        if (((const type *)job)->shape->method == MX_WINOGRAD_4)         \
            name##_of(job, index, 4);                                    \
        else                                                             \
            name##_of(job, index, 2);                                    \
    }

INLINE mx_size positions_of(const mx_convolution *s) { return (side_of(s) + 2) * (side_of(s) + 2); }

static mx_size filters_size(const mx_convolution *s) {
    return positions_of(s) * packed_size(s->channels, s->filters);
}

typedef struct {
    const mx_convolution *shape;
    const float *weight, *scale;
    float *packed;
} packing;

/* A part is LANES channels of one panel. */
INLINE void pack_part_of(const packing *p, mx_size index, const int m) {
    const mx_convolution *s = p->shape;
    mx_size runs = divided_up(s->channels, LANES), first = index % runs * LANES;
    mx_size count = lesser(LANES, s->channels - first),
            stride = packed_size(s->channels, s->filters);
    panel part = panel_of(s->filters, index / runs);
    _Alignas(64) float taps[LANES * 9 * WIDEST_PANEL];
    pack_panel(taps, part, p->weight + first * 9, count * 9, 1, s->channels * 9, p->scale);
    float *to = p->packed + part.first * s->channels + first * part.width;
    for (mx_size c = 0; c < count; c++)
        for (mx_size f = 0; f < part.width; f += LANES, to += LANES) {
            square x;
            EACH(i, j, 3) x[i][j] = load(taps + (c * 9 + i * 3 + j) * part.width + f);
            transform(x, TRANSFORMS[m].filter, false, m + 2, 3);
            EACH(i, j, m + 2) store(to + (i * (m + 2) + j) * stride, x[i][j]);
        }
}
TASK(pack_part, packing)

static int pack(const mx_convolve_args *args) {
    const mx_convolution *s = &args->shape;
    mx_parallel(pack_part, &(packing){s, args->weight, args->scale, args->packed},
                panel_count(s->filters) * divided_up(s->channels, LANES),
                mx_workers_for(0.3 * filters_size(s)));
    return MX_OK;
}

/* Some successive tiles, in the transformed domain. */
typedef struct {
    const mx_convolution *shape;
    const float *data, *zeros;
    const mx_size *offsets;
    mx_size first, count;
    float *inputs, *outputs; /* Each is (position, tile, channel or filter). */
    mx_size channels, filters, input_stride,
        output_stride; /* Those of a tile, and of a position. */
    const mx_convolve_args *forward;
    const float *grad;
    survey *surveys; /* One for each tile. */
} block;

INLINE void read_tile_of(const block *b, mx_size index, const int m) {
    const mx_convolution *s = b->shape;
    const float *pixels[MOST][MOST];
    corner at = corner_of(s, b->first + index, m);
    EACH(i, j, m + 2) {
        mx_size offset = input_at(s, at, i, j);
        pixels[i][j] = offset < 0 ? b->zeros : b->data + offset;
    }
    /* Each window holds one of the four middle pixels, so usually those settle the check. */
    vec middle[2][2] = {0}, peak = {0};
    float *to = b->inputs + index * b->channels;
    for (mx_size c = 0, left = s->channels, stride = b->input_stride; left > 0;
         c += LANES, left -= LANES) {
        square x;
        if (left >= LANES)
            EACH(i, j, m + 2) x[i][j] = load(pixels[i][j] + c);
        else
            EACH(i, j, m + 2) x[i][j] = load_some(pixels[i][j] + c, left);
        EACH(i, j, 2) middle[i][j] = greater_magnitude(middle[i][j], x[m / 2 + i][m / 2 + j]);
        UNROLLED for (int i = 0; i < m + 2; i++) {
            vec row = magnitude(x[i][0]);
            UNROLLED for (int j = 1; j < m + 2; j++) row = greater_magnitude(row, x[i][j]);
            peak = at_least(peak, row);
        }
        transform(x, TRANSFORMS[m].input, false, m + 2, m + 2);
        EACH(i, j, m + 2) store(to + (i * (m + 2) + j) * stride + c, x[i][j]);
    }
    if (!b->forward) return;
    peak = lane_peak(peak);
    bool is_even = true;
    EACH(i, j, 2) is_even &= any_lane(middle[i][j] >= peak / (float)SPREAD);
    b->surveys[index] = is_even ? (survey){0} : survey_windows(s, b->data, at, peak[0]);
}
TASK(read_tile, block)

INLINE void write_tile_of(const block *b, mx_size index, const int m) {
    const mx_convolution *s = b->shape;
    const mx_epilogue then = b->forward->then;
    const float *from = b->outputs + index * b->filters;
    float *out = b->forward->out;
    corner at = corner_of(s, b->first + index, m);
    survey *found = b->surveys + index;
    if (found->is_direct) return;
    mx_size pixels[MOST][MOST], stride = b->output_stride;
    EACH(i, j, m) pixels[i][j] = output_at(s, at, i, j);
    for (unsigned left = found->blank; left; left &= left - 1) {
        int k = __builtin_ctz(left);
        finish_pixel(b->forward, b->zeros, pixels[k / m][k % m]), pixels[k / m][k % m] = -1;
    }
    /* With more doubts than chance explains, the results that passed are not trusted either. */
    mx_size patience = 3 + s->filters / 32;
    for (mx_size f = 0, left = s->filters; left > 0; f += LANES, left -= LANES) {
        square x;
        EACH(i, j, m + 2) x[i][j] = load(from + (i * (m + 2) + j) * stride + f);
        vec limit = transform_back(x, TRANSFORMS[m].output, false, m, m), least = splat(FLT_MAX);
        EACH(i, j, m) if (pixels[i][j] >= 0) {
            mx_size offset = pixels[i][j] + f;
            least = at_most(least, magnitude(x[i][j]));
            store_some(out + offset, finished(x[i][j], &then, f, offset, left), left);
        }
        if (__builtin_expect(!any_lane(~(least >= limit)), true)) continue;
        unsigned doubts[MOST * MOST];
        EACH(i, j, m) {
            doubts[i * m + j] = pixels[i][j] < 0 ? 0 : lane_bits(magnitude(x[i][j]) < limit);
            patience -= __builtin_popcount(doubts[i * m + j]);
        }
        if (any_lane(wild_lanes(limit)) || patience < 0) {
            found->is_direct = true;
            return;
        }
        for (int k = 0; k < m * m; k++)
            for (; doubts[k]; doubts[k] &= doubts[k] - 1)
                convolve_one(b->forward, (corner){at.image, at.y + k / m, at.x + k % m},
                             f + __builtin_ctz(doubts[k]));
    }
}
TASK(write_tile, block)

static void for_tiles(mx_task *task, const block *b) {
    double floats = (double)b->count * positions_of(b->shape) * b->channels;
    mx_parallel(task, b, b->count, mx_workers_for(0.3 * floats));
}

/* The blocks of a call. `start` describes the first worker's. */
typedef struct {
    block start;
    mx_size count, tiles;
} blocks;

static mx_size scratch_of(const block *b) {
    return positions_of(b->shape) * (b->input_stride + b->output_stride);
}

/* Cut the tiles into a multiple of `workers` blocks, and allocate for that many at once. */
static bool prepare(blocks *all, const mx_convolution *s, const float *data, mx_size most,
                    int workers) {
    block *b = &all->start;
    all->tiles = tile_count(s);
    all->count = rounded_up(divided_up(all->tiles, most), workers);
    *b = (block){s, data, .count = divided_up(all->tiles, all->count)};
    b->channels = rounded_up(s->channels, LANES), b->filters = rounded_up(s->filters, LANES);
    /* An odd number of cache lines, so that a tile's positions fall in different sets. */
    b->input_stride = rounded_up(b->count * b->channels, 32) + 16;
    b->output_stride = rounded_up(b->count * b->filters, 32) + 16;
    mx_size zeros = greater(b->channels, b->filters);
    b->inputs = new_floats(workers * scratch_of(b) + zeros);
    b->offsets = mx_allocate(greater(s->channels, b->count) * sizeof(mx_size));
    b->surveys = mx_allocate(all->tiles * sizeof(survey));
    if (!b->inputs || !b->offsets || !b->surveys) return false;
    b->zeros = memset(b->inputs + workers * scratch_of(b), 0, zeros * sizeof(float));
    return true;
}

static void release_blocks(const blocks *all) {
    mx_release(all->start.surveys), mx_release((void *)all->start.offsets);
    mx_release(all->start.inputs);
}

static block block_of(const blocks *all, mx_size index, int worker) {
    block b = all->start;
    b.first = all->tiles * index / all->count;
    b.count = all->tiles * (index + 1) / all->count - b.first;
    b.surveys += b.first;
    b.inputs += worker * scratch_of(&b);
    b.outputs = b.inputs + positions_of(b.shape) * b.input_stride;
    return b;
}

static void convolve_block(const void *job, mx_size index, int worker) {
    block b = block_of(job, index, worker);
    for_tiles(read_tile, &b);
    multiply_all(&(product){
        .rows = {{1}, {1}, {b.count, b.channels, b.filters}},
        .depth = b.shape->channels, .columns = b.filters, .a = b.inputs, .offsets = b.offsets,
        .packed = b.forward->packed, .out = b.outputs, .then = NO_EPILOGUE,
        .groups = {positions_of(b.shape), b.input_stride, b.output_stride},
    });
    for_tiles(write_tile, &b);
}

static int convolve(const mx_convolve_args *args) {
    const mx_convolution *s = &args->shape;
    /* Given enough tiles, each thread takes whole blocks. Otherwise they share each step. */
    int workers = mx_workers_for(cycles_of((double)tile_count(s) * filters_size(s)));
    if (tile_count(s) < workers * BLOCK_TILES) workers = 1;
    blocks all;
    bool ready = prepare(&all, s, args->data, workers > 1 ? BLOCK_TILES : 2 * BLOCK_TILES, workers);
    if (ready) {
        all.start.forward = args;
        for (mx_size k = 0; k < s->channels; k++) ((mx_size *)all.start.offsets)[k] = k;
        mx_parallel(convolve_block, &all, all.count, workers);
    }
    int status = ready ? convolve_tiles(args, all.start.surveys) : MX_NO_MEMORY;
    release_blocks(&all);
    return status;
}

typedef struct {
    const mx_convolution *shape;
    const float *weight;
    float *mirrored;
    atomic_bool is_wild;
} mirroring;

static void mirror_channel(const void *shared, mx_size channel, int worker) {
    mirroring *job = (mirroring *)shared;
    const mx_convolution *s = job->shape;
    float *to = job->mirrored + channel * s->filters * 9;
    for (mx_size f = 0; f < s->filters; f++)
        for (int tap = 0; tap < 9; tap++)
            to[f * 9 + tap] = job->weight[(f * s->channels + channel) * 9 + 8 - tap];
    if (!all_finite(to, s->filters * 9)) job->is_wild = true;
}

static mx_slide reversed(mx_slide axis) {
    return (mx_slide){axis.places, axis.size, 3, 1, 1, 2 - axis.before};
}

/* It is the convolution of the output's gradient with the mirrored filters. That pads the gradient
 * with zeros, which only finite weights leave without effect. */
static int data_gradient(const mx_convolution_gradient_args *args) {
    const mx_convolution *s = &args->shape;
    mx_convolution shape = {s->method, s->batch,       s->filters,    s->channels,
                            1,         reversed(s->y), reversed(s->x)};
    float *mirrored = new_floats(s->channels * s->filters * 9);
    mx_convolve_args back = {shape, args->grad, mirrored, NULL, new_floats(filters_size(&shape)),
                             args->out, NO_EPILOGUE};
    int status = MX_NO_MEMORY;
    if (mirrored && back.packed) {
        mirroring job = {s, args->other, mirrored};
        mx_parallel(mirror_channel, &job, s->channels,
                    mx_workers_for(9.0 * s->channels * s->filters));
        status = job.is_wild ? DECLINED : pack(&back);
        if (status == MX_OK) status = convolve(&back);
    }
    mx_release(back.packed), mx_release(mirrored);
    return status;
}

/* Take a tile of the output's gradient back through A, into packed panels. */
INLINE void read_gradient_of(const block *b, mx_size index, const int m) {
    const mx_convolution *s = b->shape;
    const float *pixels[MOST][MOST];
    corner at = corner_of(s, b->first + index, m);
    EACH(i, j, m) {
        mx_size offset = output_at(s, at, i, j);
        pixels[i][j] = offset < 0 ? b->zeros : b->grad + offset;
    }
    for (mx_size k = 0, stride = b->count * b->filters; k < panel_count(s->filters); k++) {
        panel part = panel_of(s->filters, k);
        float *to = b->outputs + part.first * b->count + index * part.width;
        for (mx_size f = 0; f < part.columns; f += LANES) {
            square x;
            EACH(i, j, m) x[i][j] = load_some(pixels[i][j] + part.first + f, part.columns - f);
            transform(x, TRANSFORMS[m].output, true, m + 2, m);
            EACH(i, j, m + 2) store(to + (i * (m + 2) + j) * stride + f, x[i][j]);
        }
    }
}
TASK(read_gradient, block)

typedef struct {
    const mx_convolution *shape;
    const float *sums; /* (position, channel, filter) */
    float *out;
    _Atomic mx_size *doubts; /* How many results are in doubt, and are marked with NaN. */
} unpacking;

/* Take the gradient of LANES filters' LANES channels back through G. */
INLINE void unpack_part_of(const unpacking *u, mx_size index, const int m) {
    const mx_convolution *s = u->shape;
    mx_size runs = divided_up(s->filters, LANES), f = index % runs * LANES,
            first = index / runs * LANES;
    mx_size count = lesser(LANES, s->channels - first),
            stride = packed_size(s->channels, s->filters);
    _Alignas(64) float taps[LANES * 9 * LANES] = {0};
    ivec doubts = {0}, wild = {0};
    for (mx_size c = 0; c < count; c++) {
        square x;
        EACH(i, j, m + 2)
            x[i][j] = load(u->sums + (i * (m + 2) + j) * stride + (first + c) * runs * LANES + f);
        vec limit = transform_back(x, TRANSFORMS[m].filter, true, 3, m), small = {0};
        wild |= wild_lanes(limit);
        /* The inputs were not checked, so where small results cluster, the limit is higher. One
         * that is alone is likely chance, and is doubted only where it may be nothing but error. */
        EACH(i, j, 3) small += choose(magnitude(x[i][j]) < limit * 16, splat(1), splat(0));
        limit *= lane_sum(small) > 3 ? 16 : 0.25f;
        EACH(i, j, 3) {
            ivec below = magnitude(x[i][j]) < limit; /* All ones: -1, and also a NaN. */
            doubts -= below;
            store(taps + (c * 9 + i * 3 + j) * LANES, (vec)((ivec)x[i][j] | below));
        }
    }
    transpose(u->out + (f * s->channels + first) * 9, s->channels * 9, taps, LANES, count * 9,
              lesser(LANES, s->filters - f));
    *u->doubts += any_lane(wild) ? s->channels * s->filters * 9
                                 : (mx_size)lane_sum(__builtin_convertvector(doubts, vec));
}
TASK(unpack_part, unpacking)

static int weight_gradient(const mx_convolution_gradient_args *args) {
    const mx_convolution *s = &args->shape;
    float *sums = new_floats(filters_size(s));
    blocks all;
    bool ready = prepare(&all, s, args->other, GRADIENT_TILES, 1) && sums;
    all.start.grad = args->grad;
    for (mx_size k = 0; ready && k < all.start.count; k++)
        ((mx_size *)all.start.offsets)[k] = k * all.start.channels;
    for (mx_size index = 0; ready && index < all.count; index++) {
        block b = block_of(&all, index, 0);
        for_tiles(read_tile, &b), for_tiles(read_gradient, &b);
        multiply_all(&(product){
            .rows = {{1}, {1}, {s->channels, 1, b.filters}},
            .depth = b.count, .columns = b.filters, .a = b.inputs, .offsets = b.offsets,
            .packed = b.outputs, .out = sums,
            .then = {.residual = index ? sums : NULL, .low = -INFINITY, .high = INFINITY},
            .groups = {positions_of(s), b.input_stride, s->channels * b.filters},
        });
    }
    _Atomic mx_size doubts = 0;
    if (ready)
        mx_parallel(unpack_part, &(unpacking){s, sums, args->out, &doubts},
                    divided_up(s->channels, LANES) * divided_up(s->filters, LANES),
                    mx_workers_for(0.3 * filters_size(s)));
    mx_release(sums), release_blocks(&all);
    if (!ready) return MX_NO_MEMORY;
    /* One by one, a result takes some ten times as long as it does among all. */
    if (10 * doubts > s->channels * s->filters * 9) return DECLINED;
    return doubts ? correlate_marked(args, doubts) : MX_OK;
}

const method winograd = {filters_size, pack, convolve, data_gradient, weight_gradient};
