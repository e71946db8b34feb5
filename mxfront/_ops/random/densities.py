"""Probability densities and masses, with their gradients.

The parameters have the shape of the first axes of `sample`: each position is one distribution,
and further axes hold its samples. Outside a distribution's support the density is 0.
"""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from mxfront._ops.derivative import Gradients, Ops, Value
from mxfront._ops.formulas import special_function
from mxfront._ops.inference import (
    NOTHING,
    Claims,
    Shape,
    Shapes,
    dtype_like,
    from_ranked,
    merge_shapes,
    same_float,
)
from mxfront._ops.random.distributions import DISTRIBUTIONS
from mxfront._ops.registry import Array, Operator, Routine, op
from mxfront._ops.signatures import with_signature

_gammaln = partial(special_function, "gammaln")


class Terms(NamedTuple):
    """The logarithm of a density at x, from `low` to `high`: a constant, and terms with factors.

    Each field is a number or a column, with a row for each distribution.
    """

    constant: Any = 0
    slope: Any = 0  # Of x.
    curve: Any = 0  # Of (x - centre) ** 2.
    centre: Any = 0
    power: Any = 0  # Of log(x).
    rising: Any = 0  # 0 or 1, of gammaln(x + shift).
    shift: Any = 0
    factorial: Any = 0  # 0 or 1, of -gammaln(x + 1).
    low: Any = 0
    high: Any = math.inf


def _evaluated(samples: Array, t: Terms, is_log: bool, wide: bool = True) -> Any:
    """Return the densities of (distribution, sample), which only if `wide` need be float64."""
    x = samples.astype(np.float64)
    logs = np.where(np.isnan(x), x, t.constant)
    for factor, term in (
        (t.slope, lambda: np.where(x == 0, 0, x * t.slope)),
        (t.curve, lambda: np.square(x - t.centre) * t.curve),
        (t.power, lambda: np.log(x) * t.power),
        (t.rising, lambda: _gammaln(x + t.shift)),
        (t.factorial, lambda: -_gammaln(x + 1)),
    ):
        if np.any(factor):
            np.add(logs, term(), out=logs, where=factor != 0)
    logs[(x < t.low) | (x > t.high)] = -np.inf
    return logs if is_log else np.exp(logs)


def _padded_shape(data: Shape, like: Shape, *, kept: int) -> Shape:
    split = len(data) - kept
    return data[:split] + (1,) * (len(like) - len(data)) + data[split:]


@op(infer=from_ranked(_padded_shape), dtype=dtype_like(0))
def _against_samples(data: Array, like: Array, *, kept: int = 0) -> Array:
    """Give `data` the rank of `like`, by axes of size 1 that come before its last `kept`."""
    return data.reshape(_padded_shape(data.shape, like.shape, kept=kept))  # type: ignore[arg-type]


_against_samples.gradient(lambda F, grad, data_like: F.reshape_like(grad, data_like))


def _over(numerator: Value, denominator: Value) -> Value:
    # At the edge of a support both are 0, and the term that they came from is absent.
    return numerator / (denominator + (denominator == 0))


def _log(F: Ops, value: Value) -> Value:
    return F.log(F.abs(value) + (value == 0))


def _counts(k: Array, p: Array) -> Terms:
    constant = np.where(k == 0, 0, k * np.log(p)) - _gammaln(k)
    return Terms(constant, np.log1p(-p), rising=1, shift=k, factorial=1)


def _count_slopes(F: Ops, x: Value, k: Value, p: Value) -> tuple[None, Value, Value]:
    return None, F._polygamma(x + k) - F._polygamma(k) + F.log(p), k / p - _over(x, 1 - p)


def _poisson(lam: Array) -> Terms:
    return Terms(-lam, np.log(lam), factorial=1)


def _dispersed(mu: Array, alpha: Array) -> Terms:
    pairs = zip(_poisson(mu), _counts(1 / alpha, 1 / (1 + mu * alpha)), strict=True)
    return Terms._make(np.where(alpha == 0, *pair) for pair in pairs)


def _dispersed_slopes(F: Ops, x: Value, mu: Value, alpha: Value) -> tuple[None, Value, Value]:
    k, p = 1 / alpha, 1 / (1 + mu * alpha)
    _, by_k, by_p = _count_slopes(F, x, k, p)
    return None, -by_p * p * p * alpha, -by_k * k * k - by_p * p * p * mu


class _Density(NamedTuple):
    terms: Callable[..., Terms]  # Of the parameters.
    slopes: Callable[..., Any]  # Of its logarithm, by the samples (not of counts) and by those.
    note: str = ""


