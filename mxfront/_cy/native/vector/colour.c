/* A block of pixels is split into three rows of floats, changed, and put together again. */
#include "doubles.h"
#include "functions.h"
#include "mx_colour.h"

enum { BLOCK = 256, PART = 32 * BLOCK };

#define RGB UNROLLED for (int c = 0; c < 3; c++)

INLINE void split(const mx_colour_args *a, mx_size first, mx_size count, float rows[3][BLOCK]) {
    const uint8_t *restrict bytes = (const uint8_t *)a->data + 3 * first;
    const float *restrict floats = (const float *)a->data + (a->is_bytes ? 0 : 3 * first);
    if (count < BLOCK) memset(rows, 0, 3 * sizeof *rows);
    if (a->is_bytes) for (mx_size i = 0; i < count; i++) RGB rows[c][i] = bytes[3 * i + c];
    else for (mx_size i = 0; i < count; i++) RGB rows[c][i] = floats[3 * i + c];
}

INLINE void join(const mx_colour_args *a, mx_size first, mx_size count, float rows[3][BLOCK]) {
    uint8_t *restrict bytes = (uint8_t *)a->out + 3 * first;
    float *restrict floats = (float *)a->out + (a->is_bytes ? 0 : 3 * first);
    if (a->is_bytes) for (mx_size i = 0; i < count; i++) RGB bytes[3 * i + c] = (int)rows[c][i];
    else for (mx_size i = 0; i < count; i++) RGB floats[3 * i + c] = rows[c][i];
}

INLINE vec grey_of(const vec x[3]) { return x[0] * 0.299f + x[1] * 0.587f + x[2] * 0.114f; }

/* Hues are counted in sixths of a turn: red is at 0, green at 2 and blue at 4. */
INLINE void turn(vec x[3], float sixths) {
    const vec top = at_least(at_least(x[0], x[1]), x[2]);
    const vec chroma = top - at_most(at_most(x[0], x[1]), x[2]);
    const vec other = choose(top == x[1], x[2] - x[0] + 2 * chroma, x[0] - x[1] + 4 * chroma);
    const vec scaled = choose(top == x[0], x[1] - x[2], other);
    const vec hue = scaled / choose(chroma == 0.0f, splat(1), chroma) + sixths;
    RGB {
        const vec away = hue - 2.0f * c, turns = (away * (1.0f / 6) + ROUNDER) - ROUNDER;
        const vec fading = abs_of(away - turns * 6) - 1;
        x[c] = top - chroma * at_most(at_least(fading, splat(0)), splat(1));
    }
}

typedef struct {
    mx_colour_args args;
    mx_size parts; /* Of a picture. */
    double *greys; /* For contrast: each part's sum. */
} job;

static void add_greys(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_size start = index / j->parts * j->args.pixels, first = index % j->parts * PART;
    const mx_size end = lesser(first + PART, j->args.pixels);
    sums total = {0};
    float rows[3][BLOCK];
    for (mx_size at = first; at < end; at += BLOCK) {
        vec x[3] = {0};
        split(&j->args, start + at, lesser(BLOCK, end - at), rows);
        for (mx_size i = 0; i < BLOCK; i += LANES) RGB x[c] += load(rows[c] + i);
        add_to(&total, grey_of(x));
    }
    j->greys[index] = total_of(total);
}

static void change_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_colour_args a = j->args;
    const mx_size picture = index / j->parts, start = picture * a.pixels;
    const mx_size first = index % j->parts * PART, end = lesser(first + PART, a.pixels);
    const float factor = a.change == MX_LIGHTING ? 1 : a.amounts[0];
    const float sixths = 6 * (a.amounts[0] - rintf(a.amounts[0]));
    float shifts[3], rows[3][BLOCK];
    double grey = 0;
    for (mx_size i = 0; j->greys && i < j->parts; i++)
        grey += j->greys[picture * j->parts + i] * (1.0 - factor) / a.pixels;
    RGB shifts[c] = a.change == MX_LIGHTING ? a.amounts[c] : grey;
    for (mx_size at = first; at < end; at += BLOCK) {
        const mx_size count = lesser(BLOCK, end - at);
        split(&a, start + at, count, rows);
        for (mx_size i = 0; i < count; i += LANES) {
            vec x[3];
            RGB x[c] = load(rows[c] + i);
            if (a.change == MX_TO_TENSOR) {
                float *out = (float *)a.out + 3 * start + at + i;
                RGB store_some(out + c * a.pixels, x[c] / 255, count - i);
                continue;
            }
            const vec centre = a.change == MX_SATURATION ? grey_of(x) : splat(0);
            if (a.change == MX_HUE) turn(x, sixths);
            else RGB x[c] = (x[c] - centre) * factor + (centre + shifts[c]);
            if (a.is_bytes) RGB x[c] = at_least(splat(0), at_most(x[c], splat(255)));
            RGB store(rows[c] + i, x[c]);
        }
        if (a.change != MX_TO_TENSOR) join(&a, start + at, count, rows);
    }
}

KERNEL(mx_colour, mx_colour_args) {
    job j = {*args, divided_up(args->pixels, PART)};
    const mx_size parts = args->pictures * j.parts;
    const int workers = mx_workers_for(3.0 * args->pictures * args->pixels);
    if (args->change == MX_CONTRAST) {
        if (!(j.greys = mx_allocate(parts * sizeof(double)))) return MX_NO_MEMORY;
        mx_parallel(add_greys, &j, parts, workers);
    }
    mx_parallel(change_part, &j, parts, workers);
    mx_release(j.greys);
    return MX_OK;
}
