"""Writes beside other threads, interruptions and forks, and what is derived from the values."""

import gc
import os
import signal
import subprocess
import sys
import threading
import weakref
import zlib

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api as xp
from mxfront import autograd, gluon, nd
from mxfront._core.accel import array


def in_threads(work, count=3):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        threads = [threading.Thread(target=work) for _ in range(count)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("make", [nd.zeros, mx.np.zeros, xp.zeros])
@pytest.mark.parametrize("dtype", ["float32", "float16", "int32"])
@pytest.mark.parametrize("statement", ["total += one", "total[1] += 1; total[0] += one[0]"])
def test_adding_from_threads(make, dtype, statement):
    total = make((2, 6000), dtype=dtype)
    code, one = compile(f"for _ in range(60): {statement}", "", "exec"), total + 1
    in_threads(lambda: exec(code, {"total": total, "one": one}))
    assert (total.asnumpy() == 180).all()


@pytest.mark.parametrize(
    "step",
    [
        lambda total, one: nd.broadcast_add(total, one, out=total),
        lambda total, one: nd.sgd_update(total, one, lr=-1, out=total),
        lambda total, one: mx.optimizer.SGD(learning_rate=-1).update(0, total, one, None),
    ],
)
def test_updating_from_threads(step):
    total, one = nd.zeros(50_000), nd.ones(50_000)
    in_threads(lambda: [step(total, one) for _ in range(100)])
    assert (total.asnumpy() == 300).all()


@pytest.mark.parametrize("make", [mx.np.ones, xp.ones])
@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (lambda x: mx.np.add(x, 1, out=x), 151),
        (lambda x: mx.np.add([1], x, x), 151),
        (lambda x: mx.np.negative(x, out=x), 1),
        (lambda x: mx.np.dot(x, -1, out=x), 1),
        (lambda x: mx.np.einsum("i,->i", x, -1, out=x), 1),
        (lambda x: mx.np.add.at(x, ..., 1), 151),
        (lambda x: np.add(x, 1, out=x), 151),
        (lambda x: np.subtract(x, -1, x, where=True), 151),
        (lambda x: np.dot(x, -1, x), 1),
    ],
)
def test_an_input_as_out_from_threads(make, step, expected):
    x = make(50_000)
    in_threads(lambda: [step(x) for _ in range(50)])
    assert (x.asnumpy() == expected).all()


def test_gradients_that_threads_add_up():
    x = nd.ones(50_000)
    x.attach_grad("add")

    def work():
        for _ in range(50):
            with autograd.record():
                y = x * 2
            y.backward()

    in_threads(work)
    assert (x.grad.asnumpy() == 300).all()


def layer(size=32):
    net = gluon.nn.Dense(size, in_units=size, use_bias=False)
    net.initialize(mx.init.One())
    net.hybridize()
    return net, nd.ones((4, size)) / size


def test_a_prediction_in_the_middle_of_an_interrupted_write():
    net, x = layer()
    weight = net.weight.data()

    def write():
        weight._view[:16] = 2
        net(x)
        weight._view[16:] = 2
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        array.write([weight], write)
    assert (net(x).asnumpy() == 2).all()
    in_threads(lambda: weight.__iadd__(1))
    assert (net(x).asnumpy() == 5).all()


def test_plans_let_go_of_replaced_weights():
    net, x = layer()
    storages = []
    for rows in (2, 3, 4):
        storages.append(weakref.ref(net.weight.data()._storage))
        assert (net(x[:rows]).asnumpy() == 1).all()
        net.initialize(mx.init.One(), force_reinit=True)
    gc.collect()
    assert [storage() for storage in storages] == [None] * 3


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
def test_a_child_can_write_what_another_thread_was_writing():
    x, inside, done = nd.zeros(3), threading.Event(), threading.Event()
    generator = mx._ops.random_state.generator()

    def wait():
        with generator.bit_generator.lock:
            inside.set()
            done.wait()

    thread = threading.Thread(target=array.write, args=([x], wait))
    thread.start()
    inside.wait()
    if not (child := os.fork()):
        signal.alarm(20)
        x += nd.random.uniform(1, 2, shape=3)
        os._exit(int(x.min().item() < 1))
    done.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


FORK_DURING_A_FIRST_USE = """
import os, signal, sys, threading
import mxfront as mx

threading.Thread(target=lambda: mx.gluon.nn.Dense).start()
while not {"mxfront.gluon", "logging"} <= sys.modules.keys():
    pass
if not (child := os.fork()):
    signal.alarm(20)
    os._exit(not mx.gluon.nn.Dense)
sys.exit(os.waitpid(child, 0)[1] != 0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
def test_a_fork_while_another_thread_loads_a_module():
    subprocess.run([sys.executable, "-c", FORK_DURING_A_FIRST_USE], check=True, timeout=60)


@pytest.mark.parametrize("x", [nd.array([[1, 2]], dtype="int32"), xp.eye(2)[:, 0]])
def test_a_reader_that_asks_for_neither_shape_nor_format_is_refused(x):
    with pytest.raises((BufferError, TypeError)):
        zlib.crc32(x)


def test_torch_asarray_gives_the_values_or_raises():
    torch = pytest.importorskip("torch")
    x = nd.array([[1, 2]], dtype="int32")
    try:
        values = torch.asarray(x).tolist()
    except (BufferError, RuntimeError, TypeError, ValueError):
        values = torch.from_dlpack(x).tolist()
    assert values == [[1, 2]]
