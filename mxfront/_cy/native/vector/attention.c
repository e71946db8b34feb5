/* A thread packs one head's keys and values, and takes its queries through them a block at a time.
 *
 * Its own matrices are dense, with rows of whole vectors. So only copying in and out knows strides.
 * A mask for padding or for the future leaves weights of 0 at the end of a block's rows. Products
 * pass over those, where that cannot hide a NaN.
 */
#include "mx_attention.h"

#include "dropout.h"
#include "product.h"
#include "softmax.h"

enum {
    BLOCK_SCORES = 16384, /* About those of a block, which stay in the second cache. */
    LEAST_ROWS = 48,      /* Of a block. Fewer would not repay reading the keys again, */
    MOST_ROWS = 96,       /* and more would gain nothing. */
    PADDING = 16,         /* After each row of scores, so that a column is spread over the cache. */
};

typedef struct {
    float *values;
    mx_size row_stride, column_stride;
} matrix;

/* One thread's memory. The second line is for the gradient. */
typedef struct {
    _Alignas(64) mx_size head; /* Whose keys and values are packed. */
    float *keys, *values, *queries, *out, *scores;
    float *plain_keys, *weights, *of_scores, *spare, *share;
} workspace;

typedef struct {
    const mx_attention_args *a;
    const mx_attention_gradient_args *d;
    mx_size rows, blocks;              /* The most rows of a block, and the blocks of a head. */
    mx_size width, depth, breadth;     /* In whole vectors. */
    mx_size pitch;                     /* From one row of scores to the next. */
    const mx_size *across, *down;      /* The offsets along a row, and down a column of scores. */
    workspace *spaces;
    /* For the gradient, too few heads are each cut into slices. These then keep their shares of the
     * gradients of keys and values. */
    mx_size slices;
    float *shares;
} job;

/* Some rows of one head. */
typedef struct {
    mx_size head, first, rows;
} block;

INLINE matrix matrix_at(const mx_heads *m, mx_size head, mx_size row) {
    return (matrix){m->values + m->starts[head] + row * m->row_stride, m->row_stride,
                    m->column_stride};
}

INLINE matrix by_rows(float *values, mx_size pitch) { return (matrix){values, pitch, 1}; }
INLINE matrix turned(matrix m) { return (matrix){m.values, m.column_stride, m.row_stride}; }

static void copy_scaled(matrix to, matrix from, mx_size rows, mx_size columns, float scale) {
    bool is_plain = to.column_stride == 1 && from.column_stride == 1;
    for (mx_size r = 0; r < rows; r++) {
        float *target = to.values + r * to.row_stride;
        const float *source = from.values + r * from.row_stride;
        mx_size c = 0;
        for (; is_plain && c + LANES <= columns; c += LANES)
            store(target + c, load(source + c) * scale);
        for (; c < columns; c++)
            target[c * to.column_stride] = source[c * from.column_stride] * scale;
    }
}

/* A packed matrix, whose columns are whole vectors. */
typedef struct {
    const float *values;
    mx_size depth, columns;
} packed;

INLINE packed pack(float *to, matrix from, mx_size depth, mx_size columns) {
    pack_matrix(to, columns, from.values, depth, from.row_stride, from.column_stride);
    return (packed){to, depth, rounded_up(columns, LANES)};
}

/* Set `out` to a @ b, or add that. Only the first `depth` of b's rows count, and only the panels
 * that have its first `columns` are computed. */
static void multiply(const job *j, matrix out, matrix a, packed b, mx_size rows, mx_size depth,
                     mx_size columns, bool adds) {
    product p = {.rows = {{1}, {1}, {rows, a.row_stride, out.row_stride}},
                 .depth = depth,
                 .columns = b.columns,
                 .a = a.values,
                 .offsets = a.column_stride == 1 ? j->across : j->down,
                 .out = out.values,
                 .then = NO_EPILOGUE,
                 .groups = {1}};
    if (adds) p.then.residual = out.values;
    for (mx_size i = 0, done = 0; done < columns; i++) {
        panel part = panel_of(b.columns, i);
        multiply_panel(&p, 0, part, b.values + part.first * b.depth, 0, rows);
        done += part.width;
    }
}

