/* Convolution over two axes, and its gradients.
 *
 * Data is (batch, y, x, channel), an output (batch, y, x, filter), and a weight
 * (filter, channel of the group, y, x).
 */
#ifndef MX_CONVOLUTION_H
#define MX_CONVOLUTION_H

#include "mx_matrix.h"

/* A window's way along one axis. It starts `before` the data, and whatever it needs beyond the end
 * to take so many `places` is padding too. */
typedef struct {
    mx_size size, places, kernel, stride, dilation, before;
} mx_slide;

typedef enum {
    MX_DIRECT,     /* Any convolution. */
    MX_DEPTHWISE,  /* One channel and one filter in each group. */
    MX_WINOGRAD_2, /* One group, and 3 x 3 at stride and dilation 1; in tiles of 2 x 2, */
    MX_WINOGRAD_4, /* or of 4 x 4. What these would get wrong, they compute directly. */
} mx_method;

typedef struct {
    mx_method method;
    mx_size batch, channels, filters, groups;
    mx_slide y, x;
} mx_convolution;

typedef struct {
    mx_convolution shape;
    const float *data, *weight;
    const float *scale; /* A factor for each filter, or NULL. */
    float *packed;      /* What mx_pack_filters made of those two, or NULL. */
    float *out;
    mx_epilogue then; /* With Winograd's method, its residual must not be the output. */
} mx_convolve_args;

/* The packed form depends on the method and the weight, and not on the sizes of the data. */
mx_size mx_packed_filters_size(const mx_convolution *shape);
int mx_pack_filters(const mx_convolve_args *args);
int mx_convolve(const mx_convolve_args *args);

/* `out` is the gradient of the data or of the weight, and `other` is the other of those two. */
typedef struct {
    mx_convolution shape;
    const float *grad, *other;
    float *out;
} mx_convolution_gradient_args;

int mx_convolution_data_gradient(const mx_convolution_gradient_args *args);
int mx_convolution_weight_gradient(const mx_convolution_gradient_args *args);

#endif
