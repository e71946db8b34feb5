/* The parts of a call that Winograd's method hands to the direct one. */
#include "tiles.h"

#include "transpose.h"

enum {
    BATCH_FLOATS = 1 << 18, /* Copies of tiles of this size stay in the second cache, */
    BAND_PLACES = 512,      /* and so do planes of this size, */
    LEAST_ROWS = 8,         /* though neighbouring bands have two rows in common. */
    DOTS = 32,              /* In a thread's part. */
};

void survey_windows(survey *found, const mx_convolution *s, const float *data, corner at,
                    float peak) {
    int m = side_of(s);
    uint64_t nonzero = 0, large = 0; /* Bit i * 8 + j is for that pixel, in all planes. */
    for (int i = 0; i < m + 2; i++)
        for (int j = 0; j < m + 2; j++) {
            vec own = {0};
            /* Usually the first channels show that it is large. */
            for (mx_size plane = 0, offset; plane < s->z.kernel; plane++)
                if ((offset = input_at(s, at, plane, i, j)) >= 0)
                    for (mx_size c = 0; c < s->channels && !any_lane(own > peak / SPREAD);
                         c += LANES)
                        own = greater_magnitude(own, load_some(data + offset + c, s->channels - c));
            if (!any_lane(own > 0)) continue;
            if (!any_lane(own > peak / PIXEL_SPREAD)) found->is_direct = true;
            nonzero |= UINT64_C(1) << (i * 8 + j);
            large |= (uint64_t)any_lane(own > peak / SPREAD) << (i * 8 + j);
        }
    for (int i = 0; i < m; i++)
        for (int j = 0; j < m; j++) {
            uint64_t window = UINT64_C(0x070707) << (i * 8 + j);
            if (output_at(s, at, i, j) < 0 || large & window) continue;
            if (nonzero & window) found->is_direct = true;
            else found->blank |= 1 << (i * m + j);
        }
}

/* Copies of some tiles, as a batch of small images that need no padding. */
typedef struct {
    const mx_convolve_args *whole;
    mx_convolve_args part;
    corner *corners;
} batch;

static void copy_tile(const void *job, mx_size index, int worker) {
    const batch *b = job;
    const mx_convolution *s = &b->whole->shape;
    mx_size n = side_of(s) + 2, bytes = s->channels * sizeof(float);
    float *to = (float *)b->part.data + index * s->z.kernel * n * n * s->channels;
    for (int k = 0; k < s->z.kernel * n * n; k++, to += s->channels) {
        mx_size offset = input_at(s, b->corners[index], k / n / n, k / n % n, k % n);
        if (offset < 0) memset(to, 0, bytes);
        else memcpy(to, b->whole->data + offset, bytes);
    }
}

static void finish_tile(const void *job, mx_size index, int worker) {
    const batch *b = job;
    const mx_convolution *s = &b->whole->shape;
    int m = side_of(s);
    for (int k = 0; k < m * m; k++) {
        mx_size at = output_at(s, b->corners[index], k / m, k % m);
        const float *sums = b->part.out + (index * m * m + k) * s->filters;
        if (at >= 0) finish_row(&b->whole->then, b->whole->out, sums, s->filters, at);
    }
}

