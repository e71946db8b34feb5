"""The passes for prediction give what the graph gives as it was written."""

import os
import select
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import mxfront as mx
from mxfront import gluon, nd, sym
from mxfront._passes.tuning import batches
from mxfront.gluon import nn
from tests.vm import reference


def convolution(random, x, channels):
    kernel = int(random.choice([1, 3]))
    groups = int(random.choice([1, 1, 2, channels]))
    options = {"no_bias": bool(random.integers(2)), "num_group": groups, "pad": kernel // 2}
    return sym.Convolution(x, kernel=(kernel, kernel), num_filter=channels, **options)


def vector(random, channels):
    return sym.var(f"vector{random.integers(1 << 30)}", shape=(1, channels, 1, 1))


def halves(random, x, other, channels):
    left, right = sym.split(sym.concat(x, other, dim=1), num_outputs=2, axis=1)
    return left * right


def shuffled(x):
    return x.reshape((0, -4, 2, -1, -2)).swapaxes(1, 2).reshape((0, -3, -2))


def padded(random, x, other, channels):
    wide = sym.pad(x, mode="constant", pad_width=(0, 0, 0, 0, 2, 0, 1, 1))
    return sym.Convolution(wide, kernel=(3, 3), num_filter=channels)


# Each keeps the shape. It takes a generator, the latest image, an earlier one, and the channels.
STEPS = [
    *[lambda r, x, y, c: convolution(r, x, c)] * 6,
    *[lambda r, x, y, c: sym.BatchNorm(x, fix_gamma=bool(r.integers(2)))] * 3,
    *[lambda r, x, y, c: x + y, lambda r, x, y, c: sym.relu(x)] * 2,
    lambda r, x, y, c: sym.add_n(y, x),
    lambda r, x, y, c: y - x,
    lambda r, x, y, c: x + x,
    lambda r, x, y, c: sym.clip(x, -0.5, 0.7),
    lambda r, x, y, c: sym.clip(x, 1, 2),
    lambda r, x, y, c: sym.LeakyReLU(x, act_type=str(r.choice(["leaky", "prelu", "elu"]))),
    lambda r, x, y, c: x * 0.7 - 0.1,
    lambda r, x, y, c: x * sym.sigmoid(x),
    lambda r, x, y, c: convolution(r, sym.relu(sym.BatchNorm(sym.concat(y, x, dim=1))), c),
    lambda r, x, y, c: 1 - x / 3,
    lambda r, x, y, c: sym.broadcast_mul(vector(r, c), x),
    lambda r, x, y, c: sym.broadcast_sub(x, vector(r, c)),
    lambda r, x, y, c: sym.broadcast_mul(x, sym.sigmoid(sym.Pooling(y, global_pool=True))),
    lambda r, x, y, c: sym.Pooling(
        x, kernel=(3, 3), pad=1, pool_type=str(r.choice(["max", "avg"]))
    ),
    lambda r, x, y, c: sym.softmax(x, axis=int(r.integers(-3, 4))),
    lambda r, x, y, c: sym.SoftmaxActivation(x, mode="channel"),
    lambda r, x, y, c: sym.Dropout(x),
    lambda r, x, y, c: sym.LayerNorm(x, axis=1),
    lambda r, x, y, c: sym.broadcast_add(
        x, sym.pick(sym.log_softmax(x, axis=1), sym.ones_like(y).sum(1) / c, axis=1, keepdims=True)
    ),
    lambda r, x, y, c: sym.reshape_like(sym.flatten(x), y),
    lambda r, x, y, c: sym.transpose(sym.tanh(sym.transpose(x, (0, 2, 3, 1))), (0, 3, 1, 2)),
    lambda r, x, y, c: sym.contrib.div_sqrt_dim(x),
    lambda r, x, y, c: sym.FullyConnected(x, num_hidden=11, flatten=False),
    lambda r, x, y, c: sym.flip(x, axis=1),
    halves,
    lambda r, x, y, c: shuffled(x),
    padded,
]


def seeded(random, symbol, shape):
    """Return an array for each input, of a size that keeps the activations near 1."""
    arguments, _, states = symbol.infer_shape(data=shape)
    names = symbol.list_arguments() + symbol.list_auxiliary_states()
    arrays = {}
    for name, size in zip(names, arguments + states, strict=True):
        spread = np.prod(size[1:]) ** -0.5 if name.endswith("weight") else 1
        values = random.normal(0, spread, size)
        arrays[name] = nd.array(np.abs(values) + 0.5 if name.endswith("var") else values)
    return [arrays[name] for name in symbol.list_inputs()]


def as_written(symbol, arrays):
    graph = symbol._graph
    return reference.evaluate(graph, dict(zip(graph.inputs, arrays, strict=True)))


def assert_close(got, expected, noise=0):
    for ours, theirs in zip(got, expected, strict=True):
        bound = 1e-4 * max(np.abs(theirs.asnumpy()).max(), 1) + noise
        np.testing.assert_allclose(ours.asnumpy(), theirs.asnumpy(), rtol=0, atol=bound)


@pytest.mark.parametrize("seed", range(120))
def test_random_networks(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(batches, "_CACHED", 100)  # So that even these batches are cut.
    random = np.random.default_rng(seed)
    channels, images = int(random.choice([2, 6, 34])), [sym.var("data")]
    for _ in range(14):
        step, other = STEPS[random.integers(len(STEPS))], images[random.integers(len(images))]
        images.append(step(random, images[-1], other, channels))
    dense = sym.relu(sym.BatchNorm(sym.FullyConnected(images[-1], num_hidden=5)))
    symbol = sym.Group([dense, *(images[i] for i in random.integers(1, len(images), 2))])
    arrays = seeded(random, symbol, (int(random.choice([1, 3, 5])), channels, 10, 11))
    before, run = [x.copy() for x in arrays], nd.CachedOp(symbol)
    outputs = run(*arrays)
    assert_close(outputs, as_written(symbol, arrays))
    for i, output in enumerate(outputs):  # Each has memory of its own.
        output[:] = i
    assert [output.max().item() for output in outputs] == [0, 1, 2]
    assert_close(arrays, before)


def residual_net():
    net = nn.HybridSequential()
    net.add(gluon.model_zoo.vision.BasicBlockV1(16, 1, in_channels=16), nn.Flatten(), nn.Dense(3))
    net.initialize(mx.init.Xavier())
    return net


def eagerly(net, x):
    net.hybridize(False)
    try:
        return net(x)
    finally:
        net.hybridize(clear=False)


def images(seed, *shape):
    return nd.array(np.random.default_rng(seed).normal(size=shape or (2, 16, 8, 8)))


def program_of(symbol, shape):
    executor = symbol.simple_bind(mx.cpu(), grad_req="null", data=shape)
    nodes = executor._compiled.predictor.program.code.function.graph.nodes
    operations = [node.operation for node in nodes if node.operation]
    return [each for op in operations for each, _ in op.attrs.get("stages", [(op, 0)])]


def test_a_residual_block_becomes_two_layers_between_two_transpositions():
    operations = program_of(residual_net()(sym.var("data")), (2, 16, 8, 8))
    layer, turn = "_fused_layer", "transpose"
    assert [each.op.name for each in operations] == [turn, layer, layer, turn, "_view", layer]
    assert {"scale", "bias", "residual", "packed"} <= set(operations[2].attrs["roles"])
    assert operations[2].attrs["low"] == 0


def test_a_dead_residual_is_overwritten():
    first = sym.FullyConnected(sym.var("data"), num_hidden=4)
    second = sym.FullyConnected(sym.relu(first), num_hidden=4)
    last = program_of(second + first, (2, 3))[-1].attrs
    assert last["roles"][last["into"]] == "residual"


CURVES = [
    ("sigmoid", sym.sigmoid),
    ("tanh", lambda x: sym.Activation(x, "tanh")),
    ("swish", nn.Swish()),
    ("gelu", nn.GELU()),
    ("gelu", lambda x: x * 0.5 * (1 + sym.erf(x / 2**0.5))),
    ("hard_swish", lambda x: x * sym.clip(x + 3, 0, 6) / 6),
    ("hard_swish", lambda x: sym.hard_sigmoid(x, alpha=1 / 6) * x),
    ("", nn.Swish(beta=1.001)),
    ("", lambda x: x * sym.hard_sigmoid(x)),
    ("", lambda x: sym.sigmoid(x) + x * 0),
    ("", lambda x: sym.Group([sym.sigmoid(x), x])),
]


@pytest.mark.parametrize(("name", "curve"), CURVES)
def test_a_layer_takes_over_a_curve_however_it_is_written(name, curve):
    symbol = curve(sym.FullyConnected(sym.var("data") * 3, num_hidden=100))
    assert program_of(symbol, (9, 3))[1].attrs["curve"] == name
    arrays = seeded(np.random.default_rng(0), symbol, (9, 3))
    got = nd.CachedOp(symbol)(*arrays)
    assert_close(got if isinstance(got, list) else [got], as_written(symbol, arrays))


def test_a_dense_block_joins_nothing_but_its_result():
    x = sym.Convolution(sym.var("data"), kernel=(1, 1), num_filter=8)
    for _ in range(3):
        new = sym.Convolution(sym.relu(sym.BatchNorm(x)), kernel=(1, 1), num_filter=5)
        x = sym.concat(x, new, dim=1)
    x = sym.Pooling(x, kernel=(2, 2), stride=(2, 2), pool_type="avg")
    names = {each.op.name for each in program_of(x, (2, 3, 20, 20))}
    assert names == {"transpose", "_fused_layer", "_gathered", "Pooling"}
    arrays = seeded(np.random.default_rng(0), x, (2, 3, 20, 20))
    assert_close([nd.CachedOp(x)(*arrays)], as_written(x, arrays))


def pointwise(x, stride=1, **rest):
    return sym.Convolution(x, kernel=(1, 1), stride=(stride, stride), num_filter=4, **rest)


def bottleneck(x):
    inner = sym.Convolution(pointwise(x), kernel=(3, 3), pad=1, num_filter=4)
    return sym.relu(sym.BatchNorm(pointwise(sym.relu(inner))) + x)


def mean(x, **rest):
    return sym.Pooling(x, kernel=(2, 2), stride=(2, 2), pool_type="avg", **rest)


# What follows a block, and the windows of all layers and poolings then, each as size and stride.
SHRINKING = [
    (lambda y: pointwise(y, 2) + pointwise(y, 2), "11 32 12 11 11 11"),
    (lambda y: pointwise(y, 2) + pointwise(mean(y, pad=(0, 0, 1, 0)), 1), "11 31 11 12 22 11"),
    (lambda y: pointwise(y, 2, pad=1), "11 31 11 12"),
    (lambda y: pointwise(sym.BatchNorm(y, axis=2), 2), "11 31 11 12"),
    (lambda y: mean(pointwise(y)), "11 31 11 22 11"),
    (lambda y: mean(pointwise(y), pad=1), "11 31 11 11 22"),
    (lambda y: mean(sym.relu(pointwise(y))), "11 31 11 11 22"),
]


@pytest.mark.parametrize(("ending", "windows"), SHRINKING)
def test_images_shrink_as_early_as_they_can(ending, windows):
    symbol, shape = ending(bottleneck(sym.var("data"))), (2, 4, 7, 6)
    attrs = [each.attrs for each in program_of(symbol, shape)]
    found = [each.get("window") or (each.get("kernel"), each.get("stride")) for each in attrs]
    assert sorted(f"{x[0][0]}{x[1][0]}" for x in found if x[0]) == sorted(windows.split())
    arrays = seeded(np.random.default_rng(0), symbol, shape)
    assert_close([nd.CachedOp(symbol)(*arrays)], as_written(symbol, arrays))


@pytest.mark.parametrize("batch", [1, 2])
def test_channels_are_shuffled_where_they_lie(batch):
    symbol = pointwise(shuffled(pointwise(sym.var("data"))))
    turns = [x.attrs["axes"] for x in program_of(symbol, (batch, 3, 5, 6)) if "axes" in x.attrs]
    assert turns == [(0, 2, 3, 1), (0, 1, 2, 4, 3), (0, 3, 1, 2)]


def test_any_reshape_of_any_transposition():
    random = np.random.default_rng(0)

    def factored():
        sizes = np.ones(random.integers(1, 6), int)
        for factor in (2, 2, 3, 3):
            sizes[random.integers(len(sizes))] *= factor
        return tuple(map(int, sizes))

    for _ in range(150):
        source, target = factored(), factored()
        order = tuple(map(int, random.permutation(len(source))))
        run = nd.CachedOp(sym.var("x").transpose(order).reshape(target))
        x = np.arange(36.0).reshape(source)
        np.testing.assert_array_equal(run(nd.array(x)), x.transpose(order).reshape(target))


def test_layers_with_three_axes_are_fused():
    x = sym.var("data")
    for _ in range(2):
        x = sym.relu(sym.BatchNorm(sym.Convolution(x, kernel=(3, 3, 3), pad=1, num_filter=16)))
    names = [each.op.name for each in program_of(x, (2, 3, 4, 9, 8))]
    assert names == ["transpose", "_fused_layer", "_fused_layer", "transpose"]
    arrays = seeded(np.random.default_rng(0), x, (2, 3, 4, 9, 8))
    assert_close([nd.CachedOp(x)(*arrays)], as_written(x, arrays))


@pytest.mark.parametrize(("axis", "parts"), [(1, 5), (0, 1)])
def test_a_large_batch_is_cut_unless_its_samples_meet(axis, parts, monkeypatch):
    monkeypatch.setattr(batches, "_CACHED", 1 << 21)
    layer = sym.Convolution(sym.var("data"), kernel=(1, 1), num_filter=32)
    symbol = sym.SoftmaxOutput(sym.Pooling(sym.softmax(layer, axis=axis), global_pool=True))
    arrays = seeded(np.random.default_rng(0), symbol, (9, 1, 170, 170))
    executor = symbol.bind(mx.cpu(), arrays)
    assert_close(executor.forward(), as_written(symbol, arrays))
    assert len(getattr(executor._compiled.predictor, "parts", [None])) == parts


def test_what_a_users_operator_keeps_is_not_overwritten():
    kept = []

    class Keep(mx.operator.CustomOp):
        def forward(self, is_train, req, in_data, out_data, aux):
            self.assign(out_data[0], req[0], in_data[0])
            kept.extend([in_data[0], out_data[0]])

    @mx.operator.register("keeps_its_arrays")
    class Prop(mx.operator.CustomOpProp):
        def create_operator(self, ctx, shapes, dtypes):
            return Keep()

    inner = sym.var("x") * 2
    symbol = sym.Custom(inner, op_type="keeps_its_arrays") * 3 + inner
    assert symbol.eval(x=nd.ones(20_000))[0].max() == 8
    assert [each.max() for each in kept] == [2, 2]


def through_numpy(array):
    np.asarray(array)[...] *= 2


def through_an_export_that_lives_on(array, held=[]):  # noqa: B006
    held.append(np.asarray(array))
    held[-1] *= 2


WRITES = {
    "in place": lambda array: array.__imul__(2),
    "by key": lambda array: array.__setitem__(slice(None), array * 2),
    "a view": lambda array: array.reshape(-1)[1:].__imul__(2),
    "out": lambda array: nd.square(array + 1, out=array),
    "an optimizer": lambda array: mx.optimizer.SGD(learning_rate=-1).update(
        0, array, array * 1, None
    ),
    "copyto": lambda array: (array * 2).copyto(array),
    "NumPy": through_numpy,
    "a lasting export": through_an_export_that_lives_on,
    "DLPack": lambda array: np.from_dlpack(array).__imul__(2),
}


@pytest.mark.parametrize("write", WRITES)
def test_packed_weights_follow_every_change(write):
    net, x = residual_net(), images(0)
    symbol = net(sym.var("data"))
    net.hybridize()
    earlier = net(x)
    arrays = {name: p.data() for name, p in net.collect_params().items()} | {"data": x}
    for name in [name for name in arrays if name.endswith(("weight", "var"))] * 2:
        WRITES[write](arrays[name])
        now = net(x)
        assert_close([now], as_written(symbol, [arrays[key] for key in symbol.list_inputs()]))
        assert not np.allclose(now.asnumpy(), earlier.asnumpy())
        earlier = now


def test_borrowed_weights_and_live_exports_may_change_unseen():
    weight = np.ones((3, 4), np.float32)
    symbol = sym.FullyConnected(sym.var("x"), sym.var("w"), no_bias=True, num_hidden=3)
    own, borrowed = nd.ones((3, 4)), nd.from_numpy(weight)
    weight.flags.writeable = True
    for array, memory in [(borrowed, weight), (own, np.asarray(own))]:
        executor = symbol.bind(mx.cpu(), {"x": nd.ones((1, 4)), "w": array})
        assert executor.forward()[0].tolist() == [[4, 4, 4]]
        memory[0] = 2
        assert executor.forward()[0].tolist() == [[8, 4, 4]]


def test_training_in_between_updates_the_folded_statistics():
    net, x = residual_net(), images(0)
    net.hybridize()
    before = net(x)
    with mx.autograd.train_mode():
        net(x * 5 + 1)
    after = net(x)
    assert not np.allclose(after.asnumpy(), before.asnumpy())
    assert_close([after], [eagerly(net, x)])


def test_new_shapes_threads_and_earlier_results():
    net = residual_net()[0]
    inputs = [images(i, 1 + i % 3, 16, 5 + i % 4 * 9, 12) for i in range(24)]
    expected = [net(x) for x in inputs]
    net.hybridize()
    with ThreadPoolExecutor(3) as pool:
        assert_close(list(pool.map(net, inputs * 2)), expected * 2)


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_forked_child_predicts():
    net, x = residual_net()[0], images(0, 4, 16, 40, 40)
    net.hybridize()
    expected, (reading, writing) = net(x), os.pipe()
    if (child := os.fork()) == 0:
        os.write(writing, b"%d" % np.array_equal(net(x), expected))
        os._exit(0)
    answered = select.select([reading], [], [], 30)[0]
    os.kill(child, 9)
    os.waitpid(child, 0)
    assert answered
    assert os.read(reading, 1) == b"1"


def test_one_switch_turns_the_passes_off(monkeypatch):
    monkeypatch.setenv("MXFRONT_PASSES", "0")
    net, x = residual_net(), images(0)
    net.hybridize()
    np.testing.assert_array_equal(net(x), eagerly(net, x))
    assert sym.relu(sym.var("x")).bind(mx.cpu(), {"x": x})._compiled.predictor is None


def test_optimize_for(tmp_path):
    net, x = residual_net(), images(0)
    net.optimize_for(x, backend="MKLDNN", static_alloc=True)
    net.export(tmp_path / "net")
    symbol, arguments, states = mx.model.load_checkpoint(tmp_path / "net", 0)
    optimized = symbol.optimize_for("MKLDNN", arguments, states, shape_dict={"data": x.shape})
    executor = optimized.bind(mx.cpu(), arguments | {"data": x}, aux_states=states)
    assert_close([net(x), *executor.forward()], [eagerly(net, x)] * 2)
    with pytest.raises(mx.MXNetError, match="TensorRT"):
        net.optimize_for(x, backend="TensorRT")
    with pytest.raises(mx.MXNetError, match="expected shape"):
        symbol.optimize_for("MKLDNN", arguments, shape_dict={"data": (2, 5, 8, 8)})


def dense(data, weight):
    return sym.FullyConnected(data, weight, num_hidden=4, no_bias=True)


def test_a_weight_that_is_computed_along_very_many_paths():
    weight = sym.var("weight")
    for _ in range(200):
        weight = (weight + weight) * 0.5
    run, x, w = nd.CachedOp(dense(sym.var("data"), weight)), images(0, 2, 4), images(1, 4, 4)
    for _ in range(2):
        assert_close([run(x, w)], [nd.dot(x, w.T)])
        w += 1


def test_an_error_in_computing_a_weight_names_its_node():
    weight = sym.take(sym.var("table"), sym.var("rows"), mode="raise", name="chosen")
    run = nd.CachedOp(dense(sym.var("data"), weight))
    with pytest.raises(mx.MXNetError, match="in node 'chosen'"):
        run(nd.ones((2, 4)), nd.ones((4, 4)), nd.array([0, 1, 2, 9]))


def test_the_whole_batch_shares_one_draw_of_a_weight(monkeypatch):
    monkeypatch.setattr(batches, "_CACHED", 100)
    symbol = sym.broadcast_mul(sym.var("data"), sym.Dropout(sym.var("weight"), mode="always"))
    rows = nd.CachedOp(symbol)(nd.ones((8, 100)), nd.ones((1, 100))).asnumpy()
    assert set(rows[0]) == {0, 2}
    assert (rows == rows[0]).all()


def test_a_mask_for_one_sample_is_not_folded_into_the_weights():
    run = nd.CachedOp(dense(sym.var("data"), sym.var("weight")) / sym.var("mask"))
    result = run(nd.array([[2, -1]]), nd.ones((4, 2)), nd.array([[0, 1, 2, 4]]))
    assert result.asnumpy().tolist() == [[np.inf, 1, 0.5, 0.25]]


FIRST_LAYERS = {
    "none": lambda: nn.HybridLambda("identity"),
    "dense": lambda: nn.Dense(20),
    "convolution": lambda: nn.Conv2D(20, 1),
    "large windows": lambda: nn.Conv2D(32, 3),
    "depthwise": lambda: nn.Conv2D(32, 3, groups=32),
}


@pytest.mark.parametrize("offset", [300, 1e6])
@pytest.mark.parametrize("first", FIRST_LAYERS)
def test_normalising_data_that_is_far_from_zero(first, offset):
    net = nn.HybridSequential()
    net.add(FIRST_LAYERS[first](), nn.BatchNorm(momentum=0), nn.Activation("relu"))
    net.initialize(mx.init.Xavier())
    net.hybridize()
    x = images(0, 6, 32, 10, 10) + offset
    net(x)  # The statistics are still harmless.
    with mx.autograd.train_mode():
        net(x)
    np.testing.assert_allclose(net(x), eagerly(net, x), rtol=0, atol=2e-5)


@pytest.mark.parametrize("first", FIRST_LAYERS)
def test_normalising_such_data_to_small_values(first):
    net = nn.HybridSequential()
    net.add(
        FIRST_LAYERS[first](), nn.BatchNorm(momentum=0, gamma_initializer=mx.init.Constant(1e-4))
    )
    net.initialize(mx.init.Xavier())
    net.hybridize()
    x = images(0, 6, 32, 10, 10) + 3000
    with mx.autograd.train_mode():
        net(x)
    np.testing.assert_allclose(net(x), eagerly(net, x), rtol=0, atol=2e-9)


EDGES = [0, -0.0, np.inf, -np.inf, np.nan, 3e38, 1e-38, -2.5]
AFTER_A_LAYER = {
    "scale": lambda y, vector, k: y * k,
    "divisor": lambda y, vector, k: y / k,
    "shift and scale": lambda y, vector, k: (y + k) * -0.5,
    "scales": lambda y, vector, k: sym.relu(sym.broadcast_mul(y, vector)),
    "divisors": lambda y, vector, k: sym.clip(sym.broadcast_div(y - 1, vector), -1, 6),
    "limits": lambda y, vector, k: sym.maximum(sym.relu(sym.broadcast_add(y, vector)), k),
    "slope": lambda y, vector, k: sym.LeakyReLU(y, slope=k),
    "slopes": lambda y, vector, k: sym.LeakyReLU(y, vector.reshape(-1), act_type="prelu"),
    "statistics": lambda y, vector, k: sym.BatchNorm(
        y, *[vector.reshape(-1) * 1] * 2, sym.zeros(8), sym.zeros(8), eps=0, fix_gamma=False
    ),
}


@pytest.mark.parametrize("after", AFTER_A_LAYER)
@pytest.mark.parametrize("data", [1, np.inf, np.nan])
def test_infinities_zeros_and_nans_come_out_as_written(after, data):
    x = nd.array([[2, -1, 0], [0, 0, 0], [-data, 1, 0], [1, 1, 1]])
    weight = nd.array(np.arange(24).reshape(8, 3) % 5 - 2)
    layer = sym.FullyConnected(sym.var("x"), sym.var("weight"), num_hidden=8, no_bias=True)
    for k in EDGES:
        symbol = AFTER_A_LAYER[after](layer, sym.var("vector"), k)
        arrays = [x, weight, nd.array([[k, *[1] * 7]])][: len(symbol.list_inputs())]
        expected = as_written(symbol, arrays)[0]
        np.testing.assert_allclose(nd.CachedOp(symbol)(*arrays), expected, 1e-6, 1e-30, err_msg=k)
