import itertools
import json

import numpy as np
import pytest

import mxfront as mx
from mxfront._ops.nn.rnn_kernels import parameter_count
from mxfront._ops.operation import bind
from mxfront._ops.plan import Plan
from mxfront._ops.registry import find
from tests.backends.support import assert_close, values

MODES = ["lstm", "gru", "rnn_tanh", "rnn_relu"]


def case(random, mode, steps, batch, features, size, **attrs):
    attrs = {"mode": mode, "state_size": size, "num_layers": 2, **attrs}
    operation = bind(find("RNN"), attrs)
    units = attrs["num_layers"] * (1 + operation.attrs["bidirectional"])
    parameters = (
        values(random, parameter_count(features, operation.attrs)) / (features + size) ** 0.5
    )
    states = [values(random, units, batch, size) for _ in range(1 + (mode == "lstm"))]
    states[0] = states[0][..., :1] * values(random, attrs.get("projection_size", size))
    lengths = [random.integers(0, steps + 1, batch).astype("f4")] * attrs.get(
        "use_sequence_length", 0
    )
    return [values(random, steps, batch, features), parameters, *states, *lengths], attrs


def results_and_gradients(arrays, attrs, dtype, training):
    """In float64, that is NumPy's work."""
    mx.random.seed(3)
    inputs = [mx.nd.array(x, dtype=dtype) for x in arrays]
    for x in inputs:
        x.attach_grad()
    with mx.autograd.record(train_mode=training):
        names = bind(find("RNN"), attrs).input_names(len(inputs))
        outputs = mx.nd.RNN(**dict(zip(names, inputs, strict=True)), **attrs)
    outputs = outputs if isinstance(outputs, list) else [outputs]
    random = np.random.default_rng(4)
    heads = [mx.nd.array(values(random, *y.shape), dtype=dtype) for y in outputs]
    for _ in range(2):  # The first pass must leave the trace as it was.
        mx.autograd.backward(outputs, heads, retain_graph=True, train_mode=training)
    return [x.asnumpy() for x in (*outputs, *(x.grad for x in inputs))]


def assert_like_float64(arrays, attrs, training=True):
    plan = Plan(bind(find("RNN"), attrs), [mx.nd.array(x) for x in arrays], 1, training)
    assert plan.kernel is not plan.twin
    both = (results_and_gradients(arrays, attrs, dtype, training) for dtype in ("f4", "f8"))
    for got, expected in zip(*both, strict=True):
        assert_close(got, expected, context=f"{attrs} {arrays[0].shape}")


def assert_predicts_alike(arrays, attrs):
    both = (mx.nd.RNN(*(mx.nd.array(x, dtype=t) for x in arrays), **attrs) for t in ("f4", "f8"))
    for got, expected in zip(*both, strict=True):
        assert_close(got.asnumpy(), expected.asnumpy())


@pytest.mark.parametrize("mode", MODES)
def test_odd_sizes(every_build, mode):
    random = np.random.default_rng(0)
    for bidirectional, state_outputs, training in itertools.product([False, True], repeat=3):
        steps, batch, layers = random.integers(1, 4, 3).tolist()
        options = {"bidirectional": bidirectional, "state_outputs": state_outputs}
        options |= {"num_layers": layers, "p": float(random.choice([0, 0.3]))}
        options["use_sequence_length"] = bool(random.integers(2))
        if mode == "lstm" and random.integers(2):
            options["projection_size"] = int(random.integers(1, 40))
        if mode == "lstm" and random.integers(2):
            options |= {"lstm_state_clip_min": -0.3, "lstm_state_clip_max": 0.5}
        sizes = random.integers(1, 40, 2).tolist()
        assert_like_float64(*case(random, mode, steps, batch, *sizes, **options), training)


@pytest.mark.parametrize(
    ("mode", "batch", "size", "options"),
    [
        ("lstm", 13, 70, {"projection_size": 90, "use_sequence_length": True}),
        ("lstm", 70, 33, {}),
        ("gru", 2, 200, {}),
        ("gru", 1, 200, {"bidirectional": True}),
        ("rnn_tanh", 30, 50, {"bidirectional": True}),
    ],
)
def test_work_for_several_threads(every_build, mode, batch, size, options):
    random, options = np.random.default_rng(1), options | {"num_layers": 1, "state_outputs": True}
    assert_like_float64(*case(random, mode, 6, batch, 9, size, **options))


@pytest.mark.parametrize("clips_nan", [False, True])
def test_clipping_nan(every_build, clips_nan):
    limits = {"lstm_state_clip_min": -1, "lstm_state_clip_max": 1, "lstm_state_clip_nan": clips_nan}
    arrays, attrs = case(np.random.default_rng(2), "lstm", 2, 3, 5, 9, state_outputs=True, **limits)
    arrays[3][0, :, 0] = np.nan, np.inf, -np.inf
    assert_predicts_alike(arrays, attrs)


@pytest.mark.parametrize("mode", MODES)
def test_nan_and_infinity(every_build, mode):
    random = np.random.default_rng(2)
    arrays, attrs = case(random, mode, 3, 7, 5, 19, state_outputs=True)
    arrays[0][1, :3, 0] = np.nan, np.inf, -np.inf
    assert_predicts_alike(arrays, attrs)


def test_a_saved_graph_does_not_show_the_trace():
    symbol = mx.sym.RNN(mx.sym.var("data"), state_size=2, num_layers=1, mode="gru", name="rnn")
    assert [n for n in symbol.get_internals().list_outputs() if "trace" in n] == []
    assert json.loads(symbol.tojson())["node_row_ptr"] == [0, 1, 2, 3, 4]
