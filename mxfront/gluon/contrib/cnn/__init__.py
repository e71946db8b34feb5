"""Further convolution layers."""

from mxfront.gluon.contrib.cnn.conv_layers import *  # noqa: F403
