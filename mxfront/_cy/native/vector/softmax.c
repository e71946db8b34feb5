/* A long row fills the lanes by itself. Otherwise each lane has a softmax of its own, for which
 * short rows are transposed. */
#include "functions.h"
#include "mx_softmax.h"
#include "transpose.h"

enum {
    PART = 4096, /* About the elements in a thread's part. */
    RUN = 64,    /* Vectors that are added up apart, which keeps a long sum's error small. */
};

/* A row of `length` elements, or `lanes` columns of that length whose elements are `step` apart. */
typedef struct {
    const float *data, *grad;
    float *out;
    mx_size length, step, lanes;
} line;

INLINE vec filled(vec x, mx_size count, float fill) {
    static const float positions[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return count >= LANES ? x : choose(load(positions) < (float)count, x, splat(fill));
}

#define EACH(from, to) for (mx_size i = (from); i < (to); i += is_row ? LANES : 1)
#define SUMMING(total, ...)                                                                        \
    vec total = {0};                                                                               \
    for (mx_size start = 0, run = is_row ? RUN * LANES : RUN; start < l.length; start += run) {    \
        vec sum = {0};                                                                             \
        EACH(start, lesser(start + run, l.length)) __VA_ARGS__                                     \
        total += sum;                                                                              \
    }                                                                                              \
    if (is_row) total = splat(lane_sum(total));
#define IN_USE (is_row ? l.length - i : l.lanes)
#define GET(array) load_some((array) + i * l.step, IN_USE)
#define PUT(x) store_some(l.out + i * l.step, x, IN_USE)
#define SCORES (is_row ? filled(GET(l.data) * sign, IN_USE, -INFINITY) : GET(l.data) * sign)

INLINE void through_line(mx_softmax_kind kind, bool is_row, line l, float scale) {
    if (kind == MX_SOFTMAX_GRADIENT) {
        SUMMING(total, { sum += GET(l.grad) * GET(l.data); })
        EACH(0, l.length) PUT(GET(l.data) * (GET(l.grad) - total));
        return;
    }
    if (kind == MX_LOG_SOFTMAX_GRADIENT) {
        SUMMING(total, { sum += GET(l.grad); })
        EACH(0, l.length) PUT(GET(l.grad) - exp_of(GET(l.data)) * total);
        return;
    }
    /* Scaling after the subtraction leaves the peak at exactly 0. A NaN spreads through the sum. */
    float sign = copysignf(1, scale), size = fabsf(scale);
    vec peak = splat(-INFINITY);
    EACH(0, l.length) peak = at_least(peak, SCORES);
    if (is_row) peak = lane_peak(peak);
    SUMMING(total, {
        vec power = exp_of((SCORES - peak) * size);
        if (kind == MX_SOFTMAX) PUT(power);
        sum += power;
    })
    total = kind == MX_SOFTMAX ? 1 / total : log_of(total);
    EACH(0, l.length)
        PUT(kind == MX_SOFTMAX ? GET(l.out) * total : (GET(l.data) * sign - peak) * size - total);
}

INLINE void through_any(const mx_softmax_args *s, bool is_row, line l) {
    switch (s->kind) {
    case MX_SOFTMAX: through_line(MX_SOFTMAX, is_row, l, s->scale); break;
    case MX_LOG_SOFTMAX: through_line(MX_LOG_SOFTMAX, is_row, l, s->scale); break;
    case MX_SOFTMAX_GRADIENT: through_line(MX_SOFTMAX_GRADIENT, is_row, l, 1); break;
    case MX_LOG_SOFTMAX_GRADIENT: through_line(MX_LOG_SOFTMAX_GRADIENT, is_row, l, 1); break;
    }
}

INLINE line line_at(const mx_softmax_args *s, mx_size at, mx_size step, mx_size lanes) {
    return (line){s->data + at, s->grad ? s->grad + at : NULL, s->out + at, s->length, step, lanes};
}

static void through_columns(const mx_softmax_args *s, line l) { through_any(s, false, l); }

INLINE bool has_short_rows(const mx_softmax_args *s) { return s->length < LANES && !s->limits; }

INLINE mx_size rows_per_part(const mx_softmax_args *s) {
    return rounded_up(divided_up(PART, s->length), has_short_rows(s) ? LANES : 1);
}

static void long_rows(const void *job, mx_size index, int worker) {
    const mx_softmax_args *s = job;
    mx_size rows = rows_per_part(s), stop = lesser((index + 1) * rows, s->outer);
    for (mx_size row = index * rows; row < stop; row++) {
        line l = line_at(s, row * s->length, 1, LANES);
        if (s->limits && !(s->limits[row] >= s->length)) {
            l.length = s->limits[row] > 0 ? lesser(ceilf(s->limits[row]), s->length) : 0;
            memset(l.out + l.length, 0, (s->length - l.length) * sizeof(float));
        }
        through_any(s, true, l);
    }
}

/* With constant sizes, the compiler makes this a few shuffles. */
INLINE void turn_by(float *restrict to, const float *restrict from, int n, bool back) {
    _Pragma("GCC unroll 1") for (int row = 0; row < LANES; row++)
        UNROLLED for (int i = 0; i < n; i++)
            to[back ? row * n + i : i * LANES + row] = from[back ? i * LANES + row : row * n + i];
}

/* Transpose `count` rows of `n` elements into `n` vectors, or `back`. */
INLINE void turn(float *to, const float *from, mx_size count, mx_size n, bool back) {
    if (count == LANES && n == 2) turn_by(to, from, 2, back);
    else if (count == LANES && n == 3) turn_by(to, from, 3, back);
    else if (back) transpose(to, n, from, LANES, n, count);
    else transpose(to, LANES, from, n, count, n);
}

static void short_rows(const void *job, mx_size index, int worker) {
    const mx_softmax_args *s = job;
    mx_size rows = rows_per_part(s), stop = lesser((index + 1) * rows, s->outer), n = s->length;
    float data[LANES * LANES] = {0}, grad[LANES * LANES] = {0}, out[LANES * LANES];
    for (mx_size row = index * rows; row < stop; row += LANES) {
        mx_size count = lesser(LANES, stop - row);
        turn(data, s->data + row * n, count, n, false);
        if (s->grad) turn(grad, s->grad + row * n, count, n, false);
        through_columns(s, (line){data, grad, out, n, LANES, LANES});
        turn(s->out + row * n, out, count, n, true);
    }
}

INLINE mx_size vectors_per_part(const mx_softmax_args *s) {
    return divided_up(PART, s->length * LANES);
}

static void columns(const void *job, mx_size index, int worker) {
    const mx_softmax_args *s = job;
    mx_size across = divided_up(s->inner, LANES), vectors = vectors_per_part(s);
    mx_size first = index * vectors, left = lesser(vectors, s->outer * across - first);
    for (mx_size outer = first / across, c = first % across * LANES; left--;) {
        through_columns(s, line_at(s, outer * s->length * s->inner + c, s->inner, s->inner - c));
        c += LANES;
        if (c >= s->inner) c = 0, outer++;
    }
}

KERNEL(mx_softmax, mx_softmax_args) {
    const mx_softmax_args *s = args;
    int workers = mx_workers_for(20.0 / LANES * s->outer * s->length * s->inner);
    if (s->inner == 1)
        mx_parallel(has_short_rows(s) ? short_rows : long_rows, s,
                    divided_up(s->outer, rows_per_part(s)), workers);
    else
        mx_parallel(columns, s,
                    divided_up(s->outer * divided_up(s->inner, LANES), vectors_per_part(s)),
                    workers);
    return MX_OK;
}
