"""`contrib.quantization`."""

import logging
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import mxfront as mx
from mxfront.contrib import quantization
from mxfront.contrib.quantization._collectors import HistogramCollector
from mxfront.gluon import nn
from tests.onnx.exporting import check_export, predicted
from tests.passes.test_attention import operators_run

S, DATA = mx.sym, mx.sym.var("data")
DIGITS = Path(__file__).resolve().parents[2] / "examples" / "digits"
LAYERS = ("Convolution", "FullyConnected")


def integer_layers(call):
    """Count the layers that a call runs on integers."""
    with operators_run() as seen:
        call()
    return seen.count("_integer_layer")


def drawn(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype("f")


def model_of(symbol, **shapes):
    arguments, _, states = symbol.infer_shape(**shapes)
    random = np.random.default_rng(0)

    def value(name, shape):
        if name.endswith(("gamma", "var")):
            return mx.nd.array(random.uniform(0.5, 1.5, shape))
        return mx.nd.array(random.normal(0, np.prod(shape[1:] or 25) ** -0.5, shape))

    args = dict(zip(symbol.list_arguments(), arguments, strict=True))
    aux = dict(zip(symbol.list_auxiliary_states(), states, strict=True))
    args = {name: x for name, x in args.items() if name not in shapes and "label" not in name}
    return symbol, *({name: value(name, x) for name, x in each.items()} for each in (args, aux))


def weights_of(model):
    return {name: each.asnumpy() for name, each in (model[1] | model[2]).items()}


def error(old, new, **data):
    pairs = zip(*(predicted(each[0], weights_of(each) | data) for each in (old, new)), strict=True)
    return max(np.linalg.norm(y - x) / np.linalg.norm(x) for x, y in pairs)


def quantised(symbol):
    """Return the names of the layers that have int8 weights."""
    layers = [node for node in mx.graph.Graph(symbol).nodes if node.op in LAYERS]
    return [node.name for node in layers if node.inputs[1].node.op == "_contrib_dequantize_linear"]


def outline(symbol):
    """Return the names of the nodes, with | where values become bytes."""
    nodes = [node for node in mx.graph.Graph(symbol).nodes if node.op]
    words = ["|" if node.op == "_contrib_quantize_linear" else node.name for node in nodes]
    return " ".join(word for word in words if not word.endswith(("dequantize", "_range")))


def calibrated(model, data, **options):
    options = {"calib_mode": "naive", "quantize_mode": "full"} | options
    return quantization.quantize_model(*model, calib_data=[data], **options)


def conv(x, name, side=3, filters=8, **attrs):
    window = {"kernel": (side, side), "pad": (side // 2,) * 2}
    return S.Convolution(x, num_filter=filters, name=name, **window, **attrs)


def dense(x, name, units=8, **attrs):
    return S.FullyConnected(x, num_hidden=units, name=name, **attrs)


@pytest.fixture(scope="module")
def residual():
    x = S.relu(S.BatchNorm(conv(DATA, "a", no_bias=True), fix_gamma=False, name="an"), name="ar")
    x = S.Pooling(x, kernel=(2, 2), stride=(2, 2), name="pool")
    y = S.clip(conv(x, "b", num_group=8), 0, 6, name="br")
    x = S.relu(S.elemwise_add(conv(y, "c", 1), x, name="sum"), name="cr")
    return model_of(S.SoftmaxOutput(dense(x, "d"), name="softmax"), data=(1, 4, 6, 6))


@pytest.fixture(scope="module")
def pictures():
    return drawn(16, 4, 6, 6)


@pytest.mark.parametrize("mode", ["none", "naive", "entropy"])
@pytest.mark.parametrize("dtype", ["int8", "uint8", "auto"])
def test_a_trained_model_keeps_its_accuracy_in_a_third_of_the_size(mode, dtype):
    model = mx.model.load_checkpoint(DIGITS / "digits", 20)
    with np.load(DIGITS / "held_out.npz") as file:
        data, expected = file["data"], file["mxnet_output"]
    batches = mx.io.NDArrayIter(data[:50], np.zeros(50), batch_size=10)
    symbol, args, aux = quantization.quantize_model(
        *model, calib_data=batches, calib_mode=mode, quantized_dtype=dtype
    )
    module, test = mx.mod.Module(symbol), mx.io.NDArrayIter(data[50:], np.zeros(400), 200)
    module.bind(test.provide_data, test.provide_label, for_training=False)
    module.set_params(args, aux)
    assert np.mean(module.predict(test).asnumpy().argmax(1) == expected[50:].argmax(1)) > 0.99
    inner = symbol.get_internals()
    types = dict(zip(inner.list_outputs(), inner.infer_type(data="f")[1], strict=True))
    steps = {x for name, x in types.items() if name.endswith("_quantize_output")}
    assert steps == {np.int8 if dtype == "int8" else np.uint8}
    sizes = [sum(x.nbytes for x in weights_of(each).values()) for each in (model, (0, args, aux))]
    assert mode == "none" or sizes[1] < sizes[0] / 3


def test_data_stays_bytes_between_layers_which_run_on_integers(residual, pictures):
    small = calibrated(residual, pictures)
    assert outline(small[0]) == "| an ar | pool | b br | c sum cr | d softmax"
    assert small[0].list_outputs() == ["softmax_output"]
    assert len({"ar_output_scale", "pool_output_scale"} & small[1].keys()) == 1  # They share one.
    assert error(residual, small, data=drawn(4, 4, 6, 6, seed=1)) < 0.05
    assert integer_layers(lambda: predicted(small[0], weights_of(small) | {"data": pictures})) == 4


def test_what_a_float_operator_or_the_caller_reads_is_not_rounded():
    x = dense(DATA, "a")
    for other in (x, S.LayerNorm(x, name="norm")):
        model = model_of(S.Group([dense(x, "b"), other]), data=(1, 8))
        graph = mx.graph.Graph(calibrated(model, drawn(16, 8))[0])
        last = graph.outputs[1].node
        assert (last if last.name == "a" else last.inputs[0].node).op == "FullyConnected"


@pytest.mark.parametrize(
    ("after", "layout", "is_folded"),
    [
        (lambda x: S.BatchNorm(x * 3 - 1, eps=0.1), None, True),
        (lambda x: S.broadcast_mul(S.var("v", shape=(8, 1, 1)), x), None, True),
        (lambda x: S.BatchNorm(x, axis=3, fix_gamma=False), "NHWC", True),
        (lambda x: S.BatchNorm(x, axis=3, fix_gamma=False), None, False),
        (lambda x: S.broadcast_add(x, S.var("v", shape=(8,))), None, False),
        (lambda x: S.broadcast_sub(S.var("v", shape=(8, 1, 1)), x), None, True),
        (lambda x: S.broadcast_div(S.var("v", shape=(8, 1, 1)), x + 9), None, False),
        (lambda x: S.BatchNorm(x) + x, None, False),
    ],
)
def test_only_scales_and_shifts_of_the_channels_are_folded(after, layout, is_folded):
    model = model_of(after(conv(DATA, "a", layout=layout)), data=(1, 8, 8, 8))
    small = calibrated(model, drawn(2, 8, 8, 8))
    assert (len(outline(small[0]).split()) == 2) is is_folded
    assert small[0].list_outputs() == model[0].list_outputs()
    assert error(model, small, data=drawn(2, 8, 8, 8)) < 0.02


def test_shared_and_computed_weights_are_stored_once():
    weight, bias = S.var("w", shape=(8, 8)).transpose(), S.var("b")
    x = S.FullyConnected(S.FullyConnected(DATA, weight, bias, 8).tanh(), weight, bias, 8)
    model = model_of(x, data=(1, 8))
    small = calibrated(model, drawn(16, 8))
    assert [x.dtype for x in small[1].values() if x.ndim == 2] == [np.int8]
    assert error(model, small, data=drawn(16, 8)) < 0.02


def test_the_bias_makes_up_for_the_rounded_weight():
    weight = np.full((1, 64), 0.003, "f")
    weight[0, 0] = 1  # So the others round to 0.
    model = dense(DATA, "a", 1, no_bias=True), {"a_weight": mx.nd.array(weight)}, {}
    data = 1 + drawn(16, 64) * np.eye(1, 64, dtype="f")
    assert error(model, calibrated(model, data), data=data) < 0.01


@pytest.mark.parametrize(("mode", "calibration"), [("smart", "naive"), ("full", "none")])
def test_a_layer_that_would_spoil_the_answers_stays_in_float(mode, calibration, caplog):
    model = model_of(dense(dense(dense(DATA, "a").relu(), "b").relu(), "c"), data=(1, 8))
    model[1]["a_weight"][0] *= 1000  # This channel leaves no steps for the others.
    model[1]["b_weight"][:, 0] /= 1000
    with caplog.at_level(logging.INFO):
        options = {"quantize_granularity": "channel-wise", "logger": logging.getLogger("q")}
        small = calibrated(
            model, drawn(32, 8), quantize_mode=mode, calib_mode=calibration, **options
        )
    assert quantised(small[0]) == ["a", "c"]
    assert "These layers stay in float32, for accuracy: b" in caplog.messages
    assert error(model, small, data=drawn(32, 8)) < 0.05


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"excluded_sym_names": ["a", "d"]}, ["b", "c"]),
        ({"excluded_sym_names": ["an"]}, ["a", "b", "c", "d"]),
        ({"excluded_op_names": ["Convolution"]}, ["d"]),
        ({"quantize_mode": "smart"}, ["an", "b", "d"]),
        ({"calib_mode": "none"}, ["an", "c", "d"]),
    ],
)
def test_which_layers_are_quantised(residual, pictures, options, expected):
    assert quantised(calibrated(residual, pictures, **options)[0]) == expected


