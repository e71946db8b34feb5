/* Convolution as a matrix product, whose left-hand rows are the image's patches where they lie. */
#include <stdatomic.h>

#include "frames.h"
#include "transpose.h"

enum {
    MOST_PLACES = 2048, /* In a box. */
    PACKED_DEPTH = 512, /* In a thread's part of the packing. */
};

/* Whether it is done by dot products, for which a filter is packed as (tap, channel). */
static bool has_few_filters(const mx_convolution *s) {
    return s->channels / s->groups >= LANES && is_thin(s->filters / s->groups, depth_of(s));
}

static mx_size filters_size(const mx_convolution *s) {
    return has_few_filters(s) ? s->filters * depth_of(s)
                              : s->groups * packed_size(depth_of(s), s->filters / s->groups);
}

typedef struct {
    const mx_convolve_args *args;
    mx_size step, slices; /* Of the channels. */
    atomic_bool is_wild;
} packing;

static void pack_part(const void *job, mx_size index, int worker) {
    packing *p = (packing *)job;
    const mx_convolution *s = &p->args->shape;
    mx_size filters = s->filters / s->groups, panels = panel_count(filters), taps = taps_of(s);
    mx_size group = index / p->slices / panels, first = index % p->slices * p->step;
    mx_size count = lesser(p->step, s->channels / s->groups - first);
    panel part = panel_of(filters, index / p->slices % panels);
    float *to = p->args->packed + group * packed_size(depth_of(s), filters);
    to += part.first * depth_of(s) + first * taps * part.width;
    pack_filters(to, p->args, group, part, first, count);
    if (p->args->is_mirrored && !all_finite(to, count * taps * part.width)) p->is_wild = true;
}

static int pack(const mx_convolve_args *args) {
    const mx_convolution *s = &args->shape;
    mx_size channels = s->channels / s->groups, filters = s->filters / s->groups, taps = taps_of(s);
    packing job = {args, rounded_up(divided_up(PACKED_DEPTH, taps), LANES)};
    job.slices = divided_up(channels, job.step);
    if (has_few_filters(s)) {
        float *to = args->packed;
        for (mx_size f = 0; f < s->filters; f++)
            for (mx_size tap = 0; tap < taps; tap++)
                for (mx_size c = 0; c < channels; c++)
                    *to++ = weight_at(args, f / filters, f % filters, c, tap);
        job.is_wild = args->is_mirrored && !all_finite(args->packed, filters_size(s));
    } else {
        mx_parallel(pack_part, &job, s->groups * panel_count(filters) * job.slices,
                    mx_workers_for(0.5 * filters_size(s)));
    }
    return job.is_wild ? DECLINED : MX_OK;
}

static int workers_for(const mx_convolution *s) {
    return mx_workers_for(cycles_of((double)greater(places_of(s), LANES) * filters_size(s)));
}

/* The floats of the data that go with one place. */
static double share_of(const mx_convolution *s) {
    return (double)s->batch * pixels_of(s) * s->channels / places_of(s);
}

/* Boxes of places, each with a frame and a product of its own. */
typedef struct {
    boxes all;
    frame f;
    product p; /* What the products have in common. */
    const float *data;
    float *scratch;
    mx_size scratch_size; /* For each worker. */
    const float *grad;
    mx_size slices; /* Of the boxes. Each has sums of its own for the weight's gradient. */
} job;

static void convolve_box(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_convolution *s = j->f.shape;
    box places = box_at(&j->all, index);
    mx_size strides[4];
    product p = j->p;
    set_strides(strides, j->all.extent, s->filters);
    set_rows(&p, places.count, j->f.steps, strides);
    p.a = framed(&j->f, j->data, &places, j->scratch + worker * j->f.size);
    p.out += places.start * s->filters;
    if (p.then.residual) p.then.residual += places.start * s->filters;
    if (has_few_filters(s))
        multiply_thin(&p, s->channels / s->groups);
    else
        multiply_all(&p);
}

static int convolve(const mx_convolve_args *args) {
    if (!args->packed) return with_packed(&direct, args);
    const mx_convolution *s = &args->shape;
    mx_size channels = s->channels / s->groups, filters = s->filters / s->groups, taps = taps_of(s);
    mx_size extent[4] = {s->batch, s->z.places, s->y.places, s->x.places};
    mx_size least = least_places() / (filters_size(s) > mx_cache.second / 2 ? 1 : 4);
    mx_size most = limited(mx_cache.second / 4 / (share_of(s) + s->filters), least, MOST_PLACES);
    int workers = workers_for(s);
    job j = {boxes_for(extent, is_padded(s) || s->groups > 1 ? most : PTRDIFF_MAX, workers)};
    /* With such pixels, a patch would crowd into a few sets of the cache. */
    bool crowds = is_padded(s) && s->channels % 128 == 0;
    j.f = frame_for(s, j.all.side, s->channels + crowds * LINE);
    workers = lesser(workers, j.all.count);
    j.scratch = new_floats(workers * j.f.size + 2 * depth_of(s));
    if (!j.scratch) return MX_NO_MEMORY;
    mx_size *offsets = (mx_size *)(j.scratch + workers * j.f.size);
    for (mx_size tap = 0, runs = has_few_filters(s) ? 1 : channels; tap < taps; tap++)
        for (mx_size c = 0, offset = tap_offset(&j.f, tap); c < runs; c++)
            offsets[c * taps + tap] = offset + c;
    j.data = args->data;
    j.p = (product){.depth = depth_of(s), .columns = filters, .offsets = offsets,
                    .packed = args->packed, .out = args->out, .then = args->then,
                    .groups = {s->groups, channels, filters}};
    mx_parallel(convolve_box, &j, j.all.count, workers);
    mx_release(j.scratch);
    return MX_OK;
}

