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
#ifdef __aarch64__
#include <arm_neon.h>
#endif
#ifdef __ARM_FEATURE_DOTPROD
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

#define APART static __attribute__((noinline)) /* For a loop that needs the registers to itself. */

enum { PAIR = 2 * LANES, VECTOR = 4 * LANES }; /* The shorts in a vector, and the bytes. */

typedef uint32_t words __attribute__((vector_size(VECTOR))); /* Sums may wrap on their way. */
typedef int16_t shorts __attribute__((vector_size(VECTOR)));
typedef uint8_t bytes __attribute__((vector_size(VECTOR)));
typedef uint8_t half __attribute__((vector_size(PAIR)));

typedef struct {
    vec first, second;
} pair;

typedef struct {
    words first, second;
} word_pair;

/* Read or write a vector or a word, at any address. */
#define READ(type, from) __extension__({ type x_; memcpy(&x_, from, sizeof x_); x_; })
#define WRITE(to, x) __extension__({ __typeof__(x) y_ = (x); memcpy(to, &y_, sizeof y_); })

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
INLINE words words_at(const uint8_t *from) {
    return (words)X86(cvtepu8_epi32)(READ(__m128i, from));
}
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

#ifdef X86
INLINE bytes greater_bytes(bytes a, bytes b) { return (bytes)X86(max_epu8)((native)a, (native)b); }
INLINE bytes lesser_bytes(bytes a, bytes b) { return (bytes)X86(min_epu8)((native)a, (native)b); }
#else
INLINE bytes greater_bytes(bytes a, bytes b) { return a ^ ((a ^ b) & (bytes)(b > a)); }
INLINE bytes lesser_bytes(bytes a, bytes b) { return a ^ ((a ^ b) & (bytes)(b < a)); }
#endif

INLINE half half_of(bytes x, const int which) {
#if LANES == 16
    return (half)(which ? _mm512_extracti64x4_epi64((native)x, 1)
                        : _mm512_castsi512_si256((native)x));
#elif LANES == 8
    return (half)(which ? _mm256_extracti128_si256((native)x, 1)
                        : _mm256_castsi256_si128((native)x));
#else
    typedef uint64_t halves __attribute__((vector_size(VECTOR)));
    return (half)((halves)x)[which];
#endif
}

/* Words of two unsigned shorts, from the bytes of `low` and `high`, which are flipped first. */
INLINE word_pair interleaved(const uint8_t *low, const uint8_t *high, uint8_t flip) {
#if LANES == 8
    __m128i a = (__m128i)(READ(half, low) ^ flip), b = (__m128i)(READ(half, high) ^ flip);
    return (word_pair){(words)unsigned_shorts((half)_mm_unpacklo_epi8(a, b)),
                       (words)unsigned_shorts((half)_mm_unpackhi_epi8(a, b))};
#else
    uint32_t flips = flip * 0x00010001u;
    return (word_pair){(words_at(low) | words_at(high) << 16) ^ flips,
                       (words_at(low + LANES) | words_at(high + LANES) << 16) ^ flips};
#endif
}

/* Round floats that are within 2^31 of 0, add `zero`, and return the nearest unsigned bytes. */
INLINE bytes rounded_bytes(pair a, pair b, int16_t zero) {
#if defined(X86)
    native first = X86(packs_epi32)(X86(cvtps_epi32)(a.first), X86(cvtps_epi32)(a.second));
    native second = X86(packs_epi32)(X86(cvtps_epi32)(b.first), X86(cvtps_epi32)(b.second));
    native zeros = X86(set1_epi16)(zero);
    native all = X86(packus_epi16)(X86(adds_epi16)(first, zeros), X86(adds_epi16)(second, zeros));
#if LANES == 16 /* Packing keeps to each 128 bits. */
    ivec order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    all = _mm512_permutexvar_epi32((native)order, all);
#elif LANES == 8
    all = _mm256_permutevar8x32_epi32(all, (native)(ivec){0, 4, 1, 5, 2, 6, 3, 7});
#endif
    return (bytes)all;
#elif defined(__aarch64__)
    pair pairs[] = {a, b};
    int16x8_t steps[2];
    UNROLLED for (int i = 0; i < 2; i++) {
        int32x4_t first = vcvtnq_s32_f32(pairs[i].first), second = vcvtnq_s32_f32(pairs[i].second);
        steps[i] = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(first), second), vdupq_n_s16(zero));
    }
    return (bytes)vqmovun_high_s16(vqmovun_s16(steps[0]), steps[1]);
#else
    vec parts[] = {a.first, a.second, b.first, b.second};
    bytes all;
    for (int i = 0; i < VECTOR; i++)
        all[i] = fminf(fmaxf(rintf(parts[i / LANES][i % LANES]) + zero, 0), 255);
    return all;
#endif
}

/* Dot products are in assembly, since from their intrinsics GCC makes two copies of each sum. */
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
#elif defined(__aarch64__)
    uint8x16_t parted = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
    uint8x16_t a = vqtbl1q_u8((uint8x16_t)data, parted);
    uint8x16_t b = vqtbl1q_u8((uint8x16_t)weights, parted);
    __asm__ volatile("smlal %0.4s, %1.4h, %2.4h\n\tsmlal2 %0.4s, %1.8h, %2.8h"
                     : "+&w"(sums) : "w"(a), "w"(b));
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
    __asm__("sdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(data), "w"(weights));
    return sums;
#elif HAS_PAIR_SUMS
    words pairs = (words)X86(maddubs_epi16)((native)data, (native)weights);
    return dot_shorts(sums, pairs, (words){0} + 0x00010001);
#else
    __builtin_unreachable();
#endif
}

/* Likewise, with one word of data for all lanes. */
INLINE words dot_one_word(words sums, uint32_t data, words weights) {
#ifdef __ARM_FEATURE_DOTPROD
    /* Volatile, or all of a tile's data is loaded first, and sums are spilt. */
    __asm__ volatile("sdot %0.4s, %1.16b, %2.4b[0]" : "+w"(sums) : "w"(weights), "w"(data));
    return sums;
#else
    return dot_bytes(sums, (words){0} + data, weights);
#endif
}

#endif
