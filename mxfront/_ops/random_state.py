"""The source of every random operator's numbers."""

import numpy as np

from mxfront._core.locks import free_in_children
from mxfront._core.randomness import note_draw

_generator: "np.random.Generator | None" = None  # Importing `numpy.random` is left until needed.


def generator() -> "np.random.Generator":
    """Return the generator. It is apart from NumPy's global one, and safe among threads."""
    note_draw()
    return _generator or seed(None)


def seed(value: int | None) -> "np.random.Generator":
    """Start the stream again from `value`, or from fresh entropy."""
    global _generator
    fresh = np.random.default_rng(None if value is None else value % 2**64)
    free_in_children(fresh.bit_generator.lock)
    _generator = fresh
    return fresh