_DENSITIES = {
    "uniform": _Density(
        lambda low, high: Terms(-np.log(high - low), low=low, high=high),
        lambda F, x, low, high: (None, 1 / (high - low), 1 / (low - high)),
    ),
    "normal": _Density(
        lambda mu, sigma: Terms(
            -np.log(sigma * math.tau**0.5), 0, -0.5 / sigma**2, mu, low=-math.inf
        ),
        lambda F, x, mu, sigma: (
            (mu - x) / F.square(sigma),
            (x - mu) / F.square(sigma),
            (F.square((x - mu) / sigma) - 1) / sigma,
        ),
    ),
    "gamma": _Density(
        lambda a, b: Terms(a * np.log(b) - _gammaln(a), -b, power=a - 1),
        lambda F, x, a, b: (_over(a - 1, x) - b, _log(F, b * x) - F._polygamma(a), a / b - x),
        note=" Unlike the samplers, it takes `beta` as a rate: the inverse of a scale.",
    ),
    "exponential": _Density(
        lambda lam: Terms(np.log(lam), -lam), lambda F, x, lam: (-lam, 1 / lam - x)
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


def _declare(name: str, parameters: list[str], density: _Density) -> Operator:
    inputs, defaults = ["sample", *parameters], {"is_log": False, "evaluated": _evaluated}

    @op(
        name=f"_random_pdf_{name}",
        aliases=[f"random_pdf_{name}"],
        doc=f"Return the {name.replace('_', ' ')} distribution's density at `sample`, or its "
        f"logarithm.\n\nThe parameters span the first axes of `sample`.{density.note}",
        infer=_shapes,
        dtype=same_float,
    )
    @with_signature(inputs, {"is_log": bool, "evaluated": Routine}, defaults)
    def operator(sample: Array, *given: Array, is_log: bool, evaluated: Routine) -> Any:
        columns = [parameter.astype(np.float64).reshape(-1, 1) for parameter in given]
        rows = sample.reshape(len(columns[0]), math.prod(sample.shape[given[0].ndim :]))
        return evaluated(rows, density.terms(*columns), is_log).reshape(sample.shape)

    @operator.gradient(*inputs)
    @with_signature(["F", "grad", "out", *inputs], {"is_log": bool}, {})
    def _(F: Ops, grad: Value, out: Value, sample: Value, *given: Value, is_log: bool) -> Gradients:
        weight = grad if is_log else grad * out
        spread = [F._against_samples(parameter, sample) for parameter in given]
        by_sample, *others = density.slopes(F, sample, *spread)
        totals = (F._sum_to(weight * s, like) for s, like in zip(others, spread, strict=True))
        return None if by_sample is None else weight * by_sample, *map(
            F.reshape_like, totals, given
        )

    return operator


DENSITIES = [
    _declare(row.name, [parameter.input for parameter in row.parameters], _DENSITIES[row.name])
    for row in DISTRIBUTIONS
]


def _dirichlet_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    sample, alpha = inputs
    if sample == () or alpha == ():
        raise ValueError("expected a last axis of classes, got a scalar")
    if sample is None:
        return NOTHING
    batch = _batch(sample[:-1], alpha and alpha[:-1])
    return [None, None if batch is None else batch + sample[-1:]], [sample[:-1]]


@op(aliases=["random_pdf_dirichlet"], infer=_dirichlet_shapes, dtype=same_float)
def _random_pdf_dirichlet(
    sample: Array, alpha: Array, *, is_log: bool = False, evaluated: Routine = _evaluated
) -> Any:
    """Return the Dirichlet density, or its logarithm, at the points along the last axis.

    The other axes of `alpha` are the first axes of `sample`.
    """

    def each(values: Array, **terms: float) -> Any:
        return evaluated(values.reshape(1, -1), Terms(**terms), True, True).reshape(values.shape)

    alpha = _against_samples(alpha, sample, kept=1)
    powers, ones = alpha.astype(np.float64) - 1, np.ones(alpha.shape[-1])
    terms = each(sample, power=1, low=-math.inf) * powers
    np.copyto(terms, 0, where=(powers == 0) & ~np.isnan(sample))
    logs = terms @ ones - each(alpha, rising=1) @ ones + _gammaln(alpha @ ones)
    return logs if is_log else np.exp(logs)


@_random_pdf_dirichlet.gradient("sample", "alpha")
def _(F: Ops, grad: Value, out: Value, sample: Value, alpha: Value, *, is_log: bool) -> Gradients:
    weight = F._against_samples(grad if is_log else grad * out, sample)
    a = F._against_samples(alpha, sample, kept=1)
    by_alpha = _log(F, sample) - F._polygamma(a) + F._polygamma(F.sum(a, axis=-1, keepdims=True))
    return weight * _over(a - 1, sample), F.reshape_like(F._sum_to(weight * by_alpha, a), alpha)
