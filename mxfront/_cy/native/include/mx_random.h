/* Random numbers. Word i of a key is the i-th output of SplitMix64 from that seed, so any thread
 * can make any part. `_ops.random.noise` gives the same numbers, and says how. */
#ifndef MX_RANDOM_H
#define MX_RANDOM_H

#include <stdint.h>

#include "mx_runtime.h"

/* Two floats from each of so many words: from 0 up to 1 or, given the `quantiles`, normal ones. */
typedef struct {
    uint64_t key;
    mx_size words;
    const int32_t *quantiles; /* 31 * 256 + 2 of them. */
    float *out;
} mx_noise_args;

int mx_noise(const mx_noise_args *args);

/* Integers from 0 up to a `bound` of at most 2^32, one from each word. */
typedef struct {
    uint64_t key, bound;
    mx_size count;
    int64_t *out;
} mx_integers_args;

int mx_integers(const mx_integers_args *args);
/* The integers below `count`, shuffled. It has no use for `bound`. */
int mx_permutation(const mx_integers_args *args);

/* out (rows, draws) = classes in proportion to weights (rows, classes), one from each word. A
 * weight that is negative or not finite sets `*is_wrong`. */
typedef struct {
    uint64_t key;
    mx_size rows, classes, draws;
    const float *weights;
    int64_t *out;
    bool *is_wrong;
} mx_classes_args;

int mx_classes(const mx_classes_args *args);

#endif
