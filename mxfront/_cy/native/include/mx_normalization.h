/* Sums over channels, batch normalisation, and its gradient. */
#ifndef MX_NORMALIZATION_H
#define MX_NORMALIZATION_H

#include "mx_runtime.h"

/* The shape of an array. A vector has one element for each channel. */
typedef struct {
    mx_size outer, channels, inner;
} mx_extents;

/* The vector of each channel's sum of data * factors, over `divisor`. `factors` may be NULL. */
typedef struct {
    mx_extents shape;
    const float *data, *factors;
    double divisor;
    float *out;
} mx_channel_sums_args;

int mx_channel_sums(const mx_channel_sums_args *args);

/* The activation that a batch normalisation ends with. Only a clip has limits, at which it still
 * passes a gradient on. */
typedef struct {
    enum { MX_UNRECTIFIED, MX_RELU, MX_CLIP, MX_LEAKY } kind;
    float low, high, slope;
} mx_rectifier;

/* out = then((data - mean) * inverse * gamma + beta + residual), where inverse is
 * 1 / sqrt(variance + eps). The statistics are results too: the batch's, which then update the
 * moving ones, or else those. `gamma` is 1 if it is NULL, and `residual` 0. */
typedef struct {
    mx_extents shape;
    bool of_batch;
    double eps, momentum;
    mx_rectifier then;
    const float *data, *gamma, *beta, *residual;
    float *moving_mean, *moving_variance;
    float *out, *mean, *variance, *inverse;
} mx_batch_norm_args;

int mx_batch_norm(const mx_batch_norm_args *args);

/* From the gradients of its output, mean and `spread`, which is the inverse, those of its inputs.
 *
 * `then` needs `beta`. `data_grad` may be `grad`, and `gamma`, `mean_grad` and `spread_grad` may be
 * NULL. */
typedef struct {
    mx_extents shape;
    bool of_batch;
    const float *grad, *data, *gamma, *mean, *spread, *mean_grad, *spread_grad;
    float *data_grad, *gamma_grad, *beta_grad;
    mx_rectifier then;
    const float *beta;
} mx_norm_gradient_args;

int mx_batch_norm_gradient(const mx_norm_gradient_args *args);

#endif
