"""Stochastic gradient descent: plain, with momentum, and by signs.

In each, g is the gradient times `rescale_grad`, clipped to `clip_gradient` unless that is negative.
"""

from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Ignored
from mxfront._ops.registry import Array
from mxfront._ops.updates.common import average, mixed, prepared, step


def _descent(
    weight: Array, grad: Array, lr: float, wd: float, rescale: float, limit: float
) -> Array:
    """Return -lr * (g + wd * weight), as a new array."""
    move = prepared(grad, rescale, limit)
    if wd:
        move += wd * weight
    move *= -lr
    return move


@step()
def sgd_update(
    weight: Array,
    grad: Array,
    *,
    lr: float,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    lazy_update: Ignored = None,
) -> Array:
    """Return weight - lr * (g + wd * weight), where g is `grad`, rescaled and clipped."""
    move = _descent(weight, grad, lr, wd, rescale_grad, clip_gradient)
    move += weight
    return move


@step()
def sgd_mom_update(
    weight: Array,
    grad: Array,
    mom: Array,
    *,
    lr: float,
    momentum: float = 0.0,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    lazy_update: Ignored = None,
) -> Array:
    """Set mom = momentum * mom - lr * (g + wd * weight), and return weight + mom."""
    move = _descent(weight, grad, lr, wd, rescale_grad, clip_gradient)
    mom *= momentum
    mom += move
    return np.add(weight, mom, out=move)


@step()
def nag_mom_update(
    weight: Array,
    grad: Array,
    mom: Array,
    *,
    lr: float,
    momentum: float = 0.0,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
) -> Array:
    """Take Nesterov's step: update `mom` as `sgd_mom_update` does, and look one step ahead."""
    move = _descent(weight, grad, lr, wd, rescale_grad, clip_gradient)
    mom *= momentum
    mom += move
    move += momentum * mom
    move += weight
    return move


for _plain in (sgd_update, sgd_mom_update, nag_mom_update):
    mixed(_plain, f"mp_{_plain.name}")


@step()
def signsgd_update(
    weight: Array,
    grad: Array,
    *,
    lr: float,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
) -> Array:
    """Return weight - lr * (sign(g) + wd * weight), where g is `grad`, rescaled and clipped."""
    return (1 - lr * wd) * weight - lr * np.sign(prepared(grad, rescale_grad, clip_gradient))


@step()
def signum_update(
    weight: Array,
    grad: Array,
    mom: Array,
    *,
    lr: float,
    momentum: float = 0.0,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    wd_lh: float = 0.0,
) -> Array:
    """Average -(g + wd * weight) into `mom`, and move by its sign.

    `wd_lh` is a decay that is applied to the weight directly.
    """
    average(mom, _descent(weight, grad, 1.0, wd, rescale_grad, clip_gradient), momentum)
    return (1 - lr * wd_lh) * weight + lr * np.sign(mom)


def _dcasgd_inputs(*, momentum: float) -> list[str]:
    return ["weight", "grad", "previous", *(["mom"] if momentum else [])]


@step(private=True, inputs=_dcasgd_inputs)
def _dcasgd_update(
    weight: Array,
    grad: Array,
    previous: Array,
    mom: Array | None = None,
    *,
    lr: float,
    momentum: float,
    lamda: float,
    wd: float,
    rescale_grad: float,
    clip_gradient: float,
) -> Any:
    """Take SGD's step with a gradient corrected for how far the weight has moved meanwhile."""
    g = prepared(grad, rescale_grad, clip_gradient)
    move = -lr * (g + wd * weight + lamda * g * g * (weight - previous))
    previous[...] = weight
    if mom is not None:
        move = np.add(momentum * mom, move, out=mom)
    return weight + move
