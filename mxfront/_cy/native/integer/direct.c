/* Any integer convolution, and dense layers: a product over copies of the windows.
 *
 * A window's terms are in the order (z, y, x, channel). Whatever fills up its last word meets
 * weights of zero. The weights are (group, panel, word, filter of the panel).
 */
#include "layer.h"

enum {
    MOST_ROWS = 60, /* Windows in a block. Its sums for COLUMNS filters stay in the first cache. */
    LEAST_ROWS = 24,
    COLUMNS = 64,
};

static mx_size words_of(const mx_convolution *s, mx_packing packing) {
    return divided_up(depth_of(s), terms_in_word(packing));
}

/* Where a group's panel starts. */
static mx_size panel_at(const mx_convolution *s, mx_packing packing, mx_size group,
                        mx_size column) {
    column += group * rounded_up(s->filters / s->groups, LANES);
    return column * words_of(s, packing) * packed_word(packing);
}

static mx_size direct_size(const mx_integer_filters *f) {
    return panel_at(&f->shape, f->packing, f->shape.groups, 0);
}

static void pack_direct(const mx_integer_filters *f, uint8_t *to, mx_size group, mx_size filter) {
    const mx_convolution s = f->shape;
    const mx_packing packing = f->packing;
    mx_size filters = s.filters / s.groups, channels = s.channels / s.groups, taps = taps_of(&s);
    mx_size column = filter - filter % WIDTH;
    mx_size step = width_at(column, filters) * packed_word(packing);
    const int16_t *weight = f->weight + (group * filters + filter) * channels * taps;
    to += panel_at(&s, packing, group, column) + filter % WIDTH * packed_word(packing);
    for (mx_size tap = 0, term = 0; tap < taps; tap++)
        for (mx_size c = 0; c < channels; c++) {
            put_weight(to, packing, term, weight[c * taps + tap]);
            if (++term == terms_in_word(packing)) term = 0, to += step;
        }
}

typedef struct {
    layer l;
    sharing share;
    mx_size rows, blocks, stride; /* Of a block; their number in a group; a window's bytes. */
    mx_size channels, item;       /* Of a group; a term's bytes. */
    mx_size inner, inner_end;     /* The places along x whose windows have no padding there. */
    bool is_matrix;               /* The windows lie one after the other in the data. */
    uint8_t *scratch;
    mx_size scratch_size;
} job;

typedef struct {
    uint32_t sums[MOST_ROWS][COLUMNS];
    mx_size holds; /* The block whose windows follow. */
    _Alignas(CACHE_LINE) uint8_t windows[];
} workspace;

/* Runs of terms, and how far each lies from the next, in bytes. */
typedef struct {
    mx_size count, length, from_step, to_step;
} runs;

INLINE void copy_vector(uint8_t *to, const uint8_t *from, uint8_t flip, const int item) {
    if (item == 1)
        WRITE(to, READ(bytes, from) ^ flip);
    else
        WRITE(to, unsigned_shorts(READ(half, from) ^ flip));
}

INLINE void copy_as(uint8_t *to, const uint8_t *from, mx_size left, const runs r, uint8_t flip,
                    const int item) {
    const mx_size unit = VECTOR / item, whole = rounded_up(r.length, unit);
    mx_size safe = r.count, run = 0;
    while (safe && (safe - 1) * r.from_step + whole > left) safe--;
    if (whole == unit)
        for (; run < safe; run++)
            copy_vector(to + run * r.to_step, from + run * r.from_step, flip, item);
    for (; run < safe; run++)
        for (mx_size i = 0; i < whole; i += unit)
            copy_vector(to + run * r.to_step + i * item, from + run * r.from_step + i, flip, item);
    for (bytes spare; run < r.count; run++)
        for (mx_size i = 0, at = run * r.from_step; i < whole; i += unit, at += unit)
            copy_vector(to + run * r.to_step + i * item,
                        readable(from + at, unit, left - at, &spare), flip, item);
}

/* Copy runs of the data, or without `from` of padding. Each may spill over by a vector. */
APART void copy_runs(const layer *l, uint8_t *to, const uint8_t *from, runs r) {
    mx_size left = from ? l->data_end - from : l->shape->channels + VECTOR;
    if (!from) from = l->padding, r.from_step = 0;
    if (l->packing == MX_BYTES)
        copy_as(to, from, left, r, l->flip, 1);
    else
        copy_as(to, from, left, r, l->flip, 2);
}

/* Copy one row of taps, for the places from `x` to `end`. Without a `line`, it is padding. */
static void copy_taps(const job *j, uint8_t *to, const uint8_t *line, mx_size x, mx_size end) {
    const mx_slide *axis = &j->l.shape->x;
    const mx_size pixel = j->l.shape->channels;
    for (mx_size count; x < end; x += count, to += count * j->stride) {
        bool is_inner = x >= j->inner && x < j->inner_end;
        count = is_inner ? lesser(end, j->inner_end) - x : 1;
        runs r = {count, j->channels, axis->stride * pixel, j->stride};
        mx_size at = x * axis->stride - axis->before, taps = axis->kernel;
        if (line && is_inner && j->channels == pixel && axis->dilation == 1)
            r.length *= taps, taps = 1;
        for (mx_size tap = 0; tap < taps; tap++, at += axis->dilation)
            copy_runs(&j->l, to + tap * j->channels * j->item,
                      line && at >= 0 && at < axis->size ? line + at * pixel : NULL, r);
    }
}

