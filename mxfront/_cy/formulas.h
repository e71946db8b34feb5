/* Running a chain of elementwise loops over strided arrays, in one pass over memory.
 *
 * The index space is cut into tiles that fit the first cache. Each step runs on a whole tile, and
 * leaves its values in a register. The last values are stored, or joined into a reduction's result.
 */
#ifndef MXFRONT_FORMULAS_H
#define MXFRONT_FORMULAS_H

#include <fenv.h>
#include <stdlib.h>

#include "mx_services.h"
#include "strided.h"

enum {
    MX_AXES = 8,
    MX_OPERANDS = 48, /* A slot below this is an operand; any other is a step, counted from here. */
    MX_STEPS = 96,
    MX_FAULTS = FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID,
    MX_TILE = 512,        /* Elements. */
    MX_WIDE_TILE = 8192,  /* Likewise, where no register has to hold them. */
    MX_SHORT_ROW = 40,    /* Shorter rows share a tile. */
    MX_SMALL_PLANE = 96,  /* With fewer elements in the last two axes, tiles lie along another. */
    MX_PART = 16384,      /* Elements that a thread takes at a time. */
    MX_MOST_PARTIALS = 32 /* Results that threads compute apart, to be joined. */
};

typedef struct {
    char *data;
    mx_size item, steps[MX_AXES];
} mx_operand;

typedef struct {
    mx_loop *loop;
    void *data;
    int count, sources[3];
    mx_size item; /* Of its values. */
    bool clears;  /* The loop may clear the processor's floating-point exceptions. */
    int faults;   /* Those that it raised. */
} mx_step;

/* Operand 0 is the result. It may be another operand, but must not overlap one in any other way.
 * With a `join`, it is contiguous but for a step of 0 along each reduced axis. */
typedef struct {
    int rank, operand_count, length, last; /* `last` is the slot with the final values. */
    mx_size dims[MX_AXES];
    double cycles; /* For each element. */
    mx_operand operands[MX_OPERANDS];
    mx_step steps[MX_STEPS], join;
    const void *identity;
} mx_formula;

/* This waits for all arithmetic in flight, which takes as long as a loop over a short row. */
static inline int mx_take_faults(void) {
#ifdef __x86_64__
    unsigned vector;
    unsigned short scalar;
    __asm__ volatile("stmxcsr %0; fnstsw %1" : "=m"(vector), "=a"(scalar) : : "memory");
    int faults = (vector | scalar) & MX_FAULTS;
#else
    int faults = fetestexcept(MX_FAULTS);
#endif
    if (faults) feclearexcept(MX_FAULTS);
    return faults;
}

/* Above 0: `inner` should be outside `outer`. 0: the operands from `first` on do not care. */
static int mx_preference(const mx_formula *f, int first, int outer, int inner) {
    int verdict = 0;
    for (int k = first; k < f->operand_count; k++) {
        mx_size a = labs(f->operands[k].steps[outer]), b = labs(f->operands[k].steps[inner]);
        if (a && b && a >= b) return -1;
        verdict |= a && b;
    }
    return verdict;
}

/* List the axes as the operands from `first` on have them in memory; in doubt, in C's order. */
static void mx_order_axes(const mx_formula *f, int first, int *order) {
    for (int axis = f->rank - 1; axis >= 0; axis--) { /* From the last, to settle ties as NumPy. */
        int place = axis;
        for (int i = axis + 1, verdict = 0; i < f->rank && verdict >= 0; i++)
            if ((verdict = mx_preference(f, first, axis, order[i])) > 0) place = i;
        memmove(order + axis, order + axis + 1, (place - axis) * sizeof *order);
        order[place] = axis;
    }
}

/* Put the axes in the order of memory, merge those that run on, and make sure of two. */
static void mx_simplify_axes(mx_formula *f) {
    int order[MX_AXES], kept[MX_AXES], rank = 0;
    mx_size dims[MX_AXES], steps[MX_AXES];
    mx_order_axes(f, f->join.loop != NULL, order);
    for (int i = 0; i < f->rank; i++) {
        int axis = order[i], merges = rank > 0;
        mx_size size = f->dims[axis];
        if (size == 1) continue;
        for (int k = 0; merges && k < f->operand_count; k++)
            merges = f->operands[k].steps[kept[rank - 1]] == f->operands[k].steps[axis] * size;
        if (!merges) dims[rank++] = 1;
        dims[rank - 1] *= size, kept[rank - 1] = axis;
    }
    int added = rank < 2 ? 2 - rank : 0;
    for (int k = 0; k < f->operand_count; k++) {
        mx_size *own = f->operands[k].steps;
        for (int i = 0; i < rank; i++) steps[i] = own[kept[i]];
        for (int i = 0; i < added + rank; i++) own[i] = i < added ? 0 : steps[i - added];
    }
    for (int i = 0; i < added + rank; i++) f->dims[i] = i < added ? 1 : dims[i - added];
    f->rank = added + rank;
}

