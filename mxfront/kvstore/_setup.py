"""How training uses a store. Programs import these four functions from `mxnet.model`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any, TypeAlias

from mxfront.kvstore.base import KVStoreBase, _is_remote, create
from mxfront.ndarray import NDArray
from mxfront.optimizer import Updater

Copies: TypeAlias = Sequence[Sequence[Any]]  # For each parameter, its array on each context.

# With a larger parameter, a "local" store leaves the updates to the contexts.
_LARGEST_ON_STORE = 2**24


def _create_kvstore(
    kvstore: KVStoreBase | str | None, num_device: int, arg_params: Mapping[str, NDArray]
) -> tuple[Any, bool]:
    """Return the store to train with, or None if none is needed, and whether it should update."""
    if not isinstance(kvstore, str | KVStoreBase | None):
        raise TypeError(f"expected a kvstore, its name or None, got {kvstore!r}")
    if kvstore is None or (
        num_device == 1 and isinstance(kvstore, str) and not _is_remote(kvstore)
    ):
        return None, False
    store = create(kvstore) if isinstance(kvstore, str) else kvstore
    if kvstore == "local" and any(x.size > _LARGEST_ON_STORE for x in arg_params.values()):
        return store, False
    wanted = bool(int(os.environ.get("MXNET_UPDATE_ON_KVSTORE", "1")))
    return store, wanted and store.is_capable(KVStoreBase.OPTIMIZER)


def _initialize_kvstore(
    kvstore: Any,
    param_arrays: Copies,
    arg_params: Mapping[str, NDArray],
    param_names: Sequence[str],
    update_on_kvstore: bool,
) -> None:
    """Start a key for each parameter. If the store updates, the contexts take its values."""
    for name, copies in zip(param_names, param_arrays, strict=False):
        if update_on_kvstore:
            kvstore.broadcast(name, arg_params[name], out=copies)
        else:
            kvstore.init(name, arg_params[name])


def _update_params_on_kvstore(
    param_arrays: Copies, grad_arrays: Copies, kvstore: KVStoreBase, param_names: Sequence[str]
) -> None:
    """Push the gradients to a store that updates, and pull the new weights."""
    for index, weights, grads in _trained(param_arrays, grad_arrays):
        kvstore.pushpull(param_names[index], grads, out=weights, priority=-index)


def _update_params(
    param_arrays: Copies,
    grad_arrays: Copies,
    updater: Any,
    num_device: int,
    kvstore: KVStoreBase | None = None,
    param_names: Any = None,
) -> None:
    """Update each context's weights, after any store has added up the gradients.

    The updater knows parameter i on context k by the index i * num_device + k.
    """
    trained = _trained(param_arrays, grad_arrays)
    if kvstore:
        for index, _, grads in trained:
            kvstore.pushpull(param_names[index], grads, priority=-index)
    devices: Iterable[int] = range(num_device if trained else 0)
    if num_device > 1 and isinstance(updater, Updater):  # It may be any function.
        devices = updater.optimizer._repeating(devices)
    for device in devices:
        updater(
            [index * num_device + device for index, _, _ in trained],
            [grads[device] for _, _, grads in trained],
            [weights[device] for _, weights, _ in trained],
        )


def _trained(param_arrays: Copies, grad_arrays: Copies) -> list[tuple[int, Any, Any]]:
    rows = zip(count(), param_arrays, grad_arrays)
    return [row for row in rows if row[2][0] is not None]
