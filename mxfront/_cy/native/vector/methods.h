/* What each method of convolution supplies. */
#ifndef MX_METHODS_H
#define MX_METHODS_H

#include "mx_convolution.h"
#include "product.h"

enum { DECLINED = MX_NO_MEMORY + 1 }; /* A status: the direct method must do it again. */

typedef struct {
    mx_size (*packed_size)(const mx_convolution *);
    int (*pack)(const mx_convolve_args *);
    int (*convolve)(const mx_convolve_args *); /* It is given packed filters. */
    int (*data_gradient)(const mx_convolution_gradient_args *);
    int (*weight_gradient)(const mx_convolution_gradient_args *);
} method;

#define direct OWN(mx_direct)
#define depthwise OWN(mx_depthwise)
#define winograd OWN(mx_winograd)
extern const method direct, depthwise, winograd;

INLINE mx_size taps_of(const mx_convolution *s) { return s->y.kernel * s->x.kernel; }
INLINE mx_size places_of(const mx_convolution *s) { return s->batch * s->y.places * s->x.places; }
INLINE float *new_floats(mx_size count) { return mx_allocate(count * sizeof(float)); }

INLINE ivec wild_lanes(vec x) { return x * 0 != 0; } /* Those that are NaN or infinite. */

INLINE bool all_finite(const float *values, mx_size count) {
    ivec wild = {0};
    for (mx_size i = 0; i < count; i += LANES)
        wild |= wild_lanes(load_some(values + i, count - i));
    return !any_lane(wild);
}

#endif
