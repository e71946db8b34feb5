/* The loop over time. A step is one product, or two with a projection, by matrices that are packed
 * once. The cells take the sums of a band of units at a time, while those are in the cache.
 *
 * Directions and samples are independent, so a thread takes some through all steps. Where that
 * leaves each too few samples to repay reading all weights, the threads share each step's units.
 */
#include "cells.h"
#include "product.h"

enum {
    BAND = 256,              /* Units, at most. Fewer would scatter the cells' reads and writes. */
    PITCH = 4 * BAND + LINE, /* From one sample's sums to the next one's. */
    MOST_SAMPLES = 64,       /* That go through a band together. */
    ENOUGH_SAMPLES = 24,     /* Their arithmetic hides fetching weights from the third cache. */
    LONE_SAMPLES = 2,        /* So few leave registers for several running sums each. */
    FEW_USES = 8,            /* So many steps of samples would not repay packing the weights. */
};

/* The products of one stage of a step. A panel's gates are packed one after the other. */
typedef struct {
    mx_size depth, units, gates, panels;
    const float *const *weights; /* For each side. */
    mx_size depth_stride, unit_stride;
    const mx_size *offsets;
    float *packed; /* Or NULL, to read the weights where they lie. */
} stage;

typedef struct {
    mx_scan_gradient_args all; /* Going forwards, only its `scan` is set. */
    bool backwards;
    stage stages[2];
    mx_size slices;   /* Of the batch. */
    int step_workers; /* Those who share a step. */
    float *sums;      /* For each worker: (sample, gate, unit of a band). */
} job;

/* One stage of one step, for some sides and samples. */
typedef struct {
    const job *j;
    int stage, first_worker;
    mx_size done, first_side, first, end;
} step;

INLINE float *packed_at(const stage *g, mx_size side, panel part) {
    return g->packed + g->gates * (side * packed_size(g->depth, g->units) + part.first * g->depth);
}

static void pack_part(const void *shared, mx_size index, int worker) {
    const stage *g = shared;
    mx_size side = index / g->panels;
    panel part = panel_of(g->units, index % g->panels);
    for (mx_size gate = 0; gate < g->gates; gate++)
        pack_panel(packed_at(g, side, part) + gate * part.width * g->depth, part,
                   g->weights[side] + gate * g->units * g->unit_stride, g->depth, g->depth_stride,
                   g->unit_stride, NULL);
}

INLINE float *moved(const float *array, mx_size by) { return array ? (float *)array + by : NULL; }

INLINE places places_of(const job *j, mx_size side, mx_size t, mx_size sample) {
    const mx_scan_gradient_args *d = &j->all;
    const mx_scan_args *s = &d->scan;
    mx_size row = (side * s->steps + t) * s->batch + sample, state = side * s->batch + sample;
    mx_size h = ((t * s->batch + sample) * s->sides + side) * s->breadth;
    mx_size c = (row + 2 * side * s->batch) * s->size;
    mx_size h_step = s->batch * s->sides * s->breadth, c_step = s->batch * s->size;
    return (places){
        !s->lengths || t < s->lengths[sample], s->bias[side],
        s->gates + row * mx_gate_count(s->cell) * s->size,
        s->h + h + 2 * side * h_step, s->h + h + h_step,
        moved(s->c, c + 2 * side * c_step), moved(s->c, c + c_step),
        moved(s->unprojected, row * s->size), moved(d->of_output, h),
        moved(d->of_h, state * s->breadth), moved(d->of_c, state * s->size),
        moved(d->of_terms, row * d->pitch), moved(d->of_projected, row * s->breadth),
    };
}

INLINE mx_size time_of(const job *j, mx_size side, mx_size done) {
    return side == j->backwards ? done : j->all.scan.steps - 1 - done;
}

