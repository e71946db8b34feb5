/* Pooling, with a channel in each lane. Channel-first planes are transposed LANES at a time, so
 * that they are still in the cache when they are pooled. */
#include <float.h>
#include <math.h>

#include "mx_pooling.h"
#include "transpose.h"

enum {
    WIDE = 4,       /* Vectors of channels that go through a window together. */
    CHANNELS = 256, /* In a thread's part of a channel-last image. */
    PLANES = 32,    /* In a thread's part of global pooling. */
    TERMS = 256,    /* Adding up so many apart keeps the error of a large window small. */
    PARTS_PER_WORKER = 4,
};

typedef struct {
    mx_pool_args p;
    mx_size places, windows; /* In one plane. */
    mx_size bands;           /* Of a channel-last output, along z. */
    float *scratch;
    mx_size scratch_size;
} pooling;

/* Some channels of a channel-last image, whose pixels are `step` apart. */
typedef struct {
    const float *data, *grad;
    float *out;
    mx_size step, channels;
} image;

typedef struct {
    mx_size start, stop;
} span;

INLINE bool goes_back(mx_pooling kind) { return kind == MX_SCATTER_MAXIMA || kind == MX_UNPOOL; }

INLINE span covered(mx_pooled_axis axis, mx_size window) {
    mx_size start = window * axis.stride - axis.leading;
    return (span){greater(start, 0), lesser(start + axis.kernel, axis.size)};
}

/* The greater of the two, or NaN if either is: a lane of all ones is a NaN. */
INLINE vec maximum(vec peak, vec x) { return (vec)((ivec)at_least(peak, x) | (x != x)); }

typedef struct {
    span z, y, x;
    mx_size index;
} window;

#define VECTORS UNROLLED for (int v = 0; v < vectors; v++)
#define ROWS                                       \
    for (mx_size z = w.z.start; z < w.z.stop; z++) \
        for (mx_size y = w.y.start; y < w.y.stop; y++)
#define TAPS                                                                              \
    for (mx_size x = w.x.start, at = ((z * p->y.size + y) * p->x.size + x) * im.step + c; \
         x < w.x.stop; x++, at += im.step)

/* Add each of `grad` to its window's first maximum, which `peak` is, or without one to all of it.
 * Only what is `owned` along z is written. */
INLINE void spread(const mx_pool_args *p, image im, window w, span owned, vec *grad,
                   const vec *peak, bool has_nan, mx_size c, int vectors, mx_size lanes) {
    ROWS TAPS VECTORS {
        vec share = grad[v];
        if (peak) {
            vec value = load_some(im.data + at + v * LANES, lanes);
            ivec found = has_nan ? (value == peak[v]) | (value != value) : value == peak[v];
            share = (vec)(found & (ivec)share), grad[v] = (vec)(~found & (ivec)grad[v]);
        }
        float *to = im.out + at + v * LANES;
        if (z >= owned.start && z < owned.stop) store_some(to, load_some(to, lanes) + share, lanes);
    }
}

/* One window of `vectors` vectors of channels from `c` on, each with `lanes` in use. */
INLINE void pool_window(mx_pooling kind, const mx_pool_args *p, image im, window w, span owned,
                        mx_size c, int vectors, mx_size lanes) {
    vec total[WIDE], grad[WIDE];
    mx_size own = w.index * im.step + c;
    if (kind == MX_SUM_POOL) {
        vec part[WIDE] = {0};
        unsigned count = 0;
        VECTORS total[v] = splat(0);
        ROWS TAPS {
            VECTORS part[v] += load_some(im.data + at + v * LANES, lanes);
            if (++count % TERMS == 0) VECTORS total[v] += part[v], part[v] = splat(0);
        }
        VECTORS total[v] += part[v];
        if (p->divisors) VECTORS total[v] /= p->divisors[w.index];
    } else if (kind != MX_UNPOOL) {
        bool whole = w.z.stop - w.z.start == p->z.kernel && w.y.stop - w.y.start == p->y.kernel &&
                     w.x.stop - w.x.start == p->x.kernel;
        VECTORS total[v] = splat(whole ? -INFINITY : -FLT_MAX);
        ROWS TAPS VECTORS total[v] = maximum(total[v], load_some(im.data + at + v * LANES, lanes));
    }
    if (!goes_back(kind)) {
        VECTORS store_some(im.out + own + v * LANES, total[v], lanes);
        return;
    }
    VECTORS grad[v] = load_some(im.grad + own + v * LANES, lanes);
    if (kind == MX_UNPOOL) {
        if (p->divisors) VECTORS grad[v] /= p->divisors[w.index];
        spread(p, im, w, owned, grad, NULL, false, c, vectors, lanes);
        return;
    }
    ivec nan = {0};
    VECTORS nan |= total[v] != total[v];
    if (any_lane(nan))
        spread(p, im, w, owned, grad, total, true, c, vectors, lanes);
    else
        spread(p, im, w, owned, grad, total, false, c, vectors, lanes);
}

