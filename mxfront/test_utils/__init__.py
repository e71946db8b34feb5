"""Helpers for testing programs that use arrays and symbols."""

# ruff: noqa: F403

from mxfront._core import pickling as _pickling
from mxfront.test_utils._arrays import *
from mxfront.test_utils._comparing import *
from mxfront.test_utils._data import *
from mxfront.test_utils._sampling import *
from mxfront.test_utils._surroundings import *
from mxfront.test_utils._symbols import *
from mxfront.test_utils._training import *
from mxfront.util import use_np

__all__ = ["use_np"]
__all__ += [  # What those modules define, and not what they import.
    name for name, each in vars().items() if getattr(each, "__module__", "").startswith(__name__)
]

_pickling.publish(globals())
