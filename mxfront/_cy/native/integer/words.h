/* Vectors of integers. A word is a lane's 32 bits, taken as four bytes or as two shorts.
 *
 * Every source in this folder is compiled for each instruction set, and again with that set's dot
 * products if it may have them. MX_BUILD names the result. All that differs between them is here.
 */
#ifndef MX_WORDS_H
#define MX_WORDS_H

#include "../vector/product.h"
#include "mx_integer.h"

#if defined(__AVX512VNNI__) || defined(__ARM_FEATURE_DOTPROD) || \
    (defined(MX_AVX_VNNI) && __has_include(<avxvnniintrin.h>))
#define HAS_DOTS 1
#else
#define HAS_DOTS 0
#endif
#if defined(X86) && LANES >= 8
#define HAS_PAIR_SUMS 1 /* Products of bytes, of which each two add up in a saturating short. */
#else
#define HAS_PAIR_SUMS 0
#endif
#ifdef __ARM_FEATURE_DOTPROD
#include <arm_neon.h>
#define DOTTED_FLIP 0x80 /* Turns unsigned data into what `dot_bytes` takes. */
#else
#define DOTTED_FLIP 0
#endif

/* The name of a function in this build, and the start of a public one: see EXPORTED. */
#define BUILT(name) JOINED(name, MX_BUILD)
#if !defined(MX_DISPATCHES)
#define PUBLIC(type, name, parameter) type BUILT(name)(const parameter *args)
#elif defined(MX_SEVERAL_ISAS)
#define PUBLIC(type, name, parameter)                                                       \
    typedef type name##_function(const parameter *);                                        \
    name##_function name##_baseline, name##_avx2, name##_avx2_dots, name##_avx512,          \
        name##_avx512_dots;                                                                 \
    type name(const parameter *args) {                                                      \
        static name##_function *const builds[][2] = {                                       \
            {name##_baseline}, {name##_avx2, name##_avx2_dots},                             \
            {name##_avx512, name##_avx512_dots}};                                           \
        return builds[mx_current_isa()][mx_has_dots()](args);                               \
    }                                                                                       \
    type name##_baseline(const parameter *args)
#elif defined(__aarch64__) && defined(__linux__)
#define PUBLIC(type, name, parameter)                                                       \
    type name##_baseline(const parameter *), name##_baseline_dots(const parameter *);       \
    type name(const parameter *args) {                                                      \
        return (mx_has_dots() ? name##_baseline_dots : name##_baseline)(args);              \
    }                                                                                       \
    type name##_baseline(const parameter *args)
#else
#define PUBLIC(type, name, parameter) type name(const parameter *args)
#endif

enum { PAIR = 2 * LANES, VECTOR = 4 * LANES }; /* The shorts in a vector, and the bytes. */

typedef uint32_t words __attribute__((vector_size(VECTOR))); /* Sums may wrap on their way. */
typedef int16_t shorts __attribute__((vector_size(VECTOR)));
typedef uint8_t bytes __attribute__((vector_size(VECTOR)));
typedef uint8_t half __attribute__((vector_size(PAIR)));

/* Read or write a vector or a word, at any address. */
#define READ(type, from) __extension__({ type x_; memcpy(&x_, from, sizeof x_); x_; })
#define WRITE(to, value) __extension__({ __typeof__(value) y_ = (value); memcpy(to, &y_, sizeof y_); })

/* Copy fewer bytes than a vector has, without a call. */
INLINE void copy_few(uint8_t *to, const uint8_t *from, mx_size count) {
    UNROLLED for (int bit = 5; bit >= 0; bit--)
        if (1 << bit < VECTOR && count >> bit & 1)
            memcpy(to, from, 1 << bit), to += 1 << bit, from += 1 << bit;
}

/* Return where `count` bytes can be read, of which only so many are `left` at `from`. */
INLINE const uint8_t *readable(const uint8_t *from, mx_size count, mx_size left, bytes *spare) {
    if (__builtin_expect(count <= left, 1)) return from;
    *spare = (bytes){0};
    copy_few((uint8_t *)spare, from, left);
    return (const uint8_t *)spare;
}

INLINE void write_some(uint8_t *to, half x, mx_size count) {
    if (count >= PAIR) {
        WRITE(to, x);
    } else {
        half copy = x;
        copy_few(to, (const uint8_t *)&copy, count);
    }
}

/* Widen unsigned bytes to words or to shorts, and signed ones to shorts. */
#if LANES == 16
INLINE words words_at(const uint8_t *from) { return (words)X86(cvtepu8_epi32)(READ(__m128i, from)); }
INLINE shorts unsigned_shorts(half x) { return (shorts)X86(cvtepu8_epi16)((__m256i)x); }
INLINE shorts signed_shorts(half x) { return (shorts)X86(cvtepi8_epi16)((__m256i)x); }
typedef __m512i native;
#elif LANES == 8
INLINE words words_at(const uint8_t *from) {
    return (words)X86(cvtepu8_epi32)(_mm_loadl_epi64((const __m128i *)from));
}
INLINE shorts unsigned_shorts(half x) { return (shorts)X86(cvtepu8_epi16)((__m128i)x); }
INLINE shorts signed_shorts(half x) { return (shorts)X86(cvtepi8_epi16)((__m128i)x); }
typedef __m256i native;
#else
INLINE shorts unsigned_shorts(half x) { return __builtin_convertvector(x, shorts); }
INLINE shorts signed_shorts(half x) {
    typedef int8_t signed_half __attribute__((vector_size(PAIR)));
    return __builtin_convertvector((signed_half)x, shorts);
}
INLINE words words_at(const uint8_t *from) {
    typedef uint16_t four __attribute__((vector_size(PAIR)));
    shorts wide = unsigned_shorts((half)(uint64_t)READ(uint32_t, from));
    return __builtin_convertvector(READ(four, &wide), words);
}
#ifdef X86
typedef __m128i native;
#endif
#endif

INLINE bytes greater_bytes(bytes a, bytes b) {
#ifdef X86
    return (bytes)X86(max_epu8)((native)a, (native)b);
#else
    return a ^ ((a ^ b) & (bytes)(b > a));
#endif
}

/* Round floats that are within 255 of 0, and return the low byte of each. */
INLINE half rounded_bytes(vec first, vec second) {
#if HAS_PAIR_SUMS
    native both = X86(packs_epi32)(X86(cvtps_epi32)(first), X86(cvtps_epi32)(second));
#if LANES == 16
    both = _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), both);
    return (half)_mm512_cvtepi16_epi8(both);
#else
    both = _mm256_shuffle_epi8(both, _mm256_set1_epi64x(0x0E0C0A0806040200));
    return (half)_mm_unpacklo_epi32(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1));
#endif
#else
    typedef uint32_t eight __attribute__((vector_size(2 * VECTOR)));
    vec both[2] = {first + 0x1.8p23f, second + 0x1.8p23f}; /* Here a float's last bit is 1. */
    eight whole;
    memcpy(&whole, both, sizeof whole);
    return __builtin_convertvector(__builtin_convertvector(whole, shorts), half);
#endif
}

