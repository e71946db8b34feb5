"""More recurrent cells: convolutional, projected, and with variational dropout."""

from mxfront.gluon.contrib.rnn.conv_rnn_cell import *  # noqa: F403
from mxfront.gluon.contrib.rnn.rnn_cell import *  # noqa: F403
