/* Python's arithmetic, for specialised modules.
 *
 * The callers have ruled out what would trap or overflow. It needs GCC or Clang, and -fwrapv.
 */
#include <math.h>
#include <stdint.h>
#include <string.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/ndarraytypes.h>
#include <numpy/ufuncobject.h>

typedef __int128 mx_wide;

#define MX_INLINE static inline __attribute__((always_inline, unused))
#define mx_rarely(condition) __builtin_expect_with_probability(!!(condition), 0, 0.9999)
#define mx_pick(condition, a, b) ((b) ^ (((a) ^ (b)) & -(int64_t)(condition))) /* No branch. */
#ifdef MX_AVX2
#define mx_suits_processor() __builtin_cpu_supports("avx2")
#else
#define mx_suits_processor() 1
#endif
#define mx_join(high, low) ((mx_wide)((unsigned __int128)(high) << 64 | (uint64_t)(low)))

#define MX_INTEGERS(slot, T, BITS)                                                               \
    MX_INLINE int mx_add_overflows_##slot(T a, T b) { return __builtin_add_overflow(a, b, &a); } \
    MX_INLINE int mx_sub_overflows_##slot(T a, T b) { return __builtin_sub_overflow(a, b, &a); } \
    MX_INLINE int mx_mul_overflows_##slot(T a, T b) { return __builtin_mul_overflow(a, b, &a); } \
    MX_INLINE T mx_shift_##slot(T a, T b) { return (T)((unsigned __int128)a << b); }             \
    MX_INLINE int mx_shift_overflows_##slot(T a, T b) {                                          \
        return b < 0 || b >= BITS || mx_shift_##slot(a, b) >> b != a;                            \
    }                                                                                            \
    MX_INLINE int mx_division_traps_##slot(T a, T b) {                                           \
        return b == 0 || (b == -1 && a == mx_shift_##slot(1, BITS - 1));                         \
    }                                                                                            \
    MX_INLINE int mx_raise_##slot(T base, T exponent, T *power) {                                \
        int overflows = exponent < 0;                                                            \
        for (*power = 1; exponent > 0; exponent >>= 1) {                                         \
            if (exponent & 1) overflows |= __builtin_mul_overflow(*power, base, power);          \
            if (exponent > 1) overflows |= __builtin_mul_overflow(base, base, &base);            \
        }                                                                                        \
        return overflows;                                                                        \
    }                                                                                            \
    MX_INLINE int mx_pow_overflows_##slot(T a, T b) { return mx_raise_##slot(a, b, &a); }        \
    MX_INLINE T mx_pow_##slot(T a, T b) { return mx_raise_##slot(a, b, &a), a; }

MX_INTEGERS(int, int64_t, 64)
MX_INTEGERS(wide, mx_wide, 128)

MX_INLINE int64_t mx_mod_int(int64_t a, int64_t b) {
    if (__builtin_constant_p(b) && b > 0 && !(b & (b - 1))) return a & (b - 1);
    if (!__builtin_constant_p(b)) { /* Dividing is slow, and more so in 64 bits. */
        if (0 <= a && a < b) return a;
        if (!((a | b) >> 32)) return (uint32_t)a % (uint32_t)b;
    }
    if (!mx_rarely((a | b) < 0)) return (uint64_t)a % (uint64_t)b;
    const int64_t rest = a % b;
    return rest && (rest ^ b) < 0 ? rest + b : rest;
}

MX_INLINE int64_t mx_floordiv_int(int64_t a, int64_t b) {
    if (__builtin_constant_p(b) && b > 0 && !(b & (b - 1))) return a >> __builtin_ctzll(b);
    if (!__builtin_constant_p(b) && !((a | b) >> 32)) return (uint32_t)a / (uint32_t)b;
    if (!mx_rarely((a | b) < 0)) return (uint64_t)a / (uint64_t)b;
    return a / b - (a % b && (a ^ b) < 0);
}

MX_INLINE mx_wide mx_mod_wide(mx_wide a, mx_wide b) {
    if (b > 0 && !(b & (b - 1)) && (__builtin_constant_p(b) || b >> 63)) return a & (b - 1);
    if (!mx_rarely((a | b) >> 63)) return (uint64_t)a % (uint64_t)b;
    const mx_wide rest = a % b;
    return rest && (rest ^ b) < 0 ? rest + b : rest;
}

MX_INLINE mx_wide mx_floordiv_wide(mx_wide a, mx_wide b) {
    if (!((a | b) >> 63)) return (uint64_t)a / (uint64_t)b;
    return a / b - (a % b && (a ^ b) < 0);
}

/* The remainder has the divisor's sign, and the quotient is the whole number that goes with it. */
#define MX_FLOATS(slot, T, f)                                                            \
    MX_INLINE T mx_mod_##slot(T a, T b) {                                                \
        const T rest = fmod##f(a, b);                                                    \
        return rest == 0 ? copysign##f(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;  \
    }                                                                                    \
    MX_INLINE T mx_floordiv_##slot(T a, T b) {                                           \
        const T rest = fmod##f(a, b);                                                    \
        const T near = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0));            \
        if (near == 0) return copysign##f(0, a / b);                                     \
        return floor##f(near) + (near - floor##f(near) > (T)0.5);                        \
    }

MX_FLOATS(single, float, f)
MX_FLOATS(real, double, )