@pytest.mark.parametrize(("granularity", "count"), [("tensor-wise", 1), ("channel-wise", 8)])
def test_the_granularity_is_that_of_dense_layers(residual, pictures, granularity, count):
    args = calibrated(residual, pictures, quantize_granularity=granularity)[1]
    assert (args["a_weight_scale"].size, args["d_weight_scale"].size) == (8, count)


def test_naive_calibration_covers_just_the_examples_that_it_is_to_use():
    model, batches = model_of(dense(DATA, "a"), data=(1, 2)), [[[-1, 2]], [[0, 4.1]], [[9, 9]]]
    given = (np.array(each, "f") for each in batches)
    options = {"calib_mode": "naive", "num_calib_examples": 2, "quantized_dtype": "uint8"}
    args = quantization.quantize_model(*model, calib_data=given, **options)[1]
    assert (args["data_scale"].item(), args["data_zero_point"].item()) == (pytest.approx(0.02), 50)


def test_entropy_cuts_off_rare_large_values_in_any_order_of_batches():
    batches = [np.random.default_rng(0).laplace(size=10**6).astype("f") * x for x in (0.1, 1, 0)]
    found = []
    for order in (batches, batches[::-1]):
        collector = HistogramCollector({"x"})
        for batch in order:
            collector.collect("x", batch)
        found.append(collector.ranges()["x"])
    assert found[0] == found[1]
    assert 7 < found[0][1] < 0.9 * batches[1].max()


