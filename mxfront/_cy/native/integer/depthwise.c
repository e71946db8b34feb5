/* Integer convolution with a filter for each channel, over two axes.
 *
 * A lane is a channel, and its word holds successive taps along x. A box of the data is copied into
 * a frame of such words, for PAIR channels at a time. The weights are (pair, y, word, channel).
 */
#include "layer.h"

enum {
    MOST_PLACES = 256, /* In a box. */
    MOST_ACROSS = 32,
    TOGETHER = 4, /* Places whose sums are in registers. */
};

static mx_size words_across(const mx_convolution *s, mx_packing packing) {
    return divided_up(s->x.kernel, terms_in_word(packing));
}

static mx_size pair_at(const mx_convolution *s, mx_packing packing, mx_size channel) {
    return channel * s->y.kernel * words_across(s, packing) * sizeof(uint32_t);
}

static mx_size depthwise_size(const mx_integer_filters *f) {
    return pair_at(&f->shape, f->packing, rounded_up(f->shape.channels, PAIR));
}

static void pack_depthwise(const mx_integer_filters *f, uint8_t *to, mx_size channel, mx_size _) {
    const mx_convolution *s = &f->shape;
    const int16_t *weight = f->weight + channel * taps_of(s);
    const int terms = terms_in_word(f->packing);
    to += pair_at(s, f->packing, channel - channel % PAIR);
    for (mx_size y = 0; y < s->y.kernel; y++)
        for (mx_size x = 0; x < s->x.kernel; x++) {
            mx_size word = (y * words_across(s, f->packing) + x / terms) * PAIR + channel % PAIR;
            put_weight(to + word * sizeof(uint32_t), f->packing, x % terms, *weight++);
        }
}

typedef struct {
    words first, second;
} cell;

typedef struct {
    layer l;
    sharing share;
    mx_size down, across, boxes_down, boxes_across; /* A box's places, and an image's boxes. */
    mx_size step;  /* Windows' words start only so many pixels apart, so a frame has only those. */
    mx_size pitch; /* The cells in a row of the frame. */
    mx_size taps;  /* A window's words, */
    mx_size *offsets; /* and where they lie in the frame, in bytes. */
    uint8_t *scratch;
    mx_size scratch_size;
} job;

typedef struct {
    cell sums[MOST_PLACES + TOGETHER];
    mx_size at[MOST_PLACES];
    const uint8_t *windows[MOST_PLACES + TOGETHER];
    cell frame[];
} workspace;

static mx_size frame_rows(const mx_slide *y, mx_size places) {
    return (places - 1) * y->stride + (y->kernel - 1) * y->dilation + 1;
}

static mx_size frame_columns(const job *j, mx_size places) {
    const mx_slide *x = &j->l.shape->x;
    mx_size last = (words_across(j->l.shape, j->l.packing) - 1) * terms_in_word(j->l.packing);
    return ((places - 1) * x->stride + last * x->dilation) / j->step + 1;
}

INLINE void add_term(cell *to, const uint8_t *pixel, int term, const int terms) {
    to->first |= words_at(pixel) << term * 32 / terms;
    to->second |= words_at(pixel + LANES) << term * 32 / terms;
}

/* Fill a row of the frame from pixel `x` of a `line` on. So many of a word's terms are `used`. */
INLINE void fill_row(const job *j, cell *to, mx_size count, const uint8_t *line, mx_size x,
                     const int used, const int terms) {
    const mx_size step = j->step, pixel = j->l.shape->channels, size = j->l.shape->x.size;
    const mx_size dilation = j->l.shape->x.dilation, left = j->l.data_end - line;
    const uint32_t flips = j->l.flip * (terms == 4 ? 0x01010101u : 0x00010001u);
    const mx_size whole = left >= (size - 1) * pixel + PAIR ? size : (left - PAIR + pixel) / pixel;
    const size_t inner = greater(whole - (used - 1) * dilation, 0);
    for (cell *end = to + count; to < end; to++, x += step) {
        cell word = {0};
        if (__builtin_expect((size_t)x < inner, 1)) {
            UNROLLED for (int i = 0; i < used; i++)
                add_term(&word, line + (x + i * dilation) * pixel, i, terms);
        } else {
            UNROLLED for (int i = 0; i < used; i++) {
                bytes spare;
                mx_size at = x + i * dilation;
                const uint8_t *from = j->l.padding;
                if ((size_t)at < (size_t)size)
                    from = readable(line + at * pixel, PAIR, left - at * pixel, &spare);
                add_term(&word, from, i, terms);
            }
        }
        *to = (cell){word.first ^ flips, word.second ^ flips};
    }
}

