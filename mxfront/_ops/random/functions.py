"""The functions of `mx.nd.random` and `mx.sym.random`, which choose among the sampling operators.

A distribution's parameters are all numbers or all arrays of one shape. Numbers give a result of
`shape`, by default (1,). Arrays give `shape` samples for each of their positions, along new axes.
"""

import math
from collections.abc import Sequence
from typing import Any, Generic, TypeAlias, TypeVar, cast

import numpy as np

from mxfront._core.devices import Context
from mxfront._ops.namespaces import Operators
from mxfront._ops.random.distributions import DISTRIBUTIONS
from mxfront.base import numeric_types

V = TypeVar("V")  # NDArray or Symbol.
Sizes: TypeAlias = int | Sequence[int] | None
DTypeLike: TypeAlias = type | str | np.dtype[Any] | None

_ATTRIBUTES = {row.name: [each.attribute for each in row.parameters] for row in DISTRIBUTIONS}


def _given(**options: Any) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}


class Samplers(Generic[V]):
    """The sampling functions, for the kind of value that some operators make."""

    def __init__(self, operators: Operators, kind: type[V]) -> None:
        self._F, self._kind = operators, kind

    def _draw(
        self, name: str, values: list[Any], shape: Any, dtype: Any, ctx: Any, out: Any, more: Any
    ) -> V:
        options = _given(shape=shape, dtype=dtype, out=out) | more
        if all(isinstance(value, numeric_types) for value in values):
            options |= zip(_ATTRIBUTES[name], values, strict=True)
            if ctx is not None:
                options["ctx"] = ctx
            return cast(V, getattr(self._F, f"_random_{name}")(**options))
        if all(isinstance(value, self._kind) for value in values):
            return cast(V, getattr(self._F, f"_sample_{name}")(*values, **options))
        # The classes are MXNet's.
        error = (
            AssertionError if isinstance(values[0], (self._kind, *numeric_types)) else ValueError
        )
        raise error(
            f"{name}: expected parameters that are all numbers or all {self._kind.__name__}s, "
            f"got {' and '.join(type(value).__name__ for value in values)}"
        )

    def uniform(
        self,
        low: V | float = 0,
        high: V | float = 1,
        shape: Sizes = None,
        dtype: DTypeLike = None,
        ctx: Context | None = None,
        out: V | None = None,
        **kwargs: Any,
    ) -> V:
        """Draw evenly from `low` up to, but not including, `high`."""
        return self._draw("uniform", [low, high], shape, dtype, ctx, out, kwargs)

    def normal(
        self,
        loc: V | float = 0,
        scale: V | float = 1,
        shape: Sizes = None,
        dtype: DTypeLike = None,
        ctx: Context | None = None,
        out: V | None = None,
        **kwargs: Any,
    ) -> V:
        """Draw from the normal distribution of mean `loc` and standard deviation `scale`."""
        return self._draw("normal", [loc, scale], shape, dtype, ctx, out, kwargs)

    def gamma(
        self,
        alpha: V | float = 1,
        beta: V | float = 1,
        shape: Sizes = None,
        dtype: DTypeLike = None,
        ctx: Context | None = None,
        out: V | None = None,
        **kwargs: Any,
    ) -> V:
        """Draw from the gamma distribution of shape `alpha` and scale `beta`."""
        return self._draw("gamma", [alpha, beta], shape, dtype, ctx, out, kwargs)

    def exponential(
        self,
        scale: Any = 1,
        shape: Sizes = None,
        dtype: DTypeLike = None,
        ctx: Context | None = None,
        out: V | None = None,
        **kwargs: Any,
    ) -> V:
        """Draw from the exponential distribution of mean `scale`."""
        return self._draw("exponential", [1.0 / scale], shape, dtype, ctx, out, kwargs)

    def poisson(
        self,
        lam: V | float = 1,
        shape: Sizes = None,
        dtype: DTypeLike = None,
        ctx: Context | None = None,
        out: V | None = None,
        **kwargs: Any,
    ) -> V:
        """Draw from the Poisson distribution of mean `lam`."""
        return self._draw("poisson", [lam], shape, dtype, ctx, out, kwargs)

    def negative_binomial(
        self,
        k: V | float = 1,
        p: V | float = 1,
        shape: Sizes = None,
        dtype: DTypeLike = None,
        ctx: Context | None = None,
        out: V | None = None,
        **kwargs: Any,
    ) -> V:
        """Draw the number of failures before `k` successes of probability `p`."""
        return self._draw("negative_binomial", [k, p], shape, dtype, ctx, out, kwargs)

    def generalized_negative_binomial(
        self,
        mu: V | float = 1,
        alpha: V | float = 1,
        shape: Sizes = None,
        dtype: DTypeLike = None,
        ctx: Context | None = None,
        out: V | None = None,
        **kwargs: Any,
    ) -> V:
        """Draw counts of mean `mu` and variance `mu + alpha * mu**2`."""
        return self._draw(
            "generalized_negative_binomial", [mu, alpha], shape, dtype, ctx, out, kwargs
        )

    def randint(
        self,
        low: int,
        high: int,
        shape: Sizes = None,
        dtype: DTypeLike = None,
        ctx: Context | None = None,
        out: V | None = None,
        **kwargs: Any,
    ) -> Any:
        """Draw integers from `low` up to, but not including, `high`. The default dtype is int32."""
        options = _given(shape=shape, dtype=dtype, ctx=ctx, out=out)
        return self._F._random_randint(low=low, high=high, **options, **kwargs)

    def randn(self, *shape: int, loc: V | float = 0, scale: V | float = 1, **kwargs: Any) -> V:
        """Like `normal`, with the sizes as separate arguments."""
        return self.normal(loc, scale, shape, **kwargs)

    def multinomial(
        self,
        data: V,
        shape: Sizes = None,
        get_prob: bool = False,
        out: V | None = None,
        dtype: DTypeLike = "int32",
        **kwargs: Any,
    ) -> Any:
        """Draw `shape` classes from each row of probabilities along the last axis of `data`.

        With `get_prob`, also return their log-probabilities, which carry a gradient.
        """
        options = _given(shape=shape, get_prob=get_prob, out=out, dtype=dtype)
        return self._F._sample_multinomial(data, **options, **kwargs)

    def shuffle(self, data: V, **kwargs: Any) -> Any:
        """Return the rows of `data` in a random order."""
        return self._F._shuffle(data, **kwargs)

    def rand_zipfian(
        self, true_classes: V, num_sampled: int, range_max: int, ctx: Context | None = None
    ) -> tuple[Any, Any, Any]:
        """Draw `num_sampled` classes below `range_max`, class c in proportion to log((c+2)/(c+1)).

        Return them, the count to expect of each of `true_classes`, and that of each drawn class.
        """
        F, span = self._F, math.log(range_max + 1)

        def expected(classes: Any) -> Any:
            return F.log1p(1.0 / (F.Cast(classes, dtype="float64") + 1.0)) * (num_sampled / span)

        ranks = F.expm1(self.uniform(0, span, (num_sampled,), "float64", ctx))
        drawn = F.Cast(ranks, dtype="int64") % range_max
        return drawn, expected(true_classes), expected(drawn)
