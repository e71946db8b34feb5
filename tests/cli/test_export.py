"""`mxfront export`."""

from pathlib import Path

import numpy as np
import pytest

import mxfront as mx
from tests.onnx.exporting import assert_agree, predicted, session_of

DATA = mx.sym.var("data")


def save(symbol, **shapes):
    random = np.random.default_rng(0)
    inferred = zip(symbol.list_arguments(), symbol.infer_shape(**shapes)[0], strict=True)
    weights = {
        n: random.normal(size=s).astype("f") for n, s in inferred if n.endswith(("weight", "bias"))
    }
    mx.model.save_checkpoint("m", 1, symbol, {n: mx.nd.array(x) for n, x in weights.items()}, {})
    return weights


@pytest.fixture
def pictures(cli):
    layer = mx.sym.Convolution(DATA, kernel=(3, 3), num_filter=2, name="conv")
    symbol = mx.sym.SoftmaxOutput(layer.mean(axis=(2, 3)), name="softmax")
    return symbol, save(symbol, data=(1, 3, 8, 8))


def test_without_a_shape_the_batch_and_the_picture_are_open(cli, pictures):
    lines = cli("export", "m", "m.onnx")
    assert "Input: data ?x3x?x?, compared at 2x3x224x224" in lines
    name, shape, largest, difference = lines[-1].split()
    assert (name, shape) == ("softmax", "2x2")
    assert float(difference) < 1e-4 < float(largest)
    data = {"data": np.random.default_rng(1).random((3, 3, 5, 9), "f")}
    assert_agree(session_of("m.onnx").run(None, data), predicted(pictures[0], pictures[1] | data))


@pytest.mark.usefixtures("pictures")
def test_a_shape_an_opset_and_an_example(cli):
    np.save("x.npy", np.ones((4, 3, 6, 7)))
    lines = cli("export", "m", "m.onnx", "--shape", "?,3,6,7", "--opset", 12, "--input", "x.npy")
    assert "Input: data ?x3x6x7, compared at 4x3x6x7" in lines
    assert "opset 12" in lines[3]
    assert session_of("m.onnx").get_inputs()[0].shape[1:] == [3, 6, 7]


def test_dense_layers_take_vectors(cli):
    save(mx.sym.FullyConnected(DATA, num_hidden=3), data=(1, 784))
    assert "Input: data ?x784, compared at 2x784" in cli("export", "m", "m.onnx")


@pytest.mark.usefixtures("pictures")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["m-0001.params"], "must end in .onnx"),
        (["nowhere/m.onnx"], "there is no folder"),
        (["m.onnx", "--shape", "1,2,8,8"], "do not fit the model"),
        (["m.onnx", "--shape", "conv_bias=2"], "conv_bias is no input"),
        (["m.onnx", "--opset", "3"], "expected an opset from 11"),
    ],
)
def test_wrong_arguments(cli, arguments, message):
    assert message in cli.fails("export", "m", *arguments)


def test_refused_nodes_are_listed_and_the_old_file_stays(cli):
    layer = mx.sym.FullyConnected(DATA, num_hidden=3)
    save(mx.sym.gamma(mx.sym.gammaln(layer, name="a"), name="b"), data=(1, 5))
    Path("m.onnx").write_bytes(b"older")
    status, _, err = cli._run(["export", "m", "m.onnx"])
    assert (status, Path("m.onnx").read_bytes()) == (1, b"older")
    assert err.splitlines() == [
        "a (gammaln): ONNX has nothing for gammaln",
        "b (gamma): ONNX has nothing for gamma",
        "mxfront export: error: cannot write 2 nodes in ONNX",
    ]


def test_a_text_keeps_its_length_open_and_is_compared_on_many_tokens(cli):
    table = save(mx.sym.Embedding(DATA.transpose(), input_dim=9, output_dim=4), data=(1, 3))
    lines = cli("export", "m", "m.onnx")
    assert "Input: data ?x?, compared at 2x224" in lines
    assert lines[-1].split()[2] == f"{np.abs(*table.values()).max():.4g}"


@pytest.mark.parametrize(("axes", "shape"), [(1, "?x5x?,"), (3, "?x5x?x?x?,")])
def test_convolutions_of_sound_and_of_volumes(cli, axes, shape):
    save(mx.sym.Convolution(DATA, kernel=[1] * axes, num_filter=1), data=(1, 5, *[1] * axes))
    assert shape in cli("export", "m", "m.onnx")[2]


def test_a_loss_is_left_out_unless_its_label_has_a_shape(cli):
    layer = mx.sym.FullyConnected(DATA, num_hidden=3, name="scores")
    label = mx.sym.var("y")
    head = mx.sym.SoftmaxOutput(layer, label.argmax(axis=1), name="classes")
    save(mx.sym.Group([mx.sym.MakeLoss(layer - label, name="loss"), head]), data=(1, 5))
    both = ["--shape", "data=?,5", "--shape", "y=?,3"]
    for shapes, names in (([], ["classes"]), (both, ["loss", "classes"])):
        cli("export", "m", "m.onnx", *shapes)
        assert [each.name for each in session_of("m.onnx").get_outputs()] == names