static void copy_windows(const job *j, uint8_t *to, mx_size group, mx_size place, mx_size end) {
    const mx_convolution *s = j->l.shape;
    if (j->is_matrix) {
        runs all = {1, (end - place) * s->channels};
        copy_runs(&j->l, to, j->l.data + place * s->channels, all);
        return;
    }
    for (mx_size count; place < end; place += count, to += count * j->stride) {
        mx_size x = place % s->x.places, row = place / s->x.places, plane = row / s->y.places;
        mx_size top = row % s->y.places * s->y.stride - s->y.before, image = plane / s->z.places;
        mx_size z = plane % s->z.places * s->z.stride - s->z.before;
        uint8_t *taps = to;
        count = lesser(s->x.places - x, end - place);
        for (mx_size i = 0; i < s->z.kernel; i++, z += s->z.dilation)
            for (mx_size k = 0, y = top; k < s->y.kernel; k++, y += s->y.dilation) {
                const uint8_t *line = NULL;
                if (z >= 0 && z < s->z.size && y >= 0 && y < s->y.size)
                    line = j->l.data + group * j->channels +
                           ((image * s->z.size + z) * s->y.size + y) * s->x.size * s->channels;
                copy_taps(j, taps, line, x, x + count);
                taps += s->x.kernel * j->channels * j->item;
            }
    }
}

static void run_part(const void *given, mx_size index, int worker) {
    const job *j = given;
    const layer *l = &j->l;
    const mx_convolution *s = l->shape;
    workspace *own = (workspace *)(j->scratch + worker * j->scratch_size);
    mx_size block = index / j->share.runs, group = block % s->groups;
    mx_size place = block / s->groups * j->rows, rows = lesser(j->rows, places_of(s) - place);
    const uint8_t *windows = own->windows;
    if (j->is_matrix && l->packing == MX_BYTES && !l->flip)
        windows = l->data + place * j->stride;
    else if (own->holds != block)
        copy_windows(j, own->windows, group, place, place + rows);
    own->holds = block;

    mx_size at[MOST_ROWS];
    for (mx_size i = 0, next = place * s->filters; i < rows; next += s->filters) at[i++] = next;
    mx_size filters = s->filters / s->groups, run = j->share.run;
    mx_size first = index % j->share.runs * run, end = lesser(first + run, filters);
    word_product p = {l->packing, rows, words_of(s, l->packing), .data_stride = j->stride,
                      .data = windows, .panel = l->weights + panel_at(s, l->packing, group, first)};
    for (; first < end; first += COLUMNS) {
        mx_size count = lesser(COLUMNS, end - first), filter = group * filters + first;
        p.sums_stride = rounded_up(count, PAIR);
        for (mx_size c = 0; c < count; c += WIDTH) {
            p.width = width_at(c, count);
            p.starts = l->starts + filter + c, p.sums = *own->sums + c;
            multiply_words(&p);
            p.panel += p.width * p.depth * packed_word(l->packing);
        }
        finish_sums(l, (sums_block){*own->sums, rows, p.sums_stride, filter, count, at,
                                    count == s->filters});
    }
}

static bool is_pointwise(mx_slide axis) {
    return axis.kernel == 1 && axis.stride == 1 && !axis.before && axis.places == axis.size;
}

static int run_direct(const layer *l) {
    const mx_convolution *s = l->shape;
    mx_size places = places_of(s), filters = s->filters / s->groups;
    mx_size length = words_of(s, l->packing) * sizeof(uint32_t);
    job j = {*l, .channels = s->channels / s->groups, .item = 4 / terms_in_word(l->packing)};
    j.inner = steps_to(s->x.before, s->x.stride);
    mx_size reach = (s->x.kernel - 1) * s->x.dilation;
    j.inner_end = steps_to(s->x.before + s->x.size - reach, s->x.stride);
    j.is_matrix = is_pointwise(s->z) && is_pointwise(s->y) && is_pointwise(s->x) &&
                  s->groups == 1 && s->channels % terms_in_word(l->packing) == 0;
    j.stride = j.is_matrix ? length : skewed_bytes(length + VECTOR);
    j.rows = limited(mx_cache.second * sizeof(float) / 2 / j.stride, LEAST_ROWS, MOST_ROWS);
    if (places < 8 * j.rows) j.rows = evened(places, j.rows);
    j.blocks = divided_up(places, j.rows);
    /* Reading a weight takes as long as using it for a few places. */
    double cycles = (places + 4.0) * s->filters * (length / 4 + 4) / (2 * LANES);
    j.share = shared_out(cycles, s->groups * j.blocks, filters, WIDTH);
    j.scratch_size = rounded_up(sizeof(workspace) + j.rows * j.stride + VECTOR, CACHE_LINE);
    if (!(j.scratch = mx_allocate(j.share.workers * j.scratch_size))) return MX_NO_MEMORY;
    for (int i = 0; i < j.share.workers; i++)
        ((workspace *)(j.scratch + i * j.scratch_size))->holds = -1;
    mx_parallel(run_part, &j, s->groups * j.blocks * j.share.runs, j.share.workers);
    mx_release(j.scratch);
    return MX_OK;
}

const integer_method integer_direct = {false, direct_size, pack_direct, run_direct};
