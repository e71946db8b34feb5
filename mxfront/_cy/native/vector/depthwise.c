/* Convolution in groups too small to fill a vector. A vector holds neighbouring filters.
 *
 * With one channel and one filter in each group, it reads the images where they lie. Otherwise they
 * are first dealt out into planes, of which the k-th gives each filter its group's k-th channel.
 *
 * There is too little arithmetic to hide a padded copy, so taps outside the image are left out.
 * That is the same as multiplying by zero only for finite factors, so others are declined.
 */
#include "depthwise.h"
#include "transpose.h"

enum {
    SLICE_PLACES = 2048, /* About so many share their sums for the weight's gradient, */
    MOST_SLICES = 64,    /* unless that would make more slices than this. */
};

static mx_size width_of(const mx_convolution *s) { return rounded_up(s->filters, LANES); }
static mx_size filters_size(const mx_convolution *s) { return depth_of(s) * width_of(s); }
static mx_size room_of(const mx_convolution *s) { return depth_of(s) / s->x.kernel + 8; }
static bool is_dealt(const mx_convolution *s) { return s->channels + s->filters > 2 * s->groups; }

static int pack(const mx_convolve_args *args) {
    const mx_convolution *s = &args->shape;
    mx_size depth = depth_of(s), taps = taps_of(s), width = width_of(s);
    mx_size filters = s->filters / s->groups;
    panel all = {0, s->filters, width};
    if (!args->is_mirrored) {
        pack_panel(args->packed, all, args->weight, depth, 1, depth, args->scale);
        return MX_OK;
    }
    memset(args->packed, 0, depth * width * sizeof(float));
    if (!is_dealt(s))
        transpose(args->packed + (taps - 1) * width, -width, args->weight, taps, s->filters, taps);
    for (mx_size c = 0, channels = depth / taps; is_dealt(s) && c < s->channels; c++) {
        float *last_tap = args->packed + ((c % channels + 1) * taps - 1) * width;
        transpose(last_tap + c / channels * filters, -width, args->weight + c * filters * taps,
                  taps, filters, taps);
    }
    return MX_OK;
}

static void list_runs(job *j) {
    const mx_slide x = j->args.shape.x;
    mx_size spread = j->spread[2], gap = x.dilation > 1 ? x.kernel : x.stride * spread;
    for (mx_size phase = 0; phase < lesser(spread, x.places); phase++)
        for (mx_size first = 0; first < lesser(gap, x.kernel); first++) {
            if ((phase + first * x.dilation - x.before) % spread) continue;
            mx_size left = steps_to(x.kernel - first, gap), most = evened(left, LONGEST_RUN);
            for (mx_size tap = first; left > 0; tap += most * gap, left -= most) {
                mx_size element = (phase + tap * x.dilation - x.before) / spread;
                j->runs[j->run_count++] =
                    (run){phase, tap, lesser(most, left), element, steps_to(-element, x.stride),
                          steps_to(x.size - element, x.stride)};
            }
        }
}

/* The element that a tap reads at a place, or -1 if there is none. */
INLINE mx_size element_at(mx_slide axis, mx_size spread, mx_size place, mx_size tap) {
    mx_size element = place * axis.stride + tap * axis.dilation - axis.before;
    if (spread > 1) element = element % spread ? -1 : element / spread;
    return element >= 0 && element < axis.size ? element : -1;
}

static row *list_rows(row *list, const job *j, mx_size index) {
    const mx_convolution *s = &j->args.shape;
    mx_size plane = index / s->y.places, image = plane / s->z.places, z, y;
    for (mx_size i = 0; i < s->z.kernel; i++)
        if ((z = element_at(s->z, j->spread[0], plane % s->z.places, i)) >= 0)
            for (mx_size k = 0; k < s->y.kernel; k++)
                if ((y = element_at(s->y, j->spread[1], index % s->y.places, k)) >= 0)
                    for (mx_size p = 0; p < j->planes; p++)
                        *list++ = (row){
                            ((image * s->z.size + z) * s->y.size + y) * s->x.size * j->pixel +
                                p * j->width,
                            ((p * s->z.kernel + i) * s->y.kernel + k) * s->x.kernel * j->width};
    return list;
}

static mx_size rows_of(const mx_convolution *s) { return s->batch * s->z.places * s->y.places; }

static void do_row(const job *j, mx_size index, int worker, float *weights) {
    const mx_convolution *s = &j->args.shape;
    row *rows = j->rows + worker * room_of(s);
    line own = {rows, list_rows(rows, j, index), index * s->x.places * s->filters, weights};
    if (j->slides) slide_row(j, &own);
    if (!j->slides || s->filters % LANES) tile_row(j, &own, j->slides * (s->filters & -LANES));
    if (j->curve) apply_curve(j->curve, j->args.out + own.at, s->x.places * s->filters);
}

static void convolve_row(const void *shared, mx_size index, int worker) {
    do_row(shared, index, worker, ((const job *)shared)->args.packed);
}

static void correlate_slice(const void *shared, mx_size slice, int worker) {
    const job *j = shared;
    mx_size rows = rows_of(&j->args.shape);
    for (mx_size i = rows * slice / j->slices; i < rows * (slice + 1) / j->slices; i++)
        do_row(j, i, worker, j->sums + slice * filters_size(&j->args.shape));
}

typedef struct {
    const mx_convolution *shape;
    const float *data;
    float *planes;
    const int32_t *channels; /* For each filter, and those that fill up: its group's first. */
} dealing;

