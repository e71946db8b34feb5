"""What a trainer asks of a store, and how one is made from a name."""

import builtins
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NoReturn, TypeAlias, TypeVar

from mxfront._core.errors import MXNetError
from mxfront._formats.files import PathOrFile
from mxfront.base import _as_list
from mxfront.ndarray import NDArray
from mxfront.optimizer import Optimizer

__all__ = ["KVStoreBase", "create"]

Key: TypeAlias = int | str
Keys: TypeAlias = Key | Sequence[Key]
Values: TypeAlias = NDArray | Sequence["Values"]  # For each key, an array or a list of them.

_Class = TypeVar("_Class", bound=type["KVStoreBase"])


class KVStoreBase:
    """The interface of a store. `register` lets `create` make a subclass by its name."""

    OPTIMIZER = "optimizer"

    kv_registry: ClassVar[dict[str, builtins.type["KVStoreBase"]]] = {}

    @staticmethod
    def register(klass: _Class) -> _Class:
        """Let `create` make a class by its name, in any case. This serves as a decorator."""
        KVStoreBase.kv_registry[klass.__name__.lower()] = klass
        return klass

    def broadcast(self, key: Keys, value: Values, out: Values, priority: int = 0) -> None:
        """Start a key with `value`, and copy that to `out`."""
        self._lacks("broadcast")

    def pushpull(
        self, key: Keys, value: Values, out: Values | None = None, priority: int = 0
    ) -> None:
        """Push the sum of `value`, and copy the result to `out`, or else back to `value`."""
        self._lacks("pushpull")

    def set_optimizer(self, optimizer: Optimizer) -> None:
        """From now on, take what is pushed as a gradient, and update the stored value with it."""
        self._lacks("set_optimizer")

    def is_capable(self, capability: str) -> bool:
        """Say whether the store has a capability. The only one is `OPTIMIZER`."""
        self._lacks("is_capable")

    def save_optimizer_states(self, fname: PathOrFile, dump_optimizer: bool = False) -> None:
        """Write the optimizer's states, and with `dump_optimizer` the optimizer too."""
        self._lacks("save_optimizer_states")

    def load_optimizer_states(self, fname: PathOrFile) -> None:
        """Read what `save_optimizer_states` wrote."""
        self._lacks("load_optimizer_states")

    @property
    def type(self) -> str:
        """The name of this kind of store."""
        self._lacks("type")

    @property
    def rank(self) -> int:
        """This worker's number."""
        self._lacks("rank")

    @property
    def num_workers(self) -> int:
        """How many workers share the store."""
        self._lacks("num_workers")

    def _lacks(self, name: str) -> NoReturn:
        raise NotImplementedError(f"{builtins.type(self).__name__} does not define {name}")


class _InProcess(KVStoreBase):
    """A store with one worker."""

    built_in: ClassVar[Callable[[str], KVStoreBase]]  # `KVStore`, which derives from this class.

    @property
    def rank(self) -> int:
        return 0

    @property
    def num_workers(self) -> int:
        return 1


@KVStoreBase.register
class TestStore(_InProcess):
    """The least that a trainer needs: it adds up and copies, one key a call, and stores nothing."""

    def broadcast(self, key: Keys, value: Values, out: Values, priority: int = 0) -> None:
        (source,) = _as_list(value)
        for target in _as_list(out):
            source.copyto(target)

    def pushpull(
        self, key: Keys, value: Values, out: Values | None = None, priority: int = 0
    ) -> None:
        self.broadcast(key, _total(_as_list(value)), value if out is None else out)

    @staticmethod
    def is_capable(capability: str) -> bool:
        _check_capability(capability)
        return False

    @property
    def type(self) -> str:
        return "teststore"


def _total(arrays: Sequence[NDArray]) -> NDArray:
    """Return the sum of arrays of one shape and dtype as a new array, whatever their contexts."""
    first, *others = arrays
    total = first.detach().copy()
    for other in others:
        if (other.shape, other.dtype) != (first.shape, first.dtype):
            raise MXNetError(
                f"cannot add up arrays of {first.shape} {first._type.__name__} "
                f"and {other.shape} {other._type.__name__}"
            )
        total += other.as_in_context(total.context)
    return total


def _check_capability(capability: str) -> None:
    if capability.lower() != KVStoreBase.OPTIMIZER:
        raise ValueError(f"expected the capability {KVStoreBase.OPTIMIZER!r}, got {capability!r}")


def _is_remote(name: str) -> bool:
    """Say whether a store of this name spans several processes."""
    return any(word in name.lower() for word in ("dist", "horovod", "byteps"))


def create(name: str = "local") -> Any:
    """Make a store: "local" or "device", which are the same here, or a registered class."""
    if not isinstance(name, str):
        raise TypeError(f"expected the name of a kvstore, got {name!r}")
    if registered := KVStoreBase.kv_registry.get(name.lower()):
        return registered()
    if _is_remote(name) or "nccl" in name.lower():
        raise MXNetError(f"the kvstore {name!r} is not supported: use 'local' or 'device'")
    return _InProcess.built_in(name.lower())
