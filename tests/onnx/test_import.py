"""The three functions, and what can be done with an imported model."""

import io

import numpy as np
import onnx
import pytest

import mxfront as mx
from tests.onnx.exporting import assert_agree
from tests.onnx.importing import (
    check_import,
    compiled,
    expected,
    floats,
    model_of,
    outputs,
    written,
)

IMAGES = floats(4, 3, 6, 6)


def classifier():
    return model_of(
        """net (float[1, 3, 6, 6] image) => (float[1, 5] scores) {
            [conv] a = Conv <pads = [1, 1, 1, 1], strides = [2, 2]> (image, filters)
            beta = Identity (mean)
            [norm] b = BatchNormalization (a, gamma, beta, mean, variance)
            [relu] c = Relu (b)
            shape = Shape <end = 1> (c)
            rest = Constant <value_ints = [-1]> ()
            sizes = Concat <axis = 0> (shape, rest)
            [features] d = Reshape (c, sizes)
            e = MatMul (d, matrix)
            [dense] scores = Add (bias, e)
        }""",
        filters=floats(8, 3, 3, 3),
        gamma=floats(8),
        mean=floats(8, seed=1),
        variance=floats(8) ** 2 + 1,
        matrix=floats(72, 5),
        bias=floats(5),
    )


def scores():
    return np.concatenate([expected(classifier(), [image[None]])[0] for image in IMAGES])


@pytest.fixture
def file(tmp_path):
    onnx.save(classifier(), tmp_path / "net.onnx")
    return tmp_path / "net.onnx"


def test_mxnets_paths():
    from mxfront.contrib.onnx.onnx2mx.import_model import get_model_metadata, import_model
    from mxfront.contrib.onnx.onnx2mx.import_to_gluon import import_to_gluon

    for function in (get_model_metadata, import_model, import_to_gluon, mx.onnx.export_model):
        assert function is getattr(mx.contrib.onnx, function.__name__)
        assert function is getattr(mx.onnx, function.__name__)


def test_metadata_leaves_out_weights_that_are_listed_as_inputs():
    model = model_of(
        "f (int64[N, 2] x, int64[2] w) => (int64[N, 2] y) { y = Add (x, w) }", w=np.array([1, 2])
    )
    assert mx.onnx.get_model_metadata(io.BytesIO(model.SerializeToString())) == {
        "input_tensor_data": [("x", (0, 2), onnx.TensorProto.INT64)],
        "output_tensor_data": [("y", (0, 2))],
    }


def test_a_symbol_has_plain_layers_under_the_nodes_names(file):
    symbol, args, aux = mx.onnx.import_model(str(file))
    assert set(args) == {"filters", "gamma", "beta", "matrix", "bias"}
    assert set(aux) == {"mean", "variance"}
    np.testing.assert_array_equal(args["matrix"].asnumpy(), floats(72, 5))
    assert symbol.list_outputs() == ["dense_output"]
    features = symbol.get_internals()["features_output"]
    assert features.infer_shape(image=(7, 3, 6, 6))[1] == [(7, 72)]
    block = mx.onnx.import_to_gluon(file, mx.cpu())
    plain = {"Convolution", "BatchNorm", "Activation", "Reshape", "transpose", "FullyConnected"}
    assert set(written(block)) == plain
    assert_agree(outputs(block, [IMAGES]), [scores()], 1e-4)
    assert not plain & set(compiled(block)) - {"transpose"}


