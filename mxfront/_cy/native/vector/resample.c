/* Deep pixels are vectors, and each is blended from its taps along both axes at once. Shallow ones
 * go one axis after the other, and a band of rows is transposed so that it fills the lanes.
 *
 * The rows of all planes are numbered in one sequence.
 */
#include "mx_resample.h"
#include "transpose.h"

enum { WIDE = 4, BAND = 32, PART = 8192 }; /* Vectors at once; rows; elements in a part. */

/* The taps of one pixel, whose sources are `step` apart. */
typedef struct {
    const mx_size *sources;
    const float *weights;
    mx_size count, step;
} taps;

static const mx_size ORIGIN = 0;
static const float ONE = 1;
static const taps SINGLE = {&ORIGIN, &ONE, 1, 0};

INLINE taps taps_of(const mx_taps *axis, mx_size pixel, mx_size step) {
    mx_size first = axis->starts[pixel];
    return (taps){axis->sources + first, axis->weights + first, axis->starts[pixel + 1] - first,
                  step};
}

INLINE void blend_vectors(float *to, const float *from, taps y, taps x, int count, mx_size lanes) {
    vec totals[WIDE] = {0};
    for (mx_size i = 0; i < y.count; i++) {
        vec row[WIDE] = {0};
        for (mx_size j = 0; j < x.count; j++) {
            const float *pixel = from + y.sources[i] * y.step + x.sources[j] * x.step;
            UNROLLED for (int v = 0; v < count; v++)
                row[v] += load_some(pixel + v * LANES, lanes) * x.weights[j];
        }
        UNROLLED for (int v = 0; v < count; v++) totals[v] += row[v] * y.weights[i];
    }
    UNROLLED for (int v = 0; v < count; v++) store_some(to + v * LANES, totals[v], lanes);
}

INLINE void blend(float *to, const float *from, taps y, taps x, mx_size width) {
    if (width < LANES) return blend_vectors(to, from, y, x, 1, width);
    mx_size i = 0;
    for (; i + WIDE * LANES <= width; i += WIDE * LANES)
        blend_vectors(to + i, from + i, y, x, WIDE, LANES);
    for (; i < width; i += LANES) {
        i = lesser(i, width - LANES);
        blend_vectors(to + i, from + i, y, x, 1, LANES);
    }
}

typedef struct {
    const mx_resample_args *args;
    mx_size rows, room; /* Of the result in a part; elements of each worker's scratch. */
    float *scratch;
} job;

static void deep_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_resample_args a = *j->args;
    const mx_size width = a.across.before * a.depth;
    const mx_size end = lesser((index + 1) * j->rows, a.planes * a.down.after);
    for (mx_size row = index * j->rows; row < end; row++) {
        const float *plane = a.data + row / a.down.after * a.down.before * width;
        const taps y = taps_of(&a.down, row % a.down.after, width);
        float *to = a.out + row * a.across.after * a.depth;
        for (mx_size x = 0; x < a.across.after; x++)
            blend(to + x * a.depth, plane, y, taps_of(&a.across, x, a.depth), a.depth);
    }
}

/* Resize up to BAND rows along their length. */
static void go_across(const mx_resample_args *a, float *to, const float *from, mx_size rows,
                      float *scratch) {
    const mx_size before = a->across.before * a->depth, after = a->across.after * a->depth;
    const mx_size pixel = a->depth * rows;
    float *blended = scratch + before * rows;
    transpose(scratch, rows, from, before, rows, before);
    for (mx_size x = 0; x < a->across.after; x++)
        blend(blended + x * pixel, scratch, SINGLE, taps_of(&a->across, x, pixel), pixel);
    transpose(to, after, blended, rows, after, rows);
}

static void go_down(const mx_taps *down, float *to, const float *from, mx_size first, mx_size end,
                    mx_size width) {
    from += first / down->after * down->before * width;
    for (mx_size y = first % down->after; first < end; first++, to += width) {
        blend(to, from, SINGLE, taps_of(down, y, width), width);
        if (++y == down->after && first + 1 < end) y = 0, from += down->before * width;
    }
}

/* Going across costs more, so it is done where there are fewer rows. */
static void shrinking_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_resample_args *a = j->args;
    const mx_size first = index * BAND, end = lesser(first + BAND, a->planes * a->down.after);
    const mx_size width = a->across.before * a->depth;
    float *band = j->scratch + worker * j->room;
    go_down(&a->down, band, a->data, first, end, width);
    go_across(a, a->out + first * a->across.after * a->depth, band, end - first,
              band + (end - first) * width);
}

/* A part is some whole planes. */
static void growing_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_resample_args *a = j->args;
    const mx_size first = index * j->rows, end = lesser(first + j->rows, a->planes * a->down.after);
    const mx_size before = a->across.before * a->depth, after = a->across.after * a->depth;
    const mx_size rows = (end - first) / a->down.after * a->down.before;
    const float *from = a->data + first / a->down.after * a->down.before * before;
    float *wide = j->scratch + worker * j->room;
    for (mx_size row = 0; row < rows; row += BAND)
        go_across(a, wide + row * after, from + row * before, lesser(BAND, rows - row),
                  wide + rows * after);
    go_down(&a->down, a->out + first * after, wide, 0, end - first, after);
}

KERNEL(mx_resample, mx_resample_args) {
    const mx_taps down = args->down, across = args->across;
    const mx_size before = across.before * args->depth, after = across.after * args->depth;
    const mx_size size = greater(down.before * before, down.after * after);
    const mx_size band = lesser(BAND, args->planes * lesser(down.before, down.after));
    mx_task *task = shrinking_part;
    job j = {args, BAND, band * (2 * before + after)};
    if (args->depth >= LANES) {
        task = deep_part, j.rows = divided_up(PART * down.after, size), j.room = 0;
    } else if (down.after > down.before) {
        const mx_size planes = divided_up(band, down.before);
        task = growing_part, j.rows = planes * down.after;
        j.room = planes * down.before * after + band * (before + after);
    }
    const mx_size parts = divided_up(args->planes * down.after, j.rows);
    const int workers = lesser(parts, mx_workers_for(0.7 * args->planes * size));
    if (j.room && !(j.scratch = mx_allocate(workers * j.room * sizeof(float)))) return MX_NO_MEMORY;
    mx_parallel(task, &j, parts, workers);
    mx_release(j.scratch);
    return MX_OK;
}
