"""The continuous distributions of `np.random`. Samples are float32 by default.

Those that are `reparameterised` pass gradients to their parameters. The rest pass zeros.
"""

from typing import Any

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._core.namespaces import export_own
from mxfront.numpy._array import cast
from mxfront.numpy._function import F, Operand, Out, ShapeError, Tensor, function
from mxfront.numpy._methods import Ctx, DTypeArg, Sizes, namespace
from mxfront.numpy._sampling import common_shape, real_samples, sizes_of


def _placed(noise: Any, loc: Any, scale: Any) -> Tensor:
    return noise * scale + loc


@function(random=True)
def uniform(
    low: Operand = 0.0,
    high: Operand = 1.0,
    size: Sizes | None = None,
    dtype: DTypeArg = None,
    ctx: Ctx = None,
    out: Out = None,
) -> Tensor:
    """Draw evenly from `low` up to, but not including, `high`."""
    return real_samples(size, dtype, ctx, low, high).drawn("uniform")


@function(random=True)
def normal(
    loc: Operand = 0.0,
    scale: Operand = 1.0,
    size: Sizes | None = None,
    dtype: DTypeArg = None,
    ctx: Ctx = None,
    out: Out = None,
) -> Tensor:
    """Draw from the normal distribution with mean `loc` and standard deviation `scale`."""
    return real_samples(size, dtype, ctx, loc, scale).reparameterised("normal_noise", _placed)


def rand(*size: int, **kwargs: Any) -> Tensor:
    """Draw from [0, 1), given the sizes one by one."""
    return uniform(size=size, **kwargs)


def randn(*size: int, **kwargs: Any) -> Tensor:
    """Draw from the standard normal distribution, given the sizes one by one."""
    return normal(size=size, **kwargs)


def lognormal(
    mean: Any = 0.0,
    sigma: Any = 1.0,
    size: Sizes | None = None,
    dtype: DTypeArg = None,
    ctx: Ctx = None,
    out: Out = None,
) -> Tensor:
    """Draw numbers whose logarithms are normal, with this mean and standard deviation."""
    return namespace().exp(normal(mean, sigma, size, dtype, ctx), out=out)


@function(random=True)
def logistic(
    loc: Operand = 0.0,
    scale: Operand = 1.0,
    size: Sizes | None = None,
    ctx: Ctx = None,
    out: Out = None,
) -> Tensor:
    """Draw from the distribution whose CDF is sigmoid((x - loc) / scale)."""
    return real_samples(size, None, ctx, loc, scale).reparameterised("logistic_noise", _placed)


@function(random=True)
def gumbel(
    loc: Operand = 0.0,
    scale: Operand = 1.0,
    size: Sizes | None = None,
    ctx: Ctx = None,
    out: Out = None,
) -> Tensor:
    """Draw from the distribution whose CDF is exp(-exp((loc - x) / scale))."""
    return real_samples(size, None, ctx, loc, scale).reparameterised("gumbel_noise", _placed)


@function(random=True)
def exponential(scale: Operand = 1.0, size: Any = None, ctx: Ctx = None, out: Out = None) -> Tensor:
    """Draw from the exponential distribution with mean `scale`."""
    samples = real_samples(size, None, ctx, scale)
    return samples.reparameterised("exponential_noise", lambda noise, scale: noise * scale)


@function(random=True)
def rayleigh(scale: Operand = 1.0, size: Any = None, ctx: Ctx = None, out: Out = None) -> Tensor:
    """Draw the length of a vector of two normal numbers with standard deviation `scale`."""
    samples = real_samples(size, None, ctx, scale)
    return samples.reparameterised(
        "exponential_noise", lambda noise, scale: F.sqrt(noise * 2) * scale
    )


@function(random=True)
def weibull(a: Operand, size: Sizes | None = None, ctx: Ctx = None, out: Out = None) -> Tensor:
    """Draw from the distribution whose CDF is 1 - exp(-x ** a)."""
    samples = real_samples(size, None, ctx, a)
    return samples.reparameterised("weibull_noise", lambda noise, a: F.exp(F.log(noise) / a))


@function(random=True)
def pareto(a: Operand, size: Sizes | None = None, ctx: Ctx = None, out: Out = None) -> Tensor:
    """Draw from the distribution whose CDF is 1 - (1 + x) ** -a."""
    samples = real_samples(size, None, ctx, a)
    return samples.reparameterised("weibull_noise", lambda noise, a: F.expm1(noise / a))


@function("_npi_powerd", random=True)
def power(a: Operand, size: Sizes | None = None) -> Tensor:
    """Draw from the distribution on [0, 1] whose CDF is x ** a."""
    return real_samples(size, None, None, a).drawn("power")


@function(random=True)
def gamma(
    shape: Operand,
    scale: Operand = 1.0,
    size: Sizes | None = None,
    dtype: DTypeArg = None,
    ctx: Ctx = None,
    out: Out = None,
) -> Tensor:
    """Draw from the gamma distribution, whose mean is shape * scale."""
    return real_samples(size, dtype, ctx, shape, scale).drawn("gamma")


@function(random=True)
def beta(a: Operand, b: Operand, size: Any = None, dtype: Any = None, ctx: Ctx = None) -> Tensor:
    """Draw from the beta distribution, whose mean is a / (a + b)."""
    return real_samples(size, dtype, ctx, a, b).drawn("beta")


def chisquare(df: Any, size: Any = None, dtype: DTypeArg = None, ctx: Ctx = None) -> Tensor:
    """Draw from the chi-squared distribution with `df` degrees of freedom."""
    half = np.divide(df, 2) if isinstance(df, list | tuple) else df / 2
    return gamma(half, 2.0, size, dtype, ctx)


@function(random=True)
def multivariate_normal(
    mean: Tensor, cov: Tensor, size: Sizes | None = None, check_valid: Any = None, tol: Any = None
) -> Tensor:
    """Draw normal vectors. The shape is `size`, the broadcast batch axes, and the vectors' axis.

    If `cov` is not positive semidefinite within `tol`, `check_valid` says whether to "raise", which
    is the default, to "warn" or to "ignore" it. A singular `cov` has no gradient.
    """
    if check_valid not in (None, "raise", "warn", "ignore"):
        raise ValueError(f"expected raise, warn or ignore for check_valid, got {check_valid!r}")
    if not mean.ndim or cov.shape[-2:] != mean.shape[-1:] * 2:
        raise ShapeError(f"a mean of shape {mean.shape} has no covariance of shape {cov.shape}")
    shape = sizes_of(size) + common_shape(cov.shape[:-1], mean)
    dtype = mean._type if mean._type in FLOATS else None
    samples = real_samples((*shape, 1), dtype, mean._context, 0.0, 1.0)
    cov = cast(cov, samples.precision)
    factor = F._covariance_factor(cov, check_valid=check_valid or "raise", tol=tol)
    offsets = F._matmul(factor, samples.drawn("normal_noise", samples.precision))[..., 0]
    return cast(offsets + cast(mean, samples.precision), samples.dtype)


export_own(globals())
