"""Recurrent networks for the symbolic API."""

from mxfront.rnn.io import *  # noqa: F403
from mxfront.rnn.rnn import *  # noqa: F403
from mxfront.rnn.rnn_cell import *  # noqa: F403
