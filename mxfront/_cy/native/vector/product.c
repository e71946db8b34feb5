#include "product.h"

enum {
    MOST_ROWS = 8, /* Of a tile. Each takes a general register. */
    LEAST_CHUNK = 48,
    PARTS_PER_WORKER = 4,
};

/* As many as leave registers for a row of the panel and for one element of `a`. */
INLINE int rows_for(int vectors) { return (int)lesser(MOST_ROWS, (REGISTERS - 2) / vectors - 1); }

/* Memory that is fetched while the arithmetic goes on: `step` bytes for two steps of the depth. */
typedef struct {
    uintptr_t at, step;
} cursor;

/* A chunk's rows, by one block of a panel's depth, which stays in the first cache. */
typedef struct {
    const product *whole;
    const chunk *rows;
    const mx_size *offsets;
    mx_size depth;
    const float *b;
    float *partial; /* Where sums wait for the next block. */
    bool is_first, is_last;
    panel part;
    mx_size column; /* The panel's first, among the epilogue's. */
    cursor next_b, next_a;
    bool fetches_out; /* The panels are in the cache, so `next_b` is the next chunk's output. */
} strip;

#define EACH_SUM(r, v) \
    UNROLLED for (int r = 0; r < rows; r++) UNROLLED for (int v = 0; v < vectors; v++)

INLINE void add_step(vec sums[][PANEL_VECTORS], const float *const *a, mx_size offset,
                     const float *b, const int rows, const int vectors) {
    vec weights[PANEL_VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++) weights[v] = load(b + v * LANES);
    UNROLLED for (int r = 0; r < rows; r++) {
        vec x = splat(a[r][offset]);
        UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] += x * weights[v];
    }
}

/* What a strip does with its sums, worked out once. The pointers are those of its first column. */
typedef struct {
    float *out;
    const float *residual, *bias;
    bool in_registers, has_limits, has_more;
} ending;

INLINE ending ending_of(const strip *s) {
    const mx_epilogue *then = &s->whole->then;
    return (ending){s->whole->out + s->part.first,
                    then->residual ? then->residual + s->part.first : NULL,
                    then->bias ? then->bias + s->column : NULL,
                    s->part.columns == s->part.width && !then->curve,
                    then->low != -INFINITY || then->high != INFINITY,
                    then->slopes || then->residual_last};
}

INLINE void finish_tile(const strip *s, const ending *e, const mx_size *at,
                        vec sums[][PANEL_VECTORS], const int rows, const int vectors) {
    const mx_epilogue *then = &s->whole->then;
    if (!e->in_registers) {
        vec columns[PANEL_VECTORS][MOST_ROWS];
        EACH_SUM(r, v) columns[v][r] = sums[r][v];
        for (mx_size c = 0; c < vectors * LANES; c += LANES)
            finish_column(then, s->whole->out, columns[c / LANES], rows, at, s->part.first + c,
                          s->column + c, s->part.columns - c);
        return;
    }
    if (e->bias) EACH_SUM(r, v) sums[r][v] += load(e->bias + v * LANES);
    if (e->residual && !(e->has_more && then->residual_last))
        EACH_SUM(r, v) sums[r][v] += load(e->residual + at[r] + v * LANES);
    if (e->has_more && then->slopes)
        EACH_SUM(r, v) sums[r][v] = sloped(sums[r][v], load(then->slopes + s->column + v * LANES));
    if (e->has_limits) {
        EACH_SUM(r, v) sums[r][v] = at_least(sums[r][v], splat(then->low));
        if (then->high != INFINITY)
            EACH_SUM(r, v) sums[r][v] = at_most(sums[r][v], splat(then->high));
    }
    if (e->has_more && e->residual && then->residual_last)
        EACH_SUM(r, v) sums[r][v] += load(e->residual + at[r] + v * LANES);
    UNROLLED for (int r = 0; r < rows; r++) {
        float *row = e->out + at[r];
        UNROLLED for (int v = 0; v < vectors; v++) store(row + v * LANES, sums[r][v]);
    }
}

INLINE void fetch_rows(const float *first, const mx_size *at, const int rows, const int vectors) {
    UNROLLED for (int r = 0; r < rows; r++)
        UNROLLED for (int i = 0; i < vectors * LANES; i += LINE)
            __builtin_prefetch(first + at[r] + i, 1);
}

