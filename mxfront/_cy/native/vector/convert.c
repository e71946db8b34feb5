/* Conversions between float32 and the other types. */
#include "halves.h"
#include "mx_moving.h"

enum { PART = 8192 };

/* Each type but float16, with the one through which a float reaches it. */
#define TYPES(X)                                                                                   \
    X(MX_FLOAT64, double, double) X(MX_UINT8, uint8_t, int32_t) X(MX_INT32, int32_t, int32_t)      \
    X(MX_INT8, int8_t, int32_t) X(MX_INT64, int64_t, int64_t) X(MX_BOOL, uint8_t, bool)

#define CONVERTED(to_type, through, from_type)                                                     \
    for (mx_size i = first; i < end; i++)                                                          \
        ((to_type *restrict)to)[i] = (to_type)(through)((const from_type *restrict)from)[i];       \
    return;
#define EITHER_WAY(code, type, through)                                                            \
    if (a->to_type == code) { CONVERTED(type, through, float) }                                    \
    if (a->from_type == code) { CONVERTED(float, through, type) }

static void convert_part(const void *shared, mx_size index, int worker) {
    const mx_convert_args *a = shared;
    const mx_size first = index * PART, end = lesser(first + PART, a->count);
    const void *from = a->from;
    void *to = a->to;
    TYPES(EITHER_WAY)
    if (a->to_type == MX_FLOAT16)
        for (mx_size i = first; i < end; i += LANES)
            store_halves((uint16_t *)to + i, load_some((const float *)from + i, end - i), end - i);
    else
        for (mx_size i = first; i < end; i += LANES)
            store_some((float *)to + i, load_halves((const uint16_t *)from + i, end - i), end - i);
}

KERNEL(mx_convert, mx_convert_args) {
    int workers = mx_workers_for(0.5 * args->count);
    mx_parallel(convert_part, args, divided_up(args->count, PART), workers);
    return MX_OK;
}
