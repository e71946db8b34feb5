"""Files that are damaged, or ask for too much."""

import json
import os
import random

import numpy as np
import onnx
import pytest

import mxfront as mx
from tests.onnx.importing import floats, model_of, outputs
from tests.onnx.test_import import classifier
from tests.onnx.test_import_sizes import arithmetic, nested

SUM = "f (float[N] x) => (float[N] y) { y = Add (x, w) }"


def refuses(model, words):
    with pytest.raises(mx.MXNetError, match=words):
        mx.onnx.import_model(model)


def external(folder, **facts):
    """Save a model whose four weights are the second to fifth numbers of w.bin."""
    model = model_of(SUM)
    tensor = model.graph.initializer.add(name="w", dims=facts.pop("dims", [4]), data_type=1)
    tensor.data_location = tensor.EXTERNAL
    for key, value in ({"location": "w.bin", "offset": 4} | facts).items():
        tensor.external_data.add(key=key, value=str(value))
    (folder / "model").mkdir(exist_ok=True)
    for each in (folder, folder / "model"):
        np.arange(6, dtype="<f4").tofile(each / "w.bin")
    (folder / "model/m.onnx").write_bytes(model.SerializeToString())
    return folder / "model/m.onnx"


def test_external_data_is_read_from_beside_the_model(tmp_path):
    assert mx.onnx.import_model(external(tmp_path))[1]["w"].tolist() == [1, 2, 3, 4]


def test_a_model_and_its_data_may_both_be_links_into_a_cache(tmp_path):
    real = external(tmp_path)
    (tmp_path / "snapshot").mkdir()
    for name in ("m.onnx", "w.bin"):
        (tmp_path / "snapshot" / name).symlink_to(real.with_name(name))
    assert mx.onnx.import_model(tmp_path / "snapshot/m.onnx")[1]["w"].tolist() == [1, 2, 3, 4]


def test_external_data_is_not_read_from_elsewhere(tmp_path):
    (external(tmp_path).parent / "link.bin").symlink_to(tmp_path / "w.bin")
    (tmp_path / "model/up").symlink_to(tmp_path)
    for location in (
        "../w.bin",
        tmp_path / "w.bin",
        tmp_path / "model/w.bin",
        "link.bin",
        "up/w.bin",
    ):
        refuses(external(tmp_path, location=location), "must be in the model's folder")
    refuses(onnx.load(external(tmp_path), load_external_data=False), "given by its path")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="the system has no named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(external(tmp_path).parent / "pipe")
    refuses(external(tmp_path, location="pipe"), "not a regular file")
    refuses(tmp_path / "model/pipe", "not a regular file")


@pytest.mark.parametrize(
    "facts", [{"offset": 12}, {"offset": -4}, {"length": 8}, {"dims": [2**40]}, {"offset": 2**70}]
)
def test_external_data_must_lie_within_its_file(tmp_path, facts):
    refuses(external(tmp_path, **facts), "bytes within the 24")


def test_tensors_cannot_multiply_their_data(tmp_path):
    model = onnx.load(path := external(tmp_path), load_external_data=False)
    model.graph.initializer.extend([model.graph.initializer[0]] * 9)
    path.write_bytes(model.SerializeToString())
    refuses(path, "times over")


@pytest.mark.parametrize("dims", [[2**40], [-1], [2**62, 2**62], [1] * 40])
def test_sizes_that_lie(dims):
    model = model_of(SUM, w=floats(1))
    model.graph.initializer[0].dims[:] = dims
    refuses(model, "initializer \\('w'\\)")


@pytest.mark.parametrize(
    "node", ["ConstantOfShape (huge)", "Expand (w, huge)", "Tile (w, huge)", "Range (a, b, c)"]
)
def test_large_constants_are_not_made_at_import(node):
    model = model_of(
        f"""f (float[N] x) => (float[N] y)
            <int64[1] huge = {{1099511627776}}, float a = {{0}}, float b = {{1e12}},
             float c = {{1}}>
            {{ y = {node} }}""",
        w=floats(1),
    )
    assert mx.onnx.import_model(model)[0].infer_shape_partial()[1][0][0] > 10**11


def functions(count, body):
    text = "f (float[N] x) => (float[N] y) { y = own.f0 (x) }"
    for i in range(count):
        own = body.format(next=f"own.f{i + 1}" if i + 1 < count else "Relu")
        text += f'<domain: "own", opset_import: ["" : 17, "own" : 1]> f{i} (x) => (y) {{ {own} }}'
    return model_of(text)


def test_functions_cannot_recur_or_explode():
    refuses(functions(1, "y = own.f0 (x)"), "calls itself")
    refuses(functions(500, "y = {next} (x)"), "nest more than 32 deep")
    refuses(functions(30, "a = {next} (x) y = {next} (a)"), "more than 100,000 further nodes")


def test_a_long_chain_on_shapes_is_cut_into_pieces():
    chain = " ".join(f"s{i + 1} = Add (s{i}, s{i}) " for i in range(40))
    model = model_of(f"f (float[N] x) => (int64[1] s40) {{ s0 = Shape (x) {chain} }}")
    assert outputs(mx.onnx.import_to_gluon(model), [floats(3)]) == [3 * 2**40]


def test_nodes_that_make_no_sense_are_named():
    refuses(
        model_of("f (float[N] x) => (float[N] y) { y = Relu (y) }"), "no earlier node gives 'y'"
    )
    refuses(model_of("f (float[N] x) => (float[N] y) { y = Add (x) }"), "cannot have 1 inputs")
    refuses(model_of(SUM, w=np.array([1, 2])), "Add \\('y'\\).*dtype")
    refuses(model_of(SUM, opset=999, w=floats(2)), "knows opsets up to")


@pytest.mark.parametrize("make", [classifier, arithmetic, nested])
def test_changed_bytes_give_a_model_or_an_error(make, tmp_path):
    whole, generator, refused = make().SerializeToString(), random.Random(0), 0
    for _ in range(60):
        data = bytearray(whole)
        data[generator.randrange(min(len(data), 600))] = generator.randrange(256)
        (tmp_path / "m.onnx").write_bytes(data)
        try:
            mx.onnx.import_model(tmp_path / "m.onnx")
        except mx.MXNetError:
            refused += 1
    assert refused > 20


@pytest.mark.parametrize("steps", [[["Eval", 1, {}, 1, []]], [["Neg", 13, {}, 1, [[0, 0]]]], 7])
def test_a_saved_node_runs_only_rules(steps):
    symbol = mx.onnx.import_model(model_of("f (float[N] x) => (int64 y) { y = Size (x) }"))[0]
    stored = json.loads(symbol.tojson())
    attrs = stored["nodes"][-1]["attrs"]
    attrs["steps"] = json.dumps(json.loads(attrs["steps"]) | {"steps": steps})
    with pytest.raises(mx.MXNetError):
        mx.sym.load_json(json.dumps(stored)).eval(x=mx.nd.ones(2))
