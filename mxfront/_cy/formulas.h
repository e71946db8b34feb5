/* Running a chain of elementwise loops over strided arrays, in one pass over memory.
 *
 * Each step runs on a whole tile, and leaves its values in a register. The last values are stored,
 * or joined into a reduction's result.
 */
#ifndef MXFRONT_FORMULAS_H
#define MXFRONT_FORMULAS_H

#include <fenv.h>

#include "tiling.h"

enum {
    MX_FAULTS = FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID,
    MX_PART = 16384 /* Elements that a thread takes at a time. */
};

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

static inline void mx_join(mx_formula *f, char *total, mx_size total_step, char *terms,
                           mx_size term_step, mx_size count) {
    f->join.loop((char *[]){total, terms, total}, &count,
                 (mx_size[]){total_step, term_step, total_step}, f->join.data);
}

static inline void mx_join_tile(const mx_job *j, char *result, char *values, const mx_size *tile) {
    const mx_slot *to = &j->slots[0], *from = &j->slots[j->formula->last];
    if (to->runs_on && from->runs_on)
        mx_join(j->formula, result, to->step, values, from->step, tile[0] * tile[1]);
    else if (tile[1] >= 8 || tile[1] >= tile[0])
        for (mx_size i = 0; i < tile[0]; i++, result += to->row_step, values += from->row_step)
            mx_join(j->formula, result, to->step, values, from->step, tile[1]);
    else
        for (mx_size i = 0; i < tile[1]; i++, result += to->step, values += from->step)
            mx_join(j->formula, result, to->row_step, values, from->row_step, tile[0]);
}

/* Run a step, or a pair of steps, on the slots `own`, of which the last is the target. */
static inline void mx_run_step(const mx_job *j, const mx_step *step, mx_pair_loop *pair,
                               const int *own, int count, char *const *data, const mx_size *tile) {
    char *args[4];
    mx_size strides[4], row_steps[4], rows = tile[0], width = tile[1];
    bool runs_on = true;
    for (int k = 0; k < count; k++) {
        const mx_slot *slot = &j->slots[own[k]];
        args[k] = data[own[k]], strides[k] = slot->step, row_steps[k] = slot->row_step;
        runs_on &= slot->runs_on;
    }
    if (runs_on) width *= rows, rows = 1;
    if (pair) pair(args, strides, row_steps, rows, width);
    else
        while (step->loop(args, &width, strides, step->data), --rows)
            for (int k = 0; k < count; k++) args[k] += row_steps[k];
}

/* Unless it is `careful`, this looks for exceptions only before they would be cleared or an
 * operand written. On finding some it stops and returns them, so that a careful run can tell whose
 * they are. That returns those of the steps before the final one. (A final pair that overwrites an
 * operand cannot be run again, so its second step takes the blame for both.) */
static int mx_run_tile(const mx_job *j, const mx_size *at, char *result, char *scratch,
                       bool careful) {
    mx_formula *f = j->formula;
    mx_step *final = mx_final_step(f);
    char *data[MX_SLOTS];
    mx_size tile[2];
    int row = f->rank - 2, faults = 0;
    for (int i = 0; i < 2; i++) {
        mx_size left = f->dims[row + i] - at[row + i];
        tile[i] = left < j->extents[row + i] ? left : j->extents[row + i];
    }
    for (int k = 0; k < f->operand_count; k++) {
        const mx_operand *operand = &f->operands[k];
        const mx_slot *slot = &j->slots[k];
        char *own = k ? operand->data : result;
        for (int axis = 0; axis <= row + 1; axis++) own += at[axis] * operand->steps[axis];
        data[k] = slot->place < 0 ? own : scratch + slot->place * j->register_bytes;
        if (slot->place >= 0)
            mx_copy_tile(data[k], (mx_size[]){slot->row_step, slot->step}, own,
                         operand->steps + row, tile, operand->item);
    }
    for (int i = 0, slot = MX_OPERANDS; i < f->length; i++, slot++) {
        mx_step *step = &f->steps[i];
        int count = step->count, own[] = {step->sources[0], step->sources[1], step->sources[2], 0};
        mx_pair_loop *pair = careful || i + 1 == f->length ? NULL : j->slots[slot + 1].pair;
        if (pair) {
            own[1] = step->sources[count - 1], count = 3;
            own[2] = step[1].sources[step[1].sources[0] == slot];
            i++, slot++, step++;
        }
        int place = j->slots[slot].place;
        data[slot] = place < 0 ? data[0] : scratch + place * j->register_bytes;
        bool looks = !careful && (step == final ? j->reads_result && i > !!pair : step->clears);
        if (looks && (faults = mx_take_faults())) return faults;
        own[count] = slot;
        mx_run_step(j, step, pair, own, count + 1, data, tile);
        if (careful && step != final) faults |= mx_blame(step, mx_take_faults());
    }
    if (!careful && f->join.loop && f->length && (faults = mx_take_faults())) return faults;
    const mx_slot *last = &j->slots[f->last];
    if (f->join.loop) mx_join_tile(j, data[0], data[f->last], tile);
    else if (data[f->last] != data[0])
        mx_copy_tile(data[0], f->operands[0].steps + row, data[f->last],
                     (mx_size[]){last->row_step, last->step}, tile, f->operands[0].item);
    if (careful) mx_blame(final, mx_take_faults());
    return faults;
}

