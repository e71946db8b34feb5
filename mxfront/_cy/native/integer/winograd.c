/* Winograd's method in integers, for 3 x 3 at stride 1. It gives exactly the direct sums.
 *
 * Transformed data and weights fit in shorts, once the weights' transform is scaled to whole
 * numbers. That makes each result 4 times too large in tiles of 2 x 2, and 576 = 9 * 64 times in
 * tiles of 4 x 4. Sums wrap, but 9 has an inverse modulo 2^32, so only the top six bits are lost.
 * The channels are therefore taken in slices whose sums cannot need those.
 *
 * The weights are (panel, slice, point of the tile, word, filter of the panel).
 */
#include "layer.h"

enum { MOST_SIDE = 4, MOST_SPAN = 6, LEAST_TILES = 24, MOST_TILES = 48 };
enum { MOST_PLACES = MOST_TILES * MOST_SIDE * MOST_SIDE };

static const uint32_t NINTH = 0x38E38E39;
static const int8_t SPREAD[2][MOST_SPAN][3] = {
    {{2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}},
    {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 6}}, /* The last, of 24. */
};

INLINE void transform_data(shorts *to, int step, const shorts *d, const int side) {
    if (side == 2) {
        to[0] = d[0] - d[2], to[step] = d[1] + d[2];
        to[2 * step] = d[2] - d[1], to[3 * step] = d[1] - d[3];
        return;
    }
    shorts even = d[4] - d[2], odd = d[3] - d[1], a = d[4] - d[2] * 4, b = d[3] - d[1] * 4;
    to[0] = (d[0] - d[2]) * 4 + even, to[step] = a + b, to[2 * step] = a - b;
    to[3 * step] = even + odd * 2, to[4 * step] = even - odd * 2;
    to[5 * step] = d[5] - d[3] - odd * 4;
}

INLINE void transform_sums(words *to, int step, const words *m, const int side) {
    if (side == 2) {
        to[0] = m[0] + m[1] + m[2], to[step] = m[1] - m[2] - m[3];
        return;
    }
    words a = m[1] + m[2], b = m[1] - m[2], c = m[3] + m[4], d = m[3] - m[4];
    to[0] = m[0] + a + c, to[step] = b + d * 2, to[2 * step] = a + c * 4;
    to[3 * step] = b + (d * 2 + m[5]) * 4;
}

INLINE int side_of(const mx_convolution *s) { return s->method == MX_WINOGRAD_2 ? 2 : 4; }
INLINE int points_of(const mx_convolution *s) { return (side_of(s) + 2) * (side_of(s) + 2); }
INLINE mx_size words_of(const mx_convolution *s) { return divided_up(s->channels, 2); }

/* The words in a slice. Each adds 2 * 9 products of up to 128 * 128. */
INLINE mx_size slice_of(const mx_convolution *s) {
    return evened(words_of(s), ((1 << (side_of(s) == 2 ? 29 : 25)) - 1) / (2 * 9 * 128 * 128));
}

INLINE mx_size panel_at(const mx_convolution *s, mx_size column) {
    return column * points_of(s) * words_of(s) * sizeof(uint32_t);
}

static mx_size winograd_size(const mx_integer_filters *f) {
    return panel_at(&f->shape, rounded_up(f->shape.filters, LANES));
}

INLINE void pack_as(const mx_integer_filters *f, uint8_t *panel, mx_size filter, const int side) {
    const mx_convolution *s = &f->shape;
    const int span = side + 2;
    const int8_t(*spread)[3] = SPREAD[side == 4];
    mx_size width = width_at(filter - filter % WIDTH, s->filters), slice = slice_of(s);
    for (mx_size c = 0; c < s->channels; c++) {
        mx_size first = c / 2 / slice * slice, depth = lesser(slice, words_of(s) - first);
        int16_t *to = (int16_t *)panel + c % 2 +
                      2 * ((first * span * span + c / 2 - first) * width + filter % WIDTH);
        const int16_t *w = f->weight + (filter * s->channels + c) * 9;
        UNROLLED for (int y = 0; y < span; y++) {
            int row[3];
            UNROLLED for (int x = 0; x < 3; x++)
                row[x] = spread[y][0] * w[x] + spread[y][1] * w[3 + x] + spread[y][2] * w[6 + x];
            UNROLLED for (int x = 0; x < span; x++)
                to[(y * span + x) * 2 * depth * width] =
                    spread[x][0] * row[0] + spread[x][1] * row[1] + spread[x][2] * row[2];
        }
    }
}

