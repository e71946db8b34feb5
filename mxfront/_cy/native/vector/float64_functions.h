/* Elementary functions of vectors of doubles, for ordinary arguments.
 *
 * Each `NAME_of` has a `NAME_takes`, which says in which lanes it is right. There it raises no
 * exception but inexact, and it always takes 1. The leading terms of each series are added up as
 * pairs, so a result is far less than half a unit off before its one last rounding. That makes it
 * exact wherever the true value is a double. Each polynomial is a minimax fit, over the range that
 * its comment gives, for the relative error of the function's result.
 */
#ifndef MX_FLOAT64_FUNCTIONS_H
#define MX_FLOAT64_FUNCTIONS_H

#include <float.h>

#include "pairs.h"

#define CONSTANT(high, low) ((pair){all(high), all(low)})
#define LN2 CONSTANT(0.6931471805599453, 2.3190468138462996e-17)
#define LOG2_E CONSTANT(1.4426950408889634, 2.0355273740931033e-17)
#define LOG10_E CONSTANT(0.4342944819032518, 1.098319650216765e-17)
#define HALF_PI CONSTANT(1.5707963267948966, 6.123233995736766e-17)
#define HALF_PI_REST -1.4973849048591698e-33
#define TWO_THIRDS CONSTANT(0.6666666666666666, 3.700743415417188e-17)
#define ROUNDER 0x1.8p52 /* Adding it rounds to a whole number, which the low bits then hold. */

/* Between these, no power of an argument that a series needs can underflow or overflow. */
#define TINY 0x1p-100
#define VAST 0x1p100

/* Whether x is from one positive bound up to another. Comparing bits raises nothing for NaN. */
INLINE dmask between(dvec x, double least, double limit) {
    dbits start = (dbits)all(least) + INT64_MIN; /* So that one signed comparison does. */
    return (dmask)((dbits)x - start) < (dmask)((dbits)all(limit) - start);
}

INLINE dmask is_zero(dvec x) { return (dmask)unsigned_of(x) == 0; }
INLINE dmask is_below(dvec x, double limit) {
    return between(unsigned_of(x), TINY, limit) | is_zero(x);
}

#define SERIES(x, terms) series(x, terms, sizeof terms / sizeof *terms)

/* The terms start with the highest power. The odd and even ones are added up side by side. */
INLINE dvec series(dvec x, const double *terms, int count) {
    dvec square = x * x, sums[2] = {all(terms[0]), all(terms[1])};
    UNROLLED for (int i = 2; i < count; i++)
        sums[i % 2] = fused(sums[i % 2], square, all(terms[i]));
    return fused(sums[count % 2], x, sums[1 - count % 2]);
}

/* Exponentials. */

/* exp(r + small), for |r| <= ln(2) / 2 and |small| < 2^-30. */
INLINE pair exp_near_zero(dvec r, dvec small) {
    static const double terms[] = {/* (exp(r) - 1 - r - r^2 / 2) / r^3 */
        2.092360669925497e-09, 2.5108124934846506e-08, 2.755724638722946e-07,
        2.7557247088039456e-06, 2.4801587354755905e-05, 0.00019841269882932576,
        0.0013888888888871043, 0.008333333333323072, 0.041666666666666685, 0.16666666666666674};
    pair line = ordered_sum(all(1), r), curve = product_added(r * 0.5, r, line.high);
    dvec rest = fused(r * r * r, SERIES(r, terms), line.low + curve.low);
    return (pair){curve.high, fused(small, curve.high + rest, rest)};
}

/* x * 2^n, where `shifted` is n + ROUNDER. */
INLINE dvec scaled(dvec x, dvec shifted) { return (dvec)((dbits)x + ((dbits)shifted << 52)); }

