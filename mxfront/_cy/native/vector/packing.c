/* Putting a right-hand matrix in panels. */
#include "product.h"
#include "transpose.h"

enum {
    BAND = 16,   /* Rows that are read side by side, from end to end. */
    SLICE = 512, /* The depth of a thread's part. */
};

void pack_panel(float *to, panel part, const float *b, mx_size depth, mx_size depth_stride,
                mx_size column_stride, const float *scale) {
    b += part.first * column_stride;
    if (part.columns < part.width)
        for (mx_size k = 1; k <= depth; k++) store(to + k * part.width - LANES, splat(0));
    if (column_stride == 1 && part.columns == WIDEST_PANEL)
        for (mx_size k = 0; k < depth; k++)
            UNROLLED for (mx_size c = 0; c < WIDEST_PANEL; c += LANES)
                store(to + k * WIDEST_PANEL + c, load(b + k * depth_stride + c));
    else if (column_stride == 1)
        for (mx_size k = 0; k < depth; k++)
            for (mx_size c = 0; c < part.columns; c += LANES)
                store(to + k * part.width + c,
                      load_some(b + k * depth_stride + c, part.columns - c));
    else if (depth_stride == 1)
        transpose(to, part.width, b, column_stride, part.columns, depth);
    else
        for (mx_size k = 0; k < depth; k++)
            for (mx_size c = 0; c < part.columns; c++)
                to[k * part.width + c] = b[k * depth_stride + c * column_stride];
    for (mx_size k = 0; scale && k < depth; k++, to += part.width)
        for (mx_size c = 0; c < part.columns; c += LANES)
            store(to + c, load(to + c) * load_some(scale + part.first + c, part.columns - c));
}

void pack_matrix(float *to, mx_size columns, const float *b, mx_size depth, mx_size depth_stride,
                 mx_size column_stride) {
    mx_size step = column_stride == 1 ? BAND : depth;
    for (mx_size k = 0; k < depth; k += step)
        for (mx_size i = 0; i < panel_count(columns); i++) {
            panel part = panel_of(columns, i);
            pack_panel(to + part.first * depth + k * part.width, part, b + k * depth_stride,
                       lesser(step, depth - k), depth_stride, column_stride, NULL);
        }
}

typedef struct {
    float *to;
    mx_size depth, columns, slices;
    mx_matrices b;
    const float *scale;
} packing;

static void pack_part(const void *job, mx_size index, int worker) {
    const packing *p = job;
    mx_size panels = panel_count(p->columns), k = index % p->slices * SLICE;
    mx_size matrix = index / p->slices / panels;
    panel part = panel_of(p->columns, index / p->slices % panels);
    float *to = p->to + matrix * packed_size(p->depth, p->columns) + part.first * p->depth;
    pack_panel(to + k * part.width, part,
               p->b.values + matrix * p->b.batch_stride + k * p->b.row_stride,
               lesser(SLICE, p->depth - k), p->b.row_stride, p->b.column_stride,
               p->scale ? p->scale + matrix * p->columns : NULL);
}

void pack_all(float *to, mx_size batch, mx_size depth, mx_size columns, mx_matrices b,
              const float *scale) {
    packing job = {to, depth, columns, divided_up(depth, SLICE), b, scale};
    mx_parallel(pack_part, &job, batch * panel_count(columns) * job.slices,
                mx_workers_for(0.5 * batch * depth * columns));
}
