"""Checkpoints that hold each gate's weights apart, so that fused and plain cells both load them."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

from mxfront import model
from mxfront._formats.files import StrPath
from mxfront.base import _as_list
from mxfront.callback import _every
from mxfront.gluon.rnn._sequences import Result, Series, States
from mxfront.rnn.rnn_cell import BaseRNNCell, Weights
from mxfront.symbol import Symbol, var

__all__ = ["do_rnn_checkpoint", "load_rnn_checkpoint", "rnn_unroll", "save_rnn_checkpoint"]

_Cells = BaseRNNCell | Sequence[BaseRNNCell]


def save_rnn_checkpoint(
    cells: _Cells,
    prefix: StrPath,
    epoch: int,
    symbol: Symbol,
    arg_params: Weights,
    aux_params: Weights,
) -> None:
    """Like `model.save_checkpoint`, with the weights of `cells` unpacked."""
    for cell in _as_list(cells):
        arg_params = cell.unpack_weights(arg_params)
    model.save_checkpoint(prefix, epoch, symbol, arg_params, aux_params)


def load_rnn_checkpoint(
    cells: _Cells, prefix: StrPath, epoch: int
) -> tuple[Symbol, Weights, Weights]:
    """Like `model.load_checkpoint`, with the weights packed for `cells`."""
    symbol, arg_params, aux_params = model.load_checkpoint(prefix, epoch)
    for cell in _as_list(cells):
        arg_params = cell.pack_weights(arg_params)
    return symbol, arg_params, aux_params


def do_rnn_checkpoint(cells: _Cells, prefix: StrPath, period: int = 1) -> Callable[..., None]:
    """Return an `epoch_end_callback` that calls `save_rnn_checkpoint` every `period` epochs."""
    return _every(period, partial(save_rnn_checkpoint, cells, prefix))


def rnn_unroll(
    cell: BaseRNNCell,
    length: int,
    inputs: Series | None = None,
    begin_state: States | None = None,
    input_prefix: str = "",
    layout: str = "NTC",
) -> Result:
    """The earlier form of `cell.unroll`. Without `inputs`, it makes a variable for each step."""
    warnings.warn("cell.unroll has replaced rnn_unroll", stacklevel=2)
    if inputs is None:
        inputs = [var(f"{input_prefix}t{time}_data") for time in range(length)]
    return cell.unroll(length, inputs, begin_state, layout)
