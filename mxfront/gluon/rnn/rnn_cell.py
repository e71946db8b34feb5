"""Recurrent cells, under MXNet's import path, with the private helpers that libraries import."""

from mxfront import _pickling
from mxfront.gluon.parameter import tensor_types  # noqa: F401
from mxfront.gluon.rnn import _containers, _sequences
from mxfront.gluon.rnn._base import HybridRecurrentCell, RecurrentCell
from mxfront.gluon.rnn._cells import GRUCell, LSTMCell, RNNCell
from mxfront.gluon.rnn._containers import (
    BidirectionalCell,
    HybridSequentialRNNCell,
    SequentialRNNCell,
)
from mxfront.gluon.rnn._modifiers import DropoutCell, ModifierCell, ResidualCell, ZoneoutCell

__all__ = [
    "BidirectionalCell",
    "DropoutCell",
    "GRUCell",
    "HybridRecurrentCell",
    "HybridSequentialRNNCell",
    "LSTMCell",
    "ModifierCell",
    "RNNCell",
    "RecurrentCell",
    "ResidualCell",
    "SequentialRNNCell",
    "ZoneoutCell",
]

_cells_begin_state = _containers.cells_begin_state
_cells_state_info = _containers.cells_state_info
_format_sequence = _sequences.format_sequence
_get_begin_state = _sequences.get_begin_state
_mask_sequence_variable_length = _sequences.mask_sequence
_reverse_sequences = _sequences.reverse_steps

_pickling.publish(globals())
