"""The graphs, weights and inputs for inference. Those that are made here stay in build/models."""

import json
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import mxfront as mx
from benchmarks.contenders import ROOT
from benchmarks.models import seeded
from benchmarks.models.jobs import int8_prefix, mxnet_api, mxnet_networks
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


def write_onnx(symbol: str, params: str, inputs: str, name: str = "") -> Path:
    """Put the ONNX model beside the inputs."""

    def write(file: Path) -> None:
        with np.load(inputs) as arrays:
            shapes = {name: array.shape for name, array in arrays.items()}
        order = [shapes[name] for name in mx.sym.load(symbol).list_inputs() if name in shapes]
        mx.onnx.export_model(symbol, params, order, onnx_file_path=str(file))

    return _cached(name or Path(inputs).with_suffix(".onnx").name, write, _last_edit())


def write_int8(symbol: str, params: str, inputs: str, ways: Sequence[str]) -> None:
    """Put our quantised model beside the inputs, and one for each of ONNX Runtime's variants."""
    prefix = int8_prefix(inputs, "ours")
    ours = f"{prefix}-symbol.json", f"{prefix}-0000.params"
    if not _is_newer(Path(ours[1]), _last_edit()):
        mxnet_api.quantize(mx, symbol, params, inputs, prefix)

    def write(way: str, file: Path) -> None:
        from benchmarks.models import onnx_int8  # ONNX Runtime is optional.

        getattr(onnx_int8, way)(write_onnx(symbol, params, inputs), inputs, file)

    for way in ways:
        name = Path(f"{int8_prefix(inputs, way)}.onnx").name
        if way == "QDQ":
            write_onnx(*ours, inputs, name)
        else:
            _cached(name, partial(write, way))


def layers_in_float(inputs: str) -> tuple[int, int]:
    """How many layers our quantised model keeps in float32, for accuracy, and how many it has."""
    nodes = mx.graph.Graph(mx.sym.load(f"{int8_prefix(inputs, 'ours')}-symbol.json")).nodes
    sources = [n.inputs[1].node.op for n in nodes if n.op in ("Convolution", "FullyConnected")]
    return len(sources) - sources.count("_contrib_dequantize_linear"), len(sources)


def _seeded(name: str, symbol: Path, shape: seeded.Shape) -> dict[str, str]:
    def write(file: Path) -> None:
        pictures = seeded.noise((2, *shape[1:]), seed=3)
        mx.nd.save(file, calibrated(mx.sym.load(symbol), {"data": pictures}))

    params = _cached(f"{name}-0000.params", write)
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


def calibrated(symbol: Any, data: dict[str, Any]) -> dict[str, Any]:
    """Seeded weights, and for each BatchNorm the statistics of what really reaches it.

    Each also shifts its result by about 1. Where half of every rectifier's inputs are negative, a
    deep random network is chaotic, and multiplies rounding errors by thousands.
    """
    graph = json.loads(symbol.tojson())
    norms = [node for node in graph["nodes"] if node["op"] == "BatchNorm"]
    for node in norms:
        node.setdefault("attrs", {}).update(momentum="0", use_global_stats="False")
    symbol = mx.sym.load_json(json.dumps(graph))
    weights = _weights(symbol, {name: values.shape for name, values in data.items()})
    for beta in {graph["nodes"][node["inputs"][2][0]]["name"] for node in norms}:
        weights[beta] += 1
    states = {name: weights.pop(name) for name in symbol.list_auxiliary_states()}
    arguments = weights | {name: mx.nd.array(values) for name, values in data.items()}
    executor = symbol.bind(mx.cpu(), arguments, grad_req="null", aux_states=states)
    executor.forward(is_train=True)
    return weights | executor.aux_dict


def _arguments(symbol: Path, params: Path, name: str, data: dict[str, Any]) -> dict[str, str]:
    floats = {key: array.astype(np.float32) for key, array in data.items()}
    inputs = _cached(f"{name}.npz", lambda file: np.savez(file, **floats))
    return {"symbol": str(symbol), "params": str(params), "inputs": str(inputs)}


@cache
def _last_edit() -> float:
    """When mxfront last changed. What it exported or quantised before then is made again."""
    return max(file.stat().st_mtime for file in (ROOT / "mxfront").rglob("*.py"))


def _is_newer(file: Path, time: float) -> bool:
    return file.exists() and file.stat().st_mtime >= time


def _cached(name: str, write: Callable[[Path], object], since: float = 0) -> Path:
    if not _is_newer(file := CACHE / name, since):
        CACHE.mkdir(parents=True, exist_ok=True)
        write(draft := CACHE / f"partial-{name}")
        draft.replace(file)
    return file
