"""The continuous distributions of `np.random`. Samples are float32 by default.

Those that are `reparameterised` pass gradients to their parameters. The rest pass zeros.
"""

import warnings
from typing import Any

import numpy as np

from mxfront._dtypes import FLOATS
from mxfront.base import MXNetError
from mxfront.numpy._array import cast, from_values
from mxfront.numpy._function import F, Operand, ShapeError, Tensor, function
from mxfront.numpy._methods import namespace
from mxfront.numpy._plain import plain
from mxfront.numpy._sampling import common_shape, real_samples, require_positive, sizes_of
from mxfront.ops.random.distributions import draw_uniform
from mxfront.ops.random_state import generator

__all__ = [
    "beta",
    "chisquare",
    "exponential",
    "gamma",
    "gumbel",
    "logistic",
    "lognormal",
    "multivariate_normal",
    "normal",
    "pareto",
    "power",
    "rand",
    "randn",
    "rayleigh",
    "uniform",
    "weibull",
]


def _placed(noise: Any, loc: Any, scale: Any) -> Any:
    return noise * scale + loc


@function(random=True)
def uniform(
    low: Operand = 0.0,
    high: Operand = 1.0,
    size: Any = None,
    dtype: Any = None,
    ctx: Any = None,
    out: Any = None,
) -> Any:
    """Draw evenly from `low` up to, but not including, `high`."""
    samples = real_samples(size, dtype, ctx, low, high)

    def draw(*ends: Any) -> Any:
        limits = (np.asarray(end, samples.precision) for end in ends)
        return draw_uniform(samples.shape, samples.dtype, *limits)

    return samples.drawn(draw)


@function(random=True)
def normal(
    loc: Operand = 0.0,
    scale: Operand = 1.0,
    size: Any = None,
    dtype: Any = None,
    ctx: Any = None,
    out: Any = None,
) -> Any:
    """Draw from the normal distribution with mean `loc` and standard deviation `scale`."""
    require_positive(scale=scale, or_zero=True)
    samples = real_samples(size, dtype, ctx, loc, scale)
    noise = generator().standard_normal(samples.shape, samples.precision)
    return samples.reparameterised(noise, _placed)


def rand(*size: int, **kwargs: Any) -> Any:
    """Draw from [0, 1), given the sizes one by one."""
    return uniform(size=size, **kwargs)


def randn(*size: int, **kwargs: Any) -> Any:
    """Draw from the standard normal distribution, given the sizes one by one."""
    return normal(size=size, **kwargs)


def lognormal(
    mean: Any = 0.0,
    sigma: Any = 1.0,
    size: Any = None,
    dtype: Any = None,
    ctx: Any = None,
    out: Any = None,
) -> Any:
    """Draw numbers whose logarithms are normal, with this mean and standard deviation."""
    return namespace().exp(normal(mean, sigma, size, dtype, ctx), out=out)


@function(random=True)
def logistic(
    loc: Operand = 0.0, scale: Operand = 1.0, size: Any = None, ctx: Any = None, out: Any = None
) -> Any:
    """Draw from the distribution whose CDF is sigmoid((x - loc) / scale)."""
    require_positive(scale=scale, or_zero=True)
    samples = real_samples(size, None, ctx, loc, scale)
    return samples.reparameterised(generator().logistic(size=samples.shape), _placed)


@function(random=True)
def gumbel(
    loc: Operand = 0.0, scale: Operand = 1.0, size: Any = None, ctx: Any = None, out: Any = None
) -> Any:
    """Draw from the distribution whose CDF is exp(-exp((loc - x) / scale))."""
    require_positive(scale=scale, or_zero=True)
    samples = real_samples(size, None, ctx, loc, scale)
    return samples.reparameterised(generator().gumbel(size=samples.shape), _placed)


def _from_exponential(formula: Any, parameter: Any, size: Any, ctx: Any) -> Any:
    samples = real_samples(size, None, ctx, parameter)
    # In float32, one draw in some millions would be zero, where a power has no gradient.
    return samples.reparameterised(generator().standard_exponential(samples.shape), formula)


@function(random=True)
def exponential(scale: Operand = 1.0, size: Any = None, ctx: Any = None, out: Any = None) -> Any:
    """Draw from the exponential distribution with mean `scale`."""
    require_positive(scale=scale, or_zero=True)
    return _from_exponential(lambda noise, scale: noise * scale, scale, size, ctx)


