/* A long row fills the lanes by itself. Otherwise each lane has a softmax of its own, for which
 * short rows are transposed. Each pass goes over a group of them, which hides the reductions. */
#include "softmax.h"

#include "mx_softmax.h"
#include "transpose.h"

enum {
    GROUP = 16,          /* The most rows, or vectors of columns, in a group. */
    GROUP_FLOATS = 2048, /* About those in a group of rows, which stays in the first cache. */
    RUN = 64,            /* Vectors that are added up apart, to keep a long sum accurate. */
    SHORT = 2 * LANES,   /* Shorter rows are transposed, */
    TURNED = 8 * LANES,  /* so many at a time. */
};

/* Some `lines`: rows that lie end to end, or else neighbouring columns with elements `step` apart.
 * `first` is the number of the first, among all. */
typedef struct {
    const float *data, *grad;
    float *out;
    mx_size first, lines, step;
} group;

typedef enum { PEAK, POWERS, DOT, RESULT } pass;

INLINE bool is_log(const mx_softmax_kind kind) {
    return kind == MX_LOG_SOFTMAX || kind == MX_PICKED;
}

/* What the passes have found for a row, or for a vector of columns. For a logarithm, `total` leaves
 * out the `peaks`, beside whose ones a small rest would be lost. */
typedef struct {
    vec limit, peak, total, factor;
    ivec peaks;
} facts;

/* Take `n` lanes through a pass, and return what it has `found` so far. */
INLINE vec visit(const pass now, const mx_softmax_kind kind, group g, facts f, float scale,
                 mx_size at, mx_size n, ivec is_valid, vec found, ivec *peaks) {
    const bool keeps_powers = kind == MX_SOFTMAX || kind == MX_PICKED_GRADIENT;
    vec x = load_some(now == RESULT && keeps_powers ? g.out + at : g.data + at, n), result;
    vec grad = kind >= MX_SOFTMAX_GRADIENT ? load_some(g.grad + at, n) : splat(0);
    /* Scaling after the subtraction leaves the peak at exactly 0. A NaN spreads through the sum. */
    vec score = choose(is_valid, x * copysignf(1, scale), splat(-INFINITY));
    vec shifted = (score - f.peak) * fabsf(scale);
    if (now == PEAK) return at_least(found, score);
    if (now == DOT) return found + (kind == MX_SOFTMAX_GRADIENT ? grad * x : grad);
    if (now == POWERS && is_log(kind)) {
        ivec is_peak = shifted == 0.0f;
        *peaks -= is_peak;
        return found + choose(is_peak, splat(0), raised_exp(shifted));
    }
    if (now == POWERS) result = raised_exp(shifted), found += result;
    else if (kind == MX_SOFTMAX) result = choose(is_valid, x * f.total, splat(0));
    else if (kind == MX_PICKED_GRADIENT) result = x * f.total * f.factor;
    else if (kind == MX_LOG_SOFTMAX) result = shifted - f.total;
    else if (kind == MX_SOFTMAX_GRADIENT) result = x * (grad - f.total);
    else result = grad - exp_of(x) * f.total;
    if (now == RESULT || keeps_powers) store_some(g.out + at, result, n);
    return found;
}

INLINE void note(const pass now, facts *f, vec found) {
    if (now == PEAK) f->peak = found;
    if (now == POWERS || now == DOT) f->total = found;
}

INLINE void along_rows(const pass now, const mx_softmax_kind kind, const mx_softmax_args *s,
                       group g, facts *all) {
    const mx_size whole = s->length, ahead = lesser(g.lines * whole, 8 * GROUP_FLOATS);
    const float scale = s->scale;
    for (mx_size r = 0; r < g.lines; r++) {
        const facts f = all[r];
        const bool is_limited = kind == MX_SOFTMAX && s->limits;
        mx_size at = r * whole, end = at + (is_limited ? below(f.limit[0], whole) : whole);
        vec total = splat(now == PEAK ? -INFINITY : 0);
        ivec peaks = {0};
        while (at < end) {
            vec found = now == PEAK ? total : splat(0);
            mx_size stop = now == PEAK || now == RESULT ? end : lesser(at + RUN * LANES, end);
            for (; at + LANES <= stop; at += LANES) {
                if (now == POWERS) __builtin_prefetch(g.data + at + ahead); /* Memory is idle. */
                found = visit(now, kind, g, f, scale, at, LANES, ~(ivec){0}, found, &peaks);
            }
            if (at < stop) {
                ivec is_valid = filled(splat(1), stop - at, 0) != 0;
                found = visit(now, kind, g, f, scale, at, stop - at, is_valid, found, &peaks);
                at = stop;
            }
            total = now == PEAK ? found : total + found;
        }
        note(now, all + r, now == PEAK ? lane_peak(total) : splat(lane_sum(total)));
        if (now == POWERS) all[r].peaks = peaks;
        if (now == RESULT && is_limited)
            memset(g.out + end, 0, ((r + 1) * whole - end) * sizeof(float));
    }
}

