"""Symbolic recurrent cells, under MXNet's import path."""

from mxfront import _pickling
from mxfront.rnn._base import BaseRNNCell, RNNParams
from mxfront.rnn._cells import GRUCell, LSTMCell, RNNCell
from mxfront.rnn._containers import BidirectionalCell, SequentialRNNCell
from mxfront.rnn._convolutional import BaseConvRNNCell, ConvGRUCell, ConvLSTMCell, ConvRNNCell
from mxfront.rnn._fused import FusedRNNCell
from mxfront.rnn._modifiers import DropoutCell, ModifierCell, ResidualCell, ZoneoutCell

__all__ = [
    "BaseConvRNNCell",
    "BaseRNNCell",
    "BidirectionalCell",
    "ConvGRUCell",
    "ConvLSTMCell",
    "ConvRNNCell",
    "DropoutCell",
    "FusedRNNCell",
    "GRUCell",
    "LSTMCell",
    "ModifierCell",
    "RNNCell",
    "RNNParams",
    "ResidualCell",
    "SequentialRNNCell",
    "ZoneoutCell",
]

_pickling.publish(globals())
