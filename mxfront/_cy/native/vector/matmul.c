/* Products of strided matrices. Each thread packs a block just before it uses it. */
#include "product.h"
#include "transpose.h"

enum {
    FEW_ROWS = 4,     /* So few would not repay packing at all, */
    FEW_DOTS = 12,    /* nor would these repay transposing. */
    LEAST_ROWS = 192, /* Fewer would not repay packing a block again. */
    BAND_ROWS = 48,   /* Of a transposed left-hand matrix, which are packed together. */
    BLOCK_DEPTH = 256,
    TERMS = 8, /* Rows of the right-hand matrix that are added at once. */
    PARTS_PER_WORKER = 4,
};

/* A product cut into parts: for each matrix, slices of the rows by runs of the columns. If the
 * depth is far the longest, that is cut into layers instead, of which each has an output. */
typedef struct {
    mx_matmul_args whole;
    mx_size slices, runs, layers;
    mx_size block_depth, block_columns;
    bool packs_a, adds_rows;
    mx_size *offsets;
    float *sums, *scratch; /* For each layer, and for each worker. */
    mx_size scratch_size;
} job;

/* Add to `sums` each of `count` rows of b, times its factor. */
INLINE void add_rows(float *sums, const float *factors, mx_size factor_stride, const float *b,
                     mx_size stride, mx_size columns, const int count) {
    vec x[TERMS];
    UNROLLED for (int k = 0; k < count; k++) x[k] = splat(factors[k * factor_stride]);
    for (mx_size c = 0; c < columns; c += LANES) {
        vec sum = {0};
        if (columns - c >= LANES)
            UNROLLED for (int k = 0; k < count; k++) sum += x[k] * load(b + k * stride + c);
        else
            UNROLLED for (int k = 0; k < count; k++)
                sum += x[k] * load_some(b + k * stride + c, columns - c);
        store(sums + c, load(sums + c) + sum);
    }
}

/* For a few rows, read the right-hand matrix once, in order, where it lies. */
static void combine_rows(const product *p, mx_matrices a, mx_matrices b, float *sums) {
    mx_size rows = row_count(p), width = rounded_up(p->columns, LANES);
    memset(sums, 0, rows * width * sizeof(float));
    for (mx_size k = 0, count; k < p->depth; k += count) {
        count = p->depth - k >= TERMS ? TERMS : 1;
        for (mx_size r = 0; r < rows; r++) {
            const float *factors = a.values + r * a.row_stride + k * a.column_stride;
            const float *from = b.values + k * b.row_stride;
            if (count == TERMS)
                add_rows(sums + r * width, factors, a.column_stride, from, b.row_stride, p->columns,
                         TERMS);
            else
                add_rows(sums + r * width, factors, 0, from, 0, p->columns, 1);
        }
    }
    for (mx_size r = 0; r < rows; r++)
        finish_row(&p->then, p->out, sums + r * width, p->columns, r * p->rows[2].out_stride);
}

/* Reading down the columns of a wide matrix would use a part of each line, and may crowd into a few
 * sets of the cache. So copy a band of the rows at a time, as (rows / LANES, depth, LANES). */
static void multiply_packing(product p, mx_matrices a, float *packed) {
    const float *residual = p.then.residual;
    float *out = p.out;
    mx_size rows = row_count(&p), stride = p.rows[2].out_stride;
    p.a = packed, p.rows[1] = (grid_axis){BAND_ROWS / LANES, p.depth * LANES, LANES * stride};
    p.rows[2] = (grid_axis){LANES, 1, stride};
    for (mx_size first = 0; first < rows; first += BAND_ROWS) {
        mx_size count = lesser(BAND_ROWS, rows - first);
        for (mx_size k = 0; k < p.depth; k++) {
            const float *from = a.values + k * a.column_stride + first;
            for (mx_size r = 0; r < count; r += LANES)
                store(packed + r * p.depth + k * LANES, load_some(from + r, count - r));
        }
        p.out = out + first * stride, p.then.residual = residual ? residual + first * stride : NULL;
        multiply_rows(&p, 0, count);
    }
}

