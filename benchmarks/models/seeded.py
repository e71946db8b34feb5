"""Seeded weights and data, and the training set-ups: the same in every contender's process."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import numpy.random  # Or it would load later, and count as the growth of a job's memory.

Shape = tuple[int, ...]

MOMENTUM, WEIGHT_DECAY = 0.9, 1e-4  # Of SGD.
CHECKED_STEPS = 3  # The third loss depends on the gradients, the update and the momentum.
VOCABULARY, UNITS = 10_000, 200
UNET_WIDTHS = (32, 64, 128, 256)
VIDEO_STAGES = ((32, (1, 2, 2)), (64, (2, 2, 2)), (128, (2, 2, 2)), (128, (2, 2, 2)))
TRANSFORMER = (4, 256, 4, 128)  # Layers, units, heads and the greatest length.
_BATCHES = 4


class Task(NamedTuple):
    """The shapes of a batch. With `tokens`, the data are numbers of words."""

    data: Shape
    labels: Shape
    classes: int = 10
    tokens: bool = False
    optimizer: str = "sgd"
    rate: float = 0.01


TASKS = {
    "mlp": Task((64, 784), (64,)),
    "lenet": Task((64, 1, 28, 28), (64,)),
    "lstm": Task((35, 32), (35 * 32,), VOCABULARY, tokens=True),
    "thumbnails": Task((32, 3, 32, 32), (32,)),
    "resnet18": Task((8, 3, 224, 224), (8,), 1000, rate=1e-3),
    # Untrained, it is so sensitive that longer steps would part two libraries' roundings.
    "mobilenetv2": Task((8, 3, 224, 224), (8,), 1000, rate=1e-5),
    "unet": Task((4, 3, 128, 128), (4, 128, 128)),
    "transformer": Task((16, 128), (16,), tokens=True, optimizer="adam", rate=1e-4),
    "gru": Task((64, 32), (32,), tokens=True, optimizer="adam", rate=1e-3),
    "video": Task((4, 3, 16, 64, 64), (4,), rate=1e-3),
    "tiny": Task((32, 32), (32,)),
}


# The sizes that each axis goes through, where no shape may come twice.
RANGES = {
    "mobilenetv2": (range(1, 2), range(3, 4), range(96, 160), range(96, 160)),
    "transformer": (range(1, 9), range(8, 128)),
    "gru": (range(8, 64), range(1, 17)),
    "tiny": (range(1, 1024), range(32, 33)),
}
SHAPES_A_CALL, CALLS_BEFORE = 16, 2


def new_shapes(name: str) -> Iterator[Shape]:
    """All those shapes, shuffled."""
    shapes = list(itertools.product(*RANGES[name]))
    return (shapes[i] for i in np.random.default_rng(4).permutation(len(shapes)))


def weights(parameters: Iterable[tuple[str, Shape]]) -> Iterator[Any]:
    """Values for named parameters, in order, with which a layer keeps its input's scale."""
    random = np.random.default_rng(0)
    for name, shape in parameters:
        values = random.standard_normal(shape, dtype=np.float32)
        if "anchor" in name:  # Places and sizes; for a region proposal network, two corners.
            boxes = values.reshape(-1, 2, 2)
            boxes[:] = boxes * [[128], [16]] + [[256], [80]]
            boxes[:, 1] += boxes[:, 0] * ("rpn" in name)
        elif len(shape) > 1:
            gain = 2 if len(shape) > 2 else 1  # A rectifier follows most convolutions.
            values *= math.sqrt(gain / math.prod(shape[1:]))
        else:
            values *= 0.1
            values += not any(word in name for word in ("bias", "beta", "mean"))
        yield values


def noise(shape: Shape, seed: int = 1) -> Any:
    """Standard normal float32 values."""
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


def batches(name: str) -> Iterator[tuple[Any, Any]]:
    """The data and labels that a task goes round."""
    task, random = TASKS[name], np.random.default_rng(2)
    for seed in range(_BATCHES):
        data = random.integers(VOCABULARY, size=task.data) if task.tokens else None
        labels = random.integers(task.classes, size=task.labels)
        yield noise(task.data, seed) if data is None else data, labels