INLINE void pool_layer_as(mx_pooling kind, mx_pool_args p, image im, mx_size z, span owned) {
    window w = {covered(p.z, z), .index = z * p.y.count * p.x.count};
    for (mx_size y = 0; y < p.y.count; y++)
        for (mx_size x = 0; x < p.x.count; x++, w.index++) {
            mx_size c = 0;
            w.y = covered(p.y, y), w.x = covered(p.x, x);
            for (; c + WIDE * LANES <= im.channels; c += WIDE * LANES)
                pool_window(kind, &p, im, w, owned, c, WIDE, LANES);
            for (; c + LANES <= im.channels; c += LANES)
                pool_window(kind, &p, im, w, owned, c, 1, LANES);
            if (c < im.channels) pool_window(kind, &p, im, w, owned, c, 1, im.channels - c);
        }
}

/* The windows at one place along z. */
static void pool_layer(const mx_pool_args *p, image im, mx_size z, span owned) {
    switch (p->kind) {
    case MX_MAX_POOL: pool_layer_as(MX_MAX_POOL, *p, im, z, owned); break;
    case MX_SUM_POOL: pool_layer_as(MX_SUM_POOL, *p, im, z, owned); break;
    case MX_SCATTER_MAXIMA: pool_layer_as(MX_SCATTER_MAXIMA, *p, im, z, owned); break;
    case MX_UNPOOL: pool_layer_as(MX_UNPOOL, *p, im, z, owned); break;
    }
}

static void clear_layers(const mx_pool_args *p, image im, mx_size start, mx_size stop) {
    mx_size layer = p->y.size * p->x.size, floats = layer * im.step;
    if (im.channels == im.step)
        memset(im.out + start * floats, 0, (stop - start) * floats * sizeof(float));
    else
        for (mx_size place = start * layer; place < stop * layer; place++)
            memset(im.out + place * im.step, 0, im.channels * sizeof(float));
}

INLINE mx_size out_layers(const mx_pool_args *p) {
    return goes_back(p->kind) ? p->z.size : p->z.count;
}

/* Write the part of the output that is `owned` along z. A gradient takes every window that touches
 * it, and is cleared just ahead of them, so that it is in the cache when they add to it. */
static void pool_layers(const mx_pool_args *p, image im, span owned) {
    if (!goes_back(p->kind)) {
        for (mx_size z = owned.start; z < owned.stop; z++) pool_layer(p, im, z, owned);
        return;
    }
    mx_size cleared = owned.start;
    mx_size z = greater(owned.start + p->z.leading - p->z.kernel + p->z.stride, 0) / p->z.stride;
    for (; z < p->z.count && covered(p->z, z).start < owned.stop; z++) {
        mx_size stop = greater(lesser(covered(p->z, z).stop, owned.stop), cleared);
        clear_layers(p, im, cleared, stop), cleared = stop;
        pool_layer(p, im, z, owned);
    }
    clear_layers(p, im, cleared, owned.stop);
}

INLINE mx_size out_places(const pooling *job) {
    return goes_back(job->p.kind) ? job->places : job->windows;
}

