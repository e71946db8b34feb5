/* Loops that stand in for NumPy on small arrays, where its set-up costs more than the work.
 *
 * Each table has a row for each function and a column for each dtype code. A null entry, or a
 * name that is not listed, leaves the work to the operator's kernel, which defines the result.
 */
#ifndef MXFRONT_LOOPS_H
#define MXFRONT_LOOPS_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* A step is 1, or 0 for an operand that is repeated. `out` may be `left`. */
typedef void (*mx_binary_loop)(void *out, const void *left, ptrdiff_t left_step, const void *right,
                               ptrdiff_t right_step, ptrdiff_t n);
typedef void (*mx_unary_loop)(void *out, const void *in, ptrdiff_t n);
/* Reduces the middle axis of an (outer, n, inner) block. */
typedef void (*mx_reduce_loop)(void *out, const void *in, ptrdiff_t outer, ptrdiff_t n,
                               ptrdiff_t inner);

#define MX_ROW(T, A, B, result)                       \
    for (ptrdiff_t i = 0; i < n; i++) {               \
        const T a = A, b = B;                         \
        ((T *)out)[i] = (result);                     \
    }

#define MX_BINARY(name, T, result)                                                           \
    static void mx_##name##_##T(void *out, const void *left, ptrdiff_t left_step,            \
                                const void *right, ptrdiff_t right_step, ptrdiff_t n) {      \
        const T *x = (const T *)left, *y = (const T *)right, x0 = *x, y0 = *y;               \
        if (!right_step) { MX_ROW(T, x[i * left_step], y0, result) }                         \
        else if (!left_step) { MX_ROW(T, x0, y[i], result) }                                 \
        else { MX_ROW(T, x[i], y[i], result) }                                               \
    }

#define MX_UNARY(name, T, result)                                           \
    static void mx_##name##_##T(void *out, const void *in, ptrdiff_t n) {   \
        for (ptrdiff_t i = 0; i < n; i++) {                                 \
            const T a = ((const T *)in)[i];                                 \
            ((T *)out)[i] = (result);                                       \
        }                                                                   \
    }

/* `combined` joins `a` and `b`, in double. Four running values hide the adder's latency. */
#define MX_REDUCE(name, T, identity, combined, finished)                                     \
    static inline double mx_join_##name##_##T(double a, double b) { return combined; }       \
    static void mx_##name##_##T(void *out, const void *in, ptrdiff_t outer, ptrdiff_t n,     \
                                ptrdiff_t inner) {                                           \
        for (ptrdiff_t o = 0; o < outer; o++)                                                \
            for (ptrdiff_t k = 0; k < inner; k++) {                                          \
                const T *x = (const T *)in + o * n * inner + k;                              \
                double run[4] = {identity, identity, identity, identity};                    \
                ptrdiff_t i = 0;                                                             \
                for (; i + 4 <= n; i += 4)                                                   \
                    for (int j = 0; j < 4; j++)                                              \
                        run[j] = mx_join_##name##_##T(run[j], x[(i + j) * inner]);           \
                double a = mx_join_##name##_##T(mx_join_##name##_##T(run[0], run[1]),        \
                                                mx_join_##name##_##T(run[2], run[3]));       \
                for (; i < n; i++) a = mx_join_##name##_##T(a, x[i * inner]);                \
                ((T *)out)[o * inner + k] = (T)(finished);                                   \
            }                                                                                \
    }

/* The product of an (m, n) and an (n, p) matrix, added up in double. */
#define MX_PRODUCT(name, T, unused)                                                          \
    static inline void mx_##name##_##T(void *result, const void *left, const void *right,    \
                                       ptrdiff_t m, ptrdiff_t n, ptrdiff_t p) {              \
        const T *a = (const T *)left, *b = (const T *)right;                                 \
        T *out = (T *)result;                                                                \
        for (; m; m--, a += n)                                                               \
            for (ptrdiff_t k = 0; k < p; k++) {                                              \
                double even = 0, odd = 0;                                                    \
                for (ptrdiff_t i = 1; i < n; i += 2) {                                       \
                    even += (double)a[i - 1] * b[(i - 1) * p + k];                           \
                    odd += (double)a[i] * b[i * p + k];                                      \
                }                                                                            \
                if (n % 2) even += (double)a[n - 1] * b[(n - 1) * p + k];                    \
                *out++ = (T)(even + odd);                                                    \
            }                                                                                \
    }

#define MX_MAGNITUDE(a) _Generic(a, float: fabs(a), double: fabs(a), default: a < 0 ? -a : a)

/* 1 above zero, and else 0 or NaN. Only with masks does a product with it become a vector loop. */
static inline float mx_float_step(float x) {
    union { float value; int32_t bits; } given = {x}, one = {1};
    given.bits = (-(x > 0) & one.bits) | (-(x != x) & given.bits);
    return given.value;
}

#define MX_STEP(x) _Generic(x, float: mx_float_step(x), default: x > 0 ? 1 : x <= 0 ? 0 : x)