/* The sums that fit in registers. */
INLINE void multiply_tile(strip *s, const ending *e, mx_size row, const int rows,
                          const int vectors) {
    vec sums[MOST_ROWS][PANEL_VECTORS] = {0};
    const float *a[MOST_ROWS], *b = s->b;
    const mx_size *at = s->rows->at + row;
    UNROLLED for (int r = 0; r < rows; r++) a[r] = s->rows->a[row + r];
    if (s->is_last) {
        fetch_rows(e->out, at, rows, vectors);
        if (e->residual && e->residual != e->out) fetch_rows(e->residual, at, rows, vectors);
    }
    const bool fetches = vectors > 1; /* One vector has neither a load nor a register to spare. */
    uintptr_t next_b = s->next_b.at, next_a = s->next_a.at;
    const mx_size *offset = s->offsets, *end = offset + (s->depth & -2);
    for (; offset < end; offset += 2, b += 2 * vectors * LANES) {
        UNROLLED for (int i = 0; i < vectors * LANES * fetches; i += LINE)
            __builtin_prefetch((void *)(next_b + i * sizeof(float)), 0, 2);
        add_step(sums, a, offset[0], b, rows, vectors);
        if (fetches) __builtin_prefetch((void *)next_a, 0, 2);
        add_step(sums, a, offset[1], b + vectors * LANES, rows, vectors);
        if (fetches) next_b += s->next_b.step, next_a += s->next_a.step;
    }
    if (s->depth & 1) add_step(sums, a, *offset, b, rows, vectors);
    s->next_b.at = next_b, s->next_a.at = next_a;
    /* Each block starts from zero, which rounds less than one long sum. */
    float *partial = s->partial + row * vectors * LANES;
    if (!s->is_first) EACH_SUM(r, v) sums[r][v] += load(partial + (r * vectors + v) * LANES);
    if (s->is_last)
        finish_tile(s, e, at, sums, rows, vectors);
    else
        EACH_SUM(r, v) store(partial + (r * vectors + v) * LANES, sums[r][v]);
}

/* The tiles share the rows evenly: one with few would wait for its own sums. */
INLINE void multiply_strip_of(strip *shared, const int vectors) {
    strip own = *shared, *s = &own; /* No store can change a copy, so it is not read again. */
    const ending e = ending_of(s);
    unsigned count = s->rows->count, tiles = (count + rows_for(vectors) - 1) / rows_for(vectors);
    mx_size least = count / tiles, larger = count % tiles;
    if (!s->fetches_out)
        s->next_b = (cursor){(uintptr_t)(s->b + s->depth * vectors * LANES),
                             (unsigned)(2 * vectors * sizeof(vec)) / (tiles + (tiles == 1))};
    for (mx_size row = 0; row < count;) {
        mx_size rows = least + (row < larger * (least + 1));
        mx_size end = rows > least ? larger * rows : count;
        WITH_CONSTANT(ROWS, rows, rows_for(vectors),
                      for (; row < end; row += ROWS) multiply_tile(s, &e, row, ROWS, vectors))
    }
    shared->next_a.at = s->next_a.at, shared->next_b.at = s->next_b.at;
}

static __attribute__((noinline)) void multiply_strip(strip *s) {
    WITH_CONSTANT(VECTORS, s->part.width / LANES, PANEL_VECTORS, multiply_strip_of(s, VECTORS))
}

void locate_rows(chunk *rows, const product *p, mx_size group, mx_size first, mx_size end) {
    const grid_axis *axis = p->rows;
    mx_size h = 0, i = 0, j = 0, k = first;
    if (k >= axis[2].count) {
        j = k / axis[2].count, k %= axis[2].count;
        i = j / axis[1].count, j %= axis[1].count;
        h = i / axis[0].count, i %= axis[0].count;
    }
    const grid_axis last = axis[2];
    int count = rows->count = (int)(end - first);
    for (int r = 0; r < count; k = 0) {
        const float *a = p->a + group * p->groups.a_stride + h * p->volumes.a_stride +
                         i * axis[0].a_stride + j * axis[1].a_stride;
        mx_size at = group * p->groups.out_stride + h * p->volumes.out_stride +
                     i * axis[0].out_stride + j * axis[1].out_stride;
        for (int stop = r + (int)lesser(last.count - k, count - r); r < stop; k++, r++)
            rows->a[r] = a + k * last.a_stride, rows->at[r] = at + k * last.out_stride;
        if (++j == axis[1].count) j = 0, i++;
        if (i == axis[0].count) i = 0, h++;
    }
}