/* Split exp(x) as 2^n times the result, with `shifted` as n + ROUNDER. */
INLINE pair exp_split(pair x, dvec *shifted) {
    *shifted = fused(x.high, LOG2_E.high, all(ROUNDER));
    dvec n = *shifted - ROUNDER;
    return exp_near_zero(fused(-n, LN2.high, x.high), fused(-n, LN2.low, x.low));
}

INLINE dvec exp_of_pair(pair x) {
    dvec shifted, fraction = value_of(exp_split(x, &shifted));
    return scaled(fraction, shifted);
}

INLINE dmask exp_takes(dvec x) { return is_below(x, 708); }
INLINE dvec exp_of(dvec x) { return exp_of_pair(single(x)); }

INLINE dmask exp2_takes(dvec x) { return is_below(x, 1021); }
INLINE dvec exp2_of(dvec x) {
    dvec shifted = x + ROUNDER;
    pair r = times(single(x - (shifted - ROUNDER)), LN2);
    return scaled(value_of(exp_near_zero(r.high, r.low)), shifted);
}

/* exp(x) - 1, for |x| < 256. */
INLINE pair expm1_pair(dvec x) {
    dvec shifted;
    pair fraction = exp_split(single(x), &shifted);
    dvec scale = scaled(all(1), shifted);
    pair result = exact_sum(fraction.high * scale, all(-1));
    return (pair){result.high, fused(fraction.low, scale, result.low)};
}

INLINE dmask expm1_takes(dvec x) { return is_below(x, 256); }
INLINE dvec expm1_of(dvec x) { return flipped(unsigned_of(value_of(expm1_pair(x))), x); }

INLINE dmask tanh_takes(dvec x) { return is_below(x, DBL_MAX); }
INLINE dvec tanh_of(dvec x) {
    dvec a = unsigned_of(x);
    pair grown = tidied(expm1_pair(either(a < 20.0, a, all(20)) * 2));
    return flipped(value_of(over(grown, plus_small(exact_sum(grown.high, all(2)), grown.low))), x);
}

/* Logarithms and powers. */

/* Split a normal x above 0 as 2^n times the result, which is from sqrt(0.5) to sqrt(2). */
INLINE dvec log_split(dvec x, dvec *n) {
    const dbits one = (dbits)all(1), root_half = (dbits)all(0.7071067811865476);
    dbits biased = ((dbits)x + (one - root_half)) >> 52;
    *n = (dvec)(biased | (dbits)all(ROUNDER)) - (ROUNDER + 1023);
    return (dvec)((dbits)x + one - (biased << 52));
}

/* log(x), to 57 bits, or to 64 if `sharp`. For m near 1, it is 2 artanh((m - 1) / (m + 1)). */
INLINE pair log_pair(dvec x, bool sharp) {
    static const double terms[] = {/* (2 artanh(s) - 2 s) / s^3 in s^2, for |s| <= 0.1716 */
        0.14797507678964256, 0.1531390329671072, 0.1818356973544063, 0.22222198476133248,
        0.2857142874326039, 0.39999999999411107, 0.6666666666666735};
    static const double later_terms[] = {/* (2 artanh(s) - 2 s - 2 s^3 / 3) / s^5, likewise */
        0.131977473204035, 0.1325666919404227, 0.15386763513930599, 0.18181784237482093,
        0.22222222521348295, 0.2857142857009193, 0.4000000000000227};
    const double ln2_high = 0x1.62e42fefa38p-1; /* Its product with an exponent is exact. */
    dvec n, m = log_split(x, &n), f = m - 1, inverse = 2 / (m + 1);
    dvec twice = rounded(f * inverse), s = twice * 0.5; /* 2 s, and what it lacks. */
    dvec lost = fused(-s, f, f - twice) * inverse;
    pair z = exact_product(s, s), result = ordered_sum(n * ln2_high, twice);
    dvec low = fused(n, (LN2.high - ln2_high) + LN2.low, result.low);
    if (!sharp) return (pair){result.high, fused(s * z.high, SERIES(z.high, terms), low + lost)};

    pair cube = times(z, single(s));
    result = product_added(cube.high, TWO_THIRDS.high, result.high);
    low = fused(lost, fused(z.high, z.high + 1, all(1)), low + result.low);
    low = fused(cube.low, TWO_THIRDS.high, low);
    dvec later = fused(z.high, SERIES(z.high, later_terms), TWO_THIRDS.low);
    return (pair){result.high, fused(cube.high, later, low)};
}

