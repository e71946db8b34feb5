/* Changes to RGB pictures. `_ops.image.colour` says what each means. */
#ifndef MX_COLOUR_H
#define MX_COLOUR_H

#include "mx_runtime.h"

typedef enum {
    MX_BRIGHTNESS,
    MX_CONTRAST,
    MX_SATURATION,
    MX_HUE,
    MX_LIGHTING,
    MX_TO_TENSOR, /* It gives floats, as (pictures, 3, pixels). */
} mx_colour_change;

/* `data` and `out` are (pictures, pixels, 3), of bytes or else floats. Lighting adds an amount to
 * each channel, and the others read only the first. */
typedef struct {
    mx_colour_change change;
    mx_size pictures, pixels;
    bool is_bytes;
    float amounts[3];
    const void *data;
    void *out;
} mx_colour_args;

int mx_colour(const mx_colour_args *args);

#endif
