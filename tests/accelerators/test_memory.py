"""Lifetimes, leaks and sizes beyond 32 bits."""

import contextlib
import gc
import sys
import threading
import tracemalloc
import weakref

import numpy as np
import pytest

import mxfront as mx
from mxfront import autograd, nd, sym
from tests.ndarray.support import LARGE, assert_holds, ramp


@pytest.mark.parametrize("size", [8, LARGE])
@pytest.mark.parametrize("make", [nd.array, nd.from_numpy, lambda source: nd.array(source) + 0])
@pytest.mark.parametrize(
    "derive",
    [lambda x: x[1:], lambda x: x.reshape(2, -1)[1][1:], lambda x: x.T, np.asarray],
    ids=["slice", "view of a view", "transpose", "export"],
)
def test_a_view_outlives_its_source(derive, make, size):
    view = derive(make(ramp(size)))
    litter = [nd.full(size, -1) for _ in range(20)]  # takes over the memory, were it freed
    np.testing.assert_array_equal(np.asarray(view), derive(ramp(size)))
    del litter


def test_an_executor_outlives_its_symbol_and_the_outputs_their_executor():
    executor = (sym.var("x") * 2).bind(mx.cpu(), [nd.arange(8)])
    gc.collect()
    (result,) = executor.forward()
    del executor
    gc.collect()
    assert_holds(result + nd.zeros(8), ramp(8) * 2)


def test_arrays_above_two_to_the_31():
    # Zeroed pages cost nothing until they are touched, and this touches few.
    size = 2**32 + 2**16
    x = nd.zeros(size, dtype="int8")
    assert (x.size, x.shape, len(x)) == (size, (size,), size)
    x[2**31] = 1
    x[2**32 :] = 2
    x[-2:] += 1
    x[[2**31 + 1]] = 4
    assert_holds(x[:: 2**31], np.int8([0, 1, 2]))
    assert_holds(x[:: -(2**31) - 2**16 + 2], np.int8([3, 4]))
    assert_holds(x[nd.array([2**31, size - 1, -size], dtype="int64")], np.int8([1, 3, 0]))
    assert_holds(x[2**31 - 1 : 2**31 + 2] * 2, np.int8([0, 2, 8]))
    rows = x.reshape(-1, 2**16)
    assert rows.shape == (2**16 + 1, 2**16)
    rows[:: 2**15, 5] = nd.array([5, 6, 7])
    assert_holds(x[5 :: 2**31], np.int8([5, 6, 7]))
    assert_holds(rows[-1, -3:], np.int8([2, 3, 3]))
    assert x[1:].reshape(1, -1).shape == (1, size - 1)
    assert sym.var("x").flatten().infer_shape(x=(1, 2**16, 2**17))[1] == [(1, 2**33)]


def failing(function, *arguments):
    with contextlib.suppress(mx.MXNetError, IndexError, ValueError, TypeError):
        function(*arguments)
        pytest.fail("the call was meant to raise")


