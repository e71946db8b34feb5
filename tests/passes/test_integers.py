"""Quantised graphs run on integers, and give what their floats do, to within a step of rounding."""

from collections import Counter

import numpy as np
import pytest

from mxfront import nd, sym
from mxfront._passes import manager
from mxfront._vm import predictor
from tests.passes.test_new_shapes import sharing
from tests.passes.test_prediction import as_written, shuffled

STEP = 0.05
quantize, dequantize = sym.contrib.quantize_linear, sym.contrib.dequantize_linear


class Net:
    """Builds a quantised graph, and the values of its variables."""

    def __init__(self):
        self.random, self.values = np.random.default_rng(0), {}

    def var(self, values, dtype="float32"):
        name = f"v{len(self.values)}"
        self.values[name] = nd.array(values, dtype=dtype)
        return sym.var(name)

    def vector(self, size=12):
        return self.var(self.random.uniform(0.5, 1.5, size))

    def steps(self, scale=STEP):
        if self.random.integers(2):
            return self.var([scale]), self.var([self.random.integers(100, 150)], "uint8")
        return self.var([scale * 2]) / 2, self.var([self.random.integers(-20, 20)], "int8")

    def pair(self, x, steps=None):
        steps = steps or self.steps(0.0313)
        return dequantize(quantize(x, *steps), *steps)

    def weight(self, *shape, axis=0, zero=0):
        terms, size = np.prod(shape) / shape[axis], shape[axis]
        scale = self.var(self.random.uniform(0.5, 1, size) / 64 / terms**0.5)
        values = self.var(self.random.integers(-128, 128, shape), "int8")
        return dequantize(values, scale, self.var([zero] * size, "int8"), axis=axis)

    def conv(self, x, kernel=(3, 3), groups=1, weight=None, bias=None, **attrs):
        weight = self.weight(12, 12 // groups, *kernel) if weight is None else weight
        attrs = {"pad": tuple(k // 2 for k in kernel), "num_group": groups} | attrs
        bias = self.vector() if bias is None else bias
        return sym.Convolution(x, weight, bias, kernel=kernel, num_filter=12, **attrs)

    def norm(self, x):
        return sym.BatchNorm(x, *[self.vector() for _ in range(4)], fix_gamma=False)

    def arrays(self, symbol, shape):
        given = self.values | {"data": nd.array(self.random.normal(size=shape))}
        return [given[name] for name in symbol.list_inputs()]


def pooled(x, kind, **attrs):
    return sym.Pooling(
        x, **{"pool_type": kind, "kernel": (3, 3), "stride": (2, 2), "pad": 1} | attrs
    )


def from_floats(n):
    steps = n.var([0.002] * 12), n.var([0] * 12, "int8")
    weight = quantize(n.var(n.random.normal(0, 0.1, (12, 12, 3, 3))), *steps, axis=0)
    return dequantize(weight, *steps, axis=0)


def whole_bias(n):
    return dequantize(n.var(range(-600, 600, 100), "int32"), n.var([1e-3]), n.var([0], "int32"))


def dense(n, x, weight):
    return sym.FullyConnected(x, weight, no_bias=True, num_hidden=5, flatten=False)


def rows(x):
    return x.transpose((0, 2, 3, 1)).reshape((-1, 12))


LAYER, POOLING, RESCALED = "_integer_layer", "_integer_pooling", "_rescaled"
# What is done to dequantised images, and all that computes its bytes but for moves.
CASES = {
    "normalised": (lambda n, x: sym.relu(n.norm(n.conv(x))), [LAYER]),
    "residual": (lambda n, x: sym.clip(n.conv(x, (1, 1)) + x, 0, 2), [LAYER]),
    "depthwise": (lambda n, x: n.conv(x, groups=12, stride=(2, 2)), [LAYER]),
    "groups": (lambda n, x: n.conv(x, (1, 1), groups=2), [LAYER]),
    "dilated": (lambda n, x: n.conv(x, dilate=(2, 1), pad=(2, 0, 1, 3)), [LAYER]),
    "prelu": (lambda n, x: sym.LeakyReLU(n.conv(x), n.vector(), act_type="prelu"), [LAYER]),
    "swish": (lambda n, x: (y := n.conv(x)) * sym.sigmoid(y), [LAYER]),
    "zero point": (lambda n, x: n.conv(x, weight=n.weight(12, 12, 3, 3, zero=9)), [LAYER]),
    "float weight": (lambda n, x: n.conv(x, weight=from_floats(n), bias=whole_bias(n)), [LAYER]),
    "one axis": (lambda n, x: n.conv(x.reshape((0, 0, -1)), (5,)), [LAYER]),
    "maxima": (lambda n, x: pooled(sym.relu(n.conv(x)), "max"), [LAYER, POOLING]),
    "joined": (
        lambda n, x: shuffled(sym.concat(n.conv(x), n.conv(x), x)),
        [LAYER, LAYER, RESCALED],
    ),
    "dense": (lambda n, x: dense(n, rows(x), n.weight(5, 12)), [LAYER]),
    "turned": (lambda n, x: dense(n, rows(x), n.weight(12, 5, axis=1).transpose()), [LAYER]),
    "product": (lambda n, x: sym.dot(rows(x), n.weight(12, 5, axis=1)), [LAYER]),
    "product turned": (lambda n, x: sym.dot(rows(x), n.weight(5, 12), transpose_b=True), [LAYER]),
    "scales along the sum": (
        lambda n, x: dense(n, rows(x), n.weight(5, 12, axis=1)),
        ["_fused_layer", "_contrib_dequantize_linear", "_contrib_quantize_linear"],
    ),
}
# These come between layers, so that their images are channel-last.
BETWEEN = {
    "mean": (lambda n, x: pooled(x, "avg", count_include_pad=False), [POOLING]),
    "global mean": (lambda n, x: pooled(x, "avg", global_pool=True).flatten(), [POOLING]),
    "normalised": (lambda n, x: sym.relu(n.norm(x)), [RESCALED]),
    "sum": (lambda n, x: sym.relu(x + sym.slice_axis(x, 1, 0, 12)), [RESCALED]),
    "rounded twice": (lambda n, x: x * n.pair(sym.sigmoid(x)), ["_look_up"]),
    "with a number": (lambda n, x: sym.broadcast_div(x, n.vector(1)), ["_look_up"]),
    "function": (lambda n, x: sym.tanh(x) * x - 1, ["_look_up"]),
}
MOVES = {
    "transpose",
    "SwapAxis",
    "Reshape",
    "Flatten",
    "Concat",
    "slice_axis",
    "_view",
    "_reshaped",
}


@pytest.fixture
def operators(monkeypatch):
    """How often each operator, but for moves, is in the latest program."""
    found = Counter()

    def noting(*arguments):
        graph = manager.run_passes(*arguments)
        found.clear()
        names = [node.operation.op.name for node in graph._ir.nodes if node.operation]
        found.update(name for name in names if name not in MOVES)
        return graph

    monkeypatch.setattr(predictor, "run_passes", noting)
    return found


def assert_within_a_step(run, symbol, arrays):
    (got,), (expected,) = run(arrays), as_written(symbol, arrays)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    assert len(np.unique(expected.asnumpy())) > 3
    steps = np.abs(got.asnumpy().astype(int) - expected.asnumpy())
    assert steps.max() <= 1
    assert steps.mean() < 0.02


def own_program(symbol):
    run = nd.CachedOp(symbol)
    return lambda arrays: [run(*arrays)]


@pytest.mark.parametrize("compiled", [own_program, sharing])
@pytest.mark.parametrize("name", CASES)
def test_layers(name, compiled, operators):
    n, (build, expected) = Net(), CASES[name]
    symbol = quantize(build(n, n.pair(sym.var("data"))), *n.steps())
    run = compiled(symbol)
    for shape in [(12, 12, 12, 12), (2, 12, 9, 14)]:
        assert_within_a_step(run, symbol, n.arrays(symbol, shape))
    assert operators == Counter([*expected, "_contrib_quantize_linear"])


@pytest.mark.parametrize("compiled", [own_program, sharing])
@pytest.mark.parametrize("name", BETWEEN)
def test_steps_between_layers(name, compiled, operators):
    n, (build, expected) = Net(), BETWEEN[name]
    x = n.pair(n.conv(n.pair(sym.var("data"))))
    symbol = quantize(build(n, x), *n.steps())
    assert_within_a_step(compiled(symbol), symbol, n.arrays(symbol, (2, 12, 19, 14)))
    assert operators == Counter([*expected, LAYER, "_contrib_quantize_linear"])


@pytest.mark.parametrize("compiled", [own_program, sharing])
@pytest.mark.parametrize("readers", [1, 2])
def test_a_stride_moves_up_through_bytes(compiled, readers):
    n = Net()
    x, steps = n.pair(sym.var("data")), n.steps()
    stored = quantize(sym.relu(n.conv(x, (1, 1)) + x), *steps)
    y = n.conv(dequantize(stored, *steps), (1, 1), stride=(2, 2))
    if readers == 2:
        y = y + n.conv(dequantize(stored, *steps, axis=0), stride=(2, 2))
    symbol = quantize(y, *n.steps())
    assert_within_a_step(compiled(symbol), symbol, n.arrays(symbol, (2, 12, 9, 14)))


def test_the_weights_of_other_operators_are_dequantised_once(operators):
    n = Net()
    table = dequantize(
        n.var(n.random.integers(256, size=(99, 12)), "uint8"), n.var([0.01]), n.var([9], "uint8")
    )
    x = sym.take(table, abs(sym.var("data")) * 20)
    x = sym.Deconvolution(x, n.weight(3, 4, 2, 2, axis=1), kernel=(2, 2), num_filter=4)
    symbol = quantize(x, *n.steps())
    assert_within_a_step(own_program(symbol), symbol, n.arrays(symbol, (2, 3, 4)))
    assert "_contrib_dequantize_linear" not in operators


def test_ranges_that_are_found_at_each_run(operators):
    n, x = Net(), sym.var("data")
    for _ in range(2):
        x = sym.relu(n.conv(n.pair(x, list(sym.contrib.linear_scale(x)))))
    symbol = quantize(x, *n.steps())
    run = own_program(symbol)
    for _ in range(2):
        assert_within_a_step(run, symbol, n.arrays(symbol, (2, 12, 9, 14)))
    assert operators == {LAYER: 2, "_contrib_linear_scale": 2, "_contrib_quantize_linear": 2}


def test_weights_and_ranges_that_change():
    n = Net()
    symbol = quantize(sym.tanh(n.pair(n.norm(n.conv(n.pair(sym.var("data")))))), *n.steps())
    run, arrays = own_program(symbol), n.arrays(symbol, (2, 12, 9, 14))
    for array in n.values.values():
        array[:] = array * 0.9 if array.dtype == np.float32 else array / 2 + 3
        assert_within_a_step(run, symbol, arrays)
