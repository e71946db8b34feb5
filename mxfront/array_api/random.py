"""NumPy's own generators, so a seed gives NumPy's numbers, as our arrays."""

from collections.abc import MutableSequence
from typing import Any

import numpy as np

from mxfront.array_api._mirroring import mirror, mirrored, mirrored_class


def _shuffling(theirs: Any) -> Any:
    """Return a `shuffle` that takes a list as it is, since the arrays in it are only moved."""

    def shuffle(*args: Any, **kwargs: Any) -> None:
        is_list = any(isinstance(each, MutableSequence) for each in (*args, *kwargs.values()))
        (theirs if is_list else mirrored(theirs))(*args, **kwargs)

    shuffle.__doc__ = theirs.__doc__
    return shuffle


class Generator(mirrored_class(np.random.Generator, __name__)):  # type: ignore[misc]
    """Like `numpy.random.Generator`."""

    shuffle = _shuffling(np.random.Generator.shuffle)

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (self.bit_generator,)


class RandomState(mirrored_class(np.random.RandomState, __name__)):  # type: ignore[misc]
    """Like `numpy.random.RandomState`."""

    shuffle = _shuffling(np.random.RandomState.shuffle)

    def __reduce__(self) -> tuple[Any, ...]:
        return RandomState, (self._bit_generator,), self.__getstate__()


def default_rng(seed: Any = None) -> Generator:
    """Like `numpy.random.default_rng`."""
    made = mirrored(np.random.default_rng)(seed)
    return made if isinstance(made, Generator) else Generator(made.bit_generator)


shuffle = _shuffling(np.random.shuffle)

mirror(np.random, globals())
