"""VGG, with and without batch normalisation."""

from collections.abc import Iterator, Sequence
from typing import Any

from mxfront import initializer
from mxfront._core.namespaces import export_own
from mxfront.gluon import nn
from mxfront.gluon._types import Contexts
from mxfront.gluon.block import HybridBlock
from mxfront.gluon.model_zoo.vision._common import Classifier, chain, normalized
from mxfront.gluon.model_zoo.vision._variants import CPU, ROOT, StrPath, finished, look_up, variant

# By depth: the number of convolutions in each stage, and their channels.
vgg_spec = {
    depth: ([early] * 2 + [late] * 3, [64, 128, 256, 512, 512])
    for depth, early, late in ((11, 1, 2), (13, 2, 2), (16, 2, 3), (19, 2, 4))
}


class VGG(Classifier):
    """Stages of `layers[i]` convolutions with `filters[i]` channels, then three dense layers."""

    def __init__(
        self,
        layers: Sequence[int],
        filters: Sequence[int],
        classes: int = 1000,
        batch_norm: bool = False,
        **kwargs: Any,
    ) -> None:
        if len(layers) != len(filters):
            raise AssertionError(f"got layers for {len(layers)} stages, filters for {len(filters)}")
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(_layers(layers, filters, batch_norm))
            self.output = nn.Dense(classes, weight_initializer="normal")


def _layers(
    counts: Sequence[int], widths: Sequence[int], batch_norm: bool
) -> Iterator[HybridBlock]:
    he = initializer.Xavier("gaussian", "out", 2)
    for count, width in zip(counts, widths, strict=True):
        for _ in range(count):
            yield nn.Conv2D(width, 3, padding=1, weight_initializer=he)
            yield from normalized() if batch_norm else [nn.Activation("relu")]
        yield nn.MaxPool2D()
    for _ in range(2):
        yield from (nn.Dense(4096, "relu", weight_initializer="normal"), nn.Dropout(0.5))


def get_vgg(
    num_layers: int,
    pretrained: bool = False,
    ctx: Contexts = CPU,
    root: StrPath = ROOT,
    **kwargs: Any,
) -> VGG:
    """Return the `VGG` of that depth, if `pretrained` with the weights kept in `root`."""
    net = VGG(*look_up(vgg_spec, num_layers, "VGG of depth", KeyError), **kwargs)
    name = f"vgg{num_layers}{'_bn' if kwargs.get('batch_norm') else ''}"
    return finished(net, name, pretrained, ctx, root)


vgg11 = variant("vgg11", get_vgg, 11)
vgg13 = variant("vgg13", get_vgg, 13)
vgg16 = variant("vgg16", get_vgg, 16)
vgg19 = variant("vgg19", get_vgg, 19)
vgg11_bn = variant("vgg11_bn", get_vgg, 11, batch_norm=True)
vgg13_bn = variant("vgg13_bn", get_vgg, 13, batch_norm=True)
vgg16_bn = variant("vgg16_bn", get_vgg, 16, batch_norm=True)
vgg19_bn = variant("vgg19_bn", get_vgg, 19, batch_norm=True)

export_own(globals())
