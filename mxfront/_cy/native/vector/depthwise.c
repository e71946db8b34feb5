/* Convolution with a filter of its own for each channel. A vector holds neighbouring channels.
 *
 * There is too little arithmetic to hide a padded copy, so taps outside the image are left out.
 * That is the same as multiplying by zero only for finite factors, so others are declined.
 */
#include "methods.h"
#include "transpose.h"

enum { MOST_PIXELS = 8, MOST_SLICES = 16 };

/* A tap that falls inside the image: its packed weights, and where it reads. */
typedef struct {
    const float *weights, *values;
} term;

typedef struct {
    mx_convolve_args args;
    term *terms; /* Room for each worker's. */
} job;

static mx_size width_of(const mx_convolution *s) { return rounded_up(s->channels, LANES); }
static mx_size filters_size(const mx_convolution *s) { return taps_of(s) * width_of(s); }
static mx_size room_of(const mx_convolution *s) { return taps_of(s) + 8; } /* And a cache line. */

static int pack(const mx_convolve_args *args) {
    const mx_convolution *s = &args->shape;
    pack_panel(args->packed, (panel){0, s->channels, width_of(s)}, args->weight, taps_of(s), 1,
               taps_of(s), args->scale);
    return MX_OK;
}

INLINE void sum_channels(const mx_convolve_args *args, const term *terms, const term *end,
                         mx_size shift, mx_size at, mx_size c, mx_size lanes, const int pixels) {
    mx_size channels = args->shape.channels, step = args->shape.x.stride * channels;
    vec sums[MOST_PIXELS] = {0};
    for (const term *t = terms; t < end; t++) {
        vec weights = load(t->weights + c);
        const float *from = t->values + shift + c;
        UNROLLED for (int i = 0; i < pixels; i++)
            sums[i] += weights * load_some(from + i * step, lanes);
    }
    const mx_epilogue then = args->then;
    float *out = args->out;
    at += c;
    UNROLLED for (int i = 0; i < pixels; i++, at += channels)
        store_some(out + at, finished(sums[i], &then, c, at, lanes), lanes);
}

/* Compute neighbouring pixels, starting at offset `at`. The first reads `shift` past the terms. */
INLINE void sum_pixels(const mx_convolve_args *args, const term *terms, const term *end,
                       mx_size shift, mx_size at, const int pixels) {
    mx_size c = 0, channels = args->shape.channels;
    for (; c + LANES <= channels; c += LANES)
        sum_channels(args, terms, end, shift, at, c, LANES, pixels);
    if (c < channels) sum_channels(args, terms, end, shift, at, c, channels - c, pixels);
}

/* The element that a tap reads at a place, or -1 for padding. */
INLINE mx_size element_at(mx_slide axis, mx_size place, mx_size tap) {
    mx_size element = place * axis.stride + tap * axis.dilation - axis.before;
    return element >= 0 && element < axis.size ? element : -1;
}

/* The place at which a tap reads an element, or -1 if there is none. */
INLINE mx_size place_of(mx_slide axis, mx_size element, mx_size tap) {
    mx_size distance = element + axis.before - tap * axis.dilation;
    if (distance < 0 || distance % axis.stride) return -1;
    return distance / axis.stride < axis.places ? distance / axis.stride : -1;
}

/* List the terms of pixel (y, x), which `locate` finds in an image that is `width` wide. */
INLINE term *list_terms(term *list, const mx_convolve_args *args, const float *image, mx_size width,
                        mx_size y, mx_size x, mx_size locate(mx_slide, mx_size, mx_size)) {
    const mx_convolution *s = &args->shape;
    for (mx_size i = 0, row, column; i < s->y.kernel; i++)
        if ((row = locate(s->y, y, i)) >= 0)
            for (mx_size j = 0; j < s->x.kernel; j++)
                if ((column = locate(s->x, x, j)) >= 0)
                    *list++ = (term){args->packed + (i * s->x.kernel + j) * width_of(s),
                                     image + (row * width + column) * s->channels};
    return list;
}

