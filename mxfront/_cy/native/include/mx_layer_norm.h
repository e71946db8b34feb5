/* Layer normalisation along the middle axis of (outer, length, inner), and its gradient. */
#ifndef MX_LAYER_NORM_H
#define MX_LAYER_NORM_H

#include "mx_runtime.h"

/* out = (data - mean) / std * gamma + beta. The statistics are (outer, inner).
 *
 * Given `grad`, the gradient of that, and those of the statistics, it reads the statistics and
 * gives the gradients of gamma and beta, and in `out` that of the data. */
typedef struct {
    mx_size outer, length, inner;
    float eps;
    const float *data, *gamma, *beta, *grad, *mean_grad, *std_grad;
    float *out, *mean, *std, *gamma_grad, *beta_grad;
} mx_layer_norm_args;

int mx_layer_norm(const mx_layer_norm_args *args);

#endif
