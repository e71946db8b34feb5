"""The source of every random operator's numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.errors import MXNetError
from mxfront._core.locks import free_in_children
from mxfront._core.modes import ModeScope, modes
from mxfront._core.randomness import note_draw

_generator: "np.random.Generator | None" = None  # Importing `numpy.random` is left until needed.


def generator() -> "np.random.Generator":
    """Return the generator. It is apart from NumPy's global one, and safe among threads."""
    note_draw()
    return modes.generator or _generator or seed(None)


def seed(value: int | None) -> "np.random.Generator":
    """Start the stream again from `value`, or from fresh entropy."""
    global _generator
    fresh = np.random.default_rng(None if value is None else value % 2**64)
    free_in_children(fresh.bit_generator.lock)
    _generator = fresh
    return fresh


class Draws(NamedTuple):
    """A stretch of the stream, between two results of `place`."""

    start: Any
    stop: Any


def place() -> Any:
    """Return how far the stream has come."""
    return generator().bit_generator.state


@contextmanager
def repeating(draws: Draws) -> Iterator[None]:
    """Have this thread draw a stretch of the stream again, and leave the stream itself alone."""
    again = np.random.default_rng(0)
    again.bit_generator.state = draws.start
    with ModeScope(generator=again):
        yield
    if again.bit_generator.state != draws.stop:
        raise MXNetError(
            "cannot draw the random numbers of a hybridized call again, as a higher derivative "
            "needs to: another thread drew some meanwhile"
        )