/* The left-hand rows of a stage's product, from a sample on, and their stride. */
INLINE const float *rows_of(const step *p, mx_size side, mx_size sample, mx_size *stride) {
    const job *j = p->j;
    const mx_scan_args *s = &j->all.scan;
    bool of_later = j->backwards && !p->stage;
    places at = places_of(j, side, time_of(j, side, p->done - of_later), sample);
    *stride = p->stage ? j->stages[1].depth : of_later ? j->all.pitch : s->sides * s->breadth;
    if (p->stage) return j->backwards ? at.of_projected : at.unprojected;
    return of_later ? at.of_terms : at.old_h;
}

/* A tile of so few rows would wait for its own sums, so this splits the depth among several. */
INLINE void multiply_lone(const product *p, const float *b, const int rows) {
    enum { SUMS = 4 };
    vec sums[SUMS][PANEL_VECTORS] = {0};
    const mx_size ways = SUMS / rows, stride = p->rows[2].a_stride;
    mx_size k = 0;
#define ADD(way)                                                                  \
    UNROLLED for (int r = 0; r < rows; r++)                                       \
        UNROLLED for (int v = 0; v < PANEL_VECTORS; v++)                          \
            sums[way * rows + r][v] += p->a[r * stride + p->offsets[k + way]] *   \
                                       load(b + (k + way) * WIDEST_PANEL + v * LANES)
    for (; k + ways <= p->depth; k += ways) UNROLLED for (int way = 0; way < ways; way++) ADD(way);
    for (; k < p->depth; k++) ADD(0);
    UNROLLED for (int v = 0; v < PANEL_VECTORS; v++) {
        UNROLLED for (int i = rows; i < SUMS; i++) sums[i % rows][v] += sums[i][v];
        UNROLLED for (int r = 0; r < rows; r++)
            store(p->out + r * PITCH + v * LANES, sums[r][v]);
    }
}

/* Put the dot products of each row with some `units` of the weights in the output. */
INLINE void multiply_dots(const product *p, const float *weights, float *out, const int units) {
    for (mx_size r = 0; r < p->rows[2].count; r++) {
        const float *row = p->a + r * p->rows[2].a_stride;
        vec sums[4] = {0};
        for (mx_size k = 0, n = p->depth; n > 0; k += LANES, n -= LANES)
            UNROLLED for (int u = 0; u < units; u++)
                sums[u] += load_some(row + k, n) * load_some(weights + u * p->depth + k, n);
        UNROLLED for (int u = 0; u < units; u++) out[r * PITCH + u] = lane_sum(sums[u]);
    }
}

/* Put the products of one panel in `sums`, for `count` samples. */
static void multiply(const step *p, mx_size side, panel part, mx_size first, mx_size count,
                     float *sums) {
    const stage *g = &p->j->stages[p->stage];
    product one = {.rows = {{1}, {1}, {count, 0, PITCH}}, .depth = g->depth, .columns = part.width,
                   .offsets = g->offsets, .then = NO_EPILOGUE, .groups = {1}};
    one.a = rows_of(p, side, first, &one.rows[2].a_stride);
    for (mx_size gate = 0; !g->packed && gate < g->gates; gate++) {
        const float *weights = g->weights[side] + (gate * g->units + part.first) * g->depth;
        float *out = sums + gate * BAND;
        mx_size u = 0;
        for (; u + 4 <= part.columns; u += 4)
            multiply_dots(&one, weights + u * g->depth, out + u, 4);
        for (; u < part.columns; u++) multiply_dots(&one, weights + u * g->depth, out + u, 1);
    }
    for (mx_size gate = 0; g->packed && gate < g->gates; gate++) {
        const float *b = packed_at(g, side, part) + gate * part.width * g->depth;
        one.out = sums + gate * BAND;
        if (count > LONE_SAMPLES || part.width < WIDEST_PANEL)
            multiply_panel(&one, 0, (panel){0, part.width, part.width}, b, 0, count);
        else if (count == 1) multiply_lone(&one, b, 1);
        else multiply_lone(&one, b, LONE_SAMPLES);
    }
}

/* Take one sample's sums for the units from `first` to `end`. Each gate has a loop of its own,
 * since a longer chain of steps would not overlap with the next vector's. */
