"""Stochastic gradient descent: plain, with momentum, and by signs.

In each, g is the gradient times `rescale_grad`, clipped to `clip_gradient` unless that is negative.
"""

from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Ignored
from mxfront._ops.registry import Array, variant_of
from mxfront._ops.updates.common import average, mixed, prepared, step


def _descent(weight: Array, grad: Array, *, lr: float, wd: float, **attrs: Any) -> Array:
    """Return -lr * (g + wd * weight), as a new array."""
    move = prepared(grad, attrs["rescale_grad"], attrs["clip_gradient"])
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
    move = _descent(
        weight, grad, lr=lr, wd=wd, rescale_grad=rescale_grad, clip_gradient=clip_gradient
    )
    move += weight
    return move


@step()
@variant_of(sgd_update, before="wd")
def sgd_mom_update(
    weight: Array, grad: Array, mom: Array, *, momentum: float = 0.0, **attrs: Any
) -> Array:
    """Set mom = momentum * mom - lr * (g + wd * weight), and return weight + mom."""
    move = _descent(weight, grad, **attrs)
    mom *= momentum
    mom += move
    return np.add(weight, mom, out=move)


@step()
@variant_of(sgd_mom_update, without=["lazy_update"])
def nag_mom_update(
    weight: Array, grad: Array, mom: Array, *, momentum: float, **attrs: Any
) -> Array:
    """Take Nesterov's step: update `mom` as `sgd_mom_update` does, and look one step ahead."""
    move = _descent(weight, grad, **attrs)
    mom *= momentum
    mom += move
    move += momentum * mom
    move += weight
    return move


for _plain in (sgd_update, sgd_mom_update, nag_mom_update):
    mixed(_plain, f"mp_{_plain.name}")


@step()
@variant_of(sgd_update, without=["lazy_update"])
def signsgd_update(weight: Array, grad: Array, *, lr: float, wd: float, **attrs: Any) -> Array:
    """Return weight - lr * (sign(g) + wd * weight), where g is `grad`, rescaled and clipped."""
    return (1 - lr * wd) * weight - lr * np.sign(
        prepared(grad, attrs["rescale_grad"], attrs["clip_gradient"])
    )


@step()
@variant_of(nag_mom_update)
def signum_update(
    weight: Array, grad: Array, mom: Array, *, lr: float, wd_lh: float = 0.0, **attrs: Any
) -> Array:
    """Average -(g + wd * weight) into `mom`, and move by its sign.

    `wd_lh` is a decay that is applied to the weight directly.
    """
    average(mom, _descent(weight, grad, lr=1.0, **attrs), attrs["momentum"])
    return (1 - lr * wd_lh) * weight + lr * np.sign(mom)


def _dcasgd_inputs(*, momentum: float) -> list[str]:
    return ["weight", "grad", "previous", *(["mom"] if momentum else [])]


@step(private=True, inputs=_dcasgd_inputs)
@variant_of(nag_mom_update)
def _dcasgd_update(
    weight: Array,
    grad: Array,
    previous: Array,
    mom: Array | None = None,
    *,
    lamda: float,
    **attrs: Any,
) -> Any:
    """Take SGD's step with a gradient corrected for how far the weight has moved meanwhile."""
    g = prepared(grad, attrs["rescale_grad"], attrs["clip_gradient"])
    move = -attrs["lr"] * (g + attrs["wd"] * weight + lamda * g * g * (weight - previous))
    previous[...] = weight
    if mom is not None:
        move = np.add(attrs["momentum"] * mom, move, out=mom)
    return weight + move
