/* Integer convolution with a filter for each channel, over two axes.
 *
 * A lane is a channel, and its word holds successive taps along y. For PAIR channels at a time, a
 * box of the data is copied into a frame of such words; but a window of 3 x 3 slides over the data
 * itself. The weights are (pair, word along y, x, channel).
 */
#include "layer.h"

enum {
    MOST_PLACES = 256, /* In a box. */
    TOGETHER = 4,      /* Places whose sums are in registers. */
    SLIDING = 3,
};

static mx_size words_down(const mx_convolution *s, mx_packing packing) {
    return divided_up(s->y.kernel, terms_in_word(packing));
}

static mx_size pair_at(const mx_convolution *s, mx_packing packing, mx_size channel) {
    return channel * words_down(s, packing) * s->x.kernel * sizeof(uint32_t);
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
            mx_size word = (y / terms * s->x.kernel + x) * PAIR + channel % PAIR;
            put_weight(to + word * sizeof(uint32_t), f->packing, y % terms, *weight++);
        }
}

typedef word_pair cell;

/* A plain assignment would go through memory, in narrow pieces. */
INLINE void put(cell *to, cell x) { to->first = x.first, to->second = x.second; }

typedef struct {
    layer l;
    sharing share;
    bool slides;
    mx_size down, across, boxes_down, boxes_across; /* A box's places, and an image's boxes. */
    mx_size step;     /* Windows' words start only so many rows apart, so a frame has only those. */
    mx_size pitch;    /* The cells in a row of the frame. */
    mx_size taps;     /* A window's words, */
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

/* Some rows of an image, at one pixel of each. Rows of padding do not move. */
typedef struct {
    const uint8_t *pixels[4];
    mx_size steps[4];
    mx_size x;     /* Of the next column. Until that is in the data, `pixels` is at its first. */
    size_t whole;  /* The columns at which a pair can be read within the data. */
} cursor;

INLINE cursor cursor_at(const layer *l, const uint8_t *image, mx_size y, mx_size x,
                        const int rows) {
    const mx_convolution *s = l->shape;
    const mx_size pixel = s->channels, line = s->x.size * pixel;
    const mx_size first = limited(x, 0, s->x.size - 1) * pixel;
    cursor c = {.x = x, .whole = s->x.size};
    UNROLLED for (int i = 0; i < rows; i++, y += s->y.dilation) {
        bool is_inside = y >= 0 && y < s->y.size;
        c.steps[i] = is_inside ? pixel : 0;
        c.pixels[i] = is_inside ? image + y * line + first : l->padding;
        mx_size left = l->data_end - image - y * line;
        while (is_inside && c.whole && (mx_size)(c.whole - 1) * pixel + PAIR > left) c.whole--;
    }
    return c;
}

INLINE void make_cells(cell *to, const uint8_t *const *pixels, uint8_t flip, const int rows,
                       const int terms) {
    const uint32_t flips = flip * (terms == 4 ? 0x01010101u : 1);
    if (terms == 2 && rows > 1) put(to++, interleaved(pixels[0], pixels[1], flip)), pixels += 2;
    if (terms == 2 && rows == 2) return;
    cell x = {0};
    const int rest = terms == 2 ? 1 : rows;
    UNROLLED for (int i = 0; i < rest; i++)
        x.first |= words_at(pixels[i]) << 8 * i, x.second |= words_at(pixels[i] + LANES) << 8 * i;
    put(to, (cell){x.first ^ flips, x.second ^ flips});
}

/* Make the words of the next column: one cell, or two for three rows of shorts. */
INLINE void next_cells(cell *to, const layer *l, cursor *c, uint8_t flip, const int rows,
                       const int terms) {
    if (__builtin_expect((size_t)c->x < c->whole, 1)) {
        make_cells(to, c->pixels, flip, rows, terms);
        UNROLLED for (int i = 0; i < rows; i++) c->pixels[i] += c->steps[i];
    } else {
        const uint8_t *pixels[4];
        bytes spares[4];
        UNROLLED for (int i = 0; i < rows; i++) {
            pixels[i] = l->padding;
            if ((size_t)c->x >= (size_t)l->shape->x.size || !c->steps[i]) continue;
            pixels[i] = readable(c->pixels[i], PAIR, l->data_end - c->pixels[i], &spares[i]);
            c->pixels[i] += c->steps[i];
        }
        make_cells(to, pixels, flip, rows, terms);
    }
    c->x++;
}

INLINE void add_products(cell *sums, const cell *data, const cell *weights, const int terms) {
    words first = READ(words, &weights->first), second = READ(words, &weights->second);
    sums->first = (terms == 4 ? dot_bytes : dot_shorts)(sums->first, data->first, first);
    sums->second = (terms == 4 ? dot_bytes : dot_shorts)(sums->second, data->second, second);
}

/* What differs from one pair of channels to the next. */
typedef struct {
    const uint8_t *image;
    const cell *weights;
    cell start;
} channels;

/* Each column adds to the sums of all the windows that it is in, and then the oldest is whole. */
INLINE void slide_as(const layer *l, const channels *own, cell *sums, mx_size count, mx_size y,
                     mx_size x, const uint8_t flip, const int stride, const int terms) {
    const int open = divided_up(SLIDING, stride);
    const cell *weights = own->weights;
    cursor c = cursor_at(l, own->image, y, x, SLIDING);
    cell windows[SLIDING] = {0}, column[2];
    for (mx_size place = 1 - open; place < count; place++) {
        UNROLLED for (int i = open - 1; i; i--) windows[i] = windows[i - 1];
        windows[0] = own->start;
        UNROLLED for (int first = 0; first < stride; first++) {
            next_cells(column, l, &c, flip, SLIDING, terms);
            UNROLLED for (int tap = first; tap < SLIDING; tap += stride)
                UNROLLED for (int i = 0; i < divided_up(SLIDING, terms); i++)
                    add_products(&windows[tap / stride], &column[i], &weights[i * SLIDING + tap],
                                 terms);
        }
        put(sums + greater(place, 0), windows[open - 1]);
    }
}

APART void slide(const layer *l, const channels *own, cell *sums, mx_size count, mx_size y,
                 mx_size x) {
    WITH_CONSTANT(STRIDE, l->shape->x.stride, 2, {
        if (HAS_DOTS && l->packing == MX_BYTES)
            slide_as(l, own, sums, count, y, x, l->flip, STRIDE, 4);
        else if (l->flip)
            slide_as(l, own, sums, count, y, x, l->flip, STRIDE, 2);
        else
            slide_as(l, own, sums, count, y, x, 0, STRIDE, 2);
    })
}

static mx_size frame_columns(const mx_slide *x, mx_size places) {
    return (places - 1) * x->stride + (x->kernel - 1) * x->dilation + 1;
}

static mx_size frame_rows(const job *j, mx_size places) {
    const mx_slide *y = &j->l.shape->y;
    mx_size last = (words_down(j->l.shape, j->l.packing) - 1) * terms_in_word(j->l.packing);
    return ((places - 1) * y->stride + last * y->dilation) / j->step + 1;
}

/* Some places, and the pixel at which the first one's window starts. */
typedef struct {
    mx_size down, across, y, x;
} box;

INLINE void add_up_frame(const job *j, workspace *space, const channels *own, box b,
                         const int terms) {
    const mx_size taps = j->taps, *offsets = j->offsets;
    const mx_size columns = frame_columns(&j->l.shape->x, b.across);
    const uint8_t flip = j->l.flip;
    for (mx_size row = 0, rows = frame_rows(j, b.down); row < rows; row++) {
        cursor c = cursor_at(&j->l, own->image, b.y + row * j->step, b.x, terms);
        cell *to = space->frame + row * j->pitch;
        for (mx_size i = 0; i < columns; i++) next_cells(to + i, &j->l, &c, flip, terms, terms);
    }
    for (mx_size place = 0; place < b.down * b.across; place += TOGETHER) {
        cell sums[TOGETHER];
        UNROLLED for (int i = 0; i < TOGETHER; i++) sums[i] = own->start;
        mx_size tap = 0;
        do {
            UNROLLED for (int i = 0; i < TOGETHER; i++)
                add_products(&sums[i], (const cell *)(space->windows[place + i] + offsets[tap]),
                             &own->weights[tap], terms);
        } while (++tap < taps);
        UNROLLED for (int i = 0; i < TOGETHER; i++) put(space->sums + place + i, sums[i]);
    }
}

static void run_part(const void *given, mx_size index, int worker) {
    const job *j = given;
    const layer *l = &j->l;
    const mx_convolution *s = l->shape;
    workspace *space = (workspace *)(j->scratch + worker * j->scratch_size);
    mx_size number = index / j->share.runs, band = number / j->boxes_across;
    mx_size image = band / j->boxes_down, places = 0;
    mx_size left = number % j->boxes_across * j->across, top = band % j->boxes_down * j->down;
    box b = {lesser(j->down, s->y.places - top), lesser(j->across, s->x.places - left),
             top * s->y.stride - s->y.before, left * s->x.stride - s->x.before};
    for (mx_size y = 0; y < b.down; y++) {
        mx_size at = ((image * s->y.places + top + y) * s->x.places + left) * s->filters;
        for (mx_size x = 0; x < b.across; x++, at += s->filters) space->at[places++] = at;
        for (mx_size x = 0, row = y * s->y.stride / j->step; !j->slides && x < b.across; x++)
            space->windows[y * b.across + x] =
                (uint8_t *)(space->frame + row * j->pitch + x * s->x.stride);
    }
    for (int i = 0; i < TOGETHER; i++) space->windows[places + i] = (uint8_t *)space->frame;

    mx_size c = index % j->share.runs * j->share.run, end = lesser(c + j->share.run, s->channels);
    for (; c < end; c += PAIR) {
        channels own = {l->data + image * pixels_of(s) * s->channels + c,
                        (const cell *)(l->weights + c * j->taps * sizeof(uint32_t)),
                        READ(cell, l->starts + c)};
        if (j->slides)
            for (mx_size y = 0; y < b.down; y++)
                slide(l, &own, space->sums + y * b.across, b.across, b.y + y * s->y.stride, b.x);
        else if (HAS_DOTS && l->packing == MX_BYTES)
            add_up_frame(j, space, &own, b, 4);
        else
            add_up_frame(j, space, &own, b, 2);
        finish_sums(l, (sums_block){(uint32_t *)space->sums, places, PAIR, c, lesser(PAIR, end - c),
                                    space->at});
    }
}

static mx_size common_divisor(mx_size a, mx_size b) { return b ? common_divisor(b, a % b) : a; }

static int run_depthwise(const layer *l) {
    const mx_convolution *s = l->shape;
    mx_size down = words_down(s, l->packing), apart = terms_in_word(l->packing) * s->y.dilation;
    job j = {*l, .step = common_divisor(s->y.stride, down > 1 ? apart : 0)};
    j.taps = down * s->x.kernel;
    j.slides = s->y.kernel == SLIDING && s->x.kernel == SLIDING && s->x.dilation == 1 &&
               s->x.stride <= 2;
    mx_size cells = mx_cache.first * sizeof(float) / sizeof(cell) / 4;
    mx_size places = limited(cells, 32, MOST_PLACES);
    j.across = evened(s->x.places, j.slides || down == 1 ? places : 16);
    j.down = evened(s->y.places, places / j.across);
    j.pitch = j.slides ? 0 : frame_columns(&s->x, j.across);
    j.boxes_down = divided_up(s->y.places, j.down);
    j.boxes_across = divided_up(s->x.places, j.across);
    mx_size boxes = s->batch * j.boxes_down * j.boxes_across;
    double cycles = (double)places_of(s) * s->channels * (j.taps + 8) / PAIR;
    j.share = shared_out(cycles, boxes, s->channels, CACHE_LINE);
    j.scratch_size = sizeof(workspace) + frame_rows(&j, j.down) * j.pitch * sizeof(cell);
    j.scratch = mx_allocate(j.share.workers * j.scratch_size + j.taps * sizeof(mx_size));
    if (!j.scratch) return MX_NO_MEMORY;
    j.offsets = (mx_size *)(j.scratch + j.share.workers * j.scratch_size);
    for (mx_size i = 0; i < j.taps; i++) {
        mx_size row = i / s->x.kernel * apart / j.step;
        j.offsets[i] = (row * j.pitch + i % s->x.kernel * s->x.dilation) * sizeof(cell);
    }
    mx_parallel(run_part, &j, boxes * j.share.runs, j.share.workers);
    mx_release(j.scratch);
    return MX_OK;
}

const integer_method integer_depthwise = {false, depthwise_size, pack_depthwise, run_depthwise};