/* Through these, the compiler cannot put its own, differently rounded, value for the library's.
 * Being `const`, each is called once for a result and for the test of it. */
#define MX_OPAQUE static __attribute__((const, noinline, unused))
MX_OPAQUE double mx_call(double (*function)(double), double x) {
    __asm__("" : "+r"(function));
    return function(x);
}
MX_OPAQUE double mx_call2(double (*function)(double, double), double x, double y) {
    __asm__("" : "+r"(function));
    return function(x, y);
}
MX_OPAQUE float mx_pow_single(float x, float y) {
    float (*volatile function)(float, float) = powf;
    return function(x, y);
}

/* What `x * x` loses in rounding, exactly: by Dekker's halves, whose products are exact. */
MX_INLINE double mx_lost_in_square(double x) {
    const double scaled = x * 134217729.0, high = scaled - (scaled - x), low = x - high;
    return ((high * high - x * x) + 2 * high * low) + low * low;
}

/* `pow` is slow, and once in a thousand times is not `x * x` or `sqrt(x)`. But in this range
 * glibc's errs by under 0.516 of the last place, so it is those unless they are all but a tie. */
MX_INLINE double mx_pow_real(double x, double y) {
#ifdef __GLIBC__
    if ((y == 2 || y == 0.5) && fabs(x) < 1e20 && (fabs(x) > 1e-20 || (x == 0 && y == 2))) {
        const double near = y == 2 ? x * x : sqrt(x);
        const double lost = y == 2 ? mx_lost_in_square(x)
                                   : (x - near * near - mx_lost_in_square(near)) / (2 * near);
        if (!mx_rarely(near + lost * 1.034 != near)) return near;
    }
#endif
    return mx_call2(pow, x, y);
}

/* One of NumPy's ufuncs, by its own loop: the C library's function may differ in the last place. */
#define MX_UFUNC(slot, T, NUMBER)                                                         \
    static __attribute__((unused)) T mx_ufunc_##slot(PyObject *object, T a, T b) {        \
        const PyUFuncObject *ufunc = (PyUFuncObject *)object;                             \
        T values[3 * 16] = {a};                                                           \
        values[16] = b;                                                                   \
        char *places[] = {(char *)values, (char *)&values[16], (char *)&values[32]};      \
        const npy_intp one = 1, steps[] = {sizeof(T), sizeof(T), sizeof(T)};              \
        int row = 0;                                                                      \
        while (ufunc->types[row * ufunc->nargs] != NUMBER) row++;                         \
        ufunc->functions[row](places, &one, steps, ufunc->data[row]);                     \
        return values[16 * ufunc->nin];                                                   \
    }

MX_UFUNC(single, float, NPY_FLOAT)
MX_UFUNC(real, double, NPY_DOUBLE)

/* How many values a range has. Its arguments are `mx_is_moderate`, and its step is not 0. */
MX_INLINE int64_t mx_count(int64_t start, int64_t stop, int64_t step) {
    const int64_t length = step > 0 ? stop - start : start - stop;
    return length > 0 ? (length - 1) / (step > 0 ? step : -step) + 1 : 0;
}

#define mx_is_below(value, bits) ((uint64_t)((value) + (1LL << bits) - 1) < (2ULL << bits) - 1)
#define mx_is_moderate(value) mx_is_below(value, 61)
#define mx_is_small(value) mx_is_below(value, 30)

/* Whether an int has at most one digit, and if so its value. Most have. */
MX_INLINE int mx_read_small(PyObject *number, int64_t *value) {
#if PY_VERSION_HEX < 0x030C0000
    if ((size_t)(Py_SIZE(number) + 1) > 2) return 0;
    *value = Py_SIZE(number) * (int64_t)((PyLongObject *)number)->ob_digit[0];
#else
    if (!PyUnstable_Long_IsCompact((PyLongObject *)number)) return 0;
    *value = PyUnstable_Long_CompactValue((PyLongObject *)number);
#endif
    return 1;
}

MX_INLINE int mx_is_int(PyObject *object) {
    int64_t value;
    int overflows = 0;
    if (!PyLong_CheckExact(object)) return 0;
    if (!mx_read_small(object, &value)) PyLong_AsLongLongAndOverflow(object, &overflows);
    return !overflows;
}

MX_INLINE int64_t mx_int_of(PyObject *number) {
    int64_t value;
    return mx_read_small(number, &value) ? value : PyLong_AsLongLong(number);
}

#define mx_isalpha(c) ((c) < 128 ? Py_ISALPHA(c) : Py_UNICODE_ISALPHA(c))
#define mx_isalnum(c) ((c) < 128 ? Py_ISALNUM(c) : Py_UNICODE_ISALNUM(c))
#define mx_isdecimal(c) ((c) < 128 ? Py_ISDIGIT(c) : Py_UNICODE_ISDECIMAL(c))
#define mx_isdigit(c) ((c) < 128 ? Py_ISDIGIT(c) : Py_UNICODE_ISDIGIT(c))
#define mx_islower(c) ((c) < 128 ? Py_ISLOWER(c) : Py_UNICODE_ISLOWER(c))
#define mx_isupper(c) ((c) < 128 ? Py_ISUPPER(c) : Py_UNICODE_ISUPPER(c))
#define mx_isspace(c) Py_UNICODE_ISSPACE(c)

/* Each of NumPy's numbers holds its value straight after the object's header. */
#define mx_payload(number) ((char *)(number) + sizeof(PyObject))