typedef struct {
    mx_formula *formula;
    mx_size extents[MX_AXES], tiles[MX_AXES]; /* Along each axis: a tile's size, and how many. */
    int order[MX_AXES];                       /* The axes, from the one that changes least often. */
    mx_size tile_count, tiles_per_part;
    int registers[MX_OPERANDS + MX_STEPS]; /* For each slot; -1 where it needs none. */
    char *scratch, *partials;
    mx_size register_bytes, worker_bytes, result_bytes;
} mx_job;

typedef struct {
    char *data;
    mx_size step;
} mx_run;

/* Say whether one stride takes an operand through a tile of several rows. */
static inline bool mx_runs_on(const mx_formula *f, int k) {
    const mx_size *steps = f->operands[k].steps + f->rank - 2;
    return steps[0] == steps[1] * f->dims[f->rank - 1];
}

static inline void mx_copy_tile(char *to, const mx_size *to_steps, const char *from,
                                const mx_size *from_steps, const mx_size *tile, mx_size item) {
    int along = tile[1] >= 12 || tile[1] >= tile[0], across = !along;
    for (mx_size i = 0; i < tile[across]; i++)
        mx_copy_row(to + i * to_steps[across], to_steps[along], from + i * from_steps[across],
                    from_steps[along], tile[along], item);
}

static inline int mx_blame(mx_step *step, int faults) {
    if (faults) __atomic_fetch_or(&step->faults, faults, __ATOMIC_RELAXED);
    return faults;
}

/* The step that writes to the result, if there is one. */
static inline mx_step *mx_final_step(mx_formula *f) {
    return f->join.loop || !f->length ? &f->join : &f->steps[f->length - 1];
}

static inline void mx_join(mx_formula *f, mx_run total, mx_run terms, mx_size count) {
    f->join.loop((char *[]){total.data, terms.data, total.data}, &count,
                 (mx_size[]){total.step, terms.step, total.step}, f->join.data);
}

static inline void mx_join_tile(mx_formula *f, char *result, mx_run values, const mx_size *tile) {
    const mx_size *steps = f->operands[0].steps + f->rank - 2;
    if (mx_runs_on(f, 0)) {
        mx_join(f, (mx_run){result, steps[1]}, values, tile[0] * tile[1]);
        return;
    }
    int along = tile[1] >= 8 || tile[1] >= tile[0], across = !along;
    mx_size own[2] = {values.step * tile[1], values.step};
    for (mx_size i = 0; i < tile[across]; i++)
        mx_join(f, (mx_run){result + i * steps[across], steps[along]},
                (mx_run){values.data + i * own[across], own[along]}, tile[along]);
}

/* Unless it is `careful`, this looks for exceptions only before they would be cleared or the result
 * written. On finding some it stops and returns them, so that a careful run can tell whose they are.
 * That returns those of the steps before the final one. */
static int mx_run_tile(const mx_job *j, const mx_size *at, char *result, char *scratch,
                       bool careful) {
    mx_formula *f = j->formula;
    mx_step *final = mx_final_step(f);
    int faults = 0;
    mx_run runs[MX_OPERANDS + MX_STEPS];
    mx_size tile[2];
    int row = f->rank - 2;
    for (int i = 0; i < 2; i++) {
        mx_size left = f->dims[row + i] - at[row + i];
        tile[i] = left < j->extents[row + i] ? left : j->extents[row + i];
    }
    for (int k = 0; k < f->operand_count; k++) {
        const mx_operand *operand = &f->operands[k];
        runs[k] = (mx_run){k ? operand->data : result, operand->steps[row + 1]};
        for (int axis = 0; axis < f->rank; axis++) runs[k].data += at[axis] * operand->steps[axis];
        if (j->registers[k] < 0) continue;
        mx_run gathered = {scratch + j->registers[k] * j->register_bytes, operand->item};
        mx_copy_tile(gathered.data, (mx_size[]){gathered.step * tile[1], gathered.step},
                     runs[k].data, operand->steps + row, tile, operand->item);
        runs[k] = gathered;
    }
    for (int i = 0; i < f->length; i++) {
        mx_step *step = &f->steps[i];
        int place = j->registers[MX_OPERANDS + i];
        mx_run target = place < 0 ? runs[0] : (mx_run){scratch + place * j->register_bytes, step->item};
        char *args[4];
        mx_size strides[4];
        for (int k = 0; k <= step->count; k++) {
            mx_run run = k < step->count ? runs[step->sources[k]] : target;
            args[k] = run.data, strides[k] = run.step;
        }
        bool looks = !careful && (step == final ? i > 0 : step->clears);
        if (looks && (faults = mx_take_faults())) return faults;
        step->loop(args, (mx_size[]){tile[0] * tile[1]}, strides, step->data);
        if (careful && step != final) faults |= mx_blame(step, mx_take_faults());
        runs[MX_OPERANDS + i] = target;
    }
    if (!careful && f->join.loop && f->length && (faults = mx_take_faults())) return faults;
    mx_run values = runs[f->last];
    if (f->join.loop) mx_join_tile(f, runs[0].data, values, tile);
    else if (values.data != runs[0].data)
        mx_copy_tile(runs[0].data, f->operands[0].steps + row, values.data,
                     (mx_size[]){values.step * tile[1], values.step}, tile, f->operands[0].item);
    if (careful) mx_blame(final, mx_take_faults());
    return faults;
}

