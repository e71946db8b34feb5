/* The taps of a vector of points are found at once. To apply them, the lanes hold channels where
 * there are enough, and otherwise points. */
#include <math.h>

#include "mx_sampling.h"
#include "transpose.h"

#define FLOATS(x) __builtin_convertvector(x, vec)
#define MASKED(mask, x) ((vec)((mask) & (ivec)(x)))
#define CORNERS UNROLLED for (int k = 0; k < 4; k++)

enum { POINTS = 128, WIDE = 4 }; /* Whose taps are kept at once; vectors of channels at once. */

/* Set the two taps along an axis, and return which points are on the image. */
INLINE ivec linear_taps(vec at, mx_size size, mx_border border, bool slope, ivec pixels[2],
                        vec weights[2]) {
    const float last = size - 1, reach = border == MX_BORDER_HALF ? 0.5f : 1;
    const bool is_open = border == MX_BORDER_ZEROS || border == MX_BORDER_CELLS;
    const ivec is_on = (at >= (border == MX_BORDER_CELLS ? 0 : -reach)) &
                       (is_open ? at < last + reach : at <= last + reach);
    const bool is_flat = slope && border != MX_BORDER_ZEROS; /* Beyond the outer pixels. */
    const ivec inside = is_flat ? (at >= 0.0f) & (at < last) : is_on;
    at = MASKED(inside, at);
    if (border != MX_BORDER_ZEROS) at = at_most(at_least(at, splat(0)), splat(last));
    const ivec low = __builtin_convertvector(at, ivec) + ((at < 0.0f) & (at > -1.0f));
    const ivec has_low = low >= 0, has_high = low < (int32_t)last;
    const vec share = at - FLOATS(low);
    pixels[0] = low & has_low, pixels[1] = low - has_high;
    weights[0] = MASKED(inside & has_low, slope ? splat(-1) : 1 - share);
    weights[1] = MASKED(inside & has_high, slope ? splat(1) : share);
    return is_on;
}

typedef struct {
    ivec pixels[4];
    vec weights[4];
} taps;

INLINE ivec bilinear_taps(mx_canvas canvas, vec x, vec y, taps *found) {
    ivec rows[2], columns[2];
    vec down[2], across[2];
    const ivec is_on = linear_taps(y, canvas.height, canvas.border, canvas.slope_y, rows, down) &
                       linear_taps(x, canvas.width, canvas.border, canvas.slope_x, columns, across);
    CORNERS {
        found->pixels[k] = rows[k / 2] * (int32_t)canvas.width + columns[k % 2];
        found->weights[k] = down[k / 2] * across[k % 2];
    }
    return is_on;
}

INLINE vec weighted(vec weights, vec x) { return MASKED(weights != 0.0f, weights * x); }

/* Do one channel of `count` points. */
INLINE void gather(const taps *t, float *image, float *values, mx_size count, bool is_adjoint) {
    for (mx_size i = 0; i < count; i += LANES, t++) {
        if (is_adjoint) {
            float x[4][LANES];
            CORNERS store(x[k], weighted(t->weights[k], load_some(values + i, count - i)));
            for (int lane = 0; lane < lesser(LANES, count - i); lane++)
                CORNERS image[t->pixels[k][lane]] += x[k][lane];
            continue;
        }
        vec total = {0}, x = {0};
        CORNERS {
            const int32_t *pixels = (const int32_t *)(t->pixels + k);
            UNROLLED for (int lane = 0; lane < LANES; lane++) x[lane] = image[pixels[lane]];
            total += weighted(t->weights[k], x);
        }
        store_some(values + i, total, count - i);
    }
}

/* Do so many vectors of channels, in a table of pixels. A tap of no weight takes the `spare`. */
INLINE void blend(const taps *t, vec *table, int32_t spare, vec *values, size_t count, int vectors,
                  bool is_adjoint) {
    for (size_t i = 0; i < count; i++, values += vectors) {
        vec *pixels[4];
        float weights[4];
        CORNERS {
            weights[k] = t[i / LANES].weights[k][i % LANES];
            const mx_size pixel = t[i / LANES].pixels[k][i % LANES];
            pixels[k] = table + (weights[k] != 0 ? pixel : spare) * vectors;
        }
        for (int v = 0; v < vectors; v++) {
            vec x = is_adjoint ? values[v] : splat(0);
            if (is_adjoint) CORNERS pixels[k][v] += x * weights[k];
            else CORNERS x += pixels[k][v] * weights[k];
            values[v] = x;
        }
    }
}

typedef struct {
    mx_interpolate_args args;
    mx_size channels; /* In a part. */
    vec *tables;      /* If there are channels and points enough to pay for transposing. */
} points_job;

