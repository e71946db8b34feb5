"""Checkpoints: a graph in ``PREFIX-symbol.json`` and its weights in ``PREFIX-EPOCH.params``."""

import logging
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from mxfront import symbol as sym
from mxfront._core.errors import MXNetError
from mxfront._core.namespaces import load_lazily
from mxfront._formats import checkpoint
from mxfront._formats.files import PathOrFile, StrPath
from mxfront.ndarray import utils
from mxfront.ndarray._array import NDArray
from mxfront.symbol._symbol import Symbol

if TYPE_CHECKING:
    from mxfront.module._feed_forward import FeedForward

__all__ = ["BatchEndParam", "FeedForward", "load_checkpoint", "load_params", "save_checkpoint"]

_Given = Mapping[str, NDArray]
_Params = dict[str, NDArray]

_logger = logging.getLogger(__name__)

# Reading a checkpoint must not wait for the training API: each name, and the module that has it.
load_lazily(
    globals(),
    FeedForward="mxfront.module._feed_forward",
    _create_kvstore="mxfront.kvstore._setup",
    _initialize_kvstore="mxfront.kvstore._setup",
    _update_params="mxfront.kvstore._setup",
    _update_params_on_kvstore="mxfront.kvstore._setup",
)


class BatchEndParam(NamedTuple):
    """What a callback is told after a batch. `locals` are the variables of the calling loop."""

    epoch: int
    nbatch: int
    eval_metric: Any
    locals: Any


def save_checkpoint(
    prefix: StrPath,
    epoch: int,
    symbol: Symbol | None,
    arg_params: _Given,
    aux_params: _Given,
    remove_amp_cast: bool = True,
) -> None:
    """Save the weights of one epoch and, unless it is None, the graph.

    A save that fails or is killed leaves the old pair or the new one. `remove_amp_cast` is passed
    to `Symbol.tojson`.
    """
    graph = {} if symbol is None else _graph_file(prefix, symbol, remove_amp_cast)
    _save(prefix, epoch, arg_params, aux_params, graph)


def load_params(prefix: StrPath, epoch: int) -> tuple[_Params, _Params]:
    """Return one epoch's arguments and auxiliary states, each by name."""
    return _read_params(_epoch_path(prefix, epoch, "params"))


def load_checkpoint(prefix: StrPath, epoch: int) -> tuple[Symbol, _Params, _Params]:
    """Return the graph, and one epoch's arguments and auxiliary states."""
    return sym.load(_companion(_symbol_path(prefix), prefix, epoch)), *load_params(prefix, epoch)


def _save(
    prefix: StrPath,
    epoch: int,
    arg_params: _Given,
    aux_params: _Given,
    companions: Mapping[str, bytes],
) -> None:
    """Write an epoch's weights, and the files that go with them."""
    path = _epoch_path(prefix, epoch, "params")
    checkpoint.save(path, lambda stream: _write_params(stream, arg_params, aux_params), companions)
    _logger.info("Wrote the checkpoint %s", path)


def _graph_file(prefix: StrPath, symbol: Symbol, remove_amp_cast: bool) -> dict[str, bytes]:
    return {_symbol_path(prefix): symbol.tojson(remove_amp_cast).encode()}


def _companion(path: str, prefix: StrPath, epoch: int) -> PathOrFile:
    return checkpoint.companion(path, _epoch_path(prefix, epoch, "params"))


def _write_params(path: PathOrFile, arg_params: _Given, aux_params: _Given) -> None:
    arrays = {f"arg:{name}": array for name, array in arg_params.items()}
    arrays |= {f"aux:{name}": array for name, array in aux_params.items()}
    utils.save(path, arrays)


def _read_params(path: StrPath) -> tuple[_Params, _Params]:
    arrays = utils.load(path)
    if not arrays:
        _logger.warning("%s holds no arrays", path)
        return {}, {}
    if not isinstance(arrays, dict):
        raise MXNetError(f"{path} is not a checkpoint: its arrays have no names")

    groups: dict[str, _Params] = {"arg": {}, "aux": {}}
    for key, array in arrays.items():
        group, colon, name = key.partition(":")
        if not colon:
            raise ValueError(
                f"{path} is not a checkpoint: the name {key!r} starts with neither 'arg:' nor "
                "'aux:'. nd.load reads such a file"
            )
        if group in groups:  # As in MXNet, other groups may ride along.
            groups[group][name] = array
    return groups["arg"], groups["aux"]


def _symbol_path(prefix: StrPath) -> str:
    return f"{os.fsdecode(prefix)}-symbol.json"


def _epoch_path(prefix: StrPath, epoch: int, extension: str) -> str:
    return f"{os.fsdecode(prefix)}-{int(epoch):04d}.{extension}"