/* Returns false if it has to be run again, carefully. */
static bool mx_try_part(const mx_job *j, mx_size part, int worker, bool careful) {
    mx_formula *f = j->formula;
    char *scratch = j->scratch + worker * j->worker_bytes;
    char *result = j->partials ? j->partials + part * j->result_bytes : f->operands[0].data;
    mx_size at[MX_AXES] = {0}, tile = part * j->tiles_per_part, end = tile + j->tiles_per_part;
    for (mx_size i = f->rank - 1, left = tile; left; left /= j->tiles[j->order[i--]])
        at[j->order[i]] = left % j->tiles[j->order[i]] * j->extents[j->order[i]];
    mx_take_faults();
    for (; tile < end && tile < j->tile_count; tile++) {
        int faults = mx_run_tile(j, at, result, scratch, careful);
        if (faults && !careful && !j->reads_result) return false;
        if (faults && !careful) /* Any that this tile lacks came at the end of the one before. */
            mx_blame(mx_final_step(f), faults & ~mx_run_tile(j, at, result, scratch, careful = 1));
        for (int i = f->rank - 1; i >= 0; at[j->order[i--]] = 0)
            if ((at[j->order[i]] += j->extents[j->order[i]]) < f->dims[j->order[i]]) break;
    }
    int faults = mx_take_faults();
    if (faults && f->length > 1 && !j->reads_result) return false;
    mx_blame(mx_final_step(f), faults);
    return true;
}

static void mx_run_part(const void *job, mx_size part, int worker) {
    if (!mx_try_part(job, part, worker, false)) mx_try_part(job, part, worker, true);
}

/* Returns MX_OK or MX_NO_MEMORY. It changes the axes of `f`, of which none may have the size 0. */
static int mx_run_formula(mx_formula *f, const mx_services *services) {
    _Alignas(64) char small[16384];
    mx_job j;
    j.formula = f, j.partials = NULL, j.result_bytes = 0;
    j.reads_result = f->join.loop != NULL;
    for (int k = 1; k < f->operand_count; k++)
        j.reads_result |= f->operands[k].data == f->operands[0].data;
    mx_simplify_axes(f);
    mx_size total = mx_cut_into_tiles(&j), item = f->operands[0].item;
    j.tiles_per_part = j.tile_count;
    if (total > MX_PART) j.tiles_per_part = mx_divided_up(j.tile_count, total / MX_PART);
    mx_size partials = f->join.loop ? mx_cut_reduction(&j, total) : 0;
    mx_size count = j.result_bytes / item, parts = mx_divided_up(j.tile_count, j.tiles_per_part);
    if (partials) j.result_bytes = mx_divided_up(j.result_bytes, 128) * 128; /* Whole lines. */
    int workers = parts > 1 ? services->workers_for(f->cycles * total) : 1;
    size_t bytes = workers * j.worker_bytes + partials * j.result_bytes;
    j.scratch = bytes <= sizeof small ? small : services->allocate(bytes);
    if (!j.scratch) return MX_NO_MEMORY;
    if (partials) j.partials = j.scratch + workers * j.worker_bytes;
    if (f->join.loop) mx_copy_row(f->operands[0].data, item, f->identity, 0, count, item);
    for (mx_size i = 0; i < partials; i++)
        mx_copy_row(j.partials + i * j.result_bytes, item, f->identity, 0, count, item);

    if (parts > 1) services->parallel(mx_run_part, &j, parts, workers);
    else mx_run_part(&j, 0, 0);
    if (partials) mx_take_faults(); /* Old ones, if the helpers took every part. */
    for (mx_size i = 0; i < partials; i++)
        mx_join(f, f->operands[0].data, item, j.partials + i * j.result_bytes, item, count);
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