def test_a_module_predicts_and_is_fine_tuned_with_a_new_head(file):
    symbol, args, aux = mx.onnx.import_model(file)
    module = mx.mod.Module(symbol, ["image"], None)
    module.bind([("image", IMAGES.shape)], for_training=False)
    module.set_params(args, aux)
    assert_agree([module.predict(mx.nd.array(IMAGES)).asnumpy()], [scores()], 1e-4)

    head = mx.sym.FullyConnected(symbol.get_internals()["features_output"], num_hidden=2)
    module = mx.mod.Module(mx.sym.SoftmaxOutput(head, name="softmax"), ["image"])
    batches = mx.io.NDArrayIter(IMAGES, np.array([0, 1, 1, 0]), 4, data_name="image")
    del args["matrix"], args["bias"]
    module.fit(batches, arg_params=args, aux_params=aux, allow_missing=True, num_epoch=20)
    assert module.score(batches, "acc") == [("accuracy", 1)]
    assert not np.array_equal(module.get_params()[0]["filters"].asnumpy(), floats(8, 3, 3, 3))


def test_gradients_pass_deferred_nodes_and_leave_constants_alone():
    model = model_of(
        """f (float[N, 3] x) => (float[N, 3] y) {
            shape = Shape (x)
            rows = Expand (token, shape)
            table = Constant <value_floats = [1.0, 2.0, 4.0]> ()
            scaled = Mul (x, table)
            y = Mul (scaled, rows)
        }""",
        token=floats(1, 3),
    )
    block, x = mx.onnx.import_to_gluon(model, mx.cpu()), floats(5, 3)
    with mx.autograd.record():
        y = block(mx.nd.array(x))
    y.backward()
    assert block.params["table"].grad_req == "null"
    assert_agree([block.params["token"].grad().asnumpy()], [x.sum(0)[None] * np.float32([1, 2, 4])])


def test_constants_stay_so_in_a_block_or_a_module_that_is_made_of_the_symbol():
    model = model_of(
        """f (float[N, 3] data) => (float[N, 3] y) {
            table = Constant <value_floats = [1.0, 2.0, 4.0]> ()
            scaled = Mul (data, table)
            shifted = Add (scaled, shift)
            y = Gather <axis = 1> (shifted, order)
        }""",
        shift=floats(3),
        order=np.array([2, 0, 1]),
    )
    symbol, args, _ = mx.onnx.import_model(model)
    symbol = mx.sym.load_json(symbol.tojson())
    parameters = mx.gluon.SymbolBlock(symbol, mx.sym.var("data")).collect_params()
    assert [name for name, each in parameters.items() if each.grad_req != "null"] == ["shift"]

    module = mx.mod.Module(mx.sym.SoftmaxOutput(symbol, name="softmax"))
    module.fit(mx.io.NDArrayIter(floats(4, 3), np.zeros(4), 4), arg_params=args, num_epoch=1)
    trained = module.get_params()[0]
    assert [name for name in args if args[name].tolist() != trained[name].tolist()] == ["shift"]


def test_an_input_with_another_number_of_axes_is_refused():
    model = model_of("f (float[N, 3] x) => (float[N, 3] y) { y = Softmax <axis = 1> (x) }", 11)
    block, symbol = mx.onnx.import_to_gluon(model, mx.cpu()), mx.onnx.import_model(model)[0]
    assert block(mx.nd.ones((2, 5))).shape == (2, 5)
    for call in (lambda: block(mx.nd.ones((2, 4, 3))), lambda: symbol.infer_shape(x=(2, 4, 3))):
        with pytest.raises(mx.MXNetError, match=r"2 axes for 'x', got the shape \(2, 4, 3\)"):
            call()


def test_a_block_is_saved_as_a_checkpoint(file, tmp_path):
    mx.onnx.import_to_gluon(file, mx.cpu()).export(tmp_path / "net")
    files = tmp_path / "net-symbol.json", ["image"], tmp_path / "net-0000.params"
    assert_agree(outputs(mx.gluon.SymbolBlock.imports(*files), [IMAGES]), [scores()], 1e-4)


