"""Inputs of ever new shapes share programs, and get what the graph gives as it was written."""

import numpy as np
import pytest

import mxfront as mx
from mxfront import nd, sym
from mxfront._passes import manager
from mxfront._vm import predictor, rationing, training
from mxfront._vm.executable import Executable
from mxfront.gluon import nn, rnn
from tests.passes.test_prediction import STEPS, as_written, assert_close, images, seeded


@pytest.fixture
def runs(monkeypatch):
    """A list that grows whenever passes run."""
    seen = []

    def counted(*arguments):
        seen.append(arguments)
        return manager.run_passes(*arguments)

    for module in (predictor, training):
        monkeypatch.setattr(module, "run_passes", counted)
    return seen


def sharing(symbol):
    """Return an executable that gives no signature a program of its own."""
    executable = Executable(symbol._graph)
    executable._own.earned = lambda *arguments: None
    return executable


@pytest.mark.parametrize("seed", range(16))
def test_random_networks_on_a_program_made_for_other_sizes(seed):
    random = np.random.default_rng(seed)
    channels, outputs = int(random.choice([2, 10])), [sym.var("data")]
    while len(outputs) < 12:
        step, other = STEPS[random.integers(len(STEPS))], outputs[random.integers(len(outputs))]
        if "fullyconnected" not in (new := step(random, outputs[-1], other, channels)).name:
            outputs.append(new)
    symbol = sym.Group([outputs[-1], sym.flatten(outputs[5])])
    executable = sharing(symbol)
    # The first has coincidences, on which a program for the others must not rely.
    for batch, *sizes in [(channels,) * 3, (3, 5, 12), (2, 9, 4), (1, 1, 7), (1, 1, 3), (1, 6, 6)]:
        arrays = seeded(random, symbol, (batch, channels, *sizes))
        assert_close(executable(arrays), as_written(symbol, arrays))
    assert len(executable._shared._predictors.made) == 3


def test_what_only_sometimes_broadcasts_or_fits():
    x, y = sym.var("x"), sym.var("y")
    layer = sym.FullyConnected(x, sym.var("weight"), num_hidden=4, no_bias=True)
    weight = images(0, 4, 3)
    for symbol, fits in [(sym.broadcast_add(layer, y), True), (layer + y, False)]:
        executable = sharing(symbol)
        for rows, others in [(2, 2), (5, 5), (5, 1), (6, 6)]:
            arrays = [images(1, rows, 3), weight, images(2, others, 4)]
            if fits or rows == others:
                assert_close(executable(arrays), as_written(symbol, arrays))
            else:
                with pytest.raises(mx.MXNetError, match="equal shapes"):
                    executable(arrays)


def test_padding_and_formulas_that_depend_on_the_sizes():
    layer = sym.Convolution(sym.var("data"), kernel=(4, 4), stride=(2, 2), pad="SAME", num_filter=3)
    symbol = sym.contrib.div_sqrt_dim(sym.LeakyReLU(layer, act_type="prelu")) * 2
    executable = sharing(symbol)
    for size in (6, 61, 8, 9):
        arrays = seeded(np.random.default_rng(0), symbol, (2, 2, size, size))
        assert_close(executable(arrays), as_written(symbol, arrays))


def test_operators_without_inputs_learn_each_new_shape():
    x = sym.var("x")
    for ones in (sym.ones((0, 3)), sym.random.uniform(1, 1, (0, 3))):
        executable = sharing(sym.Group([ones + x, sym.broadcast_add(x, sym.arange(3))]))
        for rows in (2, 5, 1, 4):
            got = executable([nd.zeros((rows, 3))])
            assert [each.tolist() for each in got] == [[[1, 1, 1]] * rows, [[0, 1, 2]] * rows]


def test_graphs_of_mx_np(runs):
    x = sym.var("x").as_np_ndarray()
    executable = sharing(sym.np.tanh(x * sym.np.arange(3) + sym.np.ones(())).sum())
    for rows in range(1, 5):
        (got,) = executable([mx.np.ones((rows, 3))])
        assert (type(got), got.shape) == (mx.np.ndarray, ())
        assert got.item() == pytest.approx(rows * np.tanh([1, 2, 3]).sum())
    assert len(runs) == 1


def pictures():
    net = nn.HybridSequential()
    net.add(nn.Conv2D(4, 3), nn.BatchNorm(), nn.PReLU(), nn.GlobalAvgPool2D(), nn.Dense(2))
    return net, lambda i: (2, 3, 4 + i // 10, 4 + i % 10)


def sentences():
    net = nn.HybridSequential()
    net.add(rnn.GRU(3, input_size=2))  # Within a graph, its first state is made by `zeros`.
    return net, lambda i: (2 + i, 2 + i % 7, 2)


@pytest.mark.parametrize("is_recorded", [False, True])
@pytest.mark.parametrize("make", [pictures, sentences])
def test_the_passes_stop_running(make, is_recorded, runs):
    net, shape_of = make()
    net.initialize()
    inputs = [images(i, *shape_of(i)) for i in range(20)]

    def results(x):
        if not is_recorded:
            return [net(x)]
        x.attach_grad()
        with mx.autograd.record():
            y = net(x)
        y.backward()
        return [y, x.grad.copy()]

    expected = list(map(results, inputs))
    net.hybridize()
    for i, x in enumerate(inputs):
        before = len(runs)
        assert_close(results(x), expected[i])
        assert i < 5 or len(runs) == before


@pytest.mark.parametrize("through", ["executor", "module"])
def test_reshaped_executors_share_programs(through, runs):
    net, shape_of = pictures()
    symbol = net(sym.var("data"))
    module = mx.mod.Module(symbol, label_names=None)
    module.bind([("data", shape_of(0))], for_training=False)
    module.init_params(mx.init.Xavier())
    executor = module._exec_group.execs[0]
    for i in range(1, 10):
        x, before = images(i, *shape_of(i)), len(runs)
        if through == "module":
            module.forward(mx.io.DataBatch([x]))
            executor = module._exec_group.execs[0]
        else:
            executor = executor.reshape(allow_up_sizing=True, data=x.shape)
            executor.forward(data=x)
        named = executor.arg_dict | executor.aux_dict
        assert_close(executor.outputs, as_written(symbol, [named[n] for n in symbol.list_inputs()]))
        assert i < 6 or len(runs) == before


def test_only_a_key_that_recurs_earns_a_value_and_memory_is_bounded():
    cache = rationing.Rationed(6)
    made = [key for key in range(5000) if cache.earned(key, object, 1)]
    assert made == [0, 1, 2, 3]
    assert len(cache._seen) <= 1024
    keys = [10_000 + i % 100 for i in range(5000)]
    made = [key for key in keys if key not in cache.made and cache.earned(key, object, 1)]
    assert len(made) == 4
    assert len(cache.made) == 6


def test_a_shape_that_recurs_gets_a_program_of_its_own():
    executable = Executable((sym.var("x") * 2)._graph)
    for size in [2, 3, 4, 5, *[6] * 300]:
        assert executable([nd.ones(size)])[0].sum() == 2 * size
    assert len(executable._own.made) == 5
