/* Convolution in groups too small to fill a vector. A vector holds neighbouring filters.
 *
 * With one channel and one filter in each group, it reads the images where they lie. Otherwise they
 * are first dealt out into planes, of which the k-th gives each filter its group's k-th channel.
 *
 * There is too little arithmetic to hide a padded copy, so taps outside the image are left out.
 * That is the same as multiplying by zero only for finite factors, so others are declined.
 */
#include "methods.h"
#include "transpose.h"

enum {
    PIXELS = 8,          /* Neighbours along x, whose sums are in registers. */
    LONGEST_RUN = 5,     /* Of taps along x, whose weights are in registers too. */
    SLICE_PLACES = 2048, /* About so many share their sums for the weight's gradient, */
    MOST_SLICES = 64,    /* unless that would make more slices than this. */
};

/* Taps along x that are as far apart in the image as neighbouring outputs are, so that the pixels
 * of a tile share what they read. The i-th element is inside the image if `low <= i < high`. */
typedef struct {
    mx_size phase, tap, count;
    mx_size element, low, high; /* For the first output of the phase. */
} run;

/* A row of the image under a row of the kernel, as offsets of the values and of the weights. */
typedef struct {
    mx_size values, weights;
} row;

typedef struct {
    mx_convolve_args args; /* For the weight's gradient, `out` is the output's gradient. */
    /* The data counts as having this many times its elements, with gaps. So each output along x is
     * in one of so many phases, which have different taps. */
    mx_size spread[3];
    mx_size planes, width, pixel; /* The last is the floats of a pixel, in all its planes. */
    run *runs;
    mx_size run_count;
    row *rows; /* Room for each worker's. */
    float *sums;
    mx_size slices;
} job;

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
    else
        for (mx_size c = 0, channels = depth / taps; c < s->channels; c++)
            transpose(args->packed + ((c % channels + 1) * taps - 1) * width + c / channels * filters,
                      -width, args->weight + c * filters * taps, taps, filters, taps);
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

/* What the tiles of a row of outputs have in common. */
typedef struct {
    const row *rows, *rows_end;
    const float *data;
    float *weights;              /* Or their gradient. */
    mx_size step, weight_step;   /* From one element of a run to the next, and one tap. */
} reading;

/* Add the products of a run with each row to the pixels' sums. With `correlates`, the pixels hold
 * gradients, and the products go to the weights'. Bit i of `inside` is for the i-th element. */
INLINE void add_run(vec pixels[PIXELS], const reading *r, mx_size start, mx_size tap,
                    unsigned inside, mx_size lanes, const int count, const bool correlates) {
    for (const row *own = r->rows; own < r->rows_end; own++) {
        float *weights = r->weights + own->weights + tap;
        vec taps[LONGEST_RUN] = {0};
        UNROLLED for (int t = 0; t < count; t++)
            if (!correlates) taps[t] = load(weights + t * r->weight_step);
        mx_size at = own->values + start;
        UNROLLED for (int i = 0; i < PIXELS + count - 1; i++, at += r->step) {
            if (!(inside >> i & 1)) continue;
            vec x = load_some(r->data + at, lanes);
            UNROLLED for (int t = 0; t < count; t++)
                if (i - t >= 0 && i - t < PIXELS) {
                    if (correlates) taps[t] += pixels[i - t] * x;
                    else pixels[i - t] += taps[t] * x;
                }
        }
        UNROLLED for (int t = 0; t < count; t++)
            if (correlates)
                store(weights + t * r->weight_step, load(weights + t * r->weight_step) + taps[t]);
    }
}

INLINE void store_pixels(const mx_convolve_args *args, vec pixels[PIXELS], mx_size count,
                         mx_size at, mx_size step, mx_size c, mx_size lanes) {
    const mx_epilogue *then = &args->then;
    if (lanes < LANES || then->residual || !is_simple(then)) {
        vec sums[PIXELS];
        mx_size offsets[PIXELS];
        UNROLLED for (int i = 0; i < PIXELS; i++) sums[i] = pixels[i], offsets[i] = i * step;
        finish_column(then, args->out, sums, count, offsets, at, c, lanes);
        return;
    }
#define EACH_PIXEL UNROLLED for (int i = 0; i < PIXELS; i++)
    if (then->bias) EACH_PIXEL pixels[i] += load(then->bias + c);
    if (then->low != -INFINITY) EACH_PIXEL pixels[i] = at_least(pixels[i], splat(then->low));
    if (then->high != INFINITY) EACH_PIXEL pixels[i] = at_most(pixels[i], splat(then->high));
    float *out = args->out + at;
    EACH_PIXEL if (i < count) store(out + i * step, pixels[i]);
}

/* Neighbouring outputs of one phase, from its `first` on. */
typedef struct {
    const run *runs, *runs_end;
    mx_size first, count, at, step;
} tile;

