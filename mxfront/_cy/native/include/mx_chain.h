/* Successive steps on channel-last images, which go through them all a few rows at a time, so that
 * what lies between the steps stays in a core's cache. */
#ifndef MX_CHAIN_H
#define MX_CHAIN_H

#include "mx_convolution.h"
#include "mx_pooling.h"

typedef struct {
    const float *values;
    mx_size channels;
} mx_piece;

/* Join the pieces' channels, and limit (x + shift) * scale + bias to [low, high]. These have an
 * element for each channel, and NULL skips one. */
typedef struct {
    mx_size count, channels;
    const mx_piece *pieces;
    const float *shift, *scale, *bias;
    mx_size scale_stride; /* From one image's scales to the next's, or 0 if they are the same. */
    float low, high;
} mx_gather;

typedef enum { MX_GATHERING, MX_CONVOLVING, MX_POOLING } mx_stage_kind;

/* The `data` and `out` of its arguments are ignored. Only a first stage may gather. */
typedef struct {
    mx_stage_kind kind;
    mx_size height, width, channels; /* Of its result. */
    mx_gather gather;
    mx_convolve_args convolve;
    mx_pool_args pool;
} mx_stage;

enum { MX_MOST_STAGES = 6 };

typedef struct {
    mx_size batch, count;
    mx_stage stages[MX_MOST_STAGES];
    const float *data;
    float *out;
    mx_size band; /* The rows of the result to take at a time, or 0 for what seems best. */
} mx_chain_args;

int mx_chain(const mx_chain_args *args);

#endif
