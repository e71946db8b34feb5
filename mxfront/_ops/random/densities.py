"""Probability densities and masses, with their gradients.

The parameters have the shape of the first axes of `sample`: each position is one distribution,
and further axes hold its samples. Outside a distribution's support the density is 0.
"""

import math
from collections.abc import Callable
from functools import reduce
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from mxfront._ops.accumulation import added_up
from mxfront._ops.derivative import Gradients, Ops, Value, adjoint_of
from mxfront._ops.inference import (
    NOTHING,
    Claims,
    Shape,
    Shapes,
    dtype_like,
    merge_shapes,
    same_float,
    shape_like,
)
from mxfront._ops.random.distributions import DISTRIBUTIONS, leading
from mxfront._ops.registry import Array, op
from mxfront._ops.signatures import with_signature


def _padded(shape: tuple[int, ...], rank: int, kept: int) -> tuple[int, ...]:
    split = len(shape) - kept
    return shape[:split] + (1,) * (rank - len(shape)) + shape[split:]


@op(infer=shape_like(1), dtype=dtype_like(0))
def _spread_over_samples(data: Array, like: Array, *, kept: int = 0) -> Array:
    """Repeat `data` along new axes, put before its last `kept`, to the shape of `like`."""
    return np.broadcast_to(data.reshape(_padded(data.shape, like.ndim, kept)), like.shape)


@adjoint_of(_spread_over_samples)
def _sum_over_samples(data: Array, like: Array, *, kept: int = 0) -> Any:
    """Sum `data` along the axes over which `_spread_over_samples` would repeat `like`."""
    sizes = _padded(like.shape, data.ndim, kept)
    return added_up(data, tuple(i for i, size in enumerate(sizes) if size == 1)).reshape(like.shape)


def _over(numerator: Value, denominator: Value) -> Value:
    # At the edge of a support both are 0, and the term that they came from is absent.
    return numerator / (denominator + (denominator == 0))


def _log(F: Ops, value: Value) -> Value:
    return F.log(F.abs(value) + (value == 0))


def _counts(S: ModuleType, x: Array, k: Array, p: Array) -> Any:
    ways = S.gammaln(x + k) - S.gammaln(k) - S.gammaln(x + 1)
    return ways + S.xlogy(k, p) + S.xlog1py(x, -p)


def _count_slopes(F: Ops, x: Value, k: Value, p: Value) -> tuple[None, Value, Value]:
    return None, F._polygamma(x + k) - F._polygamma(k) + F.log(p), k / p - _over(x, 1 - p)


def _poisson(S: ModuleType, x: Array, lam: Array) -> Any:
    return S.xlogy(x, lam) - lam - S.gammaln(x + 1)


def _dispersed(S: ModuleType, x: Array, mu: Array, alpha: Array) -> Any:
    mixed = _counts(S, x, 1 / alpha, 1 / (1 + mu * alpha))
    return np.where(alpha == 0, _poisson(S, x, mu), mixed)


def _dispersed_slopes(F: Ops, x: Value, mu: Value, alpha: Value) -> tuple[None, Value, Value]:
    k, p = 1 / alpha, 1 / (1 + mu * alpha)
    _, by_k, by_p = _count_slopes(F, x, k, p)
    return None, -by_p * p * p * alpha, -by_k * k * k - by_p * p * p * mu


class _Density(NamedTuple):
    log: Callable[..., Array]  # Of `scipy.special`, the samples and the parameters.
    slopes: Callable[..., Any]  # Its derivatives by those, in operators. Counts have none.
    support: Callable[..., Any] = lambda x, *parameters: x >= 0
    note: str = ""


_DENSITIES = {
    "uniform": _Density(
        lambda S, x, low, high: -np.log(high - low),
        lambda F, x, low, high: (None, 1 / (high - low), 1 / (low - high)),
        lambda x, low, high: (low <= x) & (x <= high),
    ),
    "normal": _Density(
        lambda S, x, mu, sigma: -(((x - mu) / sigma) ** 2 + math.log(math.tau)) / 2 - np.log(sigma),
        lambda F, x, mu, sigma: (
            (mu - x) / F.square(sigma),
            (x - mu) / F.square(sigma),
            (F.square((x - mu) / sigma) - 1) / sigma,
        ),
        lambda x, mu, sigma: True,
    ),
    "gamma": _Density(
        lambda S, x, a, b: S.xlogy(a, b) + S.xlogy(a - 1, x) - b * x - S.gammaln(a),
        lambda F, x, a, b: (_over(a - 1, x) - b, _log(F, b * x) - F._polygamma(a), a / b - x),
        note=" Unlike the samplers, it takes `beta` as a rate: the inverse of a scale.",
    ),
    "exponential": _Density(
        lambda S, x, lam: np.log(lam) - lam * x, lambda F, x, lam: (-lam, 1 / lam - x)
    ),
    "poisson": _Density(_poisson, lambda F, x, lam: (None, _over(x, lam) - 1)),
    "negative_binomial": _Density(_counts, _count_slopes),
    "generalized_negative_binomial": _Density(_dispersed, _dispersed_slopes),
}