@pytest.mark.parametrize("dynamic", [False, True])
def test_our_own_export_compiles_as_the_original_does(dynamic, tmp_path):
    layers = mx.gluon.nn
    net = layers.HybridSequential()
    net.add(layers.Conv2D(4, 3), layers.BatchNorm(), layers.PReLU(), layers.MaxPool2D())
    net.add(layers.GlobalAvgPool2D(), layers.Dense(2))
    net.initialize()
    net.hybridize()
    before = outputs(net, [IMAGES])
    path = tmp_path / "net.onnx"
    mx.onnx.export_model(net, in_shapes=[IMAGES.shape], onnx_file_path=path, dynamic=dynamic)
    block = mx.onnx.import_to_gluon(path)
    assert_agree(outputs(block, [IMAGES]), before)
    assert compiled(block) == compiled(net)


def test_an_output_is_never_a_weight_itself():
    model = model_of("f (float[N] x) => (float[2] w) { y = Identity (x) }", w=floats(2))
    block = mx.onnx.import_to_gluon(model)
    block(mx.nd.zeros(1))[:] = 0
    assert_agree(outputs(block, [floats(1)]), [floats(2)])


def test_values_without_axes_bools_and_large_integers_keep_their_meaning():
    model = model_of(
        """f (int64[N] x, int64 step) => (int64 total, bool[N] is_large, int64[N] next) {
            total = ReduceSum <keepdims = 0> (x)
            is_large = Greater (x, step)
            next = Add (x, step)
        }"""
    )
    block = check_import(model, [np.array([2**50 + 1, -3]), np.array(7)])
    assert block(mx.nd.array([1, 2]), mx.nd.array([1]))[2].dtype == np.int64


def test_a_written_out_layer_norm_is_one_layer():
    text = """f (float[N, S, 4] x) => (float[N, S, 4] y) <float two = {2}, float eps = {0.1}> {
        mean = ReduceMean <axes = [-1]> (x)
        centred = Sub (x, mean)
        squares = Pow (centred, two)
        variance = ReduceMean <axes = [AXIS]> (squares)
        total = Add (variance, eps)
        deviation = Sqrt (total)
        normal = Div (centred, deviation)
        scaled = Mul (normal, gamma)
        y = Add (scaled, beta)
    }"""
    for axis, count in (("2", 1), ("1", 0)):
        model = model_of(text.replace("AXIS", axis), gamma=floats(4), beta=floats(4, seed=1))
        assert written(check_import(model, [floats(2, 3, 4)]))["LayerNorm"] == count


def test_attention_that_turns_nan_to_zero_is_fused():
    model = model_of(
        """f (float[N, S, 4] x, float[S, S] mask, float[N, S, 4] v) => (float[N, S, 4] y)
            <float zero = {0}> {
            keys = Transpose <perm = [0, 2, 1]> (x)
            scores = MatMul (x, keys)
            masked = Add (scores, mask)
            shares = Softmax (masked)
            is_nan = IsNaN (shares)
            weights = Where (is_nan, zero, shares)
            y = MatMul (weights, v)
        }"""
    )
    mask, values = np.triu(np.full((20, 20), -np.inf, "f")), floats(2, 20, 4, seed=1)
    values[1, 3, 2] = np.nan
    assert compiled(check_import(model, [floats(2, 20, 4), mask, values]))["_fused_attention"] == 1


def test_a_models_own_functions_are_written_out():
    model = model_of(
        """f (float[N] x) => (float[N] y) {
            a = own.leak <slope = 0.5> (x)
            y = own.leak (a)
        }
        <domain: "own", opset_import: ["" : 17]>
        leak <slope: float = 0.25> (x) => (y) { y = LeakyRelu <alpha: float = @slope> (x) }"""
    )
    assert outputs(check_import(model, [floats(4)]), [np.float32([-8])])[0] == -1


