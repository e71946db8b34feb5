"""Adam, and the optimizers that build on its two running averages: Adamax, Nadam, AdamW, LAMB."""

import math
from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Floats, Ignored
from mxfront._ops.registry import Array, variant_of
from mxfront._ops.signatures import wanted_by
from mxfront._ops.updates.common import average, mixed, prepared, squared_length, step, unbiasing


def _direction(
    g: Array, mean: Array, var: Array, beta1: float, beta2: float, epsilon: float
) -> Array:
    """Update both averages, and return mean / (sqrt(var) + epsilon) in the memory of `g`."""
    average(mean, g, beta1)
    average(var, np.square(g, out=g), beta2)
    np.sqrt(var, out=g)
    g += epsilon
    return np.divide(mean, g, out=g)


@step()
def adam_update(
    weight: Array,
    grad: Array,
    mean: Array,
    var: Array,
    *,
    lr: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    lazy_update: Ignored = None,
) -> Array:
    """Return weight - lr * mean / (sqrt(var) + epsilon). Correcting the bias is left to `lr`.

    First `mean` and `var` average in g and g * g: g is rescale_grad * grad + wd * weight, clipped.
    """
    g = prepared(grad, rescale_grad, clip_gradient, wd, weight)
    move = _direction(g, mean, var, beta1, beta2, epsilon)
    move *= -lr
    move += weight
    return move


@step(private=True)
@variant_of(adam_update, without=("epsilon", "lazy_update"))
def _adamax_update(
    weight: Array, grad: Array, mean: Array, peak: Array, *, lr: float, **attrs: Any
) -> Array:
    """Divide the mean gradient by its fading largest size."""
    g = prepared(grad, attrs["rescale_grad"], attrs["clip_gradient"], attrs["wd"], weight)
    average(mean, g, attrs["beta1"])
    np.maximum(attrs["beta2"] * peak, np.abs(g), out=peak)
    return weight - lr * mean / peak


@step(private=True)
def _nadam_update(
    weight: Array,
    grad: Array,
    mean: Array,
    var: Array,
    *,
    lr: float,
    betas: Floats,
    shares: Floats,
    filled: float,
    epsilon: float,
    wd: float,
    rescale_grad: float,
    clip_gradient: float,
) -> Array:
    """Take Adam's step along a mix, in `shares`, of the gradient and its mean."""
    g = prepared(grad, rescale_grad, clip_gradient, wd, weight)
    average(mean, g, betas[0])
    average(var, g * g, betas[1])
    return weight - lr * (shares[0] * g + shares[1] * mean) / (np.sqrt(var / filled) + epsilon)


@step()
def _adamw_update(
    weight: Array,
    grad: Array,
    mean: Array,
    var: Array,
    rescale_grad: Array,
    *,
    lr: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    wd: float = 0.0,
    eta: float,
    clip_gradient: float = -1.0,
) -> Array:
    """Take Adam's step, with the decay kept out of the averages, and scale both by `eta`.

    If `rescale_grad`, an array of one element, is 0 or not finite, nothing changes.
    """
    rescale = rescale_grad.item()
    if not rescale or not math.isfinite(rescale):
        return weight
    move = _direction(prepared(grad, rescale, clip_gradient), mean, var, beta1, beta2, epsilon)
    move *= -eta * lr
    move += (1 - eta * wd) * weight
    return move


def lamb_corrections(beta1: float, beta2: float, t: int) -> tuple[float, float]:
    """Return the biases of the mean gradient, and of the root of its mean square."""
    return unbiasing(beta1, t), math.sqrt(unbiasing(beta2, t))


def trust_ratio(length: float, other: float, lower_bound: float, upper_bound: float) -> float:
    """Return the factor on LAMB's rate, given the lengths of a weight and of its direction."""
    if lower_bound >= 0:
        length = max(length, lower_bound)
    if upper_bound >= 0:
        length = min(length, upper_bound)
    return length / other if length and other else 1


@step()
def lamb_update_phase1(
    weight: Array,
    grad: Array,
    mean: Array,
    var: Array,
    *,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-6,
    t: int,
    bias_correction: bool = True,
    wd: float,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
) -> Array:
    """Update Adam's averages for step `t`, and return Adam's direction plus wd * weight."""
    first, second = lamb_corrections(beta1, beta2, t) if bias_correction else (1, 1)
    g = prepared(grad, rescale_grad, clip_gradient)
    direction = _direction(g, mean, var, beta1, beta2, epsilon * second)
    direction *= second / first
    direction += wd * weight
    return direction


@step(mutates=())
def lamb_update_phase2(
    weight: Array,
    g: Array,
    r1: Array,
    r2: Array,
    *,
    lr: float,
    lower_bound: float = -1.0,
    upper_bound: float = -1.0,
) -> Array:
    """Return weight - lr * r1 / r2 * g, where r1 and r2 are the lengths of `weight` and `g`.

    r1 is first held within the bounds that are not negative. If either is 0, their ratio is 1.
    """
    return weight - lr * trust_ratio(r1.item(), r2.item(), lower_bound, upper_bound) * g


@step(private=True)
@variant_of(lamb_update_phase2)
@variant_of(lamb_update_phase1)
def _lamb_update(weight: Array, grad: Array, mean: Array, var: Array, **attrs: Any) -> Any:
    """Take both phases of LAMB's step."""
    g = lamb_update_phase1(weight, grad, mean, var, **wanted_by(lamb_update_phase1.kernel, attrs))
    lengths = (np.sqrt(squared_length(array)) for array in (weight, g))
    return lamb_update_phase2(weight, g, *lengths, **wanted_by(lamb_update_phase2.kernel, attrs))


mixed(_adamw_update, "_mp_adamw_update")
mixed(lamb_update_phase1, "mp_lamb_update_phase1", gives_weight=False)
mixed(lamb_update_phase2, "mp_lamb_update_phase2")
