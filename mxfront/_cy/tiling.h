/* A formula, and how it is cut into tiles that fit the first cache. `formulas.h` runs them. */
#ifndef MXFRONT_TILING_H
#define MXFRONT_TILING_H

#include <stdlib.h>

#include "arithmetic.h"

enum {
    MX_AXES = 8,
    MX_OPERANDS = 48, /* A slot below this is an operand; any other is a step, counted from here. */
    MX_STEPS = 96,
    MX_SLOTS = MX_OPERANDS + MX_STEPS,
    MX_TILE = 512,        /* Elements. */
    MX_WIDE_TILE = 8192,  /* Likewise, where no register has to hold them. */
    MX_SHORT_ROW = 16,    /* Shorter rows are copied end to end, to be worth a loop's call. */
    MX_SMALL_PLANE = 96,  /* With fewer elements in the last two axes, tiles lie along another, */
    MX_LONG_AXIS = 40,    /* if that has so many. */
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
    mx_role role;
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

/* Where a slot's values are within a tile. */
typedef struct {
    int place;          /* Its register, or -1 if it is an operand's own memory. */
    bool runs_on;       /* One stride takes it from the end of a row to the next. */
    mx_size step, row_step;
    mx_pair_loop *pair; /* For a step: it does this one along with the one before. */
} mx_slot;

typedef struct {
    mx_formula *formula;
    mx_size extents[MX_AXES], tiles[MX_AXES]; /* Along each axis: a tile's size, and how many. */
    int order[MX_AXES];                       /* The axes, from the one that changes least often. */
    mx_size tile_count, tiles_per_part;
    bool reads_result; /* So that no tile can be run twice. */
    mx_slot slots[MX_SLOTS];
    char *scratch, *partials;
    mx_size register_bytes, worker_bytes, result_bytes;
} mx_job;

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

static inline mx_slot mx_in_register(int place, mx_size item, mx_size width) {
    return (mx_slot){place, true, item, item * width, NULL};
}

/* Give registers to the steps and to operands with short rows, and return how many there are. */
static int mx_assign_registers(mx_job *j, bool several_rows) {
    const mx_formula *f = j->formula;
    int last_read[MX_SLOTS], spare[MX_SLOTS], spares = 0, count = 0;
    mx_size width = f->dims[f->rank - 1];
    bool gathers = several_rows && width < MX_SHORT_ROW;
    for (int k = 0; k < f->operand_count; k++) {
        const mx_size *steps = f->operands[k].steps + f->rank - 2;
        bool runs_on = !several_rows || steps[0] == steps[1] * width;
        j->slots[k] = k && gathers && !runs_on ? mx_in_register(count++, f->operands[k].item, width)
                                               : (mx_slot){-1, runs_on, steps[1], steps[0], NULL};
    }
    for (int i = 0; i < f->length; i++)
        for (int k = 0; k < f->steps[i].count; k++) last_read[f->steps[i].sources[k]] = i;
    for (int i = 0; i < f->length; i++) {
        const mx_step *step = &f->steps[i];
        bool stores = i == f->length - 1 && !f->join.loop && (!gathers || j->slots[0].runs_on);
        /* Some of NumPy's loops, such as `isnan` in 2.4, are wrong for a result with gaps. */
        stores &= !step->clears || j->slots[0].step == f->operands[0].item;
        j->slots[MX_OPERANDS + i] =
            stores ? j->slots[0]
                   : mx_in_register(spares ? spare[--spares] : count++, step->item, width);
        for (int k = 0; k < step->count; k++) {
            int slot = step->sources[k], place = j->slots[slot].place;
            if (last_read[slot] == i && place >= 0) spare[spares++] = place;
            if (last_read[slot] == i) last_read[slot] = -1;
        }
    }
    return count;
}

/* Find the steps that can do the one before them on the way, which spares a register's turn. */
static void mx_pair_steps(mx_job *j) {
    const mx_formula *f = j->formula;
    int reads[MX_SLOTS];
    for (int i = 0; i < f->length; i++) {
        reads[MX_OPERANDS + i] = 0;
        for (int k = 0; k < f->steps[i].count; k++)
            if (f->steps[i].sources[k] >= MX_OPERANDS) reads[f->steps[i].sources[k]]++;
    }
    for (int i = 1; i < f->length; i++) {
        const mx_step *first = &f->steps[i - 1], *second = &f->steps[i];
        int middle = MX_OPERANDS + i - 1, is_right = second->sources[1] == middle;
        if (!first->role || !second->role || j->slots[middle].pair || reads[middle] != 1) continue;
        if (second->count != 2 || second->sources[is_right] != middle) continue;
        int slots[] = {first->sources[0], first->sources[first->count - 1],
                       second->sources[!is_right]};
        bool is_dense = j->slots[middle + 1].step == second->item;
        for (int k = 0; k < 3; k++)
            is_dense &= !j->slots[slots[k]].step || j->slots[slots[k]].step == second->item;
        mx_pair_loop *pair = mx_pair_for(first->role, second->role, is_right, second->item);
        j->slots[middle + 1].pair = is_dense ? pair : NULL;
    }
}

static inline mx_size mx_divided_up(mx_size a, mx_size b) { return a <= b ? 1 : (a + b - 1) / b; }

/* If the last two axes are too small for a tile, make the nearest long one the last, and say so.
 * It keeps its turn in `order`, so memory is still passed only once. */
static bool mx_turn_to_long_axis(mx_job *j) {
    mx_formula *f = j->formula;
    int last = f->rank - 1, along = last - 2;
    for (int axis = 0; axis <= last; axis++) j->order[axis] = axis;
    while (along >= 0 && f->dims[along] < MX_LONG_AXIS) along--;
    if (along < 0 || f->dims[last] >= MX_LONG_AXIS) return false;
    if (f->dims[last] * f->dims[last - 1] >= MX_SMALL_PLANE) return false;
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
    bool several_rows = !turned && width <= MX_TILE / 2 && height > 3;
    int registers = mx_assign_registers(j, several_rows);
    mx_pair_steps(j);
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
        if (most > MX_MOST_PARTIALS) most = MX_MOST_PARTIALS;
        mx_size least = mx_divided_up(j->tiles[outer], most);
        if (units < least) units = least;
    }
    j->tiles_per_part = units * unit;
    if (result->steps[outer] || units >= j->tiles[outer]) return 0;
    return mx_divided_up(j->tiles[outer], units);
}

#endif
