"""AlexNet."""

from collections.abc import Iterator
from typing import Any

from mxfront.gluon import nn
from mxfront.gluon._types import Contexts
from mxfront.gluon.block import HybridBlock
from mxfront.gluon.model_zoo.vision._common import Classifier, chain
from mxfront.gluon.model_zoo.vision._variants import CPU, ROOT, StrPath, finished

__all__ = ["AlexNet", "alexnet"]

# The channels, size, stride and padding of each convolution, in the runs that end with a pooling.
_STAGES = (
    [(64, 11, 4, 2)],
    [(192, 5, 1, 2)],
    [(384, 3, 1, 1), (256, 3, 1, 1), (256, 3, 1, 1)],
)


class AlexNet(Classifier):
    """Five convolutions and three dense layers, for images of 224 by 224."""

    def __init__(self, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(_layers())
            self.output = nn.Dense(classes)


def _layers() -> Iterator[HybridBlock]:
    for stage in _STAGES:
        yield from (nn.Conv2D(*geometry, activation="relu") for geometry in stage)
        yield nn.MaxPool2D(3, 2)
    yield nn.Flatten()
    for _ in range(2):
        yield from (nn.Dense(4096, "relu"), nn.Dropout(0.5))


def alexnet(
    pretrained: bool = False, ctx: Contexts = CPU, root: StrPath = ROOT, **kwargs: Any
) -> AlexNet:
    """Return an `AlexNet`, if `pretrained` with the weights kept in `root`."""
    return finished(AlexNet(**kwargs), "alexnet", pretrained, ctx, root)
