"""A compiled training step gives what the graph gives on the tape, operator by operator."""

import gc
import json
import threading
import weakref

import numpy as np
import pytest

import mxfront as mx
from mxfront import autograd, gluon, nd, sym
from mxfront._ops import random_state
from mxfront._passes.training import halves
from mxfront._vm.calls import CALL
from mxfront.gluon import nn
from tests.passes.test_prediction import STEPS, as_written, assert_close, seeded


def normalized(random, x):
    options = {"fix_gamma": random.random() < 0.3, "use_global_stats": random.random() < 0.2}
    kind = random.choice([sym.BatchNorm] * 3 + [sym.BatchNorm_v1, sym.contrib.BatchNormWithReLU])
    return kind(x, **options)


MORE_STEPS = [
    *[lambda r, x, y, c: sym.relu(normalized(r, x))] * 2,
    *[lambda r, x, y, c: sym.Activation(normalized(r, x) + y, act_type="relu")] * 2,
    lambda r, x, y, c: sym.clip(y + normalized(r, x), -1, 1),
    lambda r, x, y, c: sym.clip(normalized(r, x), 0, 0.8),
    lambda r, x, y, c: sym.LeakyReLU(normalized(r, x), slope=0.1),
    lambda r, x, y, c: sym.Deconvolution(x, kernel=(3, 3), pad=1, num_filter=c, no_bias=False),
    lambda r, x, y, c: x * sym.sigmoid(x * 1.7),
    lambda r, x, y, c: 0.5 * x * (1 + sym.tanh(0.8 * (x + 0.04 * y * y))),
    lambda r, x, y, c: sym.BlockGrad(x) * y,
    lambda r, x, y, c: sym.squeeze(
        sym.Convolution(sym.expand_dims(x, 2), kernel=(1, 3, 3), pad=(0, 1, 1), num_filter=c), 2
    ),
]


def trained(run, arrays, varied, seeds, training=True):
    """Return the outputs, the gradients and the inputs after one step on copies of some arrays."""
    arrays = [each.copy() for each in arrays]
    for position in varied:
        arrays[position].attach_grad()
    mx.random.seed(0)
    with autograd.record(training):
        outputs = run(arrays)
    chosen = [x for x, is_seeded in zip(outputs, seeds, strict=True) if is_seeded and x._entry]
    autograd.backward(chosen, [nd.sin(x.detach() * 3) for x in chosen], train_mode=training)
    return [*outputs, *(arrays[position].grad for position in varied), *arrays]


def is_compiled(output):
    return output._entry[0].operation.op is CALL


@pytest.mark.parametrize("seed", range(60))
def test_random_networks(seed, monkeypatch):
    if seed % 2:  # So that even these values are computed again, and not kept.
        monkeypatch.setattr(halves, "_LEAST_REPEATED", 1)
        monkeypatch.setattr(halves, "_FREELY_KEPT", 1)
    random, steps = np.random.default_rng(seed), [*STEPS, *MORE_STEPS]
    channels, images = int(random.choice([2, 6, 34])), [sym.var("data")]
    for _ in range(10):
        step, other = steps[random.integers(len(steps))], images[random.integers(len(images))]
        images.append(step(random, images[-1], other, channels))
    dense = sym.tanh(sym.FullyConnected(images[-1], num_hidden=5))
    symbol = sym.Group([dense, *(images[i] for i in random.integers(1, len(images), 2))])
    arrays = seeded(random, symbol, (int(random.choice([2, 3])), channels, 10, 11))
    names, states = symbol.list_inputs(), symbol.list_auxiliary_states()
    varied = [i for i, name in enumerate(names) if name not in states and random.random() < 0.8]
    case = arrays, [*varied, len(names) - 1], [True, *random.integers(2, size=2)], bool(seed % 5)

    def compiled(inputs):
        outputs = nd.CachedOp(symbol)(*inputs)
        assert all(map(is_compiled, outputs))
        return outputs

    got, expected = trained(compiled, *case), trained(lambda x: as_written(symbol, x), *case)
    # A bias before a normalisation has a gradient that is only what is left of large terms.
    noise = 1e-5 * max(np.abs(each.asnumpy()).max() for each in expected)
    assert_close(got, expected, noise)


def pair(*layers, shape=(4, 3, 6, 6)):
    """Return a network, and data for it. Calling it eagerly gives the answers to expect."""
    network = nn.HybridSequential()
    network.add(*layers)
    mx.random.seed(1)
    network.initialize(mx.init.Xavier())
    data = nd.random.normal(shape=shape)
    network(data)
    data.attach_grad()
    return network, data