def test_older_opsets_keep_their_meaning():
    model = model_of(
        """f (float[N, 3, 4] x) => (float[N, 3, 2] y) {
            a = Softmax (x)
            b = Clip <min = 0.05> (a)
            y = Slice <starts = [1], ends = [3], axes = [2]> (b)
        }""",
        opset=9,
    )
    check_import(model, [floats(2, 3, 4)])
    model = model_of(
        "f (float[2, 3, 4] x) => (float[2, 3, 4] y) { y = Add <broadcast = 1, axis = 1> (x, w) }",
        opset=6,
        w=floats(3),
    )
    found = outputs(mx.onnx.import_to_gluon(model), [floats(2, 3, 4)])
    assert_agree(found, [floats(2, 3, 4) + floats(3)[:, None]])


def test_narrow_types_are_rounded_after_each_operator():
    model = model_of(
        """f (float[N] x) => (float[N] y) {
            a = Cast <to = 16> (x)
            b = Mul (a, a)
            y = Cast <to = 1> (b)
        }"""
    )
    bfloat16 = onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16)
    squares = floats(9).astype(bfloat16) * floats(9).astype(bfloat16)
    found = outputs(mx.onnx.import_to_gluon(model), [floats(9)])[0]
    np.testing.assert_array_equal(found, squares.astype("f"))


def test_all_that_is_not_supported_is_listed_at_once():
    model = model_of(
        """f (float[N] x, bool c, string[N] s) => (float[N] y) {
            [first] a = own.Unknown (x)
            [second] b = own.Unknown (a)
            [third] d = Relu <surprise = 1> (x)
            y = If (c) <
                then_branch = g () => (float[N] r) { [fourth] r = own.Other (b) },
                else_branch = h () => (float[N] r) { r = Identity (d) }
            >
        }"""
    )
    with pytest.raises(NotImplementedError) as caught:
        mx.onnx.import_model(model)
    assert isinstance(caught.value, mx.MXNetError)
    assert str(caught.value).splitlines()[1:] == [
        "  input ('s'): the dtype string is not supported",
        "  own.Unknown ('first', 'second'): the operator is not supported",
        "  Relu ('third'): the attribute 'surprise' is not supported",
        "  own.Other ('fourth'): the operator is not supported",
    ]


def test_the_commands_take_onnx(file, tmp_path, capsys):
    from mxfront._cli import main

    np.save(tmp_path / "x.npy", IMAGES[0])
    assert main(["predict", str(file), str(tmp_path / "x.npy"), "-o", str(tmp_path / "y.npz")]) == 0
    assert_agree([np.load(tmp_path / "y.npz")["scores"]], [scores()[:1]], 1e-4)
    assert main(["inspect", str(file)]) == 0
    assert "1x8x3x3" in capsys.readouterr().out
    file.write_bytes(b"\xff" * 9)
    assert main(["inspect", str(file)]) == 1
    assert "is damaged, or no ONNX model" in capsys.readouterr().err


def test_a_command_lists_what_it_cannot_import_and_keeps_the_models_file(file, capsys):
    from mxfront._cli import main

    before = file.read_bytes()
    assert main(["export", str(file), str(file)]) == 1
    assert "is the model itself" in capsys.readouterr().err
    assert file.read_bytes() == before
    onnx.save(model_of("f (float[1] x) => (float[1] y) { y = own.Warp (x) }"), file)
    assert main(["inspect", str(file)]) == 1
    assert capsys.readouterr().err.splitlines() == [
        "own.Warp ('y'): the operator is not supported",
        f"mxfront inspect: error: cannot import {file}",
    ]


def test_outputs_keep_their_names_when_quantised_and_exported_again(file, tmp_path):
    small = mx.contrib.quantization.quantize_net(
        mx.onnx.import_to_gluon(file, mx.cpu()), calib_data=[IMAGES], calib_mode="naive"
    )
    small.export(tmp_path / "m")
    files = tmp_path / "m-symbol.json", tmp_path / "m-0000.params"
    mx.onnx.export_model(*files, [IMAGES.shape], "float32", file)
    assert mx.onnx.get_model_metadata(file)["output_tensor_data"] == [("scores", (4, 5))]