static void mx_run_part(const void *shared, mx_size part, int worker) {
    const mx_job *j = shared;
    mx_formula *f = j->formula;
    char *scratch = j->scratch + worker * j->worker_bytes;
    char *result = j->partials ? j->partials + part * j->result_bytes : f->operands[0].data;
    mx_size at[MX_AXES] = {0}, tile = part * j->tiles_per_part, end = tile + j->tiles_per_part;
    for (mx_size i = f->rank - 1, left = tile; left; left /= j->tiles[j->order[i--]])
        at[j->order[i]] = left % j->tiles[j->order[i]] * j->extents[j->order[i]];
    mx_take_faults();
    for (bool careful = false; tile < end && tile < j->tile_count; tile++) {
        int faults = mx_run_tile(j, at, result, scratch, careful);
        if (faults && !careful) /* Any that this tile lacks came at the end of the one before. */
            mx_blame(mx_final_step(f), faults & ~mx_run_tile(j, at, result, scratch, careful = true));
        for (int i = f->rank - 1; i >= 0; at[j->order[i--]] = 0)
            if ((at[j->order[i]] += j->extents[j->order[i]]) < f->dims[j->order[i]]) break;
    }
    mx_blame(mx_final_step(f), mx_take_faults());
}

/* Give registers to the gathered operands and to the steps, and return how many there are. */
static int mx_assign_registers(mx_job *j, bool several_rows) {
    const mx_formula *f = j->formula;
    int last_read[MX_OPERANDS + MX_STEPS], spare[MX_OPERANDS + MX_STEPS], spares = 0, count = 0;
    for (int k = 0; k < f->operand_count; k++)
        j->registers[k] = k && several_rows && !mx_runs_on(f, k) ? count++ : -1;
    for (int i = 0; i < f->length; i++)
        for (int k = 0; k < f->steps[i].count; k++) last_read[f->steps[i].sources[k]] = i;
    for (int i = 0; i < f->length; i++) {
        bool stores = i == f->length - 1 && !f->join.loop && (!several_rows || mx_runs_on(f, 0));
        /* Some of NumPy's loops, such as `isnan` in 2.4, are wrong for a result with gaps. */
        stores &= !f->steps[i].clears || f->operands[0].steps[f->rank - 1] == f->operands[0].item;
        j->registers[MX_OPERANDS + i] = stores ? -1 : spares ? spare[--spares] : count++;
        for (int k = 0; k < f->steps[i].count; k++) {
            int slot = f->steps[i].sources[k];
            if (last_read[slot] == i && j->registers[slot] >= 0) spare[spares++] = j->registers[slot];
            if (last_read[slot] == i) last_read[slot] = -1;
        }
    }
    return count;
}

static inline mx_size mx_divided_up(mx_size a, mx_size b) { return a <= b ? 1 : (a + b - 1) / b; }

/* If the last two axes are too small for a tile, make the nearest long one the last, and say so.
 * It keeps its turn in `order`, so memory is still passed only once. */
static bool mx_turn_to_long_axis(mx_job *j) {
    mx_formula *f = j->formula;
    int last = f->rank - 1, along = last - 2;
    for (int axis = 0; axis <= last; axis++) j->order[axis] = axis;
    while (along >= 0 && f->dims[along] < MX_SHORT_ROW) along--;
    if (along < 0 || f->dims[last] >= MX_SHORT_ROW || f->dims[last] * f->dims[last - 1] >= MX_SMALL_PLANE)
        return false;
    for (int k = -1; k < f->operand_count; k++) {
        mx_size *own = k < 0 ? f->dims : f->operands[k].steps, moved = own[along];
        own[along] = own[last], own[last] = moved;
    }
    j->order[along] = last, j->order[last] = along;
    return true;
}

