"""The table of distributions, from which the samplers and the densities are declared."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.dtypes import DType
from mxfront._ops.attribute_types import Ints
from mxfront._ops.random_state import generator
from mxfront._ops.registry import Array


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


def draw_uniform(shape: Ints, dtype: DType, low: Array | float, high: Array | float) -> Array:
    """Draw from `low` up to, but not including, `high`."""
    samples = generator().random(shape, _precision(dtype))
    samples *= high - low
    samples += low
    result: Array = samples.astype(dtype, copy=False)
    # Rounding can carry a sample to the end that the interval leaves out.
    first, last = np.asarray(low, dtype), np.asarray(high, dtype)
    np.copyto(result, np.nextafter(last, first), where=result == last)
    return result


def _normal(shape: Ints, dtype: DType, loc: Array | float, scale: Array | float) -> Array:
    samples: Array = generator().standard_normal(shape, _precision(dtype))
    samples *= scale
    samples += loc
    return samples


def _gamma(shape: Ints, dtype: DType, alpha: Array | float, beta: Array | float) -> Array:
    samples: Array = generator().standard_gamma(alpha, shape, _precision(dtype))
    samples *= beta
    return samples


def _exponential(shape: Ints, dtype: DType, lam: Array | float) -> Array:
    samples: Array = generator().standard_exponential(shape, _precision(dtype))
    samples /= lam
    return samples


def _poisson(shape: Ints, dtype: DType, lam: Array | float) -> Array:
    return generator().poisson(lam, shape)


def _negative_binomial(shape: Ints, dtype: DType, k: Array | float, p: Array | float) -> Array:
    return _poisson(shape, dtype, _gamma(shape, np.float64, k, (1 - p) / p))


def _generalized_negative_binomial(
    shape: Ints, dtype: DType, mu: Array | float, alpha: Array | float
) -> Array:
    spread = np.where(alpha == 0, 1, alpha)
    rate = _gamma(shape, np.float64, 1 / spread, mu * spread)
    return _poisson(shape, dtype, np.where(alpha == 0, mu, rate))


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
        _poisson,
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
        _generalized_negative_binomial,
    ),
)


def leading(parameter: Array, rank: int) -> Array:
    """Return `parameter` with axes appended, so that it broadcasts along an array's first axes."""
    return parameter.reshape(parameter.shape + (1,) * (rank - parameter.ndim))
