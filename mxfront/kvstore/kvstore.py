"""The store that the contexts of one process share."""

from collections.abc import Callable, Iterator
from typing import Any

from mxfront._core.devices import cpu
from mxfront._core.errors import MXNetError
from mxfront._core.modes import switched
from mxfront._formats.files import PathOrFile
from mxfront.base import _as_list, integer_types
from mxfront.kvstore.base import Key, Keys, Values, _check_capability, _InProcess, _total
from mxfront.ndarray import NDArray
from mxfront.optimizer import Optimizer, Updater
from mxfront.optimizer._updater import load_states

__all__ = ["KVStore"]


class KVStore(_InProcess):
    """Arrays by key, which are all ints or all strings. Make one with `create`.

    Each method takes a key with an array or a list of arrays, or else a list of keys with a list
    of those. `priority` has no effect, since every call has finished when it returns.
    """

    def __init__(self, handle: str = "local") -> None:
        self._type = handle
        self._values: dict[Key, NDArray] = {}
        self._updater: Any = None

    @property
    def type(self) -> str:
        return self._type

    @staticmethod
    def is_capable(capability: str) -> bool:
        _check_capability(capability)
        return True

    def init(self, key: Keys, value: Values) -> None:
        """Start each key with a copy of its one array."""
        for name, arrays in _grouped(key, value).items():
            if name in self._values or len(arrays) > 1:
                raise MXNetError(f"kvstore: the key {name!r} can be initialized only once")
            if isinstance(name, str) != isinstance(next(iter(self._values), name), str):
                raise MXNetError(f"kvstore: keys must be all ints or all strings, got {name!r}")
            self._values[name] = arrays[0].detach().copyto(cpu())

    def push(self, key: Keys, value: Values, priority: int = 0) -> None:
        """Add up each key's arrays. The sum goes to the updater, or else replaces the value."""
        with switched(recording=False, training=None):
            for name, arrays in _grouped(key, value).items():
                stored = self._stored(name)
                total = _total(arrays).as_in_context(stored.context)
                if self._updater is None:
                    self._values[name] = total
                else:
                    self._updater(name, total, stored)

    def pull(
        self, key: Keys, out: Values | None = None, priority: int = 0, ignore_sparse: bool = True
    ) -> None:
        """Copy each key's value to its arrays in `out`."""
        with switched(recording=False, training=None):
            for name, target in _pairs(key, out):
                self._stored(name).copyto(target)

    def pushpull(
        self, key: Keys, value: Values, out: Values | None = None, priority: int = 0
    ) -> None:
        self.push(key, value)
        self.pull(key, value if out is None else out)

    def broadcast(self, key: Keys, value: Values, out: Values, priority: int = 0) -> None:
        self.init(key, value)
        self.pull(key, out)

    def row_sparse_pull(
        self, key: Keys, out: Values | None = None, priority: int = 0, row_ids: Values | None = None
    ) -> None:
        """Raise: sparse storage is not supported."""
        raise MXNetError("row_sparse_pull: sparse storage is not supported; use pull")

    def set_gradient_compression(self, compression_params: dict[str, Any]) -> None:
        """Raise: gradients never leave the process, so they are not compressed."""
        raise MXNetError("gradient compression is not supported: leave out compression_params")

    def set_optimizer(self, optimizer: Optimizer) -> None:
        self._set_updater(Updater(optimizer))

    def _set_updater(self, updater: Callable[[Key, NDArray, NDArray], object]) -> None:
        """Have `push` call `updater(key, sum, stored)`, which changes `stored` in place."""
        self._updater = updater

    def save_optimizer_states(self, fname: PathOrFile, dump_optimizer: bool = False) -> None:
        self._optimizing()._save(fname, dump_optimizer)

    def load_optimizer_states(self, fname: PathOrFile) -> None:
        load_states(fname, [self._optimizing()])

    def _barrier(self) -> None:
        """Return at once: there is no other worker to wait for."""

    def _optimizing(self) -> Updater:
        if not isinstance(self._updater, Updater):
            raise AssertionError("the kvstore has no optimizer states: call set_optimizer first")
        return self._updater

    def _stored(self, name: Key) -> NDArray:
        if name not in self._values:
            raise MXNetError(f"kvstore: the key {name!r} has no value: call init first")
        return self._values[name]


_InProcess.built_in = KVStore


def _pairs(key: Keys, value: Any) -> Iterator[tuple[Key, NDArray]]:
    """Yield each array with its key."""
    if isinstance(key, list | tuple):
        if len(key) != len(value):
            raise AssertionError(f"kvstore: got {len(key)} keys and {len(value)} values")
        for pair in zip(key, value, strict=True):
            yield from _pairs(*pair)
        return
    if not isinstance(key, (str, *integer_types)):
        raise AssertionError(f"kvstore: expected an int or a string as a key, got {key!r}")
    for array in _as_list(value):
        if not isinstance(array, NDArray):
            raise AssertionError(f"kvstore: expected NDArrays, got {type(array).__name__}")
        yield key if isinstance(key, str) else int(key), array


def _grouped(key: Keys, value: Values) -> dict[Key, list[NDArray]]:
    groups: dict[Key, list[NDArray]] = {}
    for name, array in _pairs(key, value):
        groups.setdefault(name, []).append(array)
    return groups
