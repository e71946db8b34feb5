"""What the arguments of modules may be."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from logging import Logger
from types import ModuleType
from typing import Any, NamedTuple

from mxfront._core.devices import Context
from mxfront.initializer import Fill
from mxfront.kvstore.base import KVStoreBase
from mxfront.ndarray._array import NDArray
from mxfront.optimizer._base import Optimizer
from mxfront.symbol._symbol import Symbol

Callbacks = Callable[..., object] | Sequence[Callable[..., object]] | None
Contexts = Context | Sequence[Context]
GivenParams = Mapping[str, NDArray] | None
GradReq = str | Sequence[str] | Mapping[str, str]
Groups = Mapping[str, Contexts] | list[Mapping[str, Context]] | None
Log = Logger | ModuleType  # The `logging` module itself is the default.
Options = Mapping[str, Any] | Iterable[tuple[str, Any]] | None
Params = dict[str, NDArray]
RowIds = Callable[..., Params] | None
Shapes = Sequence[tuple[str, Sequence[int]]]  # `DataDesc`s, or plain pairs.
Solver = Optimizer | str  # An optimizer, or its name.
States = Sequence[NDArray | Sequence[NDArray]]
Store = KVStoreBase | str | None
SymGen = Callable[[Any], tuple[Symbol, Sequence[str], Sequence[str] | None]]


class Filling(NamedTuple):
    """The arguments of `init_params`."""

    initializer: Fill | None
    arg_params: GivenParams
    aux_params: GivenParams
    allow_missing: bool
    force_init: bool
    allow_extra: bool