/* VNNI is in assembly, since from its intrinsics GCC makes two copies of each sum. */
#if LANES == 16
#define VNNI(name, sums, a, b) __asm__(name " %2, %1, %0" : "+v"(sums) : "v"(a), "vm"(b))
#else
#define VNNI(name, sums, a, b) __asm__("%{vex%} " name " %2, %1, %0" : "+x"(sums) : "x"(a), "xm"(b))
#endif

/* Add to each sum the products of the two shorts in its words of `data` and `weights`. */
INLINE words dot_shorts(words sums, words data, words weights) {
#if defined(X86) && HAS_DOTS
    VNNI("vpdpwssd", sums, weights, data);
#elif defined(X86)
    sums += (words)X86(madd_epi16)((native)data, (native)weights);
    __asm__("" : "+v"(sums)); /* Or all of a tile's products are made first, and spilt. */
#else
    sums += (words)(((ivec)(data << 16) >> 16) * ((ivec)(weights << 16) >> 16));
    sums += (words)(((ivec)data >> 16) * ((ivec)weights >> 16));
#endif
    return sums;
}

/* Likewise for four bytes. The weights are signed. Without dots, see HAS_PAIR_SUMS. */
INLINE words dot_bytes(words sums, words data, words weights) {
#if defined(X86) && HAS_DOTS
    VNNI("vpdpbusd", sums, data, weights);
    return sums;
#elif HAS_DOTS
    return (words)vdotq_s32((int32x4_t)sums, (int8x16_t)data, (int8x16_t)weights);
#elif HAS_PAIR_SUMS
    words pairs = (words)X86(maddubs_epi16)((native)data, (native)weights);
    return dot_shorts(sums, pairs, (words){0} + 0x00010001);
#else
    __builtin_unreachable();
#endif
}

#endif
