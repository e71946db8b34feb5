"""Inception v3, as a table of branches.

A *step* is a convolution, written as its channels, size, stride and padding, or the name of a
pooling. A *branch* is a list of steps.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

from mxfront.gluon import nn
from mxfront.gluon._types import Contexts
from mxfront.gluon.block import HybridBlock
from mxfront.gluon.model_zoo.vision._common import Classifier, branches, chain
from mxfront.gluon.model_zoo.vision._variants import CPU, ROOT, StrPath, finished

__all__ = ["Inception3", "inception_v3"]

Step: TypeAlias = tuple[Any, ...] | str

_POOLINGS: dict[str, Callable[[], HybridBlock]] = {
    "max": partial(nn.MaxPool2D, 3, 2),
    "avg": partial(nn.AvgPool2D, 3, 1, 1),
}
_STEM: list[Step] = [(32, 3, 2), (32, 3), (64, 3, 1, 1), "max", (80, 1), (192, 3), "max"]


def _same(channels: int, height: int, width: int) -> Step:
    """Return a convolution that keeps the image's size."""
    return channels, (height, width), 1, (height // 2, width // 2)


def _layer(step: Step) -> HybridBlock:
    if isinstance(step, str):
        return _POOLINGS[step]()
    options = dict(zip(("channels", "kernel_size", "strides", "padding"), step, strict=False))
    convolution = nn.Conv2D(**options, use_bias=False)
    return chain([convolution, nn.BatchNorm(epsilon=1e-3), nn.Activation("relu")])


def _branch(steps: Sequence[Step]) -> HybridBlock:
    return chain(map(_layer, steps))


def _module(prefix: str, *paths: Sequence[Step]) -> HybridBlock:
    return branches(map(_branch, paths), prefix)


def _make_A(pool_features: int, prefix: str) -> HybridBlock:
    wide, deep = [(48, 1), _same(64, 5, 5)], [(64, 1), *[_same(96, 3, 3)] * 2]
    return _module(prefix, [(64, 1)], wide, deep, ["avg", (pool_features, 1)])


def _make_B(prefix: str) -> HybridBlock:
    return _module(prefix, [(384, 3, 2)], [(64, 1), _same(96, 3, 3), (96, 3, 2)], ["max"])


def _make_C(channels_7x7: int, prefix: str) -> HybridBlock:
    entry, row, column = (channels_7x7, 1), _same(channels_7x7, 1, 7), _same(channels_7x7, 7, 1)
    once, twice = [entry, row, _same(192, 7, 1)], [entry, column, row, column, _same(192, 1, 7)]
    return _module(prefix, [(192, 1)], once, twice, ["avg", (192, 1)])


def _make_D(prefix: str) -> HybridBlock:
    deep = [(192, 1), _same(192, 1, 7), _same(192, 7, 1), (192, 3, 2)]
    return _module(prefix, [(192, 1), (320, 3, 2)], deep, ["max"])


def _make_E(prefix: str) -> HybridBlock:
    def paths() -> Iterator[HybridBlock]:
        yield _branch([(320, 1)])
        for trunk in ([(384, 1)], [(448, 1), _same(384, 3, 3)]):
            yield chain([_branch(trunk), _module("", [_same(384, 1, 3)], [_same(384, 3, 1)])])
        yield _branch(["avg", (192, 1)])

    return branches(paths(), prefix)


def _layers() -> Iterator[HybridBlock]:
    yield from map(_layer, _STEM)
    yield from (_make_A(width, f"A{n}_") for n, width in enumerate((32, 64, 64), 1))
    yield _make_B("B_")
    yield from (_make_C(width, f"C{n}_") for n, width in enumerate((128, 160, 160, 192), 1))
    yield from (_make_D("D_"), _make_E("E1_"), _make_E("E2_"), nn.AvgPool2D(8), nn.Dropout(0.5))


class Inception3(Classifier):
    """Modules of parallel, factorised convolutions, for images of 299 by 299."""

    def __init__(self, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(_layers())
            self.output = nn.Dense(classes)


def make_aux(classes: int) -> nn.HybridSequential:
    """Return the auxiliary classifier, for the output of the last module of 17 by 17."""
    convolutions = map(_layer, [(128, 1), (768, 5)])
    return chain([nn.AvgPool2D(5, 3), *convolutions, nn.Flatten(), nn.Dense(classes)])


def inception_v3(
    pretrained: bool = False, ctx: Contexts = CPU, root: StrPath = ROOT, **kwargs: Any
) -> Inception3:
    """Return an `Inception3`, if `pretrained` with the weights kept in `root`."""
    return finished(Inception3(**kwargs), "inceptionv3", pretrained, ctx, root)
