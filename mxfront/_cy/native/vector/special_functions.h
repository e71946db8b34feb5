/* The rest of the elementwise table's functions, on the terms of `functions.h`.
 *
 * Those that would lose digits in floats work in doubles, half a vector at a time. Arguments that
 * programs seldom have go to the C library, one by one.
 */
#ifndef MX_SPECIAL_FUNCTIONS_H
#define MX_SPECIAL_FUNCTIONS_H

#include "doubles.h"
#include "functions.h"

static __attribute__((noinline, cold)) vec one_by_one(vec result, ivec rare, vec x, vec y,
                                                      float (*unary)(float),
                                                      float (*binary)(float, float)) {
    for (int i = 0; i < LANES; i++)
        if (rare[i]) result[i] = unary ? unary(x[i]) : binary(x[i], y[i]);
    return result;
}

/* `result`, with the `rare` lanes replaced by a function of `x`. */
INLINE vec unless(ivec rare, float (*function)(float), vec x, vec result) {
    return any_lane(rare) ? one_by_one(result, rare, x, x, function, NULL) : result;
}

INLINE vec negated_by(ivec sign_bit, vec x) { return (vec)((ivec)x ^ (sign_bit & INT32_MIN)); }

/* Rounding. From 2^23 on, every float is whole. */

INLINE vec trunc_of(vec x) {
    vec size = abs_of(x), whole = (size + 0x1p23f) - 0x1p23f;
    whole -= (vec)((whole > size) & (ivec)splat(1));
    return with_sign_of(choose(size < 0x1p23f, whole, size), x);
}

INLINE vec floor_of(vec x) {
    vec whole = trunc_of(x);
    return whole - (vec)((whole > x) & (ivec)splat(1));
}

INLINE vec ceil_of(vec x) { return -floor_of(-x); }

/* Halves go away from zero. */
INLINE vec round_of(vec x) {
    vec whole = trunc_of(x);
    return choose(abs_of(x - whole) >= 0.5f, whole + with_sign_of(splat(1), x), whole);
}

/* Halves go down. */
INLINE vec rint_of(vec x) {
    vec below = floor_of(x), above = ceil_of(x);
    return choose(x - below <= above - x, below, above);
}

/* In doubles, to about 1e-11. */

INLINE dvec half_of(vec x, int half) { return widened(x).halves[half]; }

INLINE vec narrowed(dvec low, dvec high) {
#if LANES == 16
    __m512 first = _mm512_castps256_ps512(_mm512_cvtpd_ps(low));
    return _mm512_insertf32x8(first, _mm512_cvtpd_ps(high), 1);
#elif LANES == 8
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
#else
    return (vec){low[0], low[1], high[0], high[1]};
#endif
}

#define IN_DOUBLES(function, x, y) \
    narrowed(function(half_of(x, 0), half_of(y, 0)), function(half_of(x, 1), half_of(y, 1)))

/* For a positive, normal x. */
INLINE dvec wide_log(dvec x) {
    const uint64_t root_half = 0x3fe6a09e667f3bcd, one = 0x3ff0000000000000;
    dbits biased = ((dbits)x + (one - root_half)) >> 52;
    dvec n = (dvec)(biased | (dbits)all(0x1p52)) - (0x1p52 + 1023);
    dvec m = (dvec)((dbits)x - (biased << 52) + one);
    dvec s = (m - 1) / (m + 1), square = s * s, sum = all(2.0 / 13); /* log(m) is 2 artanh(s). */
    UNROLLED for (int k = 11; k > 0; k -= 2) sum = sum * square + 2.0 / k;
    return n * M_LN2 + s * sum;
}

/* For |x| up to 700. */
INLINE dvec wide_exp(dvec x) {
    const double rounder = 0x1.8p52 + 1023;
    dvec shifted = x * M_LOG2E + rounder, r = x - (shifted - rounder) * M_LN2;
    double term = 1.0 / 362880;
    dvec sum = all(term);
    UNROLLED for (int k = 9; k > 0; k--) sum = sum * r + (term *= k);
    return sum * (dvec)((dbits)shifted << 52);
}

/* Give a logarithm of |x| its special values. */
INLINE vec logarithm(vec x, vec ordinary) {
    vec result = choose(x == 0.0f, splat(-INFINITY), choose(x < INFINITY, ordinary, x));
    return choose(x < 0.0f, splat(NAN), result);
}

