/* The tiles of Winograd's method, and the direct computation of what it would get wrong. */
#ifndef MX_TILES_H
#define MX_TILES_H

#include <stdatomic.h>

#include "methods.h"

#define survey_windows OWN(mx_survey_windows)
#define convolve_tiles OWN(mx_convolve_tiles)
#define convolve_one OWN(mx_convolve_one)
#define correlate_marked OWN(mx_correlate_marked)

enum {
    MOST = 6,            /* Inputs along a tile's side. */
    SPREAD = 32,         /* How many times a tile's largest input may exceed that of a window, */
    PIXEL_SPREAD = 2048, /* or of a pixel, which is all that a filter with zero taps may see. */
};

INLINE int side_of(const mx_convolution *s) { return s->method == MX_WINOGRAD_4 ? 4 : 2; }

INLINE mx_size tile_count(const mx_convolution *s) {
    return s->batch * s->z.places * divided_up(s->y.places, side_of(s)) *
           divided_up(s->x.places, side_of(s));
}

typedef struct {
    mx_size image, z, y, x;
} corner;

/* Tiles are in the order (image, y, x, z). */
INLINE corner corner_of(const mx_convolution *s, mx_size tile, int m) {
    mx_size across = divided_up(s->x.places, m), down = divided_up(s->y.places, m), z = 0;
    if (s->z.places > 1) z = tile % s->z.places, tile /= s->z.places;
    return (corner){tile / across / down, z, tile / across % down * m, tile % across * m};
}

/* The offset of an input's pixel, or -1 in the padding. */
INLINE mx_size input_at(const mx_convolution *s, corner at, mx_size plane, int i, int j) {
    mx_size z = at.z * s->z.stride + plane - s->z.before;
    mx_size y = at.y + i - s->y.before, x = at.x + j - s->x.before;
    if ((size_t)z >= (size_t)s->z.size || (size_t)y >= (size_t)s->y.size ||
        (size_t)x >= (size_t)s->x.size)
        return -1;
    return (((at.image * s->z.size + z) * s->y.size + y) * s->x.size + x) * s->channels;
}

/* The offset of an output's pixel, or -1 where a tile overhangs. */
INLINE mx_size output_at(const mx_convolution *s, corner at, int i, int j) {
    if (at.y + i >= s->y.places || at.x + j >= s->x.places) return -1;
    mx_size row = (at.image * s->z.places + at.z) * s->y.places + at.y + i;
    return (row * s->x.places + at.x + j) * s->filters;
}

/* What was found out about a tile. Several threads may be at its filters. */
typedef struct {
    uint16_t blank;        /* Bit i * m + j: the window of that output holds only zeros. */
    atomic_bool is_direct; /* It is left to the direct method. */
    atomic_int doubts;     /* How many of its results were in doubt. */
} survey;

/* Compare each window of a tile with `peak`, the largest magnitude among the tile's inputs. */
void survey_windows(survey *found, const mx_convolution *s, const float *data, corner at,
                    float peak);

/* Write the outputs of the tiles that are left to the direct method. */
int convolve_tiles(const mx_convolve_args *args, const survey *surveys);
/* Write one filter's output at one pixel, which is given as a corner. */
void convolve_one(const mx_convolve_args *args, corner pixel, mx_size filter);

/* Replace each NaN in the weight's gradient, of which there are `count`, with its value. The
 * data and the output's gradient must be finite. */
int correlate_marked(const mx_convolution_gradient_args *args, mx_size count);

#endif
