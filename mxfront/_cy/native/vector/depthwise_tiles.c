/* A row of the depthwise method, by tiles of neighbouring outputs that stay in registers. */
#include "depthwise.h"

enum { PIXELS = 8 };

#define EACH_PIXEL UNROLLED for (int i = 0; i < PIXELS; i++)

/* Neighbouring outputs of one phase, from its `first` on. */
typedef struct {
    const row *rows, *rows_end;
    const run *runs, *runs_end;
    const float *data;
    float *weights;
    mx_size step, weight_step; /* From one element of a run to the next, and one tap. */
    mx_size first, count, at, out_step;
    bool is_inside; /* It reads no padding along x. */
} tile;

/* Add the products of a run with each row to the pixels' sums. With `correlates`, the pixels hold
 * gradients, and the products go to the weights'. Only elements from `low` to `high` count. */
INLINE void add_run(vec pixels[PIXELS], const tile *t, mx_size start, mx_size tap, mx_size low,
                    mx_size high, mx_size lanes, const int count, const bool correlates) {
    for (const row *own = t->rows; own < t->rows_end; own++) {
        float *weights = t->weights + own->weights + tap;
        vec taps[LONGEST_RUN] = {0};
        UNROLLED for (int k = 0; k < count; k++)
            if (!correlates) taps[k] = load(weights + k * t->weight_step);
        mx_size at = own->values + start;
        UNROLLED for (int i = 0; i < PIXELS + count - 1; i++, at += t->step) {
            if (i >= high) break;
            if (i < low) continue;
            vec x = load_some(t->data + at, lanes);
            UNROLLED for (int k = 0; k < count; k++)
                if (i - k >= 0 && i - k < PIXELS) {
                    if (correlates) taps[k] += pixels[i - k] * x;
                    else pixels[i - k] += taps[k] * x;
                }
        }
        UNROLLED for (int k = 0; k < count; k++)
            if (correlates)
                store(weights + k * t->weight_step, load(weights + k * t->weight_step) + taps[k]);
    }
}

INLINE void store_pixels(const mx_convolve_args *args, const tile *t, vec pixels[PIXELS], mx_size c,
                         mx_size lanes) {
    const mx_epilogue *then = &args->then;
    if (lanes < LANES || !is_simple(then)) {
        vec sums[PIXELS];
        mx_size offsets[PIXELS];
        EACH_PIXEL sums[i] = pixels[i], offsets[i] = i * t->out_step;
        finish_column(then, args->out, sums, t->count, offsets, t->at + c, c, lanes);
        return;
    }
    if (then->bias) EACH_PIXEL pixels[i] += load(then->bias + c);
    if (then->slopes) EACH_PIXEL pixels[i] = sloped(pixels[i], load(then->slopes + c));
    if (then->low != -INFINITY) EACH_PIXEL pixels[i] = at_least(pixels[i], splat(then->low));
    if (then->high != INFINITY) EACH_PIXEL pixels[i] = at_most(pixels[i], splat(then->high));
    float *out = args->out + t->at + c;
    EACH_PIXEL if (i < t->count) store(out + i * t->out_step, pixels[i]);
}

INLINE void do_lanes(const job *j, const tile *t, mx_size c, mx_size lanes, const bool correlates) {
    vec pixels[PIXELS] = {0};
    EACH_PIXEL if (correlates && i < t->count)
        pixels[i] = load_some(j->args.out + t->at + i * t->out_step + c, lanes);
    for (const run *own = t->runs; own < t->runs_end; own++) {
        mx_size start = own->element * j->pixel + t->first * t->step + c;
        mx_size tap = own->tap * j->width + c;
        if (lanes == LANES && t->is_inside)
            WITH_CONSTANT(COUNT, own->count, LONGEST_RUN,
                          add_run(pixels, t, start, tap, 0, 2 * PIXELS, LANES, COUNT, correlates))
        else
            WITH_CONSTANT(COUNT, own->count, LONGEST_RUN,
                          add_run(pixels, t, start, tap, own->low - t->first, own->high - t->first,
                                  lanes, COUNT, correlates))
    }
    if (!correlates) store_pixels(&j->args, t, pixels, c, lanes);
}

INLINE void tile_row_as(const job *j, const line *own, mx_size first, const bool correlates) {
    const mx_convolution *s = &j->args.shape;
    mx_size spread = j->spread[2], filters = s->filters;
    mx_size lines = PIXELS * LANES * lesser(j->planes * s->x.stride * s->y.stride, 4) / LINE;
    upcoming next = upcoming_of(j, own);
    tile t = {own->rows, own->rows_end, j->runs, j->runs, j->args.data, own->weights,
              s->x.stride * j->pixel, s->x.stride * spread * j->width,
              .out_step = spread * filters};
    for (mx_size phase = 0; phase < lesser(spread, s->x.places); phase++, t.runs = t.runs_end) {
        while (t.runs_end < j->runs + j->run_count && t.runs_end->phase == phase) t.runs_end++;
        mx_size count = steps_to(s->x.places - phase, spread);
        for (t.first = 0; t.first < count; t.first += PIXELS) {
            t.count = lesser(PIXELS, count - t.first), t.is_inside = true;
            t.at = own->at + phase * filters + t.first * t.out_step;
            for (const run *r = t.runs; r < t.runs_end; r++)
                t.is_inside &= r->low <= t.first && t.first + PIXELS + r->count - 1 <= r->high;
            mx_size c = first;
            for (; c + LANES <= filters; c += LANES) {
                for (mx_size i = 0; !phase && i < lines; i++, next.data += LINE * sizeof(float))
                    __builtin_prefetch((void *)next.data, 0, 2);
                UNROLLED for (int i = 0; i < PIXELS * LANES; i += LINE)
                    __builtin_prefetch((void *)(next.out + i * sizeof(float)), 0, 2);
                next.out += PIXELS * LANES * sizeof(float);
                do_lanes(j, &t, c, LANES, correlates);
            }
            if (c < filters) do_lanes(j, &t, c, filters - c, correlates);
        }
    }
}

void tile_row(const job *j, const line *own, mx_size first) {
    if (j->sums)
        tile_row_as(j, own, first, true);
    else
        tile_row_as(j, own, first, false);
}