/* Say whether no element is NaN, or so large that a sum of products might overflow. */
static bool is_modest(packed b) {
    ivec all = ~(ivec){0};
    for (mx_size i = 0; i < b.depth * b.columns; i += LANES)
        all &= magnitude(load(b.values + i)) < 0x1p40f;
    return !any_lane(~all);
}

/* The columns of some scores that a product with `b` needs. The others are all 0. */
static mx_size columns_used(const job *j, const float *scores, mx_size rows, packed b) {
    const mx_size width = j->a->width;
    mx_size end = j->width;
    for (ivec found = {0}; end > LANES; end -= LANES) {
        for (mx_size r = rows - 1; r >= 0 && !any_lane(found); r--)
            found = filled(load(scores + r * j->pitch + end - LANES), width + LANES - end, 0) != 0;
        if (any_lane(found)) break;
    }
    return end < width && is_modest(b) ? end : width;
}

/* Set a block's rows of `out` to scores @ b. */
INLINE void combine(const job *j, float *out, float *scores, packed b, mx_size rows) {
    multiply(j, by_rows(out, b.columns), by_rows(scores, j->pitch), b, rows,
             columns_used(j, scores, rows, b), b.columns, false);
}

/* Add scores^T @ b to `out`, or for the first block set that. */
INLINE void spread(const job *j, float *out, float *scores, packed b, bool adds) {
    mx_size used = columns_used(j, scores, b.depth, b);
    if (!adds) memset(out + used * b.columns, 0, (j->a->width - used) * b.columns * sizeof(float));
    multiply(j, by_rows(out, b.columns), turned(by_rows(scores, j->pitch)), b, used, b.depth,
             b.columns, adds);
}

/* One row of an operand. */
typedef struct {
    const float *values;
    bool varies;
} operand;

INLINE operand operand_at(const mx_heads *m, mx_size head, mx_size row) {
    static const float zero = 0;
    if (!m) return (operand){&zero, false};
    return (operand){matrix_at(m, head, row).values, m->column_stride};
}

INLINE vec lanes_of(operand x, mx_size i, mx_size count) {
    return x.varies ? load_some(x.values + i, count) : splat(*x.values);
}

INLINE vec stepped(const mx_score_kind kind, vec s, vec x, vec y) {
    switch (kind) {
    case MX_SCORE_ADD: return s + x;
    case MX_SCORE_SUBTRACT: return s - x;
    case MX_SCORE_DIVIDE: return s / x;
    case MX_SCORE_KEEP: return choose(x != 0, s, y);
    case MX_SCORE_REPLACE: return choose(x != 0, y, s);
    default: return s * x;
    }
}

/* The columns at the start of all rows, in whole vectors, that a step leaves as they are. */
INLINE mx_size kept_by(const job *j, const mx_heads *x, mx_size head, const mx_score_kind kind) {
    if (kind == MX_SCORE_DROP || x->row_stride) return 0;
    const vec probe = splat(kind > MX_SCORE_SUBTRACT);
    mx_size i = 0;
    for (operand row = operand_at(x, head, 0); i + LANES <= j->a->width; i += LANES)
        if (any_lane(stepped(kind, probe, lanes_of(row, i, LANES), splat(NAN)) != probe)) break;
    return i;
}

INLINE void step_rows(const job *j, const mx_score_step *step, block b, float *to,
                      const float *from, bool back, const mx_score_kind kind) {
    const mx_size width = j->a->width, pitch = j->pitch, height = j->a->height;
    const mx_mask mask = step->mask;
    const bool drops = kind == MX_SCORE_DROP;
    const bool fills = !back && (kind == MX_SCORE_KEEP || kind == MX_SCORE_REPLACE);
    const mx_size kept = to == from ? kept_by(j, &step->x, b.head, kind) : 0;
    for (mx_size row = b.first; row < b.first + b.rows; row++, to += pitch, from += pitch) {
        operand x = operand_at(drops ? NULL : &step->x, b.head, row);
        operand y = operand_at(fills ? &step->y : NULL, b.head, row);
        mx_size i = kept, number = (b.head * height + row) * width;
#define STEP(count)                                                                             \
    store(to + i, stepped(kind, load(from + i),                                                 \
                          drops ? dropout_factors(mask, number + i) : lanes_of(x, i, count),    \
                          lanes_of(y, i, count)))
        for (; i + LANES <= width; i += LANES) STEP(LANES);
        if (i < width) STEP(width - i);
    }
}

