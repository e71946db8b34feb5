"""The threads and the allocator behind the kernels."""

import gc
import os
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

import mxfront as mx
from tests.backends.support import COMPILED, kernels

compiled_only = pytest.mark.skipif(not COMPILED, reason="the kernels are not compiled")
STATM = Path("/proc/self/statm")


def test_empty_cache_leaves_live_arrays_alone():
    live = mx.nd.exp(mx.nd.zeros((300, 300)))
    mx.cpu().empty_cache()
    np.testing.assert_array_equal((live + live).asnumpy(), np.full((300, 300), 2))


@compiled_only
@pytest.mark.skipif(not STATM.exists(), reason="it reads Linux's count of resident pages")
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="nothing is pooled")
@pytest.mark.parametrize("count", [2, 200])
def test_empty_cache_gives_memory_back(count):
    def resident():
        return int(STATM.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    size = 80_000_000
    blocks = [kernels.empty((size // count // 4,)) for _ in range(count)]
    for block in blocks:
        block.fill(1)
    del blocks, block
    before = resident()
    mx.cpu().empty_cache()
    assert before - resident() > 0.8 * size
    assert kernels.free_kept() == 0


@compiled_only
def test_no_two_blocks_overlap():
    random, live = np.random.default_rng(0), {}
    for turn in range(3000):
        if (slot := int(random.integers(60))) in live:
            block, mark = live.pop(slot)
            assert (block[::509] == mark).all()
            assert block[-1] == mark
        else:
            block = kernels.empty((int(2 ** random.uniform(9, 25 if turn % 300 == 0 else 18)),))
            block[::509] = block[-1] = turn
            live[slot] = block, turn
        if turn % 700 == 0:
            kernels.free_kept()


@compiled_only
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="nothing is kept")
def test_only_a_reservation_keeps_more_than_is_usual():
    def kept_of_a_gigabyte():
        blocks = [kernels.empty((2**24,)) for _ in range(16)]
        del blocks
        return kernels.free_kept()

    gc.collect()  # Of compiled training steps, which have reservations too.
    usual = kept_of_a_gigabyte()
    reservation = kernels.Reservation(2**30)
    assert kept_of_a_gigabyte() >= 2**30 > 2 * usual
    del reservation
    assert kept_of_a_gigabyte() < 2**29


@compiled_only
@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="its malloc has locks too")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_beside_busy_threads_can_use_the_kernels():
    ones, done = np.ones((160, 160), np.float32), threading.Event()

    def work():
        right = (kernels.matmul(ones, ones) == 160).all()
        kernels.free_kept()
        return right

    def keep_busy():
        while not done.is_set():
            work()

    before = kernels.configure(threads=3)
    threads = [threading.Thread(target=keep_busy) for _ in range(2)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(20):
            if not (child := os.fork()):
                try:
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    signal.alarm(30)
                    os._exit(0 if work() else 1)
                finally:
                    os._exit(2)
            assert os.waitpid(child, 0)[1] == 0
    finally:
        done.set()
        for thread in threads:
            thread.join()
        kernels.configure(*before)