INLINE void do_lanes(const job *j, const reading *r, const tile *t, mx_size c, mx_size lanes,
                     const bool correlates) {
    vec pixels[PIXELS] = {0};
    EACH_PIXEL if (correlates && i < t->count)
        pixels[i] = load_some(j->args.out + t->at + i * t->step + c, lanes);
    for (const run *own = t->runs; own < t->runs_end; own++) {
        mx_size start = own->element * j->pixel + t->first * r->step + c;
        mx_size tap = own->tap * j->width + c, length = PIXELS + own->count - 1;
        unsigned low = limited(own->low - t->first, 0, length);
        unsigned high = limited(own->high - t->first, low, length);
        unsigned inside = (1u << high) - (1u << low);
        if (lanes == LANES && high - low == length)
            WITH_CONSTANT(COUNT, own->count, LONGEST_RUN,
                          add_run(pixels, r, start, tap, -1, LANES, COUNT, correlates))
        else
            WITH_CONSTANT(COUNT, own->count, LONGEST_RUN,
                          add_run(pixels, r, start, tap, inside, lanes, COUNT, correlates))
    }
    if (!correlates) store_pixels(&j->args, pixels, t->count, t->at + c, t->step, c, lanes);
}

INLINE void do_row(const job *j, mx_size index, int worker, float *weights, const bool correlates) {
    const mx_convolution *s = &j->args.shape;
    row *rows = j->rows + worker * room_of(s);
    mx_size spread = j->spread[2], filters = s->filters, length = s->x.places * filters;
    const reading r = {rows, list_rows(rows, j, index), j->args.data, weights,
                       s->x.stride * j->pixel, s->x.stride * spread * j->width};
    /* A tile's reads and writes jump, so what the next row needs is fetched in order meanwhile. */
    uintptr_t next_out = (uintptr_t)(j->args.out + (index + 1) * length), next_data = next_out;
    mx_size lines = 0;
    if (r.rows_end > rows) {
        next_data = (uintptr_t)(r.data + r.rows_end[-1].values + s->x.size * j->pixel);
        lines = divided_up(PIXELS * LANES * lesser(j->planes * s->x.stride * s->y.stride, 4),
                           LINE * spread);
    }
    tile t = {j->runs, j->runs, .step = spread * filters};
    for (mx_size phase = 0; phase < lesser(spread, s->x.places); phase++, t.runs = t.runs_end) {
        while (t.runs_end < j->runs + j->run_count && t.runs_end->phase == phase) t.runs_end++;
        mx_size count = steps_to(s->x.places - phase, spread);
        for (t.first = 0; t.first < count; t.first += PIXELS) {
            t.count = lesser(PIXELS, count - t.first);
            t.at = index * length + phase * filters + t.first * t.step;
            mx_size c = 0;
            for (; c + LANES <= filters; c += LANES) {
                for (mx_size i = 0; i < lines; i++, next_data += LINE * sizeof(float))
                    __builtin_prefetch((void *)next_data, 0, 2);
                UNROLLED for (int i = 0; i < PIXELS * LANES; i += LINE)
                    __builtin_prefetch((void *)(next_out + i * sizeof(float)), 0, 2);
                next_out += PIXELS * LANES * sizeof(float);
                do_lanes(j, &r, &t, c, LANES, correlates);
            }
            if (c < filters) do_lanes(j, &r, &t, c, filters - c, correlates);
        }
    }
}

static mx_size rows_of(const mx_convolution *s) { return s->batch * s->z.places * s->y.places; }

static void convolve_row(const void *shared, mx_size index, int worker) {
    do_row(shared, index, worker, ((const job *)shared)->args.packed, false);
}

static void correlate_slice(const void *shared, mx_size slice, int worker) {
    const job *j = shared;
    mx_size rows = rows_of(&j->args.shape);
    for (mx_size i = rows * slice / j->slices; i < rows * (slice + 1) / j->slices; i++)
        do_row(j, i, worker, j->sums + slice * filters_size(&j->args.shape), true);
}

typedef struct {
    const mx_convolution *shape;
    const float *data;
    float *planes;
    const int32_t *channels; /* For each filter, and those that fill up: its group's first. */
} dealing;

/* Gather the floats that `channels` names, out of `count`. */
INLINE vec gathered(const float *pixel, ivec channels, mx_size count) {
    vec x;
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
    mx_size planes = s.channels / s.groups, width = width_of(&s);
    const float *from = d->data + index * s.x.size * s.channels;
    float *to = d->planes + index * s.x.size * planes * width;
    for (mx_size x = 0; x < s.x.size; x++, from += s.channels, to += planes * width)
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
    j.planes = s.channels / s.groups, j.width = width_of(&s);
    j.pixel = is_dealt(&s) ? j.planes * j.width : s.channels;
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
    return do_rows((job){*args, {1, 1, 1}});
}

static int data_gradient(const mx_convolution_gradient_args *args) {
    const mx_convolution *s = &args->shape;
    job j = {mirrored(args), {s->z.stride, s->y.stride, s->x.stride}};
    j.args.packed = new_floats(filters_size(&j.args.shape));
    int status = j.args.packed ? pack(&j.args) : MX_NO_MEMORY;
    if (status == MX_OK) status = do_rows(j);
    mx_release(j.args.packed);
    return status;
}

static int weight_gradient(const mx_convolution_gradient_args *args) {
    const mx_convolution *s = &args->shape;
    mx_size size = filters_size(s), workers = workers_for(s);
    job j = {{*s, args->other, .out = (float *)args->grad}, {1, 1, 1}};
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