/* The epilogue of a block of the depth. The sums so far wait in the output. */
static mx_epilogue epilogue_of(const mx_epilogue *whole, mx_size column, mx_size at,
                               const float *out, bool is_first, bool is_last) {
    mx_epilogue then = is_last ? *whole : NO_EPILOGUE;
    then.bias = is_last && whole->bias ? whole->bias + column : NULL;
    then.slopes = is_last && whole->slopes ? whole->slopes + column : NULL;
    then.residual = !is_first ? out : whole->residual ? whole->residual + at : NULL;
    return then;
}

/* The memory that a block of a matrix takes, if that is all in one piece. */
static region region_of(const float *values, mx_size count, mx_size stride, mx_size length) {
    return (region){values, stride == length ? count * length : 0};
}

static void multiply_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_matmul_args *m = &j->whole;
    mx_size run = index % j->runs, slice = index / j->runs % j->slices;
    mx_size layer = index / j->runs / j->slices % j->layers;
    mx_size matrix = index / j->runs / j->slices / j->layers, panels = panel_count(m->columns);
    mx_size row = m->rows * slice / j->slices, rows = m->rows * (slice + 1) / j->slices - row;
    mx_size column = panels * run / j->runs * WIDEST_PANEL;
    mx_size columns = lesser(panels * (run + 1) / j->runs * WIDEST_PANEL, m->columns) - column;
    mx_size start = m->depth * layer / j->layers, end = m->depth * (layer + 1) / j->layers;
    mx_size at = (matrix * m->rows + row) * m->columns + column, k = start;
    float *scratch = j->scratch + worker * j->scratch_size;
    const mx_epilogue then = j->sums ? NO_EPILOGUE : m->then;
    product p = {.rows = {{1}, {1}, {rows, m->a.row_stride, m->columns}},
                 .columns = columns,
                 .offsets = j->offsets,
                 .packed = scratch,
                 .out = (j->sums ? j->sums + layer * m->rows * m->columns : m->out) + at};
    do {
        mx_matrices a = m->a, b = m->b;
        a.values += matrix * a.batch_stride + row * a.row_stride + k * a.column_stride;
        b.values += matrix * b.batch_stride + k * b.row_stride + column * b.column_stride;
        p.a = a.values, p.depth = lesser(j->block_depth, end - k);
        p.then = epilogue_of(&then, column, at, p.out, k == start, k + p.depth == end);
        k += p.depth;
        if (j->adds_rows) {
            combine_rows(&p, a, b, scratch);
            continue;
        }
        pack_matrix(scratch, columns, b.values, p.depth, b.row_stride, b.column_stride);
        mx_size next = lesser(j->block_depth, end - k);
        if (next && a.row_stride == 1 && rows >= columns)
            p.next = region_of(a.values + p.depth * a.column_stride, next, a.column_stride, rows);
        else if (next && b.column_stride == 1)
            p.next = region_of(b.values + p.depth * b.row_stride, next, b.row_stride, columns);
        else if (b.row_stride == 1 && run + 1 < j->runs && rows <= LEAST_ROWS)
            p.next = region_of(b.values + columns * b.column_stride, columns, b.column_stride,
                               p.depth);
        if (j->packs_a)
            multiply_packing(p, a, scratch + packed_size(j->block_depth, j->block_columns));
        else
            multiply_rows(&p, 0, rows);
    } while (k < end);
}

static void add_layers(const void *shared, mx_size row, int worker) {
    const job *j = shared;
    mx_size columns = j->whole.columns, size = j->whole.rows * columns;
    float *sums = j->sums + row * columns;
    for (mx_size layer = 1; layer < j->layers; layer++)
        for (mx_size c = 0; c < columns; c++) sums[c] += sums[layer * size + c];
    finish_row(&j->whole.then, j->whole.out, sums, columns, row * columns);
}

static bool is_turned(mx_matrices a) { return a.row_stride == 1 && a.column_stride != 1; }

