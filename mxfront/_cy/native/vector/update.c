/* The rules are those of the operators in `_ops/updates`, whose docstrings state them. */
#include "functions.h"
#include "mx_update.h"

enum { PART = 4096 };

/* The arguments in single precision. `rest` is 1 - `own`, rounded after the subtraction. */
typedef struct {
    float rate, decay, rescale, limit, own[5], rest[2];
} settings;

INLINE vec limited(vec x, float limit) {
    return limit >= 0 ? at_most(at_least(x, splat(-limit)), splat(limit)) : x;
}

INLINE vec sign_of(vec x) { return choose(x > 0.0f, splat(1), choose(x < 0.0f, splat(-1), x)); }

INLINE vec averaged(vec state, vec value, const settings *s, int which) {
    return state * s->own[which] + value * s->rest[which];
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
    case MX_ADAM:
        state[0] = averaged(state[0], g, s, 0);
        state[1] = averaged(state[1], g * g, s, 1);
        return weight - state[0] / (sqrt_of(state[1]) + s->own[2]) * s->rate;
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

INLINE void update_part(mx_rule rule, mx_update_args a, mx_size index) {
    settings s = {a.rate, a.decay, a.rescale, a.limit, {0}, {1 - a.settings[0], 1 - a.settings[1]}};
    UNROLLED for (int i = 0; i < 5; i++) s.own[i] = a.settings[i];
    const int states = mx_states_of(rule);
    mx_size end = lesser(a.size, (index + 1) * PART);
    for (mx_size at = index * PART; at < end; at += LANES) {
        mx_size count = end - at;
        vec weight = load_some(a.weight + at, count), state[3];
        UNROLLED for (int i = 0; i < states; i++) state[i] = load_some(a.states[i] + at, count);
        weight = stepped(rule, weight, load_some(a.grad + at, count), state, &s);
        UNROLLED for (int i = 0; i < states; i++) store_some(a.states[i] + at, state[i], count);
        store_some(a.out + at, weight, count);
    }
}

#define RULES(X)                                                                                   \
    X(MX_SGD) X(MX_SIGN_SGD) X(MX_MOMENTUM) X(MX_NESTEROV) X(MX_SIGNUM) X(MX_RMSPROP) X(MX_ADAM)   \
    X(MX_FTRL) X(MX_CENTERED_RMSPROP) X(MX_FTML)

#define TASK(rule)                                                                                 \
    static void part_##rule(const void *job, mx_size index, int worker) {                          \
        update_part(rule, *(const mx_update_args *)job, index);                                    \
    }
RULES(TASK)

#define LISTED(rule) [rule] = part_##rule,
static mx_task *const tasks[] = {RULES(LISTED)};

KERNEL(mx_update, mx_update_args) {
    double cycles = (1.0 + mx_states_of(args->rule)) * 0.7 * args->size;
    mx_parallel(tasks[args->rule], args, divided_up(args->size, PART), mx_workers_for(cycles));
    return MX_OK;
}
