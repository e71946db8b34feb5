/* Pairs of vectors of doubles, which carry twice the precision. Needs fused multiply-add. */
#ifndef MX_PAIRS_H
#define MX_PAIRS_H

#include "doubles.h"

INLINE dvec fused(dvec a, dvec b, dvec c) { return X86(fmadd_pd)(a, b, c); }

/* -x where the top bit of `sign` is set. */
INLINE dvec flipped(dvec x, dvec sign) { return (dvec)((dmask)x ^ ((dmask)sign & INT64_MIN)); }

/* A product that is rounded here: the compiler cannot fuse it with an addition. */
INLINE dvec rounded(dvec x) {
    __asm__("" : "+v"(x));
    return x;
}

/* The number high + low. The low part is much the smaller, though it may not be rounded away. */
typedef struct {
    dvec high, low;
} pair;

INLINE pair single(dvec x) { return (pair){x, all(0)}; }
INLINE dvec value_of(pair x) { return x.high + x.low; }
INLINE pair opposite(pair x) { return (pair){-x.high, -x.low}; }
INLINE pair flipped_pair(pair x, dvec sign) {
    return (pair){flipped(x.high, sign), flipped(x.low, sign)};
}
INLINE pair either_pair(dmask mask, pair yes, pair no) {
    return (pair){either(mask, yes.high, no.high), either(mask, yes.low, no.low)};
}

/* a + b exactly, if `a` is the larger or has no bit below the last of `b`. */
INLINE pair ordered_sum(dvec a, dvec b) {
    dvec high = a + b;
    return (pair){high, (a - high) + b};
}

INLINE pair exact_sum(dvec a, dvec b) {
    dvec high = a + b, from_b = high - a;
    return (pair){high, (a - (high - from_b)) + (b - from_b)};
}

INLINE pair exact_product(dvec a, dvec b) {
    dvec high = rounded(a * b);
    return (pair){high, fused(a, b, -high)};
}

/* a * b + c, if the product is at most half as large as `c`. */
INLINE pair product_added(dvec a, dvec b, dvec c) {
    dvec high = fused(a, b, c);
    return (pair){high, fused(a, b, c - high)};
}

INLINE pair plus_small(pair x, dvec small) { return (pair){x.high, x.low + small}; }

/* The same number, with a low part that is below the last bit of the high one. */
INLINE pair tidied(pair x) { return ordered_sum(x.high, x.low); }

/* `b` must be tidy. */
INLINE pair times(pair a, pair b) {
    pair result = exact_product(a.high, b.high);
    return (pair){result.high, fused(a.low, b.high, fused(a.high, b.low, result.low))};
}

/* `b` must be tidy. */
INLINE pair over(pair a, pair b) {
    dvec inverse = 1 / b.high, high = rounded(a.high * inverse);
    return (pair){high, fused(-high, b.low, fused(-high, b.high, a.high) + a.low) * inverse};
}

/* The square root of a tidy number above 0. */
INLINE pair pair_root(pair x) {
    dvec high = root_of(x.high);
    return (pair){high, (fused(-high, high, x.high) + x.low) / (high + high)};
}

#endif
