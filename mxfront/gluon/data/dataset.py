"""Datasets: numbered samples, and lazy views that change or select them."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from mxfront import recordio
from mxfront._formats.files import StrPath, local
from mxfront.gluon.data.sampler import FilterSampler, Sampler, Samples
from mxfront.ndarray import NDArray

__all__ = ["ArrayDataset", "Dataset", "RecordFileDataset", "SimpleDataset"]


class Dataset:
    """Samples by number. A subclass defines `__getitem__` and `__len__`."""

    def __getitem__(self, idx: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __getitem__")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __len__")

    def filter(self, fn: Callable[[Any], Any]) -> "Dataset":
        """Return the samples for which `fn(sample)` is true."""
        return self.sample(FilterSampler(fn, self))

    def shard(self, num_shards: int, index: int) -> "Dataset":
        """Return one of `num_shards` consecutive parts. The first ones hold any extra samples."""
        if not 0 <= index < num_shards:
            raise AssertionError(f"shard: there is no part {index} among {num_shards}")
        size, extra = divmod(len(self), num_shards)
        start, stop = (part * size + min(part, extra) for part in (index, index + 1))
        return _Selection(self, range(start, stop))

    def take(self, count: int | None) -> "Dataset":
        """Return the first `count` samples, or all of them for None."""
        if count is not None and count < 0:
            raise ValueError(f"take: the count cannot be negative, got {count}")
        return _Selection(self, range(len(self))[:count])

    def sample(self, sampler: Sampler) -> "Dataset":
        """Return the samples that one epoch of `sampler` names, in its order."""
        if not isinstance(sampler, Sampler):
            raise TypeError(f"sample: expected a Sampler, got {type(sampler).__name__}")
        return _Selection(self, list(iter(sampler)))

    def transform(self, fn: Callable[..., Any], lazy: bool = True) -> "Dataset":
        """Return `fn` of each sample; a tuple is spread over its arguments.

        A lazy dataset calls `fn` at every read. Otherwise all results are computed now, and kept.
        """
        view = _LazyTransformDataset(self, fn)
        return view if lazy else SimpleDataset([view[index] for index in range(len(view))])

    def transform_first(self, fn: Callable[[Any], Any], lazy: bool = True) -> "Dataset":
        """Like `transform`, but `fn` gets and replaces only the first field of each sample."""
        return self.transform(partial(_on_first, fn), lazy)


def _on_first(fn: Callable[[Any], Any], first: Any, *rest: Any) -> Any:
    return (fn(first), *rest) if rest else fn(first)


class SimpleDataset(Dataset):
    """The items of a list, an array, or anything else with a length and indexing."""

    def __init__(self, data: Samples) -> None:
        self._data = data

    def __getitem__(self, idx: int) -> Any:
        return self._data[idx]

    def __len__(self) -> int:
        return len(self._data)


class _LazyTransformDataset(SimpleDataset):
    def __init__(self, data: Dataset, fn: Callable[..., Any]) -> None:
        super().__init__(data)
        self._fn = fn

    def __getitem__(self, idx: int) -> Any:
        sample = self._data[idx]
        return self._fn(*sample) if isinstance(sample, tuple) else self._fn(sample)


class _Selection(Dataset):
    def __init__(self, dataset: Dataset, indices: Sequence[int]) -> None:
        self._dataset, self._indices = dataset, indices

    def __getitem__(self, idx: int) -> Any:
        return self._dataset[self._indices[idx]]

    def __len__(self) -> int:
        return len(self._indices)


class ArrayDataset(Dataset):
    """Columns of equal length, read side by side: a sample is a tuple, or one column's item."""

    def __init__(self, *args: Samples) -> None:
        lengths = [len(column) for column in args]
        if len(set(lengths)) != 1:
            raise AssertionError(f"ArrayDataset: expected arrays of one length, got {lengths}")
        self._length = lengths[0]
        # A vector's items become scalars, so that a batch of labels has one axis, not two.
        self._data = [
            column.asnumpy() if isinstance(column, NDArray) and column.ndim == 1 else column
            for column in args
        ]

    def __getitem__(self, idx: int) -> Any:
        fields = [column[idx] for column in self._data]
        return tuple(fields) if len(fields) > 1 else fields[0]

    def __len__(self) -> int:
        return self._length


class RecordFileDataset(Dataset):
    """The records of a `.rec` file, as bytes, in the order of the `.idx` file beside it."""

    def __init__(self, filename: StrPath) -> None:
        self.filename = filename
        self.idx_file = str(Path(local(filename)).with_suffix(".idx"))
        self._record = recordio.MXIndexedRecordIO(self.idx_file, os.fspath(filename), "r")

    def __getitem__(self, idx: int) -> Any:
        return self._record.read_idx(self._record.keys[idx])

    def __len__(self) -> int:
        return len(self._record.keys)
