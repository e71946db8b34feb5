"""The types that blocks, layers and cells have in their signatures."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias, cast

from mxfront import ndarray, symbol
from mxfront._core.devices import Context
from mxfront.initializer import Initializer

Tensor: TypeAlias = ndarray.NDArray | symbol.Symbol
Init: TypeAlias = Initializer | str | None  # A string names an initializer.
Sizes: TypeAlias = int | Sequence[int]  # One for all axes, or one for each.
Contexts: TypeAlias = Context | Sequence[Context] | None


class Namespace(Protocol):
    """The `F` of `hybrid_forward`: `mx.nd` or `mx.sym`, whose operators take and give tensors."""

    __name__: str
    contrib: "Namespace"
    _internal: "Namespace"
    foreach: Callable[..., tuple[Any, Any]]  # Of `contrib`.

    def __getattr__(self, name: str) -> Callable[..., Tensor]: ...


ND, SYM = cast(Namespace, ndarray), cast(Namespace, symbol)