INLINE void add_up(const job *j, workspace *own, mx_size places, mx_size channel, const int terms) {
    const cell *filters = (const cell *)(j->l.weights + channel * j->taps * sizeof(uint32_t));
    const cell start = {READ(words, j->l.starts + channel), READ(words, j->l.starts + channel + LANES)};
    const mx_size taps = j->taps, *offsets = j->offsets;
    for (mx_size place = 0; place < places; place += TOGETHER) {
        cell sums[TOGETHER];
        UNROLLED for (int i = 0; i < TOGETHER; i++) sums[i] = start;
        mx_size tap = 0;
        do {
            words first = READ(words, &filters[tap].first), second = READ(words, &filters[tap].second);
            UNROLLED for (int i = 0; i < TOGETHER; i++) {
                const cell *x = (const cell *)(own->windows[place + i] + offsets[tap]);
                sums[i].first = (terms == 4 ? dot_bytes : dot_shorts)(sums[i].first, x->first, first);
                sums[i].second = (terms == 4 ? dot_bytes : dot_shorts)(sums[i].second, x->second, second);
            }
        } while (++tap < taps);
        UNROLLED for (int i = 0; i < TOGETHER; i++)
            own->sums[place + i].first = sums[i].first, own->sums[place + i].second = sums[i].second;
    }
}

INLINE void run_as(const job *j, mx_size index, workspace *own, const int used, const int terms) {
    const layer *l = &j->l;
    const mx_convolution *s = l->shape;
    mx_size box = index / j->share.runs, band = box / j->boxes_across, image = band / j->boxes_down;
    mx_size left = box % j->boxes_across * j->across, top = band % j->boxes_down * j->down;
    mx_size across = lesser(j->across, s->x.places - left), down = lesser(j->down, s->y.places - top);
    mx_size places = 0, columns = frame_columns(j, across), rows = frame_rows(&s->y, down);
    for (mx_size y = 0, apart = s->x.stride / j->step; y < down; y++)
        for (mx_size x = 0; x < across; x++, places++) {
            own->at[places] = ((image * s->y.places + top + y) * s->x.places + left + x) * s->filters;
            own->windows[places] = (uint8_t *)(own->frame + y * s->y.stride * j->pitch + x * apart);
        }
    for (int i = 0; i < TOGETHER; i++) own->windows[places + i] = own->windows[0];

    words zero = (words){0} + (*l->padding ^ l->flip) * (terms == 4 ? 0x01010101u : 0x00010001u);
    mx_size c = index % j->share.runs * j->share.run, end = lesser(c + j->share.run, s->channels);
    for (; c < end; c += PAIR) {
        for (mx_size row = 0, y = top * s->y.stride - s->y.before; row < rows; row++, y++) {
            cell *to = own->frame + row * j->pitch;
            if (y >= 0 && y < s->y.size)
                fill_row(j, to, columns, l->data + (image * s->y.size + y) * s->x.size * s->channels + c,
                         left * s->x.stride - s->x.before, used, terms);
            else
                for (mx_size x = 0; x < columns; x++) to[x] = (cell){zero, zero};
        }
        add_up(j, own, places, c, terms);
        finish_sums(l, (sums_block){(uint32_t *)own->sums, places, PAIR, c, lesser(PAIR, end - c), own->at});
    }
}

static void run_part(const void *given, mx_size index, int worker) {
    const job *j = given;
    workspace *own = (workspace *)(j->scratch + worker * j->scratch_size);
    if (!HAS_DOTS || j->l.packing != MX_BYTES)
        run_as(j, index, own, 2, 2);
    else if (j->l.shape->x.kernel <= 3)
        run_as(j, index, own, 3, 4);
    else
        run_as(j, index, own, 4, 4);
}

static mx_size common_divisor(mx_size a, mx_size b) { return b ? common_divisor(b, a % b) : a; }

static int run_depthwise(const layer *l) {
    const mx_convolution *s = l->shape;
    mx_size across = words_across(s, l->packing), apart = terms_in_word(l->packing) * s->x.dilation;
    job j = {*l, .step = common_divisor(s->x.stride, across > 1 ? apart : 0),
             .taps = s->y.kernel * across};
    j.across = evened(s->x.places, s->y.places > 1 ? MOST_ACROSS * 8 / greater(LANES, 8) : MOST_PLACES);
    j.pitch = frame_columns(&j, j.across);
    mx_size fitting = mx_cache.first * sizeof(float) / sizeof(cell) / (s->y.stride * j.pitch + j.across);
    j.down = evened(s->y.places, lesser(greater(fitting, 4), MOST_PLACES / j.across));
    j.boxes_down = divided_up(s->y.places, j.down), j.boxes_across = divided_up(s->x.places, j.across);
    mx_size boxes = s->batch * j.boxes_down * j.boxes_across;
    double cycles = (double)places_of(s) * s->channels * (j.taps + 8) / PAIR;
    j.share = shared_out(cycles, boxes, s->channels, CACHE_LINE);
    j.scratch_size = sizeof(workspace) + frame_rows(&s->y, j.down) * j.pitch * sizeof(cell);
    j.scratch = mx_allocate(j.share.workers * j.scratch_size + j.taps * sizeof(mx_size));
    if (!j.scratch) return MX_NO_MEMORY;
    j.offsets = (mx_size *)(j.scratch + j.share.workers * j.scratch_size);
    for (mx_size i = 0; i < j.taps; i++)
        j.offsets[i] = (i / across * s->y.dilation * j.pitch + i % across * apart / j.step) * sizeof(cell);
    mx_parallel(run_part, &j, boxes * j.share.runs, j.share.workers);
    mx_release(j.scratch);
    return MX_OK;
}

const integer_method integer_depthwise = {false, depthwise_size, pack_depthwise, run_depthwise};