static void interpolate_part(const void *job, mx_size index, int worker) {
    const points_job *j = job;
    const mx_interpolate_args a = j->args;
    const mx_size parts = divided_up(a.channels, j->channels), plane = index / parts;
    const mx_size first = plane * a.channels + index % parts * j->channels;
    const mx_size channels = lesser(j->channels, (plane + 1) * a.channels - first);
    const mx_size area = a.canvas.height * a.canvas.width, depth = rounded_up(channels, LANES);
    const float *x = a.points + 2 * plane * a.count, *y = x + a.count;
    float *images = a.images + first * area;
    vec *table = j->tables ? j->tables + worker * WIDE * (area + 1) : NULL, block[POINTS * WIDE];
    if (table) {
        const mx_size set = a.is_adjoint || channels < depth ? 0 : area;
        memset(table + set * depth / LANES, 0, (area + 1 - set) * depth * sizeof(float));
        if (a.is_adjoint) memset(block, 0, sizeof block);
        else transpose((float *)table, depth, images, area, channels, area);
    } else if (a.is_adjoint) {
        memset(images, 0, channels * area * sizeof(float));
    }
    for (mx_size start = 0; start < a.count; start += POINTS) {
        const mx_size count = lesser(POINTS, a.count - start);
        float *values = a.values + first * a.count + start;
        taps all[POINTS / LANES];
        for (mx_size i = 0; i < count; i += LANES)
            bilinear_taps(a.canvas, load_some(x + start + i, count - i),
                          load_some(y + start + i, count - i), all + i / LANES);
        if (!table) {
            for (mx_size c = 0; c < channels; c++)
                gather(all, images + c * area, values + c * a.count, count, a.is_adjoint);
        } else if (a.is_adjoint) {
            transpose((float *)block, depth, values, a.count, channels, count);
            blend(all, table, area, block, count, depth / LANES, true);
        } else {
            blend(all, table, area, block, count, depth / LANES, false);
            transpose(values, a.count, (float *)block, depth, count, channels);
        }
    }
    if (table && a.is_adjoint) transpose(images, area, (float *)table, depth, area, channels);
}

KERNEL(mx_interpolate, mx_interpolate_args) {
    const mx_size area = args->canvas.height * args->canvas.width, planes = args->planes;
    const int workers = mx_workers_for(4.0 * planes * args->channels * args->count);
    points_job j = {*args, divided_up(args->channels, divided_up(workers, planes))};
    if (j.channels >= 8 && 4 * args->count >= area) {
        j.channels = lesser(rounded_up(j.channels, LANES), WIDE * LANES);
        j.tables = mx_allocate(workers * WIDE * (area + 1) * sizeof(vec));
        if (!j.tables) return MX_NO_MEMORY;
    }
    mx_parallel(interpolate_part, &j, planes * divided_up(args->channels, j.channels), workers);
    mx_release(j.tables);
    return MX_OK;
}

typedef struct {
    int32_t pixel;
    float weight;
} tap;

enum { Y, X, DOWN_Y, DOWN_X, ACROSS_Y, ACROSS_X, ROWS, COLUMNS, SCALE, FIELDS }; /* Of a grid. */

/* Whether a grid's samples are just some neighbouring pixels. */
INLINE bool is_box(const float *g, mx_canvas canvas) {
    return g[DOWN_Y] == 1 && g[ACROSS_X] == 1 && !g[DOWN_X] && !g[ACROSS_Y] && !canvas.slope_x &&
           !canvas.slope_y && g[Y] >= 0 && g[X] >= 0 && g[Y] + g[ROWS] <= canvas.height &&
           g[X] + g[COLUMNS] <= canvas.width && g[Y] == (mx_size)g[Y] && g[X] == (mx_size)g[X];
}