static int data_gradient(const mx_convolution_gradient_args *args) {
    mx_convolve_args back = mirrored(args);
    /* If the data is much the larger, most of what that multiplies is padding. */
    bool is_wasteful = 4 * places_of(&back.shape) > 5 * places_of(&args->shape);
    return is_strided(&args->shape) || is_wasteful ? DECLINED : convolve(&back);
}

/* The rows are a filter's elements, and the sum runs over the places. That gives the transpose. */
static void correlate_slice(const void *shared, mx_size slice, int worker) {
    const job *j = shared;
    const mx_convolution *s = j->f.shape;
    float *room = j->scratch + worker * j->scratch_size, *packed = room + j->f.size;
    mx_size *offsets = (mx_size *)(packed + s->groups * packed_size(j->all.size, j->p.columns));
    const mx_size *steps = j->f.steps;
    product p = j->p;
    p.out += slice * depth_of(s) * s->filters, p.packed = packed, p.offsets = offsets;
    mx_size index = j->all.count * slice / j->slices, end = j->all.count * (slice + 1) / j->slices;
    for (; index < end; index++, p.then.residual = p.out) {
        box places = box_at(&j->all, index);
        const float *grad = j->grad + places.start * s->filters;
        p.a = framed(&j->f, j->data, &places, room), p.depth = 0;
        for (mx_size n = 0; n < places.count[0]; n++)
            for (mx_size z = 0; z < places.count[1]; z++)
                for (mx_size y = 0; y < places.count[2]; y++)
                    for (mx_size x = 0; x < places.count[3]; x++)
                        offsets[p.depth++] =
                            n * steps[0] + z * steps[1] + y * steps[2] + x * steps[3];
        pack_all(packed, s->groups, p.depth, p.columns,
                 (mx_matrices){grad, p.columns, s->filters, 1}, NULL);
        if (s->groups == 1 && row_count(&p) <= CHUNK_ROWS)
            p.next = (region){grad + p.depth * s->filters, p.depth * s->filters};
        multiply_all(&p);
    }
}

static int weight_gradient(const mx_convolution_gradient_args *args) {
    const mx_convolution *s = &args->shape;
    mx_size channels = s->channels / s->groups, filters = s->filters / s->groups, taps = taps_of(s);
    mx_size extent[4] = {s->batch, s->z.places, s->y.places, s->x.places};
    mx_size depth = depth_of(s), size = depth * s->filters;
    int workers = workers_for(s);
    /* Sums of its own repay a worker that has many places. Otherwise they share each step. */
    mx_size most = least_places();
    mx_size slices = places_of(s) >= workers * greater(2 * most, s->filters) ? workers : 1;
    job j = {boxes_of(extent, slices < workers || size > mx_cache.second ? 2 * most : most)};
    j.slices = slices = lesser(slices, j.all.count);
    /* Each place gives a line of the cache at a time, and these must fall in different sets. */
    j.f = frame_for(s, j.all.side, s->channels + (s->channels % 64 == 0) * LINE);
    j.scratch_size = rounded_up(j.f.size + j.all.size * (s->groups * packed_size(1, filters) + 2),
                                LINE);
    j.scratch = new_floats(slices * (j.scratch_size + size));
    if (!j.scratch) return MX_NO_MEMORY;
    float *sums = j.scratch + slices * j.scratch_size;
    j.data = args->other, j.grad = args->grad;
    j.p = (product){.columns = filters, .out = sums, .then = NO_EPILOGUE,
                    .groups = {s->groups, channels, depth * filters}};
    set_rows(&j.p, (mx_size[]){s->z.kernel, s->y.kernel, s->x.kernel, channels},
             (mx_size[]){j.f.taps[0], j.f.taps[1], j.f.taps[2], 1},
             (mx_size[]){s->y.kernel * s->x.kernel * filters, s->x.kernel * filters, filters,
                         taps * filters});
    mx_parallel(correlate_slice, &j, slices, slices);
    for (mx_size slice = 1; slice < slices; slice++)
        for (mx_size i = 0; i < size; i++) sums[i] += sums[slice * size + i];
    transpose_all(args->out, sums, s->groups, depth, filters);
    mx_release(j.scratch);
    return MX_OK;
}

const method direct = {filters_size, pack, convolve, data_gradient, weight_gradient};