/* Take a block through a step other than the softmax or, going `back`, take its gradient. */
static void take_step(const job *j, int number, block b, float *to, const float *from, bool back) {
    const mx_score_step *step = &j->a->steps[number];
    if (back && step->kind <= MX_SCORE_SUBTRACT) return;
    UNROLLED for (int kind = 0; kind < MX_SCORE_SOFTMAX; kind++)
        if ((int)step->kind == kind) step_rows(j, step, b, to, from, back, kind);
}

INLINE void fill_from(float *row, mx_size first, mx_size end, float fill) {
    for (mx_size i = first / LANES * LANES; i < end; i += LANES)
        store(row + i, filled(load(row + i), first - i, fill));
}

/* Each pass goes over all rows, so that one row's reduction overlaps with the next row. */
static void take_softmax(const job *j, block b, float *scores) {
    const mx_heads *limits = &j->a->steps[j->a->softmax].x;
    const mx_size pitch = j->pitch, width = j->width;
    const float sharpness = j->a->sharpness;
    mx_size lengths[MOST_ROWS];
    float found[MOST_ROWS];
    for (mx_size r = 0; r < b.rows; r++) {
        float *row = scores + r * pitch;
        mx_size length = lengths[r] =
            limits->values ? below(*matrix_at(limits, b.head, b.first + r).values, j->a->width)
                           : j->a->width;
        fill_from(row, length, rounded_up(length, LANES), -INFINITY);
        vec peak = splat(-INFINITY);
        for (mx_size i = 0; i < length; i += LANES) peak = at_least(peak, load(row + i));
        found[r] = lane_peak(peak)[0];
    }
    for (mx_size r = 0; r < b.rows; r++) {
        float *row = scores + r * pitch;
        vec peak = splat(found[r]), total = {0};
        for (mx_size i = 0; i < lengths[r]; i += LANES) {
            vec power = raised_exp((load(row + i) - peak) * sharpness);
            store(row + i, power), total += power;
        }
        found[r] = 1 / lane_sum(total);
    }
    for (mx_size r = 0; r < b.rows; r++) {
        float *row = scores + r * pitch, inverse = found[r];
        for (mx_size i = 0; i < lengths[r]; i += LANES) store(row + i, load(row + i) * inverse);
        fill_from(row, lengths[r], width, 0);
    }
}

static void take_softmax_back(const job *j, block b, float *grads, const float *results) {
    const mx_size pitch = j->pitch, width = j->width;
    const float sharpness = j->a->sharpness;
    float totals[MOST_ROWS];
    for (mx_size r = 0; r < b.rows; r++) {
        float *grad = grads + r * pitch;
        fill_from(grad, j->a->width, width, 0);
        vec total = {0};
        for (mx_size i = 0; i < width; i += LANES)
            total += load(grad + i) * load(results + r * pitch + i);
        totals[r] = lane_sum(total);
    }
    for (mx_size r = 0; r < b.rows; r++) {
        vec total = splat(totals[r]);
        for (mx_size i = r * pitch; i < r * pitch + width; i += LANES)
            store(grads + i, load(results + i) * (load(grads + i) - total) * sharpness);
    }
}

/* Leave a block's softmax in `scores`. Return its weights, which go to `spare` if they differ. */
static float *weigh(const job *j, workspace *w, block b, float *spare) {
    const mx_attention_args *a = j->a;
    matrix queries = by_rows(w->queries, j->depth);
    copy_scaled(queries, matrix_at(&a->queries, b.head, b.first), b.rows, a->depth, a->scale);
    packed keys = {w->keys, a->depth, j->width};
    multiply(j, by_rows(w->scores, j->pitch), queries, keys, b.rows, a->depth, j->width, false);
    for (int i = 0; i < a->softmax; i++) take_step(j, i, b, w->scores, w->scores, false);
    take_softmax(j, b, w->scores);
    float *weights = w->scores;
    for (int i = a->softmax + 1; i < a->step_count; i++, weights = spare)
        take_step(j, i, b, spare, weights, false);
    return weights;
}

