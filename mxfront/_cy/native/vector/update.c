/* The rules are those of the operators in `_ops/updates`, whose docstrings state them. */
#include <stdlib.h>

#include "doubles.h"
#include "functions.h"
#include "halves.h"
#include "mx_update.h"

enum { PART = 4096, MOST_SUMS = 256 };

/* The arguments in single precision. `rest` is 1 - `own`, rounded after the subtraction. */
typedef struct {
    float rate, decay, rescale, limit, own[MX_MOST_SETTINGS], rest[2];
} settings;

INLINE vec limited(vec x, float limit) {
    return limit >= 0 ? at_most(at_least(x, splat(-limit)), splat(limit)) : x;
}

INLINE vec sign_of(vec x) { return choose(x > 0.0f, splat(1), choose(x < 0.0f, splat(-1), x)); }

INLINE vec averaged(vec state, vec value, const settings *s, int which) {
    return state * s->own[which] + value * s->rest[which];
}

/* Update Adam's two averages, and return the direction that they give. */
INLINE vec direction(vec g, vec *state, const settings *s) {
    state[0] = averaged(state[0], g, s, 0);
    state[1] = averaged(state[1], g * g, s, 1);
    return state[0] / (sqrt_of(state[1]) + s->own[2]);
}

/* Return the new weight, and update the states. */
INLINE vec stepped(mx_rule rule, vec weight, vec grad, vec *state, const settings *s) {
    vec scaled = grad * s->rescale, decay = s->decay ? weight * s->decay : splat(0);
    vec clipped = limited(scaled, s->limit);
    vec descent = (clipped + decay) * -s->rate; /* SGD's kin add the decay after clipping, */
    vec g = limited(scaled + decay, s->limit);  /* and the adaptive rules before. */
    switch (rule) {
    case MX_SGD:
        return weight + descent;
    case MX_SIGN_SGD:
        return (1 - s->rate * s->decay) * weight - s->rate * sign_of(clipped);
    case MX_MOMENTUM:
        state[0] = state[0] * s->own[0] + descent;
        return weight + state[0];
    case MX_NESTEROV:
        state[0] = state[0] * s->own[0] + descent;
        return weight + (state[0] * s->own[0] + descent);
    case MX_SIGNUM:
        state[0] = averaged(state[0], -(clipped + decay), s, 0);
        return (1 - s->rate * s->own[1]) * weight + s->rate * sign_of(state[0]);
    case MX_RMSPROP:
        state[0] = averaged(state[0], g * g, s, 0);
        return limited(weight - g / sqrt_of(state[0] + s->own[1]) * s->rate, s->own[2]);
    case MX_ADAGRAD:
        state[0] += clipped * clipped;
        return weight - (clipped / sqrt_of(state[0] + s->own[0]) + weight * s->decay) * s->rate;
    case MX_ADAM:
        return weight - direction(g, state, s) * s->rate;
    case MX_ADAMW:
        return weight * s->own[3] - direction(clipped, state, s) * s->rate;
    case MX_ADAMAX: {
        vec faded = state[1] * s->own[1];
        state[0] = averaged(state[0], g, s, 0);
        state[1] = choose(g != g, g, at_least(faded, abs_of(g)));
        return weight - state[0] * s->rate / state[1];
    }
    case MX_NADAM: {
        direction(g, state, s);
        vec mix = g * s->own[4] + state[0] * s->own[5];
        return weight - mix * s->rate / (sqrt_of(state[1] / s->own[3]) + s->own[2]);
    }
    case MX_LAMB_DIRECTION:
        return direction(clipped, state, s) * s->rate + weight * s->decay;
    case MX_ADADELTA: {
        state[0] = averaged(state[0], clipped * clipped, s, 0);
        vec move = sqrt_of(state[1] + s->own[1]) / sqrt_of(state[0] + s->own[1]) * clipped;
        state[1] = averaged(state[1], move * move, s, 0);
        return weight - (move + weight * s->decay);
    }
    case MX_FTRL: {
        vec before = sqrt_of(state[1]), root = sqrt_of(state[1] += clipped * clipped);
        vec z = state[0] += clipped - (root - before) * weight / s->rate;
        vec shrunk = (sign_of(z) * s->own[0] - z) / ((s->own[1] + root) / s->rate + s->decay);
        return choose(abs_of(z) <= s->own[0], splat(0), shrunk);
    }
    case MX_CENTERED_RMSPROP: {
        state[0] = averaged(state[0], g * g, s, 0);
        state[1] = averaged(state[1], g, s, 0);
        vec deviation = sqrt_of(state[0] - state[1] * state[1] + s->own[1]);
        state[2] = state[2] * s->own[3] - s->rate * g / deviation;
        return limited(weight + state[2], s->own[2]);
    }
    default: { /* FTML */
        state[1] = averaged(state[1], g * g, s, 1);
        vec divisor = (sqrt_of(state[1] / s->own[4]) + s->own[2]) * s->own[3] / s->rate;
        state[2] = averaged(state[2], g, s, 0) - (divisor - s->own[0] * state[0]) * weight;
        state[0] = divisor;
        return -state[2] / divisor;
    }
    }
}

