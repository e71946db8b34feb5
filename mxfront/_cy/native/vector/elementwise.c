/* An interpreter whose values are blocks of elements: long enough to hide the cost of decoding,
 * and short enough that all registers stay in the first cache. */
#include "mx_elementwise.h"
#include "special_functions.h"

enum {
    BLOCK = 256,
    PART = 16 * BLOCK,
    TOGETHER = 2, /* Vectors whose long chains of steps the processor can overlap. */
    LONGEST_PERIOD = 4096,
    LONG_ROW = 96,
    MEMORY_CYCLES = 4, /* To bring in a vector of an array, if it is in some cache. */
    CALL_CYCLES = 30,
};

INLINE vec truth(ivec mask) { return (vec)(mask & (ivec)splat(1)); }

/* It keeps a product from being fused with a sum, so a program gives what its operators do. */
INLINE vec rounded(vec x) {
#ifdef X86
    __asm__("" : "+v"(x));
#else
    __asm__("" : "+m"(x));
#endif
    return x;
}

#define DO_copy a
#define DO_negative -a
#define DO_abs abs_of(a)
#define DO_step choose(a == a, truth(a > 0.0f), a)
#define DO_add a + b
#define DO_subtract a - b
#define DO_multiply a * b
#define DO_divide a / b
#define DO_maximum choose(a == a, at_least(b, a), a)
#define DO_minimum choose(a == a, at_most(b, a), a)
#define DO_equal truth(a == b)
#define DO_not_equal truth(a != b)
#define DO_greater truth(a > b)
#define DO_greater_equal truth(a >= b)
#define DO_where choose(a != 0.0f, b, c)
#define DO_sqrt sqrt_of(a)

INLINE dvec wide_truth(dmask mask) { return (dvec)(mask & (dmask)all(1)); }

#define WIDE_copy a
#define WIDE_negative -a
#define WIDE_abs unsigned_of(a)
#define WIDE_step either(a == a, wide_truth(a > 0.0), a)
#define WIDE_add a + b
#define WIDE_subtract a - b
#define WIDE_multiply a * b
#define WIDE_divide a / b
#define WIDE_maximum either((a > b) | (a != a), a, b)
#define WIDE_minimum either((a < b) | (a != a), a, b)
#define WIDE_equal wide_truth(a == b)
#define WIDE_not_equal wide_truth(a != b)
#define WIDE_greater wide_truth(a > b)
#define WIDE_greater_equal wide_truth(a >= b)
#define WIDE_where either(a != 0.0, b, c)
#define WIDE_sqrt root_of(a)

/* Where a block's values are. With a step of 0, one vector stands for them all. */
typedef struct {
    float *values;
    mx_size step;
} slot;

typedef void loop(float *to, const slot *slots, const int *operands, mx_size count);

#define LOOP(name, type, result)                                                                   \
    INLINE type of_##name(type a, type b, type c) { return result; }                               \
    INLINE vec do_##name(vec a, vec b, vec c) {                                                    \
        return (vec)of_##name((type)a, (type)b, (type)c);                                          \
    }                                                                                              \
    static void loop_##name(float *to, const slot *slots, const int *operands, mx_size count) {    \
        slot x = slots[operands[0]], y = slots[operands[1]], z = slots[operands[2]];               \
        for (; count >= TOGETHER * LANES; count -= TOGETHER * LANES) {                             \
            vec results[TOGETHER];                                                                 \
            UNROLLED for (int i = 0; i < TOGETHER; i++) {                                          \
                results[i] = do_##name(load(x.values), load(y.values), load(z.values));            \
                x.values += x.step, y.values += y.step, z.values += z.step;                        \
            }                                                                                      \
            UNROLLED for (int i = 0; i < TOGETHER; i++, to += LANES) store(to, results[i]);        \
        }                                                                                          \
        for (; count > 0; count -= LANES, to += LANES) {                                           \
            vec a = load_some(x.values, count), b = load_some(y.values, count);                    \
            store_some(to, do_##name(a, b, load_some(z.values, count)), count);                    \
            x.values += x.step, y.values += y.step, z.values += z.step;                            \
        }                                                                                          \
    }