class Calls:
    """Rounds of calls that leave nothing behind, and the objects that they pass around."""

    def __init__(self):
        self.x, self.row, self.leaf = nd.ones((4, 3)), nd.ones(3), nd.ones(3)
        self.leaf.attach_grad()
        self.key, self.positions, self.scalar = np.s_[::2, 1:], np.array([2, 0]), 1.0 + 2**-20
        self.shape, self.variable = (6, -1), sym.var("x")
        self.executor = sym.relu(self.variable + 1).sum().bind(mx.cpu(), [self.x])

    def arrays(self):
        x, row, key, scalar = self.x, self.row, self.key, self.scalar
        x[1], x[1:3], x[1, 2], x[key], x[None, ...], x[self.positions], x[[1]]
        x[0], x[key], x[1, 1], x[self.positions] = row, scalar, scalar, row
        x.shape, x.dtype, x.size, x.ndim, len(x), x.T, x.reshape(self.shape), x.context
        x + x, x * scalar, scalar - x, x / row, x > row, -x, x.sum(), x.sum(axis=0), nd.relu(x)
        x *= row
        x.copy(), x.asnumpy(), row[0].asscalar(), next(iter(x))

    def errors(self):
        x = self.x
        failing(x.__getitem__, (9, 9))
        failing(x.__getitem__, (0, 0, self.positions))
        failing(x.__setitem__, self.key, self.row)
        failing(x.__add__, x.T)
        failing(x.reshape, (5, -1))
        failing(x.sum, self.shape)

    def tape(self):
        with autograd.record():
            y = nd.exp(self.leaf * self.scalar)[1:].sum()
            nd.exp(self.leaf)  # recorded, and never differentiated
        y.backward()

    def graphs(self):
        net = sym.FullyConnected(self.variable * self.scalar, num_hidden=2).reshape(self.shape)
        net.list_arguments(), net.attr_dict(), net.get_internals(), net.infer_shape(x=(3, 4))
        self.executor.forward()

    def references(self):
        held = [*vars(self).values(), nd.NDArray, sym.Symbol, np.float32, np.dtype("float32")]
        return np.array([sys.getrefcount(item) for item in (*held, None, ..., True, False)])


def repeat(function, count):
    for _ in range(count):
        function()
    gc.collect()


# A round of `arrays` makes 34 calls, so that 30,000 rounds make a million.
@pytest.mark.parametrize(
    ("kind", "rounds"), [("arrays", 30_000), ("errors", 2000), ("tape", 2000), ("graphs", 1000)]
)
def test_calls_leak_neither_memory_nor_references(kind, rounds):
    calls = Calls()
    one_round = getattr(calls, kind)
    repeat(one_round, 100)
    references, blocks = calls.references(), sys.getallocatedblocks()
    repeat(one_round, rounds)
    # A leak grows with the rounds; free lists and caches move these counts by a few.
    assert np.abs(calls.references() - references).max() < rounds / 10
    assert sys.getallocatedblocks() - blocks < rounds / 2
    tracemalloc.start()
    try:
        repeat(one_round, 100)
        traced = tracemalloc.get_traced_memory()[0]
        repeat(one_round, 500)
        assert tracemalloc.get_traced_memory()[0] - traced < 500 * 16
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("recorded", [False, True])
def test_large_results_are_freed_without_the_cycle_collector(recorded):
    source = np.ones(LARGE, "float32")
    before = sys.getrefcount(source)
    gc.disable()
    try:
        x = nd.from_numpy(source)
        if recorded:
            x.attach_grad()
            with autograd.record():
                x = nd.exp(x * x)
        x = x[1:].reshape(1, -1)
        x.sum()
        del x
        assert sys.getrefcount(source) == before
    finally:
        gc.enable()


