/* Copies between any two strided arrays, by tiles of their two nearest axes; and gathers. */
#include <stdlib.h>

#include "mx_moving.h"
#include "transpose.h"

enum { PART_BYTES = 32768, TILE_SIDE = 64, SHORT_ROW = 8, LONG_RUN = 1024, WIDE = sizeof(vec) };
static const double CYCLES_PER_BYTE = 0.1;

typedef char chunk __attribute__((vector_size(WIDE), aligned(1), may_alias));

/* Runs end with a store that overlaps the one before, since masked ones are slow on some chips. */
INLINE bool copied_in(mx_size unit, char *to, const char *from, mx_size step, mx_size bytes) {
    if (bytes < unit) return false;
    if (unit < WIDE) memcpy(to, from, unit);
    else if (step)
        for (mx_size i = 0; i < bytes - unit; i += unit) {
            *(chunk *)(to + i) = *(const chunk *)(from + i);
            __asm__(""); /* Or the compiler would call `memcpy` for the loop. */
        }
    else {
        const chunk pattern = *(const chunk *)from;
        _Pragma("GCC unroll 4") for (mx_size i = 0; i < bytes - unit; i += unit)
            *(chunk *)(to + i) = pattern;
    }
    memcpy(to + bytes - unit, from + (bytes - unit) * step, unit);
    return true;
}

/* With a `step` of 0, `from` is a vector full of one item, and with 1 it is the whole run. */
INLINE void copy_run(char *to, const char *from, mx_size step, mx_size bytes) {
    if (step && bytes >= LONG_RUN) memcpy(to, from, bytes);
    else UNROLLED for (mx_size unit = WIDE; unit; unit /= 2)
        if (copied_in(unit, to, from, step, bytes)) return;
}

INLINE void repeat_item(char pattern[WIDE], const char *from, mx_size item) {
    UNROLLED for (mx_size i = 0; i < WIDE; i += item) memcpy(pattern + i, from, item);
}

typedef struct {
    mx_size size, to, from;
} axis;

INLINE void copy_row(char *restrict to, mx_size to_step, const char *restrict from,
                     mx_size from_step, mx_size count, mx_size item) {
    for (mx_size i = 0; i < count; i++) memcpy(to + i * to_step, from + i * from_step, item);
}

#define EACH_ROW for (mx_size row = 0; row < rows.size; row++, to += rows.to, from += rows.from)

INLINE void copy_items(char *to, const char *from, axis rows, axis columns, mx_size item) {
    const mx_size count = columns.size;
    if (columns.to == item && !columns.from) {
        EACH_ROW {
            char pattern[WIDE];
            repeat_item(pattern, from, item);
            copy_run(to, pattern, 0, count * item);
        }
        return;
    }
    /* With steps that it knows, the compiler uses vectors: for mirrors, and a picture's colours. */
    UNROLLED for (mx_size step = -1; step <= 3; step++)
        if (item <= 4 && step && step != 1 && columns.to == item && columns.from == step * item) {
            EACH_ROW copy_row(to, item, from, step * item, count, item);
            return;
        }
    EACH_ROW copy_row(to, columns.to, from, columns.from, count, item);
}

typedef struct {
    axis axes[MX_MOST_AXES + 2]; /* The innermost first: columns, rows, and then those of tiles. */
    int rank;
    bool adds, transposes;
    mx_size item, width, height, tiles, tiles_per_part;
    char *to;
    const char *from;
} job;

static void copy_tile(const job *j, char *to, const char *from, axis rows, axis columns) {
    if (j->adds && columns.to == 4 && columns.from == 4)
        EACH_ROW {
            float *restrict sums = (float *)to;
            const float *restrict terms = (const float *)from;
            for (mx_size i = 0; i < columns.size; i++) sums[i] += terms[i];
        }
    else if (j->adds)
        EACH_ROW for (mx_size i = 0; i < columns.size; i++)
            *(float *)(to + i * columns.to) += *(const float *)(from + i * columns.from);
    else if (j->transposes)
        transpose((float *)to, rows.to / 4, (const float *)from, columns.from / 4, columns.size,
                  rows.size);
    else if (columns.to == j->item && columns.from == j->item)
        EACH_ROW copy_run(to, from, 1, columns.size * columns.to);
    else
        UNROLLED for (mx_size item = 1; item <= 16; item *= 2)
            if (item == j->item) copy_items(to, from, rows, columns, item);
}

static void copy_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    axis grid[MX_MOST_AXES + 2];
    memcpy(grid, j->axes, j->rank * sizeof *grid);
    for (int i = 0; i < 2; i++) {
        mx_size side = i ? j->height : j->width;
        grid[i] = (axis){divided_up(grid[i].size, side), grid[i].to * side, grid[i].from * side};
    }
    mx_size at[MX_MOST_AXES + 2], first = index * j->tiles_per_part, to = 0, from = 0;
    for (mx_size i = 0, rest = first; i < j->rank; rest /= grid[i++].size)
        at[i] = rest % grid[i].size, to += at[i] * grid[i].to, from += at[i] * grid[i].from;
    for (mx_size left = lesser(j->tiles_per_part, j->tiles - first); left; left--) {
        axis columns = j->axes[0], rows = j->axes[1];
        columns.size = lesser(j->width, columns.size - at[0] * j->width);
        rows.size = lesser(j->height, rows.size - at[1] * j->height);
        copy_tile(j, j->to + to, j->from + from, rows, columns);
        for (int i = 0; i < j->rank; at[i++] = 0) {
            to += grid[i].to, from += grid[i].from;
            if (++at[i] < grid[i].size) break;
            to -= at[i] * grid[i].to, from -= at[i] * grid[i].from;
        }
    }
}

