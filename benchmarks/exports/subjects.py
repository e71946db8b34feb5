"""The models to export, the inputs that each takes, and what mxfront gives for those."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import mxfront as mx
from benchmarks.models import files, seeded
from benchmarks.models.measuring import difference
from mxfront.gluon.model_zoo import vision

Arrays = dict[str, Any]

_LARGER = 32, 64  # By how much the other picture is higher and wider.
_HEAD_SCALE = 0.1  # Of a detector's last weights. With 1, its best scores are all exactly 1.


class Trial(NamedTuple):
    """Inputs by name, in the graph's order, and mxfront's outputs."""

    inputs: Arrays
    outputs: list[Any]

    @property
    def shapes(self) -> list[seeded.Shape]:
        """Those of the inputs."""
        return [values.shape for values in self.inputs.values()]


class Subject:
    """A saved model. `usual` and `again` are of one shape, and `other` of a different one.

    That has another batch and another size of picture, so far as the network allows them.
    """

    def __init__(self, symbol: Path, params: Path, inputs: Arrays) -> None:
        self.symbol, self.params = str(symbol), str(params)
        self._graph = mx.sym.load(symbol)
        self._weights = {key.rpartition(":")[2]: x for key, x in mx.nd.load(params).items()}
        inputs = {name: inputs[name] for name in self._graph.list_inputs() if name in inputs}
        self.usual = self.other = self._trial(inputs)
        self.again = self._trial(_drawn({name: x.shape for name, x in inputs.items()}, seed=5))
        for more, larger in list(product((1, 0), (_LARGER, (0, 0))))[:-1]:
            shapes = {name: _grown(x.shape, more, larger) for name, x in inputs.items()}
            with suppress(mx.MXNetError):
                self.other = self._trial(_drawn(shapes, seed=6))
                break

    @property
    def open_shapes(self) -> list[tuple[int | None, ...]]:
        """The inputs' shapes, with None for each size that may change."""
        pairs = zip(self.usual.shapes, self.other.shapes, strict=True)
        return [tuple(a if a == b else None for a, b in zip(*pair, strict=True)) for pair in pairs]

    def error(self, outputs: list[Any], trial: Trial) -> float:
        """The greatest error of any output, relative to that output's greatest magnitude.

        A detector gives classes, scores, boxes and perhaps masks, best first. Rounding may swap
        rows of nearly equal scores, so those are compared in order, and the rest as they match.
        """
        expected = trial.outputs
        if _detects(self._graph) and [x.shape for x in outputs] == [x.shape for x in expected]:
            rows = (np.concatenate(each[:3], axis=2) for each in (expected, outputs))
            orders = [linear_sum_assignment(cdist(a, b))[1] for a, b in zip(*rows, strict=True)]
            matched = [x[np.arange(len(x))[:, None], orders] for x in outputs]
            outputs, expected = [*matched, outputs[1]], [*expected, expected[1]]
        return difference(outputs, expected)

    @property
    def change(self) -> float:
        """How far other inputs move the output that they move least."""
        pairs = zip(self.again.outputs, self.usual.outputs, strict=True)
        return min(difference([again], [usual]) for again, usual in pairs)

    def _trial(self, inputs: Arrays) -> Trial:
        return Trial(inputs, predicted(self._graph, self._weights, inputs))


def predicted(symbol: Any, weights: Arrays, inputs: Arrays) -> list[Any]:
    """Return mxfront's outputs. An argument that has no value, such as a label, is zeros."""
    given = weights | {name: mx.nd.array(x) for name, x in inputs.items()}
    names = symbol.list_arguments()
    shapes = symbol.infer_shape_partial(**{n: given[n].shape for n in names if n in given})[0]
    labels = {n: mx.nd.zeros(s) for n, s in zip(names, shapes, strict=True) if n not in given}
    states = [given[name] for name in symbol.list_auxiliary_states()]
    executor = symbol.bind(mx.cpu(), given | labels, grad_req="null", aux_states=states)
    return [output.asnumpy() for output in executor.forward()]


