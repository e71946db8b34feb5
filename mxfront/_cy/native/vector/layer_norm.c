/* A few rows stay in the cache through their passes. Columns are transposed to rows for that. */
#include "mx_layer_norm.h"

#include "doubles.h"
#include "transpose.h"

enum {
    GROUP = 16,          /* The most rows that go through a pass together, */
    GROUP_FLOATS = 2048, /* and about their elements. */
    AMPLE_PARTS = 64,    /* Each has its own sums for the gradients of gamma and beta. */
    LEAST_LINES = 32,    /* Of a part. Fewer would not repay those, */
    MOST_LINES = 512,    /* and more would leave them inexact. */
};

/* Some rows, which lie end to end. `first` is the number of the first, among all. */
typedef struct {
    const float *data, *grad;
    float *out;
    mx_size first, count;
} rows;

#define GET(array) load_some((array) + i, n)
#define PUT(array, x) store_some((array) + i, x, n)
#define EACH(...)                                                    \
    do {                                                             \
        mx_size i = 0, n = LANES;                                    \
        for (; i + LANES <= length; i += LANES) __VA_ARGS__          \
        if ((n = length - i)) __VA_ARGS__                            \
    } while (0)

/* Add up the `first` and `second` that some statements give for each vector. Widening is slow, so
 * four vectors are added in float32 beforehand: in pairs, which is exact if they are equal. */
#define ADD_UP(total, other, ...)                                                    \
    sums total = {0}, other = {0};                                                   \
    for (mx_size start = 0; start < length; start += 4 * LANES) {                    \
        vec a[4] = {0}, b[4] = {0};                                                  \
        if (start + 4 * LANES <= length) {                                           \
            FOUR(LANES, __VA_ARGS__)                                                 \
            add_to(&total, (a[0] + a[1]) + (a[2] + a[3]));                           \
            add_to(&other, (b[0] + b[1]) + (b[2] + b[3]));                           \
        } else {                                                                     \
            FOUR(length - i, __VA_ARGS__)                                            \
            add_to(&total, a[0] + a[1]), add_to(&total, a[2] + a[3]);                \
            add_to(&other, b[0] + b[1]), add_to(&other, b[2] + b[3]);                \
        }                                                                            \
    }
#define FOUR(lanes, ...)                                                             \
    UNROLLED for (int k = 0; k < 4; k++) {                                           \
        const mx_size i = start + k * LANES, n = (lanes);                            \
        vec first = {0}, second = {0};                                               \
        if (n > 0) __VA_ARGS__                                                       \
        a[k] = first, b[k] = second;                                                 \
    }

/* Subtract a number from the first `n` lanes, and leave the others 0. */
INLINE vec centred(vec x, float mean, mx_size n) {
    float means[LANES];
    store(means, splat(mean));
    return x - load_some(means, n);
}

static void normalize(const mx_layer_norm_args *s, rows r) {
    const mx_size length = s->length, ahead = r.count * length;
    const float *gamma = s->gamma, *beta = s->beta;
    float *means = s->mean + r.first, *stds = s->std + r.first;
    for (mx_size row = 0; row < r.count; row++) {
        ADD_UP(total, unused, { first = GET(r.data + row * length); })
        means[row] = total_of(total) / length;
    }
    for (mx_size row = 0; row < r.count; row++) {
        const float *x = r.data + row * length, mean = means[row];
        ADD_UP(total, unused, {
            if (k % 2) __builtin_prefetch(x + i + ahead); /* Memory would be idle. */
            else __builtin_prefetch(r.out + row * length + i, 1);
            first = centred(GET(x), mean, n), first *= first;
        })
        stds[row] = sqrtf(total_of(total) / length + s->eps);
    }
    for (mx_size row = 0; row < r.count; row++) {
        const float *x = r.data + row * length, mean = means[row], inverse = 1 / stds[row];
        EACH({ PUT(r.out + row * length, (GET(x) - mean) * inverse * GET(gamma) + GET(beta)); });
    }
}