/* List a bin's taps that have a weight, row by row, and return their end and the bin's factor. */
INLINE tap *list_taps(const mx_pool_bins_args *a, mx_size bin, tap *list, float *factor) {
    static const float positions[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    float g[FIELDS];
    UNROLLED for (int i = 0; i < FIELDS; i++) g[i] = a->grids[i * a->bins + bin];
    const mx_size count = g[ROWS] * g[COLUMNS];
    mx_size on_image = 0;
    *factor = g[SCALE] / greater(1, count);
    if (is_box(g, a->canvas)) {
        const mx_size corner = (mx_size)g[Y] * a->canvas.width + (mx_size)g[X];
        for (mx_size y = 0; y < (mx_size)g[ROWS]; y++)
            for (mx_size x = 0; x < (mx_size)g[COLUMNS]; x++)
                *list++ = (tap){corner + y * a->canvas.width + x, 1};
        return list;
    }
    for (mx_size first = 0; first < count; first += LANES) {
        const vec number = load(positions) + (float)first;
        const vec row = FLOATS(__builtin_convertvector(number / g[COLUMNS], ivec));
        const vec column = number - row * g[COLUMNS];
        taps t;
        const ivec is_on = bilinear_taps(a->canvas, g[X] + row * g[DOWN_X] + column * g[ACROSS_X],
                                         g[Y] + row * g[DOWN_Y] + column * g[ACROSS_Y], &t);
        for (int lane = 0; lane < lesser(LANES, count - first); on_image -= is_on[lane++])
            CORNERS *list = (tap){t.pixels[k][lane], t.weights[k][lane]}, list += list->weight != 0;
    }
    if (a->canvas.border == MX_BORDER_HALF) *factor = g[SCALE] / greater(1, on_image);
    return list;
}

enum { RUN = 512 }; /* Taps. */

/* Do some vectors of one bin's channels. The first of equal maxima counts, or with NaN the last. */
INLINE void pool_vectors(const mx_pool_bins_args a, const tap *list, const tap *end, float factor,
                         mx_size at, float *values, int vectors, mx_size lanes) {
#define ALL UNROLLED for (int v = 0; v < vectors; v++)
#define TAPS for (const tap *t = list; t < end; t++)
#define PIXEL(array) (array + at + t->pixel * a.channels + v * LANES)
#define ADD(x) store_some(PIXEL(a.spread), load_some(PIXEL(a.spread), lanes) + (x), lanes)
    vec found[WIDE];
    ALL found[v] = splat(a.takes_maxima && list < end ? -INFINITY : 0);
    if (a.takes_maxima) TAPS ALL {
        const vec x = load_some(PIXEL(a.table), lanes);
        found[v] = choose(x == x, at_least(found[v], x), x);
    }
    else for (const tap *t = list; t < end && !a.spread;) {
        vec run[WIDE] = {0}; /* One long sum would lose its later terms. */
        for (const tap *stop = t + lesser(RUN, end - t); t < stop; t++)
            ALL run[v] += load_some(PIXEL(a.table), lanes) * (t->weight * factor);
        ALL found[v] += run[v];
    }
    if (!a.spread) {
        ALL store_some(values + v * LANES, found[v], lanes);
        return;
    }
    vec left[WIDE];
    ALL left[v] = load_some(values + v * LANES, lanes);
    if (a.takes_maxima) TAPS ALL {
        const ivec takes = (load_some(PIXEL(a.table), lanes) == found[v]) | -(t + 1 == end);
        ADD(MASKED(takes, left[v])), left[v] = MASKED(~takes, left[v]);
    }
    else TAPS ALL ADD(left[v] * (t->weight * factor));
}

/* The adjoint's parts must not share pixels, so each has some channels or every so-manyth plane. */
typedef struct {
    mx_pool_bins_args args;
    mx_size bins, channels, shares, room;
    tap *scratch;
} bins_job;

static void pool_part(const void *job, mx_size index, int worker) {
    const bins_job j = *(const bins_job *)job;
    const mx_pool_bins_args a = j.args;
    const mx_size first = a.spread ? 0 : index * j.bins, share = index % j.shares;
    const mx_size start = a.spread ? index / j.shares * j.channels : 0;
    const mx_size stop = lesser(start + j.channels, a.channels);
    tap *list = j.scratch + worker * j.room;
    for (mx_size bin = first; bin < lesser(first + j.bins, a.bins); bin++) {
        const mx_size plane = greater(a.owners[bin], 0);
        if (j.shares > 1 && plane % j.shares != share) continue;
        float factor = 0, *values = a.values + bin * a.channels;
        const tap *end = a.owners[bin] < 0 ? list : list_taps(&a, bin, list, &factor);
        const mx_size area = a.canvas.height * a.canvas.width, at = plane * area * a.channels;
        mx_size c = start;
        for (const mx_size group = a.groups ? plane % a.groups : 0; a.groups && c < stop; c++) {
            const mx_size image = ((plane - group) * a.channels + c * a.groups + group) * area;
            double total = 0;
            if (a.spread) TAPS a.spread[image + t->pixel] += values[c] * (t->weight * factor);
            else TAPS total += a.table[image + t->pixel] * t->weight;
            if (!a.spread) values[c] = total * factor;
        }
        for (; c + WIDE * LANES <= stop; c += WIDE * LANES)
            pool_vectors(a, list, end, factor, at + c, values + c, WIDE, LANES);
        for (; c < stop; c += LANES)
            pool_vectors(a, list, end, factor, at + c, values + c, 1, stop - c);
    }
}

KERNEL(mx_pool_bins, mx_pool_bins_args) {
    const int workers = mx_workers_for(args->bins * (100.0 + 2 * args->channels));
    bins_job j = {*args, args->spread ? args->bins : 64, args->channels, 1,
                  rounded_up(4 * args->samples + 1, 16)};
    if (args->spread && args->channels < workers * WIDE * LANES)
        j.shares = lesser(workers, args->planes);
    else if (args->spread)
        j.channels = rounded_up(divided_up(args->channels, workers), WIDE * LANES);
    if (!(j.scratch = mx_allocate(workers * j.room * sizeof(tap)))) return MX_NO_MEMORY;
    const mx_size parts = divided_up(args->bins, j.bins) * divided_up(args->channels, j.channels);
    mx_parallel(pool_part, &j, parts * j.shares, workers);
    mx_release(j.scratch);
    return MX_OK;
}
