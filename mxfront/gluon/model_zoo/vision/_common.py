"""What the zoo's networks share: their two halves, and runs of layers."""

from collections.abc import Iterable
from typing import Any, TypeVar

from mxfront.gluon import nn
from mxfront.gluon._types import Namespace, Tensor
from mxfront.gluon.block import HybridBlock
from mxfront.gluon.contrib.nn.basic_layers import HybridConcurrent

Container = TypeVar("Container", bound=nn.HybridSequential)


class Classifier(HybridBlock):
    """A network whose `features` describe an image, and whose `output` scores the classes."""

    features: nn.HybridSequential
    output: HybridBlock

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Any:
        return self.output(self.features(x))


def chain(layers: Iterable[HybridBlock], prefix: str | None = "") -> nn.HybridSequential:
    """Return the layers in sequence. Those that a generator makes are named after `prefix`."""
    return _filled(nn.HybridSequential(prefix=prefix), layers)


def branches(layers: Iterable[HybridBlock], prefix: str = "") -> HybridConcurrent:
    """Like `chain`, but side by side, with the outputs' channels joined."""
    return _filled(HybridConcurrent(axis=1, prefix=prefix), layers)


def _filled(container: Container, layers: Iterable[HybridBlock]) -> Container:
    with container.name_scope():
        container.add(*layers)
    return container


def normalized() -> tuple[HybridBlock, HybridBlock]:
    """Return a batch normalisation and a ReLU."""
    return nn.BatchNorm(), nn.Activation("relu")


def stem(channels: int) -> tuple[HybridBlock, ...]:
    """Return the first layers of a ResNet or a DenseNet, which shrink each side to a quarter."""
    return nn.Conv2D(channels, 7, 2, 3, use_bias=False), *normalized(), nn.MaxPool2D(3, 2, 1)