@function(random=True)
def rayleigh(scale: Operand = 1.0, size: Any = None, ctx: Any = None, out: Any = None) -> Any:
    """Draw the length of a vector of two normal numbers with standard deviation `scale`."""
    require_positive(scale=scale, or_zero=True)
    return _from_exponential(lambda noise, scale: F.sqrt(noise * 2) * scale, scale, size, ctx)


@function(random=True)
def weibull(a: Operand, size: Any = None, ctx: Any = None, out: Any = None) -> Any:
    """Draw from the distribution whose CDF is 1 - exp(-x ** a)."""
    require_positive(a=a)
    return _from_exponential(lambda noise, a: F.exp(F.log(noise) / a), a, size, ctx)


@function(random=True)
def pareto(a: Operand, size: Any = None, ctx: Any = None, out: Any = None) -> Any:
    """Draw from the distribution whose CDF is 1 - (1 + x) ** -a."""
    require_positive(a=a)
    return _from_exponential(lambda noise, a: F.expm1(noise / a), a, size, ctx)


@function("_npi_powerd", random=True)
def power(a: Operand, size: Any = None) -> Any:
    """Draw from the distribution on [0, 1] whose CDF is x ** a."""
    require_positive(a=a)
    samples = real_samples(size, None, None, a)
    return samples.drawn(lambda a: generator().power(a, samples.shape))


@function(random=True)
def gamma(
    shape: Operand,
    scale: Operand = 1.0,
    size: Any = None,
    dtype: Any = None,
    ctx: Any = None,
    out: Any = None,
) -> Any:
    """Draw from the gamma distribution, whose mean is shape * scale."""
    require_positive(shape=shape, scale=scale)
    samples = real_samples(size, dtype, ctx, shape, scale)
    return samples.drawn(lambda shape, scale: generator().gamma(shape, scale, samples.shape))


@function(random=True)
def beta(a: Operand, b: Operand, size: Any = None, dtype: Any = None, ctx: Any = None) -> Any:
    """Draw from the beta distribution, whose mean is a / (a + b)."""
    require_positive(a=a, b=b)
    samples = real_samples(size, dtype, ctx, a, b)
    return samples.drawn(lambda a, b: generator().beta(a, b, samples.shape))


def chisquare(df: Any, size: Any = None, dtype: Any = None, ctx: Any = None) -> Any:
    """Draw from the chi-squared distribution with `df` degrees of freedom."""
    half = np.divide(df, 2) if isinstance(df, list | tuple) else df / 2
    return gamma(half, 2.0, size, dtype, ctx)


@function(random=True)
def multivariate_normal(
    mean: Tensor, cov: Tensor, size: Any = None, check_valid: Any = None, tol: Any = None
) -> Any:
    """Draw normal vectors. The shape is `size`, the broadcast batch axes, and the vectors' axis.

    If `cov` is not positive semidefinite within `tol`, `check_valid` says whether to "raise", which
    is the default, to "warn" or to "ignore" it. A singular `cov` has no gradient.
    """
    if check_valid not in (None, "raise", "warn", "ignore"):
        raise ValueError(f"expected raise, warn or ignore for check_valid, got {check_valid!r}")
    if not mean.ndim or cov.shape[-2:] != mean.shape[-1:] * 2:
        raise ShapeError(f"a mean of shape {mean.shape} has no covariance of shape {cov.shape}")
    shape = sizes_of(size) + common_shape(cov.shape[:-1], mean)
    samples = real_samples((*shape, 1), mean._type if mean._type in FLOATS else None, mean.ctx)
    cov = cast(cov, samples.precision)
    try:
        factor = F._linalg_potrf(cov)
    except MXNetError:
        factor = plain(_semidefinite_factor, cov, check_valid or "raise", tol)
    noise = from_values(generator().standard_normal(samples.shape, samples.precision), mean.ctx)
    offsets = F._matmul(factor, noise)[..., 0]
    return cast(offsets + cast(mean, samples.precision), samples.dtype)


def _semidefinite_factor(cov: Any, check_valid: str, tol: float | None) -> Any:
    variances, directions = np.linalg.eigh(cov)
    rounding = cov.shape[-1] * np.finfo(cov.dtype).eps * np.abs(variances).max()
    if check_valid != "ignore" and variances.min() < -(rounding if tol is None else tol):
        problem = f"expected a positive semidefinite covariance, got eigenvalue {variances.min()}"
        if check_valid == "raise":
            raise ValueError(problem)
        warnings.warn(problem, RuntimeWarning, stacklevel=2)
    return directions * np.sqrt(variances.clip(0))[..., None, :]