def both_ways(network, work):
    results = []
    for active in (True, False):
        network.hybridize(active)
        mx.random.seed(2)
        results.append([each.copy() for each in work()])
    assert_close(*results)


def small():
    layers = nn.Conv2D(4, 3), nn.BatchNorm(), nn.Activation("relu"), nn.Dropout(0.3)
    return pair(*layers, nn.Dense(3, "tanh"))


def test_a_penalty_on_the_gradient_sees_the_same_masks_and_updates_statistics_once():
    network, data = small()
    parameters = list(network.collect_params().values())

    def work():
        network[1].running_mean.set_data(nd.zeros(4))
        with autograd.record():
            (slope,) = autograd.grad(network(data), data, create_graph=True)
            penalty = nd.square(slope).sum()
        penalty.backward()
        after = nd.random.uniform(shape=3)
        gradients = [each.grad() for each in parameters if each.grad_req != "null"]
        return [slope, after, network[1].running_mean.data(), *gradients]

    both_ways(network, work)


def test_a_higher_derivative_refuses_masks_that_it_cannot_draw_again(monkeypatch):
    network, data = small()
    network.hybridize()
    place = random_state.place

    def interrupted():
        found = place()
        thread = threading.Thread(target=nd.random.uniform)
        thread.start()
        thread.join()
        return found

    monkeypatch.setattr(random_state, "place", interrupted)
    with autograd.record(), pytest.raises(mx.MXNetError, match="another thread"):
        autograd.grad(network(data), data, create_graph=True)


def test_writes_after_the_forward_pass_leave_the_gradient_alone():
    flatten = nn.HybridLambda(lambda F, x: F.tanh(x.reshape((4, -1)) * 2).reshape((2, -1)))
    network, data = pair(nn.Flatten(), nn.Dense(8), flatten)
    weight, values = network[1].weight, (data.copy(), network[1].weight.data().copy())

    def work():
        data[:], weight.data()[:] = values
        with autograd.record():
            output = network(data)
            total = output.sum()
        data[:] = weight.data()[:] = output[:] = 7
        total.backward()
        return [data.grad, weight.grad()]

    both_ways(network, work)


def test_a_retained_tape_serves_again_and_a_freed_one_says_so():
    network, data = small()

    def work():
        with autograd.record():
            output = network(data)
        for column in range(3):
            output.backward(nd.one_hot(nd.full(4, column), 3), retain_graph=column < 2)
            yield data.grad
        with pytest.raises(mx.MXNetError, match="retain_graph"):
            output.backward()

    both_ways(network, work)


def test_what_a_call_keeps_goes_with_the_backward_pass():
    network, data = small()
    network.hybridize()
    with autograd.record():
        output = network(data)
    kept = [weakref.ref(each) for each in output._entry[0].saved[1][0].kept]
    gc.disable()
    try:
        output.backward()
        assert kept
        assert not any(each() is not None for each in kept)
    finally:
        gc.enable()


def test_an_output_without_a_gradient_makes_no_nan():
    x = sym.var("x")
    run, data = nd.CachedOp(sym.Group([x * 2, sym.log(x)])), nd.zeros(3)
    data.attach_grad()
    with autograd.record():
        doubled, _ = run(data)
        assert autograd.grad(doubled, data, create_graph=True)[0].tolist() == [2, 2, 2]
    doubled.backward()
    assert data.grad.tolist() == [2, 2, 2]


def test_an_output_that_comes_to_its_input_is_a_new_array():
    data = nd.ones((2, 3))
    data.attach_grad()
    with autograd.record():
        output = nd.CachedOp(sym.transpose(sym.transpose(sym.var("x"))))(data)
    assert is_compiled(output)
    output.backward(output * 2)
    output[:] = 5
    assert (data.sum().item(), data.grad.sum().item()) == (6, 12)


@pytest.mark.parametrize("then", [lambda F, x: F.relu(x), lambda F, x: F.clip(x, 0, 6)])
def test_the_slope_at_a_kink_is_the_operators_own(then):
    network, data = pair(nn.BatchNorm(gamma_initializer="zeros"), nn.HybridLambda(then))

    def work():
        with autograd.record():
            output = network(data)
        output.backward()
        return [network[0].beta.grad()]

    both_ways(network, work)