INLINE void update_lanes(mx_rule rule, const mx_step *a, const settings *s, bool is_mixed,
                         mx_size at, mx_size count) {
    const int states = mx_states_of(rule);
    vec state[MX_MOST_STATES];
    vec grad = is_mixed && a->has_half_grad ? load_halves((const uint16_t *)a->grad + at, count)
                                            : load_some((const float *)a->grad + at, count);
    UNROLLED for (int i = 0; i < states; i++) state[i] = load_some(a->states[i] + at, count);
    vec weight = stepped(rule, load_some(a->weight + at, count), grad, state, s);
    UNROLLED for (int i = 0; i < states; i++) store_some(a->states[i] + at, state[i], count);
    store_some(a->out + at, weight, count);
    if (is_mixed && a->has_half_copy) store_halves((uint16_t *)a->copy + at, weight, count);
    else if (is_mixed && a->copy) store_some((float *)a->copy + at, weight, count);
}

/* Take a step on the elements from `at` to `end`. */
INLINE void update_run(mx_rule rule, mx_step a, mx_size at, mx_size end) {
    settings s = {a.rate, a.decay, a.rescale, a.limit, {0}, {1 - a.settings[0], 1 - a.settings[1]}};
    UNROLLED for (int i = 0; i < MX_MOST_SETTINGS; i++) s.own[i] = a.settings[i];
    if (!a.has_half_grad && !a.copy)
        for (; at + LANES <= end; at += LANES) update_lanes(rule, &a, &s, false, at, LANES);
    for (; at < end; at += LANES) update_lanes(rule, &a, &s, true, at, end - at);
}

#define RULES(X)                                                                                   \
    X(MX_SGD) X(MX_SIGN_SGD) X(MX_MOMENTUM) X(MX_NESTEROV) X(MX_SIGNUM) X(MX_RMSPROP)              \
    X(MX_ADAGRAD) X(MX_ADAM) X(MX_ADAMW) X(MX_ADAMAX) X(MX_NADAM) X(MX_LAMB_DIRECTION)             \
    X(MX_ADADELTA) X(MX_FTRL) X(MX_CENTERED_RMSPROP) X(MX_FTML)

#define RUN(rule)                                                                                  \
    static void run_##rule(const mx_step *step, mx_size at, mx_size end) {                         \
        update_run(rule, *step, at, end);                                                          \
    }
RULES(RUN)

#define LISTED(rule) [rule] = run_##rule,
static void (*const runs[])(const mx_step *, mx_size, mx_size) = {RULES(LISTED)};

/* Some steps, each cut into parts of its own, so that threads make no difference to the result. */
typedef struct {
    mx_update_args args;
    const mx_size *first_parts;
} job;