/* Gather the floats that `channels` names, out of `count`. */
INLINE vec gathered(const float *pixel, ivec channels, mx_size count) {
    vec x = {0};
#if defined(X86) && LANES >= 8
    if (channels[LANES - 1] - channels[0] < LANES) {
        x = load_some(pixel + channels[0], count - channels[0]), channels -= channels[0];
#if LANES == 8
        return _mm256_permutevar8x32_ps(x, (__m256i)channels);
#else
        return _mm512_permutexvar_ps((__m512i)channels, x);
#endif
    }
#endif
    UNROLLED for (int i = 0; i < LANES; i++) x[i] = pixel[channels[i]];
    return x;
}

static void deal_row(const void *shared, mx_size index, int worker) {
    const dealing *d = shared;
    const mx_convolution s = *d->shape;
    mx_size planes = s.channels / s.groups, width = width_of(&s), pixel = skewed(planes * width);
    const float *from = d->data + index * s.x.size * s.channels;
    float *to = d->planes + index * s.x.size * pixel;
    for (mx_size x = 0; x < s.x.size; x++, from += s.channels, to += pixel)
        for (mx_size f = 0; f < width; f += LANES) {
            ivec channels = *(const ivec *)(d->channels + f);
            for (mx_size p = 0; p < planes; p++)
                store(to + p * width + f, gathered(from + p, channels, s.channels - p));
        }
}

static int workers_for(const mx_convolution *s) {
    return mx_workers_for(cycles_of(2.0 * places_of(s) * (filters_size(s) + 4 * width_of(s))));
}

/* Go through all rows, dealing out a few images at a time if that is needed. */
static int do_rows(job j) {
    const mx_convolution s = j.args.shape;
    int workers = workers_for(&s);
    j.curve = take_curve(&j.args.then);
    j.planes = s.channels / s.groups, j.width = width_of(&s);
    j.pixel = is_dealt(&s) ? skewed(j.planes * j.width) : s.channels;
    j.slides &= s.x.kernel == 3 && depth_of(&s) <= 9 && s.x.dilation == 1 &&
                s.x.stride * j.spread[2] <= 2;
    mx_size image = pixels_of(&s) * j.pixel;
    mx_size step = is_dealt(&s) ? limited(workers * mx_cache.second / image, 1, s.batch) : s.batch;
    float *planes = is_dealt(&s) ? new_floats(step * image + j.width) : NULL;
    j.runs = mx_allocate(s.x.kernel * sizeof(run) + workers * room_of(&s) * sizeof(row));
    bool ready = j.runs && (planes || !is_dealt(&s));
    dealing d = {&s, j.args.data, planes};
    if (ready) j.rows = (row *)(j.runs + s.x.kernel), list_runs(&j);
    if (ready && planes) {
        int32_t *channels = (int32_t *)(planes + step * image);
        for (mx_size f = 0; f < j.width; f++)
            channels[f] = lesser(f, s.filters - 1) / (s.filters / s.groups) * j.planes;
        d.channels = channels, j.args.data = planes;
    }
    for (mx_size done = 0; ready && done < s.batch; done += step) {
        mx_size count = j.args.shape.batch = lesser(step, s.batch - done);
        if (planes) mx_parallel(deal_row, &d, count * s.z.size * s.y.size, workers);
        if (j.sums)
            mx_parallel(correlate_slice, &j, j.slices, workers);
        else
            mx_parallel(convolve_row, &j, rows_of(&j.args.shape), workers);
        d.data += count * pixels_of(&s) * s.channels;
        j.args.out += places_of(&j.args.shape) * s.filters;
        if (j.args.then.residual) j.args.then.residual += places_of(&j.args.shape) * s.filters;
    }
    mx_release(j.runs), mx_release(planes);
    return ready ? MX_OK : MX_NO_MEMORY;
}

static int convolve(const mx_convolve_args *args) {
    if (!args->packed) return with_packed(&depthwise, args);
    if (!all_finite(args->packed, filters_size(&args->shape))) return DECLINED;
    return do_rows((job){*args, {1, 1, 1}, .slides = true});
}

static int data_gradient(const mx_convolution_gradient_args *args) {
    const mx_convolution *s = &args->shape;
    job j = {mirrored(args), {s->z.stride, s->y.stride, s->x.stride}};
    j.args.packed = new_floats(filters_size(&j.args.shape));
    int status = j.args.packed ? pack(&j.args) : MX_NO_MEMORY;
    j.slides = status == MX_OK && all_finite(j.args.packed, filters_size(&j.args.shape));
    if (status == MX_OK) status = do_rows(j);
    mx_release(j.args.packed);
    return status;
}

static int weight_gradient(const mx_convolution_gradient_args *args) {
    const mx_convolution *s = &args->shape;
    mx_size size = filters_size(s), workers = workers_for(s);
    job j = {{*s, args->other, .out = (float *)args->grad}, {1, 1, 1}, .slides = true};
    j.slices = rounded_up(limited(places_of(s) / SLICE_PLACES, 1, MOST_SLICES), workers);
    j.sums = new_floats(j.slices * size);
    if (!j.sums) return MX_NO_MEMORY;
    memset(j.sums, 0, j.slices * size * sizeof(float));
    int status = do_rows(j);
    for (mx_size slice = 1; slice < j.slices; slice++)
        for (mx_size i = 0; i < size; i++) j.sums[i] += j.sums[slice * size + i];
    transpose(args->out, depth_of(s), j.sums, width_of(s), depth_of(s), s->filters);
    mx_release(j.sums);
    return status == MX_OK && !all_finite(args->out, depth_of(s) * s->filters) ? DECLINED : status;
}

const method depthwise = {filters_size, pack, convolve, data_gradient, weight_gradient};