def test_memory_does_not_grow_with_the_data():
    model, peaks = model_of(dense(dense(DATA, "a"), "b"), data=(1, 1024)), []
    for count in (2, 4, 40):
        tracemalloc.start()
        batches = (drawn(32, 1024, seed=i) for i in range(count))
        quantization.quantize_model(*model, calib_data=batches)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 500_000


def test_quantize_graph_and_calib_graph_go_by_a_monitor(residual, pictures):
    symbol, args, aux = residual
    *dynamic, collector = quantization.quantize_graph(*residual, calib_mode="naive")
    assert error(residual, dynamic, data=pictures) < 0.05
    with pytest.raises(ValueError, match="no data"):
        quantization.calib_graph(dynamic[0], args, aux, collector, "naive")
    executor = symbol.simple_bind(mx.cpu(), data=pictures.shape)
    executor.copy_params_from(args, aux)
    executor.set_monitor_callback(collector.collect, monitor_all=True)
    executor.forward(data=pictures)
    small = quantization.calib_graph(dynamic[0], args, aux, collector, "naive", logger=None)
    direct = calibrated(residual, pictures)
    assert outline(small[0]) == outline(direct[0])
    assert small[1]["cr_output_scale"].item() == pytest.approx(direct[1]["cr_output_scale"].item())


class Pair(mx.gluon.HybridBlock):
    def __init__(self):
        super().__init__(prefix="")
        self.left, self.right = nn.Dense(8, prefix="left_"), nn.Dense(8, prefix="right_")
        self.last = nn.Dense(4, prefix="last_")

    def hybrid_forward(self, F, x, y):
        joined = self.left(x) + self.right(y)
        return self.last(joined), [joined]


