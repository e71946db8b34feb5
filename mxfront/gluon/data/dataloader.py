"""The loader, which delivers a dataset in batches, and may have workers load them ahead."""

import hashlib
import multiprocessing
import pickle
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from multiprocessing.reduction import ForkingPickler as ForkingPickler
from typing import Any, Self

import numpy as np

from mxfront import ndarray as nd
from mxfront._core.devices import Context, cpu_pinned
from mxfront._core.dialects import in_mode, like
from mxfront._ops import random_state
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


Batchify = Callable[[list[Any]], Any]
Seeds = tuple[int, int, int]  # For mx.random, `random` and NumPy.


def default_batchify_fn(data: Sequence[Any]) -> Any:
    """Stack samples along a new first axis. Tuples give a list, with a batch for each field."""
    return _stack(data, None)


def default_mp_batchify_fn(data: Sequence[Any]) -> Any:
    """Like `default_batchify_fn`, with the arrays on the context `cpu_shared(0)`."""
    return _stack(data, Context("cpu_shared", 0))


def _stack(samples: Sequence[Any], ctx: Context | None) -> Any:
    first = samples[0]
    if isinstance(first, tuple):
        return [_stack(field, ctx) for field in zip(*samples, strict=True)]
    if isinstance(first, nd.NDArray):
        out = nd.empty((len(samples), *first.shape), ctx, first.dtype) if ctx else None
        return in_mode(like(nd.stack(*samples, out=out), first))
    values = np.asarray(samples)
    if values.dtype.kind not in "biuf":
        raise TypeError(
            f"cannot stack samples of type {type(first).__name__} into an array: "
            "give the DataLoader a batchify_fn"
        )
    return in_mode(nd.array(values, ctx, values.dtype))


def _as_in_context(data: Any, ctx: Context) -> Any:
    """Move the arrays in nested lists and tuples to `ctx`. Tuples become lists."""
    if isinstance(data, list | tuple):
        return [_as_in_context(part, ctx) for part in data]
    return data.as_in_context(ctx) if isinstance(data, nd.NDArray) else data


def _load(indices: Iterable[Any], batchify_fn: Batchify, dataset: Samples) -> Any:
    """Read the samples at `indices`, and make them a batch."""
    try:
        return batchify_fn([dataset[index] for index in indices])
    except StopIteration as error:  # It would pass for the end of the epoch.
        raise RuntimeError("loading a batch raised StopIteration") from error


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
        job = partial(_load_seeded, self._batchify_fn, self._dataset)
        if is_np_array():  # The mode belongs to a thread, so workers have to be told.
            job = use_np(job)
        self._worker_pool = Pool(job, self._num_workers, threads=self._thread_pool)

    def _start_epoch(self) -> Iterator[Any]:
        if not self._num_workers:
            return self._load_here()
        if not self._worker_pool.healthy:
            self._start_workers()
        return _Epoch(
            self._worker_pool,
            self._batch_sampler,
            None if self._thread_pool else _epoch_seeds(),
            pin_memory=self._pin_memory,
            pin_device_id=self._pin_device_id,
            prefetch=self._prefetch,
            timeout=self._timeout,
        )

    def _load_here(self) -> Iterator[Any]:
        pinned = cpu_pinned(self._pin_device_id)
        for indices in self._batch_sampler:
            batch = _load(indices, self._batchify_fn, self._dataset)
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


