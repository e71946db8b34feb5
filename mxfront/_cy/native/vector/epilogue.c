#include "functions.h"
#include "product.h"

enum { TOGETHER = 4 };

INLINE vec curved(vec x, const mx_curve curve) {
    switch (curve) {
    case MX_THEN_SIGMOID: return sigmoid_of(x);
    case MX_THEN_TANH: return tanh_of(x);
    case MX_THEN_SWISH: return x * sigmoid_of(x);
    case MX_THEN_HARD_SWISH: return x * (at_most(at_least(x + 3, splat(0)), splat(6)) * (1 / 6.f));
    case MX_THEN_GELU: return x * normal_cdf_of(x);
    default: return x;
    }
}

INLINE void apply_known_curve(float *values, mx_size count, const mx_curve curve) {
    for (; count >= TOGETHER * LANES; count -= TOGETHER * LANES, values += TOGETHER * LANES) {
        vec x[TOGETHER];
        UNROLLED for (int i = 0; i < TOGETHER; i++) x[i] = curved(load(values + i * LANES), curve);
        UNROLLED for (int i = 0; i < TOGETHER; i++) store(values + i * LANES, x[i]);
    }
    for (; count > 0; count -= LANES, values += LANES)
        store_some(values, curved(load_some(values, count), curve), count);
}

void apply_curve(mx_curve curve, float *values, mx_size count) {
    WITH_CONSTANT(CURVE, (int)curve, MX_THEN_GELU,
                  apply_known_curve(values, count, (mx_curve)CURVE))
}

#define EACH_SUM for (int i = 0; i < count; i++)

INLINE void finish_lanes(const mx_epilogue then, float *out, vec *sums, int count,
                         const mx_size *at, mx_size shift, mx_size column, mx_size lanes) {
    vec bias = then.bias ? load_some(then.bias + column, lanes) : -splat(0);
    vec slopes = then.slopes ? load_some(then.slopes + column, lanes) : splat(1);
    const float *early = then.residual_last ? NULL : then.residual;
    const float *late = then.residual_last ? then.residual : NULL;
    if (!then.slopes && !late && !then.curve) {
        EACH_SUM {
            vec x = sums[i] + bias;
            if (early) x += load_some(early + shift + at[i], lanes);
            x = at_most(at_least(x, splat(then.low)), splat(then.high));
            store_some(out + shift + at[i], x, lanes);
        }
        return;
    }
    EACH_SUM {
        vec x = sums[i] + bias;
        if (early) x += load_some(early + shift + at[i], lanes);
        if (then.slopes) x = sloped(x, slopes);
        sums[i] = at_most(at_least(x, splat(then.low)), splat(then.high));
    }
    if (then.curve) apply_curve(then.curve, (float *)sums, count * LANES);
    EACH_SUM {
        vec x = late ? sums[i] + load_some(late + shift + at[i], lanes) : sums[i];
        store_some(out + shift + at[i], x, lanes);
    }
}

void finish_column(const mx_epilogue *then, float *out, vec *sums, int count, const mx_size *at,
                   mx_size shift, mx_size column, mx_size lanes) {
    if (lanes >= LANES)
        finish_lanes(*then, out, sums, count, at, shift, column, LANES);
    else
        finish_lanes(*then, out, sums, count, at, shift, column, lanes);
}

void finish_row(const mx_epilogue *then, float *out, const float *sums, mx_size count, mx_size at) {
    for (mx_size c = 0; c < count; c += LANES) {
        vec x = load_some(sums + c, count - c);
        finish_column(then, out, &x, 1, &at, c, c, count - c);
    }
}
