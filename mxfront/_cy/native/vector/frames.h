/* What the windows of a box of places read, with its padding: a copy that stays in the cache. */
#ifndef MX_FRAMES_H
#define MX_FRAMES_H

#include "boxes.h"
#include "methods.h"

#define frame_for OWN(mx_frame_for)
#define framed OWN(mx_framed)

typedef struct {
    const mx_convolution *shape;
    mx_size size;             /* Of the copy, or 0 if the images serve as they are. */
    mx_size steps[4];         /* From one place to the next, along (image, z, y, x), */
    mx_size taps[3];          /* and from one tap to the next. */
    mx_size length[4], pixel; /* The copy's pixels, and the floats of each. */
    /* Along an axis it holds runs of `run` elements, which in the image start `jump` apart. So it
     * leaves out what a stride or a large dilation passes over. */
    mx_size run[3], jump[3];
} frame;

INLINE mx_size span_of(mx_slide axis) {
    return (axis.places - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1;
}

INLINE bool is_padded(const mx_convolution *s) {
    bool is = false;
    for (int i = 0; i < 3; i++) is |= s->axes[i].before || span_of(s->axes[i]) > s->axes[i].size;
    return is;
}

/* Lay out a frame for boxes with these sides. A `pixel` other than the channels forces a copy. */
frame frame_for(const mx_convolution *s, const mx_size side[4], mx_size pixel);
/* Return where the first window of a box starts, having copied to `room` if that is needed. */
const float *framed(const frame *f, const float *images, const box *places, float *room);

INLINE mx_size tap_offset(const frame *f, mx_size tap) {
    const mx_convolution *s = f->shape;
    return tap / s->x.kernel / s->y.kernel * f->taps[0] +
           tap / s->x.kernel % s->y.kernel * f->taps[1] + tap % s->x.kernel * f->taps[2];
}

#endif
