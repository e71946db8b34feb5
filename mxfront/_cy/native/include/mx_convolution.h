/* Convolution over three axes, and its gradients. With fewer, the first have one element.
 *
 * Data is (batch, z, y, x, channel), an output (batch, z, y, x, filter), and a weight
 * (filter, channel of the group, z, y, x).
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
    MX_DEPTHWISE,  /* Any too, but meant for groups of very few channels and filters. */
    MX_WINOGRAD_2, /* One group, no dilation, and 3 x 3 at stride 1 in y and x; in tiles of 2 x 2, */
    MX_WINOGRAD_4, /* or of 4 x 4. What these would get wrong, they compute directly. */
} mx_method;

enum { MX_WINOGRAD_DEPTH = 5 }; /* The most taps along z that Winograd's method takes. */

typedef struct {
    mx_method method;
    mx_size batch, channels, filters, groups;
    union {
        mx_slide axes[3];
        struct {
            mx_slide z, y, x;
        };
    };
} mx_convolution;

typedef struct {
    mx_convolution shape;
    const float *data, *weight;
    const float *scale; /* A factor for each filter, or NULL. */
    float *packed;      /* What mx_pack_filters made of those two, or NULL. */
    float *out;
    mx_epilogue then; /* With Winograd's method, its residual must not be the output. */
    bool is_mirrored; /* The weight is that of the convolution whose transpose this one is. */
} mx_convolve_args;

/* The packed form depends on the method and the weight, and not on the sizes of the data. */
mx_size mx_packed_filters_size(const mx_convolution *shape);
int mx_pack_filters(const mx_convolve_args *args);
int mx_convolve(const mx_convolve_args *args);
/* The same for data and an output that are channel-first, with no residual and nothing packed. */
int mx_convolve_planes(const mx_convolve_args *args);

/* `out` is the gradient of the data or of the weight, and `other` is the other of those two. */
typedef struct {
    mx_convolution shape;
    const float *grad, *other;
    float *out;
    const float *bias; /* For each channel, to add to the data's gradient; or NULL. */
} mx_convolution_gradient_args;

int mx_convolution_data_gradient(const mx_convolution_gradient_args *args);
int mx_convolution_weight_gradient(const mx_convolution_gradient_args *args);

#endif