INLINE block block_of(const job *j, mx_size head, mx_size index) {
    return (block){head, index * j->rows, lesser(j->rows, j->a->height - index * j->rows)};
}

static void attend_block(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_attention_args *a = j->a;
    workspace *w = j->spaces + worker;
    block b = block_of(j, index / j->blocks, index % j->blocks);
    if (w->head != b.head) {
        pack(w->keys, turned(matrix_at(&a->keys, b.head, 0)), a->depth, a->width);
        pack(w->values, matrix_at(&a->values, b.head, 0), a->width, a->breadth);
        w->head = b.head;
    }
    packed values = {w->values, a->width, j->breadth};
    combine(j, w->out, weigh(j, w, b, w->scores), values, b.rows);
    copy_scaled(matrix_at(&a->out, b.head, b.first), by_rows(w->out, j->breadth), b.rows,
                a->breadth, 1);
}

/* Add a block's share to the gradients of the keys and values, and set that of its queries. */
static void differentiate_block(const job *j, workspace *w, block b, bool adds) {
    const mx_attention_args *a = j->a;
    const mx_attention_gradient_args *d = j->d;
    const int last = d->of_scores.values ? d->step : -1;
    float *weights = weigh(j, w, b, w->weights);
    matrix of_out = by_rows(w->out, j->breadth), of_scores = by_rows(w->of_scores, j->pitch);
    copy_scaled(of_out, matrix_at(&a->out, b.head, b.first), b.rows, a->breadth, 1);
    packed grads = pack(w->spare, of_out, b.rows, a->breadth);
    packed values = {w->values, a->breadth, j->width};
    /* Where the softmax is 0, it passes nothing back. */
    mx_size used = last < a->softmax ? columns_used(j, w->scores, b.rows, values) : a->width;
    if (used < a->width && !is_modest(grads)) used = a->width;
    multiply(j, of_scores, of_out, values, b.rows, a->breadth, used, false);
    for (mx_size r = 0; used < a->width && r < b.rows; r++)
        fill_from(w->of_scores + r * j->pitch, used, j->width, 0);
    for (int i = a->step_count - 1; i > last; i--)
        if (i == a->softmax) take_softmax_back(j, b, w->of_scores, w->scores);
        else take_step(j, i, b, w->of_scores, w->of_scores, true);
    if (d->of_scores.values) {
        copy_scaled(matrix_at(&d->of_scores, b.head, b.first), of_scores, b.rows, a->width, 1);
        return;
    }
    matrix queries = by_rows(w->queries, j->depth);
    spread(j, w->share + j->width * j->depth, weights, grads, adds);
    spread(j, w->share, w->of_scores, pack(w->spare, queries, b.rows, a->depth), adds);
    combine(j, w->queries, w->of_scores, (packed){w->plain_keys, a->width, j->depth}, b.rows);
    copy_scaled(matrix_at(&d->of_queries, b.head, b.first), queries, b.rows, a->depth, a->scale);
}

INLINE mx_size share_size(const job *j) { return j->width * (j->depth + j->breadth); }

static void give_gradients(const job *j, mx_size head, float *share) {
    const mx_attention_args *a = j->a;
    matrix of_keys = by_rows(share, j->depth);
    matrix of_values = by_rows(share + j->width * j->depth, j->breadth);
    copy_scaled(matrix_at(&j->d->of_keys, head, 0), of_keys, a->width, a->depth, 1);
    copy_scaled(matrix_at(&j->d->of_values, head, 0), of_values, a->width, a->breadth, 1);
}

static void differentiate_slice(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_attention_args *a = j->a;
    const mx_size head = index / j->slices, first = j->blocks * (index % j->slices) / j->slices;
    const mx_size end = j->blocks * (index % j->slices + 1) / j->slices;
    workspace *w = j->spaces + worker;
    w->share = j->shares + (j->slices > 1 ? index : worker) * share_size(j);
    pack(w->plain_keys, matrix_at(&a->keys, head, 0), a->width, a->depth);
    pack(w->keys, turned(matrix_at(&a->keys, head, 0)), a->depth, a->width);
    pack(w->values, turned(matrix_at(&a->values, head, 0)), a->breadth, a->width);
    for (mx_size i = first; i < end; i++)
        differentiate_block(j, w, block_of(j, head, i), i > first);
    if (j->slices == 1 && !j->d->of_scores.values) give_gradients(j, head, w->share);
}

