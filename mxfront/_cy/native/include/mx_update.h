/* The steps of optimizers: one pass over all the weights, their gradients and their states. */
#ifndef MX_UPDATE_H
#define MX_UPDATE_H

#include "mx_runtime.h"

typedef enum {           /* States          Settings */
    MX_SGD,              /*                 */
    MX_SIGN_SGD,         /*                 */
    MX_MOMENTUM,         /* momentum        momentum */
    MX_NESTEROV,         /* momentum        momentum */
    MX_SIGNUM,           /* momentum        momentum, direct decay */
    MX_RMSPROP,          /* n               gamma1, epsilon, limit of the weights */
    MX_ADAGRAD,          /* history         epsilon */
    MX_ADAM,             /* mean, variance  beta1, beta2, epsilon */
    MX_ADAMW,            /* mean, variance  beta1, beta2, epsilon, share of the weight that stays */
    MX_ADAMAX,           /* mean, peak      beta1, beta2 */
    MX_NADAM,            /* mean, variance  beta1, beta2, epsilon, 1 - beta2^t, two shares */
    MX_LAMB_DIRECTION,   /* mean, variance  beta1, beta2, epsilon. It gives no weight. */
    MX_ADADELTA,         /* squares, moves  rho, epsilon */
    MX_FTRL,             /* z, n            lambda1, beta */
    MX_CENTERED_RMSPROP, /* n, g, delta     gamma1, epsilon, limit of the weights, gamma2 */
    MX_FTML,             /* d, v, z         beta1, beta2, epsilon, 1 - beta1^t, 1 - beta2^t */
    MX_RULE_COUNT
} mx_rule;

enum { MX_MOST_STATES = 3, MX_MOST_SETTINGS = 6 };

static inline int mx_states_of(mx_rule rule) {
    return (rule >= MX_MOMENTUM) + (rule >= MX_ADAM) + (rule >= MX_CENTERED_RMSPROP);
}

/* The step on one weight. */
typedef struct {
    mx_size size;
    const float *weight;
    const void *grad;
    float *states[MX_MOST_STATES];
    float *out;   /* The new weight. It may be `weight`. */
    void *copy;   /* A second place for that, or NULL. */
    bool has_half_grad, has_half_copy; /* Otherwise they are float32. */
    double rate, decay, rescale, limit; /* A negative limit is none. */
    double settings[MX_MOST_SETTINGS];
} mx_step;

/* Steps that share memory are taken in order. */
typedef struct {
    mx_rule rule;
    mx_size count;
    const mx_step *steps;
} mx_update_args;

int mx_update(const mx_update_args *args);

/* The sum of the squares of some elements, which is the same on any number of threads. */
typedef struct {
    mx_size size;
    const float *data;
    double *out;
} mx_squares_args;

int mx_squares(const mx_squares_args *args);

#endif
