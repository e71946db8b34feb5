/* The transforms of Winograd's method, F(m x m, 3 x 3) in Lavin and Gray's terms.
 *
 * A tile of m x m outputs is A' ((G g G') * (B' d B)) A, for a filter g and the (m + 2) x (m + 2)
 * inputs d. The positions in a transformed tile stand for the points 0, 1, -1, 2, -2 and infinity.
 */
#ifndef MX_TRANSFORMS_H
#define MX_TRANSFORMS_H

#include "tiles.h"

typedef float matrix[MOST][MOST];

static const struct {
    matrix input, filter, output; /* B', G and A: each has a row for each position. */
    /* A result below this share of its terms is in doubt. For an output that is at least 128
     * rounding errors, and about one in 1500 is so small by chance. */
    float output_doubt, filter_doubt;
} TRANSFORMS[] = {
    [2] = {{{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}},
           {{1, 0, 0}, {.5f, .5f, .5f}, {.5f, -.5f, .5f}, {0, 0, 1}},
           {{1, 0}, {1, 1}, {1, -1}, {0, -1}},
           0x1p-15f, 0x1p-15f},
    [4] = {{{4, 0, -5, 0, 1, 0}, {0, -4, -4, 1, 1, 0}, {0, 4, -4, -1, 1, 0},
            {0, -2, -1, 2, 1, 0}, {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1}},
           {{1 / 4.f, 0, 0}, {-1 / 6.f, -1 / 6.f, -1 / 6.f}, {-1 / 6.f, 1 / 6.f, -1 / 6.f},
            {1 / 24.f, 1 / 12.f, 1 / 6.f}, {1 / 24.f, -1 / 12.f, 1 / 6.f}, {0, 0, 1}},
           {{1, 0, 0, 0}, {1, 1, 1, 1}, {1, -1, 1, -1}, {1, 2, 4, 8}, {1, -2, 4, -8}, {0, 0, 0, 1}},
           0x1p-17f, 0x1p-19f},
};

typedef vec square[MOST][MOST];

#define ALONG(i, count) UNROLLED for (int i = 0; i < (count); i++)
/* Unrolling both axes of a square would take more addresses than there are registers. */
#define ROLLED(i, count) _Pragma("GCC unroll 1") for (int i = 0; i < (count); i++)
#define EACH(i, j, side) ALONG(i, side) ALONG(j, side)

/* The sum of factors[k] * x[k], for every other k from `first`. The factors are known when this is
 * compiled, so the zeros cost nothing, nor does a one that comes first. */
INLINE vec alternate_sum(const float *factors, const vec *x, int first, int count) {
    vec sum = -splat(0);
    ALONG(k, count) if (k % 2 == first && factors[k] == 1) sum += x[k];
    ALONG(k, count) if (k % 2 == first && factors[k] && factors[k] != 1) sum += factors[k] * x[k];
    return sum;
}

/* Set y to T x, from `count` values to the positions. Opposite points differ in their odd terms'
 * signs alone. */
INLINE void to_positions(vec *y, const matrix t, const vec *x, int count, const int m) {
    ALONG(i, m + 2) if (i % 2 || !i) {
        vec even = alternate_sum(t[i], x, 0, count), odd = alternate_sum(t[i], x, 1, count);
        y[i] = even + odd;
        if (i && i <= m) y[i + 1] = even - odd;
    }
}

/* Set y to T' x, from the positions to `count` values. */
INLINE void from_positions(vec *y, const matrix t, const vec *x, int count, const int m) {
    ALONG(k, count) {
        vec sum = -splat(0);
        ALONG(i, m + 2) if ((i % 2 || !i) && t[i][k])
            sum += t[i][k] * (!i || i > m ? x[i] : k % 2 ? x[i] - x[i + 1] : x[i] + x[i + 1]);
        y[k] = sum;
    }
}

/* A square is transformed row by row, with `to_positions`, and then by this. It stores position
 * (i, j) at to[(i * (m + 2) + j) * stride]. */
INLINE void store_positions(float *to, mx_size stride, const matrix t, square rows, int count,
                            const int m) {
    ROLLED(j, m + 2) {
        vec x[MOST], y[MOST];
        ALONG(i, count) x[i] = rows[i][j];
        to_positions(y, t, x, count, m);
        ALONG(i, m + 2) store(to + i * (m + 2) * stride, y[i]);
        to += stride;
    }
}

/* The largest factor by which T' multiplies position i. */
INLINE float gain_of(const matrix t, int count, int i) {
    float gain = 0;
    ALONG(k, count) gain = fmaxf(gain, fabsf(t[i][k]));
    return gain;
}

/* Transform stored positions back to `count` x `count` results, and return the magnitude of the
 * terms that made them. That is finite only if all the positions are. */
INLINE vec load_results(vec *results, const float *from, mx_size stride, const matrix t, int count,
                        const int m) {
    square rows;
    vec sizes[MOST], terms = -splat(0);
    ROLLED(i, m + 2) {
        vec x[MOST], size = -splat(0);
        ALONG(j, m + 2) x[j] = load(from + j * stride);
        ALONG(j, m + 2) size += gain_of(t, count, j) * magnitude(x[j]);
        from_positions(rows[i], t, x, count, m);
        sizes[i] = size, from += (m + 2) * stride;
    }
    ALONG(i, m + 2) terms += gain_of(t, count, i) * sizes[i];
    ALONG(j, count) {
        vec x[MOST], y[MOST];
        ALONG(i, m + 2) x[i] = rows[i][j];
        from_positions(y, t, x, count, m);
        ALONG(i, count) results[i * count + j] = y[i];
    }
    return terms;
}

/* Call a function whose last argument is the side of the tiles, as a constant. */
#define WITH_SIDE(shape, function, ...) \
    (side_of(shape) == 4 ? function(__VA_ARGS__, 4) : function(__VA_ARGS__, 2))

#endif
