"""The loader, which delivers a dataset in batches."""

from collections.abc import Iterator
from functools import partial
from multiprocessing.reduction import ForkingPickler as ForkingPickler
from typing import Any

from mxfront._core import pickling as _pickling
from mxfront._core.devices import cpu_pinned
from mxfront.gluon.data._batches import (
    Batchify,
    _as_in_context,
    default_batchify_fn,
    default_mp_batchify_fn,
    load,
)
from mxfront.gluon.data._epoch import Epoch, epoch_seeds, load_seeded
from mxfront.gluon.data._epoch import _MultiWorkerIter as _MultiWorkerIter
from mxfront.gluon.data._workers import Pool
from mxfront.gluon.data.sampler import (
    BatchSampler,
    RandomSampler,
    Sampler,
    Samples,
    SequentialSampler,
)
from mxfront.util import is_np_array, use_np

__all__ = ["DataLoader", "DataLoaderV1", "default_batchify_fn", "default_mp_batchify_fn"]


class DataLoader:
    """Gives the batches of `dataset`, one epoch for each iteration.

    `batch_sampler` lists the indices of each batch. Without one, those of `sampler` (by default all
    of them, in random order if `shuffle`) are grouped by `batch_size` and `last_batch`, as in
    `BatchSampler`. `batchify_fn` turns a list of samples into a batch.

    `num_workers` processes, or threads if `thread_pool`, load up to `prefetch` batches ahead (by
    default two each). Batches keep their order, and each must come within `timeout` seconds. With
    `auto_reload`, workers start on an epoch before it is asked for.
    """

    def __init__(
        self,
        dataset: Samples,
        batch_size: int | None = None,
        shuffle: bool = False,
        sampler: Sampler | None = None,
        last_batch: str | None = None,
        batch_sampler: Sampler | None = None,
        batchify_fn: Batchify | None = None,
        num_workers: int = 0,
        pin_memory: bool = False,
        pin_device_id: int = 0,
        prefetch: int | None = None,
        thread_pool: bool = False,
        timeout: float | None = 120,
        auto_reload: bool = False,
    ) -> None:
        self._worker_pool: Any = None
        self._iter: Iterator[Any] | None = None
        if timeout is not None and timeout <= 0:
            raise AssertionError(f"timeout: expected a positive number of seconds, got {timeout}")
        if batch_sampler is None:
            batch_sampler = _batch_sampler(dataset, batch_size, shuffle, sampler, last_batch)
        elif shuffle or any(given is not None for given in (batch_size, sampler, last_batch)):
            raise ValueError("a batch_sampler replaces batch_size, shuffle, sampler and last_batch")
        if batchify_fn is None:
            batchify_fn = default_mp_batchify_fn if num_workers > 0 else default_batchify_fn
        self._dataset, self._batch_sampler, self._batchify_fn = dataset, batch_sampler, batchify_fn
        self._pin_memory, self._pin_device_id = pin_memory, pin_device_id
        self._num_workers, self._thread_pool = max(num_workers, 0), thread_pool
        self._prefetch = 2 * self._num_workers if prefetch is None else int(prefetch)
        self._timeout, self.auto_reload = timeout, auto_reload
        if self._num_workers:
            self._start_workers()
        if auto_reload:
            self.refresh()

    def __len__(self) -> int:
        return len(self._batch_sampler)

    def __iter__(self) -> Iterator[Any]:
        epoch = self._start_epoch() if self._iter is None else self._iter
        self._iter = self._start_epoch() if self.auto_reload else None
        return epoch

    def refresh(self) -> None:
        """Start loading the next epoch now, in place of any that was started ahead."""
        self._iter = self._start_epoch()

    def clean(self) -> None:
        """Drop the epoch that was started ahead, if there is one."""
        self._iter = None

    def _start_workers(self) -> None:
        job = partial(load_seeded, self._batchify_fn, self._dataset)
        if is_np_array():  # The mode belongs to a thread, so workers have to be told.
            job = use_np(job)
        self._worker_pool = Pool(job, self._num_workers, threads=self._thread_pool)

    def _start_epoch(self) -> Iterator[Any]:
        if not self._num_workers:
            return self._load_here()
        if not self._worker_pool.healthy:
            self._start_workers()
        return Epoch(
            self._worker_pool,
            self._batch_sampler,
            None if self._thread_pool else epoch_seeds(),
            pin_memory=self._pin_memory,
            pin_device_id=self._pin_device_id,
            prefetch=self._prefetch,
            timeout=self._timeout,
        )

    def _load_here(self) -> Iterator[Any]:
        pinned = cpu_pinned(self._pin_device_id)
        for indices in self._batch_sampler:
            batch = load(indices, self._batchify_fn, self._dataset)
            yield _as_in_context(batch, pinned) if self._pin_memory else batch


class DataLoaderV1(DataLoader):
    """The name of an older loader, whose arguments are the first ten of `DataLoader`."""


def _batch_sampler(
    dataset: Samples,
    batch_size: int | None,
    shuffle: bool,
    sampler: Sampler | None,
    last_batch: str | None,
) -> BatchSampler:
    if batch_size is None:
        raise ValueError("a DataLoader needs either a batch_size or a batch_sampler")
    if sampler is None:
        sampler = (RandomSampler if shuffle else SequentialSampler)(len(dataset))
    elif shuffle:
        raise ValueError("a sampler decides the order, so it cannot go with shuffle=True")
    return BatchSampler(sampler, batch_size, last_batch or "keep")


_pickling.publish(globals())