INLINE dvec wide_log2(dvec x, dvec unused) { return wide_log(x) * M_LOG2E; }
INLINE dvec wide_log10(dvec x, dvec unused) { return wide_log(x) * M_LOG10E; }
INLINE vec log2_of(vec x) { return logarithm(x, IN_DOUBLES(wide_log2, abs_of(x), x)); }
INLINE vec log10_of(vec x) { return logarithm(x, IN_DOUBLES(wide_log10, abs_of(x), x)); }

/* Powers and remainders. */

INLINE dvec wide_power(dvec x, dvec y) {
    dvec exponent = y * wide_log(x);
    exponent = either(exponent < 200.0, exponent, all(200));
    return wide_exp(either(exponent > -200.0, exponent, all(-200)));
}

INLINE vec power_of(vec x, vec y) {
    vec size = abs_of(x), result = IN_DOUBLES(wide_power, size, y);
    if (any_lane(x <= 0.0f)) {
        ivec is_whole = trunc_of(y) == y, is_odd = is_whole & (trunc_of(y * 0.5f) != y * 0.5f);
        result = negated_by((ivec)x & is_odd, choose(x == 0.0f, splat(0), result));
        result = choose((x < 0.0f) & ~is_whole, splat(NAN), result);
    }
    ivec rare = ~(size < INFINITY) | ~(abs_of(y) < INFINITY) | ((x == 0.0f) & (y <= 0.0f));
    return any_lane(rare) ? one_by_one(result, rare, x, y, NULL, powf) : result;
}

INLINE vec cbrt_of(vec x) {
    /* A third of the exponent is within 6%. Halley's step and then Newton's do the rest. */
    vec a = abs_of(x), bits = __builtin_convertvector((ivec)a, vec);
    vec y = (vec)__builtin_convertvector(bits * (1.0f / 3) + 0x3f800000 * (2.0f / 3), ivec);
    vec cube = y * y * y;
    y *= (cube + 2 * a) / (2 * cube + a);
    y -= (y - a / (y * y)) * (1.0f / 3);
    ivec rare = ~(a < 1e30f) | ((a < 1e-30f) & (a != 0.0f));
    return unless(rare, cbrtf, x, choose(a == 0.0f, x, with_sign_of(y, x)));
}

INLINE vec hypot_of(vec x, vec y) {
    vec sum = x * x + y * y;
    ivec rare = ~(sum < INFINITY) | ((sum < 1e-30f) & ((x != 0.0f) | (y != 0.0f)));
    return any_lane(rare) ? one_by_one(sqrt_of(sum), rare, x, y, NULL, hypotf) : sqrt_of(sum);
}

static float any_remainder(float x, float y) {
    float rest = fmodf(x, y);
    return !rest ? copysignf(0, y) : (rest < 0) != (y < 0) ? rest + y : rest;
}

INLINE dvec wide_remainder(dvec x, dvec y, dvec times) {
    dvec rest = x - times * y; /* Exact; but rounding the quotient may have made it one too many. */
    return rest + (dvec)((rest * y < 0.0) & (dmask)y);
}

/* It has the sign of the divisor. */
INLINE vec remainder_of(vec x, vec y) {
    vec times = floor_of(x / y);
    vec rest = narrowed(wide_remainder(half_of(x, 0), half_of(y, 0), half_of(times, 0)),
                        wide_remainder(half_of(x, 1), half_of(y, 1), half_of(times, 1)));
    ivec rare = ~(abs_of(times) < 0x1p22f) | (abs_of(y) == INFINITY);
    rest = with_sign_of(rest, y);
    return any_lane(rare) ? one_by_one(rest, rare, x, y, NULL, any_remainder) : rest;
}

/* Trigonometry. */

typedef struct {
    vec sine, cosine; /* Of what is left of the angle. */
    ivec is_odd, is_behind; /* The number of quarter turns; it is 2 or 3 more than whole turns. */
    ivec is_rare;
} angle;

INLINE dvec less_quarters(dvec x, dvec n) {
    return (x - n * 0x1.921fb544p0) - n * 6.077100506506192e-11; /* The first product is exact. */
}

INLINE angle angle_of(vec x) {
    static const float sines[] = {/* (sin(r) - r) / r^3 in r^2, for |r| <= 0.8 */
        -0.00019503069f, 0.008332071f, -0.16666654f};
    static const float cosines[] = {/* (cos(r) - 1) / r^2, likewise */
        2.4367702e-05f, -0.001388651f, 0.041666616f, -0.5f};
    vec size = abs_of(x), shifted = size * (float)M_2_PI + ROUNDER;
    vec r = IN_DOUBLES(less_quarters, size, shifted - ROUNDER), square = r * r;
    ivec turns = (ivec)shifted;
    return (angle){r + r * square * POLYNOMIAL(square, sines),
                   1 + square * POLYNOMIAL(square, cosines), (turns & 1) != 0, (turns & 2) != 0,
                   size > 1e5f};
}

