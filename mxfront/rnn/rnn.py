"""Checkpoints that hold each gate's weights apart, so that fused and plain cells both load them."""

import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from mxfront import model
from mxfront.gluon.rnn._sequences import Result, Series, States
from mxfront.rnn.rnn_cell import BaseRNNCell, Weights, _pack_all, _unpack_all
from mxfront.symbol import Symbol, var

__all__ = ["do_rnn_checkpoint", "load_rnn_checkpoint", "rnn_unroll", "save_rnn_checkpoint"]

_Cells = BaseRNNCell | Sequence[BaseRNNCell]
_Prefix = str | os.PathLike[str]


def _listed(cells: _Cells) -> Sequence[BaseRNNCell]:
    return [cells] if isinstance(cells, BaseRNNCell) else cells


def save_rnn_checkpoint(
    cells: _Cells,
    prefix: _Prefix,
    epoch: int,
    symbol: Symbol,
    arg_params: Weights,
    aux_params: Weights,
) -> None:
    """Like `model.save_checkpoint`, with the weights of `cells` unpacked."""
    unpacked = _unpack_all(_listed(cells), arg_params)
    model.save_checkpoint(prefix, epoch, symbol, unpacked, aux_params)


def load_rnn_checkpoint(
    cells: _Cells, prefix: _Prefix, epoch: int
) -> tuple[Symbol, Weights, Weights]:
    """Like `model.load_checkpoint`, with the weights packed for `cells`."""
    symbol, arg_params, aux_params = model.load_checkpoint(prefix, epoch)
    return symbol, _pack_all(_listed(cells), arg_params), aux_params


def do_rnn_checkpoint(cells: _Cells, prefix: _Prefix, period: int = 1) -> Callable[..., None]:
    """Return an `epoch_end_callback` that calls `save_rnn_checkpoint` every `period` epochs."""
    period = int(max(1, period))

    def checkpoint(iter_no: int, sym: Any = None, arg: Any = None, aux: Any = None) -> None:
        if (iter_no + 1) % period == 0:
            save_rnn_checkpoint(cells, prefix, iter_no + 1, sym, arg, aux)

    return checkpoint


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
