/* Vectors of doubles, and adding up vectors of floats in them. */
#ifndef MX_DOUBLES_H
#define MX_DOUBLES_H

#include <math.h>

#include "simd.h"

enum { DOUBLES = LANES / 2 };

typedef double dvec __attribute__((vector_size(sizeof(vec))));
typedef int64_t dmask __attribute__((vector_size(sizeof(vec)))); /* A comparison's type. */
typedef uint64_t dbits __attribute__((vector_size(sizeof(vec))));

INLINE dvec all(double x) { return x - (dvec){0}; }
INLINE dvec load_doubles(const double *from) { return (dvec)load((const float *)from); }
INLINE dvec unsigned_of(dvec x) { return (dvec)((dmask)x & INT64_MAX); }

INLINE dvec either(dmask mask, dvec yes, dvec no) {
    return (dvec)((mask & (dmask)yes) | (~mask & (dmask)no));
}

INLINE dvec root_of(dvec x) {
#ifdef X86
    return X86(sqrt_pd)(x);
#else
    UNROLLED for (int i = 0; i < DOUBLES; i++) x[i] = sqrt(x[i]);
    return x;
#endif
}

typedef union {
    dvec halves[2];
    double lanes[LANES];
} sums;

INLINE sums widened(vec x) {
#if LANES == 16
    return (sums){{_mm512_cvtps_pd(_mm512_castps512_ps256(x)),
                   _mm512_cvtps_pd(_mm512_extractf32x8_ps(x, 1))}};
#elif LANES == 8
    return (sums){{_mm256_cvtps_pd(_mm256_castps256_ps128(x)),
                   _mm256_cvtps_pd(_mm256_extractf128_ps(x, 1))}};
#else
    return (sums){{{x[0], x[1]}, {x[2], x[3]}}};
#endif
}

INLINE void add_to(sums *total, vec x) {
    sums wide = widened(x);
    total->halves[0] += wide.halves[0];
    total->halves[1] += wide.halves[1];
}

INLINE double total_of(sums total) {
    dvec x = total.halves[0] + total.halves[1];
    double result = 0;
    UNROLLED for (int i = 0; i < LANES / 2; i++) result += x[i];
    return result;
}

#endif