static void pool_band(const void *context, mx_size index, int worker) {
    const pooling *job = context;
    const mx_pool_args *p = &job->p;
    mx_size groups = divided_up(p->channels, CHANNELS), bands = job->bands, layers = out_layers(p);
    mx_size c = index % groups * CHANNELS, band = index / groups % bands;
    mx_size plane = index / groups / bands * p->channels;
    image im = {p->data ? p->data + plane * job->places + c : NULL,
                p->grad ? p->grad + plane * job->windows + c : NULL,
                p->out + plane * out_places(job) + c, p->channels,
                lesser(CHANNELS, p->channels - c)};
    pool_layers(p, im, (span){layers * band / bands, layers * (band + 1) / bands});
}

static void pool_planes(const void *context, mx_size index, int worker) {
    const pooling *job = context;
    const mx_pool_args *p = &job->p;
    mx_size first = index * LANES, count = lesser(LANES, p->batch * p->channels - first);
    mx_size places = job->places, windows = job->windows, size = out_places(job);
    float *data = job->scratch + worker * job->scratch_size;
    float *grad = data + (p->data ? count * places : 0);
    float *out = grad + (p->grad ? count * windows : 0);
    if (p->data) transpose(data, count, p->data + first * places, places, count, places);
    if (p->grad) transpose(grad, count, p->grad + first * windows, windows, count, windows);
    pool_layers(p, (image){data, grad, out, count, count}, (span){0, out_layers(p)});
    transpose(p->out + first * size, size, out, count, size, count);
}

static float greatest(const float *data, mx_size size) {
    vec peak = load(data + size - LANES);
    for (mx_size i = 0; i + LANES < size; i += LANES) peak = maximum(peak, load(data + i));
    float result = peak[0];
    for (int i = 1; i < LANES; i++)
        result = peak[i] > result || peak[i] != peak[i] ? peak[i] : result;
    return result;
}

static float total_of(const float *data, mx_size size) {
    vec total = {0};
    for (mx_size start = 0; start < size; start += 64 * LANES) {
        vec part = {0};
        for (mx_size i = start; i < lesser(size, start + 64 * LANES); i += LANES)
            part += load_some(data + i, size - i);
        total += part;
    }
    return lane_sum(total);
}

/* Where a plane of at least LANES elements is one window, it needs no transposition. */
static void pool_whole_planes(const void *context, mx_size index, int worker) {
    const pooling *job = context;
    const mx_pool_args *p = &job->p;
    mx_size size = job->places, stop = lesser((index + 1) * PLANES, p->batch * p->channels);
    float divisor = p->divisors ? *p->divisors : 1;
    for (mx_size plane = index * PLANES; plane < stop; plane++)
        if (p->kind == MX_MAX_POOL) {
            p->out[plane] = greatest(p->data + plane * size, size);
        } else if (p->kind == MX_SUM_POOL) {
            p->out[plane] = total_of(p->data + plane * size, size) / divisor;
        } else {
            vec share = splat(p->grad[plane] / divisor);
            for (mx_size i = 0; i < size; i += LANES)
                store_some(p->out + plane * size + i, share, size - i);
        }
}

/* Two neighbouring lanes as one number, of which the left lane is the low half. */
typedef uint64_t pairs __attribute__((vector_size(sizeof(vec))));
typedef union {
    vec whole;
    uint32_t half __attribute__((vector_size(sizeof(vec) / 2)));
} narrowed;

INLINE pairs swapped(pairs x) { return x << 32 | x >> 32; }