/* Move an axis inwards. */
static void insert(axis *axes, int at, int from) {
    axis moved = axes[from];
    memmove(axes + at + 1, axes + at, (from - at) * sizeof *axes);
    axes[at] = moved;
}

/* Put the axes in the order of the target's memory, and make as few of them as possible. */
static void simplify(job *j, const mx_move_args *a) {
    axis *axes = j->axes;
    int count = 0;
    for (int i = 0; i < a->rank; i++) {
        axis next = {a->sizes[i], a->to_strides[i], a->from_strides[i]};
        if (next.size == 1) continue;
        if (next.to < 0) {
            j->to += (next.size - 1) * next.to, j->from += (next.size - 1) * next.from;
            next.to *= -1, next.from *= -1;
        }
        int at = count;
        while (at && axes[at - 1].to > next.to) at--;
        axes[count] = next, insert(axes, at, count++);
    }
    for (int i = 0; i < count; i++) {
        axis next = axes[i], *last = axes + (j->rank ? j->rank - 1 : 0);
        mx_size run = next.size * j->item;
        bool is_dense = next.to == j->item && next.from == j->item;
        if (j->rank && next.to == last->to * last->size && next.from == last->from * last->size)
            last->size *= next.size;
        else if (!j->rank && !j->adds && is_dense && run <= 16 && !(run & (run - 1)))
            j->item = run;
        else axes[j->rank++] = next;
    }
    while (j->rank < 2) axes[j->rank++] = (axis){1, j->item, j->item};
}

KERNEL(mx_move, mx_move_args) {
    double bytes = args->item;
    for (int i = 0; i < args->rank; i++) bytes *= args->sizes[i];
    if (!bytes) return MX_OK;
    job j;
    j.rank = 0, j.adds = args->adds, j.item = args->item, j.to = args->to, j.from = args->from;
    simplify(&j, args);
    axis *columns = j.axes, *rows = j.axes + 1;
    /* Where the columns lie far apart in the source, the rows are the axis that does not. */
    bool is_run = columns->to == j.item && columns->from == j.item;
    bool is_far = labs(columns->from) > j.item || (!is_run && columns->size < SHORT_ROW);
    for (int i = 2; i < j.rank && is_far; i++)
        if (j.axes[i].from == j.item) insert(j.axes, 1, i);
    bool crosses = is_far && rows->from == j.item;
    j.transposes = crosses && !j.adds && args->item == 4 && j.item == 4 && columns->to == 4;
    if (!is_run && !j.transposes && columns->size < lesser(SHORT_ROW, rows->size))
        insert(j.axes, 0, 1), crosses = true;

    mx_size items = PART_BYTES / j.item;
    j.width = lesser(columns->size, crosses ? items / lesser(rows->size, TILE_SIDE) : items);
    j.height = lesser(rows->size, items / j.width);
    j.tiles = divided_up(columns->size, j.width) * divided_up(rows->size, j.height);
    for (int i = 2; i < j.rank; i++) j.tiles *= j.axes[i].size;
    j.tiles_per_part = items / (j.width * j.height);
    double cycles = bytes * CYCLES_PER_BYTE + (is_run || !columns->from ? 0 : 0.5 * bytes / j.item);
    mx_parallel(copy_part, &j, divided_up(j.tiles, j.tiles_per_part), mx_workers_for(cycles));
    return MX_OK;
}

enum { AHEAD = 8 }; /* Rows for which a gather asks before it needs them. */

static mx_size rows_per_part(const mx_take_args *a) { return divided_up(PART_BYTES, a->width); }

INLINE void gather_rows(const mx_take_args a, mx_size first, mx_size end, mx_size width) {
    char pattern[WIDE];
    if (a.is_one_item) repeat_item(pattern, a.otherwise, a.item);
    for (mx_size row = first; row < end;) {
        const char *data = a.data + row / a.count * a.size * width;
        for (mx_size i = row % a.count; i < a.count && row < end; i++, row++) {
            char *to = a.out + row * width;
            if (width > 16 && i + AHEAD < a.count && (size_t)a.places[i + AHEAD] < (size_t)a.size)
                __builtin_prefetch(data + a.places[i + AHEAD] * width);
            if ((size_t)a.places[i] < (size_t)a.size)
                copy_run(to, data + a.places[i] * width, 1, width);
            else if (a.is_one_item) copy_run(to, pattern, 0, width);
            else copy_run(to, a.otherwise + row * width, 1, width);
        }
    }
}

static void gather_part(const void *shared, mx_size index, int worker) {
    const mx_take_args *a = shared;
    mx_size first = index * rows_per_part(a);
    mx_size end = lesser(first + rows_per_part(a), a->batch * a->count);
    if (a->width == 4) gather_rows(*a, first, end, 4);
    else if (a->width == 8) gather_rows(*a, first, end, 8);
    else gather_rows(*a, first, end, a->width);
}

KERNEL(mx_take, mx_take_args) {
    mx_size rows = args->batch * args->count;
    if (args->width)
        mx_parallel(gather_part, args, divided_up(rows, rows_per_part(args)),
                    mx_workers_for(rows * (2 + args->width * CYCLES_PER_BYTE)));
    return MX_OK;
}
