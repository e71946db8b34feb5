"""What the zoo's networks share: their two halves, runs of layers, and loading weights."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from mxfront.context import cpu
from mxfront.formats.files import StrPath as StrPath
from mxfront.gluon import nn
from mxfront.gluon.contrib.nn import HybridConcurrent
from mxfront.gluon.model_zoo import model_store

CPU = cpu()
ROOT = model_store._ROOT

Net = TypeVar("Net", bound=nn.HybridBlock)
Entry = TypeVar("Entry")


class Classifier(nn.HybridBlock):
    """A network whose `features` describe an image, and whose `output` scores the classes."""

    features: Any
    output: Any

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return self.output(self.features(x))


def chain(layers: Iterable[nn.HybridBlock], prefix: str | None = "") -> nn.HybridSequential:
    """Return the layers in sequence. Those that a generator makes are named after `prefix`."""
    return _filled(nn.HybridSequential(prefix=prefix), layers)


def branches(layers: Iterable[nn.HybridBlock], prefix: str = "") -> HybridConcurrent:
    """Like `chain`, but side by side, with the outputs' channels joined."""
    return _filled(HybridConcurrent(axis=1, prefix=prefix), layers)


Container = TypeVar("Container", bound=nn.HybridSequential)


def _filled(container: Container, layers: Iterable[nn.HybridBlock]) -> Container:
    with container.name_scope():
        container.add(*layers)
    return container


def normalized() -> tuple[nn.HybridBlock, nn.HybridBlock]:
    """Return a batch normalisation and a ReLU."""
    return nn.BatchNorm(), nn.Activation("relu")


def stem(channels: int) -> tuple[nn.HybridBlock, ...]:
    """Return the first layers of a ResNet or a DenseNet, which shrink each side to a quarter."""
    return nn.Conv2D(channels, 7, 2, 3, use_bias=False), *normalized(), nn.MaxPool2D(3, 2, 1)


def look_up(
    table: Mapping[Any, Entry], key: Any, what: str, error: type[Exception] = AssertionError
) -> Entry:
    """Return `table[key]`, or raise an error that lists the keys."""
    if key not in table:
        raise error(f"there is no {what} {key!r}: choose from {', '.join(map(str, table))}")
    return table[key]


def finished(net: Net, name: str, pretrained: bool, ctx: Any, root: StrPath) -> Net:
    """Return `net`, if `pretrained` with the zoo's weights for `name`."""
    if pretrained:
        net.load_parameters(model_store.get_model_file(name, root=root), ctx=ctx)
    return net


def variant(name: str, build: Callable[..., Net], *args: Any, **fixed: Any) -> Callable[..., Net]:
    """Return the function `name`, which calls `build` with the arguments of one model."""

    def model(**kwargs: Any) -> Net:
        return build(*args, **kwargs | fixed)

    model.__name__ = model.__qualname__ = name
    model.__module__ = build.__module__
    model.__doc__ = f"Return the network {name}. The options are those of `{build.__name__}`."
    return model
