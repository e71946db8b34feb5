"""SqueezeNet 1.0 and 1.1."""

from collections.abc import Iterator, Sequence
from typing import Any

from mxfront.gluon import nn
from mxfront.gluon._types import Contexts
from mxfront.gluon.block import HybridBlock
from mxfront.gluon.model_zoo.vision._common import Classifier, branches, chain
from mxfront.gluon.model_zoo.vision._variants import CPU, ROOT, StrPath, finished, look_up, variant

__all__ = ["SqueezeNet", "squeezenet1_0", "squeezenet1_1"]

# The first convolution's channels and size, then the squeezed widths between the poolings.
_VERSIONS = {
    "1.0": (96, 7, [(16, 16, 32), (32, 48, 48, 64), (64,)]),
    "1.1": (64, 3, [(16, 16), (32, 32), (48, 48, 64, 64)]),
}


class SqueezeNet(Classifier):
    """A small network of fire modules, for images of 224 by 224. `version` is "1.0" or "1.1"."""

    def __init__(self, version: str, classes: int = 1000, **kwargs: Any) -> None:
        plan = look_up(_VERSIONS, version, "SqueezeNet version")
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(_layers(*plan))
            self.output = chain([*_make_fire_conv(classes, 1), nn.AvgPool2D(13), nn.Flatten()])


def _layers(channels: int, size: int, stages: Sequence[Sequence[int]]) -> Iterator[HybridBlock]:
    yield from (nn.Conv2D(channels, size, 2), nn.Activation("relu"))
    for widths in stages:
        yield nn.MaxPool2D(3, 2, ceil_mode=True)
        yield from (_make_fire(width, 4 * width, 4 * width) for width in widths)
    yield nn.Dropout(0.5)


def _make_fire_conv(channels: int, kernel_size: int, padding: int = 0) -> nn.HybridSequential:
    return chain([nn.Conv2D(channels, kernel_size, padding=padding), nn.Activation("relu")])


def _make_fire(
    squeeze_channels: int, expand1x1_channels: int, expand3x3_channels: int
) -> nn.HybridSequential:
    squeeze = _make_fire_conv(squeeze_channels, 1)
    expand = _make_fire_conv(expand1x1_channels, 1), _make_fire_conv(expand3x3_channels, 3, 1)
    return chain([squeeze, branches(expand)])


def get_squeezenet(
    version: str, pretrained: bool = False, ctx: Contexts = CPU, root: StrPath = ROOT, **kwargs: Any
) -> SqueezeNet:
    """Return a `SqueezeNet`, if `pretrained` with the weights kept in `root`."""
    return finished(SqueezeNet(version, **kwargs), f"squeezenet{version}", pretrained, ctx, root)


squeezenet1_0 = variant("squeezenet1_0", get_squeezenet, "1.0")
squeezenet1_1 = variant("squeezenet1_1", get_squeezenet, "1.1")