INLINE void take_sums(const step *p, const mx_scan_args *s, places at, const float *sums,
                      mx_size first, mx_size end, const mx_cell cell) {
#define EACH(gate, ...)                                                 \
    do {                                                                \
        const float *own = sums + (gate) * BAND;                        \
        mx_size i = first, n = LANES;                                   \
        for (; i + LANES <= end; i += LANES, own += LANES) __VA_ARGS__; \
        if ((n = end - i)) __VA_ARGS__;                                 \
    } while (0)
    const bool projects = cell == MX_LSTM_CELL && s->unprojected;
    if (!p->j->backwards && projects && p->stage) {
        EACH(0, PUT(at.new_h, at.is_active ? load(own) : GET(at.old_h)));
    } else if (!p->j->backwards) {
        for (mx_size g = 0; g < plain_gates(cell); g++)
            EACH(g, open_gate(s, at, load(own), g, i, n));
        EACH(mx_gate_count(cell) - 1, advance(s, at, load(own), i, n, cell));
    } else if (p->done == s->steps) {
        EACH(0, PUT(at.of_h, GET(at.of_h) + load(own)));
    } else if (projects && !p->stage) {
        EACH(0, PUT(at.of_projected, gathered(at, load(own), i, n)));
    } else {
        EACH(0, retreat(s, at, projects ? load(own) : gathered(at, load(own), i, n), i, n, cell));
    }
}

/* Take some samples of one side through the band of some panels. */
static void take_band(const step *p, mx_size side, mx_size first_panel, mx_size end_panel,
                      mx_size first, mx_size count, float *sums) {
    const job *j = p->j;
    const mx_scan_args s = j->all.scan;
    const mx_size units = j->stages[p->stage].units, start = panel_of(units, first_panel).first;
    const mx_size t = time_of(j, side, lesser(p->done, s.steps - 1));
    const panel last = panel_of(units, end_panel - 1);
    /* Weights that overflow the cache are partly still there if the order alternates. */
    const bool turns = p->done % 2 && count < TILE_ROWS;
    const bool is_start = j->backwards && !p->stage && !p->done;
    for (mx_size i = first_panel; !is_start && i < end_panel; i++) {
        panel part = panel_of(units, turns ? first_panel + end_panel - 1 - i : i);
        multiply(p, side, part, first, count, sums + part.first - start);
    }
    for (mx_size r = 0; r < count; r++, sums += PITCH) {
        if (is_start) memset(sums, 0, BAND * sizeof(float));
        UNROLLED for (int cell = MX_RELU_CELL; cell <= MX_LSTM_CELL; cell++)
            if ((int)s.cell == cell)
                take_sums(p, &s, places_of(j, side, t, first + r), sums, start,
                          last.first + last.columns, cell);
    }
}

static void take_panels(const step *p, mx_size side, mx_size first_panel, mx_size end_panel,
                        float *sums) {
    mx_size samples = evened(p->end - p->first, MOST_SAMPLES);
    mx_size panels = evened(end_panel - first_panel, BAND / WIDEST_PANEL);
    for (mx_size i = first_panel; i < end_panel; i += panels)
        for (mx_size first = p->first; first < p->end; first += samples)
            take_band(p, side, i, lesser(i + panels, end_panel), first,
                      lesser(samples, p->end - first), sums);
}

INLINE mx_size sums_size(const job *j) { return lesser(j->all.scan.batch, MOST_SAMPLES) * PITCH; }

/* Each worker has an equal run of all sides' panels, which stays in its own cache. */
static void take_share(const void *shared, mx_size index, int worker) {
    const step *p = shared;
    const job *j = p->j;
    mx_size panels = j->stages[p->stage].panels;
    mx_size all = panels * (j->step_workers > 1 ? j->all.scan.sides : 1);
    mx_size first = all * index / j->step_workers, end = all * (index + 1) / j->step_workers;
    float *sums = j->sums + (p->first_worker + index) * sums_size(j);
    for (mx_size side = first / panels; side * panels < end; side++)
        take_panels(p, p->first_side + side, greater(first - side * panels, 0),
                    lesser(end - side * panels, panels), sums);
}

