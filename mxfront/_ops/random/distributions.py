"""The table of distributions, from which the samplers and the densities are declared."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.dtypes import DType
from mxfront._ops.attribute_types import Ints
from mxfront._ops.random import noise
from mxfront._ops.random_state import generator
from mxfront._ops.registry import Array

_MANY = 4096  # So many samples repay the passes of a method in bulk.
_GREATEST_MEAN = 600  # Of counts that are drawn from a table, whose entries reach exp(mean).


class Range(NamedTuple):
    """The values that a parameter may have."""

    words: str
    holds: Callable[[Any], Any]


ANY = Range("a number", lambda value: True)
POSITIVE = Range("a positive number", lambda value: value > 0)
NOT_NEGATIVE = Range("a number of at least 0", lambda value: value >= 0)
PROBABILITY = Range("a probability above 0", lambda value: (value > 0) & (value <= 1))


class Parameter(NamedTuple):
    """One parameter of a distribution."""

    attribute: str  # Its name where it is a number.
    input: str  # Its name where it is an array.
    default: float  # Its class is the attribute's type.
    range: Range


class Distribution(NamedTuple):
    """One row of the table."""

    name: str
    words: str  # Completes "Draw from ...", with a `{}` for each parameter.
    parameters: tuple[Parameter, ...]
    # Given a shape, a precision and parameters that broadcast to the shape, returns samples.
    draw: Callable[..., Array]


def _precision(dtype: DType) -> Any:
    return np.float64 if dtype is np.float64 else np.float32


def _placed(samples: Array, shift: Array | float, scale: Array | float) -> Array:
    """Scale and shift samples where they lie."""
    for change, amount, neutral in ((np.multiply, scale, 1), (np.add, shift, 0)):
        if isinstance(amount, np.ndarray) or amount != neutral:
            change(samples, np.asarray(amount, samples.dtype), out=samples)
    return samples


def draw_uniform(shape: Ints, dtype: DType, low: Array | float, high: Array | float) -> Array:
    """Draw from `low` up to, but not including, `high`."""
    result = _placed(noise.uniform(shape, dtype), low, high - low).astype(dtype, copy=False)
    # Rounding can carry a sample to the end that the interval leaves out.
    first, last = np.asarray(low, dtype), np.asarray(high, dtype)
    if (at_end := result == last).any():
        np.copyto(result, np.nextafter(last, first), where=at_end)
    return result


def _normal(shape: Ints, dtype: DType, loc: Array | float, scale: Array | float) -> Array:
    return _placed(noise.normal(shape, dtype), loc, scale)


def _gamma(shape: Ints, dtype: DType, alpha: Array | float, beta: Array | float) -> Array:
    if dtype is np.float64 or math.prod(shape) < _MANY or np.all(alpha == 1):
        return _placed(generator().standard_gamma(alpha, shape, _precision(dtype)), 0, beta)
    # Marsaglia and Tsang's method, for shapes of at least 1. Its squeeze accepts nine in ten.
    is_low = np.asarray(alpha < 1)
    d = alpha + is_low - 1 / 3
    x, chance = noise.normal(shape, dtype), noise.uniform(shape, dtype)
    root, squares = x * np.float32(1 / np.sqrt(9 * d)) + 1, x * x
    samples: Array = root * root * root * np.float32(d)
    doubtful = np.flatnonzero(chance >= 1 - squares * squares * 0.0331)
    d = np.broadcast_to(d, shape).flat[doubtful]
    t = x.take(doubtful) / np.sqrt(9 * d)
    bound = d * (4.5 * t * t + 1 - (1 + t) * (1 + t) * (1 + t) + 3 * np.log1p(t))
    rejected = ~(chance.take(doubtful) < np.exp(bound))
    samples.put(doubtful[rejected], generator().standard_gamma(d[rejected] + 1 / 3))
    if is_low.any():  # A power of a uniform number takes 1 off the shape.
        lows = np.broadcast_to(is_low, shape)
        powers = -1 / np.broadcast_to(alpha, shape)[lows]
        samples[lows] *= np.exp(generator().standard_exponential(len(powers)) * powers)
    return _placed(samples, 0, beta)


def _exponential(shape: Ints, dtype: DType, lam: Array | float) -> Array:
    return _placed(generator().standard_exponential(shape, _precision(dtype)), 0, 1 / lam)


def _counts(shape: Ints, mean: Array | float, dispersion: Array | float) -> Array:
    """Draw counts whose variance is mean * (1 + mean * dispersion): Poisson's, if that is 0."""
    mean, dispersion = np.broadcast_arrays(mean, dispersion)
    excess, draws = mean * dispersion, math.prod(shape) // max(mean.size, 1)
    # Beyond this many, the chances add up to less than 1e-17.
    length = (mean + 10 * np.sqrt(mean * (1 + excess)) + 40 * (1 + excess)).max(initial=0)
    if 0 < length < draws and mean.max() < _GREATEST_MEAN:
        mean, excess, count = mean.reshape(-1, 1), excess.reshape(-1, 1), np.arange(int(length))
        chances = np.ones((len(mean), len(count) + 1))
        np.cumprod((mean + excess * count) / (1 + excess) / (count + 1), axis=1, out=chances[:, 1:])
        chances /= chances.max(axis=1, keepdims=True)
        drawn: Array = noise.classes(chances.astype(np.float32), draws)
        return drawn.reshape(shape)
    if dispersion.any():
        spread = np.where(dispersion == 0, 1, dispersion)
        mean = np.where(dispersion == 0, mean, _gamma(shape, np.float64, 1 / spread, excess))
    return generator().poisson(mean, shape)