static void multiply_chunk(strip *s, mx_size group, panel part, const float *b) {
    const product *p = s->whole;
    /* Rows that lie side by side share lines of the cache, which must last for several tiles. */
    bool shares = p->rows[2].a_stride == 1 && p->depth > 1 && p->offsets[1] > p->offsets[0] + LINE;
    mx_size most = mx_cache.first * 2 / 3, step = part.width + shares * 3 * LINE;
    mx_size block = p->depth * step <= most ? p->depth : evened(p->depth, most / step);
    mx_size k = 0;
    s->part = part, s->column = group * p->columns + part.first;
    do {
        s->offsets = p->offsets + k, s->b = b + k * part.width;
        s->depth = lesser(block, p->depth - k);
        s->is_first = k == 0, s->is_last = (k += block) >= p->depth;
        multiply_strip(s);
    } while (!s->is_last);
}

/* Spread the fetching of a region over the time that so many rows take with so many panels. */
static cursor fetching(region next, const product *p, mx_size rows, mx_size panels,
                       mx_size most) {
    mx_size steps = greater(divided_up(rows, TILE_ROWS) * panels * (p->depth / 2), 1);
    return (cursor){(uintptr_t)next.values,
                    lesser(divided_up(next.size * sizeof(float), steps), most * sizeof(float))};
}

/* While all panels stay in the second cache, few rows at a time read and write memory in order.
 * Otherwise many rows repay the fetching of each panel. */
static mx_size chunk_size(const product *p, mx_size panels) {
    bool stays = p->depth * panels * WIDEST_PANEL <= mx_cache.second / 2;
    mx_size room = (stays ? mx_cache.first : mx_cache.second) / 2;
    return panels == 1 ? CHUNK_ROWS
                       : limited(room / (p->depth + WIDEST_PANEL * panels * stays),
                                 stays ? LEAST_CHUNK : 2 * LEAST_CHUNK, CHUNK_ROWS);
}

/* Apply a curve to the same columns of each row, in runs that are as long as they can be. */
static void curve_chunk(mx_curve curve, float *out, const chunk *rows, mx_size columns) {
    for (int first = 0, end; first < rows->count; first = end) {
        for (end = first + 1; end < rows->count && rows->at[end] == rows->at[end - 1] + columns;)
            end++;
        apply_curve(curve, out + rows->at[first], (end - first) * columns);
    }
}

static void multiply_range(const product *p, mx_size group, mx_size first_row, mx_size end_row,
                           mx_size first_panel, mx_size end_panel) {
    product plain;
    mx_curve curve = MX_AS_IT_IS;
    if (p->then.curve) plain = *p, curve = take_curve(&plain.then), p = &plain;
    _Alignas(64) float partial[CHUNK_ROWS * WIDEST_PANEL];
    chunk rows;
    strip s = {p, &rows, .partial = partial};
    const float *packed = p->packed + group * packed_size(p->depth, p->columns);
    mx_size count = end_row - first_row, panels = end_panel - first_panel;
    mx_size size = count <= LEAST_CHUNK ? count : evened(count, chunk_size(p, panels));
    mx_size stride = p->rows[2].a_stride;
    bool writes_much = p->rows[2].out_stride == p->columns && panels == panel_count(p->columns) &&
                       p->depth * p->columns <= mx_cache.second / 4 &&
                       size * p->columns <= mx_cache.second / 4 && row_count(p) > 2 * size;
    size = rounded_up(size, TILE_ROWS);
    if (p->next.size) s.next_a = fetching(p->next, p, count, panels, LINE);
    for (mx_size row = first_row; row < end_row; row += size) {
        locate_rows(&rows, p, group, row, lesser(row + size, end_row));
        if (!p->next.size) { /* Rows that lie end to end are likely to go on so. */
            bool goes_on = stride >= p->depth && stride <= 2 * p->depth &&
                           size * stride <= mx_cache.second / 4 && row + size < row_count(p);
            region next = {rows.a[rows.count - 1], goes_on ? (size + 1) * stride : 0};
            s.next_a = fetching(next, p, size, panels, LINE);
        }
        s.fetches_out = writes_much && row + size < row_count(p);
        if (s.fetches_out)
            s.next_b = fetching((region){p->out + rows.at[rows.count - 1], (size + 1) * p->columns},
                                p, size, panels, greater(WIDEST_PANEL, LINE));
        for (mx_size i = first_panel; i < end_panel; i++) {
            panel part = panel_of(p->columns, i);
            multiply_chunk(&s, group, part, packed + part.first * p->depth);
        }
        mx_size first = curve ? panel_of(p->columns, first_panel).first : 0;
        if (curve) curve_chunk(curve, p->out + first, &rows, s.part.first + s.part.columns - first);
    }
}

