/* A product with few columns, as dot products: a vector holds neighbours along the depth. */
#include "product.h"

enum {
    MOST_ROWS = 8,
    MOST_COLUMNS = 4,
    PART_FLOATS = 1 << 15, /* Of the left-hand matrix. */
};

typedef struct {
    const product *p;
    mx_size run, part_rows, parts;
} job;

INLINE int rows_for(int columns) { return columns == 1 ? MOST_ROWS : columns == 4 ? 3 : 4; }

#define EACH_SUM(r, c) \
    UNROLLED for (int r = 0; r < rows; r++) UNROLLED for (int c = 0; c < columns; c++)

INLINE void add_step(vec sums[][MOST_COLUMNS], const float *const *a, mx_size at, const float *b,
                     mx_size depth, mx_size lanes, const int columns) {
    const int rows = rows_for(columns);
    vec x[MOST_ROWS];
    if (columns > 3) { /* The shorter side stays in registers. */
        UNROLLED for (int r = 0; r < rows; r++) x[r] = load_some(a[r] + at, lanes);
        UNROLLED for (int c = 0; c < columns; c++) {
            vec y = load_some(b + c * depth, lanes);
            UNROLLED for (int r = 0; r < rows; r++) sums[r][c] += x[r] * y;
        }
    } else {
        UNROLLED for (int c = 0; c < columns; c++) x[c] = load_some(b + c * depth, lanes);
        UNROLLED for (int r = 0; r < rows; r++) {
            vec y = load_some(a[r] + at, lanes);
            UNROLLED for (int c = 0; c < columns; c++) sums[r][c] += x[c] * y;
        }
    }
}

typedef float four __attribute__((vector_size(4 * sizeof(float)), may_alias));

/* The sums of the lanes of each of `count` vectors, which together take fewer steps. */
INLINE four lane_sums(const vec *x, const int count) {
    if (count == 1) return (four){lane_sum(x[0])};
    four parts[4] = {0}, pairs[2];
    UNROLLED for (int c = 0; c < count; c++) {
        union {
            vec whole;
            four parts[LANES / 4];
        } split = {x[c]};
        parts[c] = split.parts[0];
        UNROLLED for (int i = 1; i < LANES / 4; i++) parts[c] += split.parts[i];
    }
    UNROLLED for (int i = 0; i < 2; i++) {
        four a = parts[2 * i], b = parts[2 * i + 1];
        pairs[i] = (four){a[0], b[0], a[1], b[1]} + (four){a[2], b[2], a[3], b[3]};
    }
    four a = pairs[0], b = pairs[1];
    return (four){a[0], a[1], b[0], b[1]} + (four){a[2], a[3], b[2], b[3]};
}

/* A block of the depth. It starts `within` a run, whose offset is at `offsets`. */
typedef struct {
    mx_size first, end, within;
    const mx_size *offsets;
} stretch;

/* Add to four lanes of each of `totals`, from `lane` on. Rows past `count` repeat the last. */
INLINE void multiply_tile(const job *j, stretch s, vec *totals, int lane,
                          const float *const *starts, int count, const float *b,
                          const int columns) {
    const int rows = rows_for(columns);
    const mx_size depth = j->p->depth;
    const float *a[MOST_ROWS];
    vec sums[MOST_ROWS][MOST_COLUMNS] = {0};
    UNROLLED for (int r = 0; r < rows; r++) a[r] = starts[lesser(r, count - 1)];
    for (mx_size k = s.first; k < s.end; s.within = 0) {
        mx_size at = *s.offsets++ + s.within, length = lesser(j->run - s.within, s.end - k), i = 0;
        for (; i + LANES <= length; i += LANES)
            add_step(sums, a, at + i, b + k + i, depth, LANES, columns);
        if (i < length) add_step(sums, a, at + i, b + k + i, depth, length - i, columns);
        k += length;
    }
    UNROLLED for (int r = 0; r < rows; r++)
        ((four *)(totals + r))[lane / 4] += lane_sums(sums[r], columns);
}

/* One vector's worth of columns, for some rows. A block of the columns stays in the first cache,
 * and starts its sums from zero, which rounds less. */
static void multiply_lanes(const job *j, vec *totals, const float *const *a, int count,
                           const float *b, int lanes) {
    mx_size depth = j->p->depth;
    mx_size block = rounded_up(evened(depth, mx_cache.first / 2 / lanes), LANES);
    for (stretch s = {.offsets = j->p->offsets}; s.first < depth; s.first = s.end) {
        s.end = lesser(s.first + block, depth);
        if (s.first) s.offsets = j->p->offsets + s.first / j->run, s.within = s.first % j->run;
        for (int lane = 0; lane < lanes; lane += MOST_COLUMNS)
            WITH_CONSTANT(COLUMNS, lesser(lanes - lane, MOST_COLUMNS), MOST_COLUMNS,
                          for (int r = 0; r < count; r += rows_for(COLUMNS))
                              multiply_tile(j, s, totals + r, lane, a + r, count - r,
                                            b + lane * depth, COLUMNS))
    }
}

static void multiply_part(const void *shared, mx_size index, int worker) {
    enum { BAND = 24 }; /* Whole tiles, of any height. */
    const job *j = shared;
    const product *p = j->p;
    mx_size group = index / j->parts, first = index % j->parts * j->part_rows;
    chunk rows;
    locate_rows(&rows, p, group, first, lesser(first + j->part_rows, row_count(p)));
    for (int r = 0; r < rows.count; r += BAND)
        for (mx_size c = 0; c < p->columns; c += LANES) {
            mx_size column = group * p->columns + c;
            int count = lesser(BAND, rows.count - r), lanes = lesser(LANES, p->columns - c);
            vec totals[BAND] = {0};
            multiply_lanes(j, totals, rows.a + r, count, p->packed + column * p->depth, lanes);
            finish_column(&p->then, p->out, totals, count, rows.at + r, c, column, lanes);
        }
}

void multiply_thin(const product *p, mx_size run) {
    mx_size rows = row_count(p);
    job j = {p, run, limited(rounded_up(PART_FLOATS / greater(p->depth, 1), 24), 24, CHUNK_ROWS)};
    j.parts = divided_up(rows, j.part_rows);
    double cycles = cycles_of((double)p->groups.count * rows * p->depth * (p->columns + 2));
    mx_parallel(multiply_part, &j, p->groups.count * j.parts, mx_workers_for(cycles));
}
