"""Rules that update weights from their gradients."""

from mxfront.optimizer import contrib, optimizer
from mxfront.optimizer.optimizer import *  # noqa: F403

__all__ = ["contrib", "optimizer"]
__all__ += optimizer.__all__
