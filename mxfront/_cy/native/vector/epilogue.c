#include "epilogue.h"

#include "functions.h"

#define EACH_SUM for (int i = 0; i < count; i++)

static void apply_curve(mx_curve curve, vec *x, int count) {
    switch (curve) {
    case MX_AS_IT_IS: break;
    case MX_THEN_SIGMOID: EACH_SUM x[i] = sigmoid_of(x[i]); break;
    case MX_THEN_TANH: EACH_SUM x[i] = tanh_of(x[i]); break;
    case MX_THEN_SWISH: EACH_SUM x[i] *= sigmoid_of(x[i]); break;
    case MX_THEN_HARD_SWISH:
        EACH_SUM x[i] *= at_most(at_least(x[i] + 3, splat(0)), splat(6)) * (1 / 6.f);
        break;
    case MX_THEN_GELU: EACH_SUM x[i] *= normal_cdf_of(x[i]); break;
    }
}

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
        if (then.slopes) x = choose(x < 0, x * slopes, x);
        sums[i] = at_most(at_least(x, splat(then.low)), splat(then.high));
    }
    apply_curve(then.curve, sums, count);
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