@pytest.fixture
def pair():
    network = Pair()
    network.initialize(mx.init.Xavier())
    return network, [mx.nd.array(drawn(16, n, seed=n)) for n in (5, 7)]


def assert_close(found, expected):
    assert np.linalg.norm((found - expected).asnumpy()) < 0.04 * np.linalg.norm(expected.asnumpy())


@pytest.mark.parametrize("source", ["loader", "iterator", "shapes"])
def test_a_block_of_several_inputs_is_quantised_exported_and_loaded(pair, source, tmp_path):
    network, inputs = pair
    dataset = mx.gluon.data.ArrayDataset(*inputs, mx.nd.zeros(16))
    options = {
        "loader": {"calib_data": mx.gluon.data.DataLoader(dataset, 4), "calib_mode": "entropy"},
        "iterator": {"calib_data": mx.io.NDArrayIter(inputs, None, 8), "calib_mode": "naive"},
        "shapes": {"data_shapes": [mx.io.DataDesc("data", x.shape) for x in inputs]},
    }
    small = quantization.quantize_net(network, **options[source])
    (scores, [joined]), expected = small(*inputs), network(*inputs)
    assert_close(scores, expected[0])
    assert_close(joined, expected[1][0])
    small.hybridize(static_alloc=True)
    small.export(tmp_path / "m")
    files = tmp_path / "m-symbol.json", tmp_path / "m-0000.params"
    again = mx.gluon.SymbolBlock.imports(files[0], ["data0", "data1"], files[1])
    assert again(*inputs)[0].tolist() == scores.tolist()
    assert again.collect_params()["last_weight_quantize"].dtype == np.int8


def test_a_float_head_is_trained_on_a_quantised_block_which_stays_as_it_is(pair):
    network, inputs = pair
    network(*inputs)
    small = quantization.quantize_net(
        network, exclude_layers_match=["last"], calib_data=[inputs], calib_mode="naive"
    )
    trainer = mx.gluon.Trainer(small.collect_params(), "sgd", {"wd": 0.1})
    with mx.autograd.record():
        scores, _ = small(*inputs)
    before = small(*inputs)
    scores.backward()
    trainer.step(1)
    after = small(*inputs)
    assert after[0].sum() < before[0].sum()
    assert after[1][0].tolist() == before[1][0].tolist()


def test_a_blocks_labels_may_be_names_and_other_odd_data_is_refused(pair):
    network, inputs = pair
    named = [(*inputs, ["cat"] * 16)]
    small = quantization.quantize_net(network, calib_data=named, calib_mode="naive")
    assert_close(small(*inputs)[0], network(*inputs)[0])
    with pytest.raises(ValueError, match="data_shapes to be a DataDesc"):
        quantization.quantize_net(network, data_shapes=[x.shape for x in inputs])
    whole = [[x.astype("uint8") for x in inputs]]
    with pytest.raises(mx.MXNetError, match="uint8"):
        quantization.quantize_net(network, calib_data=whole, calib_mode="naive")


def test_a_cast_leaves_the_integers_of_a_quantised_block(pair):
    network, inputs = pair
    small = quantization.quantize_net(network, calib_data=[inputs], calib_mode="naive")
    before = small(*inputs)[0]
    small.cast("float32")
    assert small(*inputs)[0].tolist() == before.tolist()


def test_a_loaded_block_may_take_its_label(residual, pictures):
    names = "data", "softmax_label"
    network = mx.gluon.SymbolBlock(residual[0], list(map(S.var, names)))
    network.collect_params().load_dict(residual[1] | residual[2])
    inputs = mx.nd.array(pictures), mx.nd.zeros(16)
    batches = mx.io.NDArrayIter(*inputs, batch_size=16)
    small = quantization.quantize_net(network, calib_data=batches, calib_mode="naive")
    assert_close(small(*inputs), network(*inputs))


def test_nodes_of_one_name_have_ranges_of_their_own():
    quiet, loud = (dense(S.relu(DATA * n, name="same"), f"by{n}") for n in (1, 1000))
    model = model_of(S.Group([quiet, loud]), data=(1, 8))
    small = calibrated(model, drawn(16, 8))
    assert len(quantised(small[0])) == 2
    assert error(model, small, data=drawn(16, 8)) < 0.02


