"""From a model's name to its network and its trained weights."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from mxfront._core.devices import cpu
from mxfront._formats.files import StrPath as StrPath
from mxfront.gluon._types import Contexts
from mxfront.gluon.block import HybridBlock
from mxfront.gluon.model_zoo import model_store

CPU = cpu()
ROOT = model_store._ROOT

Net = TypeVar("Net", bound=HybridBlock)
Entry = TypeVar("Entry")


def look_up(
    table: Mapping[Any, Entry], key: object, what: str, error: type[Exception] = AssertionError
) -> Entry:
    """Return `table[key]`, or raise an error that lists the keys."""
    if key not in table:
        raise error(f"there is no {what} {key!r}: choose from {', '.join(map(str, table))}")
    return table[key]


def finished(net: Net, name: str, pretrained: bool, ctx: Contexts, root: StrPath) -> Net:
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
