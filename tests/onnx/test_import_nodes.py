"""Single nodes of ONNX, held to ONNX Runtime."""

import tracemalloc
from contextlib import suppress
from itertools import count, islice

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as complaints

import mxfront as mx
from mxfront._core.accel import array
from mxfront.ndarray._array import DIALECT
from tests.onnx.importing import floats, written
from tests.onnx.importing import model_of as text_model
from tests.onnx.node_cases import CASES, Draw, Node

_REFUSALS = (
    complaints.Fail,
    complaints.InvalidArgument,
    complaints.InvalidGraph,
    complaints.NotImplemented,
    complaints.RuntimeException,
)


def model_of(node, fed=1):
    """Return a model of one node, and what to feed it. The later inputs are its initializers."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(node.inputs)]
    given = [(name, np.asarray(x)) for name, x in zip(names, node.inputs, strict=True) if name]
    while names and not names[-1]:
        names.pop()
    domain, _, op = node.op.rpartition(".")
    outputs = [f"y{i}" for i in range(node.outputs)]
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, domain=domain, **node.attrs)],
        "node",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in given[:fed]
        ],
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(x, name) for name, x in given[fed:]],
    )
    opsets = [helper.make_opsetid(*each) for each in ({"": 21} | {domain: node.opset}).items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), dict(given[:fed])


def theirs(model, feed):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)


def _wrapped(values):
    """Unlike `mx.nd.array`, it keeps any dtype, and a shape without axes."""
    return array.wrap(np.array(values, order="C"), DIALECT, mx.cpu())


def _listed(results):
    return results if isinstance(results, list | tuple) else [results]


def ours(model, feed):
    block = mx.onnx.import_to_gluon(model, mx.cpu())
    return [y._view for y in _listed(block(*map(_wrapped, feed.values())))]


def drawn(name, seeds):
    """Yield nodes that ONNX Runtime runs, each with its model, its feed and the outputs."""
    for seed in seeds:
        draw = Draw(seed)
        node = CASES[name](draw)
        model, feed = model_of(node, draw.one(1, 1, 99))
        with suppress(*_REFUSALS):
            yield node, model, feed, theirs(model, feed)


def assert_same(node, found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), node
        close = {"e": 1e-2, "f": 1e-4, "d": 1e-6}.get(ours.dtype.char, 0)
        np.testing.assert_allclose(ours, theirs, close, close + node.slack, err_msg=str(node))


@pytest.mark.parametrize("name", CASES)
def test_random_nodes(name):
    for node, model, feed, expected in islice(drawn(name, count()), 8):
        assert_same(node, ours(model, feed), expected)


# Those that are smooth, but for a few points.
_SMOOTH = "elements pad pooling resize grid_sample recurrent fourier transposed_convolution encoder"


@pytest.mark.parametrize("name", _SMOOTH.split())
def test_gradients(name):
    reals = (x for x in drawn(name, count(100)) if x[0].inputs[0].dtype == np.float32)
    for node, model, feed, (expected, *_) in islice(reals, 3):
        block, arrays = mx.onnx.import_to_gluon(model, mx.cpu()), list(map(_wrapped, feed.values()))
        head, way = floats(*expected.shape), floats(*feed["x0"].shape, seed=1) / 1000
        arrays[0].attach_grad()
        with mx.autograd.record():
            result = _listed(block(*arrays))[0]
        result.backward(_wrapped(head))
        high, low = (
            theirs(model, feed | {"x0": np.asarray(feed["x0"] + x)})[0] for x in (way, -way)
        )
        change = ((high - low) * head).sum() / 2
        assert (arrays[0].grad._view * way).sum() == pytest.approx(change, 0.02, 2e-5), node


@pytest.mark.parametrize(
    "name", ["elements", "pooling", "resize", "recurrent", "suppression", "fourier"]
)
def test_nodes_are_exported_again(name, tmp_path):
    for node, model, feed, expected in islice(drawn(name, count(200)), 3):
        symbol, weights, _ = mx.onnx.import_model(model)
        given = [feed[name] for name in symbol.list_inputs() if name in feed]
        types = [x.shape for x in given], [x.dtype for x in given]
        again = onnx.load(mx.onnx.export_model(symbol, weights, *types, tmp_path / "again.onnx"))
        assert_same(
            node, theirs(again, {x.name: feed[x.name] for x in again.graph.input}), expected
        )


IMAGES, ROWS, BYTES = floats(1, 2, 6, 6), floats(3, 2, 4), np.arange(12, dtype="u1").reshape(3, 4)
DOUBLED = [IMAGES, None, np.float32([1, 1, 2, 2])]


@pytest.mark.parametrize(
    ("layer", "op", "inputs", "attrs"),
    [
        (
            "Pooling",
            "MaxPool",
            [IMAGES],
            {"kernel_shape": [3, 3], "strides": [2, 2], "ceil_mode": 1},
        ),
        (
            "Deconvolution",
            "ConvTranspose",
            [IMAGES, floats(2, 3, 2, 2)],
            {"auto_pad": "SAME_UPPER"},
        ),
        ("UpSampling", "Resize", DOUBLED, {}),
        ("_contrib_BilinearResize2D", "Resize", DOUBLED, {"mode": "linear"}),
        ("BilinearSampler", "GridSample", [IMAGES, floats(1, 3, 3, 2)], {"align_corners": 1}),
        ("Pad", "Pad", [IMAGES, np.int64([0, 0, 1, 1] * 2)], {"mode": "reflect"}),
        ("RNN", "LSTM", [ROWS, floats(1, 8, 4), floats(1, 8, 2)], {"hidden_size": 2}),
        ("FullyConnected", "MatMulInteger", [BYTES, BYTES.T], {}),
    ],
)
def test_usual_forms_become_our_layers(layer, op, inputs, attrs):
    model, _ = model_of(Node(op, 21, inputs, attrs))
    found = written(mx.onnx.import_to_gluon(model, mx.cpu()))
    assert (found[layer], found["_onnx"]) == (1, 0)


def _run(op, *inputs, opset=22, fed=1, **attrs):
    return ours(*model_of(Node(op, opset, list(inputs), attrs), fed))[0]


@pytest.mark.parametrize("depth", [200, 500, 1500, 9000])
def test_products_of_integers_are_exact(depth):
    a, b = (np.random.default_rng(0).integers(200, 256, x, "u1") for x in ((3, depth), (depth, 5)))
    np.testing.assert_array_equal(_run("MatMulInteger", a, b), a.astype("i4") @ b, strict=True)


def test_forms_that_onnx_runtime_lacks():
    x = floats(2, 5, 3)
    squares = np.pad(x * x, [(0, 0), (1, 2), (0, 0)])
    sums = sum(squares[:, i : i + 5] for i in range(4))
    found = _run("LRN", x, size=4, alpha=2.0, beta=1.0, bias=1.0)
    np.testing.assert_allclose(found, x / (1 + sums / 2), 1e-5)
    x = floats(1, 2, 4, 2, 2, 2)
    found = _run("MaxPool", x, kernel_shape=[2] * 4, strides=[2] * 4)
    np.testing.assert_array_equal(found.ravel(), x.reshape(4, 16).max(1))
    found = _run("OneHot", np.int64([-1, 1]), np.int64(2), np.float32([0, 1]), opset=9)
    assert found.tolist() == [[0, 0], [0, 1]]


def test_extremes_of_nothing():
    assert _run("ReduceMax", np.zeros((1, 0), "f4"), np.int64([1])).item() == -np.inf
    assert _run("ReduceMin", np.zeros((0, 2), "i1")).item() == 127


def test_a_search_among_constants():
    model = text_model("""g (float[2] x) => (int64[1, 2] y) {
        c = Constant<value_ints = [3, 0, 5]>()
        y = NonZero(c)
    }""")
    symbol, weights, _ = mx.onnx.import_model(model)
    assert symbol.eval(**weights)[0].tolist() == [[0, 2]]


def test_random_numbers_have_their_moments():
    mx.random.seed(0)
    like = np.full(10_000, 0.2, "f4")
    for found, mean, deviation in [
        (_run("RandomNormalLike", like, mean=3.0, scale=2.0), 3, 2),
        (_run("RandomUniformLike", like, low=1.0, high=2.0, dtype=11), 1.5, 12**-0.5),
        (_run("Bernoulli", like), 0.2, 0.4),
        (_run("Multinomial", np.log(np.float32([[8, 2]])), sample_size=10_000), 0.2, 0.4),
    ]:
        assert (found.mean(), found.std()) == pytest.approx((mean, deviation), 0.05)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "words"),
    [
        ("RoiAlign", [IMAGES, floats(1, 4), np.int64([0])], {"mode": "max"}, "for mode"),
        ("RNN", [ROWS, floats(1, 2, 4), floats(1, 2, 2)], {"activations": ["Cube"]}, "'cube'"),
        ("DeformConv", [ROWS, floats(2, 2, 1), floats(3, 1, 4)], {}, "2 spatial axes"),
        (
            "AveragePool",
            [ROWS],
            {"kernel_shape": [2], "dilations": [2], "ceil_mode": 1, "count_include_pad": 1},
            "dilations",
        ),
    ],
)
def test_refusals_come_at_import(op, inputs, attrs, words):
    with pytest.raises(NotImplementedError, match=f"{op} .*{words}"):
        mx.onnx.import_model(model_of(Node(op, 22, inputs, attrs))[0])


@pytest.mark.parametrize("name", CASES)
def test_huge_attributes_cost_nothing_at_import(name):
    for seed in range(4):
        node = CASES[name](Draw(seed))
        for key, value in node.attrs.items():
            huge = [2**40] * len(value) if isinstance(value, list) else 2**40
            model, _ = model_of(node._replace(attrs=node.attrs | {key: huge}), 0)
            tracemalloc.start()
            with suppress(mx.MXNetError):
                mx.onnx.import_model(model)
            _, peak = tracemalloc.get_traced_memory()
            tracemalloc.stop()
            assert peak < 1 << 26, (node.op, key)