def _batch(sample: Shape, parameter: Shape | None) -> Shape | None:
    if parameter is None:
        return None
    if len(parameter) > len(sample):
        raise ValueError(f"expected parameters with the first axes of {sample}, got {parameter}")
    return merge_shapes(sample[: len(parameter)], parameter)


def _shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    sample, batch = merge_shapes(inputs[0], outputs[0]), reduce(merge_shapes, inputs[1:])
    if sample is not None:
        batch = _batch(sample, batch)
    return [sample, batch, batch], [sample]


def _declare(name: str, parameters: list[str], density: _Density) -> None:
    inputs = ["sample", *parameters]

    @op(
        name=f"_random_pdf_{name}",
        aliases=[f"random_pdf_{name}"],
        doc=f"Return the {name.replace('_', ' ')} distribution's density at `sample`, or its "
        f"logarithm.\n\nThe parameters span the first axes of `sample`.{density.note}",
        infer=_shapes,
        dtype=same_float,
    )
    @with_signature(inputs, {"is_log": bool}, {"is_log": False})
    def operator(*arrays: Array, is_log: bool) -> Array:
        from scipy import special

        wide = [leading(array.astype(np.float64), arrays[0].ndim) for array in arrays]
        outside = np.where(np.isnan(wide[0]), np.nan, -np.inf)
        logs = np.where(density.support(*wide), density.log(special, *wide), outside)
        return logs if is_log else np.exp(logs)

    @operator.gradient(*inputs)
    @with_signature(["F", "grad", "out", *inputs], {"is_log": bool}, {})
    def _(F: Ops, grad: Value, out: Value, sample: Value, *given: Value, is_log: bool) -> Gradients:
        weight = grad if is_log else grad * out
        spread = [F._spread_over_samples(parameter, sample) for parameter in given]
        by_sample, *others = density.slopes(F, sample, *spread)
        return (
            None if by_sample is None else weight * by_sample,
            *(F._sum_over_samples(weight * s, p) for s, p in zip(others, given, strict=True)),
        )


for _row in DISTRIBUTIONS:
    _declare(_row.name, [parameter.input for parameter in _row.parameters], _DENSITIES[_row.name])


def _dirichlet_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    sample, alpha = inputs
    if sample == () or alpha == ():
        raise ValueError("expected a last axis of classes, got a scalar")
    if sample is None:
        return NOTHING
    batch = _batch(sample[:-1], alpha and alpha[:-1])
    return [None, None if batch is None else batch + sample[-1:]], [sample[:-1]]


@op(aliases=["random_pdf_dirichlet"], infer=_dirichlet_shapes, dtype=same_float)
def _random_pdf_dirichlet(sample: Array, alpha: Array, *, is_log: bool = False) -> Any:
    """Return the Dirichlet density, or its logarithm, at the points along the last axis.

    The other axes of `alpha` are the first axes of `sample`.
    """
    from scipy import special

    a = alpha.astype(np.float64).reshape(_padded(alpha.shape, sample.ndim, 1))
    logs = (special.xlogy(a - 1, sample) - special.gammaln(a)).sum(-1) + special.gammaln(a.sum(-1))
    return logs if is_log else np.exp(logs)


@_random_pdf_dirichlet.gradient("sample", "alpha")
def _(F: Ops, grad: Value, out: Value, sample: Value, alpha: Value, *, is_log: bool) -> Gradients:
    weight = F._spread_over_samples(grad if is_log else grad * out, sample)
    a = F._spread_over_samples(alpha, sample, kept=1)
    by_alpha = _log(F, sample) - F._polygamma(a) + F._polygamma(F.sum(a, axis=-1, keepdims=True))
    return weight * _over(a - 1, sample), F._sum_over_samples(weight * by_alpha, alpha, kept=1)