INLINE vec sin_of(vec x) {
    angle a = angle_of(x);
    vec result = negated_by(a.is_behind ^ (ivec)x, choose(a.is_odd, a.cosine, a.sine));
    return unless(a.is_rare, sinf, x, result);
}

INLINE vec cos_of(vec x) {
    angle a = angle_of(x);
    vec result = negated_by(a.is_behind ^ a.is_odd, choose(a.is_odd, a.sine, a.cosine));
    return unless(a.is_rare, cosf, x, result);
}

INLINE vec tan_of(vec x) {
    angle a = angle_of(x);
    vec ratio = choose(a.is_odd, a.cosine, a.sine) / choose(a.is_odd, a.sine, a.cosine);
    return unless(a.is_rare, tanf, x, negated_by(a.is_odd ^ (ivec)x, ratio));
}

INLINE vec arctan_of(vec x) {
    static const float terms[] = {/* (arctan(t) - t) / t^3 in t^2, for t from 0 to 1 */
        0.0029206804f, -0.016367882f, 0.04321179f, -0.07552209f, 0.10666002f, -0.14211054f,
        0.19993773f, -0.33333153f};
    vec size = abs_of(x), t = at_most(size, 1 / size), square = t * t;
    vec near = t + t * square * POLYNOMIAL(square, terms);
    return with_sign_of(choose(size > 1.0f, (float)M_PI_2 - near, near), x);
}

/* The arcsine of a size up to 1/2. Of a greater one, half of its arccosine. */
INLINE vec least_arc(vec size) {
    static const float terms[] = {/* (arcsin(t) - t) / t^3 in t^2, for t from 0 to 1/2 */
        0.042166166f, 0.024179604f, 0.045470357f, 0.074952975f, 0.16666752f};
    vec square = choose(size > 0.5f, (1 - size) * 0.5f, size * size);
    vec t = choose(size > 0.5f, sqrt_of(square), size);
    return t + t * square * POLYNOMIAL(square, terms);
}

INLINE vec arcsin_of(vec x) {
    vec arc = least_arc(abs_of(x));
    return with_sign_of(choose(abs_of(x) > 0.5f, (float)M_PI_2 - 2 * arc, arc), x);
}

INLINE vec arccos_of(vec x) {
    vec arc = least_arc(abs_of(x)), outer = choose(x < 0.0f, (float)M_PI - 2 * arc, 2 * arc);
    return choose(abs_of(x) > 0.5f, outer, (float)M_PI_2 - with_sign_of(arc, x));
}

/* Hyperbolic functions. */

INLINE vec sinh_of(vec x) {
    vec grown = bounded_expm1(at_most(abs_of(x), splat(80)));
    vec result = with_sign_of((grown + grown / (grown + 1)) * 0.5f, x);
    return unless(abs_of(x) > 80.0f, sinhf, x, result);
}

INLINE vec cosh_of(vec x) {
    vec grown = bounded_expm1(at_most(abs_of(x), splat(80))) + 1;
    return unless(abs_of(x) > 80.0f, coshf, x, grown * 0.5f + 0.5f / grown);
}

INLINE vec arcsinh_of(vec x) {
    vec size = abs_of(x), result = log1p_of(size + x * x / (1 + sqrt_of(1 + x * x)));
    return unless(size > 1e18f, asinhf, x, with_sign_of(result, x));
}

INLINE vec arccosh_of(vec x) {
    vec result = log1p_of((x - 1) + sqrt_of((x - 1) * (x + 1)));
    return unless(x > 1e18f, acoshf, x, choose(x < 1.0f, splat(NAN), result));
}

INLINE vec arctanh_of(vec x) {
    return with_sign_of(log1p_of(2 * abs_of(x) / (1 - abs_of(x))) * 0.5f, x);
}

/* Statistics. */

INLINE vec erfinv_of(vec x) {
    static const float middle[] = {/* erfinv(x) / x in w - 2, for w = -log(1 - x^2) up to 4 */
        1.812675e-07f, -4.3450787e-06f, 8.11157e-06f, 0.00021465539f, -0.0016929411f,
        -0.0019671556f, 0.2497684f, 1.3772151f};
    static const float tail[] = {/* The same in sqrt(w) - 3, for w from 4 to 16 */
        0.000119023134f, -0.00032435445f, -5.0496437e-05f, 0.0015022246f, -0.0036065634f,
        0.0056807115f, -0.0076343995f, 0.009446036f, 1.0016748f, 2.8329768f};
    vec w = -log_of((1 - x) * (1 + x)), ratio = POLYNOMIAL(w - 2, middle);
    if (any_lane(w > 4.0f)) ratio = choose(w > 4.0f, POLYNOMIAL(sqrt_of(w) - 3, tail), ratio);
    return x * choose(w == INFINITY, w, ratio);
}

