"""MobileNet v1 and v2."""

from collections.abc import Iterator, Sequence
from typing import Any

from mxfront._core.namespaces import export_own
from mxfront.gluon import nn
from mxfront.gluon._types import Contexts, Namespace, Tensor
from mxfront.gluon.block import HybridBlock
from mxfront.gluon.model_zoo.vision._common import Classifier, chain
from mxfront.gluon.model_zoo.vision._variants import CPU, ROOT, StrPath, finished, variant

# Runs of blocks: their channels, their number, and the first one's stride.
_V1_RUNS = ((64, 1, 1), (128, 2, 2), (256, 2, 2), (512, 6, 2), (1024, 2, 2))
_V2_RUNS = ((16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
_FIRST_CHANNELS = 32


class RELU6(HybridBlock):
    """A ReLU that is capped at 6."""

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        return F.clip(x, a_min=0, a_max=6, name="relu6")


def _unit(
    channels: int, size: int = 1, stride: int = 1, groups: int = 1
) -> tuple[HybridBlock, ...]:
    """Return a convolution and its normalisation."""
    convolution = nn.Conv2D(channels, size, stride, size // 2, groups=groups, use_bias=False)
    return convolution, nn.BatchNorm()


def _blocks(
    runs: Sequence[tuple[int, int, int]], multiplier: float
) -> Iterator[tuple[int, int, int]]:
    """Yield each block's input channels, output channels and stride."""
    before = _FIRST_CHANNELS
    for channels, count, stride in runs:
        for position in range(count):
            yield int(before * multiplier), int(channels * multiplier), 1 if position else stride
            before = channels


class LinearBottleneck(HybridBlock):
    """Widens the channels `t` times, filters each alone, and narrows them with no activation."""

    def __init__(self, in_channels: int, channels: int, t: int, stride: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.use_shortcut = (in_channels, stride) == (channels, 1)
        wide = t * in_channels
        with self.name_scope():
            layers = *_unit(wide), RELU6(), *_unit(wide, 3, stride, wide), RELU6(), *_unit(channels)
            self.out = chain(layers, prefix=None)

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        return F.elemwise_add(self.out(x), x) if self.use_shortcut else self.out(x)


class MobileNet(Classifier):
    """Depthwise separable convolutions, whose channels `multiplier` scales."""

    def __init__(self, multiplier: float = 1.0, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(_v1_layers(multiplier))
            self.output = nn.Dense(classes)


def _v1_layers(multiplier: float) -> Iterator[HybridBlock]:
    units: list[tuple[int, ...]] = [(int(_FIRST_CHANNELS * multiplier), 3, 2)]
    for before, after, stride in _blocks(_V1_RUNS, multiplier):
        units += [(before, 3, stride, before), (after,)]
    for unit in units:
        yield from (*_unit(*unit), nn.Activation("relu"))
    yield from (nn.GlobalAvgPool2D(), nn.Flatten())


class MobileNetV2(Classifier):
    """Inverted residual blocks, whose channels `multiplier` scales."""

    def __init__(self, multiplier: float = 1.0, classes: int = 1000, **kwargs: Any) -> None:
        def head() -> Iterator[HybridBlock]:
            yield from (nn.Conv2D(classes, 1, use_bias=False, prefix="pred_"), nn.Flatten())

        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(_v2_layers(multiplier), "features_")
            self.output = chain(head(), "output_")


def _v2_layers(multiplier: float) -> Iterator[HybridBlock]:
    yield from (*_unit(int(_FIRST_CHANNELS * multiplier), 3, 2), RELU6())
    for position, (before, after, stride) in enumerate(_blocks(_V2_RUNS, multiplier)):
        yield LinearBottleneck(before, after, 6 if position else 1, stride)
    yield from (*_unit(int(1280 * max(multiplier, 1))), RELU6(), nn.GlobalAvgPool2D())


def get_mobilenet(
    multiplier: float,
    pretrained: bool = False,
    ctx: Contexts = CPU,
    root: StrPath = ROOT,
    **kwargs: Any,
) -> MobileNet:
    """Return a `MobileNet`, if `pretrained` with the weights kept in `root`."""
    name = f"mobilenet{float(multiplier)}"
    return finished(MobileNet(multiplier, **kwargs), name, pretrained, ctx, root)


def get_mobilenet_v2(
    multiplier: float,
    pretrained: bool = False,
    ctx: Contexts = CPU,
    root: StrPath = ROOT,
    **kwargs: Any,
) -> MobileNetV2:
    """Return a `MobileNetV2`, if `pretrained` with the weights kept in `root`."""
    name = f"mobilenetv2_{float(multiplier)}"
    return finished(MobileNetV2(multiplier, **kwargs), name, pretrained, ctx, root)


mobilenet1_0 = variant("mobilenet1_0", get_mobilenet, 1.0)
mobilenet0_75 = variant("mobilenet0_75", get_mobilenet, 0.75)
mobilenet0_5 = variant("mobilenet0_5", get_mobilenet, 0.5)
mobilenet0_25 = variant("mobilenet0_25", get_mobilenet, 0.25)
mobilenet_v2_1_0 = variant("mobilenet_v2_1_0", get_mobilenet_v2, 1.0)
mobilenet_v2_0_75 = variant("mobilenet_v2_0_75", get_mobilenet_v2, 0.75)
mobilenet_v2_0_5 = variant("mobilenet_v2_0_5", get_mobilenet_v2, 0.5)
mobilenet_v2_0_25 = variant("mobilenet_v2_0_25", get_mobilenet_v2, 0.25)

export_own(globals())
