/* A grid of four axes, such as (image, z, y, x), cut into boxes that are runs of its points. */
#ifndef MX_BOXES_H
#define MX_BOXES_H

#include "product.h"

typedef struct {
    mx_size first[4], count[4];
    mx_size start, size; /* The same, as a run of points. */
} box;

typedef struct {
    mx_size extent[4], side[4];
    mx_size count, size; /* How many boxes, and how many points the largest has. */
} boxes;

INLINE boxes boxes_of(const mx_size extent[4], mx_size most) {
    boxes all = {.count = 1, .size = 1};
    for (int i = 3; i >= 0; i--) {
        all.extent[i] = extent[i], all.side[i] = evened(extent[i], greater(most, 1));
        all.count *= divided_up(extent[i], all.side[i]), all.size *= all.side[i];
        most /= extent[i];
    }
    return all;
}

/* Given enough boxes, each worker takes whole ones. Otherwise they share each step of one. */
INLINE boxes boxes_for(const mx_size extent[4], mx_size most, int workers) {
    boxes all = boxes_of(extent, most);
    return all.count >= 4 * workers ? all : boxes_of(extent, PTRDIFF_MAX);
}

INLINE box box_at(const boxes *all, mx_size index) {
    box b = {.size = 1};
    for (mx_size i = 3, stride = 1; i >= 0; stride *= all->extent[i--]) {
        mx_size count = divided_up(all->extent[i], all->side[i]);
        b.first[i] = index % count * all->side[i], index /= count;
        b.count[i] = lesser(all->side[i], all->extent[i] - b.first[i]);
        b.start += b.first[i] * stride, b.size *= b.count[i];
    }
    return b;
}

/* Give a product the rows of a box, with these strides along its axes. */
INLINE void set_rows(product *p, const mx_size count[4], const mx_size a_strides[4],
                     const mx_size out_strides[4]) {
    for (int i = 0; i < 4; i++)
        *(i ? p->rows + i - 1 : &p->volumes) = (grid_axis){count[i], a_strides[i], out_strides[i]};
}

/* The strides of a dense array with `pixel` floats at each point. */
INLINE void set_strides(mx_size strides[4], const mx_size extent[4], mx_size pixel) {
    for (int i = 3; i >= 0; pixel *= extent[i--]) strides[i] = pixel;
}

#endif
