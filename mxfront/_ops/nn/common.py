"""What several families of layers share."""

import numpy as np

from mxfront._ops.inference import Shape
from mxfront._ops.registry import Array


def weighted_inputs(*, no_bias: bool) -> tuple[str, ...]:
    """Return the inputs of a layer with a weight and an optional bias."""
    return ("data", "weight") if no_bias else ("data", "weight", "bias")


def require_positive(**attributes: int) -> None:
    """Refuse counts that are zero or negative."""
    for name, value in attributes.items():
        if value < 1:
            raise ValueError(f"expected at least 1 for {name}, got {value}")


def require_probability(*, p: float) -> None:
    """Refuse a `p` that is no probability."""
    if not 0 <= p <= 1:
        raise ValueError(f"expected a probability from 0 to 1 for p, got {p}")


def checked_range(values: Array, most: int, name: str) -> Array:
    """Return an input truncated to integers, which must be from 0 to `most`."""
    wrong = ~((values > -1) & (values < most + 1))
    if wrong.any():
        raise ValueError(f"expected values from 0 to {most} in {name}, got {values[wrong][0]}")
    return values.astype(np.int64)


def require_rank(data: Shape | None, least: int) -> None:
    """Refuse data that is known to have too few axes."""
    if data is not None and len(data) < least:
        raise ValueError(f"expected data with at least {least} axes, got shape {data}")


def of_rank(shape: Shape | None, rank: int, name: str) -> Shape:
    """Return what is known of a shape that must have `rank` axes."""
    if shape is None:
        return (None,) * rank
    if len(shape) != rank:
        raise ValueError(f"expected {rank} axes for {name}, got shape {shape}")
    return shape


def either(first: int | None, second: int | None) -> int | None:
    """Return the first of two accounts of a size that knows it."""
    return second if first is None else first
