"""Seeding of the random operators, and the samplers of `mx.nd.random`."""

import operator

from mxfront._core.devices import Context
from mxfront._ops import random_state
from mxfront.ndarray.random import (
    exponential,
    gamma,
    generalized_negative_binomial,
    multinomial,
    negative_binomial,
    normal,
    poisson,
    randint,
    randn,
    shuffle,
    uniform,
)

__all__ = [
    "exponential",
    "gamma",
    "generalized_negative_binomial",
    "multinomial",
    "negative_binomial",
    "normal",
    "poisson",
    "randint",
    "randn",
    "seed",
    "shuffle",
    "uniform",
]


def seed(seed_state: int, ctx: Context | str = "all") -> None:
    """Restart the stream that all contexts share. NumPy's own stream is left alone."""
    try:
        random_state.seed(operator.index(seed_state))
    except TypeError:
        raise ValueError(f"seed: expected an integer, got {seed_state!r}") from None