def test_threads_keep_their_own_tapes_and_names():
    results = {}

    def work(factor):
        x = nd.ones(LARGE)
        x.attach_grad("add")
        for _ in range(50):
            with autograd.record():
                y = (x * factor)[::2].sum()
            y.backward()
            name = sym.relu(sym.var("x")).name
        results[factor] = x.grad[0].asscalar(), name

    threads = [threading.Thread(target=work, args=(factor,)) for factor in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {factor: (50 * factor, "relu49") for factor in range(4)}


class Keeping(autograd.Function):
    def forward(self, x):
        return x * 2

    def backward(self, grad):
        return grad * 2


class Annotated(nd.NDArray):
    """An array that can have attributes."""


def through_a_function(x):
    x.attach_grad()
    with autograd.record():
        function = Keeping()
        function.later = nd.exp(function(x * x)) + x


def through_the_buffer(x):
    buffer = nd.zeros_like(x)
    autograd.mark_variables(x, buffer)
    with autograd.record():
        buffer[:] = nd.exp(x * x)


def through_an_attribute_of_the_buffer(x):
    buffer = Annotated()
    buffer.__setstate__(nd.zeros_like(x).__getstate__())
    autograd.mark_variables(x, buffer)
    with autograd.record():
        buffer.result = nd.exp(x * x)


@pytest.mark.parametrize(
    "close", [through_a_function, through_the_buffer, through_an_attribute_of_the_buffer]
)
def test_a_cycle_through_the_tape_is_collected(close):
    x = nd.ones(3)
    memory = weakref.ref(x._storage)
    close(x)
    del x
    gc.collect()
    assert memory() is None


@pytest.mark.skipif(mx.accelerators()["dispatch"] != "cython", reason="Python cannot do this")
def test_the_collector_need_not_search_a_plain_tape():
    y = x = nd.ones(3)
    x.attach_grad()
    gc.collect()
    before = len(gc.get_objects())
    with autograd.record():
        for _ in range(2000):
            y = nd.tanh(y * x)[::-1] + 1
    assert len(gc.get_objects()) - before < 1000


HOLDS = {
    "nothing": lambda param: None,
    "the buffer": lambda param: param.grad(),
    "an alias": lambda param: param.data().grad,
    "a view": lambda param: param.grad()[1:],
    "an export": lambda param: np.asarray(param.grad()),
}


@pytest.mark.parametrize("hold", HOLDS)
def test_whatever_shows_a_gradient_shows_the_next(hold):
    param = mx.gluon.Parameter("w", shape=(LARGE,))
    param.initialize("ones")
    for factor in (2, 3, 4):
        shown, version = HOLDS[hold](param), param.grad()._storage.version
        with autograd.record():
            y = param.data() * factor
        y.backward()
        for each in (param.grad(), param.data().grad, *([] if shown is None else [shown])):
            assert set(each[:9].tolist()) == {factor}
        assert param.grad()._storage.version > version
        del each


@pytest.mark.skipif(mx.accelerators()["array"] != "cython", reason="Python cannot do this")
@pytest.mark.parametrize("hybridized", [False, True])
def test_a_large_gradient_is_not_copied(hybridized, monkeypatch):
    monkeypatch.setattr("mxfront.ndarray._leaves._copy_to", None)
    layer, x = mx.gluon.nn.Dense(1024, use_bias=False, in_units=1024), nd.ones((8, 1024))
    layer.initialize("ones"), layer.hybridize(hybridized), x.attach_grad()
    trainer = mx.gluon.Trainer(layer.collect_params(), "sgd", {"learning_rate": 1})
    for weight in (1, 0, -1):
        with autograd.record():
            y = layer(x)
        y.backward()
        trainer.step(8)
        assert set(layer.weight.grad().asnumpy().flat) == {8}
        assert set(x.grad.asnumpy().flat) == {1024 * weight}


def test_a_buffer_of_the_users_keeps_its_address():
    x, buffer = nd.ones(LARGE), nd.zeros(LARGE)
    autograd.mark_variables(x, buffer)
    address = buffer._view.ctypes.data
    with autograd.record():
        y = x * 3
    y.backward()
    assert (buffer._view.ctypes.data, buffer[0].item()) == (address, 3)


def test_a_gradient_that_is_also_something_else_stays_apart_from_the_buffer():
    x, w, seed = nd.ones(LARGE), nd.ones(LARGE), nd.full(LARGE, 2)
    x.attach_grad(), w.attach_grad()
    for given in (seed, None):
        with autograd.record():
            y = (x + w).reshape(-1, 1).reshape(-1)
        y.backward(given)
        x.grad[:] = 7
        assert (w.grad[0].item(), seed[0].item()) == (1 if given is None else 2, 2)


def test_a_tape_keeps_the_gradient_that_it_read():
    x, z = nd.ones(LARGE), nd.ones(LARGE)
    x.attach_grad(), z.attach_grad()
    x.grad[:] = 5
    with autograd.record():
        first, second = z * x.grad, x * 3
    second.backward()
    first.backward()
    assert (x.grad[0].item(), z.grad[0].item()) == (3, 5)
