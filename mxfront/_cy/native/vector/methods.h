/* What each method of convolution supplies, and what they share. */
#ifndef MX_METHODS_H
#define MX_METHODS_H

#include "mx_convolution.h"
#include "product.h"

enum { DECLINED = MX_NO_MEMORY + 1 }; /* A status: the direct method must do it again. */

typedef struct {
    mx_size (*packed_size)(const mx_convolution *);
    int (*pack)(const mx_convolve_args *);
    int (*convolve)(const mx_convolve_args *); /* The filters may be packed, or not. */
    int (*data_gradient)(const mx_convolution_gradient_args *);
    int (*weight_gradient)(const mx_convolution_gradient_args *);
} method;

#define direct OWN(mx_direct)
#define depthwise OWN(mx_depthwise)
#define winograd OWN(mx_winograd)
#define with_packed OWN(mx_with_packed)
#define mirrored OWN(mx_mirrored)
#define pack_filters OWN(mx_pack_some_filters)
#define scatter_taps OWN(mx_scatter_taps)

extern const method direct, depthwise, winograd;

/* Pack the filters for a method, convolve by it, and release them. */
int with_packed(const method *way, const mx_convolve_args *args);

/* The convolution that gives the data's gradient, if the output's gradient is spread out by the
 * strides. It pads that with zeros, which only finite weights leave without effect. */
mx_convolve_args mirrored(const mx_convolution_gradient_args *args);

/* Pack one panel of a group's filters for some of their channels, as (channel, tap, filter). */
void pack_filters(float *to, const mx_convolve_args *args, mx_size group, panel part,
                  mx_size first_channel, mx_size channels);

/* The data's gradient for any convolution and any weights. */
int scatter_taps(const mx_convolution_gradient_args *args);

INLINE mx_size taps_of(const mx_convolution *s) { return s->z.kernel * s->y.kernel * s->x.kernel; }
INLINE mx_size pixels_of(const mx_convolution *s) { return s->z.size * s->y.size * s->x.size; }

INLINE mx_size places_of(const mx_convolution *s) {
    return s->batch * s->z.places * s->y.places * s->x.places;
}

/* The number of weights in a filter. */
INLINE mx_size depth_of(const mx_convolution *s) { return s->channels / s->groups * taps_of(s); }

INLINE bool is_strided(const mx_convolution *s) {
    return s->z.stride > 1 || s->y.stride > 1 || s->x.stride > 1;
}

INLINE float weight_at(const mx_convolve_args *args, mx_size group, mx_size filter, mx_size channel,
                       mx_size tap) {
    const mx_convolution *s = &args->shape;
    mx_size channels = s->channels / s->groups, filters = s->filters / s->groups, taps = taps_of(s);
    if (args->is_mirrored)
        return args->weight[((group * channels + channel) * filters + filter + 1) * taps - 1 - tap];
    filter += group * filters;
    return args->weight[(filter * channels + channel) * taps + tap] *
           (args->scale ? args->scale[filter] : 1);
}

/* So many places in a box repay reading weights that do not stay in the second cache. */
INLINE mx_size least_places(void) { return lesser(256, mx_cache.first / 32); }

/* An odd number of cache lines, so that things this far apart fall in different sets. */
INLINE mx_size skewed(mx_size floats) { return (divided_up(floats, LINE) | 1) * LINE; }

/* The least count of steps that reaches `distance`, which may be negative; or 0. */
INLINE mx_size steps_to(mx_size distance, mx_size step) {
    return distance > 0 ? (distance - 1) / step + 1 : 0;
}

INLINE ivec wild_lanes(vec x) { return x * 0 != 0; } /* Those that are NaN or infinite. */

INLINE bool all_finite(const float *values, mx_size count) {
    ivec wild = {0};
    for (mx_size i = 0; i < count; i += LANES)
        wild |= wild_lanes(load_some(values + i, count - i));
    return !any_lane(wild);
}

#endif
