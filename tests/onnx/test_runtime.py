"""The backend "onnxruntime". The answers are those of the same graph on our own kernels."""

import os
import subprocess
import sys

import numpy as np
import pytest
import threadpoolctl

import mxfront as mx
from mxfront import graph
from mxfront.base import MXNetError
from mxfront.gluon import nn

pytest.importorskip("onnx")
_runtime = pytest.importorskip("mxfront.onnx._runtime")


def normal(*shape, seed=0, dtype="float32"):
    return mx.nd.array(np.random.default_rng(seed).normal(size=shape), dtype=dtype)


def close(got, expected):
    assert (type(got), got.dtype) == (type(expected), expected.dtype)
    np.testing.assert_allclose(got.asnumpy(), expected.asnumpy(), rtol=1e-4, atol=1e-5)


def cut_of(symbol, **arrays):
    facts = ({name: getattr(x, fact) for name, x in arrays.items()} for fact in ("shape", "dtype"))
    return graph.partition(graph.Graph(symbol, *facts), backend="onnxruntime")


def steps(cut):
    return [node.op for node in cut.nodes if node.op]


def test_a_network_is_one_part_and_follows_its_weights():
    net = nn.HybridSequential()
    net.add(nn.Conv2D(4, 3), nn.BatchNorm(), nn.PReLU(), nn.Dropout(0.5))
    net.add(nn.GlobalAvgPool2D(), nn.Dense(3))
    net.initialize(mx.init.Normal(0.5))
    inputs = [normal(2, 3, 5, 5), normal(1, 3, 6, 9)]
    before = list(map(net, inputs))
    net.optimize_for(inputs[0], backend="onnxruntime", providers=["CPUExecutionProvider"])
    assert steps(cut_of(net(mx.sym.var("data")), data=inputs[0])) == ["_call"]
    for x, expected in zip(inputs, before, strict=True):
        close(net(x), expected)
    net[0].weight.data()[1] = 0.25
    after = net(inputs[0])
    net.hybridize(False)
    close(after, net(inputs[0]))
    assert not np.allclose(after.asnumpy(), before[0].asnumpy())


def test_what_has_no_rule_stays():
    @mx.operator.op(shape="same")
    def halved_for_offload(data):
        """Return x / 2."""
        return data / 2

    net, x = mx.sym.halved_for_offload(mx.sym.var("x").exp()).tanh(), normal(2, 3)
    cut = cut_of(net, x=x)
    assert steps(cut) == ["_call", "halved_for_offload", "_call"]
    assert "onnxruntime: ONNX has nothing for halved_for_offload" in cut.to_text(graph.STAYED)
    close(net.optimize_for("onnxruntime").eval(x=x)[0], (x.exp() / 2).tanh())


def test_what_has_no_kernel_for_a_dtype_stays():
    net = mx.sym.Convolution(mx.sym.var("x"), kernel=(1, 1), num_filter=2, no_bias=True, name="c")
    arrays = {
        "x": normal(1, 2, 3, 3, dtype="float64"),
        "c_weight": normal(2, 2, 1, 1, dtype="float64"),
    }
    got, expected = (each.eval(**arrays)[0] for each in (net.optimize_for("onnxruntime"), net))
    assert steps(cut_of(net * 2, **arrays)) == ["Convolution", "_call"]
    assert got.dtype == np.float64
    np.testing.assert_allclose(got.asnumpy(), expected.asnumpy(), rtol=1e-12)


def test_numpy_dialect_and_results_without_axes():
    net = nn.HybridLambda(lambda F, x: (F.np.tanh(x).sum(), F.np.expand_dims(x.max(), 0) > x))
    x = normal(2, 3).as_np_ndarray()
    expected = net(x)
    net.hybridize(backend="onnxruntime")
    for got, own in zip(net(x), expected, strict=True):
        assert got.shape == own.shape
        close(got, own)


@pytest.mark.parametrize("providers", ["NoSuchProvider", [("NoSuchProvider", {})], []])
def test_a_provider_must_be_installed(providers):
    with pytest.raises(MXNetError, match=r"onnxruntime failed to start: .*CPUExecutionProvider"):
        mx.sym.var("x").exp().optimize_for("onnxruntime", providers=providers)


def test_sessions_have_our_threads_and_only_the_processor(monkeypatch):
    sessions, make = [], _runtime._session
    monkeypatch.setattr(
        _runtime, "_session", lambda *a, **k: sessions.append(make(*a, **k)) or sessions[-1]
    )
    run = graph.compiled(mx.sym.var("x").exp().optimize_for("onnxruntime"))
    for count in (1, 3):
        monkeypatch.setenv("OMP_NUM_THREADS", str(count))  # The twins have no pool to ask.
        with threadpoolctl.threadpool_limits(count, "mxfront"):
            run(normal(3))
        assert sessions[-1].get_session_options().intra_op_num_threads == count
        assert sessions[-1].get_providers() == ["CPUExecutionProvider"]


_FORKING = """
import gc, os, sys
import mxfront as mx

symbol = mx.sym.load_json(sys.argv[1])
assert "onnxruntime" not in sys.modules
run, x = mx.graph.compiled(symbol), mx.nd.zeros(200_000)
assert run(x).sum() == x.size and "onnxruntime" in sys.modules
if os.fork():
    sys.exit(os.wait()[1] != 0)
assert run(x).sum() == x.size
del run
gc.collect()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_file_starts_it_only_when_run_and_a_forked_child_runs_and_ends():
    text = mx.sym.var("x").exp().optimize_for("onnxruntime").tojson()
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", _FORKING, text], env=environment, check=True, timeout=60)


@pytest.mark.parametrize("is_child", [False, True])
def test_a_recurrent_layer_that_is_given_no_states(is_child):
    net = layer = mx.gluon.rnn.LSTM(3, input_size=4)
    if is_child:  # Inference alone then tells the states' batch.
        net = nn.HybridSequential()
        net.add(layer)
    net.initialize(mx.init.Normal(0.5))
    inputs = [normal(2, 1, 4), normal(3, 5, 4)]
    before = list(map(net, inputs))
    net.optimize_for(inputs[0], backend="onnxruntime")
    for x, expected in zip(inputs, before, strict=True):
        close(net(x), expected)
