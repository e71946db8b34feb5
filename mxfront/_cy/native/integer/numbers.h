/* Reading and writing mx_numbers as floats, two vectors at a time. */
#ifndef MX_NUMBERS_H
#define MX_NUMBERS_H

#include "words.h"

/* What makes the bytes unsigned, and their zero point after that. */
INLINE uint8_t flip_of(const mx_numbers *n) { return n->element == MX_SIGNED ? 0x80 : 0; }
INLINE int unsigned_zero(const mx_numbers *n) { return n->zero + flip_of(n); }

typedef struct {
    const void *values;
    mx_size size;
    bool is_real;
    words bits; /* These make a byte the float 2^23 + byte. */
    vec zero, scale;
} reader;

INLINE reader reader_of(const mx_numbers *n, mx_size size) {
    return (reader){n->values, size, n->element == MX_REAL, (words){0} + (0x4B000000u | flip_of(n)),
                    splat(0x1p23f + unsigned_zero(n)), splat(n->scale)};
}

INLINE pair load_pair(const float *from, mx_size count) {
    return (pair){load_some(from, count),
                  count > LANES ? load_some(from + LANES, count - LANES) : splat(0)};
}

/* Read `count` numbers, or all that a pair holds. The other lanes get any values. */
INLINE pair read_pair(const reader *r, mx_size at, mx_size count) {
    if (r->is_real) return load_pair((const float *)r->values + at, count);
    bytes spare;
    const uint8_t *from = readable((const uint8_t *)r->values + at, PAIR, r->size - at, &spare);
    return (pair){((vec)(words_at(from) ^ r->bits) - r->zero) * r->scale,
                  ((vec)(words_at(from + LANES) ^ r->bits) - r->zero) * r->scale};
}

typedef struct {
    void *values;
    bool is_real;
    uint8_t flip;
    int16_t zero;
    vec inverse, least, most; /* The bounds count steps from the zero point. */
} writer;

INLINE writer writer_of(const mx_numbers *n) {
    int zero = unsigned_zero(n);
    return (writer){n->values, n->element == MX_REAL, flip_of(n), zero,
                    splat(1 / n->scale), splat(-zero), splat(255 - zero)};
}

/* NaN becomes the least. */
INLINE vec bounded(const writer *w, vec x) { return at_most(at_least(w->least, x), w->most); }

INLINE pair clipped(pair x, float low, float high) {
    return (pair){at_most(at_least(x.first, splat(low)), splat(high)),
                  at_most(at_least(x.second, splat(low)), splat(high))};
}

/* Let a writer's bounds also apply some limits, if it can. NaN then counts as the lower one. */
INLINE bool take_limits(writer *w, float low, float high) {
    if (w->is_real || !(w->inverse[0] > 0 && w->inverse[0] < INFINITY)) return false;
    vec least = bounded(w, low * w->inverse);
    w->most = bounded(w, high * w->inverse), w->least = least;
    return true;
}

INLINE void write_steps(const writer *w, mx_size at, pair steps, mx_size count) {
    steps = (pair){bounded(w, steps.first), bounded(w, steps.second)};
    half x = half_of(rounded_bytes(steps, steps, w->zero), 0);
    write_some((uint8_t *)w->values + at, x ^ w->flip, count);
}

INLINE void write_pair(const writer *w, mx_size at, pair x, mx_size count) {
    if (w->is_real) {
        store_some((float *)w->values + at, x.first, count);
        if (count > LANES) store_some((float *)w->values + at + LANES, x.second, count - LANES);
    } else {
        write_steps(w, at, (pair){x.first * w->inverse, x.second * w->inverse}, count);
    }
}

INLINE pair plus(pair a, pair b) { return (pair){a.first + b.first, a.second + b.second}; }
INLINE pair times(pair a, pair b) { return (pair){a.first * b.first, a.second * b.second}; }

INLINE pair floats_of(words first, words second) {
    return (pair){__builtin_convertvector((ivec)first, vec),
                  __builtin_convertvector((ivec)second, vec)};
}

#endif