def _negative_binomial(shape: Ints, dtype: DType, k: Array | float, p: Array | float) -> Array:
    return _counts(shape, k * (1 - p) / p, 1 / np.where(k == 0, 1, k))


DISTRIBUTIONS = (
    Distribution(
        "uniform",
        "the uniform distribution from `{}` up to, but not including, `{}`",
        (Parameter("low", "low", 0.0, ANY), Parameter("high", "high", 1.0, ANY)),
        draw_uniform,
    ),
    Distribution(
        "normal",
        "the normal distribution of mean `{}` and standard deviation `{}`",
        (Parameter("loc", "mu", 0.0, ANY), Parameter("scale", "sigma", 1.0, NOT_NEGATIVE)),
        _normal,
    ),
    Distribution(
        "gamma",
        "the gamma distribution of shape `{}` and scale `{}`",
        (Parameter("alpha", "alpha", 1.0, POSITIVE), Parameter("beta", "beta", 1.0, POSITIVE)),
        _gamma,
    ),
    Distribution(
        "exponential",
        "the exponential distribution of rate `{}`",
        (Parameter("lam", "lam", 1.0, POSITIVE),),
        _exponential,
    ),
    Distribution(
        "poisson",
        "the Poisson distribution of mean `{}`",
        (Parameter("lam", "lam", 1.0, NOT_NEGATIVE),),
        lambda shape, dtype, lam: _counts(shape, lam, 0),
    ),
    Distribution(
        "negative_binomial",
        "the distribution of the failures before `{}` successes of probability `{}`",
        (Parameter("k", "k", 1, NOT_NEGATIVE), Parameter("p", "p", 1.0, PROBABILITY)),
        _negative_binomial,
    ),
    Distribution(
        "generalized_negative_binomial",
        "the negative binomial distribution of mean `{}` and dispersion `{}`",
        (Parameter("mu", "mu", 1.0, NOT_NEGATIVE), Parameter("alpha", "alpha", 1.0, NOT_NEGATIVE)),
        lambda shape, dtype, mu, alpha: _counts(shape, mu, alpha),
    ),
)


def leading(parameter: Array, rank: int) -> Array:
    """Return `parameter` with axes appended, so that it broadcasts along an array's first axes."""
    return parameter.reshape(parameter.shape + (1,) * (rank - parameter.ndim))