static void convolve_row(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_convolve_args *args = &j->args;
    const mx_convolution *s = &args->shape;
    const float *image = args->data + index / s->y.places * s->y.size * s->x.size * s->channels;
    term *terms = j->terms + worker * room_of(s);
    mx_size reach = s->x.size + s->x.before - (s->x.kernel - 1) * s->x.dilation;
    mx_size inner_end = lesser(divided_up(greater(reach, 0), s->x.stride), s->x.places);
    for (mx_size x = 0; x < s->x.places;) {
        term *end = list_terms(terms, args, image, s->x.size, index % s->y.places, x, element_at);
        /* Away from the sides, all pixels of a row have the same terms, but shifted. */
        mx_size first = x,
                last = x * s->x.stride >= s->x.before ? greater(inner_end, x + 1) : x + 1;
        UNROLLED for (int halvings = 0; halvings < 4; halvings++)
            for (const int pixels = MOST_PIXELS >> halvings; x + pixels <= last; x += pixels)
                sum_pixels(args, terms, end, (x - first) * s->x.stride * s->channels,
                           (index * s->x.places + x) * s->channels, pixels);
    }
}

/* The three input rows under an output row, for one vector of channels. */
typedef struct {
    const float *rows[3];
    mx_size steps[3]; /* A row of padding is one vector of zeros, with a step of 0. */
    mx_size width, lanes;
} band;

INLINE void load_column(vec column[3], const band *b, mx_size x) {
    UNROLLED for (int i = 0; i < 3; i++)
        column[i] = (size_t)x < (size_t)b->width ? load_some(b->rows[i] + x * b->steps[i], b->lanes)
                                                 : splat(0);
}

/* The common 3 x 3 case, with the weights and the window in registers. */
INLINE void slide_3x3(const mx_convolve_args *args, mx_size index, mx_size c, const mx_size lanes,
                      const int stride, const mx_epilogue then) {
    static const float zeros[LANES];
    const mx_convolution s = args->shape;
    const float *image = args->data + index / s.y.places * s.y.size * s.x.size * s.channels;
    band b = {.width = s.x.size, .lanes = lanes};
    vec weights[3][3], left[3], middle[3], right[3];
    UNROLLED for (int i = 0; i < 3; i++) {
        mx_size y = element_at(s.y, index % s.y.places, i);
        b.rows[i] = y < 0 ? zeros : image + y * s.x.size * s.channels + c;
        b.steps[i] = y < 0 ? 0 : s.channels;
        UNROLLED for (int j = 0; j < 3; j++)
            weights[i][j] = load(args->packed + (i * 3 + j) * width_of(&s) + c);
    }
    /* Those reads jump, so the next rows are fetched in order meanwhile. */
    const float *ahead = b.rows[2] + s.x.size * b.steps[2] + c * (s.x.places * stride * stride - 1);
    float *out = args->out;
    mx_size x = -s.x.before, at = index * s.x.places * s.channels + c;
    load_column(left, &b, x);
    if (stride == 1) load_column(middle, &b, x + 1);
    for (mx_size place = 0; place < s.x.places; place++, x += stride, at += s.channels) {
        if (stride == 2) load_column(middle, &b, x + 1);
        load_column(right, &b, x + 2);
        UNROLLED for (int i = 0; i < stride * stride; i++, ahead += LANES)
            __builtin_prefetch(ahead, 0, 2);
        vec sums[3];
        UNROLLED for (int i = 0; i < 3; i++) {
            sums[i] =
                weights[i][0] * left[i] + weights[i][1] * middle[i] + weights[i][2] * right[i];
            left[i] = stride == 1 ? middle[i] : right[i], middle[i] = right[i];
        }
        store_some(out + at, finished(sums[0] + sums[1] + sums[2], &then, c, at, lanes), lanes);
    }
}

INLINE void slide_row(const mx_convolve_args *args, mx_size index, const int stride) {
    const mx_epilogue then = args->then;
    mx_size c = 0, channels = args->shape.channels;
    for (; c + LANES <= channels; c += LANES)
        if (is_plain(&then))
            slide_3x3(args, index, c, LANES, stride, plain(&then));
        else
            slide_3x3(args, index, c, LANES, stride, then);
    if (c < channels) slide_3x3(args, index, c, channels - c, stride, then);
}

static void convolve_row_3x3(const void *shared, mx_size index, int worker) {
    const mx_convolve_args *args = &((const job *)shared)->args;
    if (args->shape.x.stride == 1)
        slide_row(args, index, 1);
    else
        slide_row(args, index, 2);
}