static float any_gammaln(float x) { return isinf(x) ? x : lgammaf(x); }

INLINE vec gammaln_of(vec x) {
    static const float terms[] = {/* gammaln(z) / (z - 1) / (z - 2) in t, for z from 1 to 8 */
        0.09440868f, -0.08412136f, 0.028038638f, -0.049198203f, 0.062019266f, -0.079812884f,
        0.07852545f, -0.123804845f, 0.12256031f, -0.35080987f, 0.3465736f};
    ivec is_small = x < 1.0f; /* Then it is gammaln(x + 1) - log(x). */
    vec log = log_of(x), z = choose(is_small, x + 1, x), t = (z - 3) / (z + 3), u = 1 / x;
    vec near = (x - 1) * choose(is_small, x, x - 2) * POLYNOMIAL(t, terms);
    vec far = (x - 0.5f) * (log - 1) + (0.41893853f + u * (1.0f / 12 - u * u * (1.0f / 360)));
    vec result = choose(x < 8.0f, near - (vec)(is_small & (ivec)log), far);
    return unless(x < 0.0f, any_gammaln, x, result);
}

enum { SHIFT = 6 }; /* From here on, Stirling's series serves. */

INLINE dvec wide_gamma(dvec x, dvec unused) {
    dvec z = x + (double)SHIFT, u = 1 / z, v = u * u, product = x;
    UNROLLED for (int k = 1; k < SHIFT; k++) product *= x + (double)k;
    dvec series = u * (1.0 / 12 - v * (1.0 / 360 - v * (1.0 / 1260 - v * (1.0 / 1680))));
    return wide_exp((z - 0.5) * wide_log(z) - z + series) * 2.5066282746310002 / product;
}

INLINE vec gamma_of(vec x) {
    return unless(x < 0.0f, tgammaf, x, IN_DOUBLES(wide_gamma, at_most(x, splat(40)), x));
}

INLINE dvec wide_digamma(dvec x, dvec unused) {
    dvec z = x + (double)SHIFT, u = 1 / z, v = u * u, product = x, slope = all(1);
    UNROLLED for (int k = 1; k < SHIFT; k++)
        slope = slope * (x + (double)k) + product, product *= x + (double)k;
    dvec series = 1.0 / 12 - v * (1.0 / 120 - v * (1.0 / 252 - v * (1.0 / 240 - v * (1.0 / 132))));
    return wide_log(z) - u * 0.5 - v * series - slope / product;
}

static float any_digamma(float x) {
    if (x > 0) return x;
    double fraction = (double)x - rintf(x);
    return fraction ? wide_digamma(all(1.0 - x), all(0))[0] - M_PI / tan(M_PI * fraction) : NAN;
}

INLINE vec digamma_of(vec x) {
    return unless((x < 0.0f) | (x == INFINITY), any_digamma, x, IN_DOUBLES(wide_digamma, x, x));
}

/* Activations. */

INLINE vec leak_of(vec x, vec passed, vec slope) {
    return passed * choose(x > 0.0f, splat(1), slope);
}

INLINE vec elu_of(vec x, vec alpha) {
    vec below = at_most(at_least(x, splat(-20)), splat(0));
    return at_least(x, splat(0)) + alpha * bounded_expm1(below);
}

INLINE vec softrelu_of(vec x) {
    static const float terms[] = {/* log(1 + e) / e, for e from 0 to 1 */
        0.005364739f, -0.03006545f, 0.079203986f, -0.13753755f, 0.19153634f, -0.24857157f,
        0.3332132f, -0.49999648f, 1};
    vec n, fraction = exp_fraction(at_least(-abs_of(x), splat(-88)), &n), scale = two_to(n);
    vec e = fraction * scale + scale;
    return at_least(x, splat(0)) + e * POLYNOMIAL(e, terms);
}

INLINE vec gelu_of(vec x) { return x * normal_cdf_of(x); }

INLINE vec gelu_slope_of(vec x) {
    vec below = (tail_ratio_of(x) - abs_of(x) * 0.39894228f) * bell_of(x);
    return choose(x < 0.0f, below, 1 - below);
}

#endif
