/* Copying between two strided blocks of one shape. Strides are in bytes, and may be 0. */
#ifndef MXFRONT_STRIDED_H
#define MXFRONT_STRIDED_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint64_t halves[2];
} mx_wide_item;

static inline void mx_copy_item(char *to, const char *from, ptrdiff_t item) {
    if (item == 8) memmove(to, from, 8);
    else if (item == 4) memmove(to, from, 4);
    else memmove(to, from, (size_t)item);
}

#define MX_COPY_ROW(type)                                                                  \
    do {                                                                                   \
        if (from_step == 0 && to_step == (ptrdiff_t)sizeof(type)) {                        \
            const type value = *(const type *)from;                                        \
            for (ptrdiff_t i = 0; i < n; i++) ((type *)to)[i] = value;                     \
        } else {                                                                           \
            _Pragma("GCC unroll 4") for (ptrdiff_t i = 0; i < n; i++)                      \
                memcpy(to + i * to_step, from + i * from_step, sizeof(type));              \
        }                                                                                  \
    } while (0)

static inline void mx_copy_row(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                               ptrdiff_t n, ptrdiff_t item) {
    if (to_step == item && from_step == item) memcpy(to, from, (size_t)(n * item));
    else if (item == 4) MX_COPY_ROW(uint32_t);
    else if (item == 8) MX_COPY_ROW(uint64_t);
    else if (item == 2) MX_COPY_ROW(uint16_t);
    else if (item == 16) MX_COPY_ROW(mx_wide_item);
    else MX_COPY_ROW(uint8_t);
}

/* The blocks must not overlap. The recursion is as deep as the rank. */
static void mx_copy_strided(char *to, const ptrdiff_t *to_steps, const char *from,
                            const ptrdiff_t *from_steps, const ptrdiff_t *dims, int rank,
                            ptrdiff_t item) {
    while (rank > 0 && dims[rank - 1] == 1) rank--;
    if (rank == 0) {
        mx_copy_item(to, from, item);
    } else if (rank == 1) {
        mx_copy_row(to, to_steps[0], from, from_steps[0], dims[0], item);
    } else if (rank == 2) {
        for (ptrdiff_t i = 0; i < dims[0]; i++)
            mx_copy_row(to + i * to_steps[0], to_steps[1], from + i * from_steps[0], from_steps[1],
                        dims[1], item);
    } else {
        for (ptrdiff_t i = 0; i < dims[0]; i++)
            mx_copy_strided(to + i * to_steps[0], to_steps + 1, from + i * from_steps[0],
                            from_steps + 1, dims + 1, rank - 1, item);
    }
}

#endif