INLINE dmask log_takes(dvec x) { return between(x, DBL_MIN, DBL_MAX); }
INLINE dvec log_of(dvec x) { return value_of(log_pair(x, false)); }

#define log2_takes log_takes
INLINE dvec log2_of(dvec x) { return value_of(times(log_pair(x, false), LOG2_E)); }

#define log10_takes log_takes
INLINE dvec log10_of(dvec x) { return value_of(times(log_pair(x, false), LOG10_E)); }

INLINE dmask log1p_takes(dvec x) { return between(x, TINY, VAST) | is_below(x, 1); }
INLINE dvec log1p_of(dvec x) {
    pair sum = exact_sum(x, all(1));
    dvec result = value_of(plus_small(log_pair(sum.high, false), sum.low / sum.high));
    return either(unsigned_of(x) < 0x1p-30, fused(x * x, all(-0.5), x), result);
}

/* The result must be well within range, and real. */
INLINE dmask power_takes(dvec x, dvec y) {
    dmask plain = log_takes(unsigned_of(x)) & is_below(y, VAST);
    dvec n, exponent = (dvec)(plain & (dmask)y);
    log_split(unsigned_of(x), &n);
    dmask is_whole = (exponent + ROUNDER) - ROUNDER == exponent;
    return plain & (unsigned_of(exponent) * (unsigned_of(n) + 0.5) < 1020.0) &
           (is_whole | ((dmask)x > 0));
}

INLINE dvec power_of(dvec x, dvec y) {
    dvec result = exp_of_pair(times(tidied(log_pair(unsigned_of(x), true)), single(y)));
    return flipped(result, (dvec)((dbits)x & ((dbits)(y + ROUNDER) << 63)));
}

/* x to a power of at most so many halves, which is the same in all lanes, by multiplying. */
enum { MOST_HALVES = 16 };

INLINE dmask low_power_takes(dvec x, dvec y) {
    int halves = (int)(y[0] * 2);
    return between(halves % 2 ? x : unsigned_of(x), TINY, VAST);
}

INLINE dvec low_power_of(dvec x, dvec y) {
    int halves = (int)(__builtin_fabs(y[0]) * 2);
    pair result = halves % 2 ? pair_root(single(x)) : single(x);
    for (int left = (halves - 1) / 2; left; left--) {
        pair next = exact_product(result.high, x);
        result = (pair){next.high, fused(result.low, x, next.low)};
    }
    return value_of(y[0] < 0 ? over(single(all(1)), result) : result);
}

INLINE dmask hypot_takes(dvec x, dvec y) {
    return is_below(x, VAST) & is_below(y, VAST) & ~(is_zero(x) & is_zero(y));
}

INLINE dvec hypot_of(dvec x, dvec y) {
    pair a = exact_product(x, x), b = exact_product(y, y);
    return value_of(pair_root(plus_small(exact_sum(a.high, b.high), a.low + b.low)));
}

/* Angles. */

/* An angle as a number of right angles, and the sine and cosine of what is left. */
typedef struct {
    dbits turns;
    pair sine, cosine;
} angle;

