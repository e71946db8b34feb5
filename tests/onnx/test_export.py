"""`export_model`: its arguments, the kinds of model, its files and its refusals."""

import logging
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import mxfront as mx
from mxfront import gluon, nd, sym
from mxfront.onnx._export import protos
from tests.onnx.exporting import assert_agree, check_export, session_of

random = np.random.default_rng(0)
X, W, B = (random.normal(size=shape).astype("f") for shape in ((2, 300), (4, 300), (4,)))
DENSE = sym.FullyConnected(sym.var("data"), num_hidden=4, name="fc")
PARAMS = {"fc_weight": nd.array(W), "fc_bias": nd.array(B)}


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(path, *inputs):
    session = session_of(path)
    return session.run(None, {i.name: x for i, x in zip(session.get_inputs(), inputs, strict=True)})


def shapes_in(path):
    return {each.name: each.shape for each in session_of(path).get_inputs()}


@pytest.mark.parametrize(
    "params",
    [
        PARAMS,
        [PARAMS, {}],
        {"arg:fc_weight": W, "arg:fc_bias": B, "arg:unused": B},
        "m-0000.params",
        Path("m-0000.params"),
    ],
)
def test_forms_of_weights(params):
    mx.model.save_checkpoint("m", 0, DENSE, PARAMS, {})
    assert mx.onnx.export_model("m-symbol.json", params, [(2, 300)]) == "model.onnx"
    assert_agree(run("model.onnx", X), [X @ W.T + B], 1e-4)


@pytest.mark.parametrize(
    ("arguments", "shape"),
    [
        ({"in_shapes": (2, 300)}, [2, 300]),
        ({"in_shapes": {"data": [2, 300]}, "in_types": {"data": "float32"}}, [2, 300]),
        ({"input_shape": [(2, 300)], "input_type": [np.float32]}, [2, 300]),
        ({"in_shapes": [X]}, [2, 300]),
        ({"in_shapes": [(None, 300)]}, ["data_0", 300]),
        ({"in_shapes": [(1, 300)], "dynamic": True}, ["data_0", 300]),
        ({"dynamic": True, "dynamic_input_shapes": [("batch", 300)]}, ["batch", 300]),
    ],
)
def test_forms_of_inputs(arguments, shape):
    path = mx.contrib.onnx.export_model(DENSE, PARAMS, **arguments)
    assert shapes_in(path) == {"data": shape}
    assert_agree(run(path, X), [X @ W.T + B], 1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, r"a shape for each variable without a value \(data\), got none"),
        ({"params": {}, "in_shapes": [(2, 300)]}, r"\(data, fc_weight, fc_bias\), got 1"),
        ({"in_shapes": [(2, 7)]}, "in node 'fc'"),
        ({"in_shapes": [(2, 300)], "in_types": "float64"}, "expected equal dtypes"),
        ({"in_shapes": [(2, 300)], "dynamic_input_shapes": [(None,)]}, "does not fit"),
        ({"in_shapes": [(2, 300)], "opset_version": 7}, "an opset from 11 to 22"),
    ],
)
def test_wrong_arguments(arguments, message):
    with pytest.raises((ValueError, mx.MXNetError), match=message):
        mx.onnx.export_model(DENSE, **{"params": PARAMS} | arguments)
    assert not os.listdir()


def test_outputs_have_the_names_that_mxnet_gives():
    parts = sym.split(DENSE, 2, name="parts")
    group = sym.Group([sym.SoftmaxOutput(DENSE, name="softmax"), *parts, DENSE, DENSE])
    session = session_of(mx.onnx.export_model(group, PARAMS, [(2, 300)]))
    assert [x.name for x in session.get_inputs()] == ["data"]
    assert [x.name for x in session.get_outputs()] == ["softmax", "parts0", "parts1", "fc", "fc_1"]


def test_a_label_is_not_read():
    label = sym.var("label", shape=(32, 1)).reshape((32,))
    path = mx.onnx.export_model(sym.LinearRegressionOutput(DENSE.sum(1), label), PARAMS, [X])
    assert_agree(run(path, X), [(X @ W.T + B).sum(1)], 1e-4)


