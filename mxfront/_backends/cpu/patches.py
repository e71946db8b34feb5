"""`im2col` and `col2im`, by the strided copy."""

from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import tunes
from mxfront._backends.cpu.moving import filled, is_large, move, packed
from mxfront._ops.nn import patches
from mxfront._ops.nn.windows import legalized, window_of
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function

_ZERO = np.zeros((), np.float32)


@tunes(patches.im2col, patches.col2im, patches._col2im_like)
def _(plan: Plan) -> Function | None:
    unfolds = plan.operation.op is patches.im2col
    image = plan.shapes[0 if unfolds else -1]
    window, sizes = legalized(window_of(plan.operation.attrs), image[2:]), image[2:]
    outer, counts = (*image[:2], *window.padded_sizes(sizes)), window.counts(sizes)

    def unfolded(data: Array) -> Any:
        padded = filled(outer, _ZERO)
        move(window.unpadded(padded, sizes), data)
        return packed(window.patches(padded, counts)).reshape(plan.shapes[-1])

    def folded(columns: Array, *like: Array) -> Any:
        padded = filled(outer, _ZERO)
        sums = window.patches(padded, counts)
        terms = columns.reshape(sums.shape)
        for tap in window.taps():
            move(sums[tap], terms[tap], adds=True)
        return packed(window.unpadded(padded, sizes))

    return (unfolded if unfolds else folded) if is_large(plan) else None
