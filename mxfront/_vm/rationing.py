"""Which of ever new kinds of input get a program of their own, since making one costs many calls.

Calls are counted and not timed, so that a script takes the same course whenever it runs.
"""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

_FREE = 4  # The first keys, which need not wait. Few programs have more.
_PRICE = 256  # Of a further one, in the worth of the calls that have done without.
_CROWDED = 8  # How many times dearer it is if another must give way.
_REMEMBERED = 1024  # Keys that have come and got nothing.


class Rationed(Generic[T]):
    """A cache that makes a value only for a key that recurs, and seldom enough to repay it.

    Threads may race in it, which at worst makes a value twice.
    """

    def __init__(self, size: int) -> None:
        self.made: dict[Hashable, T] = {}
        self._size, self._credit = size, 0.0
        self._seen: set[int] = set()

    def earned(self, key: Hashable, make: Callable[[], T], worth: float) -> T | None:
        """Count a call with a key that is not in `made`, and make its value if it is time."""
        self._credit += worth
        if (count := len(self.made)) >= _FREE:
            price = _PRICE * (_CROWDED if count == self._size else 1)
            if self._credit < price or hash(key) not in self._seen:
                if len(self._seen) >= _REMEMBERED:
                    self._seen.clear()
                self._seen.add(hash(key))
                return None
        self._credit = 0
        return self.add(key, make())

    def add(self, key: Hashable, value: T) -> T:
        """Keep a value, in place of the oldest if need be, and return it."""
        self.made = dict([*self.made.items()][1 - self._size :]) | {key: value}
        return value
