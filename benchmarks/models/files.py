"""The graphs, weights and inputs for inference. Those that are made here stay in build/models."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import mxfront as mx
from benchmarks.contenders import ROOT
from benchmarks.models import seeded
from benchmarks.models.jobs import mxnet_networks
from benchmarks.models.processes import CACHE

THIRD_PARTY = ROOT.parent / "shared" / "models"
_PICTURE = (3, 224, 224)


class AbsentError(Exception):
    """A case cannot run on this machine, for the reason given."""


def zoo(name: str, batch: int) -> dict[str, str]:
    """A network of the model zoo, or EfficientNet, with seeded weights."""

    def write(file: Path) -> None:
        own, known = getattr(mxnet_networks, name, None), mx.gluon.model_zoo.vision.get_model
        (own(mx.gluon) if own else known(name, prefix=""))(mx.sym.var("data")).save(file)

    return _seeded(name, _cached(f"{name}-symbol.json", write), (batch, *_PICTURE))


def ssd(size: int, batch: int) -> dict[str, str]:
    """SSD with seeded weights, as far as its classes' probabilities and its decoded boxes."""
    folder, entry = _third_party("graph_ssd_512_resnet50_v1")

    def write(file: Path) -> None:
        graph = json.loads((folder / entry["symbol"]).read_bytes())
        kinds = [(node["op"], len(node["inputs"])) for node in graph["nodes"]]
        graph["heads"] = [[kinds.index(kind), 0, 0] for kind in (("softmax", 1), ("Concat", 4))]
        mx.sym.load_json(json.dumps(graph)).save(file)

    return _seeded("ssd", _cached("ssd-symbol.json", write), (batch, 3, size, size))


def checkpoint(name: str, batch: int) -> dict[str, str]:
    """A trained model, on copies of the input that comes with it."""
    folder, entry = _third_party(name)
    data = {"data": np.load(folder / "input.npy")[:1].repeat(batch, axis=0)}
    return _arguments(folder / entry["symbol"], folder / entry["params"], f"{name}-{batch}", data)


def bert(length: int, batch: int) -> dict[str, str]:
    """The BERT graph, with seeded weights, on questions and passages that fill a length."""
    folder, entry = _third_party("graph_static_bert_qa")
    text = (folder / entry["symbol"]).read_text()
    text = text.replace(f'"{entry["inputs"]["data0"][1]}"', f'"{length}"')
    symbol = _cached(f"bert-{length}-symbol.json", lambda file: file.write_text(text))
    data = {
        "data0": np.random.default_rng(0).integers(30_000, size=(batch, length)),
        "data1": np.tile(np.arange(length) >= 20, (batch, 1)),
        "data2": np.full(batch, length),
    }
    shapes = {name: array.shape for name, array in data.items()}
    params = _cached(
        "bert.params", lambda file: mx.nd.save(file, _weights(mx.sym.load(symbol), shapes))
    )
    return _arguments(symbol, params, f"bert-{length}-{batch}", data)


def write_onnx(symbol: str, params: str, inputs: str) -> None:
    """Put the ONNX model beside the inputs."""

    def write(file: Path) -> None:
        from benchmarks.models.to_onnx import convert  # The package `onnx` is optional.

        saved = mx.nd.load(params)
        weights = {key.rpartition(":")[2]: array.asnumpy() for key, array in saved.items()}
        with np.load(inputs) as arrays:
            shapes = {name: array.shape for name, array in arrays.items()}
        file.write_bytes(convert(mx.sym.load(symbol), weights, shapes))

    _cached(Path(inputs).with_suffix(".onnx").name, write)


def _seeded(name: str, symbol: Path, shape: seeded.Shape) -> dict[str, str]:
    picture = (2, *shape[1:])
    params = _cached(f"{name}.params", lambda file: mx.nd.save(file, _calibrated(symbol, picture)))
    return _arguments(symbol, params, f"{name}-{shape[0]}", {"data": seeded.noise(shape)})


def _third_party(name: str) -> tuple[Path, dict[str, Any]]:
    if not THIRD_PARTY.is_dir():
        raise AbsentError("the third-party models are not in ../shared/models")
    return THIRD_PARTY / name, json.loads((THIRD_PARTY / "manifest.json").read_bytes())[name]


def _weights(symbol: Any, inputs: dict[str, seeded.Shape]) -> dict[str, Any]:
    arguments, _, states = symbol.infer_shape(**inputs)
    names = symbol.list_arguments() + symbol.list_auxiliary_states()
    shapes = dict(zip(names, arguments + states, strict=True))
    shapes = {name: shape for name, shape in shapes.items() if name not in inputs}
    return dict(zip(shapes, map(mx.nd.array, seeded.weights(shapes.items())), strict=True))


def _calibrated(file: Path, shape: seeded.Shape) -> dict[str, Any]:
    """Seeded weights, and for each BatchNorm the statistics of what really reaches it."""
    graph = json.loads(file.read_bytes())
    for node in graph["nodes"]:
        if node["op"] == "BatchNorm":
            node.setdefault("attrs", {})["momentum"] = "0"
    symbol = mx.sym.load_json(json.dumps(graph))
    data = mx.nd.array(seeded.noise(shape, seed=3))
    weights = _weights(symbol, {"data": data.shape})
    states = {name: weights.pop(name) for name in symbol.list_auxiliary_states()}
    executor = symbol.bind(mx.cpu(), weights | {"data": data}, grad_req="null", aux_states=states)
    executor.forward(is_train=True)
    return weights | executor.aux_dict


def _arguments(symbol: Path, params: Path, name: str, data: dict[str, Any]) -> dict[str, str]:
    floats = {key: array.astype(np.float32) for key, array in data.items()}
    inputs = _cached(f"{name}.npz", lambda file: np.savez(file, **floats))
    return {"symbol": str(symbol), "params": str(params), "inputs": str(inputs)}


def _cached(name: str, write: Callable[[Path], object]) -> Path:
    if not (file := CACHE / name).exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        write(partial := CACHE / f"partial-{name}")
        partial.replace(file)
    return file
