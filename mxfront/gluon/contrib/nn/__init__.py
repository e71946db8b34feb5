"""Further layers."""

from mxfront.gluon.contrib.nn.basic_layers import *  # noqa: F403