#define NARROW_LOOP(name, cycles) LOOP(name, vec, DO_##name)
#define WIDE_LOOP(name, cycles) LOOP(wide_##name, dvec, WIDE_##name)
#define UNARY_LOOP(name, cycles) LOOP(name, vec, name##_of(a))
#define BINARY_LOOP(name, cycles) LOOP(name, vec, name##_of(a, b))
#define TERNARY_LOOP(name, cycles) LOOP(name, vec, name##_of(a, b, c))
#define PAIR_LOOP(X, outer, inner) \
    LOOP(outer##_##inner, vec, of_##outer(rounded(of_##inner(a, b, b)), c, c))
MX_ARITHMETIC(NARROW_LOOP)
MX_UNARY(UNARY_LOOP)
MX_BINARY(BINARY_LOOP)
MX_TERNARY(TERNARY_LOOP)
MX_PAIRS(, PAIR_LOOP)
MX_ARITHMETIC(WIDE_LOOP)

#define LISTED(name, cycles) {loop_##name, cycles},
static const struct {
    loop *run;
    int cycles;
} primitives[] = {MX_PRIMITIVES(LISTED)};

#define WIDE_LISTED(name, cycles) loop_wide_##name,
static loop *const wide_loops[] = {MX_ARITHMETIC(WIDE_LISTED)};

INLINE void run_narrow(const mx_instruction *at, slot *slots, mx_size count) {
    primitives[at->primitive].run(slots[at->target].values, slots, at->operands, count);
}

static void run_wide(const mx_instruction *at, const mx_call *call, slot *slots, mx_size count) {
    if (!call->loop) {
        wide_loops[at->primitive](slots[at->target].values, slots, at->operands, count);
        return;
    }
    char *args[4];
    mx_size strides[4], doubles = count / 2;
    for (int i = 0; i <= call->arity; i++) {
        slot each = slots[i < call->arity ? at->operands[i] : at->target];
        args[i] = (char *)each.values, strides[i] = each.step ? sizeof(double) : 0;
    }
    call->loop(args, &doubles, strides, call->data);
}

/* A vector that is full of one element. */
INLINE vec repeated(const mx_elementwise_args *args, const float *element) {
    if (!args->calls) return splat(*element);
    double wide;
    memcpy(&wide, element, sizeof wide);
    return (vec)all(wide);
}

/* How an input reaches the program. */
typedef struct {
    const float *values; /* Its elements in the outputs' order, or NULL: gather each block. */
    mx_size period;      /* After so many, they repeat. */
} source;

typedef struct {
    const mx_elementwise_args *args;
    mx_size size;
    const source *sources;
    bool gathers; /* Some source has no `values`. */
    float *scalars; /* A vector for each. */
    float *scratch; /* For each worker, a block for each input and register, and the slots. */
    mx_size blocks_size, scratch_size;
} job;

static mx_size offset_of(const mx_elementwise_args *args, const mx_size *strides, mx_size row) {
    mx_size offset = 0;
    for (int axis = args->rank - 2; axis > 0; row /= args->sizes[axis--])
        offset += row % args->sizes[axis] * strides[axis];
    return offset + row * strides[0];
}

/* Copy the elements of an input that belong to `count` of the outputs', from `start` on. */
static void gather(float *to, const mx_elementwise_args *args, int input, mx_size start,
                   mx_size count) {
    int last = args->rank - 1;
    const mx_size *strides = args->strides + input * args->rank;
    mx_size width = args->sizes[last], height = args->sizes[last - 1];
    const bool is_full = strides[last];
    mx_size row = start / width, column = start % width;
    for (mx_size left = height - row % height; count; left = height) {
        const float *from = args->inputs[input] + offset_of(args, strides, row);
        for (; count && left; left--, row++, column = 0, from += strides[last - 1]) {
            mx_size run = lesser(count, width - column);
            for (mx_size i = 0; i < run; i += LANES) {
                vec x = is_full ? load_some(from + column + i, run - i) : repeated(args, from);
                store_some(to + i, x, run - i);
            }
            to += run, count -= run;
        }
    }
}

static slot input_slot(const job *j, int input, mx_size start, mx_size count, float *block) {
    const mx_elementwise_args *args = j->args;
    source s = j->sources[input];
    if (s.period == 1) {
        store(block, repeated(args, args->inputs[input]));
        return (slot){block, 0};
    }
    if (s.values)
        return (slot){(float *)s.values + (start < s.period ? start : start % s.period), LANES};

    const mx_size *strides = args->strides + input * args->rank;
    mx_size width = args->sizes[args->rank - 1], column = start % width;
    if (column + count > width) {
        gather(block, args, input, start, count);
        return (slot){block, LANES};
    }
    const float *row = args->inputs[input] + offset_of(args, strides, start / width);
    if (strides[args->rank - 1]) return (slot){(float *)row + column, LANES};
    store(block, repeated(args, row));
    return (slot){block, 0};
}

static void run_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_elementwise_args *args = j->args;
    float *blocks = j->scratch + worker * j->scratch_size;
    slot *slots = (slot *)(blocks + j->blocks_size), *scalars = slots + args->input_count;
    slot *outputs = scalars + args->scalar_count, *registers = outputs + args->output_count;
    for (int i = 0; i < args->scalar_count; i++) scalars[i] = (slot){j->scalars + i * LANES, 0};
    for (int i = 0; i < args->register_count; i++)
        registers[i] = (slot){blocks + (args->input_count + i) * BLOCK, LANES};

    mx_size end = lesser(j->size, (index + 1) * PART);
    mx_size block = args->register_count || args->rank > 1 ? BLOCK : PART; /* No scratch to fit. */
    mx_size width = args->sizes[args->rank - 1];
    for (mx_size start = index * PART, count; start < end; start += count) {
        count = lesser(block, end - start);
        /* Within one row, an input is read where it lies. */
        if (j->gathers && width >= LONG_ROW) count = lesser(count, width - start % width);
        for (int i = 0; i < args->input_count; i++)
            slots[i] = input_slot(j, i, start, count, blocks + i * BLOCK);
        for (int i = 0; i < args->output_count; i++)
            outputs[i] = (slot){args->outputs[i] + start, LANES};
        for (const mx_instruction *at = args->code; at < args->code + args->length; at++)
            if (args->calls) run_wide(at, args->calls + (at - args->code), slots, count);
            else run_narrow(at, slots, count);
    }
}