def test_a_module_can_initialise_a_quantised_symbol(residual, pictures):
    module = mx.mod.Module(calibrated(residual, pictures)[0])
    module.bind([("data", pictures.shape)], [("softmax_label", (16,))], for_training=False)
    module.init_params()
    np.testing.assert_allclose(module.predict(mx.nd.array(pictures)).asnumpy(), 1 / 8)


def test_a_block_of_numpy_arrays(pair):
    network, inputs = pair[0], [x.as_np_ndarray() for x in pair[1]]
    network.hybridize()
    expected = network(*inputs)[0]
    small = quantization.quantize_net(network, calib_data=[inputs], calib_mode="naive")
    assert isinstance(small(*inputs)[0], mx.np.ndarray)
    assert_close(small(*inputs)[0], expected)


def test_a_users_collector_gives_the_ranges_that_it_knows(pair):
    class Collector:
        def __init__(self):
            self.min_max_dict = {}

        def collect(self, name, array):
            if name == "data0":
                self.min_max_dict[name] = -5.1, array.max().asscalar() * 0 + 5.1

    options = {"calib_mode": "customize", "LayerOutputCollector": Collector()}
    small = quantization.quantize_net_v2(
        pair[0], exclude_layers_match=["las"], calib_data=[pair[1]], **options
    )
    parameters = small.collect_params()
    assert parameters["data0_scale"].data().item() == pytest.approx(0.04)
    assert {"data1_scale", "last_weight_quantize"}.isdisjoint(parameters)
    assert_close(small(*pair[1])[0], pair[0](*pair[1])[0])


@pytest.mark.parametrize("mode", ["none", "naive"])
@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_onnx_runtime_gives_our_outputs(residual, pictures, mode, dtype):
    small = calibrated(residual, pictures, calib_mode=mode, quantized_dtype=dtype)
    data = {"data": pictures[:2]}
    model = check_export(small[0], data, weights_of(small), others=[{"data": pictures[2:5]}])
    assert {"QuantizeLinear", "DequantizeLinear"} < {node.op_type for node in model.graph.node}


def test_onnx_runtime_fuses_layers_and_none_of_its_sums_overflow(tmp_path):
    import onnx
    import onnxruntime

    model = model_of(conv(conv(DATA, "a").relu(), "b"), data=(1, 4, 5, 5))
    model[1]["a_weight"][:], data = 1, np.ones((1, 4, 5, 5), "f")
    small, file = calibrated(model, data, quantized_dtype="auto"), str(tmp_path / "m.onnx")
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = file, 3
    exported = check_export(small[0], {"data": data}, weights_of(small))
    onnxruntime.InferenceSession(exported.SerializeToString(), options)
    assert "QLinearConv" in {node.op_type for node in onnx.load(file).graph.node}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"calib_mode": "best"}, "calib_mode"),
        ({"quantized_dtype": "int4"}, "quantized_dtype"),
        ({"quantize_mode": "all"}, "quantize_mode"),
        ({"quantize_granularity": "row"}, "quantize_granularity"),
        ({"excluded_sym_names": "a"}, "list of strings"),
        ({"ctx": [mx.cpu()]}, "one context"),
        ({"calib_data": None}, "expected calib_data"),
        ({"calib_data": []}, "got none"),
        ({"calib_data": np.ones((2, 8))}, "list of batches"),
        ({"calib_data": [np.full((2, 8), np.nan)]}, "finite"),
        ({"calib_data": [{"data": np.ones((2, 8))}]}, "got a dict"),
        ({"num_calib_examples": 0}, "num_calib_examples"),
        ({"data_names": ["x"]}, "'data' among"),
    ],
)
def test_a_bad_argument_is_refused(options, message):
    model = model_of(dense(DATA, "a"), data=(1, 8))
    with pytest.raises(ValueError, match=message):
        quantization.quantize_model(*model, **{"calib_data": [drawn(2, 8)]} | options)


def test_what_has_no_effect_is_warned_of(residual, pictures):
    with pytest.warns(UserWarning, match="does not exist.*nothing"):
        small = calibrated(residual, pictures, excluded_sym_names=["nothing"])
    with pytest.warns(UserWarning, match="no layer"):
        assert outline(calibrated(small, pictures)[0]) == outline(small[0])
