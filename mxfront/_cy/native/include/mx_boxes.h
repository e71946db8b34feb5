/* Bounding boxes. Each is four floats: left, top, right and bottom, unless it is `centred`. */
#ifndef MX_BOXES_H
#define MX_BOXES_H

#include "mx_runtime.h"

/* out (rows, columns) = the intersection over union of each `first` box with each `second`. */
typedef struct {
    mx_size rows, columns;
    const float *first, *second;
    float *out;
} mx_overlaps_args;

int mx_overlaps(const mx_overlaps_args *args);

/* Set `kept` for each box, up to `limit` of them, that overlaps no earlier kept one of its class by
 * more than the threshold. Each class is one run, and `classes` may be NULL. */
typedef struct {
    mx_size count, limit;
    float threshold;
    const float *boxes, *classes;
    bool *kept;
} mx_suppress_args;

int mx_suppress(const mx_suppress_args *args);

/* out (batch, count) = anchors (count), shifted and stretched by offsets (batch, count) * scales.
 * The logarithm of a stretch is at `most` so much. */
typedef struct {
    mx_size batch, count;
    bool centred;
    float scales[4], most;
    const float *anchors, *offsets;
    float *out;
} mx_move_boxes_args;

int mx_move_boxes(const mx_move_boxes_args *args);

/* Where a sample (batch, count) is above 0.5, out = (the offsets from the anchor to the object that
 * it matches - means) / stds, and mask = 1. Elsewhere both are 0. Each image has so many `objects`,
 * and a match that is none of them sets `*is_stray`. */
typedef struct {
    mx_size batch, count, objects;
    const float *samples, *matches, *anchors, *boxes, *means, *stds;
    float *out, *mask;
    bool *is_stray;
} mx_encode_boxes_args;

int mx_encode_boxes(const mx_encode_boxes_args *args);

#endif
