/* Vectors of floats, as wide as the instruction set that this file is compiled for.
 *
 * Every source in this folder is compiled once for each set, with MX_ISA as its name.
 */
#ifndef MX_SIMD_H
#define MX_SIMD_H

#include <stdint.h>
#include <string.h>

#include "mx_runtime.h"

#if defined(__AVX512F__)
#define LANES 16
#define REGISTERS 32
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#define LANES 8
#define REGISTERS 16
#define X86(name) _mm256_##name
#elif defined(__SSE2__)
#define LANES 4
#define REGISTERS 16
#define X86(name) _mm_##name
#else
#define LANES 4
#define REGISTERS 32
#endif

#ifdef X86
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

#define JOINED_(a, b) a##_##b
#define JOINED(a, b) JOINED_(a, b)
/* The name of a function in this build. */
#define OWN(name) JOINED(name, MX_ISA)

/* Starts the definition of a public function of one argument. The baseline build also defines the
 * function that callers link to, which passes the call on to the current instruction set's. */
#if !defined(MX_DISPATCHES)
#define EXPORTED(type, name, parameter) type OWN(name)(const parameter *args)
#elif !defined(MX_SEVERAL_ISAS)
#define EXPORTED(type, name, parameter) type name(const parameter *args)
#else
#define EXPORTED(type, name, parameter)                                                  \
    type name##_baseline(const parameter *), name##_avx2(const parameter *),             \
        name##_avx512(const parameter *);                                                \
    type name(const parameter *args) {                                                   \
        mx_isa isa = mx_current_isa();                                                   \
        return (isa == MX_AVX512 ? name##_avx512                                         \
                : isa == MX_AVX2 ? name##_avx2                                           \
                                 : name##_baseline)(args);                               \
    }                                                                                    \
    type name##_baseline(const parameter *args)
#endif
#define KERNEL(name, parameter) EXPORTED(int, name, parameter)

typedef float vec __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t ivec __attribute__((vector_size(LANES * sizeof(float)))); /* A comparison's type. */
typedef float loose_vec __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

INLINE mx_size lesser(mx_size a, mx_size b) { return a < b ? a : b; }
INLINE mx_size greater(mx_size a, mx_size b) { return a > b ? a : b; }
INLINE mx_size divided_up(mx_size a, mx_size b) { return (a + b - 1) / b; }
INLINE mx_size rounded_up(mx_size a, mx_size b) { return divided_up(a, b) * b; }

INLINE vec splat(float x) { return x - (vec){0}; }
INLINE vec load(const float *from) { return *(const loose_vec *)from; }
INLINE void store(float *to, vec x) { *(loose_vec *)to = x; }

#if LANES == 8
INLINE __m256i first_lanes(mx_size count) {
    return (__m256i)((ivec){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count);
}
#endif

/* Load the first `count` lanes, at least 1, or all if it is larger. The rest are 0. */
INLINE vec load_some(const float *from, mx_size count) {
    if (count >= LANES) return load(from);
#if LANES == 16 && !defined(__SANITIZE_ADDRESS__) /* It does not check masked accesses. */
    return _mm512_maskz_loadu_ps((1u << count) - 1, from);
#elif LANES == 8 && !defined(__SANITIZE_ADDRESS__)
    return _mm256_maskload_ps(from, first_lanes(count));
#else
    vec x = {0};
    memcpy(&x, from, count * sizeof(float));
    return x;
#endif
}

INLINE void store_some(float *to, vec x, mx_size count) {
    if (count >= LANES) {
        store(to, x);
        return;
    }
#if LANES == 16 && !defined(__SANITIZE_ADDRESS__)
    _mm512_mask_storeu_ps(to, (1u << count) - 1, x);
#elif LANES == 8 /* On AMD's processors a masked store takes several times as long. */
    __m128 rest = _mm256_castps256_ps128(x);
    if (count & 4) _mm_storeu_ps(to, rest), rest = _mm256_extractf128_ps(x, 1), to += 4;
    if (count & 2) memcpy(to, &rest, 2 * sizeof(float)), rest = _mm_movehl_ps(rest, rest), to += 2;
    if (count & 1) *to = rest[0];
#else
    memcpy(to, &x, count * sizeof(float));
#endif
}

INLINE vec choose(ivec mask, vec yes, vec no) {
    return (vec)((mask & (ivec)yes) | (~mask & (ivec)no));
}

/* Raise `x` to a bound, or lower it to one. Where either is NaN, the result is `x`. */
#ifdef X86
INLINE vec at_least(vec x, vec bound) { return X86(max_ps)(bound, x); }
INLINE vec at_most(vec x, vec bound) { return X86(min_ps)(bound, x); }
#else
INLINE vec at_least(vec x, vec bound) { return choose(bound > x, bound, x); }
INLINE vec at_most(vec x, vec bound) { return choose(bound < x, bound, x); }
#endif

INLINE vec magnitude(vec x) { return (vec)((ivec)x & INT32_MAX); }

/* Raise `peak`, which is not negative, to the magnitude of `x`, unless that is NaN. */
INLINE vec greater_magnitude(vec peak, vec x) { return at_least(peak, magnitude(x)); }

/* A comparison's result, as a bit for each lane. */
INLINE unsigned lane_bits(ivec mask) {
#if LANES == 16
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(X86)
    return X86(movemask_ps)((vec)mask);
#else
    return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
#endif
}

INLINE bool any_lane(ivec mask) { return lane_bits(mask); }

INLINE vec lane_peak(vec x) {
#if LANES == 16
    return splat(_mm512_reduce_max_ps(x));
#else
    float peak = x[0];
    UNROLLED for (int i = 1; i < LANES; i++) peak = x[i] > peak ? x[i] : peak;
    return splat(peak);
#endif
}

INLINE float lane_sum(vec x) {
    typedef float four __attribute__((vector_size(4 * sizeof(float))));
    union {
        vec whole;
        four parts[LANES / 4];
    } split = {x};
    UNROLLED for (int half = LANES / 8; half; half /= 2)
        UNROLLED for (int i = 0; i < half; i++) split.parts[i] += split.parts[i + half];
    four sums = split.parts[0];
    sums += (four){sums[2], sums[3], sums[2], sums[3]};
    return sums[0] + sums[1];
}

#endif
