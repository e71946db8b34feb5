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

/* What a loop is, as far as it can be one of a pair. */
typedef enum { MX_NO_ROLE, MX_SUM, MX_DIFFERENCE, MX_PRODUCT } mx_role;

static mx_role mx_role_of(const char *ufunc) {
    if (!strcmp(ufunc, "multiply") || !strcmp(ufunc, "square")) return MX_PRODUCT;
    return !strcmp(ufunc, "add") ? MX_SUM : !strcmp(ufunc, "subtract") ? MX_DIFFERENCE : MX_NO_ROLE;
}

/* Two signs in one pass over some rows, each rounded as it is alone. There are three operands, each
 * contiguous along a row or repeated, and then a contiguous result. */
typedef void mx_pair_loop(char *const *args, const mx_size *strides, const mx_size *row_steps,
                          mx_size rows, mx_size n);

#define MX_PAIR(T, name, result)                                                                \
    MX_VECTOR_CLONES static void mx_##name##_##T(char *const *args, const mx_size *strides,     \
                                                 const mx_size *row_steps, mx_size rows,        \
                                                 mx_size n) {                                   \
        typedef T V __attribute__((vector_size(32), aligned(sizeof(T)), may_alias));            \
        enum { LANES = 32 / sizeof(T) };                                                        \
        const mx_size ka = !!strides[0], kb = !!strides[1], kc = !!strides[2];                  \
        V repeated[3][2]; /* It stands in for an operand that does not move. */                 \
        for (mx_size row = 0; row < rows; row++) {                                              \
            const T *from[3];                                                                   \
            for (int k = 0; k < 3; k++) {                                                       \
                from[k] = (const T *)(args[k] + row * row_steps[k]);                            \
                if (strides[k]) continue;                                                       \
                repeated[k][0] = repeated[k][1] = *from[k] - (V){0};                            \
                from[k] = (const T *)repeated[k];                                               \
            }                                                                                   \
            const T *x = from[0], *y = from[1], *z = from[2];                                   \
            T *to = (T *)(args[3] + row * row_steps[3]), *end = to + n;                         \
            for (; end - to >= 2 * LANES; to += 2 * LANES) {                                    \
                for (int half = 0; half < 2; half++) {                                          \
                    const V a = ((V *)x)[half], b = ((V *)y)[half], c = ((V *)z)[half];         \
                    ((V *)to)[half] = result;                                                   \
                }                                                                               \
                x += 2 * LANES * ka, y += 2 * LANES * kb, z += 2 * LANES * kc;                  \
            }                                                                                   \
            if (end - to >= LANES) {                                                            \
                const V a = *(V *)x, b = *(V *)y, c = *(V *)z;                                  \
                *(V *)to = result;                                                              \
                to += LANES, x += LANES, y += LANES, z += LANES;                                \
            }                                                                                   \
            for (int i = 0; i < LANES - 1 && to + i < end; i++) {                               \
                const T a = x[i], b = y[i], c = z[i];                                           \
                to[i] = result;                                                                 \
            }                                                                                   \
        }                                                                                       \
    }

#define MX_PAIRS_AFTER(X, T, name, first)                              \
    X(T, name##_plus, first + c) X(T, name##_minus, first - c)         \
    X(T, name##_times, first * c) X(T, name##_taken_from, c - first)
#define MX_EACH_PAIR(X, T)                                                       \
    MX_PAIRS_AFTER(X, T, sum, (a + b)) MX_PAIRS_AFTER(X, T, difference, (a - b)) \
    MX_PAIRS_AFTER(X, T, product, (a * b))
MX_EACH_PAIR(MX_PAIR, float)
MX_EACH_PAIR(MX_PAIR, double)

/* `is_right`: the first one's result is the right operand of the second. */
static mx_pair_loop *mx_pair_for(mx_role first, mx_role second, bool is_right, mx_size item) {
#define MX_LISTED(T, name, result) mx_##name##_##T,
    static mx_pair_loop *const loops[] = {MX_EACH_PAIR(MX_LISTED, float)
                                              MX_EACH_PAIR(MX_LISTED, double)};
    int column = second == MX_DIFFERENCE && is_right ? 3 : second - MX_SUM;
    return loops[(item == sizeof(double)) * 12 + (first - MX_SUM) * 4 + column];
}

#endif