int convolve_tiles(const mx_convolve_args *args, const survey *surveys) {
    const mx_convolution *s = &args->shape;
    mx_size m = side_of(s), left = 0;
    for (mx_size tile = 0, end = tile_count(s); tile < end; tile++) left += surveys[tile].is_direct;
    if (!left) return MX_OK;
    mx_size inputs = s->z.kernel * (m + 2) * (m + 2) * s->channels, outputs = m * m * s->filters;
    mx_size most = lesser(left, divided_up(BATCH_FLOATS, inputs + outputs));
    mx_slide axis = {m + 2, m, 3, 1, 1, 0};
    mx_convolution shape = {MX_DIRECT, most, s->channels, s->filters, 1,
                            .axes = {{s->z.kernel, 1, s->z.kernel, 1, 1, 0}, axis, axis}};
    batch b = {args,
               {shape, new_floats(most * inputs), args->weight, args->scale,
                new_floats(direct.packed_size(&shape)), new_floats(most * outputs), NO_EPILOGUE,
                args->is_mirrored},
               mx_allocate(most * sizeof(corner))};
    bool ready = b.part.data && b.part.packed && b.part.out && b.corners;
    int status = ready ? direct.pack(&b.part) : MX_NO_MEMORY;
    for (mx_size tile = 0, count; status == MX_OK && left; left -= count) {
        count = b.part.shape.batch = lesser(most, left);
        for (mx_size i = 0; i < count; tile++)
            if (surveys[tile].is_direct) b.corners[i++] = corner_of(s, tile, m);
        mx_parallel(copy_tile, &b, count, mx_workers_for(0.3 * count * inputs));
        status = direct.convolve(&b.part);
        if (status == MX_OK)
            mx_parallel(finish_tile, &b, count, mx_workers_for(0.3 * count * outputs));
    }
    mx_release(b.corners), mx_release(b.part.out), mx_release(b.part.packed);
    mx_release((void *)b.part.data);
    return status;
}

void convolve_one(const mx_convolve_args *args, corner pixel, mx_size filter) {
    const mx_convolution *s = &args->shape;
    mx_size taps = taps_of(s), stride = args->is_mirrored ? s->filters * taps : taps;
    const float *weights = args->weight + filter * (args->is_mirrored ? taps : depth_of(s));
    float scale = args->scale ? args->scale[filter] : 1;
    mx_size offsets[9 * MX_WINOGRAD_DEPTH];
    for (mx_size tap = 0; tap < taps; tap++)
        offsets[args->is_mirrored ? taps - 1 - tap : tap] =
            input_at(s, pixel, tap / 9, tap / 3 % 3, tap % 3);
    vec sum = {0};
    for (mx_size c = 0, left = s->channels; left > 0; c += LANES, left -= LANES) {
        _Alignas(64) float own[9 * MX_WINOGRAD_DEPTH * LANES];
        transpose(own, LANES, weights + c * stride, stride, lesser(left, LANES), taps);
        for (mx_size tap = 0; tap < taps; tap++)
            if (offsets[tap] >= 0)
                sum += load_some(own + tap * LANES, left) * scale *
                       load_some(args->data + offsets[tap] + c, left);
    }
    mx_size at = output_at(s, pixel, 0, 0);
    sum = splat(lane_sum(sum));
    finish_column(&args->then, args->out, &sum, 1, &at, filter, filter, 1);
}

/* An element of the weight's gradient. */
typedef struct {
    mx_size element;
    double sum;
} mark;

typedef struct {
    const mx_convolution_gradient_args *args;
    mx_size count;
    mark *all;
} marks;

static void correlate_one(const void *job, mx_size index, int worker) {
    const marks *marked = job;
    const mx_convolution s = marked->args->shape;
    mx_size pair = marked->all[index].element / taps_of(&s);
    mx_size tap = marked->all[index].element % taps_of(&s);
    mx_size shift = tap % 3 - s.x.before, first = greater(-shift, 0);
    mx_size count = lesser(s.x.places, s.x.size - shift) - first;
    double sum = 0;
    for (corner at = {.x = first}; count > 0 && at.image < s.batch; at.image++)
        for (at.z = 0; at.z < s.z.places; at.z++)
            for (at.y = 0; at.y < s.y.places; at.y++) {
                mx_size offset = input_at(&s, at, tap / 9, tap / 3 % 3, tap % 3);
                if (offset < 0) continue;
                const float *grad = marked->args->grad + output_at(&s, at, 0, 0);
                const float *data = marked->args->other + offset + pair % s.channels;
                for (mx_size x = 0, filter = pair / s.channels; x < count; x++)
                    sum += grad[x * s.filters + filter] * data[x * s.channels];
            }
    marked->all[index].sum = sum;
}

/* Some rows of the padded images, with a plane for each tap along z and channel, and then for each
 * filter. All have one layout, so an element of the weight's gradient is a dot product of two
 * runs. */
typedef struct {
    marks marked;
    mx_size first, rows, width, plane;
    float *planes;
} band;

