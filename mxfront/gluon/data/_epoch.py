"""One pass over a dataset, with workers that load batches ahead of their use."""

import hashlib
import multiprocessing
import pickle
import random
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np

from mxfront._core.devices import cpu_pinned
from mxfront._ops import random_state
from mxfront.gluon.data._batches import Batchify, _as_in_context, load
from mxfront.gluon.data._workers import Pool
from mxfront.gluon.data.sampler import Sampler, Samples

Seeds = tuple[int, int, int]  # For mx.random, `random` and NumPy.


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
        worker_fn: Callable[..., Any] = load,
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


class Epoch(_MultiWorkerIter):
    """Batches in order, from a `Pool` whose job is `load_seeded`."""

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


def epoch_seeds() -> Seeds:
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


def load_seeded(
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
    return load(indices, batchify_fn, dataset)
