"""The loader's workers: order, failures, random streams and clean ends."""

import contextlib
import gc
import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
import time
from multiprocessing.pool import ThreadPool

import numpy as np
import pytest
import threadpoolctl

import mxfront as mx
from mxfront.gluon.data import DataLoader, SimpleDataset
from mxfront.gluon.data.dataloader import _MultiWorkerIter, default_batchify_fn

both_kinds = pytest.mark.parametrize("thread_pool", [False, True])


def loader_of(fn, length=8, batch_size=2, num_workers=2, **options):
    dataset = SimpleDataset(range(length)).transform(fn)
    return DataLoader(dataset, batch_size, num_workers=num_workers, **options)


def values(batches):
    return [value for batch in batches for value in batch.asnumpy().tolist()]


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


@both_kinds
@pytest.mark.parametrize("auto_reload", [False, True])
def test_order_survives_slow_batches_and_abandoned_epochs(thread_pool, auto_reload):
    loader = loader_of(
        lambda x: time.sleep(0.02 * (x == 0)) or x, thread_pool=thread_pool, auto_reload=auto_reload
    )
    next(iter(loader))
    assert values(loader) == list(range(8))
    assert [values(pair) for pair in zip(loader, loader, strict=True)][-1] == [6, 7, 6, 7]


@both_kinds
def test_workers_load_ahead_but_no_further_than_prefetch(thread_pool):
    reads = multiprocessing.Value("i")

    def read(x):
        with reads.get_lock():
            reads.value += 1
        return x

    epoch = iter(loader_of(read, 50, 1, prefetch=3, thread_pool=thread_pool))
    assert eventually(lambda: reads.value == 3)
    time.sleep(0.03)
    assert reads.value == 3
    assert values(epoch) == list(range(50))


def test_batches_of_any_make_arrive_whole_and_writable():
    def batchify(samples):
        big = mx.nd.full((600, 1000), samples[0], ctx=mx.Context("cpu_shared", 0))
        return {"big": big, "empty": mx.nd.array(np.ones((0, 2))), "odd": np.eye(3)[::2], "b": b"x"}

    batch = list(loader_of(int, batchify_fn=batchify))[-1]
    batch["big"] += 1
    assert (batch["big"].asnumpy() == 7).all()
    assert batch["big"].context == mx.Context("cpu_shared", 0)
    assert (batch["empty"].shape, batch["b"]) == ((0, 2), b"x")
    np.testing.assert_array_equal(batch["odd"], np.eye(3)[::2])


def test_random_streams_differ_between_batches_and_follow_the_seed():
    def draw(_):
        return [mx.nd.random.uniform().asscalar(), np.random.rand(), random.random()]  # noqa: NPY002

    def two_epochs(seed, num_workers):
        for restart in (mx.random.seed, np.random.seed, random.seed):
            restart(seed)
        loader = loader_of(draw, num_workers=num_workers)
        return values(loader) + values(loader)

    first = two_epochs(1, 2)
    assert first == two_epochs(1, 3)
    assert len(np.unique(first + two_epochs(2, 2))) == 2 * 16 * 3


@pytest.mark.parametrize("bits", [np.random.MT19937, np.random.PCG64])
def test_each_new_loader_draws_new_numbers_and_each_seed_repeats_them(bits):
    def draw(_):
        return [mx.nd.random.uniform().asscalar(), np.random.rand(), random.random()]  # noqa: NPY002

    def two_loaders(restart):
        restart(1)
        return np.array([values(loader_of(draw, num_workers=2)) for _ in range(2)]).reshape(-1, 3)

    usual = np.random.get_bit_generator()
    np.random.set_bit_generator(bits())
    try:
        for column, restart in enumerate((mx.random.seed, np.random.seed, random.seed)):
            first, second = (two_loaders(restart)[:, column] for _ in range(2))
            assert first.tolist() == second.tolist()
            assert len(set(first)) == len(first)
    finally:
        np.random.set_bit_generator(usual)


@pytest.mark.parametrize("drawn", [0, 1, 311, 312])
def test_workers_leave_numpys_stream_as_it_is(drawn):
    np.random.seed(5)  # noqa: NPY002
    np.random.rand(drawn)  # noqa: NPY002
    values(loader_of(float, num_workers=1))
    expected = np.random.RandomState(5).rand(drawn + 1000)[drawn:]
    np.testing.assert_array_equal(np.random.rand(1000), expected)  # noqa: NPY002


@both_kinds
@pytest.mark.parametrize("kind", [KeyError, TimeoutError, EOFError])
def test_an_exception_arrives_with_its_traceback(thread_pool, kind):
    def faulty(x):
        if x == 2:
            raise kind("sample two")
        return x

    epoch = iter(loader_of(faulty, thread_pool=thread_pool))
    next(epoch)
    with pytest.raises(kind, match="sample two") as caught:
        next(epoch)
    assert "faulty" in str(caught.getrepr(style="native"))
    assert values(epoch) == [4, 5, 6, 7]