static void transpose_row(const void *job, mx_size index, int worker) {
    const band *b = job;
    const mx_convolution_gradient_args *args = b->marked.args;
    const mx_convolution *s = &args->shape;
    mx_size height = s->y.places + 2, left = s->x.before;
    mx_size length = lesser(b->width - left, s->x.size);
    mx_size slice = (b->first + index) / height;
    corner at = {slice / s->z.places, slice % s->z.places, (b->first + index) % height, left};
    if (at.image >= s->batch) return;
    float *to = b->planes + index * b->width;
    for (mx_size z = 0, input; z < s->z.kernel; z++, to += s->channels * b->plane)
        if (length > 0 && (input = input_at(s, at, z, 0, 0)) >= 0)
            transpose(to + left, b->plane, args->other + input, s->channels, length, s->channels);
    at.x = 0;
    if (at.y < s->y.places && index < b->rows)
        transpose(to, b->plane, args->grad + output_at(s, at, 0, 0), s->filters, s->x.places,
                  s->filters);
}

static void add_products(const void *job, mx_size index, int worker) {
    const band *b = job;
    const mx_convolution *s = &b->marked.args->shape;
    mx_size channels = s->channels, length = b->rows * b->width;
    for (mx_size k = index * DOTS; k < lesser((index + 1) * DOTS, b->marked.count); k++) {
        mark *own = b->marked.all + k;
        mx_size pair = own->element / taps_of(s), tap = own->element % taps_of(s);
        const float *grad = b->planes + (s->z.kernel * channels + pair / channels) * b->plane;
        const float *data = b->planes + (tap / 9 * channels + pair % channels) * b->plane +
                            tap / 3 % 3 * b->width + tap % 3;
        vec sums[4] = {0};
        for (mx_size i = 0; i < length; i += 4 * LANES)
            UNROLLED for (int v = 0; v < 4; v++)
                sums[v] += load(grad + i + v * LANES) * load(data + i + v * LANES);
        own->sum += lane_sum(sums[0] + sums[1] + sums[2] + sums[3]);
    }
}

static int correlate_in_bands(const marks *marked) {
    const mx_convolution *s = &marked->args->shape;
    mx_size planes = s->z.kernel * s->channels + s->filters;
    mx_size all_rows = s->batch * s->z.places * (s->y.places + 2);
    band b = {*marked, .width = s->x.places + 2};
    b.rows = lesser(all_rows, greater(divided_up(BAND_PLACES, b.width), LEAST_ROWS));
    /* There is room for the taps and for whole steps, in an odd number of cache lines. */
    b.plane = rounded_up((b.rows + 2) * b.width + 4 * LANES, 32) + 16;
    b.planes = new_floats(planes * b.plane);
    if (!b.planes) return MX_NO_MEMORY;
    for (; b.first < all_rows; b.first += b.rows) {
        memset(b.planes, 0, planes * b.plane * sizeof(float));
        mx_parallel(transpose_row, &b, b.rows + 2, mx_workers_for(0.5 * planes * b.plane));
        mx_parallel(add_products, &b, divided_up(marked->count, DOTS),
                    mx_workers_for(4.0 * marked->count * b.plane / LANES));
    }
    mx_release(b.planes);
    return MX_OK;
}

int correlate_marked(const mx_convolution_gradient_args *args, mx_size count) {
    const mx_convolution *s = &args->shape;
    marks marked = {args, 0, mx_allocate(count * sizeof(mark))};
    if (!marked.all) return MX_NO_MEMORY;
    for (mx_size i = 0, size = s->filters * depth_of(s); i < size; i += LANES) {
        vec x = load_some(args->out + i, size - i);
        for (unsigned lanes = lane_bits(x != x); lanes; lanes &= lanes - 1)
            marked.all[marked.count++] = (mark){i + __builtin_ctz(lanes)};
    }
    int status = MX_OK;
    if (count * 6 > s->z.kernel * s->channels + s->filters) /* So many repay transposing. */
        status = correlate_in_bands(&marked);
    else
        mx_parallel(correlate_one, &marked, count, mx_workers_for(4.0 * count * places_of(s)));
    for (mx_size k = 0; k < count; k++) args->out[marked.all[k].element] = marked.all[k].sum;
    mx_release(marked.all);
    return status;
}