/* The floats that a packed block may take. With few rows, the next waits beside it. */
static mx_size room_for(const mx_matmul_args *m) {
    return mx_cache.second / (m->rows <= LEAST_ROWS && !is_turned(m->a) ? 4 : 2);
}

static mx_size deepest_block(const job *j) {
    const mx_matmul_args *m = &j->whole;
    mx_size sides = m->rows + m->columns;
    if (m->then.residual_last) return m->depth; /* Its place is taken by the sums so far. */
    if (j->adds_rows) return 4 * BLOCK_DEPTH;
    /* Dense rows are best read from end to end, though that leaves room for fewer columns. */
    if (!is_turned(m->a))
        return greater(BLOCK_DEPTH, room_for(m) / (m->rows > LEAST_ROWS ? 64 : 16));
    /* Where both are narrow, memory sets the pace, and the next block is fetched meanwhile. */
    if (sides > 2 * BLOCK_DEPTH) return BLOCK_DEPTH;
    return limited(room_for(m) / 2 / sides, BLOCK_DEPTH / 2, BLOCK_DEPTH);
}

/* Cut a matrix further, until so many workers have even shares of it. */
static void share_out(job *j, mx_size workers) {
    mx_size rows = j->whole.rows, wanted = workers * PARTS_PER_WORKER;
    if (workers == 1 || j->runs >= wanted) return;
    j->slices = limited(rows / LEAST_ROWS, 1, divided_up(wanted, j->runs));
    if (j->slices > workers) j->slices -= j->slices % workers;
    if (j->slices % workers)
        j->runs = lesser(panel_count(j->whole.columns), rounded_up(j->runs, workers));
    if (j->slices * j->runs < workers)
        j->slices = limited(rows / (4 * TILE_ROWS), 1, divided_up(workers, j->runs));
}

/* Choose the blocks by the caches, and the parts by the workers. */
static job planned(const mx_matmul_args *m, int workers) {
    job j = {*m, .slices = 1, .adds_rows = m->rows <= FEW_ROWS && m->b.column_stride == 1};
    mx_size panels = panel_count(m->columns);
    j.packs_a = is_turned(m->a) && !j.adds_rows && panels > 1 &&
                m->a.column_stride > (m->a.column_stride % 64 ? BLOCK_DEPTH : 64);
    bool is_deep = m->batch == 1 && m->depth >= workers * BLOCK_DEPTH &&
                   m->depth >= 4 * greater(m->rows, j.adds_rows ? m->columns / 16 : m->columns) &&
                   m->rows * m->columns <= mx_cache.second;
    j.layers = is_deep ? workers : 1;
    j.block_depth = greater(evened(divided_up(m->depth, j.layers), deepest_block(&j)), 1);
    mx_size width = j.adds_rows ? mx_cache.first / 2 / m->rows : room_for(m) / j.block_depth;
    j.runs = divided_up(panels, greater(width / WIDEST_PANEL, 1));
    if (!is_deep) share_out(&j, divided_up(workers, m->batch));
    j.block_columns = divided_up(panels, j.runs) * WIDEST_PANEL;
    j.scratch_size = j.adds_rows ? m->rows * j.block_columns
                                 : j.block_depth * (j.block_columns + j.packs_a * BAND_ROWS);
    return j;
}

static int multiply_in_blocks(const mx_matmul_args *m) {
    double cycles = cycles_of((double)m->batch * (m->rows + LANES) * (m->depth + 4) * m->columns);
    int workers = mx_workers_for(cycles);
    job j = planned(m, workers);
    mx_size parts = m->batch * j.layers * j.slices * j.runs;
    mx_size sums = j.layers > 1 ? rounded_up(j.layers * m->rows * m->columns, LINE) : 0;
    workers = lesser(workers, parts);
    j.scratch = new_floats(workers * j.scratch_size + sums + 2 * j.block_depth);
    if (!j.scratch) return MX_NO_MEMORY;
    j.sums = sums ? j.scratch + workers * j.scratch_size : NULL;
    j.offsets = (mx_size *)(j.scratch + workers * j.scratch_size + sums);
    for (mx_size k = 0; k < j.block_depth; k++)
        j.offsets[k] = k * (j.packs_a ? LANES : m->a.column_stride);
    mx_parallel(multiply_part, &j, parts, workers);
    if (sums) mx_parallel(add_layers, &j, m->rows, mx_workers_for(0.3 * sums));
    mx_release(j.scratch);
    return MX_OK;
}

