"""Gluon: networks as Python objects, which run eagerly or as one graph."""

from typing import TYPE_CHECKING

from mxfront._core.namespaces import load_lazily
from mxfront.gluon import block, nn, parameter
from mxfront.gluon.block import *  # noqa: F403
from mxfront.gluon.parameter import *  # noqa: F403
from mxfront.gluon.trainer import Trainer

if TYPE_CHECKING:
    from mxfront.gluon import contrib as contrib
    from mxfront.gluon import data as data
    from mxfront.gluon import loss as loss
    from mxfront.gluon import model_zoo as model_zoo
    from mxfront.gluon import rnn as rnn
    from mxfront.gluon import utils as utils

__all__ = ["Trainer", "block", "nn", "parameter"]
__all__ += block.__all__
__all__ += parameter.__all__

load_lazily(globals(), "contrib", "data", "loss", "model_zoo", "rnn", "trainer", "utils")