static void pack_winograd(const mx_integer_filters *f, uint8_t *to, mx_size group, mx_size filter) {
    to += panel_at(&f->shape, filter - filter % WIDTH);
    if (side_of(&f->shape) == 2)
        pack_as(f, to, filter, 2);
    else
        pack_as(f, to, filter, 4);
}

typedef struct {
    layer l;
    sharing share;
    mx_size down, across, total, tiles; /* Tiles: in an image, in all, and in a block. */
    mx_size tile_stride, point_stride;  /* Of the transformed data, in bytes. */
    uint8_t *scratch;
    mx_size scratch_size;
} job;

typedef struct {
    words products[MOST_SPAN * MOST_SPAN][MOST_TILES * PANEL_VECTORS + CACHE_LINE / VECTOR];
    uint32_t sums[(MOST_PLACES + 1) * WIDTH];
    mx_size places, at[MOST_PLACES]; /* The block's places that lie in the output, and where. */
    int rows[MOST_PLACES];           /* In `sums`, for all its places. The last takes the others. */
    mx_size holds; /* The block whose transformed data follows, as (point, tile, channel). */
    _Alignas(CACHE_LINE) uint8_t data[];
} workspace;

/* Transform the data of a tile that has some `index` in its block, and note its places. */
INLINE void take_tile(const job *j, workspace *own, mx_size tile, mx_size index, const int side) {
    const mx_convolution *s = j->l.shape;
    const int span = side + 2;
    const mx_size channels = s->channels, point_stride = j->point_stride;
    const uint8_t flip = j->l.flip, *pixels[MOST_SPAN][MOST_SPAN];
    mx_size left = tile % j->across * side, top = tile / j->across % j->down * side;
    mx_size image = tile / j->across / j->down;
    uint8_t *to = own->data + index * j->tile_stride;
    int *row = own->rows + index * side * side, places = index ? own->places : 0;
    for (mx_size y = top; y < top + side; y++)
        for (mx_size x = left; x < left + side; x++) {
            bool is_inside = y < s->y.places && x < s->x.places;
            own->at[places] = ((image * s->y.places + y) * s->x.places + x) * s->filters;
            *row++ = is_inside ? places++ : MOST_PLACES;
        }
    own->places = places;
    for (mx_size i = 0, y = top - s->y.before; i < span; i++, y++)
        for (mx_size k = 0, x = left - s->x.before; k < span; k++, x++)
            pixels[i][k] = (size_t)y < (size_t)s->y.size && (size_t)x < (size_t)s->x.size
                               ? j->l.data + ((image * s->y.size + y) * s->x.size + x) * channels
                               : j->l.padding;
    bytes spares[MOST_SPAN][MOST_SPAN];
    for (int i = 0; channels < PAIR && i < span; i++)
        for (int k = 0; k < span; k++)
            pixels[i][k] = readable(pixels[i][k], PAIR, channels, &spares[i][k]);

    for (mx_size next = 0; next < channels; next += PAIR) {
        mx_size c = greater(lesser(next, channels - PAIR), 0); /* The last may overlap. */
        shorts turned[MOST_SPAN * MOST_SPAN], line[MOST_SPAN];
        UNROLLED for (int y = 0; y < span; y++) {
            UNROLLED for (int x = 0; x < span; x++)
                line[x] = signed_shorts(READ(half, pixels[y][x] + c) ^ flip);
            transform_data(turned + y, span, line, side);
        }
        UNROLLED for (int x = 0; x < span; x++) {
            transform_data(line, 1, turned + x * span, side);
            UNROLLED for (int y = 0; y < span; y++)
                WRITE(to + (y * span + x) * point_stride + c * sizeof(int16_t), line[y]);
        }
    }
}