def test_an_input_or_a_weight_may_be_an_output():
    x, w = sym.var("x"), sym.var("w")
    check_export(sym.Group([x, w, x + w, w * 1]), {"x": B}, {"w": B})


def test_types_and_a_log(caplog):
    with caplog.at_level(logging.INFO):
        mx.onnx.export_model(DENSE.relu(), PARAMS, [X], verbose=True, run_shape_inference=True)
    assert "model.onnx: opset 17, 2 nodes, 1,204 weights" in caplog.text
    (value,) = onnx.load("model.onnx").graph.value_info
    assert [size.dim_value for size in value.type.tensor_type.shape.dim] == [2, 4]


def test_a_state_takes_its_batch_from_the_input():
    cell = mx.rnn.GRUCell(5)
    outputs, _ = cell.unroll(2, sym.var("data"), merge_outputs=True)
    shapes = zip(outputs.list_arguments(), outputs.infer_shape(data=(2, 2, 3))[0], strict=True)
    weights = {name: random.normal(size=shape).astype("f") for name, shape in shapes}
    data = weights.pop("data")
    check_export(outputs, {"data": data}, weights, others=[{"data": np.tile(data, (3, 1, 1))}])
    path = mx.onnx.export_model(outputs, weights, [(None, 2, 3)])
    assert run(path, data[:1])[0].shape == (1, 2, 5)


