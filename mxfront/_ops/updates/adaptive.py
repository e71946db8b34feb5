"""RMSProp, FTML, FTRL, AdaDelta and AdaGrad: steps that are scaled by past squared gradients."""

from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Ignored
from mxfront._ops.inference import Claims, Shapes, same_shape
from mxfront._ops.nn.common import of_rank
from mxfront._ops.registry import Array, variant_of
from mxfront._ops.updates.common import average, limited, prepared, step, unbiasing
from mxfront._ops.updates.sgd import sgd_update


@step()
def rmsprop_update(
    weight: Array,
    grad: Array,
    n: Array,
    *,
    lr: float,
    gamma1: float = 0.95,
    epsilon: float = 1e-8,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    clip_weights: float = -1.0,
) -> Array:
    """Average g * g into `n`, and return weight - lr * g / sqrt(n + epsilon).

    g is rescale_grad * grad + wd * weight, clipped. `clip_weights` limits the result.
    """
    g = prepared(grad, rescale_grad, clip_gradient, wd, weight)
    average(n, g * g, gamma1)
    g /= np.sqrt(n + epsilon)
    g *= -lr
    g += weight
    return limited(g, clip_weights)


@step()
@variant_of(rmsprop_update, before="epsilon")
def rmspropalex_update(
    weight: Array,
    grad: Array,
    n: Array,
    g: Array,
    delta: Array,
    *,
    gamma2: float = 0.9,
    **attrs: Any,
) -> Array:
    """Take the step of Graves's RMSProp, which divides by the gradient's standard deviation.

    `n` and `g` average the gradient's square and itself, and `delta` is a momentum.
    """
    move = prepared(grad, attrs["rescale_grad"], attrs["clip_gradient"], attrs["wd"], weight)
    average(n, move * move, attrs["gamma1"])
    average(g, move, attrs["gamma1"])
    delta *= gamma2
    delta -= attrs["lr"] * move / np.sqrt(n - g * g + attrs["epsilon"])
    return limited(np.add(weight, delta, out=move), attrs["clip_weights"])


@step()
def ftml_update(
    weight: Array,
    grad: Array,
    d: Array,
    v: Array,
    z: Array,
    *,
    lr: float,
    beta1: float = 0.6,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    t: int,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_grad: float = -1.0,
) -> Array:
    """Take step `t` of Follow the Moving Leader (Zheng and Kwok, 2017), and return -z / d."""
    g = prepared(grad, rescale_grad, clip_grad, wd, weight)
    average(v, g * g, beta2)
    divisor = (np.sqrt(v / unbiasing(beta2, t)) + epsilon) * unbiasing(beta1, t) / lr
    average(z, g, beta1)
    z -= (divisor - beta1 * d) * weight
    d[...] = divisor
    return -z / d


@step()
def ftrl_update(
    weight: Array,
    grad: Array,
    z: Array,
    n: Array,
    *,
    lr: float,
    lamda1: float = 0.01,
    beta: float = 1.0,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
) -> Array:
    """Take a step of Follow the Regularised Leader (McMahan and others, 2013).

    `n` adds up squared gradients. The weight is 0 wherever |z| is at most `lamda1`.
    """
    g, before = prepared(grad, rescale_grad, clip_gradient), np.sqrt(n)
    n += g * g
    root = np.sqrt(n)
    z += g - (root - before) * weight / lr
    return np.where(np.abs(z) <= lamda1, 0, (np.sign(z) * lamda1 - z) / ((beta + root) / lr + wd))


@step(private=True)
def _adadelta_update(
    weight: Array,
    grad: Array,
    squares: Array,
    moves: Array,
    *,
    rho: float,
    epsilon: float,
    wd: float,
    rescale_grad: float,
    clip_gradient: float,
    lr: Ignored = None,
) -> Array:
    """Scale the gradient by the ratio of recent moves to recent gradients."""
    g = prepared(grad, rescale_grad, clip_gradient)
    average(squares, g * g, rho)
    move = np.sqrt(moves + epsilon) / np.sqrt(squares + epsilon) * g
    average(moves, move * move, rho)
    return weight - (move + wd * weight)


@step(private=True)
@variant_of(sgd_update, without=["lazy_update"])
def _adagrad_update(
    weight: Array, grad: Array, history: Array, *, lr: float, eps: float, wd: float, **attrs: Any
) -> Array:
    """Divide the gradient by the root of the sum of all its squares so far."""
    g = prepared(grad, attrs["rescale_grad"], attrs["clip_gradient"])
    history += g * g
    return weight - lr * (g / np.sqrt(history + eps) + wd * weight)


def _group_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    weight, history = of_rank(same_shape(inputs[:2], outputs)[1][0], 2, "weight"), inputs[2]
    rows = weight[:1] if history is not None and len(history) == 1 else (weight[0], 1)
    return [weight, weight, rows], [weight]


@step(infer=_group_shapes)
def _contrib_group_adagrad_update(
    weight: Array,
    grad: Array,
    history: Array,
    *,
    lr: float,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    epsilon: float = 1e-5,
) -> Array:
    """Take AdaGrad's step on a matrix, where `history` adds up each row's mean squared gradient."""
    g, sums = prepared(grad, rescale_grad, clip_gradient), history.reshape(-1, 1)
    sums += (g * g).sum(1, keepdims=True) / g.shape[1]
    return weight - lr * g / np.sqrt(sums + epsilon)
