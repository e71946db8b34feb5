/* Loops over the functions of float64. A lane that a function does not take goes to the C library,
 * so special values and floating-point exceptions are that library's. */
#include "mx_float64.h"
#include "simd.h"

typedef mx_loop *loop_pointer;

typedef struct {
    const char *name;
    loop_pointer loop;
} row;

#ifdef __FMA__
#include <math.h>

#include "float64_functions.h"

/* The lanes beyond `count` repeat the first. */
INLINE dvec fetch(const char *from, mx_size stride, mx_size count) {
    if (stride == sizeof(double) && count >= DOUBLES) return load_doubles((const double *)from);
    dvec x = {0};
    UNROLLED for (int i = 0; i < DOUBLES; i++) {
        double lane;
        memcpy(&lane, i < count ? from + i * stride : from, sizeof lane);
        x[i] = lane;
    }
    return x;
}

INLINE void put(char *to, mx_size stride, mx_size count, dvec x) {
    if (stride == sizeof(double) && count >= DOUBLES) store((float *)to, (vec)x);
    else UNROLLED for (int i = 0; i < DOUBLES; i++)
        if (i < count) memcpy(to + i * stride, &(double){x[i]}, sizeof(double));
}

typedef dmask takes_lanes(dvec, dvec);
typedef dvec vector_function(dvec, dvec);
typedef double scalar_function(double, double);

/* `result`, with the lanes that are not `taken` computed one by one. */
static __attribute__((noinline)) dvec mended(dvec result, dmask taken, dvec x, dvec y,
                                             scalar_function *scalar, mx_size count) {
    double results[DOUBLES];
    store((float *)results, (vec)result);
    for (int i = 0; i < lesser(count, DOUBLES); i++)
        if (!taken[i]) results[i] = scalar(x[i], y[i]);
    UNROLLED for (int i = 0; i < DOUBLES; i++) result[i] = results[i];
    return result;
}

/* A function of one argument gets it twice. With `repeats`, every lane keeps its second one. */
INLINE void apply(char **args, mx_size count, const mx_size *strides, int inputs, bool repeats,
                  takes_lanes *takes, vector_function *function, scalar_function *scalar) {
    const char *first = args[0], *second = args[inputs - 1];
    char *out = args[inputs];
    const mx_size first_stride = strides[0], second_stride = repeats ? 0 : strides[inputs - 1];
    const mx_size out_stride = strides[inputs];
    for (mx_size done = 0; done < count; done += DOUBLES) {
        mx_size left = count - done;
        dvec x = fetch(first + done * first_stride, first_stride, left), result = x;
        dvec y = fetch(second + done * second_stride, second_stride, left);
        dmask taken = takes(x, y);
        unsigned lanes = lane_bits((ivec)taken);
        bool is_whole = lanes == (1u << LANES) - 1;
        if (__builtin_expect(lanes != 0, 1)) {
            dvec a = x, b = y;
            if (__builtin_expect(!is_whole, 0))
                a = either(taken, x, all(1)), b = repeats ? y : either(taken, y, all(1));
            result = function(a, b);
        }
        if (__builtin_expect(!is_whole, 0)) result = mended(result, taken, x, y, scalar, left);
        put(out + done * out_stride, out_stride, left, result);
    }
}

#define LOOP(name)                                                                         \
    static inline void name##_loop(char **args, const mx_size *count,                      \
                                   const mx_size *strides, void *data)

#define UNARY(name, libm)                                                                  \
    INLINE dmask name##_takes_first(dvec x, dvec y) { return name##_takes(x); }            \
    INLINE dvec name##_of_first(dvec x, dvec y) { return name##_of(x); }                   \
    static double name##_scalar(double x, double y) { return libm(x); }                    \
    LOOP(name) {                                                                           \
        apply(args, *count, strides, 1, false, name##_takes_first, name##_of_first,        \
              name##_scalar);                                                              \
    }

#define FUNCTIONS(X)                                                                       \
    X(exp, exp) X(exp2, exp2) X(expm1, expm1) X(tanh, tanh) X(log, log) X(log2, log2)      \
    X(log10, log10) X(log1p, log1p) X(sin, sin) X(cos, cos) X(tan, tan) X(arctan, atan)
FUNCTIONS(UNARY)

LOOP(hypot) { apply(args, *count, strides, 2, false, hypot_takes, hypot_of, hypot); }
LOOP(arctan2) { apply(args, *count, strides, 2, false, arctan2_takes, arctan2_of, atan2); }

INLINE dmask every_lane(dvec x, dvec y) { return ~(dmask){0}; }
INLINE dvec first_power_of(dvec x, dvec y) { return x; }
INLINE dvec square_of(dvec x, dvec y) { return x * x; }
INLINE dvec inverse_of(dvec x, dvec y) { return 1 / x; }
INLINE dvec half_power_of(dvec x, dvec y) { return root_of(x); }

/* As in NumPy, a repeated exponent of 1, 2, -1 or 0.5 means the plain operation. */
LOOP(power) {
    mx_size size = *count;
    double y = 0;
    if (size && !strides[1]) memcpy(&y, args[1], sizeof y);
    bool is_low = isless(fabs(y), MOST_HALVES * 0.5 + 0.5) && y != 0 && y * 2 == (int)(y * 2);
    if (!is_low) apply(args, size, strides, 2, false, power_takes, power_of, pow);
    else if (y == 1) apply(args, size, strides, 2, true, every_lane, first_power_of, NULL);
    else if (y == 2) apply(args, size, strides, 2, true, every_lane, square_of, NULL);
    else if (y == -1) apply(args, size, strides, 2, true, every_lane, inverse_of, NULL);
    else if (y == 0.5) apply(args, size, strides, 2, true, every_lane, half_power_of, NULL);
    else apply(args, size, strides, 2, true, low_power_takes, low_power_of, pow);
}
#endif

#define ROW(name, ...) {#name, name##_loop},
static const row rows[] = {
#if defined(__AVX512F__) /* NumPy has vector code of its own for the others. */
    ROW(sin) ROW(cos) ROW(hypot)
#elif defined(__FMA__)
    FUNCTIONS(ROW) ROW(hypot) ROW(arctan2) ROW(power)
#endif
    {NULL, NULL},
};

EXPORTED(loop_pointer, mx_float64_loop, char) {
    const row *at = rows;
    while (at->name && strcmp(at->name, args)) at++;
    return at->loop;
}