static void add_shares(const void *shared, mx_size head, int worker) {
    const job *j = shared;
    const mx_size size = share_size(j);
    float *total = j->shares + head * j->slices * size;
    for (mx_size slice = 1; slice < j->slices; slice++)
        for (mx_size i = 0; i < size; i++) total[i] += total[slice * size + i];
    give_gradients(j, head, total);
}

/* Cut a workspace out of some memory, or with NULL only measure it. Return its floats. */
static mx_size arrange(const job *j, workspace *w, float *memory) {
    mx_size keys = j->width * j->depth, values = j->width * j->breadth, scores = j->rows * j->pitch;
    const struct {
        float **array;
        mx_size size;
    } parts[] = {
        {&w->keys, keys}, {&w->values, values}, {&w->queries, j->rows * j->depth},
        {&w->out, j->rows * j->breadth}, {&w->scores, scores},
        {&w->plain_keys, keys}, {&w->weights, scores}, {&w->of_scores, scores},
        {&w->spare, j->rows * greater(j->depth, j->breadth)},
    };
    mx_size used = 0;
    for (int i = 0; i < (j->d ? 9 : 5); used += rounded_up(parts[i++].size, PADDING))
        if (memory) *parts[i].array = memory + used;
    w->head = -1;
    return used;
}

static int run(const mx_attention_args *a, const mx_attention_gradient_args *d) {
    job j = {a, d, .width = rounded_up(a->width, LANES), .depth = rounded_up(a->depth, LANES),
             .breadth = rounded_up(a->breadth, LANES),
             .pitch = rounded_up(a->width, 2 * PADDING) + PADDING};
    mx_size most = lesser(greater(BLOCK_SCORES / j.width, LEAST_ROWS), MOST_ROWS);
    if (j.depth + j.breadth >= 4 * MOST_ROWS) most = MOST_ROWS; /* The keys outweigh the scores. */
    j.rows = lesser(rounded_up(divided_up(a->height, divided_up(a->height, most)), 6), a->height);
    j.blocks = divided_up(a->height, j.rows);

    double scores = (double)a->heads * (a->height + LANES) * j.width;
    int workers = mx_workers_for(cycles_of(scores * (j.depth + j.breadth + 32)));
    bool is_even = a->heads % workers == 0 || a->heads >= 4 * workers;
    j.slices = is_even ? 1 : lesser(lesser(workers, divided_up(4 * workers, a->heads)), j.blocks);
    mx_size parts = a->heads * (d ? j.slices : j.blocks), each = arrange(&j, &(workspace){0}, NULL);
    workers = lesser(workers, parts);
    mx_size shares = !d ? 0 : share_size(&j) * (j.slices > 1 ? parts : workers);
    mx_size longest = greater(j.width, greater(j.depth, j.breadth));
    float *memory = new_floats(workers * each + shares);
    mx_size *offsets = mx_allocate((longest + j.rows) * sizeof *offsets);
    j.spaces = mx_allocate(workers * sizeof(workspace));
    bool ready = memory && offsets && j.spaces;
    if (ready) {
        for (mx_size k = 0; k < longest; k++) offsets[k] = k;
        for (mx_size k = 0; k < j.rows; k++) offsets[longest + k] = k * j.pitch;
        j.across = offsets, j.down = offsets + longest;
        for (int i = 0; i < workers; i++) arrange(&j, j.spaces + i, memory + i * each);
        j.shares = memory + workers * each;
        mx_parallel(d ? differentiate_slice : attend_block, &j, parts, workers);
        if (d && j.slices > 1 && !d->of_scores.values)
            mx_parallel(add_shares, &j, a->heads, workers);
    }
    mx_release(j.spaces), mx_release(offsets), mx_release(memory);
    return ready ? MX_OK : MX_NO_MEMORY;
}

KERNEL(mx_attention, mx_attention_args) { return run(args, NULL); }

KERNEL(mx_attention_gradient, mx_attention_gradient_args) { return run(&args->attention, args); }
