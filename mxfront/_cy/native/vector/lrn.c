/* A block is all the channels of some places. Its squares lie in scratch memory between margins of
 * zeros, where a window is a few loads at equal steps, whether channels are first or last. */
#include "functions.h"
#include "mx_sample_norms.h"

enum {
    PLACES = 256,/* The most in a block. */
    WIDE = 4,     /* Vectors at once, since a power is a long chain of steps. */
    PART = 8192,  /* About the elements in a part. */
};

typedef struct {
    mx_lrn_args args;
    mx_size places, blocks, room; /* In a block; in a part; elements for terms and their margins. */
    float *scratch;
} job;

INLINE vec nearby(const float *terms, mx_size step, mx_size reach) {
    vec total = load(terms);
    for (mx_size i = 1; i <= reach; i++) total += load(terms - i * step) + load(terms + i * step);
    return total;
}

#define ALL UNROLLED for (int v = 0; v < WIDE; v++)

/* Raise to -power. Nearly every network has the default, which needs no logarithm: a quarter of a
 * number's bits guess the inverse of its fourth root to 4%, and a polynomial mends the cube. */
INLINE void lower(vec x[WIDE], float power) {
    static const float terms[] = {/* (1 - d)^-0.75, for d from -0.14 to 0.11 */
        0.5039702f, 0.5747179f, 0.6021584f, 0.6561917f, 0.7499981f, 1.0f};
    vec cube[WIDE], miss[WIDE];
    ivec huge = {0};
    ALL huge |= x[v] > 1e30f;
    if (power != 0.75f || any_lane(huge)) {
        ALL x[v] = exp_of(log_of(x[v]) * -power);
        return;
    }
    ALL {
        const vec guess = (vec)(0x4f58cae4 - ((ivec)x[v] >> 2)), square = guess * guess;
        cube[v] = square * guess, miss[v] = 1 - x[v] * square * square, x[v] = splat(terms[0]);
    }
    UNROLLED for (int i = 1; i < 6; i++) ALL x[v] = x[v] * miss[v] + terms[i];
    ALL x[v] *= cube[v];
}

/* The block is `rows` runs of `run` elements. A run's last vectors may overlap those before. */
INLINE void do_block(const job *j, mx_size start, mx_size rows, mx_size run, mx_size lanes,
                     mx_size reach, float *squares) {
    const mx_lrn_args a = j->args;
    const mx_size size = rows * run, step = rows > 1 ? run : size / a.channels;
    float *shares = squares + j->room, *directs = shares + j->room;
    for (mx_size i = size; i < size + reach * step + LANES; i += LANES)
        store(squares + i, splat(0)), store(shares + i, splat(0));
#define EACH(vectors)                                                               \
    for (mx_size row = 0, at = start; row < size; row += run, at += a.inner)        \
        for (mx_size next = 0; next < run; next += (vectors) * LANES)
#define COLUMN(v) lesser(next + (v) * LANES, run - lanes)
#define GET(array, v) load_some((array) + COLUMN(v), lanes)
#define PUT(array, v, x) store_some((array) + COLUMN(v), x, lanes)
#define BASE(v) (nearby(squares + row + COLUMN(v), step, reach) * a.rate + a.bias)
    EACH(1) PUT(squares + row, 0, GET(a.data + at, 0) * GET(a.data + at, 0));
    EACH(WIDE) {
        vec powers[WIDE];
        ALL powers[v] = BASE(v);
        lower(powers, a.power);
        if (!a.grad) ALL PUT(a.out + at, v, GET(a.data + at, v) * powers[v]);
        else ALL PUT(directs + row, v, GET(a.grad + at, v) * powers[v]);
    }
    if (!a.grad) return;
    EACH(1) PUT(shares + row, 0, GET(directs + row, 0) * GET(a.data + at, 0) / BASE(0));
    EACH(1) {
        const vec indirect = nearby(shares + row + COLUMN(0), step, reach) * GET(a.data + at, 0);
        PUT(a.out + at, 0, GET(directs + row, 0) - indirect * (2 * a.rate * a.power));
    }
}

static void do_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_lrn_args *a = &j->args;
    const mx_size across = divided_up(a->inner, j->places), size = a->channels * a->inner;
    const mx_size end = lesser((index + 1) * j->blocks, a->outer * across);
    float *squares = j->scratch + worker * 3 * j->room + a->reach * j->places;
    for (mx_size block = index * j->blocks; block < end; block++) {
        const mx_size first = block % across * j->places, start = block / across * size + first;
        const mx_size rows = across > 1 ? a->channels : 1;
        const mx_size run = across > 1 ? lesser(j->places, a->inner - first) : size;
        if (run < LANES) do_block(j, start, rows, run, run, a->reach, squares);
        else if (a->reach == 2) do_block(j, start, rows, run, LANES, 2, squares); /* The usual. */
        else do_block(j, start, rows, run, LANES, a->reach, squares);
    }
}

KERNEL(mx_lrn, mx_lrn_args) {
    job j = {*args, lesser(args->inner, PLACES)};
    const mx_size reach = j.args.reach = lesser(args->reach, args->channels - 1);
    const int workers = mx_workers_for(1.5 * args->outer * args->channels * args->inner);
    const mx_size margin = reach * j.places, size = args->channels * j.places;
    j.blocks = divided_up(PART, size);
    j.room = rounded_up(size + 2 * margin + 2 * LANES, 16);
    if (!(j.scratch = mx_allocate(workers * 3 * j.room * sizeof(float)))) return MX_NO_MEMORY;
    for (mx_size i = 0; i < workers * 3; i++)
        memset(j.scratch + i * j.room, 0, margin * sizeof(float));
    const mx_size blocks = args->outer * divided_up(args->inner, j.places);
    mx_parallel(do_part, &j, divided_up(blocks, j.blocks), workers);
    mx_release(j.scratch);
    return MX_OK;
}