class Gated(gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.dense, self.norm, self.drop = (
            gluon.nn.Dense(4),
            gluon.nn.BatchNorm(),
            gluon.nn.Dropout(0.5),
        )

    def hybrid_forward(self, F, x, gate):
        y = self.drop(self.norm(self.dense(x)))
        return y * gate, [y + 1]


@pytest.mark.parametrize("hybridized", [False, True])
@pytest.mark.parametrize("dialect", [nd, mx.np], ids=["nd", "np"])
def test_a_block(dialect, hybridized):
    block, inputs = Gated(), [X, X[:, :4].copy()]
    block.initialize()
    block.hybridize(hybridized)
    arrays = list(map(dialect.array, inputs))
    first, (second,) = block(*arrays)
    with mx.autograd.record():
        path = mx.onnx.export_model(block, None, arrays, dynamic=True)
    assert_agree(run(path, *inputs), [first.asnumpy(), second.asnumpy()])


def test_a_sequential_of_layers():
    block = gluon.nn.Sequential()
    block.add(gluon.nn.Dense(3, "tanh"), gluon.nn.Dense(2))
    block.initialize()
    expected = block(nd.array(X)).asnumpy()
    assert_agree(run(mx.onnx.export_model(block, in_shapes=[X.shape]), X), [expected])


@pytest.mark.parametrize("hybridized", [False, True])
def test_a_block_with_nested_arguments(hybridized):
    block, x, h = gluon.rnn.LSTM(4, input_size=300), X[None], X[None, :, :4].copy()
    block.initialize()
    block.hybridize(hybridized)
    arrays = [nd.array(x), [nd.array(h), nd.array(-h)]]
    y, states = block(*arrays)
    expected = [each.asnumpy() for each in (y, *states)]
    for given in (arrays, [x.shape, [h.shape, h.shape]]):
        assert_agree(run(mx.onnx.export_model(block, None, given), x, h, -h), expected)
    assert_agree(run(mx.onnx.export_model(block, None, [x]), x), [block(arrays[0]).asnumpy()])


def test_a_block_takes_none_and_names():
    block = gluon.nn.HybridLambda(lambda F, x, mask, y: x - y if mask is None else mask)
    assert_agree(run(mx.onnx.export_model(block, None, [B, None, B]), B, -B), [2 * B])
    path = mx.onnx.export_model(gluon.nn.Activation("relu"), None, {"image": (2, 3)})
    assert shapes_in(path) == {"image": [2, 3]}


def test_blocks_that_cannot_be_traced():
    with pytest.raises(mx.MXNetError, match="Lambda, which must run on symbols"):
        mx.onnx.export_model(gluon.nn.Lambda("tanh"), None, [X])
    block = gluon.rnn.LSTM(4, input_size=300)
    block.initialize()
    with pytest.raises(ValueError, match="Nest in_shapes"):
        mx.onnx.export_model(block, None, [(1, 2, 300), (1, 2, 4), (1, 2, 4)])


@pytest.mark.parametrize("stored", [["data"], ["out_label"], ["data", "out_label"]])
@pytest.mark.parametrize("shapes", [[X.shape], {"data": X.shape}])
def test_a_checkpoint_that_holds_inputs_and_labels(stored, shapes):
    values = {"data": nd.ones((7, 300)), "out_label": nd.ones((7, 4))}
    params = PARAMS | {name: values[name] for name in stored}
    path = mx.onnx.export_model(sym.LinearRegressionOutput(DENSE, name="out"), params, shapes, None)
    assert_agree(run(path, X), [X @ W.T + B], 1e-4)


def test_a_loss_that_needs_a_label_is_left_out_unless_that_is_described():
    error = sym.MakeLoss(DENSE - sym.var("y"))
    outputs, y = sym.Group([error, sym.BlockGrad(DENSE), sym.make_loss(-DENSE)]), X @ W.T + B
    assert_agree(run(mx.onnx.export_model(outputs, PARAMS, [X]), X), [y, -y], 1e-4)
    assert_agree(run(mx.onnx.export_model(outputs, PARAMS, [X, y]), X, -y), [2 * y, y, -y], 1e-4)


def _scaled(x, scale=3.0, shift=0.0):
    return x * scale + shift


def test_a_default_between_inputs_that_are_named():
    path = mx.onnx.export_model(_scaled, None, {"x": B, "shift": B})
    assert_agree(run(path, B, B), [4 * B])


def test_weights_that_pass_the_limit_of_a_file_lie_beside_it(monkeypatch):
    monkeypatch.setattr(protos, "MOST_BYTES", 2000)
    os.mkdir("out")
    path = mx.onnx.export_model(DENSE, PARAMS, [X], onnx_file_path="out/m.onnx")
    assert os.path.getsize(path) < 1000 < W.nbytes <= os.path.getsize("out/m.onnx.data")
    assert_agree(run(path, X), [X @ W.T + B], 1e-4)


def test_every_refused_node_is_listed_and_the_old_file_stays():
    Path("model.onnx").write_bytes(b"older")
    first = sym.gammaln(DENSE, name="first")
    second = sym.linalg.syevd(sym.relu(first), name="second")[0]
    last = sym.erfinv(second, name="last")
    with pytest.raises(mx.MXNetError) as caught:
        mx.onnx.export_model(last, PARAMS, [(4, 300)])
    assert str(caught.value).splitlines() == [
        "cannot write 3 nodes in ONNX:",
        "  first (gammaln): ONNX has nothing for gammaln",
        "  second (_linalg_syevd): ONNX has nothing for _linalg_syevd",
        "  last (erfinv): ONNX has nothing for erfinv",
    ]
    assert (os.listdir(), Path("model.onnx").read_bytes()) == (["model.onnx"], b"older")


def test_a_write_that_fails_leaves_both_old_files(monkeypatch):
    def full_disk(stream, data):
        if isinstance(data, bytes) and b"mxfront" in data:
            raise OSError(28, "No space left on device")
        stream.write(data)

    old = {"model.onnx": b"older", "model.onnx.data": b"weights"}
    for name, content in old.items():
        Path(name).write_bytes(content)
    monkeypatch.setattr(protos, "MOST_BYTES", 2000)
    monkeypatch.setattr(protos.files, "write_all", full_disk)
    with pytest.raises((OSError, mx.MXNetError), match="No space"):
        mx.onnx.export_model(DENSE, PARAMS, [X])
    assert {name: Path(name).read_bytes() for name in os.listdir()} == old


def test_onnx_loads_only_when_it_is_used():
    code = "import sys, mxfront as mx; mx.onnx, mx.contrib.onnx; assert 'onnx' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(mx.__file__).parents[1])


def test_the_supported_operators_are_listed():
    assert {"Convolution", "elemwise_add", "_foreach"} < set(mx.onnx.get_operator_support(13))
    assert "Custom" not in mx.onnx.get_operator_support()
