"""`mx.npx.random`: seeding, and the samplers that NumPy lacks."""

from typing import Any

import mxfront.random
from mxfront.numpy._distributions import normal, uniform
from mxfront.numpy._function import Operand, Out, Tensor, function
from mxfront.numpy._methods import Ctx, DTypeArg, Sizes
from mxfront.numpy._sampling import Samples, common_shape, sizes_of

__all__ = ["bernoulli", "normal_n", "seed", "uniform_n"]


def seed(seed: int, ctx: Any = "all") -> None:
    """Restart the stream that all samplers and contexts share."""
    mxfront.random.seed(seed, ctx)


def bernoulli(
    prob: Any = None,
    logit: Any = None,
    size: Sizes | None = None,
    dtype: DTypeArg = None,
    ctx: Ctx = None,
    out: Out = None,
) -> Tensor:
    """Draw ones and zeros, given either the chance of a one or the logarithm of its odds."""
    if (prob is None) == (logit is None):
        raise ValueError("bernoulli: expected exactly one of prob and logit")
    return _bernoulli(prob, logit, prob is None, size, dtype, ctx, out)


@function("_npi_bernoulli", random=True)
def _bernoulli(
    prob: Operand = None,
    logit: Operand = None,
    is_logit: bool = False,
    size: Sizes | None = None,
    dtype: DTypeArg = None,
    ctx: Ctx = None,
    out: Out = None,
) -> Tensor:
    # A node's one input arrives as `prob`, whichever of the two it is.
    samples = Samples(size, dtype, ctx, logit if prob is None else prob)
    return samples.drawn("bernoulli_by_logit" if is_logit else "bernoulli")


def uniform_n(
    low: Any = 0.0, high: Any = 1.0, batch_shape: Any = None, dtype: Any = None, ctx: Ctx = None
) -> Tensor:
    """Like `np.random.uniform`, with the axes of `batch_shape` before those of the parameters."""
    return _uniform_n(low, high, batch_shape, dtype, ctx)


def normal_n(
    loc: Any = 0.0, scale: Any = 1.0, batch_shape: Any = None, dtype: Any = None, ctx: Ctx = None
) -> Tensor:
    """Like `np.random.normal`, with the axes of `batch_shape` before those of the parameters."""
    return _normal_n(loc, scale, batch_shape, dtype, ctx)


@function("_npi_uniform_n", random=True)
def _uniform_n(
    low: Operand, high: Operand, size: Sizes | None = None, dtype: DTypeArg = None, ctx: Ctx = None
) -> Tensor:
    return uniform(low, high, sizes_of(size) + common_shape((), low, high), dtype, ctx)


@function("_npi_normal_n", random=True)
def _normal_n(
    loc: Operand, scale: Operand, size: Sizes | None = None, dtype: DTypeArg = None, ctx: Ctx = None
) -> Tensor:
    return normal(loc, scale, sizes_of(size) + common_shape((), loc, scale), dtype, ctx)