/* The functions. The first argument says which dtypes have a loop; `WHOLE` includes bools. */
#define MX_BINARY_FUNCTIONS(X)                        \
    X(ALL, add, a + b)                                \
    X(ALL, subtract, a - b)                           \
    X(ALL, multiply, a * b)                           \
    X(FLOATS, divide, a / b)                          \
    X(ALL, lesser, a < b ? 1 : 0)                     \
    X(ALL, lesser_equal, a <= b ? 1 : 0)              \
    X(ALL, equal, a == b ? 1 : 0)                     \
    X(ALL, not_equal, a != b ? 1 : 0)                 \
    X(ALL, greater, a > b ? 1 : 0)                    \
    X(ALL, greater_equal, a >= b ? 1 : 0)             \
    X(FLOATS, tanh_gradient, a * (1 - b * b))         \
    X(FLOATS, sigmoid_gradient, a * (b * (1 - b)))    \
    X(FLOATS, relu_gradient, a * MX_STEP(b))          \
    X(ALL, maximum, a > b || a != a ? a : b)          \
    X(ALL, minimum, a < b || a != a ? a : b)          \
    X(WHOLE, bitwise_and, a & b)                      \
    X(WHOLE, bitwise_or, a | b)                       \
    X(WHOLE, bitwise_xor, a ^ b)

#define MX_UNARY_FUNCTIONS(X)                         \
    X(ALL, negative, -a)                              \
    X(ALL, abs, MX_MAGNITUDE(a))                      \
    X(ALL, square, a * a)                             \
    X(FLOATS, sqrt, sqrt(a))                          \
    X(ALL, relu, a > 0 || a != a ? a : 0)             \
    X(ALL, _step, a > 0 ? 1 : a != a ? a : 0)         \
    X(FLOATS, exp, exp(a))                            \
    X(FLOATS, log, log(a))                            \
    X(FLOATS, tanh, tanh(a))                          \
    X(FLOATS, sin, sin(a))                            \
    X(FLOATS, cos, cos(a))                            \
    X(FLOATS, floor, floor(a))                        \
    X(FLOATS, ceil, ceil(a))                          \
    X(ALL, _copy, a)                                  \
    X(FLOATS, ones_like, ((void)a, 1))                \
    X(FLOATS, sigmoid, 1 / (1 + exp(-a)))

#define MX_REDUCE_FUNCTIONS(X)                                     \
    X(FLOATS, sum, 0, a + b, a)                                    \
    X(FLOATS, mean, 0, a + b, a / (double)n)                       \
    X(FLOATS, max, -INFINITY, a > b || a != a ? a : b, a)          \
    X(FLOATS, min, INFINITY, a < b || a != a ? a : b, a)

#define MX_FLOATS(define, name, ...) \
    define(name, float, __VA_ARGS__) define(name, double, __VA_ARGS__)
#define MX_ALL(define, name, ...)        \
    MX_FLOATS(define, name, __VA_ARGS__) \
    define(name, int32_t, __VA_ARGS__) define(name, int64_t, __VA_ARGS__)

#define MX_WHOLE(define, name, ...)    \
    define(name, uint8_t, __VA_ARGS__) \
    define(name, int32_t, __VA_ARGS__) define(name, int64_t, __VA_ARGS__)

#define MX_DEFINE_BINARY(kinds, ...) MX_##kinds(MX_BINARY, __VA_ARGS__)
#define MX_DEFINE_UNARY(kinds, ...) MX_##kinds(MX_UNARY, __VA_ARGS__)
#define MX_DEFINE_REDUCE(kinds, ...) MX_##kinds(MX_REDUCE, __VA_ARGS__)
MX_BINARY_FUNCTIONS(MX_DEFINE_BINARY)
MX_UNARY_FUNCTIONS(MX_DEFINE_UNARY)
MX_REDUCE_FUNCTIONS(MX_DEFINE_REDUCE)
MX_FLOATS(MX_PRODUCT, product, 0)

#define MX_COLUMNS_FLOATS(name) {mx_##name##_float, mx_##name##_double}
#define MX_COLUMNS_ALL(name) \
    {mx_##name##_float, mx_##name##_double, 0, 0, mx_##name##_int32_t, 0, mx_##name##_int64_t}
#define MX_COLUMNS_WHOLE(name) \
    {0, 0, 0, 0, mx_##name##_int32_t, 0, mx_##name##_int64_t, mx_##name##_uint8_t}
#define MX_TABLE_ROW(kinds, name, ...) MX_COLUMNS_##kinds(name),
static const mx_binary_loop mx_binary_loops[][14] = {MX_BINARY_FUNCTIONS(MX_TABLE_ROW)};
static const mx_unary_loop mx_unary_loops[][14] = {MX_UNARY_FUNCTIONS(MX_TABLE_ROW)};
static const mx_reduce_loop mx_reduce_loops[][14] = {MX_REDUCE_FUNCTIONS(MX_TABLE_ROW)};

/* The rows' names, with a space after each, and the rows as constants. */
#define MX_NAME(kinds, name, ...) #name " "
static const char *const mx_binary_names = MX_BINARY_FUNCTIONS(MX_NAME);
static const char *const mx_unary_names = MX_UNARY_FUNCTIONS(MX_NAME);
static const char *const mx_reduce_names = MX_REDUCE_FUNCTIONS(MX_NAME);
#define MX_CONSTANT(kinds, name, ...) mx_row_##name,
enum { MX_BINARY_FUNCTIONS(MX_CONSTANT) };
enum { MX_UNARY_FUNCTIONS(MX_CONSTANT) };

#endif
