/* Moving elements of any type, on all threads. Here strides and widths count bytes. */
#ifndef MX_MOVING_H
#define MX_MOVING_H

#include "mx_runtime.h"

enum { MX_MOST_AXES = 64 };

/* to = from, or with `adds`, for floats, to += from. No element of `to` lies on any other element
 * of either. `item` is 1, 2, 4, 8 or 16. */
typedef struct {
    int rank;
    bool adds;
    mx_size item;
    const mx_size *sizes, *to_strides, *from_strides;
    char *to;
    const char *from;
} mx_move_args;

int mx_move(const mx_move_args *args);

/* out (batch, count, width) = data (batch, size, width) at `places` (count) along the second axis.
 * Where a place is out of range, it is `otherwise`: an array like `out`, or else one item. */
typedef struct {
    mx_size batch, size, count, width, item;
    const char *data, *otherwise;
    bool is_one_item;
    const mx_size *places;
    char *out;
} mx_take_args;

int mx_take(const mx_take_args *args);

/* In the order of MXNet's codes. */
typedef enum {
    MX_FLOAT32, MX_FLOAT64, MX_FLOAT16, MX_UINT8, MX_INT32, MX_INT8, MX_INT64, MX_BOOL
} mx_dtype;

/* One of the two types is float32. Fractions are cut off, and narrow integers wrap round. */
typedef struct {
    mx_size count;
    mx_dtype from_type, to_type;
    const void *from;
    void *to;
} mx_convert_args;

int mx_convert(const mx_convert_args *args);

#endif
