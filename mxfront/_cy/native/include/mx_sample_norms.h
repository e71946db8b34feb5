/* Normalisations within each sample. Given `grad`, the gradient of its result, each of them puts
 * the gradient of the data in `out` instead. */
#ifndef MX_SAMPLE_NORMS_H
#define MX_SAMPLE_NORMS_H

#include "mx_runtime.h"

/* The data is (batch, rows, groups, run), and the statistics are (batch, groups).
 *
 * out = (data - mean) / std * gamma + beta. The gradient reads `mean`, `std` and their gradients,
 * and gives each sample's share of those of gamma and beta.
 * If `gamma` is NULL, out = data / sqrt(sum(data^2) + eps), and no statistic is touched. */
typedef struct {
    mx_size batch, rows, groups, run;
    float eps;
    const float *data, *grad, *gamma, *beta, *mean_grad, *std_grad;
    float *out, *mean, *std, *gamma_grad, *beta_grad;
} mx_group_norm_args;

int mx_group_norm(const mx_group_norm_args *args);

/* out = data * (bias + rate * s)^-power, for data of (outer, channels, inner), where s adds up the
 * squares of the channels within `reach`. The bias is positive, and the rate is not negative. */
typedef struct {
    mx_size outer, channels, inner, reach;
    float bias, rate, power;
    const float *data, *grad;
    float *out;
} mx_lrn_args;

int mx_lrn(const mx_lrn_args *args);

#endif