static void multiply_one_by_dots(const void *shared, mx_size matrix, int worker) {
    const product *all = shared;
    product p = *all; /* A batch shares its epilogue's columns, unlike groups. */
    p.a += matrix * p.groups.a_stride, p.packed += matrix * p.depth * p.columns;
    p.out += matrix * p.groups.out_stride, p.groups.count = 1;
    if (p.then.residual) p.then.residual += matrix * p.groups.out_stride;
    multiply_thin(&p, p.depth);
}

/* For a left-hand matrix with dense rows, and few columns. */
static int multiply_by_dots(const mx_matmul_args *m) {
    static const mx_size start = 0;
    mx_matrices b = m->b;
    mx_size size = m->depth * m->columns;
    bool is_dense = b.row_stride == 1 && (m->columns == 1 || b.column_stride == m->depth) &&
                    (m->batch == 1 || b.batch_stride == size);
    float *copy = is_dense ? NULL : new_floats(m->batch * size);
    if (!is_dense && !copy) return MX_NO_MEMORY;
    for (mx_size i = 0; copy && i < m->batch * m->columns; i++) {
        const float *from =
            b.values + i / m->columns * b.batch_stride + i % m->columns * b.column_stride;
        for (mx_size k = 0; k < m->depth; k++) copy[i * m->depth + k] = from[k * b.row_stride];
    }
    product p = {{{1}, {1}, {m->rows, m->a.row_stride, m->columns}},
                 m->depth, m->columns, m->a.values, &start, copy ? copy : b.values, m->out, m->then,
                 {m->batch, m->a.batch_stride, m->rows * m->columns}};
    int workers = mx_workers_for(cycles_of(3.0 * m->batch * m->rows * size));
    mx_parallel(multiply_one_by_dots, &p, m->batch, m->batch < workers ? 1 : workers);
    mx_release(copy);
    return MX_OK;
}

static mx_matrices turned(mx_matrices m) {
    return (mx_matrices){m.values, m.batch_stride, m.column_stride, m.row_stride};
}

/* Compute the transpose, with the factors swapped, and turn it back. */
static int multiply_turned(int (*multiply)(const mx_matmul_args *), const mx_matmul_args *m) {
    mx_size size = m->batch * m->rows * m->columns;
    float *sums = new_floats(2 * size);
    if (!sums) return MX_NO_MEMORY;
    float *upright = m->rows > 1 && m->columns > 1 ? sums + size : sums;
    int status = multiply(&(mx_matmul_args){m->batch, m->columns, m->depth, m->rows, turned(m->b),
                                            turned(m->a), sums, NO_EPILOGUE});
    if (status == MX_OK && upright != sums)
        transpose_all(upright, sums, m->batch, m->columns, m->rows);
    for (mx_size at = 0; status == MX_OK && at < size; at += m->columns)
        finish_row(&m->then, m->out, upright + at, m->columns, at);
    mx_release(sums);
    return status;
}

KERNEL(mx_matmul, mx_matmul_args) {
    mx_matmul_args m = *args;
    if (!m.batch || !m.rows || !m.columns) return MX_OK;
    if (m.columns == 1) m.b.column_stride = 1;
    if (m.a.column_stride == 1 && is_thin(m.columns, m.depth)) return multiply_by_dots(&m);
    if (m.b.row_stride == 1 && m.rows <= FEW_DOTS && m.depth >= 2 * LANES * m.rows)
        return multiply_turned(multiply_by_dots, &m);
    if (m.a.row_stride == 1 && m.columns <= FEW_ROWS && m.rows > FEW_ROWS && m.depth >= LINE)
        return multiply_turned(multiply_in_blocks, &m);
    return multiply_in_blocks(&m);
}