static void update_part(const void *given, mx_size index, int worker) {
    const job *j = given;
    mx_size low = 0, high = j->args.count;
    while (high - low > 1) {
        mx_size middle = (low + high) / 2;
        if (j->first_parts[middle] <= index) low = middle;
        else high = middle;
    }
    const mx_step *step = j->args.steps + low;
    mx_size at = (index - j->first_parts[low]) * PART;
    runs[j->args.rule](step, at, lesser(at + PART, step->size));
}

typedef struct {
    uintptr_t start, end;
    mx_size step;
} span;

static int by_start(const void *first, const void *second) {
    uintptr_t a = ((const span *)first)->start, b = ((const span *)second)->start;
    return (a > b) - (a < b);
}

/* Whether no two steps touch the same memory. False, too, if there is no memory to tell with. */
static bool are_apart(const mx_update_args *args) {
    enum { ARRAYS = 4 + MX_MOST_STATES };
    span *spans = malloc(args->count * ARRAYS * sizeof *spans), *end = spans;
    if (!spans) return false;
    for (mx_size i = 0; i < args->count; i++) {
        const mx_step *a = args->steps + i;
        const void *arrays[ARRAYS] = {a->grad, a->copy, a->weight};
        memcpy(arrays + 3, a->states, sizeof a->states);
        if (a->out != a->weight) arrays[ARRAYS - 1] = a->out;
        bool is_half[ARRAYS] = {a->has_half_grad, a->has_half_copy};
        for (int k = 0; k < ARRAYS; k++) {
            uintptr_t start = (uintptr_t)arrays[k], item = is_half[k] ? 2 : 4;
            if (start && a->size) *end++ = (span){start, start + a->size * item, i};
        }
    }
    qsort(spans, end - spans, sizeof *spans, by_start);
    bool apart = true;
    span furthest = {0};
    for (const span *each = spans; each < end && apart; each++) {
        apart = each->start >= furthest.end || each->step == furthest.step;
        if (each->end > furthest.end) furthest = *each;
    }
    free(spans);
    return apart;
}

KERNEL(mx_update, mx_update_args) {
    mx_size size = 0, parts = 0, count = args->count;
    for (mx_size i = 0; i < count; i++) size += args->steps[i].size;
    int workers = mx_workers_for((1.0 + mx_states_of(args->rule)) * 0.35 * size);
    mx_size *first_parts = NULL;
    if (workers > 1 && count > 1 && are_apart(args)) first_parts = malloc(count * sizeof(mx_size));
    if (!first_parts) {
        for (const mx_step *step = args->steps; step < args->steps + count; step++) {
            job one = {{args->rule, 1, step}, &parts};
            mx_parallel(update_part, &one, divided_up(step->size, PART), workers);
        }
        return MX_OK;
    }
    for (mx_size i = 0; i < count; parts += divided_up(args->steps[i++].size, PART))
        first_parts[i] = parts;
    mx_parallel(update_part, &(job){*args, first_parts}, parts, workers);
    free(first_parts);
    return MX_OK;
}

typedef struct {
    const float *data;
    mx_size size, length; /* That of a part. */
    double *totals;
} squares_job;

static void squares_part(const void *given, mx_size index, int worker) {
    const squares_job *j = given;
    mx_size end = lesser(j->size, (index + 1) * j->length);
    sums total = {0};
    for (mx_size at = index * j->length; at < end; at += LANES) {
        sums wide = {{-all(0), -all(0)}}; /* Adding to -0 changes nothing, and so costs nothing. */
        add_to(&wide, load_some(j->data + at, end - at));
        UNROLLED for (int i = 0; i < 2; i++) total.halves[i] += wide.halves[i] * wide.halves[i];
    }
    j->totals[index] = total_of(total);
}

KERNEL(mx_squares, mx_squares_args) {
    double totals[MOST_SUMS];
    mx_size length = rounded_up(args->size / MOST_SUMS + 1, PART);
    mx_size parts = divided_up(args->size, length);
    squares_job j = {args->data, args->size, length, totals};
    mx_parallel(squares_part, &j, parts, mx_workers_for(0.5 * args->size));
    *args->out = 0;
    for (mx_size i = 0; i < parts; i++) *args->out += totals[i];
    return MX_OK;
}
