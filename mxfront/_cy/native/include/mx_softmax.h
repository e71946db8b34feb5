/* softmax, its logarithm, and their gradients. */
#ifndef MX_SOFTMAX_H
#define MX_SOFTMAX_H

#include <stdint.h>

#include "mx_runtime.h"

typedef enum {
    MX_SOFTMAX,              /* Of data * scale. */
    MX_LOG_SOFTMAX,          /* Likewise. */
    MX_PICKED,               /* Of that, only the element at each of the `picks`. */
    MX_PICKED_GRADIENT,      /* The gradient of the data, where `grad` is that of those elements. */
    MX_SOFTMAX_GRADIENT,     /* data * (grad - sum(grad * data)), where `data` is the softmax. */
    MX_LOG_SOFTMAX_GRADIENT, /* grad - exp(data) * sum(grad), where `data` is its logarithm. */
} mx_softmax_kind;

/* Along the middle axis of (outer, length, inner). `picks` and `limits` are (outer, inner). If
 * MX_SOFTMAX has limits, only the positions below a limit take part, and the others get 0. */
typedef struct {
    mx_softmax_kind kind;
    mx_size outer, length, inner;
    float scale;
    const float *data, *grad, *limits;
    const int64_t *picks;
    float *out;
} mx_softmax_args;

int mx_softmax(const mx_softmax_args *args);

#endif
