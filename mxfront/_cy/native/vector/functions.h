/* Elementary functions of vectors, within a few units in the last place.
 *
 * NaN, infinities, overflow and underflow are as in NumPy. Each polynomial is a minimax fit, over
 * the range that its comment gives, for the relative error of the function's result.
 */
#ifndef MX_FUNCTIONS_H
#define MX_FUNCTIONS_H

#include <math.h>

#include "simd.h"

#define POLYNOMIAL(x, terms) polynomial(x, terms, sizeof terms / sizeof *terms)

/* The terms start with the highest power. */
INLINE vec polynomial(vec x, const float *terms, int count) {
    vec sum = splat(terms[0]);
    UNROLLED for (int i = 1; i < count; i++) sum = sum * x + terms[i];
    return sum;
}

INLINE vec abs_of(vec x) { return (vec)((ivec)x & INT32_MAX); }
INLINE vec with_sign_of(vec x, vec sign) {
    return (vec)((ivec)abs_of(x) | ((ivec)sign & INT32_MIN));
}

INLINE vec sqrt_of(vec x) {
#ifdef X86
    return X86(sqrt_ps)(x);
#else
    UNROLLED for (int i = 0; i < LANES; i++) x[i] = sqrtf(x[i]);
    return x;
#endif
}

#define LN2_HIGH 0.693145751953125f /* Short enough that its product with an exponent is exact. */
#define LN2_LOW 1.42860682e-6f
#define ROUNDER 0x1.8p23f /* Adding it rounds to a whole number, which the low bits then hold. */

/* 2^n, for a whole n from -126 to 127. One further down it is 0, and one further up infinity. */
INLINE vec two_to(vec n) {
    typedef uint32_t bits __attribute__((vector_size(sizeof(vec))));
    return (vec)((bits)(n + (ROUNDER + 127)) << 23);
}

/* Split exp(x) as 2^n * (1 + result). */
INLINE vec exp_fraction(vec x, vec *n) {
    static const float terms[] = {/* (exp(r) - 1 - r) / r^2, for |r| <= ln(2) / 2 */
        0.0013882515f, 0.008366538f, 0.0416672f, 0.16666543f, 0.49999997f};
    *n = (x * 1.44269504f + ROUNDER) - ROUNDER;
    vec r = (x - *n * LN2_HIGH) - *n * LN2_LOW;
    return r * r * POLYNOMIAL(r, terms) + r;
}

INLINE vec exp_of(vec x) {
    /* Reaching 0 by underflow would be slow, and masked scores are often -infinity. */
    ivec vanishes = x < -104.0f;
    vec n, fraction = exp_fraction(at_most((vec)(~vanishes & (ivec)x), splat(89)), &n) + 1;
#if LANES == 16
    vec result = _mm512_scalef_ps(fraction, n);
#else
    vec half = (n * 0.5f + ROUNDER) - ROUNDER; /* 2^n itself may be out of range. */
    vec result = fraction * two_to(half) * two_to(n - half);
#endif
    return (vec)(~vanishes & (ivec)result);
}

/* exp(x) - 1, for |x| <= 80. */
INLINE vec bounded_expm1(vec x) {
    vec n, fraction = exp_fraction(x, &n), scale = two_to(n);
    return fraction * scale + (scale - 1);
}

INLINE vec expm1_of(vec x) {
    vec bounded = bounded_expm1(at_most(at_least(x, splat(-20)), splat(80)));
    bounded = with_sign_of(bounded, x); /* -0 keeps its sign. */
    return any_lane(x > 80.0f) ? choose(x > 80.0f, exp_of(x), bounded) : bounded;
}

INLINE vec log_of(vec x) {
    static const float terms[] = {/* (log(1 + f) - f) / f^2, for 1 + f from sqrt(0.5) to sqrt(2) */
        -0.07620988f, 0.12904815f, -0.1324343f, 0.14181761f, -0.16609024f, 0.20001978f,
        -0.25001585f, 0.33333325f, -0.49999988f};
    const int32_t root_half = 0x3f3504f3;
    ivec subnormal = x < 0x1p-126f;
    ivec bits = (ivec)abs_of(choose(subnormal, x * 0x1p23f, x)) - root_half;
    vec n = __builtin_convertvector((bits >> 23) - (subnormal & 23), vec);
    vec f = (vec)((bits & 0x7fffff) + root_half) - 1;
    vec result = n * LN2_HIGH + (f * f * POLYNOMIAL(f, terms) + n * LN2_LOW + f);
    result = choose(x < INFINITY, result, x);
    return choose(x < 0.0f, splat(NAN), choose(x == 0.0f, splat(-INFINITY), result));
}

/* log(1 + x): the logarithm of the rounded sum, corrected by what the rounding lost. */
INLINE vec log1p_of(vec x) {
    vec sum = x + 1, lost = (x - (sum - 1)) / sum;
    vec result = log_of(sum) + choose(abs_of(lost) < 1.0f, lost, splat(0));
    return with_sign_of(result, x); /* -0 keeps its sign. */
}

INLINE vec sigmoid_of(vec x) {
    vec n, fraction = exp_fraction(at_most(at_least(-x, splat(-20)), splat(88.5f)), &n) + 1;
    return 1 / (1 + fraction * two_to(n)); /* At the upper bound, that power is infinity. */
}

INLINE vec tanh_of(vec x) {
    vec grown = bounded_expm1(at_most(abs_of(x), splat(10)) * 2);
    return with_sign_of(grown / (grown + 2), x);
}

INLINE vec erf_of(vec x) {
    static const float terms[] = {/* log(1 - erf(a)) / a, for a from 0 to 4 */
        9.256615e-06f, -0.000117644464f, 0.00063284853f, -0.0016670495f, 0.00016041896f,
        0.019153051f, -0.102777824f, -0.6366194f, -1.1283792f};
    vec a = at_most(abs_of(x), splat(4));
    return with_sign_of(bounded_expm1(a * POLYNOMIAL(a, terms)), x);
}

/* exp(-x^2 / 2), or 0 where that would be subnormal. Rounding x^2 makes the relative error grow to
 * about x^2 / 2 units. */
INLINE vec bell_of(vec x) {
    static const float terms[] = {/* 2^r, for |r| <= 1/2 */
        0.0013264724f, 0.009671513f, 0.055507336f, 0.24022242f, 0.693147f, 1};
    vec power = at_least(x * x * -0.72134752f, splat(-127));
    vec n = (power + (ROUNDER + 127)) - (ROUNDER + 127);
    return POLYNOMIAL(power - n, terms) * two_to(n);
}

/* The chance that a standard normal variable is above |x|, over `bell_of(x)`. */
INLINE vec tail_ratio_of(vec x) {
    static const float terms[] = {/* cdf(-a) * exp(a^2 / 2) / t, for a from 0 to 15 */
        0.024649331f, -0.14753819f, 0.28511104f, -0.1930245f, 0.19280908f, 0.036809947f,
        0.102731794f, 0.098662786f, 0.09978865f};
    vec t = 4 / (4 + abs_of(x));
    return t * POLYNOMIAL(t, terms);
}

/* The chance that it is below x. */
INLINE vec normal_cdf_of(vec x) {
    vec tail = tail_ratio_of(x) * bell_of(x);
    return choose(x < 0.0f, tail, 1 - tail);
}

#endif