def test_shared_statistics_are_updated_in_order():
    class Twice(gluon.HybridBlock):
        def __init__(self):
            super().__init__()
            self.norm = nn.BatchNorm(momentum=0.5)

        def hybrid_forward(self, F, x):
            return self.norm(x + 5) + F.tanh(self.norm(x * 2))

    network, data = pair(Twice())

    def work():
        network[0].norm.running_mean.set_data(nd.zeros(3))
        with autograd.train_mode():
            return [network(data), network[0].norm.running_mean.data()]

    both_ways(network, work)


def test_the_recorded_symbol_has_the_graphs_own_operators():
    network, data = small()
    listed = []
    for active in (True, False):
        network.hybridize(active)
        with autograd.record():
            output = network(data) + 1
        listed.append(autograd.get_symbol(output).get_internals().list_outputs())
    assert listed[0] == listed[1]


def test_a_block_of_mx_np_is_compiled_too():
    class Gated(gluon.HybridBlock):
        def hybrid_forward(self, F, x):
            rows = F.np.tanh(x.reshape(4, -1)[:, 1:])
            return (rows * F.np.exp(-rows).mean(axis=1, keepdims=True)).sum()

    network, data = Gated(), mx.np.array(np.random.default_rng(0).normal(size=(4, 3, 900)))
    data.attach_grad()

    def work():
        with autograd.record():
            loss = network(data)
        assert is_compiled(loss) == network._active
        loss.backward()
        return [loss, data.grad]

    both_ways(network, work)


def test_the_passes_can_be_turned_off(monkeypatch):
    monkeypatch.setenv("MXFRONT_PASSES", "0")
    network, data = small()
    network.hybridize()
    with autograd.record():
        assert not is_compiled(network(data))


@pytest.mark.parametrize("request_", ["write", "add"])
@pytest.mark.parametrize("calls", [1, 2])
def test_large_gradients_that_leave_the_program_early_are_whole(calls, request_):
    net = nn.HybridSequential()
    net.add(nn.Dense(768, "tanh", in_units=768), nn.Dense(768, in_units=768))
    net.initialize()
    net.collect_params().setattr("grad_req", request_)
    x, found = nd.sin(nd.arange(2 * 768)).reshape(2, -1), []
    for is_hybrid in (False, True):
        net.hybridize(is_hybrid)
        net.collect_params().zero_grad()
        for _ in range(2):
            with autograd.record():
                y = net(x) if calls == 1 else net(net(x))
                y = y.sum() + (net[1].weight.data() ** 2).sum()
            y.backward()
        found.append([each.grad().asnumpy() for each in net.collect_params().values()])
    for eager, compiled in zip(*found, strict=True):
        np.testing.assert_allclose(compiled, eager, atol=1e-4 * abs(eager).max())


def test_inputs_that_do_not_fit_are_reported_as_in_prediction():
    run = nd.CachedOp(sym.dot(sym.var("x") + sym.zeros((0, 3)), sym.var("y")))
    with autograd.record(), pytest.raises(mx.MXNetError, match=r"^dot: "):
        run(nd.ones((2, 3)), nd.ones((4, 5)))


@pytest.mark.parametrize("requests", [["write", "add"], ["add", "write"]])
def test_arguments_that_share_a_gradient_buffer_both_reach_it(requests):
    symbol, buffer = sym.var("a") * 2 + sym.var("b") * 5, nd.full(3, 100)
    executor = symbol.bind(mx.cpu(), [nd.ones(3)] * 2, [buffer, buffer], requests)
    executor.forward(is_train=True)
    executor.backward(nd.ones(3))
    assert buffer.tolist() == [7, 7, 7]


def test_a_recorded_cross_entropy_is_saved_as_mxnets_operators():
    scores, labels = nd.array([[1, 2, 4], [0, 3, 1]]), nd.array([2, 0])
    scores.attach_grad()
    with autograd.record():
        loss = gluon.loss.SoftmaxCrossEntropyLoss()(scores, labels)
    text = autograd.get_symbol(loss).tojson()
    operators = {node["op"] for node in json.loads(text)["nodes"]}
    assert operators == {"null", "log_softmax", "pick", "negative", "mean"}
    expected = np.log(np.exp(scores.asnumpy()).sum(axis=1)) - [4, 0]
    assert_close(sym.load_json(text).eval(var0=scores, var1=labels), [nd.array(expected)])
