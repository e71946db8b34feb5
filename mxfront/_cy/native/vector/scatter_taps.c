/* The data's gradient, tap by tap.
 *
 * Patches overlap, but the places of one tap do not. So a box of the gradient is a sum of one
 * product for each tap, over the places at which that falls in the box. No padding takes part.
 */
#include "boxes.h"
#include "methods.h"
#include "transpose.h"

typedef struct {
    const mx_convolution_gradient_args *args;
    boxes all;
    bool is_thin;     /* A tap's matrices are dense (channel, filter), and not in panels. */
    bool covers_once; /* Each pixel is under exactly one tap of one place. */
    float *packed;    /* For each tap and group, the matrix (filter, channel). */
    mx_size group_size;
    const mx_size *offsets;
} job;

static void pack_filter(const void *shared, mx_size filter, int worker) {
    const job *j = shared;
    const mx_convolution *s = &j->args->shape;
    mx_size channels = s->channels / s->groups, filters = s->filters / s->groups, taps = taps_of(s);
    mx_size tap_stride = s->groups * j->group_size;
    const float *from = j->args->other + filter * channels * taps;
    float *group = j->packed + filter / filters * j->group_size;
    for (mx_size k = 0; j->is_thin && k < channels * taps; k++)
        group[k % taps * tap_stride + k / taps * filters + filter % filters] = from[k];
    for (mx_size i = 0; !j->is_thin && i < panel_count(channels); i++) {
        panel part = panel_of(channels, i);
        float *to = group + part.first * filters + filter % filters * part.width;
        for (mx_size tap = 0; part.columns < part.width && tap < taps; tap++)
            store(to + tap * tap_stride + part.width - LANES, splat(0));
        if (taps == 1)
            memcpy(to, from + part.first, part.columns * sizeof(float));
        else
            transpose(to, tap_stride, from + part.first * taps, taps, part.columns, taps);
    }
}

typedef struct {
    float *out;
    const float *bias;
    mx_size width, channels;
} rows;

static void start_row(const void *shared, mx_size index, int worker) {
    const rows *r = shared;
    float *out = r->out + index * r->width * r->channels;
    if (!r->bias) memset(out, 0, r->width * r->channels * sizeof(float));
    for (mx_size x = 0; r->bias && x < r->width; x++, out += r->channels)
        for (mx_size c = 0; c < r->channels; c += LANES)
            store_some(out + c, load_some(r->bias + c, r->channels - c), r->channels - c);
}

static void add_tap(const job *j, const box *pixels, mx_size tap) {
    const mx_convolution *s = &j->args->shape;
    mx_size channels = s->channels / s->groups, filters = s->filters / s->groups;
    mx_size count[4] = {pixels->count[0]}, from[4], to[4];
    set_strides(from, (mx_size[]){s->batch, s->z.places, s->y.places, s->x.places}, s->filters);
    set_strides(to, j->all.extent, s->channels);
    product p = {.depth = filters, .columns = channels, .offsets = j->offsets,
                 .a = j->args->grad + pixels->first[0] * from[0],
                 .packed = j->packed + tap * s->groups * j->group_size,
                 .out = j->args->out + pixels->first[0] * to[0], .then = NO_EPILOGUE,
                 .groups = {s->groups, filters, channels}};
    for (int i = 3; i > 0; i--) {
        mx_slide axis = s->axes[i - 1];
        mx_size shift = tap % axis.kernel * axis.dilation - axis.before;
        mx_size first = steps_to(pixels->first[i] - shift, axis.stride);
        mx_size end = steps_to(pixels->first[i] + pixels->count[i] - shift, axis.stride);
        count[i] = lesser(end, axis.places) - first, tap /= axis.kernel;
        if (count[i] <= 0) return;
        p.a += first * from[i], p.out += (first * axis.stride + shift) * to[i];
        to[i] *= axis.stride;
    }
    set_rows(&p, count, from, to);
    if (j->covers_once)
        p.then.bias = j->args->bias;
    else
        p.then.residual = p.out;
    if (j->is_thin)
        multiply_thin(&p, filters);
    else
        multiply_all(&p);
}

static void add_taps(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_convolution *s = &j->args->shape;
    box pixels = box_at(&j->all, index);
    rows r = {j->args->out + pixels.start * s->channels, j->args->bias, pixels.count[3],
              s->channels};
    if (!j->covers_once)
        mx_parallel(start_row, &r, pixels.size / r.width,
                    mx_workers_for(0.25 * pixels.size * s->channels));
    for (mx_size tap = 0; tap < taps_of(s); tap++) add_tap(j, &pixels, tap);
}

int scatter_taps(const mx_convolution_gradient_args *args) {
    const mx_convolution *s = &args->shape;
    mx_size channels = s->channels / s->groups, filters = s->filters / s->groups;
    mx_size extent[4] = {s->batch, s->z.size, s->y.size, s->x.size};
    job j = {args, .is_thin = is_thin(channels, filters), .covers_once = true};
    j.group_size = j.is_thin ? filters * channels : packed_size(filters, channels);
    mx_size size = rounded_up(taps_of(s) * s->groups * j.group_size, LINE);
    int workers = mx_workers_for(cycles_of((double)greater(places_of(s), LANES) * size));
    mx_size spread = divided_up(s->batch * pixels_of(s), places_of(s)); /* Pixels to a place. */
    mx_size places = greater(mx_cache.second / 4 / (spread * s->channels + s->filters),
                             least_places() * 3 / 4);
    j.all = boxes_for(extent, places * spread, workers);
    for (const mx_slide *a = s->axes; a < s->axes + 3; a++)
        j.covers_once &= !a->before && a->dilation == 1 && a->size == a->places * a->kernel &&
                         (a->stride == a->kernel || a->places == 1);
    j.packed = new_floats(size + 2 * filters);
    if (!j.packed) return MX_NO_MEMORY;
    mx_size *offsets = (mx_size *)(j.packed + size);
    for (mx_size k = 0; k < filters; k++) offsets[k] = k;
    j.offsets = offsets;
    mx_parallel(pack_filter, &j, s->filters, mx_workers_for(0.5 * size));
    mx_parallel(add_taps, &j, j.all.count, workers);
    mx_release(j.packed);
    return MX_OK;
}