/* Decide how to read an input. A short one that repeats many times, such as a vector along the
 * last axis, is laid out once in `room`, with a block to spare: any block is then a run of it. */
static source source_for(const mx_elementwise_args *args, int input, mx_size size, float *room) {
    const mx_size *strides = args->strides + input * args->rank;
    mx_size span = 1, period = 1, own = 1;
    for (int axis = args->rank - 1; axis >= 0; axis--) {
        span *= args->sizes[axis];
        if (strides[axis]) period = span, own *= args->sizes[axis];
    }
    if (own == size || period == 1) return (source){args->inputs[input], period};
    if (period > LONGEST_PERIOD || size < 4 * (period + BLOCK)) return (source){NULL, size};
    gather(room, args, input, 0, period + BLOCK);
    return (source){room, period};
}

KERNEL(mx_elementwise, mx_elementwise_args) {
    enum { ROOM = LONGEST_PERIOD + BLOCK, LINE = 16 };
    job j = {.args = args, .size = 1};
    for (int axis = 0; axis < args->rank; axis++) j.size *= args->sizes[axis];
    mx_size inputs = args->input_count, cycles = MEMORY_CYCLES * (inputs + args->output_count);
    for (int i = 0; i < args->length; i++) {
        bool calls = args->calls && args->calls[i].loop;
        cycles += calls ? CALL_CYCLES : primitives[args->code[i].primitive].cycles;
    }
    int workers = mx_workers_for((double)cycles * j.size / LANES);

    mx_size slots = inputs + args->scalar_count + args->output_count + args->register_count;
    j.blocks_size = (inputs + args->register_count) * BLOCK;
    j.scratch_size = j.blocks_size + rounded_up(slots * sizeof(slot) / sizeof(float), LINE);
    mx_size room = args->rank > 1 ? ROOM : 0;
    mx_size floats = workers * j.scratch_size + inputs * room + args->scalar_count * LANES;
    j.scratch = mx_allocate(floats * sizeof(float) + inputs * sizeof(source));
    if (!j.scratch) return MX_NO_MEMORY;
    float *rooms = j.scratch + workers * j.scratch_size;
    source *sources = (source *)(j.scratch + floats);
    j.scalars = rooms + inputs * room, j.sources = sources;

    for (int i = 0; i < inputs; i++) {
        sources[i] = source_for(args, i, j.size, rooms + i * room);
        j.gathers |= !sources[i].values;
    }
    for (int i = 0; i < args->scalar_count; i++)
        store(j.scalars + i * LANES, repeated(args, args->scalars + (args->calls ? 2 * i : i)));
    mx_parallel(run_part, &j, divided_up(j.size, PART), workers);
    mx_release(j.scratch);
    return MX_OK;
}