def test_what_cannot_be_pickled_is_reported():
    class Local(Exception):
        pass

    def faulty(_):
        raise Local("no good")

    with pytest.raises(RuntimeError, match="Local: no good"):
        list(loader_of(faulty))
    with pytest.raises(TypeError, match="pickle"):
        list(loader_of(int, batchify_fn=lambda _: threading.Lock()))


@pytest.mark.parametrize("num_workers", [0, 1])
def test_stop_iteration_does_not_pass_for_the_end(num_workers):
    with pytest.raises(RuntimeError, match="StopIteration"):
        list(loader_of(lambda _: next(iter(())), num_workers=num_workers))


@pytest.mark.parametrize(
    ("die", "cause"),
    [
        (lambda: os._exit(3), "exited with status 3"),
        (lambda: sys.exit(4), "exited with status 4"),
        (lambda: signal.raise_signal(signal.SIGKILL), "SIGKILL"),
        (lambda: signal.raise_signal(signal.SIGTERM), "signal 15"),
    ],
)
def test_a_death_is_reported_and_the_next_epoch_has_new_workers(die, cause):
    doomed = [3]
    loader = loader_of(lambda x: die() if x in doomed else x)
    with pytest.raises(RuntimeError, match=cause):
        list(loader)
    doomed.clear()
    assert values(loader) == list(range(8))


@both_kinds
def test_a_hung_worker_times_out(thread_pool):
    release = threading.Event()
    loader = loader_of(lambda x: release.wait(60) and x, timeout=0.05, thread_pool=thread_pool)
    with pytest.raises(multiprocessing.TimeoutError, match="batch 0"):
        list(loader)
    release.set()
    loader._timeout = 60
    assert values(loader) == list(range(8))


@both_kinds
def test_nothing_outlives_a_loader(thread_pool):
    def in_use():
        descriptors = os.listdir("/dev/fd")
        return {*multiprocessing.active_children(), *threading.enumerate(), *descriptors}

    before = in_use()
    for _ in range(3):
        next(iter(loader_of(int, 100, thread_pool=thread_pool)))
        with contextlib.suppress(ZeroDivisionError):
            list(loader_of(lambda x: 1 / x, thread_pool=thread_pool))
    assert eventually(lambda: len(in_use()) <= len(before))


def test_a_loader_works_in_the_worker_of_another():
    inner = loader_of(int, thread_pool=True)
    assert values(loader_of(lambda _: sum(values(inner)), 2)) == [28, 28]
    assert values(inner) == list(range(8))


PROGRAM = """
import os, sys, time
import mxfront as mx

def heavy(_):
    square = mx.nd.ones((300, 300))
    resized = mx.nd.image.resize(mx.nd.ones((600, 600, 3)), size=900)
    return (mx.nd.dot(square, square)[0, 0] + resized[0, 0, 0]).asscalar()

heavy(0)  # BLAS and OpenCV start their threads before the fork.
numbers = mx.gluon.data.SimpleDataset(range(4))
dataset = numbers.transform(lambda x: time.sleep(60) if x else heavy(x))
epoch = iter(mx.gluon.data.DataLoader(dataset, 1, num_workers=2, timeout=30))
print(next(epoch).asscalar(), flush=True)
if sys.argv[1] == "kill":
    os.kill(os.getpid(), 9)
"""


@pytest.mark.parametrize(("ending", "status"), [("exit", 0), ("kill", -signal.SIGKILL)])
def test_forking_after_kernels_is_safe_and_busy_workers_end_with_the_parent(ending, status):
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "2"}
    # The pipes close only when the workers, which inherit them, have gone too.
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, ending],
        capture_output=True,
        text=True,
        timeout=40,
        env=environment,
        check=False,
    )
    assert (done.returncode, done.stdout, done.stderr) == (status, "301.0\n", "")


def test_the_iterator_that_libraries_subclass_takes_a_standard_pool():
    def pickled(indices, batchify_fn, _):
        return pickle.dumps(batchify_fn(indices))

    with contextlib.closing(ThreadPool(2)) as pool:
        batches = _MultiWorkerIter(pool, default_batchify_fn, [[1, 2], [3]], worker_fn=pickled)
        assert values(batches) == [1, 2, 3]
    pool.join()


@both_kinds
def test_a_worker_takes_one_core_and_the_program_keeps_its_own(thread_pool):
    cv2 = pytest.importorskip("cv2")
    apis = {"mxfront"} if thread_pool else {"mxfront", "blas"}

    def counts():
        pools = threadpoolctl.threadpool_info()
        return [cv2.getNumThreads(), *(x["num_threads"] for x in pools if x["user_api"] in apis)]

    def most_threads(_):
        threadpoolctl.threadpool_limits(1, "openmp").restore_original_limits()  # It sets them all.
        return max(counts())

    gc.collect()  # Earlier tests' loaders.
    with threadpoolctl.threadpool_limits(3, "mxfront"):
        before = counts()
        assert values(loader_of(most_threads)) == [1] * 8
        assert eventually(lambda: counts() == before)
