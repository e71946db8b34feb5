/* A row of the depthwise method for the common 3 x 3, with the weights in registers.
 *
 * Each column of the data is read once, and serves every output that is under way. The weight's
 * gradient goes the same way, with an output's gradient in the place of its sum.
 */
#include "depthwise.h"

enum { SEGMENT = 32 }; /* So many outputs' columns stay in the first cache for the next vector. */

typedef enum { STORES, STORES_LIMITED, STORES_SLOPED, CORRELATES } role;

/* One vector of filters, on its way along a segment. */
typedef struct {
    vec weights[3][3], column[3];
    const float *rows[3];
    mx_size steps[3]; /* A row of padding is one vector of zeros, with a step of 0. */
    mx_size x, width;
    float *out;
    mx_size out_step;
    const vec *bias, *limits;
    const float *slopes;
    upcoming next;
} window;

#define THRICE(i) UNROLLED for (int i = 0; i < 3; i++)

INLINE void read_column(window *w, const int lines) {
    if (__builtin_expect((size_t)w->x < (size_t)w->width, true))
        THRICE(i) w->column[i] = load(w->rows[i] + w->x * w->steps[i]);
    else
        THRICE(i) w->column[i] = splat(0);
    __builtin_prefetch((void *)w->next.data, 0, 2);
    w->x++, w->next.data += lines * sizeof(vec);
}

INLINE vec begun(const window *w, mx_size place, mx_size count, const role r) {
    if (r != CORRELATES) return *w->bias;
    return place < count ? load(w->out + place * w->out_step) : splat(0);
}

INLINE void use_column(window *w, int tap, vec *sum, const role r) {
    THRICE(i) {
        if (r == CORRELATES) w->weights[i][tap] += *sum * w->column[i];
        else *sum += w->weights[i][tap] * w->column[i];
    }
}

INLINE void end(window *w, mx_size place, vec sum, const role r) {
    if (r == STORES_SLOPED) sum = sloped(sum, load(w->slopes));
    if (r == STORES_LIMITED) sum = at_most(at_least(sum, w->limits[0]), w->limits[1]);
    if (r != CORRELATES) store(w->out + place * w->out_step, sum);
    __builtin_prefetch((void *)w->next.out, 0, 2);
    w->next.out += sizeof(vec);
}

INLINE void slide_by_one(window *w, mx_size count, const role r) {
    vec first = begun(w, 0, count, r), second = begun(w, 1, count, r);
    read_column(w, 0), use_column(w, 0, &first, r);
    read_column(w, 0), use_column(w, 1, &first, r), use_column(w, 0, &second, r);
    for (mx_size place = 0; place < count; place++) {
        read_column(w, 1), use_column(w, 2, &first, r), end(w, place, first, r);
        first = second, second = begun(w, place + 2, count, r);
        use_column(w, 1, &first, r), use_column(w, 0, &second, r);
    }
}

INLINE void slide_by_two(window *w, mx_size count, const role r) {
    read_column(w, 0);
    for (mx_size place = 0; place < count; place++) {
        vec sum = begun(w, place, count, r);
        use_column(w, 0, &sum, r);
        read_column(w, 2), use_column(w, 1, &sum, r);
        read_column(w, 2), use_column(w, 2, &sum, r), end(w, place, sum, r);
    }
}

/* Data that is spread out by two: an output has either the middle tap, or the other two. */
INLINE void slide_by_half(window *w, mx_size count, bool starts_odd) {
    read_column(w, 0);
    for (mx_size place = -starts_odd; place < count; place += 2) {
        vec outer = *w->bias, middle = *w->bias;
        if (place >= 0) {
            use_column(w, 0, &outer, STORES), read_column(w, 1), use_column(w, 2, &outer, STORES);
            end(w, place, outer, STORES);
        }
        use_column(w, 1, &middle, STORES);
        if (place + 1 < count) end(w, place + 1, middle, STORES);
    }
}

INLINE void set_up(window *w, const job *j, const line *own, mx_size c, const role r) {
    static const vec zeros;
    THRICE(i) {
        bool is_real = i < own->rows_end - own->rows;
        w->rows[i] = is_real ? j->args.data + own->rows[i].values + c : (const float *)&zeros;
        w->steps[i] = is_real ? j->pixel : 0;
        THRICE(k) w->weights[i][k] = splat(0);
        if (is_real && r != CORRELATES)
            THRICE(k)
                w->weights[i][k] = load(own->weights + own->rows[i].weights + k * j->width + c);
    }
}

INLINE void slide_row_as(const job *j, const line *own, const int halves, const role r) {
    const mx_convolution *s = &j->args.shape;
    const mx_epilogue *then = &j->args.then;
    const vec limits[] = {splat(then->low), splat(then->high)};
    bool is_deferred = r == STORES && (!is_simple(then) || then->slopes);
    mx_size rows = own->rows_end - own->rows, size = evened(s->x.places, SEGMENT);
    mx_size offsets[SEGMENT], filters = s->filters, width = j->width;
    vec sums[SEGMENT], bias = {0};
    window w = {.width = s->x.size, .out_step = is_deferred ? LANES : filters, .bias = &bias,
                .limits = limits, .next = upcoming_of(j, own)};
    for (mx_size i = 0; is_deferred && i < size; i++) offsets[i] = i * filters;
    for (mx_size first = 0; first < s->x.places; first += size) {
        mx_size count = lesser(size, s->x.places - first), at = own->at + first * filters;
        mx_size start = first * s->x.stride - s->x.before;
        for (mx_size c = 0; c + LANES <= filters; c += LANES) {
            set_up(&w, j, own, c, r);
            if (then->bias && !is_deferred) bias = load(then->bias + c);
            if (r == STORES_SLOPED) w.slopes = then->slopes + c;
            w.out = is_deferred ? (float *)sums : j->args.out + at + c;
            w.x = halves == 1 ? (start + (start & 1)) / 2 : start;
            if (halves == 1) slide_by_half(&w, count, start & 1);
            if (halves == 2) slide_by_one(&w, count, r);
            if (halves == 4) slide_by_two(&w, count, r);
            if (is_deferred)
                finish_column(then, j->args.out, sums, count, offsets, at + c, c, LANES);
            THRICE(i) if (r == CORRELATES && i < rows) THRICE(k) {
                float *to = own->weights + own->rows[i].weights + k * width + c;
                store(to, load(to) + w.weights[i][k]);
            }
        }
    }
}

INLINE void slide_row_by(const job *j, const line *own, const int halves) {
    const mx_epilogue *then = &j->args.then;
    bool has_limits = then->low != -INFINITY || then->high != INFINITY;
    if (j->sums)
        slide_row_as(j, own, halves, CORRELATES);
    else if (is_simple(then) && has_limits && !then->slopes)
        slide_row_as(j, own, halves, STORES_LIMITED);
    else if (is_simple(then) && !has_limits && then->slopes)
        slide_row_as(j, own, halves, STORES_SLOPED);
    else
        slide_row_as(j, own, halves, STORES);
}

void slide_row(const job *j, const line *own) {
    if (j->spread[2] == 2)
        slide_row_as(j, own, 1, STORES);
    else if (j->args.shape.x.stride == 1)
        slide_row_by(j, own, 2);
    else
        slide_row_by(j, own, 4);
}
