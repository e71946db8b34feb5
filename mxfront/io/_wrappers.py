"""Iterators over other iterators."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from mxfront.io._protocol import BatchHolder, DataBatch, DataDesc, DataIter

Renames = Sequence[Mapping[str, str]] | None


def _next_or_none(iterator: DataIter) -> DataBatch | None:
    try:
        return iterator.next()
    except StopIteration:
        return None


class ResizeIter(BatchHolder):
    """Epochs of `size` batches from an iterator, which starts again whenever it ends.

    Without `reset_internal`, each epoch goes on where the last one stopped.
    """

    def __init__(self, data_iter: Any, size: int, reset_internal: bool = True) -> None:
        super().__init__(data_iter.batch_size)
        self.data_iter, self.size, self.reset_internal = data_iter, size, reset_internal
        self.provide_data, self.provide_label = data_iter.provide_data, data_iter.provide_label
        if hasattr(data_iter, "default_bucket_key"):
            self.default_bucket_key = data_iter.default_bucket_key
        self.cur = 0

    def reset(self) -> None:
        self.cur = 0
        if self.reset_internal:
            self.data_iter.reset()

    def _fetch(self) -> DataBatch | None:
        if self.cur == self.size:
            return None
        self.cur += 1
        if (batch := _next_or_none(self.data_iter)) is None:
            self.data_iter.reset()
            batch = _next_or_none(self.data_iter)
        return batch


class PrefetchingIter(BatchHolder):
    """Joins the batches of some iterators, each of which runs one batch ahead on a thread.

    `rename_data` and `rename_label` give a dict of new names for each iterator. What an iterator
    raises is raised here, in its batch's turn.
    """

    def __init__(self, iters: Any, rename_data: Renames = None, rename_label: Renames = None):
        self.iters = iters if isinstance(iters, list) else [iters]
        self.n_iter = len(self.iters)
        if not self.iters:
            raise AssertionError("expected at least one iterator")
        self.rename_data, self.rename_label = rename_data, rename_label
        super().__init__(self.provide_data[0][1][0])
        self._threads = ThreadPoolExecutor(self.n_iter, "mxfront-prefetch")
        self._process = os.getpid()
        self._coming = self._started()

    def _started(self) -> list[Future[Any]]:
        return [self._threads.submit(_next_or_none, iterator) for iterator in self.iters]

    def _arrived(self) -> list[Future[Any]]:
        if self._process != os.getpid():
            raise RuntimeError("a PrefetchingIter loses its threads in a fork: make it afterwards")
        wait(self._coming)
        return self._coming

    def _joined(self, attribute: str, renames: Renames) -> list[Any]:
        lists = [getattr(iterator, attribute) or [] for iterator in self.iters]
        if renames is None:
            return [entry for entries in lists for entry in entries]
        return [
            DataDesc(names[entry[0]], entry[1], getattr(entry, "dtype", np.float32))
            for names, entries in zip(renames, lists, strict=True)
            for entry in entries
        ]

    @property
    def provide_data(self) -> list[Any]:
        return self._joined("provide_data", self.rename_data)

    @property
    def provide_label(self) -> list[Any]:
        return self._joined("provide_label", self.rename_label)

    def reset(self) -> None:
        self._arrived()
        for iterator in self.iters:
            iterator.reset()
        self._coming = self._started()

    def _fetch(self) -> DataBatch | None:
        batches = [future.result() for future in self._arrived()]
        if all(batch is None for batch in batches):
            return None
        if any(batch is None or batch.pad != batches[0].pad for batch in batches):
            raise AssertionError("expected iterators with equal numbers of examples")
        joined = DataBatch(
            [array for batch in batches for array in batch.data],
            [array for batch in batches for array in batch.label or ()],
            batches[0].pad,
            batches[0].index,
            provide_data=self.provide_data,
            provide_label=self.provide_label,
        )
        self._coming = self._started()
        return joined
