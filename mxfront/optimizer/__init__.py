"""Rules that update weights from their gradients."""

from mxfront.optimizer import contrib as contrib
from mxfront.optimizer.optimizer import *  # noqa: F403