INLINE angle angle_of(dvec x) {
    static const double odd_terms[] = {/* (sin(r) - r + r^3 / 6) / r^5 in r^2, for |r| <= pi / 4 */
        -7.379671593112695e-13, 1.6054126468631238e-10, -2.505206960079996e-08,
        2.7557319069593458e-06, -0.00019841269840955856, 0.008333333333333038};
    static const double even_terms[] = {/* (cos(r) - 1 + r^2 / 2) / r^4, likewise */
        -1.135955945369028e-11, 2.0875721626168282e-09, -2.755731434067748e-07,
        2.480158728944354e-05, -0.0013888888888874064, 0.0416666666666666};
    dvec shifted = fused(x, 1 / HALF_PI.high, all(ROUNDER)), n = ROUNDER - shifted;
    pair second = exact_product(n, HALF_PI.low);
    pair left = ordered_sum(fused(n, HALF_PI.high, x), second.high);
    dvec r = left.high, small = fused(n, all(HALF_PI_REST), second.low) + left.low;

    dvec z = r * r, cube = r * z;
    pair sine = product_added(cube, all(-1.0 / 6), r), cosine = product_added(r * -0.5, r, all(1));
    sine.low = fused(cube * z, SERIES(z, odd_terms), fused(small, cosine.high, sine.low));
    cosine.low = fused(z * z, SERIES(z, even_terms), fused(-small, sine.high, cosine.low));
    return (angle){(dbits)shifted, sine, cosine};
}

/* The sine of an angle that is so many right angles larger. */
INLINE dvec sine_turned(angle a, int more) {
    dbits turns = a.turns + more;
    dvec result = either((turns & 1) == 0, value_of(a.sine), value_of(a.cosine));
    return flipped(result, (dvec)(turns << 62));
}

INLINE dmask sin_takes(dvec x) { return is_below(x, 0x1p30); }
INLINE dvec sin_of(dvec x) { return flipped(sine_turned(angle_of(unsigned_of(x)), 0), x); }

#define cos_takes sin_takes
INLINE dvec cos_of(dvec x) { return sine_turned(angle_of(x), 1); }

#define tan_takes sin_takes
INLINE dvec tan_of(dvec x) {
    angle a = angle_of(unsigned_of(x));
    dmask is_even = (a.turns & 1) == 0;
    pair top = either_pair(is_even, a.sine, opposite(a.cosine));
    return flipped(value_of(over(top, tidied(either_pair(is_even, a.cosine, a.sine)))), x);
}

#define arctan2_takes hypot_takes

/* The angle from the nearest axis or diagonal has a tangent of at most a half. */
INLINE dvec arctan2_of(dvec y, dvec x) {
    static const double terms[] = {/* (arctan(t) - t) / t^3 in t^2, for |t| <= 1 / 2 */
        -0.008364250048846993, 0.02365228806693573, -0.03711647871770485, 0.04589341275973275,
        -0.052299809430301, 0.05877800855194272, -0.06666222701658395, 0.07692277396289919,
        -0.09090907687793968, 0.1111111106921904, -0.14285714284974904, 0.19999999999993417,
        -0.33333333333333315};
    dvec up = unsigned_of(y), along = unsigned_of(x);
    dmask is_steep = up > along, is_left = (dmask)x < 0;
    dvec less = either(is_steep, along, up), more = either(is_steep, up, along);
    dmask is_diagonal = less + less > more;
    pair t = over(single(less - (dvec)(is_diagonal & (dmask)more)),
                  ordered_sum(more, (dvec)(is_diagonal & (dmask)less)));
    dvec z = t.high * t.high;
    t.low = fused(t.high * z, SERIES(z, terms), fused(-z, t.low, t.low));
    t = flipped_pair(t, (dvec)(is_steep ^ is_left));

    dvec turns = either(is_diagonal, all(0.5), (dvec)(is_steep & (dmask)all(1)));
    turns = either(is_left, 2 - turns, turns);
    pair result = ordered_sum(turns * HALF_PI.high, t.high); /* That product is exact. */
    return flipped(result.high + (fused(turns, HALF_PI.low, result.low) + t.low), y);
}

INLINE dmask arctan_takes(dvec x) { return is_below(x, VAST); }
INLINE dvec arctan_of(dvec x) { return arctan2_of(x, all(1)); }

#endif
