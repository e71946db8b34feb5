"""Recurrent networks: layers that run whole sequences, and cells that run one step."""

from mxfront.gluon.rnn.rnn_cell import *  # noqa: F403
from mxfront.gluon.rnn.rnn_layer import *  # noqa: F403
