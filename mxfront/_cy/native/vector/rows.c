/* Each thread owns one run of the output. */
#include "mx_rows.h"
#include "simd.h"

static const double CYCLES_PER_FLOAT = 0.3;

typedef struct {
    const void *args;
    mx_size parts;
} job;

static int run(mx_task *task, const void *args, double floats) {
    int workers = mx_workers_for(floats * CYCLES_PER_FLOAT);
    mx_parallel(task, &(job){args, workers}, workers, workers);
    return MX_OK;
}

static void assign_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_assign_args *a = j->args;
    mx_size first = a->count * index / j->parts, end = a->count * (index + 1) / j->parts;
    if (a->data) memcpy(a->out + first, a->data + first, (end - first) * sizeof(float));
    else memset(a->out + first, 0, (end - first) * sizeof(float));
}

KERNEL(mx_assign, mx_assign_args) { return run(assign_part, args, args->count); }

INLINE void add_rows(const mx_add_rows_args a, mx_size first, mx_size end, mx_size width) {
    for (mx_size start = first - first % a.out_rows; start < end; start += a.out_rows) {
        const mx_size low = greater(first - start, 0), high = lesser(end - start, a.out_rows);
        const float *data = a.data + start / a.out_rows * a.rows * width;
        float *out = a.out + start * width;
        memset(out + low * width, 0, (high - low) * width * sizeof(float));
        for (mx_size row = 0; row < a.rows; row++) {
            mx_size target = a.targets[row];
            if (target < low || target >= high) continue;
            float *restrict sums = out + target * width;
            const float *restrict terms = data + row * width;
            for (mx_size i = 0; i < width; i++) sums[i] += terms[i];
        }
    }
}

static void add_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_add_rows_args *a = j->args;
    const mx_size count = a->batch * a->out_rows;
    const mx_size first = count * index / j->parts, end = count * (index + 1) / j->parts;
    if (a->width == 1) add_rows(*a, first, end, 1);
    else add_rows(*a, first, end, a->width);
}

KERNEL(mx_add_rows, mx_add_rows_args) {
    if (!args->out_rows) return MX_OK;
    /* Each thread reads all targets, so it pays to share only what is wider than one of those. */
    mx_size rows = args->batch > 1 || args->width > 2 ? args->rows : 0;
    return run(add_part, args, (double)args->batch * (rows + args->out_rows) * args->width);
}

static void sum_part(const void *shared, mx_size index, int worker) {
    enum { BLOCK = 2048 }; /* So many sums stay in the first cache. */
    const job *j = shared;
    const mx_sum_rows_args *a = j->args;
    const mx_size end = a->width * (index + 1) / j->parts;
    for (mx_size first = a->width * index / j->parts; first < end; first += BLOCK) {
        const mx_size count = lesser(BLOCK, end - first);
        double sums[BLOCK];
        memset(sums, 0, count * sizeof *sums);
        for (mx_size row = 0; row < a->rows; row++)
            for (mx_size i = 0; i < count; i++) sums[i] += a->data[row * a->width + first + i];
        for (mx_size i = 0; i < count; i++) a->out[first + i] = (float)sums[i];
    }
}

KERNEL(mx_sum_rows, mx_sum_rows_args) {
    return run(sum_part, args, (double)args->rows * args->width);
}