/* `partial` has the sums for gamma's gradient, and then those for beta's. */
static void differentiate(const mx_layer_norm_args *s, rows r, float *partial) {
    const mx_size length = s->length;
    const float *gamma = s->gamma;
    float offsets[GROUP], slopes[GROUP];
    for (mx_size row = 0, line = r.first; row < r.count; row++, line++) {
        const float *x = r.data + row * length, *grad = r.grad + row * length;
        const float mean = s->mean[line], inverse = 1 / s->std[line];
        ADD_UP(total, dot, {
            vec head = GET(grad), standard = centred(GET(x), mean, n) * inverse;
            first = head * GET(gamma), second = first * standard;
            PUT(partial, GET(partial) + head * standard);
            PUT(partial + length, GET(partial + length) + head);
        })
        offsets[row] = (s->mean_grad[line] - total_of(total) * inverse) / length;
        slopes[row] = (s->std_grad[line] - total_of(dot) * inverse) / length * inverse;
    }
    for (mx_size row = 0, line = r.first; row < r.count; row++, line++) {
        const float *x = r.data + row * length, *grad = r.grad + row * length;
        const float mean = s->mean[line], inverse = 1 / s->std[line];
        const float offset = offsets[row], slope = slopes[row];
        EACH({
            PUT(r.out + row * length,
                GET(grad) * GET(gamma) * inverse + (GET(x) - mean) * slope + offset);
        });
    }
}

/* A part is a run of groups. Columns have `across` groups side by side. */
typedef struct {
    const mx_layer_norm_args *s;
    mx_size lines, across, groups, parts;
    float *partial, *turned; /* For each part, and for each worker. */
} job;

static void take_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    const mx_layer_norm_args *s = j->s;
    const mx_size length = s->length, inner = s->inner, size = j->lines * length;
    float *partial = s->grad ? j->partial + index * 2 * length : NULL;
    if (partial) memset(partial, 0, 2 * length * sizeof(float));
    for (mx_size g = j->groups * index / j->parts; g < j->groups * (index + 1) / j->parts; g++) {
        mx_size outer = inner > 1 ? g / j->across : g * j->lines, column = g % j->across * j->lines;
        mx_size at = outer * length * inner + column;
        rows r = {s->data + at, s->grad ? s->grad + at : NULL, s->out + at, outer * inner + column,
                  lesser(j->lines, inner > 1 ? inner - column : s->outer - outer)};
        if (inner > 1) {
            float *turned = j->turned + worker * 2 * size;
            transpose(turned, length, r.data, inner, length, r.count);
            if (r.grad) transpose(turned + size, length, r.grad, inner, length, r.count);
            r.data = r.out = turned, r.grad = turned + size;
        }
        if (partial) differentiate(s, r, partial);
        else normalize(s, r);
        if (inner > 1) transpose(s->out + at, inner, r.out, length, r.count, length);
    }
}

KERNEL(mx_layer_norm, mx_layer_norm_args) {
    const mx_layer_norm_args *s = args;
    const mx_size length = s->length, lines = s->outer * s->inner;
    job j = {s, lesser(GROUP, s->inner > 1 ? s->inner : divided_up(GROUP_FLOATS, length))};
    j.across = divided_up(s->inner, j.lines);
    j.groups = s->inner > 1 ? s->outer * j.across : divided_up(s->outer, j.lines);
    j.parts = lesser(AMPLE_PARTS, divided_up(lines, s->grad ? LEAST_LINES : 1));
    j.parts = lesser(j.groups, greater(j.parts, lines / MOST_LINES));
    int workers = lesser(mx_workers_for((s->grad ? 0.8 : 0.5) * lines * length), j.parts);
    mx_size partial = s->grad ? j.parts * 2 * length : 0;
    mx_size turned = s->inner > 1 ? workers * 2 * j.lines * length : 0;
    if (!(j.partial = mx_allocate((partial + turned) * sizeof(float)))) return MX_NO_MEMORY;
    j.turned = j.partial + partial;
    mx_parallel(take_part, &j, j.parts, workers);
    if (s->grad)
        EACH({
            sums of_gamma = {0}, of_beta = {0};
            for (const float *own = j.partial; own < j.turned; own += 2 * length)
                add_to(&of_gamma, GET(own)), add_to(&of_beta, GET(own + length));
            for (mx_size k = 0; k < n; k++)
                s->gamma_grad[i + k] = of_gamma.lanes[k], s->beta_grad[i + k] = of_beta.lanes[k];
        });
    mx_release(j.partial);
    return MX_OK;
}
