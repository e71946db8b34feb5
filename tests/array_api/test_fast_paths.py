"""The accelerator's fast paths give what NumPy gives, and leave no memory lent or overwritten."""

import gc
import operator
import os
import platform
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api as xp
from tests.array_api import seeded_calls

LARGE = 1 << 17  # Elements of float64, enough for threads and for the reuse of temporaries.


@pytest.mark.parametrize("first", range(0, 1200, 200))
def test_seeded_calls(first):
    for seed in range(first, first + 200):
        seeded_calls.check(seed, largest=100_000)


@pytest.mark.parametrize("axis", [None, 0, 1, (0, 2)])
@pytest.mark.parametrize("shape", [(40_000, 2, 3), (2, 3, 40_000), (70, 60, 50)])
def test_large_sums_are_as_exact_as_numpys(shape, axis):
    values = np.random.default_rng(0).random(shape)
    exact = values.astype(np.longdouble).sum(axis).astype(float)
    np.testing.assert_allclose(xp.array(values).sum(axis), exact, rtol=1e-13)


@pytest.mark.parametrize("name", ["isnan", "isinf", "isfinite", "signbit", "negative"])
def test_no_loop_of_numpys_writes_with_gaps(name):
    values = np.random.default_rng(0).choice([np.nan, -np.inf, -1, 2], (300, 4, 8))
    values = np.arange(values.size).reshape(values.shape) if name == "negative" else values
    for key in (np.s_[:, :2, :3], np.s_[:, 0, 0], np.s_[..., 0]):
        expected = getattr(np, name)(values[key].copy())
        np.testing.assert_array_equal(getattr(xp, name)(xp.array(values)[key]), expected)


def test_a_fault_on_any_thread_is_reported():
    for place in (0, LARGE // 2, LARGE - 1):
        x = xp.ones(LARGE)
        x[place] = -1
        with xp.errstate(invalid="raise"), pytest.raises(FloatingPointError, match="in sqrt"):
            xp.sqrt(x)


@pytest.mark.skipif(
    mx.accelerators()["numeric"] != "cython"
    or platform.libc_ver()[0] != "glibc"
    or "asan" in os.environ.get("LD_PRELOAD", ""),
    reason="only the compiled module can tell a temporary, by glibc's own backtrace",
)
def test_a_temporary_is_reused():
    made = []

    def temporary():
        x = xp.ones(LARGE)
        made.append(weakref.ref(x))
        return x

    left, right = temporary() + 1, 5 - temporary()
    assert made[0]() is left
    assert made[1]() is right
    assert (left.min(), left.max(), right.min(), right.max()) == (2, 2, 4, 4)


def in_object_array(x):
    holder = np.empty(1, object)
    holder[0] = x
    return holder


@pytest.mark.parametrize(
    ("hold", "add", "find"),
    [
        (lambda x: [x], lambda h: h[0] + 1, lambda h: h[0]),
        (lambda x: [x], sum, lambda h: h[0]),
        (lambda x: (x, 1), lambda h: operator.add(*h), lambda h: h[0]),
        (lambda x: partial(operator.add, x), lambda h: h(1), lambda h: h.args[0]),
        (lambda x: x.__add__, lambda h: h(1), lambda h: h.__self__),
        (lambda x: SimpleNamespace(x=x), lambda h: h.x + 1, lambda h: h.x),
        (in_object_array, lambda h: h + 1, lambda h: h[0]),
        (lambda x: x, lambda h: h[...] + 1, lambda h: h),
        (lambda x: x, lambda h: h.detach() + 1, lambda h: h),
        (np.array, lambda h: xp.asarray(h) + 1, lambda h: h),
        (lambda x: [x], lambda h: (h.append(np.asarray(h[0])) or h.pop(0)) + 1, lambda h: h[0]),
        (lambda x: [x], lambda h: (h.append(h[0][1:]) or h.pop(0)) + 1, lambda h: h[0]),
    ],
)
def test_memory_that_is_still_reachable_is_never_reused(hold, add, find):
    holder = hold(xp.ones(LARGE))
    add(holder)
    assert find(holder).max() == 1


CALLS = """
xp.sort(x); xp.split(x, 2); x.view(int); x.flat[1:]; x.ctypes.data; xp.add.reduce(x); xp.flip(x)
xp.cumsum(x, out=x); x.fill(1); x.reshape(5); x[[9]]; xp.concatenate([x, [x]]); x.data; str(x)
xp.ma.array(x).sum(); x.astype(str); xp.sum(x, where=x > 1); xp.r_[x, 1]; x.__setitem__(7, x)
"""


@pytest.mark.parametrize("call", CALLS.strip().replace("\n", "; ").split("; "))
def test_loans_end_with_the_call_even_if_it_fails(call):
    x = xp.arange(4.0)
    scope = {"x": x, "xp": xp}
    before = sys.getrefcount(x)
    try:
        eval(call, scope)
    except (IndexError, ValueError):
        gc.collect(0)
    assert (x._storage.exports, sys.getrefcount(x)) == (0, before)


def test_a_loan_lasts_as_long_as_what_numpy_built_on_it():
    x = xp.arange(4.0)
    storage, masked = x._storage, xp.ma.array(x)
    del x
    assert (storage.exports, masked.sum()) == (1, 6)
    del masked
    assert storage.exports == 0


def test_a_list_that_holds_itself_is_refused_at_once():
    loop = [xp.ones(1)]
    loop += [loop, loop]
    with pytest.raises(TypeError):
        xp.zeros(loop)


@pytest.mark.parametrize("size", [10, LARGE])
def test_threads_lose_no_write(size):
    total, parts = xp.zeros(size), xp.zeros((4, size))

    def work(row):
        for _ in range(10):
            total.__iadd__(xp.sqrt(xp.ones(size)))
            parts[row] += total.min() > 0

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert (total.min(), total.max(), parts.min(), parts.max()) == (40, 40, 10, 10)