static void gather_row(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_convolve_args *args = &j->args;
    const mx_convolution *s = &args->shape;
    const float *image = args->data + index / s->y.size * s->y.places * s->x.places * s->channels;
    term *terms = j->terms + worker * room_of(s);
    for (mx_size x = 0; x < s->x.size; x++) {
        term *end = list_terms(terms, args, image, s->x.places, index % s->y.size, x, place_of);
        sum_pixels(args, terms, end, 0, (index * s->x.size + x) * s->channels, 1);
    }
}

static int workers_for(const mx_convolution *s) {
    return mx_workers_for(2 *
                          cycles_of((double)places_of(s) * (filters_size(s) + 4 * width_of(s))));
}

static int for_rows(mx_task *task, const mx_convolve_args *args, mx_size height) {
    int workers = workers_for(&args->shape);
    job j = {*args, mx_allocate(workers * room_of(&args->shape) * sizeof(term))};
    if (!j.terms) return MX_NO_MEMORY;
    mx_parallel(task, &j, args->shape.batch * height, workers);
    mx_release(j.terms);
    return MX_OK;
}

static int convolve(const mx_convolve_args *args) {
    const mx_slide y = args->shape.y, x = args->shape.x;
    if (!all_finite(args->packed, filters_size(&args->shape))) return DECLINED;
    bool is_3x3 = y.kernel == 3 && x.kernel == 3 && x.dilation == 1 && x.stride <= 2;
    return for_rows(is_3x3 ? convolve_row_3x3 : convolve_row, args, y.places);
}

static int data_gradient(const mx_convolution_gradient_args *args) {
    mx_convolve_args back = {args->shape, args->grad,
                             args->other, .packed = new_floats(filters_size(&args->shape)),
                             args->out,   NO_EPILOGUE};
    if (!back.packed) return MX_NO_MEMORY;
    pack(&back);
    int status = for_rows(gather_row, &back, args->shape.y.size);
    mx_release(back.packed);
    return status;
}

typedef struct {
    const mx_convolution_gradient_args *args;
    mx_size slices; /* Of the output's rows. Each has sums of its own. */
    float *sums;
} correlation;

static void correlate_row(const mx_convolution *s, float *sums, const float *grad,
                          const float *row) {
    for (mx_size j = 0; j < s->x.kernel; j++, sums += width_of(s))
        for (mx_size c = 0, left = s->channels; left > 0; c += LANES, left -= LANES) {
            vec sum = {0};
            for (mx_size x = 0, column; x < s->x.places; x++)
                if ((column = element_at(s->x, x, j)) >= 0)
                    sum += load_some(grad + x * s->channels + c, left) *
                           load_some(row + column * s->channels + c, left);
            store(sums + c, load(sums + c) + sum);
        }
}

static void correlate_slice(const void *shared, mx_size slice, int worker) {
    const correlation *work = shared;
    const mx_convolution *s = &work->args->shape;
    mx_size rows = s->batch * s->y.places, row;
    float *sums = memset(work->sums + slice * filters_size(s), 0, filters_size(s) * sizeof(float));
    for (mx_size index = rows * slice / work->slices; index < rows * (slice + 1) / work->slices;
         index++)
        for (mx_size i = 0; i < s->y.kernel; i++)
            if ((row = element_at(s->y, index % s->y.places, i)) >= 0)
                correlate_row(s, sums + i * s->x.kernel * width_of(s),
                              work->args->grad + index * s->x.places * s->channels,
                              work->args->other + (index / s->y.places * s->y.size + row) *
                                                      s->x.size * s->channels);
}

static int weight_gradient(const mx_convolution_gradient_args *args) {
    const mx_convolution *s = &args->shape;
    mx_size size = filters_size(s), slices = lesser(MOST_SLICES, s->batch * s->y.places);
    correlation work = {args, slices, new_floats(slices * size)};
    if (!work.sums) return MX_NO_MEMORY;
    mx_parallel(correlate_slice, &work, slices, workers_for(s));
    for (mx_size slice = 1; slice < slices; slice++)
        for (mx_size i = 0; i < size; i++) work.sums[i] += work.sums[slice * size + i];
    transpose(args->out, taps_of(s), work.sums, width_of(s), taps_of(s), s->channels);
    mx_release(work.sums);
    return all_finite(args->out, taps_of(s) * s->channels) ? MX_OK : DECLINED;
}

const method depthwise = {filters_size, pack, convolve, data_gradient, weight_gradient};
