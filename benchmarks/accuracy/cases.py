"""The trained models, each with real inputs and a way to score its answers."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

import mxfront as mx
from benchmarks.accuracy import inputs, networks
from benchmarks.accuracy.inputs import Array

THIRD_PARTY = Path(__file__).parents[3] / "shared" / "models"
CALIBRATION = 64  # So many inputs are for calibration. The others are for scoring.


class Case(NamedTuple):
    """A model and its inputs."""

    model: networks.Model
    data: Array
    # From its outputs: the chance of each class along the last axis, for each decision.
    chances: Callable[[list[Array]], Array]
    labels: Array | None = None


def _checkpoint(name: str) -> networks.Model:
    entry = json.loads((THIRD_PARTY / "manifest.json").read_text())[name]
    stored: Any = mx.nd.load(THIRD_PARTY / name / entry["params"])
    symbol = mx.sym.load(THIRD_PARTY / name / entry["symbol"])
    args, aux = (
        {key.split(":")[-1]: x for key, x in stored.items() if key.startswith("aux:") is is_aux}
        for is_aux in (False, True)
    )
    return symbol, args, aux


def _of_logits(outputs: list[Array]) -> Array:
    return np.asarray(softmax(outputs[0], axis=-1))


def _digits(name: str) -> Case:
    (data, labels), is_bare = inputs.digits(), name.startswith("sagemaker")
    return Case(_checkpoint(name), data, _of_logits if is_bare else lambda x: x[0], labels)


def _face_or_not(name: str, size: int) -> Case:
    data = (inputs.faces(2000, size, wander=0.25) - 127.5) / 128
    return Case(_checkpoint(name), data, lambda outputs: np.moveaxis(outputs[-1], 1, -1))


def _heads() -> Case:
    def chances(outputs: list[Array]) -> Array:
        """Most places are plainly empty, so each picture is scored by its best at each scale."""
        best = np.stack([each.max((1, 2, 3)) for each in outputs[::2]])
        return np.stack([best, 1 - best], axis=-1)

    return Case(_checkpoint("lffd_head"), inputs.scenes(264, 256)[:, ::-1], chances)


def _identities(name: str, size: int, prepared: Callable[[Array], Array]) -> Case:
    def chances(outputs: list[Array]) -> Array:
        """Which of the first 100 faces each of the others is most like."""
        units = outputs[0] / np.linalg.norm(outputs[0], axis=1, keepdims=True)
        return np.asarray(softmax(units[100:] @ units[:100].T * 32, axis=-1))

    return Case(_checkpoint(name), prepared(inputs.faces(664, size)), chances)


def _imagenet(network: Callable[[str], networks.Model], repository: str) -> Case:
    mean, deviation = np.reshape([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], (2, 3, 1, 1))
    data = (inputs.scenes(464, 224) / 255 - mean.astype("f")) / deviation.astype("f")
    return Case(network(repository), data, _of_logits)


def _sentiment(repository: str) -> Case:
    vocabulary = Path(networks.downloaded(repository, "vocab.txt")).read_text().splitlines()
    number = {word: i for i, word in enumerate(vocabulary)}
    texts = [x.lower().replace(",", " ,").replace(".", " .") for x in inputs.reviews(464)]
    data = np.zeros((len(texts), 24), np.float32)
    for row, text in zip(data, texts, strict=True):
        words = ["[CLS]", *text.replace("drags", "drag ##s").split(), "[SEP]"]
        row[: len(words)] = [number[word] for word in words]
    return Case(networks.distilbert(repository), data, _of_logits)


CASES: dict[str, Callable[[], Case]] = {
    **{x: partial(_digits, x) for x in ("lenet_mnist", "xfer_mnist_mlp", "sagemaker_mnist_mlp")},
    **{f"mtcnn_det{i}": partial(_face_or_not, f"mtcnn_det{i}", 6 << i) for i in (1, 2, 3)},
    "lffd_head": _heads,
    "mobileface_v1": partial(_identities, "mobileface_v1", 100, lambda x: x[:, 1:2] / 255),
    "mobileface_v3": partial(_identities, "mobileface_v3", 112, lambda x: x),
    "resnet18": partial(_imagenet, networks.resnet, "timm/resnet18.a1_in1k"),
    "resnet50": partial(_imagenet, networks.resnet, "timm/resnet50.a1_in1k"),
    "mobilenet_v2": partial(_imagenet, networks.mobilenet_v2, "timm/mobilenetv2_100.ra_in1k"),
    "mobilenet_v3": partial(
        _imagenet, networks.mobilenet_v3, "timm/mobilenetv3_small_100.lamb_in1k"
    ),
    "distilbert": partial(_sentiment, "distilbert/distilbert-base-uncased-finetuned-sst-2-english"),
}
