#include "frames.h"

frame frame_for(const mx_convolution *s, const mx_size side[4], mx_size pixel) {
    frame f = {s, .length = {side[0]}, .pixel = pixel};
    bool is_copy = is_padded(s) || pixel != s->channels;
    for (int i = 2; i >= 0; i--) {
        mx_slide axis = s->axes[i];
        mx_size reach = (side[i + 1] - 1) * axis.stride + 1, length = axis.size;
        if (is_copy && axis.kernel == 1 && axis.stride > 1) {
            length = side[i + 1], f.run[i] = 1, f.jump[i] = axis.stride, axis.stride = 1;
        } else if (is_copy && reach < axis.dilation) {
            length = axis.kernel * reach, f.run[i] = reach, f.jump[i] = axis.dilation;
            axis.dilation = reach;
        } else if (is_copy) {
            length = f.run[i] = reach + (axis.kernel - 1) * axis.dilation;
        }
        f.steps[i + 1] = axis.stride * pixel, f.taps[i] = axis.dilation * pixel;
        f.length[i + 1] = length, pixel *= length;
    }
    f.steps[0] = pixel, f.size = is_copy ? rounded_up(side[0] * pixel, LINE) : 0;
    return f;
}

typedef struct {
    const frame *f;
    const float *images;
    const box *places;
    float *room;
} copying;

/* The element of the image at a position along an axis of the frame. It may be in the padding. */
INLINE mx_size element_at(const copying *c, int i, mx_size position) {
    const frame *f = c->f;
    mx_slide axis = f->shape->axes[i];
    if (position >= f->run[i]) position = position / f->run[i] * f->jump[i] + position % f->run[i];
    return c->places->first[i + 1] * axis.stride - axis.before + position;
}

INLINE void copy_pixels(float *to, mx_size pixel, const float *from, mx_size channels,
                        mx_size count) {
    if (pixel == channels)
        memcpy(to, from, count * channels * sizeof(float));
    else /* They are whole vectors. */
        for (; count; count--, to += pixel, from += channels)
            for (mx_size c = 0; c < channels; c += LANES) store(to + c, load(from + c));
}

static void copy_row(const void *job, mx_size index, int worker) {
    const copying *c = job;
    const frame *f = c->f;
    const mx_convolution *s = f->shape;
    mx_size plane = index / f->length[2], image = c->places->first[0] + plane / f->length[1];
    mx_size z = element_at(c, 0, plane % f->length[1]), y = element_at(c, 1, index % f->length[2]);
    float *to = c->room + index * f->length[3] * f->pixel;
    if (z < 0 || z >= s->z.size || y < 0 || y >= s->y.size) {
        memset(to, 0, f->length[3] * f->pixel * sizeof(float));
        return;
    }
    mx_size row = ((image * s->z.size + z) * s->y.size + y) * s->x.size, run = f->run[2];
    mx_size x = element_at(c, 2, 0);
    for (mx_size done = 0; done < f->length[3]; done += run, x += f->jump[2]) {
        mx_size start = limited(-x, 0, run), stop = limited(s->x.size - x, start, run);
        if (start) memset(to + done * f->pixel, 0, start * f->pixel * sizeof(float));
        if (start < stop)
            copy_pixels(to + (done + start) * f->pixel, f->pixel,
                        c->images + (row + x + start) * s->channels, s->channels, stop - start);
        if (stop < run)
            memset(to + (done + stop) * f->pixel, 0, (run - stop) * f->pixel * sizeof(float));
    }
}

const float *framed(const frame *f, const float *images, const box *places, float *room) {
    if (!f->size) {
        for (int i = 0; i < 4; i++) images += places->first[i] * f->steps[i];
        return images;
    }
    mx_parallel(copy_row, &(copying){f, images, places, room},
                places->count[0] * f->length[1] * f->length[2], mx_workers_for(0.25 * f->size));
    return room;
}
