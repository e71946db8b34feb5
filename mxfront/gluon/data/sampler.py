"""Samplers choose which samples an epoch reads, and in what order."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, Protocol

import numpy as np

__all__ = ["BatchSampler", "FilterSampler", "RandomSampler", "Sampler", "SequentialSampler"]


class Samples(Protocol):
    """A dataset, a list, an array, or anything else with a length and items by number."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Any: ...


class Sampler:
    """An iterable of indices that knows its length. Each iteration is one epoch."""

    def __iter__(self) -> Iterator[Any]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __len__")


class SequentialSampler(Sampler):
    """Counts `length` indices upwards from `start`."""

    def __init__(self, length: int, start: int = 0) -> None:
        self._length, self._start = length, start

    def __iter__(self) -> Iterator[int]:
        yield from range(self._start, self._start + self._length)

    def __len__(self) -> int:
        return self._length


class RandomSampler(Sampler):
    """Gives each index below `length` once, in an order drawn from NumPy's global stream."""

    def __init__(self, length: int) -> None:
        self._length = length

    def __iter__(self) -> Iterator[int]:
        order: list[int] = np.random.permutation(self._length).tolist()  # noqa: NPY002
        return iter(order)

    def __len__(self) -> int:
        return self._length


class FilterSampler(Sampler):
    """Gives the indices of the samples that `fn` accepts. It reads `dataset` once, at the start."""

    def __init__(self, fn: Callable[[Any], Any], dataset: Samples) -> None:
        self._indices = [index for index in range(len(dataset)) if fn(dataset[index])]

    def __iter__(self) -> Iterator[int]:
        return iter(self._indices)

    def __len__(self) -> int:
        return len(self._indices)


class BatchSampler(Sampler):
    """Groups the indices of `sampler` into lists of `batch_size`.

    `last_batch` decides the fate of a short final list: "keep" gives it, "discard" drops it, and
    "rollover" puts its indices at the front of the next epoch.
    """

    def __init__(self, sampler: Sampler, batch_size: int, last_batch: str = "keep") -> None:
        if last_batch not in ("keep", "discard", "rollover"):
            raise ValueError(f"last_batch: expected keep, discard or rollover, got {last_batch!r}")
        if batch_size < 1 or batch_size % 1:
            raise ValueError(f"batch_size: expected a positive whole number, got {batch_size}")
        self._sampler, self._batch_size, self._last_batch = sampler, int(batch_size), last_batch
        self._carried: list[Any] = []

    def __iter__(self) -> Iterator[list[Any]]:
        indices = chain(self._carried, self._sampler)
        self._carried = []
        while len(batch := list(islice(indices, self._batch_size))) == self._batch_size:
            yield batch
        if self._last_batch == "rollover":
            self._carried += batch
        elif batch and self._last_batch == "keep":
            yield batch

    def __len__(self) -> int:
        full, rest = divmod(len(self._carried) + len(self._sampler), self._batch_size)
        return full + (rest > 0 and self._last_batch == "keep")
