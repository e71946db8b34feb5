/* The commonest loops of floats, with NumPy's results and a quarter of its cost for each call.
 *
 * A formula calls them on rows of a hundred elements, and has ruled out the overlaps that NumPy's
 * look for: the result is an operand, or apart from them all.
 */
#ifndef MXFRONT_ARITHMETIC_H
#define MXFRONT_ARITHMETIC_H

#include "conversions.h"

#define MX_ARITHMETIC_ROW(T, A, B, result)                        \
    _Pragma("GCC ivdep") _Pragma("GCC unroll 2") for (mx_size i = 0; i < n; i++) { \
        const T a = A, b = B;                                     \
        ((T *)to)[i] = ((void)b, result);                         \
    }

#define MX_ARITHMETIC(T, name, count, result)                                                    \
    MX_VECTOR_CLONES static void mx_##name##_of_##T(char **args, const mx_size *length,          \
                                                    const mx_size *strides, void *data) {        \
        const mx_size n = *length, size = sizeof(T), x_step = strides[0];                        \
        const mx_size y_step = strides[count - 1], to_step = strides[count];                     \
        char *x = args[0], *y = args[count - 1], *to = args[count];                              \
        const T x0 = *(T *)x, y0 = *(T *)y;                                                      \
        if (to_step == size && x_step == size && y_step == size)                                 \
            MX_ARITHMETIC_ROW(T, ((T *)x)[i], ((T *)y)[i], result)                               \
        else if (count == 2 && to_step == size && x_step == size && !y_step)                     \
            MX_ARITHMETIC_ROW(T, ((T *)x)[i], y0, result)                                        \
        else if (count == 2 && to_step == size && !x_step && y_step == size)                     \
            MX_ARITHMETIC_ROW(T, x0, ((T *)y)[i], result)                                        \
        else                                                                                     \
            for (mx_size i = 0; i < n; i++, x += x_step, y += y_step, to += to_step) {           \
                const T a = *(T *)x, b = *(T *)y;                                                \
                *(T *)to = ((void)b, result);                                                    \
            }                                                                                    \
    }

#define MX_EACH_ARITHMETIC(X, T, root)                                                   \
    X(T, add, 2, a + b) X(T, subtract, 2, a - b) X(T, multiply, 2, a * b)                \
    X(T, divide, 2, a / b) X(T, square, 1, a * a) X(T, negative, 1, -a) X(T, sqrt, 1, root(a))
MX_EACH_ARITHMETIC(MX_ARITHMETIC, float, sqrtf)
MX_EACH_ARITHMETIC(MX_ARITHMETIC, double, sqrt)

/* The loop for a ufunc's name and a dtype's code, or NULL. */
static mx_loop *mx_arithmetic_loop(const char *ufunc, int code) {
#define MX_FIND(T, name, ...) \
    if (!strcmp(ufunc, #name) && code == (sizeof(T) == 8)) return mx_##name##_of_##T;
    MX_EACH_ARITHMETIC(MX_FIND, float, sqrtf)
    MX_EACH_ARITHMETIC(MX_FIND, double, sqrt)
    return NULL;
}

#endif