INLINE void along_columns(const pass now, const mx_softmax_kind kind, const mx_softmax_args *s,
                          group g, facts *all) {
    const mx_size length = s->length, vectors = divided_up(g.lines, LANES);
    const float scale = s->scale;
    const bool is_limited = kind == MX_SOFTMAX && s->limits;
    vec totals[GROUP], found[GROUP];
    for (mx_size v = 0; v < vectors; v++) totals[v] = found[v] = splat(now == PEAK ? -INFINITY : 0);
    for (mx_size i = 0; i < length; i++) {
        for (mx_size v = 0; v < vectors; v++) {
            mx_size at = i * g.step + v * LANES, n = g.lines - v * LANES;
            ivec is_valid = all[v].limit > (float)i, *peaks = &all[v].peaks;
            if (n >= LANES && !is_limited)
                found[v] = visit(now, kind, g, all[v], scale, at, LANES, ~(ivec){0}, found[v], peaks);
            else
                found[v] = visit(now, kind, g, all[v], scale, at, n, is_valid, found[v], peaks);
        }
        for (mx_size v = 0; now != PEAK && i % RUN == RUN - 1 && v < vectors; v++)
            totals[v] += found[v], found[v] = splat(0);
    }
    for (mx_size v = 0; v < vectors; v++)
        note(now, all + v, now == PEAK ? found[v] : totals[v] + found[v]);
}

/* Read a number for each line: a row's in all lanes, and each column's in its own. */
INLINE vec of_lines(const float *numbers, group g, mx_size i, const bool is_row) {
    numbers += g.first;
    return is_row ? splat(numbers[i]) : load_some(numbers + i * LANES, g.lines - i * LANES);
}

INLINE void through(const mx_softmax_kind kind, const bool is_row, const mx_softmax_args *s,
                    group g) {
#define ALONG(now) (is_row ? along_rows(now, kind, s, g, all) : along_columns(now, kind, s, g, all))
    const mx_size count = is_row ? g.lines : divided_up(g.lines, LANES);
    facts all[GROUP];
    for (mx_size i = 0; i < count; i++)
        all[i] = (facts){s->limits ? of_lines(s->limits, g, i, is_row) : splat(INFINITY)};
    if (kind >= MX_SOFTMAX_GRADIENT) ALONG(DOT);
    else ALONG(PEAK), ALONG(POWERS);
    for (mx_size i = 0; kind < MX_SOFTMAX_GRADIENT && i < count; i++) {
        vec peaks = __builtin_convertvector(all[i].peaks, vec), total = all[i].total;
        vec ties = (is_row ? splat(lane_sum(peaks)) : peaks) - 1;
        all[i].total = is_log(kind) ? log1p_of(total * LOWERING + ties) : 1 / total;
        if (kind == MX_PICKED_GRADIENT) all[i].factor = -of_lines(s->grad, g, i, is_row);
    }
    if (kind != MX_PICKED) ALONG(RESULT);
    for (mx_size i = 0; (kind == MX_PICKED || kind == MX_PICKED_GRADIENT) && i < g.lines; i++) {
        mx_size line = g.first + i, lane = is_row ? 0 : i % LANES;
        mx_size at = is_row ? i * s->length + s->picks[line] : s->picks[line] * g.step + i;
        const facts *f = all + (is_row ? i : i / LANES);
        if (kind == MX_PICKED) s->out[line] = g.data[at] - f->peak[lane] - f->total[lane];
        else g.out[at] += s->grad[line];
    }
}

static void through_rows(const mx_softmax_args *s, group g) {
    UNROLLED for (int kind = 0; kind <= MX_LOG_SOFTMAX_GRADIENT; kind++)
        if ((int)s->kind == kind) through(kind, true, s, g);
}

static void through_columns(const mx_softmax_args *s, group g) {
    UNROLLED for (int kind = 0; kind <= MX_LOG_SOFTMAX_GRADIENT; kind++)
        if ((int)s->kind == kind) through(kind, false, s, g);
}

typedef struct {
    const mx_softmax_args *s;
    mx_size lines, across; /* The most in a group; and for columns, the groups side by side. */
} job;

static void take_group(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_softmax_args *s = j->s;
    const bool is_row = s->inner == 1;
    mx_size outer = is_row ? index * j->lines : index / j->across, length = s->length;
    mx_size column = index % j->across * j->lines, at = outer * length * s->inner + column;
    group g = {s->data + at, s->kind >= MX_SOFTMAX_GRADIENT ? s->grad + at : NULL,
               s->kind == MX_PICKED ? NULL : s->out + at, outer * s->inner + column,
               lesser(j->lines, is_row ? s->outer - outer : s->inner - column), s->inner};
    if (!is_row) {
        through_columns(s, g);
    } else if (length >= SHORT) {
        through_rows(s, g);
    } else {
        float data[SHORT * TURNED], grad[SHORT * TURNED], out[SHORT * TURNED];
        transpose(data, TURNED, g.data, length, g.lines, length);
        if (g.grad) transpose(grad, TURNED, g.grad, length, g.lines, length);
        through_columns(s, (group){data, grad, out, g.first, g.lines, TURNED});
        if (g.out) transpose(g.out, length, out, TURNED, length, g.lines);
    }
}

KERNEL(mx_softmax, mx_softmax_args) {
    const mx_softmax_args *s = args;
    int workers = mx_workers_for(10.0 / LANES * s->outer * s->length * s->inner);
    job j = {s, s->length < SHORT ? TURNED : lesser(divided_up(GROUP_FLOATS, s->length), GROUP), 1};
    if (s->inner > 1) {
        mx_size share = divided_up(s->inner, divided_up(workers, s->outer));
        j.lines = lesser(rounded_up(share, 2 * LANES), GROUP * LANES);
        j.across = divided_up(s->inner, j.lines);
    }
    mx_size groups = s->inner > 1 ? s->outer * j.across : divided_up(s->outer, j.lines);
    mx_parallel(take_group, &j, groups, workers);
    return MX_OK;
}
