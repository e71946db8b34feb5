/* The loops that a formula does not take from NumPy: conversions, `where`, and `//` on floats. */
#ifndef MXFRONT_CONVERSIONS_H
#define MXFRONT_CONVERSIONS_H

#include <math.h>
#include <stdint.h>

#include "mx_services.h"
#include "strided.h"

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define MX_VECTOR_CLONES __attribute__((target_clones("default", "avx2")))
#else
#define MX_VECTOR_CLONES
#endif

typedef struct {
    uint8_t byte; /* Any but 0 is true. */
} mx_bool;
typedef double _Complex mx_complex128;
typedef float _Complex mx_complex64;

#define MX_VALUE_mx_bool(x) ((x).byte != 0)
#define MX_VALUE_plain(x) (x)

#define MX_CONVERSION(To, From, code, kind)                                                     \
    MX_VECTOR_CLONES static void mx_##From##_to_##To(char **args, const mx_size *count,         \
                                                     const mx_size *strides, void *data) {      \
        const mx_size n = *count, from_step = strides[0], to_step = strides[1];                 \
        char *from = args[0], *to = args[1];                                                    \
        if (from_step == sizeof(From) && to_step == sizeof(To))                                 \
            for (mx_size i = 0; i < n; i++)                                                     \
                ((To *)to)[i] = (To)MX_VALUE_##kind(((From *)from)[i]);                         \
        else                                                                                    \
            for (mx_size i = 0; i < n; i++, from += from_step, to += to_step)                   \
                *(To *)to = (To)MX_VALUE_##kind(*(From *)from);                                 \
    }

/* The common pairs, by dtype codes. None drops a fraction or an imaginary part. */
#define MX_FROM_INTEGERS(X, To)                                                       \
    X(To, mx_bool, 7, mx_bool) X(To, uint8_t, 3, plain) X(To, int16_t, 8, plain)      \
    X(To, int32_t, 4, plain) X(To, uint32_t, 10, plain) X(To, int64_t, 6, plain)
#define MX_FROM_REALS(X, To) MX_FROM_INTEGERS(X, To) X(To, float, 0, plain) X(To, double, 1, plain)
#define MX_CONVERSIONS(X, ROW)                                                                  \
    ROW(0, MX_FROM_REALS(X, float)) ROW(1, MX_FROM_REALS(X, double))                            \
    ROW(4, MX_FROM_INTEGERS(X, int32_t)) ROW(6, MX_FROM_INTEGERS(X, int64_t))                   \
    ROW(13, MX_FROM_REALS(X, mx_complex128) X(mx_complex128, mx_complex64, 12, plain))

#define MX_DEFINITIONS(code, definitions) definitions
MX_CONVERSIONS(MX_CONVERSION, MX_DEFINITIONS)

#define MX_CONVERSION_ENTRY(To, From, code, kind) [code] = mx_##From##_to_##To,
#define MX_CONVERSION_ROW(code, ...) [code] = {__VA_ARGS__},
/* By the code of the result, and then by that of the operand. NULL leaves it to NumPy. */
static mx_loop *const mx_conversions[14][14] = {
    MX_CONVERSIONS(MX_CONVERSION_ENTRY, MX_CONVERSION_ROW)};

#define MX_WHERE_ROW(T, yes_step, no_step)                                     \
    for (mx_size i = 0; i < n; i++) {                                          \
        T a = ((const T *)yes)[i * yes_step], b = ((const T *)no)[i * no_step]; \
        ((T *)to)[i] = mask[i] ? a : b;                                        \
    }

#define MX_WHERE(T)                                                                             \
    MX_VECTOR_CLONES static void mx_where_##T(char **args, const mx_size *count,                \
                                              const mx_size *strides, void *data) {             \
        const mx_size n = *count, size = sizeof(T), yes_step = strides[1], no_step = strides[2]; \
        char *mask = args[0], *yes = args[1], *no = args[2], *to = args[3];                     \
        bool dense = strides[0] == 1 && strides[3] == size;                                     \
        if (dense && yes_step == size && no_step == size) MX_WHERE_ROW(T, 1, 1)                 \
        else if (dense && yes_step == size && !no_step) MX_WHERE_ROW(T, 1, 0)                   \
        else if (dense && !yes_step && no_step == size) MX_WHERE_ROW(T, 0, 1)                   \
        else if (dense && !yes_step && !no_step) MX_WHERE_ROW(T, 0, 0)                          \
        else                                                                                    \
            for (mx_size i = 0; i < n; i++)                                                     \
                *(T *)(to + i * strides[3]) =                                                   \
                    *(T *)(mask[i * strides[0]] ? yes + i * yes_step : no + i * no_step);       \
    }
MX_WHERE(uint8_t) MX_WHERE(uint16_t) MX_WHERE(uint32_t) MX_WHERE(uint64_t) MX_WHERE(mx_wide_item)

/* By the size of an element. */
static mx_loop *const mx_where_loops[17] = {
    [1] = mx_where_uint8_t,  [2] = mx_where_uint16_t,      [4] = mx_where_uint32_t,
    [8] = mx_where_uint64_t, [16] = mx_where_mx_wide_item,
};

/* With an infinite operand, the array API standard has the plain quotient. `theirs` is NumPy's. */
#define MX_FLOOR_DIVISION(T)                                                                  \
    static void mx_floor_divide_##T(char **args, const mx_size *count, const mx_size *strides, \
                                    void *theirs) {                                           \
        for (mx_size i = 0, one = 1; i < *count; i++) {                                       \
            char *at[3];                                                                      \
            for (int k = 0; k < 3; k++) at[k] = args[k] + i * strides[k];                     \
            T a = *(T *)at[0], b = *(T *)at[1];                                               \
            if (isinf(a) || isinf(b)) *(T *)at[2] = a / b;                                    \
            else ((mx_loop *)theirs)(at, &one, strides, NULL);                                \
        }                                                                                     \
    }
MX_FLOOR_DIVISION(float) MX_FLOOR_DIVISION(double)
static mx_loop *const mx_floor_divisions[14] = {mx_floor_divide_float, mx_floor_divide_double};

#endif