static void take_steps(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_scan_args *s = &j->all.scan;
    mx_size slice = index % j->slices;
    step p = {j, .first_worker = worker, .first_side = index / j->slices,
              .first = s->batch * slice / j->slices, .end = s->batch * (slice + 1) / j->slices};
    /* Going backwards, a last product gives the gradient of the first h. */
    for (; p.done < s->steps + j->backwards; p.done++)
        for (p.stage = 0; p.stage <= (s->unprojected && p.done < s->steps); p.stage++)
            mx_parallel(take_share, &p, j->step_workers, j->step_workers);
}

/* Decide who shares what. Return the number of workers. */
static int divide(job *j) {
    const mx_scan_args *s = &j->all.scan;
    mx_size weights = mx_gate_count(s->cell) * s->size * s->breadth;
    double cycles = cycles_of((double)s->sides * (s->batch + 2) * (weights + 256 * s->size));
    int workers = mx_workers_for(cycles * s->steps);
    int step_workers = lesser(mx_workers_for(cycles), workers);
    j->slices = lesser(divided_up(workers, s->sides), s->batch);
    mx_size parts = s->sides * j->slices;
    mx_size enough = 4 * weights <= 3 * mx_cache.second ? TILE_ROWS : ENOUGH_SAMPLES;
    bool is_apart = parts == workers && (j->slices == 1 || s->batch / j->slices >= enough);
    j->step_workers = is_apart || 2 * step_workers <= lesser(parts, workers) ? 1 : step_workers;
    if (j->step_workers > 1) j->slices = 1;
    return workers;
}

static int run(job *j) {
    const mx_scan_args *s = &j->all.scan;
    mx_size size = s->size, breadth = s->breadth, gates = mx_gate_count(s->cell);
    mx_size longest = greater(gates * size, breadth), floats = 0;
    j->stages[0] = j->backwards ? (stage){gates * size, breadth, 1, 0, s->weight, breadth, 1}
                                : (stage){breadth, size, gates, 0, s->weight, 1, breadth};
    j->stages[1] = j->backwards ? (stage){breadth, size, 1, 0, s->projection, size, 1}
                                : (stage){size, breadth, 1, 0, s->projection, 1, size};
    stage *end = j->stages + 1 + (s->unprojected != NULL);
    const bool packs = j->backwards || s->steps * s->batch > FEW_USES;
    for (stage *g = j->stages; g < end; g++) {
        g->panels = panel_count(g->units);
        floats += packs * s->sides * g->gates * packed_size(g->depth, g->units);
    }
    int workers = divide(j);
    mx_size *offsets = mx_allocate(longest * sizeof *offsets);
    float *packed = new_floats(floats), *next = packed;
    j->sums = new_floats(workers * sums_size(j));
    bool ready = offsets && packed && j->sums, skips = j->backwards && s->cell == MX_GRU_CELL;
    for (mx_size k = 0; ready && k < longest; k++) offsets[k] = k + size * (skips && k >= 2 * size);
    for (stage *g = j->stages; ready && packs && g < end; g++) {
        g->offsets = offsets, g->packed = next;
        next += s->sides * g->gates * packed_size(g->depth, g->units);
        mx_parallel(pack_part, g, s->sides * g->panels, mx_workers_for(0.5 * floats));
    }
    if (ready && j->step_workers > 1) take_steps(j, 0, 0);
    else if (ready) mx_parallel(take_steps, j, s->sides * j->slices, workers);
    mx_release(j->sums), mx_release(packed), mx_release(offsets);
    return ready ? MX_OK : MX_NO_MEMORY;
}

KERNEL(mx_scan, mx_scan_args) { return run(&(job){{*args}}); }

KERNEL(mx_scan_gradient, mx_scan_gradient_args) { return run(&(job){*args, true}); }
