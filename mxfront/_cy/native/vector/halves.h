/* Reading and writing float16 as vectors of floats. `count` is as for `load_some`. */
#ifndef MX_HALVES_H
#define MX_HALVES_H

#include "simd.h"

typedef uint16_t hvec __attribute__((vector_size(LANES * sizeof(uint16_t))));

/* Every processor with AVX2 has instructions for this, though the compiler is not told so. */
#if defined(X86) && LANES > 4

INLINE vec from_halves(hvec stored) {
    vec x;
    __asm__("vcvtph2ps %1, %0" : "=v"(x) : "v"(stored));
    return x;
}

INLINE hvec to_halves(vec x) {
    hvec stored;
    __asm__("vcvtps2ph $0, %1, %0" : "=v"(stored) : "v"(x));
    return stored;
}

#else

enum { REBIAS = (127 - 15) << 23 }; /* From one type's exponent to the other's. */

INLINE vec from_halves(hvec stored) {
    ivec bits = __builtin_convertvector(stored, ivec), size = bits & 0x7fff;
    ivec normal = (size << 13) + REBIAS + ((size >= 0x7c00) & REBIAS);
    vec x = choose(size < 0x400, __builtin_convertvector(size, vec) * 0x1p-24f, (vec)normal);
    return (vec)((ivec)x | ((bits > 0x7fff) & INT32_MIN));
}

INLINE hvec to_halves(vec x) {
    vec size = magnitude(x);
    ivec finite = (ivec)at_most(splat(65536), size); /* NaN becomes infinity here. */
    ivec normal = (finite - REBIAS + 0xfff + ((finite >> 13) & 1)) >> 13;
    ivec tiny = (ivec)(size + 0.5f) - (ivec)splat(0.5f); /* The sum's last place is 2^-24. */
    ivec bits = (ivec)choose(size < 0x1p-14f, (vec)tiny, (vec)normal);
    bits |= ((x != x) & 0x200) | (((ivec)x < 0) & 0x8000);
    return __builtin_convertvector(bits, hvec);
}

#endif

INLINE vec load_halves(const uint16_t *from, mx_size count) {
    hvec stored = {0};
    if (count >= LANES) memcpy(&stored, from, sizeof stored);
    else memcpy(&stored, from, count * sizeof *from);
    return from_halves(stored);
}

/* It rounds to the nearest, and a tie to the even one. */
INLINE void store_halves(uint16_t *to, vec x, mx_size count) {
    hvec stored = to_halves(x);
    if (count >= LANES) memcpy(to, &stored, sizeof stored);
    else memcpy(to, &stored, count * sizeof *to);
}

#endif
