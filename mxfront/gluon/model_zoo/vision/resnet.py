"""ResNet v1, and v2, which normalises and activates before each convolution."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mxfront._core.namespaces import export_own
from mxfront.gluon import nn
from mxfront.gluon._types import Contexts, Namespace, Tensor
from mxfront.gluon.block import HybridBlock
from mxfront.gluon.model_zoo.vision._common import Classifier, chain, normalized, stem
from mxfront.gluon.model_zoo.vision._variants import CPU, ROOT, StrPath, finished, look_up, variant


def _conv(channels: int, size: int, stride: int = 1, in_channels: int = 0) -> nn.Conv2D:
    return nn.Conv2D(channels, size, stride, size // 2, use_bias=False, in_channels=in_channels)


def _conv3x3(channels: int, stride: int, in_channels: int) -> nn.Conv2D:
    return _conv(channels, 3, stride, in_channels)


class _Residual(HybridBlock):
    """Adds a few convolutions' result to their input, which `downsample` projects to fit."""

    downsample: HybridBlock | None

    def __init__(
        self,
        channels: int,
        stride: int,
        downsample: bool = False,
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        convolutions = self._convolutions(channels, stride, in_channels)
        self._assemble(
            convolutions, _conv(channels, 1, stride, in_channels) if downsample else None
        )

    def _convolutions(self, channels: int, stride: int, in_channels: int) -> list[nn.Conv2D]:
        return [_conv3x3(channels, stride, in_channels), _conv3x3(channels, 1, channels)]

    def _assemble(self, convolutions: list[nn.Conv2D], projection: nn.Conv2D | None) -> None:
        raise NotImplementedError


class _ResidualV1(_Residual):
    _shortcut_first = True  # This orders the graph's arguments, which some programs rely on.

    def _assemble(self, convolutions: list[nn.Conv2D], projection: nn.Conv2D | None) -> None:
        *inner, last = convolutions
        activated = [layer for each in inner for layer in (each, *normalized())]
        self.body = chain([*activated, last, nn.BatchNorm()])
        self.downsample = projection and chain([projection, nn.BatchNorm()])

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        change = self.body(x)
        shortcut = x if self.downsample is None else self.downsample(x)
        total = shortcut + change if self._shortcut_first else change + shortcut
        return F.Activation(total, act_type="relu")


class _ResidualV2(_Residual):
    def _assemble(self, convolutions: list[nn.Conv2D], projection: nn.Conv2D | None) -> None:
        self._depth = len(convolutions)
        for number, convolution in enumerate(convolutions, 1):
            setattr(self, f"bn{number}", nn.BatchNorm())
            setattr(self, f"conv{number}", convolution)
        self.downsample = projection

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        shortcut = x
        for number in range(1, self._depth + 1):
            activated = F.Activation(getattr(self, f"bn{number}")(x), act_type="relu")
            if number == 1 and self.downsample is not None:
                shortcut = self.downsample(activated)
            x = getattr(self, f"conv{number}")(activated)
        total: Tensor = x + shortcut
        return total


class BasicBlockV1(_ResidualV1):
    """Two 3 by 3 convolutions and a shortcut, then a ReLU."""


class BasicBlockV2(_ResidualV2):
    """Two pre-activated 3 by 3 convolutions and a shortcut."""


class BottleneckV1(_ResidualV1):
    """A 3 by 3 convolution on a quarter of the channels and a shortcut, then a ReLU."""

    _shortcut_first = False

    def _convolutions(self, channels: int, stride: int, in_channels: int) -> list[nn.Conv2D]:
        narrow = channels // 4
        return [nn.Conv2D(narrow, 1, stride), _conv3x3(narrow, 1, narrow), nn.Conv2D(channels, 1)]


class BottleneckV2(_ResidualV2):
    """A pre-activated 3 by 3 convolution on a quarter of the channels, and a shortcut."""

    def _convolutions(self, channels: int, stride: int, in_channels: int) -> list[nn.Conv2D]:
        narrow = channels // 4
        return [_conv(narrow, 1), _conv3x3(narrow, stride, narrow), _conv(channels, 1)]


class _ResNet(Classifier):
    """A stem of `channels[0]`, then stages of `layers[i]` blocks of `channels[i + 1]`.

    With `thumbnail`, the stem is one convolution that keeps the size of a small image.
    """

    def __init__(
        self,
        block: Callable[..., HybridBlock],
        layers: Sequence[int],
        channels: Sequence[int],
        classes: int = 1000,
        thumbnail: bool = False,
        **kwargs: Any,
    ) -> None:
        if len(channels) != len(layers) + 1:
            raise AssertionError(f"expected {len(layers) + 1} channel counts, got {len(channels)}")

        def trunk() -> Iterator[HybridBlock]:
            yield from [_conv(channels[0], 3)] if thumbnail else stem(channels[0])
            for stage, count in enumerate(layers, 1):
                before, after = channels[stage - 1 : stage + 1]
                yield self._make_layer(block, count, after, min(stage, 2), stage, before)

        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(self._features(trunk()))
            self.output = nn.Dense(classes, in_units=channels[-1])

    def _make_layer(
        self,
        block: Callable[..., HybridBlock],
        layers: int,
        channels: int,
        stride: int,
        stage_index: int,
        in_channels: int = 0,
    ) -> nn.HybridSequential:
        plans = [(stride, in_channels)] + [(1, channels)] * (layers - 1)
        blocks = (
            block(channels, step, before != channels, in_channels=before, prefix="")
            for step, before in plans
        )
        return chain(blocks, f"stage{stage_index}_")

    def _features(self, trunk: Iterator[HybridBlock]) -> list[HybridBlock]:
        return [*trunk, nn.GlobalAvgPool2D()]


class ResNetV1(_ResNet):
    """A residual network of `BasicBlockV1` or `BottleneckV1`."""


class ResNetV2(_ResNet):
    """A residual network of `BasicBlockV2` or `BottleneckV2`. It standardises its input itself."""

    def _features(self, trunk: Iterator[HybridBlock]) -> list[HybridBlock]:
        standardize = nn.BatchNorm(center=False, scale=False)
        return [standardize, *trunk, *normalized(), nn.GlobalAvgPool2D(), nn.Flatten()]


# By depth: the kind of block, each stage's number of them, and the channels.
resnet_spec = {
    depth: (kind, blocks, [64, *(first << stage for stage in range(4))])
    for kind, first, depths in (
        ("basic_block", 64, {18: [2, 2, 2, 2], 34: [3, 4, 6, 3]}),
        ("bottle_neck", 256, {50: [3, 4, 6, 3], 101: [3, 4, 23, 3], 152: [3, 8, 36, 3]}),
    )
    for depth, blocks in depths.items()
}
resnet_net_versions: list[type[_ResNet]] = [ResNetV1, ResNetV2]
resnet_block_versions: list[dict[str, type[_Residual]]] = [
    dict(zip(("basic_block", "bottle_neck"), blocks, strict=True))
    for blocks in ((BasicBlockV1, BottleneckV1), (BasicBlockV2, BottleneckV2))
]


def get_resnet(
    version: int,
    num_layers: int,
    pretrained: bool = False,
    ctx: Contexts = CPU,
    root: StrPath = ROOT,
    **kwargs: Any,
) -> _ResNet:
    """Return a ResNet of version 1 or 2, if `pretrained` with the weights kept in `root`."""
    kind, layers, channels = look_up(resnet_spec, num_layers, "ResNet of depth")
    network = look_up(dict(enumerate(resnet_net_versions, 1)), version, "ResNet version")
    net = network(resnet_block_versions[version - 1][kind], layers, channels, **kwargs)
    return finished(net, f"resnet{num_layers}_v{version}", pretrained, ctx, root)


resnet18_v1 = variant("resnet18_v1", get_resnet, 1, 18)
resnet34_v1 = variant("resnet34_v1", get_resnet, 1, 34)
resnet50_v1 = variant("resnet50_v1", get_resnet, 1, 50)
resnet101_v1 = variant("resnet101_v1", get_resnet, 1, 101)
resnet152_v1 = variant("resnet152_v1", get_resnet, 1, 152)
resnet18_v2 = variant("resnet18_v2", get_resnet, 2, 18)
resnet34_v2 = variant("resnet34_v2", get_resnet, 2, 34)
resnet50_v2 = variant("resnet50_v2", get_resnet, 2, 50)
resnet101_v2 = variant("resnet101_v2", get_resnet, 2, 101)
resnet152_v2 = variant("resnet152_v2", get_resnet, 2, 152)

export_own(globals())
