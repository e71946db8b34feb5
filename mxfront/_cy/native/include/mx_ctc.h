/* Connectionist temporal classification. */
#ifndef MX_CTC_H
#define MX_CTC_H

#include "mx_runtime.h"

/* `data` is (steps, batch, classes), of which a sample has its first `times`, and `symbols` is
 * (batch, longest), of which it has its first `counts`. `out` is each sample's loss or, given
 * `grad` for those, the gradient of the data. Both are 0 where a label cannot fit. */
typedef struct {
    mx_size steps, batch, classes, longest, blank;
    const float *data, *grad;
    const mx_size *symbols, *counts, *times;
    float *out;
} mx_ctc_args;

int mx_ctc(const mx_ctc_args *args);

#endif
