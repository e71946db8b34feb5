"""The optimizers, under the import path that MXNet gives them."""

from mxfront._core import pickling as _pickling
from mxfront.optimizer._adaptive import (
    FTML,
    LAMB,
    AdaDelta,
    AdaGrad,
    Adam,
    Adamax,
    Ftrl,
    Nadam,
    RMSProp,
)
from mxfront.optimizer._base import Optimizer, create, register
from mxfront.optimizer._descent import DCASGD, LARS, LBSGD, NAG, SGD, SGLD, Signum, Test, ccSGD
from mxfront.optimizer._updater import Updater, get_updater

__all__ = [
    "DCASGD",
    "FTML",
    "LAMB",
    "LARS",
    "LBSGD",
    "NAG",
    "SGD",
    "SGLD",
    "AdaDelta",
    "AdaGrad",
    "Adam",
    "Adamax",
    "Ftrl",
    "Nadam",
    "Optimizer",
    "RMSProp",
    "Signum",
    "Test",
    "Updater",
    "ccSGD",
    "create",
    "get_updater",
    "register",
]

for _class in map(globals().get, __all__):
    if isinstance(_class, type) and Optimizer in _class.__mro__[1:]:
        register(_class)

_pickling.publish(globals())
