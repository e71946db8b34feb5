"""`vmap` gives what a loop gives, also where the first two examples do not show a difference."""

# ruff: noqa: NPY002

import cProfile
import itertools
import os
import random
import sys
import time
import types
from functools import cache, partial

import numpy as np
import pytest
import scipy.stats

import mxfront as mx
from mxfront import array_api as xp
from mxfront import graph
from mxfront.graph import vmap
from tests.graph.derivatives import mapped


def far_away(value):
    for _ in range(2000):
        value = [value, *range(3)]
    return value


def unwrapped(value):
    while isinstance(value, list):
        value = value[0]
    return value


def in_a_module(value):
    module = types.ModuleType("settings")
    module.source = value
    return module


COINS = {
    "our generator": lambda: partial(xp.random.default_rng(0).binomial, 1, 0.9),
    "our global one": lambda: partial(xp.random.binomial, 1, 0.9),
    "an operator": lambda: lambda: int(mx.nd.random.uniform().item() < 0.9),
    "NumPy's generator": lambda: partial(np.random.default_rng(0).binomial, 1, 0.9),
    "NumPy's older kind": lambda: partial(np.random.RandomState(0).binomial, 1, 0.9),
    "NumPy's global one": lambda: lambda: np.random.binomial(1, 0.9),
    "a new one": lambda: lambda: np.random.default_rng().binomial(1, 0.9),
    "a spawned one": lambda: lambda r=np.random.default_rng(0): r.spawn(1)[0].binomial(1, 0.9),  # noqa: B008
    "a far one": lambda: partial(
        lambda held: unwrapped(held).binomial(1, 0.9), far_away(np.random.default_rng(0))
    ),
    "a module's": lambda: partial(
        lambda module: module.source.binomial(1, 0.9), in_a_module(np.random.default_rng(0))
    ),
    "SciPy's": lambda: lambda: int(scipy.stats.qmc.LatinHypercube(1).random()[0, 0] < 0.9),
    "Python's generator": lambda: partial(random.Random(0).choice, [0, *[1] * 9]),
    "Python's global one": lambda: lambda: int(random.random() < 0.9),
    "a new one of Python's": lambda: lambda: int(random.Random().random() < 0.9),
    "the system's": lambda: lambda: int(os.urandom(1)[0] < 230),
}


@pytest.mark.parametrize("name", COINS)
def test_each_example_tosses_its_own_coin(name):
    coin = COINS[name]()
    found, is_whole = mapped(lambda x: x * coin(), xp.ones(200))
    assert (set(found.tolist()), is_whole) == ({0, 1}, False)


CALLS = 0


def in_a_global():
    global CALLS
    CALLS = -1

    def count():
        global CALLS
        CALLS += 1
        return CALLS

    return count


def in_a_cell():
    calls = -1

    def count():
        nonlocal calls
        calls += 1
        return calls

    return count


def in_a_class():
    class Counter:
        calls = -1

        def count(self):
            type(self).calls += 1
            return self.calls

    return Counter().count


def in_an_element(calls):
    def count():
        calls[0] += 1
        return int(calls[0]) - 1

    return count


def in_a_graph_function():
    calls = []

    @graph.function
    def count():
        calls.append(0)
        return len(calls) - 1

    return count


COUNTERS = {
    "global": in_a_global,
    "cell": in_a_cell,
    "class": in_a_class,
    "graph function": in_a_graph_function,
    "list": lambda: in_an_element([0]),
    "dict": lambda: in_an_element({0: 0}),
    "bytes": lambda: in_an_element(bytearray(1)),
    "NumPy's array": lambda: in_an_element(np.zeros(1)),
    "a large one": lambda: in_an_element(np.zeros(600_000)[::-2]),
    "our array": lambda: in_an_element(xp.zeros(1)),
    "iterator": lambda: itertools.count().__next__,
    "generator": lambda: partial(next, (i for i in range(9))),
}


@pytest.mark.parametrize("name", COUNTERS)
def test_state_that_first_shows_at_the_third_example(name):
    count = COUNTERS[name]()
    assert vmap(lambda x: x * (count() // 2))(xp.ones(6)).tolist() == [0, 0, 1, 1, 2, 2]


def test_an_inner_map_does_not_hide_state_from_an_outer_one():
    count = in_a_cell()
    found = vmap(vmap(lambda x: x * (count() // 6)))(xp.ones((4, 3)))
    assert found.tolist() == [[0] * 3, [0] * 3, [1] * 3, [1] * 3]


def test_printing_and_clocks_make_a_loop(capsys):
    vmap(lambda x: print("called") or x)(xp.ones(5))
    assert capsys.readouterr().out == "called\n" * 5
    assert not mapped(lambda x: x * (time.time() > 0), xp.ones(5))[1]


class Model:
    def __init__(self):
        self.generator = np.random.default_rng(0)
        self.weight = xp.asarray(self.generator.normal(size=3))

    def predict(self, x):
        terms = []
        for power in range(2):
            terms.append(x**power * scale(power) * np.random.default_rng(1).integers(1, 2))  # noqa: PERF401
        return sum(terms) @ self.weight


@cache
def scale(power):
    return power + 1


def test_unused_generators_caches_and_local_changes_do_not_make_a_loop():
    model, batch = Model(), np.arange(12.0).reshape(4, 3)
    found, is_whole = mapped(model.predict, batch)
    np.testing.assert_allclose(found, (1 + 2 * batch) @ np.asarray(model.weight))
    assert is_whole
    assert mapped(vmap(xp.sin), batch)[1]


def test_a_profiler_goes_on_afterwards():
    with cProfile.Profile() as profiler:
        before = sys.getprofile()
        assert mapped(xp.sin, xp.ones(5))[1]
        assert sys.getprofile() is before
        far_away(0)
    assert far_away.__code__ in [each.code for each in profiler.getstats()]
