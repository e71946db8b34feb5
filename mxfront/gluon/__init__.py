"""Gluon: networks as Python objects, which run eagerly or as one graph."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

_LAZY = ("contrib", "data", "loss", "model_zoo", "rnn", "trainer", "utils")


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})