/* Add what one slice gives to a vector of a tile's sums, or else to their `starts`. */
INLINE void add_slice(workspace *own, mx_size tile, mx_size v, mx_size stride,
                      const uint32_t *starts, const int side) {
    const int span = side + 2;
    words turned[MOST_SIDE * MOST_SPAN], line[MOST_SPAN];
    UNROLLED for (int y = 0; y < span; y++) {
        UNROLLED for (int x = 0; x < span; x++)
            line[x] = own->products[y * span + x][tile * PANEL_VECTORS + v];
        transform_sums(turned + y, span, line, side);
    }
    UNROLLED for (int x = 0; x < side; x++) {
        transform_sums(line, 1, turned + x * span, side);
        UNROLLED for (int y = 0; y < side; y++) {
            int row = own->rows[(tile * side + y) * side + x];
            words *sum = (words *)(own->sums + row * stride) + v;
            ivec exact = side == 2 ? (ivec)line[y] >> 2 : (ivec)(line[y] * NINTH) >> 6;
            *sum = (starts ? READ(words, starts + v * LANES) : *sum) + (words)exact;
        }
    }
}

INLINE void run_as(const job *j, mx_size index, workspace *own, const int side) {
    static const uint32_t zeros[WIDTH];
    const layer *l = &j->l;
    const mx_convolution *s = l->shape;
    mx_size block = index / j->share.runs, tiles = lesser(j->tiles, j->total - block * j->tiles);
    for (mx_size i = 0; own->holds != block && i < tiles; i++)
        take_tile(j, own, block * j->tiles + i, i, side);
    own->holds = block;

    mx_size column = index % j->share.runs * j->share.run, slice = slice_of(s);
    word_product p = {MX_SHORTS, tiles, .data_stride = j->tile_stride, .sums_stride = WIDTH,
                      .panel = l->weights + panel_at(s, column), .starts = zeros};
    for (mx_size end = lesser(column + j->share.run, s->filters); column < end; column += WIDTH) {
        p.width = width_at(column, end);
        mx_size stride = rounded_up(p.width, PAIR);
        for (mx_size first = 0; first < words_of(s); first += slice) {
            p.depth = lesser(slice, words_of(s) - first);
            for (int point = 0; point < points_of(s); point++) {
                p.data = own->data + point * j->point_stride + first * sizeof(uint32_t);
                p.sums = (uint32_t *)own->products[point];
                multiply_words(&p);
                p.panel += p.depth * p.width * sizeof(uint32_t);
            }
            for (mx_size i = 0; i < tiles; i++)
                for (mx_size v = 0; v < p.width / LANES; v++)
                    if (first)
                        add_slice(own, i, v, stride, NULL, side);
                    else
                        add_slice(own, i, v, stride, l->starts + column, side);
        }
        finish_sums(l, (sums_block){own->sums, own->places, stride, column,
                                    lesser(WIDTH, end - column), own->at});
    }
}

static void run_part(const void *given, mx_size index, int worker) {
    const job *j = given;
    workspace *own = (workspace *)(j->scratch + worker * j->scratch_size);
    if (side_of(j->l.shape) == 2)
        run_as(j, index, own, 2);
    else
        run_as(j, index, own, 4);
}

static int run_winograd(const layer *l) {
    const mx_convolution *s = l->shape;
    job j = {*l, .down = divided_up(s->y.places, side_of(s)),
             .across = divided_up(s->x.places, side_of(s))};
    j.total = s->batch * j.down * j.across;
    j.tile_stride = rounded_up(s->channels, PAIR) * sizeof(int16_t);
    mx_size fitting = mx_cache.second * sizeof(float) / 4 / (points_of(s) * j.tile_stride);
    j.tiles = evened(j.total, limited(fitting, LEAST_TILES, MOST_TILES));
    j.tiles = lesser(rounded_up(j.tiles, TILE_ROWS), j.total);
    j.point_stride = skewed_bytes(j.tiles * j.tile_stride);
    mx_size blocks = divided_up(j.total, j.tiles);
    double cycles = (j.total + 4.0) * points_of(s) * s->filters * (words_of(s) + 8) / (2 * LANES);
    j.share = shared_out(cycles, blocks, s->filters, WIDTH);
    j.scratch_size = sizeof(workspace) + points_of(s) * j.point_stride;
    if (!(j.scratch = mx_allocate(j.share.workers * j.scratch_size))) return MX_NO_MEMORY;
    for (int i = 0; i < j.share.workers; i++)
        ((workspace *)(j.scratch + i * j.scratch_size))->holds = -1;
    mx_parallel(run_part, &j, blocks * j.share.runs, j.share.workers);
    mx_release(j.scratch);
    return MX_OK;
}

const integer_method integer_winograd = {true, winograd_size, pack_winograd, run_winograd};
