"""DenseNet."""

from collections.abc import Iterator, Sequence
from typing import Any

from mxfront.gluon import nn
from mxfront.gluon._types import Contexts
from mxfront.gluon.block import HybridBlock
from mxfront.gluon.contrib.nn.basic_layers import Identity
from mxfront.gluon.model_zoo.vision._common import Classifier, branches, chain, normalized, stem
from mxfront.gluon.model_zoo.vision._variants import CPU, ROOT, StrPath, finished, look_up, variant

__all__ = ["DenseNet", "densenet121", "densenet161", "densenet169", "densenet201"]

# By depth: the first convolution's channels, those that a layer adds, and the blocks' lengths.
densenet_spec = {
    121: (64, 32, [6, 12, 24, 16]),
    161: (96, 48, [6, 12, 36, 24]),
    169: (64, 32, [6, 12, 32, 32]),
    201: (64, 32, [6, 12, 48, 32]),
}


class DenseNet(Classifier):
    """Blocks in which each layer sees all earlier ones, and adds `growth_rate` channels.

    A layer's bottleneck is `bn_size` times as wide as that. The images are 224 by 224.
    """

    def __init__(
        self,
        num_init_features: int,
        growth_rate: int,
        block_config: Sequence[int],
        bn_size: int = 4,
        dropout: float = 0,
        classes: int = 1000,
        **kwargs: Any,
    ) -> None:
        def layers(width: int) -> Iterator[HybridBlock]:
            yield from stem(width)
            for stage, length in enumerate(block_config, 1):
                if stage > 1:
                    width //= 2
                    yield _make_transition(width)
                yield _make_dense_block(length, bn_size, growth_rate, dropout, stage)
                width += length * growth_rate
            yield from (*normalized(), nn.AvgPool2D(7), nn.Flatten())

        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(layers(num_init_features))
            self.output = nn.Dense(classes)


def _preactivated(channels: int, size: int) -> list[HybridBlock]:
    return [*normalized(), nn.Conv2D(channels, size, padding=size // 2, use_bias=False)]


def _make_dense_layer(growth_rate: int, bn_size: int, dropout: float) -> nn.HybridSequential:
    layers = _preactivated(bn_size * growth_rate, 1) + _preactivated(growth_rate, 3)
    return branches([Identity(), chain([*layers, nn.Dropout(dropout)] if dropout else layers)])


def _make_dense_block(
    num_layers: int, bn_size: int, growth_rate: int, dropout: float, stage_index: int
) -> nn.HybridSequential:
    layers = (_make_dense_layer(growth_rate, bn_size, dropout) for _ in range(num_layers))
    return chain(layers, f"stage{stage_index}_")


def _make_transition(num_output_features: int) -> nn.HybridSequential:
    return chain([*_preactivated(num_output_features, 1), nn.AvgPool2D()])


def get_densenet(
    num_layers: int,
    pretrained: bool = False,
    ctx: Contexts = CPU,
    root: StrPath = ROOT,
    **kwargs: Any,
) -> DenseNet:
    """Return the `DenseNet` of that depth, if `pretrained` with the weights kept in `root`."""
    net = DenseNet(*look_up(densenet_spec, num_layers, "DenseNet of depth", KeyError), **kwargs)
    return finished(net, f"densenet{num_layers}", pretrained, ctx, root)


densenet121 = variant("densenet121", get_densenet, 121)
densenet161 = variant("densenet161", get_densenet, 161)
densenet169 = variant("densenet169", get_densenet, 169)
densenet201 = variant("densenet201", get_densenet, 201)