void multiply_panel(const product *p, mx_size group, panel part, const float *b, mx_size first_row,
                    mx_size end_row) {
    _Alignas(64) float partial[CHUNK_ROWS * WIDEST_PANEL];
    chunk rows;
    strip s = {p, &rows, .partial = partial, .next_a = {(uintptr_t)b}};
    for (mx_size size = evened(end_row - first_row, CHUNK_ROWS); first_row < end_row;
         first_row += size) {
        locate_rows(&rows, p, group, first_row, lesser(first_row + size, end_row));
        multiply_chunk(&s, group, part, b);
    }
}

void multiply_rows(const product *p, mx_size first_row, mx_size end_row) {
    multiply_range(p, 0, first_row, end_row, 0, panel_count(p->columns));
}

/* A product cut into parts: for each group, chunks of rows by runs of panels. */
typedef struct {
    const product *p;
    mx_size chunks, runs;
    bool by_rows; /* A thread keeps to some rows, and reads all panels; or the other way round. */
} division;

static void multiply_part(const void *job, mx_size index, int worker) {
    const division *d = job;
    const product *p = d->p;
    mx_size count = row_count(p), panels = panel_count(p->columns);
    mx_size group = index / (d->chunks * d->runs), within = index % (d->chunks * d->runs);
    mx_size i = d->by_rows ? within / d->runs : within % d->chunks;
    mx_size run = d->by_rows ? within % d->runs : within / d->chunks;
    multiply_range(p, group, count * i / d->chunks, count * (i + 1) / d->chunks,
                   panels * run / d->runs, panels * (run + 1) / d->runs);
}

void multiply_all(const product *p) {
    mx_size rows = row_count(p), groups = p->groups.count, panels = panel_count(p->columns);
    if (!rows || !panels) return;
    double sums = (double)groups * greater(rows, MOST_ROWS) * rounded_up(p->columns, LANES);
    int workers = mx_workers_for(cycles_of(sums * (p->depth + LINE)));
    mx_size wanted = workers > 1 ? divided_up(workers * PARTS_PER_WORKER, groups) : 1;
    /* Rows that another core wrote cost more to fetch than weights, which are read in order. */
    bool by_rows =
        2 * rows * (lesser(p->depth, p->columns * 8) + p->columns) > p->depth * p->columns;
    division d = {p, divided_up(rows, CHUNK_ROWS), .by_rows = by_rows};
    if (by_rows && groups == 1 && rows >= workers * 4 * MOST_ROWS)
        d.chunks = rounded_up(d.chunks, workers);
    d.runs = d.by_rows ? lesser(panels, divided_up(wanted, d.chunks)) : panels;
    if (d.chunks * d.runs < wanted) /* A chunk of fewer than four tiles would not hide its panel. */
        d.chunks = greater(d.chunks, lesser(divided_up(wanted, d.runs), rows / (4 * MOST_ROWS)));
    if (d.chunks > 1 && groups * d.runs % workers && rows >= rounded_up(d.chunks, workers))
        d.chunks = rounded_up(d.chunks, workers);
    mx_parallel(multiply_part, &d, groups * d.chunks * d.runs, workers);
}
