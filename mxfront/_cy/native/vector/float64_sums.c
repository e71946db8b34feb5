/* A task adds up one piece of the terms, for some channels of some batches. */
#include "doubles.h"
#include "mx_float64.h"

enum {
    RUN = 64 * DOUBLES, /* A longer one is halved, which keeps its error as small as NumPy's. */
    TASK = 16384,       /* Elements, at the least. */
    MOST_PIECES = 32,
    WIDEST = 2048, /* So many sums stay in the first cache. */
};

INLINE double short_sum(const double *terms, mx_size count) {
    double total = 0;
    mx_size i = 0;
    if (count >= 2 * DOUBLES) {
        dvec even = {0}, odd = {0};
        for (; i + 2 * DOUBLES <= count; i += 2 * DOUBLES)
            even += load_doubles(terms + i), odd += load_doubles(terms + i + DOUBLES);
        UNROLLED for (int lane = 0; lane < DOUBLES; lane++) total += (even + odd)[lane];
    }
    while (i < count) total += terms[i++];
    return total;
}

static double long_sum(const double *terms, mx_size count) {
    if (count <= RUN) return short_sum(terms, count);
    mx_size half = rounded_up(count / 2, 2 * DOUBLES);
    return long_sum(terms, half) + long_sum(terms + half, count - half);
}

typedef struct {
    const mx_float64_sums_args *args;
    mx_size pieces, groups, group, batches; /* A task has `group` channels of `batches` batches. */
    double *partial; /* For each piece, all the sums. */
} job;

static void add_piece(const job *j, mx_size piece, mx_size batch, mx_size first) {
    const mx_float64_sums_args a = *j->args;
    mx_size count = lesser(j->group, a.channels - first), cut = a.outer > 1 ? a.outer : a.inner;
    mx_size start = cut * piece / j->pieces, length = cut * (piece + 1) / j->pieces - start;
    mx_size rows = a.outer > 1 ? length : 1, run = a.outer > 1 ? a.inner : length;
    const double *terms = a.data + (batch * a.outer * a.channels + first) * a.inner;
    terms += a.outer > 1 ? start * a.channels * a.inner : start;
    double totals[WIDEST];
    memset(totals, 0, count * sizeof *totals);
    for (; rows; rows--, terms += a.channels * a.inner) {
        if (a.inner == 1)
            for (mx_size i = 0; i < count; i++) totals[i] += terms[i];
        else if (run <= RUN)
            for (mx_size i = 0; i < count; i++) totals[i] += short_sum(terms + i * a.inner, run);
        else
            for (mx_size i = 0; i < count; i++) totals[i] += long_sum(terms + i * a.inner, run);
    }
    memcpy(j->partial + (piece * a.batch + batch) * a.channels + first, totals,
           count * sizeof *totals);
}

static void add_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    mx_size first = index / j->pieces / j->groups * j->batches;
    for (mx_size batch = first; batch < lesser(first + j->batches, j->args->batch); batch++)
        add_piece(j, index % j->pieces, batch, index / j->pieces % j->groups * j->group);
}

KERNEL(mx_float64_sums, mx_float64_sums_args) {
    const mx_size terms = args->outer * args->inner, count = args->batch * args->channels;
    job j = {args, .group = lesser(args->channels, WIDEST)};
    if (args->outer == 1) j.group = lesser(j.group, divided_up(TASK, terms));
    j.groups = divided_up(args->channels, j.group), j.batches = divided_up(TASK, terms * j.group);
    j.pieces = lesser(terms * j.group / TASK, (args->outer > 1 ? args->outer : args->inner) / 16);
    j.pieces = greater(lesser(j.pieces, MOST_PIECES), 1);
    j.partial = j.pieces > 1 ? mx_allocate(j.pieces * count * sizeof(double)) : args->out;
    if (!j.partial) return MX_NO_MEMORY;
    mx_size tasks = j.pieces * j.groups * divided_up(args->batch, j.batches);
    mx_parallel(add_part, &j, tasks, mx_workers_for((0.4 * terms + 2) * count));
    if (j.pieces > 1) {
        memcpy(args->out, j.partial, count * sizeof(double));
        for (mx_size piece = 1; piece < j.pieces; piece++)
            for (mx_size i = 0; i < count; i++) args->out[i] += j.partial[piece * count + i];
        mx_release(j.partial);
    }
    if (args->divisor != 1)
        for (mx_size i = 0; i < count; i++) args->out[i] /= args->divisor;
    return MX_OK;
}