/* Choose the tiles and the registers, and return the number of elements. */
static mx_size mx_cut_into_tiles(mx_job *j) {
    const mx_formula *f = j->formula;
    bool turned = mx_turn_to_long_axis(j);
    int row = f->rank - 2;
    mx_size width = f->dims[row + 1], height = f->dims[row], total = 1, item = 0;
    bool several_rows = width < MX_SHORT_ROW && height > 3;
    int registers = mx_assign_registers(j, several_rows);
    mx_size tile = turned ? MX_TILE / 4 : registers ? MX_TILE : MX_WIDE_TILE;
    j->tile_count = 1;
    for (int axis = 0; axis < f->rank; axis++) {
        mx_size size = f->dims[axis], extent = 1;
        if (axis == row && several_rows) extent = width * height <= tile ? height : tile / width;
        if (axis > row) extent = size < tile + tile / 2 ? size : tile;
        j->extents[axis] = extent, j->tiles[axis] = extent > 1 ? mx_divided_up(size, extent) : size;
        j->tile_count *= j->tiles[axis], total *= size;
    }
    for (int k = 0; k < f->operand_count; k++)
        if (f->operands[k].item > item) item = f->operands[k].item;
    for (int i = 0; i < f->length; i++)
        if (f->steps[i].item > item) item = f->steps[i].item;
    /* The spare lines keep registers from lying a whole page apart, which stalls their loads. */
    j->register_bytes = (j->extents[row] * j->extents[row + 1] * item / 64 + 3) * 64;
    j->worker_bytes = registers * j->register_bytes;
    return total;
}

/* Cut a reduction along its outermost axis, and return how many partial results it then has.
 * That does not depend on the number of threads, so neither does the rounding. */
static mx_size mx_cut_reduction(mx_job *j, mx_size total) {
    const mx_formula *f = j->formula;
    const mx_operand *result = &f->operands[0];
    int outer = j->order[f->dims[j->order[0]] == 1];
    mx_size count = 1, unit = j->tile_count / j->tiles[outer];
    for (int axis = 0; axis < f->rank; axis++) count *= result->steps[axis] ? f->dims[axis] : 1;
    j->result_bytes = count * result->item;
    mx_size units = mx_divided_up(j->tiles_per_part, unit);
    if (!result->steps[outer]) {
        mx_size most = total / count / 16 + 1;
        mx_size least = mx_divided_up(j->tiles[outer], most < MX_MOST_PARTIALS ? most : MX_MOST_PARTIALS);
        if (units < least) units = least;
    }
    j->tiles_per_part = units * unit;
    return result->steps[outer] || units >= j->tiles[outer] ? 0 : mx_divided_up(j->tiles[outer], units);
}

/* Returns MX_OK or MX_NO_MEMORY. It changes the axes of `f`, of which none may have the size 0. */
static int mx_run_formula(mx_formula *f, const mx_services *services) {
    _Alignas(64) char small[16384];
    mx_job j;
    j.formula = f, j.partials = NULL, j.result_bytes = 0;
    mx_simplify_axes(f);
    mx_size total = mx_cut_into_tiles(&j), item = f->operands[0].item;
    j.tiles_per_part = total <= MX_PART ? j.tile_count : mx_divided_up(j.tile_count, total / MX_PART);
    mx_size partials = f->join.loop ? mx_cut_reduction(&j, total) : 0;
    mx_size count = j.result_bytes / item, parts = mx_divided_up(j.tile_count, j.tiles_per_part);
    if (partials) j.result_bytes = mx_divided_up(j.result_bytes, 128) * 128; /* Lines of their own. */
    int workers = parts > 1 ? services->workers_for(f->cycles * total) : 1;
    size_t bytes = workers * j.worker_bytes + partials * j.result_bytes;
    if (!(j.scratch = bytes <= sizeof small ? small : services->allocate(bytes))) return MX_NO_MEMORY;
    if (partials) j.partials = j.scratch + workers * j.worker_bytes;
    if (f->join.loop) mx_copy_row(f->operands[0].data, item, f->identity, 0, count, item);
    for (mx_size i = 0; i < partials; i++)
        mx_copy_row(j.partials + i * j.result_bytes, item, f->identity, 0, count, item);

    if (parts > 1) services->parallel(mx_run_part, &j, parts, workers);
    else mx_run_part(&j, 0, 0);
    if (partials) mx_take_faults(); /* Old ones, if the helpers took every part. */
    for (mx_size i = 0; i < partials; i++)
        mx_join(f, (mx_run){f->operands[0].data, item},
                (mx_run){j.partials + i * j.result_bytes, item}, count);
    if (partials) mx_blame(&f->join, mx_take_faults());
    if (j.scratch != small) services->release(j.scratch);
    return MX_OK;
}

/* The services of a process that does without the kernels' library. */
static int mx_one_worker(double cycles) { return 1; }
static void mx_in_turn(mx_task *task, const void *job, mx_size count, int workers) {
    for (mx_size index = 0; index < count; index++) task(job, index, 0);
}
static const mx_services mx_plain_services = {mx_one_worker, mx_in_turn, malloc, free, NULL};

#endif
