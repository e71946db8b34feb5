#include "dropout.h"

enum { PART = 8192 }; /* The elements in a thread's part. */

INLINE void drop_some(const mx_dropout_args d, mx_size i, mx_size count) {
    vec factors = dropout_factors(d.mask, i);
    if (d.factors) store_some(d.factors + i, factors, count);
    if (d.data) store_some(d.out + i, load_some(d.data + i, count) * factors, count);
}

static void drop_part(const void *job, mx_size index, int worker) {
    const mx_dropout_args d = *(const mx_dropout_args *)job;
    mx_size i = index * PART, end = lesser(i + PART, d.count);
    for (; i + LANES <= end; i += LANES) drop_some(d, i, LANES);
    if (i < end) drop_some(d, i, end - i);
}

KERNEL(mx_dropout, mx_dropout_args) {
    mx_parallel(drop_part, args, divided_up(args->count, PART),
                mx_workers_for(5.0 / LANES * args->count));
    return MX_OK;
}
