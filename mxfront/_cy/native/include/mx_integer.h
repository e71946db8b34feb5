/* Layers on 8-bit integers, and what lies between them. Sums are exact: nothing saturates.
 *
 * Images are channel-last. The result of a kernel shares no memory with its inputs.
 */
#ifndef MX_INTEGER_H
#define MX_INTEGER_H

#include <stdint.h>

#include "mx_convolution.h"
#include "mx_pooling.h"

/* Whether the current instruction set is used with its dot products of bytes: VNNI, or Arm's. */
bool mx_has_dots(void);

typedef enum { MX_REAL, MX_UNSIGNED, MX_SIGNED } mx_element;

/* Floats, or bytes that stand for (byte - zero) * scale. To write a byte is to round to the
 * nearest, a half to the even one, within the type's range. NaN gives the least. */
typedef struct {
    void *values;
    mx_element element;
    float scale;
    int zero;
} mx_numbers;

enum { MX_MOST_TERMS = 1 << 15 }; /* So many products of up to 255 * 255 add up within 31 bits. */

/* How weights are packed. */
typedef enum {
    MX_BYTES,         /* Four products at a time. */
    MX_WIDENED_BYTES, /* Two at a time. */
    MX_SHORTS,        /* Likewise, for weights beyond a signed byte, or Winograd's transforms. */
} mx_packing;

typedef struct {
    mx_convolution shape;
    const int16_t *weight; /* Less its zero points, so within 255 of 0. */
    const float *scale;    /* For each filter. */
    mx_packing packing;
    void *packed;
} mx_integer_filters;

/* The fastest form that is exact for these weights. */
mx_packing mx_packing_for(const mx_integer_filters *filters);
/* In bytes. The packed form does not depend on the sizes of the data. */
mx_size mx_packed_integers_size(const mx_integer_filters *filters);
int mx_pack_integers(const mx_integer_filters *filters);

/* Each sum is multiplied by the data's scale and its filter's, and goes on as in an
 * mx_epilogue. MX_DEPTHWISE needs a filter for each channel, and Winograd's method two axes. */
typedef struct {
    mx_integer_filters filters; /* Packed. The weight and its scale are not read. */
    mx_numbers data, residual, out;
    const float *bias, *slopes;
    float low, high;
    bool residual_last;
    mx_curve curve;
} mx_integer_layer_args;

int mx_integer_layer(const mx_integer_layer_args *args);

/* out = clip((data + shift) * scale + bias + residual). The vectors have an element for each
 * column. NULL skips a step, so this also quantises, dequantises and adds. */
typedef struct {
    mx_size rows, columns;
    mx_numbers data, residual, out;
    const float *shift, *scale, *bias;
    float low, high;
} mx_rescale_args;

int mx_rescale(const mx_rescale_args *args);

/* The scale and the zero point with which unsigned bytes span some floats, and 0. */
typedef struct {
    mx_size count;
    const float *data;
    float *scale;
    uint8_t *zero;
} mx_covering_args;

int mx_covering(const mx_covering_args *args);

/* out[i] = table[data[i]] */
typedef struct {
    mx_size count;
    const uint8_t *data, *table;
    uint8_t *out;
} mx_look_up_args;

int mx_look_up(const mx_look_up_args *args);

/* MX_SUM_POOL, or MX_MAX_POOL, which writes bytes like those that it reads. */
typedef struct {
    mx_pool_args shape; /* Its arrays are not used, but for the divisors. */
    mx_numbers data, out;
} mx_integer_pool_args;

int mx_integer_pool(const mx_integer_pool_args *args);

#endif