/* The 2x2 windows that lie side by side in `lanes` columns of two rows. */
INLINE void halve(const mx_pool_args *p, mx_size place, mx_size window, mx_size lanes) {
    vec top = load_some(p->data + place, lanes);
    vec bottom = load_some(p->data + place + p->x.size, lanes), peak = maximum(top, bottom);
    peak = maximum(peak, (vec)swapped((pairs)peak));
    if (p->kind == MX_MAX_POOL) {
        vec packed = {0};
        UNROLLED for (int i = 0; i < LANES; i++) packed[i] = peak[2 * i % LANES];
        store_some(p->out + window, packed, lanes / 2);
        return;
    }
    narrowed each = {load_some(p->grad + window, lanes / 2)};
    pairs grad = __builtin_convertvector(each.half, pairs);
    pairs above = (pairs)((top == peak) | (top != top));
    pairs below = (pairs)((bottom == peak) | (bottom != bottom)) & ~(above | swapped(above));
    grad |= grad << 32;
    store_some(p->out + place, (vec)(grad & above & ~(above << 32)), lanes);
    store_some(p->out + place + p->x.size, (vec)(grad & below & ~(below << 32)), lanes);
}

/* Maxima of 2x2 windows that tile the planes need no transposition either. */
static void halve_planes(const void *context, mx_size index, int worker) {
    const mx_pool_args p = ((const pooling *)context)->p;
    mx_size stop = lesser((index + 1) * LANES, p.batch * p.channels) * p.z.count, width = p.x.size;
    for (mx_size row = index * LANES * p.z.count; row < stop; row++) {
        mx_size x = 0, place = 2 * row * width, window = row * p.x.count;
        for (; x + LANES <= width; x += LANES) halve(&p, place + x, window + x / 2, LANES);
        if (x < width) halve(&p, place + x, window + x / 2, width - x);
    }
}

INLINE bool is_halved(mx_pooled_axis a) {
    return a.kernel == 2 && a.stride == 2 && !a.leading && a.size == 2 * a.count;
}

INLINE bool is_whole(mx_pooled_axis a) { return a.count == 1 && !a.leading && a.kernel == a.size; }

INLINE bool is_single(mx_pooled_axis a) { return is_whole(a) && a.size == 1; }

/* Work is shared out along z, so give that the first axis that is in use. */
static mx_pool_args stood_up(mx_pool_args p) {
    mx_pooled_axis first = p.z;
    if (is_single(p.z)) p.z = p.y, p.y = first;
    if (is_single(p.z)) p.z = p.x, p.x = first;
    return p;
}

KERNEL(mx_pool, mx_pool_args) {
    const mx_pool_args upright = stood_up(*args), *p = &upright;
    pooling job = {*p, p->z.size * p->y.size * p->x.size, p->z.count * p->y.count * p->x.count};
    mx_size planes = p->batch * p->channels;
    double taps = (double)job.windows * p->z.kernel * p->y.kernel * p->x.kernel;
    int workers = mx_workers_for(planes * (0.3 * job.places + 2 * taps / LANES));
    if (p->channels_last || (job.places == 1 && job.windows == 1)) {
        mx_size parts = p->batch * divided_up(p->channels, CHANNELS);
        job.bands = lesser(divided_up((workers - 1) * PARTS_PER_WORKER + 1, parts), p->z.count);
        mx_parallel(pool_band, &job, parts * job.bands, workers);
    } else if (is_whole(p->z) && is_whole(p->y) && is_whole(p->x) && job.places >= LANES &&
               p->kind != MX_SCATTER_MAXIMA) {
        mx_parallel(pool_whole_planes, &job, divided_up(planes, PLANES), workers);
    } else if (is_halved(p->z) && is_single(p->y) && is_halved(p->x) &&
               (p->kind == MX_MAX_POOL || p->kind == MX_SCATTER_MAXIMA)) {
        mx_parallel(halve_planes, &job, divided_up(planes, LANES), workers);
    } else {
        mx_size parts = divided_up(planes, LANES);
        mx_size size = job.places + job.windows + (p->data && p->grad ? job.places : 0);
        workers = lesser(workers, parts);
        job.scratch_size = rounded_up(size * lesser(LANES, planes), LANES);
        job.scratch = mx_allocate(workers * job.scratch_size * sizeof(float));
        if (!job.scratch) return MX_NO_MEMORY;
        mx_parallel(pool_planes, &job, parts, workers);
        mx_release(job.scratch);
    }
    return MX_OK;
}