class _MultiWorkerIter:
    """Batches in order, from a `multiprocessing` pool whose `worker_fn` returns them pickled.

    GluonCV subclasses this, so the arguments, `_push_next` and the attributes that it needs have
    MXNet's names. With a `dataset`, the pool is one of threads, and nothing is pickled.
    """

    def __init__(
        self,
        worker_pool: Any,
        batchify_fn: Batchify | None,
        batch_sampler: Sampler,
        pin_memory: bool = False,
        pin_device_id: int = 0,
        worker_fn: Callable[..., Any] = _load,
        prefetch: int = 0,
        dataset: Samples | None = None,
        data_loader: object = None,
        timeout: float | None = 120,
    ) -> None:
        self._data_buffer: dict[int, Any] = {}
        self._sent_idx = self._rcvd_idx = 0
        self._worker_pool, self._worker_fn, self._timeout = worker_pool, worker_fn, timeout
        self._dataset, self._batchify_fn = dataset, batchify_fn
        self._pin_memory, self._pin_device_id = pin_memory, pin_device_id
        self._data_loader = data_loader  # Its end may be the end of the pool.
        self._batch_sampler, self._iter = batch_sampler, iter(batch_sampler)
        for _ in range(prefetch):
            self._push_next()

    def __len__(self) -> int:
        return len(self._batch_sampler)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        self._push_next()
        if not self._data_buffer:
            raise StopIteration
        self._rcvd_idx += 1
        batch = self._collect(self._data_buffer.pop(self._rcvd_idx - 1))
        return _as_in_context(batch, cpu_pinned(self._pin_device_id)) if self._pin_memory else batch

    def next(self) -> Any:
        return next(self)

    def _push_next(self) -> None:
        if (indices := next(self._iter, None)) is not None:
            self._data_buffer[self._sent_idx] = self._submit(indices)
            self._sent_idx += 1

    def _submit(self, indices: Iterable[int]) -> Any:
        arguments = indices, self._batchify_fn, self._dataset
        return self._worker_pool.apply_async(self._worker_fn, arguments)

    def _collect(self, pending: Any) -> Any:
        result = pending.get(self._timeout)
        return pickle.loads(result) if self._dataset is None else result


class _Epoch(_MultiWorkerIter):
    """Batches in order, from a `Pool` whose job is `_load_seeded`."""

    def __init__(
        self, pool: Pool, batch_sampler: Sampler, seeds: Seeds | None, **options: Any
    ) -> None:
        self._seeds = seeds
        super().__init__(pool, None, batch_sampler, **options)

    def _submit(self, indices: Iterable[int]) -> Any:
        return self._worker_pool.submit((indices, self._seeds, self._sent_idx))

    def _collect(self, pending: Any) -> Any:
        try:
            pending.exception(self._timeout)  # Only waits: a job's own TimeoutError is not ours.
        except TimeoutError:
            self._worker_pool.stuck = True
            raise multiprocessing.TimeoutError(
                f"DataLoader: batch {self._rcvd_idx - 1} did not come in {self._timeout} seconds. "
                "If loading is that slow, pass a larger `timeout`"
            ) from None
        try:
            return pending.result()
        finally:
            del pending  # An exception's traceback would hold its future, and so the pool.

    def __del__(self) -> None:
        for pending in self._data_buffer.values():
            pending.cancel()


def _epoch_seeds() -> Seeds:
    """Derive an epoch's seeds, each from the parent's stream of the same kind."""
    return int(random_state.generator().integers(2**62)), random.getrandbits(62), _numpy_seed()


def _numpy_seed() -> int:
    """Return a new seed from NumPy's stream, whose later shuffles stay those of MXNet.

    So nothing may be drawn. The seeds are counted instead, in the low 31 bits of the Mersenne
    Twister's first word, which it never reads again. Seeding NumPy thus restarts the count.
    """
    stream = np.random.mtrand.get_bit_generator()
    with stream.lock:
        state: Any = stream.state
        if state["bit_generator"] == "MT19937" and state["state"]["pos"]:
            words = state["state"]["key"]
            words[0] = int(words[0]) & 2**31 | (int(words[0]) + 1) % 2**31
            stream.state = state
            digest = hashlib.sha256(words.tobytes() + str(state["state"]["pos"]).encode()).digest()
            return int.from_bytes(digest[:8])
    return int(stream.random_raw())


def _load_seeded(
    batchify_fn: Batchify, dataset: Samples, task: tuple[Iterable[Any], Seeds | None, int]
) -> Any:
    """Load one batch, with random streams that do not depend on which worker got it."""
    indices, seeds, number = task
    if seeds:
        for_mx, for_python, for_numpy = (
            int(np.random.SeedSequence([seed, number]).generate_state(1, np.uint64)[0])
            for seed in seeds
        )
        random_state.seed(for_mx)
        random.seed(for_python)
        np.random.seed(divmod(for_numpy, 2**32))  # noqa: NPY002
    return _load(indices, batchify_fn, dataset)
