/* The one matrix product behind dense layers, convolutions and their gradients.
 *
 * The right-hand matrix is packed in panels of a few vectors' width. The left-hand one is never
 * copied: its element (row, k) is a[start of the row + offsets[k]], and the rows' starts form a
 * grid. That describes a strided matrix, and also the patches of an image.
 */
#ifndef MX_PRODUCT_H
#define MX_PRODUCT_H

#include "epilogue.h"
#include "mx_caches.h"

#define pack_panel OWN(mx_pack_panel)
#define pack_matrix OWN(mx_pack_matrix)
#define pack_all OWN(mx_pack_all)
#define multiply_panel OWN(mx_multiply_panel)
#define multiply_rows OWN(mx_multiply_rows)
#define multiply_all OWN(mx_multiply_all)
#define multiply_thin OWN(mx_multiply_thin)
#define locate_rows OWN(mx_locate_rows)

enum {
    PANEL_VECTORS = REGISTERS / 8,
    WIDEST_PANEL = PANEL_VECTORS * LANES,
    LINE = 16,        /* Floats in a line of the cache. */
    TILE_ROWS = 6,    /* Those whose sums fit in registers, beside a whole panel. */
    CHUNK_ROWS = 192, /* The most that go through a panel together. */
};

/* Run a statement in which `name` is a constant that equals `value`, from 1 to at most 8. */
#define WITH_CONSTANT(name, value, most, ...)                                                \
    switch (value) {                                                                         \
        CASE_(1, name, most, __VA_ARGS__) CASE_(2, name, most, __VA_ARGS__)                  \
        CASE_(3, name, most, __VA_ARGS__) CASE_(4, name, most, __VA_ARGS__)                  \
        CASE_(5, name, most, __VA_ARGS__) CASE_(6, name, most, __VA_ARGS__)                  \
        CASE_(7, name, most, __VA_ARGS__) CASE_(8, name, most, __VA_ARGS__)                  \
    }
#define CASE_(number, name, most, ...) \
    case number:                       \
        if (number <= (most)) {        \
            enum { name = number };    \
            __VA_ARGS__;               \
        }                              \
        break;

typedef struct {
    mx_size count, a_stride, out_stride;
} grid_axis;

typedef struct {
    const float *values;
    mx_size size;
} region;

typedef struct {
    grid_axis rows[3]; /* The slowest first. */
    mx_size depth, columns;
    const float *a;
    const mx_size *offsets;
    const float *packed;
    float *out;
    mx_epilogue then;
    /* Independent products. Each has packed weights and an epilogue's columns of its own. */
    grid_axis groups;
    grid_axis volumes; /* Optional: a fourth axis of the rows, slower than the others. */
    region next;       /* Optional: what the caller reads next, to be fetched meanwhile. */
} product;

/* A run of columns. It is stored as (depth, width), at `first * depth`, filled up with zeros. */
typedef struct {
    mx_size first, columns, width;
} panel;

INLINE mx_size panel_count(mx_size columns) { return divided_up(columns, WIDEST_PANEL); }

/* Panels share the vectors evenly, the wider ones first. So a run of panels, taken as a matrix of
 * its own, falls into the same panels. */
INLINE panel panel_of(mx_size columns, mx_size index) {
    mx_size vectors = divided_up(columns, LANES), count = panel_count(columns);
    mx_size first = index * PANEL_VECTORS, end = lesser(first + PANEL_VECTORS, vectors);
    if (PANEL_VECTORS > 2 && vectors % PANEL_VECTORS) {
        first = index * (vectors / count) + lesser(index, vectors % count);
        end = first + vectors / count + (index < vectors % count);
    }
    return (panel){first * LANES, lesser(end * LANES, columns) - first * LANES,
                   (end - first) * LANES};
}

INLINE mx_size packed_size(mx_size depth, mx_size columns) {
    return depth * rounded_up(columns, LANES);
}

INLINE mx_size row_count(const product *p) {
    return greater(p->volumes.count, 1) * p->rows[0].count * p->rows[1].count * p->rows[2].count;
}

INLINE double cycles_of(double multiplications) { return multiplications / (2 * LANES); }
INLINE float *new_floats(mx_size count) { return mx_allocate(count * sizeof(float)); }

INLINE mx_size limited(mx_size x, mx_size least, mx_size most) {
    return lesser(greater(x, least), most);
}

/* The size of the fewest equal parts, of at most `most`, that make up `count`. */
INLINE mx_size evened(mx_size count, mx_size most) {
    return count <= most ? count : divided_up(count, divided_up(count, most));
}

/* Pack one panel of the matrix b[k * depth_stride + column * column_stride]. If there is a `scale`,
 * each column is multiplied by its own. */
void pack_panel(float *to, panel part, const float *b, mx_size depth, mx_size depth_stride,
                mx_size column_stride, const float *scale);
/* Pack all its panels, on this thread. */
void pack_matrix(float *to, mx_size columns, const float *b, mx_size depth, mx_size depth_stride,
                 mx_size column_stride);
/* Pack all panels of a batch of matrices, on all threads. */
void pack_all(float *to, mx_size batch, mx_size depth, mx_size columns, mx_matrices b,
              const float *scale);

/* Compute some rows of one group's panel, whose packed values are at `b`, on this thread. */
void multiply_panel(const product *p, mx_size group, panel part, const float *b, mx_size first_row,
                    mx_size end_row);
/* Compute some rows of the first group, on this thread. */
void multiply_rows(const product *p, mx_size first_row, mx_size end_row);
/* Compute everything, on all threads. */
void multiply_all(const product *p);

/* With so few columns that most lanes would idle, dot products along the depth do better. */
INLINE bool is_thin(mx_size columns, mx_size run) {
    return 2 * columns <= LANES && run >= LANES * columns;
}

/* Compute everything by dot products, on all threads. The depth consists of dense runs of `run`
 * floats, `offsets` gives the start of each, and `packed` is dense, as (group, column, depth). */
void multiply_thin(const product *p, mx_size run);

/* Where some successive rows start, in `a` and in the output. */
typedef struct {
    int count;
    const float *a[CHUNK_ROWS];
    mx_size at[CHUNK_ROWS];
} chunk;

void locate_rows(chunk *rows, const product *p, mx_size group, mx_size first, mx_size end);

#endif
