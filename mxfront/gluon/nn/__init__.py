"""The standard layers."""

from mxfront.gluon.block import *  # noqa: F403
from mxfront.gluon.nn.activations import *  # noqa: F403
from mxfront.gluon.nn.basic_layers import *  # noqa: F403
from mxfront.gluon.nn.conv_layers import *  # noqa: F403