def _grown(shape: seeded.Shape, more: int, larger: tuple[int, int]) -> seeded.Shape:
    rest = (shape[1], shape[2] + larger[0], shape[3] + larger[1]) if len(shape) == 4 else shape[1:]
    return shape[0] + more, *rest


def _drawn(shapes: dict[str, seeded.Shape], seed: int) -> Arrays:
    """Pictures, or for BERT's three inputs, words, segments and lengths."""
    random = np.random.default_rng(seed)
    if len(shapes) == 1:
        return {name: _pictures(shape, random) for name, shape in shapes.items()}
    length = shapes["data0"][1]
    ranges = {"data0": (0, 30_000), "data1": (0, 2), "data2": (length // 2, length)}
    return {n: random.integers(*ranges[n], size=s).astype(np.float32) for n, s in shapes.items()}


def _pictures(shape: seeded.Shape, random: np.random.Generator) -> Any:
    """Noise on a tint. Without that, all pictures would be alike once they were averaged."""
    tint = random.normal(scale=0.5, size=shape[:2] + (1,) * (len(shape) - 2))
    return (random.normal(size=shape) + tint).astype(np.float32)


def _detects(symbol: Any) -> bool:
    return any(node.op == "_contrib_box_nms" for node in mx.graph.Graph(symbol).nodes)


def _linear_weights(symbol: Any) -> set[str]:
    """Name the weights of the layers that neither a BatchNorm nor an activation follows."""
    nodes = mx.graph.Graph(symbol).nodes
    followed = {n.inputs[0].node for n in nodes if n.op in ("BatchNorm", "Activation", "relu")}
    layers = {node for node in nodes if node.op in ("Convolution", "FullyConnected")}
    return {layer.inputs[1].name for layer in layers - followed}


def _seeded(symbol: Path, shapes: dict[str, seeded.Shape], folder: Path) -> Subject:
    graph = mx.sym.load(symbol)
    try:  # Several pictures give better statistics, where the graph takes several.
        more = {name: (4 if len(shapes) == 1 else 1, *shape[1:]) for name, shape in shapes.items()}
        weights = files.calibrated(graph, _drawn(more, seed=3))
    except mx.MXNetError:
        weights = files.calibrated(graph, _drawn(shapes, seed=3))
    for name in _linear_weights(graph) if _detects(graph) else ():
        # Its inputs are mostly positive, so one class would otherwise win everywhere.
        weights[name] -= weights[name].mean(axis=0, exclude=True, keepdims=True)
        weights[name] *= _HEAD_SCALE
    states = set(graph.list_auxiliary_states())
    saved = {
        f"{'aux' if name in states else 'arg'}:{name}": values
        for name, values in weights.items()
        if not name.endswith("label")
    }
    mx.nd.save(params := folder / "model.params", saved)
    return Subject(symbol, params, _drawn(shapes, seed=4))


def _from_zoo(name: str, folder: Path) -> Subject:
    vision.get_model(name, prefix="")(mx.sym.var("data")).save(symbol := folder / "model.json")
    side = 299 if name == "inceptionv3" else 224
    return _seeded(symbol, {"data": (1, 3, side, side)}, folder)


def _third_party(home: Path, entry: dict[str, Any], folder: Path) -> Subject:
    if "params" in entry:
        inputs = {"data": np.load(home / "input.npy")}
        return Subject(home / entry["symbol"], home / entry["params"], inputs)
    if "files" in entry:  # The oldest format. Its perceptron takes rows of any length.
        return _seeded(home / entry["files"][0], {"data": (2, 200)}, folder)
    shapes = {name: tuple(shape) for name, shape in entry["inputs"].items()}
    return _seeded(home / entry["symbol"], shapes, folder)


def subjects() -> dict[str, Callable[[Path], Subject]]:
    """By name, what makes each subject, given a folder for its files."""
    manifest = files.THIRD_PARTY / "manifest.json"
    entries = json.loads(manifest.read_bytes()) if manifest.exists() else {}
    found = {n: partial(_third_party, files.THIRD_PARTY / n, each) for n, each in entries.items()}
    return found | {name: partial(_from_zoo, name) for name in vision._MODELS}
