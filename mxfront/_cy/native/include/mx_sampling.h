/* Reading images between their pixels, at points and over regions, and the adjoints of both. */
#ifndef MX_SAMPLING_H
#define MX_SAMPLING_H

#include "mx_runtime.h"

/* As in `_ops.vision.taps.linear_taps`. */
typedef enum { MX_BORDER_ZEROS, MX_BORDER_CELLS, MX_BORDER_HALF, MX_BORDER_WHOLE } mx_border;

/* An image has fewer than 2^24 pixels a side and 2^31 in all. A slope asks for the derivative by
 * that coordinate. A pixel whose weight is 0 plays no part, whatever its value. */
typedef struct {
    mx_size height, width;
    mx_border border;
    bool slope_x, slope_y;
} mx_canvas;

/* From `images` (planes, channels, pixel) and `points` (planes, x or y, count), set `values`
 * (planes, channels, count). The adjoint sets the images. */
typedef struct {
    mx_canvas canvas;
    mx_size planes, channels, count;
    bool is_adjoint;
    const float *points;
    float *images, *values;
} mx_interpolate_args;

int mx_interpolate(const mx_interpolate_args *args);

/* Bin i reads plane owners[i] of `table` (planes, pixel, channels), or nothing if that is -1, at
 * the samples of column i of `grids` (9, bins): see `_ops.vision.bins`. It has at most `samples`.
 *
 * Without `spread`, `values` (bins, channels) is set to the means or maxima. With it, that is set,
 * in the table's shape, to their adjoint of the values. The adjoint of means reads no table.
 * For means, `groups` may be above 0: the table is then (planes / groups, channels, groups, pixel).
 */
typedef struct {
    mx_canvas canvas;
    mx_size planes, channels, groups, bins, samples;
    bool takes_maxima;
    const mx_size *owners;
    const float *grids, *table;
    float *values, *spread;
} mx_pool_bins_args;

int mx_pool_bins(const mx_pool_bins_args *args);

/* For padded images (batch, channels, height, width), `sums` (batch, pairs, rows, columns) adds up
 * over the channels the products, or else the absolute differences, of the block of `first` that
 * starts at element `origin` of a plane and that of `second` at each of `starts`.
 * Given `spread`, that is set instead to the gradient of one `side`, from that of the sums. */
typedef struct {
    mx_size batch, channels, height, width, pairs, rows, columns, origin;
    bool is_product, side;
    const mx_size *starts;
    const float *first, *second;
    float *sums, *spread;
} mx_correlate_args;

int mx_correlate(const mx_correlate_args *args);

#endif
